//! Waiting with the GIL released and an ear for Ctrl-C.

use std::time::{Duration, Instant};

use gpuframe::held::{self, Exclusive};
use gpuframe::{Error, ErrorCode, Stream};
use pyo3::prelude::*;

use crate::error::Result;

/// The longest that Ctrl-C goes unheard.
const SLICE: Duration = Duration::from_millis(50);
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

/// Makes one wait of `timeout`, or for ever, out of short ones. `take` is given a time to wait, and
/// its answer stands if it came early, or if `is_final`.
pub fn in_slices<T: Send>(
    py: Python,
    timeout: Option<Duration>,
    take: impl Fn(Duration) -> gpuframe::Result<T> + Sync,
    is_final: impl Fn(&T) -> bool,
) -> Result<T> {
    let start = Instant::now();
    loop {
        let left = timeout.map_or(Duration::MAX, |all| all.saturating_sub(start.elapsed()));
        let slice = left.min(SLICE);
        let (taken, was_early) = py.detach(|| {
            let began = Instant::now();
            (take(slice), began.elapsed() < slice)
        });
        match taken {
            Ok(value) if left == slice || is_final(&value) => return Ok(value),
            Err(error) if left == slice => {
                let all = format!("in {:?}", timeout.unwrap_or_default());
                let message = error.message().replace(&format!("in {slice:?}"), &all);
                return Err(Error::new(error.code(), message).into());
            }
            Err(error) if was_early && error.code() != ErrorCode::Timeout => {
                return Err(error.into());
            }
            Err(error) if error.code() == ErrorCode::Disconnected => return Err(error.into()),
            _ => py.check_signals()?,
        }
    }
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
