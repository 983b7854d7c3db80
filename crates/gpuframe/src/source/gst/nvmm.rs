//! Samples in NVMM, which hold an `NvBufSurface`: an EGL image on a Jetson, and plain CUDA memory under DeepStream.
//!
//! Their pools have as few as four buffers, and nothing tells when a decoder replaces its own. So each is mapped,
//! copied and let go of, as NVIDIA's samples do.

use std::ffi::c_void;

use super::cuda::copy_now;
use super::sample::Sample;
use crate::device::cuda::Registration;
use crate::device::cuda::sys::{self, EglFrame, call};
use crate::error::{bail, ensure};
use crate::format::MAX_PLANES;
use crate::link::egl::Mapped;
use crate::sys::{Library, function_table};
use crate::{Format, FrameDesc, Image, LinkOptions, Matrix, Plane, Range, Result, Stream};

static LIBRARY: Library = Library::new(&["libnvbufsurface.so.1.0.0", "libnvbufsurface.so"]);

function_table! {
    Calls from |name| LIBRARY.address(name);
    NvBufSurfaceMapEglImage(*mut Batch, i32) -> i32;
    NvBufSurfaceUnMapEglImage(*mut Batch, i32) -> i32;
}

/// The start of `NvBufSurface`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Batch {
    _gpu: u32,
    _room: u32,
    filled: u32,
    _is_contiguous: bool,
    memory: u32,
    surfaces: *const Surface,
}

/// The start of `NvBufSurfaceParams`, whose end differs between releases.
#[derive(Clone, Copy)]
#[repr(C)]
struct Surface {
    width: u32,
    height: u32,
    _pitch: u32,
    color_format: u32,
    _layout: u32,
    _descriptor: u64,
    _len: u32,
    data: u64,
    plane_count: u32,
    _sizes: [[u32; 4]; 2],
    pitches: [u32; 4],
    offsets: [u32; 4],
    _lens: [[u32; 4]; 2],
    _reserved: [usize; 16],
    _on_host: [usize; 4],
    egl_image: *mut c_void,
}

/// `NvBufSurfaceMemType`.
const DEFAULT: u32 = 0;
const CUDA_DEVICE: u32 = 2;
const CUDA_UNIFIED: u32 = 3;
const SURFACE_ARRAY: u32 = 4;

/// The commoner of `NvBufSurfaceColorFormat`'s YUV. NVIDIA's elements go by these, and often leave the caps untagged.
const COLORS: &[(&[u32], Matrix, Range)] = &[
    (&[2, 3, 6, 8, 10, 14, 16, 18, 29, 30], Matrix::Bt601, Range::Limited),
    (&[4, 5, 7, 9, 11, 15, 17, 37], Matrix::Bt601, Range::Full),
    (&[31, 33, 38], Matrix::Bt709, Range::Limited),
    (&[32, 34, 39], Matrix::Bt709, Range::Full),
    (&[35, 36, 40], Matrix::Bt2020, Range::Limited),
];

pub(super) fn is_installed() -> bool {
    LIBRARY.loads()
}

/// `desc` is what the caps say.
pub(super) fn copy(sample: &Sample, mut desc: FrameDesc, stream: &Stream) -> Result<Image> {
    let Some(bytes) = sample.bytes().filter(|bytes| bytes.map.size >= size_of::<Batch>()) else {
        bail!(InvalidResource, "an NVMM buffer holds no NvBufSurface; check the pipeline's caps");
    };
    let raw = bytes.map.data.cast::<Batch>().cast_mut();
    // SAFETY: that is what NVMM buffers hold, and it stays mapped to the end of this function.
    let batch = unsafe { raw.read_unaligned() };
    ensure!(
        batch.filled <= 1 && !batch.surfaces.is_null(),
        Unsupported,
        "an NVMM buffer holds a batch of {} frames; part them with nvstreamdemux",
        batch.filled
    );
    // SAFETY: a batch has at least one surface.
    let surface = unsafe { batch.surfaces.read() };
    // NVIDIA's elements give these names to deep NV12, for which GStreamer once had none.
    desc.format = match (desc.format, surface.plane_count) {
        (Format::I010, 2) => Format::P010,
        (Format::I012, 2) => Format::P016,
        (format, _) => format,
    };
    let FrameDesc { format, width, height, .. } = desc;
    let count = format.plane_count();
    ensure!(
        surface.width >= width && surface.height >= height && surface.plane_count as usize == count,
        InvalidResource,
        "an NVMM buffer of {}x{} in {} planes is not the {width}x{height} {format} that its caps say; check the caps",
        surface.width,
        surface.height,
        surface.plane_count
    );
    if let Some(row) = COLORS.iter().find(|row| row.0.contains(&surface.color_format)) {
        desc.color = desc.color.matrix(row.1).range(row.2);
    }

    let gpu = stream.device().gpu().expect("NVMM is offered only on a GPU");
    let default = if gpu.is_integrated()? { SURFACE_ARRAY } else { CUDA_DEVICE };
    match if batch.memory == DEFAULT { default } else { batch.memory } {
        // SAFETY: the sample holds the batch, which has this surface.
        SURFACE_ARRAY => unsafe { copy_by_egl(&EglImage::of(raw)?, &surface, desc, stream) },
        CUDA_DEVICE | CUDA_UNIFIED => {
            let mut planes = [Plane::NONE; MAX_PLANES];
            for (index, plane) in planes.iter_mut().enumerate().take(count) {
                let address = surface.data + u64::from(surface.offsets[index]);
                let pitch = surface.pitches[index] as usize;
                gpu.check_room(address, desc.plane(index, pitch)?.extent())?;
                *plane = Plane::Pitched { address, pitch };
            }
            // SAFETY: the planes were checked, and NVIDIA's elements finish a buffer before they pass it on.
            unsafe { copy_now(stream, desc, &planes) }
        }
        other => bail!(
            Unsupported,
            "an NVMM buffer's memory is of type {other}; end the pipeline with a converter whose \
             nvbuf-memory-type is 0"
        ),
    }
}

/// # Safety
/// The image is the surface's.
unsafe fn copy_by_egl(
    image: &EglImage,
    surface: &Surface,
    desc: FrameDesc,
    stream: &Stream,
) -> Result<Image> {
    let gpu = stream.device().gpu().expect("a GPU's stream");
    let calls = sys::egl()?;
    // EGL's codes do not tell the order of U and V, nor the pitch of any plane but the first.
    let mut options = LinkOptions::new().format(desc.format);
    if surface.plane_count > 1 {
        options = options.chroma_pitch(surface.pitches[1] as usize);
    }
    let _current = gpu.enter()?;
    let mut frame = EglFrame::default();
    // SAFETY: the image is live, and the out-pointers are valid. The copy is over before anything is dropped.
    unsafe {
        let registration = Registration::new(gpu, (0, 0), |out| {
            call!(calls, cuGraphicsEGLRegisterImage(out, image.handle as usize, 0))
        })?;
        call!(calls, cuGraphicsResourceGetMappedEglFrame(&mut frame, registration.resource, 0, 0))?;
        let mapped = Mapped::new(gpu, &frame, &options)?;
        desc.visible_rect().check_within("picture", (frame.width, frame.height))?;
        copy_now(stream, desc, &mapped.planes)
    }
}

/// The EGL image of a batch's first surface.
struct EglImage {
    handle: *mut c_void,
    /// `None` if an element had made the image, and will destroy it.
    made_for: Option<*mut Batch>,
}

impl EglImage {
    /// # Safety
    /// The batch has a surface, and outlives the result.
    unsafe fn of(batch: *mut Batch) -> Result<Self> {
        // SAFETY: the caller's promise.
        let current = || unsafe { (*batch.read_unaligned().surfaces).egl_image };
        if !current().is_null() {
            return Ok(Self { handle: current(), made_for: None });
        }
        // SAFETY: the caller's promise.
        let status = unsafe { (Calls::get().NvBufSurfaceMapEglImage)(batch, 0) };
        ensure!(
            status == 0 && !current().is_null(),
            Driver,
            "libnvbufsurface made no EGL image of an NVMM buffer; check that it is installed, and over SSH unset DISPLAY"
        );
        Ok(Self { handle: current(), made_for: Some(batch) })
    }
}

impl Drop for EglImage {
    fn drop(&mut self) {
        if let Some(batch) = self.made_for {
            // SAFETY: the batch is live, and we made its image.
            unsafe { (Calls::get().NvBufSurfaceUnMapEglImage)(batch, 0) };
        }
    }
}
