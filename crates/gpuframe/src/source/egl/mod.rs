//! EGL on Linux and Jetson: images, streams, and frames that you have mapped yourself.
//!
//! | You have | Use |
//! |---|---|
//! | An `EGLImage` | [`link()`], which gives a [`Texture`](crate::Texture) |
//! | An `EGLStream` that a camera produces into | [`Stream::consume`], which gives a [`Source`](crate::Source) |
//! | Frames for an `EGLStream` | [`Stream::produce`] |
//! | A `CUeglFrame` | [`Pool::adopt`] |
//!
//! Each takes [`LinkOptions`](crate::LinkOptions) for what EGL does not tell, or tells wrongly: the
//! order of U and V, the colour and the chroma pitch.

mod consumer;
mod pool;
mod producer;
mod stamps;
mod stream;

pub use pool::Pool;
pub use producer::Producer;
pub use stream::Stream;

pub use crate::link::egl::{link, link_with};
