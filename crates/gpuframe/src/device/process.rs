//! Tells a forked child from its parent, whose threads and drivers it does not inherit.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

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
