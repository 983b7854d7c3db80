//! What a frame's colour tags change: alpha, the range of floats, the matrix, and where chroma lies.

use gpuframe::{
    Alpha, Color, ErrorCode, Filter, Flip, Format, Frame, FrameDesc, Image, ImageSpec, Matrix,
    Siting, TensorSpec, ops,
};

use crate::harness::on_each_device;
use crate::known::{assert_near, assert_refused, bytes, rgb, upload};

#[test]
fn hidden_colours_do_not_show_where_alpha_is_transparency() {
    on_each_device(|device| {
        let (pixels, desc) =
            ([0u8, 0, 240, 255, 255, 255, 0, 0].repeat(2), FrameDesc::new(Format::Rgba8, 2, 2));
        let straight = Color::default().alpha(Alpha::Straight);
        let [data, tagged] = [desc, desc.color(straight)].map(|it| upload(device, &pixels, it));
        for filter in [Filter::Bilinear, Filter::Area, Filter::Antialias, Filter::Bicubic] {
            let spec = ImageSpec::stretch(1, 1).filter(filter);
            assert_near(filter, &bytes(&tagged, spec.clone()), &[0, 0, 240, 128]);
            assert_near(filter, &bytes(&data, spec), &[128, 128, 120, 128]);
        }
        let wide = bytes(&tagged, ImageSpec::stretch(4, 4));
        assert_near("enlarged", &wide[4..12], &[0, 0, 240, 191, 0, 0, 240, 64]);
        assert_eq!(bytes(&tagged, ImageSpec::new()), pixels);
        assert_eq!(tagged.frame().to_image(Format::Bgra8).unwrap().frame().desc().color, straight);
    });
}

#[test]
fn floats_run_to_their_maximum() {
    on_each_device(|device| {
        let color = Color::default().maximum(255.0);
        let desc = FrameDesc::new(Format::Rgba32f, 1, 1).color(color);
        let mut image = upload(device, &[200f32, 100.0, 50.0, 255.0], desc);
        assert_eq!(bytes(&image, Format::Rgba8), [200, 100, 50, 255]);
        let boxed = image.frame().to_tensor(&TensorSpec::letterbox(1, 3)).unwrap();
        let codes: Vec<_> =
            boxed.to_f32_vec().unwrap().iter().map(|it| (it * 255.0).round()).collect();
        assert_eq!(codes, [114.0, 200.0, 114.0, 114.0, 100.0, 114.0, 114.0, 50.0, 114.0]);

        let stored = |image: &Image| {
            image.frame().to_vec::<f32>().unwrap().iter().map(|it| it.round()).collect::<Vec<_>>()
        };
        ops::invert(&mut image.frame_mut()).unwrap();
        assert_eq!(stored(&image), [55.0, 155.0, 205.0, 255.0]);
        ops::threshold(&mut image.frame_mut(), 127.0).unwrap();
        assert_eq!(stored(&image), [0.0, 255.0, 255.0, 255.0]);
    });
    let describe =
        |format, color| Frame::from_host(&[0u8; 16], FrameDesc::new(format, 1, 1).color(color));
    let refused = ErrorCode::InvalidArgument;
    assert_refused(describe(Format::Rgba8, Color::default().maximum(255.0)), refused, &["rgba8"]);
    assert_refused(describe(Format::R32f, Color::default().maximum(0.0)), refused, &["of 0"]);
}

#[test]
fn untagged_yuv_is_high_definition_if_it_is_wide_or_tall() {
    on_each_device(|device| {
        let (green, off) = ((Matrix::Bt709, [0, 255, 1]), (Matrix::Bt601, [20, 255, 9]));
        for ((width, height), (matrix, wanted)) in
            [((1280, 536), green), ((2, 578), green), ((1278, 576), off), ((720, 480), off)]
        {
            let count = (width * height) as usize;
            let data = [vec![173u8; count], [42, 26].repeat(count / 4)].concat();
            let image = upload(device, &data, FrameDesc::new(Format::Nv12, width, height));
            assert_eq!(image.frame().desc().color.matrix, Some(matrix));
            assert_near(width, &rgb(&image, ImageSpec::stretch(1, 1))[0], &wanted);
        }
    });
}

/// The column that an image's redness is centred on.
fn stripe_of(image: &Image) -> f64 {
    let row = &rgb(image, ImageSpec::new())[..image.frame().width() as usize];
    let redness = row.iter().map(|[red, green, _]| f64::from(red.saturating_sub(*green)));
    let moment: f64 = redness.clone().enumerate().map(|(x, it)| x as f64 * it).sum();
    moment / redness.sum::<f64>()
}

#[test]
fn written_chroma_stays_on_its_shape() {
    on_each_device(|device| {
        let soft = |x: u32| (-(f64::from(x) - 128.0).powi(2) / 72.0).exp();
        let pixel = |x| [128.0 + 100.0 * soft(x), 128.0 - 50.0 * soft(x), 128.0 - 50.0 * soft(x)];
        let row: Vec<u8> = (0..256).flat_map(pixel).map(|it| it.round() as u8).collect();
        let picture = upload(device, &row.repeat(4), FrameDesc::new(Format::Rgb8, 256, 4));
        for &siting in Siting::ALL {
            let nv12 = ImageSpec::from(Format::Nv12).color(Color::default().siting(siting));
            let (mut image, spec) = (picture.frame().to_image(nv12).unwrap(), TensorSpec::new());
            for _ in 0..4 {
                let tensor = image.frame().to_tensor(&spec).unwrap();
                image.frame_mut().copy_from_tensor(&tensor.view(), &spec).unwrap();
            }
            let changed = |spec: ImageSpec| stripe_of(&image.frame().to_image(spec).unwrap());
            let flipped = changed(ImageSpec::new().flip(Flip::Horizontal));
            let found = [stripe_of(&image), flipped, changed(ImageSpec::stretch(128, 4))];
            let is_near =
                found.iter().zip([128.0, 127.0, 63.75]).all(|(a, b)| (a - b).abs() <= 0.1);
            assert!(is_near, "{siting} on {device}: {found:?}");
        }
    });
}

#[test]
fn a_very_long_strip_is_covered_from_its_middle() {
    on_each_device(|device| {
        let ramp: Vec<u8> = (0..32_767_i32).map(|x| (x - 16_283).clamp(0, 200) as u8).collect();
        let strip = upload(device, &ramp, FrameDesc::new(Format::Gray8, 32_767, 1));
        for &filter in Filter::ALL {
            let made = strip.frame().to_image(ImageSpec::cover(64, 64).filter(filter)).unwrap();
            assert_near(filter, &made.frame().to_vec().unwrap(), &[100; 64 * 64]);
            assert_eq!(
                made.transform().map_box([0.0, 0.0, 64.0, 64.0]),
                [16_383.0, 0.0, 16_384.0, 1.0]
            );
        }
    });
}
