//! The suite, with each texture linked as an EGL image.
//!
//! An image has one level, layer and size for good, belongs to no context and is kept in order by
//! waiting, so the tests of those things are left out. So are batches of unlike images, which may take
//! routes with different contexts. The rest take turns, since the images of one route share a context.

use gpuframe_conformance::gl::contexts::Offscreen;
use gpuframe_conformance::gl::rig::GlRig;
use gpuframe_conformance::stamp;

type Rig = GlRig<Offscreen<false, true>>;

stamp! { Rig, gpuframe_conformance::suite::pixels:
    alone every_kind_is_read_left_alone_and_written_exactly,
    alone awkward_sizes_go_both_ways,
    alone an_edit_starts_from_the_textures_pixels,
    alone edit_as_lends_an_upright_pitched_copy,
    alone to_image_gives_an_upright_snapshot,
    alone to_tensor_letterboxes_and_normalises,
    alone a_source_without_alpha_leaves_alpha_alone,
    alone a_letterboxed_tensor_goes_back_where_it_came_from,
    alone an_edit_of_a_crop_leaves_the_rest,
}
stamp! { Rig, gpuframe_conformance::suite::colour:
    alone bytes_tagged_bgra_have_red_and_blue_exchanged,
    alone three_channels_fill_a_texture_without_alpha,
    alone srgb_is_decoded_only_on_request,
}
stamp! { Rig, gpuframe_conformance::suite::effects:
    alone operations_do_to_a_texture_what_they_do_in_memory,
    alone per_pixel_functions_see_the_upright_texture,
}
stamp! { Rig, gpuframe_conformance::suite::many:
    alone many_like_textures_are_read_written_and_edited_together,
    alone sources_and_targets_share_a_hand_over,
}
stamp! { Rig, gpuframe_conformance::suite::loans:
    alone numbered_frames_are_never_stale,
    alone numbered_writes_are_seen_at_once,
    alone hand_overs_run_on_the_stream_given,
    alone a_failure_or_panic_hands_the_texture_back,
    alone a_loan_may_hold_another,
    alone pipeline_state_neither_matters_nor_changes,
}
stamp! { Rig, gpuframe_conformance::suite::lifetime:
    alone frames_after_the_first_make_nothing,
    alone a_long_run_registers_each_texture_once,
    alone a_kept_tensor_outlives_later_frames_and_its_link,
    alone closing_releases_everything_and_fails_the_links,
    alone closing_during_a_loan_is_refused,
}
stamp! { Rig, gpuframe_conformance::suite::threads:
    alone another_thread_gets_the_pixels_or_is_told_why_not,
    alone the_callers_cuda_context_stays_current,
}
