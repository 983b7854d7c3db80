//! `gpuframe bench`: the main jobs, each timed beside its baseline.

mod batch;
mod driver;
#[cfg(not(windows))]
mod egl;
mod feed;
mod gl;
mod npp;
mod ops;
mod pay;
mod report;
mod semaphore;
mod timing;
mod vulkan;
#[cfg(feature = "wgpu")]
mod wgpu;

use anyhow::Result;
use gpuframe::{ErrorCode, Format};

use crate::api::{Absent, Api};
use crate::console;
use crate::device::DeviceChoice;
use crate::op::Op;
use crate::options::Size;
use report::Report;

#[derive(clap::Args)]
pub struct Args {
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
}

pub fn run(args: &Args, choice: DeviceChoice) -> Result<()> {
    let device = choice.open()?;
    if cfg!(debug_assertions) {
        console::note("this is a debug build, so host times are too high; build with --release");
    }
    let driver = device.ordinal().map(driver::Driver::open).transpose()?;
    let mut report = Report::new(&device);
    for &api in args.api.as_ref().map_or(Api::ALL, std::slice::from_ref) {
        let timed = match api {
            Api::Gl => gl::run(args, &device, driver.as_ref(), &mut report),
            #[cfg(not(windows))]
            Api::Egl => egl::run(args.size, &device, driver.as_ref(), &mut report),
            Api::Vulkan => vulkan::run(args.size, &device, driver.as_ref(), &mut report),
            #[cfg(feature = "wgpu")]
            Api::Wgpu => wgpu::run(args.size, &device, &mut report),
            #[cfg(windows)]
            Api::D3d11 | Api::D3d9 if args.api.is_none() => continue,
            #[cfg(windows)]
            Api::D3d11 | Api::D3d9 => {
                anyhow::bail!("{api} has no benchmark; doctor times its routes")
            }
        };
        match timed {
            Err(error) if args.api.is_none() && is_absent(&error) => {
                console::note(format_args!("{api} is left out: {error}"))
            }
            timed => timed?,
        }
    }
    ops::run(args.size, &device, driver.as_ref(), &mut report)?;
    batch::run(args, &device, driver.as_ref(), &mut report)?;
    driver.iter().try_for_each(|driver| feed::run(args, &device, driver, &mut report))?;
    match pay::run(args, &device, &mut report) {
        Err(error) if is_absent(&error) => {
            console::note(format_args!("the way to the screen is left out: {error}"))
        }
        timed => timed?,
    }
    if args.json {
        console::print(format_args!("{:#}", report.json()))
    } else {
        console::print(report)
    }
}

fn is_absent(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref().map(gpuframe::Error::code);
    let lacks = [ErrorCode::Unavailable, ErrorCode::WrongDevice, ErrorCode::Unsupported];
    error.is::<Absent>() || code.is_some_and(|code| lacks.contains(&code))
}
