//! No wait crosses the edge of a capture, and what cannot be captured leaves it whole.

use gpuframe::{Convert, DType, ErrorCode, Format, Frame, Image, ImageSpec, Stream, Tensor, ops};
use gpuframe_testkit::cu;
use gpuframe_testkit::raw::{Primary, stall};

use crate::caller::{RawMemory, RawStream};
use crate::harness::*;

fn inverted(pixels: &[u8]) -> Vec<u8> {
    pixels.iter().map(|value| 255 - value).collect()
}

#[test]
fn our_buffers_come_from_other_streams_and_go_back_to_them() {
    let Some((device, _turn)) = gpu() else { return };
    let (raw, other) = (RawStream::new(), Stream::new(&device).unwrap());
    let (stream, mut source) = (raw.borrow(&device), uploaded(&other, 1));
    let convert = Convert::new(ImageSpec::new()).unwrap().on(&stream);
    // Loading the kernel later would wait for the stall, and hide a missing wait.
    ops::invert(&mut source.frame_mut().on(&other).unwrap()).unwrap();
    let mut target = source.frame().on(&other).unwrap().to_image(Format::Gray8).unwrap();
    unsafe { stall(other.as_raw(), 300) };
    ops::invert(&mut source.frame_mut().on(&other).unwrap()).unwrap();
    let (replay, _) =
        capture(&raw, || convert.run_into(&source.frame(), &mut target.frame_mut()).unwrap());
    replay.launch(&raw);
    assert_eq!(target.frame().to_vec::<u8>().unwrap(), picture(1));

    // The exports make the replay wait for the change, and the download wait for the replay.
    unsafe { stall(other.as_raw(), 100) };
    ops::invert(&mut source.frame_mut().on(&other).unwrap()).unwrap();
    drop(source.frame().export(&stream).unwrap());
    drop(target.frame_mut().export_mut(&stream).unwrap());
    replay.launch(&raw);
    assert_eq!(target.frame().to_vec::<u8>().unwrap(), inverted(&picture(1)));
}

#[test]
fn a_new_output_waits_for_the_last_reader_of_its_memory() {
    let Some((device, _turn)) = gpu() else { return };
    let (raw, reader) = (RawStream::new(), Stream::new(&device).unwrap());
    let (stream, seen) = (raw.borrow(&device), RawMemory::new(&[0; LEN]));
    let [first, second] = [1, 2].map(|seed| uploaded(device.stream(), seed));
    device.trim();
    let old = first.frame().to_tensor(&bytes()).unwrap();
    let address = old.export(&reader).unwrap().ptr::<u8>().unwrap();
    unsafe { stall(reader.as_raw(), 300) };
    seen.take(0, address, LEN, reader.as_raw());
    drop(old);
    let (replay, new) =
        capture(&raw, || second.frame().on(&stream).unwrap().to_tensor(&bytes()).unwrap());
    replay.launch(&raw);
    assert_eq!(new.export(&stream).unwrap().ptr().unwrap(), address, "it must really be reused");
    assert_eq!((seen.read(), new.to_vec().unwrap()), (picture(1), picture(2)));
}

#[test]
fn memory_lent_on_another_stream_leaves_that_one_out_of_the_capture() {
    let Some((device, _turn)) = gpu() else { return };
    let (raw, other, source) = (RawStream::new(), RawStream::new(), RawMemory::new(&picture(0)));
    let (stream, lender) = (raw.borrow(&device), other.borrow(&device));
    let convert = Convert::new(bytes()).unwrap().on(&stream);
    let (replay, tensor) = capture(&raw, || {
        let tensor = convert.run(&[lent(&lender, &source)]).unwrap();
        source.fill(7, other.0);
        tensor
    });
    assert_eq!(source.read(), [7; LEN], "the lender's own work must have run");
    let pixels = repaint(&source, 1);
    replay.launch(&raw);
    assert_eq!(tensor.to_vec::<u8>().unwrap(), pixels);
}

#[test]
fn a_blocking_stream_captures_what_the_legacy_one_has_used() {
    let Some((device, _turn)) = gpu() else { return };
    let (context, mut raw) = (Primary::enter(), std::ptr::null_mut());
    unsafe { cu!(cuStreamCreate(&raw mut raw, 0)) };
    drop(context);
    let raw = RawStream(raw);
    let (stream, mut source) = (raw.borrow(&device), uploaded(device.stream(), 1));
    drop(source.frame_mut().export_mut(None).unwrap());
    let (replay, tensor) =
        capture(&raw, || source.frame().on(&stream).unwrap().to_tensor(&bytes()).unwrap());
    replay.launch(&raw);
    assert_eq!(tensor.to_vec::<u8>().unwrap(), picture(1));
}

#[test]
fn other_streams_go_on_working_beside_a_capture() {
    let Some((device, _turn)) = gpu() else { return };
    let (raw, source) = (RawStream::new(), RawMemory::new(&picture(0)));
    let stream = raw.borrow(&device);
    let run = || lent(&stream, &source).to_tensor(&bytes()).unwrap();
    // It leaves a block in the pool that only the capturing stream can take.
    drop(run());
    let (replay, tensor) = capture(&raw, || {
        let beside = || {
            let zeros = Tensor::zeros(&device, DType::U8, &[1, LEN]).unwrap();
            assert_eq!(zeros.to_vec::<u8>().unwrap(), [0; LEN]);
            assert_eq!(uploaded(device.stream(), 5).frame().to_vec::<u8>().unwrap(), picture(5));
            device.stream().synchronize().unwrap();
            device.trim();
        };
        std::thread::scope(|scope| scope.spawn(beside).join().unwrap());
        beside();
        run()
    });
    let pixels = repaint(&source, 1);
    replay.launch(&raw);
    assert_eq!(tensor.to_vec::<u8>().unwrap(), pixels);
}

#[test]
fn what_cannot_be_captured_is_refused_and_the_capture_goes_on() {
    let Some((device, _turn)) = gpu() else { return };
    let (raw, source, host) = (RawStream::new(), RawMemory::new(&picture(0)), picture(1));
    let (stream, elsewhere) = (raw.borrow(&device), Convert::new(bytes()).unwrap());
    let elsewhere = elsewhere.on(device.stream());
    let (replay, tensor) = capture(&raw, || {
        let image: Image = lent(&stream, &source).to_image(Format::Gray8).unwrap();
        let errors = [
            ("an upload", stream.upload(&Frame::from_host(&host, desc()).unwrap()).err()),
            ("a download", lent(&stream, &source).download().err()),
            ("a wait on the host", stream.synchronize().err()),
            ("no part of", image.frame().to_vec::<u8>().err()),
            ("no part of", image.frame().export(None).err()),
            ("no part of", elsewhere.run(&[lent(&stream, &source)]).err()),
        ];
        for (words, error) in errors {
            let error = error.expect(words);
            assert_eq!(error.code(), ErrorCode::Unsupported, "{error}");
            assert!(error.message().contains(words), "{error}");
        }
        image.frame().on(&stream).unwrap().to_tensor(&bytes()).unwrap()
    });
    let pixels = repaint(&source, 2);
    replay.launch(&raw);
    assert_eq!(tensor.to_vec::<u8>().unwrap(), pixels);
}
