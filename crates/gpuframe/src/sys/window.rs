//! Windows' own windows, as OpenGL and Direct3D need them.

use std::sync::mpsc::channel;

use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, RECT, WPARAM};
use windows::Win32::UI::HiDpi::{GetWindowDpiAwarenessContext, SetThreadDpiAwarenessContext};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::w;

use crate::error::clean_up;

/// In the window's own pixels; `None` if there is no such window.
pub(crate) fn client_size(window: HWND) -> Option<(u32, u32)> {
    let mut area = RECT::default();
    // SAFETY: Windows checks the handles, and the out-pointer is valid.
    let found = unsafe {
        // To a thread that is less aware of DPI than the window, Windows gives scaled sizes.
        let before = SetThreadDpiAwarenessContext(GetWindowDpiAwarenessContext(window));
        let found = GetClientRect(window, &mut area);
        SetThreadDpiAwarenessContext(before);
        found
    };
    found.ok().map(|()| (area.right as u32, area.bottom as u32))
}

/// A window that is never shown, fit for a pixel format. It has a thread of its own to take its
/// messages, since other programs' broadcasts wait for every window's answer.
pub(crate) struct Hidden(pub HWND);

unsafe extern "system" fn answer(window: HWND, message: u32, a: WPARAM, b: LPARAM) -> LRESULT {
    // SAFETY: the arguments are Windows' own.
    unsafe {
        if message == WM_DESTROY {
            PostQuitMessage(0);
        }
        DefWindowProcW(window, message, a, b)
    }
}

impl Hidden {
    pub fn new((width, height): (u32, u32)) -> std::io::Result<Self> {
        // The class and its thread outlive the last window.
        super::library::stay_loaded();
        let (tell, told) = channel();
        // SAFETY: the class's name and procedure are static, and the out-pointers are valid.
        let serve = move || unsafe {
            let class = WNDCLASSW {
                style: CS_OWNDC,
                lpfnWndProc: Some(answer),
                lpszClassName: w!("gpuframe hidden"),
                ..Default::default()
            };
            // It fails if the class is there already.
            RegisterClassW(&class);
            let made = CreateWindowExW(
                Default::default(),
                class.lpszClassName,
                None,
                WS_POPUP | WS_CLIPCHILDREN | WS_CLIPSIBLINGS,
                0,
                0,
                width as i32,
                height as i32,
                None,
                None,
                None,
                None,
            );
            let is_made = made.is_ok();
            let mut message = MSG::default();
            let _ = tell.send(made.map(|window| window.0 as usize));
            while is_made && GetMessageW(&mut message, None, 0, 0).0 > 0 {
                DispatchMessageW(&message);
            }
        };
        std::thread::Builder::new().name("gpuframe hidden window".into()).spawn(serve)?;
        Ok(Self(HWND(told.recv().map_err(std::io::Error::other)?? as _)))
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        // SAFETY: the window is ours. Only its own thread may destroy it, which this asks for.
        clean_up("closing a window", unsafe {
            PostMessageW(Some(self.0), WM_CLOSE, WPARAM(0), LPARAM(0))
        });
    }
}
