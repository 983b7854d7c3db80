//! The kernels for wide filters that shrink and do not overshoot, and how they divide an output.

use super::Choice;
use super::modules::{self, with_reader};
use super::paths::{Reader, is_turned};
use crate::convert::job::{Family, Job, Target, flag};
use crate::convert::taps;

// `scan.cu` has the same numbers.
const THREADS: u32 = 128;
const BLOCKS: u32 = 6;

/// A block walks past its ends by the filter's reach, so the longest walks that fill a large GPU are quickest.
const BLOCKS_AT_ONCE: u32 = 132 * BLOCKS;
const SHORTEST_WALK: u32 = 2;
const LONGEST_WALK: u32 = 64;

/// The target's axis that the job's stored columns run along.
fn walked_axis(job: &Job) -> usize {
    usize::from(is_turned(job) == job.has(flag::EXCHANGED))
}

/// How many outputs a block can make side by side; 0 if the kernel cannot do the job.
fn span(job: &Job) -> u32 {
    let [x, y] = &job.axes;
    let (across, down) = if is_turned(job) { (y, x) } else { (x, y) };
    // A filter that overshoots is clamped between its passes, so their order is not ours to choose.
    let overshoots = job.axes.iter().any(taps::overshoots);
    let keeps_gamut = job.has(flag::YUV) && !job.has(flag::CLAMP);
    if overshoots || keeps_gamut || down.count > down.length {
        return 0;
    }
    // One column may be lost to the alignment of pairs.
    taps::outputs_within(across, 2 * THREADS - 1)
}

/// `size` is the output's width, its height and the items.
pub(super) fn choose(jobs: &[Job], target: &Target, size: [u32; 3]) -> Option<Choice> {
    let axis = walked_axis(&jobs[0]);
    let most = jobs.iter().map(span).min()?;
    if most < 2 || target.has(flag::YUV) || jobs.iter().any(|job| walked_axis(job) != axis) {
        return None;
    }
    let (length, width) = (size[axis], size[1 - axis]);
    let side_by_side = width.div_ceil(most);
    let walks = (BLOCKS_AT_ONCE / side_by_side / size[2]).max(length.div_ceil(LONGEST_WALK));
    let mut part = [width.div_ceil(side_by_side); 2];
    part[axis] = length.div_ceil(walks).max(SHORTEST_WALK);
    let module = with_reader(&modules::SCAN, Reader::shared_by(jobs, Family::Table))?;
    Some(Choice { module, threads: [THREADS, 1], part })
}
