//! `Convert`, and the one-line conversions that frames and textures share.

use gpuframe::held::{Exclusive, HeldFrame, Loan, Mode};
use gpuframe::{Device, FrameMut, ImageSpec, Spec, TensorSpec};
use pyo3::prelude::*;
use smallvec::SmallVec;

use crate::error::{Result, bail, ensure};
use crate::frame::{Frame, items};
use crate::image::Image;
use crate::link::Texture;
use crate::options::{Keywords, TensorOptions, image_spec};
use crate::source::FrameSet;
use crate::stream;
use crate::tensor::{Out, Tensor};
use crate::transform::Transform;
use crate::values::Object;
use crate::wait::lock;

/// One picture to read or write.
#[allow(clippy::large_enum_variant, reason = "a conversion must not allocate")]
pub enum Target {
    Frame(HeldFrame),
    Texture(Exclusive<gpuframe::Texture>, Device),
}

impl Target {
    /// A texture, a frame, or an array that can be written in place.
    pub fn of(value: &Object) -> Result<Self> {
        Self::with_copy(value, Some(false))
    }

    fn with_copy(value: &Object, copy: Option<bool>) -> Result<Self> {
        match value.cast::<Texture>() {
            Ok(texture) => Ok(texture.get().target()),
            Err(_) => Frame::of(value, copy).map(Self::Frame),
        }
    }

    fn device(&self) -> &Device {
        match self {
            Self::Frame(frame) => frame.device(),
            Self::Texture(_, device) => device,
        }
    }

    /// It may wait, so the GIL is not held.
    pub fn edit<T>(
        &self,
        work: impl FnOnce(&mut FrameMut) -> gpuframe::Result<T>,
    ) -> gpuframe::Result<T> {
        match self {
            Self::Frame(frame) => work(&mut frame.write()?.frame()),
            Self::Texture(texture, _) => texture.lock()?.edit(work),
        }
    }
}

/// The pictures of one conversion.
#[allow(clippy::large_enum_variant, reason = "a conversion must not allocate")]
pub enum Input {
    One(Target),
    Many(Vec<Target>),
    Set(gpuframe::FrameSet, Device),
}

impl Input {
    pub fn of_frame(frame: HeldFrame) -> Self {
        Self::One(Target::Frame(frame))
    }

    /// A texture, a frame or an array.
    pub fn one(value: &Object) -> Result<Self> {
        Target::with_copy(value, None).map(Self::One)
    }

    /// Also a list of those, or a rig's set.
    fn batch(value: &Object) -> Result<Self> {
        if value.is_instance_of::<Frame>() {
            return Self::one(value);
        } else if let Ok(set) = value.cast::<FrameSet>() {
            return Ok(set.get().input());
        }
        let Some(all) = items(value) else { return Self::one(value) };
        ensure!(!all.is_empty(), InvalidArgument, "the batch has 0 frames; give at least one");
        all.iter().map(|it| Target::with_copy(it, None)).collect::<Result<_>>().map(Self::Many)
    }

    fn device(&self) -> &Device {
        match self {
            Self::One(only) => only.device(),
            Self::Many(all) => all[0].device(),
            Self::Set(_, device) => device,
        }
    }

    /// Textures are lent in one hand-over. It may wait, so the GIL is not held.
    pub fn read<T>(
        &self,
        work: impl FnOnce(&[gpuframe::Frame]) -> gpuframe::Result<T>,
    ) -> gpuframe::Result<T> {
        let all = match self {
            Self::One(Target::Frame(frame)) => return work(&[frame.read()?.frame()]),
            Self::One(Target::Texture(texture, _)) => {
                return texture.lock()?.read(|it| work(&[*it]));
            }
            Self::Set(set, _) => return set.read(work),
            Self::Many(all) => all,
        };
        let textures = all.iter().filter_map(|it| match it {
            Target::Texture(texture, _) => Some((texture.clone(), Mode::Read, None)),
            Target::Frame(_) => None,
        });
        let textures: Vec<_> = textures.collect();
        let loan = (!textures.is_empty()).then(|| Loan::begin(&textures)).transpose()?;
        let done = {
            let mut lent = loan.iter().flat_map(Loan::frames);
            let frames = all.iter().filter_map(|it| match it {
                Target::Frame(frame) => Some(frame),
                Target::Texture(..) => lent.next(),
            });
            let readings = frames.map(HeldFrame::read).collect::<gpuframe::Result<Vec<_>>>()?;
            work(&readings.iter().map(|it| it.frame()).collect::<SmallVec<[_; 8]>>())?
        };
        loan.map_or(Ok(()), |loan| loan.end(true)).map(|()| done)
    }
}

/// Runs `work` with the plan on the caller's stream, if they gave one.
fn on<S: Spec + Clone, T>(
    plan: &gpuframe::Convert<S>,
    stream: Option<&Object>,
    device: &Device,
    work: impl FnOnce(&gpuframe::Convert<S>) -> Result<T>,
) -> Result<T> {
    match stream::optional(stream, device)? {
        Some(stream) => work(&plan.clone().on(&stream)),
        None => work(plan),
    }
}

fn run_tensor<'py>(
    py: Python<'py>,
    plan: &gpuframe::Convert<TensorSpec>,
    input: &Input,
    out: Option<Out<'py>>,
    stream: Option<&Object>,
) -> Result<Bound<'py, Tensor>> {
    on(plan, stream, input.device(), |plan| {
        let Some(out) = out else {
            return Tensor::wrap(
                py,
                py.detach(|| input.read(|frames| plan.run(frames)))?.into(),
                None,
            );
        };
        let (target, refilled) = (out.held()?, &out.tensor.get().refilled);
        let fill = |frames: &[gpuframe::Frame]| {
            let transforms = plan.run_into(frames, &mut target.write()?.view()?)?;
            *lock(refilled) = SmallVec::from_slice(&transforms);
            Ok(())
        };
        py.detach(|| input.read(fill))?;
        drop(target);
        Ok(out.tensor)
    })
}

fn run_image<'py>(
    py: Python<'py>,
    plan: &gpuframe::Convert<ImageSpec>,
    input: &Input,
    out: Option<&Object<'py>>,
    stream: Option<&Object>,
) -> Result<Bound<'py, Image>> {
    on(plan, stream, input.device(), |plan| {
        let Some(out) = out else {
            return Image::of(py, py.detach(|| input.read(|frames| plan.run(&frames[0])))?);
        };
        let target = Frame::of(out, Some(false))?;
        let fill =
            |frames: &[gpuframe::Frame]| plan.run_into(&frames[0], &mut target.write()?.frame());
        let transform = py.detach(|| input.read(fill))?;
        let Ok(image) = out.cast::<Image>() else { return Image::viewing(py, target, transform) };
        *lock(&image.get().transform) = transform;
        Ok(image.clone())
    })
}

pub fn to_tensor<'py>(
    py: Python<'py>,
    input: &Input,
    out: Option<&Object<'py>>,
    stream: Option<&Object>,
    options: TensorOptions,
) -> Result<Bound<'py, Tensor>> {
    let out = out.map(Tensor::of_out).transpose()?;
    let spec = options.for_making(out.as_ref().map(|it| it.tensor.get().element()));
    run_tensor(py, &gpuframe::Convert::new(spec)?, input, out, stream)
}

pub fn to_image<'py>(
    py: Python<'py>,
    input: &Input,
    format: Option<&Object>,
    out: Option<&Object<'py>>,
    stream: Option<&Object>,
    options: Option<&Keywords>,
) -> Result<Bound<'py, Image>> {
    run_image(py, &gpuframe::Convert::new(image_spec(format, options)?)?, input, out, stream)
}

pub fn copy_from(
    target: &Target,
    source: &Object,
    options: Option<&Keywords>,
) -> Result<Transform> {
    let (plan, mut input) =
        (gpuframe::Convert::new(image_spec(None, options)?)?, Input::one(source)?);
    let copy = || {
        // One context lends once at a time, and the two may not share one.
        if let (Input::One(Target::Texture(..)), Target::Texture(..)) = (&input, target) {
            let raw = ImageSpec::new().transfer(gpuframe::Transfer::Raw);
            input = Input::of_frame(input.read(|frames| frames[0].to_image(raw))?.into());
        }
        input.read(|frames| match target {
            Target::Texture(texture, _) => {
                gpuframe::held::copy_into(&mut *texture.lock()?, &frames[0], &plan)
            }
            Target::Frame(_) => target.edit(|to| plan.run_into(&frames[0], to)),
        })
    };
    Ok(Transform(source.py().detach(copy)?))
}

pub fn copy_from_tensor(
    target: &Target,
    tensor: &Object,
    options: Option<&Keywords>,
) -> Result<()> {
    let (py, held) = (tensor.py(), Tensor::of(tensor)?.get().held(tensor.py())?);
    let plan = gpuframe::Convert::new(TensorOptions::new(options)?.for_reading(held.shape()))?;
    Ok(py.detach(|| target.edit(|to| plan.run_back(&held.read()?.view(), to)))?)
}

/// A conversion to keep and run many times, each in one launch. With a `format` it makes images, and
/// else tensors.
///
/// The steps, in their order, for both:
///
///     crop            (x, y, width, height), upright
///     rotate          0, 90, 180 or 270, clockwise
///     flip            "horizontal" or "vertical"
///     nearest_chroma  True repeats subsampled chroma, as OpenCV does
///     transfer        "auto", "raw", "srgb-to-linear" or "linear-to-srgb"
///     size            (width, height)
///     fit             "stretch" (the default), "cover" or "letterbox"
///     filter          "nearest", "bilinear" (the default), "area", "antialias" or "bicubic"
///     pad             a grey or (r, g, b), from 0 to 255; 114 by default
///
/// For tensors:
///
///     dtype           uint8, uint16, float16, bfloat16 or float32 (the default)
///     layout          "chw" (the default) or "hwc", after the batch axis
///     channels        "rgb" (the default), "bgr", "rgba", "bgra" or "gray"
///     mean, std       of (x - mean) / std, where x runs from 0 to 1
///
/// For images: `format`, and the `color` of a new one.
#[pyclass(frozen, generic, module = "gpuframe")]
pub struct Convert(Plan);

enum Plan {
    Tensor(gpuframe::Convert<TensorSpec>),
    Image(gpuframe::Convert<ImageSpec>),
}

#[pymethods]
impl Convert {
    #[new]
    #[pyo3(signature = (format = None, **options))]
    fn new(format: Option<&Object>, options: Option<&Keywords>) -> Result<Self> {
        Ok(Self(match format {
            Some(_) => Plan::Image(gpuframe::Convert::new(image_spec(format, options)?)?),
            None => {
                Plan::Tensor(gpuframe::Convert::new(TensorOptions::new(options)?.for_making(None))?)
            }
        }))
    }

    /// Converts a frame, a texture or an array. To a tensor it also takes a list of them, of any formats
    /// and sizes, or a rig's set; textures then share one hand-over.
    ///
    /// `out` is filled, and the result is it or a view of it.
    #[pyo3(signature = (frames, *, out = None, stream = None))]
    fn run<'py>(
        &self,
        frames: &Object<'py>,
        out: Option<&Object<'py>>,
        stream: Option<&Object>,
    ) -> Result<Object<'py>> {
        let py = frames.py();
        Ok(match &self.0 {
            Plan::Image(plan) => run_image(py, plan, &Input::one(frames)?, out, stream)?.into_any(),
            Plan::Tensor(plan) => run_tensor(
                py,
                plan,
                &Input::batch(frames)?,
                out.map(Tensor::of_out).transpose()?,
                stream,
            )?
            .into_any(),
        })
    }

    /// The way back: writes a tensor of one item to where `run` would take it from in `target`.
    ///
    /// It undoes the normalisation, the fit, the turn and the crop, and leaves the rest alone.
    #[pyo3(signature = (tensor, target, *, stream = None))]
    fn run_back(&self, tensor: &Object, target: &Object, stream: Option<&Object>) -> Result<()> {
        let Plan::Tensor(plan) = &self.0 else {
            bail!(
                Unsupported,
                "only tensors go back, and this makes images; use the target's copy_from"
            );
        };
        let (py, target) = (tensor.py(), Target::of(target)?);
        let held = Tensor::of(tensor)?.get().held(py)?;
        on(plan, stream, target.device(), |plan| {
            Ok(py.detach(|| target.edit(|to| plan.run_back(&held.read()?.view(), to)))?)
        })
    }
}
