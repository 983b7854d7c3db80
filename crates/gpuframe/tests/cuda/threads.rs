//! Many threads on one device.

use std::sync::Mutex;
use std::time::Duration;

use gpuframe::{
    Channels, Convert, DType, Filter, Format, Frame, FrameDesc, Image, Layout, Stream, TensorSpec,
    ops,
};
use gpuframe_testkit::raw::stall;
use gpuframe_testkit::{cuda, devices, soak_frames};

use crate::caller::{RawStream, is_busy, noise, turn};

fn upload(stream: &Stream, bytes: &[u8]) -> Image {
    let desc = FrameDesc::new(Format::Rgb8, bytes.len() as u32 / 33, 11);
    stream.upload(&Frame::from_host(bytes, desc).unwrap()).unwrap()
}

/// An image, and the bytes that it holds.
type Post = Mutex<(Image, Vec<u8>)>;

fn work(seed: u64, common: &Stream, post: &Post, convert: &Convert<TensorSpec>) {
    let (mut rng, device) = (fastrand::Rng::with_seed(seed), common.device());
    let mut own = Stream::new(device).unwrap();
    for _ in 0..soak_frames() / 20 {
        match rng.u8(..20) {
            0 => own = Stream::new(device).unwrap(),
            1 => device.trim(),
            _ => {}
        }
        let mut picks = rng.fork();
        let mut stream = || [device.stream(), common, &own][picks.usize(..3)];
        // What one thread has made, and not waited for, another changes and reads.
        let bytes = noise(33 * rng.usize(1..40), rng.u64(..));
        let made = (upload(stream(), &bytes), bytes);
        let (mut image, bytes) = std::mem::replace(&mut *post.lock().unwrap(), made);
        ops::invert(&mut image.frame_mut().on(stream()).unwrap()).unwrap();
        let count = rng.usize(1..12);
        let batch = convert.run(&vec![image.frame().on(stream()).unwrap(); count]).unwrap();
        drop(image);
        let wanted = bytes.chunks(3).flat_map(|rgb| [!rgb[2], !rgb[1], !rgb[0]]);
        assert!(batch.to_vec::<u8>().unwrap() == wanted.collect::<Vec<_>>().repeat(count));
    }
}

#[test]
fn eight_threads_share_a_device_its_streams_a_plan_and_their_images() {
    let _turn = turn();
    let spec = TensorSpec::new().channels(Channels::Bgr).layout(Layout::Hwc).dtype(DType::U8);
    for device in devices() {
        let (common, first) = (Stream::new(&device).unwrap(), noise(33, 0));
        let post = Mutex::new((upload(&common, &first), first));
        let convert = Convert::new(spec.clone().filter(Filter::Bicubic)).unwrap();
        std::thread::scope(|scope| {
            for seed in 0..8 {
                let (common, post, convert) = (&common, &post, &convert);
                scope.spawn(move || work(seed, common, post, convert));
            }
        });
    }
}

#[test]
fn one_threads_trim_does_not_stall_anothers_allocation() {
    let Some((device, _turn)) = cuda().zip(Some(turn())) else { return };
    let (raw, desc) = (RawStream::new(), FrameDesc::new(Format::Rgba8, 61, 33));
    let (slow, source) = (raw.borrow(&device), Image::new(&device, desc).unwrap());
    let convert = || source.frame().on(&slow).unwrap().to_image(Format::Rgb8).unwrap();
    drop(convert());
    // No stream is using this one, so only the driver makes its freeing wait.
    drop(Image::new(&device, FrameDesc::new(Format::Rgba8, 1501, 1003)).unwrap());
    unsafe { stall(raw.0, 2000) };
    drop(convert());
    std::thread::scope(|scope| {
        let trim = scope.spawn(|| device.trim());
        std::thread::sleep(Duration::from_millis(100));
        drop(convert());
        assert!(is_busy(raw.0), "the conversion waited for the trim");
        assert!(!trim.is_finished(), "the trim did not wait for the stream");
    });
}
