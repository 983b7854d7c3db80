//! What the CPU device does to be quick: shuffling 8-bit rows, keeping plans and rows for reuse,
//! and sharing bands among threads.

use fastrand::Rng;
use gpuframe::Format::{self, *};
use gpuframe::{
    Channels, Color, DType, Filter, Fit, Flip, FrameDesc, Layout, Orientation, Rect, Siting,
};

use crate::harness::for_seeds;
use crate::model::{Encoding, Steps, Stored, Strided};
use crate::random::{self, nth, pick};
use crate::trial;

const BYTES: &[Format] =
    &[Gray8, Rgb8, Bgr8, Rgba8, Bgra8, Bgrx8, Nv12, Nv21, Nv16, I420, Yv12, I444, Yuyv, Uyvy];

/// Noise of this size in a larger frame, whose rows stay rows.
fn level_frame(rng: &mut Rng, format: Format, (width, height): (u32, u32)) -> Stored {
    let [left, top, right, bottom] = [(); 4].map(|()| pick(rng, &[0, 0, 1, 2, 3]));
    let desc = FrameDesc::new(format, left + width + right, top + height + bottom)
        .orientation(pick(rng, &Orientation::ALL[..4]))
        .color(random::color(rng, format));
    let sample = if format == P010 { 2 } else { 1 };
    let pitch = Stored::row_bytes(format, desc.width) + sample * pick(rng, &[0, 0, 1, 4, 7]);
    let mut frame = Stored::noise(rng, desc.pitch(pitch));
    frame.crop = Some(Rect::new(left, top, width, height));
    frame.lead = 16 + sample * pick(rng, &[0, 0, 1, 3]);
    frame
}

/// The further apart samples are, the more windows a shuffle takes: from one to one a sample.
#[test]
fn rows_of_bytes_grow_and_shrink_by_any_ratio() {
    let ratios = [0.3, 1.0, 1.3, 2.0, 2.14, 3.0, 3.16, 4.5, 5.0, 6.0, 9.0, 19.0, 40.3];
    for_seeds(4 * BYTES.len() * ratios.len(), |device, rng, seed| {
        let to = (pick(rng, &[1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 47, 70]), rng.u32(1..7));
        let width = (f64::from(to.0) * nth(&ratios, seed / BYTES.len())).ceil() as u32;
        let height = pick(rng, &[to.1, 3 * to.1, 2, 5, 11]);
        let source = level_frame(rng, nth(BYTES, seed), (width, height));
        let steps = Steps {
            size: Some(to),
            flip: pick(rng, Flip::ALL),
            nearest_chroma: rng.u8(..4) == 0,
            filter: if rng.u8(..3) == 0 { pick(rng, Filter::ALL) } else { Filter::Bilinear },
            ..Steps::NONE
        };
        trial::to_tensor(device, &[source], &steps, &random::encoding(rng))
    });
}

#[test]
fn tensors_of_bytes_are_read_whatever_their_strides() {
    for_seeds(300, |device, rng, _| {
        let encoding = Encoding::plain(DType::U8, pick(rng, Layout::ALL), pick(rng, Channels::ALL));
        let (from, to) = ((rng.u32(1..90), rng.u32(1..5)), (rng.u32(1..40), rng.u32(1..5)));
        let (source, target) =
            (Strided::scattered(rng, &encoding, 1, from), level_frame(rng, Rgba8, to));
        trial::write_back(device, &source, &Steps { size: Some(from), ..Steps::NONE }, &target)
    });
}

/// Small batches run on one thread, where each frame finds what the one before it left.
#[test]
fn a_frame_takes_nothing_from_one_that_is_nearly_like_it() {
    for_seeds(300, |device, rng, _| {
        let mut desc = FrameDesc::new(Nv12, rng.u32(2..40), rng.u32(1..4));
        let next = |_| {
            match rng.u8(..4) {
                0 => desc.format = pick(rng, &[BYTES, &[P010, Rgba16]].concat()),
                1 => desc.orientation = pick(rng, &Orientation::ALL[..4]),
                2 => desc.color = Color::default().siting(pick(rng, Siting::ALL)),
                _ => {}
            }
            Stored::noise(
                rng,
                if desc.format.is_yuv() { desc } else { desc.color(Color::default()) },
            )
        };
        let sources: Vec<_> = (0..10).map(next).collect();
        let encoding = random::encoding(rng);
        let size = Some((rng.u32(1..40), rng.u32(1..4)));
        [Filter::Nearest, Filter::Bilinear, Filter::Area].into_iter().try_for_each(|filter| {
            trial::to_tensor(device, &sources, &Steps { size, filter, ..Steps::NONE }, &encoding)
        })
    });
}

#[test]
fn threads_make_every_band_of_a_large_picture() {
    for_seeds(8, |device, rng, seed| {
        let size = (rng.u32(500..700), rng.u32(250..330));
        let source = level_frame(rng, nth(&[Nv12, Bgra8, Rgb8, P010], seed), size);
        let size = (rng.u32(290..330), rng.u32(290..330));
        let steps = Steps { size: Some(size), fit: Fit::Letterbox, ..Steps::NONE };
        if seed < 4 {
            trial::to_tensor(device, &[source], &steps, &random::encoding(rng))
        } else {
            trial::into_frame(device, &source, &steps, &level_frame(rng, Nv12, size))
        }
    });
}
