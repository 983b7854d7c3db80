//! How long FFmpeg may wait for the network.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::sys::{Interrupt, Pointer};
use crate::error::lock;

/// For telling a server that we leave.
const FAREWELL: Duration = Duration::from_millis(200);

/// FFmpeg asks it about ten times a second while it waits.
pub(crate) struct Patience {
    is_stopped: AtomicBool,
    is_closing: AtomicBool,
    deadline: Mutex<Instant>,
}

impl Patience {
    pub fn new() -> Self {
        Self {
            is_stopped: AtomicBool::new(false),
            is_closing: AtomicBool::new(false),
            deadline: Mutex::new(Instant::now()),
        }
    }

    /// Ends this wait and every later one, from any thread.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    pub(super) fn allow(&self, time: Duration) {
        *lock(&self.deadline) = Instant::now() + time;
    }

    /// Gives `close` a moment, even after a stop. Without RTSP's `TEARDOWN`, a camera may keep our place for a minute.
    pub(super) fn closing(&self, close: impl FnOnce()) {
        self.allow(FAREWELL);
        self.is_closing.store(true, Relaxed);
        close();
        self.is_closing.store(false, Relaxed);
    }

    pub(super) fn is_spent(&self) -> bool {
        let is_cut_short = self.is_stopped() && !self.is_closing.load(Relaxed);
        is_cut_short || Instant::now() > *lock(&self.deadline)
    }

    /// It is good for as long as `self` stays where it is.
    pub(super) fn callback(&self) -> Interrupt {
        unsafe extern "C" fn ask(patience: Pointer) -> i32 {
            // SAFETY: FFmpeg gives back the address below.
            unsafe { &*patience.cast::<Patience>() }.is_spent().into()
        }
        Interrupt(Some(ask), std::ptr::from_ref(self).cast_mut().cast())
    }
}
