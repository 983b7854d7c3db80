//! What a GPU has kernels of its own for, which random conversions seldom meet.

use fastrand::Rng;
use gpuframe::{
    Channels, DType, Filter, Fit, Format, FrameDesc, Layout, Orientation, Rect, Rotation, ops,
};

use crate::harness::for_seeds;
use crate::model::{Encoding, Steps, Stored, Strided};
use crate::ops::{becomes, colours};
use crate::random::{self, nth, pick};
use crate::trial;

const PACKED: [Format; 9] = {
    use Format::*;
    [Rgb8, Bgr8, Rgba8, Bgra8, Rgbx8, Bgrx8, Nv12, Nv21, Nv16]
};

/// A frame whose rows, and those of its crop, are mostly aligned for wide loads.
fn aligned(rng: &mut Rng, format: Format, (width, height): (u32, u32)) -> Stored {
    let [left, right] = [(); 2].map(|()| pick(rng, &[0, 0, 0, 0, 16, 16, 8, 3]));
    let [top, bottom] = [(); 2].map(|()| pick(rng, &[0, 0, 0, 2, 1]));
    let desc = FrameDesc::new(format, left + width + right, top + height + bottom);
    let desc = desc
        .pitch(Stored::row_bytes(format, desc.width).next_multiple_of(16))
        .orientation(pick(rng, &[Orientation::TopDown, Orientation::BottomUp]))
        .color(random::color(rng, format));
    let mut frame = Stored::noise(rng, desc);
    (frame.crop, frame.lead) = (Some(Rect::new(left, top, width, height)), 16);
    frame
}

fn in_runs(rng: &mut Rng) -> (u32, u32) {
    (8 * pick(rng, &[1, 2, 3, 31, 32, 33, 70]), pick(rng, &[1, 2, 2, 3, 4, 8, 9, 10]))
}

#[test]
fn aligned_bytes_change_format_at_the_same_size() {
    for_seeds(8 * PACKED.len() * PACKED.len(), |device, rng, seed| {
        let size = in_runs(rng);
        let source = aligned(rng, nth(&PACKED, seed), size);
        let target = aligned(rng, nth(&PACKED, seed / PACKED.len()), size);
        let steps = Steps { nearest_chroma: rng.u8(..4) == 0, ..Steps::NONE };
        trial::into_frame(device, &source, &steps, &target)
    });
}

#[test]
fn chroma_is_written_across_the_edges_of_warps() {
    use Format::{Bgra8, I010, I420, Nv12, Nv21, P010, R32f, Rgb8, Yuyv};
    for_seeds(120, |device, rng, seed| {
        let to = (pick(rng, &[1, 29, 30, 31, 62, 119, 120, 121, 243]), 2 * rng.u32(1..8));
        let from = if rng.bool() { to } else { (rng.u32(1..300), rng.u32(1..30)) };
        let target = aligned(rng, nth(&[Nv12, Nv21, I420, P010, I010], seed), to);
        let mut source = aligned(rng, nth(&[Rgb8, Bgra8, R32f, Nv12, I420, Yuyv], seed), from);
        if source.desc.format.is_yuv() {
            source.desc.color = target.desc.color;
        }
        let steps = Steps { size: Some(to), fit: pick(rng, Fit::ALL), ..Steps::NONE };
        trial::into_frame(device, &source, &steps, &target)
    });
}

#[test]
fn aligned_bytes_swap_red_and_blue_in_place() {
    for_seeds(60, |device, rng, seed| {
        let size = in_runs(rng);
        let frame = aligned(rng, nth(&PACKED[..6], seed), size);
        let wanted = colours(&frame).map(|[r, g, b, a]| [b, g, r, a]);
        becomes(device, &frame, ops::swap_rb, &wanted, false)
    });
}

#[test]
fn wide_filters_span_long_rows_of_bytes() {
    let formats = [Format::Rgb8, Format::Bgr8, Format::Bgra8, Format::Rgbx8, Format::Gray8];
    for_seeds(200, |device, rng, seed| {
        let size = (rng.u32(200..1500), rng.u32(1..30));
        let source = random::frame(rng, nth(&formats, seed), size);
        let steps = Steps {
            size: Some((rng.u32(1..300), rng.u32(1..11))),
            filter: pick(rng, &[Filter::Antialias, Filter::Area, Filter::Nearest]),
            rotation: pick(rng, &[Rotation::None, Rotation::Cw180]),
            ..random::steps(rng, size)
        };
        trial::to_tensor(device, &[source], &steps, &random::encoding(rng))
    });
}

/// A source and an output that is no taller: tiny, wide, or with more rows than a warp weighs at once.
fn descending(rng: &mut Rng) -> [(u32, u32); 2] {
    let (width, height) = pick(rng, &[(3, 3), (40, 30), (1500, 30), (1500, 30), (90, 200)]);
    let from = (rng.u32(1..width), rng.u32(1..height));
    [from, (rng.u32(1..width.min(300)), rng.u32(1..=from.1.min(30)))]
}

#[test]
fn wide_filters_take_aligned_video_in_runs() {
    for_seeds(200, |device, rng, seed| {
        let [size, to] = descending(rng);
        let source = aligned(rng, nth(&PACKED[6..], seed), size);
        let steps = Steps {
            size: Some(to),
            filter: pick(
                rng,
                &[Filter::Antialias, Filter::Antialias, Filter::Area, Filter::Nearest],
            ),
            rotation: pick(rng, &[Rotation::None, Rotation::Cw180]),
            ..random::steps(rng, size)
        };
        trial::to_tensor(device, &[source], &steps, &random::encoding(rng))
    });
}

#[test]
fn batches_mix_frames_that_each_have_a_quick_reader() {
    use Format::*;
    for_seeds(100, |device, rng, _| {
        let filter = pick(rng, &[Filter::Bilinear, Filter::Nearest]);
        let sources = [(); 4].map(|()| {
            let (format, size) = (pick(rng, &[Rgb8, Gray8, Bgra8, Nv12, I420, Yuyv]), in_runs(rng));
            let mut frame = aligned(rng, format, (size.0.min(40) + 1, 2 * size.1 + 1));
            frame.desc.color = Default::default();
            frame
        });
        let (size, fit) = (Some(random::size(rng)), pick(rng, Fit::ALL));
        let steps = Steps { size, fit, filter, ..Steps::NONE };
        trial::to_tensor(device, &sources, &steps, &random::encoding(rng))
    });
}

/// Only a launch of many rows has strips tall enough for a thread to carry rows along.
#[test]
fn tall_batches_grow_and_shrink() {
    for_seeds(9, |device, rng, seed| {
        let format = nth(&[Format::Nv12, Format::Bgra8, Format::R32f], seed);
        let filter = if seed < 6 { Filter::Bilinear } else { Filter::Antialias };
        let heights = if seed < 3 { 1..150 } else { 140..170 };
        let frame = |_| {
            let desc = FrameDesc::new(format, 2, rng.u32(heights.clone())).pitch(8);
            let mut frame = Stored::noise(rng, desc);
            frame.lead = 16;
            frame
        };
        let sources: Vec<_> = (0..1024).map(frame).collect();
        let steps = Steps { size: Some((1, 150)), filter, ..Steps::NONE };
        let encoding = Encoding::plain(DType::F32, Layout::Chw, Channels::Rgb);
        trial::to_tensor(device, &sources, &steps, &encoding)
    });
}

/// The tall ones have strips of several passes.
#[test]
fn floats_grow_into_words() {
    use Format::{Bgra8, Bgrx8, Rgba8};
    for_seeds(36, |device, rng, seed| {
        let size = if seed < 3 { (2, 19_001) } else { (rng.u32(1..200), rng.u32(1..60)) };
        let target = aligned(rng, nth(&[Rgba8, Bgra8, Bgrx8], seed), size);
        let dtype = pick(rng, &[DType::F16, DType::Bf16, DType::F32]);
        let encoding =
            Encoding::plain(dtype, pick(rng, &[Layout::Chw, Layout::Hwc]), Channels::Rgb);
        let smaller = (rng.u32(1..=size.0), rng.u32(1..=size.1));
        let source = Strided::scattered(rng, &encoding, 1, smaller);
        trial::write_back(device, &source, &Steps { size: Some(smaller), ..Steps::NONE }, &target)
    });
}

/// Such strips are tall too, and each frame of the batch has its own scale.
#[test]
fn tall_batches_descend() {
    for_seeds(1, |device, rng, _| {
        let frame = |_| {
            let desc = FrameDesc::new(Format::Nv12, 3, rng.u32(100..170)).pitch(16);
            let mut frame = Stored::noise(rng, desc);
            frame.lead = 16;
            frame
        };
        let sources: Vec<_> = (0..1024).map(frame).collect();
        let steps = Steps { size: Some((3, 100)), filter: Filter::Antialias, ..Steps::NONE };
        let encoding = Encoding::plain(DType::F32, Layout::Chw, Channels::Rgb);
        trial::to_tensor(device, &sources, &steps, &encoding)
    });
}
