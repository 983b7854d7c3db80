//! Waiting with the GIL released and an ear for Ctrl-C.

use std::time::{Duration, Instant};

use gpuframe::Stream;
use gpuframe::held::{self, Exclusive, SLICE};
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
    until(py, py.detach(|| held::end_of(stream))?)?;
    Ok(py.detach(|| stream.synchronize())?)
}

/// As [`held::in_slices`], where `None` is for ever.
pub fn in_slices<T: Send>(
    py: Python,
    timeout: Option<Duration>,
    take: impl Fn(Duration) -> gpuframe::Result<T> + Sync,
    is_final: impl Fn(&T) -> bool + Sync,
) -> Result<T> {
    // A daemon thread goes on waiting while Python shuts down, when there is nothing to attach to.
    let listen = || Ok(Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()))?);
    py.detach(|| held::in_slices(timeout.unwrap_or(Duration::MAX), &take, &is_final, listen))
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

/// Locks, also after a panic elsewhere. Hold it across no wait, and no call into Python.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
