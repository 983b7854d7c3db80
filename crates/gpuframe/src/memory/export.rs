//! Raw access for the caller's own CUDA code.

use std::fmt;

use super::{Access, check_element};
use crate::device::cuda::Side;
use crate::error::{bail, clean_up, during};
use crate::{Channels, DType, Element, Result, Stream};

/// Where one plane of stored pixels is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Plane {
    /// Rows in linear memory.
    #[non_exhaustive]
    Pitched {
        /// The first stored row: a `CUdeviceptr`, or on the CPU device a host address.
        address: u64,
        /// The bytes from one row to the next.
        pitch: usize,
    },
    /// A CUDA array, which has no address.
    #[non_exhaustive]
    Array {
        /// The `CUarray`.
        array: usize,
        /// A texture object: point sampling at whole coordinates, integers read as 0 to 1.
        texture: u64,
        /// A surface object, where the array can be written.
        surface: Option<u64>,
        /// The bytes in one element.
        texel_bytes: usize,
    },
    /// One picture of a tensor. Only conversions take such a frame, and no caller is given one.
    #[doc(hidden)]
    Strided(Strided),
}

/// Where a picture's samples are, with any strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strided {
    /// Of the first channel of the first pixel.
    pub(crate) address: u64,
    /// The bytes between pixels along x and along y, and between channels.
    pub(crate) steps: [i32; 2],
    pub(crate) channel_step: i64,
    pub(crate) channels: Channels,
    pub(crate) dtype: DType,
}

impl Strided {
    /// The address and the length of the bytes that a picture of this size reaches.
    pub(super) fn span(&self, width: u32, height: u32) -> (u64, u64) {
        let reaches = [
            i64::from(self.steps[0]) * i64::from(width - 1),
            i64::from(self.steps[1]) * i64::from(height - 1),
            self.channel_step * (self.channels.count() as i64 - 1),
        ];
        let start = self.address.wrapping_add_signed(reaches.iter().map(|&it| it.min(0)).sum());
        (start, reaches.iter().map(|it| it.unsigned_abs()).sum::<u64>() + self.dtype.size() as u64)
    }
}

/// Planes that a format lacks are [`Plane::NONE`].
pub(crate) type Planes = [Plane; 3];

impl Plane {
    pub(crate) const NONE: Self = Self::Pitched { address: 0, pitch: 0 };

    pub(super) fn side(self, on_gpu: bool) -> Side {
        match self {
            Self::Pitched { address, pitch } if on_gpu => Side::Device(address, pitch),
            Self::Pitched { address, pitch } => Side::Host(address, pitch),
            Self::Array { array, .. } => Side::Array(array),
            Self::Strided(_) => Self::only_converted(),
        }
    }

    /// What code that is no conversion does with a strided plane.
    pub(crate) fn only_converted() -> ! {
        unreachable!("a strided frame is packed for all but conversions")
    }

    /// The same plane of the picture that lies `bytes` further on in memory.
    pub(crate) fn shifted(mut self, bytes: i64) -> Self {
        if self != Self::NONE
            && let Self::Pitched { address, .. } | Self::Strided(Strided { address, .. }) =
                &mut self
        {
            *address = address.wrapping_add_signed(bytes);
        }
        self
    }
}

/// Memory handed to a consumer's stream, which has been made to wait for our work on it.
///
/// Queue the consumer's work before dropping this. The memory is not changed or reused until
/// that work is done, even if its image or tensor is dropped at once.
#[must_use]
pub struct Export<'a> {
    access: Access<'a>,
    consumer: Stream,
    planes: Planes,
    count: usize,
    dtype: Option<DType>,
}

impl<'a> Export<'a> {
    pub(super) fn new(
        access: Access<'a>,
        consumer: Option<&Stream>,
        writes: bool,
        planes: &[Plane],
        dtype: Option<DType>,
    ) -> Result<Self> {
        during("export", || {
            let consumer = consumer.unwrap_or(access.device().legacy_stream()).clone();
            consumer.check_device("the memory", access.device())?;
            access.begin(&consumer, writes)?;
            access.note_consumer(&consumer);
            let all =
                std::array::from_fn(|plane| planes.get(plane).copied().unwrap_or(Plane::NONE));
            Ok(Self { access, consumer, planes: all, count: planes.len(), dtype })
        })
    }

    /// Every plane, whole and as stored: see [`Frame::stored_rect`](crate::Frame::stored_rect).
    pub fn planes(&self) -> &[Plane] {
        &self.planes[..self.count]
    }

    /// The first plane's address. It is an error if the samples are not `T`, or are in an array.
    pub fn ptr<T: Element>(&self) -> Result<*mut T> {
        during("Export::ptr", || {
            check_element::<T>(self.dtype)?;
            Ok(self.pitched()?.0 as *mut T)
        })
    }

    /// The bytes from one row of the first plane to the next; 0 for a tensor, which has strides.
    pub fn pitch(&self) -> Result<usize> {
        during("Export::pitch", || Ok(self.pitched()?.1))
    }

    fn pitched(&self) -> Result<(u64, usize)> {
        match self.planes[0] {
            Plane::Pitched { address, pitch } => Ok((address, pitch)),
            Plane::Array { .. } => bail!(
                WrongType,
                "the pixels are in a CUDA array, which has no pointer; use the texture or surface \
                 object in planes(), or get pitched memory from to_image or edit_as"
            ),
            Plane::Strided(_) => Plane::only_converted(),
        }
    }
}

impl Drop for Export<'_> {
    fn drop(&mut self) {
        // It fails only on a lost context, which the next call reports.
        clean_up("ending an export", self.access.end(&self.consumer));
    }
}

impl fmt::Debug for Export<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Export")
            .field("planes", &self.planes())
            .field("consumer", &self.consumer)
            .finish()
    }
}
