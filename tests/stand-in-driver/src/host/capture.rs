//! Graph capture, which no stream here ever begins.

use std::cell::Cell;
use std::ffi::c_void;

use crate::abi::Handle;
use crate::fault::{Outcome, get, misuse, put, require};
use crate::ledger::check_stream;

thread_local! {
    static MODE: Cell<u32> = const { Cell::new(0) };
}

pub unsafe fn cuStreamGetCaptureInfo_v2(
    stream: Handle,
    status: *mut u32,
    _id: *mut u64,
    _graph: *mut Handle,
    _nodes: *mut *const Handle,
    _count: *mut usize,
) -> Outcome {
    check_stream(stream)?;
    put(status, 0)
}

pub unsafe fn cuThreadExchangeStreamCaptureMode(mode: *mut u32) -> Outcome {
    let wanted = get(mode)?;
    require!(wanted <= 2, INVALID_VALUE, "the capture mode {wanted} is unknown");
    put(mode, MODE.replace(wanted))
}

/// Never relayed: the real driver would call the destructor on a thread that Wine does not know.
pub fn cuUserObjectCreate(
    _object: *mut Handle,
    _data: *mut c_void,
    _destroy: *const c_void,
    _count: u32,
    _flags: u32,
) -> Outcome {
    Err(misuse!(NOT_SUPPORTED, "there is no graph to keep an object"))
}

pub fn cuGraphRetainUserObject(
    graph: Handle,
    _object: Handle,
    _count: u32,
    _flags: u32,
) -> Outcome {
    Err(misuse!(INVALID_VALUE, "{graph:#x} is no graph"))
}
