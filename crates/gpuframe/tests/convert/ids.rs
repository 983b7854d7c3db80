//! 32-bit IDs, which keep every bit.

use gpuframe::{
    Channels, Convert, DType, ErrorCode, Filter, Format, Frame, FrameDesc, Image, ImageSpec,
    Layout, Rotation, TensorSpec, ops,
};
use gpuframe_testkit::ID_FORMATS;

use crate::harness::{for_seeds, on_each_device};
use crate::known::{assert_refused, upload};

const IDS: [u32; 6] = [7, 16_777_216, 16_777_217, 314_572_805, 0x7FC0_0001, u32::MAX];

fn samples(image: &Image) -> Vec<u32> {
    let bytes = image.frame().to_vec::<u8>().unwrap();
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn they_go_to_a_tensor_and_back_exactly() {
    on_each_device(|device| {
        let desc = FrameDesc::new(Format::R32u, 3, 2);
        let image = upload(device, &IDS, desc);
        assert_eq!(samples(&image.frame().to_image(ImageSpec::new()).unwrap()), IDS);
        for (dtype, channels) in [(DType::U32, Channels::Gray), (DType::I32, Channels::Rgb)] {
            let spec = TensorSpec::new().dtype(dtype).channels(channels);
            let tensor = image.frame().to_tensor(&spec).unwrap();
            let wanted: Vec<_> =
                IDS.repeat(channels.count()).iter().flat_map(|id| id.to_le_bytes()).collect();
            assert_eq!(tensor.to_vec::<u8>().unwrap(), wanted);
            let mut back = Image::new(device, desc).unwrap();
            back.frame_mut().copy_from_tensor(&tensor.view(), &spec).unwrap();
            assert_eq!(samples(&back), IDS);
        }
    });
}

/// Pillow's `NEAREST`, which adds up its steps.
fn nearest(from: u32, to: u32) -> Vec<u32> {
    let step = f64::from(from) / f64::from(to);
    let centres = std::iter::successors(Some(step / 2.0), |centre| Some(centre + step));
    centres.take(to as usize).map(|centre| centre as u32).collect()
}

#[test]
fn every_filter_takes_the_nearest() {
    for_seeds(60, |device, rng, seed| {
        let (format, filter) = (ID_FORMATS[seed % 4], Filter::ALL[seed % 5]);
        let [width, height, to_width, to_height] = [0; 4].map(|_| rng.u32(1..70));
        let channels = if format.is_gray() { 1 } else { 4 };
        let ids: Vec<_> = (0..width * height * channels).map(|_| rng.u32(..)).collect();
        let bytes: Vec<_> = ids.iter().flat_map(|id| id.to_le_bytes()).collect();
        let image = upload(device, &bytes, FrameDesc::new(format, width, height));
        let spec = ImageSpec::stretch(to_width, to_height).rotate(Rotation::Cw90).filter(filter);
        let mut wanted = Vec::new();
        for x in nearest(width, to_height) {
            for y in nearest(height, to_width) {
                let first = ((height - 1 - y) * width + x) * channels;
                wanted.extend(&ids[first as usize..][..channels as usize]);
            }
        }
        let got = samples(&image.frame().to_image(&spec).unwrap());
        if got == wanted { Ok(()) } else { Err(format!("{image:?} by {spec:?}")) }
    });
}

#[test]
fn a_batch_is_padded_with_0_unless_told() {
    on_each_device(|device| {
        let wide = upload(device, &[-1, 16_777_217], FrameDesc::new(Format::R32i, 2, 1));
        let tall = upload(device, &[5u8, 200], FrameDesc::new(Format::Gray8, 1, 2));
        let spec = TensorSpec::letterbox(2, 2).channels(Channels::Gray).dtype(DType::I32);
        let run = |spec: TensorSpec| {
            Convert::new(spec).unwrap().run(&[wide.frame(), tall.frame()]).unwrap()
        };
        assert_eq!(
            run(spec.clone()).to_vec::<i32>().unwrap(),
            [-1, 16_777_217, 0, 0, 5, 0, 200, 0]
        );
        let told = run(spec.pad([255; 3])).to_vec::<i32>().unwrap();
        assert_eq!(told, [-1, 16_777_217, 255, 255, 5, 255, 200, 255]);
    });
}

#[test]
fn other_types_get_and_give_the_same_numbers() {
    on_each_device(|device| {
        let ids = upload(device, &[-3, 7, 300, 70_000], FrameDesc::new(Format::R32i, 4, 1));
        let to = |format| ids.frame().to_image(ImageSpec::letterbox(4, 2).format(format)).unwrap();
        assert_eq!(to(Format::Gray8).frame().to_vec::<u8>().unwrap(), [0, 7, 255, 255, 0, 0, 0, 0]);
        assert_eq!(to(Format::Gray16).frame().to_vec::<u16>().unwrap()[..4], [0, 7, 300, 65_535]);
        assert_eq!(
            to(Format::R32f).frame().to_vec::<f32>().unwrap()[..5],
            [-3.0, 7.0, 300.0, 70_000.0, 0.0]
        );

        let floats =
            upload(device, &[-3.0f32, 6.6, 1e12, f32::NAN], FrameDesc::new(Format::R32f, 4, 1));
        assert_eq!(samples(&floats.frame().to_image(Format::R32u).unwrap()), [0, 7, u32::MAX, 0]);
        let colour = upload(device, &[30u8, 20, 10], FrameDesc::new(Format::Bgr8, 1, 1));
        let spec = TensorSpec::new().layout(Layout::Hwc).channels(Channels::Rgba).dtype(DType::U32);
        assert_eq!(
            colour.frame().to_tensor(&spec).unwrap().to_vec::<u32>().unwrap(),
            [10, 20, 30, 1]
        );
    });
}

#[test]
fn what_would_change_them_is_refused() {
    on_each_device(|device| {
        let mut image = upload(device, &IDS, FrameDesc::new(Format::R32u, 3, 2));
        let refused = ErrorCode::Unsupported;
        assert_refused(ops::invert(&mut image.frame_mut()), refused, &["r32u holds IDs"]);
        assert_refused(ops::blur(&mut image.frame_mut(), 1.0), refused, &["r32u holds IDs"]);
        assert_refused(image.frame().to_image(Format::Nv12), refused, &["IDs", "YUV"]);
        assert_eq!(samples(&image), IDS);
    });
    let video = Frame::from_host(&[0u8; 6], FrameDesc::new(Format::Nv12, 2, 2)).unwrap();
    assert_refused(video.to_image(Format::R32i), ErrorCode::Unsupported, &["IDs", "YUV"]);
}
