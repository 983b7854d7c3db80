//! Safe wrappers round the CUDA driver.

mod array;
mod event;
mod external;
mod fault;
mod function;
mod gpu;
mod graph;
mod graphics;
mod launch;
mod memory;
mod nvrtc;
mod semaphore;
#[cfg(feature = "capture")]
mod shareable;
mod stream;
pub(crate) mod sys;
mod texture;
mod toolkit;

pub(crate) use array::{ArrayView, OwnedArray};
pub(crate) use event::{Event, Mark};
pub(crate) use external::{Exported, Exporter, Imported, OsHandle, Timeline};
pub(crate) use fault::Suspects;
pub(crate) use function::{Function, Parameters, UserModule};
pub(crate) use gpu::{Current, Gpu, GpuInfo, Relaxed, gpus};
pub(crate) use graph::Graph;
pub(crate) use graphics::Registration;
pub(crate) use launch::{Module, Tables, embedded};
pub(crate) use memory::{Allocation, Pin, Side, ordinal_of};
pub(crate) use nvrtc::Nvrtc;
use semaphore::Semaphores;
#[cfg(feature = "capture")]
pub(crate) use shareable::Mapping;
pub(crate) use stream::GpuStream;
pub(crate) use texture::{PitchedTexture, TextureKey};
pub(crate) use toolkit::OWN_PACKAGES;
