//! The order that work would have had on a GPU, as a vector clock for each stream and event.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::memory::Block;
use crate::abi::Handle;
use crate::lock;

/// For each stream, how much of its work has come before.
pub type Clock = BTreeMap<Handle, u64>;

/// Stands for what the host has waited for.
pub const HOST: Handle = Handle::MAX;

static CLOCKS: Mutex<BTreeMap<Handle, Clock>> = Mutex::new(BTreeMap::new());

/// Puts `later` after all that `earlier` has seen.
pub fn follow(later: Handle, earlier: Handle) {
    let mut clocks = lock(&CLOCKS);
    for (stream, tick) in clocks.get(&earlier).cloned().unwrap_or_default() {
        let own = clocks.entry(later).or_default().entry(stream).or_default();
        *own = tick.max(*own);
    }
}

/// For a stream, an event, or the memory of an EGL frame, whose address may come again.
pub fn forget(handle: Handle) {
    lock(&CLOCKS).remove(&handle);
}

/// Notes one piece of work on `stream` that reaches these blocks.
pub fn work<'a>(stream: Handle, blocks: impl IntoIterator<Item = &'a Arc<Block>>) {
    let mut clocks = lock(&CLOCKS);
    let tick = clocks.entry(stream).or_default().entry(stream).or_default();
    *tick += 1;
    for block in blocks {
        lock(&block.uses).insert(stream, *tick);
    }
}

/// Whether `stream`'s next work comes after all that has reached the block.
#[cfg(not(windows))]
pub fn is_after(stream: Handle, block: &Block) -> bool {
    let clocks = lock(&CLOCKS);
    let seen =
        |by, user| clocks.get(&by).and_then(|clock: &Clock| clock.get(&user).copied()).unwrap_or(0);
    lock(&block.uses).iter().all(|(&user, &tick)| seen(stream, user).max(seen(HOST, user)) >= tick)
}
