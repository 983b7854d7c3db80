//! The one device, and each thread's stack of contexts.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};
use std::sync::{LazyLock, Mutex};

use crate::abi::Handle;
use crate::fault::{self, Fault, Outcome, misuse, put, require};
use crate::{lock, new_handle};

const NAME: &CStr = c"gpuframe stand-in, not a GPU";

static PRIMARY: LazyLock<Handle> = LazyLock::new(new_handle);
static OTHERS: Mutex<BTreeSet<Handle>> = Mutex::new(BTreeSet::new());

thread_local! {
    static STACK: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
}

fn check_device(device: i32) -> Outcome {
    require!(device == 0, INVALID_DEVICE, "there is no device {device}");
    Ok(())
}

fn check_context(context: Handle) -> Outcome {
    let live = context == *PRIMARY || lock(&OTHERS).contains(&context);
    require!(live, INVALID_CONTEXT, "{context:#x} is no live context");
    Ok(())
}

pub fn cuInit(flags: u32) -> Outcome {
    require!(flags == 0, INVALID_VALUE, "the flags must be 0");
    // The driver shows the devices listed before the first that it does not have.
    let visible = std::env::var("CUDA_VISIBLE_DEVICES");
    if visible.is_ok_and(|list| list.split(',').next().map(str::trim) != Some("0")) {
        return Err(Fault::Status(fault::NO_DEVICE));
    }
    Ok(())
}

pub unsafe fn cuGetErrorName(status: i32, out: *mut *const c_char) -> Outcome {
    let name = fault::name(status);
    put(out, name.map_or(std::ptr::null(), CStr::as_ptr))?;
    name.map(drop).ok_or(Fault::Status(fault::INVALID_VALUE))
}

/// CUDA 11.8, the oldest that takes the library's PTX.
pub unsafe fn cuDriverGetVersion(version: *mut i32) -> Outcome {
    put(version, 11_080)
}

pub unsafe fn cuDeviceGetCount(count: *mut i32) -> Outcome {
    put(count, 1)
}

pub unsafe fn cuDeviceGet(device: *mut i32, ordinal: i32) -> Outcome {
    check_device(ordinal)?;
    put(device, ordinal)
}

pub unsafe fn cuDeviceGetName(name: *mut c_char, len: i32, device: i32) -> Outcome {
    check_device(device)?;
    require!(len > 0 && !name.is_null(), INVALID_VALUE, "there is no room for the name");
    let kept = NAME.count_bytes().min(len as usize - 1);
    name.copy_from(NAME.as_ptr(), kept);
    put(name.add(kept), 0)
}

pub unsafe fn cuDeviceGetUuid(uuid: *mut [u8; 16], device: i32) -> Outcome {
    check_device(device)?;
    #[cfg(not(windows))]
    if let Some(mesas) = crate::mesa::uuid() {
        return put(uuid, mesas);
    }
    put(uuid, *b"gpuframe-standin")
}

pub unsafe fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32) -> Outcome {
    check_device(device)?;
    put(context, *PRIMARY)
}

pub unsafe fn cuCtxCreate_v2(out: *mut Handle, _flags: u32, device: i32) -> Outcome {
    check_device(device)?;
    let context = new_handle();
    put(out, context)?;
    lock(&OTHERS).insert(context);
    cuCtxPushCurrent_v2(context)
}

pub fn cuCtxDestroy_v2(context: Handle) -> Outcome {
    require!(lock(&OTHERS).remove(&context), INVALID_CONTEXT, "cuCtxCreate did not make it");
    STACK.with_borrow_mut(|stack| stack.pop_if(|top| *top == context));
    Ok(())
}

pub unsafe fn cuCtxGetCurrent(context: *mut Handle) -> Outcome {
    put(context, STACK.with_borrow(|stack| stack.last().copied().unwrap_or(0)))
}

pub fn cuCtxSetCurrent(context: Handle) -> Outcome {
    let context = Some(context).filter(|&context| context != 0);
    context.map_or(Ok(()), check_context)?;
    STACK.with_borrow_mut(|stack| {
        stack.pop();
        stack.extend(context);
    });
    Ok(())
}

pub fn cuCtxPushCurrent_v2(context: Handle) -> Outcome {
    check_context(context)?;
    STACK.with_borrow_mut(|stack| stack.push(context));
    Ok(())
}

pub unsafe fn cuCtxPopCurrent_v2(out: *mut Handle) -> Outcome {
    let context = STACK.with_borrow_mut(Vec::pop);
    let context = context.ok_or_else(|| misuse!(INVALID_CONTEXT, "no context is current"))?;
    if out.is_null() { Ok(()) } else { put(out, context) }
}

pub fn cuCtxSynchronize() -> Outcome {
    super::order::wait_for_all();
    Ok(())
}
