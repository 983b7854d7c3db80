//! What only this project's bindings use. It is no part of the released API, and may change in any release.

pub mod buffer;
pub mod draw;
pub mod stream;
pub mod texture;
pub mod video;

pub use crate::kernel::Wants;
pub use crate::link::Mode;
pub use crate::owned::unstable::*;
pub use crate::save::PngKind;
pub use crate::save::replace::{abandon, replace};
pub use crate::source::{Pick, TimeSlice, check_rig};
#[cfg(all(windows, feature = "window", feature = "unstable-bindings"))]
pub use crate::window::{BackBuffer, Presenter};
use crate::{Captured, Device, Format, FrameSet, ImageSpec, Kernel, Result, Rig, Source};

/// The GPU whose memory `address` is in.
pub fn device_of(address: u64) -> Result<Device> {
    Device::cuda(crate::device::cuda::ordinal_of(address)?)
}

/// Has opening ask `is_interrupted` often while it waits for the desktop, and fail once that is so.
#[cfg(feature = "capture")]
pub fn interruptible(
    mut options: crate::SourceOptions,
    is_interrupted: fn() -> bool,
) -> crate::SourceOptions {
    options.interrupter = Some(is_interrupted);
    options
}

/// One slice of [`Source::next`] or [`Source::latest`].
pub fn take_frame(source: &mut Source, pick: Pick, slice: TimeSlice) -> Result<Captured> {
    source.wait(pick, slice)
}

/// One slice of [`Rig::next`] or [`Rig::latest`].
pub fn take_set(rig: &mut Rig, pick: Pick, slice: TimeSlice) -> Result<FrameSet> {
    rig.take(pick, slice)
}

/// A mode as [`Source::cameras`] would list it.
#[cfg(feature = "capture")]
pub fn camera_mode(
    (width, height): (u32, u32),
    format: Option<Format>,
    bits: Option<u8>,
    rate: Option<f64>,
) -> crate::CameraMode {
    crate::CameraMode { width, height, format, bits, rate }
}

/// The format that a spec names.
pub fn format_of(spec: &ImageSpec) -> Option<Format> {
    spec.format
}

/// What argument `index`, or each of its items, is taken as; `None` if the code does not say.
pub fn wants(kernel: &Kernel, index: usize) -> Option<Wants> {
    kernel.wants(index)
}

/// Has NVRTC looked for among these folders of Python packages, before anywhere else.
pub fn set_python_path(folders: Vec<std::path::PathBuf>) {
    *crate::error::lock(&crate::device::cuda::OWN_PACKAGES) = folders;
}

/// The transform that a binding has kept as these numbers. `desktop` is what `to_desktop` adds.
pub fn transform_of(
    homography: [[f64; 3]; 3],
    content: crate::Rect,
    desktop: (i32, i32),
) -> crate::Transform {
    crate::Transform::projective(crate::format::Projective(homography), content, desktop)
}

/// What a transform's `to_desktop` adds.
pub fn desktop_of(transform: &crate::Transform) -> (i32, i32) {
    transform.desktop_shift()
}
