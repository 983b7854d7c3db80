//! The kernels that filter along stored rows as they read them, and how they divide an output.

use super::Choice;
use super::modules;
use super::paths::{self, is_turned};
use super::runs::Run;
use crate::convert::job::{Axis, Job, Target, flag};
use crate::convert::taps;
use crate::device::cuda::Module;

// `walk.cuh`, `slots.cuh` and `line.cuh` have the same numbers.
const THREADS: u32 = 192;
const LIVE: u32 = 4;
const ROOM: u32 = 288;
const ACROSS: u32 = 16;
const STEP: u32 = 8;

/// As many as an H100 has.
const MULTIPROCESSORS: u32 = 132;
/// In source pixels.
const SHORTEST_WALK: u32 = 3 * STEP;
const LONGEST_WALK: u32 = 640;
const MOST_SLICES: u32 = 16;

/// How a launch is divided.
#[derive(Clone, Copy)]
pub(super) struct Scan {
    module: &'static Module,
    part: [u32; 2],
    slices: u32,
    /// An estimate, in nanoseconds.
    pub time: u64,
}

/// The job's axis that runs along stored rows, and its other.
fn straight_axes(job: &Job) -> [&Axis; 2] {
    let [x, y] = &job.axes;
    if is_turned(job) { [y, x] } else { [x, y] }
}

/// The target's axis that the job's stored rows run along.
fn walked_axis(job: &Job) -> usize {
    usize::from(is_turned(job) != job.has(flag::EXCHANGED))
}

/// Whether x must be filtered before y. That is so where overshoot is clamped between the two passes.
pub(super) fn has_order(job: &Job) -> bool {
    job.has(flag::BOUNDED) && job.axes.iter().any(taps::overshoots)
}

/// How many rows of output a block can make; 0 if the kernel cannot do the job.
fn most_rows(job: &Job, run: Run) -> u32 {
    let [x, y] = straight_axes(job);
    let may_give_nan = paths::divides(job) && !run.takes_floats();
    if Run::of(job) != Some(run)
        || may_give_nan
        || x.count > x.length
        || (is_turned(job) && has_order(job))
    {
        return 0;
    }
    // Two output rows are made together, and their source rows are read in pairs. All their weights must fit in `ROOM`.
    let pairs = (taps::most_taps(y) + (y.length / y.count) as u32 + 3).min(THREADS) / 2;
    taps::outputs_within(y, THREADS).min(2 * (ROOM / pairs).min(THREADS / 2))
}

impl Scan {
    /// `size` is the output's width, its height and the items. If it `may_slice`, several blocks may each weigh
    /// a slice of the pixels of the same outputs.
    pub fn new(jobs: &[Job], target: &Target, size: [u32; 3], may_slice: bool) -> Option<Self> {
        let (run, axis) = (Run::of(&jobs[0])?, walked_axis(&jobs[0]));
        let most = jobs.iter().map(|job| most_rows(job, run)).min()?;
        if most == 0 || target.has(flag::YUV) || jobs.iter().any(|job| walked_axis(job) != axis) {
            return None;
        }
        let x = jobs.iter().map(|job| straight_axes(job)[0]).max_by_key(|x| x.length)?;
        let (length, height) = (size[axis], size[1 - axis]);
        let bands = height.div_ceil(most);
        let at_once = MULTIPROCESSORS * run.blocks();
        let all_bands = bands * size[2];
        let outputs_in = |pixels: u32| (pixels * x.count as u32).div_ceil(x.length as u32);
        // Neighbouring walks read the pixels between them twice, so few walks are best. But they should fill the GPU.
        let in_waves = |waves: u32| {
            let walks = (waves * at_once / all_bands).max(1);
            let mut outputs = length.div_ceil(walks).max(outputs_in(SHORTEST_WALK));
            // Where there is much to store, each walk begins on a 32-byte sector of the target.
            if axis == 0 && x.length < 5 * x.count && outputs > ACROSS {
                outputs = outputs.next_multiple_of(ACROSS);
            }
            let mut slices = 1;
            if may_slice && outputs < LIVE {
                outputs = LIVE.min(length);
                let most_slices = (taps::sources_of(x, 1) / SHORTEST_WALK).clamp(1, MOST_SLICES);
                slices = (walks / length.div_ceil(outputs)).clamp(1, most_slices);
            }
            let mut part = [height.div_ceil(bands); 2];
            part[axis] = outputs;
            let blocks = u64::from(length.div_ceil(outputs) * slices) * u64::from(all_bands);
            let time = walking_time(blocks, at_once, taps::sources_of(x, outputs) / slices);
            Self { module: modules::scan(run), part, slices, time }
        };
        let fewest_walks = length.div_ceil(outputs_in(LONGEST_WALK));
        let fewest_waves =
            (u64::from(fewest_walks) * u64::from(all_bands)).div_ceil(at_once.into());
        let fewest_waves = fewest_waves.min(1 << 20) as u32;
        let options = if may_slice { 1 } else { 3 };
        (fewest_waves..fewest_waves + options).map(in_waves).min_by_key(|scan| scan.time)
    }

    pub fn choice(self) -> Choice {
        Choice { slices: self.slices, ..Choice::new(self.module, [THREADS, 1], self.part) }
    }
}

/// The nanoseconds that blocks take to walk this many pixels each.
fn walking_time(blocks: u64, at_once: u32, pixels: u32) -> u64 {
    const SETTING_UP: u32 = 20;
    const EACH_PIXEL: u64 = 200;
    // A wave of very few blocks still takes about half as long as a full one.
    let at_once = u64::from(at_once);
    let halves = blocks.next_multiple_of(at_once) + blocks.next_multiple_of(MULTIPROCESSORS.into());
    u64::from(pixels + SETTING_UP) * EACH_PIXEL * halves / (2 * at_once)
}
