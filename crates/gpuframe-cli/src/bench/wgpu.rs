//! wgpu textures to tensors. Each frame clears a texture, hands over, and waits for the result.

use anyhow::{Context, Result};
use ash::vk;
use gpuframe::{Device, Format, LinkOptions, TensorSpec};
use wgpu::hal::api::Vulkan;

use super::driver::Driver;
use super::report::Report;
use super::semaphore::{Leg, Semaphore};
use super::timing::{Timed, race, time};
use super::vulkan::floor_name;
use crate::api::wgpu::{Picture, Wgpu};
use crate::api::{Graphics, Surface};
use crate::options::Size;

pub fn clear(picture: &Picture) {
    picture.render(Some([fastrand::f32(), 0.5, 0.25, 1.0]), |_| ());
}

/// A semaphore, and what submits one of its legs.
type Floor<'a> = (&'a Semaphore<'a>, &'a dyn Fn(vk::Semaphore, Leg) -> Result<()>);

/// Lends what a bare hand-over needs, if there is CUDA.
pub fn with_floor(
    api: &Wgpu,
    driver: Option<&Driver>,
    work: impl FnOnce(Option<Floor>) -> Result<()>,
) -> Result<()> {
    // SAFETY: nothing of wgpu's is destroyed.
    let raw = unsafe { api.device.as_hal::<Vulkan>().zip(api.queue.as_hal::<Vulkan>()) };
    let (raw, queue) = raw.context("wgpu is not on Vulkan")?;
    let instance = raw.shared_instance().raw_instance();
    let semaphore =
        driver.map(|driver| Semaphore::new(instance, raw.raw_device(), driver)).transpose()?;
    let submit = |semaphore, leg| {
        match leg {
            Leg::Signal(value) => queue.add_signal_semaphore(semaphore, Some(value)),
            Leg::Wait(value) => queue.add_wait_semaphore(
                semaphore,
                Some(value),
                vk::PipelineStageFlags::ALL_COMMANDS,
            ),
        }
        api.queue.submit([]);
        Ok(())
    };
    work(semaphore.as_ref().map(|semaphore| (semaphore, &submit as _)))
}

pub fn hand_over(
    size: Size,
    device: &Device,
    driver: Option<&Driver>,
    report: &mut Report,
) -> Result<()> {
    let api = Wgpu::new(device)?;
    let shared = || Picture::new(&api, size, Format::Rgba8, true);
    let (picture, bare) = (shared()?, shared()?);
    let mut texture = picture.link(&LinkOptions::new().device(device))?;
    let mut ours = || {
        time(|| {
            clear(&picture);
            texture.read(|_| Ok(()))?;
            Ok(device.stream().synchronize()?)
        })
    };
    let title = format!("A shared {size} RGBA8 wgpu texture, cleared, lent and waited for");
    with_floor(&api, driver, |floor| {
        let floor = || {
            clear(&bare);
            let Some((semaphore, submit)) = floor else { return api.wait() };
            semaphore.round_trip(device.stream(), submit, &|| Ok(()))
        };
        let rivals: [Timed; 2] = [&mut || time(floor), &mut ours];
        super::hand_over::compare("wgpu", title, floor_name(driver), rivals, report)
    })
}

pub fn run(size: Size, device: &Device, report: &mut Report) -> Result<()> {
    let (ours, plain, spec) =
        (Wgpu::new(device)?, Wgpu::plain(device)?, &TensorSpec::letterbox(640, 640).f16());
    let rival = |api, shared| -> Result<_> {
        let picture = Picture::new(api, size, Format::Rgba8, shared)?;
        let mut texture = picture.link(&LinkOptions::new().device(device))?;
        Ok(move || {
            clear(&picture);
            texture.to_tensor(spec)?;
            Ok(device.stream().synchronize()?)
        })
    };
    let bare = Picture::new(&ours, size, Format::Rgba8, false)?;
    let mut read_back = || {
        clear(&bare);
        bare.pixels().map(drop)
    };
    let [floor, shared, ordinary, waiting] = race(
        "one wgpu texture",
        [
            &mut read_back,
            &mut rival(&ours, true)?,
            &mut rival(&ours, false)?,
            &mut rival(&plain, false)?,
        ],
    )?;
    report
        .section(format!("A {size} RGBA8 wgpu texture on {}, cleared each frame", ours.renderer()));
    report.add("wgpu.read_back", "baseline: only reading it back to the CPU", floor, "us");
    report.add("wgpu.shared", "to_tensor, shared texture", shared, "us");
    report.add("wgpu.ordinary", "to_tensor, ordinary texture", ordinary, "us");
    report.add("wgpu.plain_device", "to_tensor, ordinary texture and device", waiting, "us");
    Ok(())
}
