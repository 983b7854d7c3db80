//! Desktop Duplication, and getting it back whenever Windows takes it away.

use std::time::{Duration, Instant};

use windows::Win32::Foundation::{E_ACCESSDENIED, E_INVALIDARG, E_NOINTERFACE, E_NOTIMPL};
use windows::Win32::Graphics::Direct3D11::{ID3D11Device, ID3D11Texture2D};
use windows::Win32::Graphics::Dxgi::Common::*;
use windows::Win32::Graphics::Dxgi::*;
use windows::core::Interface;

use super::desktop::{Monitor, in_real_pixels};
use super::mirror::{Mirror, Setting};
use super::pointer;
use crate::error::error;
use crate::link::com::Called;
use crate::ops::sprite::Sprite;
use crate::source::clock::{self, Deadline};
use crate::source::screen::screen_gone;
use crate::source::win32::Agile;
use crate::source::{Backend, Captured, Pick, Source, SourceOptions};
use crate::{Device, Error, ErrorCode, Orientation, Result, Route};

/// Between tries to get a lost duplication back.
const RETRY: Duration = Duration::from_millis(50);
/// A wait holds the device's lock, so it is made in steps.
const LONGEST_WAIT: Duration = Duration::from_millis(100);
/// The user can change the white level, and move a screen, with no word to us.
pub(super) const SETTING_AGE: Duration = Duration::from_secs(1);

/// The system's side.
pub(super) trait Output: Send + 'static {
    fn duplicate(&mut self) -> Result<IDXGIOutputDuplication>;
    fn setting(&mut self) -> Setting;
}

struct Real {
    monitor: Agile<Monitor>,
    /// With its adapter's LUID.
    device: Option<Agile<(ID3D11Device, [u32; 2])>>,
}

impl Real {
    /// Monitors come and go, and an old factory's outputs go stale.
    fn refresh(&mut self) -> Result<()> {
        let name = &self.monitor.0.name;
        self.monitor.0 = Monitor::all()?
            .into_iter()
            .find(|it| it.name == *name)
            .ok_or_else(|| screen_gone(name))?;
        Ok(())
    }
}

impl Output for Real {
    fn duplicate(&mut self) -> Result<IDXGIOutputDuplication> {
        self.refresh()?;
        let Monitor { adapter, output, .. } = &self.monitor.0;
        // SAFETY: the objects are live.
        unsafe {
            let kept = self.device.take().filter(|Agile((device, luid))| {
                *luid == adapter.luid && device.GetDeviceRemovedReason().is_ok()
            });
            let device = kept.map_or_else(
                || adapter.create_device().map(|device| Agile((device, adapter.luid))),
                Ok,
            )?;
            let device = &self.device.insert(device).0.0;
            // Given only the first, HDR would arrive clipped.
            let formats = [DXGI_FORMAT_B8G8R8A8_UNORM, DXGI_FORMAT_R16G16B16A16_FLOAT];
            let made = in_real_pixels(|| match output.cast::<IDXGIOutput5>() {
                Ok(output) => output.DuplicateOutput1(device, 0, &formats),
                Err(_) => output.cast::<IDXGIOutput1>()?.DuplicateOutput(device),
            });
            made.map_err(explain)
        }
    }

    fn setting(&mut self) -> Setting {
        let _ = self.refresh();
        Setting { position: self.monitor.0.area.position, white_nits: self.monitor.0.white_nits() }
    }
}

/// Why a screen was not duplicated.
pub(super) fn explain(cause: windows::core::Error) -> Error {
    match cause.code() {
        E_ACCESSDENIED | DXGI_ERROR_SESSION_DISCONNECTED => {
            error!(
                Denied,
                "Windows denies the capture, as it does on the lock screen and during an elevation prompt; try again afterwards"
            )
        }
        DXGI_ERROR_NOT_CURRENTLY_AVAILABLE => {
            error!(Busy, "as many programs as Windows allows are capturing the screen; close one")
        }
        E_INVALIDARG => {
            error!(Busy, "this program is capturing the screen already; share that source's frames")
        }
        DXGI_ERROR_UNSUPPORTED | E_NOTIMPL | E_NOINTERFACE => error!(
            Unsupported,
            "Windows cannot duplicate the screen in its present mode; open it again"
        ),
        code => error!(
            Driver,
            "DuplicateOutput failed with {:#010X}; try again, or update the GPU's driver", code.0
        ),
    }
}

pub(super) fn open(monitor: &Monitor, device: &Device, options: &SourceOptions) -> Result<Source> {
    start(Real { monitor: Agile(monitor.clone()), device: None }, device, options)
}

pub(super) fn start(
    mut output: impl Output,
    device: &Device,
    options: &SourceOptions,
) -> Result<Source> {
    let live = Live::new(output.duplicate()?);
    Ok(Source::new(Duplication {
        live: Ok(live),
        setting: (output.setting(), Instant::now()),
        output,
        tried: None,
        mirror: Mirror::new("desktop-duplication", device, options.region, Vec::new()),
        cursor: (!options.hides_cursor).then(Cursor::default),
        dropped: 0,
    }))
}

#[derive(Clone)]
struct Live {
    duplication: Agile<IDXGIOutputDuplication>,
    orientation: Orientation,
}

impl Live {
    fn new(duplication: IDXGIOutputDuplication) -> Self {
        // SAFETY: the object is live.
        let orientation = match unsafe { duplication.GetDesc() }.Rotation {
            DXGI_MODE_ROTATION_ROTATE90 => Orientation::Rotate90,
            DXGI_MODE_ROTATION_ROTATE180 => Orientation::Rotate180,
            DXGI_MODE_ROTATION_ROTATE270 => Orientation::Rotate270,
            _ => Orientation::TopDown,
        };
        Self { duplication: Agile(duplication), orientation }
    }

    fn shape(&self, len: u32) -> Option<Sprite> {
        let (mut bytes, mut info) = (vec![0_u8; len as usize], Default::default());
        // SAFETY: the buffer has the length that Windows is told.
        unsafe {
            self.duplication.0.GetFramePointerShape(
                len,
                bytes.as_mut_ptr().cast(),
                &mut 0,
                &mut info,
            )
        }
        .ok()?;
        pointer::sprite(&info, &bytes)
    }
}

/// Windows gives a shape only when it changes, and a place only when the mouse has news.
#[derive(Default)]
struct Cursor {
    shape: Option<Sprite>,
    corner: Option<(i32, i32)>,
}

struct Duplication<O> {
    /// Or why there is none just now.
    live: Result<Live>,
    output: O,
    tried: Option<Instant>,
    setting: (Setting, Instant),
    mirror: Mirror,
    cursor: Option<Cursor>,
    dropped: u64,
}

impl<O: Output> Duplication<O> {
    /// The old one goes first: a process may have only one for a screen.
    fn lose(&mut self, cause: &dyn std::fmt::Display) {
        self.live = Err(error!(
            Timeout,
            "Windows took the screen away ({cause}), and has not given it back; try again"
        ));
        self.mirror.forget();
        self.cursor = self.cursor.take().map(|_| Cursor::default());
    }

    /// One wait for news, which may make a frame.
    fn look(&mut self, wait: Duration) -> Result<Option<Captured>> {
        let Ok(live) = self.live.clone() else { return Ok(None) };
        let (mut info, mut resource, wait) =
            (Default::default(), None, wait.as_micros().div_ceil(1000) as u32);
        // SAFETY: the object is live, and the out-pointers valid.
        let held = unsafe { live.duplication.0.AcquireNextFrame(wait, &mut info, &mut resource) }
            .and_then(|()| {
                let found = self.receive(&live, &info, resource);
                // At once: Windows updates no surface that we hold, so a short wait would find nothing.
                // SAFETY: the frame is acquired.
                unsafe { live.duplication.0.ReleaseFrame() }.map(|()| found)
            });
        held.unwrap_or_else(|cause| {
            if cause.code() != DXGI_ERROR_WAIT_TIMEOUT {
                self.lose(&format_args!("{:#010X}", cause.code().0));
            }
            Ok(None)
        })
    }

    fn receive(
        &mut self,
        live: &Live,
        info: &DXGI_OUTDUPL_FRAME_INFO,
        resource: Option<IDXGIResource>,
    ) -> Result<Option<Captured>> {
        let mut is_new = false;
        if let Some(cursor) = self.cursor.as_mut().filter(|_| info.LastMouseUpdateTime != 0) {
            let DXGI_OUTDUPL_POINTER_POSITION { Position: at, Visible: visible } =
                info.PointerPosition;
            let corner = visible.as_bool().then_some((at.x, at.y));
            is_new = std::mem::replace(&mut cursor.corner, corner) != corner;
        }
        if let Some(cursor) = self.cursor.as_mut().filter(|_| info.PointerShapeBufferSize > 0) {
            cursor.shape = live.shape(info.PointerShapeBufferSize);
            is_new |= cursor.corner.is_some();
        }
        // Without these the texture is not the desktop, and even its format may be wrong.
        if let Some(resource) =
            resource.filter(|_| info.LastPresentTime != 0 && info.AccumulatedFrames > 0)
        {
            self.dropped +=
                if self.mirror.is_filled() { u64::from(info.AccumulatedFrames) - 1 } else { 0 };
            self.mirror.fill(&resource.cast::<ID3D11Texture2D>().of("QueryInterface")?, None)?;
            is_new = true;
        }
        if !is_new || !self.mirror.is_filled() {
            return Ok(None);
        }
        if self.setting.1.elapsed() > SETTING_AGE {
            self.setting = (self.output.setting(), Instant::now());
        }
        let (mut image, start) = self.mirror.snapshot(live.orientation, self.setting.0)?;
        if let Some(Cursor { shape: Some(shape), corner: Some(corner) }) = &mut self.cursor {
            shape.draw(
                &mut image.frame_mut(),
                (corner.0.saturating_sub(start.0), corner.1.saturating_sub(start.1)),
            )?;
        }
        let moved = self.cursor.as_ref().map_or(0, |_| info.LastMouseUpdateTime);
        let timestamp = clock::of_ticks(info.LastPresentTime.max(moved));
        Ok(Some(Captured::new(image, timestamp, std::mem::take(&mut self.dropped))))
    }
}

impl<O: Output> Backend for Duplication<O> {
    fn take(&mut self, _: Pick, deadline: Deadline) -> Result<Option<Captured>> {
        loop {
            if self.live.is_err() && self.tried.is_none_or(|at| at.elapsed() >= RETRY) {
                self.live = self.output.duplicate().map(Live::new);
                (self.setting, self.tried) =
                    ((self.output.setting(), Instant::now()), Some(Instant::now()));
            }
            match self.look(deadline.left().min(LONGEST_WAIT)) {
                Ok(None) => {}
                Err(error) if error.code() == ErrorCode::DeviceLost => {
                    self.lose(&error.message());
                    // A Direct3D device can be made again, but CUDA's context cannot.
                    self.mirror.route.device.stream().synchronize()?;
                }
                found => return found,
            }
            let has_time = if self.live.is_ok() {
                !deadline.left().is_zero()
            } else {
                deadline.pause(RETRY / 10)
            };
            if !has_time {
                return self.live.as_ref().map(|_| None).map_err(Error::clone);
            }
        }
    }

    fn is_current(&self) -> bool {
        self.mirror.is_filled()
    }

    fn route(&self) -> &Route {
        &self.mirror.route
    }
}
