//! Graphics resources, linked once and lent frame after frame.
//!
//! An API's folder implements [`Api`] and [`Link`]. All else is here and shared: choosing the
//! GPU, the order of a hand-over, the route through host memory, and clean-up.

mod adapter;
mod apply;
mod context;
#[cfg(windows)]
pub mod d3d11;
#[cfg(windows)]
pub mod d3d9;
#[cfg(windows)]
mod direct3d;
#[cfg(not(windows))]
pub(crate) mod egl;
pub mod gl;
mod hybrid;
mod loan;
mod options;
mod ring;
mod route;
mod slot;
mod texel;
mod texture;
pub mod vulkan;

pub use context::Context;
pub(crate) use loan::{begin_apart, end_apart};
pub use options::LinkOptions;
pub use ring::Ring;
pub use route::{Cost, Route};
pub use texture::Texture;

use std::any::Any;

use self::context::Remains;
use crate::device::cuda::Registration;
use crate::memory::Planes;
use crate::{ErrorCode, Frame, FrameDesc, FrameMut, Result, Stream};
pub use loan::Mode;

/// One graphics device.
trait Api: Any + Send + Sync {
    /// Runs `work` with the device usable on this thread, or fails without running it: OpenGL
    /// checks that its context is current, and an API with a lock holds it.
    fn enter(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()>;

    /// Whether its identity still stands for the graphics device that it was made for.
    fn is_the_same_device(&self) -> bool {
        true
    }

    /// Frees what the links shared. Called once, inside `enter`, after every link is dropped.
    fn release(&self);

    /// Sees to it that a context which was dropped where `enter` fails is released later.
    fn postpone(&self, remains: Remains) {
        remains.abandon();
    }

    /// For an API that keeps its own order with CUDA: does for all of a hand-over's links at once
    /// what [`Link::pull`] does for one, and makes `stream` wait for it.
    fn lend(&self, _links: &mut [Lending], _stream: &Stream) -> Result<()> {
        Ok(())
    }

    /// The reverse of `lend`, and so the counterpart of [`Link::push`]. It follows every `lend`,
    /// even one that failed; links whose changes are not to be kept come as [`Mode::Read`].
    fn take_back(&self, _links: &mut [Lending], _stream: &Stream) -> Result<()> {
        Ok(())
    }

    /// Finishes taking back links that were told to [`Link::linger`].
    fn reclaim(&self, _links: &mut [Lending]) -> Result<()> {
        Ok(())
    }
}

/// A link of one hand-over.
type Lending<'a> = (&'a mut dyn Link, Mode);

/// One resource of a graphics device. Every method, and the drop, runs inside [`Api::enter`].
///
/// What is lent is the *carrier*: the resource itself where it can be, else a private copy.
trait Link: Any + Send {
    /// Checks that the resource still exists. If it has changed, makes a new carrier.
    fn refresh(&mut self) -> Result<()>;

    /// The carrier, as of the last successful `refresh`.
    fn carrier(&mut self) -> &mut Carrier;

    /// Copies the resource into a private carrier, on the GPU: to read, or for `editing`.
    fn pull(&mut self, _editing: bool) -> Result<()> {
        Ok(())
    }

    /// Copies a private carrier into the resource, on the GPU: after a write, or after `editing`.
    fn push(&mut self, _editing: bool) -> Result<()> {
        Ok(())
    }

    /// Copies a carrier that CUDA cannot reach to host memory, and waits for it.
    fn read_back(&mut self, to: &mut FrameMut) -> Result<()>;

    /// As `read_back`, for a carrier that may have several layers.
    fn read_back_layer(&mut self, _layer: usize, to: &mut FrameMut) -> Result<()> {
        self.read_back(to)
    }

    /// Copies host memory into a carrier that CUDA cannot reach, and is done with it on return.
    fn upload(&mut self, from: &Frame) -> Result<()>;

    /// Lets go of what is held only during a loan, such as a swap chain's buffer.
    fn rest(&mut self) {}

    /// Lets the resource stay with CUDA after a read, until [`Api::reclaim`].
    fn linger(&mut self) {}
}

/// What a link lends.
struct Carrier {
    desc: FrameDesc,
    route: Route,
    /// One for each plane, where CUDA maps the carrier for each loan.
    registrations: Vec<Registration>,
    /// The planes, where CUDA has imported the carrier for good.
    imported: Option<Planes>,
    /// The pictures that it holds, each as `desc` says. An imported carrier has one.
    layers: usize,
    /// Whether kernels cannot write the registrations' arrays, so that a pitched copy is lent for that.
    is_written_by_copy: bool,
}

impl Carrier {
    fn new(desc: FrameDesc, route: Route, registrations: Vec<Registration>) -> Self {
        Self { desc, route, registrations, imported: None, layers: 1, is_written_by_copy: false }
    }

    fn goes_through_host(&self) -> bool {
        self.registrations.is_empty() && self.imported.is_none()
    }
}

/// Whether another route might work where this error came.
fn is_refusal(code: ErrorCode) -> bool {
    !matches!(
        code,
        ErrorCode::InvalidArgument
            | ErrorCode::LimitExceeded
            | ErrorCode::OutOfMemory
            | ErrorCode::DeviceLost
    )
}
