//! NVRTC, the compiler of kernels that are given as source.

use std::ffi::{CStr, CString, c_char, c_int};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use libloading::Library;

use super::sys::{self, call};
use super::{Gpu, toolkit};
use crate::Result;
use crate::error::{bail, ensure, error, lock};

const FILES: [&str; 2] = if cfg!(windows) {
    ["nvrtc64_*_0.dll", "nvrtc-builtins64_*.dll"]
} else {
    ["libnvrtc.so.*", "libnvrtc-builtins.so.*"]
};

type Program = usize;
type Get<T> = unsafe extern "C" fn(Program, *mut T) -> c_int;

/// One version of the library. It is never unloaded.
pub(crate) struct Nvrtc {
    library: Library,
    path: PathBuf,
    major: c_int,
    /// The compute capabilities that it knows, as 10 * major + minor, in rising order.
    architectures: Vec<c_int>,
}

/// The compute capability, as 10 * major + minor.
pub(super) fn capability(gpu: &Gpu) -> Result<c_int> {
    let mut own = [0; 2];
    for (part, attribute) in own.iter_mut().zip([75, 76]) {
        // SAFETY: the out-pointer is valid. These are the compute capability's two parts.
        unsafe { call!(gpu.driver, cuDeviceGetAttribute(part, attribute, gpu.info.handle))? };
    }
    Ok(10 * own[0] + own[1])
}

impl Nvrtc {
    /// The first one found; with a GPU, the first that can compile for it, and whose code its driver
    /// can run.
    pub fn find(gpu: Option<&Gpu>) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&Nvrtc>> = Mutex::new(Vec::new());
        let mut newest = c_int::MAX;
        if gpu.is_some() {
            // SAFETY: the out-pointer is valid.
            unsafe { call!(sys::user_code()?, cuDriverGetVersion(&mut newest))? };
            newest /= 1000;
        }
        let capability = gpu.map_or(Ok(c_int::MAX), capability)?;
        let knows_gpu = |it: &Self| it.architectures.iter().any(|&known| known <= capability);
        if let Some(found) = lock(&OPEN).iter().find(|it| it.major <= newest && knows_gpu(it)) {
            return Ok(found);
        }
        let named = std::env::var_os("GPUFRAME_NVRTC").filter(|it| !it.is_empty());
        let mut passed = Vec::new();
        for path in named.map_or_else(|| toolkit::find(FILES[0]), |it| vec![it.into()]) {
            match Self::open(&path) {
                Some(found) if !knows_gpu(&found) => passed
                    .push(format!(" ({} no longer compiles for a GPU this old)", path.display())),
                Some(found) if found.major <= newest => {
                    let found = &*Box::leak(Box::new(found));
                    lock(&OPEN).push(found);
                    return Ok(found);
                }
                Some(found) => passed.push(format!(
                    " ({} is for CUDA {}, and the driver for {newest})",
                    path.display(),
                    found.major
                )),
                None => passed
                    .push(format!(" ({} did not load as NVRTC 11.2 or newer)", path.display())),
            }
        }
        bail!(
            Unavailable,
            "compiling CUDA source needs NVRTC, and none was found{}; run `pip install nvidia-cuda-nvrtc-cu{}`, \
             install the CUDA toolkit, or set GPUFRAME_NVRTC to its library. PTX needs none of these",
            passed.first().map_or("", String::as_str),
            newest.min(12)
        )
    }

    fn open(path: &Path) -> Option<Self> {
        // SAFETY: these libraries are made to be loaded, and the functions are as in nvrtc.h.
        unsafe {
            // NVRTC opens its built-ins by bare name, which finds them only if they are loaded already.
            let beside = glob::Pattern::escape(&path.parent()?.to_string_lossy()) + "/" + FILES[1];
            glob::glob(&beside).ok()?.flatten().for_each(|it| std::mem::forget(Library::new(&it)));
            let library = Library::new(path).ok()?;
            let mut version = [0; 2];
            let mut count = 0;
            type Ask = unsafe extern "C" fn(*mut c_int) -> c_int;
            library
                .get::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>("nvrtcVersion")
                .ok()?(&mut version[0], &mut version[1]);
            library.get::<Ask>("nvrtcGetNumSupportedArchs").ok()?(&mut count);
            let mut architectures = vec![0; count as usize];
            library.get::<Ask>("nvrtcGetSupportedArchs").ok()?(architectures.as_mut_ptr());
            Some(Self { library, path: path.into(), major: version[0], architectures })
        }
    }

    /// # Safety
    /// `F` is the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller's promise.
        let found = unsafe { self.library.get::<F>(name) };
        found.map(|it| *it).map_err(|_| {
            error!(Unavailable, "{} lacks {name}; use NVRTC 11.2 or newer", self.path.display())
        })
    }

    /// A cubin, which any driver of NVRTC's major version runs, if it knows the GPU. Else PTX, with
    /// its NUL; and with no GPU, PTX for the oldest that we support.
    fn target(&self, gpu: Option<&Gpu>) -> Result<(String, &'static str)> {
        let mut known = self.architectures.iter().copied();
        let Some(gpu) = gpu else {
            return Ok((format!("compute_{}", known.find(|&it| it >= 50).unwrap_or(50)), "PTX"));
        };
        let own = capability(gpu)?;
        Ok(match known.rfind(|&it| it <= own).expect("it was found for this GPU") {
            found if found == own => (format!("sm_{own}"), "CUBIN"),
            older => (format!("compute_{older}"), "PTX"),
        })
    }

    /// Compiles `source`, called `kernel.cu`, with `header` before it as `gpuframe.cuh`.
    pub fn compile(&self, source: &CStr, header: &CStr, gpu: Option<&Gpu>) -> Result<Vec<u8>> {
        type Create = unsafe extern "C" fn(
            *mut Program,
            *const c_char,
            *const c_char,
            c_int,
            *const *const c_char,
            *const *const c_char,
        ) -> c_int;
        type Compile = unsafe extern "C" fn(Program, c_int, *const *const c_char) -> c_int;
        let (architecture, output) = self.target(gpu)?;
        let options = [
            format!("--gpu-architecture={architecture}"),
            "--std=c++17".into(),
            "--device-as-default-execution-space".into(),
            "-DGF_RECORDS_ENTRY".into(),
            "--pre-include=gpuframe.cuh".into(),
        ];
        // Toolkits and pip both keep headers such as cuda_fp16.h near the library.
        let near = self
            .path
            .ancestors()
            .skip(2)
            .take(2)
            .flat_map(|it| [it.join("include"), it.join("cuda_runtime/include")]);
        let headers = near
            .filter(|it| it.join("cuda_fp16.h").exists())
            .map(|it| format!("--include-path={}", it.display()));
        let options: Vec<_> =
            options.into_iter().chain(headers).filter_map(|it| CString::new(it).ok()).collect();
        let options: Vec<_> = options.iter().map(|it| it.as_ptr()).collect();
        // SAFETY: each function is as in nvrtc.h, each string ends in a NUL, and each buffer has the
        // size that NVRTC gave for it.
        unsafe {
            let compile = self.function::<Compile>("nvrtcCompileProgram")?;
            let destroy = self
                .function::<unsafe extern "C" fn(*mut Program) -> c_int>("nvrtcDestroyProgram")?;
            let mut program = 0;
            let names = [c"gpuframe.cuh".as_ptr()];
            let status = self.function::<Create>("nvrtcCreateProgram")?(
                &mut program,
                source.as_ptr(),
                c"kernel.cu".as_ptr(),
                1,
                &header.as_ptr(),
                names.as_ptr(),
            );
            ensure!(status == 0, Driver, "nvrtcCreateProgram gave error {status}");
            let status = compile(program, options.len() as c_int, options.as_ptr());
            let (part, mut len) = (if status == 0 { output } else { "ProgramLog" }, 0);
            let mut fetch = || {
                self.function::<Get<usize>>(&format!("nvrtcGet{part}Size"))?(program, &mut len);
                let mut bytes = vec![0; len];
                self.function::<Get<u8>>(&format!("nvrtcGet{part}"))?(program, bytes.as_mut_ptr());
                Ok::<_, crate::Error>(bytes)
            };
            let bytes = fetch();
            destroy(&mut program);
            let bytes = bytes?;
            let log = || String::from_utf8_lossy(&bytes).trim_end_matches(['\0', '\n']).to_owned();
            match status {
                0 => Ok(bytes),
                // NVRTC_ERROR_COMPILATION.
                6 => bail!(InvalidArgument, "the source did not compile:\n{}", log()),
                _ => bail!(Driver, "{} gave error {status}: {}", self.path.display(), log()),
            }
        }
    }
}
