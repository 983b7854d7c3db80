//! Raw COM pointers, and their errors.

use std::ffi::c_void;

use windows::core::{IUnknown, Interface};

use crate::Result;
use crate::error::error;

/// A new reference to the caller's object.
///
/// # Safety
/// `raw` is null or a live COM object.
pub(crate) unsafe fn adopt(raw: *mut c_void) -> Result<IUnknown> {
    // SAFETY: the caller's promise.
    let object = unsafe { IUnknown::from_raw_borrowed(&raw) }.cloned();
    object.ok_or_else(|| {
        error!(InvalidResource, "the pointer is null; give the resource's interface pointer")
    })
}

/// Equal for any two interfaces of one object.
pub(crate) fn identity(object: &impl Interface) -> usize {
    object.cast::<IUnknown>().map_or(0, |unknown| unknown.as_raw() as usize)
}

pub(crate) trait Called<T> {
    /// Turns a failure into an error that names the call.
    fn of(self, call: &str) -> Result<T>;
}

impl<T> Called<T> for windows::core::Result<T> {
    fn of(self, call: &str) -> Result<T> {
        self.map_err(|cause| match cause.code().0 as u32 {
            // E_OUTOFMEMORY and D3DERR_OUTOFVIDEOMEMORY.
            0x8007_000E | 0x8876_017C => {
                error!(OutOfMemory, "{call} ran out of memory; free some textures")
            }
            // DXGI's DEVICE_REMOVED and DEVICE_RESET, and the driver's own DEVICEREMOVED.
            code @ (0x887A_0005 | 0x887A_0007 | 0x8876_0870) => {
                error!(
                    DeviceLost,
                    "the GPU was reset or removed in {call} ({code:#010X}); make a new device"
                )
            }
            code => error!(Driver, "{call} failed with {code:#010X}"),
        })
    }
}

/// The object that a `Create` call stores.
pub(crate) fn created<T>(
    call: &str,
    create: impl FnOnce(*mut Option<T>) -> windows::core::Result<()>,
) -> Result<T> {
    let mut object = None;
    create(&mut object).of(call)?;
    object.ok_or_else(|| error!(Driver, "{call} gave no object"))
}
