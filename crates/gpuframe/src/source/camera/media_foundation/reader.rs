//! A camera's source reader, in one of the camera's own modes.

use std::time::Duration;

use windows::Win32::Media::MediaFoundation::*;
use windows::core::GUID;

use super::explain;
use crate::error::{clean_up, error};
use crate::source::camera::{Camera, CameraMode, Shot, Stopper, mode};
use crate::source::{SourceOptions, clock};
use crate::sys::win32::Agile;
use crate::{Color, Error, Format, FrameDesc, Matrix, Orientation, Range, Result};

const VIDEO: u32 = MF_SOURCE_READER_FIRST_VIDEO_STREAM.0 as u32;

const FORMATS: [(GUID, Option<Format>); 15] = [
    (MFVideoFormat_MJPG, None),
    (MFVideoFormat_NV12, Some(Format::Nv12)),
    (MFVideoFormat_YUY2, Some(Format::Yuyv)),
    (MFVideoFormat_UYVY, Some(Format::Uyvy)),
    (MFVideoFormat_I420, Some(Format::I420)),
    (MFVideoFormat_IYUV, Some(Format::I420)),
    (MFVideoFormat_YV12, Some(Format::Yv12)),
    (MFVideoFormat_P010, Some(Format::P010)),
    (MFVideoFormat_P016, Some(Format::P016)),
    (MFVideoFormat_YVYU, Some(Format::Yvyu)),
    (MFVideoFormat_RGB24, Some(Format::Bgr8)),
    (MFVideoFormat_RGB32, Some(Format::Bgrx8)),
    (MFVideoFormat_ARGB32, Some(Format::Bgra8)),
    (MFVideoFormat_L8, Some(Format::Gray8)),
    (MFVideoFormat_L16, Some(Format::Gray16)),
];

pub(super) fn unplugged() -> Error {
    error!(Disconnected, "the camera was unplugged; plug it in, and open it again")
}

/// Releasing the reader shuts its source down.
pub(in crate::source::camera) struct Reader {
    reader: Agile<IMFSourceReader>,
    source: Agile<Option<IMFMediaSource>>,
    desc: Option<FrameDesc>,
    /// Gaps that the camera has reported since its last frame; it reports one as it starts, too.
    lost: Option<u64>,
}

fn mode_of(kind: &IMFMediaType) -> Option<CameraMode> {
    // SAFETY: the object is live.
    unsafe {
        let pair = |key| kind.GetUINT64(key).ok().map(|both| ((both >> 32) as u32, both as u32));
        let subtype = kind.GetGUID(&MF_MT_SUBTYPE).ok()?;
        let (width, height) = pair(&MF_MT_FRAME_SIZE)?;
        let rate = pair(&MF_MT_FRAME_RATE).filter(|rate| rate.0 > 0 && rate.1 > 0);
        let rate = rate.map(|(frames, seconds)| f64::from(frames) / f64::from(seconds));
        Some(CameraMode {
            width,
            height,
            format: FORMATS.iter().find(|it| it.0 == subtype)?.1,
            bits: None,
            rate,
        })
    }
}

/// A contiguous buffer of this type; `None` for a JPEG.
fn describe(kind: &IMFMediaType, mode: &CameraMode) -> Option<FrameDesc> {
    // SAFETY: the object is live.
    let number = |key| unsafe { kind.GetUINT32(key) }.ok().map(|value| value as i32);
    let (format, mut desc) =
        mode.format.map(|it| (it, FrameDesc::new(it, mode.width, mode.height)))?;
    // Untold, RGB is stored as a bitmap is: bottom-up, in rows of whole words.
    let row = format.plane_size(0, mode.width, 1).0 as i32;
    let untold = if format.is_yuv() || format.is_gray() { row } else { -((row + 3) & !3) };
    let stride = number(&MF_MT_DEFAULT_STRIDE).filter(|&stride| stride != 0).unwrap_or(untold);
    if format.is_yuv() {
        let matrix = match number(&MF_MT_YUV_MATRIX) {
            // `MFVideoTransferMatrix`.
            Some(1) => Matrix::Bt709,
            Some(4 | 5) => Matrix::Bt2020,
            // USB's video class takes this where a camera names none.
            _ => Matrix::Bt601,
        };
        let is_full = number(&MF_MT_VIDEO_NOMINAL_RANGE) == Some(MFNominalRange_0_255.0);
        desc.color = Color::yuv(matrix, if is_full { Range::Full } else { Range::Limited });
    }
    let orientation = if stride < 0 { Orientation::BottomUp } else { Orientation::TopDown };
    Some(desc.pitch(stride.unsigned_abs() as usize).orientation(orientation))
}

impl Reader {
    pub(super) fn new(reader: IMFSourceReader, source: Option<IMFMediaSource>) -> Self {
        Self { reader: Agile(reader), source: Agile(source), desc: None, lost: None }
    }

    pub(super) fn modes(&self) -> Vec<(CameraMode, IMFMediaType)> {
        // SAFETY: the reader is live.
        let kinds =
            (0..).map_while(|index| unsafe { self.reader.0.GetNativeMediaType(VIDEO, index) }.ok());
        let all: Vec<_> = kinds.filter_map(|kind| Some((mode_of(&kind)?, kind))).collect();
        // Some cameras list each mode twice, and only the newer form has its colour.
        // SAFETY: the objects are live.
        let form = |kind: &IMFMediaType| unsafe { kind.GetGUID(&MF_MT_AM_FORMAT_TYPE) }.ok();
        let has_newer =
            |mode| all.iter().any(|it| it.0 == mode && form(&it.1) == Some(FORMAT_VideoInfo2));
        let kept =
            all.iter().filter(|it| form(&it.1) != Some(FORMAT_VideoInfo) || !has_newer(it.0));
        kept.cloned().collect()
    }

    pub(super) fn start(mut self, options: &SourceOptions) -> Result<(Self, CameraMode)> {
        let (modes, kinds): (Vec<_>, Vec<_>) = self.modes().into_iter().unzip();
        let reader = &self.reader.0;
        let kind = &kinds[mode::choose(&modes, options)?];
        // SAFETY: the objects are live.
        unsafe {
            // A stream that is selected and never read queues its samples without end.
            reader
                .SetStreamSelection(MF_SOURCE_READER_ALL_STREAMS.0 as u32, false)
                .and(reader.SetStreamSelection(VIDEO, true))
                .map_err(|cause| explain("SetStreamSelection", cause))?;
            reader
                .SetCurrentMediaType(VIDEO, None, kind)
                .map_err(|cause| explain("SetCurrentMediaType", cause))?;
        }
        let mode = self.follow()?;
        Ok((self, mode))
    }

    /// Takes up the reader's present type.
    fn follow(&mut self) -> Result<CameraMode> {
        // SAFETY: the reader is live.
        let kind = unsafe { self.reader.0.GetCurrentMediaType(VIDEO) }
            .map_err(|cause| explain("GetCurrentMediaType", cause))?;
        let mode = mode_of(&kind).ok_or_else(|| {
            error!(Unsupported, "the camera changed to a format that is not ours; open it again")
        })?;
        self.desc = describe(&kind, &mode);
        Ok(mode)
    }
}

impl Camera for Reader {
    fn read(&mut self, take: &mut dyn FnMut(Shot) -> Result<()>) -> Result<()> {
        let (mut flags, mut sample) = (0, None);
        // SAFETY: the reader is live, and the out-pointers valid.
        unsafe {
            self.reader.0.ReadSample(VIDEO, 0, None, Some(&mut flags), None, Some(&mut sample))
        }
        .map_err(|cause| explain("ReadSample", cause))?;
        let has = |flag: MF_SOURCE_READER_FLAG| flags & flag.0 as u32 != 0;
        if has(MF_SOURCE_READERF_ERROR) || has(MF_SOURCE_READERF_ENDOFSTREAM) {
            return Err(unplugged());
        }
        if has(MF_SOURCE_READERF_CURRENTMEDIATYPECHANGED) {
            self.follow()?;
        }
        self.lost = self.lost.map(|lost| lost + u64::from(has(MF_SOURCE_READERF_STREAMTICK)));
        let Some(sample) = sample else { return Ok(()) };
        let mut start = std::ptr::null_mut();
        let mut len = 0;
        // SAFETY: the objects are live, and a locked buffer has that many bytes until it is unlocked.
        unsafe {
            // It is the performance counter's, in steps of 100 ns.
            let stamp = sample
                .GetUINT64(&MFSampleExtension_DeviceTimestamp)
                .ok()
                .filter(|&steps| steps > 0);
            let timestamp = stamp
                .map_or_else(clock::now, |steps| Duration::from_nanos(steps.saturating_mul(100)));
            let buffer = sample
                .ConvertToContiguousBuffer()
                .map_err(|cause| explain("ConvertToContiguousBuffer", cause))?;
            buffer
                .Lock(&mut start, None, Some(&mut len))
                .map_err(|cause| explain("Lock", cause))?;
            let bytes =
                if len == 0 { &[] } else { std::slice::from_raw_parts(start, len as usize) };
            let taken = take(Shot {
                bytes,
                desc: self.desc,
                timestamp,
                lost: self.lost.replace(0).unwrap_or(0),
            });
            clean_up("unlocking a camera's buffer", buffer.Unlock());
            taken
        }
    }

    fn stopper(&self) -> Stopper {
        let source = Agile(self.source.0.clone());
        Box::new(move || {
            // SAFETY: the source is live. Shutting it down fails a read that is waiting.
            { source }.0.into_iter().for_each(|source| drop(unsafe { source.Shutdown() }))
        })
    }
}
