//! The description of one launch, which the kernels and their CPU version both follow.
//!
//! `cuda/job.cuh` has the same structs. Indices run along the picture's x and y: a quarter turn
//! has exchanged the steps, so that only arrays and packed samples, which have none, need to know of it.

use bytemuck::{Pod, Zeroable, bytes_of};

/// How one sample is stored.
pub(super) mod sample {
    pub const U8: u32 = 0;
    pub const U16: u32 = 1;
    pub const F16: u32 = 2;
    pub const BF16: u32 = 3;
    pub const F32: u32 = 4;
    pub const U32: u32 = 5;
    pub const I32: u32 = 6;
    /// Four bytes in one aligned word.
    pub const WORD8: u32 = 7;
    /// 10, 10, 10 and 2 bits in one aligned word.
    pub const WORD10: u32 = 8;
    /// 10 or 12 bits, in bytes that pixels share. It is only read.
    pub const PACKED: u32 = 9;
    /// These are only read too.
    pub const I8: u32 = 10;
    pub const I16: u32 = 11;

    pub fn holds_ids(sample: impl Into<u32>) -> bool {
        matches!(sample.into(), U32 | I32 | I8 | I16)
    }
}

pub(super) mod flag {
    /// The channels are texture objects in a job, and surface objects in a target.
    pub const ARRAY: u32 = 1;
    /// The rows of an array, or of packed samples, run along the picture's y.
    pub const TRANSPOSED: u32 = 2;
    pub const YUV: u32 = 4;
    /// The matrix mixes channels. Without this only its diagonal is used, so infinities survive.
    pub const MIX: u32 = 8;
    /// RGB is clamped to 0..=1: after a job's matrix, and before a target's.
    pub const CLAMP: u32 = 16;
    /// A correction and a filter's overshoot are clamped, as they would be in an integer image.
    pub const BOUNDED: u32 = 32;
    /// The job's x is the target's y, so that y is filtered first. Only in the table family.
    pub const EXCHANGED: u32 = 64;
    /// The first channel is a mosaic.
    pub const BAYER: u32 = 128;
    /// A target's products are rounded before its bias is added. A fused multiply-add would leave a
    /// remainder where padding is to be 0.
    pub const UNFUSED: u32 = 256;
}

/// What follows a job's matrix: a first curve with the job's correction, and then a last curve.
pub(super) mod curve {
    pub const NONE: u32 = 0;
    /// The bits of the last curve.
    pub const LAST: u32 = 7;
    pub const TO_SRGB: u32 = 1;
    pub const TO_LINEAR: u32 = 2;
    pub const TO_PQ: u32 = 3;
    pub const TO_HLG: u32 = 4;
    /// Colours are multiplied by alpha as they are read, and divided once filtered.
    pub const WEIGHED: u32 = 8;
    /// Highlights are rolled off after the correction. From sRGB, that is undone before it.
    pub const ROLLED: u32 = 16;
    /// The bits of the first curve. With none set there is no correction.
    pub const FIRST: u32 = 7 << 5;
    pub const FROM_LINEAR: u32 = 1 << 5;
    pub const FROM_SRGB: u32 = 2 << 5;
    pub const FROM_PQ: u32 = 3 << 5;
    pub const FROM_HLG: u32 = 4 << 5;
    /// In place of the correction, `c / (a * x + b) + d` with the four numbers of its first row.
    pub const FROM_DEPTH: u32 = 5 << 5;
}

/// Where one of R, G, B, A or Y, U, V is stored.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Channel {
    /// The address of sample (0, 0), or a texture or surface object.
    pub base: u64,
    /// In memory, the bytes between samples along x and along y. In an array, the bytes between
    /// samples in a row, and `first byte | log2(texel bytes) << 8`.
    pub step: [i32; 2],
}

/// How one axis of an output is taken from a source.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Axis {
    /// Content index `i` lies at `first + i * step` in the source, with 32 fractional bits.
    pub first: i64,
    pub step: i64,
    /// The content's place in the output, which it may overhang; the rest is padding.
    pub start: i32,
    pub count: i32,
    /// Source index `k` is stored index `origin + k * direction`.
    pub origin: i32,
    pub direction: i32,
    pub length: i32,
    /// The offset in words of this axis's taps, for the table family.
    pub table: u32,
    /// Which taps those are: a `taps::Kernel`.
    pub kernel: u32,
    /// Stored index `s` has its chroma at `(s * scale + offset) & mask` quarters of a sample,
    /// kept between the samples `low` and `high`. In a mosaic, red has the offset's parity.
    pub chroma_scale: i32,
    pub chroma_offset: i32,
    pub chroma_mask: i32,
    pub chroma_low: i32,
    pub chroma_high: i32,
}

/// One source, and how it becomes RGBA from 0 to 1.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub channels: [Channel; 4],
    pub axes: [Axis; 2],
    pub matrix: [[f32; 4]; 3],
    /// Alpha is `stored * alpha[0] + alpha[1]`; a factor of 0 means that none is stored.
    pub alpha: [f32; 2],
    /// Each channel's first bit, in a word. For packed samples, their bits beyond 8 and their `Packing`.
    pub shifts: [u8; 4],
    pub sample: u8,
    pub flags: u8,
    pub curve: u8,
    /// The fastest `cuda::Reader` that can read it.
    pub reader: u8,
    /// Only a curve uses it, so kernels that apply none do not load it.
    pub correction: [[f32; 4]; 3],
}

/// One axis of a target.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TargetAxis {
    /// Output index `u` is stored index `origin + u * direction`.
    pub origin: i32,
    pub direction: i32,
    pub length: i32,
    /// A chroma block is `1 << shift` long, and the first one begins at output index `-skew`.
    pub shift: i32,
    pub skew: i32,
    /// The stored index after the last of an odd YUYV row, which repeats the last luma; else -1.
    pub spare: i32,
    /// 1 if a chroma sample is half its block's even pixel, and a quarter of each pixel beside that.
    /// 0 if it is the block's mean.
    pub is_cosited: i32,
}

/// Where a launch writes, and how RGBA becomes stored values.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Target {
    pub channels: [Channel; 4],
    pub matrix: [[f32; 4]; 3],
    pub pad: [f32; 4],
    pub axes: [TargetAxis; 2],
    /// The bytes from one job's output to the next.
    pub item_step: i64,
    pub alpha: [f32; 2],
    pub shifts: [u8; 4],
    /// The bits of a word that are left as they were.
    pub keep: u32,
    /// The largest integer code.
    pub max: f32,
    pub sample: u32,
    /// The channels written: 1 to 4.
    pub count: u32,
    pub flags: u32,
}

/// A kernel's one parameter.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Parameters {
    pub target: Target,
    /// The first item's job, when `jobs` is 0. The others differ only in their addresses.
    pub job: Job,
    /// The bytes from one item's source to the next, with that job.
    pub source_step: i64,
    pub jobs: u64,
    pub tables: u64,
    /// The rows and the columns that a block makes, where the kernel leaves that open. In
    /// `down_nv12.cuh` the columns are a warp's.
    pub part_height: u32,
    pub part_width: u32,
    /// A `Family`, for the kernels that serve several.
    pub family: u32,
    /// The parts in which a relay's first launch leaves each sum, for its second to add up. Else 1.
    pub slices: u32,
    /// With that job too, what `Job::moved` takes for each of the first items.
    pub moves: [[i64; 2]; 32],
}

impl Parameters {
    /// Takes these jobs in, if they are few and differ only in where their pixels are. That spares the GPU a copy
    /// before the launch.
    pub fn hold(&mut self, jobs: &[Job]) -> bool {
        let first = &jobs[0];
        let from_first = |job: &Job| {
            [0, 1].map(|c| job.channels[c].base.wrapping_sub(first.channels[c].base) as i64)
        };
        let is_alike = |job: &Job| bytes_of(&first.moved(from_first(job))) == bytes_of(job);
        if jobs.len() > self.moves.len() || !jobs[1..].iter().all(is_alike) {
            return false;
        }
        self.job = *first;
        self.moves.iter_mut().zip(jobs).for_each(|(bytes, job)| *bytes = from_first(job));
        true
    }
}

const _: () = assert!(size_of::<Job>() == 304 && size_of::<Target>() == 224);

/// How a launch resamples. A later family can do the work of an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Family {
    Point,
    Linear,
    Table,
}

impl Job {
    pub fn has(&self, flag: u32) -> bool {
        u32::from(self.flags) & flag != 0
    }

    /// The same, for a source in memory that lies `bytes` further on.
    pub fn shifted(self, bytes: i64) -> Self {
        self.moved([bytes; 2])
    }

    /// As `shifted`, where chroma goes by the second number.
    pub fn moved(mut self, [own, chroma]: [i64; 2]) -> Self {
        for (channel, bytes) in self.channels.iter_mut().zip([own, chroma, chroma, own]) {
            channel.base = channel.base.wrapping_add_signed(bytes);
        }
        self
    }

    /// The same conversion, with its x and its y exchanged.
    pub fn exchanged(mut self) -> Self {
        self.axes.reverse();
        self.flags ^= flag::EXCHANGED as u8;
        if self.has_steps() {
            self.channels.iter_mut().for_each(|channel| channel.step.reverse());
        } else {
            self.flags ^= flag::TRANSPOSED as u8;
        }
        self
    }

    /// Whether a sample is found by a step along each axis, and not by its stored column and row.
    pub fn has_steps(&self) -> bool {
        !self.has(flag::ARRAY) && u32::from(self.sample) != sample::PACKED
    }

    pub fn is_weighed(&self) -> bool {
        u32::from(self.curve) & curve::WEIGHED != 0
    }

    pub fn has_alpha(&self) -> bool {
        self.alpha[0] != 0.0
    }
}

impl Target {
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// The same memory, as an `EXCHANGED` job sees it.
    pub fn exchanged(mut self) -> Self {
        self.axes.reverse();
        self.channels.iter_mut().for_each(|channel| channel.step.reverse());
        self
    }
}

impl Channel {
    /// The address of the sample at these stored indices.
    pub fn address(&self, i: i32, j: i32) -> u64 {
        let [x, y] = self.step.map(i64::from);
        self.base.wrapping_add_signed(i64::from(i) * x + i64::from(j) * y)
    }
}
