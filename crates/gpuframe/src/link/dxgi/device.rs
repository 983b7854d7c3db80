//! The device that `create_device` hands to its caller.

use std::ffi::c_void;
use std::fmt;

use windows::core::{IUnknown, Interface};

/// An `ID3D11Device` or an `ID3D12Device`, from its module's `create_device`. Dropping it releases one reference.
pub struct OwnedDevice {
    /// The pointer is still that of the device's own interface.
    device: IUnknown,
    adapter: String,
}

// SAFETY: any thread may count the references of either kind of device, and nothing else is done with it here.
unsafe impl Send for OwnedDevice {}
// SAFETY: as above.
unsafe impl Sync for OwnedDevice {}

impl OwnedDevice {
    pub(crate) fn new(device: impl Into<IUnknown>, adapter: String) -> Self {
        Self { device: device.into(), adapter }
    }

    /// The device, with no new reference.
    pub fn as_raw(&self) -> *mut c_void {
        self.device.as_raw()
    }

    /// The device, whose reference is now yours to release.
    pub fn into_raw(self) -> *mut c_void {
        self.device.into_raw()
    }

    /// The adapter's description.
    pub fn adapter_name(&self) -> &str {
        &self.adapter
    }
}

impl fmt::Debug for OwnedDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OwnedDevice").field(&self.adapter).finish()
    }
}
