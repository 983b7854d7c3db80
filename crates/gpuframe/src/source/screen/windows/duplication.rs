//! Desktop Duplication: a screen's pictures, with the pointer drawn in.

use std::time::{Duration, Instant};

use windows::Win32::Foundation::{E_ACCESSDENIED, E_INVALIDARG, E_NOINTERFACE, E_NOTIMPL};
use windows::Win32::Graphics::Direct3D11::ID3D11Texture2D;
use windows::Win32::Graphics::Dxgi::Common::*;
use windows::Win32::Graphics::Dxgi::*;
use windows::core::Interface;

use super::mirror::{Mirror, SETTING_AGE, Setting};
use super::pointer;
use super::screen::Output;
use crate::error::error;
use crate::ops::sprite::Sprite;
use crate::source::clock::{self, Deadline};
use crate::source::{Captured, SourceOptions};
use crate::sys::com::Called;
use crate::sys::win32::Agile;
use crate::{Device, Error, Orientation, Result};

/// A wait holds the device's lock, so it is made in steps.
const LONGEST_WAIT: Duration = Duration::from_millis(100);
/// A screen that nothing changes may never give a picture. After this long, the first is a screenshot.
const SCREENSHOT_AFTER: Duration = Duration::from_millis(250);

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

/// Windows gives a shape only when it changes, and a place only when the mouse has news.
#[derive(Default)]
struct Cursor {
    shape: Option<Sprite>,
    corner: Option<(i32, i32)>,
}

pub(super) struct Duplication {
    duplication: Agile<IDXGIOutputDuplication>,
    orientation: Orientation,
    setting: (Setting, Instant),
    pub mirror: Mirror,
    cursor: Option<Cursor>,
    /// When it began, or a screenshot was last refused.
    waiting_since: Instant,
    dropped: u64,
}

fn lost(cause: windows::core::Error) -> Error {
    error!(Disconnected, "{:#010X}", cause.code().0)
}

impl Duplication {
    pub fn start(
        output: &mut impl Output,
        device: &Device,
        options: &SourceOptions,
    ) -> Result<Self> {
        let duplication = output.duplicate()?;
        // SAFETY: the object is live.
        let orientation = match unsafe { duplication.GetDesc() }.Rotation {
            DXGI_MODE_ROTATION_ROTATE90 => Orientation::Rotate90,
            DXGI_MODE_ROTATION_ROTATE180 => Orientation::Rotate180,
            DXGI_MODE_ROTATION_ROTATE270 => Orientation::Rotate270,
            _ => Orientation::TopDown,
        };
        Ok(Self {
            duplication: Agile(duplication),
            orientation,
            setting: (output.setting(), Instant::now()),
            mirror: Mirror::new("desktop-duplication", device, options.region, Vec::new()),
            cursor: (!options.hides_cursor).then(Cursor::default),
            waiting_since: Instant::now(),
            dropped: 0,
        })
    }

    /// Waits for a new frame. The error is `Disconnected` once Windows has taken the duplication away.
    pub fn take(
        &mut self,
        output: &mut impl Output,
        deadline: Deadline,
    ) -> Result<Option<Captured>> {
        loop {
            let mut changed_at = self.look(deadline.left().min(LONGEST_WAIT))?;
            if !self.mirror.is_filled() && self.waiting_since.elapsed() > SCREENSHOT_AFTER {
                self.waiting_since = Instant::now();
                // Where GDI is denied, the duplication may yet give a picture.
                if let Ok(screenshot) = output.screenshot() {
                    self.mirror.fill_from_host(&screenshot.frame()?)?;
                    changed_at = Some(clock::now());
                }
            }
            if let Some(timestamp) = changed_at.filter(|_| self.mirror.is_filled()) {
                return self.snapshot(output, timestamp).map(Some);
            }
            if deadline.left().is_zero() {
                return Ok(None);
            }
        }
    }

    /// One wait for news of the picture or the pointer. Gives its time.
    fn look(&mut self, wait: Duration) -> Result<Option<Duration>> {
        let (mut info, mut resource) = Default::default();
        let milliseconds = wait.as_micros().div_ceil(1000) as u32;
        // SAFETY: the object is live, and the out-pointers valid.
        match unsafe { self.duplication.0.AcquireNextFrame(milliseconds, &mut info, &mut resource) }
        {
            Err(cause) if cause.code() == DXGI_ERROR_WAIT_TIMEOUT => return Ok(None),
            acquired => acquired.map_err(lost)?,
        }
        let moved = self.follow_pointer(&info);
        let drawn = self.follow_picture(&info, resource);
        // At once: Windows updates no surface that we hold, so a short wait would find nothing.
        // SAFETY: the frame is acquired.
        unsafe { self.duplication.0.ReleaseFrame() }.map_err(lost)?;
        let pointer_time = self.cursor.as_ref().map_or(0, |_| info.LastMouseUpdateTime);
        Ok((drawn? || moved).then(|| clock::of_ticks(info.LastPresentTime.max(pointer_time))))
    }

    /// Whether the pointer now looks different.
    fn follow_pointer(&mut self, info: &DXGI_OUTDUPL_FRAME_INFO) -> bool {
        let Some(cursor) = &mut self.cursor else { return false };
        let mut is_new = false;
        if info.LastMouseUpdateTime != 0 {
            let DXGI_OUTDUPL_POINTER_POSITION { Position: at, Visible: visible } =
                info.PointerPosition;
            let corner = visible.as_bool().then_some((at.x, at.y));
            is_new = std::mem::replace(&mut cursor.corner, corner) != corner;
        }
        if info.PointerShapeBufferSize > 0 {
            cursor.shape = shape(&self.duplication.0, info.PointerShapeBufferSize);
            is_new |= cursor.corner.is_some();
        }
        is_new
    }

    /// Whether there is a new picture.
    fn follow_picture(
        &mut self,
        info: &DXGI_OUTDUPL_FRAME_INFO,
        resource: Option<IDXGIResource>,
    ) -> Result<bool> {
        // Without these the texture is not the desktop, and even its format may be wrong.
        let is_desktop = info.LastPresentTime != 0 && info.AccumulatedFrames > 0;
        let Some(resource) = resource.filter(|_| is_desktop) else { return Ok(false) };
        if self.mirror.is_filled() {
            self.dropped += u64::from(info.AccumulatedFrames) - 1;
        }
        let texture = resource.cast::<ID3D11Texture2D>().of("QueryInterface")?;
        self.mirror.fill(&texture, None, self.orientation).map(|()| true)
    }

    fn snapshot(&mut self, output: &mut impl Output, timestamp: Duration) -> Result<Captured> {
        if self.setting.1.elapsed() > SETTING_AGE {
            self.setting = (output.setting(), Instant::now());
        }
        let (mut image, start) = self.mirror.snapshot(self.setting.0)?;
        if let Some(Cursor { shape: Some(shape), corner: Some(corner) }) = &mut self.cursor {
            let place = (corner.0.saturating_sub(start.0), corner.1.saturating_sub(start.1));
            shape.draw(&mut image.frame_mut(), place)?;
        }
        Ok(Captured::new(image, timestamp, std::mem::take(&mut self.dropped)))
    }
}

fn shape(duplication: &IDXGIOutputDuplication, len: u32) -> Option<Sprite> {
    let mut bytes = vec![0_u8; len as usize];
    let mut info = Default::default();
    // SAFETY: the buffer has the length that Windows is told.
    unsafe { duplication.GetFramePointerShape(len, bytes.as_mut_ptr().cast(), &mut 0, &mut info) }
        .ok()?;
    pointer::sprite(&info, &bytes)
}
