//! A few operations that change a frame in place, on either device and in any format.
//!
//! They match OpenCV's on 8-bit pictures, run on the frame's stream, and leave alpha alone. The host
//! waits for none of them.

mod blur;
pub(crate) mod cpu;
#[cfg(all(test, feature = "capture"))]
#[allow(unsafe_code, reason = "places frames in memory of its own")]
mod every_kernel;
mod histogram;
pub(crate) mod job;
mod rows;
#[cfg(feature = "capture")]
pub(crate) mod sprite;

use std::iter::{empty, once};

pub use histogram::Histogram;
use job::{Job, Op};

use crate::convert::{InPlace, in_place};
use crate::device::cpu::Memory;
use crate::error::{during, ensure};
use crate::kernel::view::{View, as_stored, copy_of, editing, reading};
use crate::memory::in_order;
use crate::{DType, Format, Frame, FrameMut, Image, Result};

/// The widest [`blur`].
pub const MAX_SIGMA: f32 = 250.0;

/// Turns each colour into white less that colour: 255 - x for bytes, 1 - x for floats, and the
/// white level less x for scRGB.
pub fn invert(frame: &mut FrameMut) -> Result<()> {
    during("ops::invert", || in_place(frame, InPlace::Invert))
}

/// Exchanges red and blue. Grey stays as it is.
pub fn swap_rb(frame: &mut FrameMut) -> Result<()> {
    during("ops::swap_rb", || in_place(frame, InPlace::SwapRedAndBlue))
}

/// Sets each channel to 0.299 R + 0.587 G + 0.114 B. For one channel, convert to a grey format.
pub fn gray(frame: &mut FrameMut) -> Result<()> {
    during("ops::gray", || {
        if frame.format().is_gray() { Ok(()) } else { in_place(frame, InPlace::Gray) }
    })
}

/// Makes each channel white where it is above `level`, and black elsewhere: `THRESH_BINARY`. The level
/// is from 0 to 255 whatever the format, so for floats 255 stands for 1.
pub fn threshold(frame: &mut FrameMut, level: f32) -> Result<()> {
    during("ops::threshold", || {
        ensure!(level.is_finite(), InvalidArgument, "the level is {level}; give one from 0 to 255");
        editing_as_seen(frame, |frame| {
            let level = f64::from(level);
            let between_codes = |most: f64| ((level * most / 255.0).floor() + 0.5) / most;
            let level = match frame.format().dtype() {
                Some(DType::U8) => between_codes(255.0),
                Some(DType::U16) => between_codes(65535.0),
                None => between_codes(1023.0),
                Some(_) => level / 255.0,
            };
            binarise(frame, level as f32, None)
        })
    })
}

/// Counts the picture's grey levels, as `cvtColor` and `calcHist` would of its 8-bit RGB.
pub fn histogram(frame: &Frame) -> Result<Histogram> {
    during("ops::histogram", || match as_seen(frame)? {
        Some(copy) => Histogram::of(&copy.frame().on(frame.stream())?),
        None => reading(frame, Histogram::of),
    })
}

/// Makes the picture black and white, at the grey level that Otsu's method finds: `THRESH_OTSU`.
pub fn otsu(frame: &mut FrameMut) -> Result<()> {
    during("ops::otsu", || {
        let _current = frame.stream().device().enter()?;
        editing_as_seen(frame, |frame| {
            let histogram = Histogram::of(&frame.frame)?;
            binarise(frame, 0.0, Some(&histogram))
        })
    })
}

/// Levels are those of the screen, so HDR is brought to them in a copy.
fn as_seen(frame: &Frame) -> Result<Option<Image>> {
    let is_hdr = frame.desc.color.light(frame.format().is_yuv()).is_some();
    let format = if frame.format().is_gray() { Format::R32f } else { Format::Rgba32f };
    is_hdr.then(|| frame.to_image(format)).transpose()
}

fn editing_as_seen(
    frame: &mut FrameMut,
    work: impl FnOnce(&mut FrameMut) -> Result<()>,
) -> Result<()> {
    let Some(mut copy) = as_seen(&frame.frame)? else { return editing(frame, work) };
    work(&mut copy.frame_mut().on(frame.stream())?)?;
    frame.copy_from(&copy.frame())
}

fn binarise(frame: &mut FrameMut, level: f32, histogram: Option<&Histogram>) -> Result<()> {
    let stream = frame.stream();
    let access = frame.frame.access;
    let view = View::stored(&frame.frame)?;
    let job = Job { level, ..Job::new(view, view) };
    let Some(table) = histogram.map(|it| it.0.view()) else {
        return in_order(stream, empty(), Some(access), || {
            job.run(Op::Threshold, stream, [frame.memory(); 3])
        });
    };
    in_order(stream, once(table.access), Some(access), || {
        Job { table: table.origin, ..job }.run(
            Op::Threshold,
            stream,
            [Memory::default(), frame.memory(), table.memory()],
        )
    })
}

/// Multiplies the colours of an RGBA8 or BGRA8 image by its alpha.
#[cfg(any(
    all(windows, feature = "window", feature = "unstable-bindings"),
    all(test, feature = "capture")
))]
pub(crate) fn premultiply(frame: &mut FrameMut) -> Result<()> {
    let stream = frame.stream();
    let access = frame.frame.access;
    let view = View::stored(&frame.frame)?;
    in_order(stream, empty(), Some(access), || {
        Job::new(view, view).run(Op::Premultiply, stream, [frame.memory(); 3])
    })
}

/// `GaussianBlur` with this standard deviation in pixels, the size that OpenCV works out from it,
/// and `BORDER_REFLECT_101`.
pub fn blur(frame: &mut FrameMut, sigma: f32) -> Result<()> {
    during("ops::blur", || {
        ensure!(sigma > 0.0, InvalidArgument, "a sigma of {sigma} is no width; give one above 0");
        ensure!(
            sigma <= MAX_SIGMA,
            LimitExceeded,
            "a sigma of {sigma} is too wide; keep within {MAX_SIGMA}, or blur a smaller copy"
        );
        let _current = frame.stream().device().enter()?;
        editing(frame, |frame| blur::run(frame, sigma))
    })
}

/// Sets each channel to the `magnitude` of its two 3x3 `Sobel` gradients, with `BORDER_REFLECT_101`.
/// Integers saturate.
pub fn sobel(frame: &mut FrameMut) -> Result<()> {
    during("ops::sobel", || {
        editing(frame, |frame| {
            let stream = frame.stream();
            let access = frame.frame.access;
            let before = copy_of(&as_stored(&frame.frame))?;
            let before = before.frame();
            let to = View::stored(&frame.frame)?;
            let job = Job::new(View::stored(&before)?, to);
            in_order(stream, once(before.access), Some(access), || {
                job.run(Op::Sobel, stream, [before.memory(), frame.memory(), Memory::default()])
            })
        })
    })
}
