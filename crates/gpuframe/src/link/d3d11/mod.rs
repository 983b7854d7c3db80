//! Direct3D 11: any `ID3D11Texture2D`, or a swap chain's back buffer.
//!
//! Linking turns on the device's multithread protection, whose lock is then held round every map,
//! unmap and use of the immediate context, but not while your closure runs. Linking and dropping
//! never use that context, so any thread may do them. Pipeline state is left as it was found.
//!
//! A device made with `D3D11_CREATE_DEVICE_SINGLETHREADED` may have no lock, so it is used only on
//! the thread that first linked from it.
//!
//! ```no_run
//! use gpuframe::{Format, TensorSpec, d3d11, ops};
//!
//! # let raw = std::ptr::null_mut();
//! // SAFETY: `raw` is an `ID3D11Texture2D` or an `IDXGISwapChain`.
//! let mut texture = unsafe { d3d11::link(raw)? };
//! let image = texture.to_image(Format::Bgr8)?;
//! let input = texture.to_tensor(&TensorSpec::letterbox(640, 640).f16())?;
//! texture.edit(ops::swap_rb)?;
//! # Ok::<(), gpuframe::Error>(())
//! ```

mod adapter;
mod buffer;
mod context;
mod copy;
mod link;
mod plan;
mod resource;
mod shaders;

use std::ffi::c_void;

pub use super::dxgi::OwnedDevice;
pub use adapter::create_device;

use super::{LinkOptions, LinkedBuffer, Texture};
use crate::Result;
use crate::error::during;
use crate::sys::com;

/// Links an `ID3D11Texture2D` or an `IDXGISwapChain` to CUDA on the same GPU.
///
/// The link keeps its own reference. A swap chain's link follows the current back buffer and holds
/// it only during a hand-over, so it never blocks `ResizeBuffers`; a link to the buffer would.
///
/// # Safety
/// `resource` is null or a live COM object. During a hand-over nothing else uses it, and you hold
/// its keyed mutex if it has one. If its device is single-threaded, no other thread uses that
/// device during any of our calls.
pub unsafe fn link(resource: *mut c_void) -> Result<Texture> {
    // SAFETY: the caller's promise.
    unsafe { link_with(resource, &LinkOptions::new()) }
}

/// Links with options. A typeless format of 16 or 32 bits needs [`LinkOptions::format`].
///
/// # Safety
/// As for [`link()`].
pub unsafe fn link_with(resource: *mut c_void, options: &LinkOptions) -> Result<Texture> {
    // SAFETY: the caller's promise.
    during("d3d11::link", || link::open(&unsafe { com::adopt(resource)? }, options))
}

/// Points a link at another texture of the same device, such as the next of a decoder's or a
/// capture's pool, and at its array slice `layer`. You may release the texture at any time.
///
/// From then on the link goes through its private texture, so nothing is registered again while
/// the size and format stay the same. Link with [`LinkOptions::always_copy`] to begin that way.
/// After an error the link still points where it did.
///
/// # Safety
/// As for [`link()`].
pub unsafe fn retarget(link: &mut Texture, resource: *mut c_void, layer: u32) -> Result<()> {
    during("d3d11::retarget", || {
        // SAFETY: the caller's promise.
        let resource = unsafe { com::adopt(resource)? };
        link.check_single()?;
        link.change(|link: &mut link::D3d11Link| link.retarget(&resource, layer))
    })
}

/// Links an `ID3D11Buffer` of any usage to CUDA on the same GPU. The link keeps its own reference.
///
/// # Safety
/// As for [`link()`].
pub unsafe fn link_buffer(resource: *mut c_void) -> Result<LinkedBuffer> {
    // SAFETY: the caller's promise.
    unsafe { link_buffer_with(resource, &LinkOptions::new()) }
}

/// Links a buffer, with options. Those that describe a picture are refused.
///
/// # Safety
/// As for [`link_with`].
pub unsafe fn link_buffer_with(
    resource: *mut c_void,
    options: &LinkOptions,
) -> Result<LinkedBuffer> {
    LinkedBuffer::open("d3d11::link_buffer", options, || {
        // SAFETY: the caller's promise.
        buffer::open(&unsafe { com::adopt(resource)? }, options)
    })
}
