//! Copies and fills, checked against the allocations that they touch.

use std::sync::Arc;

use super::arrays::find_array;
use super::memory::{Block, block_at};
use super::order;
use crate::abi::{Copy2d, CopySide, Handle};
use crate::abi::{MEMORY_ARRAY, MEMORY_DEVICE, MEMORY_HOST, MEMORY_UNIFIED};
use crate::fault::{Outcome, get, require};
use crate::ledger::check_stream;

/// Checks that `len` bytes at `address` are memory of this type, and keeps them alive.
fn reach(memory_type: u32, address: u64, len: u128) -> Outcome<Option<Arc<Block>>> {
    let block = block_at(address);
    let suits = match memory_type {
        MEMORY_HOST => block.as_ref().is_none_or(|block| block.pinned),
        MEMORY_DEVICE => block.is_some(),
        other => other == MEMORY_UNIFIED,
    };
    require!(suits && address != 0, INVALID_VALUE, "{address:#x} is not of type {memory_type}");
    let fits = block.as_ref().is_none_or(|b| len <= (b.address + b.len() - address).into());
    require!(fits, INVALID_VALUE, "{len} bytes from {address:#x} overrun their allocation");
    Ok(block)
}

const LEGACY: Handle = 1;

fn note_copy(stream: Handle, from: &Option<Arc<Block>>, to: &Option<Arc<Block>>) {
    order::work(stream, from.iter().zip([false]).chain(to.iter().zip([true])));
}

macro_rules! flat_copies {
    ($($name:ident($($stream:ident)?): $from:ident to $to:ident;)+) => {$(
        pub unsafe fn $name(to: Handle, from: Handle, len: usize, $($stream: Handle)?) -> Outcome {
            $(check_stream($stream)?;)?
            if len > 0 {
                let (source, target) = (reach($from, from, len as u128)?, reach($to, to, len as u128)?);
                match None$(.or(Some($stream)))? {
                    Some(stream) => note_copy(stream, &source, &target),
                    None => {
                        note_copy(LEGACY, &source, &target);
                        order::wait(LEGACY);
                    }
                }
                std::ptr::copy(from as *const u8, to as *mut u8, len);
            }
            Ok(())
        }
    )+};
}

flat_copies! {
    cuMemcpyAsync(stream): MEMORY_UNIFIED to MEMORY_UNIFIED;
    cuMemcpyHtoD_v2(): MEMORY_HOST to MEMORY_DEVICE;
    cuMemcpyDtoH_v2(): MEMORY_DEVICE to MEMORY_HOST;
    cuMemcpyHtoDAsync_v2(stream): MEMORY_HOST to MEMORY_DEVICE;
    cuMemcpyDtoHAsync_v2(stream): MEMORY_DEVICE to MEMORY_HOST;
    cuMemcpyDtoDAsync_v2(stream): MEMORY_DEVICE to MEMORY_DEVICE;
}

pub unsafe fn cuMemsetD8Async(to: Handle, value: u8, len: usize, stream: Handle) -> Outcome {
    check_stream(stream)?;
    note_copy(stream, &None, &reach(MEMORY_DEVICE, to, len as u128)?);
    (to as *mut u8).write_bytes(value, len);
    Ok(())
}

/// One side of a 2D copy.
struct Rows {
    first: *mut u8,
    pitch: usize,
    held: Option<Arc<Block>>,
}

fn rows(side: &CopySide, copy: &Copy2d) -> Outcome<Rows> {
    let (right, bottom) =
        (side.x_bytes.saturating_add(copy.row_bytes), side.y.saturating_add(copy.rows));
    let (base, pitch, held) = if side.memory_type == MEMORY_ARRAY {
        let array = find_array(side.array)?;
        let (desc, texel) = (array.desc, array.desc.texel_bytes());
        let inside = right <= desc.row_bytes() && bottom <= desc.height;
        require!(inside, INVALID_VALUE, "{bottom} rows of {right} bytes overrun {desc:?}");
        let whole = side.x_bytes.is_multiple_of(texel) && right.is_multiple_of(texel);
        require!(whole, INVALID_VALUE, "the copy splits elements of {texel} bytes");
        (array.block.address, array.pitch, Some(array.block))
    } else {
        let (base, pitch) =
            (if side.memory_type == MEMORY_HOST { side.host } else { side.device }, side.pitch);
        require!(bottom == 1 || pitch >= right, INVALID_VALUE, "a pitch of {pitch} is too short");
        let len = (bottom - 1) as u128 * pitch as u128 + right as u128;
        (base, pitch, reach(side.memory_type, base, len)?)
    };
    let first = (base as *mut u8).wrapping_add(side.y * pitch + side.x_bytes);
    Ok(Rows { first, pitch, held })
}

pub unsafe fn cuMemcpy2DAsync_v2(copy: *const Copy2d, stream: Handle) -> Outcome {
    check_stream(stream)?;
    let copy = get(copy)?;
    if copy.rows == 0 || copy.row_bytes == 0 {
        return Ok(());
    }
    let (from, to) = (rows(&copy.from, &copy)?, rows(&copy.to, &copy)?);
    note_copy(stream, &from.held, &to.held);
    for row in 0..copy.rows {
        to.first.add(row * to.pitch).copy_from(from.first.add(row * from.pitch), copy.row_bytes);
    }
    Ok(())
}
