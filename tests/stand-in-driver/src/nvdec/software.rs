//! FFmpeg's decoders, made to give each picture as it is decoded, as the hardware does.

#[allow(dead_code, reason = "the library's own table")]
#[path = "../../../../crates/gpuframe/src/ffmpeg/layouts.rs"]
#[rustfmt::skip]
mod layouts;
#[allow(dead_code, reason = "the library's own table")]
#[path = "../../../../crates/gpuframe/src/ffmpeg/sys.rs"]
mod sys;

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::LazyLock;

use layouts::{AVCOL_RANGE_JPEG, LAYOUTS, Layout};
use libloading::Library;
use sys::{Functions, Pointer};

use super::{AV1, CHROMA_420, CHROMA_444, H264, HEVC, JPEG, VP8, VP9};

/// `AV_EF_EXPLODE`.
const EXPLODE: i64 = 8;

type GetBuffer = unsafe extern "C" fn(Pointer, Pointer, i32) -> i32;

struct Ffmpeg {
    calls: Functions,
    at: &'static Layout,
    get_buffer: GetBuffer,
    clone_frame: unsafe extern "C" fn(Pointer) -> Pointer,
    new_packet: unsafe extern "C" fn(Pointer, i32) -> i32,
    set_option: unsafe extern "C" fn(Pointer, *const c_char, i64, i32) -> i32,
}

// SAFETY: these are the libraries that the program has loaded, and the types are those in their headers.
static FFMPEG: LazyLock<Ffmpeg> = LazyLock::new(|| unsafe {
    let maps = std::fs::read_to_string("/proc/self/maps").expect("the list of loaded files");
    let libraries = Box::leak(Box::new(["/libavformat", "/libswscale"].map(|name| {
        let line = maps.lines().find(|line| line.contains(name)).expect("FFmpeg is not loaded");
        Library::new(&line[line.find('/').expect("a path")..]).expect("it is loaded already")
    })));
    let find = |name: &str| libraries.iter().find_map(|it| it.get::<Pointer>(name).ok());
    let calls =
        Functions::bind(|name| find(name).map_or(null_mut(), |it| *it)).expect("a function");
    let major = (calls.avcodec_version)() >> 16;
    Ffmpeg {
        at: LAYOUTS.iter().find(|it| it.majors[1] == major).expect("a known version"),
        calls,
        get_buffer: *libraries[0].get("avcodec_default_get_buffer2").expect("a function"),
        clone_frame: *libraries[0].get("av_frame_clone").expect("a function"),
        new_packet: *libraries[0].get("av_new_packet").expect("a function"),
        set_option: *libraries[0].get("av_opt_set_int").expect("a function"),
    }
});

thread_local! {
    /// The frames that the decoder has begun during this call: its own, and our reference to their pixels.
    static BEGUN: RefCell<Vec<(Pointer, Pointer)>> = const { RefCell::new(Vec::new()) };
}

unsafe extern "C" fn get_buffer(context: Pointer, frame: Pointer, flags: i32) -> i32 {
    let status = (FFMPEG.get_buffer)(context, frame, flags);
    if status >= 0 {
        BEGUN.with_borrow_mut(|begun| begun.push((frame, (FFMPEG.clone_frame)(frame))));
    }
    status
}

/// All that a sequence's callback tells.
#[derive(Clone, Copy, PartialEq)]
pub struct Sequence {
    pub chroma: u32,
    pub depth: u32,
    pub coded: (u32, u32),
    /// Left, top, right and bottom.
    pub shown: [u32; 4],
    pub signal: [u8; 4],
}

#[derive(Clone)]
pub struct Picture {
    pub sequence: Sequence,
    pub is_intra: bool,
    pub is_damaged: bool,
    /// The rows of Y, U and V, from the coded picture's corner to the far one of what is shown.
    pub planes: [Vec<Vec<u16>>; 3],
}

/// `own` has what the decoder learnt after `pixels` was made from it.
unsafe fn picture(context: Pointer, own: Pointer, pixels: Pointer) -> Picture {
    let Ffmpeg { calls, at, .. } = &*FFMPEG;
    let name = CStr::from_ptr((calls.av_get_pix_fmt_name)(at.frame_format.get(pixels)));
    let name = name.to_string_lossy();
    let chroma = ["420", "422", "444"].iter().position(|it| name.contains(it));
    let chroma = chroma.map_or(0, |it| it as u32 + CHROMA_420);
    let depth = [10, 12].into_iter().find(|it| name.contains(&format!("p{it}"))).unwrap_or(8);
    let (left, top) = (at.frame_crop_left.get(own) as u32, at.frame_crop_top.get(own) as u32);
    let right = left + at.codec_width.get(context) as u32;
    let bottom = top + at.codec_height.get(context) as u32;
    let plane = |plane: usize| {
        let step = if plane == 0 || chroma == CHROMA_444 { 1 } else { 2 };
        let start = at.frame_data.get(pixels)[plane];
        let pitch = at.frame_linesize.get(pixels)[plane] as usize;
        let sample = |x: usize, y: usize| match depth {
            8 => u16::from(*start.add(y * pitch + x)),
            _ => *start.add(y * pitch).cast::<u16>().add(x),
        };
        let rows = if chroma == 0 { 0 } else { bottom.div_ceil(step) as usize };
        (0..rows)
            .map(|y| (0..right.div_ceil(step) as usize).map(|x| sample(x, y)).collect())
            .collect()
    };
    let is_full = at.frame_color_range.get(pixels) == AVCOL_RANGE_JPEG;
    let tags = [at.frame_color_primaries, at.frame_color_trc, at.frame_colorspace];
    let [primaries, transfer, matrix] = tags.map(|it| it.get(pixels) as u8);
    Picture {
        sequence: Sequence {
            chroma,
            depth,
            coded: (right.next_multiple_of(16), bottom.next_multiple_of(16)),
            shown: [left, top, right, bottom],
            signal: [5 | u8::from(is_full) << 3, primaries, transfer, matrix],
        },
        is_intra: at.frame_pict_type.get(own) == 1,
        is_damaged: at.frame_decode_error_flags.get(own) != 0,
        planes: [0, 1, 2].map(plane),
    }
}

/// An `AVCodecContext`, which is given nothing but packets.
pub struct Software {
    context: Pointer,
    codec: u32,
}

// SAFETY: a context may be used by any one thread at a time.
unsafe impl Send for Software {}

impl Software {
    pub unsafe fn new(codec: u32) -> Option<Self> {
        let Ffmpeg { calls, set_option, .. } = &*FFMPEG;
        let names = [
            (H264, c"h264"),
            (HEVC, c"hevc"),
            (VP8, c"vp8"),
            (VP9, c"vp9"),
            (AV1, c"libdav1d"),
            (JPEG, c"mjpeg"),
        ];
        let found =
            (calls.avcodec_find_decoder_by_name)(names.iter().find(|it| it.0 == codec)?.1.as_ptr());
        let context = (calls.avcodec_alloc_context3)(found);
        set_option(context, c"threads".as_ptr(), 1, 0);
        set_option(context, c"log_level_offset".as_ptr(), 100, 0);
        if codec == JPEG {
            // A damaged picture is then left out.
            set_option(context, c"err_detect".as_ptr(), EXPLODE, 0);
        }
        if matches!(codec, H264 | HEVC) {
            // Its place differs between versions, but it begins as the default.
            let mut words = (0..).map(|index| context.cast::<usize>().add(index));
            *words.find(|&word| *word == FFMPEG.get_buffer as usize)? =
                get_buffer as GetBuffer as usize;
        }
        let software = Self { context, codec };
        ((calls.avcodec_open2)(context, found, null_mut()) >= 0).then_some(software)
    }

    /// Gives the picture that the bytes hold, and the serials of those that are now to be shown. No bytes end the stream.
    pub unsafe fn decode(&mut self, bytes: &[u8], serial: i64) -> (Option<Picture>, Vec<i64>) {
        let Ffmpeg { calls, at, new_packet, .. } = &*FFMPEG;
        let mut packet = (calls.av_packet_alloc)();
        if !bytes.is_empty() {
            new_packet(packet, bytes.len() as i32);
            at.packet_data.get(packet).cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
            at.packet_pts.set(packet, serial);
        }
        let is_sound = (calls.avcodec_send_packet)(self.context, packet) >= 0;
        (calls.av_packet_free)(&mut packet);
        // H.264 makes up the pictures that it lacks before its own, and HEVC after.
        let begun = BEGUN.take();
        let own = if self.codec == H264 { begun.last() } else { begun.first() };
        let mut decoded = own.map(|&(own, pixels)| picture(self.context, own, pixels));
        decoded.iter_mut().for_each(|it| it.is_damaged |= !is_sound);
        begun.into_iter().for_each(|(_, mut pixels)| (calls.av_frame_free)(&mut pixels));
        let mut frame = (calls.av_frame_alloc)();
        let mut shown = Vec::new();
        while (calls.avcodec_receive_frame)(self.context, frame) >= 0 {
            shown.push(at.frame_pts.get(frame));
            if !matches!(self.codec, H264 | HEVC) {
                decoded = Some(picture(self.context, frame, frame));
            }
        }
        (calls.av_frame_free)(&mut frame);
        if bytes.is_empty() {
            (calls.avcodec_flush_buffers)(self.context);
        }
        (decoded, shown)
    }
}

impl Drop for Software {
    fn drop(&mut self) {
        // SAFETY: the context is ours.
        unsafe { (FFMPEG.calls.avcodec_free_context)(&mut self.context) };
    }
}
