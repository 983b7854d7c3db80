//! Pushed frames.

use std::time::Duration;

use gpuframe::ErrorCode::*;
use gpuframe::{
    Device, Error, Feed, FeedOptions, Format, Frame, FrameDesc, Image, Orientation, Rect, Rig,
    Source, Stream, TensorSpec,
};
use gpuframe_conformance::sources::{Backlog, Producer, Shown};
use gpuframe_testkit::{devices, real_cuda, stand_in};

use crate::harness::{NOW, SOON, assert_fails, bytes, ms, noise, turn, with_gray};

struct Pusher<const IS_BLOCKING: bool>(Feed);

impl<const IS_BLOCKING: bool> Producer for Pusher<IS_BLOCKING> {
    const API: &str = "feed";
    const BACKLOG: Backlog = if IS_BLOCKING { Backlog::Kept } else { Backlog::Newest(3) };
    const IS_PROMPT: bool = true;
    const END: gpuframe::ErrorCode = if IS_BLOCKING { EndOfStream } else { Disconnected };

    fn open(device: &Device, first: &Shown) -> Option<(Self, Source)> {
        let (feed, source) =
            if IS_BLOCKING { blocking(device, 3) } else { Feed::new(device, 3).unwrap() };
        let mut pusher = Self(feed);
        pusher.show(first);
        Some((pusher, source))
    }

    fn show(&mut self, picture: &Shown) {
        self.0.push(&picture.frame(), None).unwrap();
    }

    fn end(self) {
        if IS_BLOCKING {
            self.0.finish();
        }
    }

    fn cost(device: &Device) -> [u32; 3] {
        [0, 1 + u32::from(device.is_cuda()), 0]
    }
}

mod dropping {
    gpuframe_conformance::source_suite!(super::Pusher<false>);
}

mod blocking {
    gpuframe_conformance::source_suite!(super::Pusher<true>);
}

/// The rows of every plane, without their padding.
fn tight(desc: FrameDesc, stored: &[u8]) -> Vec<u8> {
    let (mut rows, mut start) = (Vec::new(), 0);
    for plane in 0..desc.format.plane_count() {
        let (row, count) = desc.format.plane_size(plane, desc.width, desc.height);
        let pair = |plane| desc.format.plane_size(plane, 2, 1).0;
        let pitch = desc.pitch.unwrap() * pair(plane) / pair(0);
        rows.extend(stored[start..].chunks(pitch).take(count).flat_map(|padded| &padded[..row]));
        start += pitch * count;
    }
    rows
}

#[test]
fn every_format_arrives_bit_for_bit_by_each_way_in() {
    let _turn = turn();
    for device in devices() {
        let mut own = vec![0_u8; 1 << 20];
        let (mut feed, mut source) = Feed::new(&device, 3).unwrap();
        unsafe { feed.pin(own.as_ptr(), own.len()) }.unwrap();
        for (seed, &format) in (0..).zip(Format::ALL) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (width, height) = (rng.u32(3..90), rng.u32(3..60));
            let desc = FrameDesc::new(format, width, height)
                .pitch(format.plane_size(0, width, 1).0.next_multiple_of(16) + 16);
            let frames = [0, 1, 2].map(|way| noise(desc, 3 * seed + way));
            feed.push(&Frame::from_host(&frames[0], desc).unwrap(), ms(1)).unwrap();
            feed.push_with(desc, ms(2), |buffer| {
                buffer.copy_from_slice(&frames[1]);
                Ok(())
            })
            .unwrap();
            own[64..][..frames[2].len()].copy_from_slice(&frames[2]);
            feed.push(&Frame::from_host(&own[64..], desc).unwrap(), ms(3)).unwrap();
            // The SDK has its buffer back.
            own.fill(0xEE);
            for (stamp, sent) in (1..).zip(&frames) {
                let got = source.next(NOW).unwrap();
                assert_eq!(
                    (got.frame().device(), got.timestamp(), got.dropped()),
                    (&device, ms(stamp), 0)
                );
                assert_eq!(got.has_changed(), seed > 0 && stamp == 1);
                assert!(bytes(&got) == tight(desc, sent), "{desc:?} by way {stamp} on {device}");
            }
        }
    }
}

#[test]
fn a_large_frame_keeps_its_crop_orientation_and_place() {
    let _turn = turn();
    let desc = FrameDesc::new(Format::Gray8, 2051, 1303)
        .orientation(Orientation::BottomUp)
        .desktop(-40, 7);
    let sent = noise(desc, 1);
    for device in devices() {
        let (feed, mut source) = Feed::new(&device, 1).unwrap();
        feed.push(
            &Frame::from_host(&sent, desc).unwrap().crop(Rect::new(3, 1, 2000, 1300)).unwrap(),
            None,
        )
        .unwrap();
        let got = source.next(NOW).unwrap();
        assert!(
            bytes(&got)
                == sent
                    .rchunks(2051)
                    .skip(1)
                    .take(1300)
                    .flat_map(|row| &row[3..2003])
                    .copied()
                    .collect::<Vec<_>>()
        );
        assert!(Source::now() - got.timestamp() < SOON);
        let transform =
            got.frame().to_tensor(&TensorSpec::stretch(20, 13)).unwrap().transforms()[0];
        assert_eq!(
            (transform.map_point([1.0, 2.0]), transform.to_desktop().map_point([1.0, 2.0])),
            ([103.0, 201.0], [63.0, 208.0])
        );
    }
}

#[test]
fn frames_from_another_thread_come_in_order_and_all_are_counted() {
    let _turn = turn();
    for device in devices() {
        let (feed, mut source) = Feed::new(&device, 2).unwrap();
        let camera = std::thread::spawn(move || {
            (0..3000).for_each(|n| with_gray(n as u8, |frame| feed.push(frame, ms(n)).unwrap()))
        });
        let (mut expected, mut rng) = (0, fastrand::Rng::with_seed(1));
        let end = loop {
            match if rng.bool() { source.next(Duration::MAX) } else { source.latest(SOON) } {
                Ok(got) => {
                    expected += got.dropped();
                    assert_eq!(
                        (got.timestamp(), bytes(&got)),
                        (ms(expected), vec![expected as u8; 35])
                    );
                    expected += 1;
                }
                Err(error) => break error,
            }
        };
        camera.join().unwrap();
        assert_eq!((end.code(), expected), (Disconnected, 3000));
    }
}

#[test]
fn either_end_hears_that_the_other_has_gone() {
    let _turn = turn();
    let (feed, mut source) = Feed::new(&Device::cpu(), 2).unwrap();
    feed.forward(Image::new(&Device::cpu(), FrameDesc::new(Format::Gray8, 2, 1)).unwrap()).unwrap();
    feed.end(Error::new(Disconnected, "the cable is out; put it back"));
    assert_eq!(bytes(&source.next(NOW).unwrap()), [0, 0]);
    assert_fails(source.next(SOON), Disconnected, "cable");
    let (feed, source) = Feed::new(&Device::cpu(), 2).unwrap();
    drop(source);
    assert_fails(with_gray(0, |frame| feed.push(frame, None)), Disconnected, "stop pushing");
}

#[test]
fn bad_frames_are_refused_and_leave_the_feed_working() {
    let _turn = turn();
    assert_fails(Feed::new(&Device::cpu(), 0), InvalidArgument, "0 frames");
    for device in devices() {
        let ((mut feed, mut source), desc) =
            (Feed::new(&device, 2).unwrap(), FrameDesc::new(Format::Rgb8, 4, 4));
        assert_fails(unsafe { feed.pin(std::ptr::null(), 9) }, InvalidArgument, "no buffer");
        assert_fails(feed.push_with(desc.pitch(11), None, |_| Ok(())), BufferTooSmall, "11");
        assert_fails(
            feed.push_with(desc, None, |_| Err(Error::new(Driver, "torn; retry"))),
            Driver,
            "torn",
        );
        if device.is_cuda() {
            assert_fails(
                feed.push(&Image::new(&device, desc).unwrap().frame(), None),
                WrongDevice,
                "forward",
            );
            assert_fails(
                feed.forward(Image::new(&Device::cpu(), desc).unwrap()),
                WrongDevice,
                "cpu",
            );
        }
        with_gray(9, |frame| feed.push(frame, None)).unwrap();
        assert_eq!(bytes(&source.next(NOW).unwrap()), [9; 35]);
    }
}

#[test]
fn an_upload_does_not_wait_for_the_work_on_the_frame_before() {
    let _turn = turn();
    let Some(device) = real_cuda() else { return };
    let ((feed, mut source), busy) =
        (Feed::new(&device, 2).unwrap(), Stream::new(&device).unwrap());
    let mut take = |level| {
        with_gray(level, |frame| feed.push(frame, None)).unwrap();
        source.next(NOW).unwrap()
    };
    // Allocating would wait for the GPU, so the ring is filled first.
    device.trim();
    [0; 4].map(&mut take).iter().for_each(|frame| drop(bytes(frame)));
    take(1).frame().on(&busy).unwrap().to_image(Format::Rgb8).unwrap();
    busy.synchronize().unwrap();
    unsafe { gpuframe_testkit::raw::stall(busy.as_raw(), 1000) };
    let late = take(1).frame().on(&busy).unwrap().to_image(Format::Rgb8).unwrap();
    assert_eq!(bytes(&take(2)), [2; 35]);
    let _context = gpuframe_testkit::raw::Primary::enter();
    assert_eq!(
        unsafe { gpuframe_testkit::cu_status!(cuStreamQuery(busy.as_raw())) },
        stand_in::status::NOT_READY
    );
    assert_eq!(late.frame().to_vec::<u8>().unwrap(), [1; 105]);
}

fn blocking(device: &Device, depth: usize) -> (Feed, Source) {
    Feed::with(device, &FeedOptions::new().depth(depth).blocking()).unwrap()
}

#[test]
fn a_blocking_feed_loses_no_frame_of_several_pushers_and_ends_cleanly() {
    let _turn = turn();
    for device in devices() {
        for depth in [1, 3] {
            let (feed, mut source) = blocking(&device, depth);
            let pushers = std::thread::spawn(move || {
                std::thread::scope(|scope| {
                    for first in [0, 100] {
                        let push =
                            |level| with_gray(level, |frame| feed.push(frame, None)).unwrap();
                        scope.spawn(move || (first..first + 60).for_each(push));
                    }
                });
                feed.finish();
            });
            let levels: Vec<_> = source.frames().map(|frame| bytes(&frame.unwrap())[0]).collect();
            pushers.join().unwrap();
            let (low, high): (Vec<_>, Vec<_>) = levels.into_iter().partition(|&level| level < 100);
            assert_eq!((low, high), ((0..60).collect(), (100..160).collect()));
            assert_eq!(source.dropped(), 0);
            assert_eq!(source.next(NOW).unwrap_err().code(), EndOfStream);
        }
    }
}

#[test]
fn a_push_that_waits_ends_when_the_source_goes() {
    let (feed, source) = blocking(&Device::cpu(), 1);
    assert!(feed.wait_for_room(NOW).unwrap());
    with_gray(1, |frame| feed.push(frame, None)).unwrap();
    assert!(!feed.wait_for_room(ms(1)).unwrap());
    let pusher = std::thread::spawn(move || with_gray(2, |frame| feed.push(frame, None)));
    std::thread::sleep(ms(20));
    assert!(!pusher.is_finished());
    drop(source);
    assert_fails(pusher.join().unwrap(), Disconnected, "stop pushing");
}

#[test]
fn a_feed_that_is_only_dropped_is_no_clean_end_of_frames_or_of_a_rig() {
    let (feed, mut source) = blocking(&Device::cpu(), 1);
    with_gray(1, |frame| feed.push(frame, None)).unwrap();
    drop(feed);
    let codes: Vec<_> = source.frames().map(|frame| frame.err().map(|it| it.code())).collect();
    assert_eq!(codes, [None, Some(Disconnected)]);

    for (end, wanted) in [(Feed::finish as fn(Feed), EndOfStream), (drop, Disconnected)] {
        let [(left, a), (right, b)] = [1, 1].map(|depth| blocking(&Device::cpu(), depth));
        left.finish();
        end(right);
        assert_eq!(Rig::new([a, b], NOW).unwrap().next(SOON).unwrap_err().code(), wanted);
    }
}
