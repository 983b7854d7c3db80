//! The one fused conversion: frames to images and tensors, and back.
//!
//! `pixels` reduces every frame and tensor to one form, `plan` makes a `job` of each source, and
//! `launch` hands the jobs to the kernels in `cuda/` or to their CPU version in `cpu/`.

mod back;
mod cpu;
mod cuda;
pub mod draw;
#[cfg(feature = "unstable-emulation")]
#[allow(unsafe_code, reason = "follows a launch's addresses")]
pub(crate) mod emulation;
mod geometry;
mod image;
mod items;
mod job;
mod launch;
mod pixels;
mod plan;
mod shortcuts;
mod taps;
mod tensor;
mod warp;

#[cfg(feature = "capture")]
pub(crate) use image::copy_opaque;
pub(crate) use image::{InPlace, check_editable, check_writable, in_place};
pub use warp::Warp;

use std::borrow::Cow;

use crate::error::during;
use crate::memory::Access;
use crate::{ImageSpec, Result, Stream, TensorSpec};

#[cfg(all(test, feature = "capture"))]
pub(crate) fn all_modules() -> impl Iterator<Item = &'static crate::device::cuda::Module> {
    cuda::modules::all().chain(warp::all_modules())
}

/// The largest code of a frame's integer samples, and the step between codes.
pub(crate) fn codes_of(frame: &crate::Frame) -> Option<(u32, u32)> {
    pixels::Pixels::of_frame(frame, false).codes
}

/// A reusable conversion to images (with an [`ImageSpec`]) or tensors (with a [`TensorSpec`]).
///
/// Each run is one launch that reads the frames where they are, and the host does not wait for
/// it. (A tiny output, or a YUV one by a filter other than `bilinear`, can take more.) It runs on the
/// stream given to [`on`](Self::on), else on the target's or a frame's if that was given one, else
/// where the last frame of the same texture or source was used, else on the device's own.
///
/// ```
/// use gpuframe::{Convert, Format, Frame, FrameDesc, Rect, TensorSpec};
///
/// let pixels = vec![128u8; 1280 * 720 * 3 / 2];
/// let frame = Frame::from_host(&pixels, FrameDesc::new(Format::Nv12, 1280, 720))?;
/// let faces = [frame.crop(Rect::new(10, 20, 90, 120))?, frame.crop(Rect::new(700, 64, 200, 200))?];
///
/// let convert = Convert::new(TensorSpec::letterbox(112, 112).f16())?;
/// let batch = convert.run(&faces)?;
/// assert_eq!(batch.shape(), [2, 3, 112, 112]);
/// assert_eq!(batch.transforms()[1].map_point([56.0, 56.0]), [800.0, 164.0]);
/// # Ok::<(), gpuframe::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Convert<S: Spec> {
    spec: S,
    stream: Option<Stream>,
}

/// What a [`Convert`] can be made from: an [`ImageSpec`] or a [`TensorSpec`].
pub trait Spec: sealed::Spec {}

impl Spec for ImageSpec {}
impl Spec for TensorSpec {}

mod sealed {
    use crate::{ImageSpec, Result, TensorSpec};

    pub trait Spec {
        fn validate(&self) -> Result<()>;
    }

    impl Spec for ImageSpec {
        fn validate(&self) -> Result<()> {
            self.steps.check()?;
            self.color.map_or(Ok(()), |color| color.check())
        }
    }

    impl Spec for TensorSpec {
        fn validate(&self) -> Result<()> {
            self.check()
        }
    }
}

impl<S: Spec> Convert<S> {
    /// Checks the spec.
    pub fn new(spec: S) -> Result<Self> {
        during("Convert::new", || spec.validate())?;
        Ok(Self { spec, stream: None })
    }

    /// Runs on `stream` from now on.
    #[must_use]
    pub fn on(self, stream: &Stream) -> Self {
        Self { stream: Some(stream.clone()), ..self }
    }

    /// The spec that it was made from.
    pub fn spec(&self) -> &S {
        &self.spec
    }

    pub(crate) fn given_stream(&self) -> Option<&Stream> {
        self.stream.as_ref()
    }

    /// The stream to run on, once every source and the target are known to be on its device.
    fn stream<'a>(
        &'a self,
        sources: impl Iterator<Item = Access<'a>> + Clone,
        target: Option<Access<'a>>,
    ) -> Result<Cow<'a, Stream>> {
        let mut all = target.into_iter().chain(sources.clone());
        let first = sources.clone().next().expect("a batch is not empty");
        let own = target.unwrap_or(first).stream;
        let chosen = self.stream.as_ref().or_else(|| all.find_map(|access| access.stream.chosen()));
        // A texture's own pixels stay on the stream of their loan.
        let learnt = || first.usage().and(first.last_consumer())?.pinned(first.device());
        let stream = match chosen {
            Some(stream) => Cow::Borrowed(stream),
            None if target.is_some_and(|target| target.usage().is_none()) => Cow::Borrowed(own),
            None => learnt().map_or(Cow::Borrowed(own), Cow::Owned),
        };
        sources
            .into_iter()
            .try_for_each(|source| stream.check_device("a source", source.device()))?;
        target.map_or(Ok(()), |target| stream.check_device("the target", target.device()))?;
        Ok(stream)
    }
}
