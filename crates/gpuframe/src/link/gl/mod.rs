//! OpenGL 3.3 and OpenGL ES 3.1 or newer, on the caller's EGL, GLX or WGL context.
//!
//! The context that is current when a resource is linked must be current for each hand-over. All
//! GL state is left as it was found.
//!
//! ```no_run
//! use gpuframe::{TensorSpec, gl, ops};
//!
//! # let name = 1;
//! // SAFETY: `name` is a texture of the current context.
//! let mut texture = unsafe { gl::link(name)? };
//! let input = texture.to_tensor(&TensorSpec::letterbox(640, 640).f16())?;
//! texture.edit(ops::invert)?;
//! # Ok::<(), gpuframe::Error>(())
//! ```

mod buffer;
mod context;
mod copy;
#[cfg(not(windows))]
pub(super) mod egl_image;
mod formats;
mod headless;
mod link;
#[cfg(all(not(windows), feature = "window"))]
mod patching;
mod plan;
mod platform;
mod readback;
mod resource;
mod served;
mod shaders;
mod state;
mod view;

pub use headless::{Headless, HeadlessOptions};
#[cfg(all(not(windows), feature = "window"))]
pub(crate) use {
    patching::{nvidias_glx_is_current, without_patching},
    served::served_by_cuda,
};

use super::{LinkOptions, LinkedBuffer, Texture};
use crate::Result;
use crate::error::during;

/// What can be linked. A bare `u32` converts to a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resource {
    /// A texture's name: 2D, rectangle, array, cube, cube array, 3D or multisampled.
    Texture(u32),
    /// A renderbuffer's name.
    Renderbuffer(u32),
    /// The first draw buffer of whichever framebuffer is bound for drawing at each hand-over,
    /// the window's included.
    Framebuffer,
    /// The depth buffer of that framebuffer.
    FramebufferDepth,
}

impl From<u32> for Resource {
    fn from(name: u32) -> Self {
        Self::Texture(name)
    }
}

/// Links a resource of the current context to CUDA on the same GPU.
///
/// The link follows whatever is done to the resource, and changes nothing about it. An immutable
/// texture, as `glTexStorage2D` makes, is lent itself. A renderbuffer or a mutable texture costs a copy
/// on the GPU, unless it is linked with [`LinkOptions::fixed_storage`].
///
/// # Safety
/// During a hand-over, nothing else uses the resource, through GL or through another link that
/// writes it. The context is not destroyed during a call.
pub unsafe fn link(resource: impl Into<Resource>) -> Result<Texture> {
    // SAFETY: the caller's promise.
    unsafe { link_with(resource, &LinkOptions::new()) }
}

/// Links a resource of the current context, with options.
///
/// # Safety
/// As for [`link()`], and what [`LinkOptions::fixed_storage`] promises is kept.
pub unsafe fn link_with(resource: impl Into<Resource>, options: &LinkOptions) -> Result<Texture> {
    during("gl::link", || link::open(resource.into(), options))
}

/// Links a buffer of the current context to CUDA on the same GPU.
///
/// The link follows the buffer when `glBufferData` gives it new storage, of any size. That costs a copy on
/// the GPU of the bytes that are lent, unless it is linked with [`LinkOptions::fixed_storage`].
///
/// # Safety
/// As for [`link()`].
pub unsafe fn link_buffer(name: u32) -> Result<LinkedBuffer> {
    // SAFETY: the caller's promise.
    unsafe { link_buffer_with(name, &LinkOptions::new()) }
}

/// Links a buffer, with options. Those that describe a picture are refused.
///
/// # Safety
/// As for [`link_with`].
pub unsafe fn link_buffer_with(name: u32, options: &LinkOptions) -> Result<LinkedBuffer> {
    LinkedBuffer::open("gl::link_buffer", options, || buffer::open(name, options))
}
