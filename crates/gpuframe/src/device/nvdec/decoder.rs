//! NVIDIA's parser, and what its callbacks do.
//!
//! Pictures are given in the order of their packets, and not in that of showing. Each has then been checked after all
//! that it was made from, and can be used at once, where it lies. The parser's timestamps are not used, since it sorts them.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::{c_int, c_uint, c_ulong, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;

use super::session::{Config, Session};
use super::sys::{
    self, DataPacket, DisplayInfo, ParserParams, PictureParams, VideoFormat, call, status,
};
use super::{Codec, Failure, Kind, Outcome, decline};
use crate::device::cuda::Gpu;
use crate::device::cuda::sys::Handle;
use crate::{Device, Format, Rect, Stream};

/// How many pictures the engine is given before the first is waited for, so that it is never idle.
const DEPTH: usize = 4;
/// The most that a session can have.
const MOST_SURFACES: usize = 32;

/// A stream's colour tags, numbered as in H.273.
#[derive(Clone, Copy)]
pub(crate) struct Signal {
    pub is_full_range: bool,
    pub primaries: u8,
    pub transfer: u8,
    pub matrix: u8,
}

/// A decoded picture. Until it is dropped, work on its stream may read it.
pub(crate) struct Surface<'a> {
    /// That of its packet.
    pub tag: usize,
    pub codec: Codec,
    pub is_damaged: bool,
    /// `None` for the codecs whose tags NVDEC does not pass on.
    pub signal: Option<Signal>,
    stream: &'a Stream,
    format: Format,
    visible: Rect,
    address: u64,
    pitch: usize,
    coded_rows: usize,
}

impl<'a> Surface<'a> {
    pub fn stream(&self) -> &'a Stream {
        self.stream
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn size(&self) -> (u32, u32) {
        self.visible.size()
    }

    /// The address of a plane's first visible sample, and its pitch.
    pub fn plane(&self, plane: usize) -> (u64, usize) {
        let (left, top) = self.format.plane_size(plane, self.visible.x, self.visible.y);
        let rows = plane * self.coded_rows.next_multiple_of(2) + top;
        (self.address + (rows * self.pitch + left) as u64, self.pitch)
    }
}

pub(crate) type Take<'a> = &'a mut dyn FnMut(&Surface) -> Outcome;

/// What the parser last said of the stream.
struct Sequence {
    session: Session,
    visible: Rect,
    signal: Signal,
}

/// A picture's surface, and its packet's tag.
type Slot = (c_int, usize);

struct State {
    device: Device,
    gpu: &'static Gpu,
    codec: Codec,
    is_live: bool,
    sequence: Option<Sequence>,
    /// That of the packet that is being parsed, and whether it has had a picture.
    tag: usize,
    has_picture: bool,
    /// Whether the session holds nothing that a picture could be made from.
    is_fresh: bool,
    /// Whether there has been a picture since the start.
    has_begun: bool,
    first_field: Option<Slot>,
    /// The pictures that have not been given yet, oldest first.
    pending: VecDeque<Slot>,
    /// That of each surface's picture.
    tags: [usize; MOST_SURFACES],
    shown: Vec<usize>,
}

impl State {
    /// Gives the oldest pictures, until only `left` are pending.
    fn give(&mut self, left: usize, take: Take) -> Outcome {
        while self.pending.len() > left {
            let (index, tag) = self.pending.pop_front().expect("it is not empty");
            let Sequence { session, visible, signal } = self.sequence()?;
            if self.is_live {
                session.sleep_until_decoded(index);
            }
            let mapping = session.map(index)?;
            take(&Surface {
                tag,
                codec: self.codec,
                is_damaged: session.is_damaged(index)?,
                signal: self.codec.reorders().then_some(*signal),
                stream: &session.stream,
                format: session.config.kind.format(),
                visible: *visible,
                address: mapping.address,
                pitch: mapping.pitch,
                coded_rows: session.config.size.1 as usize,
            })?;
        }
        Ok(())
    }

    fn sequence(&self) -> Outcome<&Sequence> {
        self.sequence.as_ref().ok_or(Failure::Damaged)
    }

    /// It gives the number of surfaces that the parser may use.
    fn on_sequence(&mut self, format: &VideoFormat, take: Take) -> Outcome<c_int> {
        self.give(0, take)?;
        let kind = Kind::of_stream(self.codec, format)?;
        let size = (format.coded_width, format.coded_height);
        kind.check_size(self.gpu, size)?;
        let [left, top, right, bottom] = format.display_area.map(|side| side as u32);
        let is_inside = left < right && top < bottom && right <= size.0 && bottom <= size.1;
        if !is_inside || (left | top) % 2 != 0 {
            decline!("NVDEC cannot crop this picture");
        }
        let needed = match format.min_decode_surfaces {
            0 => 20,
            count => usize::from(count),
        };
        let spare = if self.is_live { 1 } else { DEPTH };
        let config = Config { kind, size, surfaces: (needed + spare).min(MOST_SURFACES) as u32 };
        let session = match self.sequence.take().map(|it| it.session) {
            Some(session) if session.config.serves(&config) => session,
            other => {
                other.into_iter().for_each(Session::keep);
                self.is_fresh = true;
                Session::take(&self.device, config)?
            }
        };
        let VideoFormat { primaries, transfer, matrix, .. } = *format;
        let is_full_range = format.signal_flags & 8 != 0;
        self.sequence = Some(Sequence {
            session,
            visible: Rect::new(left, top, right - left, bottom - top),
            signal: Signal { is_full_range, primaries, transfer, matrix },
        });
        Ok(config.surfaces as c_int)
    }

    /// # Safety
    /// `params` is the parser's, during its callback.
    unsafe fn on_decode(&mut self, params: *mut PictureParams, take: Take) -> Outcome<c_int> {
        // SAFETY: the caller's promise.
        let PictureParams { index, is_field, is_second_field, is_intra, .. } = unsafe { *params };
        // The decoder needs that flag only for H.264 and HEVC. The other codecs' key frames are always whole.
        let is_key = !std::mem::replace(&mut self.has_begun, true) && !self.codec.reorders();
        if std::mem::take(&mut self.is_fresh) && is_intra == 0 && !is_key {
            decline!("{}", super::NO_START);
        }
        // The parser takes a surface for free once it has shown its picture. AV1's film grain writes a second one.
        let is_overwritten = |it: &Slot| it.0 == index || self.codec == Codec::Av1;
        if let Some(last) = self.pending.iter().rposition(is_overwritten) {
            self.give(self.pending.len() - last - 1, take)?;
        }
        let is_second = is_field != 0 && is_second_field != 0;
        let slot = match self.first_field.take() {
            Some(first) if is_second && first.0 == index => first,
            None if !is_second => (index, self.tag),
            _ => decline!("NVDEC met a field with no partner"),
        };
        *self.tags.get_mut(index as usize).ok_or(Failure::Damaged)? = slot.1;
        // SAFETY: the caller's promise.
        unsafe { self.sequence()?.session.decode(params)? };
        self.has_picture = true;
        if is_field != 0 && !is_second {
            self.first_field = Some(slot);
        } else if self.codec.reorders() {
            self.pending.push_back(slot);
        }
        Ok(1)
    }

    /// A packet of the other codecs may hold hidden pictures, or show an old one, so it is here that they are known.
    fn on_display(&mut self, index: c_int) -> Outcome<c_int> {
        if !self.codec.reorders() {
            self.pending.push_back((index, self.tag));
            self.has_picture = true;
        } else if self.is_live {
            self.shown.extend(self.tags.get(index as usize));
        }
        Ok(1)
    }
}

/// What the callbacks work on, during one call of the parser.
struct Call<'a> {
    state: &'a mut State,
    take: Take<'a>,
    outcome: std::thread::Result<Outcome>,
}

/// Where the parser's user data points. It holds a `Call`, or null.
type Hook = Cell<*mut c_void>;

/// # Safety
/// `hook` is a `Hook`.
unsafe fn answer(
    hook: *mut c_void,
    work: impl FnOnce(&mut State, Take) -> Outcome<c_int>,
) -> c_int {
    // SAFETY: the caller's promise. The parser calls back on the thread that waits in `parse`.
    let call = unsafe { (*hook.cast::<Hook>()).get().cast::<Call>().as_mut() };
    let Some(call) = call.filter(|call| matches!(call.outcome, Ok(Ok(())))) else { return 0 };
    match catch_unwind(AssertUnwindSafe(|| work(call.state, call.take))) {
        Ok(Ok(answer)) => answer,
        failure => {
            call.outcome = failure.map(|outcome| outcome.map(drop));
            0
        }
    }
}

unsafe extern "system" fn on_sequence(hook: *mut c_void, format: *mut VideoFormat) -> c_int {
    // SAFETY: the parser gives back our hook, and a format.
    unsafe { answer(hook, |state, take| state.on_sequence(&*format, take)) }
}

unsafe extern "system" fn on_decode(hook: *mut c_void, params: *mut PictureParams) -> c_int {
    // SAFETY: the parser gives back our hook, and a picture's parameters.
    unsafe { answer(hook, |state, take| state.on_decode(params, take)) }
}

unsafe extern "system" fn on_display(hook: *mut c_void, info: *mut DisplayInfo) -> c_int {
    // SAFETY: the parser gives back our hook, and a picture's place or null.
    unsafe { answer(hook, |state, _| info.as_ref().map_or(Ok(1), |it| state.on_display(it.index))) }
}

/// After a failure it must be restarted.
pub(crate) struct Decoder {
    /// 0 before the first start.
    parser: Handle,
    hook: *mut Hook,
    state: State,
}

// SAFETY: a parser may be used by any one thread at a time, and the hook is ours alone.
unsafe impl Send for Decoder {}

impl Decoder {
    /// A live one gives each picture before its packet's call returns, and notes the order of showing.
    pub fn new(device: &Device, codec: Codec, is_live: bool) -> Self {
        let state = State {
            device: device.clone(),
            gpu: device.gpu().expect("NVDEC is on a GPU"),
            codec,
            is_live,
            sequence: None,
            tag: 0,
            has_picture: false,
            is_fresh: true,
            has_begun: false,
            first_field: None,
            pending: VecDeque::new(),
            tags: [0; MOST_SURFACES],
            shown: Vec::new(),
        };
        Self { parser: 0, hook: Box::into_raw(Box::new(Cell::new(null_mut()))), state }
    }

    /// Forgets every picture, so that decoding can start at a key frame. `headers` are the stream's parameter sets.
    pub fn restart(&mut self, headers: &[u8]) -> Outcome {
        let _relaxed = self.state.gpu.relax()?;
        sys::cuvid()?;
        // Only a new parser is sure to have forgotten all.
        self.close_parser();
        self.state.pending.clear();
        self.state.shown.clear();
        self.state.first_field = None;
        self.state.is_fresh = true;
        self.state.has_begun = false;
        let mut params = ParserParams {
            codec: self.state.codec as c_uint,
            // The sequence's callback gives the real number.
            decode_surfaces: 1,
            clock_rate: 0,
            error_threshold: 0,
            display_delay: 0,
            reserved: [0; 5],
            user_data: self.hook.cast(),
            on_sequence,
            on_decode,
            on_display,
            rest: [0; 8],
        };
        let mut parser = 0;
        // SAFETY: the pointers are valid, and the hook outlives the parser.
        unsafe { call!(cuvidCreateVideoParser(&mut parser, &mut params))? };
        self.parser = parser;
        if headers.is_empty() { Ok(()) } else { self.parse(headers, 0, &mut |_| Ok(())) }
    }

    /// Starts decoding one frame or field, whose picture will have `tag`, and gives `take` any earlier pictures that are
    /// due. It returns false if there was no picture in it.
    pub fn decode(&mut self, bytes: &[u8], tag: usize, take: Take) -> Outcome<bool> {
        let _relaxed = self.state.gpu.relax()?;
        self.state.tag = tag;
        self.state.has_picture = false;
        // Without it, the parser waits for the next picture's start.
        let is_marked = self.state.codec.reorders() || self.state.codec == Codec::Jpeg;
        let flags = if is_marked { sys::PACKET_END_OF_PICTURE } else { 0 };
        self.parse(bytes, flags, take)?;
        self.state.give(if self.state.is_live { 0 } else { DEPTH - 1 }, take)?;
        Ok(self.state.has_picture)
    }

    /// Whether the last picture has only its first field.
    pub fn awaits_field(&self) -> bool {
        self.state.first_field.is_some()
    }

    /// Waits for every picture that is under way. Decoding can go on afterwards.
    pub fn drain(&mut self, take: Take) -> Outcome {
        let _relaxed = self.state.gpu.relax()?;
        self.state.give(0, take)
    }

    /// Ends the stream, so that its last pictures are shown.
    #[cfg(feature = "capture")]
    pub fn end(&mut self) -> Outcome {
        let _relaxed = self.state.gpu.relax()?;
        self.parse(&[], sys::PACKET_END_OF_STREAM, &mut |_| Ok(()))
    }

    /// The tags of the pictures whose turn to be shown has come since this was last asked, if the codec reorders.
    #[cfg(feature = "capture")]
    pub fn shown(&mut self) -> impl Iterator<Item = usize> {
        self.state.shown.drain(..)
    }

    fn parse(&mut self, bytes: &[u8], flags: c_ulong, take: Take) -> Outcome {
        assert!(self.parser != 0, "a decoder is started before it is used");
        let data = if bytes.is_empty() { std::ptr::null() } else { bytes.as_ptr() };
        let mut packet = DataPacket { flags, len: bytes.len() as c_ulong, data, timestamp: 0 };
        let mut call = Call { state: &mut self.state, take, outcome: Ok(Ok(())) };
        // SAFETY: the parser is live, and is done with the bytes and the call when it returns.
        let parsed = unsafe {
            (*self.hook).set((&raw mut call).cast());
            let parsed = call!(cuvidParseVideoData(self.parser, &mut packet));
            (*self.hook).set(null_mut());
            parsed
        };
        // A callback's failure says more, and the parser does not always pass it on.
        call.outcome.unwrap_or_else(|panic| resume_unwind(panic)).and(parsed)
    }

    fn close_parser(&mut self) {
        let parser = std::mem::take(&mut self.parser);
        if parser != 0 {
            // SAFETY: the parser is ours.
            let destroy = || unsafe { status!(cuvidDestroyVideoParser(parser)) };
            self.state.gpu.release(|_| destroy());
        }
    }

    /// Frees its session, which would else be kept, after a failure that may have spoilt it.
    pub fn discard(&mut self) {
        self.state.sequence = None;
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        self.close_parser();
        // SAFETY: it came from a box, and the parser has gone.
        drop(unsafe { Box::from_raw(self.hook) });
        self.state.sequence.take().into_iter().for_each(|it| it.session.keep());
    }
}
