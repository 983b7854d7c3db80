//! NVMM buffers of the test's own making, laid out as `nvbufsurface.h` says. No Jetson has a part in this.

use gpuframe::ErrorCode::{Driver, InvalidResource, Unsupported};
use gpuframe::{Format, FrameDesc, Matrix, Range};
use gpuframe_testkit::raw::Primary;
use gpuframe_testkit::{cu, scripted_cuda};

use super::appsrc::{AppSrc, buffer_of};
use super::gstreamer;
use crate::harness::{SOON, assert_fails, bytes, noise};

const CAPS: &str = "video/x-raw(memory:NVMM),format=NV12,width=38,height=22,framerate=0/1";
const CUDA_DEVICE: u64 = 2;
const SURFACE_ARRAY: u64 = 4;

/// An `NvBufSurface`, in words.
fn batch(memory: u64, filled: u64, surface: &[u64; 48]) -> usize {
    let words = [1 << 32, filled, memory, surface.as_ptr() as u64, 0, 0, 0, 0];
    buffer_of(bytemuck::cast_slice(&words))
}

#[test]
fn a_surface_is_copied_by_egl_or_by_its_pointer_and_a_bad_one_is_refused() {
    let (Some(_turn), Some(device)) = (gstreamer(), scripted_cuda()) else { return };
    let stored = noise(FrameDesc::new(Format::Gray8, 64, 48), 1);
    let rows = |start: usize, pitch, count| {
        stored[start..].chunks(pitch).take(count).flat_map(|it| &it[..38])
    };
    let wanted: Vec<_> = rows(0, 64, 22).chain(rows(1536, 128, 11)).copied().collect();
    let (_primary, mut address) = (Primary::enter(), 0_u64);
    unsafe {
        cu!(cuMemAlloc_v2(&raw mut address, stored.len()));
        cu!(cuMemcpyHtoD_v2(address, stored.as_ptr(), stored.len()));
    }
    // The stand-in takes the address of a `CUeglFrame` for an EGL image.
    let image =
        [address, address + 1536, 0, 38 | 22 << 32, 1 | 64 << 32, 2 | 1 << 32, 1 | 1 << 32, 1];
    // `NvBufSurfaceParams`: the size, the pitch with NV12_709_ER, the data, the planes' pitches and offsets.
    let mut surface = [0; 48];
    surface[..2].copy_from_slice(&[38 | 22 << 32, 64 | 34 << 32]);
    surface[5] = address;
    surface[6] = 2;
    surface[10..14].copy_from_slice(&[64 << 32, 128, 0, 1536]);
    let unmapped = surface;
    surface[39] = image.as_ptr() as u64;

    let start = |memory| {
        let rest = format!("caps=\"{CAPS}\"");
        AppSrc::open(&device, &rest, |appsrc| appsrc.push(CAPS, batch(memory, 1, &surface)))
    };
    for memory in [SURFACE_ARRAY, CUDA_DEVICE] {
        let (_appsrc, mut source) = start(memory);
        let captured = source.next(SOON).unwrap();
        let color = captured.frame().desc().color;
        assert_eq!((color.matrix, color.range), (Some(Matrix::Bt709), Range::Full));
        assert!(bytes(&captured) == wanted, "memory of type {memory}");
        assert!(source.route().read.gpu_copies == 1 && source.route().read.host_copies == 0);
    }
    // The same bytes as 18 deep samples to a row, under the names that NVIDIA's elements give them.
    let deep: Vec<_> = wanted.chunks(38).flat_map(|row| &row[..36]).copied().collect();
    for (name, format, code) in
        [("I420_10LE", Format::P010, 0x17), ("I420_12LE", Format::P016, 0x19)]
    {
        let caps = CAPS.replace("NV12,width=38", &format!("{name},width=18"));
        let (mut image, mut surface) = (image, surface);
        image[3] = 18 | 22 << 32;
        image[6..].copy_from_slice(&[1 | code << 32, 2]);
        surface[39] = image.as_ptr() as u64;
        for memory in [SURFACE_ARRAY, CUDA_DEVICE] {
            let push = |appsrc: &AppSrc| appsrc.push(&caps, batch(memory, 1, &surface));
            let (_appsrc, mut source) = AppSrc::open(&device, &format!("caps=\"{caps}\""), push);
            let captured = source.next(SOON).unwrap();
            assert_eq!(captured.frame().format(), format);
            assert!(bytes(&captured) == deep, "{name} in memory of type {memory}");
        }
    }
    let mut small = surface;
    small[0] -= 1;
    let refused = [
        (batch(SURFACE_ARRAY, 1, &unmapped), Driver, "libnvbufsurface"),
        (batch(SURFACE_ARRAY, 1, &small), InvalidResource, "37x22"),
        (batch(SURFACE_ARRAY, 2, &surface), Unsupported, "batch of 2"),
        (batch(6, 1, &surface), Unsupported, "type 6"),
        (buffer_of(&[0; 8]), InvalidResource, "no NvBufSurface"),
    ];
    for (buffer, code, words) in refused {
        let (appsrc, mut source) = start(CUDA_DEVICE);
        source.next(SOON).unwrap();
        appsrc.push(CAPS, buffer);
        assert_fails(source.next(SOON), code, words);
    }
    unsafe { cu!(cuMemFree_v2(address)) };
}
