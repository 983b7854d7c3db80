//! The operating system, the NVIDIA driver and the devices.

use std::ffi::{CStr, c_int, c_uint};

use gpuframe::{Device, ErrorCode};
use libloading::Library;

use super::findings::{Driver, Finding, Table};
use super::worker::Worker;
use crate::device::DeviceChoice;

/// Such as "Ubuntu 22.4.0", and on a Jetson its model and release too.
pub fn description() -> String {
    let os = os_info::get();
    let mut words = vec![format!("{} {}", os.os_type(), os.version())];
    for file in ["/proc/device-tree/model", "/etc/nv_tegra_release"] {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        let first_line = text.lines().next();
        words.extend(first_line.map(|line| line.trim_matches(['#', ' ', '\0']).to_owned()));
    }
    words.join("; ")
}

/// The CPU and the GPUs that `choice` allows. A GPU that is there but will not open is a failure.
pub fn find_devices(worker: &Worker, choice: DeviceChoice) {
    let found = |device: Device| {
        worker.found(Finding::Device { device: device.to_string(), name: device.name().into() });
    };
    let unused = |reason: &str| worker.found(Finding::Cuda(Err(reason.into())));
    found(Device::cpu());
    worker.step(&Table::Routes.step("driver", "cuda"), || {
        let ordinals = match choice {
            DeviceChoice::Cpu => Err("--device cpu was given".to_owned()),
            DeviceChoice::Cuda(ordinal) => Ok(vec![ordinal]),
            DeviceChoice::Auto => Device::cuda_count()
                .map(|count| (0..count).collect())
                .map_err(|error| error.message().to_owned()),
        };
        for ordinal in ordinals.inspect_err(|reason| unused(reason)).unwrap_or_default() {
            worker.step(&Table::Routes.step("memory", format!("cuda:{ordinal}")), || {
                match Device::cuda(ordinal) {
                    Err(error) if error.code() == ErrorCode::Unavailable => unused(error.message()),
                    opened => {
                        let driver = Driver { cuda: cuda_version(), version: driver_version() };
                        worker.found(Finding::Cuda(Ok(driver)));
                        found(opened?);
                    }
                }
                Ok(())
            });
        }
        Ok(())
    });
}

/// Such as "12.4". Ask only once the library has found a GPU, so that this opens the driver that it loaded.
fn cuda_version() -> Option<String> {
    type Get = unsafe extern "system" fn(*mut c_int) -> c_int;
    let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    let mut version = 0;
    // SAFETY: the driver is made to be loaded at run time, and the function has this type.
    let status = unsafe {
        let library = Library::new(name).ok()?;
        let get = library.get::<Get>("cuDriverGetVersion").ok()?;
        get(&mut version)
    };
    (status == 0).then(|| format!("{}.{}", version / 1000, version % 1000 / 10))
}

/// Such as "560.94", from NVML, which comes with most drivers.
fn driver_version() -> Option<String> {
    type Call = unsafe extern "C" fn() -> c_int;
    type Get = unsafe extern "C" fn(*mut u8, c_uint) -> c_int;
    let name = if cfg!(windows) { "nvml.dll" } else { "libnvidia-ml.so.1" };
    let mut text = [0; 80];
    // SAFETY: NVML is made to be loaded at run time, the functions have these types, and the length is the buffer's.
    let status = unsafe {
        let library = Library::new(name).ok()?;
        let start = library.get::<Call>("nvmlInit_v2").ok()?;
        let stop = library.get::<Call>("nvmlShutdown").ok()?;
        let get = library.get::<Get>("nvmlSystemGetDriverVersion").ok()?;
        (start() == 0).then_some(())?;
        let status = get(text.as_mut_ptr(), text.len() as c_uint);
        stop();
        status
    };
    let text = CStr::from_bytes_until_nul(&text).ok()?;
    (status == 0).then(|| text.to_string_lossy().into())
}

/// Keeps Windows from holding a crashed process behind a dialog.
pub fn crash_quietly() {
    #[cfg(windows)]
    {
        const SEM_FAILCRITICALERRORS: u32 = 1;
        const SEM_NOGPFAULTERRORBOX: u32 = 2;
        windows::core::link!("kernel32.dll" "system" fn SetErrorMode(mode: u32) -> u32);
        // SAFETY: it takes no pointer.
        unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
    }
}

/// Unlike `exit`, it does not wait for a thread that is stuck while it loads a library.
pub fn end_at_once() {
    #[cfg(windows)]
    {
        const CURRENT_PROCESS: isize = -1;
        windows::core::link!("kernel32.dll" "system" fn TerminateProcess(process: isize, status: u32) -> i32);
        // SAFETY: it takes no pointer.
        unsafe { TerminateProcess(CURRENT_PROCESS, 1) };
    }
    #[cfg(not(windows))]
    {
        // SAFETY: this is its signature, and any status is valid.
        unsafe extern "C" {
            safe fn _exit(status: c_int) -> !;
        }
        _exit(1);
    }
}
