//! Memory that another process exported, taken straight into CUDA.

#[cfg(unix)]
use std::os::fd::OwnedFd as OwnedHandle;
#[cfg(windows)]
use std::os::windows::io::OwnedHandle;
use std::sync::Arc;

use super::ImageDesc;
use super::link::own;
use super::subject::extent;
use crate::device::cuda::{Exported, Gpu, Imported, Timeline, gpus};
use crate::device::list_gpus;
use crate::error::{bail, during, ensure, error};
use crate::link::adapter::by_uuid;
use crate::link::{Api, Carrier, Lending, Link};
use crate::memory::{Planes, planes_at};
use crate::{
    Context, Device, Frame, FrameDesc, FrameMut, LinkOptions, Plane, Result, Route, Stream, Texture,
};

/// A `VkDeviceMemory` that was exported as an opaque file descriptor or, on Windows, NT handle.
/// It is lent with no copy, and this process needs no Vulkan device.
///
/// The exporter releases the image or buffer to `VK_QUEUE_FAMILY_EXTERNAL`, an image in the general
/// layout, before each hand-over, and acquires it afterwards.
#[derive(Debug)]
#[must_use]
pub struct Import {
    memory: Exported,
    uuid: [u8; 16],
    offset: u64,
    timeline: Option<OwnedHandle>,
}

impl Import {
    /// Takes the handle of an allocation of `size` bytes on the GPU with this `deviceUUID`.
    /// `dedicated` says whether it was made with `VkMemoryDedicatedAllocateInfo`.
    pub fn new(handle: OwnedHandle, size: u64, dedicated: bool, device_uuid: [u8; 16]) -> Self {
        Self {
            memory: Exported { handle, size, dedicated },
            uuid: device_uuid,
            offset: 0,
            timeline: None,
        }
    }

    /// Says where in the allocation the image is bound, or the pixels begin.
    pub fn offset(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// Takes the opaque handle of a timeline semaphore that keeps hand-overs in order with the
    /// exporter; see [`set_timeline`]. Without one, the order is yours to keep, on the host.
    pub fn timeline(self, semaphore: OwnedHandle) -> Self {
        Self { timeline: Some(semaphore), ..self }
    }

    /// Links an optimally tiled 2D image of one level, layer and sample, in a format that is lent
    /// as it is stored.
    ///
    /// # Safety
    /// The memory and the image are as described, and nothing else uses the image during a hand-over.
    pub unsafe fn link_image(self, desc: &ImageDesc, options: &LinkOptions) -> Result<Texture> {
        during("vulkan::Import::link_image", || {
            let (storage, offset) = (desc.check()?, self.offset);
            if let Some(obstacle) = storage.why_not_shared(desc) {
                bail!(
                    Unsupported,
                    "{obstacle}, which takes a Vulkan queue; export a plain RGBA image or a buffer, or \
                     import this one to your own device and use Queue::link"
                );
            }
            let pixels = FrameDesc::new(storage.lent, desc.width, desc.height);
            extent(&pixels, offset, self.memory.size)?;
            self.link(pixels, options, |gpu, memory| {
                Imported::tiled(gpu, memory, offset, storage.array(desc))
            })
        })
    }

    /// Links pixels in a buffer. A tiled image's memory is not rows, and would arrive scrambled.
    ///
    /// # Safety
    /// The memory is as described, and nothing else uses the pixels during a hand-over.
    pub unsafe fn link_buffer(self, pixels: FrameDesc, options: &LinkOptions) -> Result<Texture> {
        during("vulkan::Import::link_buffer", || {
            extent(&pixels, self.offset, self.memory.size)?;
            self.link(pixels, options, Imported::linear)
        })
    }

    fn link(
        self,
        pixels: FrameDesc,
        options: &LinkOptions,
        import: impl FnOnce(&'static Gpu, Exported) -> Result<Imported>,
    ) -> Result<Texture> {
        let desc = options.describe(pixels)?.unpadded();
        ensure!(
            (options.level, options.layer, options.barred()) == (0, 0, None),
            InvalidArgument,
            "imported memory is lent whole and itself; leave out level, layer and always_copy"
        );
        let device = self.device(options)?;
        let gpu = device.gpu().expect("found among the GPUs");
        let imported = import(gpu, self.memory)?;
        let route = Route::new("vulkan", &device, false, (0, Some(0)), Vec::new());
        let planes = Some(planes(&imported, &pixels, self.offset)?);
        let carrier = Carrier { imported: planes, ..Carrier::new(desc, route, Vec::new()) };
        let timeline = self.timeline.map(|handle| Timeline::new(gpu, handle)).transpose()?;
        let link = ImportedLink { imported, carrier, timeline, next: None, due: None, last: 0 };
        let (context, _) = Context::shared(0, &device, || Ok(Arc::new(Imports)))?;
        Ok(Texture::new(&context, Box::new(link), options))
    }

    fn device(&self, options: &LinkOptions) -> Result<Device> {
        let gpus = gpus()?;
        let ordinal = by_uuid(gpus, self.uuid).ok_or_else(|| {
            let (uuid, all) = (u128::from_be_bytes(self.uuid), list_gpus(gpus));
            error!(WrongDevice, "the memory is on the GPU {uuid:032x}, which is not {all}; export it from one of those")
        })?;
        let device = Device::cuda(ordinal)?;
        if let Some(wanted) = options.device.as_ref().filter(|&wanted| *wanted != device) {
            bail!(
                WrongDevice,
                "imported memory is reached only on its own {device}, not on {wanted}; link there, and download"
            );
        }
        Ok(device)
    }
}

/// Gives the values of an [`Import`]'s timeline semaphore for its next hand-over, which fails
/// without them. The exporter must already have submitted its signal of `wait`. Ours of `signal`
/// follows the hand-over, even one whose closure fails; leave it out to keep the frame for another.
pub fn set_timeline(texture: &mut Texture, wait: u64, signal: Option<u64>) -> Result<()> {
    during("vulkan::set_timeline", || {
        texture.change(|link: &mut ImportedLink| {
            ensure!(link.timeline.is_some(), InvalidArgument, "the import has no timeline semaphore; give it one with Import::timeline");
            let least = wait.max(link.last);
            if let Some(signal) = signal.filter(|&signal| signal <= least) {
                bail!(InvalidArgument, "a timeline only rises, and this one has reached {least}; signal more than {signal}");
            }
            link.next = Some((wait, signal));
            Ok(())
        })
    })
}

/// Where `pixels` are in imported memory; `offset` is into memory that has an address.
pub(super) fn planes(imported: &Imported, pixels: &FrameDesc, offset: u64) -> Result<Planes> {
    match (&imported.view, imported.address) {
        (Some(view), _) => Ok([Plane::from_array(view, pixels, 0)?, Plane::NONE, Plane::NONE]),
        (None, address) => {
            Ok(planes_at(address.expect("it is mapped") + offset, &pixels.layout()?.0))
        }
    }
}

struct ImportedLink {
    imported: Imported,
    carrier: Carrier,
    timeline: Option<Timeline>,
    next: Option<(u64, Option<u64>)>,
    /// What to signal when this hand-over ends.
    due: Option<u64>,
    last: u64,
}

impl Link for ImportedLink {
    fn refresh(&mut self) -> Result<()> {
        ensure!(
            self.timeline.is_none() || self.next.is_some(),
            InvalidArgument,
            "the import's semaphore has no values for this hand-over; call vulkan::set_timeline before each"
        );
        Ok(())
    }

    fn carrier(&mut self) -> &mut Carrier {
        &mut self.carrier
    }

    fn read_back(&mut self, _: &mut FrameMut) -> Result<()> {
        unreachable!("an import never goes through the host")
    }

    fn upload(&mut self, _: &Frame) -> Result<()> {
        unreachable!("an import never goes through the host")
    }
}

/// The imports of one GPU.
struct Imports;

impl Api for Imports {
    fn enter(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        work()
    }

    fn release(&self) {}

    fn lend(&self, links: &mut [Lending], stream: &Stream) -> Result<()> {
        let queue = stream.queue().expect("a GPU's stream");
        own::<ImportedLink>(links).into_iter().try_for_each(|(link, _)| {
            let last = link.imported.last_user.replace(queue.clone());
            last.map_or(Ok(()), |last| queue.follow(&last))?;
            if let (Some(timeline), Some((wait, signal))) = (&mut link.timeline, link.next.take()) {
                timeline.wait(queue, wait)?;
                link.due = signal;
            }
            Ok(())
        })
    }

    fn take_back(&self, links: &mut [Lending], stream: &Stream) -> Result<()> {
        let (queue, mut outcome) = (stream.queue().expect("a GPU's stream"), Ok(()));
        for (link, _) in own::<ImportedLink>(links) {
            if let (Some(timeline), Some(value)) = (&mut link.timeline, link.due.take()) {
                (outcome, link.last) = (outcome.and(timeline.signal(queue, value)), value);
            }
        }
        outcome
    }
}
