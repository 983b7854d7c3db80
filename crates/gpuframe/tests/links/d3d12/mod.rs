//! Direct3D 12.
//!
//! Every raw call here is sound for one reason: its objects are live references, which outlast the
//! commands that use them, and any pixels passed are as many as the texture holds.
#![allow(clippy::undocumented_unsafe_blocks, reason = "stated once, above")]

mod buffers;
mod drawn;
mod engines;
mod order;
mod raw;
mod refusals;
mod rig;
mod spy;
mod swap_chains;
mod textures;
mod video;

use raw::D3d;

type Fixture<'a> = gpuframe_conformance::fixture::Fixture<'a, D3d>;

gpuframe_conformance::suite!(D3d);
gpuframe_conformance::buffer_suite!(D3d);
gpuframe_conformance::stamp! { D3d, gpuframe_conformance::suite::faults:
    alone any_call_may_fail_and_nothing_is_left_behind,
}
gpuframe_conformance::stamp! { D3d, crate::d3d12::buffers:
    shared an_upload_heap_is_only_read_and_a_readback_heap_is_refused,
}
gpuframe_conformance::stamp! { D3d, crate::d3d12::textures:
    shared a_texture_is_found_and_left_in_any_state,
    shared states_change_as_they_are_set,
    shared samples_are_averaged_or_the_first_is_taken,
    shared writing_depth_clamps_it_and_leaves_stencil_alone,
    shared a_write_by_a_shader_initialises_its_target_and_an_edit_does_not,
    shared compressed_blocks_are_decoded_and_read_only,
    shared a_volumes_slices_change_state_together,
    shared compute_and_copy_queues_do_what_they_can,
}
gpuframe_conformance::stamp! { D3d, crate::d3d12::video:
    shared video_planes_go_both_ways_exactly,
}
gpuframe_conformance::stamp! { D3d, crate::d3d12::swap_chains:
    shared a_link_follows_its_swap_chain_through_presents_and_resizes,
}
gpuframe_conformance::stamp! { D3d, crate::d3d12::order:
    shared each_signal_comes_before_its_wait,
    shared the_host_runs_ahead_and_a_pools_textures_outlive_their_copies,
    shared without_shared_fences_the_host_keeps_the_order,
}
gpuframe_conformance::stamp! { D3d, crate::d3d12::engines:
    shared the_copies_follow_what_an_engines_list_holds,
    shared an_engines_mistakes_are_errors,
}
gpuframe_conformance::stamp! { D3d, crate::d3d12::refusals:
    shared wrong_pointers_levels_and_states_are_refused,
    shared a_queue_that_cannot_copy_is_refused,
    shared another_adapter_or_several_need_leave_to_copy,
    shared a_removed_device_is_reported_as_such,
    shared the_spy_and_the_stand_in_notice_mistakes,
}
