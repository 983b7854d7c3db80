//! A Windows.Graphics.Capture session, as a source: its pool follows the content's size.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use windows::Win32::Graphics::Direct3D11::ID3D11Texture2D;

use super::apartment::Apartment;
use super::mirror::{Mirror, SETTING_AGE, Setting};
use crate::error::lock;
use crate::source::clock::Deadline;
use crate::source::{Backend, Captured, Pick, SourceOptions};
use crate::sys::win32::Agile;
use crate::{Device, Error, Orientation, Result, Route};

/// A window can close with no word to us, which is seen between two waits.
const LONGEST_WAIT: Duration = Duration::from_millis(100);
/// From Windows 11 23H2, a pool that is recreated gets no frame until the content changes. A new
/// session always gets one, and is started if none has come for this long.
const RESTART_AFTER: Duration = Duration::from_millis(200);

/// One of the pool's textures. Dropping `loan` hands it back.
pub(super) struct Arrival {
    pub texture: Agile<ID3D11Texture2D>,
    pub texture_size: (u32, u32),
    /// What the window measures, which the texture may not hold, or not fill.
    pub content: (u32, u32),
    pub timestamp: Duration,
    pub loan: Box<dyn Send>,
}

/// Where Windows' own thread leaves frames. A full pool would lose the newest, so only the last is kept.
#[derive(Default)]
pub(super) struct Inbox(Mutex<Waiting>, Condvar);

#[derive(Default)]
struct Waiting {
    newest: Option<Arrival>,
    dropped: u64,
    is_closed: bool,
}

impl Inbox {
    pub fn put(&self, arrival: Arrival) {
        let mut waiting = lock(&self.0);
        let older = waiting.newest.replace(arrival);
        waiting.dropped += u64::from(older.is_some());
        drop(waiting);
        self.1.notify_one();
    }

    /// Says that the window or the screen has gone.
    pub fn close(&self) {
        lock(&self.0).is_closed = true;
        self.1.notify_one();
    }

    /// Hands back a frame that waits, which would hold its pool open.
    pub fn clear(&self) {
        let waiting = lock(&self.0).newest.take();
        drop(waiting);
    }

    fn take(&self, wait: Duration) -> Waiting {
        let is_empty = |it: &mut Waiting| it.newest.is_none() && !it.is_closed;
        let waited = self.1.wait_timeout_while(lock(&self.0), wait, is_empty);
        let mut waiting = waited.unwrap_or_else(PoisonError::into_inner).0;
        let is_closed = waiting.is_closed;
        std::mem::replace(&mut waiting, Waiting { is_closed, ..Waiting::default() })
    }
}

/// The window or screen that is captured. Any thread may ask.
pub(super) trait Subject: Clone + Send + 'static {
    type Pool: Pool;

    /// Starts a session, with textures of the subject's size.
    fn start(&self, is_hdr: bool, inbox: &Arc<Inbox>) -> Result<Self::Pool>;
    /// Whether it is on show, and so not minimised. An error once it, or its device, has gone.
    fn is_shown(&self) -> Result<bool>;
    /// The error for a subject that has gone.
    fn gone(&self) -> Error;
    /// That of its screen, which is slow to find.
    fn setting(&self) -> Setting;
    /// Where a window is now.
    fn position(&self) -> Option<(i32, i32)>;
}

/// A running session, which its drop closes. On Windows 10, one that was made in a UI thread's apartment
/// fails on every other thread, so it lives in an [`Apartment`].
pub(super) trait Pool: 'static {
    fn recreate(&mut self, size: (u32, u32), is_hdr: bool) -> Result<()>;
}

pub(super) struct Session<S: Subject> {
    subject: S,
    /// `None` after a restart has failed.
    pool: Option<Apartment<S::Pool>>,
    inbox: Arc<Inbox>,
    mirror: Mirror,
    setting: (Setting, Instant),
    /// The size that the pool was last given, if it has been recreated.
    size: Option<(u32, u32)>,
    /// When the pool was recreated, until a frame follows.
    recreated: Option<Instant>,
    /// Whether the last whole picture is still what the subject shows.
    is_current: bool,
    dropped: u64,
}

impl<S: Subject> Session<S> {
    pub fn start(
        subject: S,
        device: &Device,
        options: &SourceOptions,
        reasons: Vec<String>,
    ) -> Result<Self> {
        let mut session = Self {
            setting: (subject.setting(), Instant::now()),
            subject,
            pool: None,
            inbox: Arc::default(),
            mirror: Mirror::new("graphics-capture", device, options.region, reasons),
            size: None,
            recreated: None,
            is_current: false,
            dropped: 0,
        };
        session.restart().map(|()| session)
    }

    fn restart(&mut self) -> Result<()> {
        self.pool = None;
        (self.inbox, self.size) = Default::default();
        let subject = self.subject.clone();
        let inbox = self.inbox.clone();
        let is_hdr = self.setting.0.hdr_nits.is_some();
        self.pool = Some(Apartment::new(move || subject.start(is_hdr, &inbox))?);
        self.recreated = None;
        Ok(())
    }

    fn receive(&mut self, arrival: Arrival) -> Result<Option<Captured>> {
        let Arrival { texture, texture_size, content, timestamp, loan } = arrival;
        let is_empty = content.0 == 0 || content.1 == 0;
        // A window that has outgrown the pool is cut off, and comes whole in the next frame.
        let is_whole = !is_empty && content.0 <= texture_size.0 && content.1 <= texture_size.1;
        self.is_current = false;
        if is_whole {
            self.mirror.fill(&texture.0, Some(content), Orientation::TopDown)?;
            self.recreated = None;
        } else {
            self.dropped += 1;
        }
        drop((texture, loan));
        if !is_empty {
            self.follow(content, texture_size)?;
        }
        if !is_whole {
            return Ok(None);
        }
        let position = self.subject.position().unwrap_or(self.setting.0.position);
        let (image, _) = self.mirror.snapshot(Setting { position, ..self.setting.0 })?;
        self.is_current = true;
        Ok(Some(Captured::new(image, timestamp, std::mem::take(&mut self.dropped))))
    }

    /// Recreates the pool if the content has another size, or HDR has come or gone.
    fn follow(&mut self, content: (u32, u32), texture_size: (u32, u32)) -> Result<()> {
        let was_hdr = self.setting.0.hdr_nits.is_some();
        if self.setting.1.elapsed() > SETTING_AGE {
            self.setting = (self.subject.setting(), Instant::now());
        }
        let is_hdr = self.setting.0.hdr_nits.is_some();
        if content == self.size.unwrap_or(texture_size) && is_hdr == was_hdr {
            return Ok(());
        }
        self.size = Some(content);
        self.recreated = Some(Instant::now());
        self.pool.iter().try_for_each(|pool| pool.call(move |pool| pool.recreate(content, is_hdr)))
    }

    /// Silence is a still picture only while the subject is there, and on show.
    fn check_silence(&mut self, is_closed: bool) -> Result<()> {
        if is_closed {
            return Err(self.subject.gone());
        }
        let is_shown = self.subject.is_shown()?;
        self.is_current &= is_shown;
        let is_overdue = self.recreated.is_some_and(|at| at.elapsed() > RESTART_AFTER);
        if is_shown && is_overdue { self.restart() } else { Ok(()) }
    }
}

impl<S: Subject> Backend for Session<S> {
    fn take(&mut self, _: Pick, deadline: Deadline) -> Result<Option<Captured>> {
        loop {
            let Waiting { newest, dropped, is_closed } =
                self.inbox.take(deadline.left().min(LONGEST_WAIT));
            self.dropped += dropped;
            let found = match newest {
                Some(arrival) => self.receive(arrival)?,
                None => self.check_silence(is_closed).map(|()| None)?,
            };
            if found.is_some() || deadline.left().is_zero() {
                return Ok(found);
            }
        }
    }

    fn is_current(&self) -> bool {
        self.is_current
    }

    fn route(&self) -> &Route {
        &self.mirror.route
    }
}
