//! The calls of Windows.Graphics.Capture, which needs Windows 10 1903.

use std::ffi::c_void;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use windows::Foundation::{TimeSpan, TypedEventHandler};
use windows::Graphics::Capture::*;
use windows::Graphics::DirectX::Direct3D11::IDirect3DDevice;
use windows::Graphics::DirectX::DirectXPixelFormat;
use windows::Graphics::SizeInt32;
use windows::Win32::Foundation::{E_ACCESSDENIED, E_INVALIDARG, HWND};
use windows::Win32::Graphics::Direct3D11::{ID3D11Device, ID3D11Multithread, ID3D11Texture2D};
use windows::Win32::Graphics::Dxgi::IDXGIDevice;
use windows::Win32::Graphics::Gdi::{
    GetMonitorInfoW, HMONITOR, MONITOR_DEFAULTTONEAREST, MONITORINFO, MonitorFromWindow,
};
use windows::Win32::System::WinRT::Direct3D11::IDirect3DDxgiInterfaceAccess;
use windows::Win32::System::WinRT::Graphics::Capture::IGraphicsCaptureItemInterop;
use windows::Win32::UI::WindowsAndMessaging::IsWindow;
use windows::core::{HRESULT, IInspectable, Interface, Ref, factory};

use super::desktop::{Monitor, window_area};
use super::duplication::SETTING_AGE;
use super::mirror::Setting;
use super::session::{self, Arrival, Pool};
use crate::error::{error, lock};
use crate::format::SCRGB_NITS;
use crate::link::com::Called;
use crate::source::screen::{no_window, screen_gone, window_closed};
use crate::source::win32::{Agile, optional, start_com};
use crate::source::{Source, SourceOptions};
use crate::{Device, Error, Result, d3d11};

const REMEDY: &str = "it needs Windows 10 1903 or newer";
/// One that we copy from, one that waits, and one that Windows fills.
const BUFFERS: i32 = 3;

enum Subject {
    Window(usize),
    /// Its name and its handle.
    Monitor(String, usize),
}

/// Closes the frame, which gives its texture back to the pool.
struct Loan(Direct3D11CaptureFrame);

impl Drop for Loan {
    fn drop(&mut self) {
        let _ = self.0.Close();
    }
}

/// A full pool would lose the newest frames, so Windows' own thread keeps only the last.
#[derive(Default)]
struct Inbox {
    newest: Option<Loan>,
    dropped: u64,
    closed: bool,
}

struct Real {
    subject: Subject,
    inbox: Arc<(Mutex<Inbox>, Condvar)>,
    session: GraphicsCaptureSession,
    pool: Direct3D11CaptureFramePool,
    item: GraphicsCaptureItem,
    /// Of the handlers of a frame, and of the item's closing.
    tokens: (i64, i64),
    device: Agile<(IDirect3DDevice, ID3D11Device)>,
    size: SizeInt32,
    format: DirectXPixelFormat,
    /// Of its monitor, with when it was asked for.
    setting: Option<(Setting, Instant)>,
}

fn explain(cause: windows::core::Error) -> Error {
    match cause.code() {
        E_ACCESSDENIED => error!(
            Denied,
            "Windows denies the capture; allow it in Settings, under Privacy, or run with the window's own rights"
        ),
        E_INVALIDARG => {
            error!(Unsupported, "Windows does not capture this; name a visible top-level window")
        }
        code => error!(
            Unavailable,
            "Windows.Graphics.Capture did not start ({:#010X}); {REMEDY}", code.0
        ),
    }
}

fn handle(id: usize) -> HWND {
    HWND(id as *mut c_void)
}

pub(super) fn window(id: usize, options: &SourceOptions) -> Result<Source> {
    window_area(handle(id)).ok_or_else(|| no_window(id))?.check(options.region)?;
    let (device, subject) = (options.device_or_first()?, Subject::Window(id));
    // SAFETY: Windows checks the handle.
    let real = Real::start(subject, &device, options, |interop| unsafe {
        interop.CreateForWindow(handle(id))
    })?;
    Ok(session::start(real, &device, options, Vec::new()))
}

pub(super) fn monitor(
    monitor: Monitor,
    device: &Device,
    options: &SourceOptions,
    reason: String,
) -> Result<Source> {
    let Monitor { name, handle, .. } = monitor;
    // SAFETY: Windows checks the handle.
    let real = Real::start(
        Subject::Monitor(name, handle.0 as usize),
        device,
        options,
        |interop| unsafe { interop.CreateForMonitor(handle) },
    )?;
    Ok(session::start(real, device, options, vec![reason]))
}

fn format_for(monitor: Option<&Monitor>) -> DirectXPixelFormat {
    if monitor.is_some_and(Monitor::is_hdr) {
        DirectXPixelFormat::R16G16B16A16Float
    } else {
        DirectXPixelFormat::B8G8R8A8UIntNormalized
    }
}

impl Subject {
    /// The item's own event needs a message loop, which the caller may not have.
    fn exists(&self) -> bool {
        let mut info =
            MONITORINFO { cbSize: size_of::<MONITORINFO>() as u32, ..Default::default() };
        // SAFETY: Windows checks the handles, and is told the struct's size.
        unsafe {
            match *self {
                Self::Window(id) => IsWindow(Some(handle(id))).as_bool(),
                Self::Monitor(_, id) => {
                    GetMonitorInfoW(HMONITOR(id as *mut c_void), &mut info).as_bool()
                }
            }
        }
    }

    fn monitor(&self) -> Option<Monitor> {
        // SAFETY: Windows checks the handle.
        let nearest = |id| unsafe { MonitorFromWindow(handle(id), MONITOR_DEFAULTTONEAREST) };
        Monitor::all().ok()?.into_iter().find(|monitor| match self {
            Self::Monitor(name, _) => monitor.name == *name,
            Self::Window(id) => monitor.handle == nearest(*id),
        })
    }
}

/// A device on `device`'s GPU, with its lock on, since Windows' threads use it too.
fn winrt_device(device: &Device) -> Result<(IDirect3DDevice, ID3D11Device)> {
    type Wrap = unsafe extern "system" fn(*mut c_void, *mut Option<IInspectable>) -> HRESULT;
    let mut wrapped = None;
    // SAFETY: the reference is ours, the function has this type, and the out-pointer is valid.
    unsafe {
        let wrap: Wrap = optional("d3d11.dll", "CreateDirect3D11DeviceFromDXGIDevice", REMEDY)?;
        let native = ID3D11Device::from_raw(d3d11::create_device(device)?.into_raw());
        let _ = native
            .GetImmediateContext()
            .and_then(|it| it.cast::<ID3D11Multithread>())
            .of("ID3D11Multithread")?
            .SetMultithreadProtected(true);
        let made = wrap(native.cast::<IDXGIDevice>().of("IDXGIDevice")?.as_raw(), &mut wrapped);
        Ok((wrapped.ok_or_else(|| made.into()).and_then(|it| it.cast()).map_err(explain)?, native))
    }
}

impl Real {
    fn recreate(&self) -> Result<()> {
        self.pool
            .Recreate(&self.device.0.0, self.format, BUFFERS, self.size)
            .of("Direct3D11CaptureFramePool::Recreate")
    }

    fn start(
        subject: Subject,
        device: &Device,
        options: &SourceOptions,
        item: impl FnOnce(IGraphicsCaptureItemInterop) -> windows::core::Result<GraphicsCaptureItem>,
    ) -> Result<Self> {
        start_com();
        let item = factory::<GraphicsCaptureItem, _>().and_then(item).map_err(explain)?;
        let (device, inbox) = (winrt_device(device)?, Arc::<(Mutex<Inbox>, Condvar)>::default());
        let (format, size) =
            (format_for(subject.monitor().as_ref()), item.Size().map_err(explain)?);
        let (frames, closing) = (inbox.clone(), inbox.clone());
        let on_frame = TypedEventHandler::new(move |pool: Ref<Direct3D11CaptureFramePool>, _| {
            let frame = Loan(pool.ok()?.TryGetNextFrame()?);
            let mut inbox = lock(&frames.0);
            let older = inbox.newest.replace(frame);
            inbox.dropped += u64::from(older.is_some());
            drop(inbox);
            frames.1.notify_one();
            Ok(())
        });
        let on_close = TypedEventHandler::new(move |_, _| {
            lock(&closing.0).closed = true;
            closing.1.notify_one();
            Ok(())
        });
        let make = || {
            let pool =
                Direct3D11CaptureFramePool::CreateFreeThreaded(&device.0, format, BUFFERS, size)?;
            let tokens = (pool.FrameArrived(&on_frame)?, item.Closed(&on_close)?);
            Ok((pool.CreateCaptureSession(&item)?, pool, tokens))
        };
        let (session, pool, tokens) = make().map_err(explain)?;
        let real = Self {
            subject,
            inbox,
            session,
            pool,
            item,
            tokens,
            device: Agile(device),
            size,
            format,
            setting: None,
        };
        if options.hides_cursor {
            let refused = |_| {
                error!(
                    Unsupported,
                    "this Windows always captures the cursor; update to Windows 10 2004, or leave it in"
                )
            };
            real.session.SetIsCursorCaptureEnabled(false).map_err(refused)?;
        }
        // Older versions lack these: they draw a yellow border, and may keep to 60 frames a second.
        let _ = real.session.SetIsBorderRequired(false);
        let _ = real.session.SetMinUpdateInterval(TimeSpan::from(Duration::from_millis(1)));
        real.session.StartCapture().map_err(explain)?;
        Ok(real)
    }
}

fn arrival(loan: Loan, dropped: u64) -> windows::core::Result<Arrival> {
    let (surface, content) = (loan.0.Surface()?, loan.0.ContentSize()?);
    let (desc, side) = (surface.Description()?, |side: i32| side.max(0) as u32);
    // SAFETY: the surface is live.
    let texture: ID3D11Texture2D =
        unsafe { surface.cast::<IDirect3DDxgiInterfaceAccess>()?.GetInterface()? };
    Ok(Arrival {
        texture,
        texture_size: (side(desc.Width), side(desc.Height)),
        content: (side(content.Width), side(content.Height)),
        timestamp: loan.0.SystemRelativeTime()?.into(),
        dropped,
        loan: Box::new(loan),
    })
}

impl Pool for Real {
    fn newest(&mut self, wait: Duration) -> Result<Option<Arrival>> {
        let waited = self
            .inbox
            .1
            .wait_timeout_while(lock(&self.inbox.0), wait, |it| it.newest.is_none() && !it.closed);
        let mut inbox = waited.unwrap_or_else(PoisonError::into_inner).0;
        let (newest, dropped, closed) =
            (inbox.newest.take(), std::mem::take(&mut inbox.dropped), inbox.closed);
        drop(inbox);
        if let Some(loan) = newest {
            return match arrival(loan, dropped) {
                // `Recreate` discards the frames from before it.
                Err(cause) if cause.code() == windows::Win32::Foundation::RO_E_CLOSED => Ok(None),
                arrived => arrived.of("Direct3D11CaptureFrame").map(Some),
            };
        }
        // Silence is a still picture only while the subject and the device are both there.
        // SAFETY: the device is live.
        let removed = unsafe { self.device.0.1.GetDeviceRemovedReason() };
        removed.map_err(|cause| {
            error!(
                DeviceLost,
                "the GPU was reset or removed ({:#010X}); open the source again",
                cause.code().0
            )
        })?;
        match &self.subject {
            subject if !closed && subject.exists() => Ok(None),
            Subject::Window(_) => Err(window_closed()),
            Subject::Monitor(name, _) => Err(screen_gone(name)),
        }
    }

    fn resize(&mut self, (width, height): (u32, u32)) -> Result<()> {
        self.size = SizeInt32 { Width: width as i32, Height: height as i32 };
        self.recreate()
    }

    fn setting(&mut self) -> Result<Setting> {
        let setting = match self.setting.filter(|it| it.1.elapsed() < SETTING_AGE) {
            Some((setting, _)) => setting,
            None => {
                let monitor = self.subject.monitor();
                // HDR may have been turned on, or the window moved to a screen that has it.
                let format = format_for(monitor.as_ref());
                if std::mem::replace(&mut self.format, format) != format {
                    self.recreate()?;
                }
                let setting = monitor
                    .map(|it| Setting { position: it.area.position, white_nits: it.white_nits() });
                self.setting
                    .insert((
                        setting.unwrap_or(Setting { position: (0, 0), white_nits: SCRGB_NITS }),
                        Instant::now(),
                    ))
                    .0
            }
        };
        let Subject::Window(id) = self.subject else { return Ok(setting) };
        Ok(Setting {
            position: window_area(handle(id)).map_or(setting.position, |area| area.position),
            ..setting
        })
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        // The handlers hold the inbox, and its frame holds the pool.
        let _ =
            (self.pool.RemoveFrameArrived(self.tokens.0), self.item.RemoveClosed(self.tokens.1));
        let waiting = lock(&self.inbox.0).newest.take();
        drop(waiting);
        let _ = (self.session.Close(), self.pool.Close());
    }
}
