//! lavapipe's exported memory, mapped into this process. Its file begins with two words: the file's
//! size, and where the allocation starts.

use std::collections::BTreeMap;
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use crate::abi::{Handle, MappedArrayDesc, MappedBufferDesc, MemoryHandleDesc};
use crate::fault::{Outcome, get, misuse, put, require};
use crate::host::{self, Array, Block};
use crate::ledger::{self, Kind};
use crate::{checked, lock, new_handle};

struct Memory {
    file: File,
    start: u64,
    size: u64,
}

static MEMORY: Mutex<BTreeMap<Handle, Memory>> = Mutex::new(BTreeMap::new());

pub unsafe fn cuImportExternalMemory(out: *mut Handle, desc: *const MemoryHandleDesc) -> Outcome {
    let MemoryHandleDesc { kind, handle, size, flags, reserved } = get(desc)?;
    let is_plain = kind == 1 && flags <= 1 && reserved == [0; 16];
    require!(is_plain, INVALID_VALUE, "it is no opaque descriptor");
    let (file, mut header) = (ManuallyDrop::new(File::from_raw_fd(handle[0] as i32)), [[0; 8]; 2]);
    let read = file.read_exact_at(header.as_flattened_mut(), 0);
    read.map_err(|cause| misuse!(UNKNOWN, "it is not lavapipe's memory: {cause}"))?;
    let ([end, start], own) = (header.map(u64::from_ne_bytes), new_handle());
    require!(start + size <= end, INVALID_VALUE, "the allocation has fewer bytes than {size}");
    put(out, own)?;
    // The descriptor is the driver's only once the import has worked.
    lock(&MEMORY).insert(own, Memory { file: ManuallyDrop::into_inner(file), start, size });
    ledger::add(Kind::Registration, own, 0);
    Ok(())
}

pub fn cuDestroyExternalMemory(memory: Handle) -> Outcome {
    lock(&MEMORY).remove(&memory);
    ledger::remove(Kind::Registration, memory)
}

fn map(memory: Handle, offset: u64, len: u64) -> Outcome<Arc<Block>> {
    let all = lock(&MEMORY);
    let Memory { file, start, size } =
        all.get(&memory).ok_or_else(|| misuse!(INVALID_HANDLE, "{memory:#x} is not imported"))?;
    require!(offset + len <= *size, INVALID_VALUE, "{len} bytes at {offset} overrun {size}");
    let mapped = memmap2::MmapOptions::new().offset(start + offset).len(len as usize).map_raw(file);
    Block::mapped(mapped.map_err(|cause| misuse!(MAP_FAILED, "{cause}"))?)
}

pub unsafe fn cuExternalMemoryGetMappedBuffer(
    out: *mut Handle,
    memory: Handle,
    desc: *const MappedBufferDesc,
) -> Outcome {
    let MappedBufferDesc { offset, size, reserved } = get(desc)?;
    require!(reserved == [0; 17], INVALID_VALUE, "the flags must be 0");
    host::add_block(out, map(memory, offset, size)?)?;
    ledger::add(Kind::Allocation, get(out)?, 0);
    Ok(())
}

/// The mipmapped array has the handle of its one level.
pub unsafe fn cuExternalMemoryGetMappedMipmappedArray(
    out: *mut Handle,
    memory: Handle,
    desc: *const MappedArrayDesc,
) -> Outcome {
    let MappedArrayDesc { offset, array: desc, levels, reserved } = get(desc)?;
    require!(levels == 1 && reserved == [0; 16], NOT_SUPPORTED, "the stand-in maps one level");
    // lavapipe's optimal tiling is rows, of whole blocks of four texels and whole cache lines.
    let pitch = (desc.width.next_multiple_of(4) * desc.texel_bytes()).next_multiple_of(64);
    let block = map(memory, offset, (pitch * desc.height) as u64)?;
    host::add_array(out, Array { desc, pitch, block })?;
    ledger::add(Kind::Array, get(out)?, 0);
    Ok(())
}

pub unsafe fn cuMipmappedArrayGetLevel(out: *mut Handle, levels: Handle, level: u32) -> Outcome {
    ledger::parent(Kind::Array, levels)?;
    require!(level == 0, INVALID_VALUE, "the array has no level {level}");
    put(out, levels)
}

pub unsafe fn cuMipmappedArrayDestroy(levels: Handle) -> Outcome {
    checked::cuArrayDestroy(levels)
}
