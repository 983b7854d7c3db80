//! GLX.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use super::Platform;
use crate::sys::{Library, function_table};

const WIDTH: c_int = 0x801D;
const HEIGHT: c_int = 0x801E;

pub(in crate::link::gl) static LIBRARY: Library = Library::new(&["libGLX.so.0", "libGL.so.1"]);

function_table! {
    pub(in crate::link::gl) Glx from |name| LIBRARY.address(name);
    glXGetCurrentContext() -> usize;
    glXGetCurrentDisplay() -> usize;
    glXGetCurrentDrawable() -> usize;
    glXGetProcAddressARB(*const c_char) -> *const c_void;
    glXQueryDrawable(usize, usize, c_int, *mut c_uint) -> ();
}

pub(in crate::link::gl) fn get() -> Option<&'static Glx> {
    Some(Glx::get()).filter(|table| table.missing.is_none())
}

impl Platform for Glx {
    fn name(&self) -> &'static str {
        "GLX"
    }

    fn current(&self) -> usize {
        // SAFETY: it only reads this thread's state.
        unsafe { (self.glXGetCurrentContext)() }
    }

    fn function(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name ends in a NUL.
        unsafe { (self.glXGetProcAddressARB)(name.as_ptr()) }
    }

    fn surface_size(&self) -> (u32, u32) {
        let mut size = (0, 0);
        // SAFETY: a current drawable is a live one of the current display.
        unsafe {
            let display = (self.glXGetCurrentDisplay)();
            let drawable = (self.glXGetCurrentDrawable)();
            if drawable != 0 {
                (self.glXQueryDrawable)(display, drawable, WIDTH, &mut size.0);
                (self.glXQueryDrawable)(display, drawable, HEIGHT, &mut size.1);
            }
        }
        size
    }
}
