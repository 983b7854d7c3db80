//! The CPU device's threads.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::device::Process;

/// Calls `work` with each index below `count`, on up to `wanted` threads.
pub(crate) fn for_each(count: usize, wanted: usize, work: impl Fn(usize) + Sync) {
    let wanted = wanted.min(count);
    // Threads wake one after another and some work is quick, so each takes an index as it can.
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Relaxed)).filter(|&index| index < count);
    let run = || std::iter::from_fn(take).for_each(&work);
    let spread = || {
        let threads = wanted.min(rayon::current_num_threads());
        (0..threads).into_par_iter().with_max_len(1).for_each(|_| run());
    };
    if wanted <= 1 {
        run();
    } else if rayon::current_thread_index().is_some() {
        // The caller has a pool of their own, and is in it.
        spread();
    } else {
        pool()
            .filter(|pool| pool.current_num_threads() > 1)
            .map_or_else(run, |it| it.install(spread));
    }
}

/// This process's pool, if its threads could be started. Rayon's global one cannot be made again
/// after a fork, and a lock could be inherited while it is held.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: AtomicPtr<(Process, Option<ThreadPool>)> = AtomicPtr::new(null_mut());
    loop {
        let known = POOL.load(Acquire);
        // SAFETY: it is null, or a box that is never freed.
        if let Some((process, pool)) = unsafe { known.as_ref() }
            && !process.is_parent()
        {
            return pool.as_ref();
        }
        let pool =
            ThreadPoolBuilder::new().thread_name(|index| format!("gpuframe {index}")).build();
        let made = Box::into_raw(Box::new((Process::current(), pool.ok())));
        if POOL.compare_exchange(known, made, AcqRel, Acquire).is_err() {
            // SAFETY: another thread was first, so nothing else has seen this box.
            drop(unsafe { Box::from_raw(made) });
        }
    }
}
