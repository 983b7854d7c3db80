//! The choice of a mode, and what becomes of a scripted camera's buffers.

use std::collections::VecDeque;

use gpuframe_testkit::{need, stand_in};
use image::codecs::jpeg::JpegEncoder;

use super::*;
use crate::{Device, Error, Format};

const SOON: Duration = Duration::from_secs(20);

fn mode(width: u32, height: u32, format: Option<Format>, rate: f64) -> CameraMode {
    CameraMode { width, height, format, bits: None, rate: Some(rate) }
}

#[test]
fn a_webcams_best_mode_is_smooth_and_at_most_1080p_unless_told() {
    let yuyv = Some(Format::Yuyv);
    let modes = [
        mode(640, 480, None, 30.0),
        mode(640, 480, yuyv, 30.0),
        mode(1920, 1080, yuyv, 5.0),
        mode(3840, 2160, None, 30.0),
        mode(1920, 1080, None, 60.0),
        mode(1920, 1080, None, 29.97),
        mode(1920, 1080, Some(Format::Gray8), 30.0),
    ];
    let any = SourceOptions::new;
    for (options, wanted) in [
        (any(), 5),
        (any().size(640, 480), 1),
        (any().size(640, 480).mjpeg(), 0),
        (any().rate(60.0), 4),
        (any().size(1920, 1080).mjpeg().rate(30.0), 5),
        (any().format(Format::Yuyv), 1),
    ] {
        assert_eq!(mode::choose(&modes, &options).unwrap(), wanted, "{options:?}");
    }
    (0..7).for_each(|index| {
        assert_eq!(mode::choose(&modes, &any().mode(&modes[index])).unwrap(), index)
    });
    for rate in [90.0, f64::NAN, 0.0] {
        let error = mode::choose(&modes, &any().size(3840, 2160).rate(rate)).unwrap_err();
        assert!(error.message().contains("the nearest are 3840x2160 mjpeg at 30 fps, "), "{error}");
    }
}

/// Each buffer with the frames lost before it; then it is unplugged.
struct Scripted(Option<FrameDesc>, VecDeque<(Vec<u8>, u64)>);

impl Camera for Scripted {
    fn read(&mut self, take: &mut dyn FnMut(Shot) -> Result<()>) -> Result<()> {
        let (bytes, lost) = self.1.pop_front().ok_or_else(|| error!(Disconnected, "unplugged"))?;
        take(Shot { bytes: &bytes, desc: self.0, timestamp: Duration::ZERO, lost })
    }
}

/// Every frame, and the error that ends them.
fn run(
    desc: Option<FrameDesc>,
    script: impl IntoIterator<Item = (Vec<u8>, u64)>,
) -> (Vec<Captured>, Error) {
    let camera = Scripted(desc, script.into_iter().collect());
    let options = SourceOptions::new().device(&Device::cpu()).depth(500);
    let mut source = start("script", &options, || Ok((camera, mode(67, 43, None, 30.0)))).unwrap();
    let frames = std::iter::from_fn(|| source.next(SOON).ok()).collect();
    (frames, source.next(SOON).unwrap_err())
}

/// Smooth and asymmetric, as RGB and as a JPEG.
fn picture(width: u32, height: u32) -> (Vec<u8>, Vec<u8>) {
    let rgb: Vec<_> = (0..width * height)
        .flat_map(|at| [3 * (at % width), 200 - 4 * (at / width), 90].map(|it| it as u8))
        .collect();
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 98)
        .encode(&rgb, width, height, image::ExtendedColorType::Rgb8)
        .unwrap();
    (rgb, jpeg)
}

fn without_huffman_tables(jpeg: &[u8]) -> Vec<u8> {
    let mut kept = jpeg[..2].to_vec();
    let mut rest = &jpeg[2..];
    while rest[1] != 0xDA {
        let (segment, later) =
            rest.split_at(2 + usize::from(u16::from_be_bytes([rest[2], rest[3]])));
        kept.extend(segment.iter().filter(|_| segment[1] != 0xC4));
        rest = later;
    }
    assert!(kept.len() + rest.len() < jpeg.len() - 400);
    [&kept, rest].concat()
}

#[test]
fn mjpeg_decodes_as_webcams_send_it_and_broken_frames_are_dropped() {
    let (rgb, jpeg) = picture(67, 43);
    let (small, other) = picture(9, 30);
    let script = [
        jpeg[..jpeg.len() - 50].to_vec(),
        Vec::new(),
        without_huffman_tables(&jpeg),
        [&jpeg[..], &[0; 999]].concat(),
        vec![0xFF, 0xD8, 1, 2, 0xFF, 0xD9],
        picture(81, 9).1,
        other,
    ];
    let (frames, end) = run(None, script.map(|bytes| (bytes, 0)));
    assert_eq!(
        frames.iter().map(|it| (it.dropped(), it.has_changed())).collect::<Vec<_>>(),
        [(2, false), (0, false), (2, true)]
    );
    for (frame, wanted) in frames.iter().zip([&rgb, &rgb, &small]) {
        let got = frame.frame().to_vec::<u8>().unwrap();
        assert!(
            got.len() == wanted.len() && got.iter().zip(wanted).all(|(a, b)| a.abs_diff(*b) <= 4)
        );
    }
    assert_eq!(end.code(), ErrorCode::Disconnected);
}

#[test]
fn a_jpeg_with_bytes_missing_is_dropped_and_one_with_bytes_to_spare_is_not() {
    let (rgb, jpeg) = picture(67, 43);
    let scan = jpeg.windows(2).position(|it| it == [0xFF, 0xDA]).unwrap();
    let part = |tenths: usize| scan + (jpeg.len() - scan) * tenths / 10;
    let script = [
        [&jpeg[..part(3)], &jpeg[part(6)..]].concat(),
        [&jpeg[..part(5)], &[0xFF, 0xD9]].concat(),
        // An older frame's tail, with a scan of its own.
        [&jpeg[..], &jpeg[scan - 9..part(5)]].concat(),
        [&jpeg[..scan], &[0, 7, 0], &jpeg[scan..]].concat(),
    ];
    let frames = run(None, script.map(|bytes| (bytes, 0))).0;
    assert_eq!(frames.iter().map(Captured::dropped).collect::<Vec<_>>(), [2, 0]);
    for frame in frames {
        let got = frame.frame().to_vec::<u8>().unwrap();
        assert!(got.iter().zip(&rgb).all(|(a, b)| a.abs_diff(*b) <= 4));
    }
}

/// Stripes of colour one row high, which only 4:2:2 can hold, or else a smooth picture.
fn webcam_jpeg(is_422: bool) -> (Vec<u8>, Vec<u8>) {
    let pixel = |at: u32| match (at % 162, at / 162) {
        (_, y) if is_422 => [[200, 90, 60], [60, 130, 200]][y as usize % 2],
        (x, y) => [x as u8, 220 - 2 * y as u8, 90],
    };
    let rgb: Vec<_> = (0..162 * 98).flat_map(pixel).collect();
    let mut jpeg = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut jpeg, 100);
    let samplings = [jpeg_encoder::SamplingFactor::R_4_2_0, jpeg_encoder::SamplingFactor::R_4_2_2];
    encoder.set_sampling_factor(samplings[usize::from(is_422)]);
    encoder.encode(&rgb, 162, 98, jpeg_encoder::ColorType::Rgb).unwrap();
    (rgb, jpeg)
}

#[test]
fn nvdec_decodes_the_jpegs_that_it_can_give_whole() {
    let Some(device) = need("cuda", Device::cuda(0)) else { return };
    // The stand-in decodes through FFmpeg.
    if stand_in::present() && need("ffmpeg", crate::Video::ffmpeg()).is_none() {
        return;
    }
    for is_422 in [false, true] {
        let (rgb, jpeg) = webcam_jpeg(is_422);
        let holed = [&jpeg[..jpeg.len() / 2], &jpeg[jpeg.len() * 4 / 5..]].concat();
        let script = [jpeg.clone(), holed, without_huffman_tables(&jpeg), jpeg];
        let camera = Scripted(None, script.map(|bytes| (bytes, 0)).into());
        let options = SourceOptions::new().device(&device);
        let open = || Ok((camera, mode(162, 98, None, 30.0)));
        let mut source = start("script", &options, open).unwrap();
        for dropped in [0, 1, 0] {
            let captured = source.next(SOON).unwrap();
            let got = captured.frame().to_vec::<u8>().unwrap();
            assert_eq!((captured.dropped(), got.len()), (dropped, rgb.len()));
            assert!(got.iter().zip(&rgb).all(|(a, b)| a.abs_diff(*b) <= 5), "{}", source.route());
        }
        assert!(is_422 || source.route().to_string().contains("by NVDEC"), "{}", source.route());
    }
    assert_eq!(stand_in::take_races(), 0);
}

#[test]
fn the_default_camera_is_the_first_that_can_stream_unless_one_is_busy() {
    use ErrorCode::{Busy, Driver, Unsupported};
    let first = |cameras: &[Result<u8, ErrorCode>]| {
        let start = |it: &Result<u8, _>| it.map_err(|code| Error::new(code, "no"));
        first_that_starts(cameras, start).map_err(|error| error.code())
    };
    assert_eq!(first(&[Err(Driver), Err(Unsupported), Ok(2), Ok(3)]), Ok(2));
    assert_eq!(first(&[Err(Driver), Err(Busy), Ok(2)]), Err(Busy));
    assert_eq!(first(&[Err(Unsupported), Err(Driver)]), Err(Unsupported));
}

#[test]
fn damage_anywhere_in_a_jpeg_costs_at_most_that_frame() {
    let jpeg = picture(24, 17).1;
    let mut rng = fastrand::Rng::with_seed(1);
    let script = (0..400).map(|number| {
        let mut bytes = jpeg.clone();
        (0..3 * (1 - number % 2)).for_each(|_| bytes[rng.usize(..jpeg.len())] = rng.u8(..));
        (bytes, 0)
    });
    let (frames, end) = run(None, script);
    assert_eq!(
        (frames.iter().map(|it| it.dropped() + 1).sum::<u64>(), end.code()),
        (400, ErrorCode::Disconnected)
    );
}

#[test]
fn a_camera_that_is_stuck_is_stopped_when_its_source_is_dropped() {
    use std::sync::mpsc::{Receiver, Sender, channel};
    /// It says when it is being read, and then waits to be stopped.
    struct Stuck(Sender<()>, (Sender<()>, Receiver<()>));
    impl Camera for Stuck {
        fn read(&mut self, _: &mut dyn FnMut(Shot) -> Result<()>) -> Result<()> {
            self.0.send(()).unwrap();
            self.1.1.recv().map_err(|_| error!(Driver, "unreachable"))
        }

        fn stopper(&self) -> Stopper {
            let stop = self.1.0.clone();
            Box::new(move || stop.send(()).unwrap())
        }
    }
    let (reading, is_read) = channel();
    let options = SourceOptions::new().device(&Device::cpu());
    let source =
        start("script", &options, || Ok((Stuck(reading, channel()), mode(1, 1, None, 30.0))));
    is_read.recv().unwrap();
    drop(source);
    assert_eq!(is_read.recv_timeout(SOON), Err(std::sync::mpsc::RecvTimeoutError::Disconnected));
}

#[test]
fn short_buffers_count_as_dropped_until_there_are_too_many() {
    let script = [(vec![1; 6], 0), (vec![2; 5], 3), (vec![3; 7], 1)]
        .into_iter()
        .chain((0..30).map(|_| (vec![], 0)));
    let (frames, end) = run(Some(FrameDesc::new(Format::Gray8, 3, 2)), script);
    let seen = frames.iter().map(|it| (it.frame().to_vec::<u8>().unwrap(), it.dropped()));
    assert_eq!(seen.collect::<Vec<_>>(), [(vec![1; 6], 0), (vec![3; 6], 5)]);
    assert!(end.code() == ErrorCode::Driver && end.message().contains("30 broken frames"), "{end}");
}
