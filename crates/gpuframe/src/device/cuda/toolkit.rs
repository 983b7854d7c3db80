//! Finds the CUDA toolkit's libraries, which do not come with the driver.

use std::env::{split_paths, var_os};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::error::lock;

/// Where a toolkit or a conda environment keeps its libraries, and where a Python has its packages.
const IN_PREFIX: [&str; 3] = if cfg!(windows) {
    ["bin", "bin/x64", "Library/bin"]
} else {
    ["lib64", "lib", "targets/*/lib"]
};
const PACKAGES: &str = if cfg!(windows) { "Lib/site-packages" } else { "lib/python3*/*-packages" };
const IN_PACKAGES: [&str; 3] = if cfg!(windows) {
    ["nvidia/*/bin", "nvidia/*/bin/x86_64", "torch/lib"]
} else {
    ["nvidia/*/lib", "nvidia/*/lib64", "torch/lib"]
};

/// The folders of packages of the Python that we run in, if we do.
pub(crate) static OWN_PACKAGES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn literal(path: &Path) -> String {
    glob::Pattern::escape(&path.to_string_lossy())
}

fn listed(variable: &str) -> Vec<PathBuf> {
    var_os(variable)
        .map_or(Vec::new(), |list| split_paths(&list).filter(|it| it.is_absolute()).collect())
}

/// The files whose names match `pattern`: first the program's own, and then those that the environment
/// points to.
pub(super) fn find(pattern: &str) -> Vec<PathBuf> {
    let named =
        ["CUDA_PATH", "CUDA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().flat_map(listed);
    // A program on the path is in its prefix's `bin`; or, on Windows, in the prefix itself. Any user
    // may make folders in a drive's root, so that is never a prefix.
    let prefix_of = |folder: &Path| {
        let is_bin = folder.ends_with("bin") || folder.ends_with("Scripts");
        folder.parent().filter(|it| is_bin && it.parent().is_some()).map(Path::to_owned)
    };
    let programs =
        listed("PATH").into_iter().flat_map(|it| [prefix_of(&it), cfg!(windows).then_some(it)]);
    let mut prefixes: Vec<_> = named.chain(programs.flatten()).map(|it| literal(&it)).collect();
    let mut packages: Vec<_> = listed("PYTHONPATH").iter().map(|it| literal(it)).collect();
    let mut folders: Vec<_> = listed(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" })
        .iter()
        .map(|it| literal(it))
        .collect();
    let home = std::env::home_dir().map(|home| literal(&home)).unwrap_or_default();
    if cfg!(windows) {
        packages.push(format!("{home}/AppData/Roaming/Python/*/site-packages"));
    } else {
        prefixes.push(format!("{home}/.local"));
        prefixes.extend(
            ["/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr/local", "/usr"]
                .map(String::from),
        );
    }
    packages.extend(prefixes.iter().map(|prefix| format!("{prefix}/{PACKAGES}")));
    let under = |roots: Vec<String>, parts: [&'static str; 3]| {
        roots.into_iter().flat_map(move |root| parts.map(|part| format!("{root}/{part}")))
    };
    folders.extend(under(prefixes, IN_PREFIX).chain(under(packages, IN_PACKAGES)));
    folders.extend(cfg!(unix).then(|| "/usr/lib/*-linux-gnu".into()));
    let own_packages = lock(&OWN_PACKAGES).iter().map(|it| literal(it)).collect();
    let beside = std::env::current_exe().ok().and_then(|it| it.parent().map(literal));
    let folders = under(own_packages, IN_PACKAGES).chain(beside).chain(folders);
    let files = folders.filter_map(|folder| glob::glob(&format!("{folder}/{pattern}")).ok());
    files.flatten().flatten().collect()
}
