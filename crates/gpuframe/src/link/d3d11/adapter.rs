//! Which GPU a Direct3D 11 device is on, and making one on the right GPU.

use std::ffi::{c_int, c_uint, c_void};
use std::fmt;

use windows::Win32::Graphics::Direct3D::{
    D3D_DRIVER_TYPE_UNKNOWN, D3D_FEATURE_LEVEL_10_0, D3D_FEATURE_LEVEL_10_1,
    D3D_FEATURE_LEVEL_11_0, D3D_FEATURE_LEVEL_11_1,
};
use windows::Win32::Graphics::Direct3D11::*;
use windows::Win32::Graphics::Dxgi::{
    CreateDXGIFactory1, IDXGIAdapter, IDXGIDevice, IDXGIFactory1,
};
use windows::core::Interface;

use crate::device::cuda::{GpuInfo, sys};
use crate::error::{bail, during, error};
use crate::sys::com::{Called, created};
use crate::{Device, Result};

#[derive(Clone)]
pub(crate) struct Adapter {
    pub adapter: IDXGIAdapter,
    pub name: String,
    pub luid: [u32; 2],
}

impl Adapter {
    fn new(adapter: IDXGIAdapter) -> Result<Self> {
        // SAFETY: the adapter is live.
        let desc = unsafe { adapter.GetDesc() }.of("IDXGIAdapter::GetDesc")?;
        let name = String::from_utf16_lossy(
            desc.Description.split(|&unit| unit == 0).next().unwrap_or_default(),
        );
        Ok(Self {
            adapter,
            name,
            luid: [desc.AdapterLuid.LowPart, desc.AdapterLuid.HighPart as u32],
        })
    }

    pub fn of(device: &ID3D11Device) -> Result<Self> {
        // SAFETY: the device is live.
        Self::new(
            device
                .cast::<IDXGIDevice>()
                .and_then(|dxgi| unsafe { dxgi.GetAdapter() })
                .of("IDXGIDevice::GetAdapter")?,
        )
    }

    /// With the default one first.
    pub fn all() -> Result<Vec<Self>> {
        // SAFETY: these calls take no pointers.
        unsafe {
            let factory: IDXGIFactory1 = CreateDXGIFactory1().map_err(|cause| {
                error!(Unavailable, "no Direct3D 11: DXGI did not start ({cause})")
            })?;
            (0..).map_while(|index| factory.EnumAdapters(index).ok()).map(Self::new).collect()
        }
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

    /// Which of the GPUs it is. One that gives no answer matters only if no other is it.
    pub fn find_among(&self, gpus: &[GpuInfo]) -> Result<Option<usize>> {
        let mut found = Ok(None);
        for gpu in gpus {
            match self.is(gpu) {
                Ok(true) => return Ok(Some(gpu.ordinal)),
                answer => found = found.and(answer.map(|_| None)),
            }
        }
        found
    }

    pub fn is(&self, gpu: &GpuInfo) -> Result<bool> {
        type GetLuid = unsafe extern "system" fn(*mut [u32; 2], *mut c_uint, c_int) -> sys::Status;
        let (mut luid, mut nodes) = ([0; 2], 0);
        // SAFETY: the entry point has this type, and the out-pointers are valid.
        let status = unsafe {
            sys::driver()?.extra::<GetLuid>("cuDeviceGetLuid")?(&mut luid, &mut nodes, gpu.handle)
        };
        // Taken as a GPU with no LUID. NVIDIA does not say what one in TCC mode answers.
        if status == sys::Status::NOT_SUPPORTED {
            return Ok(false);
        }
        status.check("cuDeviceGetLuid").map(|()| luid == self.luid)
    }
}

/// An `ID3D11Device` from [`create_device`]. Dropping it releases one reference.
pub struct OwnedDevice {
    device: ID3D11Device,
    adapter: String,
}

impl OwnedDevice {
    /// The `ID3D11Device`, with no new reference.
    pub fn as_raw(&self) -> *mut c_void {
        self.device.as_raw()
    }

    /// The `ID3D11Device`, whose reference is now yours to release.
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

/// Makes a Direct3D 11 device on the adapter that is `device`'s GPU; on a hybrid laptop the default
/// adapter is not. For the CPU device it takes the default one.
///
/// The device has BGRA support, and video support where the driver offers it.
pub fn create_device(device: &Device) -> Result<OwnedDevice> {
    during("d3d11::create_device", || {
        let adapters = Adapter::all()?;
        for adapter in &adapters {
            if device.gpu().map_or(Ok(true), |gpu| adapter.is(gpu.info))? {
                return Ok(OwnedDevice {
                    device: adapter.create_device()?,
                    adapter: adapter.name.clone(),
                });
            }
        }
        bail!(
            WrongDevice,
            "{device} ({}) is none of Direct3D's adapters {:?}; a GPU in TCC mode has no graphics, so use another or switch it to WDDM",
            device.name(),
            adapters.iter().map(|adapter| &adapter.name).collect::<Vec<_>>()
        )
    })
}
