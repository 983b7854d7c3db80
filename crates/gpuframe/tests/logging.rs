//! What reaches a logger. A process has one logger, so these tests have a process of their own.

use std::cell::RefCell;
use std::time::Duration;

use gpuframe::{Device, Feed, Format, Frame, FrameDesc, Image, Rig, Source};
use gpuframe_testkit::{scripted_cuda, stand_in};
use log::Level;

thread_local!(static RECORDS: RefCell<Vec<(Level, String)>> = RefCell::default());

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        RECORDS.with_borrow_mut(|all| all.push((record.level(), record.args().to_string())));
    }

    fn flush(&self) {}
}

fn logged_by(work: impl FnOnce()) -> Vec<(Level, String)> {
    let _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Trace);
    RECORDS.take();
    work();
    RECORDS.take()
}

const DESC: FrameDesc = FrameDesc::new(Format::Rgb8, 5, 3);

#[test]
fn a_rig_says_once_that_a_source_has_stalled_and_then_that_it_is_back() {
    let (feeds, sources): (Vec<_>, Vec<_>) =
        (0..2).map(|_| Feed::new(&Device::cpu(), 3).unwrap()).unzip();
    let mut rig =
        Rig::new(sources, Duration::from_millis(5)).unwrap().patience(Duration::from_millis(20));
    let mut take_set = |count: usize| {
        let time = Source::now();
        for feed in &feeds[..count] {
            let frame = Frame::from_host(&[0u8; 45], DESC).unwrap();
            feed.push(&frame, time).unwrap();
        }
        rig.next(Duration::from_secs(30)).unwrap();
    };
    assert_eq!(logged_by(|| take_set(2)), []);
    let [(Level::Warn, stalled)] = &logged_by(|| take_set(1))[..] else { panic!("no warning") };
    assert!(stalled.starts_with("a rig goes on without source 1: "), "{stalled}");
    assert_eq!(logged_by(|| take_set(1)), []);
    assert_eq!(logged_by(|| take_set(2)), [(Level::Info, "source 1 of a rig is back".into())]);
}

#[test]
fn a_clean_up_that_fails_is_a_warning() {
    let Some(device) = scripted_cuda() else { return };
    let make_idle = || drop(Image::new(&device, DESC).unwrap());
    make_idle();
    assert_eq!(logged_by(|| device.trim()), []);
    make_idle();
    stand_in::fail_nth(0, stand_in::status::ILLEGAL_ADDRESS, true);
    let records = logged_by(|| device.trim());
    stand_in::recover();
    let names_it = |(level, text): &(Level, String)| {
        *level == Level::Warn && text.contains("CUDA_ERROR_ILLEGAL_ADDRESS")
    };
    assert!(records.iter().any(names_it), "{records:?}");
}
