//! The rig and the tests of OpenGL and OpenGL ES.
//!
//! Every GL call here is sound for one reason: the rig's context is current on the test's thread,
//! and any pixels passed are as many as the call's size and format need.
#![allow(clippy::undocumented_unsafe_blocks, reason = "stated once, above")]

pub mod buffers;
pub mod contexts;
#[cfg(not(windows))]
pub mod egl_image;
#[cfg(target_os = "linux")]
pub mod glx;
pub mod hostile;
pub mod images;
pub mod rig;
pub mod suite;
pub mod table;
