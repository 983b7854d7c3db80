//! EGL, GLX and WGL: which context is current, and making one without a window.

pub(super) mod egl;
#[cfg(not(windows))]
pub(super) mod glx;
#[cfg(windows)]
pub(super) mod wgl;

use std::ffi::{CStr, c_void};

/// A window-system binding that was found on this machine.
pub(super) trait Platform: Sync {
    fn name(&self) -> &'static str;

    /// This thread's current context; 0 for none.
    fn current(&self) -> usize;

    /// A GL function of the current context. It may be non-null for one that does not exist.
    fn function(&self, name: &CStr) -> *const c_void;

    /// The size of the window or pbuffer that the current context draws to.
    fn surface_size(&self) -> (u32, u32);
}

/// This thread's current context, and whose it is.
pub(super) fn current() -> Option<(&'static dyn Platform, usize)> {
    let ask = |platform: &'static dyn Platform| {
        Some((platform, platform.current())).filter(|found| found.1 != 0)
    };
    #[cfg(windows)]
    let native = || wgl::get().and_then(|wgl| ask(wgl));
    #[cfg(not(windows))]
    let native = || glx::get().and_then(|glx| ask(glx));
    egl::get().and_then(|egl| ask(egl)).or_else(native)
}
