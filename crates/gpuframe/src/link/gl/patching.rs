//! Lets a window's context and the program's own be current at once, under NVIDIA's GLX.
//!
//! If no other context is current when that driver binds one, it patches OpenGL's entry points for the
//! whole process. libglvnd then refuses every EGL context, on any thread, for as long as GLX's is current.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::mpsc::channel;

use super::platform::egl::Offscreen;
use super::platform::glx::LIBRARY;
use crate::sys::function_table;

const VENDOR: c_int = 1;

// A function that is missing gives 0.
function_table! {
    Calls from |name| LIBRARY.address(name);
    glXGetClientString(usize, c_int) -> usize;
    glXGetCurrentDisplay() -> usize;
}

/// # Safety
/// `display` is an open Xlib display.
unsafe fn is_nvidias(display: usize) -> bool {
    // SAFETY: the caller's promise; GLX gives null or a C string.
    unsafe {
        let vendor = (Calls::get().glXGetClientString)(display, VENDOR) as *const c_char;
        !vendor.is_null() && CStr::from_ptr(vendor).to_string_lossy().contains("NVIDIA")
    }
}

/// Runs `bind`, which makes a GLX context current. Another thread holds an EGL context meanwhile, so nothing is patched.
///
/// # Safety
/// `display` is an open Xlib display.
pub(crate) unsafe fn without_patching<T>(display: *mut c_void, bind: impl FnOnce() -> T) -> T {
    // SAFETY: the caller's promise.
    if !unsafe { is_nvidias(display as usize) } {
        return bind();
    }
    // Each side signals by dropping its sender, so neither waits for ever if the other fails.
    let ((holding, await_holding), (binding, await_binding)) = (channel::<()>(), channel::<()>());
    let hold_a_context = move || {
        let _context = Offscreen::on_first_display();
        drop(holding);
        let _ = await_binding.recv();
    };
    std::thread::scope(move |scope| {
        let _binding = binding;
        let _ = std::thread::Builder::new().spawn_scoped(scope, hold_a_context);
        let _ = await_holding.recv();
        bind()
    })
}

/// Whether this thread's context is one of NVIDIA's GLX, and so may keep EGL's from being bound.
pub(crate) fn nvidias_glx_is_current() -> bool {
    // SAFETY: there is a display only while a context is current, and then it is open.
    unsafe {
        let display = (Calls::get().glXGetCurrentDisplay)();
        display != 0 && is_nvidias(display)
    }
}
