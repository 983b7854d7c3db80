//! NVDEC gives what the CPU device does. If `GPUFRAME_CLIPS` names a folder, the videos in it are compared too.

use std::io::Write;
use std::net::TcpListener;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gpuframe::{
    Device, Format, Frame, FrameDesc, Orientation, Recorder, Source, SourceOptions, TensorSpec,
    Video,
};
use gpuframe_testkit::{cuda, need, stand_in};

use crate::harness::*;

/// A name that begins with `gpu` is one that every NVDEC since Turing has.
fn make_clips(studio: &Studio) {
    let x264 = |more: &str| format!("{H264} -s 162x146 {more}");
    let hdr = "-vf setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc";
    let clips = [
        ("gpu-h264.mp4", x264("-colorspace bt709 -chroma_sample_location topleft")),
        ("gpu-h264-open.mkv", x264("-g 18 -x264-params open-gop=1")),
        ("gpu-h264-full.ts", x264("-pix_fmt yuvj420p -bf 0 -x264-params slices=3")),
        ("gpu-h264-cropped.mp4", x264("-x264-params crop-rect=0,0,4,2:cqm=jvt")),
        ("margin-left.mp4", x264("-frames 20 -profile:v baseline -x264-params crop-rect=6,0,4,2")),
        (
            "margin-top.ts",
            x264("-frames 20 -x264-params crop-rect=0,10,0,0:cqm4=9,8,7,6,5,4,3,2,9,8,7,6,5,5,5,5"),
        ),
        (
            "margin-hevc.mp4",
            format!("{HEVC}:temporal-layers=1 -frames 20 -bsf:v hevc_metadata=crop_top=2"),
        ),
        ("gpu-h264-interlaced.mp4", x264("-s 160x144 -flags +ildct+ilme")),
        ("gpu-h264-intra.mp4", x264("-g 1")),
        ("gpu-h264-variable.mp4", x264("-vf select=lt(mod(n\\,10)\\,7) -fps_mode vfr")),
        ("gpu-raw.h264", x264("-frames 30")),
        ("gpu-hevc-open.ts", HEVC.into()),
        ("gpu-hevc-layers.mp4", format!("{HEVC}:temporal-layers=1 -tag:v hvc1")),
        ("gpu-h264-1088.mp4", x264("-s 160x144")),
        ("gpu-hevc-hdr.mkv", format!("{hdr} -pix_fmt yuv420p10le {HEVC}")),
        ("gpu-hevc-444.mp4", format!("-pix_fmt yuv444p10le {HEVC}")),
        ("gpu-vp9.webm", "-s 163x147 -c:v libvpx-vp9 -cpu-used 8 -g 20 -colorspace bt709".into()),
        ("gpu-vp9-deep.webm", "-s 162x146 -c:v libvpx-vp9 -cpu-used 8 -pix_fmt yuv420p10le".into()),
        ("gpu-vp8.webm", "-c:v libvpx -cpu-used 8 -g 20".into()),
        ("av1.mp4", "-s 162x146 -c:v libaom-av1 -usage realtime -cpu-used 8 -g 20".into()),
        ("h264-refresh.mp4", x264("-bf 0 -intra-refresh 1")),
        ("h264-lossless.mp4", x264("-frames 10 -qp 0")),
        ("h264-grey.mp4", x264("-frames 10 -pix_fmt gray")),
        ("small.ts", H264.into()),
        ("too-small.ts", format!("{H264} -s 18x18")),
    ];
    for (name, options) in clips {
        studio.make(name, &options);
    }
    // Only a second pass makes hidden frames, which VP9 packs with the next frame and VP8 gives packets of their own.
    for (name, encoder) in
        [("gpu-vp9-hidden.webm", "libvpx-vp9"), ("gpu-vp8-hidden.webm", "libvpx")]
    {
        let options = format!(
            "-s 162x146 -c:v {encoder} -cpu-used 4 -g 30 -auto-alt-ref 1 -lag-in-frames 16"
        );
        for pass in [1, 2] {
            studio.make(name, &format!("{options} -pass {pass}"));
        }
        std::fs::remove_file(studio.path("ffmpeg2pass-0.log")).unwrap();
    }
    studio.ffmpeg("-ss 0.5 -i gpu-h264.mp4 -c copy -metadata:s:v rotate=90 gpu-edited.mov");
    for (name, second) in [("gpu-resized.ts", "gpu-h264-full.ts"), ("shrunk.ts", "too-small.ts")] {
        studio.write(name, [studio.read("small.ts"), studio.read(second)].concat());
    }
    // Only its container says that its last rows are not shown.
    let mut bytes = studio.read("gpu-h264-1088.mp4");
    let entry = bytes.windows(4).rposition(|it| it == b"avc1").unwrap();
    bytes[entry + 30..][..2].copy_from_slice(&136u16.to_be_bytes());
    studio.write("gpu-h264-1088.mp4", bytes);
    assert_eq!(studio.open("gpu-h264-1088.mp4").size(), (160, 136));

    let mut bytes = studio.read("gpu-h264.mp4");
    let (position, len) = packets(studio, "gpu-h264.mp4")[25];
    bytes[position + len / 2..position + len].fill(0);
    studio.write("damaged.mp4", bytes);
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some()).collect()
}

fn compare(path: &Path, device: &Device) {
    let [mut cpu, mut gpu] = [&Device::cpu(), device].map(|it| Video::open(path, it).unwrap());
    assert_eq!((gpu.size(), gpu.color(), gpu.times()), (cpu.size(), cpu.color(), cpu.times()));
    let count = cpu.frame_count();
    let mut random = fastrand::Rng::with_seed(22);
    let scattered: Vec<_> = (0..12).map(|_| random.usize(..count)).collect();
    let runs = scattered.iter().flat_map(|&first| (first..count).take(first % 6 + 1));
    let runs: Vec<_> = runs.collect();
    let strided = (count / 3..count).step_by(3).take(12);
    let spec = TensorSpec::letterbox(61, 47);
    for indices in
        [scattered, (0..count.min(5)).collect(), (count / 9..count / 2).take(30).collect()]
    {
        let [ours, theirs] = [&mut gpu, &mut cpu].map(|it| it.to_tensor(&indices, &spec).unwrap());
        let [ours, theirs] = [ours, theirs].map(|it| it.to_f32_vec().unwrap());
        let is_near = ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1.5 / 255.0);
        assert!(is_near, "{indices:?} of {gpu:?}");
    }
    for index in (0..count).chain(runs).chain(strided) {
        let [ours, theirs] = [&mut gpu, &mut cpu].map(|it| it.frame(index).unwrap());
        let [ours, theirs] = [ours.frame(), theirs.frame()];
        let [told, expected] =
            [ours.desc(), theirs.desc()].map(|it| (it.width, it.height, it.orientation, it.color));
        assert_eq!(told, expected, "frame {index} of {gpu:?}");
        // Turning them would resample their chroma, which each device rounds in its own way.
        let [ours, theirs] = [ours, theirs].map(|it| it.with_orientation(Orientation::TopDown));
        assert!(samples(&ours) == samples(&theirs), "frame {index} of {gpu:?}");
    }
    println!("{gpu:?}: {}", gpu.route());
    let (name, route) = (path.file_name().unwrap().to_string_lossy(), gpu.route());
    assert!(route.api == "nvdec" || !name.starts_with("gpu"), "{gpu:?}: {route}");
    assert_eq!(route.to_string().contains("first columns"), name.starts_with("margin"), "{gpu:?}");
}

fn compare_damaged(path: &Path, device: &Device) {
    let mut whole = Video::open(path.with_file_name("gpu-h264.mp4"), &Device::cpu()).unwrap();
    let mut damaged = Video::open(path, device).unwrap();
    let is_given = |index: &usize| {
        let Ok(frame) = frame_of(&mut damaged, *index) else { return false };
        assert!(frame == frame_of(&mut whole, *index).unwrap(), "NVDEC gave frame {index} as good");
        true
    };
    let given: Vec<_> = (0..60).filter(is_given).collect();
    assert!(given.contains(&23) && !given.contains(&30) && given.contains(&40), "{given:?}");
}

/// Its server sends it all, and then hangs up.
fn compare_live(path: &Path, device: &Device) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("tcp://{}", server.local_addr().unwrap());
    let bytes = std::fs::read(path).unwrap();
    let server = std::thread::spawn(move || {
        server.accept().unwrap().0.write_all(&bytes).unwrap();
        server
    });
    let mut source =
        Source::open_with(&url, &SourceOptions::new().device(device).depth(60)).unwrap();
    for expected in Video::open(path, &Device::cpu()).unwrap().frames().map(Result::unwrap) {
        let captured = source.next(Duration::from_secs(60)).unwrap();
        assert_eq!(captured.frame().desc().color, expected.frame().desc().color, "{path:?}");
        assert!(samples(&captured.frame()) == samples(&expected.frame()), "{path:?}");
    }
    assert!(source.route().to_string().contains("by NVDEC"), "{}", source.route());
    drop(server.join().unwrap());
}

fn gpu() -> Option<Device> {
    cuda().filter(|_| need("ffmpeg", Video::ffmpeg()).is_some())
}

fn compare_by_name(path: &Path, device: &Device) {
    match path.file_name().unwrap().to_str().unwrap() {
        "damaged.mp4" => compare_damaged(path, device),
        "small.ts" | "gpu-h264-full.ts" | "gpu-hevc-open.ts" => {
            compare(path, device);
            compare_live(path, device);
        }
        _ => compare(path, device),
    }
}

#[test]
fn every_clip_is_as_on_the_cpu() {
    let Some(device) = gpu() else { return };
    let Some(studio) = Studio::new() else { return };
    make_clips(&studio);
    // These have the rows and the pitches of real video, and are too slow for the stand-in.
    if !stand_in::present() {
        let x264 = format!("{H264} -s 1920x1080 -preset veryfast -crf 40");
        studio.make("gpu-h264-1080p.mp4", &x264);
        studio.make("gpu-hevc-1080p.mp4", &format!("{HEVC} -s 1920x1080 -crf 40"));
    }
    let mut paths = files_in(&studio.path(""));
    if let Some(folder) = std::env::var_os("GPUFRAME_CLIPS") {
        paths.extend(files_in(folder.as_ref()));
    }
    // One clip's failure hides no other's.
    let fails = |path: &&PathBuf| {
        catch_unwind(AssertUnwindSafe(|| compare_by_name(path, &device))).is_err()
    };
    let failed: Vec<_> = paths.iter().filter(fails).collect();
    assert!(failed.is_empty(), "{failed:?}");
    assert_eq!(stand_in::take_races(), 0);
}

/// A ramp that moves with the number.
fn ramp(number: usize) -> Vec<u8> {
    (0..162 * 146).map(|at| (at % 162 / 2 + at / 162 / 3 + number) as u8).collect()
}

const COUNT: usize = 100;

/// Records that many from the GPU, with a key frame every 20.
fn record_ramps(path: &Path, device: &Device) {
    let mut recorder = Recorder::create(path, 10.0).unwrap();
    for pixels in (0..COUNT).map(ramp) {
        let frame = Frame::from_host(&pixels, FrameDesc::new(Format::Gray8, 162, 146)).unwrap();
        recorder.write(&device.upload(&frame).unwrap().frame(), None).unwrap();
    }
    println!("{}", recorder.route().unwrap());
    recorder.finish().unwrap();
}

#[test]
fn a_recording_from_the_gpu_is_read_back_by_many_threads_at_once() {
    let Some(device) = gpu() else { return };
    let (_shared, folder) = (share_gpu(), tempfile::tempdir().unwrap());
    let path = folder.path().join("ramp.mp4");
    record_ramps(&path, &device);
    let mut on_cpu = Video::open(&path, &Device::cpu()).unwrap();
    let last = on_cpu.frame(COUNT - 1).unwrap().frame().to_image(Format::Gray8).unwrap();
    assert!(mean_error(&last.frame().to_vec().unwrap(), &ramp(COUNT - 1)) < 1.5);
    let expected: Vec<_> = on_cpu.frames().map(|it| samples(&it.unwrap().frame())).collect();
    let read = |first: usize| {
        let mut video = Video::open(&path, &device).unwrap();
        // They are checked late, so that nothing waits for the GPU meanwhile.
        let frames: Vec<_> = (first..COUNT).map(|index| video.frame(index).unwrap()).collect();
        assert!(video.codec() != "h264" || video.route().api == "nvdec", "{}", video.route());
        drop(video);
        let given = frames.iter().map(|image| samples(&image.frame()));
        assert!(given.eq(expected[first..].iter().cloned()), "from frame {first}");
    };
    let threads = if stand_in::present() { 3 } else { 12 };
    std::thread::scope(|scope| {
        for thread in 0..threads {
            scope.spawn(move || [7 * thread, 90 - thread].map(read));
        }
    });
}

#[cfg(target_os = "linux")]
mod exit {
    use std::process::Command;
    use std::sync::Mutex;

    use super::*;

    const CLIP: &str = "GPUFRAME_TEST_CLIP";

    #[test]
    fn no_thread_is_in_the_decoder_while_the_process_ends() {
        let Some(device) = gpu() else { return };
        let (_shared, folder) = (share_gpu(), tempfile::tempdir().unwrap());
        let path = folder.path().join("ramp.mp4");
        record_ramps(&path, &device);
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["clips::exit::end_while_decoding", "--exact", "--ignored", "--nocapture"]);
        let output = child.env(CLIP, path).output().unwrap();
        let was_stopped = String::from_utf8_lossy(&output.stdout).contains("FFmpeg took over");
        assert!(output.status.success() && was_stopped, "{output:?}");
    }

    #[test]
    #[ignore = "the other test starts it"]
    fn end_while_decoding() {
        static DECODER: Mutex<&str> = Mutex::new("");
        fn comes_to(decoder: &str) -> bool {
            (0..4000).any(|_| {
                std::thread::sleep(Duration::from_millis(5));
                *DECODER.lock().unwrap() == decoder
            })
        }
        /// It stands for the driver's own, which is set before ours, and so runs after it.
        extern "C" fn last_handler() {
            if comes_to("ffmpeg") {
                println!("FFmpeg took over");
            }
        }
        let Some(path) = std::env::var_os(CLIP) else { return };
        let mut video = Video::open(path, &cuda().unwrap()).unwrap();
        // SAFETY: the handler is a plain function.
        unsafe { libc::atexit(last_handler) };
        std::thread::spawn(move || {
            for index in (0..COUNT).cycle() {
                video.frame(index).unwrap();
                *DECODER.lock().unwrap() = video.route().api;
                if video.route().api == "ffmpeg" {
                    std::thread::park();
                }
            }
        });
        assert!(comes_to("nvdec"));
        std::process::exit(0);
    }
}
