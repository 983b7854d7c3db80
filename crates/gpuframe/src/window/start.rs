//! Starts winit's event loop on this thread, and undoes what it changes for the whole process.

use winit::error::EventLoopError;
use winit::event_loop::{DeviceEvents, EventLoop, EventLoopBuilder};

#[cfg(not(windows))]
pub(super) use super::x11_errors::guarded;
use crate::Result;
use crate::error::error;

/// Windows has no server to lose.
#[cfg(windows)]
pub(super) fn guarded(_on_loss: impl FnOnce(), work: impl FnOnce()) {
    work();
}

/// Whether the program uses NVIDIA's GLX. EGL then fails to draw or to reach CUDA, and Wayland has only EGL.
/// Call it on the program's own thread, because it looks at that thread's context.
pub(super) fn needs_x11() -> bool {
    #[cfg(not(windows))]
    return crate::gl::served_by_cuda() == Some("GLX") || crate::gl::nvidias_glx_is_current();
    #[cfg(windows)]
    false
}

fn build<T>(builder: &mut EventLoopBuilder<T>) -> Result<EventLoop<T>> {
    let events = builder.build().map_err(|cause| match cause {
        EventLoopError::RecreationAttempt => error!(
            Unsupported,
            "this program has a winit event loop of its own; open the window there, and use Window::from_raw"
        ),
        // What comes before the last colon is a place in winit's source.
        cause => error!(
            Unavailable,
            "no display ({}); check DISPLAY or WAYLAND_DISPLAY",
            cause.to_string().rsplit(": ").next().unwrap_or_default()
        ),
    })?;
    events.listen_device_events(DeviceEvents::Never);
    Ok(events)
}

#[cfg(windows)]
pub(super) fn event_loop<T>(_needs_x11: bool) -> Result<EventLoop<T>> {
    use windows::Win32::UI::HiDpi::*;
    use windows::Win32::UI::Input::*;
    use winit::platform::windows::EventLoopBuilderExtWindows;

    let mut count = 0;
    let size = size_of::<RAWINPUTDEVICE>() as u32;
    // SAFETY: the list has room for as many as Windows is told.
    unsafe {
        // Only this thread becomes aware: the process's own setting is the caller's.
        SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
        // A process has one window for raw mouse and keyboard input, and winit takes that place.
        GetRegisteredRawInputDevices(None, &mut count, size);
        let mut theirs = vec![RAWINPUTDEVICE::default(); count as usize];
        GetRegisteredRawInputDevices(Some(theirs.as_mut_ptr()), &mut count, size);
        let events =
            build(EventLoop::with_user_event().with_any_thread(true).with_dpi_aware(false));
        // One whose window has gone is refused, which is right.
        theirs.chunks(1).for_each(|one| drop(RegisterRawInputDevices(one, size)));
        events
    }
}

#[cfg(not(windows))]
pub(super) fn event_loop<T>(needs_x11: bool) -> Result<EventLoop<T>> {
    use raw_window_handle::{HasDisplayHandle, RawDisplayHandle, XlibDisplayHandle};
    use winit::platform::x11::EventLoopBuilderExtX11;

    use super::{x11, x11_errors};

    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_wayland = is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET");
    let is_wayland = has_wayland && !(needs_x11 && is_set("DISPLAY"));
    if !is_wayland && !is_set("DISPLAY") {
        return Err(error!(Unavailable, "no display; set DISPLAY or WAYLAND_DISPLAY"));
    }
    need_keyboard_library(is_wayland)?;
    let mut builder = EventLoop::with_user_event();
    builder.with_any_thread(true);
    if is_wayland {
        return build(&mut builder);
    }
    let xlib = x11::library()?;
    // This stays open until winit has connected, because a server may reset when its last client
    // leaves. If it cannot connect, winit reports why.
    let server = crate::sys::x11::connect(None).ok();
    if let Some((server, _)) = &server {
        need_extensions(server)?;
    }
    x11_errors::outlive_servers(&xlib);
    let events = x11_errors::keeping_handler(&xlib, || build(builder.with_x11()))?;
    if let Ok(RawDisplayHandle::Xlib(XlibDisplayHandle { display: Some(display), .. })) =
        events.display_handle().map(|handle| handle.as_raw())
    {
        x11_errors::adopt(&xlib, display.as_ptr());
    }
    Ok(events)
}

/// Winit panics without libxkbcommon, or the data that it reads.
#[cfg(not(windows))]
fn need_keyboard_library(is_wayland: bool) -> Result<()> {
    use std::ffi::{c_int, c_void};

    use crate::error::ensure;
    use crate::sys::Library;

    type New = unsafe extern "C" fn(c_int) -> *mut c_void;
    type Unref = unsafe extern "C" fn(*mut c_void);

    let names: &[_] = if is_wayland { &["libxkbcommon.so.0"] } else { &["libxkbcommon-x11.so.0"] };
    let library = Library::new(names);
    // SAFETY: these are the types in xkbcommon.h.
    let (Some(new), Some(unref)) = (unsafe {
        (library.function::<New>("xkb_context_new"), library.function::<Unref>("xkb_context_unref"))
    }) else {
        return Err(error!(Unavailable, "a window needs {}; install it", names[0]));
    };
    // SAFETY: 0 is no flags.
    let context = unsafe { new(0) };
    ensure!(
        !context.is_null(),
        Unavailable,
        "a window needs the keyboard's XKB data; install xkb-data or xkeyboard-config, or set XKB_CONFIG_ROOT to its folder"
    );
    // SAFETY: the context is ours, and is not used again.
    unsafe { unref(context) };
    Ok(())
}

/// Winit panics without these, and a remote desktop's server may lack them.
#[cfg(not(windows))]
fn need_extensions(server: &crate::sys::x11::Connection) -> Result<()> {
    use x11rb::connection::RequestConnection as _;

    let is_missing = |name: &&'static str| matches!(server.extension_information(name), Ok(None));
    match ["RANDR", "XInputExtension", "XKEYBOARD"].into_iter().find(is_missing) {
        Some(name) => Err(error!(
            Unavailable,
            "a window needs the X server's extension {name}; turn it on, or use another server"
        )),
        None => Ok(()),
    }
}
