//! Cases that need an X server of their own, such as one that goes away. Each case is a program of its own, since a process has one window system.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use gpuframe::{
    Device, ErrorCode, Format, Frame, FrameDesc, Source, SourceOptions, Window, WindowOptions, gl,
};
use gpuframe_conformance::gl::contexts::Platform;
use gpuframe_conformance::gl::glx::Glx;
use gpuframe_testkit::need;
use gpuframe_testkit::screen::{desktop, eventually};

struct Xvfb {
    server: Child,
    /// Holds the file that is the screen's memory.
    folder: tempfile::TempDir,
}

impl Xvfb {
    /// Starts one on a free display, and makes it the program's.
    fn start(options: &str) -> Self {
        let arguments = "-displayfd 1 -nolisten tcp -noreset".split(' ').chain(options.split(' '));
        let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new("Xvfb"));
        command.args(arguments).arg("-fbdir").arg(folder.path());
        let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut number = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut number).unwrap();
        // SAFETY: this is the program's only running test, so no other thread reads it.
        unsafe { std::env::set_var("DISPLAY", format!(":{}", number.trim())) };
        Self { server, folder }
    }
}

impl Drop for Xvfb {
    fn drop(&mut self) {
        // SAFETY: the process is our child. This signal lets it take its socket away.
        unsafe { libc::kill(self.server.id() as i32, libc::SIGTERM) };
        self.server.wait().unwrap();
    }
}

/// Runs `case` in a child, which must come to its end.
fn alone(case: impl FnOnce(Xvfb)) {
    alone_with("-screen 0 320x240x24", case);
}

fn alone_with(options: &str, case: impl FnOnce(Xvfb)) {
    const DONE: &str = "the case came to its end";
    if std::env::var_os("GPUFRAME_ALONE").is_some() {
        // SAFETY: a C program starts so. The alarm ends a case that hangs.
        unsafe { (libc::signal(libc::SIGPIPE, libc::SIG_DFL), libc::alarm(60)) };
        case(Xvfb::start(options));
        return println!("{DONE}");
    }
    let has_xvfb = Command::new("Xvfb").arg("-help").output();
    if desktop().and(need("window", has_xvfb)).is_some() {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
        let ran = child.env("GPUFRAME_ALONE", "1").output().unwrap();
        assert!(
            ran.status.success() && String::from_utf8_lossy(&ran.stdout).contains(DONE),
            "{ran:?}"
        );
    }
}

fn picture() -> Frame<'static> {
    Frame::from_host(&[9_u8; 15], FrameDesc::new(Format::Gray8, 5, 3)).unwrap()
}

fn assert_picture_is_on_screen() {
    let options = SourceOptions::new().device(&Device::cpu()).cursor(false);
    let mut screen = Source::open_with("screen", &options).unwrap();
    eventually(|| {
        let captured = screen.latest(Duration::from_millis(100)).unwrap();
        let grey =
            captured.frame().to_image(Format::Gray8).unwrap().frame().to_vec::<u8>().unwrap();
        (grey.last() == Some(&9)).then_some(()).ok_or("the picture is not on the screen".into())
    });
}

#[test]
fn an_open_window_closes() {
    alone(|server| {
        let mut window = Window::new("lost").unwrap();
        assert!(window.show(&picture()).unwrap());
        drop(server);
        assert_eq!(window.show_until_key(&picture()).unwrap(), None);
        window.set_title("gone");
        window.resize(50, 40).unwrap();
        assert!(!window.is_open() && !window.show(&picture()).unwrap());
        drop(window);
        assert_eq!(Window::new("another").unwrap_err().code(), ErrorCode::Unavailable);
    });
}

#[test]
fn a_window_that_is_being_drawn_closes() {
    alone(|server| {
        let mut window = Window::new("lost").unwrap();
        window.set_vsync(false);
        assert!(window.show(&picture()).unwrap());
        let ending = std::thread::spawn(|| {
            std::thread::sleep(Duration::from_millis(100));
            drop(server);
        });
        while window.is_open() {
            if let Err(error) = window.show(&picture()) {
                assert!(
                    matches!(error.code(), ErrorCode::Disconnected | ErrorCode::DeviceLost),
                    "{error}"
                );
            }
        }
        ending.join().unwrap();
    });
}

#[test]
fn a_program_whose_windows_have_all_closed_goes_on() {
    alone(|server| {
        drop(Window::new("closed").unwrap());
        drop(server);
        eventually(|| match Window::new("another").unwrap_err() {
            error if error.code() == ErrorCode::Unavailable => Ok(()),
            error => Err(error.to_string()),
        });
    });
}

#[test]
fn a_missing_extension_is_named() {
    alone_with("-screen 0 320x240x24 -extension RANDR", |_server| {
        let error = Window::new("refused").unwrap_err();
        assert_eq!(error.code(), ErrorCode::Unavailable);
        assert!(error.to_string().contains("extension RANDR"), "{error}");
    });
}

#[test]
fn missing_keyboard_data_is_named() {
    alone(|server| {
        for name in ["XKB_CONFIG_ROOT", "XKB_CONFIG_EXTRA_PATH", "XDG_CONFIG_HOME", "HOME"] {
            // SAFETY: this is the program's only running test, so no other thread reads it.
            unsafe { std::env::set_var(name, server.folder.path().join("missing")) };
        }
        match Window::new("keyless") {
            // From its version 1.13, libxkbcommon does without the data.
            Ok(mut window) => assert!(window.show(&picture()).unwrap()),
            Err(error) => assert!(error.to_string().contains("XKB data"), "{error}"),
        }
    });
}

#[test]
fn a_capture_is_disconnected() {
    alone(|server| {
        let options = SourceOptions::new().device(&Device::cpu());
        let mut screen = Source::open_with("screen", &options).unwrap();
        screen.next(Duration::from_secs(5)).unwrap();
        drop(server);
        assert_eq!(screen.next(Duration::ZERO).unwrap_err().code(), ErrorCode::Disconnected);
    });
}

#[test]
fn a_change_that_the_server_does_not_report_is_captured() {
    alone(|server| {
        let options = SourceOptions::new().device(&Device::cpu()).cursor(false);
        let mut screen = Source::open_with("screen", &options).unwrap();
        screen.next(Duration::from_secs(5)).unwrap();
        let path = server.folder.path().join("Xvfb_screen0");
        let memory = std::fs::File::options().write(true).open(path).unwrap();
        let last_pixel = memory.metadata().unwrap().len() - 4;
        for color in [[10, 20, 30], [40, 50, 60]] {
            assert!(!screen.latest(Duration::from_millis(250)).unwrap().is_new());
            memory.write_all_at(&color, last_pixel).unwrap();
            let captured = screen.latest(Duration::from_secs(5)).unwrap();
            let pixels =
                captured.frame().to_image(Format::Bgr8).unwrap().frame().to_vec::<u8>().unwrap();
            assert!(captured.is_new() && pixels.ends_with(&color));
        }
    });
}

/// The stand-in serves only EGL, as NVIDIA's driver does from such a link on.
#[test]
fn a_window_follows_a_program_that_has_linked_on_egl() {
    let Some(device) = gpuframe_testkit::scripted_cuda() else { return };
    alone(|_server| {
        let (mut window, _context) = (Window::new("egl").unwrap(), gl::Headless::new().unwrap());
        // SAFETY: the context is current.
        let _texture = unsafe { gl::link(gl::Resource::Framebuffer) }.unwrap();
        assert!(window.show(&device.upload(&picture()).unwrap()).unwrap());
        assert_eq!(window.route().unwrap().write.unwrap().host_copies, 0);
        assert_picture_is_on_screen();
    });
}

/// NVIDIA's EGL cannot draw to Xvfb.
#[test]
fn a_window_that_cannot_follow_to_egl_says_so_and_can_go_through_the_host() {
    let Some(device) = gpuframe_testkit::real_cuda() else { return };
    alone(|_server| {
        let _context = gl::Headless::new().unwrap();
        // SAFETY: the context is current.
        let _texture = unsafe { gl::link(gl::Resource::Framebuffer) }.unwrap();
        let image = device.upload(&picture()).unwrap();
        let error = Window::new("refused").unwrap().show(&image).unwrap_err();
        assert!(error.message().contains("allow_host_copy"), "{error}");
        assert!(!error.message().contains("make all contexts with EGL"), "{error}");
        let mut window = Window::with("copied", &WindowOptions::new().allow_host_copy()).unwrap();
        assert!(window.show(&image).unwrap());
        assert_picture_is_on_screen();
    });
}

/// Installs a GLX that patches OpenGL's entry points, as NVIDIA's does. If the environment names a vendor, that is used instead.
fn use_a_patching_glx(server: &Xvfb) -> Option<()> {
    const VENDOR: &str = "__GLX_VENDOR_LIBRARY_NAME";
    if std::env::var_os(VENDOR).is_some() {
        return Some(());
    }
    let folder = server.folder.path();
    std::fs::write(folder.join("glx.c"), include_str!("patching_glx.c")).unwrap();
    let line = "-shared -fPIC glx.c -o glx.so -Wl,-soname,libGLX_patching.so.0";
    let mut compiler = Command::new("cc");
    assert!(need("cc", compiler.current_dir(folder).args(line.split(' ')).status())?.success());
    // SAFETY: loading it runs nothing, and no other thread reads the environment.
    unsafe {
        // Once it is loaded, libglvnd finds it by its name.
        std::mem::forget(libloading::Library::new(folder.join("glx.so")).unwrap());
        std::env::set_var(VENDOR, "patching");
    }
    Some(())
}

#[test]
fn an_open_window_lets_the_program_use_egl() {
    alone(|server| {
        let Some(()) = use_a_patching_glx(&server) else { return };
        let mut window = Window::new("first").unwrap();
        for _ in 0..2 {
            assert!(window.show(&picture()).unwrap());
            gl::Headless::new().unwrap();
        }
        assert_picture_is_on_screen();
    });
}

#[test]
fn on_wayland_a_window_follows_a_program_that_uses_nvidias_glx() {
    alone(|server| {
        let Some(_context) = use_a_patching_glx(&server).and_then(|()| Glx::open()) else { return };
        // SAFETY: no other thread reads it.
        unsafe { std::env::set_var("WAYLAND_DISPLAY", "unused") };
        let mut window = Window::new("xwayland").unwrap();
        // SAFETY: as above. With it, the screen would be captured as Wayland's.
        unsafe { std::env::remove_var("WAYLAND_DISPLAY") };
        assert!(window.show(&picture()).unwrap());
        assert_picture_is_on_screen();
    });
}

#[test]
fn a_screen_of_depth_30_keeps_its_ten_bits() {
    alone_with("-screen 0 320x240x30", |server| {
        let path = server.folder.path().join("Xvfb_screen0");
        let memory = std::fs::File::options().write(true).open(path).unwrap();
        let last_pixel = memory.metadata().unwrap().len() - 4;
        memory.write_all_at(&(1023_u32 << 20 | 514 << 10).to_le_bytes(), last_pixel).unwrap();
        for device in gpuframe_testkit::devices() {
            let mut screen =
                Source::open_with("screen", &SourceOptions::new().device(&device)).unwrap();
            let captured = screen.next(Duration::from_secs(5)).unwrap();
            let stored = captured.frame().to_vec::<u8>().unwrap();
            assert!(
                stored.ends_with(&(3_u32 << 30 | 514 << 10 | 1023).to_le_bytes()),
                "on {device}"
            );
            let bytes = captured.frame().to_image(Format::Rgba8).unwrap();
            let bytes = bytes.frame().to_vec::<u8>().unwrap();
            assert!(bytes.ends_with(&[255, 128, 0, 255]), "on {device}");
            assert!(
                bytes.chunks(4).all(|pixel| pixel[3] == 255),
                "the cursor left a hole on {device}"
            );
        }
    });
}
