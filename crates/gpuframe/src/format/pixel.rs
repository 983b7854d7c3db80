//! The table of pixel formats.

use super::DType;
use crate::Result;
use crate::error::bail;

named_enum! {
    /// How pixels are stored. Letters give the order of samples in memory; words are little-endian.
    Format, "format" {
        /// One byte of grey.
        Gray8 = "gray8",
        /// One 16-bit word of grey.
        Gray16 = "gray16",
        /// One float, such as a depth. Converts as grey.
        R32f = "r32f",
        /// Bytes R, G, B.
        Rgb8 = "rgb8",
        /// Bytes B, G, R: OpenCV's order.
        Bgr8 = "bgr8",
        /// Bytes R, G, B, A.
        Rgba8 = "rgba8",
        /// Bytes B, G, R, A.
        Bgra8 = "bgra8",
        /// Bytes R, G, B and one that is ignored, and written as 255.
        Rgbx8 = "rgbx8",
        /// Bytes B, G, R and one that is ignored, and written as 255.
        Bgrx8 = "bgrx8",
        /// A 32-bit word: from its low end, ten bits each of R, G and B, then two of A.
        Rgb10a2 = "rgb10a2",
        /// 16-bit words R, G, B, A.
        Rgba16 = "rgba16",
        /// Half floats R, G, B, A.
        Rgba16f = "rgba16f",
        /// Floats R, G, B, A.
        Rgba32f = "rgba32f",
        /// 4:2:0: a Y plane, then a plane of U, V pairs.
        Nv12 = "nv12",
        /// 4:2:0: a Y plane, then a plane of V, U pairs.
        Nv21 = "nv21",
        /// 4:2:2: a Y plane, then a plane of U, V pairs.
        Nv16 = "nv16",
        /// 4:2:0: planes Y, U, V.
        I420 = "i420",
        /// 4:2:0: planes Y, V, U.
        Yv12 = "yv12",
        /// 4:4:4: planes Y, U, V.
        I444 = "i444",
        /// As NV12, with ten bits in the high end of each 16-bit word.
        P010 = "p010",
        /// 4:2:2: bytes Y, U, Y, V for each pair of pixels.
        Yuyv = "yuyv",
        /// 4:2:2: bytes U, Y, V, Y for each pair of pixels.
        Uyvy = "uyvy",
        /// Bayer bytes: R, G above G, B. Like all Bayer, it is only read.
        Rggb8 = "rggb8",
        /// Bayer bytes: G, R above B, G.
        Grbg8 = "grbg8",
        /// Bayer bytes: G, B above R, G.
        Gbrg8 = "gbrg8",
        /// Bayer bytes: B, G above G, R.
        Bggr8 = "bggr8",
        /// Bayer 16-bit words: R, G above G, B.
        Rggb16 = "rggb16",
        /// Bayer 16-bit words: G, R above B, G.
        Grbg16 = "grbg16",
        /// Bayer 16-bit words: G, B above R, G.
        Gbrg16 = "gbrg16",
        /// Bayer 16-bit words: B, G above G, R.
        Bggr16 = "bggr16",
        /// One unsigned 32-bit ID, which is never scaled or blended.
        R32u = "r32u",
        /// One signed 32-bit ID.
        R32i = "r32i",
        /// Four unsigned 32-bit IDs.
        Rgba32u = "rgba32u",
        /// Four signed 32-bit IDs.
        Rgba32i = "rgba32i",
    }
}

/// What the channels mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Model {
    Gray,
    Rgb,
    /// RGB with an unused fourth sample.
    Rgbx,
    Rgba,
    /// Chroma is subsampled by these shifts, in x and y.
    Yuv(u8, u8),
    /// Red is in this column and row of each stored 2x2 block.
    Bayer(u8, u8),
}

/// Where a channel's samples lie: its plane, its first sample in a row, and samples between two.
pub(crate) type Place = (usize, usize, usize);

/// One row of the table.
#[derive(Clone, Copy)]
pub(crate) struct Info {
    pub model: Model,
    /// `None` where channels are bit fields of a 32-bit word.
    pub dtype: Option<DType>,
    /// R, G, B, A or Y, U, V.
    pub channels: &'static [Place],
}

impl Format {
    pub(crate) const fn info(self) -> Info {
        use {DType::*, Model::*};
        const ONE: &[Place] = &[(0, 0, 1)];
        const RGBA: &[Place] = &[(0, 0, 4), (0, 1, 4), (0, 2, 4), (0, 3, 4)];
        const BGRA: &[Place] = &[(0, 2, 4), (0, 1, 4), (0, 0, 4), (0, 3, 4)];
        const Y_UV: &[Place] = &[(0, 0, 1), (1, 0, 2), (1, 1, 2)];
        const Y_U_V: &[Place] = &[(0, 0, 1), (1, 0, 1), (2, 0, 1)];
        let (model, dtype, channels): (_, _, &[Place]) = match self {
            Self::Gray8 => (Gray, Some(U8), ONE),
            Self::Gray16 => (Gray, Some(U16), ONE),
            Self::R32f => (Gray, Some(F32), ONE),
            Self::Rgb8 => (Rgb, Some(U8), &[(0, 0, 3), (0, 1, 3), (0, 2, 3)]),
            Self::Bgr8 => (Rgb, Some(U8), &[(0, 2, 3), (0, 1, 3), (0, 0, 3)]),
            Self::Rgba8 => (Rgba, Some(U8), RGBA),
            Self::Bgra8 => (Rgba, Some(U8), BGRA),
            Self::Rgbx8 => (Rgbx, Some(U8), RGBA),
            Self::Bgrx8 => (Rgbx, Some(U8), BGRA),
            Self::Rgb10a2 => (Rgba, None, &[(0, 0, 1); 4]),
            Self::Rgba16 => (Rgba, Some(U16), RGBA),
            Self::Rgba16f => (Rgba, Some(F16), RGBA),
            Self::Rgba32f => (Rgba, Some(F32), RGBA),
            Self::Nv12 => (Yuv(1, 1), Some(U8), Y_UV),
            Self::Nv21 => (Yuv(1, 1), Some(U8), &[(0, 0, 1), (1, 1, 2), (1, 0, 2)]),
            Self::Nv16 => (Yuv(1, 0), Some(U8), Y_UV),
            Self::I420 => (Yuv(1, 1), Some(U8), Y_U_V),
            Self::Yv12 => (Yuv(1, 1), Some(U8), &[(0, 0, 1), (2, 0, 1), (1, 0, 1)]),
            Self::I444 => (Yuv(0, 0), Some(U8), Y_U_V),
            Self::P010 => (Yuv(1, 1), Some(U16), Y_UV),
            Self::Yuyv => (Yuv(1, 0), Some(U8), &[(0, 0, 2), (0, 1, 4), (0, 3, 4)]),
            Self::Uyvy => (Yuv(1, 0), Some(U8), &[(0, 1, 2), (0, 0, 4), (0, 2, 4)]),
            Self::Rggb8 => (Bayer(0, 0), Some(U8), ONE),
            Self::Grbg8 => (Bayer(1, 0), Some(U8), ONE),
            Self::Gbrg8 => (Bayer(0, 1), Some(U8), ONE),
            Self::Bggr8 => (Bayer(1, 1), Some(U8), ONE),
            Self::Rggb16 => (Bayer(0, 0), Some(U16), ONE),
            Self::Grbg16 => (Bayer(1, 0), Some(U16), ONE),
            Self::Gbrg16 => (Bayer(0, 1), Some(U16), ONE),
            Self::Bggr16 => (Bayer(1, 1), Some(U16), ONE),
            Self::R32u => (Gray, Some(U32), ONE),
            Self::R32i => (Gray, Some(I32), ONE),
            Self::Rgba32u => (Rgba, Some(U32), RGBA),
            Self::Rgba32i => (Rgba, Some(I32), RGBA),
        };
        Info { model, dtype, channels }
    }

    /// The type of one sample; `None` for [`Rgb10a2`](Self::Rgb10a2), whose samples share a word.
    pub const fn dtype(self) -> Option<DType> {
        self.info().dtype
    }

    /// Whether pixels carry alpha.
    pub const fn has_alpha(self) -> bool {
        matches!(self.info().model, Model::Rgba)
    }

    /// Whether pixels have a single channel.
    pub const fn is_gray(self) -> bool {
        matches!(self.info().model, Model::Gray)
    }

    /// Whether pixels are luma and chroma.
    pub const fn is_yuv(self) -> bool {
        matches!(self.info().model, Model::Yuv(..))
    }

    /// Whether pixels are a sensor's mosaic, which can be read but not written.
    pub const fn is_bayer(self) -> bool {
        matches!(self.info().model, Model::Bayer(..))
    }

    pub(crate) fn holds_ids(self) -> bool {
        self.dtype().is_some_and(DType::holds_ids)
    }

    /// The format that holds this one's colours and can be written: itself, unless it is Bayer.
    pub(crate) const fn writable(self) -> Self {
        match (self.is_bayer(), self.sample_bytes()) {
            (true, 1) => Self::Rgb8,
            (true, _) => Self::Rgba16,
            _ => self,
        }
    }

    /// The number of planes.
    pub fn plane_count(self) -> usize {
        self.info().channels.iter().map(|&(plane, ..)| plane + 1).max().unwrap_or(1)
    }

    /// The bytes in a row of one plane, without padding, and its rows. Odd sizes round chroma up;
    /// a plane that the format lacks is (0, 0).
    pub fn plane_size(self, plane: usize, width: u32, height: u32) -> (usize, usize) {
        let info = self.info();
        let Some(channel) = info.channels.iter().rposition(|place| place.0 == plane) else {
            return (0, 0);
        };
        let (x, y) = match info.model {
            Model::Yuv(x, y) if channel > 0 => (x, y),
            _ => (0, 0),
        };
        let samples = width.div_ceil(1 << x) as usize * info.channels[channel].2;
        (samples * self.sample_bytes(), height.div_ceil(1 << y) as usize)
    }

    /// The samples in one element of a plane; a packed 10-bit word counts as four bytes.
    pub(crate) fn element(self, plane: usize) -> Result<(DType, usize)> {
        let Some(&(.., step)) = self.info().channels.iter().find(|place| place.0 == plane) else {
            bail!(
                InvalidArgument,
                "{self} has no plane {plane}; give one below {}",
                self.plane_count()
            );
        };
        Ok(self.dtype().map_or((DType::U8, 4), |dtype| (dtype, step)))
    }

    pub(crate) const fn sample_bytes(self) -> usize {
        match self.dtype() {
            Some(dtype) => dtype.size(),
            None => 4,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_sizes_round_chroma_up() {
        assert_eq!(Format::Nv12.plane_size(1, 321, 241), (322, 121));
        assert_eq!(Format::Yv12.plane_size(2, 5, 3), (3, 2));
        assert_eq!(Format::P010.plane_size(1, 1, 1), (4, 1));
        assert_eq!(Format::Uyvy.plane_size(0, 5, 3), (12, 3));
        assert_eq!(Format::Rgb8.plane_size(1, 5, 3), (0, 0));
    }

    #[test]
    fn names_parse_in_any_case() {
        for &format in Format::ALL {
            assert_eq!(format.name().to_uppercase().parse::<Format>().unwrap(), format);
        }
        assert!("rgb".parse::<Format>().unwrap_err().message().contains("rgb8, bgr8"));
    }
}
