//! Pipelines as users paste them.

use std::net::{Ipv4Addr, UdpSocket};
use std::time::Duration;

use gpuframe::{Device, ErrorCode, Format, Rig, Source, SourceOptions};
use gpuframe_testkit::devices;

use super::{Studio, all_of, gstreamer, open, open_on};
use crate::harness::{SOON, assert_fails, bytes, ms};

/// Thirty frames that all differ, with sound. VP8 decodes to the same bits everywhere.
const CLIP: &str =
    "-f lavfi -i testsrc2=s=98x66:r=25:d=1.2 -f lavfi -i sine=d=1.2 -c:v libvpx -c:a pcm_s16le";

#[test]
fn every_way_of_writing_one_gives_the_same_frames() {
    let Some(_turn) = gstreamer() else { return };
    let written = [
        "SOURCE ! video/x-raw,format=BGR,width=37,height=23",
        "SOURCE !video/x-raw, format=(string)BGR, width=(int)37, height=23!appsink",
        "SOURCE ! video/x-raw,width=37,height=23 ! videoconvert ! video/x-raw, format=BGR ! appsink drop=1 max-buffers=1",
        "SOURCE ! appsink name=sink emit-signals = true caps=\"video/x-raw, format=BGR, width=37, height=23\"",
        "gst-launch-1.0 -v -e SOURCE \\\n ! 'video/x-raw(memory:SystemMemory), format=BGR, width=37, height=23' !\n",
        "SOURCE ! \"video/x-raw,format=BGR,width=37,height=23\" ! tee name=t ! queue ! appsink t. ! queue ! fakesink",
        "SOURCE ! video/x-raw,format=BGR,width=37,height=23 ! tee name=t ! queue ! fakesink t. ! queue",
    ];
    for pipeline in written {
        let source =
            "videotestsrc num-buffers=20 pattern='solid-color' foreground-color=0xFFC85A28";
        let frames = all_of(open(&pipeline.replace("SOURCE", source)));
        assert_eq!((frames.len(), frames[0].frame().format()), (20, Format::Bgr8), "{pipeline}");
        assert!(bytes(&frames[19]) == [40, 90, 200].repeat(37 * 23), "{pipeline}");
    }
    let mut bare =
        Source::open_with(" GST: videotestsrc", &SourceOptions::new().device(&Device::cpu()))
            .unwrap();
    assert_eq!(bare.next(SOON).unwrap().frame().width(), 320);
}

#[test]
fn a_file_gives_ffmpegs_frames_and_times_through_dynamic_pads_to_a_slow_reader() {
    let (Some(_turn), Some(studio)) = (gstreamer(), Studio::new()) else { return };
    studio.ffmpeg(&format!("{CLIP} a.mkv"));
    let decode = |format| studio.ffmpeg(&format!("-i a.mkv -pix_fmt {format} -f rawvideo -"));
    let [planar, paired] = ["yuv420p", "nv12"].map(decode);
    let path = studio.path("a.mkv");
    let pipelines = [
        format!("filesrc location=\"{path}\" ! decodebin"),
        format!(
            "filesrc location='{path}' ! matroskademux name=d d.video_0 ! vp8dec ! appsink drop=true"
        ),
        format!("filesrc location='{path}' ! decodebin ! videoconvert ! video/x-raw,format=NV12"),
        format!("uridecodebin uri=file:///{}", path.replace(' ', "%20").trim_start_matches('/')),
    ];
    for (pipeline, device) in pipelines.iter().zip(devices().iter().cycle()) {
        let source = open_on(device, pipeline);
        std::thread::sleep(ms(50));
        let frames = all_of(source);
        let times: Vec<_> = frames.iter().map(|it| it.timestamp()).collect();
        assert_eq!(times, Vec::from_iter((0..30).map(|n| ms(40 * n))), "{pipeline}");
        // Where there is a GPU, decodebin prefers NVIDIA's decoder, which gives NV12.
        let format = frames[0].frame().format();
        let wanted = if format == Format::Nv12 { &paired } else { &planar };
        let given: Vec<_> = frames.iter().flat_map(bytes).collect();
        assert!(given == *wanted, "{pipeline}, in {format}");
    }
}

#[test]
fn a_branch_that_records_has_finished_its_file_at_the_end() {
    let (Some(_turn), Some(studio)) = (gstreamer(), Studio::new()) else { return };
    let record = format!(
        "queue ! identity sleep-time=20000 ! jpegenc ! qtmux ! filesink location='{}'",
        studio.path("a.mov")
    );
    let source = "videotestsrc num-buffers=9 ! video/x-raw,format=I420,width=32,height=16";
    assert_eq!(all_of(open(&format!("{source} ! tee name=t ! {record} t. ! queue"))).len(), 9);
    assert_eq!(studio.ffmpeg("-i a.mov -pix_fmt gray -f rawvideo -").len(), 9 * 32 * 16);
}

#[test]
fn live_pipelines_have_the_systems_clock_and_drop_what_is_not_taken() {
    let Some(_turn) = gstreamer() else { return };
    let camera = || {
        open("videotestsrc is-live=true ! video/x-raw,width=8,height=6,framerate=100/1").unwrap()
    };
    let (before, mut first) = (Source::now(), camera());
    let second = camera();
    std::thread::sleep(ms(100));
    let late = gpuframe_testkit::screen::eventually(|| {
        std::thread::sleep(ms(50));
        Some(first.next(SOON).unwrap()).filter(|it| it.dropped() > 0).ok_or("none is lost".into())
    });
    assert!((before..Source::now()).contains(&late.timestamp()), "{late:?}");
    let set = Rig::new([first, second], ms(11)).unwrap().patience(SOON).next(SOON).unwrap();
    assert!(set[0].is_ok() && set[1].is_ok());
}

#[test]
fn a_receiver_opens_before_its_sender_starts() {
    let Some(_turn) = gstreamer() else { return };
    let port = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    let caps = "video/x-raw, format=GRAY8, width=8, height=2, framerate=0/1";
    let mut source =
        open(&format!("udpsrc address=127.0.0.1 port={port} caps=\"{caps}\"")).unwrap();
    assert_fails(source.next(Duration::ZERO), ErrorCode::Timeout, "gstreamer");
    assert!(source.route().reasons[0].contains("no frame has come"), "{source:?}");
    let sent: Vec<u8> = (0..16).collect();
    let sender = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    sender.send_to(&sent, (Ipv4Addr::LOCALHOST, port)).unwrap();
    assert_eq!(bytes(&source.next(SOON).unwrap()), sent);
    assert!(source.route().reasons[0].contains("in system memory"), "{source:?}");
}
