//! The thread on which we start graphics drivers, which avoids two deadlocks in NVIDIA's for Linux.
//!
//! `vkDestroyDevice` can hang if, meanwhile, the thread that first used Vulkan or EGL ends; so this one
//! never does. And making a device can hang if another thread destroys one, or frees an in-queue kernel.

use std::sync::{Mutex, MutexGuard};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::lock;
use crate::sys::PerProcess;

struct Lasting {
    /// `None` if no thread can be started.
    thread: Option<ThreadPool>,
    making: Mutex<()>,
}

fn lasting() -> &'static Lasting {
    static LASTING: PerProcess<Lasting> = PerProcess::new();
    let builder =
        || ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "gpuframe start".into());
    // Drivers and their layers expect a main thread's stack.
    LASTING.get(|| Lasting {
        thread: builder().stack_size(8 << 20).build().ok(),
        making: Mutex::new(()),
    })
}

/// Runs `make`, which makes or destroys a Vulkan instance or device, where NVIDIA's Linux driver cannot deadlock:
/// on one thread that never ends, and while no [`Function`](crate::vulkan::Function) is being loaded or freed.
///
/// [`Headless`](crate::vulkan::Headless) and `gpuframe_wgpu` do this themselves.
pub fn on_lasting_thread<T: Send>(make: impl FnOnce() -> T + Send) -> T {
    let Lasting { thread: Some(thread), making } = lasting() else { return make() };
    if thread.current_thread_index().is_some() {
        return make();
    }
    thread.install(|| {
        let _making = lock(making);
        make()
    })
}

/// Waits for the device that is being made, and holds up the next; unless this is part of making it.
pub(crate) fn exclude_making() -> Option<MutexGuard<'static, ()>> {
    let Lasting { thread, making } = lasting();
    let is_elsewhere = thread.as_ref()?.current_thread_index().is_none();
    is_elsewhere.then(|| lock(making))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_caller_is_served_by_one_thread_which_keeps_kernels_from_being_freed() {
        let id = || std::thread::current().id();
        let first = std::thread::spawn(move || on_lasting_thread(id)).join().unwrap();
        assert_ne!(first, id());
        assert_eq!(on_lasting_thread(|| on_lasting_thread(id)), first);
        assert!(on_lasting_thread(|| lasting().making.try_lock().is_err()));
    }
}
