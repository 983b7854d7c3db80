//! Which readers and which tuned kernels can do a job.

use crate::convert::job::{Channel, Family, Job, Target, curve, flag, sample};
use crate::convert::taps;

/// How a kernel loads its source. `Any` takes every job; the rest are quicker. `job.cuh` has the same order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::convert) enum Reader {
    Any,
    /// Bytes with any steps and no alpha, such as RGB.
    Bytes,
    /// Four bytes to an aligned word, such as BGRA.
    Words,
    /// As `Yuv`, with chroma in aligned pairs.
    Nv12,
    /// Bytes of YUV.
    Yuv,
    /// An array with one pixel to an element.
    Texture,
    /// An array of luma and one of chroma pairs.
    Video,
    /// Floats of any width, with any steps and no alpha, such as a model's output.
    Floats,
    /// As `Floats`, with alpha or of 16-bit integers too.
    Samples,
    /// 16-bit YUV in memory.
    Yuv16,
    /// A mosaic of 8 or 16 bits in memory.
    Bayer,
    /// Grey in memory, as bytes or packed.
    Gray,
    /// As `Yuv16`, where it is HDR on its way to SDR.
    Pq,
    Hlg,
}

impl Reader {
    /// The reader of the job's storage, whatever is to be done with its pixels.
    pub(super) fn of_storage(job: &Job) -> Self {
        let [luma, u, v, _] = job.channels;
        let fills_texels = |c: Channel| c.step[0] == 1 << (c.step[1] >> 8);
        let along_rows = luma.step[usize::from(is_turned(job))];
        match (u32::from(job.sample), job.has(flag::ARRAY), job.has(flag::YUV)) {
            (sample::U8, false, _) if job.has(flag::BAYER) && along_rows == 1 => Self::Bayer,
            (sample::U16, false, _) if job.has(flag::BAYER) && along_rows == 2 => Self::Bayer,
            (kind, ..) if sample::holds_ids(kind) || job.has(flag::BAYER) => Self::Any,
            (sample::U8, false, false) if !job.has_alpha() => Self::Bytes,
            (sample::U16 | sample::F16 | sample::BF16 | sample::F32, false, false) => Self::Samples,
            (sample::WORD8 | sample::WORD10, false, _) => Self::Words,
            (sample::U8, false, true) if are_pairs(u, v) => Self::Nv12,
            (sample::U8, false, true) if u.step == v.step => Self::Yuv,
            (sample::U16, false, true) if u.step == v.step => Self::Yuv16,
            (kind, true, false) if kind != sample::WORD10 && fills_texels(luma) => Self::Texture,
            (_, true, true)
                if (u.base == v.base && u.base != luma.base)
                    && (fills_texels(luma) && fills_texels(u)) =>
            {
                Self::Video
            }
            _ => Self::Any,
        }
    }

    /// For the kernels that apply no curve and do not turn the job.
    pub fn fastest_for(job: &Job) -> Self {
        Self::plain(job, false)
    }

    /// As `fastest_for`. A kernel clamps all of its YUV to RGB's range, or none if it `stays_yuv`.
    pub(super) fn plain(job: &Job, stays_yuv: bool) -> Self {
        let is_plain_yuv = job.has(flag::CLAMP) != stays_yuv && job.axes[0].chroma_offset == 0;
        let is_plain_float = u32::from(job.sample) != sample::U16 && !job.has_alpha();
        match Self::of_storage(job) {
            _ if u32::from(job.curve) != curve::NONE => Self::Any,
            Self::Words if u32::from(job.sample) == sample::WORD10 => Self::Any,
            Self::Samples if is_plain_float => Self::Floats,
            Self::Nv12 | Self::Yuv | Self::Yuv16 | Self::Video if !is_plain_yuv => Self::Any,
            Self::Video if job.has(flag::TRANSPOSED) => Self::Any,
            reader => reader,
        }
    }

    /// For strips into RGB, which have a few more readers than `fastest_for` gives.
    pub(super) fn for_strips(job: &Job) -> Self {
        let is_deep_yuv = || Self::plain(&Job { curve: 0, ..*job }, false) == Self::Yuv16;
        match u32::from(job.curve) ^ (curve::ROLLED | curve::TO_SRGB) {
            curve::FROM_PQ if is_deep_yuv() => Self::Pq,
            curve::FROM_HLG if is_deep_yuv() => Self::Hlg,
            _ if u32::from(job.curve) == curve::NONE && is_gray(job) => Self::Gray,
            _ => Self::fastest_for(job),
        }
    }

    /// For a general kernel: the quickest that reads all these jobs.
    pub(super) fn shared_by(jobs: &[Job], family: Family) -> Self {
        let readers = jobs.iter().map(|job| Self::general(job, family));
        let all_bytes = || jobs.iter().all(|job| u32::from(job.sample) == sample::U8);
        let shared = readers.reduce(|a, b| match (a, b) {
            _ if a == b => a,
            (Self::Gray, Self::Bytes) | (Self::Bytes, Self::Gray) if all_bytes() => Self::Bytes,
            (Self::Nv12, Self::Yuv) | (Self::Yuv, Self::Nv12) => Self::Yuv,
            _ => Self::Any,
        });
        shared.expect("a launch has a job")
    }

    fn general(job: &Job, family: Family) -> Self {
        // The linear filter takes any two neighbours as a pair, which centre-sited chroma does not suit.
        let along_rows = &job.axes[usize::from(is_turned(job))];
        let splits_pairs = family == Family::Linear && along_rows.chroma_offset < 0;
        match splits_pairs {
            true => Self::Any,
            false if is_gray(job) && (family != Family::Table || !job.has_steps()) => Self::Gray,
            false => Self::of_storage(job),
        }
    }

    pub(super) fn reads(self, job: &Job) -> bool {
        job.reader == self as u8
    }
}

/// Whether `Reader::Gray` can read it.
fn is_gray(job: &Job) -> bool {
    let [red, green, blue, _] = job.channels.map(|channel| channel.base);
    let is_plain = !job.has(flag::ARRAY | flag::BAYER | flag::YUV) && !job.has_alpha();
    is_plain
        && matches!(job.sample.into(), sample::U8 | sample::PACKED)
        && [green, blue] == [red; 2]
}

/// Whether its curve can make infinities of integers.
pub(super) fn divides(job: &Job) -> bool {
    u32::from(job.curve) & curve::FIRST == curve::FROM_DEPTH
}

/// Whether the job's y runs along stored rows. `straight.cuh` has the same test.
pub(super) fn is_turned(job: &Job) -> bool {
    let [x, y] = job.channels[0].step;
    if job.has_steps() { x.abs() > y.abs() } else { job.has(flag::TRANSPOSED) }
}

/// Whether a warp that makes part of an output row would read a column of memory.
pub(super) fn reads_down_memory(job: &Job) -> bool {
    is_turned(job) && !job.has(flag::ARRAY)
}

fn are_pairs(u: Channel, v: Channel) -> bool {
    let low = u.base.min(v.base) as i64 | i64::from(u.step[0] | u.step[1]);
    u.base.abs_diff(v.base) == 1 && u.step == v.step && low % 2 == 0
}

/// The first of red, green and blue in memory, and a bit for each one's distance from it.
fn spread(channels: &[Channel; 4]) -> (Channel, u32) {
    let rgb = &channels[..3];
    let lowest = *rgb.iter().min_by_key(|c| c.base).expect("there are three");
    (lowest, rgb.iter().fold(0, |bits, c| bits | 1 << (c.base - lowest.base).min(8)))
}

/// Whether each output row is at most one source row on from the last.
pub(super) fn grows(job: &Job) -> bool {
    job.axes[1].count >= job.axes[1].length
}

/// Whether `write_420.cuh` can store in a YUV target.
pub(super) fn is_plain_420(target: &Target) -> bool {
    let ([x, y], [_, u, v, _]) = (&target.axes, &target.channels);
    let is_in_blocks = [x, y].iter().all(|axis| (axis.shift, axis.skew) == (1, 0));
    let is_in_pairs = y.length % 2 == 0 && y.is_cosited == 0;
    is_in_blocks && is_in_pairs && x.direction == 1 && u.step == v.step && !target.has(flag::ARRAY)
}

/// Whether a job of the table family can be filtered along y first.
fn may_start_down(job: &Job) -> bool {
    !job.has(flag::EXCHANGED) && !job.axes.iter().any(taps::overshoots)
}

/// Whether `down.cuh` can do a job of the table family.
pub(super) fn goes_down(job: &Job) -> bool {
    let (Channel { step: [size, _], .. }, bytes) = spread(&job.channels);
    (Reader::Bytes.reads(job) && (1..=4).contains(&size) && bytes >> size == 0
        || Reader::Words.reads(job) && size == 4)
        && may_start_down(job)
}

/// The columns that a warp of `down_nv12.cuh` can make of a job of the table family; 0 if none.
pub(super) fn nv12_strip_width(job: &Job) -> u32 {
    let x = &job.axes[0];
    let is_in_runs = Reader::Nv12.reads(job)
        && x.chroma_scale == 2
        && Packing::of(&job.channels, sample::U8, true, 0) == Some(Packing::Nv12);
    if !(is_in_runs && may_start_down(job) && job.axes[1].count <= job.axes[1].length) {
        return 0;
    }
    // The first run may begin before the first tap.
    let width = taps::outputs_within(x, (LANES - 1) * RUN + 1).min(LANES * RUN);
    // Whole sectors are stored, where that wastes little.
    if width > LANES { width / RUN * RUN } else { width }
}

pub(super) const LANES: u32 = 32;

/// The pixels that `nv12_run.cuh` takes from a row at once.
pub(super) const RUN: u32 = 8;

/// How `repack.cu` loads or stores rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Packing {
    Bytes,
    Words,
    Nv12,
    /// As `Words`, in an array. It is only stored.
    Surface,
}

impl Packing {
    /// `origin` is the first stored column. Every load and store of a run must be aligned.
    fn of(channels: &[Channel; 4], kind: u32, is_yuv: bool, origin: i32) -> Option<Self> {
        let fits = |channel: Channel, first: i32, size: i32, alignment: u64| {
            channel.step[0] == size
                && (channel.address(first, 0) | channel.step[1] as u64).is_multiple_of(alignment)
        };
        let [first, u, v, _] = *channels;
        let (lowest, bytes) = spread(channels);
        let pairs = Channel { base: u.base.min(v.base), ..u };
        match (kind, is_yuv) {
            (sample::U8, false) if bytes == 0b111 && fits(lowest, origin, 3, 8) => {
                Some(Self::Bytes)
            }
            (sample::WORD8, false) if fits(first, origin, 4, 16) => Some(Self::Words),
            (sample::U8, true)
                if are_pairs(u, v)
                    && origin % 2 == 0
                    && (fits(first, origin, 1, 8) && fits(pairs, origin / 2, 2, 8)) =>
            {
                Some(Self::Nv12)
            }
            _ => None,
        }
    }
}

/// Whether the matrix only multiplies by `gain`.
fn only_scales(matrix: &[[f32; 4]; 3], gain: f32) -> bool {
    let wanted = |row, column| if row == column { gain } else { 0.0 };
    (0..3).all(|row| (0..4).all(|column| matrix[row][column] == wanted(row, column)))
}

/// Whether each pixel of the source is one of the target, and there are no others.
pub(super) fn is_same_size(job: &Job, target: &Target) -> bool {
    let mut axes = job.axes.iter().zip(&target.axes);
    axes.all(|(from, to)| (from.start, from.length, from.count) == (0, to.length, to.length))
}

/// How `repack.cu` would store, if this job of the point family has one of its readers.
pub(super) fn repacking(job: &Job, target: &Target) -> Option<Packing> {
    let ([x, _], [to_x, to_y]) = (&job.axes, &target.axes);
    let is_in_runs =
        (x.length as u32).is_multiple_of(RUN) && (x.direction, to_x.direction) == (1, 1);
    if !(is_same_size(job, target) && is_in_runs) {
        return None;
    }
    let from = Packing::of(&job.channels, job.sample.into(), job.has(flag::YUV), x.origin)?;
    let to = if target.has(flag::ARRAY) {
        let is_in_fours = !target.has(flag::TRANSPOSED) && to_x.origin % 4 == 0;
        (target.sample == sample::WORD8 && is_in_fours).then_some(Packing::Surface)?
    } else {
        Packing::of(&target.channels, target.sample, target.has(flag::YUV), to_x.origin)?
    };
    let can_load = match from {
        Packing::Nv12 => x.chroma_scale == 2,
        _ => only_scales(&job.matrix, 1.0 / 255.0),
    };
    let keeps_alpha = match job.has_alpha() {
        true => (job.alpha, target.alpha) == ([1.0 / 255.0, 0.0], [255.0, 0.0]),
        false => target.alpha[0] + target.alpha[1] == 255.0,
    };
    let can_store = match to {
        Packing::Bytes => target.count == 3 && only_scales(&target.matrix, 255.0),
        Packing::Words | Packing::Surface => {
            target.count == 4 && only_scales(&target.matrix, 255.0) && keeps_alpha
        }
        Packing::Nv12 => {
            (to_x.shift, to_y.shift, to_y.skew, to_y.length % 2) == (1, 1, 0, 0)
                && to_y.is_cosited == 0
        }
    };
    (can_load && can_store).then_some(to)
}

/// Whether a job that is repacked as NV12 leaves every sample as it is.
pub(super) fn copies_nv12(job: &Job, target: &Target) -> bool {
    let y = &job.axes[1];
    let shares_chroma = y.chroma_scale == 2 && y.origin >> 1 == (y.origin + y.direction) >> 1;
    let is_repeated =
        job.axes.iter().all(|axis| axis.chroma_mask != !0) && target.axes[0].is_cosited == 0;
    let apply = |matrix: &[[f32; 4]; 3], [a, b, c]: [f32; 3]| {
        matrix.map(|m| m[0] * a + m[1] * b + m[2] * c + m[3])
    };
    let comes_back = |codes: [f32; 3]| {
        let stored = apply(&target.matrix, apply(&job.matrix, codes));
        stored.iter().zip(codes).all(|(stored, code)| (stored - code).abs() < 0.01)
    };
    let corners = [[0.0; 3], [255.0, 0.0, 0.0], [0.0, 255.0, 0.0], [0.0, 0.0, 255.0]];
    Reader::plain(job, true) == Reader::Nv12
        && shares_chroma
        && is_repeated
        && corners.into_iter().all(comes_back)
}
