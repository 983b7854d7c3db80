//! Real windows, checked by screenshots.

#![allow(clippy::undocumented_unsafe_blocks, reason = "raw handles of the test's own windows")]

use gpuframe::{
    Channels, Color, DType, Device, ErrorCode, Format, Frame, FrameDesc, Image, Key, Layout,
    Orientation, Picture, Tensor, TensorSpec, Window, WindowOptions,
};
use gpuframe_testkit::screen::{Desktop, Handle, Press, Shot, Size, desktop, eventually};
use gpuframe_testkit::{FORMATS, devices, need};

/// Top left, top right, bottom left and bottom right.
type Quarters = [[u8; 3]; 4];
const COLOURS: Quarters = [[230, 30, 20], [40, 200, 60], [30, 60, 220], [240, 220, 130]];

fn picture(device: &Device, (width, height): Size, quarters: Quarters) -> Image {
    let quarter =
        |at: u32| usize::from(at % width >= width / 2) + 2 * usize::from(at / width >= height / 2);
    let bytes: Vec<_> = (0..width * height).flat_map(|at| quarters[quarter(at)]).collect();
    device
        .upload(&Frame::from_host(&bytes, FrameDesc::new(Format::Rgb8, width, height)).unwrap())
        .unwrap()
}

/// The picture's corners are where keeping its aspect puts them, with black beyond.
fn check(shot: &Shot, window: Size, picture: Size, quarters: Quarters) -> Result<(), String> {
    if shot.size != window {
        return Err(format!("the window is {:?}, not {window:?}", shot.size));
    }
    let scale = (window.0 as f32 / picture.0 as f32).min(window.1 as f32 / picture.1 as f32);
    let span = |outer: u32, inner: u32| {
        let length = (inner as f32 * scale).round() as u32;
        [(outer - length) / 2, (outer - length) / 2 + length - 1]
    };
    let ([left, right], [top, bottom]) = (span(window.0, picture.0), span(window.1, picture.1));
    let corners = [(left, top), (right, top), (left, bottom), (right, bottom)];
    let bars = [
        (left.wrapping_sub(1), top),
        (left, top.wrapping_sub(1)),
        (right + 1, bottom),
        (right, bottom + 1),
    ];
    let bars =
        bars.into_iter().filter(|&(x, y)| x < window.0 && y < window.1).map(|at| (at, [0; 3]));
    corners.into_iter().zip(quarters).chain(bars).try_for_each(|((x, y), wanted)| {
        let got = shot.at(x, y);
        let is_near = (0..3).all(|c| got[c].abs_diff(wanted[c]) <= 2);
        is_near.then_some(()).ok_or(format!("({x}, {y}) of {window:?} is {got:?}, not {wanted:?}"))
    })
}

struct Shown<'a> {
    desktop: &'a Desktop,
    window: Window,
    handle: Handle,
    size: Size,
}

fn options() -> WindowOptions {
    WindowOptions::new().vsync(false).allow_host_copy()
}

impl<'a> Shown<'a> {
    fn own(desktop: &'a Desktop, size: Size, options: WindowOptions) -> Self {
        let title = format!("gpuframe — {}", fastrand::u64(..));
        let window = Window::with(&title, &options.size(size.0, size.1)).unwrap();
        let handle = eventually(|| desktop.titled(&title).ok_or("no window has the title".into()));
        assert_eq!(window.size(), Some(size));
        desktop.resize(handle, size);
        Self { desktop, window, handle, size }
    }

    fn callers(desktop: &'a Desktop, size: Size, options: WindowOptions) -> Self {
        let (handle, display, window) = desktop.create(size);
        Self {
            desktop,
            window: unsafe { Window::from_raw(display, window, &options) }.unwrap(),
            handle,
            size,
        }
    }

    fn resize(&mut self, size: Size) {
        self.desktop.resize(self.handle, size);
        self.size = size;
    }

    /// Shows it just once.
    #[track_caller]
    fn assert_shows<'p>(
        &mut self,
        what: &str,
        picture: impl Into<Picture<'p>>,
        size: Size,
        quarters: Quarters,
    ) {
        assert!(self.window.show(picture).unwrap(), "{what} was skipped");
        let look = || check(&self.desktop.shot(self.handle)?, self.size, size, quarters);
        eventually(|| look().map_err(|failure| format!("{what}: {failure}")));
    }
}

/// Another picture for each number, so that a stale frame fails.
fn turned(number: usize) -> Quarters {
    std::array::from_fn(|quarter| COLOURS[(quarter + number) % 4])
}

#[test]
fn every_format_is_shown_upright_with_its_aspect_kept() {
    let Some((desktop, _turn)) = desktop() else { return };
    let mut shown = Shown::own(&desktop, (301, 203), options());
    let sizes = [(64, 18), (36, 52), (700, 90)];
    let cases = FORMATS
        .iter()
        .flat_map(|&format| devices().into_iter().map(move |device| (format, device)));
    for (number, (format, device)) in cases.enumerate() {
        let (size, mut quarters) = (sizes[number % 3], turned(number));
        let image = picture(&device, size, quarters).frame().to_image(format).unwrap();
        if format.is_gray() {
            let luma = |[r, g, b]: [f32; 3]| (0.299 * r + 0.587 * g + 0.114 * b).round() as u8;
            quarters = quarters.map(|colour| [luma(colour.map(f32::from)); 3]);
        }
        shown.assert_shows(&format!("{format} on {device}"), &image, size, quarters);
        assert_eq!(shown.window.route().unwrap().device, device);
    }
}

#[test]
fn a_picture_of_the_windows_size_is_shown_pixel_for_pixel_whatever_its_alpha() {
    let Some((desktop, _turn)) = desktop() else { return };
    let mut shown = Shown::own(&desktop, (203, 101), options().vsync(true));
    for (seed, device) in (0..).zip(devices()) {
        let mut bytes = vec![0; 203 * 101 * 4];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        let desc = FrameDesc::new(Format::Bgra8, 203, 101).orientation(Orientation::BottomUp);
        shown
            .window
            .show(&device.upload(&Frame::from_host(&bytes, desc).unwrap()).unwrap())
            .unwrap();
        let rows = bytes.chunks(203 * 4).rev();
        let wanted: Vec<_> =
            rows.flat_map(|row| row.chunks(4).map(|it| [it[2], it[1], it[0]])).collect();
        eventually(|| {
            (desktop.shot(shown.handle)?.pixels == wanted)
                .then_some(())
                .ok_or(format!("on {device}"))
        });
    }
}

#[test]
fn hdr_is_brought_to_the_screens_range() {
    let Some((desktop, _turn)) = desktop() else { return };
    // Half of a white of 160 nits is 188 in sRGB.
    let desc = FrameDesc::new(Format::Rgba32f, 1, 1).color(Color::scrgb(160.0));
    let frame = Frame::from_host(&[1.0_f32, 9.0, -1.0, 1.0], desc).unwrap();
    Shown::own(&desktop, (200, 90), options()).assert_shows(
        "scRGB",
        &frame,
        (1, 1),
        [[188, 255, 0]; 4],
    );
}

#[test]
fn tensors_are_shown_by_their_shape_or_their_spec() {
    let Some((desktop, _turn)) = desktop() else { return };
    let (mut shown, size) = (Shown::own(&desktop, (240, 131), options()), (30, 22));
    let hwc = TensorSpec::new().layout(Layout::Hwc);
    for device in devices() {
        let bare = [
            TensorSpec::new(),
            hwc.clone().dtype(DType::U8),
            hwc.clone().f16().channels(Channels::Rgba),
        ];
        for (number, spec) in bare.iter().enumerate() {
            let images = [number, number + 1].map(|number| picture(&device, size, turned(number)));
            let convert = gpuframe::Convert::new(spec.clone()).unwrap();
            let batch = convert.run(&images.each_ref().map(Image::frame)).unwrap();
            shown.assert_shows(&format!("{spec:?}"), &batch, size, turned(number));
        }
        let spec =
            TensorSpec::stretch(20, 40).channels(Channels::Bgr).mean(&[0.4, 0.5, 0.6]).std(&[0.2]);
        let tensor = picture(&device, size, turned(3)).frame().to_tensor(&spec).unwrap();
        shown.assert_shows(
            "a normalised tensor",
            Picture::tensor(&tensor.view(), &spec),
            (20, 40),
            turned(3),
        );
        let mask =
            Tensor::from_slice(&device, DType::F32, &[2, 2], &[0.2_f32, 1.0, 7.0, 0.6]).unwrap();
        shown.assert_shows("a mask", &mask, (2, 2), [[51; 3], [255; 3], [255; 3], [153; 3]]);

        for (shape, words) in [([3, 9, 4], "CHW or HWC"), ([5, 9, 7], "1, 3 or 4")] {
            let error =
                shown.window.show(&Tensor::zeros(&device, DType::U8, &shape).unwrap()).unwrap_err();
            assert!(
                error.code() == ErrorCode::InvalidArgument && error.message().contains(words),
                "{error}"
            );
        }
    }
}

#[test]
fn each_frame_follows_a_resize_and_minimised_ones_are_skipped() {
    let Some((desktop, _turn)) = desktop() else { return };
    let device = devices().pop().unwrap();
    let images = [0, 1, 2].map(|number| picture(&device, (64, 48), turned(number)));
    for (open, rounds) in [(Shown::own as fn(_, _, _) -> _, 100), (Shown::callers, 5)] {
        let mut shown = open(&desktop, (640, 480), options());
        shown.assert_shows("the start", &images[2], (64, 48), turned(2));
        let route = shown.window.route().cloned();
        for _ in 0..rounds {
            shown.assert_shows("the first size", &images[0], (64, 48), turned(0));
            shown.resize((801, 601));
            shown.assert_shows("the second size", &images[1], (64, 48), turned(1));
            assert_eq!(shown.window.route(), route.as_ref(), "a resize must not change the route");
            desktop.minimise(shown.handle, true);
            assert_eq!(
                (shown.window.show(&images[2]).unwrap(), shown.window.size()),
                (false, None)
            );
            desktop.minimise(shown.handle, false);
            shown.resize((640, 480));
        }
    }
}

#[test]
fn a_cuda_picture_goes_through_the_host_only_if_that_is_allowed() {
    let Some(((desktop, _turn), device)) = desktop().zip(gpuframe_testkit::cuda()) else { return };
    let mut shown = Shown::own(&desktop, (200, 100), WindowOptions::new().vsync(false));
    let image = picture(&device, (64, 48), COLOURS);
    let first = shown.window.show(&image);
    first.iter().for_each(|&was_shown| assert!(was_shown));
    let refusal =
        |error: &gpuframe::Error| assert!(error.message().contains("allow_host_copy()"), "{error}");
    let Some(_) = need("interop", first.inspect_err(refusal)) else { return };
    for (number, size) in [(1, (321, 99)), (2, (200, 100))] {
        shown.resize(size);
        // DXVK under Wine presents at the old size once more.
        assert!(shown.window.show(&image).unwrap());
        shown.assert_shows(
            "a resize",
            &picture(&device, (64, 48), turned(number)),
            (64, 48),
            turned(number),
        );
        let cost = shown.window.route().unwrap().write.unwrap();
        assert_eq!((cost.gpu_copies, cost.host_copies, cost.host_waits), (2, 0, 0));
    }
    shown.window.show(&image).unwrap();
    let before = device.stats();
    (0..20).for_each(|_| assert!(shown.window.show(&image).unwrap()));
    let after = device.stats();
    assert_eq!(
        (after.allocations, after.registrations),
        (before.allocations, before.registrations)
    );
}

#[test]
fn keys_arrive_and_closing_ends_the_loop() {
    let Some((desktop, _turn)) = desktop() else { return };
    let Shown { mut window, handle, .. } = Shown::own(&desktop, (200, 100), options());
    assert_eq!((window.next_key(), window.is_open()), (None, true));
    let keys = [Press::Q, Press::Left, Press::F2, Press::Escape].map(|key| {
        desktop.press(handle, key);
        eventually(|| window.next_key().ok_or("no key came".into()))
    });
    assert_eq!(keys, [Key::Char('q'), Key::Left, Key::Function(2), Key::Escape]);

    window.set_title("two\nlines\0");
    eventually(|| desktop.titled("two lines ").ok_or("the title is as it was".into()));
    window.resize(222, 111).unwrap();
    eventually(|| (window.size() == Some((222, 111))).then_some(()).ok_or(format!("{window:?}")));
    assert_eq!(window.resize(0, 5).unwrap_err().code(), ErrorCode::InvalidArgument);

    desktop.close(handle);
    eventually(|| (!window.is_open()).then_some(()).ok_or("it is open".into()));
    assert!(!window.show(&picture(&Device::cpu(), (2, 2), COLOURS)).unwrap());
    drop(window);
    eventually(|| desktop.titled("two lines ").map_or(Ok(()), |_| Err("it is still there".into())));
}

#[test]
fn a_still_picture_follows_a_resize_until_a_key_on_any_thread() {
    let Some((desktop, _turn)) = desktop() else { return };
    let Shown { mut window, handle, .. } = Shown::own(&desktop, (200, 100), options());
    let image = picture(&devices().pop().unwrap(), (40, 28), COLOURS);
    let viewer =
        std::thread::spawn(move || [(); 2].map(|()| window.show_until_key(&image).unwrap()));
    for size in [(200, 100), (333, 400)] {
        desktop.resize(handle, size);
        eventually(|| check(&desktop.shot(handle)?, size, (40, 28), COLOURS));
    }
    desktop.press(handle, Press::Left);
    // A posted close could overtake the key.
    desktop.resize(handle, (250, 100));
    eventually(|| check(&desktop.shot(handle)?, (250, 100), (40, 28), COLOURS));
    desktop.close(handle);
    assert_eq!(viewer.join().unwrap(), [Some(Key::Left), None]);
}

#[test]
fn the_callers_window_can_be_taken_again_and_keeps_its_own_keys() {
    let Some((desktop, _turn)) = desktop() else { return };
    let (handle, display, raw) = desktop.create((150, 120));
    for (number, device) in devices().into_iter().cycle().take(3).enumerate() {
        let window = unsafe { Window::from_raw(display, raw, &options()) }.unwrap();
        let (mut shown, image) = (
            Shown { desktop: &desktop, window, handle, size: (150, 120) },
            picture(&device, (40, 28), turned(number)),
        );
        shown.assert_shows("the caller's window", &image, (40, 28), turned(number));
        assert_eq!(shown.window.show_until_key(&image).unwrap_err().code(), ErrorCode::Unsupported);
    }
    let web = gpuframe::raw_window_handle::WebWindowHandle::new(1).into();
    assert_eq!(
        unsafe { Window::from_raw(display, web, &options()) }.unwrap_err().code(),
        ErrorCode::Unsupported
    );
}

#[cfg(not(windows))]
#[test]
fn the_callers_gl_context_stays_current() {
    use glow::HasContext;
    let Some(((desktop, _turn), context)) =
        desktop().zip(need("gl", gpuframe::gl::Headless::new()))
    else {
        return;
    };
    let mut shown = Shown::own(&desktop, (200, 100), options());
    let gl = unsafe { glow::Context::from_loader_function(|name| context.proc_address(name)) };
    let link = gpuframe::LinkOptions::new().device(&devices().pop().unwrap()).allow_host_copy();
    let mut texture =
        unsafe { gpuframe::gl::link_with(gpuframe::gl::Resource::Framebuffer, &link) }.unwrap();
    for red in [0.2, 1.0] {
        unsafe {
            gl.clear_color(red, 0.4, 0.0, 1.0);
            gl.clear(glow::COLOR_BUFFER_BIT);
        }
        let show = |frame: &Frame| {
            shown.assert_shows("a texture", frame, (1, 1), [[(red * 255.0) as u8, 102, 0]; 4]);
            Ok(())
        };
        texture.read(show).unwrap();
    }
}

#[cfg(not(windows))]
#[test]
fn a_window_destroyed_under_us_ends_the_loop_and_nothing_else() {
    let Some((desktop, _turn)) = desktop() else { return };
    let (mut shown, image) =
        (Shown::own(&desktop, (200, 100), options()), picture(&Device::cpu(), (2, 2), COLOURS));
    shown.assert_shows("before", &image, (2, 2), COLOURS);
    desktop.destroy(shown.handle);
    assert!(!shown.window.show(&image).unwrap());
    shown.window.set_title("gone");
    eventually(|| (!shown.window.is_open()).then_some(()).ok_or("it is open".into()));

    let (handle, display, raw) = desktop.create((20, 20));
    desktop.destroy(handle);
    assert_eq!(
        unsafe { Window::from_raw(display, raw, &options()) }.unwrap_err().code(),
        ErrorCode::InvalidResource
    );
    drop(shown);
    Shown::own(&desktop, (200, 100), options()).assert_shows("the next", &image, (2, 2), COLOURS);
}
