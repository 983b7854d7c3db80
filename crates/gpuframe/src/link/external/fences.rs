//! The fence protocol between a graphics queue and CUDA's streams.
//!
//! A fence is a counter that one side raises and the other waits for, on the GPU: Vulkan calls it a
//! timeline semaphore. There is one for each direction, since loans may overlap and a counter must
//! only rise.
//!
//! ```text
//! graphics queue                         CUDA stream
//! signal `to_cuda` = n  -------------->  wait for `to_cuda` = n
//!                                        kernels
//! wait for `from_cuda` = m  <----------  signal `from_cuda` = m
//! ```

use std::sync::{Arc, Mutex};

use crate::device::cuda::{Exporter, Gpu, GpuStream, OsHandle, Timeline};
use crate::error::lock;
use crate::{Result, Stream};

/// The two fences of one graphics queue, where `F` is the graphics API's own object for one.
pub(in crate::link) struct Fences<F> {
    to_cuda: Fence<F>,
    from_cuda: Fence<F>,
}

/// CUDA's import comes first, so that it goes before what was exported.
struct Fence<F> {
    cuda: Timeline,
    graphics: F,
    /// The last value that was given out.
    value: u64,
}

impl<F> Fences<F> {
    /// `export` makes a fence whose value is 0, and a handle to it.
    pub fn new(
        gpu: &'static Gpu,
        exporter: Exporter,
        export: impl Fn() -> Result<(F, OsHandle)>,
    ) -> Result<Self> {
        let fence = || -> Result<Fence<F>> {
            let (graphics, handle) = export()?;
            Ok(Fence { cuda: Timeline::new(gpu, exporter, handle)?, graphics, value: 0 })
        };
        Ok(Self { to_cuda: fence()?, from_cuda: fence()? })
    }

    /// The fence that the graphics queue signals, and the first of `count` new values for it. They
    /// are never given again, since a submission that fails may still have signalled them.
    pub fn reserve(&mut self, count: u64) -> (&F, u64) {
        let first = self.to_cuda.value + 1;
        self.to_cuda.value += count;
        (&self.to_cuda.graphics, first)
    }

    /// Makes later work on `gpu_stream` wait for a reserved value, whose signal has been submitted.
    pub fn wait_on_cuda(&mut self, gpu_stream: &Arc<GpuStream>, value: u64) -> Result<()> {
        self.to_cuda.cuda.wait(gpu_stream, value)
    }

    /// Signals after the work on `gpu_stream` so far, and gives the value to wait for.
    fn signal_from_cuda(&mut self, gpu_stream: &Arc<GpuStream>) -> Result<u64> {
        let value = self.from_cuda.value + 1;
        self.from_cuda.cuda.signal(gpu_stream, value)?;
        self.from_cuda.value = value;
        Ok(value)
    }

    /// The fence that the graphics queue waits for.
    pub fn signalled_by_cuda(&self) -> &F {
        &self.from_cuda.graphics
    }
}

/// Tells the queue's side when `stream` is done with those carriers that CUDA has. Where no signal can be
/// queued, the host waits in its place, and the queue need not.
pub(in crate::link) fn end_on_cuda<'a, F>(
    fences: &Mutex<Option<Fences<F>>>,
    carriers: impl Iterator<Item = &'a mut Ownership>,
    stream: &Stream,
) -> Result<()> {
    let mut with_cuda = carriers.filter(|ownership| ownership.is_cuda()).peekable();
    if with_cuda.peek().is_none() {
        return Ok(());
    }
    let signalled = match (&mut *lock(fences), stream.gpu_stream()) {
        (Some(fences), Some(gpu_stream)) => fences.signal_from_cuda(gpu_stream).ok(),
        _ => None,
    };
    let Some(value) = signalled else { return stream.synchronize() };
    with_cuda.for_each(|ownership| *ownership = Ownership::CudaUntil(value));
    Ok(())
}

/// Which side a carrier belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::link) enum Ownership {
    Graphics,
    /// The graphics queue must acquire it, and has no fence to wait for: either the loan has not ended,
    /// or the host has waited for CUDA.
    Cuda,
    /// The graphics queue must wait until CUDA has signalled this value, and then acquire it.
    CudaUntil(u64),
}

impl Ownership {
    pub fn is_cuda(self) -> bool {
        self != Self::Graphics
    }

    pub fn fence_value(self) -> Option<u64> {
        match self {
            Self::CudaUntil(value) => Some(value),
            Self::Graphics | Self::Cuda => None,
        }
    }
}
