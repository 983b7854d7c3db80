//! The calls of Windows.Graphics.Capture, which needs Windows 10 1903.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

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
use windows::Win32::UI::WindowsAndMessaging::{IsIconic, IsWindow};
use windows::core::{HRESULT, IInspectable, Interface, Ref, factory};

use super::desktop::{Monitor, window_area};
use super::mirror::Setting;
use super::session::{Arrival, Inbox, Pool, Subject};
use crate::error::{clean_up, error};
use crate::source::SourceOptions;
use crate::source::screen::{screen_gone, window_closed};
use crate::sys::Library;
use crate::sys::com::Called;
use crate::sys::win32::{Agile, optional, start_com};
use crate::{Device, Error, Result, d3d11};

const REMEDY: &str = "it needs Windows 10 1903 or newer";
/// One that we copy from, one that waits, and one that Windows fills.
const BUFFERS: i32 = 3;

#[derive(Clone)]
pub(super) enum Target {
    Window(usize),
    /// Its name and its handle.
    Monitor(String, usize),
}

/// A window or a screen, with the device that it is captured on.
#[derive(Clone)]
pub(super) struct Item {
    target: Target,
    device: Agile<ID3D11Device>,
    hides_cursor: bool,
}

pub(super) struct FramePool {
    inbox: Arc<Inbox>,
    session: GraphicsCaptureSession,
    pool: Direct3D11CaptureFramePool,
    item: GraphicsCaptureItem,
    /// Of the handlers of a frame, and of the item's closing.
    tokens: (i64, i64),
    device: IDirect3DDevice,
}

/// Closes the frame, which gives its texture back to the pool. Any thread may.
struct Loan(Direct3D11CaptureFrame);

impl Drop for Loan {
    fn drop(&mut self) {
        clean_up("closing a captured frame", self.0.Close());
    }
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

pub(super) fn window_handle(id: usize) -> HWND {
    HWND(id as *mut c_void)
}

fn format_for(is_hdr: bool) -> DirectXPixelFormat {
    if is_hdr {
        DirectXPixelFormat::R16G16B16A16Float
    } else {
        DirectXPixelFormat::B8G8R8A8UIntNormalized
    }
}

fn for_winrt(device: &ID3D11Device) -> Result<IDirect3DDevice> {
    type Wrap = unsafe extern "system" fn(*mut c_void, *mut Option<IInspectable>) -> HRESULT;
    let dxgi = device.cast::<IDXGIDevice>().of("IDXGIDevice")?;
    let mut wrapped = None;
    // SAFETY: the function has this type, the device is live, and the out-pointer valid.
    let made = unsafe {
        let wrap: Wrap = optional(
            &Library::new(&["d3d11.dll"]),
            "CreateDirect3D11DeviceFromDXGIDevice",
            REMEDY,
        )?;
        wrap(dxgi.as_raw(), &mut wrapped)
    };
    wrapped.ok_or_else(|| made.into()).and_then(|it| it.cast()).map_err(explain)
}

fn arrival(loan: Loan) -> windows::core::Result<Arrival> {
    let surface = loan.0.Surface()?;
    let content = loan.0.ContentSize()?;
    let desc = surface.Description()?;
    let side = |side: i32| side.max(0) as u32;
    // SAFETY: the surface is live.
    let texture: ID3D11Texture2D =
        unsafe { surface.cast::<IDirect3DDxgiInterfaceAccess>()?.GetInterface()? };
    Ok(Arrival {
        texture: Agile(texture),
        texture_size: (side(desc.Width), side(desc.Height)),
        content: (side(content.Width), side(content.Height)),
        timestamp: loan.0.SystemRelativeTime()?.into(),
        loan: Box::new(loan),
    })
}

impl Item {
    pub fn new(target: Target, device: &Device, options: &SourceOptions) -> Result<Self> {
        // The factories that `windows` caches must outlive each session's own thread.
        start_com();
        // SAFETY: the reference is ours, and the device live.
        let device = unsafe {
            let device = ID3D11Device::from_raw(d3d11::create_device(device)?.into_raw());
            let lock = device.GetImmediateContext().and_then(|it| it.cast::<ID3D11Multithread>());
            // Windows' threads use it too.
            let _ = lock.of("ID3D11Multithread")?.SetMultithreadProtected(true);
            device
        };
        Ok(Self { target, device: Agile(device), hides_cursor: options.hides_cursor })
    }

    fn open(&self) -> windows::core::Result<GraphicsCaptureItem> {
        let interop = factory::<GraphicsCaptureItem, IGraphicsCaptureItemInterop>()?;
        // SAFETY: Windows checks the handles.
        unsafe {
            match self.target {
                Target::Window(id) => interop.CreateForWindow(window_handle(id)),
                Target::Monitor(_, id) => interop.CreateForMonitor(HMONITOR(id as *mut c_void)),
            }
        }
    }

    /// The item's own event needs a message loop, which our thread lacks.
    fn exists(&self) -> bool {
        let mut info =
            MONITORINFO { cbSize: size_of::<MONITORINFO>() as u32, ..Default::default() };
        // SAFETY: Windows checks the handles, and is told the struct's size.
        unsafe {
            match self.target {
                Target::Window(id) => IsWindow(Some(window_handle(id))).as_bool(),
                Target::Monitor(_, id) => {
                    GetMonitorInfoW(HMONITOR(id as *mut c_void), &mut info).as_bool()
                }
            }
        }
    }

    fn monitor(&self) -> Option<Monitor> {
        // SAFETY: Windows checks the handle.
        let nearest =
            |id| unsafe { MonitorFromWindow(window_handle(id), MONITOR_DEFAULTTONEAREST) };
        Monitor::all().ok()?.into_iter().find(|monitor| match &self.target {
            Target::Monitor(name, _) => monitor.name == *name,
            Target::Window(id) => monitor.handle == nearest(*id),
        })
    }
}

impl Subject for Item {
    type Pool = FramePool;

    fn start(&self, is_hdr: bool, inbox: &Arc<Inbox>) -> Result<FramePool> {
        let item = self.open().map_err(explain)?;
        let device = for_winrt(&self.device.0)?;
        let (frames, closing) = (inbox.clone(), inbox.clone());
        let on_frame = TypedEventHandler::new(move |pool: Ref<Direct3D11CaptureFramePool>, _| {
            arrival(Loan(pool.ok()?.TryGetNextFrame()?)).map(|arrival| frames.put(arrival))
        });
        let on_close = TypedEventHandler::new(move |_, _| {
            closing.close();
            Ok(())
        });
        let make = || {
            let pool = Direct3D11CaptureFramePool::CreateFreeThreaded(
                &device,
                format_for(is_hdr),
                BUFFERS,
                item.Size()?,
            )?;
            let tokens = (pool.FrameArrived(&on_frame)?, item.Closed(&on_close)?);
            Ok((pool.CreateCaptureSession(&item)?, pool, tokens))
        };
        let (session, pool, tokens) = make().map_err(explain)?;
        let running = FramePool { inbox: inbox.clone(), session, pool, item, tokens, device };
        if self.hides_cursor {
            let refused = |_| {
                error!(
                    Unsupported,
                    "this Windows always captures the cursor; update to Windows 10 2004, or leave it in"
                )
            };
            running.session.SetIsCursorCaptureEnabled(false).map_err(refused)?;
        }
        // Older versions lack these: they draw a yellow border, and may keep to 60 frames a second.
        let _ = running.session.SetIsBorderRequired(false);
        let _ = running.session.SetMinUpdateInterval(TimeSpan::from(Duration::from_millis(1)));
        running.session.StartCapture().map_err(explain)?;
        Ok(running)
    }

    fn is_shown(&self) -> Result<bool> {
        // SAFETY: the device is live.
        unsafe { self.device.0.GetDeviceRemovedReason() }.map_err(|cause| {
            error!(
                DeviceLost,
                "the GPU was reset or removed ({:#010X}); open the source again",
                cause.code().0
            )
        })?;
        match self.target {
            _ if !self.exists() => Err(self.gone()),
            // SAFETY: Windows checks the handle.
            Target::Window(id) => Ok(!unsafe { IsIconic(window_handle(id)) }.as_bool()),
            Target::Monitor(..) => Ok(true),
        }
    }

    fn gone(&self) -> Error {
        match &self.target {
            Target::Window(_) => window_closed(),
            Target::Monitor(name, _) => screen_gone(name),
        }
    }

    fn setting(&self) -> Setting {
        self.monitor().map(|monitor| monitor.setting()).unwrap_or_default()
    }

    fn position(&self) -> Option<(i32, i32)> {
        let Target::Window(id) = self.target else { return None };
        window_area(window_handle(id)).map(|area| area.position)
    }
}

impl Pool for FramePool {
    fn recreate(&mut self, (width, height): (u32, u32), is_hdr: bool) -> Result<()> {
        let size = SizeInt32 { Width: width as i32, Height: height as i32 };
        self.pool
            .Recreate(&self.device, format_for(is_hdr), BUFFERS, size)
            .of("Direct3D11CaptureFramePool::Recreate")
    }
}

impl Drop for FramePool {
    fn drop(&mut self) {
        let what = "ending a capture";
        clean_up(what, self.pool.RemoveFrameArrived(self.tokens.0));
        clean_up(what, self.item.RemoveClosed(self.tokens.1));
        self.inbox.clear();
        clean_up(what, self.session.Close());
        clean_up(what, self.pool.Close());
    }
}
