//! The one loader: drivers and graphics libraries are found at run time, so that building needs none.

use std::ffi::{OsStr, c_void};
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

/// One of the system's libraries. It is opened when first asked, and never unloaded.
pub(crate) struct Library {
    /// The first that loads is taken.
    names: &'static [&'static str],
    opened: OnceLock<Option<ManuallyDrop<libloading::Library>>>,
}

impl Library {
    pub const fn new(names: &'static [&'static str]) -> Self {
        Self { names, opened: OnceLock::new() }
    }

    /// For a library that is not the system's, and has been found otherwise.
    #[cfg(windows)]
    pub fn of(opened: Option<libloading::Library>) -> Self {
        Self { names: &[], opened: opened.map(ManuallyDrop::new).into() }
    }

    fn opened(&self) -> Option<&libloading::Library> {
        let first = || self.names.iter().copied().find_map(open).map(ManuallyDrop::new);
        self.opened.get_or_init(first).as_deref()
    }

    pub fn loads(&self) -> bool {
        self.opened().is_some()
    }

    /// Null if the library or the symbol is missing.
    pub fn address(&self, name: &str) -> *const c_void {
        // SAFETY: the address is not followed here.
        let found = self.opened().and_then(|library| unsafe { library.get(name) }.ok());
        found.map_or(std::ptr::null(), |symbol| *symbol)
    }

    /// # Safety
    /// `F` is the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        let address = self.address(name);
        // SAFETY: the caller's promise.
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    }
}

/// Keeps our own code in the process if its host unloads it. Our threads, and the callbacks that
/// other libraries hold, outlive every object of ours.
pub(super) fn stay_loaded() {
    let own = stay_loaded as *const c_void;
    // SAFETY: the address is in our module, and the out-pointer is valid.
    #[cfg(windows)]
    unsafe {
        use windows::Win32::System::LibraryLoader::*;
        let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        let _ =
            GetModuleHandleExW(flags, windows::core::PCWSTR(own.cast()), &mut Default::default());
    }
    // SAFETY: the out-pointer is valid, and the name is the loader's own. Nothing new is loaded.
    #[cfg(not(windows))]
    unsafe {
        let mut module: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(own, &mut module) != 0 {
            libc::dlopen(
                module.dli_fname,
                libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
            );
        }
    }
}

fn open(name: &str) -> Option<libloading::Library> {
    stay_loaded();
    // SAFETY: these libraries are made to be loaded at run time. On Windows only System32 is
    // searched, so that a stray file beside the program is not taken for a driver.
    unsafe {
        #[cfg(windows)]
        {
            use libloading::os::windows::{LOAD_LIBRARY_SEARCH_SYSTEM32, Library};
            Library::load_with_flags(name, LOAD_LIBRARY_SEARCH_SYSTEM32).ok().map(Into::into)
        }
        #[cfg(not(windows))]
        libloading::Library::new(name).ok()
    }
}

/// Opens a library that is not the system's own, by its path or its name. The error says why it did not load.
pub(crate) fn open_library(name: &OsStr) -> Result<libloading::Library, String> {
    stay_loaded();
    // SAFETY: these libraries are made to be loaded at run time. On Windows, what they need is looked for
    // beside them, and not in the working folder.
    let opened = unsafe {
        #[cfg(windows)]
        {
            use libloading::os::windows as system;
            let flags =
                system::LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | system::LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
            system::Library::load_with_flags(name, flags).map(Into::into)
        }
        #[cfg(not(windows))]
        libloading::Library::new(name)
    };
    opened.map_err(|error| {
        let cause = std::error::Error::source(&error).map(ToString::to_string);
        format!("{name:?} did not load ({})", cause.unwrap_or_else(|| error.to_string()))
    })
}

/// Has Windows look in `folder` for what other code loads, and for what that needs.
#[cfg(all(windows, feature = "capture"))]
pub(crate) fn add_to_path(folder: &std::path::Path) {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = std::env::split_paths(&path).collect();
    if folders.iter().any(|it| it == folder) {
        return;
    }
    if let Ok(path) = std::env::join_paths([folder.to_owned()].into_iter().chain(folders)) {
        // SAFETY: on Windows, any thread may change the environment.
        unsafe { std::env::set_var("PATH", path) };
    }
}

/// Declares a table of functions, with the signatures in their library's header.
///
/// Its `get` binds it once, by a closure that gives each name's address. A function that is missing
/// does nothing and gives zero, and `missing` names the first such.
macro_rules! function_table {
    ($visible:vis $table:ident from $find:expr; $($name:ident($($argument:ty),*) -> $result:ty;)+) => {
        #[allow(non_snake_case, reason = "the library's own names")]
        $visible struct $table {
            $(pub $name: unsafe extern "system" fn($($argument),*) -> $result,)+
            #[allow(dead_code, reason = "some tables do without what is missing")]
            pub missing: Option<&'static str>,
        }

        impl $table {
            #[allow(non_snake_case, reason = "the library's own names")]
            #[allow(clippy::unused_unit, reason = "every signature has a result")]
            pub fn get() -> &'static Self {
                static TABLE: std::sync::OnceLock<$table> = std::sync::OnceLock::new();
                TABLE.get_or_init(|| {
                    let mut missing = None;
                    $(let $name = {
                        type Function = unsafe extern "system" fn($($argument),*) -> $result;
                        extern "system" fn absent($(_: $argument),*) -> $result {
                            Default::default()
                        }
                        let address: *const std::ffi::c_void = ($find)(stringify!($name));
                        // SAFETY: it is null, or the function that has this signature.
                        let found = unsafe { std::mem::transmute::<*const std::ffi::c_void, Option<Function>>(address) };
                        missing = missing.or(found.is_none().then_some(stringify!($name)));
                        found.unwrap_or(absent)
                    };)+
                    Self { $($name,)+ missing }
                })
            }
        }
    };
}
pub(crate) use function_table;
