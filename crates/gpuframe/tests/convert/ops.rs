//! The operations that work in place.

use gpuframe::{DType, Device, ErrorCode, Format, FrameDesc, FrameMut, Result, ops};
use gpuframe_testkit::FORMATS;

use crate::harness::{Outcome, Placed, for_seeds, on_each_device};
use crate::known::{assert_refused, upload};
use crate::model::{Grid, Picture, Stored, compare, encode_srgb};
use crate::random::{self, nth};
use crate::trial::{described, same};

type Op = fn(&mut FrameMut) -> Result<()>;

/// Checks that `op` leaves `wanted` in the frame, with or without its `alpha`, and changes nothing else.
pub fn becomes(
    device: &Device,
    frame: &Stored,
    op: impl FnOnce(&mut FrameMut) -> Result<()>,
    wanted: &Picture,
    alpha: bool,
) -> Outcome {
    described((frame, &"an operation", &"itself"), || {
        let mut placed = Placed::new(device, frame);
        placed.edit(op)?;
        Ok(compare(
            &frame.bytes,
            &placed.bytes()?,
            &frame.written(&frame.places(), wanted, alpha, [true; 2]),
        )?)
    })
}

fn changes(
    device: &Device,
    frame: &Stored,
    op: Op,
    change: impl Fn([f64; 4]) -> [f64; 4],
) -> Outcome {
    becomes(device, frame, op, &frame.places().map(|at| change(frame.pixel(at, [true; 2]))), false)
}

/// The upright picture as a kernel sees it: YUV becomes RGB that is within its gamut.
pub fn colours(frame: &Stored) -> Picture {
    let seen = |value: f64| if frame.yuv().is_some() { value.clamp(0.0, 1.0) } else { value };
    frame.places().map(|at| frame.pixel(at, [true; 2]).map(seen))
}

/// The same, with scRGB as a screen shows it; and the stored value of white.
fn on_screen(frame: &Stored) -> (Picture, f64) {
    let shown = |value: f64| frame.white().map_or(value, |white| encode_srgb(value / white));
    (colours(frame).map(|pixel| pixel.map(shown)), frame.white().unwrap_or(1.0))
}

/// Past an edge, the picture is mirrored about its last pixel.
fn mirrored(picture: &Picture, x: i64, y: i64) -> [f64; 4] {
    let fold = |mut at: i64, side: u32| {
        let last = i64::from(side) - 1;
        while last > 0 && !(0..=last).contains(&at) {
            at = if at < 0 { -at } else { 2 * last - at };
        }
        at.clamp(0, last) as u32
    };
    picture.at(fold(x, picture.size().0), fold(y, picture.size().1))
}

/// Correlates with one list of weights along x, and another along y.
fn filtered(picture: &Picture, across: &[f64], down: &[f64]) -> Picture {
    let pass = |picture: &Picture, weights: &[f64], (dx, dy): (i64, i64)| {
        Grid::new(picture.size(), |x, y| {
            (-(weights.len() as i64) / 2..).zip(weights).fold([0.0; 4], |sum, (tap, weight)| {
                let pixel = mirrored(picture, i64::from(x) + tap * dx, i64::from(y) + tap * dy);
                std::array::from_fn(|c| sum[c] + weight * pixel[c])
            })
        })
    };
    pass(&pass(picture, across, (1, 0)), down, (0, 1))
}

fn luma([red, green, blue, _]: [f64; 4]) -> f64 {
    0.299 * red + 0.587 * green + 0.114 * blue
}

/// The first of each format is large enough for threads, which must not read what others write.
pub fn frame_for(rng: &mut fastrand::Rng, seed: usize) -> Stored {
    let size = if seed < FORMATS.len() { (290, 231) } else { random::size(rng) };
    random::frame(rng, nth(FORMATS, seed), size)
}

#[test]
fn invert_takes_each_colour_from_white_in_every_format() {
    for_seeds(220, |device, rng, seed| {
        let frame = frame_for(rng, seed);
        let white = frame.white().unwrap_or(1.0);
        changes(device, &frame, ops::invert, |pixel| pixel.map(|value| white - value))
    });
}

#[test]
fn swap_rb_exchanges_red_and_blue_in_every_format() {
    for_seeds(220, |device, rng, seed| {
        changes(device, &frame_for(rng, seed), ops::swap_rb, |[r, g, b, a]| [b, g, r, a])
    });
}

#[test]
fn doing_either_twice_restores_integer_rgb_exactly() {
    use Format::*;
    let formats = [Gray8, Gray16, Rgb8, Bgr8, Rgba8, Bgra8, Rgb10a2, Rgba16];
    for_seeds(32, |device, rng, seed| {
        let frame = random::frame(rng, nth(&formats, seed), (35, 21));
        let (name, op) = nth(&[("invert", ops::invert as Op), ("swap_rb", ops::swap_rb)], seed / 8);
        described((&frame, &name, &"itself"), || {
            let mut placed = Placed::new(device, &frame);
            placed.edit(|frame| op(frame).and_then(|()| op(frame)))?;
            let changed = placed.bytes()?.iter().zip(&frame.bytes).position(|(a, b)| a != b);
            Ok(same("the first changed byte", changed, None)?)
        })
    });
}

#[test]
fn inverted_bytes_are_255_less_themselves() {
    on_each_device(|device| {
        let data = [40u8, 20, 7, 255, 0, 255, 128, 9];
        let mut image = upload(device, &data, FrameDesc::new(Format::Rgba8, 2, 1));
        ops::invert(&mut image.frame_mut()).unwrap();
        let got = image.frame().to_vec::<u8>().unwrap();
        assert_eq!(got, [215, 235, 248, 255, 255, 0, 127, 9], "on {device}");
    });
}

#[test]
fn gray_gives_each_channel_the_luma() {
    for_seeds(88, |device, rng, seed| {
        changes(device, &frame_for(rng, seed), ops::gray, |pixel| [luma(pixel); 4])
    });
}

#[test]
fn threshold_parts_each_channel_at_the_level() {
    for_seeds(132, |device, rng, seed| {
        let frame = frame_for(rng, seed + FORMATS.len());
        let (picture, white) = on_screen(&frame);
        // Rounding must not decide on which side a value is.
        let is_clear =
            |level: &f64| picture.cells.as_flattened().iter().all(|it| (it - level).abs() > 3e-5);
        let level = std::iter::repeat_with(|| rng.f64()).find(is_clear).unwrap();
        let wanted = picture.map(|pixel| pixel.map(|value| white * f64::from(value > level)));
        becomes(device, &frame, |it| ops::threshold(it, 255.0 * level as f32), &wanted, false)
    });
}

#[test]
fn a_value_at_the_level_is_not_above_it() {
    on_each_device(|device| {
        let ramp: Vec<u8> = (0..=255).collect();
        for level in 0..=255 {
            let mut image = upload(device, &ramp, FrameDesc::new(Format::Gray8, 256, 1));
            ops::threshold(&mut image.frame_mut(), level.into()).unwrap();
            let wanted = ramp.iter().map(|&it| if it > level { 255 } else { 0 });
            assert!(wanted.eq(image.frame().to_vec::<u8>().unwrap()), "{level} on {device}");
        }
    });
}

/// Otsu's level, by its definition: the least variance within the two classes.
fn variance_within(counts: &[u32; 256], level: usize) -> f64 {
    let squares = |levels: std::ops::Range<usize>| {
        let sum = |f: &dyn Fn(f64) -> f64| {
            levels.clone().map(|it| f64::from(counts[it]) * f(it as f64)).sum::<f64>()
        };
        let mean = sum(&|it| it) / sum(&|_| 1.0).max(1.0);
        sum(&|it| (it - mean).powi(2))
    };
    squares(0..level + 1) + squares(level + 1..256)
}

#[test]
fn the_histogram_counts_grey_levels_and_otsu_parts_them_best() {
    for_seeds(132, |device, rng, seed| {
        let frame = frame_for(rng, seed);
        let (picture, full) = on_screen(&frame);
        let grays = picture.map(|pixel| 255.0 * luma(pixel.map(|it| it.clamp(0.0, 1.0))));
        described((&frame, &"otsu", &"itself"), || {
            let mut placed = Placed::new(device, &frame);
            let histogram = ops::histogram(&placed.frame()?)?;
            let (counts, level) = (histogram.counts()?, histogram.otsu_level()?);
            // Channels are rounded to 8 bits first, and their sum again.
            let below =
                |limit: f64| grays.cells.iter().filter(|&&gray| gray <= limit).count() as u32;
            for top in 0..256 {
                let (sum, limit) = (counts[..=top].iter().sum(), top as f64);
                same(
                    format!("the count up to {top}, {sum}"),
                    (below(limit - 0.02)..=below(limit + 1.02)).contains(&sum),
                    true,
                )?;
            }
            let least = (0..256).map(|it| variance_within(&counts, it)).fold(f64::MAX, f64::min);
            same(
                format!("whether {level} is best"),
                variance_within(&counts, level.into()) <= least * (1.0 + 1e-9),
                true,
            )?;

            placed.edit(ops::otsu)?;
            let (mut after, places) = (frame.clone(), frame.places());
            after.bytes = placed.bytes()?;
            let whites = places.map(|at| after.pixel(at, [true; 2])[1] > 0.5);
            let count = whites.cells.iter().filter(|&&white| white).count() as u32;
            same("the white pixels", count, counts[usize::from(level) + 1..].iter().sum())?;
            let mut sides = whites
                .cells
                .iter()
                .zip(&grays.cells)
                .map(|(&white, gray)| (white, gray - f64::from(level) - 0.5));
            same(
                "a pixel on the wrong side",
                sides.find(|&(white, over)| over.abs() > 0.52 && white != (over > 0.0)),
                None,
            )?;
            let wanted = whites.map(|white| [full * f64::from(white); 4]);
            Ok(compare(
                &frame.bytes,
                &after.bytes,
                &frame.written(&places, &wanted, false, [true; 2]),
            )?)
        })
    });
}

#[test]
fn blur_is_a_gaussian_of_opencvs_size_mirrored_at_the_edges() {
    for_seeds(132, |device, rng, seed| {
        let frame = frame_for(rng, seed);
        let sigma = if seed < FORMATS.len() {
            0.7
        } else {
            random::pick(rng, &[0.05, 0.5, 1.0, 1.7, 4.2, 13.0])
        };
        let is_bytes = frame.yuv().is_none() && frame.desc.format.dtype() == Some(DType::U8);
        let radius = ((sigma * if is_bytes { 6.0 } else { 8.0_f64 } + 1.0).round() as i32 | 1) / 2;
        let bell = (-radius..=radius).map(|at| (-f64::from(at * at) / (2.0 * sigma * sigma)).exp());
        let mut weights: Vec<_> = bell.clone().map(|it| it / bell.clone().sum::<f64>()).collect();
        if is_bytes {
            // OpenCV rounds the running sum to 256ths.
            let sums =
                (0..=weights.len()).map(|n| (256.0 * weights[..n].iter().sum::<f64>()).round());
            weights =
                sums.collect::<Vec<_>>().windows(2).map(|it| (it[1] - it[0]) / 256.0).collect();
        }
        let wanted = filtered(&colours(&frame), &weights, &weights);
        becomes(device, &frame, |it| ops::blur(it, sigma as f32), &wanted, false)
    });
}

#[test]
fn sobel_is_the_length_of_the_gradient() {
    for_seeds(132, |device, rng, seed| {
        let frame = frame_for(rng, seed);
        let (picture, slope, mean) = (colours(&frame), [-1.0, 0.0, 1.0], [1.0, 2.0, 1.0]);
        let (across, down) = (filtered(&picture, &slope, &mean), filtered(&picture, &mean, &slope));
        let most = if frame.yuv().is_some() { 1.0 } else { f64::MAX };
        let wanted = Grid::new(picture.size(), |x, y| {
            std::array::from_fn(|c| across.at(x, y)[c].hypot(down.at(x, y)[c]).min(most))
        });
        becomes(device, &frame, ops::sobel, &wanted, false)
    });
}

#[test]
fn a_senseless_sigma_or_level_is_refused() {
    on_each_device(|device| {
        let mut image = upload(device, &[1_u8, 200], FrameDesc::new(Format::Gray8, 2, 1));
        for sigma in [0.0, -1.0, f32::NAN] {
            assert_refused(
                ops::blur(&mut image.frame_mut(), sigma),
                ErrorCode::InvalidArgument,
                &[&sigma.to_string()],
            );
        }
        assert_refused(
            ops::blur(&mut image.frame_mut(), 251.0),
            ErrorCode::LimitExceeded,
            &["251", "250"],
        );
        assert_refused(
            ops::threshold(&mut image.frame_mut(), f32::NAN),
            ErrorCode::InvalidArgument,
            &["NaN"],
        );
        assert_eq!(image.frame().to_vec::<u8>().unwrap(), [1, 200]);
    });
}
