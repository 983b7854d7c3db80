//! A file's frames from NVDEC: one at a time, a list of them on several engines at once, or all in order.

use std::sync::{Arc, Mutex};

use super::ahead::Ahead;
use super::delivery::Sink;
use super::lane::{Clip, Lane};
use super::reader::Reader;
use crate::device::nvdec::{self, Codec, Engines, Kind, Outcome, decline};
use crate::error::{bail, lock};
use crate::{Device, Format, FrameDesc, Image, Result};

/// After this many frames in a row, more are expected.
const STREAK: usize = 2;

pub(super) struct Hardware {
    clip: Arc<Clip>,
    format: Format,
    /// The one that did the last work, and may be able to go on from there.
    lane: Option<Lane>,
    ahead: Option<Ahead>,
    /// The frame after the last that was taken, and how many in a row came before it.
    streak: (usize, usize),
}

pub(crate) fn gpu_codecs(device: &Device) -> Result<Vec<String>> {
    let Some(gpu) = device.gpu() else { bail!(WrongDevice, "the CPU has no NVDEC; give a GPU") };
    match nvdec::describe(gpu) {
        Ok(lines) if lines.is_empty() => bail!(Unavailable, "this GPU has no decoding engine"),
        Ok(lines) => Ok(lines),
        Err(failure) => bail!(Unavailable, "{}", failure.into_reason()?),
    }
}

impl Hardware {
    /// `look` is the first frame as FFmpeg decodes it.
    pub fn new(reader: &Reader, look: FrameDesc, device: &Device) -> Outcome<Self> {
        let gpu = device.gpu().expect("NVDEC is on a GPU");
        let codec = Codec::named(reader.index.track.codec)?;
        let kind = Kind::new(codec, look.format)?;
        let engines = Engines::new(gpu, kind)?;
        kind.check_size(gpu, (look.width, look.height))?;
        if reader.index.has_new_headers {
            decline!("the container replaces its parameter sets");
        }
        lock(&reader.packets).syntax.check_margins()?;
        let clip = Clip {
            packets: reader.packets.clone(),
            index: reader.index.clone(),
            headers: lock(&reader.packets).syntax.headers.clone(),
            look,
            device: device.clone(),
            codec,
            engines,
        };
        Ok(Self {
            clip: Arc::new(clip),
            format: kind.format(),
            lane: None,
            ahead: None,
            streak: (0, 0),
        })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn frame(&mut self, frame: usize) -> Outcome<Image> {
        // It refuses a forked child, which lacks our threads.
        drop(self.clip.device.enter()?);
        let streak = if frame == self.streak.0 { self.streak.1 } else { 0 };
        self.streak = (frame + 1, streak + 1);
        self.ahead.take_if(|ahead| !ahead.covers(frame));
        if self.ahead.is_none() && streak >= STREAK {
            self.ahead = Some(Ahead::new(&self.clip, self.lane.take(), frame));
        }
        if let Some(ahead) = &mut self.ahead {
            let image = ahead.take(frame);
            if image.is_err() || frame + 1 == self.clip.index.frames.len() {
                self.ahead = None;
            }
            return image;
        }
        let image = Mutex::new(None);
        self.visit(&[frame], &|_, decoded| {
            *lock(&image) = Some(decoded.keep()?);
            Ok(())
        })?;
        Ok(lock(&image).take().expect("a visit gives every frame"))
    }

    /// Gives `sink` each of these frames, which are in order and all differ. Each idle engine takes a GOP.
    pub fn visit(&mut self, wanted: &[usize], sink: &Sink) -> Outcome {
        drop(self.clip.device.enter()?);
        self.ahead = None;
        let clip = &*self.clip;
        let gops = wanted.chunk_by(|&a, &b| clip.index.key_for(a) == clip.index.key_for(b));
        let gops: Vec<_> = gops.collect();
        let unclaimed = Mutex::new(gops[1..].iter().copied());
        let claim = || lock(&unclaimed).next();
        let last_lane = Mutex::new(None);
        let work = |mut lane: Lane, first: &[usize]| -> Outcome {
            let mut next = Some(first);
            while let Some(gop) = next {
                let outcome =
                    lane.visit(clip, gop, &mut |frame, decoded| Ok(sink(frame, decoded)?));
                // The other lanes are left nothing more to begin.
                outcome.inspect_err(|_| lock(&unclaimed).by_ref().for_each(drop))?;
                if gop.last() == wanted.last() {
                    *lock(&last_lane) = Some(lane);
                    break;
                }
                next = claim();
            }
            Ok(())
        };
        let own = self.lane.take().unwrap_or_else(|| Lane::new(clip));
        let outcome = std::thread::scope(|scope| {
            let turn = clip.engines.turn();
            let spare_turns = gops[1..].iter().map_while(|_| clip.engines.spare_turn());
            // The GOPs of a thread that does not start are left to the others.
            let start = |turn| {
                let help = move || {
                    let _turn = turn;
                    claim().map_or(Ok(()), |gop| work(Lane::new(clip), gop))
                };
                std::thread::Builder::new()
                    .name("gpuframe video".into())
                    .spawn_scoped(scope, help)
                    .ok()
            };
            let helpers: Vec<_> =
                spare_turns.take(clip.engines.count - 1).map_while(start).collect();
            let outcome = work(own, gops[0]);
            drop(turn);
            let ended = helpers.into_iter().map(|helper| helper.join());
            ended
                .map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .fold(outcome, Result::and)
        });
        self.lane = lock(&last_lane).take();
        outcome
    }
}
