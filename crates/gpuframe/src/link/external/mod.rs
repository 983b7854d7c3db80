//! Memory and fences that another API or process shares with CUDA by operating-system handles.
//!
//! Nothing here names a graphics API. `device/cuda/external.rs` has the driver's side.

mod fences;
mod link;

pub(super) use fences::{Fences, Ownership, end_on_cuda};
pub(super) use link::{ExternalLink, ExternalMemory};

use crate::device::cuda::Imported;
use crate::memory::{Planes, planes_at};
use crate::{FrameDesc, Plane, Result};

/// Where `pixels` are in imported memory; `offset` is into memory that has an address.
pub(super) fn planes(imported: &Imported, pixels: &FrameDesc, offset: u64) -> Result<Planes> {
    if let Some(view) = &imported.view {
        return Ok([Plane::from_array(view, pixels, 0)?, Plane::NONE, Plane::NONE]);
    }
    let address = imported.address.expect("what is no array has an address");
    let (layout, _) = pixels.layout()?;
    Ok(planes_at(address + offset, &layout))
}
