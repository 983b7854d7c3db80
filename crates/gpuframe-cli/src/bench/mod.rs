//! `gpuframe bench`: the main jobs, each timed beside its baseline.

mod batch;
mod driver;
#[cfg(not(windows))]
mod egl;
mod feed;
mod frames;
mod fresh;
mod gl;
mod hand_over;
mod loops;
mod npp;
mod ops;
mod pay;
mod report;
mod semaphore;
mod single;
mod timing;
mod vulkan;
#[cfg(feature = "wgpu")]
mod wgpu;

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use gpuframe::{Device, ErrorCode, Format};

use crate::api::{Absent, Api};
use crate::console;
use crate::device::DeviceChoice;
use crate::op::Op;
use crate::options::Size;
use driver::Driver;
use loops::Loops;
use report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The sections to run [default: each that this machine can]
    #[arg(long, value_name = "SECTION", value_delimiter = ',', ignore_case = true)]
    only: Vec<Section>,

    /// The one graphics API to time: gl, egl, vulkan or wgpu [default: each that starts]
    #[arg(long)]
    api: Option<Api>,

    /// The size of the textures and frames
    #[arg(long, default_value = "1920x1080", value_name = "WxH")]
    size: Size,

    /// The format of the frames that are converted from memory
    #[arg(long, default_value = "nv12")]
    format: Format,

    /// The edit that is made to the texture
    #[arg(long, default_value = "invert")]
    op: Op,

    /// Print the figures as JSON
    #[arg(long)]
    json: bool,

    /// Print one measurement that needs a process of its own
    #[arg(long, hide = true)]
    probe: Option<fresh::Probe>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Section {
    /// Whole loops from a texture or a source to a model, beside bare calls and the CPU route
    Loops,
    /// Textures to tensors, edits, rings and EGL cameras
    Textures,
    /// The hand-over alone, beside its bare floor
    HandOvers,
    /// Otsu and the blur, beside NPP
    Ops,
    /// Frames in memory to batch tensors, beside a copy
    Batches,
    /// Single conversions, beside NPP and a copy
    Npp,
    /// Camera buffers to the GPU
    Feed,
    /// A camera's frame to the screen, stage by stage
    Pay,
    /// The time to the first frame
    Start,
    /// The GPU memory that the library takes
    Memory,
}

pub fn run(args: &Args, choice: DeviceChoice) -> Result<()> {
    if let Some(probe) = args.probe {
        return fresh::probe(probe, args.size, choice);
    }
    let device = choice.open()?;
    if cfg!(debug_assertions) {
        console::note("this is a debug build, so host times are too high; build with --release");
    }
    let driver = device.ordinal().map(Driver::open).transpose()?;
    let (mut report, mut failed) = (Report::new(&device), Vec::new());
    let apis = args.api.as_ref().map_or(Api::ALL, std::slice::from_ref);
    let chosen = |section: &&Section| args.only.is_empty() || args.only.contains(section);
    for &section in Section::value_variants().iter().filter(chosen) {
        let name = section.to_possible_value().expect("none is skipped").get_name().to_owned();
        // A run is long, so one failure does not lose the other figures.
        let mut settle = |name: String, is_named: bool, timed: Result<()>| match timed {
            Err(error) if !is_named && is_absent(&error) => {
                console::note(format_args!("{name} is left out: {error}"))
            }
            timed => failed.extend(timed.err().map(|error| format!("{name}: {error:#}"))),
        };
        let (driver, report) = (driver.as_ref(), &mut report);
        let gpu = || driver.ok_or_else(|| anyhow!(Absent("it needs CUDA".into())));
        let timed = match section {
            Section::Loops => {
                gpu().and_then(|gpu| Loops::new(args.size, &device, gpu)).map(|loops| {
                    for &api in apis {
                        settle(
                            format!("{api} in {name}"),
                            args.api.is_some(),
                            loops.on_api(api, report),
                        );
                    }
                    if args.api.is_none() {
                        settle(format!("a feed in {name}"), false, loops.feed(report));
                        #[cfg(not(windows))]
                        settle(format!("an EGL stream in {name}"), false, loops.egl_stream(report));
                        settle(format!("a window in {name}"), false, loops.window(report));
                    }
                })
            }
            Section::Textures | Section::HandOvers => {
                for &api in apis {
                    let timed = on_api(api, section, args, &device, driver, report);
                    settle(format!("{api} in {name}"), args.api.is_some(), timed);
                }
                continue;
            }
            Section::Ops => ops::run(args.size, &device, driver, report),
            Section::Batches => batch::run(args, &device, driver, report),
            Section::Npp => gpu().and_then(|gpu| single::run(args.size, &device, gpu, report)),
            Section::Feed => gpu().and_then(|gpu| feed::run(args, &device, gpu, report)),
            Section::Pay => pay::run(args, &device, report),
            Section::Start => gpu().and_then(|_| fresh::start(args.size, &device, report)),
            Section::Memory => gpu().and_then(|_| fresh::memory(args.size, &device, report)),
        };
        settle(name, !args.only.is_empty(), timed);
    }
    if args.json {
        console::print(format_args!("{:#}", report.json()))?;
    } else {
        console::print(report)?;
    }
    ensure!(failed.is_empty(), "{}", failed.join("\nerror: "));
    Ok(())
}

fn on_api(
    api: Api,
    section: Section,
    args: &Args,
    device: &Device,
    driver: Option<&Driver>,
    report: &mut Report,
) -> Result<()> {
    let (size, alone) = (args.size, section == Section::HandOvers);
    match api {
        Api::Gl if alone => gl::hand_over(size, device, driver, report),
        Api::Gl => gl::run(args, device, driver, report),
        #[cfg(not(windows))]
        Api::Egl if alone => egl::hand_over(size, device, driver, report),
        #[cfg(not(windows))]
        Api::Egl => egl::run(size, device, driver, report),
        Api::Vulkan if alone => vulkan::hand_over(size, device, driver, report),
        Api::Vulkan => vulkan::run(size, device, driver, report),
        #[cfg(feature = "wgpu")]
        Api::Wgpu if alone => wgpu::hand_over(size, device, driver, report),
        #[cfg(feature = "wgpu")]
        Api::Wgpu => wgpu::run(size, device, report),
        #[cfg(windows)]
        Api::D3d11 | Api::D3d9 => Err(no_benchmark(api)),
    }
}

#[cfg(windows)]
fn no_benchmark(api: Api) -> anyhow::Error {
    anyhow!(Absent(format!("{api} has no benchmark; doctor times its routes")))
}

fn is_absent(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref().map(gpuframe::Error::code);
    let lacks = [ErrorCode::Unavailable, ErrorCode::WrongDevice, ErrorCode::Unsupported];
    error.is::<Absent>() || code.is_some_and(|code| lacks.contains(&code))
}
