//! Scripted stand-ins for Windows' two capture APIs, which hand out real Direct3D textures.

#![allow(clippy::undocumented_unsafe_blocks, reason = "raw calls on the test's own objects")]

use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use windows::Win32::Foundation::{E_INVALIDARG, E_NOTIMPL, POINT, RECT};
use windows::Win32::Graphics::Direct3D11::*;
use windows::Win32::Graphics::Dxgi::Common::*;
use windows::Win32::Graphics::Dxgi::*;
use windows::Win32::System::Com::{APTTYPE_MTA, CoGetApartmentType};
use windows::core::{GUID, HRESULT, IUnknown, Interface, OutRef, Ref, Result as Answer, implement};

use super::duplication::explain;
use super::mirror::Setting;
use super::screen::Output;
use super::screenshot::Screenshot;
use super::session::{Arrival, Inbox, Pool, Subject};
use crate::error::{error, lock};
use crate::source::SourceOptions;
use crate::source::screen::{screen_gone, window_closed};
use crate::sys::win32::Agile;
use crate::{Device, Error, Result, d3d11};

const POSITION: (i32, i32) = (-1920, 50);

#[derive(Clone)]
pub struct Picture {
    pub size: (u32, u32),
    pub format: DXGI_FORMAT,
    pub bytes: Vec<u8>,
}

/// A texture that is scribbled on as soon as it is handed back, as Windows may do.
struct Lent(ID3D11Texture2D, Picture);

impl Lent {
    fn new(device: &ID3D11Device, picture: Picture) -> Self {
        let (Picture { size: (width, height), format, .. }, mut texture) = (&picture, None);
        let samples = DXGI_SAMPLE_DESC { Count: 1, Quality: 0 };
        let desc = D3D11_TEXTURE2D_DESC {
            Width: *width,
            Height: *height,
            MipLevels: 1,
            ArraySize: 1,
            Format: *format,
            SampleDesc: samples,
            ..Default::default()
        };
        unsafe { device.CreateTexture2D(&desc, None, Some(&mut texture)) }.unwrap();
        let lent = Self(texture.unwrap(), picture);
        lent.store();
        lent
    }

    fn store(&self) {
        let bytes = self.1.bytes.as_ptr().cast();
        let pitch = self.1.bytes.len() as u32 / self.1.size.1;
        unsafe {
            self.0
                .GetDevice()
                .unwrap()
                .GetImmediateContext()
                .unwrap()
                .UpdateSubresource(&self.0, 0, None, bytes, pitch, 0)
        };
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.1.bytes.fill(0xEE);
        self.store();
    }
}

fn direct3d(device: &Device) -> Agile<ID3D11Device> {
    Agile(unsafe { ID3D11Device::from_raw(d3d11::create_device(device).unwrap().into_raw()) })
}

pub enum Step {
    /// With the frames that it stands for.
    Image(Picture, u32),
    /// No image: the texture holds rubbish of another format.
    Pointer(Option<(i32, i32)>, Option<(DXGI_OUTDUPL_POINTER_SHAPE_INFO, Vec<u8>)>),
    Fail(HRESULT),
    /// For the next try at duplicating.
    Refuse(HRESULT),
}

#[derive(Default)]
pub struct Script {
    pub steps: VecDeque<Step>,
    pub rotation: DXGI_MODE_ROTATION,
    pub duplications: u32,
    pub is_held: bool,
    pub hdr_nits: Option<f32>,
    /// What GDI sees; with none, it is denied.
    pub screenshot: Option<Picture>,
    pub is_unplugged: bool,
    /// Set while the screen is on another adapter, where Windows.Graphics.Capture takes it.
    pub elsewhere: Option<Content>,
    is_duplicated: bool,
}

pub struct Screen(Arc<Mutex<Script>>, Agile<ID3D11Device>, Device);

impl Screen {
    pub fn new(device: &Device, script: &Arc<Mutex<Script>>) -> Self {
        Self(script.clone(), direct3d(device), device.clone())
    }
}

impl Output for Screen {
    type Subject = Content;

    fn find(&mut self, _: &Device) -> Result<Option<String>> {
        let script = lock(&self.0);
        if script.is_unplugged {
            return Err(screen_gone("DISPLAY2"));
        }
        Ok(script.elsewhere.as_ref().map(|_| "the integrated GPU".into()))
    }

    fn subject(&mut self, _: &Device, _: &SourceOptions) -> Result<Content> {
        lock(&self.0).elsewhere.clone().ok_or_else(|| error!(Unsupported, "no such API"))
    }

    fn screenshot(&mut self) -> Result<Screenshot> {
        let Picture { size, bytes, .. } =
            lock(&self.0).screenshot.clone().ok_or_else(|| error!(Denied, "locked"))?;
        Ok(Screenshot { size, bytes })
    }

    fn duplicate(&mut self) -> Result<IDXGIOutputDuplication> {
        let mut script = lock(&self.0);
        if let Some(&Step::Refuse(code)) = script.steps.front() {
            script.steps.pop_front();
            return Err(explain(code.into()));
        }
        if std::mem::replace(&mut script.is_duplicated, true) {
            return Err(explain(E_INVALIDARG.into()));
        }
        script.duplications += 1;
        // The third is on another device, as after a reset of the driver.
        if script.duplications == 3 {
            self.1 = direct3d(&self.2);
        }
        Ok(Duplicated { script: self.0.clone(), device: self.1.0.clone(), held: Mutex::default() }
            .into())
    }

    fn setting(&mut self) -> Setting {
        Setting { position: POSITION, hdr_nits: lock(&self.0).hdr_nits }
    }
}

type Shape = (DXGI_OUTDUPL_POINTER_SHAPE_INFO, Vec<u8>);

#[implement(IDXGIOutputDuplication)]
struct Duplicated {
    script: Arc<Mutex<Script>>,
    device: ID3D11Device,
    held: Mutex<Option<(Lent, Option<Shape>)>>,
}

impl Drop for Duplicated {
    fn drop(&mut self) {
        lock(&self.script).is_duplicated = false;
    }
}

macro_rules! unused {
    ($($name:ident($($argument:ty),*) -> $result:ty;)+) => {
        $(fn $name(&self, $(_: $argument),*) -> windows::core::Result<$result> {
            Err(E_NOTIMPL.into())
        })+
    };
}

impl IDXGIObject_Impl for Duplicated_Impl {
    unused! {
        SetPrivateData(*const GUID, u32, *const c_void) -> ();
        SetPrivateDataInterface(*const GUID, Ref<IUnknown>) -> ();
        GetPrivateData(*const GUID, *mut u32, *mut c_void) -> ();
        GetParent(*const GUID, *mut *mut c_void) -> ();
    }
}

impl IDXGIOutputDuplication_Impl for Duplicated_Impl {
    unused! {
        GetFrameDirtyRects(u32, *mut RECT, *mut u32) -> ();
        GetFrameMoveRects(u32, *mut DXGI_OUTDUPL_MOVE_RECT, *mut u32) -> ();
        MapDesktopSurface() -> DXGI_MAPPED_RECT;
        UnMapDesktopSurface() -> ();
    }

    fn GetDesc(&self, desc: *mut DXGI_OUTDUPL_DESC) {
        unsafe {
            desc.write(DXGI_OUTDUPL_DESC {
                Rotation: lock(&self.script).rotation,
                ..Default::default()
            })
        }
    }

    fn AcquireNextFrame(
        &self,
        wait: u32,
        out: *mut DXGI_OUTDUPL_FRAME_INFO,
        resource: OutRef<IDXGIResource>,
    ) -> Answer<()> {
        assert!(lock(&self.held).is_none(), "the last frame was not released");
        let mut info = DXGI_OUTDUPL_FRAME_INFO::default();
        let mut now = 0;
        let step = lock(&self.script).steps.pop_front();
        unsafe { windows::Win32::System::Performance::QueryPerformanceCounter(&mut now) }?;
        let (picture, shape) = match step {
            None => {
                std::thread::sleep(Duration::from_millis(wait.into()));
                return Err(DXGI_ERROR_WAIT_TIMEOUT.into());
            }
            Some(Step::Fail(code) | Step::Refuse(code)) => return Err(code.into()),
            Some(Step::Image(picture, frames)) => {
                (info.LastPresentTime, info.AccumulatedFrames) = (now, frames);
                (picture, None)
            }
            Some(Step::Pointer(at, shape)) => {
                let (x, y) = at.unwrap_or_default();
                info.PointerPosition = DXGI_OUTDUPL_POINTER_POSITION {
                    Position: POINT { x, y },
                    Visible: at.is_some().into(),
                };
                info.LastMouseUpdateTime = now;
                info.PointerShapeBufferSize = shape.as_ref().map_or(0, |it| it.1.len() as u32);
                (Picture { size: (1, 1), format: DXGI_FORMAT_R8_UNORM, bytes: vec![0xEE] }, shape)
            }
        };
        let lent = Lent::new(&self.device, picture);
        unsafe { out.write(info) };
        resource.write(Some(lent.0.cast()?))?;
        *lock(&self.held) = Some((lent, shape));
        lock(&self.script).is_held = true;
        Ok(())
    }

    fn GetFramePointerShape(
        &self,
        room: u32,
        bytes: *mut c_void,
        _: *mut u32,
        info: *mut DXGI_OUTDUPL_POINTER_SHAPE_INFO,
    ) -> Answer<()> {
        let shape = lock(&self.held).as_ref().unwrap().1.clone().unwrap();
        assert_eq!(room as usize, shape.1.len());
        unsafe { (bytes.copy_from(shape.1.as_ptr().cast(), shape.1.len()), info.write(shape.0)) };
        Ok(())
    }

    fn ReleaseFrame(&self) -> Answer<()> {
        lock(&self.held).take().expect("no frame is held");
        lock(&self.script).is_held = false;
        Ok(())
    }
}

/// A window or a screen as Windows.Graphics.Capture sees it. Frames come when a session starts and when the
/// content changes, and never because a pool was recreated.
#[derive(Clone)]
pub struct Content(pub Arc<Mutex<Shown>>);

pub struct Shown {
    picture: Picture,
    device: Agile<ID3D11Device>,
    /// Of the running session.
    inbox: Option<Arc<Inbox>>,
    /// That the pool has had.
    pub sizes: Vec<(u32, u32)>,
    pub sessions: u32,
    pub is_minimised: bool,
    pub is_gone: bool,
    /// How long the session's `Close` takes.
    pub closing: Duration,
}

impl Shown {
    /// The picture is drawn in a texture of the pool's size, on 0xEE.
    fn send(&self) {
        let (Some(inbox), Some(&size)) = (&self.inbox, self.sizes.last()) else { return };
        let mut bytes = vec![0xEE; (4 * size.0 * size.1) as usize];
        let rows = self.picture.bytes.chunks((4 * self.picture.size.0).max(1) as usize);
        for (to, from) in bytes.chunks_mut(4 * size.0 as usize).zip(rows) {
            to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
        }
        let lent = Lent::new(&self.device.0, Picture { size, bytes, format: self.picture.format });
        inbox.put(Arrival {
            texture: Agile(lent.0.clone()),
            texture_size: size,
            content: self.picture.size,
            timestamp: Duration::ZERO,
            loan: Box::new(Agile(lent)),
        });
    }
}

impl Content {
    pub fn new(device: &Device, picture: Picture) -> Self {
        Self(Arc::new(Mutex::new(Shown {
            picture,
            device: direct3d(device),
            inbox: None,
            sizes: Vec::new(),
            sessions: 0,
            is_minimised: false,
            is_gone: false,
            closing: Duration::ZERO,
        })))
    }

    pub fn show(&self, picture: Picture) {
        let mut shown = lock(&self.0);
        shown.picture = picture;
        shown.send();
    }
}

impl Subject for Content {
    type Pool = Running;

    fn start(&self, _: bool, inbox: &Arc<Inbox>) -> Result<Running> {
        let (mut apartment, mut qualifier) = Default::default();
        unsafe { CoGetApartmentType(&mut apartment, &mut qualifier) }.unwrap();
        assert_eq!(apartment, APTTYPE_MTA);
        let shown = &mut *lock(&self.0);
        assert!(shown.inbox.replace(inbox.clone()).is_none(), "the last session is still open");
        shown.sessions += 1;
        shown.sizes.push(shown.picture.size);
        shown.send();
        Ok(Running(self.clone(), thread::current().id()))
    }

    fn is_shown(&self) -> Result<bool> {
        let shown = lock(&self.0);
        if shown.is_gone { Err(self.gone()) } else { Ok(!shown.is_minimised) }
    }

    fn gone(&self) -> Error {
        window_closed()
    }

    fn setting(&self) -> Setting {
        Setting { position: POSITION, hdr_nits: None }
    }

    fn position(&self) -> Option<(i32, i32)> {
        None
    }
}

/// With the thread that made it, which alone may use it.
pub struct Running(Content, ThreadId);

impl Pool for Running {
    fn recreate(&mut self, size: (u32, u32), _: bool) -> Result<()> {
        assert_eq!(thread::current().id(), self.1);
        lock(&self.0.0).sizes.push(size);
        Ok(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        assert_eq!(thread::current().id(), self.1);
        let closing = lock(&self.0.0).closing;
        thread::sleep(closing);
        lock(&self.0.0).inbox.take().inspect(|inbox| inbox.clear());
    }
}
