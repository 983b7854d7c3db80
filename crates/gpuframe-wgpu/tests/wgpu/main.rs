//! wgpu: the suite that every graphics API passes, and its own tests.

#[allow(dead_code, unused_imports, reason = "other APIs use the rest")]
#[path = "../../../gpuframe/tests/links"]
mod common {
    pub mod bench;
    pub mod conformance;
    pub mod faults;
    pub mod heap;
    pub mod picture;
    pub mod rig;
    #[path = "vulkan/table.rs"]
    pub mod table;

    // The soak has the other APIs beside wgpu.
    #[cfg(target_os = "linux")]
    #[allow(clippy::undocumented_unsafe_blocks, reason = "stated in their own suite")]
    pub mod gl {
        pub mod contexts;
        mod egl_image;
        mod hostile;
        mod images;
        pub mod rig;
        mod table;
    }
    #[cfg(target_os = "linux")]
    #[allow(clippy::undocumented_unsafe_blocks, reason = "stated in their own suite")]
    pub mod vulkan {
        use super::table;
        mod device;
        mod pictures;
        pub mod rig;
        mod spy;
    }
}
use common::{bench, conformance, faults, heap, picture, rig, table};

mod devices;
mod resources;
#[cfg(target_os = "linux")]
mod soak;
mod textures;

type Shared = textures::WgpuRig<true>;
type Bench<'a> = bench::Bench<'a, Shared>;

mod ordinary {
    crate::conformance::suite!(crate::textures::WgpuRig<false>);
}

mod shared {
    crate::conformance::suite!(crate::Shared);
}

conformance::stamp! { Shared, devices:
    // These two open devices as wgpu does, whose end can deadlock NVIDIA's driver while another is made.
    alone a_device_that_the_user_opened_works_and_shows_its_waits,
    alone a_kernel_gives_the_same_pixels_on_either_device,
    shared other_back_ends_are_told_how_to_choose_vulkan,
    shared the_validation_layers_are_heard,
    shared a_destroyed_device_is_reported,
    shared a_texture_that_another_thread_destroys_is_an_error,
    shared links_outlive_the_users_handles,
    shared other_threads_may_submit_meanwhile,
    shared a_callback_may_be_asked_for_just_before,
    shared per_pixel_functions_run_in_the_queue,
}
conformance::stamp! { Shared, faults:
    alone any_call_may_fail_and_nothing_is_left_behind,
}
conformance::stamp! { Shared, resources:
    shared new_textures_read_as_zero_and_keep_what_is_written,
    shared a_write_after_a_discarding_pass_is_kept,
    shared buffers_go_both_ways,
    shared a_ring_gives_every_frame_in_order,
    shared bad_resources_are_refused,
}
