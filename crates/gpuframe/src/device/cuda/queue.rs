//! CUDA streams and events.

use std::sync::Mutex;

use super::Gpu;
use super::sys::{self, Handle, Status, call};
use crate::Result;
use crate::error::{ensure, lock};

const ALL: Handle = Handle::MAX;

pub(crate) struct Event {
    gpu: &'static Gpu,
    handle: Handle,
}

impl Event {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let _current = gpu.enter()?;
        let mut handle = 0;
        // SAFETY: the out-pointer is valid.
        unsafe { call!(gpu.driver, cuEventCreate(&mut handle, sys::EVENT_DISABLE_TIMING))? };
        Ok(Self { gpu, handle })
    }

    /// Marks the end of the work queued so far.
    pub fn record(&self, queue: &Queue) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: the handles are live.
        unsafe {
            match queue.is_all().then(sys::context_events) {
                None => call!(self.gpu.driver, cuEventRecord(self.handle, queue.handle)),
                Some(Some(calls)) => call!(calls, cuCtxRecordEvent(self.gpu.context, self.handle)),
                // An event that was never recorded counts as done.
                Some(None) => queue.synchronize(),
            }
        }
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&self) -> bool {
        let _current = self.gpu.enter();
        // SAFETY: the handle is live.
        unsafe { (self.gpu.driver.cuEventQuery)(self.handle) != Status::NOT_READY }
    }

    pub fn wait(&self) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: the handle is live.
        unsafe { call!(self.gpu.driver, cuEventSynchronize(self.handle)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the handle is ours; the driver keeps it until pending uses end.
        self.gpu.release(|driver| unsafe { (driver.cuEventDestroy_v2)(self.handle) });
    }
}

/// A stream, as buffers remember it. It outlives the stream itself: once retired, its last event
/// stands for all the work that it ever had.
pub(crate) struct Queue {
    pub gpu: &'static Gpu,
    pub handle: Handle,
    owned: bool,
    end: Mutex<End>,
}

struct End {
    event: Event,
    retired: bool,
}

impl Queue {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let _current = gpu.enter()?;
        let mut queue = Self::unowned(gpu, 0)?;
        // SAFETY: the out-pointer is valid.
        unsafe { call!(gpu.driver, cuStreamCreate(&mut queue.handle, sys::STREAM_NON_BLOCKING))? };
        queue.owned = true;
        Ok(queue)
    }

    pub fn legacy(gpu: &'static Gpu) -> Result<Self> {
        Self::unowned(gpu, sys::STREAM_LEGACY)
    }

    /// Stands for every stream of the context, where a consumer's is not known. Nothing runs on it.
    pub fn all(gpu: &'static Gpu) -> Result<Self> {
        Self::unowned(gpu, ALL)
    }

    pub fn is_all(&self) -> bool {
        self.handle == ALL
    }

    /// # Safety
    /// `handle` is a stream, and stays one until [`retire`](Self::retire).
    pub unsafe fn borrow(gpu: &'static Gpu, handle: Handle) -> Result<Self> {
        let _current = gpu.enter()?;
        let mut context = 0;
        // SAFETY: the caller's promise.
        unsafe { call!(gpu.driver, cuStreamGetCtx(handle, &mut context))? };
        ensure!(
            context == gpu.context,
            WrongContext,
            "the stream {handle:#x} is not in the primary context of cuda:{}; make it on that GPU \
             with the CUDA runtime or PyTorch, or after cuDevicePrimaryCtxRetain",
            gpu.info.ordinal
        );
        Self::unowned(gpu, handle)
    }

    fn unowned(gpu: &'static Gpu, handle: Handle) -> Result<Self> {
        let end = Mutex::new(End { event: Event::new(gpu)?, retired: false });
        Ok(Self { gpu, handle, owned: false, end })
    }

    /// The event at the end of the work queued so far. Recording it only when another stream asks
    /// makes work that stays on one stream cost no events at all.
    fn with_end(&self, work: impl FnOnce(&Event) -> Result<()>) -> Result<()> {
        let end = lock(&self.end);
        if !end.retired {
            end.event.record(self)?;
        }
        work(&end.event)
    }

    /// Makes later work here wait for the work queued on `other` so far.
    pub fn follow(&self, other: &Self) -> Result<()> {
        if std::ptr::eq(self, other) {
            return Ok(());
        }
        let _current = self.gpu.enter()?;
        other.with_end(|event| self.wait(event))
    }

    /// Makes later work here wait for `event`.
    pub fn wait(&self, event: &Event) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: the handles are live.
        unsafe {
            match self.is_all().then(sys::context_events) {
                None => call!(self.gpu.driver, cuStreamWaitEvent(self.handle, event.handle, 0)),
                Some(Some(calls)) => call!(calls, cuCtxWaitEvent(self.gpu.context, event.handle)),
                Some(None) => event.wait(),
            }
        }
    }

    /// Records `event` here, and says whether it could.
    pub fn mark(&self, event: &Event) -> bool {
        let end = lock(&self.end);
        // A release may come during anyone's graph capture, which touching every stream would break.
        !end.retired && !self.is_all() && event.record(self).is_ok()
    }

    /// Waits on the host. The queue must not be retired.
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.gpu.enter()?;
        // SAFETY: the handle is live.
        unsafe {
            if self.is_all() {
                call!(self.gpu.driver, cuCtxSynchronize())
            } else {
                call!(self.gpu.driver, cuStreamSynchronize(self.handle))
            }
        }
    }

    /// Waits on the host, whether or not the queue is retired.
    pub fn drain(&self) -> Result<()> {
        self.with_end(Event::wait)
    }

    /// Whether the queue is retired and its work done, so that nothing need wait for it again.
    pub fn is_spent(&self) -> bool {
        let end = lock(&self.end);
        end.retired && end.event.is_done()
    }

    /// Lets go of the stream.
    pub fn retire(&self) {
        let mut end = lock(&self.end);
        // It fails only on a lost context, where no work is left to wait for.
        let _ = end.event.record(self);
        end.retired = true;
        if self.owned {
            // SAFETY: the stream is ours; the driver keeps it until its work is done.
            self.gpu.release(|driver| unsafe { (driver.cuStreamDestroy_v2)(self.handle) });
        }
    }
}
