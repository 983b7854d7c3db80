//! Cameras. The system's API is a [`Camera`], whose frames a thread of ours puts into a feed.

mod jpeg;
#[cfg(windows)]
mod media_foundation;
mod mode;
mod nvdec;
#[cfg(test)]
mod tests;
#[cfg(not(windows))]
mod v4l2;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

#[cfg(windows)]
use media_foundation as system;
pub use mode::CameraMode;
use nvdec::Nvdec;
#[cfg(not(windows))]
use v4l2 as system;

use super::clock::Deadline;
use super::feed::Outlet;
use super::open::{by_title, listing};
use super::{Backend, Captured, Feed, FeedOptions, Pick, Source, SourceInfo, SourceOptions};
use crate::error::{bail, ensure, error};
use crate::{Cost, ErrorCode, Frame, FrameDesc, Image, Result, Route};

/// Cameras send a few broken frames as they start. This many in a row are a fault.
const BROKEN_IN_A_ROW: u32 = 30;

/// One buffer of a camera.
struct Shot<'a> {
    bytes: &'a [u8],
    /// `None` for a JPEG.
    desc: Option<FrameDesc>,
    timestamp: Duration,
    /// Frames that the system lost before it.
    lost: u64,
}

type Stopper = Box<dyn FnOnce() + Send>;

/// A camera that is streaming.
trait Camera: Send + 'static {
    /// Gives `take` the next frame. It may return without one, and soon does unless `stopper` can end it.
    fn read(&mut self, take: &mut dyn FnMut(Shot) -> Result<()>) -> Result<()>;

    /// Makes a `read` on another thread return.
    fn stopper(&self) -> Stopper {
        Box::new(|| {})
    }
}

fn info(index: usize, title: &str, modes: Vec<CameraMode>) -> SourceInfo {
    let best = mode::choose(&modes, &SourceOptions::new()).map(|index| modes[index]);
    let size = best.map_or((0, 0), |mode| (mode.width, mode.height));
    SourceInfo {
        name: format!("camera:{index}"),
        title: title.into(),
        position: (0, 0),
        size,
        modes,
    }
}

pub(super) fn list() -> Result<Vec<SourceInfo>> {
    let found = system::list()?.into_iter().enumerate();
    Ok(found
        .map(|(index, camera)| info(index, &camera.title, camera.modes().unwrap_or_default()))
        .collect())
}

pub(super) fn open(which: &str, number: Option<usize>, options: &SourceOptions) -> Result<Source> {
    #[cfg(not(windows))]
    if which.starts_with('/') {
        return start(system::API, options, || system::Found::at(which.as_ref())?.start(options));
    }
    let found = system::list()?;
    ensure!(!found.is_empty(), NotFound, "there is no camera; plug one in");
    if which.is_empty() {
        return start(system::API, options, || {
            first_that_starts(&found, |camera| camera.start(options))
        });
    }
    let infos: Vec<_> =
        found.iter().enumerate().map(|(index, it)| info(index, &it.title, Vec::new())).collect();
    let index = number.map_or_else(|| by_title("camera", infos.iter(), which), Ok)?;
    let Some(camera) = found.get(index) else {
        bail!(NotFound, "there is no camera:{index}; there are {}", listing(&infos));
    };
    start(system::API, options, || camera.start(options))
}

/// Some systems list parts of a camera that cannot stream. One that is busy or denied is not passed over,
/// since the caller would get a camera that they did not mean.
fn first_that_starts<T, C>(found: &[T], start: impl Fn(&T) -> Result<C>) -> Result<C> {
    let mut first_failure = None;
    for camera in found {
        match start(camera) {
            Err(error) if matches!(error.code(), ErrorCode::Driver | ErrorCode::Unsupported) => {
                first_failure.get_or_insert(error);
            }
            outcome => return outcome,
        }
    }
    Err(first_failure.expect("there is a camera"))
}

fn start<C: Camera>(
    api: &'static str,
    options: &SourceOptions,
    open: impl FnOnce() -> Result<(C, CameraMode)>,
) -> Result<Source> {
    let device = options.device_or_first()?;
    let (mut camera, mode) = open()?;
    let how = if mode.format.is_some() {
        "which comes in host memory"
    } else {
        "which is decoded on the CPU"
    };
    let queue = options.depth.into_iter().fold(FeedOptions::new(), FeedOptions::depth);
    let (feed, outlet) = Feed::with_outlet(api, &device, &queue, &format!("{mode}, {how}"))?;
    let stop = Arc::new(AtomicBool::new(false));
    let stopper = camera.stopper();
    let stopped = stop.clone();
    let by_nvdec = Arc::new(NvdecRoute {
        route: Route {
            read: Cost { gpu_copies: 1, host_waits: 1, ..Cost::default() },
            reasons: vec![format!("{mode}, which is decoded on the GPU by NVDEC")],
            ..outlet.route().clone()
        },
        is_taken: AtomicBool::new(false),
    });
    let nvdec = mode.format.is_none().then(|| Nvdec::new(&device)).flatten();
    let mut pump = Pump { feed, mode, nvdec, by_nvdec: by_nvdec.clone(), dropped: 0, broken: 0 };
    let run = move || {
        while !stopped.load(Relaxed) {
            if let Err(error) = camera.read(&mut |shot| pump.take(&shot)) {
                return pump.feed.end(error);
            }
        }
    };
    let thread = std::thread::Builder::new().name("gpuframe camera".into()).spawn(run);
    let thread = thread.map_err(|cause| {
        error!(OutOfMemory, "the camera's thread did not start ({cause}); close something")
    })?;
    Ok(Source::new(Running { outlet, by_nvdec, stop, thread: Some((stopper, thread)) }))
}

/// Only a camera's frames tell whether NVDEC can decode them, so its route may change.
struct NvdecRoute {
    route: Route,
    /// By the last frame.
    is_taken: AtomicBool,
}

struct Pump {
    feed: Feed,
    mode: CameraMode,
    nvdec: Option<Nvdec>,
    by_nvdec: Arc<NvdecRoute>,
    dropped: u64,
    broken: u32,
}

impl Pump {
    fn decode(&mut self, bytes: &[u8]) -> Result<Image> {
        let (image, is_by_nvdec) =
            jpeg::decode(bytes, &self.mode, self.nvdec.as_mut(), self.feed.uploader())?;
        self.by_nvdec.is_taken.store(is_by_nvdec, Relaxed);
        Ok(image)
    }

    fn take(&mut self, shot: &Shot) -> Result<()> {
        self.dropped += shot.lost;
        let image = match shot.desc {
            Some(desc) => Frame::from_host(shot.bytes, desc)
                .and_then(|frame| self.feed.uploader().upload(&frame)),
            None => self.decode(shot.bytes),
        };
        match image {
            Ok(image) => {
                self.broken = 0;
                self.feed.give(Captured::new(
                    image,
                    shot.timestamp,
                    std::mem::take(&mut self.dropped),
                ))
            }
            Err(error) if error.code() == ErrorCode::BufferTooSmall => {
                (self.dropped, self.broken) = (self.dropped + 1, self.broken + 1);
                ensure!(
                    self.broken < BROKEN_IN_A_ROW,
                    Driver,
                    "the camera sent {BROKEN_IN_A_ROW} broken frames in a row ({}); try a smaller mode, or another cable or port",
                    error.message()
                );
                Ok(())
            }
            Err(error) => Err(error),
        }
    }
}

struct Running {
    outlet: Outlet,
    by_nvdec: Arc<NvdecRoute>,
    stop: Arc<AtomicBool>,
    thread: Option<(Stopper, JoinHandle<()>)>,
}

impl Backend for Running {
    fn take(&mut self, pick: Pick, deadline: Deadline) -> Result<Option<Captured>> {
        self.outlet.take(pick, deadline)
    }

    fn route(&self) -> &Route {
        if self.by_nvdec.is_taken.load(Relaxed) {
            &self.by_nvdec.route
        } else {
            self.outlet.route()
        }
    }
}

impl Drop for Running {
    /// Waits for the thread, so that the camera can be opened again at once. One that is stuck in its
    /// driver is left behind.
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
        let Some((stopper, thread)) = self.thread.take() else { return };
        let ends_within = |milliseconds| {
            let deadline = Deadline::after(Duration::from_millis(milliseconds));
            while !thread.is_finished() && deadline.pause(Duration::from_millis(1)) {}
            thread.is_finished()
        };
        if !ends_within(300) {
            let _ = std::thread::Builder::new().spawn(stopper);
            ends_within(2000);
        }
    }
}
