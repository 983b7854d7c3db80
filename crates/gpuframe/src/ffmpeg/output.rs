//! An encoder, and the container that its packets go to.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use super::codec::Codec;
use super::complaints::quietly;
use super::io::Io;
use super::layouts::AVERROR_EOF;
use super::nvenc::Surfaces;
use super::options::Options;
use super::sys::{AGAIN, Pointer, Ratio};
use super::{Ffmpeg, Packet, Picture, allocated};
use crate::device::cuda::{Gpu, Relaxed};
use crate::error::{bail, error};
use crate::{Device, Format, Image, Result};

/// The most ticks to a second that every encoder takes, rounded to suit the usual rates.
const FINEST: i32 = 60_000;

struct Choice {
    name: &'static CStr,
    /// For an odd size, which H.264 has only without subsampling.
    odd: Option<Format>,
    options: &'static Options<'static>,
}

const NVENC: Choice = Choice {
    name: c"h264_nvenc",
    odd: None,
    options: &[(c"rc", c"vbr"), (c"cq", c"23"), (c"b", c"0"), (c"bf", c"0"), (c"delay", c"0")],
};

/// Those on the CPU, the best first. None holds frames back, since those would be lost with the process.
const ENCODERS: [Choice; 3] = [
    Choice {
        name: c"libx264",
        odd: Some(Format::I444),
        options: &[(c"preset", c"veryfast"), (c"tune", c"zerolatency"), (c"crf", c"20")],
    },
    Choice { name: c"libopenh264", odd: None, options: &[] },
    // Every build of FFmpeg has this one.
    Choice { name: c"mpeg4", odd: Some(Format::I420), options: &[] },
];

/// Each half second is complete in itself, and is written out at once.
const IN_PIECES: &Options = &[
    (c"flush_packets", c"1"),
    (c"movflags", c"empty_moov+default_base_moof+frag_keyframe"),
    (c"frag_duration", c"500000"),
    (c"cluster_time_limit", c"500"),
];

const BT709: &Options = &[
    (c"colorspace", c"bt709"),
    (c"color_primaries", c"bt709"),
    (c"color_trc", c"bt709"),
    (c"color_range", c"tv"),
    (c"chroma_sample_location", c"left"),
];

/// Where an encoder takes its frames from.
enum Memory {
    Host(Picture),
    Gpu(Surfaces),
}

/// An open encoder of limited-range BT.709.
pub(crate) struct Encoder {
    codec: Codec,
    memory: Memory,
    pub name: &'static str,
    pub format: Format,
    rate: Ratio,
    pub ticks_to_a_second: i32,
    pub ticks_to_a_frame: i64,
    /// `drop` sets it. It is the last field, so it lasts while the others free their GPU memory.
    relaxed: Option<Relaxed>,
}

impl Drop for Encoder {
    fn drop(&mut self) {
        self.relaxed = self.relax().ok().flatten();
    }
}

impl Encoder {
    /// The first that this FFmpeg has, and that takes the size. NVENC is tried only for frames on a GPU.
    pub fn new((width, height): (u32, u32), rate: f64, device: &Device) -> Result<Self> {
        let ffmpeg = Ffmpeg::get()?;
        // SAFETY: it is arithmetic.
        let rate = unsafe { (ffmpeg.av_d2q)(rate, FINEST) };
        let on_gpu = device.gpu().map(|gpu| (&NVENC, Some(gpu)));
        for (choice, gpu) in on_gpu.into_iter().chain(ENCODERS.iter().map(|it| (it, None))) {
            if let Some(encoder) =
                Self::of(ffmpeg, choice, gpu, (width as i32, height as i32), rate)?
            {
                return Ok(encoder);
            }
        }
        bail!(Unsupported, "no encoder of {ffmpeg} takes {width}x{height}; record smaller frames")
    }

    pub fn is_on_gpu(&self) -> bool {
        matches!(self.memory, Memory::Gpu(_))
    }

    /// FFmpeg allocates and frees on the caller's thread, which would fail a graph's capture on any other.
    fn relax(&self) -> Result<Option<Relaxed>> {
        match &self.memory {
            Memory::Host(_) => Ok(None),
            Memory::Gpu(surfaces) => surfaces.gpu.relax().map(Some),
        }
    }

    fn of(
        ffmpeg: &'static Ffmpeg,
        choice: &Choice,
        gpu: Option<&'static Gpu>,
        size: (i32, i32),
        rate: Ratio,
    ) -> Result<Option<Self>> {
        let _relaxed = gpu.map(Gpu::relax).transpose()?;
        let (width, height) = size;
        let is_even = width % 2 == 0 && height % 2 == 0;
        let (format, format_name) = match if is_even { Some(Format::I420) } else { choice.odd } {
            None => return Ok(None),
            Some(_) if gpu.is_some() => (Format::Nv12, c"cuda"),
            Some(Format::I420) => (Format::I420, c"yuv420p"),
            Some(format) => (format, c"yuv444p"),
        };
        // SAFETY: the name is terminated.
        let found = unsafe { (ffmpeg.avcodec_find_encoder_by_name)(choice.name.as_ptr()) };
        if found.is_null() {
            return Ok(None);
        }
        let memory = match gpu.map(|gpu| Surfaces::new(ffmpeg, gpu, (width as u32, height as u32)))
        {
            None => Memory::Host(Picture::unfilled(ffmpeg, format_name, size)?),
            Some(Some(surfaces)) => Memory::Gpu(surfaces),
            Some(None) => return Ok(None),
        };
        let Ratio(frames, seconds) = rate;
        let parts = FINEST / frames;
        let at = ffmpeg.at;
        // SAFETY: it is a codec, and its context is not open yet.
        let mut codec = unsafe {
            let codec = Codec::new(ffmpeg, found)?;
            at.codec_width.set(codec.raw, width);
            at.codec_height.set(codec.raw, height);
            at.codec_pix_fmt.set(codec.raw, (ffmpeg.av_get_pix_fmt)(format_name.as_ptr()));
            at.codec_time_base.set(codec.raw, Ratio(1, frames * parts));
            at.codec_framerate.set(codec.raw, rate);
            if let Memory::Gpu(surfaces) = &memory {
                surfaces.give_to(codec.raw)?;
            }
            codec
        };
        let number =
            |value: f64| CString::new(value.ceil().to_string()).expect("a number has no NUL");
        let per_second = f64::from(frames) / f64::from(seconds);
        let key_interval = number(2.0 * per_second);
        let bit_rate =
            number((0.3 * f64::from(width) * f64::from(height) * per_second).clamp(1e6, 2e8));
        let mut options = [BT709, choice.options].concat();
        options.extend([
            (c"flags", c"+global_header"),
            (c"threads", c"auto"),
            (c"g", &key_interval),
        ]);
        if choice.options.is_empty() {
            options.push((c"b", &bit_rate));
        }
        if codec.open(&options) < 0 {
            return Ok(None);
        }
        Ok(Some(Self {
            codec,
            memory,
            name: choice.name.to_str().expect("it is ASCII"),
            format,
            rate,
            ticks_to_a_second: frames * parts,
            ticks_to_a_frame: i64::from(seconds) * i64::from(parts),
            relaxed: None,
        }))
    }
}

/// A file that is being written.
pub(crate) struct Output {
    pub encoder: Encoder,
    /// An `AVFormatContext`, and its one stream.
    context: Pointer,
    stream: Pointer,
    io: Io,
    packet: Packet,
    /// How errors show the file.
    name: String,
}

// SAFETY: a context may be used by any one thread at a time.
unsafe impl Send for Output {}

impl Output {
    /// Writes the header of `container`, which is FFmpeg's name for it.
    pub fn new(encoder: Encoder, file: Arc<File>, container: &CStr, name: &str) -> Result<Self> {
        let ffmpeg = encoder.codec.ffmpeg;
        let at = ffmpeg.at;
        let io = Io::writing(ffmpeg, file)?;
        let packet = Packet::new(ffmpeg)?;
        let mut output = Self {
            encoder,
            context: null_mut(),
            stream: null_mut(),
            io,
            packet,
            name: name.into(),
        };
        // SAFETY: the context is made here, and is freed before `io` is.
        unsafe {
            let make = ffmpeg.avformat_alloc_output_context2;
            let status =
                quietly(|| make(&mut output.context, null_mut(), container.as_ptr(), null()));
            output.check(status)?;
            at.format_pb.set(output.context, output.io.context);
            output.stream = allocated((ffmpeg.avformat_new_stream)(output.context, null_mut()))?;
            at.stream_time_base.set(output.stream, Ratio(1, output.encoder.ticks_to_a_second));
            at.stream_avg_frame_rate.set(output.stream, output.encoder.rate);
            let parameters = at.stream_codecpar.get(output.stream);
            output.check((ffmpeg.avcodec_parameters_from_context)(
                parameters,
                output.encoder.codec.raw,
            ))?;
            let write_header = |options| (ffmpeg.avformat_write_header)(output.context, options);
            output.check(ffmpeg.with_options(IN_PIECES, write_header))?;
        }
        Ok(output)
    }

    /// Encodes an image of the encoder's size and format, on its device.
    pub fn write(&mut self, image: &Image, ticks: i64) -> Result<()> {
        let _relaxed = self.encoder.relax()?;
        match &mut self.encoder.memory {
            Memory::Host(picture) => {
                picture.fill(&image.frame(), ticks)?;
                let raw = picture.raw;
                self.encode(raw)
            }
            Memory::Gpu(surfaces) => {
                let picture = surfaces.picture(image, ticks)?;
                self.encode(picture.raw)
            }
        }
    }

    pub fn finish(mut self) -> Result<()> {
        let relaxed = self.encoder.relax()?;
        self.encode(null_mut())?;
        drop(relaxed);
        // SAFETY: the header has been written.
        self.check(quietly(|| unsafe {
            (self.encoder.codec.ffmpeg.av_write_trailer)(self.context)
        }))
    }

    /// `picture` is null at the end.
    fn encode(&mut self, picture: Pointer) -> Result<()> {
        let Codec { ffmpeg, raw: codec, .. } = self.encoder.codec;
        let packet = self.packet.raw;
        // SAFETY: the encoder is open, the header has been written, and the packet is ours.
        quietly(|| unsafe {
            self.check((ffmpeg.avcodec_send_frame)(codec, picture))?;
            loop {
                match (ffmpeg.avcodec_receive_packet)(codec, packet) {
                    AGAIN | AVERROR_EOF => return Ok(()),
                    status => self.check(status)?,
                }
                ffmpeg.at.packet_duration.set(packet, self.encoder.ticks_to_a_frame);
                let tick = Ratio(1, self.encoder.ticks_to_a_second);
                (ffmpeg.av_packet_rescale_ts)(
                    packet,
                    tick,
                    ffmpeg.at.stream_time_base.get(self.stream),
                );
                self.check((ffmpeg.av_write_frame)(self.context, packet))?;
            }
        })
    }

    fn check(&mut self, status: i32) -> Result<()> {
        let name = &self.name;
        match self.io.take_failure() {
            Some(cause) => Err(error!(
                Driver,
                "{name} cannot be written further ({cause}), and ends at about this frame; make room on its disk"
            )),
            None if status >= 0 => Ok(()),
            None => Err(error!(
                Driver,
                "FFmpeg could not write {name} ({}); try another build of it",
                self.encoder.codec.ffmpeg.describe(status)
            )),
        }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // SAFETY: it is ours, or null.
        quietly(|| unsafe { (self.encoder.codec.ffmpeg.avformat_free_context)(self.context) });
    }
}
