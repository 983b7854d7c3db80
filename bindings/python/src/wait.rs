//! Waiting with the GIL released and an ear for Ctrl-C.

use std::time::{Duration, Instant};

use gpuframe::Stream;
use gpuframe::unstable::{self};
use gpuframe_bindings::{Exclusive, SLICE};
// Keep a lock across no wait, and no call into Python.
pub use gpuframe_bindings::lock;
use pyo3::prelude::*;

use crate::error::Result;

/// Most GPU work is done sooner than a sleep would end.
const SPIN: Duration = Duration::from_millis(2);

pub fn until(py: Python, is_done: impl Fn() -> bool + Sync) -> Result<()> {
    let start = Instant::now();
    let wait_a_slice = || {
        let end = Instant::now() + SLICE;
        while !is_done() {
            match Instant::now() {
                now if now > end => return false,
                now if now - start < SPIN => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(100)),
            }
        }
        true
    };
    while !py.detach(wait_a_slice) {
        py.check_signals()?;
    }
    Ok(())
}

/// Waits for the work queued on `stream`, and reports any fault in it.
pub fn synchronize(py: Python, stream: &Stream) -> Result<()> {
    until(py, py.detach(|| unstable::stream::end_of(stream))?)?;
    Ok(py.detach(|| stream.synchronize())?)
}

/// Hears Ctrl-C between the slices of a wait, which has released the GIL.
pub fn listen() -> Result<()> {
    // A daemon thread goes on waiting while Python shuts down, when there is nothing to attach to.
    Ok(Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()))?)
}

/// Whether Python is shutting down, when we leak and call no driver.
pub fn is_exiting() -> bool {
    // SAFETY: it reads one flag, and may be called at any time on any thread.
    unsafe { pyo3::ffi::Py_IsInitialized() == 0 }
}

/// An object that threads take turns with. Nobody waits for it, or for its end, holding the GIL.
pub struct Shared<T: Send>(pub Exclusive<T>);

impl<T: Send> Shared<T> {
    pub fn new(noun: &'static str, value: T) -> Self {
        Self(Exclusive::new(noun, value))
    }

    pub fn with<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T) -> gpuframe::Result<R> + Send,
    ) -> Result<R> {
        Ok(py.detach(|| work(&mut *self.0.lock()?))?)
    }

    /// Gives the value to `finish`, unless it is closed already.
    pub fn finish(&self, py: Python, finish: fn(T) -> gpuframe::Result<()>) -> Result<()> {
        match py.detach(|| finish(self.0.lock()?.into_inner())) {
            Err(error) if error.code() == gpuframe::ErrorCode::Closed => Ok(()),
            finished => Ok(finished?),
        }
    }

    pub fn close(&self, py: Python) {
        py.detach(|| self.0.close());
    }
}

impl<T: Send> Drop for Shared<T> {
    fn drop(&mut self) {
        if is_exiting() {
            std::mem::forget(self.0.clone());
        } else {
            Python::attach(|py| self.close(py));
        }
    }
}
