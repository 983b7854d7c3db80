//! MJPEG frames through NVDEC, which takes less of the CPU's time than our own decoder.

use crate::device::nvdec::{Codec, Decoder, Engines, Failure, Kind, Outcome, Surface};
use crate::{Color, Device, Format, Image, Matrix, Range, Result, Siting};

/// The CPU decodes all the rest once NVDEC has failed this many frames in a row.
const MOST_FAILURES: u32 = 8;

pub(super) struct Nvdec {
    decoder: Decoder,
    is_started: bool,
    failures: u32,
}

impl Nvdec {
    /// `None` if the device has none that takes JPEG.
    pub fn new(device: &Device) -> Option<Self> {
        Engines::new(device.gpu()?, Kind::new(Codec::Jpeg, Format::I420).ok()?).ok()?;
        Some(Self {
            decoder: Decoder::new(device, Codec::Jpeg, true),
            is_started: false,
            failures: 0,
        })
    }

    /// A JPEG of YCbCr as `rgb8`. It is `None` if the CPU must decode it: it seems damaged, or NVDEC would drop
    /// some of its chroma, as most GPUs' does from 4:2:2.
    pub fn decode(&mut self, jpeg: &[u8], size: (u32, u32)) -> Result<Option<Image>> {
        if self.failures >= MOST_FAILURES {
            return Ok(None);
        }
        let outcome = self.try_decode(jpeg, size);
        self.is_started = outcome.is_ok();
        self.failures = if outcome.is_ok() { 0 } else { self.failures + 1 };
        match outcome {
            Ok(image) => Ok(Some(image)),
            Err(failure) => {
                let reason = failure.into_reason()?;
                log::debug!("a camera's JPEG is left to the CPU: {reason}");
                Ok(None)
            }
        }
    }

    fn try_decode(&mut self, jpeg: &[u8], size: (u32, u32)) -> Outcome<Image> {
        if !self.is_started {
            self.decoder.restart(&[])?;
        }
        let color =
            Color::default().matrix(Matrix::Bt601).range(Range::Full).siting(Siting::Center);
        let mut image = None;
        self.decoder.decode(jpeg, 0, &mut |surface: &Surface| {
            if !surface.is_damaged && surface.size() == size {
                image = Some(surface.frame(size, color)?.to_image(Format::Rgb8)?);
            }
            Ok(())
        })?;
        image.ok_or(Failure::Damaged)
    }
}
