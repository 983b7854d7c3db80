//! Texture targets, levels and layers, and the state that a texture carries.

use glow::*;

use super::Fixture;
use crate::gl::contexts::Platform;
use crate::gl::images::{Image, Kind, Place};
use crate::gl::table::sized;
use crate::picture::{Picture, SIZE};
use crate::rig::Rig;

/// Lent as it is, and through a shader.
const FORMATS: [u32; 2] = [RGBA8, RGB10_A2];

fn filled<P: Platform>(b: &Fixture<P>, images: &[Image]) -> Vec<Picture> {
    let fill = |(image, seed): (&Image, u32)| {
        let picture = Picture::noise(image.format.texel, image.size, seed);
        b.rig.fill(image, &picture);
        picture
    };
    images.iter().zip(0..).map(fill).collect()
}

/// Takes one image both ways, and checks that the others stay as they were.
fn assert_alone<P: Platform>(b: &Fixture<P>, images: &[Image], pictures: &[Picture], index: usize) {
    b.assert_both_ways(&images[index], &mut b.link(&images[index]), &pictures[index]);
    b.rig.fill(&images[index], &pictures[index]);
    for (image, picture) in images.iter().zip(pictures) {
        b.assert_holds(image, picture, &format!("level {}, layer {}", image.level, image.layer));
    }
}

pub fn each_level_and_layer_is_linked_alone<P: Platform>(b: &Fixture<P>) {
    let targets = [
        (TEXTURE_2D, SIZE, 6, 1),
        (TEXTURE_2D_ARRAY, SIZE, 2, 3),
        (TEXTURE_CUBE_MAP, (13, 13), 2, 6),
        (TEXTURE_CUBE_MAP_ARRAY, (13, 13), 1, 12),
        (TEXTURE_3D, SIZE, 2, 5),
        (TEXTURE_2D_MULTISAMPLE_ARRAY, SIZE, 1, 3),
        (TEXTURE_RECTANGLE, SIZE, 1, 1),
    ];
    for (target, size, levels, layers) in targets {
        if target == TEXTURE_RECTANGLE && b.rig.is_es() {
            continue;
        }
        for kind in FORMATS.map(|id| Kind(sized(id), Place::Stored(target))) {
            let images = b.rig.allocate(kind, size, levels, layers);
            let mut picks = vec![0, images.len() / 3, images.len() - 1];
            picks.dedup();
            let picks = picks.into_iter().map(|i| (kind, images[i].level, images[i].layer, i));
            b.each(picks, |(.., index)| assert_alone(b, &images, &filled(b, &images), index));
        }
    }
}

fn parameter<P: Platform>(b: &Fixture<P>, image: &Image, name: u32, value: Option<i32>) -> i32 {
    unsafe {
        b.rig.bind_texture(TEXTURE_2D, image.texture());
        value.inspect(|&value| b.rig.tex_parameter_i32(TEXTURE_2D, name, value));
        b.rig.get_tex_parameter_i32(TEXTURE_2D, name)
    }
}

/// Reads and writes with the texture parameters set, and checks that they are then still set.
fn assert_unmoved_by<P: Platform>(
    b: &Fixture<P>,
    image: &Image,
    picture: &Picture,
    settings: &[(u32, u32)],
) {
    let set = |&(name, value): &(u32, u32)| {
        let old = parameter(b, image, name, None);
        parameter(b, image, name, Some(value as i32));
        old
    };
    let defaults: Vec<_> = settings.iter().map(set).collect();
    let (mut texture, other) = (b.link(image), Picture::noise(picture.texel, picture.size, 99));
    b.assert_reads(&mut texture, picture, "read");
    b.write(&mut texture, &other);
    for (&(name, value), default) in settings.iter().zip(defaults) {
        assert_eq!(parameter(b, image, name, None), value as i32, "parameter {name:#x}");
        parameter(b, image, name, Some(default));
    }
    b.assert_holds(image, &other, "write");
}

pub fn levels_from_the_base_level_up_are_found<P: Platform>(b: &Fixture<P>) {
    for place in [Place::Stored(TEXTURE_2D), Place::Mutable] {
        let cases =
            FORMATS.iter().flat_map(|&id| [0, 1, 2].map(|level| (Kind(sized(id), place), level)));
        b.each(cases, |(kind, level)| {
            let images = b.rig.allocate(kind, SIZE, 3, 1);
            if place == Place::Mutable {
                images.iter().for_each(|image| b.rig.give_storage(image, 1, 1));
                parameter(b, &images[0], TEXTURE_MAX_LEVEL, Some(2));
            }
            let pictures = filled(b, &images);
            if level == 0 {
                parameter(b, &images[0], TEXTURE_BASE_LEVEL, Some(1));
                let (link, code) =
                    (b.rig.link(&images[0], b.options()), gpuframe::ErrorCode::InvalidArgument);
                return crate::fixture::assert_fails(link, code, "below its base level");
            }
            assert_unmoved_by(b, &images[level], &pictures[level], &[(TEXTURE_BASE_LEVEL, 1)]);
        });
    }
}

pub fn swizzles_neither_matter_nor_change<P: Platform>(b: &Fixture<P>) {
    let formats = [RGBA8, RGB8, RGB10_A2, RG16F, DEPTH24_STENCIL8];
    b.each(formats.map(|id| Kind(sized(id), Place::Stored(TEXTURE_2D))), |kind| {
        let mut settings = vec![
            (TEXTURE_SWIZZLE_R, BLUE),
            (TEXTURE_SWIZZLE_G, ZERO),
            (TEXTURE_SWIZZLE_B, ONE),
            (TEXTURE_SWIZZLE_A, RED),
        ];
        if kind.0.has_stencil() {
            settings.push((DEPTH_STENCIL_TEXTURE_MODE, STENCIL_INDEX));
            settings.push((TEXTURE_COMPARE_MODE, COMPARE_REF_TO_TEXTURE));
        }
        let picture = Picture::noise(kind.0.texel, SIZE, 1);
        assert_unmoved_by(b, &b.rig.make(kind, &picture), &picture, &settings);
    });
}

/// GL's default filter wants mipmaps, which few callers' textures have.
pub fn incomplete_textures_go_both_ways<P: Platform>(b: &Fixture<P>) {
    let formats = [RGBA8, R8, RGB10_A2, RGBA32F, RG16UI, DEPTH_COMPONENT16];
    b.each(formats.map(|id| Kind(sized(id), Place::Mutable)), |kind| {
        let picture = Picture::noise(kind.0.texel, SIZE, 1);
        let filters = [(TEXTURE_MIN_FILTER, NEAREST_MIPMAP_LINEAR), (TEXTURE_MAG_FILTER, LINEAR)];
        assert_unmoved_by(b, &b.rig.make(kind, &picture), &picture, &filters);
    });
}

pub fn storage_given_anew_each_frame_is_followed<P: Platform>(b: &Fixture<P>) {
    b.each(FORMATS.map(|id| Kind(sized(id), Place::Mutable)), |kind| {
        let image = b.rig.make_blank(kind, SIZE);
        let mut texture = b.link(&image);
        for n in 1..8 {
            let picture = Picture::noise(kind.0.texel, SIZE, n);
            let (bytes, (layout, number)) = (kind.0.encode(&picture), kind.0.transfer());
            let (w, h, pixels) =
                (SIZE.0 as i32, SIZE.1 as i32, PixelUnpackData::Slice(Some(&bytes)));
            unsafe {
                b.rig.bind_texture(TEXTURE_2D, image.texture());
                b.rig.tex_image_2d(
                    TEXTURE_2D,
                    0,
                    kind.0.id as i32,
                    w,
                    h,
                    0,
                    layout,
                    number,
                    pixels,
                );
            }
            b.assert_reads(&mut texture, &picture, &format!("frame {n}"));
            texture.edit(gpuframe::ops::invert).unwrap();
            b.assert_holds(&image, &picture.inverted(), &format!("frame {n}, inverted"));
        }
    });
}

pub fn a_reused_name_shows_its_own_pixels<P: Platform>(b: &Fixture<P>) {
    b.each(FORMATS.map(|id| Kind(sized(id), Place::Mutable)), |kind| {
        let (old, mut stale, first) = b.linked(kind, 1);
        b.assert_reads(&mut stale, &first, "the first texture");
        b.rig.destroy(old);
        // Outside a core profile, binding a free name makes a texture of it.
        let insist = b.rig.is_es() || b.rig.is_compatibility();
        let mut new = if insist { old } else { b.rig.make_blank(kind, SIZE) };
        let second = Picture::noise(first.texel, SIZE, 2);
        b.rig.resize(&mut new, kind, &second);
        let mut texture = b.link(&new);
        b.assert_reads(&mut texture, &second, "beside the old link");
        drop(stale);
        b.assert_both_ways(&new, &mut texture, &second);
    });
}
