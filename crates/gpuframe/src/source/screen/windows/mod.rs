//! Windows' screens and windows: which API takes each.

mod desktop;
mod duplication;
#[cfg(test)]
mod fakes;
mod graphics_capture;
mod mirror;
mod pointer;
mod session;
#[cfg(test)]
mod tests;

use desktop::Monitor;
pub(in crate::source) use desktop::windows;

use super::Target;
use crate::device::cuda::gpus;
use crate::source::{Source, SourceInfo, SourceOptions};
use crate::{Device, ErrorCode, Result};

pub(in crate::source) fn monitors() -> Result<Vec<SourceInfo>> {
    let monitors = Monitor::all()?.into_iter().enumerate();
    Ok(monitors.map(|(index, monitor)| monitor.area.monitor(index, monitor.name)).collect())
}

pub(in crate::source) fn open(target: Target, options: &SourceOptions) -> Result<Source> {
    let index = match target {
        Target::Monitor(index) => index,
        Target::Window(id) => return graphics_capture::window(id, options),
    };
    let Some(monitor) = Monitor::all()?.into_iter().nth(index) else {
        return Err(super::no_screen(index, &monitors()?));
    };
    monitor.area.check(options.region)?;
    let own = || Device::cuda(monitor.adapter.find_among(gpus()?)?.unwrap_or(0));
    let device = options.device.clone().map_or_else(own, Ok)?;
    // Only the adapter that drives a screen can duplicate it; the other API crosses adapters itself.
    let reason = if !device.gpu().map_or(Ok(true), |gpu| monitor.adapter.is(gpu.info))? {
        format!("the screen is on {}, from which Windows copies it", monitor.adapter.name)
    } else {
        match duplication::open(&monitor, &device, options) {
            Err(error) if error.code() == ErrorCode::Unsupported => {
                "this screen cannot be duplicated".into()
            }
            opened => return opened,
        }
    };
    graphics_capture::monitor(monitor, &device, options, reason)
}
