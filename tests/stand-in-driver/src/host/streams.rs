//! Streams and events. Work is done at once, so they only keep the order that it would have had, and its stalls.

use super::order;
use crate::abi::Handle;
use crate::entry::current_context;
use crate::fault::{Fault, Outcome, put, require};
use crate::ledger::{self, Kind, check_stream};
use crate::new_handle;

const NOT_READY: i32 = 600;

fn check_event(event: Handle) -> Outcome {
    ledger::parent(Kind::Event, event).map(drop)
}

pub unsafe fn cuStreamCreate(stream: *mut Handle, flags: u32) -> Outcome {
    require!(flags <= 1, INVALID_VALUE, "the flags {flags:#x} are unknown");
    put(stream, new_handle())
}

pub fn cuStreamDestroy_v2(stream: Handle) -> Outcome {
    order::destroy(stream);
    Ok(())
}

pub unsafe fn cuStreamGetCtx(stream: Handle, context: *mut Handle) -> Outcome {
    let own = if stream <= 2 { current_context() } else { ledger::parent(Kind::Stream, stream) };
    put(context, own?)
}

fn query(handle: Handle) -> Outcome {
    if order::is_done(handle) { Ok(()) } else { Err(Fault::Status(NOT_READY)) }
}

pub fn cuStreamQuery(stream: Handle) -> Outcome {
    check_stream(stream).and_then(|()| query(stream))
}

pub fn cuStreamSynchronize(stream: Handle) -> Outcome {
    order::wait(stream);
    check_stream(stream)
}

pub fn cuStreamWaitEvent(stream: Handle, event: Handle, _flags: u32) -> Outcome {
    if !crate::controls::waits_are_ignored() {
        order::follow(stream, event);
    }
    check_stream(stream).and(check_event(event))
}

pub unsafe fn cuEventCreate(event: *mut Handle, flags: u32) -> Outcome {
    require!(flags <= 7, INVALID_VALUE, "the flags {flags:#x} are unknown");
    put(event, new_handle())
}

pub fn cuEventDestroy_v2(event: Handle) -> Outcome {
    order::forget(event);
    Ok(())
}

pub fn cuEventRecord(event: Handle, stream: Handle) -> Outcome {
    order::forget(event);
    order::follow(event, stream);
    check_stream(stream).and(check_event(event))
}

pub fn cuEventQuery(event: Handle) -> Outcome {
    check_event(event).and_then(|()| query(event))
}

pub fn cuEventSynchronize(event: Handle) -> Outcome {
    order::wait(event);
    check_event(event)
}
