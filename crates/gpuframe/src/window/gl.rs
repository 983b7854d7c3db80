//! Presenting with OpenGL: GLX on X11, and EGL on Wayland or where CUDA no longer serves GLX.
//!
//! The context lives on a thread of its own, so that the caller's stays current.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use glutin::config::{ColorBufferType, Config, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, PossiblyCurrentContext, Version};
use glutin::display::{Display, DisplayApiPreference};
use glutin::platform::x11::X11GlConfigExt;
use glutin::prelude::*;
use glutin::surface::{SurfaceAttributesBuilder, SwapInterval, WindowSurface};
use raw_window_handle::{RawDisplayHandle, RawWindowHandle};

use super::WindowOptions;
use super::links::Links;
use super::x11::{Address, Watcher, XlibDisplay};
use super::x11_errors;
use crate::error::{clean_up, ensure, error};
use crate::{Error, ErrorCode, Image, Result, Route, gl};

type Picture = (Image, WindowOptions);
/// `None` says that the X server has gone, and that the thread will never end.
type Outcome = Option<Result<Option<Route>>>;

pub(super) struct Surface {
    x11: Option<Watcher>,
    /// Dropping it ends the drawing. `None` once the X server has gone.
    pictures: Option<SyncSender<Picture>>,
    outcomes: Receiver<Outcome>,
    /// `None` if it will never end.
    thread: Option<JoinHandle<()>>,
}

struct Handles(RawDisplayHandle, RawWindowHandle);

// SAFETY: Wayland's objects may be used from any thread, and X11's are not used there.
unsafe impl Send for Handles {}

fn stopped<E>(_: E) -> Error {
    error!(DeviceLost, "the thread that draws the window has stopped; open another window")
}

fn server_gone() -> Error {
    error!(Disconnected, "the X server has gone, and the window with it")
}

impl Surface {
    /// `told` is the size, for a window system that cannot be asked.
    ///
    /// # Safety
    /// The handles are live for as long as the result.
    pub unsafe fn new(
        display: RawDisplayHandle,
        window: RawWindowHandle,
        told: Option<(u32, u32)>,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let x11 = unsafe { Watcher::new(display, window)? };
        ensure!(
            x11.is_some() || matches!(window, RawWindowHandle::Wayland(_)),
            Unsupported,
            "cannot present to {window:?}; give an X11 window or a Wayland surface"
        );
        let ((pictures, queue), (reply, outcomes)) = (sync_channel(1), sync_channel(1));
        let handles = Handles(display, window);
        let address = x11.as_ref().map(|it| it.address.clone());
        // NVIDIA's driver can deadlock when the thread that started it ends, and the first may be that.
        static IS_FIRST: AtomicBool = AtomicBool::new(true);
        let lasts = IS_FIRST.swap(false, Relaxed);
        let run = move || {
            let loss = reply.clone();
            x11_errors::guarded(
                move || drop(loss.send(None)),
                || {
                    // SAFETY: the caller's promise, since dropping the surface waits for this thread.
                    let ended =
                        unsafe { draw(handles, address, told.unwrap_or_default(), queue, &reply) };
                    let _ = ended.map_err(|error| reply.send(Some(Err(error))));
                },
            );
            drop(reply);
            if lasts {
                x11_errors::sleep_for_good();
            }
        };
        let thread = std::thread::Builder::new().name("gpuframe window".into());
        let thread = Some(thread.spawn(run).map_err(stopped)?).filter(|_| !lasts);
        let mut surface = Self { x11, pictures: Some(pictures), outcomes, thread };
        surface.outcome().map(|_| surface)
    }

    fn outcome(&mut self) -> Result<Option<Route>> {
        self.outcomes.recv().map_err(stopped)?.unwrap_or_else(|| {
            self.pictures = None;
            Err(server_gone())
        })
    }

    pub fn size(&self, told: impl FnOnce() -> Option<(u32, u32)>) -> Option<(u32, u32)> {
        self.x11.as_ref().map_or_else(told, |x11| x11.size())
    }

    /// On Wayland, waiting for a hidden window's next frame would never end.
    pub fn waits_for_vsync(&self) -> bool {
        self.x11.is_some()
    }

    /// Gives the route, if it has changed.
    pub fn present(&mut self, canvas: Image, options: &WindowOptions) -> Result<Option<Route>> {
        let options = options.clone().vsync(options.vsync && self.waits_for_vsync());
        let pictures = self.pictures.as_ref().ok_or_else(server_gone)?;
        pictures.send((canvas, options)).map_err(stopped)?;
        self.outcome()
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        let was_drawing = self.pictures.take().is_some();
        if was_drawing && self.outcomes.iter().all(|outcome| outcome.is_some()) {
            let _ = self.thread.take().map(JoinHandle::join);
        }
    }
}

/// The thread's work. It replies once when it is ready, and then once for each picture.
///
/// # Safety
/// The handles are live until it returns.
unsafe fn draw(
    handles: Handles,
    address: Option<Address>,
    size: (u32, u32),
    pictures: Receiver<Picture>,
    reply: &SyncSender<Outcome>,
) -> Result<()> {
    let xlib = address.map(XlibDisplay::open).transpose()?;
    let (display, window) = xlib.as_ref().map_or((handles.0, handles.1), XlibDisplay::handles);
    // SAFETY: the caller's promise; and each presenter is dropped before the connection.
    let open = |api| unsafe { Presenter::new(api, display, window, size) };
    let glx = || DisplayApiPreference::Glx(Box::new(x11_errors::tell_glutin));
    let mut presenter = open(if xlib.is_some() { glx() } else { DisplayApiPreference::Egl })?;
    let mut may_change = xlib.is_some();
    let _ = reply.send(Some(Ok(None)));
    for (canvas, options) in pictures {
        if may_change && canvas.device().is_cuda() && gl::served_by_cuda() == Some("EGL") {
            may_change = false;
            // A window has one surface at a time.
            drop(presenter);
            presenter = open(DisplayApiPreference::Egl).or_else(|_| open(glx()))?;
        }
        let presented = presenter.present(&canvas, &options);
        let _ = reply.send(Some(presented.map_err(|error| presenter.explain(error, &canvas))));
    }
    Ok(())
}

/// The context, which is current on its thread.
struct Presenter {
    links: Links,
    surface: glutin::surface::Surface<WindowSurface>,
    context: PossiblyCurrentContext,
    size: (u32, u32),
    vsync: Option<bool>,
}

fn sides((width, height): (u32, u32)) -> [NonZeroU32; 2] {
    [width, height].map(|side| NonZeroU32::new(side).unwrap_or(NonZeroU32::MIN))
}

fn refused(cause: glutin::error::Error) -> Error {
    error!(Unavailable, "no OpenGL 3.3 for the window ({cause}); install the GPU's driver, or Mesa")
}

impl Presenter {
    /// # Safety
    /// The handles are live for as long as the result.
    unsafe fn new(
        api: DisplayApiPreference,
        display: RawDisplayHandle,
        window: RawWindowHandle,
        size: (u32, u32),
    ) -> Result<Self> {
        let glx_display = match (&api, display) {
            (DisplayApiPreference::Glx(_), RawDisplayHandle::Xlib(xlib)) => xlib.display,
            _ => None,
        };
        let visual = match window {
            RawWindowHandle::Xlib(window) => Some(window.visual_id),
            _ => None,
        };
        let wanted =
            ConfigTemplateBuilder::new().with_alpha_size(0).with_depth_size(0).with_stencil_size(0);
        let plain = ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 };
        let extras = |config: &Config| {
            let is_foreign = config.x11_visual().map(|it| it.visual_id()) != visual;
            let deeper = config.color_buffer_type() != Some(plain);
            (is_foreign, deeper, config.num_samples(), config.alpha_size(), config.depth_size())
        };
        let version = ContextApi::OpenGl(Some(Version::new(3, 3)));
        let attributes =
            ContextAttributesBuilder::new().with_context_api(version).build(Some(window));
        // Wayland ends a connection whose first buffer does not suit the surface's scale.
        let [width, height] = sides(size);
        let sized = SurfaceAttributesBuilder::<WindowSurface>::new().build(window, width, height);
        // SAFETY: the caller's promise.
        let make = || unsafe {
            let display = Display::new(display, api)?;
            let config = display.find_configs(wanted.build())?.min_by_key(extras);
            let config = config.ok_or(glutin::error::ErrorKind::BadConfig)?;
            let surface = display.create_window_surface(&config, &sized)?;
            let context = display.create_context(&config, &attributes)?;
            let bind = || context.make_current(&surface);
            let context = match glx_display {
                Some(xlib) => gl::without_patching(xlib.as_ptr(), bind)?,
                None => bind()?,
            };
            Ok(Self { links: Links::default(), surface, context, size: (0, 0), vsync: None })
        };
        make().map_err(refused)
    }

    /// A link's error tells the user to change the context, but this one is ours. So give advice that they can follow.
    fn explain(&self, error: Error, canvas: &Image) -> Error {
        let is_refused = canvas.device().is_cuda() && error.code() == ErrorCode::Unsupported;
        let cause = match (gl::served_by_cuda().filter(|_| is_refused), &self.context) {
            (Some("EGL"), PossiblyCurrentContext::Glx(_)) => {
                "this program has linked on EGL, so CUDA serves no GLX context, and this X server's windows \
                 cannot be drawn with EGL; make your own context with GLX"
            }
            (Some("GLX"), PossiblyCurrentContext::Egl(_)) => {
                "this program has linked on GLX, so CUDA serves no EGL context, which a window on Wayland \
                 needs; make your own context before the first window, so that windows open on Xwayland"
            }
            _ => return error,
        };
        error!(Unsupported, "{cause}, or open the window with allow_host_copy()")
    }

    fn present(&mut self, canvas: &Image, options: &WindowOptions) -> Result<Option<Route>> {
        let Self { links, surface, context, .. } = self;
        if self.vsync != Some(options.vsync) {
            let interval = NonZeroU32::new(options.vsync.into())
                .map_or(SwapInterval::DontWait, SwapInterval::Wait);
            // A display that gives no such choice still shows pictures.
            let _ = surface.set_swap_interval(context, interval);
        }
        let size = (canvas.width(), canvas.height());
        let resized = self.size != size;
        if resized {
            let [width, height] = sides(size);
            surface.resize(context, width, height);
        }
        // SAFETY: the context is current, and only this thread draws to it.
        let link = |options: &_| unsafe { gl::link_with(gl::Resource::Framebuffer, options) };
        let mut route = None;
        // Drivers give the back buffer its new size only at a swap.
        for _ in 0..=u8::from(resized) {
            route = links.draw(canvas, options, link)?.or(route);
            surface.swap_buffers(context).map_err(|cause| {
                error!(DeviceLost, "OpenGL could not present ({cause}); open another window")
            })?;
        }
        self.size = size;
        self.vsync = Some(options.vsync);
        Ok(route)
    }
}

impl Drop for Presenter {
    fn drop(&mut self) {
        self.links = Links::default();
        clean_up("letting go of a window's context", self.context.make_not_current_in_place());
    }
}
