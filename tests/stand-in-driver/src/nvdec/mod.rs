//! `libnvcuvid.so.1`, with an H100's limits but three engines, and AV1. It decodes through the FFmpeg that the program has loaded.
//!
//! It is awkward wherever NVIDIA's may be. Callbacks run inside the parser's call, and a picture waits for the next packet unless its
//! own is marked whole. Timestamps come back sorted. A surface's index is used again as soon as its picture has been shown. Few
//! pictures can be mapped, their memory is spoilt when they are unmapped, and it is larger than what is shown.
//!
//! It has no field pictures, and misses no damage that FFmpeg notices. Structs are reached by the offsets in NVIDIA's headers.

mod decoder;
mod parser;
mod software;

pub use decoder::*;
pub use parser::*;

use crate::fault::{Outcome, get, put, require};

const H264: u32 = 4;
const JPEG: u32 = 5;
const HEVC: u32 = 8;
const VP8: u32 = 9;
const VP9: u32 = 10;
const AV1: u32 = 11;
const CHROMA_420: u32 = 1;
const CHROMA_444: u32 = 3;

unsafe fn field<T: Copy>(owner: *const u8, offset: usize) -> Outcome<T> {
    require!(!owner.is_null(), INVALID_VALUE, "a struct is null");
    get(owner.add(offset).cast())
}

unsafe fn set_field<T>(owner: *mut u8, offset: usize, value: T) -> Outcome {
    require!(!owner.is_null(), INVALID_VALUE, "a struct is null");
    put(owner.add(offset).cast(), value)
}

unsafe fn check_zero(owner: *const u8, bytes: std::ops::Range<usize>) -> Outcome {
    for offset in bytes {
        require!(field::<u8>(owner, offset)? == 0, INVALID_VALUE, "byte {offset} must be zero");
    }
    Ok(())
}

/// The least width and height, and the greatest side.
fn limits(codec: u32, chroma: u32, depth: u32) -> Option<(u32, u32, u32)> {
    match (codec, chroma, depth) {
        (H264 | VP8, CHROMA_420, 8) => Some((48, 16, 4096)),
        (HEVC, CHROMA_420 | CHROMA_444, 8 | 10 | 12) => Some((144, 144, 8192)),
        (VP9 | AV1, CHROMA_420, 8 | 10) => Some((128, 128, 8192)),
        (JPEG, CHROMA_420, 8) => Some((64, 64, 16384)),
        _ => None,
    }
}

/// The one `cudaVideoSurfaceFormat` that keeps every sample.
fn output_format(chroma: u32, depth: u32) -> u32 {
    2 * u32::from(chroma == CHROMA_444) + u32::from(depth > 8)
}

pub unsafe fn cuvidGetDecoderCaps(caps: *mut u8) -> Outcome {
    let [codec, chroma, depth_minus_8]: [u32; 3] = field(caps, 0)?;
    check_zero(caps, 12..24)?;
    set_field(caps, 24, [0u8; 24])?;
    let Some((width, height, side)) = limits(codec, chroma, depth_minus_8 + 8) else {
        return Ok(());
    };
    set_field(caps, 24, [1u8, 3])?;
    set_field(caps, 26, 1u16 << output_format(chroma, depth_minus_8 + 8))?;
    set_field(caps, 28, [side, side, side * side / 256])?;
    set_field(caps, 40, [width as u16, height as u16])
}
