//! Each API that captures screens, windows or cameras. No frame is kept, and no title is reported.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use gpuframe::{
    ErrorCode, Format, Frame, FrameDesc, Source, SourceInfo, SourceOptions, TensorSpec, Window,
    WindowOptions,
};

use super::findings::{Outcome, Table};
use super::loops;
use super::worker::Worker;
use crate::api::Absent;

const PATIENCE: Duration = Duration::from_secs(5);
const WINDOW: (u32, u32) = (320, 240);
/// The colours of the window's quarters, row by row.
const QUARTERS: [[u8; 3]; 4] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]];
/// A desktop's colour management may move a value this far.
const SLACK: u8 = 100;

pub fn check(worker: &Worker) {
    worker.on_one_device(Table::Sources, |device| {
        let source = |name: &str| Table::Sources.step(name, device);
        let options = SourceOptions::new().device(device);
        let mut has_screen = false;
        worker.check(source("screen"), || {
            let screens = present(Source::screens()?)?;
            // Only Wayland's screens have no size, until the user has picked one.
            if screens[0].size == (0, 0) {
                return Ok(Some(Outcome::Untried(
                    "Wayland's portal and PipeWire's library are there, but a capture asks the user; try \
                     `gpuframe capture screen`"
                        .into(),
                )));
            }
            for screen in &screens {
                worker.check(source(&screen.name), || one_frame(screen, &options));
            }
            has_screen = true;
            Ok(None)
        });
        if has_screen {
            worker.check(Table::Loops.step("screen loop", device), || screen_to_window(&options));
        }
        worker.check(source("window"), || own_window(&options));
        worker.check(source("camera"), || {
            for camera in present(Source::cameras()?)? {
                worker.check(source(&camera.name), || one_frame(&camera, &options));
            }
            Ok(None)
        });
        Ok(())
    });
}

fn present(found: Vec<SourceInfo>) -> Result<Vec<SourceInfo>> {
    ensure!(!found.is_empty(), Absent("there is none".into()));
    Ok(found)
}

fn one_frame(about: &SourceInfo, options: &SourceOptions) -> Result<Outcome> {
    let mut source = match Source::open_with(&about.name, options) {
        // That message lists the others by title.
        Err(error) if error.code() == ErrorCode::NotFound => bail!(Absent("it has gone".into())),
        opened => opened?,
    };
    let captured = source.next(PATIENCE)?;
    let frame = captured.frame();
    let rgb = frame.to_image(Format::Rgb8)?.frame().to_vec::<u8>()?;
    let black = if rgb.iter().all(|&level| level == 0) { ", all black" } else { "" };
    let picture = format!("{}x{} {}{black}", frame.width(), frame.height(), frame.format());
    Ok(Outcome::Works(format!("{picture}: {}", source.route())))
}

fn open_window(title: &str) -> Result<Window> {
    let options = WindowOptions::new().size(WINDOW.0, WINDOW.1).allow_host_copy();
    Window::with(title, &options).map_err(|error| match error.code() {
        ErrorCode::Unavailable => Absent(error.message().into()).into(),
        _ => error.into(),
    })
}

/// The README's program.
fn screen_to_window(options: &SourceOptions) -> Result<Outcome> {
    let opened = Source::open_with("screen", options);
    // Its own line has the reason.
    let mut screen = opened.map_err(|_| Absent("the screen did not open".into()))?;
    screen.next(PATIENCE).map_err(|_| Absent("the screen gave no frame".into()))?;
    let mut window = open_window("gpuframe doctor")?;
    let spec = TensorSpec::letterbox(640, 640).f16();
    let mut turn = |_| -> Result<bool> {
        // A still screen has no next frame.
        let captured = screen.latest(Duration::ZERO)?;
        let tensor = captured.frame().to_tensor(&spec)?;
        Ok(window.show(&tensor)?)
    };
    turn(0)?;
    let start = Instant::now();
    let shown = loops::frames().map(turn).collect::<Result<Vec<_>>>()?;
    let rate = loops::rate(shown.len(), start);
    let route = window.route().ok_or(Absent("the window was not on show".into()))?;
    Ok(Outcome::Works(format!("{rate}, shown by {route}")))
}

/// Shows known colours in a window, and captures that. Windows does so with another API than for a screen.
fn own_window(options: &SourceOptions) -> Result<Outcome> {
    // This says whether windows can be captured here at all.
    Source::windows()?;
    let title = format!("gpuframe doctor {}", std::process::id());
    let mut window = open_window(&title)?;
    let (width, height) = WINDOW;
    let quarter =
        |at: u32| QUARTERS[(at / width * 2 / height * 2 + at % width * 2 / width) as usize];
    let rgb: Vec<u8> = (0..width * height).flat_map(quarter).collect();
    let picture = Frame::from_host(&rgb, FrameDesc::new(Format::Rgb8, width, height))?;
    window.show(&picture)?;
    let listed = Source::windows()?.into_iter().find(|it| it.title == title);
    let listed = listed.ok_or(Absent("this desktop does not list our window".into()))?;
    let mut source = Source::open_with(&listed.name, &options.clone().cursor(false))?;
    let start = Instant::now();
    // A desktop may fade a new window in.
    loop {
        window.show(&picture)?;
        // The window was drawn, so even a timeout is a failure.
        let captured = source.latest(PATIENCE).map_err(|error| anyhow!("{error}"))?;
        let seen = quarters_of(&captured.frame())?;
        if loops::is_close(seen.as_flattened(), QUARTERS.as_flattened(), SLACK) {
            return Ok(Outcome::Works(source.route().to_string()));
        }
        // The values are not told, since they could be another window's.
        if start.elapsed() > PATIENCE {
            bail!("the capture does not hold the window's colours: {}", source.route());
        }
    }
}

/// Four pixels near the middle, which a title bar or a tiling desktop's black bars leave in their quarters.
fn quarters_of(frame: &Frame) -> Result<[[u8; 3]; 4]> {
    let rgb = frame.to_image(Format::Rgb8)?.frame().to_vec::<u8>()?;
    let pixels = rgb.as_chunks::<3>().0;
    let [width, height] = [frame.width(), frame.height()].map(|side| side as usize);
    let step = (width / 4).min(height / 3);
    let [left, right] = [width / 2 - step, width / 2 + step];
    let [top, bottom] = [height / 2 - step / 2, height / 2 + step];
    let places = [(left, top), (right, top), (left, bottom), (right, bottom)];
    Ok(places.map(|(x, y)| pixels[y * width + x]))
}
