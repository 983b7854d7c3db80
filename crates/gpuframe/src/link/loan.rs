//! The hand-over: textures go to the device, are lent, and come back.

use std::sync::{Arc, MutexGuard};

use smallvec::SmallVec;

use super::context::closed;
use super::texture::Facts;
use super::{Carrier, Context, Lending, Link, Texture};
use crate::device::cuda::{Queue, Registration};
use crate::error::{bail, ensure, lock};
use crate::format::MAX_PLANES;
use crate::memory::{Access, Contents, Planes, Staging};
use crate::{Frame, FrameDesc, FrameMut, Image, Plane, Result, Stream};

/// Up to this many textures in a hand-over cost no allocation.
pub(super) type Few<T> = SmallVec<[T; 8]>;

/// What a texture is lent for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As [`Texture::read`].
    Read,
    /// As [`Texture::write`].
    Write,
    /// As [`Texture::edit`].
    Edit,
}

impl Mode {
    /// What the lent frame holds; `None` if it cannot be written.
    pub(crate) fn contents(self) -> Option<Contents> {
        match self {
            Self::Read => None,
            Self::Write => Some(Contents::Undefined),
            Self::Edit => Some(Contents::Texture),
        }
    }
}

/// A link, and what its loans keep between frames.
pub(super) struct Slot {
    link: Box<dyn Link>,
    /// Where the pixels of a carrier that CUDA cannot reach wait: on the host, and on a GPU.
    staging: Option<Staging>,
    image: Option<Image>,
    /// Where the pixels of any other are.
    planes: Planes,
    /// Between [`begin_apart`] and [`end_apart`], when no lock says so.
    pub is_lent: bool,
}

impl Slot {
    pub fn new(link: Box<dyn Link>) -> Self {
        Self { link, staging: None, image: None, planes: [Plane::NONE; MAX_PLANES], is_lent: false }
    }

    pub fn link_as<L: Link>(&mut self) -> Option<&mut L> {
        (&mut *self.link as &mut dyn std::any::Any).downcast_mut()
    }

    /// Brings `facts` up to date with a refreshed link, and drops what no longer fits it.
    pub fn report(&mut self, facts: &mut Facts) {
        if !facts.describe(self.link.carrier()) {
            (self.staging, self.image) = (None, None);
            *facts = Facts::of(self.link.carrier());
        }
    }

    /// Brings a pulled carrier to the stream's device.
    fn fill(&mut self, mode: Mode, stream: &Stream) -> Result<()> {
        let carrier = self.link.carrier();
        if !carrier.goes_through_host() {
            self.planes = carrier.imported.unwrap_or(self.planes);
            return Ok(());
        }
        let desc = &carrier.desc;
        let staging = match &mut self.staging {
            Some(staging) => staging,
            none => none.insert(Staging::new(stream, *desc)?),
        };
        if self.image.is_none() && stream.device().is_cuda() {
            self.image = Some(Image::unfilled(stream, *desc)?);
        }
        if mode == Mode::Write {
            return Ok(());
        }
        self.link.read_back(&mut staging.image()?.frame_mut())?;
        self.image.as_mut().map_or(Ok(()), |image| staging.send(stream, image))
    }

    /// The reverse of `fill`.
    fn empty(&mut self, mode: Mode, stream: &Stream) -> Result<()> {
        if let Some(staging) = &mut self.staging {
            self.image.as_ref().map_or(Ok(()), |image| staging.fetch(stream, &image.frame()))?;
            self.link.upload(&staging.image()?.frame())?;
        }
        self.link.push(mode == Mode::Edit)
    }

    fn frame<'a>(&'a mut self, stream: &'a Stream) -> Result<Frame<'a>> {
        match (&self.image, &mut self.staging) {
            (Some(image), _) => image.frame().on(stream),
            (None, Some(staging)) => staging.image()?.frame().on(stream),
            // SAFETY: the planes were checked against the description, and stay mapped until the
            // loan ends, which the borrow of `self` holds off.
            (None, None) => Ok(unsafe {
                Frame::new(self.link.carrier().desc, self.planes, Access::lent(stream))
            }),
        }
    }
}

/// The planes of mapped registrations.
fn mapped_planes(
    registrations: &mut [Registration],
    desc: &FrameDesc,
    queue: &Arc<Queue>,
    writing: bool,
) -> Result<Planes> {
    let mut planes = [Plane::NONE; MAX_PLANES];
    for (index, registration) in registrations.iter_mut().enumerate() {
        let view = registration.mapped(queue)?;
        if writing {
            view.add_surface()?;
        }
        planes[index] = Plane::from_array(view, desc, index)?;
    }
    Ok(planes)
}

/// Maps new registrations once, so that a refusal comes while another route can still be taken.
/// Call it inside [`Api::enter`](super::Api::enter).
pub(super) fn try_out(
    registrations: &mut [Registration],
    desc: &FrameDesc,
    queue: &Arc<Queue>,
) -> Result<()> {
    try_reading(registrations, desc, queue)?
}

/// As [`try_out`], but a refusal that concerns only writing is the inner result.
pub(super) fn try_reading(
    registrations: &mut [Registration],
    desc: &FrameDesc,
    queue: &Arc<Queue>,
) -> Result<Result<()>> {
    let resources: Few<_> =
        registrations.iter().map(|registration| registration.resource).collect();
    registrations.iter_mut().try_for_each(Registration::unmap_late)?;
    // SAFETY: the registrations are live, and their API is usable.
    unsafe { queue.map(&resources)? };
    let writable = mapped_planes(registrations, desc, queue, false).and_then(|_| {
        registrations.iter_mut().enumerate().try_fold(Ok(()), |writable, (plane, registration)| {
            let view = registration.mapped(queue)?;
            let size = (view.width * view.texel_bytes, view.height);
            let fits = size == desc.format.plane_size(plane, desc.width, desc.height);
            ensure!(fits, Unsupported, "its CUDA array has {} rows of {} bytes", size.1, size.0);
            Ok(writable.and_then(|()| view.add_surface()))
        })
    });
    // SAFETY: as above.
    let unmapped = unsafe { queue.unmap(&resources) };
    registrations.iter_mut().for_each(|registration| registration.is_mapped = unmapped.is_err());
    unmapped.and(writable)
}

struct Lent<'t> {
    slot: MutexGuard<'t, Option<Slot>>,
    facts: &'t mut Facts,
    mode: Mode,
}

/// Textures between their begin and their end. Dropping it ends it, so a panic hands them back.
struct Loan<'t> {
    context: &'t Context,
    stream: &'t Stream,
    textures: Few<Lent<'t>>,
    open: bool,
    /// Whether [`Api::lend`](super::Api::lend) was called.
    lent: bool,
}

impl Loan<'_> {
    fn slots(&mut self) -> impl Iterator<Item = (&mut Slot, Mode)> {
        self.textures.iter_mut().filter_map(|lent| Some((lent.slot.as_mut()?, lent.mode)))
    }

    fn links(&mut self) -> Few<Lending<'_>> {
        self.slots().map(|(slot, mode)| (&mut *slot.link as &mut dyn Link, mode)).collect()
    }

    fn begin(&mut self) -> Result<()> {
        let _current = self.stream.device().enter()?;
        self.stream.refuse_capture("a texture's hand-over")?;
        for Lent { slot, facts, mode } in &mut self.textures {
            let slot = slot.as_mut().ok_or_else(closed)?;
            slot.link.refresh()?;
            slot.report(facts);
            if *mode != Mode::Read && facts.route.write.is_none() {
                bail!(
                    ReadOnly,
                    "the texture cannot be written ({}); write to one of another format",
                    facts.route.reasons.join("; ")
                );
            }
        }
        // What the last loan could not unmap gets one more try.
        self.registrations().try_for_each(Registration::unmap_late)?;
        for (slot, mode) in self.slots().filter(|(_, mode)| *mode != Mode::Write) {
            slot.link.pull(mode == Mode::Edit)?;
        }
        let (context, stream) = (self.context, self.stream);
        self.lent = true;
        context.api().lend(&mut self.links(), stream)?;
        self.slots().try_for_each(|(slot, mode)| slot.fill(mode, stream))?;
        self.set_mapped(true)?;
        let Some(queue) = stream.queue() else { return Ok(()) };
        self.slots().try_for_each(|(slot, mode)| {
            let Carrier { desc, registrations, .. } = slot.link.carrier();
            if !registrations.is_empty() {
                slot.planes = mapped_planes(registrations, desc, queue, mode != Mode::Read)?;
            }
            Ok(())
        })
    }

    /// Only for refreshed links.
    fn registrations(&mut self) -> impl Iterator<Item = &mut Registration> {
        self.slots().flat_map(|(slot, _)| &mut slot.link.carrier().registrations)
    }

    fn set_mapped(&mut self, mapped: bool) -> Result<()> {
        let others = self.registrations().filter(|it| it.is_mapped != mapped);
        let resources: Few<_> = others.map(|it| it.resource).collect();
        if let Some(queue) = self.stream.queue().filter(|_| !resources.is_empty()) {
            // SAFETY: the registrations are live, and we are inside `enter`.
            unsafe { if mapped { queue.map(&resources)? } else { queue.unmap(&resources)? } };
        }
        self.registrations().for_each(|registration| registration.is_mapped = mapped);
        Ok(())
    }

    /// With `keep`, changes reach the textures; without, only those made in place have.
    fn end(&mut self, keep: bool) -> Result<()> {
        let (context, stream) = (self.context, self.stream);
        self.open = false;
        context.enter(|| {
            let mut outcome = if self.lent { self.set_mapped(false) } else { Ok(()) };
            let keep = keep && outcome.is_ok();
            for Lent { slot, mode, .. } in &mut self.textures {
                let Some(slot) = slot.as_mut().filter(|_| keep && *mode != Mode::Read) else {
                    *mode = Mode::Read;
                    continue;
                };
                // One texture's failure must not cost the others their changes.
                outcome =
                    outcome.and(slot.empty(*mode, stream).inspect_err(|_| *mode = Mode::Read));
            }
            if self.lent {
                outcome = outcome.and(context.api().take_back(&mut self.links(), stream));
            }
            self.slots().for_each(|(slot, _)| slot.link.rest());
            outcome
        })
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        if self.open {
            // The failure that brought us here is the one to report.
            let _ = self.end(false);
        }
    }
}

/// Locks the textures, for a loan that has not begun.
fn gather<'a, 't: 'a>(
    context: &'a Context,
    textures: impl Iterator<Item = (&'t mut Texture, Mode)>,
) -> Result<Loan<'a>> {
    let (mut lent, mut stream) = (Few::new(), None);
    for (index, (texture, mode)) in textures.enumerate() {
        let Texture { cell, context: own, stream: given, facts } = texture;
        ensure!(
            own == context,
            WrongContext,
            "texture {index} belongs to another graphics context or device; hand it over with its own context()"
        );
        stream = stream.or(Some(&*given));
        lent.push(Lent { slot: lock(cell), facts, mode });
    }
    let stream = stream.unwrap_or(context.device().stream());
    Ok(Loan { context, stream, textures: lent, open: false, lent: false })
}

/// Gives `work` the textures' links, with their API usable and nothing handed over.
pub(super) fn with_links<'t, T>(
    context: &Context,
    textures: impl Iterator<Item = (&'t mut Texture, Mode)>,
    work: impl FnOnce(&mut [Lending]) -> Result<T>,
) -> Result<T> {
    let mut loan = gather(context, textures)?;
    context.enter(|| {
        loan.slots().try_for_each(|(slot, _)| slot.link.refresh())?;
        work(&mut loan.links())
    })
}

/// Lends the textures to `work`: those to read, then those to write, each in the order given.
pub(super) fn lend<'t, T>(
    context: &Context,
    textures: impl Iterator<Item = (&'t mut Texture, Mode)>,
    work: impl FnOnce(&[Frame], &mut [FrameMut]) -> Result<T>,
) -> Result<T> {
    let mut loan = gather(context, textures)?;
    let stream = loan.stream;
    loan.open = true;
    context.enter(|| loan.begin())?;
    let value = {
        let (mut reads, mut writes) = (Few::new(), Few::new());
        for (slot, mode) in loan.slots() {
            let frame = slot.frame(stream)?;
            match mode.contents() {
                None => reads.push(frame),
                // SAFETY: the texture is borrowed uniquely, and its carrier can be written.
                Some(contents) => writes.push(unsafe { FrameMut::new(frame, contents) }),
            }
        }
        work(&reads, &mut writes)?
    };
    loan.end(true)?;
    Ok(value)
}

/// Begins a loan that outlasts the call, and gives its frames in the order of the textures.
///
/// # Safety
/// The textures stay where they are, unused, until they are given to [`end_apart`] with the same
/// modes. The frames are not used after that.
pub(crate) unsafe fn begin_apart<'t>(
    context: &Context,
    textures: impl Iterator<Item = (&'t mut Texture, Mode)>,
) -> Result<Vec<Frame<'static>>> {
    let mut loan = gather(context, textures)?;
    let stream = loan.stream;
    loan.open = true;
    context.enter(|| loan.begin())?;
    let frames = loan.slots().map(|(slot, _)| slot.frame(stream)).collect::<Result<_>>()?;
    // SAFETY: they borrow from the textures, for which the caller answers.
    let frames = unsafe { std::mem::transmute::<Vec<Frame<'_>>, Vec<Frame<'static>>>(frames) };
    loan.slots().for_each(|(slot, _)| slot.is_lent = true);
    loan.open = false;
    Ok(frames)
}

/// With `keep`, changes reach the textures; without, only those made in place have.
pub(crate) fn end_apart<'t>(
    context: &Context,
    textures: impl Iterator<Item = (&'t mut Texture, Mode)>,
    keep: bool,
) -> Result<()> {
    let mut loan = gather(context, textures)?;
    loan.slots().for_each(|(slot, _)| slot.is_lent = false);
    loan.lent = true;
    loan.end(keep)
}
