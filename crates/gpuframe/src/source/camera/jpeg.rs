//! MJPEG frames, as webcams really send them.

use std::fmt::Display;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::CameraMode;
use super::nvdec::Nvdec;
use crate::memory::Uploader;
use crate::{Error, ErrorCode, Format, FrameDesc, Image, Result};

const START: u8 = 0xD8;
const END: u8 = 0xD9;
const SCAN: u8 = 0xDA;

/// Where the next marker is. Stuffed bytes and restarts belong to a scan's data.
fn next_marker(bytes: &[u8]) -> Option<usize> {
    bytes.windows(2).position(|pair| pair[0] == 0xFF && !matches!(pair[1], 0 | 0xD0..=0xD7 | 0xFF))
}

/// The picture alone, without the stray bytes that some cameras leave between its headers, or what an
/// older frame left after its end. `None` if it has no end.
fn tidied(buffer: &[u8]) -> Option<Vec<u8>> {
    let mut rest = buffer.strip_prefix(&[0xFF, START])?;
    let mut is_scan = false;
    let mut jpeg = Vec::with_capacity(buffer.len());
    jpeg.extend([0xFF, START]);
    loop {
        let (between, marked) = rest.split_at(next_marker(rest)?);
        if is_scan {
            jpeg.extend(between);
        }
        let length = match *marked {
            [_, END, ..] => break,
            [_, _, high, low, ..] => usize::from(u16::from_be_bytes([high, low])),
            _ => return None,
        };
        let (segment, later) = marked.split_at_checked(2 + length)?;
        jpeg.extend(segment);
        (rest, is_scan) = (later, marked[1] == SCAN);
    }
    jpeg.extend([0xFF, END]);
    Some(jpeg)
}

/// Gives the picture, and whether NVDEC decoded it. The CPU decodes straight into pinned memory. Webcams leave out
/// the Huffman tables, which both decoders supply.
pub(super) fn decode(
    buffer: &[u8],
    mode: &CameraMode,
    nvdec: Option<&mut Nvdec>,
    uploader: &Uploader,
) -> Result<(Image, bool)> {
    let broken = |cause: &dyn Display| {
        let message = format!("a JPEG did not decode: {}", cause.to_string().trim());
        Error::new(ErrorCode::BufferTooSmall, message)
    };
    let jpeg = tidied(buffer).ok_or_else(|| broken(&"it has no end"))?;
    // Unless strict, the decoder makes up whatever USB has lost.
    let options =
        DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGB).set_strict_mode(true);
    // A damaged header must not decide how much memory is taken. Some cameras round up to whole blocks.
    let [width, height] =
        [mode.width, mode.height].map(|side| (side as usize).next_multiple_of(16));
    let options = options.set_max_width(width).set_max_height(height);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&jpeg), options);
    decoder.decode_headers().map_err(|cause| broken(&cause))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let desc = FrameDesc::new(Format::Rgb8, width as u32, height as u32);
    desc.buffer_len().map_err(|cause| broken(&cause.message()))?;
    if let Some(nvdec) = nvdec.filter(|_| decoder.input_colorspace() == Some(ColorSpace::YCbCr))
        && let Some(image) = nvdec.decode(&jpeg, (desc.width, desc.height))?
    {
        return Ok((image, true));
    }
    let fill = |pixels: &mut [u8]| decoder.decode_into(pixels).map_err(|cause| broken(&cause));
    Ok((uploader.fill(desc, fill)?, false))
}
