//! Several sources, matched by timestamp.

mod member;

use std::fmt;
use std::time::{Duration, Instant};

use member::{Member, Pace};

use super::clock::{Deadline, TimeSlice};
use super::{FrameSet, Pick, Source};
use crate::error::{during, ensure, error};
use crate::format::check_batch;
use crate::{Error, ErrorCode, Result};

/// Sources have no wait in common, so they are asked this often.
const POLL: Duration = Duration::from_micros(200);

/// Sources on one device that give a [`FrameSet`] at a time: one frame each, taken together.
///
/// A frame that has no partners within the tolerance is dropped. A source that fails, or that keeps
/// the others waiting past the [patience](Self::patience), is reported in each set and no longer
/// waited for; it rejoins with its next good frame. A still screen gives its last frame again, but
/// a set needs one new frame: a rig of only still screens times out.
///
/// ```
/// use std::time::Duration;
/// use gpuframe::{Device, Feed, Format, Frame, FrameDesc, Rig, TensorSpec};
///
/// let [(left, a), (right, b)] = [Feed::new(&Device::cpu(), 4)?, Feed::new(&Device::cpu(), 4)?];
/// let mut rig = Rig::new([a, b], Duration::from_millis(5))?;
/// let frame = Frame::from_host(&[0u8; 64 * 48], FrameDesc::new(Format::Gray8, 64, 48))?;
/// left.push(&frame, Duration::from_millis(100))?;
/// right.push(&frame, Duration::from_millis(102))?;
///
/// let batch = rig.next(Duration::from_secs(1))?.to_tensor(&TensorSpec::letterbox(32, 32))?;
/// assert_eq!(batch.shape(), [2, 3, 32, 32]);
/// # Ok::<(), gpuframe::Error>(())
/// ```
pub struct Rig {
    members: Vec<Member>,
    tolerance: Duration,
    patience: Duration,
    pace: Pace,
    timed_out: Instant,
    /// The closest miss since the last set. It is kept here, since one wait may be made of many calls.
    nearest: Option<Duration>,
}

/// Refuses sources that cannot make a rig.
pub fn check_rig<'a>(sources: impl ExactSizeIterator<Item = &'a Source>) -> Result<()> {
    ensure!(
        sources.len() > 0,
        InvalidArgument,
        "a rig of 0 sources gives nothing; give at least one"
    );
    check_batch(sources.len())?;
    let mut first = None;
    for (index, own) in sources.map(Source::device).enumerate() {
        let first = *first.get_or_insert(own);
        ensure!(
            first == own,
            WrongDevice,
            "source 0 is on {first}, and source {index} on {own}; open them all on one device"
        );
    }
    Ok(())
}

impl Rig {
    /// The timestamps of a set are at most `tolerance` apart. Cameras that run freely need a frame's
    /// whole period; those with a common trigger, less than half of one.
    pub fn new(sources: impl IntoIterator<Item = Source>, tolerance: Duration) -> Result<Self> {
        during("Rig::new", || {
            let members: Vec<_> = sources
                .into_iter()
                .enumerate()
                .map(|(index, source)| Member::new(index, source))
                .collect();
            check_rig(members.iter().map(|member| &member.source))?;
            Ok(Self {
                members,
                tolerance,
                patience: Duration::from_millis(250),
                pace: Pace::start(),
                timed_out: Instant::now(),
                nearest: None,
            })
        })
    }

    /// Sets how long a silent source may keep the others waiting: 250 ms unless told. Keep it above a
    /// frame's period.
    #[must_use]
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience;
        self
    }

    /// The oldest set, waiting up to `timeout` for one. After a timeout, no frame is lost.
    pub fn next(&mut self, timeout: Duration) -> Result<FrameSet> {
        self.take(Pick::Oldest, TimeSlice::whole(timeout))
    }

    /// As [`next`](Self::next), but starting from each source's newest frame. A set that a recent call
    /// left unfinished is finished first, so that a source which runs late can catch up.
    pub fn latest(&mut self, timeout: Duration) -> Result<FrameSet> {
        self.take(Pick::Newest, TimeSlice::whole(timeout))
    }

    pub(crate) fn take(&mut self, pick: Pick, slice: TimeSlice) -> Result<FrameSet> {
        if pick == Pick::Oldest {
            return during("Rig::next", || self.wait(slice));
        }
        let is_begun = self.members.iter().any(|member| member.head.is_some());
        if !is_begun || self.timed_out.elapsed() > self.patience {
            self.poll(Pick::Newest);
        }
        during("Rig::latest", || self.wait(slice))
    }

    /// The sources, in the order given, for their routes and counts of dropped frames.
    pub fn sources(&self) -> impl ExactSizeIterator<Item = &Source> {
        self.members.iter().map(|member| &member.source)
    }

    fn wait(&mut self, slice: TimeSlice) -> Result<FrameSet> {
        let deadline = Deadline::after(slice.length);
        let mut rounds = 0;
        loop {
            let any_came = self.poll(Pick::Oldest);
            self.nearest = self.nearest.into_iter().chain(self.drop_unmatched()).min();
            rounds += 1;
            // Frames that are queued already are looked at even with no time left, but not for ever.
            let may_have_more = any_came && self.members.iter().any(|member| member.head.is_none());
            if may_have_more && (rounds < crate::MAX_BATCH || !deadline.left().is_zero()) {
                continue;
            }
            self.lose_patience();
            match self.newest() {
                Some(newest) if !self.members.iter().any(Member::is_awaited) => {
                    self.pace = Pace(newest, Instant::now());
                    self.nearest = None;
                    return Ok(FrameSet::new(self.members.iter_mut().map(Member::give).collect()));
                }
                Some(_) => {}
                None => self.check_alive()?,
            }
            if !deadline.pause(POLL) {
                self.timed_out = Instant::now();
                return Err(self.explain(slice.timeout));
            }
        }
    }

    /// Asks those without a frame for their oldest, or all for their newest. Says whether any gave one.
    fn poll(&mut self, pick: Pick) -> bool {
        let (pace, patience) = (self.pace, self.patience);
        let is_leaderless = self.members.iter().all(|member| member.trouble.is_some());
        let asked =
            self.members.iter_mut().filter(|member| pick == Pick::Newest || member.head.is_none());
        asked.fold(false, |any, member| {
            any | member.poll(pick, |time| is_leaderless || pace.error(time) <= patience)
        })
    }

    fn newest(&self) -> Option<Duration> {
        self.members.iter().filter_map(Member::time).max()
    }

    /// Drops the frames that are too old for the newest; gives how far the oldest of them was from it.
    fn drop_unmatched(&mut self) -> Option<Duration> {
        let newest = self.newest()?;
        let mut widest = None;
        for member in &mut self.members {
            match member.time().map(|own| newest - own) {
                Some(apart) if apart > self.tolerance => {
                    widest = widest.max(Some(apart));
                    member.drop_head();
                }
                Some(_) => (member.awaited, member.missed) = (None, None),
                None => {}
            }
        }
        widest
    }

    /// Stops waiting for whoever has held the set up too long: a silent source, one whose frames are all
    /// too old, or those whose frames are so far ahead that no other can match them.
    fn lose_patience(&mut self) {
        let (Some(newest), pace, patience) = (self.newest(), self.pace, self.patience) else {
            return;
        };
        let astray = |index: usize, how: &str| {
            error!(
                Timeout,
                "the timestamps of source {index} stayed {how} the others' for {patience:?}; check that they share a clock"
            )
        };
        let mut are_heads_astray = false;
        for (index, member) in self.members.iter_mut().enumerate().filter(|it| it.1.is_awaited()) {
            if member.awaited.get_or_insert_with(Instant::now).elapsed() < patience {
                continue;
            }
            match member.missed {
                Some(own) if pace.error(own) < pace.error(newest) => are_heads_astray = true,
                Some(_) => {
                    member.leave_out(astray(index, "behind"));
                    member.is_astray = true;
                }
                None => {
                    member.leave_out(error!(
                        Timeout,
                        "source {index} has stalled: it kept the others waiting for {patience:?}; check the camera"
                    ))
                }
            }
        }
        for (index, member) in self.members.iter_mut().enumerate().filter(|_| are_heads_astray) {
            if member.head.is_some() {
                member.drop_head();
                member.leave_out(astray(index, "ahead of"));
                member.is_astray = true;
            }
            member.awaited = None;
        }
    }

    /// An error once every source has ended. It is the end of the stream only if none has failed.
    fn check_alive(&self) -> Result<()> {
        let ends = self.members.iter().map(|member| {
            member.trouble.as_ref().filter(|trouble| trouble.code() != ErrorCode::Timeout)
        });
        let Some(ends) = ends.collect::<Option<Vec<_>>>() else { return Ok(()) };
        let failure = ends.iter().find(|end| end.code() != ErrorCode::EndOfStream);
        Err(Error::clone(failure.unwrap_or(&ends[0])))
    }

    fn explain(&self, timeout: Duration) -> Error {
        let silent: Vec<_> =
            (0..self.members.len()).filter(|&index| self.members[index].head.is_none()).collect();
        match self.nearest {
            Some(apart) => error!(
                Timeout,
                "no set came in {timeout:?}: sources {silent:?} have no frame for it, those since the last set were at best {apart:?} apart, and the tolerance is {:?}; widen it, or check that the timestamps share a clock",
                self.tolerance
            ),
            None => error!(
                Timeout,
                "no set came in {timeout:?}: sources {silent:?} gave no frame; wait longer, or check them"
            ),
        }
    }
}

impl Drop for Rig {
    /// FFmpeg 9 may take half a second to close a camera, so all begin before any is waited for.
    fn drop(&mut self) {
        self.sources().for_each(|source| source.backend.stop());
    }
}

impl fmt::Debug for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rig({} sources within {:?})", self.members.len(), self.tolerance)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::source::clock::Deadline;
    use crate::source::{Backend, Captured, route};
    use crate::{Cost, Device, Route};

    struct Witness(Sender<&'static str>, Route);

    impl Backend for Witness {
        fn take(&mut self, _: Pick, _: Deadline) -> Result<Option<Captured>> {
            Ok(None)
        }

        fn route(&self) -> &Route {
            &self.1
        }

        fn stop(&self) {
            self.0.send("stopped").unwrap();
        }
    }

    impl Drop for Witness {
        fn drop(&mut self) {
            self.0.send("dropped").unwrap();
        }
    }

    #[test]
    fn every_source_begins_to_close_before_any_is_waited_for() {
        let (events, seen) = channel();
        let own = || route("a test", &Device::cpu(), Cost::default(), Vec::new());
        let sources = [(); 2].map(|()| Source::new(Witness(events.clone(), own())));
        drop(Rig::new(sources, Duration::from_millis(1)).unwrap());
        let order: Vec<_> = seen.try_iter().collect();
        assert_eq!(order, ["stopped", "stopped", "dropped", "dropped"]);
    }
}
