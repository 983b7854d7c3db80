//! What Direct3D 11 and 12 share: DXGI's adapters and formats, and HLSL.

mod adapter;
mod device;
pub(super) mod formats;
pub(super) mod hlsl;

pub(crate) use adapter::Adapter;
pub use device::OwnedDevice;
