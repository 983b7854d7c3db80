//! Work on different streams stays in order. Each test stalls the side that must be waited for,
//! and each has a control without the wait, to show that the stall would catch a fault.

use gpuframe::{
    Channels, Convert, DType, Device, Format, Frame, FrameDesc, Image, Stream, Tensor, TensorSpec,
    ops,
};
use gpuframe_testkit::raw::stall;
use gpuframe_testkit::{cuda, devices, scripted_cuda, stand_in};

use crate::caller::{RawMemory, RawStream, is_busy, turn};

const LEN: usize = 64 * 64;
const LEGACY: *mut std::ffi::c_void = std::ptr::null_mut();

fn desc() -> FrameDesc {
    FrameDesc::new(Format::Gray8, 64, 64)
}

fn filled(device: &Device, value: u8) -> Image {
    device.upload(&Frame::from_host(&[value; LEN], desc()).unwrap()).unwrap()
}

fn spec() -> TensorSpec {
    TensorSpec::new().channels(Channels::Gray).dtype(DType::U8)
}

fn tensor_of(image: &Image) -> Tensor {
    image.frame().to_tensor(&spec()).unwrap()
}

/// Frames 1 to `count`, with every kernel and buffer already made, since making one waits.
fn numbered(device: &Device, count: u8) -> Vec<Image> {
    let frames: Vec<_> = (1..=count).map(|n| filled(device, n)).collect();
    device.trim();
    drop(tensor_of(&filled(device, 0)));
    device.stream().synchronize().unwrap();
    frames
}

/// How many of the consumer's copies are not wholly their own frame; or, on the stand-in, might not have been.
fn wrong(seen: &RawMemory) -> usize {
    let bytes = seen.read();
    let wrong = bytes.chunks(LEN).zip(1..=u8::MAX).filter(|(copy, n)| copy.iter().any(|v| v != n));
    wrong.count() + stand_in::take_races() as usize
}

#[test]
fn a_consumer_waits_for_a_slow_producer() {
    let Some((device, _turn)) = cuda().zip(Some(turn())) else { return };
    let raw = RawStream::new();
    let consumer = raw.borrow(&device);
    // With `named`, the export names the consumer's stream; without, it names the wrong one.
    let run = |count: u8, on, named: Option<&Stream>| {
        let (frames, seen) =
            (numbered(&device, count), RawMemory::new(&vec![0; LEN * count as usize]));
        for (index, frame) in frames.iter().enumerate() {
            unsafe { stall(device.stream().as_raw(), if index < 4 { 50 } else { 1 }) };
            let tensor = tensor_of(frame);
            seen.take(index * LEN, tensor.export(named).unwrap().ptr().unwrap(), LEN, on);
        }
        wrong(&seen)
    };
    assert_eq!(run(200, raw.0, Some(&consumer)), 0);
    assert_eq!(run(8, LEGACY, None), 0);
    assert_ne!(run(8, raw.0, Some(device.stream())), 0, "the control");
}

#[test]
fn reuse_waits_for_a_slow_consumer() {
    let Some((device, _turn)) = cuda().zip(Some(turn())) else { return };
    let raw = RawStream::new();
    let run = |named: &dyn Fn() -> Stream| {
        let (frames, seen) = (numbered(&device, 20), RawMemory::new(&[0; LEN * 20]));
        let allocations = device.stats().allocations;
        for (index, frame) in frames.iter().enumerate() {
            let tensor = tensor_of(frame);
            let export = tensor.export(&named()).unwrap();
            unsafe { stall(raw.0, 10) };
            seen.take(index * LEN, export.ptr().unwrap(), LEN, raw.0);
        }
        assert_eq!(device.stats().allocations, allocations, "the buffer must really be reused");
        wrong(&seen)
    };
    let kept = raw.borrow(&device);
    assert_eq!(run(&|| kept.clone()), 0);
    assert_eq!(run(&|| raw.borrow(&device)), 0, "with a stream borrowed for each export");
    assert_ne!(run(&|| device.stream().clone()), 0, "the control");
}

#[test]
fn reuse_does_not_wait_for_what_the_consumer_queues_later() {
    let Some((device, _turn)) = cuda().zip(Some(turn())) else { return };
    let (frames, consumer) = (numbered(&device, 2), Stream::new(&device).unwrap());
    drop(tensor_of(&frames[0]).export(&consumer).unwrap());
    unsafe { stall(consumer.as_raw(), 500) };
    let next = tensor_of(&frames[1]);
    device.stream().synchronize().unwrap();
    assert!(is_busy(consumer.as_raw()));
    assert_eq!(next.to_vec::<u8>().unwrap(), [2; LEN]);
}

#[test]
fn streams_that_share_an_image_wait_for_each_other() {
    let Some((device, _turn)) = cuda().zip(Some(turn())) else { return };
    let (a, b) = (Stream::new(&device).unwrap(), Stream::new(&device).unwrap());
    let mut image = filled(&device, 10);
    for value in [10, 245, 10] {
        unsafe { stall(a.as_raw(), 30) };
        let before = Convert::new(spec()).unwrap().on(&a).run(&[image.frame()]).unwrap();
        ops::invert(&mut image.frame_mut().on(&b).unwrap()).unwrap();
        assert_eq!(image.frame().to_vec::<u8>().unwrap(), [255 - value; LEN]);
        assert_eq!(before.to_vec::<u8>().unwrap(), [value; LEN]);
    }
}

#[test]
fn the_stand_in_sees_a_wait_that_is_left_out() {
    let Some((device, _turn)) = scripted_cuda().zip(Some(turn())) else { return };
    let other = Stream::new(&device).unwrap();
    let races = [false, true].map(|is_left_out| {
        stand_in::ignore_waits(is_left_out);
        let mut image = filled(&device, 10);
        ops::invert(&mut image.frame_mut().on(&other).unwrap()).unwrap();
        other.synchronize().and_then(|()| device.stream().synchronize()).unwrap();
        stand_in::take_races() > 0
    });
    assert_eq!(races, [false, true]);
}

#[test]
fn borrowed_memory_is_in_order_on_its_own_stream() {
    let Some((device, _turn)) = cuda().zip(Some(turn())) else { return };
    let (raw, surface, ours) =
        (RawStream::new(), RawMemory::new(&[0; LEN]), Stream::new(&device).unwrap());
    let (decoder, convert) = (raw.borrow(&device), Convert::new(spec()).unwrap().on(&ours));
    for (value, slow) in [(1, raw.0), (2, raw.0), (3, ours.as_raw()), (4, ours.as_raw())] {
        unsafe { stall(slow, 30) };
        surface.fill(value, raw.0);
        let frame = unsafe { Frame::from_device(&decoder, surface.address, desc()) }.unwrap();
        let tensor = convert.run(&[frame]).unwrap();
        surface.fill(0xEE, raw.0);
        assert_eq!(tensor.to_vec::<u8>().unwrap(), [value; LEN]);
    }
}

#[test]
fn a_result_outlives_the_borrowed_stream_that_made_it() {
    let Some((device, _turn)) = cuda().zip(Some(turn())) else { return };
    let frames = numbered(&device, 1);
    let tensor = {
        let raw = RawStream::new();
        unsafe { stall(raw.0, 50) };
        frames[0].frame().on(&raw.borrow(&device)).unwrap().to_tensor(&spec()).unwrap()
    };
    assert_eq!(tensor.to_vec::<u8>().unwrap(), [1; LEN]);
}

#[test]
fn transfers_are_done_with_the_callers_memory_on_return() {
    let Some((device, _turn)) = cuda().zip(Some(turn())) else { return };
    let stream = Stream::new(&device).unwrap();
    let round = |first: u8| {
        let mut pixels = [0; LEN];
        let images = [first, first + 1].map(|value| {
            pixels.fill(value);
            stream.upload(&Frame::from_host(&pixels, desc()).unwrap()).unwrap()
        });
        pixels.fill(0xEE);
        images.map(|image| image.frame().on(&stream).unwrap().download().unwrap())
    };
    unsafe { stall(stream.as_raw(), 100) };
    drop(round(1).map(|download| download.wait().unwrap()));
    unsafe { stall(stream.as_raw(), 300) };
    let downloads = round(3);
    assert!(is_busy(stream.as_raw()) && !downloads[0].is_done(), "the host must not wait");
    let seen = downloads.map(|download| download.wait().unwrap().frame().to_vec::<u8>().unwrap());
    assert_eq!(seen, [[3; LEN], [4; LEN]]);
}

#[test]
fn a_kept_result_is_never_overwritten() {
    let _turn = turn();
    for device in devices() {
        let frames = numbered(&device, 40);
        let kept = tensor_of(&frames[0]);
        for (frame, n) in frames.iter().zip(1..).skip(1) {
            assert_eq!(tensor_of(frame).to_vec::<u8>().unwrap(), [n; LEN]);
        }
        drop(frames);
        device.trim();
        assert_eq!(kept.to_vec::<u8>().unwrap(), [1; LEN]);
    }
}

#[test]
fn threads_share_a_device_and_its_stream() {
    let _turn = turn();
    for device in devices() {
        std::thread::scope(|scope| {
            for n in 1..=8 {
                let device = &device;
                scope.spawn(move || {
                    // Batches and wide filters both use tables that belong to the stream.
                    let spec =
                        spec().size(10 + u32::from(n), 9).filter(gpuframe::Filter::Antialias);
                    let (convert, image) = (Convert::new(spec).unwrap(), filled(device, n));
                    for _ in 0..50 {
                        let batch = convert.run(&[image.frame(); 3]).unwrap();
                        assert!(batch.to_vec::<u8>().unwrap().iter().all(|&v| v == n));
                    }
                });
            }
        });
    }
}
