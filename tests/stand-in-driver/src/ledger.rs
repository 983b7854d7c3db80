//! What is alive, whichever backend holds it.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Mutex;

use crate::abi::Handle;
use crate::fault::{Outcome, misuse, require};
use crate::{lock, new_handle};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Allocation,
    Registration,
    Mapping,
    TextureObject,
    SurfaceObject,
    Event,
    Stream,
    Array,
    /// The caller's memory, pinned.
    Pin,
    /// The caller's own code.
    Module,
    /// The handle that one mapping gives to a backend's array.
    MappedArray,
}

/// The counts of all kinds but the last.
#[repr(C)]
pub struct Live([usize; 10]);

struct Entry {
    thread: u64,
    /// The array that an object or a mapped array leads to, or a stream's context.
    parent: Handle,
}

static ENTRIES: Mutex<BTreeMap<(Kind, Handle), Entry>> = Mutex::new(BTreeMap::new());

thread_local! {
    // The system gives its own thread numbers out again.
    static THREAD: u64 = new_handle();
}

/// Marks mapped arrays, so that one is known for what it was after its mapping has ended.
const MAPPED: Handle = 1;

pub fn add(kind: Kind, handle: Handle, parent: Handle) {
    let thread = THREAD.with(|thread| *thread);
    lock(&ENTRIES).insert((kind, handle), Entry { thread, parent });
}

pub fn parent(kind: Kind, handle: Handle) -> Outcome<Handle> {
    let found = lock(&ENTRIES).get(&(kind, handle)).map(|entry| entry.parent);
    found.ok_or_else(|| misuse!(INVALID_HANDLE, "{handle:#x} is no live {kind:?}"))
}

pub fn remove(kind: Kind, handle: Handle) -> Outcome {
    let removed = lock(&ENTRIES).remove(&(kind, handle));
    require!(removed.is_some(), INVALID_HANDLE, "{handle:#x} is no live {kind:?}");
    Ok(())
}

/// A handle to `array` that lasts until it is removed as a [`Kind::MappedArray`].
pub fn lend_array(array: Handle) -> Handle {
    let handle = new_handle() | MAPPED;
    add(Kind::MappedArray, handle, array);
    handle
}

pub fn is_mapped_array(handle: Handle) -> bool {
    handle >= crate::FIRST_HANDLE && handle & MAPPED != 0
}

/// The backend's array behind a caller's handle.
pub fn array(handle: Handle) -> Outcome<Handle> {
    if !is_mapped_array(handle) {
        return Ok(handle);
    }
    parent(Kind::MappedArray, handle)
        .map_err(|_| misuse!(INVALID_HANDLE, "the mapping of array {handle:#x} has ended"))
}

/// The backend's array behind a texture or surface object.
pub fn array_of_object(object: Handle, surface: bool) -> Outcome<Handle> {
    let kind = if surface { Kind::SurfaceObject } else { Kind::TextureObject };
    array(parent(kind, object)?)
        .map_err(|_| misuse!(INVALID_HANDLE, "the mapping behind {kind:?} {object:#x} has ended"))
}

/// Accepts the default streams and live ones.
pub fn check_stream(stream: Handle) -> Outcome {
    if stream <= 2 { Ok(()) } else { parent(Kind::Stream, stream).map(drop) }
}

fn count(entries: &BTreeMap<(Kind, Handle), Entry>, thread: Option<u64>) -> Live {
    let mut counts = [0; 10];
    for ((kind, _), entry) in entries {
        if let Some(count) = counts.get_mut(*kind as usize) {
            *count += usize::from(thread.is_none_or(|thread| thread == entry.thread));
        }
    }
    Live(counts)
}

pub fn live(this_thread: bool) -> Live {
    count(&lock(&ENTRIES), this_thread.then(|| THREAD.with(|thread| *thread)))
}

/// Memory, events and streams are left out: the library's devices keep theirs for ever.
pub fn report_leaks() {
    // The other threads have been killed by now, perhaps while holding the lock.
    let Ok(entries) = ENTRIES.try_lock() else { return };
    let Live([_, registrations, mappings, textures, surfaces, ..]) = count(&entries, None);
    if registrations + mappings + textures + surfaces > 0 {
        let _ = writeln!(
            std::io::stderr(),
            "stand-in driver: leaked {registrations} registrations, {mappings} mappings, \
             {textures} texture objects and {surfaces} surface objects"
        );
    }
}
