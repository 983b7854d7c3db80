//! Opens devices that can share memory and semaphores with CUDA.

use ash::{khr, vk};
use gpuframe::vulkan::{DEVICE_EXTENSIONS, IN_QUEUE_EXTENSIONS, on_lasting_thread};
use gpuframe::{Error, ErrorCode, Result};

use crate::{Vulkan, not_vulkan};

/// Opens a device on CUDA's first GPU, or on any adapter if there is none.
///
/// For a window, or another GPU, make the instance yourself and use [`request_device`].
pub fn open(desc: &wgpu::DeviceDescriptor) -> Result<(wgpu::Device, wgpu::Queue)> {
    let device = gpuframe::Device::cuda(0).unwrap_or_else(|_| gpuframe::Device::cpu());
    on_lasting_thread(|| {
        let mut options = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        options.backends = wgpu::Backends::VULKAN;
        request_device(&find_adapter(&wgpu::Instance::new(options), &device)?, desc)
    })
}

/// The instance's Vulkan adapter that is `device`'s GPU. For the CPU device, or where Vulkan does
/// not list that GPU, it is the first discrete one, or else any.
pub fn find_adapter(instance: &wgpu::Instance, device: &gpuframe::Device) -> Result<wgpu::Adapter> {
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::VULKAN));
    let best = adapters.into_iter().min_by_key(|adapter| {
        let discrete = adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
        (device.uuid().is_none_or(|wanted| uuid(adapter) != Some(wanted)), !discrete)
    });
    best.ok_or_else(|| {
        let message = "no Vulkan adapter was found; install your GPU's driver or Mesa's lavapipe, \
                       and include Backends::VULKAN in the instance";
        Error::new(ErrorCode::Unavailable, message)
    })
}

fn uuid(adapter: &wgpu::Adapter) -> Option<[u8; 16]> {
    let mut ids = vk::PhysicalDeviceIDProperties::default();
    // SAFETY: the adapter's handles are live, and are only asked.
    unsafe {
        let raw = adapter.as_hal::<Vulkan>().filter(|raw| is_recent(raw))?;
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
        let instance = raw.shared_instance().raw_instance();
        instance.get_physical_device_properties2(raw.raw_physical_device(), &mut all);
    }
    Some(ids.device_uuid)
}

fn is_recent(adapter: &wgpu::hal::vulkan::Adapter) -> bool {
    adapter.shared_instance().instance_api_version() >= vk::API_VERSION_1_1
}

/// As [`wgpu::Adapter::request_device`], with the Vulkan extensions that spare each hand-over its
/// host waits and let a [`Function`](crate::Function) run inside the queue, where the driver has them.
pub fn request_device(
    adapter: &wgpu::Adapter,
    desc: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue)> {
    on_lasting_thread(|| create_device(adapter, desc))
}

fn create_device(
    adapter: &wgpu::Adapter,
    desc: &wgpu::DeviceDescriptor,
) -> Result<(wgpu::Device, wgpu::Queue)> {
    let info = adapter.get_info();
    let refused = |code, cause: &dyn std::fmt::Display| {
        Error::new(code, format!("{} gave no device: {cause}", info.name))
    };
    // SAFETY: the adapter is not destroyed.
    let (raw, core) = unsafe { adapter.as_hal::<Vulkan>() }
        .zip(adapter.as_core())
        .ok_or_else(|| not_vulkan(format_args!("the adapter {} ({})", info.name, info.backend)))?;
    let mut checked = desc.map_label(|label| label.map(Into::into));
    core.validate_device_descriptor(&mut checked)
        .map_err(|cause| refused(ErrorCode::InvalidArgument, &cause))?;
    let (required_features, required_limits) = (checked.required_features, checked.required_limits);
    let desc = wgpu::DeviceDescriptor { required_features, required_limits, ..desc.clone() };

    let offers =
        |name: &&std::ffi::CStr| raw.physical_device_capabilities().supports_extension(name);
    let in_queue = IN_QUEUE_EXTENSIONS.iter().all(offers)
        && gpuframe::Device::cuda_count().is_ok_and(|count| count > 0);
    let wanted = DEVICE_EXTENSIONS.iter().chain(if in_queue { IN_QUEUE_EXTENSIONS } else { &[] });
    let wanted: Vec<_> = wanted.copied().filter(offers).collect();
    // A kernel in the queue reaches buffers by their addresses.
    let addressable = in_queue && offers(&khr::buffer_device_address::NAME);
    let mut extensions = raw.required_device_extensions(required_features);
    let mut features = raw.physical_device_features(&extensions, required_features);
    let mut addresses =
        vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let mut wanted_device = vk::DeviceCreateInfo::default();
    if addressable && !extensions.contains(&khr::buffer_device_address::NAME) {
        extensions.push(khr::buffer_device_address::NAME);
        wanted_device = wanted_device.push_next(&mut addresses);
    }
    let missing: Vec<_> = wanted.into_iter().filter(|name| !extensions.contains(name)).collect();
    extensions.extend(missing);
    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    // wgpu always takes the first queue of the first family.
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let wanted_device = wanted_device.queue_create_infos(&queues).enabled_extension_names(&names);
    let wanted_device = features.add_to_device_create(wanted_device);
    // SAFETY: the description is checked, and only what the driver offers is added; a driver that
    // has the addresses' extension must have its feature.
    unsafe {
        let instance = raw.shared_instance().raw_instance();
        let device = instance
            .create_device(raw.raw_physical_device(), &wanted_device, None)
            .map_err(|cause| refused(ErrorCode::Driver, &cause))?;
        // The adapter keeps the instance, which must outlast the device.
        let (doomed, kept) = (device.clone(), adapter.clone());
        let destroy = move || {
            on_lasting_thread(move || {
                doomed.destroy_device(None);
                drop(kept);
            })
        };
        let (limits, hints) = (&desc.required_limits, &desc.memory_hints);
        let destroy = Some(Box::new(destroy) as wgpu::hal::DropCallback);
        let opened = raw
            .device_from_raw(device, destroy, &extensions, required_features, limits, hints, 0, 0)
            .map_err(|cause| refused(ErrorCode::Driver, &cause))?;
        adapter
            .create_device_from_hal(opened, &desc)
            .map_err(|cause| refused(ErrorCode::Driver, &cause))
    }
}
