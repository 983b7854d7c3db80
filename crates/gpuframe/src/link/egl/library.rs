//! EGL's functions for displays and streams, all found through `eglGetProcAddress`.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use crate::Result;
use crate::error::{ensure, error};
use crate::link::lasting::on_lasting_thread;

pub(crate) const NONE: i32 = 0x3038;
const VENDOR: i32 = 0x3053;
const DEVICE: i32 = 0x322C;
const CUDA_DEVICE_NV: i32 = 0x323A;
const PLATFORM_DEVICE: u32 = 0x313F;
const PLATFORM_SURFACELESS: u32 = 0x31DD;

macro_rules! functions {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty;)+) => {$(
        /// Gives 0 where EGL lacks it.
        ///
        /// # Safety
        /// Pointers are valid for the call. EGL checks its own handles.
        #[allow(non_snake_case, reason = "the library's own names")]
        pub(crate) unsafe fn $name($($argument: $kind),*) -> $result {
            type Function = Option<unsafe extern "system" fn($($kind),*) -> $result>;
            static FOUND: OnceLock<Function> = OnceLock::new();
            // SAFETY: it has this type in EGL's headers, or is null; and the caller's promise.
            unsafe {
                let found = FOUND.get_or_init(|| std::mem::transmute::<*const c_void, Function>(address(concat!(stringify!($name), "\0"))));
                found.map_or_else(Default::default, |function| function($($argument),*))
            }
        }
    )+};
}

functions! {
    eglGetError() -> i32;
    eglInitialize(display: usize, major: *mut i32, minor: *mut i32) -> u32;
    eglQueryString(display: usize, name: i32) -> usize;
    eglGetCurrentContext() -> usize;
    glFinish() -> ();
    eglQueryDevicesEXT(room: i32, devices: *mut usize, count: *mut i32) -> u32;
    eglQueryDeviceAttribEXT(device: usize, name: i32, value: *mut isize) -> u32;
    eglQueryDisplayAttribEXT(display: usize, name: i32, value: *mut isize) -> u32;
    eglGetPlatformDisplayEXT(platform: u32, native: usize, attributes: *const i32) -> usize;
    eglCreateStreamKHR(display: usize, attributes: *const i32) -> usize;
    eglDestroyStreamKHR(display: usize, stream: usize) -> u32;
    eglQueryStreamKHR(display: usize, stream: usize, name: i32, value: *mut i32) -> u32;
    eglQueryStreamu64KHR(display: usize, stream: usize, name: i32, value: *mut u64) -> u32;
    eglQueryStreamTimeKHR(display: usize, stream: usize, name: i32, value: *mut u64) -> u32;
}

/// `name` ends in a NUL.
fn address(name: &str) -> *const c_void {
    type Find = unsafe extern "system" fn(*const c_char) -> *const c_void;
    static LIBRARY: OnceLock<Option<libloading::Library>> = OnceLock::new();
    let library = LIBRARY.get_or_init(|| crate::device::system_library("libEGL.so.1")).as_ref();
    // SAFETY: it has this type, and the library is never unloaded.
    unsafe {
        library
            .and_then(|it| it.get::<Find>("eglGetProcAddress").ok())
            .map_or(std::ptr::null(), |find| find(name.as_ptr().cast()))
    }
}

fn cuda_ordinal(device: usize) -> Option<usize> {
    let mut ordinal = -1;
    // SAFETY: the out-pointer is valid.
    unsafe { eglQueryDeviceAttribEXT(device, CUDA_DEVICE_NV, &mut ordinal) };
    usize::try_from(ordinal).ok()
}

/// The displays that need no window system: NVIDIA's GPUs first, and of them the one asked for.
pub(crate) fn displays(gpu: Option<usize>) -> Vec<usize> {
    let (mut devices, mut count) = (vec![0; 64], 0);
    // SAFETY: the list has the room that EGL is told of.
    unsafe { eglQueryDevicesEXT(64, devices.as_mut_ptr(), &mut count) };
    devices.truncate(count as usize);
    devices.sort_by_key(|&device| {
        cuda_ordinal(device).map_or(usize::MAX, |n| if Some(n) == gpu { 0 } else { 1 + n })
    });
    let platforms = devices
        .into_iter()
        .map(|device| (PLATFORM_DEVICE, device))
        .chain([(PLATFORM_SURFACELESS, 0)]);
    // SAFETY: the list ends in NONE.
    let displays = platforms.map(|(platform, native)| unsafe {
        eglGetPlatformDisplayEXT(platform, native, [NONE].as_ptr())
    });
    displays.filter(|&display| display != 0).collect()
}

/// An `EGLDisplay` that is initialised.
#[derive(Clone)]
pub(crate) struct Display {
    pub handle: usize,
    pub vendor: String,
}

impl Display {
    pub fn new(handle: usize) -> Result<Self> {
        ensure!(
            handle != 0,
            InvalidResource,
            "the EGL display is EGL_NO_DISPLAY; give the one that the resource was made on (Argus has none until setEGLDisplay is called)"
        );
        // SAFETY: EGL checks the handle, and gives null or a C string.
        let vendor = unsafe {
            Some(eglQueryString(handle, VENDOR))
                .filter(|&text| text != 0)
                .map(|text| CStr::from_ptr(text as _))
        };
        let vendor = vendor.ok_or_else(|| {
            error!(
                InvalidResource,
                "{handle:#x} is no initialised EGL display; call eglInitialize on it"
            )
        })?;
        Ok(Self { handle, vendor: vendor.to_string_lossy().into() })
    }

    /// The display of a GPU, which is never terminated, since the whole process shares it.
    pub fn of_gpu(ordinal: usize) -> Result<Self> {
        let first = on_lasting_thread(|| {
            let (first, null) = (*displays(Some(ordinal)).first()?, std::ptr::null_mut());
            // SAFETY: EGL allows null for both.
            (unsafe { eglInitialize(first, null, null) } != 0).then_some(first)
        });
        first.and_then(|handle| Self::new(handle).ok()).filter(|display| display.gpu() == Some(ordinal)).ok_or_else(|| {
            error!(Unavailable, "cuda:{ordinal} has no EGL display; install the graphics part of NVIDIA's driver, and libegl1")
        })
    }

    /// The CUDA device that it is on. A Jetson need not say, and has only one.
    pub fn gpu(&self) -> Option<usize> {
        let mut device = 0;
        // SAFETY: the out-pointer is valid.
        unsafe { eglQueryDisplayAttribEXT(self.handle, DEVICE, &mut device) };
        let told = Some(device as usize).filter(|&device| device != 0).and_then(cuda_ordinal);
        let may_guess =
            self.vendor.contains("NVIDIA") && (device == 0 || cfg!(target_arch = "aarch64"));
        told.or(may_guess.then_some(0))
    }
}
