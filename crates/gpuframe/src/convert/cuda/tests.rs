//! Which kernel each kind of conversion takes.

use super::{Launches, choose};
use crate::convert::launch::Launch;
use crate::convert::pixels::Pixels;
use crate::convert::plan::{self, Recolor, Sources, Tone};
use crate::format::{Placement, Steps};
use crate::{Device, Filter, Format, FrameDesc, Image, Orientation};

use Filter::{Antialias, Bicubic, Bilinear, Nearest};
use Format::{Bgr8, Bgra8, I420, Nv12, P010, R32f, Rgb8, Rgba8, Rggb8};

type Size = (u32, u32);

/// The kernel's name, and whether it is launched twice.
fn kernel(from: &[FrameDesc], to: Format, size: Size, filter: Filter) -> (&'static str, bool) {
    let pixels = |desc| Pixels::of_frame(&Image::new(&Device::cpu(), desc).unwrap().frame(), false);
    let to = pixels(FrameDesc::new(to, size.0, size.1));
    let steps = Steps { filter, ..Steps::NONE };
    let tone = Tone::NONE;
    let sources: Vec<_> = from.iter().copied().map(pixels).collect();
    let placed = Placement::whole(size);
    let job = |&from| plan::job(from, &to, placed, &steps, &Recolor::NONE, tone).unwrap();
    let (mut jobs, families): (Vec<_>, Vec<_>) = sources.iter().map(job).unzip();
    let sources = Sources::one(&sources[0], &to, (placed, &steps), tone, false);
    let target = plan::target(to, sources, steps.pad, tone, &Recolor::NONE);
    let launch = Launch::new(families[0], &mut jobs, target);
    match choose(&launch) {
        Launches::One(choice) => (choice.module.name, false),
        Launches::Two(relay) => (relay.first.module.name, true),
    }
}

#[test]
fn common_conversions_take_their_quick_kernels() {
    let (same, third, uneven, more) = ((48, 24), (16, 8), (20, 10), (100, 50));
    let cases = [
        (&[Bgra8][..], Bgr8, same, Bilinear, "bytes-repack-words"),
        (&[Nv12], Rgb8, same, Bilinear, "bytes-repack-nv12"),
        (&[Rgb8], Bgra8, same, Bilinear, "words-repack-bytes"),
        (&[Rgba8], Bgra8, same, Bilinear, "words-repack-words"),
        (&[Rgb8], Nv12, same, Bilinear, "nv12-repack-bytes"),
        (&[Nv12], Nv12, same, Bilinear, "nv12-copy-nv12"),
        (&[Rgb8], Rgb8, third, Antialias, "memory-down-bytes"),
        (&[Bgra8], Rgb8, third, Antialias, "memory-down-words"),
        (&[Nv12], Rgb8, third, Antialias, "memory-down-nv12"),
        (&[Rgb8], Rgb8, third, Bicubic, "scan-rows-rgb8"),
        (&[Bgra8], Rgb8, third, Bicubic, "scan-rows-rgbx8"),
        (&[I420], Rgb8, third, Bilinear, "memory-point-yuv"),
        (&[Nv12], Rgb8, more, Bilinear, "memory-grow-nv12"),
        (&[Nv12], Rgb8, more, Antialias, "memory-grow-nv12"),
        (&[R32f], Rgb8, more, Bilinear, "memory-grow-samples"),
        (&[R32f], Bgra8, more, Bilinear, "memory-grow-floats"),
        (&[Nv12, Rgb8], Rgb8, uneven, Bilinear, "memory-linear-mixed"),
        (&[Rgb8], Rgb8, more, Bicubic, "tile-wide-bytes"),
        (&[Nv12], Rgb8, third, Bicubic, "scan-rows-nv12"),
        (&[Nv12, I420], Rgb8, third, Antialias, "tile-wide-yuv"),
        (&[P010], Rgb8, third, Antialias, "scan-rows-p010"),
        (&[I420], Rgb8, uneven, Nearest, "memory-point-yuv"),
        (&[Rggb8], Rgb8, same, Bilinear, "memory-point-bayer"),
        (&[Nv12], Nv12, uneven, Bilinear, "yuv420-linear-nv12"),
        (&[Nv12], Nv12, (20, 11), Bilinear, "tile-narrow-nv12"),
        (&[R32f], Nv12, same, Bilinear, "yuv420-point-floats"),
        (&[Nv12, P010], Rgb8, uneven, Bilinear, "tile-narrow-any"),
    ];
    for (formats, to, size, filter, wanted) in cases {
        let from: Vec<_> = formats.iter().map(|&it| FrameDesc::new(it, 48, 24)).collect();
        assert_eq!(kernel(&from, to, size, filter), (wanted, false), "{formats:?} to {to}");
    }
}

#[test]
fn a_turned_frame_is_read_along_its_rows() {
    let turned = [FrameDesc::new(Nv12, 48, 24).orientation(Orientation::Transposed)];
    assert_eq!(kernel(&turned, Rgb8, (24, 48), Bilinear).0, "memory-turn-nv12");
    assert_eq!(kernel(&turned, Rgb8, (10, 20), Bilinear).0, "tile-narrow-nv12");
    assert_eq!(kernel(&turned, Rgb8, (10, 20), Antialias).0, "scan-rows-nv12");
}

#[test]
fn only_a_tiny_output_takes_two_launches() {
    let large = [FrameDesc::new(Rgb8, 3840, 2160)];
    for filter in [Antialias, Bicubic] {
        assert_eq!(kernel(&large, Rgb8, (224, 224), filter), ("scan-rows-rgb8", false));
        for side in [32, 1] {
            assert_eq!(kernel(&large, Rgb8, (side, side), filter), ("scan-rows-rgb8", true));
        }
    }
}
