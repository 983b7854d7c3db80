//! Carries the library's messages to Python's logger `gpuframe`.
//!
//! A message can come on any thread, and under the library's locks, where waiting for the GIL could
//! deadlock. So it is queued, and Python's main thread logs it between two bytecodes.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{LazyLock, Mutex};

use log::{Level, LevelFilter, Metadata, Record};
use pyo3::prelude::*;

use crate::wait::{is_exiting, lock};

/// Messages past this many are lost while the main thread is blocked.
const MAX_WAITING: usize = 1024;

struct Logger {
    sender: SyncSender<(Level, String)>,
    receiver: Mutex<Receiver<(Level, String)>>,
    /// Python's queue of pending calls is short, so we take one place in it at most.
    is_scheduled: AtomicBool,
}

static LOGGER: LazyLock<Logger> = LazyLock::new(|| {
    let (sender, receiver) = sync_channel(MAX_WAITING);
    Logger { sender, receiver: receiver.into(), is_scheduled: false.into() }
});

impl log::Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("gpuframe") && !is_exiting()
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let _ = self.sender.try_send((record.level(), record.args().to_string()));
        if self.is_scheduled.swap(true, SeqCst) {
            return;
        }
        // SAFETY: any thread may call it, with or without the GIL.
        if unsafe { pyo3::ffi::Py_AddPendingCall(Some(on_main_thread), std::ptr::null_mut()) } != 0
        {
            self.is_scheduled.store(false, SeqCst);
        }
    }

    fn flush(&self) {}
}

extern "C" fn on_main_thread(_: *mut c_void) -> c_int {
    LOGGER.is_scheduled.store(false, SeqCst);
    // An exception, such as Ctrl-C's, goes on to the code that we interrupted.
    let outcome = Python::try_attach(|py| deliver(py).map_err(|error| error.restore(py)));
    if outcome == Some(Err(())) { -1 } else { 0 }
}

fn deliver(py: Python) -> PyResult<()> {
    let waiting: Vec<_> = lock(&LOGGER.receiver).try_iter().collect();
    let logger = python_logger(py)?;
    for (level, message) in waiting {
        let method = if level <= Level::Warn { "warning" } else { "info" };
        logger.call_method1(method, ("%s", message))?;
    }
    Ok(())
}

fn python_logger(py: Python) -> PyResult<Bound<PyAny>> {
    py.import("logging")?.call_method1("getLogger", ("gpuframe",))
}

pub fn start(py: Python) -> PyResult<()> {
    // Without a handler, Python would print warnings in a program that has not asked for any.
    let silent = py.import("logging")?.call_method0("NullHandler")?;
    python_logger(py)?.call_method1("addHandler", (silent,))?;
    // It is set already if the module is imported a second time.
    let _ = log::set_logger(&*LOGGER);
    log::set_max_level(LevelFilter::Info);
    Ok(())
}
