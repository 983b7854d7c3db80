//! An X11 window, seen through connections of our own: GLX needs Xlib's, and the window's may be XCB's.

use std::ffi::{CStr, CString};
use std::ptr::{NonNull, null};

use raw_window_handle::{RawDisplayHandle, RawWindowHandle, XlibDisplayHandle, XlibWindowHandle};
use x11_dl::xlib::{self, Xlib};
use x11rb::connection::Connection as _;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt as _, MapState};

use super::x11_errors;
use crate::Result;
use crate::error::error;

pub(super) fn library() -> Result<Xlib> {
    Xlib::open().map_err(|cause| error!(Unavailable, "a window needs libX11 ({cause}); install it"))
}

fn refused() -> crate::Error {
    error!(Unavailable, "X11 refused a connection; check DISPLAY")
}

/// Has Xlib send the requests that it holds, which may include the one that makes the window.
///
/// # Safety
/// The handle is live.
pub(super) unsafe fn flush(display: RawDisplayHandle) -> Result<()> {
    if let RawDisplayHandle::Xlib(XlibDisplayHandle { display: Some(theirs), .. }) = display {
        // SAFETY: the caller's promise.
        unsafe { (library()?.XSync)(theirs.as_ptr().cast(), xlib::False) };
    }
    Ok(())
}

/// Where a window is, for another connection to find it.
#[derive(Clone)]
pub(super) struct Address {
    /// `None` is `DISPLAY`'s.
    display: Option<CString>,
    window: u32,
    visual: u32,
    screen: usize,
}

/// What the caller's thread asks of the server. It keeps out of Xlib, which never returns once the server has gone.
pub(super) struct Watcher {
    x: crate::sys::x11::Connection,
    pub address: Address,
    state: Atom,
    hidden: Atom,
}

impl Watcher {
    /// `None` if the window is not X11's.
    ///
    /// # Safety
    /// The handles are live.
    pub unsafe fn new(display: RawDisplayHandle, window: RawWindowHandle) -> Result<Option<Self>> {
        let window = match window {
            RawWindowHandle::Xlib(handle) => handle.window as u32,
            RawWindowHandle::Xcb(handle) => handle.window.get(),
            _ => return Ok(None),
        };
        let display = match display {
            RawDisplayHandle::Xlib(XlibDisplayHandle { display: Some(theirs), .. }) => {
                // SAFETY: the caller's promise. This only reads a field.
                Some(unsafe { CStr::from_ptr((library()?.XDisplayString)(theirs.as_ptr().cast())) })
            }
            _ => None,
        };
        let name = display.map(CStr::to_string_lossy);
        let (x, _) = crate::sys::x11::connect(name.as_deref()).map_err(|_| refused())?;
        let atom = |name: &[u8]| Some(x.intern_atom(false, name).ok()?.reply().ok()?.atom);
        let state = atom(b"_NET_WM_STATE").ok_or_else(refused)?;
        let hidden = atom(b"_NET_WM_STATE_HIDDEN").ok_or_else(refused)?;
        let find = || {
            let visual = x.get_window_attributes(window).ok()?.reply().ok()?.visual;
            let root = x.get_geometry(window).ok()?.reply().ok()?.root;
            let screen = x.setup().roots.iter().position(|screen| screen.root == root)?;
            Some(Address { display: display.map(CStr::to_owned), window, visual, screen })
        };
        let address = find().ok_or_else(|| {
            error!(InvalidResource, "{window:#x} is no X11 window; give a live one")
        })?;
        Ok(Some(Self { x, address, state, hidden }))
    }

    /// `None` while it is minimised, or once it or its server has gone.
    pub fn size(&self) -> Option<(u32, u32)> {
        let (x, window) = (&self.x, self.address.window);
        // All three are asked before any is awaited, so that they take one round trip.
        let attributes = x.get_window_attributes(window).ok()?;
        let state = x.get_property(false, window, self.state, AtomEnum::ATOM, 0, 64).ok()?;
        let geometry = x.get_geometry(window).ok()?.reply().ok()?;
        let is_mapped = attributes.reply().ok()?.map_state == MapState::VIEWABLE;
        let is_hidden =
            state.reply().ok()?.value32().into_iter().flatten().any(|it| it == self.hidden);
        (is_mapped && !is_hidden).then_some((geometry.width.into(), geometry.height.into()))
    }
}

/// Xlib's connection, for the thread that draws.
pub(super) struct XlibDisplay {
    xlib: Xlib,
    display: NonNull<xlib::Display>,
    address: Address,
}

impl XlibDisplay {
    pub fn open(address: Address) -> Result<Self> {
        let xlib = library()?;
        x11_errors::outlive_servers(&xlib);
        let name = address.display.as_deref().map_or(null(), CStr::as_ptr);
        // SAFETY: the name is a C string; a null one means DISPLAY.
        let display = unsafe {
            (xlib.XInitThreads)();
            NonNull::new((xlib.XOpenDisplay)(name)).ok_or_else(refused)?
        };
        x11_errors::adopt(&xlib, display.as_ptr().cast());
        Ok(Self { xlib, display, address })
    }

    /// The window on this connection.
    pub fn handles(&self) -> (RawDisplayHandle, RawWindowHandle) {
        let mut window = XlibWindowHandle::new(self.address.window.into());
        window.visual_id = self.address.visual.into();
        let display = XlibDisplayHandle::new(Some(self.display.cast()), self.address.screen as i32);
        (display.into(), window.into())
    }
}

impl Drop for XlibDisplay {
    fn drop(&mut self) {
        // SAFETY: it is open, and whatever used it has been dropped.
        unsafe { (self.xlib.XCloseDisplay)(self.display.as_ptr()) };
        x11_errors::forget(self.display.as_ptr().cast());
    }
}
