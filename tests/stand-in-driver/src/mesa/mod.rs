//! Posing as the GPU that Mesa's software drivers draw on, so that OpenGL's and Vulkan's links take
//! their routes to CUDA. `scripts/stand-in --mesa` turns it on.

mod loader;
mod memory;
mod semaphores;

use std::sync::LazyLock;

use ash::vk;
use libloading::Library;
pub use memory::*;
pub use semaphores::*;

/// The real Vulkan loader, where we pose.
static VULKAN: LazyLock<Option<Library>> = LazyLock::new(|| {
    let path = std::env::var_os("GPUFRAME_STAND_IN_MESA")?;
    // SAFETY: both are made to be loaded.
    unsafe {
        // Whichever library has the name first answers to it from then on.
        std::mem::forget(Library::new("libvulkan.so.1"));
        Some(Library::new(path).expect("the variable is the Vulkan loader's path"))
    }
});

/// One of the real loader's core functions, whose type is `F`.
unsafe fn real<F: Copy>(name: &str) -> F {
    *VULKAN.as_ref().and_then(|it| it.get(name).ok()).expect("the loader has every core function")
}

/// The UUID of Vulkan's first device, where we pose. llvmpipe's OpenGL has the same.
pub fn uuid() -> Option<[u8; 16]> {
    // SAFETY: the structures are whole, and the instance is destroyed last.
    static UUID: LazyLock<Option<[u8; 16]>> = LazyLock::new(|| unsafe {
        VULKAN.as_ref()?;
        let get_instance_proc_addr = real("vkGetInstanceProcAddr");
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&info, None).expect("lavapipe is installed");
        let first = instance.enumerate_physical_devices().expect("lavapipe is installed")[0];
        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
        instance.get_physical_device_properties2(first, &mut all);
        instance.destroy_instance(None);
        Some(ids.device_uuid)
    });
    *UUID
}
