//! The only kernels of the caller's that run with no GPU: PTX entries that just return, or just trap.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::sync::Mutex;

use crate::abi::Handle;
use crate::fault::{self, Fault, Outcome, misuse, put, require, text};
use crate::{lock, new_handle, trouble};

#[derive(Clone, Copy)]
struct Entry {
    module: Handle,
    traps: bool,
}

/// Each function, with its name.
static ENTRIES: Mutex<BTreeMap<Handle, (String, Entry)>> = Mutex::new(BTreeMap::new());

fn only_trivial() -> Fault {
    misuse!(NOT_SUPPORTED, "with no GPU, the stand-in runs only the built-in kernels")
}

/// The library loads only the caller's own kernels this way.
pub unsafe fn cuModuleLoadDataEx(
    out: *mut Handle,
    image: *const c_void,
    _: u32,
    _: *const u32,
    _: *mut usize,
) -> Outcome {
    let (code, module) = (text(image.cast())?.to_string_lossy(), new_handle());
    let entries = code.split(".entry ").skip(1).map(|entry| {
        let (name, body) = entry.split_once("() { ")?;
        let traps = body.starts_with("trap; }");
        (traps || body.starts_with("ret; }"))
            .then(|| (new_handle(), (name.to_owned(), Entry { module, traps })))
    });
    let entries = entries.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
    lock(&ENTRIES).extend(entries.ok_or_else(only_trivial)?);
    put(out, module)
}

pub fn cuModuleUnload(module: Handle) -> Outcome {
    let count = lock(&ENTRIES).extract_if(.., |_, (_, entry)| entry.module == module).count();
    require!(count > 0, INVALID_HANDLE, "{module:#x} did not come from cuModuleLoadDataEx");
    Ok(())
}

pub fn cuModuleGetGlobal_v2(_: *mut Handle, _: *mut usize, _: Handle, _: *const c_char) -> Outcome {
    Err(Fault::Status(fault::NOT_FOUND))
}

pub unsafe fn cuFuncGetAttribute(value: *mut i32, attribute: i32, _: Handle) -> Outcome {
    require!(
        attribute <= 1,
        NOT_SUPPORTED,
        "the stand-in knows only most threads and shared bytes"
    );
    put(value, if attribute == 0 { 1024 } else { 0 })
}

/// Any other is asked only to compile source.
pub unsafe fn cuDeviceGetAttribute(value: *mut i32, attribute: i32, _: i32) -> Outcome {
    const INTEGRATED: i32 = 18;
    if attribute != INTEGRATED {
        return Err(only_trivial());
    }
    put(value, crate::controls::gpu_is_integrated().into())
}

pub(super) fn function(module: Handle, name: &str) -> Outcome<Handle> {
    let entries = lock(&ENTRIES);
    let mut own = entries.iter().filter(|(_, (_, entry))| entry.module == module).peekable();
    require!(own.peek().is_some(), INVALID_HANDLE, "{module:#x} is no module");
    let found = own.find(|(_, known)| known.0 == name);
    found.map(|(handle, _)| *handle).ok_or(Fault::Status(fault::NOT_FOUND))
}

/// As on a GPU, the launch that faults succeeds, and every later call fails.
pub(super) fn launch(function: Handle) -> Outcome {
    let entry = lock(&ENTRIES).get(&function).map(|known| known.1);
    if entry.ok_or_else(|| misuse!(INVALID_HANDLE, "{function:#x} is no function"))?.traps {
        trouble::lose_device(fault::LAUNCH_FAILED);
    }
    Ok(())
}
