//! Feeds: a source for the buffers of any camera's SDK

use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use gpuframe::{Captured, Feed};

use crate::frame::snapshot;
use crate::prelude::*;
use crate::source::gf_source;
use crate::status::{called_back, error_of};

/// The giving end of a source. Uploads overlap the work on earlier frames. Releasing it ends the source,
/// once the waiting frames are taken.
pub struct gf_feed(RwLock<Option<Feed>>);

objects!(gf_feed);

fn ended<T>() -> Result<T> {
    fail!(Closed, "the feed was ended; make another")
}

impl gf_feed {
    fn with(&self, work: impl FnOnce(&Feed) -> Result<()>) -> Result<()> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).as_ref().map_or_else(ended, work)
    }
}

/// Writes `len` bytes at `data`, and gives `GF_OK`. It must not pin or end the feed.
pub type gf_fill_fn =
    Option<unsafe extern "C" fn(user: *mut c_void, data: *mut c_void, len: usize) -> gf_status>;

impl In<u64> {
    pub(crate) fn time(self) -> Result<Option<Duration>> {
        Ok(self.optional("timestamp")?.map(Duration::from_nanos))
    }
}

/// A feed and its source, with frames on `device`. Up to `depth` frames wait there; a further one pushes
/// out the oldest. `source` is yours to release too, and NULL after a failure.
#[unsafe(no_mangle)]
pub extern "C" fn gf_feed_new(
    device: Handle<gf_device>,
    depth: usize,
    source: Out<Handle<gf_source>>,
    out: Out<Handle<gf_feed>>,
) -> gf_status {
    call(|| {
        out.fill(|| {
            let mut feed = None;
            source.fill(|| {
                let ends = Feed::new(&**device.get()?, depth)?;
                feed = Some(ends.0);
                Ok(gf_source::of(ends.1))
            })?;
            Ok(Handle::new(gf_feed(RwLock::new(feed))))
        })
    })
}

/// Copies a host frame, and is done with its memory on return. A NULL `timestamp` is now.
#[unsafe(no_mangle)]
pub extern "C" fn gf_feed_push(
    feed: Handle<gf_feed>,
    frame: Handle<gf_frame>,
    timestamp: In<u64>,
) -> gf_status {
    call(|| feed.get()?.with(|feed| feed.push(&frame.get()?.read()?.frame(), timestamp.time()?)))
}

/// Lends `fill` a pinned buffer of `desc` to write, and uploads that: one copy fewer than `gf_feed_push`.
#[unsafe(no_mangle)]
pub extern "C" fn gf_feed_push_with(
    feed: Handle<gf_feed>,
    desc: In<gf_frame_desc>,
    timestamp: In<u64>,
    fill: gf_fill_fn,
    user: *mut c_void,
) -> gf_status {
    call(|| {
        let Some(fill) = fill else { fail!(InvalidArgument, "`fill` is NULL; give a function") };
        let fill = |bytes: &mut [u8]| {
            // SAFETY: the caller gave the function with `user`, and it keeps within the buffer.
            called_back(unsafe { fill(user, bytes.as_mut_ptr().cast(), bytes.len()) })
        };
        feed.get()?.with(|feed| feed.push_with(desc.desc()?, timestamp.time()?, fill))
    })
}

/// Pins one of an SDK's own buffers, which stays allocated until the feed is released. A frame in it is
/// then pushed with no copy on the host.
#[unsafe(no_mangle)]
pub extern "C" fn gf_feed_pin(feed: Handle<gf_feed>, data: *const c_void, len: usize) -> gf_status {
    call(|| match &mut *feed.get()?.0.write().unwrap_or_else(PoisonError::into_inner) {
        // SAFETY: the caller's promise.
        Some(feed) => unsafe { feed.pin(data.cast(), len) },
        None => ended(),
    })
}

/// Passes on a frame that is on the device already. A source's, or an adopted one, goes with no
/// copy, and keeps its time if `timestamp` is NULL. A crop, or an image that you could change, is copied.
#[unsafe(no_mangle)]
pub extern "C" fn gf_feed_forward(
    feed: Handle<gf_feed>,
    frame: Handle<gf_frame>,
    timestamp: In<u64>,
) -> gf_status {
    call(|| {
        let held = frame.get()?;
        let reading = held.read()?;
        let view = reading.frame();
        let is_whole = |it: &&Captured| {
            (it.frame().desc(), it.frame().stored_rect()) == (view.desc(), view.stored_rect())
        };
        let captured = match held.owner::<Captured>().filter(is_whole) {
            Some(captured) => captured.clone(),
            None => snapshot(&view)?.into(),
        };
        let time = timestamp.time()?.or(held.owner::<Captured>().map(Captured::timestamp));
        feed.get()?.with(|feed| feed.forward(time.into_iter().fold(captured, Captured::at)))
    })
}

/// Ends the source with this error, such as your SDK's report of an unplugged camera.
#[unsafe(no_mangle)]
pub extern "C" fn gf_feed_end(
    feed: Handle<gf_feed>,
    status: gf_status,
    message: Text,
) -> gf_status {
    call(|| {
        let error = error_of(status, message.get("message")?);
        let own = feed.get()?.0.write().unwrap_or_else(PoisonError::into_inner).take();
        own.map_or_else(ended, |feed| {
            feed.end(error);
            Ok(())
        })
    })
}
