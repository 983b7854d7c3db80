//! The tests that every kind of OpenGL context passes.

pub mod buffers;
pub mod errors;
pub mod formats;
pub mod framebuffers;
pub mod samples;
pub mod storage;
pub mod targets;

type Fixture<'a, P> = crate::fixture::Fixture<'a, super::rig::GlRig<P>>;

/// Makes a module of every API's tests and OpenGL's own, on one [`Platform`](crate::gl::contexts::Platform).
#[macro_export]
macro_rules! gl_suite {
    ($module:ident, $context:ty) => {
        mod $module {
            type Rig = $crate::gl::rig::GlRig<$context>;

            $crate::suite!(Rig);
            $crate::buffer_suite!(Rig);
            $crate::stamp! { Rig, $crate::gl::suite::buffers:
                alone a_buffer_given_new_storage_each_frame_is_followed,
                shared the_callers_copy_bindings_are_kept,
                shared a_missing_or_mapped_buffer_is_an_error,
                shared a_persistently_mapped_buffer_goes_both_ways,
            }
            $crate::stamp! { Rig, $crate::gl::suite::formats:
                shared unsized_formats_go_both_ways,
                shared luminance_and_alpha_formats_are_read,
                shared compressed_formats_are_read,
            }
            $crate::stamp! { Rig, $crate::gl::suite::targets:
                shared each_level_and_layer_is_linked_alone,
                shared levels_from_the_base_level_up_are_found,
                shared swizzles_neither_matter_nor_change,
                shared incomplete_textures_go_both_ways,
                shared storage_given_anew_each_frame_is_followed,
                shared a_reused_name_shows_its_own_pixels,
            }
            $crate::stamp! { Rig, $crate::gl::suite::storage:
                shared a_replaced_texture_is_never_shown,
                shared a_renderbuffers_new_storage_is_followed,
                shared mipmaps_can_be_made_while_linked,
                shared the_range_of_levels_can_be_set_while_linked,
                shared fixed_storage_is_lent_itself,
                shared a_view_shows_its_own_layer,
                shared a_plain_copy_is_neither_counted_nor_suppressed,
                shared pixel_transfer_changes_no_value,
                shared all_layers_of_any_kind_are_read,
            }
            $crate::stamp! { Rig, $crate::gl::suite::samples:
                shared a_read_resolves_and_a_write_sets_every_sample,
                shared writing_depth_leaves_the_stencil,
                shared depth_reaches_cuda_without_a_warning_about_host_memory,
            }
            $crate::stamp! { Rig, $crate::gl::suite::framebuffers:
                alone a_link_follows_the_bound_framebuffer_at_no_cost,
                shared only_the_first_draw_buffer_is_touched,
                shared any_attachment_is_lent,
                shared hostile_state_is_no_matter_to_any_resource,
                shared a_framebuffer_with_nothing_to_lend_is_refused,
            }
            $crate::stamp! { Rig, $crate::suite::faults:
                alone any_call_may_fail_and_nothing_is_left_behind,
                shared a_mapping_that_outlasts_its_stream_is_still_ended,
            }
            $crate::stamp! { Rig, $crate::gl::suite::errors:
                shared names_of_nothing_are_refused,
                shared missing_levels_and_layers_are_refused,
                shared a_deleted_resource_is_an_error,
                shared deleting_during_a_loan_is_an_error,
                shared linking_needs_a_current_context,
                shared another_current_context_is_an_error,
                shared the_callers_pending_error_is_kept,
            }
        }
    };
}
