//! Windows' screens and windows.

mod apartment;
mod desktop;
mod duplication;
#[cfg(test)]
mod fakes;
mod graphics_capture;
mod mirror;
mod output;
mod pointer;
mod screen;
mod screenshot;
mod session;
#[cfg(test)]
mod tests;

pub(in crate::source) use desktop::windows;
use desktop::{Monitor, window_area};
use graphics_capture::{Item, window_handle};
use output::NamedOutput;
use session::Session;

use super::{Target, no_screen, no_window};
use crate::device::cuda::gpus;
use crate::source::{Source, SourceInfo, SourceOptions};
use crate::{Device, Result};

pub(in crate::source) fn monitors() -> Result<Vec<SourceInfo>> {
    let monitors = Monitor::all()?.into_iter().enumerate();
    Ok(monitors.map(|(index, monitor)| monitor.area.monitor(index, monitor.name)).collect())
}

pub(in crate::source) fn open(target: Target, options: &SourceOptions) -> Result<Source> {
    match target {
        Target::Monitor(index) => open_screen(index, options),
        Target::Window(id) => open_window(id, options),
    }
}

fn open_screen(index: usize, options: &SourceOptions) -> Result<Source> {
    let Some(monitor) = Monitor::all()?.into_iter().nth(index) else {
        return Err(no_screen(index, &monitors()?));
    };
    monitor.area.check(options.region)?;
    let own = || Device::cuda(monitor.adapter.find_among(gpus()?)?.unwrap_or(0));
    let device = options.device.clone().map_or_else(own, Ok)?;
    screen::start(NamedOutput::new(monitor), &device, options)
}

fn open_window(id: usize, options: &SourceOptions) -> Result<Source> {
    window_area(window_handle(id)).ok_or_else(|| no_window(id))?.check(options.region)?;
    let device = options.device_or_first()?;
    let item = Item::new(graphics_capture::Target::Window(id), &device, options)?;
    Session::start(item, &device, options, Vec::new()).map(Source::new)
}
