//! Frames, tensors and loans whose lifetimes are checked at run time, for languages that have none.
//!
//! Only this project's bindings use it. It is no part of the released API.

mod exclusive;
mod frame;
mod hold;
mod loan;
mod tensor;

pub use exclusive::{Exclusive, Locked};
pub use frame::{HeldFrame, Reading, Writing};
pub use hold::{HeldExport, Owner};
pub use loan::Loan;
pub use tensor::{HeldTensor, TensorReading, TensorWriting};

pub use crate::link::Mode;

use crate::{Device, Stream};

/// CUDA's legacy default stream.
pub fn legacy_stream(device: &Device) -> &'static Stream {
    device.legacy_stream()
}

/// Stands for every stream of the device, as the consumer of an export or the home of borrowed memory,
/// where the real one is unknown or may be destroyed at any time. Give it to nothing else.
///
/// From driver r555 it costs an event on the GPU; before that, the host waits.
pub fn all_streams(device: &Device) -> &'static Stream {
    device.all_streams()
}

/// Makes later work on `stream` wait, on the GPU, for the work queued on `other` so far.
pub fn follow(stream: &Stream, other: &Stream) -> crate::Result<()> {
    stream.check_device("the other stream", other.device())?;
    stream.follow(other)
}
