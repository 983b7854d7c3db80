//! A GLX context in the compatibility profile, made as an application would make its own.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null;
use std::sync::OnceLock;

use gpuframe_testkit::need;
use libloading::Library;

use super::contexts::Platform;
use crate::picture::SIZE;

/// Calls a function of a library. Each use gives the types in that library's header.
macro_rules! call {
    ($library:expr, $name:ident($($value:expr => $type:ty),*) -> $result:ty) => {
        $library.get::<unsafe extern "C" fn($($type),*) -> $result>(stringify!($name)).unwrap()($($value),*)
    };
}

/// The connection, which all threads share and none closes.
struct Server {
    gl: Library,
    _x11: Library,
    display: usize,
    config: usize,
}

fn connect() -> Result<Server, String> {
    // Only a display on this machine: its name has no host.
    let name = std::env::var("DISPLAY").ok().filter(|name| name.starts_with(':'));
    let name = name.ok_or("DISPLAY names no local display")?;
    unsafe {
        let load = |name: &str| Library::new(name).map_err(|error| format!("{name}: {error}"));
        let (x11, gl) = (load("libX11.so.6")?, load("libGL.so.1")?);
        call!(x11, XInitThreads() -> c_int);
        let display = call!(x11, XOpenDisplay(null() => *const c_char) -> usize);
        if display == 0 {
            return Err(format!("display {name} did not open"));
        }
        // A double-buffered pbuffer; eight bits of red, green, blue and alpha; 24 of depth.
        let (wanted, mut count) = ([0x8010, 4, 5, 1, 8, 8, 9, 8, 10, 8, 11, 8, 12, 24, 0], 0);
        let configs = call!(gl, glXChooseFBConfig(display => usize, 0 => c_int,
            wanted.as_ptr() => *const c_int, &mut count => *mut c_int) -> *const usize);
        let configs = if configs.is_null() {
            &[]
        } else {
            std::slice::from_raw_parts(configs, count as usize)
        };
        // Deeper colour and depth sort first.
        let config = configs.iter().copied().find(|&config| {
            [(8, 8), (12, 24)].into_iter().all(|(name, wanted)| {
                let mut bits = 0;
                call!(gl, glXGetFBConfigAttrib(display => usize, config => usize, name => c_int,
                    &mut bits => *mut c_int) -> c_int);
                bits == wanted
            })
        });
        Ok(Server { config: config.ok_or("GLX has no RGBA8 pbuffer")?, gl, _x11: x11, display })
    }
}

pub struct Glx {
    server: &'static Server,
    context: usize,
    pbuffer: usize,
}

impl Glx {
    fn bind(&self, pbuffer: usize, context: usize) {
        let Server { gl, display, .. } = self.server;
        let bound = unsafe {
            call!(gl, glXMakeContextCurrent(*display => usize, pbuffer => usize, pbuffer => usize,
                context => usize) -> c_int)
        };
        assert_ne!(bound, 0, "glXMakeContextCurrent failed");
    }
}

impl Platform for Glx {
    fn open() -> Option<Self> {
        static SERVER: OnceLock<Result<Server, String>> = OnceLock::new();
        const RGBA_TYPE: c_int = 0x8014;
        let server = need("glx", SERVER.get_or_init(connect).as_ref())?;
        let Server { gl, display, config, .. } = server;
        let size = [0x8041, SIZE.0 as c_int, 0x8040, SIZE.1 as c_int, 0];
        let glx = unsafe {
            Self {
                server,
                context: call!(gl, glXCreateNewContext(*display => usize, *config => usize,
                    RGBA_TYPE => c_int, 0 => usize, 1 => c_int) -> usize),
                pbuffer: call!(gl, glXCreatePbuffer(*display => usize, *config => usize,
                    size.as_ptr() => *const c_int) -> usize),
            }
        };
        glx.make_current();
        Some(glx)
    }

    fn make_current(&self) {
        self.bind(self.pbuffer, self.context);
    }

    fn function(&self, name: &str) -> *const c_void {
        let name = CString::new(name).unwrap();
        unsafe {
            call!(self.server.gl, glXGetProcAddressARB(name.as_ptr() => *const c_char) -> *const c_void)
        }
    }
}

impl Drop for Glx {
    fn drop(&mut self) {
        let Server { gl, display, .. } = self.server;
        unsafe {
            if call!(gl, glXGetCurrentContext() -> usize) == self.context {
                self.bind(0, 0);
            }
            call!(gl, glXDestroyPbuffer(*display => usize, self.pbuffer => usize) -> ());
            call!(gl, glXDestroyContext(*display => usize, self.context => usize) -> ());
        }
    }
}
