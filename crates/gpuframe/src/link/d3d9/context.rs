//! One Direct3D 9 device.
//!
//! Throughout this folder a Direct3D call is sound because its objects are live references, its
//! pointers lead to locals of the right type, and the device is multithreaded or, as
//! `Native::enter` checks, on its own thread.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use windows::Win32::Graphics::Direct3D9::*;
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::Win32::UI::WindowsAndMessaging::GetWindowThreadProcessId;
use windows::core::Interface;

use crate::Result;
use crate::device::cuda::{GpuInfo, sys};
use crate::error::{ensure, error, lock};
use crate::link::direct3d::Native;
use crate::sys::com::{Called, identity};

const ASK_EVERY: Duration = Duration::from_secs(1);

pub(super) struct D3d9 {
    pub device: IDirect3DDevice9,
    pub ex: Option<IDirect3DDevice9Ex>,
    made_with: D3DDEVICE_CREATION_PARAMETERS,
    /// The only thread that may use it, if it is not multithreaded.
    home: Option<ThreadId>,
    /// The focus window's thread, or 0: the only one that may call `TestCooperativeLevel`.
    window_thread: u32,
    identity: usize,
    /// When it was last asked, the slow way, whether it is lost.
    asked: Mutex<Option<Instant>>,
}

// SAFETY: see the top of the file; links are released only inside `enter`.
unsafe impl Send for D3d9 {}
// SAFETY: as above.
unsafe impl Sync for D3d9 {}

impl D3d9 {
    pub fn new(device: &IDirect3DDevice9) -> Result<Self> {
        let mut made_with = D3DDEVICE_CREATION_PARAMETERS::default();
        // SAFETY: see the top of the file.
        unsafe { device.GetCreationParameters(&mut made_with) }.of("GetCreationParameters")?;
        let home = (made_with.BehaviorFlags & D3DCREATE_MULTITHREADED as u32 == 0)
            .then(|| thread::current().id());
        // SAFETY: any window handle will do. A windowed device need have no focus window.
        let window_thread = unsafe { GetWindowThreadProcessId(made_with.hFocusWindow, None) };
        Ok(Self {
            device: device.clone(),
            ex: device.cast().ok(),
            made_with,
            home,
            window_thread,
            identity: identity(device),
            asked: Mutex::default(),
        })
    }

    pub fn adapter_name(&self) -> Result<String> {
        let mut adapter = D3DADAPTER_IDENTIFIER9::default();
        // SAFETY: see the top of the file.
        unsafe {
            self.device.GetDirect3D().and_then(|d3d| {
                d3d.GetAdapterIdentifier(self.made_with.AdapterOrdinal, 0, &mut adapter)
            })
        }
        .of("GetAdapterIdentifier")?;
        Ok(CStr::from_bytes_until_nul(bytemuck::cast_slice(&adapter.Description))
            .unwrap_or_default()
            .to_string_lossy()
            .into())
    }

    /// Which of the GPUs the device runs on.
    pub fn find_among(&self, gpus: &[GpuInfo]) -> Result<Option<usize>> {
        type GetDevices = unsafe extern "system" fn(
            *mut c_uint,
            *mut c_int,
            c_uint,
            *mut c_void,
            c_uint,
        ) -> sys::Status;
        let (mut count, mut handle) = (0, 0);
        // SAFETY: the entry point has this type, and there is room for the one device asked for.
        unsafe {
            let get = sys::driver()?.extra::<GetDevices>("cuD3D9GetDevices")?;
            get(&mut count, &mut handle, 1, self.device.as_raw(), sys::DEVICE_LIST_ALL)
                .check("cuD3D9GetDevices")?;
        }
        Ok(gpus.iter().position(|gpu| count > 0 && gpu.handle == handle))
    }

    /// Whether `StretchRect` converts this YUV format into `to`.
    pub fn converts(&self, from: D3DFORMAT, to: D3DFORMAT) -> bool {
        let D3DDEVICE_CREATION_PARAMETERS { AdapterOrdinal: adapter, DeviceType: kind, .. } =
            self.made_with;
        // SAFETY: see the top of the file.
        unsafe {
            self.device
                .GetDirect3D()
                .and_then(|d3d| d3d.CheckDeviceFormatConversion(adapter, kind, from, to))
        }
        .is_ok()
    }

    /// Whether a question that is too slow for every frame is due.
    fn is_due(&self) -> bool {
        let mut asked = lock(&self.asked);
        let is_due = asked.is_none_or(|then| then.elapsed() >= ASK_EVERY);
        *asked = asked.filter(|_| !is_due).or_else(|| Some(Instant::now()));
        is_due
    }

    /// Fails if the device is lost, where its own calls go on succeeding. Only a plain device's own
    /// thread can ask cheaply; others ask now and then, or if `in_doubt`.
    pub fn check_present(&self, in_doubt: bool) -> Result<()> {
        // SAFETY: see the top of the file.
        let state = unsafe {
            let is_home = self.ex.is_none() && self.window_thread == GetCurrentThreadId();
            match (&self.ex, is_home.then(|| self.device.TestCooperativeLevel())) {
                (_, Some(Ok(()))) => Ok(()),
                // It fails too on a thread that has the window, but did not make the device.
                (_, Some(Err(error)))
                    if matches!(error.code().0 as u32, 0x8876_0868..=0x8876_0869) =>
                {
                    Err(error)
                }
                _ if !in_doubt && !self.is_due() => Ok(()),
                (Some(ex), _) => ex.CheckDeviceState(Default::default()),
                // Any thread may ask this, and Microsoft documents that it reports a lost device.
                (None, _) => self.device.ValidateDevice(&mut 0),
            }
        };
        // D3DERR_DEVICELOST, DEVICENOTRESET, DEVICEHUNG and DEVICEREMOVED.
        let known = match state.err().map(|error| error.code().0 as u32) {
            Some(code @ (0x8876_0868 | 0x8876_0869 | 0x8876_0874)) => {
                error!(
                    DeviceLost,
                    "the Direct3D 9 device is lost ({code:#010X}); call d3d9::before_reset, then Reset it"
                )
            }
            Some(0x8876_0870) => error!(
                DeviceLost,
                "the Direct3D 9 device was removed; make a new device, and link its surfaces"
            ),
            _ => return Ok(()),
        };
        // Until it is back, every hand-over asks.
        *lock(&self.asked) = None;
        Err(known)
    }
}

impl Native for D3d9 {
    fn identity(&self) -> usize {
        self.identity
    }

    fn enter(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        ensure!(
            self.home.is_none_or(|home| home == thread::current().id()),
            WrongContext,
            "the Direct3D 9 device is for one thread, which is not this thread; use it where it was \
             linked, or make it with D3DCREATE_MULTITHREADED"
        );
        work().or_else(|error| self.check_present(true).and(Err(error)))
    }
}
