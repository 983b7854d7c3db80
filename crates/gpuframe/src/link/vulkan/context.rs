//! The hand-over: one batch that releases every link's carrier to CUDA, and one that acquires them again.
//! `docs/internals.md` has a diagram.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use ash::vk;
use vk::ImageLayout as Layout;

use super::Batch;
use super::barriers::{Barriers, Hands};
use super::copy::Step;
use super::link::{Links, VulkanLink};
use super::native::Owned;
use super::per_pixel::Codes;
use super::queue::Shared;
use super::submit::Point;
use crate::device::cuda::Exporter;
use crate::error::lock;
use crate::link::context::DeferredDrop;
use crate::link::external::{Fences, Ownership, end_on_cuda};
use crate::link::loan::{Few, Mode};
use crate::link::{Api, is_refusal};
use crate::{Context, Device, Result, Stream};

pub(super) struct Vulkan {
    /// `None` where the host keeps the order.
    fences: Mutex<Option<Fences<Owned<vk::Semaphore>>>>,
    why_host_waits: Option<String>,
    pub codes: Mutex<Codes>,
    pub queue: Arc<Shared>,
}

/// What a batch does to the links that are not only read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contents {
    Kept,
    Changed,
}

impl Vulkan {
    /// The context of this queue and device, made if there is none.
    pub fn shared(queue: &Arc<Shared>, device: &Device) -> Result<(Context, Arc<Self>)> {
        // Inside the gate, so that the queue is not closed between its making and its listing.
        queue.open(|_| {
            let shared = Context::shared(queue.identity(), device, || {
                Self::new(queue, device).map(Arc::new)
            });
            queue.made.fetch_add(1, SeqCst);
            shared
        })
    }

    fn new(queue: &Arc<Shared>, device: &Device) -> Result<Self> {
        let gpu = device.gpu().filter(|gpu| gpu.info.uuid == queue.native.adapter.uuid);
        let (fences, cause) = match (&queue.native.lacks_for_semaphores, gpu) {
            (_, None) => (None, None),
            (Some(lack), _) => (None, Some(format!("the device was made without {lack}"))),
            (None, Some(gpu)) => {
                match Fences::new(gpu, Exporter::VULKAN, || queue.native.new_timeline()) {
                    Err(error) if is_refusal(error.code()) => (None, Some(error.message().into())),
                    made => (Some(made?), None),
                }
            }
        };
        Ok(Self {
            fences: Mutex::new(fences),
            codes: Mutex::default(),
            why_host_waits: cause.map(|cause| format!("the host keeps the order, since {cause}")),
            queue: queue.clone(),
        })
    }

    pub fn why_host_waits(&self) -> Option<String> {
        self.why_host_waits.clone()
    }

    /// Submits a batch that first acquires the carriers that CUDA has, and then has `record`'s
    /// commands. Gives the value that is signalled after them.
    pub fn submit(
        &self,
        links: &mut Links,
        signal: Option<Point>,
        contents: Contents,
        record: impl Fn(&mut Barriers, &Links),
    ) -> Result<Option<u64>> {
        let done = links.iter().filter_map(|(link, _)| link.ownership.fence_value()).max();
        let from_cuda = lock(&self.fences).as_ref().map(|fences| **fences.signalled_by_cuda());
        let owners = links.iter().filter_map(|(link, mode)| {
            let is_changed = contents == Contents::Changed && *mode != Mode::Read;
            Some((link.subject.owner()?, is_changed))
        });
        let record = |commands| {
            let mut barriers = Barriers::new(&self.queue.native, commands);
            for (link, _) in links.iter().filter(|(link, _)| link.ownership.is_cuda()) {
                link.pass(&mut barriers, (Layout::GENERAL, layouts(link).0), Hands::FromCuda);
            }
            barriers.flush();
            record(&mut barriers, links);
            barriers.flush();
        };
        let owners: Few<_> = owners.collect();
        let is_postponed = &Cell::new(false);
        let wait = from_cuda.zip(done);
        let batch = Batch { wait, signal, is_postponed, owners: &owners, record: &record };
        self.queue.submit.submit(&batch).map_err(|error| self.queue.native.blame(error))?;
        drop(owners);
        links.iter_mut().for_each(|(link, _)| link.ownership = Ownership::Graphics);
        Ok(signal.map(|(_, value)| value + u64::from(is_postponed.get())))
    }

    /// See [`ImportedLink::release`](crate::link::ImportedLink::release).
    pub fn release(&self, links: &mut Links, stream: &Stream) -> Result<()> {
        let to_cuda = links.iter().any(|(link, _)| link.reaches_cuda());
        let to_host = links.iter().any(|(link, _)| !link.reaches_cuda());
        let signal = lock(&self.fences).as_mut().filter(|_| to_cuda).map(|fences| {
            // The second value is for a postponed signal.
            let (semaphore, first) = fences.reserve(2);
            (**semaphore, first)
        });
        let signalled = self.submit(links, signal, Contents::Kept, |barriers, links| {
            copy(barriers, links, VulkanLink::pulls);
            for (link, _) in links.iter().filter(|(link, _)| link.reaches_cuda()) {
                link.pass(barriers, (layouts(link).0, Layout::GENERAL), Hands::ToCuda);
            }
            restore(barriers, links, VulkanLink::pulls);
            if to_host {
                barriers.show_host();
            }
        })?;
        for (link, mode) in links {
            if link.is_direct() || !link.pulls(*mode).is_empty() {
                link.subject.settle();
            }
            if let Some(imported) = &mut link.plan.imported {
                imported.last_user = stream.gpu_stream().cloned();
                link.ownership = Ownership::Cuda;
            }
        }
        if let (Some(fences), Some(value), Some(gpu_stream)) =
            (&mut *lock(&self.fences), signalled, stream.gpu_stream())
        {
            fences.wait_on_cuda(gpu_stream, value)?;
        }
        if to_host || signal.is_none() {
            self.queue.submit.wait().map_err(|error| self.queue.native.blame(error))?;
        }
        Ok(())
    }

    /// See [`ImportedLink::acquire`](crate::link::ImportedLink::acquire).
    pub fn acquire(&self, links: &mut Links, stream: &Stream) -> Result<()> {
        let carriers = links.iter_mut().map(|(link, _)| &mut link.ownership);
        // If this fails, CUDA has no work left to wait for, and the carriers still come back.
        let signalled = end_on_cuda(&self.fences, carriers, stream);
        // After a read, the queue need not wait for a private buffer until it is filled again.
        let mut needed = only(links, |link, mode| {
            let is_callers = link.is_direct() && link.ownership.is_cuda();
            mode != Mode::Read || (is_callers && !link.defers_acquire)
        });
        if !needed.is_empty() {
            self.submit(&mut needed, None, Contents::Changed, |barriers, links| {
                copy(barriers, links, VulkanLink::pushes);
                restore(barriers, links, VulkanLink::pushes);
            })?;
            needed.iter_mut().for_each(|(link, _)| link.subject.settle());
        }
        signalled
    }

    /// See [`ImportedLink::finish_acquire`](crate::link::ImportedLink::finish_acquire).
    pub fn finish_acquire(&self, links: &mut Links) -> Result<()> {
        let mut deferred = only(links, |link, _| link.is_direct() && link.ownership.is_cuda());
        if !deferred.is_empty() {
            self.submit(&mut deferred, None, Contents::Kept, |_, _| ())?;
        }
        Ok(())
    }
}

fn only<'a>(
    links: &'a mut Links,
    is_wanted: impl Fn(&VulkanLink, Mode) -> bool,
) -> Few<(&'a mut VulkanLink, Mode)> {
    let wanted = links.iter_mut().filter(|(link, mode)| is_wanted(link, *mode));
    wanted.map(|(link, mode)| (&mut **link, *mode)).collect()
}

fn layouts(link: &VulkanLink) -> (Layout, Layout) {
    link.subject.picture().map_or((Layout::GENERAL, Layout::GENERAL), |(_, layouts)| layouts)
}

/// Records every link's first step, then every second one: each round needs only one barrier.
fn copy(barriers: &mut Barriers, links: &Links, steps: impl Fn(&VulkanLink, Mode) -> &[Step]) {
    for round in 0..links.iter().map(|(link, mode)| steps(link, *mode).len()).max().unwrap_or(0) {
        let all = links
            .iter()
            .filter_map(|(link, mode)| Some((steps(link, *mode).get(round)?, link, *mode)));
        let mut left = &all.collect::<Few<_>>()[..];
        while !left.is_empty() {
            let mut ready = 0;
            for (step, link, _) in left {
                if !step.uses.iter().all(|usage| barriers.admits(usage)) {
                    break;
                }
                for (part, layout) in &step.uses {
                    // An intermediate keeps nothing from one batch to the next.
                    let own = link.subject.picture().filter(|(own, _)| own.image == part.image);
                    let found = own.map_or(Layout::UNDEFINED, |(_, layouts)| layouts.0);
                    barriers.image(part, (found, *layout), Hands::Same);
                }
                ready += 1;
            }
            barriers.fence();
            for (step, _, mode) in left.split_off(..ready).unwrap_or_default() {
                step.record(barriers.native, barriers.commands, *mode == Mode::Edit);
            }
        }
    }
}

/// Puts back the images that `copy` took, and has later commands wait for the copies.
fn restore(barriers: &mut Barriers, links: &Links, steps: impl Fn(&VulkanLink, Mode) -> &[Step]) {
    let mut copied = links.iter().filter(|(link, mode)| !steps(link, *mode).is_empty()).peekable();
    if copied.peek().is_some() {
        for (part, layouts) in copied.filter_map(|(link, _)| link.subject.picture()) {
            barriers.image(part, layouts, Hands::Same);
        }
        barriers.fence();
    }
}

impl Api for Vulkan {
    fn enter(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.queue.enter(work)
    }

    fn destroy(&self) {
        self.queue.drain();
        *lock(&self.fences) = None;
        lock(&self.codes).clear();
    }

    fn destroy_later(&self, context: DeferredDrop) {
        lock(&self.queue.deferred).push(context);
    }
}
