//! Multisampled targets, depth and stencil.

use glow::*;

use super::Fixture;
use crate::gl::contexts::Platform;
use crate::gl::images::{Image, Kind, Place};
use crate::gl::table::{sized, stencil};
use crate::picture::{Picture, SIZE};
use crate::rig::Rig;

pub fn a_read_resolves_and_a_write_sets_every_sample<P: Platform>(b: &Fixture<P>) {
    let formats = [RGBA8, RGBA32F, DEPTH_COMPONENT32F];
    b.each(formats.map(|id| Kind(sized(id), Place::Stored(TEXTURE_2D_MULTISAMPLE))), |kind| {
        let image = b.rig.make_blank(kind, SIZE);
        // Sample n holds n parts, so the mean is one and a half.
        let part = if kind.0.id == RGBA8 { 2.0 / 255.0 } else { 1.0 / 256.0 };
        let parts = |n: f64| {
            Picture::new(kind.0.texel, SIZE, |x, y| [x, y, 7, 9].map(|v| f64::from(v) * n * part))
        };
        unsafe {
            b.rig.enable(SAMPLE_MASK);
            for sample in 0..4 {
                b.rig.function::<unsafe extern "system" fn(u32, u32)>("glSampleMaski")(
                    0,
                    1 << sample,
                );
                b.rig.fill(&image, &parts(sample.into()));
            }
            b.rig.disable(SAMPLE_MASK);
        }
        parts(3.0).assert_is(&b.rig.sample(&image, 3), "the last sample, as drawn");
        let mut texture = b.link(&image);
        if !kind.0.texel.is_depth() {
            b.assert_reads(&mut texture, &parts(1.5), "resolved");
        }
        let picture = Picture::noise(kind.0.texel, SIZE, 1);
        b.write(&mut texture, &picture);
        for sample in 0..4 {
            picture.assert_is(&b.rig.sample(&image, sample), &format!("sample {sample}"));
        }
    });
}

pub fn writing_depth_leaves_the_stencil<P: Platform>(b: &Fixture<P>) {
    let kinds =
        [DEPTH24_STENCIL8, DEPTH32F_STENCIL8].map(|id| Kind(sized(id), Place::Stored(TEXTURE_2D)));
    b.each(kinds, |kind| {
        let (image, mut texture, picture) = b.linked(kind, 1);
        b.rig.with_hostile_state(|| {
            b.write(&mut texture, &Picture::noise(picture.texel, SIZE, 2));
            texture.edit(gpuframe::ops::invert).unwrap();
        });
        let bytes = b.rig.make_blank(Kind(sized(R8UI), Place::Stored(TEXTURE_2D)), SIZE);
        unsafe {
            b.rig.bind_texture(TEXTURE_2D, image.texture());
            b.rig.tex_parameter_i32(TEXTURE_2D, DEPTH_STENCIL_TEXTURE_MODE, STENCIL_INDEX as i32);
        }
        b.rig.draw(&Image { format: bytes.format, ..image }, 0, &bytes);
        let wanted = Picture::new(bytes.format.texel, SIZE, |x, y| {
            [f64::from(stencil((y * SIZE.0 + x) as usize)) / 255.0; 4]
        });
        b.assert_holds(&bytes, &wanted.flipped(), "the stencil");
    });
}

pub fn depth_reaches_cuda_without_a_warning_about_host_memory<P: Platform>(b: &Fixture<P>) {
    if !b.is_direct() {
        return;
    }
    let places = [Place::Stored(TEXTURE_2D), Place::Renderbuffer(0), Place::Renderbuffer(4)];
    b.each(places.map(|place| Kind(sized(DEPTH24_STENCIL8), place)), |kind| {
        let image = b.rig.make_blank(kind, (8, 8));
        let wanted = Picture::new(kind.0.texel, (8, 8), |_, _| [0.25; 4]);
        let log = unsafe {
            b.rig.enable(DEBUG_OUTPUT);
            b.rig.enable(DEBUG_OUTPUT_SYNCHRONOUS);
            b.rig.debug_message_control(DONT_CARE, DONT_CARE, DONT_CARE, &[], false);
            b.rig.debug_message_control(DONT_CARE, DEBUG_TYPE_PERFORMANCE, DONT_CARE, &[], true);
            let mut texture = b.link(&image);
            for _ in 0..10 {
                b.rig.clear(&image, [0.25; 4]);
                b.assert_reads(&mut texture, &wanted, "cleared");
            }
            b.rig.disable(DEBUG_OUTPUT);
            b.rig.get_debug_message_log(128)
        };
        let log = log.iter().map(|entry| format!("{entry:?}").to_lowercase());
        let words = ["host memory", "system heap", "pixel transfer", "pixel-path"];
        let warnings: Vec<_> =
            log.filter(|text| words.iter().any(|word| text.contains(word))).collect();
        assert_eq!(warnings, [""; 0]);
    });
}
