//! Direct3D 12: any texture or buffer, or a swap chain's back buffer.
//!
//! Name your command queue once, as a [`Queue`], and give each resource's state as you link it. A
//! hand-over copies the resource, on that queue, to a buffer that CUDA shares. Barriers and fences
//! are ours, and the host waits for neither side.
//!
//! ```no_run
//! use gpuframe::{LinkOptions, TensorSpec, d3d12, ops};
//!
//! # let [command_queue, swap_chain] = [std::ptr::null_mut(); 2];
//! const D3D12_RESOURCE_STATE_PRESENT: u32 = 0;
//! // SAFETY: it is the `ID3D12CommandQueue` that draws our frames.
//! let queue = unsafe { d3d12::Queue::new(command_queue)? };
//! // SAFETY: it is an `IDXGISwapChain`, and our rendering leaves its back buffer in this state.
//! let mut texture = unsafe { queue.link(swap_chain, D3D12_RESOURCE_STATE_PRESENT, &LinkOptions::new())? };
//! // Execute the frame's command lists; then, before `Present`:
//! let input = texture.to_tensor(&TensorSpec::letterbox(640, 640).f16())?;
//! texture.edit(ops::swap_rb)?;
//! # Ok::<(), gpuframe::Error>(())
//! ```
//!
//! Objects are COM pointers, and a state is the `D3D12_RESOURCE_STATES` as a `u32`.

mod barriers;
mod buffer;
mod context;
mod copy;
mod device;
mod link;
mod native;
mod plan;
mod private;
mod queue;
mod resource;
mod shaders;
mod states;
mod submit;
mod views;

use std::ffi::c_void;

pub use super::dxgi::OwnedDevice;
pub use device::create_device;
pub use queue::Queue;
pub use submit::{Batch, Submit};

use self::link::D3d12Link;
use self::states::States;
use super::Texture;
use crate::Result;
use crate::error::during;
use crate::sys::com;

/// Says which state the texture is in `before` the next hand-over, and which to leave it in `after`
/// that one. Later hand-overs find it in `after`, and leave it so.
///
/// # Safety
/// It will be in `before`.
pub unsafe fn set_states(texture: &mut Texture, before: u32, after: u32) -> Result<()> {
    during("d3d12::set_states", || {
        texture.change(|link: &mut D3d12Link| link.set_states(States::new(before, after)))
    })
}

/// Points a link at another texture of the same device, such as the next of a pool, which is in
/// `state`; and at its array slice `layer`. You may release the texture at any time.
///
/// Nothing is made again while the size and format stay the same. After an error the link still
/// points where it did.
///
/// # Safety
/// As for [`Queue::link`].
pub unsafe fn retarget(
    link: &mut Texture,
    resource: *mut c_void,
    state: u32,
    layer: u32,
) -> Result<()> {
    during("d3d12::retarget", || {
        // SAFETY: the caller's promise.
        let resource = unsafe { com::adopt(resource)? };
        link.check_single()?;
        link.change(|link: &mut D3d12Link| link.retarget(&resource, States::steady(state), layer))
    })
}
