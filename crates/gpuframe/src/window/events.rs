//! The windows that we open, and the one thread that handles their events.

use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::channel;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::Duration;

use raw_window_handle::{HasDisplayHandle, RawDisplayHandle, RawWindowHandle};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoopProxy};
use winit::window::{Window, WindowId};

use super::Key;
use crate::Result;
use crate::error::{error, lock};

const KEPT_KEYS: usize = 64;

/// What has happened to one window.
#[derive(Default)]
struct Inbox {
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    /// The answer to the request that opens it, until that is taken.
    opened: Option<Result<Arc<Window>>>,
    size: (u32, u32),
    keys: VecDeque<Key>,
    closed: bool,
    needs_drawing: bool,
}

/// Every window's inbox; `None` once the display has gone.
static INBOXES: Mutex<Option<Vec<Weak<Inbox>>>> = Mutex::new(Some(Vec::new()));

/// X11 calls are made on the events' thread alone, since Xlib never returns once its server has gone.
enum Request {
    Open {
        title: String,
        size: Size,
        inbox: Arc<Inbox>,
    },
    SetTitle(WindowId, String),
    /// On Windows, sizes are scaled by the DPI awareness of the thread that gives them.
    Resize(WindowId, (u32, u32)),
    Close(Arc<Window>),
}

/// A window of ours.
pub(super) struct Own {
    /// The drop sends it to the events' thread, which alone can end it at once.
    window: Option<Arc<Window>>,
    inbox: Arc<Inbox>,
}

fn stopped() -> crate::Error {
    error!(Unavailable, "the window system did not start, or has stopped; check the display")
}

fn requests() -> Result<&'static EventLoopProxy<Request>> {
    static PROXY: OnceLock<Result<EventLoopProxy<Request>>> = OnceLock::new();
    let start = || {
        let (reply, started) = channel();
        let failure = reply.clone();
        let on_loss = move || {
            let _ = failure.send(Err(stopped()));
            close_all();
        };
        let needs_x11 = super::start::needs_x11();
        let work = move || match super::start::event_loop(needs_x11) {
            Ok(events) => {
                let _ = reply.send(Ok(events.create_proxy()));
                // It ends only if the display does, which closes the windows.
                let _ = events.run_app(&mut Windows::default());
            }
            Err(error) => drop(reply.send(Err(error))),
        };
        let run = move || super::start::guarded(on_loss, work);
        let thread = std::thread::Builder::new().name("gpuframe events".into());
        thread.spawn(run).ok().and_then(|_| started.recv().ok()).unwrap_or_else(|| Err(stopped()))
    };
    PROXY.get_or_init(start).as_ref().map_err(Clone::clone)
}

fn close_all() {
    let inboxes = lock(&INBOXES).take().unwrap_or_default();
    for inbox in inboxes.iter().filter_map(Weak::upgrade) {
        inbox.tell(|state| state.closed = true);
    }
}

fn send(request: Request) -> Result<()> {
    requests()?.send_event(request).map_err(|_| stopped())
}

/// Window systems take a title as a C string.
fn printable(title: &str) -> String {
    title.replace(char::is_control, " ")
}

impl Own {
    pub fn open(title: &str, size: Option<(u32, u32)>) -> Result<Self> {
        let size = size.map_or(LogicalSize::new(1280, 720).into(), |(width, height)| {
            PhysicalSize::new(width, height).into()
        });
        let inbox = Inbox::new()?;
        send(Request::Open { title: printable(title), size, inbox: inbox.clone() })?;
        let opened = inbox.wait_while(|state| state.opened.is_none()).opened.take();
        Ok(Self { window: Some(opened.ok_or_else(stopped)??), inbox })
    }

    fn window(&self) -> &Window {
        self.window.as_ref().expect("it is taken only by the drop")
    }

    pub fn handles(&self) -> Result<(RawDisplayHandle, RawWindowHandle)> {
        #[cfg(not(windows))]
        let window = raw_window_handle::HasWindowHandle::window_handle(self.window());
        #[cfg(windows)]
        // SAFETY: the handle is given only to calls that any thread may make.
        let window = unsafe {
            winit::platform::windows::WindowExtWindows::window_handle_any_thread(self.window())
        };
        let both = self.window().display_handle().ok().zip(window.ok());
        both.map(|(display, window)| (display.as_raw(), window.as_raw())).ok_or_else(stopped)
    }

    pub fn is_open(&self) -> bool {
        !lock(&self.inbox.state).closed
    }

    /// Wayland does not tell, and on X11 the surface does.
    pub fn is_minimised(&self) -> bool {
        cfg!(windows) && self.window().is_minimized() == Some(true)
    }

    pub fn next_key(&self) -> Option<Key> {
        lock(&self.inbox.state).keys.pop_front()
    }

    /// Waits for a key; or until the window is closed or needs drawing again.
    pub fn wait(&self) -> Option<Key> {
        let mut state =
            self.inbox.wait_while(|state| state.keys.is_empty() && !state.needs_drawing);
        state.needs_drawing = false;
        state.keys.pop_front()
    }

    pub fn size(&self) -> (u32, u32) {
        lock(&self.inbox.state).size
    }

    /// A frame's time on the window's screen.
    pub fn refresh(&self) -> Option<Duration> {
        let monitor = self.is_open().then(|| self.window().current_monitor())??;
        Duration::from_secs(1000).checked_div(monitor.refresh_rate_millihertz()?)
    }

    pub fn resize(&self, size: (u32, u32)) -> Result<()> {
        send(Request::Resize(self.window().id(), size))
    }

    pub fn set_title(&self, title: &str) {
        let _ = send(Request::SetTitle(self.window().id(), printable(title)));
    }
}

impl Drop for Own {
    fn drop(&mut self) {
        self.window.take().map(Request::Close).map(send);
    }
}

#[derive(Default)]
struct Windows(HashMap<WindowId, (Arc<Window>, Arc<Inbox>)>);

impl Inbox {
    fn new() -> Result<Arc<Self>> {
        let inbox = Arc::default();
        let mut all = lock(&INBOXES);
        let all = all.as_mut().ok_or_else(stopped)?;
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(&inbox));
        Ok(inbox)
    }

    /// Closing ends the wait too.
    fn wait_while(&self, is_quiet: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let state =
            self.arrived.wait_while(lock(&self.state), |state| !state.closed && is_quiet(state));
        state.unwrap_or_else(PoisonError::into_inner)
    }

    fn tell(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.arrived.notify_all();
    }
}

impl ApplicationHandler<Request> for Windows {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn user_event(&mut self, events: &ActiveEventLoop, request: Request) {
        match request {
            Request::Open { title, size, inbox } => {
                let wanted = Window::default_attributes().with_title(title).with_inner_size(size);
                let made = events.create_window(wanted).map(Arc::new);
                if let Ok(window) = &made {
                    let size = window.inner_size().into();
                    inbox.tell(|state| state.size = size);
                    self.0.insert(window.id(), (window.clone(), inbox.clone()));
                }
                let made = made.map_err(|cause| error!(Driver, "no window opened: {cause}"));
                inbox.tell(|state| state.opened = Some(made));
            }
            Request::SetTitle(id, title) => {
                self.0.get(&id).inspect(|(window, _)| window.set_title(&title));
            }
            Request::Resize(id, size) => {
                // Where it is granted at once, no event follows.
                if let Some((window, inbox)) = self.0.get(&id)
                    && let Some(size) = window.request_inner_size(PhysicalSize::<u32>::from(size))
                {
                    inbox.tell(|state| state.size = size.into());
                }
            }
            Request::Close(window) => drop(self.0.remove(&window.id())),
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some((_, inbox)) = self.0.get(&id) else { return };
        inbox.tell(|state| match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => state.closed = true,
            WindowEvent::RedrawRequested => state.needs_drawing = true,
            WindowEvent::Resized(size) => (state.size, state.needs_drawing) = (size.into(), true),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if event.state.is_pressed() =>
            {
                state.keys.extend(Key::of(&event.logical_key));
                state.keys.drain(..state.keys.len().saturating_sub(KEPT_KEYS));
            }
            _ => {}
        });
    }
}

impl Drop for Windows {
    fn drop(&mut self) {
        close_all();
    }
}
