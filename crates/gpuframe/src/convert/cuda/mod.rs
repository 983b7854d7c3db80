//! Picks a conversion kernel and launches it. `scripts/ptx` compiles the `.cu` files into `../ptx`.

pub(super) mod modules;
mod paths;
mod relay;
mod runs;
mod scans;
#[cfg(test)]
mod tests;
mod tiles;
mod tuned;

use bytemuck::Zeroable;

pub(super) use paths::Reader;
use relay::Relay;
use scans::Scan;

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
    /// In a relay, the blocks of its first launch that share each part.
    slices: u32,
}

impl Choice {
    fn new(module: &'static Module, threads: [u32; 2], part: [u32; 2]) -> Self {
        Self { module, threads, part, slices: 1 }
    }
}

enum Launches {
    One(Choice),
    Two(Relay),
}

/// The general kernel for a wide filter, and about how many nanoseconds it takes. `size` is the output's width, its
/// height and the items.
fn wide(jobs: &[Job], target: &Target, size: [u32; 3], may_slice: bool) -> (Choice, u64) {
    match Scan::new(jobs, target, size, may_slice) {
        Some(scan) => (scan.choice(), scan.time),
        None => tiles::wide(jobs, size),
    }
}

fn choose(launch: &Launch) -> Launches {
    let Launch { family, ref jobs, ref target, .. } = *launch;
    let size = size_of(launch);
    if sample::holds_ids(target.sample) {
        return Launches::One(Choice::new(&modules::IDS, [32, 8], [32, 8]));
    }
    if !tiles::is_wide(family, jobs) {
        let tuned = tuned::narrow(family, jobs, target, size);
        return Launches::One(tuned.unwrap_or_else(|| tiles::narrow(family, jobs, target)));
    }
    if let Some(tuned) = tuned::wide(jobs, target, size) {
        return Launches::One(tuned);
    }
    let (alone, time) = wide(jobs, target, size, false);
    Relay::of(launch, time).map_or(Launches::One(alone), Launches::Two)
}

/// The output's width and height, from the start of its first chroma block, and the items.
fn size_of(launch: &Launch) -> [u32; 3] {
    let [width, height] = launch.target.axes.map(|axis| (axis.length + axis.skew) as u32);
    [width, height, launch.items() as u32]
}

pub(super) fn run(launch: Launch, gpu_stream: &GpuStream, tables: &mut Tables) -> Result<()> {
    match choose(&launch) {
        Launches::One(choice) => start(launch, choice, gpu_stream, tables),
        Launches::Two(relay) => relay.run(launch, gpu_stream, tables),
    }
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
    let Choice { module, threads, part: [part_width, part_height], slices } = choice;
    let mut parameters = Parameters {
        target,
        source_step,
        part_width,
        part_height,
        family: family as u32,
        slices,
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
    if !parameters.hold(jobs) {
        parameters.jobs = tables.list(gpu_stream, bytemuck::cast_slice(jobs))?;
    }
    let blocks_each = if modules::is_scan(module) { slices } else { 1 };
    let grid = [width.div_ceil(part_width), height.div_ceil(part_height) * blocks_each, items];
    // SAFETY: both sides assert the layout. `plan.rs` makes jobs and targets only of checked frames, whose
    // memory is kept in order with this stream, and the CPU version checks the same addresses.
    unsafe { module.launch(gpu_stream, grid, threads, &parameters) }
}
