//! Tells whether a Direct3D 11 device's lock is held, which its interface cannot be asked.
//!
//! A second thread tries to take the lock. If it can, the caller does not hold it. So a correct
//! caller is never refused, but one that lacks the lock slips by while a third thread has it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use windows::Win32::Graphics::Direct3D11::ID3D11Multithread;
use windows::core::Interface;

use crate::lock;

/// How long the second thread may take to wake, and then to take a free lock.
const TO_WAKE: Duration = Duration::from_millis(500);
const TO_ENTER: Duration = Duration::from_millis(1);

/// Counts of attempts, by how far they have come.
#[derive(Default)]
struct Attempts {
    asked: u64,
    begun: u64,
    entered: u64,
    closing: bool,
    closed: bool,
}

#[derive(Default)]
struct Shared(Mutex<Attempts>, Condvar);

impl Shared {
    fn change(&self, change: impl FnOnce(&mut Attempts)) {
        change(&mut lock(&self.0));
        self.1.notify_all();
    }

    fn wait(&self, limit: Duration, until: impl Fn(&Attempts) -> bool) -> MutexGuard<'_, Attempts> {
        let waited = self.1.wait_timeout_while(lock(&self.0), limit, |now| !until(now));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// One device's second thread.
pub struct LockProbe(Arc<Shared>);

struct Sent(ID3D11Multithread);

// SAFETY: the interface exists to be called from several threads.
unsafe impl Send for Sent {}

impl LockProbe {
    pub fn of(multithread: &ID3D11Multithread) -> Arc<Self> {
        static PROBES: Mutex<Vec<(usize, Weak<LockProbe>)>> = Mutex::new(Vec::new());
        let (key, sent) = (multithread.as_raw() as usize, Sent(multithread.clone()));
        let mut probes = lock(&PROBES);
        probes.retain(|(_, probe)| probe.strong_count() > 0);
        if let Some(probe) = probes.iter().filter(|own| own.0 == key).find_map(|p| p.1.upgrade()) {
            return probe;
        }
        let probe = Arc::new(Self(Arc::default()));
        let shared = probe.0.clone();
        std::thread::spawn(move || attempt(sent, &shared));
        probes.push((key, Arc::downgrade(&probe)));
        probe
    }

    pub fn is_free(&self) -> bool {
        // An earlier attempt that is still waiting serves as this one.
        let mut next = 0;
        self.0.change(|now| {
            next = now.entered + 1;
            now.asked = next;
        });
        drop(self.0.wait(TO_WAKE, |now| now.begun >= next));
        self.0.wait(TO_ENTER, |now| now.entered >= next).entered >= next
    }
}

fn attempt(multithread: Sent, shared: &Shared) {
    loop {
        let now = shared.wait(Duration::from_secs(60), |now| now.closing || now.asked > now.begun);
        if now.closing {
            break;
        }
        if now.asked > now.begun {
            drop(now);
            shared.change(|now| now.begun += 1);
            // SAFETY: the interface is live, and the calls are paired.
            unsafe {
                multithread.0.Enter();
                // Counted under the lock, so that it cannot change while a caller holds that.
                shared.change(|now| now.entered += 1);
                multithread.0.Leave();
            }
        }
    }
    drop(multithread);
    shared.change(|now| now.closed = true);
}

impl Drop for LockProbe {
    /// Waits for the thread to release the device, unless it waits for a lock that our caller holds.
    fn drop(&mut self) {
        self.0.change(|now| now.closing = true);
        drop(self.0.wait(Duration::from_millis(20), |now| now.closed || now.begun > now.entered));
    }
}
