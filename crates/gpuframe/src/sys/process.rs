//! Tells a forked child from its parent, whose threads and drivers it does not inherit.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU32};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// The process that something was made in. Unlike a process id, it is read with no system call.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Process(u32);

impl Process {
    pub fn current() -> Self {
        extern "C" fn count_fork() {
            FORKS.fetch_add(1, Relaxed);
        }
        static WATCH: std::sync::Once = std::sync::Once::new();
        WATCH.call_once(|| at_fork(None, None, Some(count_fork)));
        Self(FORKS.load(Relaxed))
    }

    /// Whether the running process is a fork of this one.
    #[inline]
    pub fn is_parent(self) -> bool {
        self.0 != FORKS.load(Relaxed)
    }
}

/// A value that each process makes for itself, and never drops. It has no lock, since a child could
/// inherit one that is held.
pub(crate) struct PerProcess<T>(AtomicPtr<(Process, T)>);

impl<T: Send + Sync + 'static> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    pub fn get(&self, make: impl Fn() -> T) -> &'static T {
        loop {
            let known = self.0.load(Acquire);
            // SAFETY: it is null, or a box that is never freed.
            if let Some((process, value)) = unsafe { known.as_ref() }
                && !process.is_parent()
            {
                return value;
            }
            // The value may have threads.
            super::library::stay_loaded();
            let made = Box::into_raw(Box::new((Process::current(), make())));
            if self.0.compare_exchange(known, made, AcqRel, Acquire).is_err() {
                // SAFETY: another thread was first, so nothing else has seen this box.
                drop(unsafe { Box::from_raw(made) });
            }
        }
    }
}

type Handler = Option<unsafe extern "C" fn()>;

/// Has the forking thread call `before`, and then `parent` or `child` on its side of the fork.
#[cfg_attr(windows, allow(unused_variables, reason = "Windows has no fork"))]
pub(crate) fn at_fork(before: Handler, parent: Handler, child: Handler) {
    // SAFETY: the handlers are plain functions, which the C library forgets if ours is unloaded.
    #[cfg(not(windows))]
    unsafe {
        libc::pthread_atfork(before, parent, child)
    };
}
