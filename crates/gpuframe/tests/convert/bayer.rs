//! Bayer mosaics, and samples of 10 or 12 bits in 16.

use gpuframe::ErrorCode::{InvalidArgument, Unsupported};
use gpuframe::{
    Channels, Color, Convert, DType, Format, FrameDesc, Image, ImageSpec, Orientation, Rect,
    TensorSpec, ops,
};

use crate::harness::{for_seeds, image_spec, on_each_device};
use crate::known::{assert_near, assert_refused, bytes, upload};
use crate::random::{self, nth, pick};

/// RGBA floats: a missing colour is the mean of that colour's samples in the 3x3 block. The pattern
/// is read from the format's name.
fn demosaic(desc: &FrameDesc, value: impl Fn(u32, u32) -> f32) -> Vec<f32> {
    let seen = desc.visible.unwrap_or(Rect::new(0, 0, desc.width, desc.height));
    let colour = |x: u32, y: u32| desc.format.name().as_bytes()[(y % 2 * 2 + x % 2) as usize];
    let pixel = |x: u32, y: u32| {
        let (x, y) = (
            x.clamp(seen.x + 1, seen.x + seen.width - 2),
            y.clamp(seen.y + 1, seen.y + seen.height - 2),
        );
        b"rgba".map(|wanted| {
            let block = (0..9).map(|at| (x + at % 3 - 1, y + at / 3 - 1));
            let like: Vec<_> =
                block.filter(|&(x, y)| colour(x, y) == wanted).map(|(x, y)| value(x, y)).collect();
            match wanted {
                b'a' => 1.0,
                _ if wanted == colour(x, y) => value(x, y),
                _ => like.iter().sum::<f32>() / like.len() as f32,
            }
        })
    };
    (0..desc.height).flat_map(|y| (0..desc.width).flat_map(move |x| pixel(x, y))).collect()
}

#[test]
fn a_mosaic_goes_through_every_step_as_its_colours_would() {
    use Format::*;
    let formats = [Rggb8, Grbg8, Gbrg8, Bggr8, Rggb16, Grbg16, Gbrg16, Bggr16];
    for_seeds(240, |device, rng, seed| {
        let (format, width, height) = (nth(&formats, seed), rng.u32(3..70), rng.u32(3..50));
        // A GPU reads whole pairs of columns in its own way.
        let width = if rng.bool() { width.next_multiple_of(pick(rng, &[2, 16])) } else { width };
        let (x, y) = (rng.u32(0..width - 2), rng.u32(0..height - 2));
        let visible = Rect::new(x, y, rng.u32(3..=width - x), rng.u32(3..=height - y));
        let mut desc =
            FrameDesc::new(format, width, height).orientation(pick(rng, Orientation::ALL));
        desc.visible = rng.bool().then_some(visible);
        let bits = if format.dtype() == Some(DType::U8) { 8 } else { pick(rng, &[10, 12, 16]) };
        let codes: Vec<_> = (0..width * height).map(|_| rng.u16(..) >> (16 - bits)).collect();
        let colours = demosaic(&desc, |x, y| {
            f32::from(codes[(y * width + x) as usize]) / ((1 << bits) - 1) as f32
        });
        let mosaic = match bits {
            8 => upload(device, &codes.iter().map(|&code| code as u8).collect::<Vec<_>>(), desc),
            _ => upload(device, &codes, desc.color(Color::default().bits(bits))),
        };
        desc.format = Rgba32f;
        let plain = upload(device, &colours, desc);
        let mut steps = random::steps(rng, (plain.width(), plain.height()));
        // Bicubic's overshoot is clamped only for integers.
        if steps.filter == gpuframe::Filter::Bicubic {
            steps.filter = gpuframe::Filter::Antialias;
        }
        let spec = image_spec(&steps).format(pick(rng, &[Bgr8, Rgba8, Gray8, Nv12]));
        let [got, wanted] = [&mosaic, &plain].map(|image| bytes(image, spec.clone()));
        let is_near =
            got.len() == wanted.len() && got.iter().zip(&wanted).all(|(a, b)| a.abs_diff(*b) <= 1);
        is_near.then_some(()).ok_or(format!("{:?} through {spec:?}", mosaic.frame().desc()))
    });
}

#[test]
fn each_pattern_puts_red_where_its_name_says_in_one_batch() {
    on_each_device(|device| {
        let images = [Format::Rggb8, Format::Grbg8, Format::Gbrg8, Format::Bggr8].map(|format| {
            let corner = |at: u32| {
                if at.is_multiple_of(2) && (at / 6).is_multiple_of(2) { 200_u8 } else { 0 }
            };
            upload(device, &(0..24).map(corner).collect::<Vec<_>>(), FrameDesc::new(format, 6, 4))
        });
        let convert =
            Convert::new(TensorSpec::new().dtype(DType::U8).crop(Rect::new(2, 2, 1, 1))).unwrap();
        let batch =
            convert.run(&images.each_ref().map(Image::frame)).unwrap().to_vec::<u8>().unwrap();
        assert_eq!(batch, [200, 0, 0, 0, 200, 0, 0, 200, 0, 0, 0, 200]);
    });
}

#[test]
fn a_mosaic_is_read_but_never_written() {
    on_each_device(|device| {
        let codes: Vec<u8> = (0..20).collect();
        let mut image = upload(device, &codes, FrameDesc::new(Format::Grbg8, 5, 4));
        assert_eq!(image.frame().to_image(ImageSpec::new()).unwrap().format(), Format::Rgb8);
        assert_eq!(
            image.frame().crop(Rect::new(1, 2, 2, 2)).unwrap().to_vec::<u8>().unwrap(),
            [11, 12, 16, 17]
        );
        assert_eq!(
            ops::histogram(&image.frame()).unwrap().counts().unwrap().iter().sum::<u32>(),
            20
        );
        let rgb = image.frame().to_image(Format::Rgb8).unwrap();
        assert_refused(rgb.frame().to_image(Format::Rggb8), Unsupported, &["only read"]);
        assert_refused(image.frame_mut().copy_from(&rgb.frame()), Unsupported, &["only read"]);
        for op in [ops::invert, ops::otsu, ops::sobel] {
            assert_refused(op(&mut image.frame_mut()), Unsupported, &["only read"]);
        }
        assert_eq!(image.frame().to_vec::<u8>().unwrap(), codes);
        assert_refused(
            Image::new(device, FrameDesc::new(Format::Rggb16, 2, 9)),
            InvalidArgument,
            &["2x9", "3x3"],
        );
    });
}

#[test]
fn low_bits_are_scaled_to_their_own_white_in_and_out() {
    on_each_device(|device| {
        for bits in [10, 12] {
            let (white, color) = ((1_u16 << bits) - 1, Color::default().bits(bits));
            let codes = [0, 1, white / 3, white];
            let mut image =
                upload(device, &codes, FrameDesc::new(Format::Gray16, 4, 1).color(color));
            assert_eq!(bytes(&image, Format::Gray8), [0, 0, 85, 255]);
            let floats = image
                .frame()
                .to_tensor(&TensorSpec::new().channels(Channels::Gray))
                .unwrap()
                .to_vec::<f32>()
                .unwrap();
            assert!((floats[1] * f32::from(white) - 1.0).abs() < 1e-4, "{floats:?}");
            let full = image.frame().to_image(Format::Gray16).unwrap();
            assert_eq!(full.frame().to_vec::<u16>().unwrap()[2..], [21845, 65535]);
            assert_eq!(
                full.frame()
                    .to_image(ImageSpec::new().color(color))
                    .unwrap()
                    .frame()
                    .to_vec::<u16>()
                    .unwrap(),
                codes
            );
            let mirrored = image.frame().with_orientation(Orientation::Mirrored);
            assert_eq!(mirrored.to_vec::<u16>().unwrap(), [white, white / 3, 1, 0]);

            ops::invert(&mut image.frame_mut()).unwrap();
            assert_eq!(image.frame().to_vec::<u16>().unwrap(), codes.map(|code| white - code));
            ops::threshold(&mut image.frame_mut(), 200.0).unwrap();
            assert_eq!(image.frame().to_vec::<u16>().unwrap(), [white, white, 0, 0]);
        }
        let low = FrameDesc::new(Format::P010, 1, 1).color(Color::default().bits(10));
        let image = upload::<u16>(device, &[480, 360, 680], low);
        assert_near("P010 in low bits", &bytes(&image, Format::Rgb8), &[188, 102, 44]);
        assert_near("the same as NV12", &bytes(&image, Format::Nv12), &[120, 90, 170]);

        for (format, bits, words) in [
            (Format::Gray8, 10, "gray8"),
            (Format::Gray16, 17, "17"),
            (Format::Gray16, 0, "8 to 16"),
        ] {
            let desc = FrameDesc::new(format, 4, 4).color(Color::default().bits(bits));
            assert_refused(Image::new(device, desc), InvalidArgument, &[words]);
        }
    });
}
