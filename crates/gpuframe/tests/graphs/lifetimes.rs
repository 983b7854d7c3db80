//! What a graph uses stays for as long as it does, and no longer.

use std::time::{Duration, Instant};

use gpuframe::{ArrayImage, Filter, Format, Image, ImageSpec, Stream};
use gpuframe_testkit::cu;
use gpuframe_testkit::raw::{Primary, free_memory};

use crate::caller::{RawMemory, RawStream};
use crate::harness::*;

#[test]
fn images_and_streams_can_be_dropped_during_the_capture() {
    let Some((device, _turn)) = gpu() else { return };
    let (raw, source) = (RawStream::new(), RawMemory::new(&picture(0)));
    let spec = bytes().size(20, 12).filter(Filter::Antialias);
    let check = |seed, stream: &dyn Fn() -> Stream| {
        let run = || {
            let between = lent(&stream(), &source).to_image(Format::Gray8).unwrap();
            let stream = stream();
            between.frame().on(&stream).unwrap().to_tensor(&spec).unwrap()
        };
        // The capture then takes the same blocks from the pool, as a warmed-up loop does.
        device.trim();
        drop(run());
        let (replay, tensor) = capture(&raw, run);
        // It would get the memory of `between`, had that gone back to the pool.
        let bystander = Image::new(&device, desc()).unwrap();
        disturb(&stream());
        let pixels = repaint(&source, seed);
        replay.launch(&raw);
        stream().synchronize().unwrap();
        assert_near(&tensor.to_vec().unwrap(), &shrunk(&pixels, WHOLE, (20, 12)));
        assert_eq!(bystander.frame().to_vec::<u8>().unwrap(), [0; LEN]);
    };
    let kept = raw.borrow(&device);
    check(1, &|| kept.clone());
    check(2, &|| raw.borrow(&device));
}

#[test]
fn an_image_dropped_during_its_second_capture_outlives_the_first_graph() {
    let Some((device, _turn)) = gpu() else { return };
    let (raw, image) = (RawStream::new(), uploaded(device.stream(), 1));
    let read = |image: &Image, stream: &Stream| {
        image.frame().on(stream).unwrap().to_tensor(&bytes()).unwrap()
    };
    let first = capture(&raw, || read(&image, &raw.borrow(&device)));
    let stream = raw.borrow(&device);
    let (second, tensor) = capture(&raw, || read(&{ image }, &stream));
    drop(first);
    // The driver tells of a graph's end on a thread of its own.
    std::thread::sleep(Duration::from_millis(200));
    let _bystander = uploaded(device.stream(), 2);
    device.stream().synchronize().unwrap();
    second.launch(&raw);
    assert_eq!(tensor.to_vec::<u8>().unwrap(), picture(1));
}

#[test]
fn an_array_can_be_borrowed_and_let_go_during_the_capture() {
    #[repr(C)]
    struct Desc([usize; 3], [u32; 3]);
    let Some((device, _turn)) = gpu() else { return };
    let (raw, source) = (RawStream::new(), RawMemory::new(&picture(0)));
    let (stream, _context, mut array) =
        (raw.borrow(&device), Primary::enter(), std::ptr::null_mut());
    // One channel of bytes, which surfaces can write.
    let shape = Desc([WIDTH as usize, HEIGHT as usize, 0], [1, 1, 2]);
    unsafe { cu!(cuArray3DCreate_v2(&raw mut array, &raw const shape)) };
    let (replay, tensor) = capture(&raw, || {
        let mut image = unsafe { ArrayImage::from_raw(&stream, &[array], desc()) }.unwrap();
        image.frame_mut().unwrap().copy_from(&lent(&stream, &source)).unwrap();
        image.frame().to_tensor(&bytes()).unwrap()
    });
    let pixels = repaint(&source, 1);
    replay.launch(&raw);
    assert_eq!(tensor.to_vec::<u8>().unwrap(), pixels);
    drop(replay);
    unsafe { cu!(cuArrayDestroy(array)) };
}

#[test]
fn memory_comes_back_when_the_graph_is_gone() {
    let Some((device, _turn)) = gpu() else { return };
    let (raw, row) = (RawStream::new(), long_row(&device));
    let stream = raw.borrow(&device);
    let check = |what: &str, replay: Replay| {
        replay.launch(&raw);
        stream.synchronize().unwrap();
        device.trim();
        let (held, start) = (free_memory(), Instant::now());
        drop(replay);
        // The driver tells of a graph's end on a thread of its own.
        while free_memory() < held + (32 << 20) {
            assert!(start.elapsed() < Duration::from_secs(10), "{what} did not come back");
            std::thread::sleep(Duration::from_millis(5));
            device.trim();
        }
    };
    let (replay, _tensor) = capture(&raw, || wide_batch(&row, &stream, 128));
    check("64 MiB of taps", replay);
    let (replay, ()) = capture(&raw, || {
        drop(row.frame().on(&stream).unwrap().to_image(ImageSpec::stretch(8192, 8192)).unwrap());
    });
    check("an image of 64 MiB", replay);
}
