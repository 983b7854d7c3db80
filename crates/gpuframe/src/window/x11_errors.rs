//! Xlib has two handlers for the whole process, of errors and of lost servers, and its default ones end the
//! process. Ours take what befalls our own connections, and pass the rest to whichever they found.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, OnceLock};

use winit::platform::x11::XlibErrorHook;
use x11_dl::xlib::{Display, XErrorEvent, Xlib};

use crate::error::lock;

type Handler = Option<unsafe extern "C" fn(*mut Display, *mut XErrorEvent) -> c_int>;

static FOUND: OnceLock<Handler> = OnceLock::new();
static OURS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
/// How glutin learns that one of its calls failed.
static GLUTIN: OnceLock<XlibErrorHook> = OnceLock::new();

unsafe extern "C" fn handle(display: *mut Display, event: *mut XErrorEvent) -> c_int {
    if lock(&OURS).contains(&(display as usize)) {
        return GLUTIN.get().is_some_and(|hook| hook(display.cast(), event.cast())).into();
    }
    // SAFETY: it is an error handler, and these are Xlib's own arguments.
    FOUND.wait().map_or(0, |found| unsafe { found(display, event) })
}

/// From now on, errors on this connection are not fatal.
pub(super) fn adopt(xlib: &Xlib, display: *mut c_void) {
    lock(&OURS).push(display as usize);
    // SAFETY: `handle` has the type of a handler.
    FOUND.get_or_init(|| unsafe { (xlib.XSetErrorHandler)(Some(handle)) });
}

/// The connection has been closed. Another may have its address already.
pub(super) fn forget(display: *mut c_void) {
    let mut ours = lock(&OURS);
    ours.iter().position(|&it| it == display as usize).map(|index| ours.swap_remove(index));
}

pub(super) fn tell_glutin(hook: XlibErrorHook) {
    GLUTIN.get_or_init(|| hook);
}

/// Runs `work`, and then puts back the handler that it replaces.
pub(super) fn keeping_handler<T>(xlib: &Xlib, work: impl FnOnce() -> T) -> T {
    // SAFETY: only handlers that Xlib gave are given back. Setting one is the only way to ask.
    let found = unsafe {
        let found = (xlib.XSetErrorHandler)(None);
        (xlib.XSetErrorHandler)(found);
        found
    };
    let value = work();
    // SAFETY: likewise.
    unsafe { (xlib.XSetErrorHandler)(found) };
    value
}

type LossHandler = Option<unsafe extern "C" fn(*mut Display) -> c_int>;

static FOUND_FOR_LOSS: OnceLock<LossHandler> = OnceLock::new();

thread_local! {
    static ON_LOSS: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

unsafe extern "C" fn handle_loss(display: *mut Display) -> c_int {
    if let Some(tell) = ON_LOSS.try_with(Cell::take).ok().flatten() {
        if let Ok(xlib) = super::x11::library() {
            // SAFETY: Xlib has taken this lock for us. GL's libraries need it as the process exits.
            unsafe { (xlib.XUnlockDisplay)(display) };
        }
        tell();
        // Xlib ends the process if this returns, and only from its version 1.7 can be told not to.
        sleep_for_good();
    }
    // SAFETY: it is such a handler, and this is Xlib's own argument.
    FOUND_FOR_LOSS.wait().map_or(0, |found| unsafe { found(display) })
}

/// From now on, a server that is lost inside [`guarded`] is not fatal.
pub(super) fn outlive_servers(xlib: &Xlib) {
    // SAFETY: `handle_loss` has the type of a handler.
    FOUND_FOR_LOSS.get_or_init(|| unsafe { (xlib.XSetIOErrorHandler)(Some(handle_loss)) });
}

/// Runs the work of a thread of ours. If Xlib finds there that its server has gone, the thread calls
/// `on_loss` and then sleeps for good.
pub(super) fn guarded(on_loss: impl FnOnce() + 'static, work: impl FnOnce()) {
    // SAFETY: the set is made before it is used. Writing to a server that has gone raises this signal.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
    }
    ON_LOSS.set(Some(Box::new(on_loss)));
    work();
    ON_LOSS.take();
}

pub(super) fn sleep_for_good() -> ! {
    loop {
        std::thread::park();
    }
}
