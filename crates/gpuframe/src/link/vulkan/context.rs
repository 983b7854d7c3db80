//! The hand-over: one batch that releases every link's carrier to CUDA, and one that takes them back.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use ash::vk;
use vk::ImageLayout as Layout;

use super::Batch;
use super::barriers::{Barriers, Hands};
use super::copy::Step;
use super::link::{Links, VulkanLink, own};
use super::native::Owned;
use super::per_pixel::Codes;
use super::queue::Shared;
use super::submit::Point;
use crate::device::cuda::{Gpu, Timeline};
use crate::error::lock;
use crate::link::context::Remains;
use crate::link::loan::{Few, Mode};
use crate::link::{Api, Lending, is_refusal};
use crate::{Context, Device, Result, Stream};

pub(super) struct Vulkan {
    /// Towards CUDA, and from it. One would not do, since loans may nest and overlap.
    signals: Mutex<Option<[Signal; 2]>>,
    why_host_waits: Option<String>,
    pub codes: Mutex<Codes>,
    pub queue: Arc<Shared>,
}

/// A timeline semaphore that both sides hold, and the last value given out.
struct Signal {
    cuda: Timeline,
    vulkan: Owned<vk::Semaphore>,
    value: u64,
}

impl Signal {
    fn pair(queue: &Shared, gpu: &'static Gpu) -> Result<[Self; 2]> {
        let one = || -> Result<Self> {
            let (vulkan, handle) = queue.native.new_timeline()?;
            Ok(Self { cuda: Timeline::new(gpu, handle)?, vulkan, value: 0 })
        };
        Ok([one()?, one()?])
    }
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
        let (signals, cause) = match (&queue.native.lacks_for_semaphores, gpu) {
            (_, None) => (None, None),
            (Some(lack), _) => (None, Some(format!("the device was made without {lack}"))),
            (None, Some(gpu)) => match Signal::pair(queue, gpu) {
                Err(error) if is_refusal(error.code()) => (None, Some(error.message().into())),
                made => (Some(made?), None),
            },
        };
        Ok(Self {
            signals: Mutex::new(signals),
            codes: Mutex::default(),
            why_host_waits: cause.map(|cause| format!("the host keeps the order, since {cause}")),
            queue: queue.clone(),
        })
    }

    pub fn why_host_waits(&self) -> Option<String> {
        self.why_host_waits.clone()
    }

    /// Submits a batch that first takes back the carriers that CUDA has, and then has `record`'s
    /// commands. With `changes`, those of links that are not only read may have changed. Gives the
    /// value that is signalled after them.
    pub fn submit(
        &self,
        links: &mut Links,
        (signal, changes): (Option<Point>, bool),
        record: impl Fn(&mut Barriers, &Links),
    ) -> Result<Option<u64>> {
        let done = links.iter().filter_map(|(link, _)| link.away).max().filter(|&value| value > 0);
        let wait = lock(&self.signals).as_ref().map(|[_, back]| *back.vulkan).zip(done);
        let owners = links.iter().filter_map(|(link, mode)| {
            Some((link.subject.owner()?, changes && *mode != Mode::Read))
        });
        let record = |commands| {
            let mut barriers = Barriers::new(&self.queue.native, commands);
            for (link, _) in links.iter().filter(|(link, _)| link.away.is_some()) {
                link.pass(&mut barriers, (Layout::GENERAL, layouts(link).0), Hands::FromCuda);
            }
            barriers.flush();
            record(&mut barriers, links);
            barriers.flush();
        };
        let owners: Few<_> = owners.collect();
        let is_postponed = &Cell::new(false);
        let batch = Batch { wait, signal, is_postponed, owners: &owners, record: &record };
        self.queue.submit.submit(&batch).map_err(|error| self.queue.native.blame(error))?;
        drop(owners);
        links.iter_mut().for_each(|(link, _)| link.away = None);
        Ok(signal.map(|(_, value)| value + u64::from(is_postponed.get())))
    }

    /// Tells the queue's side when `stream` is done with the carriers so far. Where no signal can be
    /// queued, the host waits in its place, and the queue need not.
    fn signal_back(&self, stream: &Stream) -> Result<u64> {
        if let (Some([_, back]), Some(queue)) = (&mut *lock(&self.signals), stream.queue())
            && back.cuda.signal(queue, back.value + 1).is_ok()
        {
            back.value += 1;
            return Ok(back.value);
        }
        stream.synchronize().map(|()| 0)
    }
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
                    // A twin keeps nothing from one batch to the next.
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

    fn release(&self) {
        self.queue.drain();
        *lock(&self.signals) = None;
        lock(&self.codes).clear();
    }

    fn postpone(&self, remains: Remains) {
        lock(&self.queue.remains).push(remains);
    }

    fn lend(&self, links: &mut [Lending], stream: &Stream) -> Result<()> {
        let mut links: Links = own(links);
        if links.is_empty() {
            return Ok(());
        }
        let to_cuda = links.iter().any(|(link, _)| link.reaches_cuda());
        let to_host = links.iter().any(|(link, _)| !link.reaches_cuda());
        // The second value is for a postponed signal. A submission that fails may have spent either.
        let signal = lock(&self.signals).as_mut().filter(|_| to_cuda).map(|[to, _]| {
            to.value += 2;
            (*to.vulkan, to.value - 1)
        });
        let signalled = self.submit(&mut links, (signal, false), |barriers, links| {
            copy(barriers, links, VulkanLink::pulls);
            for (link, _) in links.iter().filter(|(link, _)| link.reaches_cuda()) {
                link.pass(barriers, (layouts(link).0, Layout::GENERAL), Hands::ToCuda);
            }
            restore(barriers, links, VulkanLink::pulls);
            if to_host {
                barriers.show_host();
            }
        })?;
        for (link, mode) in &mut links {
            if link.is_direct() || !link.pulls(*mode).is_empty() {
                link.subject.settle();
            }
            if let Some(imported) = &mut link.plan.imported {
                (imported.last_user, link.away) = (stream.queue().cloned(), Some(0));
            }
        }
        if let (Some([to, _]), Some(value), Some(queue)) =
            (&mut *lock(&self.signals), signalled, stream.queue())
        {
            to.cuda.wait(queue, value)?;
        }
        if to_host || signal.is_none() {
            self.queue.submit.wait().map_err(|error| self.queue.native.blame(error))?;
        }
        Ok(())
    }

    fn take_back(&self, links: &mut [Lending], stream: &Stream) -> Result<()> {
        let mut links: Links = own(links);
        let mut signalled = Ok(0);
        if links.iter().any(|(link, _)| link.away.is_some()) {
            // If this fails, CUDA has no work left to wait for, and the carriers still come back.
            signalled = self.signal_back(stream);
            let value = *signalled.as_ref().unwrap_or(&0);
            links
                .iter_mut()
                .filter_map(|(link, _)| link.away.as_mut())
                .for_each(|away| *away = value.max(*away));
        }
        // After a read, the queue need not wait for a private buffer until it is filled again.
        links.retain(|(link, mode)| {
            *mode != Mode::Read || (link.is_direct() && link.away.is_some() && !link.lingers)
        });
        if !links.is_empty() {
            self.submit(&mut links, (None, true), |barriers, links| {
                copy(barriers, links, VulkanLink::pushes);
                restore(barriers, links, VulkanLink::pushes);
            })?;
            links.iter_mut().for_each(|(link, _)| link.subject.settle());
        }
        signalled.map(drop)
    }

    fn reclaim(&self, links: &mut [Lending]) -> Result<()> {
        let mut links: Links = own(links);
        links.retain(|(link, _)| link.is_direct() && link.away.is_some());
        if links.is_empty() {
            Ok(())
        } else {
            self.submit(&mut links, (None, false), |_, _| ()).map(drop)
        }
    }
}
