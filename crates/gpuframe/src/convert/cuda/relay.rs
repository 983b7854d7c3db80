//! A wide filter as two launches, one for each axis.
//!
//! A block makes whole outputs, so a few outputs from a large source would be a few blocks' work. With
//! only its first axis filtered, a picture still has as many lines as its source, and fills a GPU.

use bytemuck::Zeroable;

use super::paths::is_turned;
use super::scans::has_order;
use super::{Choice, modules, size_of, start, wide};
use crate::Result;
use crate::convert::job::{Axis, Channel, Job, Target, TargetAxis, flag, sample};
use crate::convert::launch::Launch;
use crate::convert::taps;
use crate::device::cuda::{GpuStream, Tables};
use crate::format::Affine;

/// The lines are RGBA in `f32`.
const PIXEL_BYTES: u32 = 16;
const MOST_BYTES: usize = 16 << 20;
/// In nanoseconds. Below this, a second launch could gain only microseconds.
const SLOW: u64 = 25_000;
/// `gather.cu` has the same number.
const MOST_THREADS: u32 = 1024;
/// Enough to load a job.
const FEWEST_THREADS: u32 = 128;

const EXCHANGED: u8 = flag::EXCHANGED as u8;

/// The first launch leaves a line for each output along the jobs' x, with a pixel for each source row.
pub(super) struct Relay {
    /// A line's length, the lines, and the items.
    size: [u32; 3],
    pub first: Choice,
}

/// With the axis that is to be filtered first as its x.
fn ordered(job: Job) -> Job {
    if is_turned(&job) && !has_order(&job) { job.exchanged() } else { job }
}

fn first_job(job: Job) -> Job {
    let mut job = ordered(job);
    job.axes[1] = Axis { start: 0, ..taps::unscaled(job.axes[1]) };
    Job { flags: job.flags | EXCHANGED, ..job }
}

/// Each slice of an item has all of its lines.
fn lines_at(address: u64, [length, lines, _]: [u32; 3], slices: u32) -> Target {
    let step = [PIXEL_BYTES, length * PIXEL_BYTES].map(|bytes| bytes as i32);
    let whole = |length: u32| TargetAxis {
        direction: 1,
        length: length as i32,
        spare: -1,
        ..TargetAxis::default()
    };
    Target {
        channels: [0, 4, 8, 12].map(|byte| Channel { base: address + byte, step }),
        matrix: Affine::IDENTITY.to_f32(),
        axes: [whole(length), whole(lines)],
        item_step: i64::from(step[1]) * i64::from(lines * slices),
        alpha: [1.0, 0.0],
        max: 1.0,
        sample: sample::F32,
        count: 4,
        ..Target::zeroed()
    }
}

thread_local! {
    /// The jobs of a first launch.
    static JOBS: std::cell::Cell<Vec<Job>> = const { std::cell::Cell::new(Vec::new()) };
}

fn with_first_jobs<T>(jobs: &[Job], work: impl FnOnce(&mut [Job]) -> T) -> T {
    let mut own = JOBS.take();
    own.clear();
    own.extend(jobs.iter().copied().map(first_job));
    let result = work(&mut own);
    JOBS.set(own);
    result
}

impl Relay {
    /// If two launches can do this one, and would take much less than the nanoseconds that it takes `alone`.
    pub fn of(launch: &Launch, alone: u64) -> Option<Self> {
        if alone < SLOW {
            return None;
        }
        let whole = ordered(launch.jobs[0]);
        let lines = launch.target.axes[usize::from(whole.has(flag::EXCHANGED))].length as u32;
        let size = [whole.axes[1].length as u32, lines, launch.items() as u32];
        let shape = |job: &Job| {
            let axes = job.axes.map(|axis| (axis.start, axis.count, axis.length, axis.kernel));
            (axes, u32::from(job.flags) & (flag::EXCHANGED | flag::BOUNDED), job.has_alpha())
        };
        // Weighed colours must not be divided by their alpha between the passes.
        let is_alike = |job: &Job| shape(&ordered(*job)) == shape(&whole) && !job.is_weighed();
        let bytes =
            size.iter().map(|&side| side as usize).product::<usize>() * PIXEL_BYTES as usize;
        if bytes > MOST_BYTES || !launch.jobs.iter().all(is_alike) {
            return None;
        }
        let between = lines_at(0, size, 1);
        let (first, time) = with_first_jobs(launch.jobs, |jobs| wide(jobs, &between, size, true));
        let [width, height, items] = size_of(launch).map(u64::from);
        let loads =
            width * height * items * u64::from(taps::most_taps(&whole.axes[1]) * first.slices);
        let second = 5000 + loads / 200;
        (4 * (time + second) < 3 * alone).then_some(Self { size, first })
    }

    pub fn run(self, launch: Launch, gpu_stream: &GpuStream, tables: &mut Tables) -> Result<()> {
        let Self { size: size @ [.., items], first } = self;
        let Launch { family, jobs, target, repeat } = launch;
        let whole = ordered(jobs[0]);
        let item_step = lines_at(0, size, first.slices).item_step;
        let address = tables.scratch(gpu_stream, item_step as usize * items as usize)?;
        let between = lines_at(address, size, first.slices);
        // A thread of a team takes three taps or so.
        let team = (taps::most_taps(&whole.axes[1]) / 3).next_power_of_two().min(MOST_THREADS);
        let threads = team.max(FEWEST_THREADS);
        let second = Choice::new(&modules::GATHER, [threads, 1], [threads / team, 1]);
        let second = Choice { slices: first.slices, ..second };
        with_first_jobs(jobs, |jobs| {
            start(Launch { family, jobs, target: between, repeat }, first, gpu_stream, tables)
        })?;
        let jobs = &mut [second_job(&whole, &between)];
        let repeat = (items as usize, item_step);
        start(Launch { family, jobs, target, repeat }, second, gpu_stream, tables)
    }
}

/// The job that filters the lines along `whole`'s y.
fn second_job(whole: &Job, between: &Target) -> Job {
    let [x, y] = whole.axes;
    let start = x.start.max(0);
    let length = (x.start + x.count).min(between.axes[1].length) - start;
    let plain = Axis { direction: 1, ..Axis::default() };
    Job {
        channels: between.channels,
        axes: [
            Axis { start: y.start, count: y.count, length: y.length, kernel: y.kernel, ..plain },
            taps::unscaled(Axis { start, origin: start, length, ..plain }),
        ],
        matrix: between.matrix,
        alpha: if whole.has_alpha() { [1.0, 0.0] } else { [0.0, 1.0] },
        sample: sample::F32 as u8,
        flags: (whole.flags ^ EXCHANGED) & (EXCHANGED | flag::BOUNDED as u8),
        ..Job::zeroed()
    }
}
