//! Picks a conversion kernel and launches it. `scripts/ptx` compiles the `.cu` files into `../ptx`.

pub(super) mod modules;
mod paths;
mod relay;
mod scans;
#[cfg(test)]
mod tests;
mod tiles;
mod tuned;

use bytemuck::Zeroable;

pub(super) use paths::Reader;

use super::job::{Family, Job, Parameters, Target, sample};
use super::launch::Launch;
use super::taps;
use crate::Result;
use crate::device::cuda::{GpuStream, Module, Tables};

/// A kernel, a block's threads, and the columns and rows of the output that a block makes.
struct Choice {
    module: &'static Module,
    threads: [u32; 2],
    part: [u32; 2],
}

/// `size` is the output's width, its height and the items.
fn choose(family: Family, jobs: &[Job], target: &Target, size: [u32; 3]) -> Choice {
    if sample::holds_ids(target.sample) {
        return Choice { module: &modules::IDS, threads: [32, 8], part: [32, 8] };
    }
    let special = if tiles::is_wide(family, jobs) {
        tuned::wide(jobs, target, size).or_else(|| scans::choose(jobs, target, size))
    } else {
        tuned::narrow(family, jobs, target, size)
    };
    special.unwrap_or_else(|| tiles::choose(family, jobs, target, size))
}

/// The output's width and height, from the start of its first chroma block, and the items.
fn size_of(launch: &Launch) -> [u32; 3] {
    let [width, height] = launch.target.axes.map(|axis| (axis.length + axis.skew) as u32);
    [width, height, launch.items() as u32]
}

pub(super) fn run(launch: Launch, gpu_stream: &GpuStream, tables: &mut Tables) -> Result<()> {
    let choice = choose(launch.family, launch.jobs, &launch.target, size_of(&launch));
    if modules::takes_groups(choice.module) && relay::pays(&launch) {
        return relay::run(launch, gpu_stream, tables);
    }
    start(launch, choice, gpu_stream, tables)
}

#[allow(unsafe_code, reason = "launches a kernel")]
fn start(
    launch: Launch,
    choice: Choice,
    gpu_stream: &GpuStream,
    tables: &mut Tables,
) -> Result<()> {
    let [width, height, items] = size_of(&launch);
    let Launch { family, jobs, target, repeat: (_, source_step) } = launch;
    let Choice { module, threads, part: [part_width, part_height] } = choice;
    let mut parameters = Parameters {
        target,
        source_step,
        part_width,
        part_height,
        family: family as u32,
        ..Parameters::zeroed()
    };
    if std::ptr::eq(module, &modules::DOWN_NV12) {
        parameters.part_width /= tuned::NV12_WARPS;
    }
    if family == Family::Table {
        let takes_groups = modules::takes_groups(module);
        parameters.tables = tables.shared(gpu_stream, |tables| {
            for axis in jobs.iter_mut().flat_map(|job| &mut job.axes) {
                axis.table = if takes_groups {
                    tables.offset(taps::groups_key(axis), |words| taps::build_groups(axis, words))
                } else {
                    tables.offset(taps::key(axis), |words| taps::build(axis, words))
                };
            }
        })?;
    }
    match jobs {
        [job] => parameters.job = *job,
        _ => parameters.jobs = tables.list(gpu_stream, bytemuck::cast_slice(jobs))?,
    }
    let grid = [width.div_ceil(part_width), height.div_ceil(part_height), items];
    // SAFETY: both sides assert the layout. `plan.rs` makes jobs and targets only of checked frames, whose
    // memory is kept in order with this stream, and the CPU version checks the same addresses.
    unsafe { module.launch(gpu_stream, grid, threads, &parameters) }
}
