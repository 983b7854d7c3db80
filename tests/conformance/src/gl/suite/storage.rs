//! A link changes nothing about what the caller's GL calls do, and never shows memory that is dead.
//!
//! A GL error fails any of these, as it does every test.

use std::num::NonZeroU32;

use glow::*;

use super::Fixture;
use crate::gl::contexts::Platform;
use crate::gl::images::{Image, Kind, Place};
use crate::gl::table::sized;
use crate::picture::{Picture, SIZE};
use crate::rig::Rig;

const IMMUTABLE: Place = Place::Stored(TEXTURE_2D);

fn rgba(place: Place) -> Kind {
    Kind(sized(RGBA8), place)
}

fn noise(seed: u32) -> Picture {
    Picture::noise(sized(RGBA8).texel, SIZE, seed)
}

pub fn a_replaced_texture_is_never_shown<P: Platform>(b: &Fixture<P>) {
    b.each([Place::Mutable, IMMUTABLE], |place| {
        let (mut image, mut texture, first) = b.linked(rgba(place), 1);
        b.assert_reads(&mut texture, &first, "the first texture");
        for seed in 2..5 {
            let name = image.name;
            b.rig.destroy(image);
            // Outside a core profile, binding a free name makes a texture of it.
            if b.rig.is_es() || b.rig.is_compatibility() {
                b.rig.give_storage(&image, 1, 1);
            } else {
                image = b.rig.make_blank(rgba(place), SIZE);
            }
            b.rig.fill(&image, &noise(seed));
            if image.name != name {
                assert!(texture.to_tensor(&Picture::spec()).is_err(), "a deleted texture was read");
                return;
            }
            b.assert_both_ways(&image, &mut texture, &noise(seed));
        }
    });
}

pub fn a_renderbuffers_new_storage_is_followed<P: Platform>(b: &Fixture<P>) {
    let kind = rgba(Place::Renderbuffer(0));
    let (mut image, mut texture, first) = b.linked(kind, 1);
    b.assert_reads(&mut texture, &first, "the first storage");
    b.rig.resize(&mut image, kind, &Picture::noise(first.texel, (5, 3), 2));
    b.rig.resize(&mut image, kind, &noise(3));
    b.assert_both_ways(&image, &mut texture, &noise(3));
}

pub fn mipmaps_can_be_made_while_linked<P: Platform>(b: &Fixture<P>) {
    b.each([(Place::Mutable, 1), (IMMUTABLE, 3)], |(place, levels)| {
        let picture = Picture::bytes((256, 256), |x, _| [200, 100, x / 128 * 60, 255]);
        let image = b.rig.allocate(rgba(place), picture.size, levels, 1)[0];
        b.rig.fill(&image, &picture);
        let mut texture = b.link(&image);
        b.assert_reads(&mut texture, &picture, "before");
        unsafe {
            b.rig.bind_texture(TEXTURE_2D, image.texture());
            b.rig.tex_parameter_i32(TEXTURE_2D, TEXTURE_MIN_FILTER, LINEAR_MIPMAP_LINEAR as i32);
            b.rig.generate_mipmap(TEXTURE_2D);
        }
        let half = Picture::bytes((128, 128), |x, _| [200, 100, x / 64 * 60, 255]);
        b.assert_holds(&Image { level: 1, size: half.size, ..image }, &half, "level 1");
        b.assert_both_ways(&image, &mut texture, &picture);
    });
}

pub fn the_range_of_levels_can_be_set_while_linked<P: Platform>(b: &Fixture<P>) {
    let image = b.rig.allocate(rgba(IMMUTABLE), (2 * SIZE.0, 2 * SIZE.1), 3, 1)[1];
    b.rig.fill(&image, &noise(1));
    let mut texture = b.link(&image);
    for (name, value) in [(TEXTURE_MAX_LEVEL, 1), (TEXTURE_BASE_LEVEL, 1)] {
        b.assert_reads(&mut texture, &noise(1), "before");
        unsafe {
            b.rig.bind_texture(TEXTURE_2D, image.texture());
            b.rig.tex_parameter_i32(TEXTURE_2D, name, value);
            assert_eq!(b.rig.get_tex_parameter_i32(TEXTURE_2D, name), value);
        }
    }
    b.assert_reads(&mut texture, &noise(1), "after");
}

pub fn fixed_storage_is_lent_itself<P: Platform>(b: &Fixture<P>) {
    b.each([Place::Mutable, Place::Renderbuffer(0), IMMUTABLE], |place| {
        let image = b.rig.make(rgba(place), &noise(1));
        if b.is_direct() && place != IMMUTABLE {
            let route = b.link(&image).route().to_string();
            assert!(route.contains("1 GPU copy") && route.contains("fixed_storage"), "{route}");
        }
        let mut texture = b.noted(b.rig.link(&image, b.options().fixed_storage()));
        assert!(!b.is_direct() || texture.route().read.gpu_copies == 0);
        b.assert_both_ways(&image, &mut texture, &noise(1));
    });
}

pub fn a_view_shows_its_own_layer<P: Platform>(b: &Fixture<P>) {
    type MakeView = unsafe extern "system" fn(u32, u32, NonZeroU32, u32, u32, u32, u32, u32);
    let layers = b.rig.allocate(rgba(Place::Stored(TEXTURE_2D_ARRAY)), SIZE, 1, 3);
    (0..).zip(&layers).for_each(|(seed, layer)| b.rig.fill(layer, &noise(seed)));
    let view = unsafe {
        let name = b.rig.create_texture().unwrap().0;
        let make = if b.rig.is_es() { "glTextureViewOES" } else { "glTextureView" };
        b.rig.function::<MakeView>(make)(name.get(), TEXTURE_2D, layers[0].name, RGBA8, 0, 1, 2, 1);
        Image { name, place: IMMUTABLE, ..layers[0] }
    };
    b.assert_both_ways(&view, &mut b.link(&view), &noise(2));
    b.assert_holds(&layers[0], &noise(0), "the first layer");
}

pub fn a_plain_copy_is_neither_counted_nor_suppressed<P: Platform>(b: &Fixture<P>) {
    if !b.is_direct() {
        return;
    }
    let (image, mut texture, first) = b.linked(rgba(Place::Mutable), 1);
    unsafe {
        let query = b.rig.create_query().unwrap();
        b.rig.begin_query(ANY_SAMPLES_PASSED, query);
        texture.edit(|_| Ok(())).unwrap();
        b.rig.end_query(ANY_SAMPLES_PASSED);
        assert_eq!(b.rig.get_query_parameter_u32(query, QUERY_RESULT), 0, "the query counted it");
        b.assert_reads(&mut texture, &first, "before");
        if !b.rig.is_es() {
            b.rig.fill(&image, &noise(2));
            let begin =
                b.rig.function::<unsafe extern "system" fn(u32, u32)>("glBeginConditionalRender");
            begin(query.0.get(), QUERY_WAIT);
            let tensor = texture.to_tensor(&Picture::spec());
            b.rig.function::<unsafe extern "system" fn()>("glEndConditionalRender")();
            noise(2).assert_in(&tensor.unwrap(), "while nothing is rendered");
        }
        b.rig.delete_query(query);
    }
}

pub fn all_layers_of_any_kind_are_read<P: Platform>(b: &Fixture<P>) {
    let targets = [(TEXTURE_2D_ARRAY, 3), (TEXTURE_CUBE_MAP, 6), (TEXTURE_3D, 4)];
    let kinds = targets.into_iter().flat_map(|(target, layers)| {
        let formats = [RGBA8, R32F, RG8, DEPTH_COMPONENT32F].into_iter();
        let formats = formats.filter(move |&id| (id, target) != (DEPTH_COMPONENT32F, TEXTURE_3D));
        formats.map(move |id| (Kind(sized(id), Place::Stored(target)), layers))
    });
    b.each(kinds, |(kind, layers)| {
        let images = b.rig.allocate(kind, (19, 19), 1, layers);
        let picture = |seed| Picture::noise(kind.0.texel, (19, 19), seed);
        (0..).zip(&images).for_each(|(seed, image)| b.rig.fill(image, &picture(seed)));
        let mut texture = b.noted(b.rig.link(&images[0], b.options().all_layers()));
        let batch = b.keeping_state("the read", || texture.to_tensor(&Picture::spec()).unwrap());
        assert_eq!(batch.shape()[0], layers as usize);
        (0..layers)
            .for_each(|layer| picture(layer).assert_in_item(&batch, layer as usize, "a layer"));
        if b.is_direct() && kind == rgba(Place::Stored(TEXTURE_2D_ARRAY)) {
            assert_eq!(texture.route().read.gpu_copies, 0);
        }
    });
}

pub fn pixel_transfer_changes_no_value<P: Platform>(b: &Fixture<P>) {
    const RED_SCALE: u32 = 0x0D14;
    const BLUE_BIAS: u32 = 0x0D1B;
    let profile = || unsafe { b.rig.get_parameter_i32(CONTEXT_PROFILE_MASK) as u32 };
    if b.rig.is_es() || profile() & CONTEXT_COMPATIBILITY_PROFILE_BIT == 0 {
        return;
    }
    let (image, mut texture, picture) = b.linked(rgba(IMMUTABLE), 1);
    let set = unsafe { b.rig.function::<unsafe extern "system" fn(u32, f32)>("glPixelTransferf") };
    let set = |scale, bias| unsafe { [set(RED_SCALE, scale), set(BLUE_BIAS, bias)] };
    set(0.5, 0.25);
    texture.edit(|_| Ok(())).unwrap();
    b.assert_reads(&mut texture, &picture, "under a scale and a bias");
    assert_eq!(unsafe { b.rig.get_parameter_f32(RED_SCALE) }, 0.5);
    set(1.0, 0.0);
    drop(texture);
    b.rig.destroy(image);
}
