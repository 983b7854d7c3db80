//! A window that shows frames, images and tensors.

#[cfg(windows)]
mod d3d11;
mod events;
#[cfg(not(windows))]
mod gl;
mod key;
mod links;
mod picture;
#[cfg(all(windows, feature = "unstable-bindings"))]
mod presenter;
mod start;
#[cfg(not(windows))]
mod x11;
#[cfg(not(windows))]
mod x11_errors;

use std::fmt;
use std::time::{Duration, Instant};

#[cfg(windows)]
use d3d11::Surface;
use events::Own;
#[cfg(not(windows))]
use gl::Surface;
pub use key::Key;
pub use picture::Picture;
#[cfg(all(windows, feature = "unstable-bindings"))]
pub use presenter::{BackBuffer, Presenter};
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};

use crate::error::{during, ensure};
use crate::format::check_size;
use crate::{LinkOptions, Result, Route};

/// A frame's time, where the screen's own is not known.
const REFRESH: Duration = Duration::from_micros(16_667);

/// Options for a [`Window`].
#[derive(Clone, Debug)]
#[must_use]
pub struct WindowOptions {
    size: Option<(u32, u32)>,
    vsync: bool,
    link: LinkOptions,
}

impl WindowOptions {
    /// 1280x720 times the screen's scale, with vsync.
    pub fn new() -> Self {
        Self { size: None, vsync: true, link: LinkOptions::new() }
    }

    /// Sets the first size, in the screen's own pixels. Wayland multiplies it by the screen's scale.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: Some((width, height)), ..self }
    }

    /// Says whether [`show`](Window::show) keeps pace with the screen.
    pub fn vsync(self, vsync: bool) -> Self {
        Self { vsync, ..self }
    }

    /// Lets a CUDA picture go through host memory where another GPU, or none, draws the window.
    pub fn allow_host_copy(self) -> Self {
        Self { link: self.link.allow_host_copy(), ..self }
    }

    fn check(&self) -> Result<()> {
        self.size.map_or(Ok(()), |(w, h)| check_size("the window's size", w.into(), h.into()))
    }
}

impl Default for WindowOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// Shows pictures of any format and size, on either device, with their aspect kept.
///
/// ```no_run
/// # use gpuframe::{Key, Window};
/// # fn run(next_image: impl Fn() -> gpuframe::Image) -> gpuframe::Result<()> {
/// let mut window = Window::new("camera")?;
/// while window.is_open() && window.next_key() != Some(Key::Escape) {
///     window.show(&next_image())?;
/// }
/// # Ok(()) }
/// ```
///
/// It presents with Direct3D 11 on Windows, and with OpenGL on X11 and Wayland. It works on any
/// thread, stays responsive while you compute, and leaves your own GL context current.
pub struct Window {
    // Before the window that it draws to, which must outlive it.
    surface: Surface,
    own: Option<Own>,
    options: WindowOptions,
    route: Option<Route>,
    /// When the last frame was due.
    paced: Instant,
}

impl Window {
    /// Opens a window.
    pub fn new(title: &str) -> Result<Self> {
        Self::with(title, &WindowOptions::new())
    }

    /// As [`new`](Self::new), with options.
    pub fn with(title: &str, options: &WindowOptions) -> Result<Self> {
        during("Window::new", || {
            options.check()?;
            let own = Own::open(title, options.size)?;
            let (display, window) = own.handles()?;
            // SAFETY: the handles are `own`'s, which is dropped after the surface.
            let window = Self::of(
                unsafe { Surface::new(display, window, Some(own.size()))? },
                Some(own),
                options,
            );
            // A window manager maps it in its own time, and a picture shown before that is lost.
            let patience = Instant::now() + Duration::from_secs(1);
            while window.size().is_none() && Instant::now() < patience {
                std::thread::sleep(Duration::from_millis(2));
            }
            Ok(window)
        })
    }

    /// Presents into your own Win32, X11 or Wayland window, whose events stay yours. Wayland does
    /// not tell a surface's size, so there give it in `options`, and later to [`resize`](Self::resize).
    ///
    /// # Safety
    /// The handles are live until this is dropped, and nothing else presents to the window. An XCB
    /// window has reached the server, as it has after any request with a reply.
    pub unsafe fn from_raw(
        display: RawDisplayHandle,
        window: RawWindowHandle,
        options: &WindowOptions,
    ) -> Result<Self> {
        during("Window::from_raw", || {
            options.check()?;
            ensure!(
                options.size.is_some() || !matches!(window, RawWindowHandle::Wayland(_)),
                InvalidArgument,
                "a Wayland surface has no size of its own; give one with WindowOptions::size"
            );
            #[cfg(not(windows))]
            // SAFETY: the caller's promise.
            unsafe {
                x11::flush(display)?
            };
            // SAFETY: the caller's promise.
            Ok(Self::of(unsafe { Surface::new(display, window, options.size)? }, None, options))
        })
    }

    fn of(surface: Surface, own: Option<Own>, options: &WindowOptions) -> Self {
        Self { surface, own, options: options.clone(), route: None, paced: Instant::now() }
    }

    /// Fits the picture to the window, between black bars, and presents it. Alpha is ignored. A
    /// closed window skips it, and gives `false`; so does a minimised one, which Wayland does not tell.
    pub fn show<'a>(&mut self, picture: impl Into<Picture<'a>>) -> Result<bool> {
        during("Window::show", || {
            let Some(size) = self.size() else {
                self.pace();
                return Ok(false);
            };
            let canvas = picture.into().fitted(size)?;
            if let Some(route) = self.surface.present(canvas, &self.options)? {
                self.route = Some(route);
            }
            if !self.surface.waits_for_vsync() {
                self.pace();
            }
            Ok(true)
        })
    }

    /// With vsync on, keeps a loop from spinning where presenting does not hold it back.
    fn pace(&mut self) {
        if self.options.vsync {
            let refresh = self.own.as_ref().and_then(Own::refresh).unwrap_or(REFRESH);
            self.paced = Instant::now().max(self.paced + refresh);
            std::thread::sleep(self.paced.saturating_duration_since(Instant::now()));
        }
    }

    /// Keeps a still picture on show, through any resize, until a key is pressed; or until the window
    /// is closed, which gives `None`.
    pub fn show_until_key<'a>(&mut self, picture: impl Into<Picture<'a>>) -> Result<Option<Key>> {
        let picture = picture.into();
        during("Window::show_until_key", || {
            ensure!(
                self.own.is_some(),
                Unsupported,
                "the keys of your own window go to your own event loop; call show from there"
            );
            loop {
                self.show(picture.clone())?;
                let key = self.own.as_ref().and_then(Own::wait);
                if key.is_some() || !self.is_open() {
                    return Ok(key);
                }
            }
        })
    }

    /// False once the user has asked to close it, or its display has gone. It leaves the screen when it is dropped.
    pub fn is_open(&self) -> bool {
        self.own.as_ref().is_none_or(Own::is_open)
    }

    /// The oldest key press not yet taken, without waiting. The last 64 are kept.
    pub fn next_key(&mut self) -> Option<Key> {
        self.own.as_ref()?.next_key()
    }

    /// The size in the screen's own pixels; `None` while it is minimised, hidden or closed.
    pub fn size(&self) -> Option<(u32, u32)> {
        let told = || self.own.as_ref().map(Own::size).or(self.options.size);
        let is_shown = self.own.as_ref().is_none_or(|own| own.is_open() && !own.is_minimised());
        is_shown.then(|| self.surface.size(told))?.filter(|size| size.0 > 0 && size.1 > 0)
    }

    /// Asks for a new size, which the desktop may refuse. For your own window, it says what the
    /// size has become, which only Wayland needs.
    pub fn resize(&mut self, width: u32, height: u32) -> Result<()> {
        during("Window::resize", || {
            let options = self.options.clone().size(width, height);
            options.check()?;
            self.options = options;
            self.own.iter().try_for_each(|own| own.resize((width, height)))
        })
    }

    /// Changes the title of a window that we opened.
    pub fn set_title(&mut self, title: &str) {
        self.own.iter().for_each(|own| own.set_title(title));
    }

    /// See [`WindowOptions::vsync`].
    pub fn set_vsync(&mut self, vsync: bool) {
        self.options.vsync = vsync;
    }

    /// The route of the last picture shown: its `write` is what reaching the screen costs.
    pub fn route(&self) -> Option<&Route> {
        self.route.as_ref()
    }
}

impl fmt::Debug for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Window").field("size", &self.size()).field("route", &self.route).finish()
    }
}
