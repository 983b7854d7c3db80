//! Controls for the stand-in CUDA driver of `tests/stand-in-driver`.
//!
//! All but [`present`] and [`poses_as_mesa`] panic without it. Settings and violations belong to the calling thread, so
//! tests that run side by side do not disturb each other.

use std::ffi::{CStr, CString, c_char};
use std::sync::OnceLock;

/// `CUresult`s to give to [`fail`].
#[allow(missing_docs, reason = "the driver's own names")]
pub mod status {
    pub const INVALID_VALUE: i32 = 1;
    pub const OUT_OF_MEMORY: i32 = 2;
    pub const NO_DEVICE: i32 = 100;
    pub const INVALID_CONTEXT: i32 = 201;
    pub const ALREADY_MAPPED: i32 = 208;
    pub const NOT_MAPPED: i32 = 211;
    pub const INVALID_HANDLE: i32 = 400;
    pub const NOT_READY: i32 = 600;
    pub const ILLEGAL_ADDRESS: i32 = 700;
    pub const NOT_SUPPORTED: i32 = 801;
    pub const UNKNOWN: i32 = 999;
}

/// What has been made and not yet destroyed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Live {
    /// Device and pinned memory, including what the library's pools hold.
    pub allocations: usize,
    /// Registered resources, and imported memory.
    pub registrations: usize,
    /// Those of them that are mapped.
    pub mapped: usize,
    /// Texture objects.
    pub texture_objects: usize,
    /// Surface objects.
    pub surface_objects: usize,
    /// Events, and imported semaphores.
    pub events: usize,
    /// Streams.
    pub streams: usize,
    /// Arrays, other than those of mappings.
    pub arrays: usize,
    /// Pieces of the caller's memory that are pinned.
    pub pins: usize,
    /// Modules of the caller's own code.
    pub modules: usize,
}

/// # Safety
/// `F` is the export's type.
unsafe fn export<F: Copy>(name: &str) -> Option<F> {
    static DRIVER: OnceLock<Option<libloading::Library>> = OnceLock::new();
    // SAFETY: the driver is made to be loaded, and the caller gives the type.
    unsafe {
        let load = || libloading::Library::new(crate::raw::DRIVER).ok();
        DRIVER.get_or_init(load).as_ref()?.get(name).ok().map(|symbol| *symbol)
    }
}

macro_rules! control {
    ($name:ident($($argument:expr => $kind:ty),*) -> $result:ty) => {{
        type Export = unsafe extern "system" fn($($kind),*) -> $result;
        // SAFETY: the stand-in declares the export with this type, and keeps no pointer.
        unsafe {
            export::<Export>(stringify!($name)).expect("no stand-in driver")($($argument),*)
        }
    }};
}

/// Whether the CUDA driver is the stand-in: false with NVIDIA's, or with none.
pub fn present() -> bool {
    // SAFETY: the export is not called.
    unsafe { export::<unsafe extern "system" fn()>("standInLive") }.is_some()
}

/// Whether it is the GPU of Mesa's software drivers, as under `scripts/stand-in --mesa`.
pub fn poses_as_mesa() -> bool {
    std::env::var_os("GPUFRAME_STAND_IN_MESA").is_some()
}

/// Lets `skip` of this thread's calls to an entry point through, and answers the next `times`
/// with `status`, doing nothing else. It replaces any earlier order for that entry point, so a
/// `times` of 0 cancels one. A suffix of `_v2` may be left out.
///
/// # Panics
/// If the stand-in has no such entry point.
pub fn fail(call: &str, status: i32, skip: u32, times: u32) {
    let name = CString::new(call).unwrap();
    let known = control!(standInFail(
        name.as_ptr() => *const c_char, status => i32, skip => u32, times => u32
    ) -> bool);
    assert!(known, "the stand-in has no {call}");
}

/// Lets `skip` of this thread's calls through, whatever they are, and answers the next with `status`.
/// If that `lasts`, as the loss of the device does, so is every later call on any thread. If not, calls that
/// only order work or free things are neither counted nor failed.
pub fn fail_nth(skip: u32, status: i32, lasts: bool) {
    control!(standInFailNth(skip => u32, status => i32, lasts => bool) -> ());
}

/// Ends what [`fail_nth`] ordered, and any loss of the device. Gives the call that it struck, if one came.
pub fn recover() -> Option<String> {
    let call = control!(standInRecover() -> *const c_char);
    // SAFETY: it is a C string, valid until this thread's next call.
    (!call.is_null()).then(|| unsafe { CStr::from_ptr(call) }.to_string_lossy().into_owned())
}

/// What is alive in the whole process.
pub fn live() -> Live {
    control!(standInLive(false => bool) -> Live)
}

/// What is alive of all that this thread made, which other tests cannot change.
pub fn live_here() -> Live {
    control!(standInLive(true => bool) -> Live)
}

/// Every misuse refused on this thread since the last call, in words. A refused registration of
/// an unlisted resource is one; a failure ordered with [`fail`] is not.
pub fn take_violations() -> Vec<String> {
    let next = || {
        let text = control!(standInNextViolation() -> *const c_char);
        // SAFETY: it is a C string, valid until this thread's next call.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
    };
    std::iter::from_fn(next).collect()
}

/// Whether this thread may register resources of a Direct3D 9 device that is not 9Ex.
pub fn accept_plain_d3d9(accept: bool) {
    control!(standInAcceptPlainD3d9(accept => bool) -> ());
}

/// Whether this thread is told that Direct3D is on a GPU that CUDA does not have.
pub fn foreign_adapter(foreign: bool) {
    control!(standInForeignAdapter(foreign => bool) -> ());
}

/// Whether the arrays of what this thread registers have UNORM formats, and say nothing of their
/// flags. NVIDIA's headers allow both.
pub fn odd_arrays(odd: bool) {
    control!(standInOddArrays(odd => bool) -> ());
}

/// Whether this thread's registrations are refused if they ask for surface writes.
pub fn refuse_surface_flag(refuse: bool) {
    control!(standInRefuseSurfaceFlag(refuse => bool) -> ());
}

/// Whether, to this thread, the GPU shares the host's memory, as a Jetson's does.
pub fn integrated(is_integrated: bool) {
    control!(standInIntegrated(is_integrated => bool) -> ());
}

/// Whether this thread's `cuStreamWaitEvent` does nothing, as if the library had left it out.
pub fn ignore_waits(ignore: bool) {
    control!(standInIgnoreWaits(ignore => bool) -> ());
}

/// How often, since the last call and on any thread, work has used memory with no wait for an earlier
/// use that it conflicts with. Without the stand-in it is 0, and such a fault shows in the pixels.
pub fn take_races() -> u32 {
    if present() { control!(standInTakeRaces() -> u32) } else { 0 }
}
