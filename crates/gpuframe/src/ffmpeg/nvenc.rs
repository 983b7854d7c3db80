//! The GPU memory that FFmpeg's `h264_nvenc` encodes from. None of this has run on a GPU that has NVENC.

use super::complaints::quietly;
use super::layouts::AV_HWDEVICE_TYPE_CUDA;
use super::sys::Pointer;
use super::{Ffmpeg, Picture, allocated};
use crate::device::cuda::Gpu;
use crate::error::ensure;
use crate::{Format, Image, Plane, Result};

/// An `AVBufferRef`.
struct Reference(&'static Ffmpeg, Pointer);

impl Reference {
    fn new(ffmpeg: &'static Ffmpeg, raw: Pointer) -> Option<Self> {
        (!raw.is_null()).then(|| Self(ffmpeg, raw))
    }

    fn data(&self) -> Pointer {
        // SAFETY: it is a live reference.
        unsafe { self.0.at.buffer_data.get(self.1) }
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        quietly(|| unsafe { (self.0.av_buffer_unref)(&mut self.1) });
    }
}

/// FFmpeg's pool of NV12 frames of one size, in a GPU's primary context.
pub(super) struct Surfaces {
    pub gpu: &'static Gpu,
    frames: Reference,
    size: (u32, u32),
}

// SAFETY: a pool belongs to no thread.
unsafe impl Send for Surfaces {}

impl Surfaces {
    /// `None` if this FFmpeg cannot use the GPU.
    pub fn new(ffmpeg: &'static Ffmpeg, gpu: &'static Gpu, size: (u32, u32)) -> Option<Self> {
        let at = ffmpeg.at;
        // SAFETY: each context is set before it is started. An `AVCUDADeviceContext` begins with its CUDA context,
        // which FFmpeg never destroys if it was given.
        quietly(|| unsafe {
            let device =
                Reference::new(ffmpeg, (ffmpeg.av_hwdevice_ctx_alloc)(AV_HWDEVICE_TYPE_CUDA))?;
            at.device_hwctx.get(device.data()).cast::<usize>().write(gpu.context);
            if (ffmpeg.av_hwdevice_ctx_init)(device.1) < 0 {
                return None;
            }
            let frames = Reference::new(ffmpeg, (ffmpeg.av_hwframe_ctx_alloc)(device.1))?;
            at.frames_format.set(frames.data(), (ffmpeg.av_get_pix_fmt)(c"cuda".as_ptr()));
            at.frames_sw_format.set(frames.data(), (ffmpeg.av_get_pix_fmt)(c"nv12".as_ptr()));
            at.frames_width.set(frames.data(), size.0 as i32);
            at.frames_height.set(frames.data(), size.1 as i32);
            ((ffmpeg.av_hwframe_ctx_init)(frames.1) >= 0).then_some(Self { gpu, frames, size })
        })
    }

    /// # Safety
    /// `codec` is an `AVCodecContext` that is not open yet.
    pub unsafe fn give_to(&self, codec: Pointer) -> Result<()> {
        let Reference(ffmpeg, frames) = self.frames;
        // SAFETY: the caller's promise. The context frees its own reference.
        unsafe {
            ffmpeg.at.codec_hw_frames_ctx.set(codec, allocated((ffmpeg.av_buffer_ref)(frames))?)
        };
        Ok(())
    }

    /// A copy of an image on the pool's GPU, to be shown at `ticks`.
    pub fn picture(&self, image: &Image, ticks: i64) -> Result<Picture> {
        let Reference(ffmpeg, frames) = self.frames;
        assert!(image.format() == Format::Nv12 && (image.width(), image.height()) == self.size);
        let picture = Picture::new(ffmpeg)?;
        // SAFETY: the frame is new.
        let status = quietly(|| unsafe { (ffmpeg.av_hwframe_get_buffer)(frames, picture.raw, 0) });
        ensure!(
            status >= 0,
            OutOfMemory,
            "NVENC has no room for a frame; free some of the GPU's memory"
        );
        let stream = image.device().stream();
        // SAFETY: the frame has the image's size and format, and only we hold it until the copy is done.
        unsafe {
            ffmpeg.at.frame_pts.set(picture.raw, ticks);
            let addresses = ffmpeg.at.frame_data.get(picture.raw);
            let pitches = ffmpeg.at.frame_linesize.get(picture.raw);
            let plane = |it: usize| Plane::Pitched {
                address: addresses[it] as u64,
                pitch: pitches[it] as usize,
            };
            let stored = image.store(stream, &[plane(0), plane(1), Plane::NONE]);
            stream.synchronize().and(stored)?;
        }
        Ok(picture)
    }
}
