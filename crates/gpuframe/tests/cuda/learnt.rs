//! A source's frames are converted on the stream that used its last.

use std::time::Duration;

use gpuframe::{
    Channels, DType, Feed, Format, Frame, FrameDesc, Source, Stream, Tensor, TensorSpec,
};
use gpuframe_testkit::cuda;
use gpuframe_testkit::raw::stall;

use crate::caller::{RawStream, is_busy, turn};

fn next(feed: &mut Feed, source: &mut Source, value: u8) -> Tensor {
    let pixels = [value; 16];
    let frame = Frame::from_host(&pixels, FrameDesc::new(Format::Gray8, 4, 4)).unwrap();
    feed.push(&frame, Source::now()).unwrap();
    let spec = TensorSpec::new().channels(Channels::Gray).dtype(DType::U8);
    source.next(Duration::from_secs(5)).unwrap().frame().to_tensor(&spec).unwrap()
}

#[test]
fn the_next_frame_waits_for_no_other_stream() {
    let (_turn, Some(device)) = (turn(), cuda()) else { return };
    let (mut feed, mut source) = Feed::new(&device, 2).unwrap();
    let consumer = Stream::new(&device).unwrap();
    for value in 0..8 {
        drop(next(&mut feed, &mut source, value).export(&consumer).unwrap());
    }
    device.stream().synchronize().unwrap();
    unsafe { stall(device.stream().as_raw(), 300) };
    let tensor = next(&mut feed, &mut source, 9);
    drop(tensor.export(&consumer).unwrap());
    consumer.synchronize().unwrap();
    assert!(is_busy(device.stream().as_raw()), "the conversion ran on the device's own stream");
    assert_eq!(tensor.to_vec::<u8>().unwrap(), [9; 16]);
}

#[test]
fn a_consumer_may_be_destroyed_on_another_thread_at_any_time() {
    let (_turn, Some(device)) = (turn(), cuda()) else { return };
    let (mut feed, mut source) = Feed::new(&device, 2).unwrap();
    for value in 0..200 {
        let raw = RawStream::new();
        let consumer = unsafe { Stream::from_raw(&device, raw.0).unwrap() };
        drop(next(&mut feed, &mut source, 0).export(&consumer).unwrap());
        std::thread::scope(|scope| {
            let owned = Sent(consumer, raw);
            scope.spawn(move || drop(owned));
            assert_eq!(next(&mut feed, &mut source, value).to_vec::<u8>().unwrap(), [value; 16]);
        });
    }
}

/// The borrow ends first, and then the stream.
struct Sent(#[allow(dead_code)] Stream, #[allow(dead_code)] RawStream);

unsafe impl Send for Sent {}
