//! What a GPU can decode.

use std::ffi::c_uint;
use std::fmt;
use std::sync::Mutex;

use bytemuck::Zeroable;

use super::sys::{self, CHROMA_420, CHROMA_422, CHROMA_444, Caps, call};
use super::{Failure, Outcome, decline};
use crate::Format;
use crate::device::cuda::Gpu;
use crate::error::lock;

/// Each has its number in `cudaVideoCodec`. NVDEC has older ones too, but their standards let decoders differ, and
/// its frames would not be FFmpeg's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Codec {
    H264 = 4,
    /// Only for cameras.
    Jpeg = 5,
    Hevc = 8,
    Vp8 = 9,
    Vp9 = 10,
    Av1 = 11,
}

/// With FFmpeg's names for those that video takes. Its name for JPEG is another.
const CODECS: [(Codec, &str); 6] = [
    (Codec::H264, "h264"),
    (Codec::Hevc, "hevc"),
    (Codec::Vp8, "vp8"),
    (Codec::Vp9, "vp9"),
    (Codec::Av1, "av1"),
    (Codec::Jpeg, "jpeg"),
];

impl Codec {
    pub fn named(name: &str) -> Outcome<Self> {
        match CODECS.iter().find(|it| it.1 == name) {
            Some(found) => Ok(found.0),
            None => decline!("NVDEC is used only for h264, hevc, vp8, vp9 and av1"),
        }
    }

    /// Whether pictures may be shown in another order than their packets have.
    pub fn reorders(self) -> bool {
        matches!(self, Self::H264 | Self::Hevc)
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(CODECS.iter().find(|it| it.0 == *self).map_or("", |it| it.1))
    }
}

/// One way of storing samples.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sampling {
    pub chroma: c_uint,
    pub depth: u8,
    /// What FFmpeg gives.
    planar: Format,
    /// What NVDEC gives, and its number in `cudaVideoSurfaceFormat`.
    pub format: Format,
    pub output: c_uint,
}

const SAMPLINGS: [Sampling; 9] = {
    use Format::*;
    const fn row(chroma: u32, depth: u8, planar: Format, format: Format, output: u32) -> Sampling {
        Sampling { chroma, depth, planar, format, output }
    }
    [
        row(CHROMA_420, 8, I420, Nv12, 0),
        row(CHROMA_420, 10, I010, P010, 1),
        row(CHROMA_420, 12, I012, P016, 1),
        row(CHROMA_422, 8, I422, Nv16, 4),
        row(CHROMA_422, 10, I210, P210, 5),
        row(CHROMA_422, 12, I212, P216, 5),
        row(CHROMA_444, 8, I444, I444, 2),
        row(CHROMA_444, 10, I410, I416, 3),
        row(CHROMA_444, 12, I412, I416, 3),
    ]
};

impl fmt::Display for Sampling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chroma = ["4:2:0", "4:2:2", "4:4:4"][(self.chroma - CHROMA_420) as usize];
        write!(f, "{}-bit {chroma}", self.depth)
    }
}

/// What a GPU's abilities are asked by.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Kind {
    pub(super) codec: Codec,
    pub(super) sampling: Sampling,
}

impl Kind {
    /// That of video which FFmpeg decodes to `planar`.
    pub fn new(codec: Codec, planar: Format) -> Outcome<Self> {
        match SAMPLINGS.into_iter().find(|it| it.planar == planar) {
            Some(sampling) => Ok(Self { codec, sampling }),
            None => decline!("NVDEC has no {codec} of {planar}"),
        }
    }

    pub(super) fn of_stream(codec: Codec, format: &sys::VideoFormat) -> Outcome<Self> {
        let suits = |it: &Sampling| {
            let depths = [format.luma_depth_minus_8, format.chroma_depth_minus_8];
            it.chroma == format.chroma && depths == [it.depth - 8; 2]
        };
        match SAMPLINGS.into_iter().find(suits) {
            Some(sampling) => Ok(Self { codec, sampling }),
            None => decline!("NVDEC has no format for this {codec}"),
        }
    }

    /// The format of its frames.
    pub fn format(self) -> Format {
        self.sampling.format
    }

    /// `None` if the GPU lacks this kind.
    fn caps(self, gpu: &Gpu) -> Outcome<Option<Caps>> {
        /// Asking takes milliseconds.
        static KNOWN: Mutex<Vec<((usize, Kind), Caps)>> = Mutex::new(Vec::new());
        let _relaxed = gpu.relax()?;
        sys::cuvid()?;
        let key = (gpu.info.ordinal, self);
        let known = lock(&KNOWN).iter().find(|it| it.0 == key).map(|it| it.1);
        let mut caps = known.unwrap_or(Caps {
            codec: self.codec as c_uint,
            chroma: self.sampling.chroma,
            depth_minus_8: c_uint::from(self.sampling.depth - 8),
            ..Caps::zeroed()
        });
        if known.is_none() {
            // SAFETY: the pointer is valid, and the context is current.
            unsafe { call!(cuvidGetDecoderCaps(&mut caps))? };
            lock(&KNOWN).push((key, caps));
        }
        let has_output = caps.output_formats >> self.sampling.output & 1 != 0;
        Ok((caps.is_supported != 0 && has_output).then_some(caps))
    }

    /// How many of the GPU's engines can decode it at some size, which is at least one.
    pub fn engines(self, gpu: &Gpu) -> Outcome<usize> {
        Ok(self.supported(gpu)?.engines.max(1).into())
    }

    fn supported(self, gpu: &Gpu) -> Outcome<Caps> {
        match self.caps(gpu)? {
            Some(caps) => Ok(caps),
            None => decline!("this GPU's NVDEC has no {} {}", self.sampling, self.codec),
        }
    }

    pub fn check_size(self, gpu: &Gpu, (width, height): (u32, u32)) -> Outcome {
        let Caps { min_width, min_height, max_width, max_height, max_macroblocks, .. } =
            self.supported(gpu)?;
        let fits = (min_width.into()..=max_width).contains(&width)
            && (min_height.into()..=max_height).contains(&height)
            && u64::from(width) * u64::from(height) / 256 <= max_macroblocks.into();
        if !fits {
            decline!(
                "this GPU's NVDEC takes {} from {min_width}x{min_height} to {max_width}x{max_height}, \
                 and not {width}x{height}",
                self.codec
            );
        }
        Ok(())
    }
}

/// A line for each codec that the GPU decodes.
pub(crate) fn describe(gpu: &Gpu) -> Outcome<Vec<String>> {
    let mut lines = Vec::new();
    for (codec, _) in CODECS {
        let mut names = Vec::new();
        let mut first = None;
        for sampling in SAMPLINGS {
            match (Kind { codec, sampling }).caps(gpu) {
                Ok(Some(caps)) => {
                    names.push(sampling.to_string());
                    first.get_or_insert(caps);
                }
                Ok(None) => {}
                // An old driver may refuse to be asked of what came after it.
                Err(Failure::Declined(_)) if !lines.is_empty() || first.is_some() => {}
                Err(failure) => return Err(failure),
            }
        }
        lines.extend(first.map(|it| {
            let Caps { min_width, min_height, max_width, max_height, .. } = it;
            let engines = it.engines.max(1);
            let plural = if engines == 1 { "" } else { "s" };
            format!(
                "{codec} ({}) from {min_width}x{min_height} to {max_width}x{max_height}, on {engines} \
                 engine{plural}",
                names.join(", ")
            )
        }));
    }
    Ok(lines)
}
