//! A stream at a URL. A thread of ours decodes every packet as it comes, and puts the frames into a feed, so
//! a slow reader loses frames and never falls behind.

use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use super::clock::{Deadline, now};
use super::feed::Outlet;
use super::options::Group;
use super::threads::{Threaded, spawn};
use super::{Backend, Captured, Feed, FeedOptions, Pick, Source, SourceOptions};
use crate::ffmpeg::Patience;
use crate::video::{Address, Arrival, Connection};
use crate::{Device, Result, Route};

const API: &str = "network";
/// Between two tries at connecting again.
const PAUSE: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(5);

pub(super) fn open(url: &str, options: &SourceOptions) -> Result<Source> {
    let address = Address::parse(url)?;
    let queue = options.depth.into_iter().fold(FeedOptions::new(), FeedOptions::depth);
    options.check_for(&address.shown, &[Group::Depth])?;
    let device = options.device_or_first()?;
    let patience = Arc::new(Patience::new());
    let connection = Connection::open(&address, &device, &patience)?;
    let queue = if connection.is_recording() { queue.blocking() } else { queue };
    let (feed, outlet) = Feed::with_outlet(API, &device, &queue, "")?;
    let routes = Arc::new((Route { api: API, ..connection.route().clone() }, OnceLock::new()));
    let pump = Pump {
        address,
        device,
        patience: patience.clone(),
        feed,
        routes: routes.clone(),
        lost: None,
    };
    let thread = spawn("gpuframe network", || pump.run(connection))?;
    Ok(Source::new(Running { ends: Threaded::new((outlet, Worker { patience, thread })), routes }))
}

/// The route on opening, and the one after FFmpeg has taken over from NVDEC.
type Routes = Arc<(Route, OnceLock<Route>)>;

struct Pump {
    address: Address,
    device: Device,
    patience: Arc<Patience>,
    feed: Feed,
    routes: Routes,
    /// The frames lost since the last that was given; `None` before the first.
    lost: Option<u64>,
}

impl Pump {
    fn run(mut self, first: Connection) {
        let is_recording = first.is_recording();
        let mut next = Some(first);
        while let Some(connection) = next {
            match self.drain(connection) {
                Ok(()) if is_recording => return self.feed.finish(),
                Err(error) if is_recording || !is_of_network(&error) => {
                    return self.feed.end(error);
                }
                _ if self.patience.is_stopped() => return,
                _ => log::warn!("{} has stopped sending; connecting again", self.address.shown),
            }
            next = self.reconnect();
        }
    }

    fn drain(&mut self, mut connection: Connection) -> Result<()> {
        while connection.step(|arrival| self.take(arrival))? {}
        Ok(())
    }

    fn take(&mut self, arrival: Arrival) -> Result<()> {
        match arrival {
            Arrival::Frame(image) => {
                self.feed.give(Captured::new(image, now(), self.lost.replace(0).unwrap_or(0)))
            }
            Arrival::Loss => {
                self.lost = self.lost.map(|lost| lost + 1);
                Ok(())
            }
            Arrival::Route(route) => {
                self.routes.1.get_or_init(|| Route { api: API, ..route });
                Ok(())
            }
        }
    }

    /// `None` once the source has been dropped.
    fn reconnect(&self) -> Option<Connection> {
        loop {
            let deadline = Deadline::after(PAUSE);
            while !self.patience.is_stopped() && deadline.pause(POLL) {}
            if self.patience.is_stopped() {
                return None;
            }
            match Connection::open(&self.address, &self.device, &self.patience) {
                Ok(connection) => return Some(connection),
                Err(error) => log::debug!("{error}"),
            }
        }
    }
}

/// Whether connecting again may mend it, as it cannot a lost GPU.
fn is_of_network(error: &crate::Error) -> bool {
    error.code() == crate::ErrorCode::Driver
}

struct Running {
    /// The outlet goes first, since its end wakes a thread that waits for room.
    ends: Threaded<(Outlet, Worker)>,
    routes: Routes,
}

impl Backend for Running {
    fn take(&mut self, pick: Pick, deadline: Deadline) -> Result<Option<Captured>> {
        let (outlet, _) = self.ends.get_mut("source")?;
        outlet.take(pick, deadline)
    }

    fn route(&self) -> &Route {
        self.routes.1.get().unwrap_or(&self.routes.0)
    }

    fn stop(&self) {
        if let Some((_, worker)) = self.ends.get() {
            worker.patience.stop();
        }
    }
}

struct Worker {
    patience: Arc<Patience>,
    thread: JoinHandle<()>,
}

impl Drop for Worker {
    /// Waits for the thread, so that the connection is closed. One that is stuck looking up a name is left behind.
    fn drop(&mut self) {
        self.patience.stop();
        let deadline = Deadline::after(Duration::from_secs(2));
        while !self.thread.is_finished() && deadline.pause(POLL) {}
    }
}
