//! Streams, from a real RTSP server and from small servers of our own. All listen on loopback only.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use gpuframe::ErrorCode::{Denied, InvalidArgument, NotFound, Timeout};
use gpuframe::{Captured, Device, Result, Rig, Source, SourceOptions};
use gpuframe_testkit::need;

use crate::harness::*;

/// For what must come.
const SOON: Duration = Duration::from_secs(60);
const PASSWORD: &str = "p@ss#1!";

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn open(url: &str, depth: usize) -> Result<Source> {
    Source::open_with(url, &SourceOptions::new().device(&device()).depth(depth))
}

fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < SOON, "it never happened");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Which of the clip's frames this is. One that is grey or smeared is none of them.
#[track_caller]
fn number_of(captured: &Captured, clip: &[u8]) -> usize {
    let given = samples(&captured.frame());
    split(clip, 60).iter().position(|frame| *frame == given).expect("the frame is not in the clip")
}

/// The server, and a camera that plays `b.mp4` to it for ever.
fn serve(studio: &Studio, address: SocketAddr) -> [Process; 2] {
    let settings = format!(
        "logLevel: error\nrtspAddress: {address}\nrtspTransports: [tcp]\nrtspAuthMethods: [digest]\n\
         rtmp: no\nhls: no\nwebrtc: no\nsrt: no\npaths: {{cam: }}\nauthInternalUsers:\n\
         - {{user: camera, pass: camera, permissions: [action: publish]}}\n\
         - {{user: reader, pass: '{PASSWORD}', permissions: [action: read]}}\n"
    );
    studio.write("server.yml", settings);
    let mut server = Command::new("mediamtx");
    let server =
        Process(server.arg(studio.path("server.yml")).stdout(Stdio::null()).spawn().unwrap());
    eventually(|| TcpStream::connect(address).ok());
    let play = format!(
        "-re -stream_loop -1 -i b.mp4 -c copy -f rtsp -rtsp_transport tcp rtsp://camera:camera@{address}/cam"
    );
    let camera = studio.command("ffmpeg", &play).stdin(Stdio::null()).stderr(Stdio::null()).spawn();
    [server, Process(camera.unwrap())]
}

/// Passes one client on to `server`, and then gives all that the client sent.
fn tap(server: SocketAddr) -> (SocketAddr, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let listen = move || {
        let (mut client, _) = listener.accept().unwrap();
        let mut server = TcpStream::connect(server).unwrap();
        let [mut from, mut to] = [&server, &client].map(|it| it.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        let (mut sent, mut buffer) = (Vec::new(), [0; 4096]);
        while let Ok(len @ 1..) = client.read(&mut buffer) {
            sent.extend(&buffer[..len]);
            server.write_all(&buffer[..len]).unwrap();
        }
        String::from_utf8_lossy(&sent).into_owned()
    };
    (address, std::thread::spawn(listen))
}

#[test]
fn an_rtsp_camera_gives_only_whole_frames_and_comes_back_after_a_restart() {
    let Some(studio) = Studio::new() else { return };
    let Some(_) = need("mediamtx", Command::new("mediamtx").arg("--version").output()) else {
        return;
    };
    // Its parameter sets are only in the file's header, and so only in the stream's description.
    studio.make("b.mp4", H264);
    let clip = studio.decode("b.mp4", "");
    // A loopback address of this process's own, so that nothing takes the port while the server is down.
    let [.., high, low] = std::process::id().to_be_bytes();
    let address =
        TcpListener::bind((Ipv4Addr::new(127, high, low, 22), 0)).unwrap().local_addr().unwrap();
    let running = serve(&studio, address);
    let url = format!("rtsp://reader:{PASSWORD}@{address}/cam");
    let mut source = eventually(|| open(&url, 1000).ok());
    let (tapped, requests) = tap(address);
    let mut slow = open(&format!("rtsp://reader:{PASSWORD}@{tapped}/cam"), 2).unwrap();
    assert!(!format!("{source:?}").contains("ss#1"));

    let first = number_of(&source.next(SOON).unwrap(), &clip);
    assert_eq!(first % 20, 0, "it begins at a key frame");
    for step in 1..45 {
        assert_eq!(number_of(&source.next(SOON).unwrap(), &clip), (first + step) % 60);
    }
    assert_eq!(source.dropped(), 0);
    assert_eq!(source.route().to_string().contains("by NVDEC"), device().is_cuda());
    eventually(|| {
        std::thread::sleep(Duration::from_millis(200));
        number_of(&slow.next(SOON).unwrap(), &clip);
        (slow.dropped() > 0).then_some(())
    });
    drop(slow);
    assert!(requests.join().unwrap().contains("TEARDOWN "), "the camera was not told of the end");

    let refusal = open(&format!("rtsp://reader:wr@ng#1@{address}/cam"), 1).unwrap_err();
    assert!(refusal.code() == Denied && !format!("{refusal:?}").contains("ng#"), "{refusal:?}");

    drop(running);
    assert_eq!(eventually(|| source.latest(Duration::from_millis(300)).err()).code(), Timeout);
    let restart = Source::now();
    let _running = serve(&studio, address);
    eventually(|| {
        let captured = source.next(SOON).unwrap();
        number_of(&captured, &clip);
        (captured.timestamp() > restart).then_some(())
    });
}

#[test]
fn a_loss_is_skipped_to_the_next_key_frame_and_a_stall_connects_again() {
    let Some(studio) = Studio::new() else { return };
    studio.make("b.ts", H264);
    let clip = studio.decode("b.ts", "");
    let whole = studio.read("b.ts");
    let positions = studio.probe("b.ts", "packet=pos");
    let lost: usize = positions.iter().filter_map(|it| it.parse().ok()).nth(29).unwrap();
    let holed = [&whole[..lost + 188], &whole[lost + 376..]].concat();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("tcp://{}", server.local_addr().unwrap());
    // Each connection is left open and silent.
    let server = std::thread::spawn(move || {
        [holed, whole].map(|bytes| {
            let (mut client, _) = server.accept().unwrap();
            client.write_all(&bytes).unwrap();
            client
        })
    });
    let mut source = open(&url, 1000).unwrap();
    let mut numbers = Vec::new();
    while numbers.iter().filter(|&&number| number == 0).count() < 2 {
        numbers.push(number_of(&source.next(SOON).unwrap(), &clip));
    }
    assert!(
        numbers.contains(&19) && numbers.contains(&40) && !numbers.contains(&35),
        "{numbers:?}"
    );
    assert!(source.dropped() >= 5);
    server.join().unwrap();
}

#[test]
fn a_camera_without_b_frames_holds_nothing_back_and_may_change_its_size() {
    let Some(studio) = Studio::new() else { return };
    // The second is too small for NVDEC.
    let sizes = ["98x66", "18x18"];
    for size in sizes {
        studio.make(&format!("{size}.flv"), &format!("{H264} -bf 0 -s {size}"));
        studio.ffmpeg(&format!("-i {size}.flv -c copy {size}.h264"));
    }
    let [first, second] = sizes.map(|size| studio.decode(&format!("{size}.flv"), ""));
    let streams =
        [studio.read("98x66.flv"), sizes.map(|size| studio.read(&format!("{size}.h264"))).concat()];
    // FFmpeg's two threads hold back one frame, and the end of a raw stream's last frame is not known.
    for (bytes, count) in streams.into_iter().zip([59 + usize::from(device().is_cuda()), 100]) {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("tcp://{}", server.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            let (mut client, _) = server.accept().unwrap();
            client.write_all(&bytes).unwrap();
            (server, client)
        });
        let mut source = open(&url, 1000).unwrap();
        for expected in [split(&first, 60), split(&second, 60)].concat().into_iter().take(count) {
            assert!(samples(&source.next(SOON).unwrap().frame()) == expected);
        }
        let route = source.route().to_string();
        assert_eq!(route.contains("by NVDEC"), device().is_cuda() && count <= 60, "{route}");
        server.join().unwrap();
    }
}

#[test]
fn a_file_on_a_web_server_loses_no_frame_and_ends() {
    let Some(studio) = Studio::new() else { return };
    studio.make("b.mkv", H264);
    let bytes = studio.read("b.mkv");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/b.mkv", server.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut client, _) = server.accept().unwrap();
        BufReader::new(&client).lines().find(|line| line.as_ref().unwrap().is_empty());
        write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", bytes.len()).unwrap();
        client.write_all(&bytes).unwrap();
    });
    let mut source = open(&url, 1).unwrap();
    let frames: Vec<_> = source.frames().map(|it| samples(&it.unwrap().frame())).collect();
    assert!(frames.concat() == studio.decode("b.mkv", ""), "{} frames", frames.len());
    server.join().unwrap();
}

#[test]
fn a_slow_reader_gets_the_newest_frames_and_a_rig_takes_two_cameras() {
    let Some(studio) = Studio::new() else { return };
    studio.make("b.flv", &format!("{H264} -bf 0"));
    let clip = studio.decode("b.flv", "");
    // Without its length, it is taken to be live.
    let bytes = studio.ffmpeg("-i b.flv -c copy -flvflags no_metadata+no_sequence_end -f flv -");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("tcp://{}", server.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        [(); 3].map(|()| {
            let (mut client, _) = server.accept().unwrap();
            client.write_all(&bytes).unwrap();
            client
        })
    });
    let mut slow = open(&url, 2).unwrap();
    let mut rig = Rig::new([(); 2].map(|()| open(&url, 60).unwrap()), SOON).unwrap().patience(SOON);
    let set = eventually(|| rig.next(SOON).ok().filter(|set| set.is_complete()));
    let is_whole = |frame: &gpuframe::Frame| split(&clip, 60).contains(&&samples(frame)[..]);
    assert!(set.read(|frames| Ok(frames.len() == 2 && frames.iter().all(is_whole))).unwrap());
    let mut taken = 0;
    let last = eventually(|| {
        taken += 1;
        Some(number_of(&slow.next(SOON).unwrap(), &clip)).filter(|&number| number >= 58)
    });
    assert!(slow.dropped() > 0 && slow.dropped() + taken == last as u64 + 1, "{taken}");
    server.join().unwrap();
}

#[test]
fn no_error_shows_a_password() {
    let Some(_) = Studio::new() else { return };
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let server = std::thread::spawn(move || drop(server.accept()));
    let cases = [
        (format!("rtsp://me:secret@{address}/a?key=secret"), NotFound),
        (format!("rtps://me:secret@{address}/a"), InvalidArgument),
        (format!("rtsp:/me:secret@{address}/a"), NotFound),
        (format!("me:secret@{address}"), NotFound),
        ("me:secret@localhost".into(), InvalidArgument),
    ];
    for (name, code) in cases {
        let error =
            Source::open_with(&name, &SourceOptions::new().device(&Device::cpu())).unwrap_err();
        assert!(error.code() == code && !format!("{error:?}").contains("secret"), "{error:?}");
    }
    server.join().unwrap();
}
