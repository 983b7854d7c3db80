//! Links: the suite that every graphics API passes, and each API's own tests.

#[cfg(windows)]
mod arrays;
mod bench;
mod conformance;
#[cfg(windows)]
mod d3d11;
#[cfg(windows)]
mod d3d9;
mod faults;
mod gl;
mod heap;
#[cfg(windows)]
mod patch;
mod picture;
mod rig;
#[cfg(unix)]
mod vulkan;
