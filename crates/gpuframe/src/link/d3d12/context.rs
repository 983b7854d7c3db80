//! The hand-over: one batch that fills every link's private buffer, and one that copies changes back.
//!
//! ```text
//! queue:  rendering, wait, pull, signal |                       | wait, push, rendering
//! CUDA:                                 | wait, kernels, signal |
//! ```
//!
//! Each signal is issued before its wait. A read has no second batch: the queue waits for CUDA only
//! when it next fills that buffer.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use windows::Win32::Graphics::Direct3D12::{D3D12_FENCE_FLAG_SHARED, ID3D12Fence};

use super::barriers::Barriers;
use super::native::Native;
use super::private::Private;
use super::queue::Shared;
use super::shaders::Pipelines;
use super::submit::{Commands, Progress};
use crate::device::cuda::{Exporter, Gpu};
use crate::error::{clean_up, lock};
use crate::link::adapter::{Pairing, pair};
use crate::link::direct3d::{self, Closable};
use crate::link::external::{Fences, Ownership, end_on_cuda};
use crate::link::loan::Few;
use crate::link::{Mode, is_refusal};
use crate::sys::com::Called;
use crate::{Context, LinkOptions, Result, Stream};

const REMEDY: &str =
    "make the Direct3D 12 device on the NVIDIA adapter, as d3d12::create_device does";

/// What a hand-over asks of a link to a texture or to a buffer.
pub(super) trait Copied {
    fn private(&mut self) -> &mut Private;

    /// Whether [`pull`](Self::pull) has anything to record.
    fn pulls(&self, mode: Mode) -> bool;

    /// Fills the private buffer unless it is only to be written, and brings the resource to its next state.
    fn pull(&self, barriers: &mut Barriers, mode: Mode);

    /// Notes that the queue has been given that.
    fn settle(&mut self) {}

    /// Copies the private buffer back.
    fn push(&self, barriers: &mut Barriers, mode: Mode);
}

type Links<'a, L> = [(&'a mut L, Mode)];

pub(super) struct D3d12 {
    /// `None` where the host keeps the order.
    fences: Mutex<Option<Fences<ID3D12Fence>>>,
    pub why_host_waits: Option<String>,
    /// Whether the queue has a wait or a signal of those fences that neither a batch nor CUDA follows.
    is_unfollowed: AtomicBool,
    commands: Mutex<Commands>,
    pub progress: Progress,
    pub pipelines: Mutex<Pipelines>,
    queue: Arc<Shared>,
}

impl D3d12 {
    /// Finds the device that links with these options lend on, and its context on this queue.
    pub fn shared(
        queue: &Arc<Shared>,
        options: &LinkOptions,
    ) -> Result<(Pairing, Context, Arc<Self>)> {
        let adapter = &queue.native.adapter;
        let pairing = pair(options, &adapter.name, REMEDY, |gpus| adapter.find_among(gpus))?;
        let gpu = pairing.device.gpu().filter(|_| pairing.through_host.is_none());
        let make = || Self::new(queue, gpu);
        let (context, d3d) = Closable::shared(Arc::as_ptr(queue).addr(), &pairing.device, make)?;
        Ok((pairing, context, d3d))
    }

    fn new(queue: &Arc<Shared>, gpu: Option<&'static Gpu>) -> Result<Self> {
        let native = &queue.native;
        let export = || {
            native.check_shareable()?;
            let fence = native.fence(D3D12_FENCE_FLAG_SHARED)?;
            let handle = native.share(&fence)?;
            Ok((fence, handle))
        };
        let made = gpu.map(|gpu| Fences::new(gpu, Exporter::D3D12, export)).transpose();
        let (fences, why_host_waits) = match made {
            Err(error) if is_refusal(error.code()) => {
                (None, Some(format!("the host keeps the order, since {}", error.message())))
            }
            made => (made?, None),
        };
        Ok(Self {
            fences: Mutex::new(fences),
            why_host_waits,
            is_unfollowed: AtomicBool::new(false),
            commands: Mutex::new(Commands::new(queue)?),
            progress: Progress::new(native)?,
            pipelines: Mutex::default(),
            queue: queue.clone(),
        })
    }

    pub fn native(&self) -> &Native {
        &self.queue.native
    }

    /// Whether CUDA and the queue can wait for each other.
    pub fn has_fences(&self) -> bool {
        lock(&self.fences).is_some()
    }

    /// Has the queue wait until CUDA is done with the private buffers.
    fn take_back<L: Copied>(&self, links: &mut Links<L>) -> Result<()> {
        let values =
            links.iter_mut().filter_map(|(link, _)| link.private().ownership.fence_value());
        if let (Some(value), Some(fences)) = (values.max(), &*lock(&self.fences)) {
            self.is_unfollowed.store(true, Relaxed);
            // SAFETY: see `native.rs`.
            unsafe { self.native().queue.Wait(fences.signalled_by_cuda(), value) }
                .of("ID3D12CommandQueue::Wait")?;
        }
        links.iter_mut().for_each(|(link, _)| link.private().ownership = Ownership::Graphics);
        Ok(())
    }

    fn submit<L: Copied>(
        &self,
        links: &mut Links<L>,
        record: fn(&L, &mut Barriers, Mode),
    ) -> Result<()> {
        let commands = &mut lock(&self.commands);
        commands.submit(self.native(), &self.progress, &|barriers| {
            links.iter().for_each(|(link, mode)| record(link, barriers, *mode));
        })?;
        self.is_unfollowed.store(false, Relaxed);
        links.iter_mut().for_each(|(link, _)| link.private().last_batch = commands.last);
        Ok(())
    }

    /// See [`ImportedLink::release`](crate::link::ImportedLink::release).
    pub fn release<L: Copied>(&self, links: &mut Links<L>, stream: &Stream) -> Result<()> {
        self.take_back(links)?;
        if links.iter().any(|(link, mode)| link.pulls(*mode)) {
            self.submit(links, L::pull)?;
            links.iter_mut().for_each(|(link, _)| link.settle());
        }
        let has_fences = self.has_fences();
        let (mut to_cuda, mut awaited) = (false, None);
        for (link, _) in links {
            let private = link.private();
            if let Some(imported) = &mut private.imported {
                imported.last_user = stream.gpu_stream().cloned();
                private.ownership = Ownership::Cuda;
                to_cuda = true;
            }
            if private.imported.is_none() || !has_fences {
                awaited = awaited.max(Some(private.last_batch));
            }
        }
        if let (true, Some(fences), Some(gpu_stream)) =
            (to_cuda, &mut *lock(&self.fences), stream.gpu_stream())
        {
            let (fence, value) = fences.reserve(1);
            self.is_unfollowed.store(true, Relaxed);
            // SAFETY: see `native.rs`.
            unsafe { self.native().queue.Signal(fence, value) }.of("ID3D12CommandQueue::Signal")?;
            fences.wait_on_cuda(gpu_stream, value)?;
            self.is_unfollowed.store(false, Relaxed);
        }
        let Some(batch) = awaited else { return Ok(()) };
        // A removed device ends the wait, with nothing copied.
        self.progress.wait(batch).and_then(|()| self.native().check_present())
    }

    /// See [`ImportedLink::acquire`](crate::link::ImportedLink::acquire).
    pub fn acquire<L: Copied>(&self, links: &mut Links<L>, stream: &Stream) -> Result<()> {
        let carriers = links.iter_mut().map(|(link, _)| &mut link.private().ownership);
        // If this fails, CUDA has no work left to wait for, and the changes still come back.
        let signalled = end_on_cuda(&self.fences, carriers, stream);
        let changed = links.iter_mut().filter(|(_, mode)| *mode != Mode::Read);
        let mut changed: Few<_> = changed.map(|(link, mode)| (&mut **link, *mode)).collect();
        if !changed.is_empty() {
            self.take_back(&mut changed)?;
            self.submit(&mut changed, L::push)?;
            // Executing reports nothing, so a write to a removed device would be lost in silence.
            self.native().check_present()?;
        }
        signalled
    }
}

impl direct3d::Native for D3d12 {
    fn identity(&self) -> usize {
        Arc::as_ptr(&self.queue).addr()
    }

    fn enter(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.queue.enter(work)
    }
}

impl Drop for D3d12 {
    fn drop(&mut self) {
        // The fences then wait for CUDA as they go. Only after a failure must we wait for the caller's work too.
        let last = lock(&self.commands).last;
        let drained = match self.is_unfollowed.load(Relaxed) {
            true => self.progress.drain(self.native(), last + 1),
            false => self.progress.wait(last),
        };
        clean_up("waiting for a Direct3D 12 queue", drained);
    }
}
