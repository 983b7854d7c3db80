//! Where frames come from. Each kind of source is a [`Backend`]; what they share is here.

#[cfg(feature = "capture")]
mod camera;
mod captured;
mod clock;
#[cfg(not(windows))]
pub mod egl;
mod feed;
#[cfg(feature = "capture")]
mod file;
#[cfg(feature = "capture")]
mod gst;
#[cfg(feature = "capture")]
mod network;
#[cfg(feature = "capture")]
mod open;
#[cfg(feature = "capture")]
mod options;
mod rig;
#[cfg(feature = "capture")]
mod screen;
mod set;
#[cfg(feature = "capture")]
mod shared;
#[cfg(feature = "capture")]
mod threads;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "capture")]
pub use camera::CameraMode;
pub use captured::Captured;
use clock::Deadline;
pub use clock::TimeSlice;
pub use feed::{Feed, FeedOptions};
#[cfg(feature = "capture")]
pub use open::SourceInfo;
#[cfg(feature = "capture")]
pub use options::SourceOptions;
pub use rig::{Rig, check_rig};
pub use set::{FrameSet, SetExport};
#[cfg(feature = "capture")]
pub use shared::Publisher;

use crate::error::{during, error};
use crate::memory::LastConsumer;
use crate::{Cost, Device, ErrorCode, Format, Result, Route};

/// Which of the frames that are waiting is taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Pick {
    /// As `next` does.
    Oldest,
    /// As `latest` does.
    Newest,
}

trait Backend: Send {
    /// Waits for a new frame, trying at least once however early the deadline is.
    fn take(&mut self, pick: Pick, deadline: Deadline) -> Result<Option<Captured>>;

    /// Whether the last frame is still what the source shows, so that silence is no fault.
    fn is_current(&self) -> bool {
        false
    }

    fn route(&self) -> &Route;

    /// Begins to close, with no wait. It is about to be dropped.
    fn stop(&self) {}
}

/// The route of frames that reach `device` by `read`.
fn route(api: &'static str, device: &Device, read: Cost, reasons: Vec<String>) -> Route {
    Route { api, device: device.clone(), read, write: None, reasons }
}

/// A screen, a window, a camera, a video file, a network stream, a GStreamer pipeline, an EGL stream, or a [`Feed`]
/// of your own frames.
///
/// A frame that you keep is never overwritten. If you fall behind, frames are dropped and
/// counted, unless they come from a file or a [blocking](FeedOptions::blocking) feed; memory does not grow.
///
/// ```no_run
/// # #[cfg(feature = "capture")] {
/// use std::time::Duration;
/// use gpuframe::{Source, TensorSpec};
///
/// let mut screen = Source::open("screen")?;
/// let captured = screen.latest(Duration::from_secs(1))?;
/// let input = captured.frame().to_tensor(&TensorSpec::letterbox(640, 640).f16())?;
/// # }
/// # Ok::<(), gpuframe::Error>(())
/// ```
pub struct Source {
    backend: Box<dyn Backend>,
    /// The last frame, where it can be given again.
    last: Option<Captured>,
    shape: Option<(Format, u32, u32)>,
    dropped: u64,
    last_consumer: Arc<LastConsumer>,
}

impl Source {
    fn new(backend: impl Backend + 'static) -> Self {
        log::info!("a source goes from {}", backend.route());
        let last_consumer = Arc::default();
        Self { backend: Box::new(backend), last: None, shape: None, dropped: 0, last_consumer }
    }

    /// The oldest frame that has not been given yet, waiting up to `timeout` for one.
    ///
    /// If none comes, a screen or window that is only still gives its last frame again, marked
    /// [not new](Captured::is_new). Anything else is a [`Timeout`](crate::ErrorCode::Timeout).
    pub fn next(&mut self, timeout: Duration) -> Result<Captured> {
        self.wait(Pick::Oldest, TimeSlice::whole(timeout))
    }

    /// As [`next`](Self::next), but the newest frame; older ones count as dropped.
    pub fn latest(&mut self, timeout: Duration) -> Result<Captured> {
        self.wait(Pick::Newest, TimeSlice::whole(timeout))
    }

    /// Each frame in turn, however long it takes to come, until the [end of the stream](ErrorCode::EndOfStream).
    /// Any other failure is the last item.
    pub fn frames(&mut self) -> impl Iterator<Item = Result<Captured>> {
        let mut has_failed = false;
        std::iter::from_fn(move || {
            if has_failed {
                return None;
            }
            let taken = self.next(Duration::MAX);
            has_failed = taken.is_err();
            let has_ended =
                taken.as_ref().is_err_and(|error| error.code() == ErrorCode::EndOfStream);
            (!has_ended).then_some(taken)
        })
    }

    pub(crate) fn wait(&mut self, pick: Pick, slice: TimeSlice) -> Result<Captured> {
        let operation = if pick == Pick::Oldest { "Source::next" } else { "Source::latest" };
        during(operation, || {
            let taken = self.take(pick, Deadline::after(slice.length))?;
            taken.or_else(|| self.still()).ok_or_else(|| {
                error!(
                    Timeout,
                    "no frame came from {} in {:?}; wait longer, or check that it is running",
                    self.route().api,
                    slice.timeout
                )
            })
        })
    }

    /// The last frame, if it is still what the source shows.
    fn still(&self) -> Option<Captured> {
        self.last.as_ref().filter(|_| self.backend.is_current()).map(Captured::again)
    }

    fn take(&mut self, pick: Pick, deadline: Deadline) -> Result<Option<Captured>> {
        let taken = self.backend.take(pick, deadline).inspect_err(|_| self.last = None)?;
        let Some(mut captured) = taken else { return Ok(None) };
        let frame = captured.frame();
        if let Some(usage) = frame.access.usage() {
            usage.set_last_consumer(self.last_consumer.clone());
        }
        let shape = (frame.format(), frame.width(), frame.height());
        captured.changes.changed = self.shape.replace(shape).is_some_and(|before| before != shape);
        self.dropped += captured.changes.dropped;
        self.last = self.backend.is_current().then(|| captured.clone());
        Ok(Some(captured))
    }

    /// The frames that were lost or passed over before those given so far.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// What each frame costs on its way to the device, and why.
    pub fn route(&self) -> &Route {
        self.backend.route()
    }

    /// The device that frames arrive on.
    pub fn device(&self) -> &Device {
        &self.route().device
    }

    /// The time on the clock of [timestamps](Captured::timestamp): `CLOCK_MONOTONIC`, or on Windows
    /// the performance counter.
    pub fn now() -> Duration {
        clock::now()
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({})", self.route())
    }
}
