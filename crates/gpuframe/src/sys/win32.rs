//! What Windows' capture APIs all need.

use std::sync::Once;

use windows::Win32::System::Com::CoIncrementMTAUsage;

use super::Library;
use crate::Result;
use crate::error::error;

/// Lets any thread use COM, without choosing an apartment for the caller's.
pub(crate) fn start_com() {
    static STARTED: Once = Once::new();
    // SAFETY: it takes no pointers. If it fails, so does the next call, which reports it.
    STARTED.call_once(|| drop(unsafe { CoIncrementMTAUsage() }));
}

/// A function that some editions of Windows lack, so that a program must start without it.
///
/// # Safety
/// `F` is its type.
pub(crate) unsafe fn optional<F: Copy>(library: &Library, name: &str, remedy: &str) -> Result<F> {
    // SAFETY: the caller's promise.
    let found = unsafe { library.function(name) };
    found.ok_or_else(|| error!(Unavailable, "this Windows has no {name}; {remedy}"))
}

/// Text that ends at its first NUL.
pub(crate) fn text(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|&unit| unit == 0).next().unwrap_or_default())
}

/// An object that Windows lets any thread use, one at a time or with a lock of its own.
#[derive(Clone)]
pub(crate) struct Agile<T>(pub T);

// SAFETY: it is put only round Media Foundation's, DXGI's and the capture API's objects, which are.
unsafe impl<T> Send for Agile<T> {}
