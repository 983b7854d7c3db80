//! Links to whichever framebuffer is bound.

use glow::*;
use gpuframe::gl::{Resource, link_with};
use gpuframe::{ErrorCode, ops};

use super::Fixture;
use crate::fixture::assert_fails;
use crate::gl::contexts::Platform;
use crate::gl::images::{Image, Kind, Place};
use crate::gl::table::sized;
use crate::picture::{Picture, SIZE};
use crate::rig::Rig;
use crate::suite::loans::assert_state_is_no_matter;

fn link<P: Platform>(b: &Fixture<P>, resource: Resource) -> gpuframe::Result<gpuframe::Texture> {
    unsafe { link_with(resource, &b.options()) }
}

fn noisy<P: Platform>(b: &Fixture<P>, id: u32, place: Place, seed: u32) -> (Image, Picture) {
    let picture = Picture::noise(sized(id).texel, SIZE, seed);
    (b.rig.make(Kind(sized(id), place), &picture), picture)
}

pub fn a_link_follows_the_bound_framebuffer_at_no_cost<P: Platform>(b: &Fixture<P>) {
    let places = [Place::Window, Place::Mutable, Place::Stored(TEXTURE_2D), Place::Renderbuffer(0)];
    let mut targets = [0, 1, 2, 3].map(|i| noisy(b, RGBA8, places[i], i as u32));
    let mut texture = b.noted(link(b, Resource::Framebuffer));
    let mut registrations = None;
    for frame in 0..12 {
        let (image, picture) = &mut targets[frame % 4];
        b.rig.bound(DRAW_FRAMEBUFFER, image, || {
            b.assert_reads(&mut texture, picture, &format!("frame {frame}"));
            texture.edit(ops::invert).unwrap();
        });
        *picture = picture.inverted();
        let now = b.device.stats().registrations;
        assert_eq!(now, *registrations.get_or_insert(now), "registrations by frame {frame}");
    }
    for (image, picture) in &targets {
        b.assert_holds(image, picture, &format!("{:?}", image.place));
    }
}

pub fn only_the_first_draw_buffer_is_touched<P: Platform>(b: &Fixture<P>) {
    let colours = [1, 2].map(|seed| noisy(b, RGBA8, Place::Mutable, seed));
    let depth = noisy(b, DEPTH_COMPONENT16, Place::Renderbuffer(0), 3);
    // ES keeps draw buffers in the attachments' order.
    let first = usize::from(!b.rig.is_es());
    b.rig.bound(DRAW_FRAMEBUFFER, &colours[0].0, || {
        b.rig.attach(DRAW_FRAMEBUFFER, COLOR_ATTACHMENT1, &colours[1].0);
        b.rig.attach(DRAW_FRAMEBUFFER, DEPTH_ATTACHMENT, &depth.0);
        unsafe { b.rig.draw_buffers(&[first, 1 - first].map(|i| COLOR_ATTACHMENT0 + i as u32)) };
        b.keeping_state("an edit", || {
            b.noted(link(b, Resource::Framebuffer)).edit(ops::invert).unwrap()
        });
    });
    b.assert_holds(&colours[first].0, &colours[first].1.inverted(), "the first draw buffer");
    b.assert_holds(&colours[1 - first].0, &colours[1 - first].1, "the second");
    b.assert_holds(&depth.0, &depth.1, "depth");
}

pub fn any_attachment_is_lent<P: Platform>(b: &Fixture<P>) {
    let cases = [
        (SRGB8_ALPHA8, Place::Stored(TEXTURE_2D), 2, 1),
        (RGBA16F, Place::Stored(TEXTURE_2D_ARRAY), 2, 3),
        (RGBA8, Place::Stored(TEXTURE_CUBE_MAP), 1, 6),
        (RGB10_A2, Place::Stored(TEXTURE_2D_MULTISAMPLE), 1, 1),
        (RGB8, Place::Renderbuffer(4), 1, 1),
        (DEPTH24_STENCIL8, Place::Renderbuffer(0), 1, 1),
        (DEPTH_COMPONENT32F, Place::Stored(TEXTURE_2D_ARRAY), 1, 2),
    ];
    b.each(
        cases.map(|(id, place, levels, layers)| (Kind(sized(id), place), levels, layers)),
        |case| {
            let (kind, levels, layers) = case;
            let image = b.rig.allocate(kind, (19, 19), levels, layers).pop().unwrap();
            let picture = Picture::noise(kind.0.texel, image.size, 1);
            b.rig.fill(&image, &picture);
            let resource = if picture.texel.is_depth() {
                Resource::FramebufferDepth
            } else {
                Resource::Framebuffer
            };
            b.rig.bound(DRAW_FRAMEBUFFER, &image, || {
                b.assert_both_ways(&image, &mut b.noted(link(b, resource)), &picture)
            });
        },
    );
}

pub fn hostile_state_is_no_matter_to_any_resource<P: Platform>(b: &Fixture<P>) {
    let kinds = [
        (RGBA8, Place::Window),
        (DEPTH_COMPONENT24, Place::Window),
        (SRGB8_ALPHA8, Place::Renderbuffer(0)),
        (SRGB8_ALPHA8, Place::Renderbuffer(4)),
        (RGBA16F, Place::Stored(TEXTURE_2D_MULTISAMPLE)),
        (DEPTH32F_STENCIL8, Place::Renderbuffer(4)),
        (RG32F, Place::Stored(TEXTURE_2D_ARRAY)),
        (RGB565, Place::Stored(TEXTURE_3D)),
        (RG16I, Place::Mutable),
    ];
    b.each(kinds.map(|(id, place)| Kind(sized(id), place)), |kind| {
        assert_state_is_no_matter(b, kind)
    });
}

pub fn a_framebuffer_with_nothing_to_lend_is_refused<P: Platform>(b: &Fixture<P>) {
    let (colour, picture) = noisy(b, RGBA8, Place::Mutable, 1);
    let (depth, _) = noisy(b, DEPTH_COMPONENT16, Place::Mutable, 2);
    let refused =
        |resource, words| assert_fails(link(b, resource), ErrorCode::InvalidResource, words);
    b.rig.bound(DRAW_FRAMEBUFFER, &depth, || refused(Resource::Framebuffer, "no colour buffer"));
    b.rig.bound(DRAW_FRAMEBUFFER, &colour, || {
        refused(Resource::FramebufferDepth, "no depth buffer");
        let mut texture = b.noted(link(b, Resource::Framebuffer));
        unsafe {
            b.rig.framebuffer_texture_2d(DRAW_FRAMEBUFFER, COLOR_ATTACHMENT0, TEXTURE_2D, None, 0)
        };
        assert_fails(texture.read(|_| Ok(())), ErrorCode::InvalidResource, "not complete");
        b.rig.attach(DRAW_FRAMEBUFFER, COLOR_ATTACHMENT0, &colour);
        b.assert_reads(&mut texture, &picture, "attached again");
    });
}
