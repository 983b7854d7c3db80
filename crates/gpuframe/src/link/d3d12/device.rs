//! `d3d12.dll`, and making a device on the right GPU.

use std::ffi::c_void;

use windows::Win32::Graphics::Direct3D::D3D_FEATURE_LEVEL_11_0;
use windows::Win32::Graphics::Direct3D12::ID3D12Device;
use windows::core::{GUID, HRESULT, Interface};

use crate::error::{during, error};
use crate::link::dxgi::{Adapter, OwnedDevice};
use crate::sys::Library;
use crate::sys::com::created;
use crate::{Device, Result};

/// One of the library's functions. A program that never asks does not load it.
///
/// # Safety
/// `F` is the function's type.
pub(super) unsafe fn entry_point<F: Copy>(name: &str) -> Result<F> {
    static LIBRARY: Library = Library::new(&["d3d12.dll"]);
    // SAFETY: the caller's promise.
    unsafe { LIBRARY.function(name) }.ok_or_else(|| {
        error!(Unavailable, "no Direct3D 12: d3d12.dll did not load; use Windows 10 or newer")
    })
}

/// Makes a Direct3D 12 device on the adapter that is `device`'s GPU; on a hybrid laptop the default
/// adapter is not. For the CPU device it takes the default one.
///
/// Windows keeps one device for each adapter, so this gives the program's own if it has one there.
pub fn create_device(device: &Device) -> Result<OwnedDevice> {
    type Create =
        unsafe extern "system" fn(*mut c_void, i32, &GUID, *mut Option<ID3D12Device>) -> HRESULT;
    during("d3d12::create_device", || {
        // SAFETY: the function has this type.
        let create: Create = unsafe { entry_point("D3D12CreateDevice")? };
        let Adapter { adapter, name, .. } = Adapter::for_device(device)?;
        // SAFETY: the adapter is live, and the out-pointer is for the interface named.
        let made = created("D3D12CreateDevice", |out| unsafe {
            create(adapter.as_raw(), D3D_FEATURE_LEVEL_11_0.0, &ID3D12Device::IID, out).ok()
        });
        let device = made.map_err(|cause| {
            error!(Unavailable, "no Direct3D 12 on {name}: {cause}; install the GPU's driver")
        })?;
        Ok(OwnedDevice::new(device, name))
    })
}
