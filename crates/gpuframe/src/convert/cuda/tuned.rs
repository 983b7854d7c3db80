//! The kernels that are tuned for one kind of job, and when each is the one to take.

use super::Choice;
use super::modules::{self, with_reader};
use super::paths::{self, Packing, Reader};
use super::runs::Run;
use crate::convert::job::{Family, Job, Target, curve, flag, sample};
use crate::device::cuda::Module;

// `layout.cuh`, `stage.cuh`, `down_nv12.cuh`, `write_420.cuh` and `repack.cu` have the same numbers.
const REPACK_THREADS: [u32; 2] = [32, 4];
const ROWS: u32 = 4;
const STRIP_WIDTH: u32 = 128;
const STRIP_WIDTH_420: u32 = 120;
const MAX_STRIP_HEIGHT: u32 = 32;
const SHORT_STRIP_HEIGHT: u32 = 8;
const STAGE_PIXELS: u32 = 1280;
pub(super) const NV12_WARPS: u32 = 2;
/// A multiple of every run's length.
const TURN_HEIGHT: u32 = 32;

/// The readers that `strip.cuh` can take side by side in one launch.
const MIXED_READERS: [Reader; 6] =
    [Reader::Bytes, Reader::Words, Reader::Nv12, Reader::Yuv, Reader::Texture, Reader::Video];

/// How a kernel's work is cut up. Tall strips spread a thread's setting up over more pixels, but a
/// large GPU needs many blocks.
#[derive(Clone, Copy)]
struct Strips {
    width: u32,
    tallest: u32,
    blocks: u32,
}

impl Strips {
    const TALL: Self = Self { width: STRIP_WIDTH, tallest: MAX_STRIP_HEIGHT, blocks: 12_288 };
    /// Where memory sets the pace, it is quickest when the blocks in flight are close together.
    const SHORT: Self = Self { tallest: SHORT_STRIP_HEIGHT, blocks: 8000, ..Self::TALL };

    /// `down_nv12.cuh` reads the rows between two strips twice.
    const FEW: Self = Self { blocks: 3072, ..Self::TALL };
    /// A stage is filled once for each strip.
    const STAGED: Self = Self { blocks: 4096, ..Self::TALL };
    /// One picture fills a texture, and each row that is loaded should still serve many.
    const TALLER: Self = Self { blocks: 1536, ..Self::TALL };

    fn height(self, [width, height, items]: [u32; 3]) -> u32 {
        let rows = u64::from(width.div_ceil(self.width)) * u64::from(items) * u64::from(height);
        ((rows / u64::from(self.blocks)) as u32 / ROWS * ROWS).clamp(ROWS, self.tallest)
    }

    fn choice(self, module: &'static Module, size: [u32; 3]) -> Choice {
        Choice::new(module, [STRIP_WIDTH, 1], [self.width, self.height(size)])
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
        && let Some(module) = repacker(job, target)
    {
        let [lanes, warps] = REPACK_THREADS;
        return Some(Choice::new(module, REPACK_THREADS, [lanes * paths::RUN, warps * 2]));
    }
    // A table of a filter that is not wide only picks pixels.
    let family = if family == Family::Table { Family::Point } else { family };
    if target.has(flag::YUV) {
        return into_yuv(family, jobs, target, size);
    }
    let special =
        if family == Family::Point { turned(jobs, target) } else { staged(jobs, target, size) };
    special.or_else(|| into_rgb(family, jobs, target, size))
}

fn repacker(job: &Job, target: &Target) -> Option<&'static Module> {
    match paths::repacking(job, target)? {
        Packing::Nv12 if paths::copies_nv12(job, target) => Some(&modules::COPY_NV12),
        to => modules::repack(Reader::fastest_for(job), to),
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

/// For a quarter turn at the same size.
fn turned(jobs: &[Job], target: &Target) -> Option<Choice> {
    let run = Run::of(jobs.first().filter(|job| paths::is_turned(job))?)?;
    let fits = |job: &Job| {
        let is_plain = u32::from(job.curve) == curve::NONE && paths::is_turned(job);
        is_plain && paths::is_same_size(job, target) && Run::of(job) == Some(run)
    };
    let module =
        modules::turn(run).filter(|_| !target.has(flag::ARRAY) && jobs.iter().all(fits))?;
    Some(Choice::new(module, [STRIP_WIDTH, 1], [STRIP_WIDTH, TURN_HEIGHT]))
}

/// For pictures that grow. Floats that grow into words have kernels of their own.
fn staged(jobs: &[Job], target: &Target, size: [u32; 3]) -> Option<Choice> {
    if target.has(flag::ARRAY) || !jobs.iter().all(paths::grows) {
        return None;
    }
    let reader = Reader::shared_by(jobs, Family::Table);
    let is_straight = |job| reader == Reader::Texture || !paths::is_turned(job);
    let is_safe = |job| matches!(reader, Reader::Samples | Reader::Texture) || !paths::divides(job);
    let makes_words = Reader::Floats.reads(&jobs[0]) && target.sample == sample::WORD8;
    if makes_words || !jobs.iter().all(|job| is_straight(job) && is_safe(job)) {
        return None;
    }
    let tallest = jobs.iter().map(tallest_stage).min()?;
    let strips = Strips { tallest, ..Strips::STAGED };
    let module = with_reader(&modules::STAGE, reader)?;
    (tallest > 0).then(|| strips.choice(module, size))
}

/// The most rows of a strip whose source fits on a stage; 0 if none do.
fn tallest_stage(job: &Job) -> u32 {
    let [x, y] = job.axes.map(|axis| (axis.length as u32, axis.count as u32));
    // Each output needs its next pixel too, and pairs of columns may begin and end outside those.
    let columns = (STRIP_WIDTH - 1) * x.0 / x.1 + 5;
    let between = (STAGE_PIXELS / columns).checked_sub(3).filter(|_| columns <= 2 * STRIP_WIDTH);
    between.map_or(0, |between| (between * y.1 / y.0 + 1).min(MAX_STRIP_HEIGHT) / ROWS * ROWS)
}

fn into_rgb(family: Family, jobs: &[Job], target: &Target, size: [u32; 3]) -> Option<Choice> {
    let own = Reader::for_strips(&jobs[0]);
    let is_special = !own.reads(&jobs[0]) && jobs.iter().all(|job| Reader::for_strips(job) == own);
    let Some(reader) = is_special.then_some(own).or_else(|| shared_reader(jobs)) else {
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
        _ => (&modules::LINEAR, Strips::SHORT),
    };
    Some(strips.choice(with_reader(all, reader)?, size))
}

/// For the wide filters.
pub(super) fn wide(jobs: &[Job], target: &Target, size: [u32; 3]) -> Option<Choice> {
    let reader = shared_reader(jobs).filter(|_| !target.has(flag::YUV | flag::ARRAY))?;
    let choice = if jobs.iter().all(paths::goes_down) {
        Strips::TALL.choice(with_reader(&modules::DOWN, reader)?, size)
    } else {
        let width = jobs.iter().map(paths::nv12_strip_width).min().filter(|&width| width > 0)?;
        let strips = Strips { width: width * NV12_WARPS, ..Strips::FEW };
        Choice {
            threads: [paths::LANES * NV12_WARPS, 1],
            ..strips.choice(&modules::DOWN_NV12, size)
        }
    };
    fills_the_gpu(&choice, &jobs[0], size).then_some(choice)
}

/// Strips divide only the output, so a small one from a large source would leave most of a GPU idle.
fn fills_the_gpu(choice: &Choice, job: &Job, [width, height, items]: [u32; 3]) -> bool {
    const ENOUGH_BLOCKS: u64 = 400;
    const FEW_PIXELS_EACH: u64 = 8 << 10;
    let blocks = u64::from(width.div_ceil(choice.part[0]) * height.div_ceil(choice.part[1]));
    let pixels = job.axes[0].length as u64 * job.axes[1].length as u64;
    blocks * u64::from(items) >= ENOUGH_BLOCKS || pixels <= blocks * FEW_PIXELS_EACH
}
