//! Finding GStreamer's libraries, and starting it. It can be neither stopped nor unloaded.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libloading::Library;

use super::complaint::Complaint;
use super::sys::Gst;
use crate::Result;
use crate::error::{ensure, error};
use crate::sys::{Process, open_library};

const VARIABLE: &str = "GPUFRAME_GSTREAMER";
/// On Linux a library's symbols include those of the libraries that it needs. To open GLib by its path could load a
/// second one beside the program's.
const NAMES: &[&str] = if cfg!(windows) {
    &["gstreamer-1.0", "gstvideo-1.0", "gstapp-1.0", "gobject-2.0", "glib-2.0"]
} else {
    &["gstreamer-1.0", "gstvideo-1.0", "gstapp-1.0"]
};

static LIBRARIES: OnceLock<Result<Vec<Library>>> = OnceLock::new();

pub(super) fn start() -> Result<()> {
    static STARTED: OnceLock<Result<Process>> = OnceLock::new();
    LIBRARIES.get_or_init(load).as_ref().map_err(Clone::clone)?;
    let process = STARTED.get_or_init(initialise).clone()?;
    // GLib would hand work to threads that the child does not have.
    ensure!(
        !process.is_parent(),
        Unavailable,
        "GStreamer was started before this process was forked; start workers with `spawn`, or open \
         pipelines only in them"
    );
    Ok(())
}

/// Null if none of the libraries has the symbol.
pub(super) fn address(name: &str) -> *const c_void {
    let mut libraries = LIBRARIES.get().into_iter().flatten().flatten();
    // SAFETY: the address is not followed here.
    let found = libraries.find_map(|library| unsafe { library.get(name) }.ok());
    found.map_or(null(), |symbol| *symbol)
}

fn initialise() -> Result<Process> {
    let gst = Gst::get();
    if let Some(name) = gst.missing {
        return Err(error!(Unavailable, "GStreamer lacks {name}; install version 1.16 or newer"));
    }
    let mut cause = null_mut();
    // SAFETY: it takes no arguments of the program's, and the out-pointer is valid.
    if unsafe { (gst.gst_init_check)(null_mut(), null_mut(), &mut cause) } == 0 {
        // SAFETY: it is null or an error of ours.
        let cause = unsafe { Complaint::take(cause) }.text;
        return Err(error!(Unavailable, "GStreamer did not start ({cause}); install it again"));
    }
    Ok(Process::current())
}

fn load() -> Result<Vec<Library>> {
    if let Some(folder) = std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) {
        let folder = std::path::absolute(&folder).unwrap_or(folder.into());
        return in_folder(&folder).map_err(|reason| {
            let fix = if reason.contains("undefined symbol") {
                "the program has loaded an older GLib already, so open a pipeline sooner, or use the system's GStreamer".into()
            } else {
                format!("name the folder that holds {}", file_name(&folder, NAMES[0]))
            };
            error!(Unavailable, "{VARIABLE} names {folder:?} for GStreamer's libraries, but {reason}; {fix}")
        });
    }
    let folder = if cfg!(windows) { windows_folder() } else { Some(PathBuf::new()) };
    let found = folder.map_or(Err("they were not found".into()), |folder| in_folder(&folder));
    let install = if cfg!(windows) {
        "run GStreamer's installer of its 64-bit runtime"
    } else {
        "install gstreamer1.0-plugins-base and gstreamer1.0-plugins-good, or your system's like"
    };
    found.map_err(|reason| {
        error!(
            Unavailable,
            "a pipeline needs GStreamer's libraries, but {reason}; {install}, or set {VARIABLE} to their folder"
        )
    })
}

/// The first that has GStreamer, of the program's own folder, those on `PATH`, and the installers'.
fn windows_folder() -> Option<PathBuf> {
    let own = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let roots = ["GSTREAMER_1_0_ROOT_MSVC_X86_64", "GSTREAMER_1_0_ROOT_MINGW_X86_64"];
    let installed = roots.iter().filter_map(std::env::var_os).map(|it| Path::new(&it).join("bin"));
    let mut folders = own.into_iter().chain(std::env::split_paths(&path)).chain(installed);
    folders.find(|folder| folder.is_absolute() && folder.join(file_name(folder, NAMES[0])).exists())
}

fn file_name(folder: &Path, name: &str) -> String {
    if !cfg!(windows) {
        return format!("lib{name}.so.0");
    }
    let of_mingw = format!("lib{name}-0.dll");
    if folder.join(&of_mingw).exists() { of_mingw } else { format!("{name}-0.dll") }
}

/// An empty path leaves the search to the system.
fn in_folder(folder: &Path) -> Result<Vec<Library>, String> {
    // Each is kept for good even if the next fails, since GLib does not survive being unloaded.
    let load = |name| open_library(folder.join(file_name(folder, name)).as_os_str());
    let mut libraries = std::mem::ManuallyDrop::new(Vec::new());
    for name in NAMES {
        libraries.push(load(name)?);
    }
    libraries.extend(load("gstcuda-1.0").inspect_err(|reason| log::debug!("{reason}")));
    // GStreamer's plugins need more libraries from this folder, and its installer does not put it on the path.
    #[cfg(windows)]
    crate::sys::add_to_path(folder);
    Ok(std::mem::take(&mut libraries))
}
