//! A real screen, found again by its name whenever the desktop may have changed.

use windows::Win32::Graphics::Direct3D11::ID3D11Device;
use windows::Win32::Graphics::Dxgi::Common::{
    DXGI_FORMAT_B8G8R8A8_UNORM, DXGI_FORMAT_R16G16B16A16_FLOAT,
};
use windows::Win32::Graphics::Dxgi::{IDXGIOutput1, IDXGIOutput5, IDXGIOutputDuplication};
use windows::core::Interface;

use super::desktop::{Monitor, in_real_pixels};
use super::duplication::explain;
use super::graphics_capture::{Item, Target};
use super::mirror::Setting;
use super::screen::Output;
use super::screenshot::Screenshot;
use crate::source::SourceOptions;
use crate::source::screen::screen_gone;
use crate::sys::win32::Agile;
use crate::{Device, Result};

pub(super) struct NamedOutput {
    monitor: Agile<Monitor>,
    /// The one that duplicates it, with its adapter's LUID.
    device: Option<Agile<(ID3D11Device, [u32; 2])>>,
}

impl NamedOutput {
    pub fn new(monitor: Monitor) -> Self {
        Self { monitor: Agile(monitor), device: None }
    }

    /// A monitor's handle dies when it leaves the desktop, and an old factory's outputs go stale.
    fn refresh(&mut self) -> Result<()> {
        let name = &self.monitor.0.name;
        let found = Monitor::all()?.into_iter().find(|it| it.name == *name);
        self.monitor.0 = found.ok_or_else(|| screen_gone(name))?;
        Ok(())
    }
}

impl Output for NamedOutput {
    type Subject = Item;

    fn find(&mut self, device: &Device) -> Result<Option<String>> {
        self.refresh()?;
        let adapter = &self.monitor.0.adapter;
        let is_own = device.gpu().map_or(Ok(true), |gpu| adapter.is(gpu.info))?;
        Ok((!is_own).then(|| adapter.name.clone()))
    }

    fn duplicate(&mut self) -> Result<IDXGIOutputDuplication> {
        let Monitor { adapter, output, .. } = &self.monitor.0;
        // SAFETY: the objects are live.
        unsafe {
            let kept = self.device.take().filter(|Agile((device, luid))| {
                *luid == adapter.luid && device.GetDeviceRemovedReason().is_ok()
            });
            let create = || adapter.create_device().map(|device| Agile((device, adapter.luid)));
            let device = &self.device.insert(kept.map_or_else(create, Ok)?).0.0;
            // Given only the first, HDR would arrive clipped.
            let formats = [DXGI_FORMAT_B8G8R8A8_UNORM, DXGI_FORMAT_R16G16B16A16_FLOAT];
            let made = in_real_pixels(|| match output.cast::<IDXGIOutput5>() {
                Ok(output) => output.DuplicateOutput1(device, 0, &formats),
                Err(_) => output.cast::<IDXGIOutput1>()?.DuplicateOutput(device),
            });
            made.map_err(explain)
        }
    }

    fn subject(&mut self, device: &Device, options: &SourceOptions) -> Result<Item> {
        let Monitor { name, handle, .. } = &self.monitor.0;
        Item::new(Target::Monitor(name.clone(), handle.0 as usize), device, options)
    }

    fn setting(&mut self) -> Setting {
        // A screen that has gone is noticed by its capture.
        let _ = self.refresh();
        self.monitor.0.setting()
    }

    fn screenshot(&mut self) -> Result<Screenshot> {
        Screenshot::of(self.monitor.0.area)
    }
}
