//! A stream's frames from NVDEC, each as soon as it may be shown.

use super::bitstream::Syntax;
use super::connection::Arrival;
use super::delivery::{Decoded, Delivery};
use crate::device::nvdec::{Codec, Decoder, Engines, Failure, Kind, Outcome, Surface, decline};
use crate::ffmpeg::{self, Input, Threads};
use crate::{Device, Format, FrameDesc, Image, Result};

/// FFmpeg takes over once this many GOPs in a row seem damaged, since it may be only NVDEC that finds them so.
const MOST_FAILURES: u32 = 3;
/// No stream holds back more pictures than this.
const MOST_HELD: usize = 32;

type Take<'a> = &'a mut dyn FnMut(Arrival) -> Result<()>;

pub(super) struct Live {
    decoder: Decoder,
    codec: Codec,
    syntax: Syntax,
    device: Device,
    shown: String,
    /// The first frame as FFmpeg decodes it.
    look: Option<FrameDesc>,
    /// Whether frames wait for the parser to show them. It holds several back unless a stream tells it not to, which
    /// many cameras do not, so it is heeded only if frames are known or seen to come out of order.
    is_reordered: bool,
    last_time: Option<i64>,
    count: usize,
    /// The frames that wait, with their packets' numbers.
    held: Vec<(usize, Image)>,
    /// Since a GOP was last decoded to its end.
    failures: u32,
}

impl Live {
    pub fn new(input: &Input, device: &Device, shown: &str) -> Outcome<Self> {
        let codec = Codec::named(input.track.codec)?;
        // A GPU that has a codec at all has this kind of it.
        Engines::new(device.gpu().expect("NVDEC is on a GPU"), Kind::new(codec, Format::I420)?)?;
        Ok(Self {
            decoder: Decoder::new(device, codec, true),
            codec,
            syntax: Syntax::new(input.track.codec, input.extradata()),
            device: device.clone(),
            shown: shown.into(),
            look: None,
            is_reordered: codec.reorders() && (input.track.reorders || input.has_duration()),
            last_time: None,
            count: 0,
            held: Vec::new(),
            failures: 0,
        })
    }

    pub fn keeps_failing(&self) -> bool {
        self.failures >= MOST_FAILURES
    }

    /// Has FFmpeg decode the first key frame, to learn the tags that NVDEC does not give, and whether frames are reordered.
    fn probe(&mut self, input: &mut Input, delivery: &mut Delivery) -> Outcome<FrameDesc> {
        let mut decoder = ffmpeg::Decoder::new(input, Threads::One, &self.shown)?;
        let mut first = None;
        decoder.decode(Some((&mut input.packet, 0)), |picture| first = Some(picture))?;
        if first.is_none() {
            self.is_reordered = self.codec.reorders();
            decoder.decode(None, |picture| first = Some(picture))?;
        }
        let Some(picture) = first else {
            decline!("the stream's key frames are not whole pictures")
        };
        let look = delivery.describe(&picture)?.orientation(input.track.orientation);
        let gpu = self.device.gpu().expect("NVDEC is on a GPU");
        Kind::new(self.codec, look.format)?.check_size(gpu, (look.width, look.height))?;
        Ok(*self.look.insert(look))
    }

    /// Decodes the packet that was just read. At a start, it is a key frame.
    pub fn decode(
        &mut self,
        input: &mut Input,
        delivery: &mut Delivery,
        is_start: bool,
        take: Take,
    ) -> Outcome {
        if !is_start && input.packet.is_key() {
            self.failures = 0;
        }
        let outcome = self.decode_packet(input, delivery, is_start, take);
        self.failures += u32::from(outcome.is_err());
        outcome
    }

    fn decode_packet(
        &mut self,
        input: &mut Input,
        delivery: &mut Delivery,
        is_start: bool,
        take: Take,
    ) -> Outcome {
        let packet = &input.packet;
        let (time, is_hidden, is_key) = (packet.pts(), packet.is_hidden(), packet.is_key());
        if packet.has_new_headers() {
            decline!("the stream replaces its parameter sets");
        }
        let payload = self.syntax.payload(packet.bytes())?;
        let look = match self.look {
            Some(look) => look,
            None => self.probe(input, delivery)?,
        };
        if is_start {
            self.held.drain(..).try_for_each(|_| take(Arrival::Loss))?;
            self.decoder.restart(&self.syntax.headers)?;
        }
        let last_time = std::mem::replace(&mut self.last_time, time);
        let may_be_early = self.codec.reorders() && !self.is_reordered && !is_key;
        // A frame that comes after one that follows it is too late to be given.
        let is_late = may_be_early && time.is_some() && time < last_time;
        self.is_reordered |= is_late || (may_be_early && time.is_none());
        self.count += 1;
        let mut keep = |surface: &Surface| {
            if surface.is_damaged {
                return Err(Failure::Damaged);
            }
            if !is_hidden && !is_late {
                self.held.push((surface.tag, Decoded::of_surface(surface, &look)?.keep()?));
            }
            Ok(())
        };
        let mut has_picture = false;
        for picture in payload.pictures() {
            has_picture |= self.decoder.decode(picture, self.count, &mut keep)?;
        }
        // VP8 has packets that are only references.
        if (!has_picture && self.codec != Codec::Vp8) || self.held.len() > MOST_HELD {
            return Err(Failure::Damaged);
        }
        if is_late {
            take(Arrival::Loss)?;
        }
        self.show(take)
    }

    /// Gives the last frames.
    pub fn end(&mut self, take: Take) -> Outcome {
        self.decoder.end()?;
        self.show(take)
    }

    fn show(&mut self, take: Take) -> Outcome {
        for tag in self.decoder.shown().filter(|_| self.is_reordered) {
            if let Some(at) = self.held.iter().position(|it| it.0 == tag) {
                take(Arrival::Frame(self.held.remove(at).1))?;
            }
        }
        if !self.is_reordered {
            self.held.drain(..).try_for_each(|it| take(Arrival::Frame(it.1)))?;
        }
        Ok(())
    }
}
