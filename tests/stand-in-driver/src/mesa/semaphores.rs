//! Vulkan's timeline semaphores, waited for and signalled from the host. A descriptor is a pipe
//! that holds the two handles, and so means nothing to another process.

use std::collections::BTreeMap;
use std::io::{PipeReader, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::sync::Mutex;

use ash::vk::{self, Handle as _};

use super::real;
use crate::abi::{Handle, SemaphoreHandleDesc, SemaphoreParams};
use crate::fault::{Outcome, get, misuse, put, require};
use crate::ledger::{self, Kind, check_stream};
use crate::{lock, new_handle};

static SEMAPHORES: Mutex<BTreeMap<Handle, (vk::Device, vk::Semaphore)>> =
    Mutex::new(BTreeMap::new());

/// `vkGetSemaphoreFdKHR`.
pub(super) unsafe extern "system" fn export(
    device: vk::Device,
    info: *const vk::SemaphoreGetFdInfoKHR,
    out: *mut i32,
) -> vk::Result {
    let handles = [device.as_raw(), (*info).semaphore.as_raw()].map(u64::to_ne_bytes);
    let written = std::io::pipe().and_then(|(reader, mut writer)| {
        writer.write_all(handles.as_flattened()).map(|()| *out = reader.into_raw_fd())
    });
    written.map_or(vk::Result::ERROR_TOO_MANY_OBJECTS, |()| vk::Result::SUCCESS)
}

pub unsafe fn cuImportExternalSemaphore(
    out: *mut Handle,
    desc: *const SemaphoreHandleDesc,
) -> Outcome {
    let SemaphoreHandleDesc { kind, handle, reserved } = get(desc)?;
    require!(kind == 9 && reserved == [0; 17], INVALID_VALUE, "it is no timeline's descriptor");
    let mut pipe = ManuallyDrop::new(PipeReader::from_raw_fd(handle[0] as i32));
    let mut handles = [[0; 8]; 2];
    let read = pipe.read_exact(handles.as_flattened_mut());
    read.map_err(|cause| misuse!(UNKNOWN, "it is no semaphore: {cause}"))?;
    let ([device, semaphore], own) = (handles.map(u64::from_ne_bytes), new_handle());
    put(out, own)?;
    // The descriptor is the driver's only once the import has worked.
    drop(ManuallyDrop::into_inner(pipe));
    lock(&SEMAPHORES)
        .insert(own, (vk::Device::from_raw(device), vk::Semaphore::from_raw(semaphore)));
    ledger::add(Kind::Event, own, 0);
    Ok(())
}

pub fn cuDestroyExternalSemaphore(handle: Handle) -> Outcome {
    lock(&SEMAPHORES).remove(&handle);
    ledger::remove(Kind::Event, handle)
}

unsafe fn point(
    handles: *const Handle,
    params: *const SemaphoreParams,
    count: u32,
    stream: Handle,
) -> Outcome<(vk::Device, vk::Semaphore, u64)> {
    check_stream(stream)?;
    require!(count == 1, NOT_SUPPORTED, "the stand-in takes one semaphore at a time");
    let (handle, SemaphoreParams { value, reserved }) = (get(handles)?, get(params)?);
    require!(reserved == [0; 17], INVALID_VALUE, "the rest of the parameters must be 0");
    let found = lock(&SEMAPHORES).get(&handle).map(|it| (it.0, it.1, value));
    found.ok_or_else(|| misuse!(INVALID_HANDLE, "{handle:#x} is no live semaphore"))
}

pub unsafe fn cuWaitExternalSemaphoresAsync(
    handles: *const Handle,
    params: *const SemaphoreParams,
    count: u32,
    stream: Handle,
) -> Outcome {
    const MINUTE: u64 = 60_000_000_000;
    let (device, semaphore, value) = point(handles, params, count, stream)?;
    let (semaphores, values) = ([semaphore], [value]);
    let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
    let result = real::<vk::PFN_vkWaitSemaphores>("vkWaitSemaphores")(device, &info, MINUTE);
    require!(result == vk::Result::SUCCESS, LAUNCH_TIMEOUT, "waiting for {value} gave {result}");
    Ok(())
}

pub unsafe fn cuSignalExternalSemaphoresAsync(
    handles: *const Handle,
    params: *const SemaphoreParams,
    count: u32,
    stream: Handle,
) -> Outcome {
    let ((device, semaphore, value), mut reached) = (point(handles, params, count, stream)?, 0);
    type Get = vk::PFN_vkGetSemaphoreCounterValue;
    let _ = real::<Get>("vkGetSemaphoreCounterValue")(device, semaphore, &mut reached);
    require!(value > reached, INVALID_VALUE, "a timeline at {reached} cannot go to {value}");
    let info = vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(value);
    let result = real::<vk::PFN_vkSignalSemaphore>("vkSignalSemaphore")(device, &info);
    require!(result == vk::Result::SUCCESS, UNKNOWN, "signalling {value} gave {result}");
    Ok(())
}
