//! Tools of the operating system, and the loading of its libraries. They know nothing of pixels.

#[cfg(windows)]
pub(crate) mod com;
#[cfg(not(windows))]
pub(crate) mod egl;
#[cfg(feature = "capture")]
pub(crate) mod ipc;
pub(crate) mod lasting;
mod library;
mod process;
#[cfg(all(windows, feature = "capture"))]
pub(crate) mod win32;
#[cfg(windows)]
pub(crate) mod window;
#[cfg(all(not(windows), any(feature = "capture", feature = "window")))]
pub(crate) mod x11;

#[cfg(all(windows, feature = "capture"))]
pub(crate) use library::add_to_path;
pub(crate) use library::{Library, function_table, open_library};
pub(crate) use process::{PerProcess, Process, at_fork};
