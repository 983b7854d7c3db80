//! The kernels that do any conversion, and the size of their tiles.

use super::Choice;
use super::modules::{self, with_reader};
use super::paths::Reader;
use crate::convert::job::{Axis, Family, Job, Target, flag};
use crate::convert::taps::{self, GROUP};

// `tile.cuh` has the same numbers.
const THREADS: [u32; 2] = [256, 1];
const TILE: [u32; 2] = [64, 32];

/// About how many blocks a large GPU runs at once.
const BLOCKS_AT_ONCE: u64 = 400;

/// Whether any output weighs its pixels by a table.
pub(super) fn is_wide(family: Family, jobs: &[Job]) -> bool {
    family == Family::Table && !jobs.iter().flat_map(|it| &it.axes).all(taps::picks)
}

fn choice(all: &'static modules::ByReader, reader: Reader, part: [u32; 2]) -> Choice {
    Choice::new(with_reader(all, reader).expect("each has one"), THREADS, part)
}

pub(super) fn narrow(family: Family, jobs: &[Job], target: &Target) -> Choice {
    // Co-sited chroma needs a margin on each side.
    let part = [0, 1].map(|a| TILE[a] - 2 * target.axes[a].is_cosited as u32);
    choice(&modules::NARROW, Reader::shared_by(jobs, family), part)
}

/// With about how many nanoseconds it takes. `size` is the output's width, its height and the items.
pub(super) fn wide(jobs: &[Job], size: [u32; 3]) -> (Choice, u64) {
    const UNIT: u64 = 400;
    let Tiling { part, time } = Tiling::of_batch(jobs, size);
    (choice(&modules::WIDE, Reader::shared_by(jobs, Family::Table), part), time * UNIT)
}

/// How `wide.cuh` divides an output. Small tiles give a GPU more blocks, but read their edges more often.
struct Tiling {
    part: [u32; 2],
    /// An estimate of the launch's time, where a block takes 4 for one chunk of one band.
    time: u64,
}

impl Tiling {
    /// The largest source decides.
    fn of_batch(jobs: &[Job], size: [u32; 3]) -> Self {
        let pixels = |job: &&Job| job.axes[0].length * job.axes[1].length;
        let job = jobs.iter().max_by_key(pixels).expect("a launch has a job");
        let [width, height, items] = size;
        if !job.has(flag::EXCHANGED) {
            return Self::new(&job.axes, size);
        }
        let Self { part: [first, second], time } = Self::new(&job.axes, [height, width, items]);
        Self { part: [second, first], time }
    }

    /// For an output whose width runs along the first of these axes.
    fn new([first, second]: &[Axis; 2], [width, height, items]: [u32; 3]) -> Self {
        const SETTING_UP: u64 = 8;
        // For each size of a tile's side, the tiles along that axis and the steps that each takes.
        let cut = |axis, length: u32, side: u32, step| {
            let sources = taps::sources_of(axis, side.min(length));
            (side, u64::from(length.div_ceil(side)), u64::from(sources.div_ceil(step)))
        };
        let sides = |steps: u32| steps * GROUP as u32;
        let columns = [8, 4, 2, 1].map(|groups| cut(first, width, sides(groups), TILE[0]));
        let rows =
            [8, 7, 6, 5, 4, 3, 2, 1].map(|groups| cut(second, height, sides(groups), TILE[1]));
        let all = columns.iter().flat_map(|&(width, across, chunks)| {
            rows.iter().map(move |&(height, down, bands)| {
                let blocks = across * down * u64::from(items);
                let each = SETTING_UP + bands * (4 * chunks + 2);
                Self {
                    part: [width, height],
                    time: blocks.max(BLOCKS_AT_ONCE) * each / BLOCKS_AT_ONCE,
                }
            })
        });
        all.min_by_key(|tiling| tiling.time).expect("there are several")
    }
}
