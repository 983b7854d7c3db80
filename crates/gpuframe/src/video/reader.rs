//! Decoding any one frame on the CPU exactly, and knowing that it is sound.
//!
//! A frame may be made from any packet between its key frame and itself, and some of those are shown after it.
//! So it is held back until they have all given sound pictures.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};

use super::index::{Index, MOST_REORDERED};
use super::packets::Packets;
use crate::error::{bail, lock};
use crate::ffmpeg::{Decoder, Picture, Threads};
use crate::sys::Process;
use crate::{Color, Result};

pub(super) struct Reader {
    /// How errors show the file.
    pub name: String,
    /// These two are shared with the threads that feed NVDEC.
    pub packets: Arc<Mutex<Packets>>,
    pub index: Arc<Index>,
    decoder: Option<Decoder>,
    /// Many, until damage has to be pinned on one packet.
    threads: Threads,
    /// The first frame's tags, and whether the decoder has met others. It would give those to any untagged frame.
    color: Color,
    is_retagged: bool,
    process: Process,
    run: Option<Run>,
}

/// The decoding that has gone on since a seek.
struct Run {
    key: usize,
    /// The first frame that it gives. Pictures before that are ignored.
    first: usize,
    /// The packet to send next.
    packet: usize,
    /// The packet to stop before: the first that is damaged, or the end.
    stop: usize,
    /// The frame that is to come next.
    due: usize,
    /// Sound pictures with their frames' numbers, from the one last asked for.
    ready: VecDeque<(usize, Picture)>,
    /// The frames from `due` on that were not sent, since they are neither wanted nor referred to.
    skipped: BTreeSet<usize>,
}

enum Fault {
    /// This packet could not be decoded, or its picture is marked.
    Damaged(usize),
    /// This frame did not come.
    Missing(usize),
}

impl Run {
    /// Whether going on is at least as quick as seeking to `key`.
    fn leads_to(&self, frame: usize, key: usize, index: &Index) -> bool {
        let earliest = self.ready.front().map_or(self.due, |it| it.0);
        (self.key..=self.packet).contains(&key)
            && frame >= earliest
            && index.frames[frame] < self.stop
    }

    /// Passes over the frames that will not come, since their packets are not sent.
    fn skip_unsent(&mut self, index: &Index) {
        let last = index.packets[self.stop - 1].horizon;
        while self.due <= last
            && (index.frames[self.due] >= self.stop || self.skipped.remove(&self.due))
        {
            self.due += 1;
        }
    }

    fn take(&mut self, picture: Picture, wanted: usize, index: &Index) -> Result<(), Fault> {
        let packet = picture.tag();
        let Some(entry) = index.packets.get(packet) else { return Ok(()) };
        if index.leads(packet, self.key) {
            return Ok(());
        }
        if picture.is_damaged() {
            return Err(Fault::Damaged(packet));
        }
        let Some(frame) = entry.frame else { return Ok(()) };
        if frame != self.due {
            return Err(Fault::Missing(self.due.min(frame)));
        }
        if frame >= wanted {
            self.ready.push_back((frame, picture));
        }
        self.due += 1;
        self.skip_unsent(index);
        Ok(())
    }
}

impl Reader {
    pub fn new(packets: Packets, index: Index, color: Color) -> Self {
        Self {
            name: packets.name.clone(),
            packets: Arc::new(Mutex::new(packets)),
            index: Arc::new(index),
            decoder: None,
            threads: Threads::Many,
            color,
            is_retagged: false,
            process: Process::current(),
            run: None,
        }
    }

    pub fn picture(&mut self, frame: usize) -> Result<&Picture> {
        if self.process.is_parent() {
            // A forked child lacks the decoder's threads, one of which may have held a lock on its pictures.
            std::mem::forget(self.run.take());
            self.decoder = None;
            self.process = Process::current();
        }
        loop {
            let key = self.index.key_for(frame);
            self.check_sound(frame, key)?;
            let going = self.run.take().filter(|run| run.leads_to(frame, key, &self.index));
            let mut run = going.map_or_else(|| self.start(key), Ok)?;
            match self.advance(&mut run, frame)? {
                Ok(()) => return Ok(&self.run.insert(run).ready[0].1),
                Err(fault) => self.learn(fault, &run, frame),
            }
        }
    }

    fn check_sound(&self, frame: usize, key: usize) -> Result<()> {
        let Index { packets, frames, times, damaged, .. } = &*self.index;
        let Some(&packet) = damaged.range(key..=frames[frame]).next() else { return Ok(()) };
        let place = packets[packet].position.map(|byte| format!(" near byte {byte}"));
        let next_key =
            packets[frames[frame] + 1..].iter().filter(|it| it.is_key).find_map(|it| it.frame);
        let advice = match next_key {
            Some(next) => format!("go on from the next key frame, which is frame {next}"),
            None => "take only the frames before it".into(),
        };
        bail!(
            InvalidResource,
            "{} is damaged{}, which spoils frame {frame}, at {:.3} s; {advice}",
            self.name,
            place.unwrap_or_default(),
            times[frame].as_secs_f64()
        )
    }

    fn start(&mut self, key: usize) -> Result<Run> {
        if let Some(decoder) = &mut self.decoder {
            // Its threads may have met other tags in pictures that it has not given yet.
            decoder.decode(None, |picture| self.is_retagged |= picture.color() != self.color)?;
        }
        if std::mem::take(&mut self.is_retagged) {
            self.decoder = None;
        }
        match &mut self.decoder {
            Some(decoder) => decoder.reset(),
            None => {
                let Packets { input, name, .. } = &*lock(&self.packets);
                self.decoder = Some(Decoder::new(input, self.threads, name)?);
            }
        }
        let index = &self.index;
        let first = index.first_frame_from(key);
        let stop = index
            .damaged
            .range(key..)
            .next()
            .map_or(index.packets.len(), |&it| it.min(index.packets.len()));
        let (ready, skipped) = Default::default();
        let mut run = Run { key, first, packet: key, stop, due: first, ready, skipped };
        run.skip_unsent(index);
        Ok(run)
    }

    /// Decodes until `frame` is the first that is ready, and is known to be sound.
    fn advance(&mut self, run: &mut Run, frame: usize) -> Result<Result<(), Fault>> {
        let index = &self.index;
        let decoder = self.decoder.as_mut().expect("a run has a decoder");
        let packets = &mut *lock(&self.packets);
        run.ready.retain(|it| it.0 >= frame);
        while run.due <= index.packets[index.frames[frame]].horizon {
            let number = run.packet;
            if number > run.stop {
                return Ok(Err(Fault::Missing(run.due)));
            }
            run.packet += 1;
            if number < run.stop {
                packets.read(index, number)?;
                // While damage is looked for, every packet is decoded.
                let may_skip = self.threads == Threads::Many && index.is_whole_frame(number);
                let unwanted = index.packets[number].frame.filter(|&it| it < frame && may_skip);
                if let Some(unwanted) = unwanted.filter(|_| packets.is_disposable()) {
                    run.skipped.extend((unwanted >= run.due).then_some(unwanted));
                    run.skip_unsent(index);
                    continue;
                }
            }
            let packet = (number < run.stop).then_some((&mut packets.input.packet, number));
            let mut outcome = Ok(());
            let is_sound = decoder.decode(packet, |picture| {
                self.is_retagged |= picture.color() != self.color;
                if outcome.is_ok() {
                    outcome = run.take(picture, frame, index);
                }
            })?;
            let sent = number.min(run.stop - 1);
            let is_leading = index.packets[sent].frame.is_some_and(|it| it < run.first);
            let is_excused = is_leading && self.threads == Threads::One;
            if !is_sound && !is_excused {
                return Ok(Err(Fault::Damaged(sent)));
            }
            if outcome.is_err() {
                return Ok(outcome);
            }
        }
        Ok(Ok(()))
    }

    /// Changes something, so that the next try at `frame` goes otherwise.
    fn learn(&mut self, fault: Fault, run: &Run, frame: usize) {
        // Parameter sets and the like may have been spoilt too.
        self.decoder = None;
        let index = Arc::make_mut(&mut self.index);
        // Not all that a container calls a key frame is a place where decoding can start. Nor do old versions
        // of FFmpeg give all of a short open GOP that ends a file, if they start there.
        let blames_key = |missing: usize| {
            let is_near = index.frames[missing] <= run.key + MOST_REORDERED;
            run.key > index.first_key()
                && (missing == run.first || (is_near && run.packet > run.stop))
        };
        let packet = match fault {
            Fault::Missing(missing) if blames_key(missing) => {
                index.packets[run.key].is_key = false;
                return;
            }
            _ if self.threads == Threads::Many => {
                self.threads = Threads::One;
                return;
            }
            Fault::Missing(missing) => index.frames[missing],
            Fault::Damaged(packet) => packet,
        };
        if !index.damaged.insert(packet) {
            index.damaged.insert(index.frames[frame]);
        }
    }
}
