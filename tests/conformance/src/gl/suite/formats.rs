//! Formats without a size. The sized ones are the rig's kinds.

use glow::*;

use super::Fixture;
use crate::gl::contexts::Platform;
use crate::gl::images::{Image, Kind, Place};
use crate::gl::table::{Internal, sized};
use crate::picture::{Picture, SIZE};
use crate::rig::Rig;

const ALPHA: u32 = 0x1906;
const LUMINANCE: u32 = 0x1909;
const LUMINANCE_ALPHA: u32 = 0x190A;

/// A texture whose levels the test then defines for itself. It is left bound.
fn placeholder<P: Platform>(b: &Fixture<P>) -> Image {
    b.rig.make_blank(Kind(sized(RGBA8), Place::Mutable), SIZE)
}

/// Checks that a link reads the picture, and that an edit is harmless or refused.
fn assert_read<P: Platform>(b: &Fixture<P>, image: &Image, picture: &Picture) {
    let mut texture = b.link(image);
    b.assert_reads(&mut texture, picture, "read");
    match texture.edit(|_| Ok(())) {
        Ok(()) => assert!(texture.is_writable()),
        Err(error) => assert_eq!(error.code(), gpuframe::ErrorCode::ReadOnly, "{error}"),
    }
    b.assert_reads(&mut texture, picture, "after an edit that does nothing");
}

pub fn unsized_formats_go_both_ways<P: Platform>(b: &Fixture<P>) {
    let everywhere = [(RGBA, RGBA8), (RGB, RGB8)];
    let desktop =
        [(RED, R8), (RG, RG8), (SRGB_ALPHA, SRGB8_ALPHA8), (DEPTH_STENCIL, DEPTH24_STENCIL8)];
    let formats = everywhere.into_iter().chain(desktop.into_iter().filter(|_| !b.rig.is_es()));
    for (id, like) in formats {
        let places = [Place::Mutable, Place::Renderbuffer(0)];
        let places = places.into_iter().take(if b.rig.is_es() || id == SRGB_ALPHA { 1 } else { 2 });
        b.each(places.map(|place| Kind(sized(like), place)), |Kind(format, place)| {
            let image = b.rig.make_blank(Kind(format, place), SIZE);
            let bare = Image { format: Internal { id, ..format }, ..image };
            match place {
                Place::Mutable => unsafe {
                    let ((layout, kind), none) = (format.transfer(), PixelUnpackData::Slice(None));
                    let (w, h) = (SIZE.0 as i32, SIZE.1 as i32);
                    b.rig.tex_image_2d(TEXTURE_2D, 0, id as i32, w, h, 0, layout, kind, none)
                },
                _ => b.rig.give_storage(&bare, 1, 1),
            }
            let picture = Picture::noise(format.texel, SIZE, 1);
            b.rig.fill(&image, &picture);
            b.assert_both_ways(&image, &mut b.link(&image), &picture);
        });
    }
}

pub fn luminance_and_alpha_formats_are_read<P: Platform>(b: &Fixture<P>) {
    if !b.rig.is_es() && !b.rig.is_compatibility() {
        return;
    }
    let noise = Picture::noise(crate::picture::RGBA8, SIZE, 1);
    for level in [0, 1] {
        b.each([LUMINANCE, LUMINANCE_ALPHA, ALPHA].map(|id| (id, level)), |(id, _)| {
            let (channels, picture): (&[usize], _) = match id {
                LUMINANCE => (&[0], noise.map(|[l, ..]| [l, l, l, 1.0])),
                LUMINANCE_ALPHA => (&[0, 3], noise.map(|[l, .., a]| [l, l, l, a])),
                _ => (&[3], noise.map(|[.., a]| [0.0, 0.0, 0.0, a])),
            };
            let (image, bytes) = (placeholder(b), picture.flipped().to_bytes(channels));
            let (w, h, pixels) =
                (SIZE.0 as i32, SIZE.1 as i32, PixelUnpackData::Slice(Some(&bytes)));
            unsafe {
                b.rig.tex_image_2d(TEXTURE_2D, level, id as i32, w, h, 0, id, UNSIGNED_BYTE, pixels)
            };
            assert_read(b, &Image { level: level as u32, ..image }, &picture);
        });
    }
}

/// A 4x4 block of one colour, chosen by `n`, and that colour.
fn block(format: u32, n: u32) -> ([u8; 8], [u32; 4]) {
    let [r, g, b] = [1, 2, 4].map(|bit| u32::from(n & bit != 0));
    match format {
        // The first end point, which every index of 0 picks.
        COMPRESSED_RED_RGTC1 => ([n as u8 * 30, 0, 0, 0, 0, 0, 0, 0], [n * 30, 0, 0, 255]),
        COMPRESSED_RGB_S3TC_DXT1_EXT => {
            let [low, high, ..] = (r * 0xF800 + g * 0x07E0 + b * 0x001F).to_le_bytes();
            ([low, high, 0, 0, 0, 0, 0, 0], [r * 255, g * 255, b * 255, 255])
        }
        // ETC: four bits of each channel for both halves, to which index 0 adds 2.
        _ => {
            let [r, g, b] = [n, 14 - n, 3].map(|nibble| nibble * 17);
            ([r as u8, g as u8, b as u8, 0, 0, 0, 0, 0], [r + 2, g + 2, b + 2, 255])
        }
    }
}

pub fn compressed_formats_are_read<P: Platform>(b: &Fixture<P>) {
    let etc = b.rig.is_es() || b.rig.has("GL_ARB_ES3_compatibility");
    let formats = [
        (COMPRESSED_RED_RGTC1, !b.rig.is_es()),
        (COMPRESSED_RGB_S3TC_DXT1_EXT, b.rig.has("GL_EXT_texture_compression_s3tc")),
        (COMPRESSED_RGB8_ETC2, etc),
        (COMPRESSED_SRGB8_ETC2, etc),
    ];
    let formats = formats.into_iter().filter(|format| format.1);
    b.each(formats.flat_map(|(format, _)| [(format, 0), (format, 1)]), |(format, level)| {
        let bytes: Vec<_> = (0..6).flat_map(|n| block(format, n + 1).0).collect();
        let stored = Picture::bytes((12, 8), |x, y| block(format, y / 4 * 3 + x / 4 + 1).1);
        // One channel is grey, compressed or not.
        let grey = format == COMPRESSED_RED_RGTC1;
        let picture =
            stored.flipped().map(|[r, g, b, a]| if grey { [r, r, r, a] } else { [r, g, b, a] });
        let image = placeholder(b);
        unsafe {
            b.rig.compressed_tex_image_2d(TEXTURE_2D, level, format as i32, 12, 8, 0, 48, &bytes)
        };
        assert_read(b, &Image { level: level as u32, ..image }, &picture);
    });
}
