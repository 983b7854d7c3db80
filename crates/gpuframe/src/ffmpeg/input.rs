//! A container, and the packets of its video track.

use std::ffi::CStr;
use std::fs::File;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use super::complaints::{quietly, watching};
use super::io::Io;
use super::layouts::{
    AV_DISPOSITION_ATTACHED_PIC, AV_DISPOSITION_DEFAULT, AV_FIELD_PROGRESSIVE,
    AV_PKT_DATA_DISPLAYMATRIX, AVDISCARD_ALL, AVERROR_EOF, AVMEDIA_TYPE_VIDEO,
    AVSEEK_FLAG_BACKWARD, AVSEEK_FLAG_BYTE,
};
use super::options::Options;
use super::sys::{AGAIN, Pointer, Ratio};
use super::{Ffmpeg, Packet, Patience, allocated, text};
use crate::error::{bail, error};
use crate::{Orientation, Result};

/// Containers that hold their own video. Playlists and the like, which name other things to open, are left out.
const CONTAINERS: &CStr =
    c"mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,ivf,yuv4mpegpipe,gif,apng,dv,rm,\
    dhav,wtv,h261,h263,h264,hevc,vvc,vc1,mpegvideo,m4v,obu,av1,mjpeg,jpeg_pipe";

/// A stream that sends no video for this long is taken to be dead.
const STALL: Duration = Duration::from_secs(5);

/// What a container says of its video.
#[derive(Clone, Copy)]
pub(crate) struct Track {
    pub container: &'static str,
    pub codec: &'static str,
    /// The seconds in a tick of its times, as a fraction.
    pub tick: (u32, u32),
    pub rate: Option<f64>,
    pub orientation: Orientation,
    /// Whether frames may be stored in another order than they are shown.
    pub reorders: bool,
    pub is_interlaced: bool,
}

impl Track {
    /// Whether the container's header lists its tracks, and it tells only the log of what it skips.
    pub fn is_structured(&self) -> bool {
        matches!(self.container, "mov" | "matroska")
    }
}

/// What reading gave.
pub(crate) enum Read {
    Packet,
    End,
    /// The container makes no sense here, or is cut short, for this reason.
    Broken(String),
}

/// An `AVFormatContext` that is read.
pub(super) struct Context {
    ffmpeg: &'static Ffmpeg,
    raw: Pointer,
    /// After `raw`, which uses it until it is closed.
    io: Option<Io>,
    /// For a URL. It too is used until `raw` is closed.
    patience: Option<Arc<Patience>>,
}

impl Context {
    fn new(ffmpeg: &'static Ffmpeg, io: Option<Io>) -> Result<Self> {
        // SAFETY: the context is new, and keeps `io` for as long as it uses it.
        unsafe {
            let raw = allocated((ffmpeg.avformat_alloc_context)())?;
            ffmpeg.at.format_pb.set(raw, io.as_ref().map_or(null_mut(), |io| io.context));
            Ok(Self { ffmpeg, raw, io, patience: None })
        }
    }

    /// One whose waits for the network end when `patience` is spent.
    pub fn patient(ffmpeg: &'static Ffmpeg, patience: &Arc<Patience>) -> Result<Self> {
        let mut context = Self::new(ffmpeg, None)?;
        context.patience = Some(patience.clone());
        // SAFETY: the context is not open yet, and keeps what the callback points to.
        unsafe { ffmpeg.at.format_interrupt_callback.set(context.raw, patience.callback()) };
        Ok(context)
    }

    /// The error is FFmpeg's status.
    pub fn open(&mut self, url: &CStr, options: &Options) -> Result<(), i32> {
        let ffmpeg = self.ffmpeg;
        // SAFETY: the context is not open yet. A failure frees it, and leaves null.
        let status = ffmpeg.with_options(options, |options| unsafe {
            (ffmpeg.avformat_open_input)(&mut self.raw, url.as_ptr(), null_mut(), options)
        });
        if status < 0 { Err(status) } else { Ok(()) }
    }

    /// Reads ahead, for the containers that list their tracks nowhere. What it cannot learn stays unknown.
    pub fn find_tracks(&mut self) {
        // SAFETY: the context is open.
        quietly(|| unsafe { (self.ffmpeg.avformat_find_stream_info)(self.raw, null_mut()) });
    }

    pub fn lists_video(&self) -> bool {
        let at = self.ffmpeg.at;
        // SAFETY: the context keeps its streams and their parameters.
        let kind = |&stream: &Pointer| unsafe {
            at.parameters_codec_type.get(at.stream_codecpar.get(stream))
        };
        self.streams().iter().map(kind).any(|kind| kind == AVMEDIA_TYPE_VIDEO)
    }

    fn streams(&self) -> &[Pointer] {
        let at = self.ffmpeg.at;
        // SAFETY: the context is open, and its list changes only while it is borrowed uniquely.
        unsafe {
            match at.format_nb_streams.get(self.raw) as usize {
                0 => &[],
                count => std::slice::from_raw_parts(at.format_streams.get(self.raw).cast(), count),
            }
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it is ours, or null.
        let mut close = || quietly(|| unsafe { (self.ffmpeg.avformat_close_input)(&mut self.raw) });
        match &self.patience {
            Some(patience) => patience.closing(close),
            None => close(),
        }
    }
}

/// An open container, with the packet that was last read.
pub(crate) struct Input {
    context: Context,
    stream: Pointer,
    stream_index: i32,
    pub track: Track,
    pub packet: Packet,
}

// SAFETY: a context may be used by any one thread at a time.
unsafe impl Send for Input {}

impl Input {
    /// `name` is only for errors. The file's kind is known by its contents, and it can open nothing else.
    pub fn of_file(file: Arc<File>, name: &str) -> Result<Self> {
        let mut context = Self::open_file(file, name, &[])?;
        context.find_tracks();
        Self::of_context(context, name, None)
    }

    /// The same track of a structured container. Less is known of the track, but nothing has been read ahead, so damage is
    /// met by `read` where it lies.
    pub fn reopen_at_header(&self, file: Arc<File>, name: &str) -> Result<Self> {
        let mut context = Self::open_file(file, name, &[])?;
        context.io.as_mut().map(Io::take_end);
        Self::of_context(context, name, Some(self.stream_index))
    }

    /// The same track of an MP4, whose packets have all that its header says of them, but not their bytes.
    pub fn reopen_hollow(&self, file: Arc<File>, file_len: u64, name: &str) -> Result<Self> {
        let mut context = Self::open_file(file, name, &[(c"fflags", c"+noparse")])?;
        if let Some(io) = &mut context.io {
            io.take_end();
            io.make_hollow(file_len);
        }
        Self::of_context(context, name, Some(self.stream_index))
    }

    fn open_file(file: Arc<File>, name: &str, more: &Options) -> Result<Context> {
        let ffmpeg = Ffmpeg::get()?;
        let mut context = Context::new(ffmpeg, Some(Io::reading(ffmpeg, file)?))?;
        let options = [(c"format_whitelist", CONTAINERS), (c"protocol_whitelist", c"none")];
        if context.open(c"", &[&options, more].concat()).is_err() {
            return Err(match context.io.as_mut().and_then(Io::take_failure) {
                Some(cause) => error!(Driver, "{name} cannot be read ({cause}); check its disk"),
                None => error!(
                    InvalidResource,
                    "{name} holds no video that can be read, or its header is damaged or was never \
                     written; give a video file, such as an MP4, and not a playlist"
                ),
            });
        }
        Ok(context)
    }

    /// Takes the `wanted` stream, or else the largest of the default ones, as the `ffmpeg` command does.
    pub(super) fn of_context(context: Context, name: &str, wanted: Option<i32>) -> Result<Self> {
        let ffmpeg = context.ffmpeg;
        let at = ffmpeg.at;
        // SAFETY: the context is open, and keeps its streams and their parameters until it is closed.
        unsafe {
            let has = |stream, flag| at.stream_disposition.get(stream) & flag != 0;
            let is_video = |stream| {
                at.parameters_codec_type.get(at.stream_codecpar.get(stream)) == AVMEDIA_TYPE_VIDEO
                    && !has(stream, AV_DISPOSITION_ATTACHED_PIC)
            };
            let videos = (0..).zip(context.streams()).filter(|it| is_video(*it.1));
            let rank = |stream| {
                let parameters = at.stream_codecpar.get(stream);
                let area = i64::from(at.parameters_width.get(parameters))
                    * i64::from(at.parameters_height.get(parameters));
                (!has(stream, AV_DISPOSITION_DEFAULT), -area)
            };
            let chosen = videos.min_by_key(|it| (Some(it.0) != wanted, rank(*it.1)));
            let Some((stream_index, &stream)) = chosen else {
                bail!(InvalidResource, "{name} holds no video track; give one that does");
            };
            for &other in context.streams().iter().filter(|&&other| other != stream) {
                at.stream_discard.set(other, AVDISCARD_ALL);
            }
            let parameters = at.stream_codecpar.get(stream);
            let Ratio(seconds, ticks) = at.stream_time_base.get(stream);
            let Ratio(frames, in_seconds) = at.stream_avg_frame_rate.get(stream);
            let rate = f64::from(frames) / f64::from(in_seconds);
            let names = text(at.demuxer_name.get(at.format_iformat.get(context.raw)).cast());
            let track = Track {
                container: names.split(',').next().unwrap_or(names),
                codec: text((ffmpeg.avcodec_get_name)(at.parameters_codec_id.get(parameters))),
                tick: (seconds.max(1) as u32, ticks.max(1) as u32),
                rate: (rate.is_normal() && rate > 0.0).then_some(rate),
                orientation: display_matrix(ffmpeg, stream)
                    .map_or_else(Orientation::default, turn_of),
                reorders: at.parameters_video_delay.get(parameters) > 0,
                is_interlaced: at.parameters_field_order.get(parameters) > AV_FIELD_PROGRESSIVE,
            };
            Ok(Self { context, stream, stream_index, track, packet: Packet::new(ffmpeg)? })
        }
    }

    pub(super) fn ffmpeg(&self) -> &'static Ffmpeg {
        self.context.ffmpeg
    }

    /// The track's `AVCodecParameters`.
    pub(super) fn parameters(&self) -> Pointer {
        // SAFETY: the context keeps the stream.
        unsafe { self.ffmpeg().at.stream_codecpar.get(self.stream) }
    }

    /// What the container has for the decoder, such as parameter sets.
    pub fn extradata(&self) -> &[u8] {
        let at = self.ffmpeg().at;
        // SAFETY: the parameters keep these bytes until the context is next used.
        unsafe {
            match at.parameters_extradata_size.get(self.parameters()) {
                ..=0 => &[],
                len => {
                    let data = at.parameters_extradata.get(self.parameters());
                    std::slice::from_raw_parts(data.cast(), len as usize)
                }
            }
        }
    }

    /// The number of packets that the header lists; 0 if it does not.
    pub fn listed_packets(&self) -> usize {
        // SAFETY: the context keeps the stream.
        unsafe { self.ffmpeg().at.stream_nb_frames.get(self.stream) }.max(0) as usize
    }

    /// Reads the track's next packet into `packet`.
    pub fn read(&mut self) -> Read {
        let ffmpeg = self.ffmpeg();
        let context = self.context.raw;
        self.context.patience.iter().for_each(|patience| patience.allow(STALL));
        loop {
            // SAFETY: the context is open, and the packet is ours.
            let (status, has_complained) = watching(context, || unsafe {
                (ffmpeg.av_packet_unref)(self.packet.raw);
                (ffmpeg.av_read_frame)(context, self.packet.raw)
            });
            if let Some(cause) = self.context.io.as_mut().and_then(Io::take_failure) {
                return Read::Broken(cause.to_string());
            }
            if has_complained && self.track.is_structured() {
                return Read::Broken("a part of it is missing or makes no sense".into());
            }
            if has_complained && matches!(self.track.container, "mpegts" | "rtsp") {
                self.packet.mark_corrupt();
            }
            if self.context.patience.as_ref().is_some_and(|patience| patience.is_spent()) {
                return Read::Broken(format!("no video came in {STALL:?}"));
            }
            let is_ours = self.packet.get(ffmpeg.at.packet_stream_index) == self.stream_index;
            match status {
                0.. if is_ours && !self.packet.bytes().is_empty() => return Read::Packet,
                0.. | AGAIN => {}
                AVERROR_EOF => return Read::End,
                _ => return Read::Broken(ffmpeg.describe(status)),
            }
        }
    }

    pub fn has_duration(&self) -> bool {
        // SAFETY: the context is open.
        unsafe { self.ffmpeg().at.format_duration.get(self.context.raw) > 0 }
    }

    /// Whether an MP4 that has given `count` packets lists more, and they lie past its end. A short count alone
    /// may be the work of an edit list.
    pub fn lacks_packets(&mut self, count: usize) -> bool {
        let has_met_end = self.context.io.as_mut().is_some_and(Io::take_end);
        self.track.container == "mov" && has_met_end && self.listed_packets() > count
    }

    /// Asks for a key frame at or before this time. Containers do not all land where they are asked to.
    pub fn seek_to_time(&mut self, ticks: i64) -> bool {
        self.seek(ticks, AVSEEK_FLAG_BACKWARD)
    }

    pub fn seek_to_byte(&mut self, position: i64) -> bool {
        self.seek(position, AVSEEK_FLAG_BYTE)
    }

    fn seek(&mut self, to: i64, flags: i32) -> bool {
        let seek = self.ffmpeg().av_seek_frame;
        // SAFETY: the context is open, and has this stream.
        quietly(|| unsafe { seek(self.context.raw, self.stream_index, to, flags) }) >= 0
    }
}

/// # Safety
/// `stream` is an `AVStream`.
unsafe fn display_matrix(ffmpeg: &Ffmpeg, stream: Pointer) -> Option<[i32; 9]> {
    let at = ffmpeg.at;
    // SAFETY: the caller's promise, and side data of this kind is nine numbers.
    unsafe {
        let data = match at.parameters_coded_side_data.zip(at.parameters_nb_coded_side_data) {
            Some((list, count)) => {
                let parameters = at.stream_codecpar.get(stream);
                let find = ffmpeg.av_packet_side_data_get?;
                let found =
                    find(list.get(parameters), count.get(parameters), AV_PKT_DATA_DISPLAYMATRIX);
                (!found.is_null()).then(|| at.side_data_data.get(found))?
            }
            None => ffmpeg.av_stream_get_side_data?(stream, AV_PKT_DATA_DISPLAYMATRIX, null_mut()),
        };
        (!data.is_null()).then(|| data.cast::<[i32; 9]>().read_unaligned())
    }
}

/// The nearest to a matrix that shows the point (x, y) at (ax + cy, bx + dy).
fn turn_of([a, b, _, c, d, ..]: [i32; 9]) -> Orientation {
    if a.unsigned_abs() >= b.unsigned_abs() {
        match (a < 0, d < 0) {
            (false, false) => Orientation::TopDown,
            (true, false) => Orientation::Mirrored,
            (false, true) => Orientation::BottomUp,
            (true, true) => Orientation::Rotate180,
        }
    } else {
        match (b < 0, c < 0) {
            (false, false) => Orientation::Transposed,
            (false, true) => Orientation::Rotate90,
            (true, false) => Orientation::Rotate270,
            (true, true) => Orientation::Transverse,
        }
    }
}
