//! Which of a scan's readers can load a job's rows.

use super::paths::{Reader, divides, is_turned};
use crate::convert::job::{Channel, Job, flag, sample};

/// How a row is laid out. `runs.cuh` and `runs_yuv.cuh` have the same names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Run {
    /// Three planes or grey, by the bits of a sample.
    Planes8,
    Planes16,
    Planes32,
    /// Interleaved, as RGB or BGR.
    Rgb8,
    Rgb16,
    Rgb32,
    /// The same and then a sample that is not used. Four bytes may also be a word of 10-bit samples.
    Rgbx8,
    Rgbx16,
    /// As those, where that sample may be alpha.
    Rgba8,
    Rgba16,
    Rgba32,
    /// Packed in 10 or 12 bits.
    Gray12,
    Bayer12,
    Bayer8,
    Bayer16,
    /// These have a chroma sample for every two pixels of a row, and any number of rows to each.
    Nv12,
    I420,
    P010,
    I010,
    Yuyv,
    Video,
    /// An array with one pixel to an element, which are integers with no alpha, or anything.
    Opaque,
    Texture,
}

impl Run {
    pub fn of(job: &Job) -> Option<Self> {
        let along = usize::from(is_turned(job));
        let (x, y) = (&job.axes[along], &job.axes[1 - along]);
        let is_subsampled = job.has(flag::YUV) && (x.chroma_scale, y.chroma_scale) != (4, 4);
        let kind = u32::from(job.sample);
        if job.has(flag::ARRAY) {
            return match Reader::of_storage(job) {
                Reader::Texture if kind <= sample::U16 && !job.has_alpha() && !divides(job) => {
                    Some(Self::Opaque)
                }
                Reader::Texture => Some(Self::Texture),
                Reader::Video if x.chroma_scale == 2 => Some(Self::Video),
                _ => None,
            };
        }
        let size = match kind {
            sample::U8 => 1,
            sample::U16 | sample::F16 | sample::BF16 => 2,
            sample::F32 => 4,
            _ => 0,
        };
        let steps = job.channels.map(|channel| channel.step[along]);
        if job.has(flag::BAYER) {
            let is_in_pairs = x.chroma_low % 2 == 0 && x.chroma_high % 2 == 1;
            let run = match (kind, steps[0]) {
                (sample::PACKED, _) => Self::Bayer12,
                (sample::U8, 1) => Self::Bayer8,
                (sample::U16, 2) => Self::Bayer16,
                _ => return None,
            };
            return is_in_pairs.then_some(run);
        }
        match kind {
            sample::PACKED => Some(Self::Gray12),
            sample::WORD8 | sample::WORD10 => {
                let [red, green, blue, alpha] = job.shifts;
                let is_in_order = red.min(blue) == 0 && green < red.max(blue) && alpha >= 24;
                (is_in_order && steps[0] == 4).then_some(Self::of_four(job)[0])
            }
            _ if size == 0 => None,
            _ if is_subsampled => Self::of_yuv(job, size, steps).filter(|_| x.chroma_scale == 2),
            _ => Self::of_rgb(job, size, steps),
        }
    }

    /// Samples have `size` bytes, and `steps` are each channel's along a row.
    fn of_yuv(job: &Job, size: i32, steps: [i32; 4]) -> Option<Self> {
        let [luma, u, v, _] = job.channels;
        let is_apart = |a: Channel, b: Channel, bytes: i32| a.base.abs_diff(b.base) == bytes as u64;
        let are_pairs = is_apart(u, v, size) && u.step == v.step;
        let fills_words = is_apart(u, v, 2) && luma.base.abs_diff(u.base.min(v.base)) == 1;
        match (size, &steps[..3]) {
            (1, [1, 2, 2]) if are_pairs => Some(Self::Nv12),
            (2, [2, 4, 4]) if are_pairs && u.base < v.base => Some(Self::P010),
            (1, [1, 1, 1]) => Some(Self::I420),
            (2, [2, 2, 2]) => Some(Self::I010),
            (1, [2, 4, 4]) if fills_words => Some(Self::Yuyv),
            _ => None,
        }
    }

    /// As `of_yuv`.
    fn of_rgb(job: &Job, size: i32, steps: [i32; 4]) -> Option<Self> {
        let [red, green, blue, alpha] = job.channels.map(|channel| channel.base);
        let (lowest, bytes) = (red.min(blue), size as u64);
        let is_in_order = green == lowest + bytes && red.max(blue) == green + bytes;
        let is_interleaved = is_in_order && !job.has(flag::YUV);
        let by_size = match steps[0] {
            _ if steps[1..3] != [steps[0]; 2] => return None,
            step if step == size && !job.has_alpha() => {
                [Self::Planes8, Self::Planes16, Self::Planes32]
            }
            step if step == 3 * size && is_interleaved && !job.has_alpha() => {
                [Self::Rgb8, Self::Rgb16, Self::Rgb32]
            }
            step if step == 4 * size && is_interleaved && alpha == lowest + 3 * bytes => {
                Self::of_four(job)
            }
            _ => return None,
        };
        Some(by_size[size.ilog2() as usize])
    }

    /// Those that have four samples to a pixel, by their size.
    fn of_four(job: &Job) -> [Self; 3] {
        use Run::*;
        if job.has_alpha() { [Rgba8, Rgba16, Rgba32] } else { [Rgbx8, Rgbx16, Rgba32] }
    }

    /// The blocks that share a multiprocessor. `scan.cu` has the same numbers.
    pub fn blocks(self) -> u32 {
        use Run::*;
        if matches!(self, Rgba8 | Rgba16 | Rgba32 | Texture | Planes16 | Planes32) { 3 } else { 4 }
    }

    /// Whether its kernel keeps a weight of 0 from multiplying an infinity.
    pub fn takes_floats(self) -> bool {
        use Run::*;
        matches!(self, Planes16 | Planes32 | Rgb16 | Rgb32 | Rgbx16 | Rgba16 | Rgba32 | Texture)
    }
}
