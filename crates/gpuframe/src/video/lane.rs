//! One NVDEC decoder's way through a file. Several lanes can work on one file at a time, each from its own key frame.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use super::bitstream::Payload;
use super::delivery::Decoded;
use super::index::Index;
use super::packets::Packets;
use crate::device::nvdec::{Codec, Decoder, Engines, Failure, NO_START, Outcome, Surface, decline};
use crate::error::lock;
use crate::{Device, FrameDesc, Image};

/// A lane reads about this much at a time, since another may move the file's position meanwhile.
const READ_BYTES: usize = 8 << 20;

/// What the lanes of one file share.
pub(super) struct Clip {
    pub packets: Arc<Mutex<Packets>>,
    pub index: Arc<Index>,
    pub headers: Vec<u8>,
    /// The first frame as FFmpeg decodes it.
    pub look: FrameDesc,
    pub device: Device,
    pub codec: Codec,
    pub engines: Engines,
}

pub(super) struct Lane {
    decoder: Decoder,
    run: Option<Run>,
}

/// The decoding that has gone on since a seek.
struct Run {
    key: usize,
    /// The packet to send next.
    packet: usize,
    /// Copies of the frames that were decoded before the last one that was wanted, but are shown after it.
    later: BTreeMap<usize, Image>,
}

impl Clip {
    /// Reads from the packet `from` towards `to`. It leaves out the pictures before the last of `wanted` that are neither
    /// among those nor referred to.
    fn read(&self, from: usize, to: usize, wanted: &[usize]) -> Outcome<VecDeque<Option<Payload>>> {
        let packets = &mut *lock(&self.packets);
        let mut payloads = VecDeque::new();
        let mut bytes = 0;
        for number in from..=to {
            packets.read(&self.index, number)?;
            let is_passed = |frame| wanted.binary_search(&frame).is_err_and(|at| at < wanted.len());
            let is_unwanted = self.index.packets[number].frame.is_some_and(is_passed);
            if is_unwanted && self.index.is_whole_frame(number) && packets.is_disposable() {
                payloads.push_back(None);
                continue;
            }
            if self.index.damaged.contains(&number) {
                return Err(Failure::Damaged);
            }
            let payload = packets.syntax.payload(packets.input.packet.bytes())?;
            bytes += payload.len();
            payloads.push_back(Some(payload));
            if bytes > READ_BYTES {
                break;
            }
        }
        Ok(payloads)
    }
}

impl Lane {
    pub fn new(clip: &Clip) -> Self {
        Self { decoder: Decoder::new(&clip.device, clip.codec, false), run: None }
    }

    /// Whether going on to these frames is at least as quick as seeking. They are in order.
    pub fn leads_to(&self, wanted: &[usize], index: &Index) -> bool {
        self.run.as_ref().is_some_and(|run| {
            let is_ahead =
                |frame: &usize| index.frames[*frame] >= run.packet || run.later.contains_key(frame);
            (run.key..=run.packet).contains(&index.key_for(wanted[0]))
                && wanted.iter().all(is_ahead)
        })
    }

    /// Gives `sink` each of these frames, which are in order and all differ, as it is decoded. Those that it has been
    /// given are sound, even if this then fails.
    pub fn visit(
        &mut self,
        clip: &Clip,
        wanted: &[usize],
        sink: &mut dyn FnMut(usize, Decoded) -> Outcome,
    ) -> Outcome {
        let goes_on = self.leads_to(wanted, &clip.index);
        let mut run = match self.run.take().filter(|_| goes_on) {
            Some(run) => run,
            None => {
                self.decoder.restart(&clip.headers)?;
                let key = clip.index.key_for(wanted[0]);
                Run { key, packet: key, later: BTreeMap::new() }
            }
        };
        let outcome = self.advance(clip, &mut run, wanted, sink);
        match outcome {
            Ok(()) => self.run = Some(run),
            Err(Failure::Other(_)) => {}
            Err(_) => self.decoder.discard(),
        }
        outcome
    }

    fn advance(
        &mut self,
        clip: &Clip,
        run: &mut Run,
        wanted: &[usize],
        sink: &mut dyn FnMut(usize, Decoded) -> Outcome,
    ) -> Outcome {
        let (index, key) = (&*clip.index, run.key);
        let last_frame = wanted[wanted.len() - 1];
        let mut missing = wanted.len();
        let mut give = |frame, decoded: Decoded| {
            if wanted.binary_search(&frame).is_err() {
                return Ok(());
            }
            missing -= 1;
            sink(frame, decoded)
        };
        let later = run.later.split_off(&(last_frame + 1));
        for (frame, image) in std::mem::replace(&mut run.later, later) {
            give(frame, Decoded::Kept(image))?;
        }
        let mut last_tag = None;
        let mut take = |surface: &Surface| {
            if index.leads(surface.tag, key) {
                return Ok(());
            }
            let is_second_of_packet = last_tag.replace(surface.tag) == Some(surface.tag);
            if surface.is_damaged || is_second_of_packet {
                return Err(Failure::Damaged);
            }
            let Some(frame) = index.packets[surface.tag].frame else { return Ok(()) };
            let decoded = Decoded::of_surface(surface, &clip.look)?;
            if frame > last_frame {
                run.later.insert(frame, decoded.keep()?);
                return Ok(());
            }
            give(frame, decoded)
        };
        let last = wanted.iter().map(|&frame| index.frames[frame]).max().unwrap_or(0);
        let mut payloads = VecDeque::new();
        while run.packet <= last
            || (self.decoder.awaits_field() && run.packet < index.packets.len())
        {
            let number = run.packet;
            if payloads.is_empty() {
                payloads = clip.read(number, last.max(number), wanted)?;
            }
            run.packet += 1;
            let Some(payload) = payloads.pop_front().flatten() else { continue };
            // With intra refresh, a key frame is made from other frames. On a GPU, starting there looks like damage.
            if number == key && payload.is_predicted {
                decline!("{NO_START}");
            }
            let mut has_picture = false;
            for picture in payload.pictures() {
                has_picture |= self.decoder.decode(picture, number, &mut take)?;
            }
            // The parser passes over what it cannot read, and later frames may have been made from that.
            let is_only_a_reference = clip.codec == Codec::Vp8 && !index.is_shown(number);
            if !has_picture && !is_only_a_reference && !index.leads(number, key) {
                return Err(Failure::Damaged);
            }
        }
        self.decoder.drain(&mut take)?;
        if missing == 0 { Ok(()) } else { Err(Failure::Damaged) }
    }
}
