//! The kernels that are tuned for one kind of job, and when each is the one to take.

use super::Choice;
use super::modules::{self, with_reader};
use super::paths::{self, Reader};
use crate::convert::job::{Family, Job, Target, flag, sample};
use crate::convert::taps;
use crate::device::cuda::Module;

// `layout.cuh`, `down_nv12.cuh`, `write_420.cuh` and `repack.cu` have the same numbers.
const REPACK_THREADS: [u32; 2] = [32, 4];
const ROWS: u32 = 4;
const STRIP_WIDTH: u32 = 128;
const STRIP_WIDTH_420: u32 = 120;
const MAX_STRIP_HEIGHT: u32 = 32;
const SHORT_STRIP_HEIGHT: u32 = 8;
pub(super) const NV12_WARPS: u32 = 2;

/// The readers that `strip.cuh` can take side by side in one launch.
const MIXED_READERS: [Reader; 6] =
    [Reader::Bytes, Reader::Words, Reader::Nv12, Reader::Yuv, Reader::Texture, Reader::Video];

/// How a kernel's work is cut up. Tall strips spread a thread's setting up over more pixels, but a
/// large GPU needs many blocks.
#[derive(Clone, Copy)]
struct Strips {
    threads: u32,
    width: u32,
    tallest: u32,
    blocks: u32,
}

impl Strips {
    const TALL: Self = Self {
        threads: STRIP_WIDTH,
        width: STRIP_WIDTH,
        tallest: MAX_STRIP_HEIGHT,
        blocks: 12_288,
    };
    /// Where memory sets the pace, it is quickest when the blocks in flight are close together.
    const SHORT: Self = Self { tallest: SHORT_STRIP_HEIGHT, blocks: 8000, ..Self::TALL };
    /// A scan reads the rows between two strips twice.
    const FEW: Self = Self { blocks: 3072, ..Self::TALL };

    /// One picture fills a texture, and each row that is loaded should still serve many.
    const TALLER: Self = Self { blocks: 1536, ..Self::TALL };

    fn height(self, [width, height, items]: [u32; 3]) -> u32 {
        let rows = u64::from(width.div_ceil(self.width)) * u64::from(items) * u64::from(height);
        ((rows / u64::from(self.blocks)) as u32 / ROWS * ROWS).clamp(ROWS, self.tallest)
    }

    fn choice(self, module: &'static Module, size: [u32; 3]) -> Choice {
        Choice { module, threads: [self.threads, 1], part: [self.width, self.height(size)] }
    }
}

/// The reader of every job, if they have the same.
fn shared_reader(jobs: &[Job]) -> Option<Reader> {
    let first = Reader::fastest_for(&jobs[0]);
    jobs.iter().all(|job| first.reads(job)).then_some(first)
}

/// For the filters that are not wide. `size` is the output's width, its height and the items.
pub(super) fn narrow(
    family: Family,
    jobs: &[Job],
    target: &Target,
    size: [u32; 3],
) -> Option<Choice> {
    if let (Family::Point, [job], 1) = (family, jobs, size[2])
        && let Some(to) = paths::repacking(job, target)
        && let Some(module) = modules::repack(Reader::fastest_for(job), to)
    {
        let [lanes, warps] = REPACK_THREADS;
        return Some(Choice {
            module,
            threads: REPACK_THREADS,
            part: [lanes * paths::RUN, warps * 2],
        });
    }
    match family {
        Family::Table => None,
        _ if target.has(flag::YUV) => into_yuv(family, jobs, target, size),
        _ => into_rgb(family, jobs, target, size),
    }
}

fn into_yuv(family: Family, jobs: &[Job], target: &Target, size: [u32; 3]) -> Option<Choice> {
    let [job] = jobs else { return None };
    if !paths::is_plain_420(target) || paths::reads_down_memory(job) {
        return None;
    }
    let all =
        if family == Family::Point { &modules::YUV420_POINT } else { &modules::YUV420_LINEAR };
    let strips = Strips { width: STRIP_WIDTH_420, ..Strips::SHORT };
    Some(strips.choice(with_reader(all, Reader::plain(job, true))?, size))
}

fn into_rgb(family: Family, jobs: &[Job], target: &Target, size: [u32; 3]) -> Option<Choice> {
    let Some(reader) = shared_reader(jobs) else {
        let mixes = |job| MIXED_READERS.iter().any(|reader| reader.reads(job));
        let module = &modules::MIXED[family as usize];
        return jobs.iter().all(mixes).then(|| Strips::SHORT.choice(module, size));
    };
    if jobs.iter().any(paths::reads_down_memory) {
        return None;
    }
    let grows = family == Family::Linear && jobs.iter().all(paths::grows);
    let makes_words = reader == Reader::Floats && target.sample == sample::WORD8;
    let (all, strips): (&modules::ByReader, _) = match (target.has(flag::ARRAY), family) {
        (true, Family::Point) => (&modules::SURFACE_POINT, Strips::SHORT),
        (true, _) if grows => (&modules::SURFACE_GROW, Strips::TALLER),
        (true, _) => return None,
        (false, Family::Point) => (&modules::POINT, Strips::SHORT),
        _ if grows && makes_words => (&modules::GROW, Strips::TALLER),
        _ if grows => (&modules::GROW, Strips::TALL),
        _ => (&modules::LINEAR, Strips::SHORT),
    };
    Some(strips.choice(with_reader(all, reader)?, size))
}

/// For the wide filters.
pub(super) fn wide(jobs: &[Job], target: &Target, size: [u32; 3]) -> Option<Choice> {
    let reader = shared_reader(jobs).filter(|_| !target.has(flag::YUV | flag::ARRAY))?;
    wide_strips(jobs, reader, size).filter(|choice| fills_the_gpu(choice, &jobs[0], size))
}

fn wide_strips(jobs: &[Job], reader: Reader, size: [u32; 3]) -> Option<Choice> {
    if jobs.iter().all(paths::goes_down) {
        return Some(Strips::TALL.choice(with_reader(&modules::DOWN, reader)?, size));
    }
    let nv12_width = jobs.iter().map(paths::nv12_strip_width).min()?;
    if nv12_width > 0 {
        let [threads, width] = [paths::LANES, nv12_width].map(|each| each * NV12_WARPS);
        return Some(Strips { threads, width, ..Strips::FEW }.choice(&modules::DOWN_NV12, size));
    }
    let overshoots = jobs.iter().flat_map(|job| &job.axes).any(taps::overshoots);
    let module = with_reader(&modules::ACROSS, reader)?;
    (overshoots && jobs.iter().all(paths::goes_across)).then(|| Strips::FEW.choice(module, size))
}

/// Strips divide only the output, so a small one from a large source would leave most of a GPU idle.
fn fills_the_gpu(choice: &Choice, job: &Job, [width, height, items]: [u32; 3]) -> bool {
    const ENOUGH_BLOCKS: u64 = 400;
    const FEW_PIXELS_EACH: u64 = 8 << 10;
    let blocks = u64::from(width.div_ceil(choice.part[0]) * height.div_ceil(choice.part[1]));
    let pixels = job.axes[0].length as u64 * job.axes[1].length as u64;
    blocks * u64::from(items) >= ENOUGH_BLOCKS || pixels <= blocks * FEW_PIXELS_EACH
}
