//! Conversions of frames to a tensor, and the way back.

use std::cell::{Cell, RefCell};
use std::iter::once;

use super::Convert;
use super::image::Fill;
use super::job::{Family, Job, Target};
use super::launch::Launch;
use super::pixels::Pixels;
use super::plan::{self, Geometry, Recolor, Sources, Tone};
use crate::error::{during, ensure};
use crate::format::{Model, check_batch};
use crate::memory::{Contents, Planes, in_order};
use crate::{
    Error, Frame, FrameDesc, FrameMut, Rect, Result, Stream, Tensor, TensorDesc, TensorSpec,
    TensorView, TensorViewMut, Transform, Transforms,
};

thread_local! {
    /// Kept between calls, so that a batch's jobs cost no allocation.
    static JOBS: Cell<Vec<Job>> = const { Cell::new(Vec::new()) };
    /// A loop often converts one buffer into another again and again, and planning is a third of its cost.
    static LAST: RefCell<Option<Planned>> = const { RefCell::new(None) };
}

/// The launch for one frame, with all that it was worked out from.
struct Planned {
    spec: TensorSpec,
    from: (FrameDesc, Rect, Planes),
    to: (TensorDesc, u64),
    launch: (Family, Job, Target),
    transform: Transform,
}

impl Convert<TensorSpec> {
    /// Converts frames of any formats and sizes into one new tensor on their device.
    pub fn run(&self, frames: &[Frame]) -> Result<Tensor> {
        during("Convert::run", || {
            check_batch(frames.len())?;
            let (spec, stream) = (&self.spec, self.stream(frames.iter().map(|f| f.access), None)?);
            let (width, height) = self.size_for(frames)?;
            let shape = [frames.len(), spec.channels.count(), height as usize, width as usize];
            let mut tensor = Tensor::unfilled(stream, spec.dtype, &spec.layout.arrange(shape))?;
            let transforms = self.fill(stream, frames, &mut tensor.view_mut())?;
            tensor.transforms = transforms;
            Ok(tensor)
        })
    }

    /// Converts into the caller's tensor, which has the spec's dtype, channels and size, and one
    /// item for each frame. For one frame it needs no batch axis.
    pub fn run_into(&self, frames: &[Frame], target: &mut TensorViewMut) -> Result<Transforms> {
        during("Convert::run_into", || {
            check_batch(frames.len())?;
            let (given, wanted) = (target.0.dtype(), self.spec.dtype);
            ensure!(
                given == wanted,
                WrongType,
                "the spec makes {wanted}, and the target holds {given}; make them agree"
            );
            self.fill(
                self.stream(frames.iter().map(|f| f.access), Some(target.0.access))?,
                frames,
                target,
            )
        })
    }

    /// The way back: writes a tensor of one item to where [`run`](Self::run) would take it from.
    ///
    /// It undoes the normalisation, the transfer, the fit, the turn and the crop, and leaves the
    /// rest of the frame alone. Any dtype will do; integers are not normalised. Integer targets
    /// are clamped and rounded. One channel is written as grey, and a tensor without alpha leaves
    /// the frame's alpha alone.
    pub fn run_back(&self, tensor: &TensorView, target: &mut FrameMut) -> Result<()> {
        during("Convert::run_back", || {
            let (spec, access) = (&self.spec, target.frame.access);
            let stream = self.stream(once(tensor.access), Some(access))?;
            let (mut from, mut to) =
                (Pixels::of_tensor(tensor, spec)?, Pixels::of_frame(&target.frame, true));
            self.check_shape(tensor, &from, 1)?;
            let Geometry { window, transform } =
                Geometry::new(&target.frame, &spec.steps, from.window.size())?;
            (from.window, to.window) = (from.window.crop(transform.content()), window);
            let (mean, std) =
                if from.codes.is_none() { spec.normalization() } else { ([0.0; 4], [1.0; 4]) };
            let colours = spec.channels.count().min(3);
            let (mean, std) = match from.model {
                Model::Gray => {
                    ensure!(
                        (1..colours).all(|c| (mean[c], std[c]) == (mean[0], std[0])),
                        InvalidArgument,
                        "the tensor has one channel, and the spec a mean or std for each of {}; \
                         write it back with one mean and one std",
                        spec.channels
                    );
                    ([mean[0]; 4], [std[0]; 4])
                }
                _ => (mean, std),
            };
            let fill = Fill {
                before: Recolor::per_channel(std, mean),
                tone: Tone::new(spec.steps.transfer, to.white_nits, None).reversed(),
                may_keep_alpha: target.contents != Contents::Undefined,
                ..Fill::new(from, to, Rect::whole(window.size()), &spec.steps)
            };
            fill.run(stream, (tensor.access, tensor.memory()), (access, target.memory()))
        })
    }

    fn size_for(&self, frames: &[Frame]) -> Result<(u32, u32)> {
        let steps = &self.spec.steps;
        if let Some(size) = steps.size {
            return Ok(size);
        }
        let size = |index| with_frame(frames, index, |frame| Geometry::natural_size(frame, steps));
        let (width, height) = size(0)?;
        for index in 1..frames.len() {
            let (w, h) = size(index)?;
            ensure!(
                (w, h) == (width, height),
                InvalidArgument,
                "frame 0 is {width}x{height} and frame {index} is {w}x{h}; give the spec a size"
            );
        }
        Ok((width, height))
    }

    fn check_shape(&self, view: &TensorView, pixels: &Pixels, items: usize) -> Result<()> {
        let (width, height) = self.spec.steps.size.unwrap_or(pixels.window.size());
        ensure!(
            pixels.items.0 == items && pixels.window.size() == (width, height),
            InvalidArgument,
            "read as {}, the shape {:?} is not {items} of {width}x{height}; give a view of that \
             many items, and a spec with the tensor's size and layout",
            self.spec.layout,
            view.shape()
        );
        Ok(())
    }

    fn fill(
        &self,
        stream: &Stream,
        frames: &[Frame],
        view: &mut TensorViewMut,
    ) -> Result<Transforms> {
        let mut jobs = JOBS.take();
        let mut transforms = Transforms(smallvec::SmallVec::with_capacity(frames.len()));
        jobs.clear();
        let (family, target) = match frames {
            [frame] => self.plan_one(frame, &view.0, &mut jobs, &mut transforms)?,
            _ => self.plan(frames, &view.0, &mut jobs, &mut transforms)?,
        };
        let launch = Launch { family, jobs: &mut jobs, target };
        in_order(stream, frames.iter().map(|frame| frame.access), Some(view.0.access), || {
            launch.run(stream, &|item| frames[item].memory(), view.memory())
        })?;
        JOBS.set(jobs);
        Ok(transforms)
    }

    /// As [`plan`](Self::plan), unless this thread's last was of the very same.
    fn plan_one(
        &self,
        frame: &Frame,
        view: &TensorView,
        jobs: &mut Vec<Job>,
        transforms: &mut Transforms,
    ) -> Result<(Family, Target)> {
        LAST.with_borrow_mut(|last| {
            let is_same = |it: &&Planned| {
                (it.to.1, &it.from.2) == (view.origin, &frame.planes)
                    && (&it.from.0, it.from.1) == (&frame.desc, frame.crop)
                    && (&it.spec, &it.to.0) == (&self.spec, &view.desc)
            };
            if let Some(Planned { launch, transform, .. }) = last.as_ref().filter(is_same) {
                jobs.push(launch.1);
                transforms.0.push(*transform);
                return Ok((launch.0, launch.2));
            }
            let (family, target) =
                self.plan(std::slice::from_ref(frame), view, jobs, transforms)?;
            *last = Some(Planned {
                spec: self.spec.clone(),
                from: (frame.desc, frame.crop, frame.planes),
                to: (view.desc.clone(), view.origin),
                launch: (family, jobs[0], target),
                transform: transforms[0],
            });
            Ok((family, target))
        })
    }

    /// Adds each frame's job and transform.
    fn plan(
        &self,
        frames: &[Frame],
        view: &TensorView,
        jobs: &mut Vec<Job>,
        transforms: &mut Transforms,
    ) -> Result<(Family, Target)> {
        let (spec, to) = (&self.spec, Pixels::of_tensor(view, &self.spec)?);
        self.check_shape(view, &to, frames.len())?;
        ensure!(
            to.model != Model::Gray || spec.channels.count() == 1,
            InvalidArgument,
            "the shape {:?} has one channel, and the spec says {}; make them agree",
            view.shape(),
            spec.channels
        );
        let mut family = Family::Point;
        for (index, frame) in frames.iter().enumerate() {
            let Geometry { window, transform } =
                with_frame(frames, index, |f| Geometry::new(f, &spec.steps, to.window.size()))?;
            let mut from = Pixels::of_frame(frame, false);
            from.window = window;
            let tone = Tone::new(spec.steps.transfer, from.white_nits, None);
            let (job, needs) =
                plan::job(from, &to, transform.content(), &spec.steps, &Recolor::NONE, tone);
            family = family.max(needs);
            jobs.push(job);
            transforms.0.push(transform);
        }
        let (mean, std) = spec.normalization();
        let normalize =
            Recolor::per_channel(std.map(f64::recip), [0, 1, 2, 3].map(|c| -mean[c] / std[c]));
        let all_gray = frames.iter().all(|frame| frame.format().is_gray());
        let sources = Sources { all_gray, stay_yuv: false, keep_alpha: false };
        Ok((family, plan::target(to, sources, spec.steps.pad, Tone::NONE, &normalize)))
    }
}

/// Runs `work` on one frame of a batch, saying in any error which frame it was.
fn with_frame<T>(frames: &[Frame], index: usize, work: impl Fn(&Frame) -> Result<T>) -> Result<T> {
    work(&frames[index]).map_err(|error| match frames.len() {
        1 => error,
        _ => Error::new(error.code(), format!("in frame {index}, {}", error.message())),
    })
}
