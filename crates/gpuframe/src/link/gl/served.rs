//! In one process, CUDA registers the textures of EGL or those of GLX: whichever it meets first.

use std::sync::OnceLock;

use crate::Result;
use crate::error::bail;
use crate::link::is_refusal;

static SERVED: OnceLock<&'static str> = OnceLock::new();

/// "EGL" or "GLX", once CUDA has registered a texture of one and so will refuse the other's.
#[cfg(all(not(windows), feature = "window"))]
pub(crate) fn served_by_cuda() -> Option<&'static str> {
    SERVED.get().copied()
}

/// Takes note of how planning a route to CUDA went on this platform, and names the cause of such a refusal.
pub(super) fn noted<T>(platform: &'static str, planned: Result<T>) -> Result<T> {
    match (&planned, SERVED.get()) {
        (Ok(_), None) => _ = SERVED.set(platform),
        (Err(error), Some(&served)) if served != platform && is_refusal(error.code()) => bail!(
            Unsupported,
            "this context is {platform}'s, and CUDA serves only {served}'s once a process has used one of \
             those; make all contexts with {served}, and link a texture before a Window's first show"
        ),
        _ => {}
    }
    planned
}
