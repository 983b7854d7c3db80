//! Misuse. The fixture also fails any test that leaves a GL error behind.

use glow::*;
use gpuframe::gl::{Resource, link_with};
use gpuframe::{ErrorCode, ops};

use super::Fixture;
use crate::fixture::assert_fails;
use crate::gl::contexts::Platform;
use crate::gl::images::{Image, Kind, Place};
use crate::gl::rig::GlRig;
use crate::gl::table::sized;
use crate::picture::SIZE;
use crate::rig::{Common, Rig};
use crate::suite::ROUTES;

pub fn names_of_nothing_are_refused<P: Platform>(b: &Fixture<P>) {
    let refused = |resource, words: &str| {
        assert_fails(
            unsafe { link_with(resource, &b.options()) },
            ErrorCode::InvalidResource,
            words,
        )
    };
    for name in [0, 4_000_000, u32::MAX] {
        refused(Resource::Texture(name), &format!("{name} is not a texture"));
        refused(Resource::Renderbuffer(name), &format!("{name} is not a renderbuffer"));
    }
    unsafe {
        let (texture, buffer) =
            (b.rig.create_texture().unwrap(), b.rig.create_renderbuffer().unwrap());
        refused(Resource::Texture(texture.0.get()), "never bound");
        b.rig.bind_texture(TEXTURE_2D, Some(texture));
        refused(Resource::Texture(texture.0.get()), "no pixels");
        b.rig.bind_renderbuffer(RENDERBUFFER, Some(buffer));
        refused(Resource::Renderbuffer(buffer.0.get()), "no pixels");

        let texture = b.rig.create_texture().unwrap();
        b.rig.bind_texture(TEXTURE_BUFFER, Some(texture));
        assert_fails(
            link_with(texture.0.get(), &b.options()),
            ErrorCode::Unsupported,
            "2D texture",
        );
    }
}

pub fn missing_levels_and_layers_are_refused<P: Platform>(b: &Fixture<P>) {
    let cases = [
        (Place::Stored(TEXTURE_2D), 2, 1),
        (Place::Stored(TEXTURE_2D_ARRAY), 2, 3),
        (Place::Stored(TEXTURE_CUBE_MAP), 1, 6),
        (Place::Stored(TEXTURE_3D), 1, 4),
        (Place::Stored(TEXTURE_2D_MULTISAMPLE), 1, 1),
        (Place::Renderbuffer(0), 1, 1),
        (Place::Window, 1, 1),
    ];
    b.each(cases, |(place, levels, layers)| {
        let image = b.rig.allocate(Kind(sized(RGBA8), place), (8, 8), levels, layers)[0];
        for level in [levels, 13, 14, 15, 16, 40, u32::MAX] {
            let error = b.rig.link(&Image { level, ..image }, b.options()).unwrap_err();
            assert!(error.message().contains(&format!("level {level}")), "{error}");
        }
        for layer in [layers, u32::MAX] {
            let refused = b.rig.link(&Image { layer, ..image }, b.options());
            assert_fails(refused, ErrorCode::InvalidArgument, &format!("layer {layer}"));
        }
    });
}

pub fn a_deleted_resource_is_an_error<P: Platform>(b: &Fixture<P>) {
    b.each(ROUTES, |common| {
        let (image, mut texture, picture) = b.common(common, 1);
        b.assert_reads(&mut texture, &picture, "before");
        b.rig.destroy(image);
        let objects = b.rig.objects();
        assert_fails(texture.read(|_| Ok(())), ErrorCode::InvalidResource, "deleted");
        assert_fails(
            texture.write(|_| Ok(())),
            ErrorCode::InvalidResource,
            &image.name.to_string(),
        );
        // The link's private texture goes at once, or its view with a framebuffer. Nothing else may change.
        let cost = &texture.route().read;
        let is_view = (cost.gpu_copies, cost.host_copies) == (0, 0);
        let has_texture = is_view || cost.gpu_copies > 0;
        let less = |(sort, count)| match sort {
            "Texture" => (sort, count - usize::from(has_texture)),
            "Framebuffer" => (sort, count - usize::from(is_view)),
            _ => (sort, count),
        };
        let objects: Vec<_> = objects.into_iter().map(less).collect();
        assert_eq!(b.rig.objects(), objects, "binding a deleted name would revive it");
    });
}

pub fn deleting_during_a_loan_is_an_error<P: Platform>(b: &Fixture<P>) {
    b.each(ROUTES, |common| {
        let (image, mut doomed, _) = b.common(common, 1);
        let (other, mut survivor, picture) = b.common(common, 2);
        let edited = doomed.context().edit([&mut doomed, &mut survivor], |frames| {
            b.rig.destroy(image);
            frames.iter_mut().try_for_each(ops::invert)
        });
        assert_fails(edited, ErrorCode::InvalidResource, "deleted");
        assert_fails(doomed.read(|_| Ok(())), ErrorCode::InvalidResource, "deleted");
        b.assert_both_ways(&other, &mut survivor, &picture.inverted());
    });
}

pub fn linking_needs_a_current_context<P: Platform>(b: &Fixture<P>) {
    let (name, options) =
        (b.rig.make_blank(b.rig.kind(Common::Rgba8), SIZE).name.get(), b.options());
    let linked = std::thread::spawn(move || unsafe { link_with(name, &options) }).join().unwrap();
    assert_fails(linked, ErrorCode::WrongContext, "no OpenGL context is current");
}

pub fn another_current_context_is_an_error<P: Platform>(b: &Fixture<P>) {
    let other = GlRig::<P>::open().unwrap();
    b.rig.activate();
    b.each(ROUTES, |common| {
        let (image, mut texture, picture) = b.common(common, 1);
        other.activate();
        assert_fails(texture.read(|_| Ok(())), ErrorCode::WrongContext, "OpenGL context");
        assert_fails(texture.context().close(), ErrorCode::WrongContext, "OpenGL context");
        b.rig.activate();
        // A loan that cannot end is ended by the next one.
        let switched = texture.read(|_| {
            other.activate();
            Ok(())
        });
        assert_fails(switched, ErrorCode::WrongContext, "OpenGL context");
        assert_eq!(other.complaints(), [""; 0]);
        b.rig.activate();
        b.assert_both_ways(&image, &mut texture, &picture);
    });
}

pub fn the_callers_pending_error_is_kept<P: Platform>(b: &Fixture<P>) {
    let kinds = [
        (RGBA8, Place::Mutable),
        (RGB10_A2, Place::Stored(TEXTURE_2D_ARRAY)),
        (RGBA8, Place::Stored(TEXTURE_2D_MULTISAMPLE)),
        (DEPTH_COMPONENT24, Place::Renderbuffer(0)),
        (RGBA8, Place::Window),
    ];
    b.each(kinds.map(|(id, place)| Kind(sized(id), place)), |kind| {
        let (_, mut texture, picture) = b.linked(kind, 1);
        unsafe { b.rig.line_width(-1.0) };
        b.assert_reads(&mut texture, &picture, "with an error pending");
        texture.edit(ops::invert).unwrap();
        assert_eq!(unsafe { b.rig.get_error() }, INVALID_VALUE);
    });
}
