//! Which GPU a Direct3D 11 device is on, and making one on the right GPU.

use windows::Win32::Graphics::Direct3D::{
    D3D_DRIVER_TYPE_UNKNOWN, D3D_FEATURE_LEVEL_10_0, D3D_FEATURE_LEVEL_10_1,
    D3D_FEATURE_LEVEL_11_0, D3D_FEATURE_LEVEL_11_1,
};
use windows::Win32::Graphics::Direct3D11::*;
use windows::Win32::Graphics::Dxgi::IDXGIDevice;
use windows::core::Interface;

use crate::error::{during, error};
use crate::link::dxgi::{Adapter, OwnedDevice};
use crate::sys::com::{Called, created};
use crate::{Device, Result};

impl Adapter {
    pub fn of(device: &ID3D11Device) -> Result<Self> {
        // SAFETY: the device is live.
        Self::new(
            device
                .cast::<IDXGIDevice>()
                .and_then(|dxgi| unsafe { dxgi.GetAdapter() })
                .of("IDXGIDevice::GetAdapter")?,
        )
    }

    pub fn create_device(&self) -> Result<ID3D11Device> {
        let levels = [
            D3D_FEATURE_LEVEL_11_1,
            D3D_FEATURE_LEVEL_11_0,
            D3D_FEATURE_LEVEL_10_1,
            D3D_FEATURE_LEVEL_10_0,
        ];
        let create = |flags| {
            // SAFETY: the adapter is live, and the out-pointer valid.
            created("D3D11CreateDevice", |out| unsafe {
                D3D11CreateDevice(
                    &self.adapter,
                    D3D_DRIVER_TYPE_UNKNOWN,
                    Default::default(),
                    flags,
                    Some(&levels),
                    D3D11_SDK_VERSION,
                    Some(out),
                    None,
                    None,
                )
            })
        };
        let made = create(D3D11_CREATE_DEVICE_BGRA_SUPPORT | D3D11_CREATE_DEVICE_VIDEO_SUPPORT)
            .or_else(|_| create(D3D11_CREATE_DEVICE_BGRA_SUPPORT));
        made.map_err(|cause| {
            error!(
                Unavailable,
                "no Direct3D 11 on {}: {cause}; install the GPU's driver", self.name
            )
        })
    }
}

/// Makes a Direct3D 11 device on the adapter that is `device`'s GPU; on a hybrid laptop the default
/// adapter is not. For the CPU device it takes the default one.
///
/// The device has BGRA support, and video support where the driver offers it.
pub fn create_device(device: &Device) -> Result<OwnedDevice> {
    during("d3d11::create_device", || {
        let adapter = Adapter::for_device(device)?;
        Ok(OwnedDevice::new(adapter.create_device()?, adapter.name))
    })
}
