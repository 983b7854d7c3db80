//! What decides how a GPU walks along stored rows, which small random conversions seldom meet: long rows, many
//! rows, each layout of a row, and slices.

use fastrand::Rng;
use gpuframe::{
    Batch, Channels, Convert, DType, Filter, Fit, Flip, Format, FrameDesc, ImageSpec, Layout,
    Rotation, Tensor, TensorSpec, Transfer,
};
use gpuframe_testkit::FORMATS;

use crate::harness::{for_seeds, on_each_device};
use crate::known::upload;
use crate::model::{Steps, Stored};
use crate::random::{self, nth, pick};
use crate::trial;

const WIDE: [Filter; 3] = [Filter::Antialias, Filter::Bicubic, Filter::Area];

/// A source with longer rows than a block plans at once, or with more of them than it has threads, and a smaller size.
fn shrinking(rng: &mut Rng) -> [(u32, u32); 2] {
    let from = match rng.bool() {
        true => (rng.u32(130..700), rng.u32(3..12)),
        false => (rng.u32(4..40), rng.u32(190..420)),
    };
    let mut less = |side: u32| (side * 10 / pick(rng, &[10, 11, 20, 32, 86, 400])).max(1);
    [from, (less(from.0), less(from.1))]
}

#[test]
fn every_layout_shrinks_along_its_rows() {
    for_seeds(WIDE.len() * FORMATS.len(), |device, rng, seed| {
        let [from, to] = shrinking(rng);
        let source = random::frame(rng, nth(FORMATS, seed / WIDE.len()), from);
        let steps = Steps {
            size: Some(to),
            filter: nth(&WIDE, seed),
            crop: None,
            rotation: pick(rng, &[Rotation::None, Rotation::Cw180]),
            ..random::steps(rng, from)
        };
        trial::to_tensor(device, &[source], &steps, &random::encoding(rng))
    });
}

/// With this many, a walk is long enough to fill its slots several times.
#[test]
fn a_large_batch_has_long_walks() {
    let formats = [Format::Rgb8, Format::Rgba8, Format::I420];
    for_seeds(2 * formats.len(), |device, rng, seed| {
        let from = (rng.u32(140..170), 2);
        let sources = vec![random::frame(rng, nth(&formats, seed), from); 300];
        let steps = Steps {
            size: Some((from.0 * 10 / rng.u32(11..40), 2)),
            filter: Filter::Bicubic,
            fit: pick(rng, Fit::ALL),
            flip: pick(rng, Flip::ALL),
            ..Steps::NONE
        };
        trial::to_tensor(device, &sources, &steps, &random::encoding(rng))
    });
}

#[test]
fn every_layout_turns_at_the_same_size() {
    for_seeds(2 * FORMATS.len(), |device, rng, seed| {
        let from = pick(rng, &[(131, 5), (64, 9), (33, 3), (5, 131)]);
        let source = random::frame(rng, nth(FORMATS, seed), from);
        let rotation = pick(rng, &[Rotation::Cw90, Rotation::Cw270]);
        let steps = Steps { size: None, rotation, ..random::steps(rng, from) };
        trial::to_tensor(device, &[source], &steps, &random::encoding(rng))
    });
}

#[test]
fn every_layout_turns_into_words() {
    for_seeds(2 * FORMATS.len(), |device, rng, seed| {
        let (width, height) = pick(rng, &[(32, 4), (131, 3)]);
        let source = Stored::noise(rng, FrameDesc::new(nth(FORMATS, seed / 2), width, height));
        let format = pick(rng, &[Format::Bgra8, Format::Rgb10a2]);
        let target = Stored::noise(rng, FrameDesc::new(format, height, width));
        let steps =
            Steps { rotation: nth(&[Rotation::Cw90, Rotation::Cw270], seed), ..Steps::NONE };
        trial::into_frame(device, &source, &steps, &target)
    });
}

#[test]
fn every_layout_grows_across_the_edges_of_strips() {
    for_seeds(FORMATS.len(), |device, rng, seed| {
        let to = (rng.u32(120..270), rng.u32(4..14));
        let from = (rng.u32(to.0 / 4..to.0 + 20), rng.u32(1..=to.1));
        let source = random::frame(rng, nth(FORMATS, seed), from);
        let (filter, rotation) = (Filter::Bilinear, Rotation::None);
        let steps = Steps { size: Some(to), filter, rotation, ..random::steps(rng, from) };
        trial::to_tensor(device, &[source], &steps, &random::encoding(rng))
    });
}

/// No format has three deep samples to a pixel, or planes of them.
#[test]
fn the_pictures_of_a_deep_tensor_shrink_as_their_frames_do() {
    let dtypes = [DType::U16, DType::F16, DType::Bf16, DType::F32];
    for_seeds(6 * dtypes.len(), |device, rng, seed| {
        let [(width, height), to] = shrinking(rng);
        // Every type holds these exactly.
        let values: Vec<_> = (0..4 * width * height).map(|_| f32::from(rng.u8(..2))).collect();
        let image = upload(device, &values, FrameDesc::new(Format::Rgba32f, width, height));
        let (layout, channels) =
            (pick(rng, Layout::ALL), pick(rng, &[Channels::Rgb, Channels::Bgr]));
        let stored = TensorSpec::new().dtype(nth(&dtypes, seed)).layout(layout).channels(channels);
        let tensor = image.frame().to_tensor(&stored).unwrap();
        let batch = Batch::from_tensor(&tensor.view(), layout, channels).unwrap();
        let spec = TensorSpec::stretch(to.0, to.1).filter(Filter::Antialias);
        let convert = Convert::new(spec.flip(pick(rng, Flip::ALL))).unwrap();
        let floats = |made: gpuframe::Result<Tensor>| made.unwrap().to_vec::<f32>().unwrap();
        let (got, wanted) =
            (floats(convert.run_batch(&batch)), floats(convert.run(&[image.frame()])));
        let apart = got.iter().zip(&wanted).filter(|(a, b)| (*a - *b).abs() > 1e-5).count();
        trial::same(format!("{stored:?} from {width}x{height} to {to:?}"), apart, 0)
    });
}

#[test]
fn an_infinity_reaches_only_the_outputs_that_weigh_it() {
    on_each_device(|device| {
        // Each output of the area filter is a block of its own.
        for (size @ (width, height), block) in [((60, 12), 3), ((600, 400), 200)] {
            let mut values = vec![0.5; (width * height) as usize];
            values[(block * width + 2 * block - 1) as usize] = f32::INFINITY;
            let image = upload(device, &values, FrameDesc::new(Format::R32f, width, height));
            let spec = ImageSpec::stretch(width / block, height / block).filter(Filter::Area);
            let made = image.frame().to_image(spec.transfer(Transfer::Raw)).unwrap();
            let got = made.frame().to_vec::<f32>().unwrap();
            let unusual = |at: &usize| got[*at].is_nan() || (got[*at] - 0.5).abs() > 1e-4;
            let spoilt: Vec<_> = (0..got.len()).filter(unusual).collect();
            assert_eq!(spoilt, [(width / block + 1) as usize], "{size:?} on {device}");
        }
    });
}
