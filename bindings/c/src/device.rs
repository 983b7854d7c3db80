//! Devices and streams

use std::sync::{Mutex, PoisonError};

use gpuframe::{Device, Stream};

use crate::prelude::*;

/// A CUDA GPU, used through its primary context, or the CPU. One device always has one handle, which
/// needs no release.
pub struct gf_device(Device);

/// An ordered queue of work on one device. Memory remembers the streams that used it, so they can be
/// mixed freely.
pub struct gf_stream(Stream);

objects!(gf_device(Device), gf_stream(Stream));

impl gf_device {
    pub(crate) fn of(device: &Device) -> Handle<Self> {
        Self::handles(device).0
    }

    /// The device's handle, and its own stream's.
    fn handles(device: &Device) -> (Handle<Self>, Handle<gf_stream>) {
        type Known = (Device, (Handle<gf_device>, Handle<gf_stream>));
        static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = known.iter().find(|known| known.0 == *device) {
            return found.1;
        }
        let own = Handle::permanent(gf_stream(device.stream().clone()));
        let handles = (Handle::permanent(Self(device.clone())), own);
        known.push((device.clone(), handles));
        handles
    }
}

impl Handle<gf_stream> {
    /// `None` for NULL.
    pub(crate) fn given(self) -> Result<Option<Stream>> {
        Ok(self.optional()?.map(|stream| stream.0.clone()))
    }
}

/// What a device is.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_device_info {
    pub struct_size: usize,
    /// The product's, such as "NVIDIA H200", or "CPU". It is good until this thread next asks for text.
    pub name: Text,
    /// Where work runs unless another is given. It needs no release.
    pub stream: Handle<gf_stream>,
    /// A GPU's number; -1 for the CPU.
    pub ordinal: i32,
    /// A GPU's, which is Vulkan's `deviceUUID`.
    pub uuid: [u8; 16],
}

/// Running totals for one device. In a steady frame loop only `launches` grows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_stats {
    pub struct_size: usize,
    pub allocations: u64,
    pub registrations: u64,
    pub texture_objects: u64,
    pub launches: u64,
    pub compilations: u64,
}

sized!(gf_device_info: 48, gf_stats: 48);

/// The CPU: there on every machine, with a GPU's results to within one 8-bit step.
#[unsafe(no_mangle)]
pub extern "C" fn gf_device_cpu(out: Out<Handle<gf_device>>) -> gf_status {
    call(|| out.fill(|| Ok(gf_device::of(&Device::cpu()))))
}

/// The GPU with this number, in CUDA's order.
#[unsafe(no_mangle)]
pub extern "C" fn gf_device_cuda(ordinal: u32, out: Out<Handle<gf_device>>) -> gf_status {
    call(|| out.fill(|| Ok(gf_device::of(&Device::cuda(ordinal as usize)?))))
}

/// The device called "cpu", "cuda" or "cuda:N".
#[unsafe(no_mangle)]
pub extern "C" fn gf_device_open(name: Text, out: Out<Handle<gf_device>>) -> gf_status {
    call(|| out.fill(|| Ok(gf_device::of(&name.get("name")?.parse()?))))
}

/// The number of CUDA GPUs. With none it fails, and the message says why.
#[unsafe(no_mangle)]
pub extern "C" fn gf_device_cuda_count(out: Out<usize>) -> gf_status {
    call(|| out.fill(Device::cuda_count))
}

/// Describes a device.
#[unsafe(no_mangle)]
pub extern "C" fn gf_device_get_info(
    device: Handle<gf_device>,
    info: Out<gf_device_info>,
) -> gf_status {
    call(|| {
        let device = device.get()?;
        info.describe(|info| {
            [info.name] = Text::keep([device.name()]);
            info.stream = gf_device::handles(&device).1;
            info.ordinal = device.ordinal().map_or(-1, |ordinal| ordinal as i32);
            info.uuid = device.uuid().unwrap_or_default();
            Ok(())
        })
    })
}

/// What the device has done so far.
#[unsafe(no_mangle)]
pub extern "C" fn gf_device_get_stats(
    device: Handle<gf_device>,
    stats: Out<gf_stats>,
) -> gf_status {
    call(|| {
        let own = device.get()?.stats();
        stats.describe(|stats| {
            (stats.allocations, stats.registrations) = (own.allocations, own.registrations);
            (stats.launches, stats.compilations) = (own.launches, own.compilations);
            stats.texture_objects = own.texture_objects;
            Ok(())
        })
    })
}

/// Frees the memory that released images and tensors left in the device's pools.
#[unsafe(no_mangle)]
pub extern "C" fn gf_device_trim(device: Handle<gf_device>) -> gf_status {
    call(|| device.get().map(|device| device.trim()))
}

/// A new stream, which does not synchronise with CUDA's legacy one.
#[unsafe(no_mangle)]
pub extern "C" fn gf_stream_new(
    device: Handle<gf_device>,
    out: Out<Handle<gf_stream>>,
) -> gf_status {
    call(|| out.fill(|| Stream::new(&**device.get()?).map(gf_stream::handle)))
}

/// Borrows a `cudaStream_t`; NULL is the legacy one. Keep it alive until this handle, and the textures,
/// views and exports that were given it, are released. Images and tensors may outlive it.
#[unsafe(no_mangle)]
pub extern "C" fn gf_stream_from_raw(
    device: Handle<gf_device>,
    stream: *mut c_void,
    out: Out<Handle<gf_stream>>,
) -> gf_status {
    call(|| {
        // SAFETY: the caller's promise.
        out.fill(|| unsafe { Stream::from_raw(&**device.get()?, stream) }.map(gf_stream::handle))
    })
}

/// The `cudaStream_t`, which is NULL on the CPU, and the device. Either result may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn gf_stream_get_raw(
    stream: Handle<gf_stream>,
    raw: Out<*mut c_void>,
    device: Out<Handle<gf_device>>,
) -> gf_status {
    call(|| {
        let stream = stream.get()?;
        raw.offer(stream.as_raw()).and(device.offer(gf_device::of(stream.device())))
    })
}

/// Waits on the host until the work queued so far is done.
#[unsafe(no_mangle)]
pub extern "C" fn gf_stream_synchronize(stream: Handle<gf_stream>) -> gf_status {
    call(|| stream.get()?.synchronize())
}
