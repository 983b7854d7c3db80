//! What happens once in a process: its first calls, and a kernel's fault. Each has a new process.

use std::process::Command;
use std::time::Duration;

use gpuframe::{DType, Device, ErrorCode, Feed, Format, Frame, Grid, Image, Stream, Tensor, ops};
use gpuframe_testkit::sweep::{Fault, Trial};
use gpuframe_testkit::{cuda, scripted_cuda, stand_in};

use crate::caller::{noise, turn};
use crate::{RGBA, bgr, kernel};

const ORDER: &str = "GPUFRAME_TEST_ORDER";

/// Runs the calling test in a new process with [`ORDER`] set, and gives what it printed.
fn again(order: &str) -> String {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    let output = child.env(ORDER, order).output().unwrap();
    let [said, complained] =
        [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success() && said.contains("1 passed"), "{said}{complained}");
    said
}

#[test]
fn opening_the_device_and_loading_a_kernel() {
    if let Ok(order) = std::env::var(ORDER) {
        let (order, bytes) = (order.parse::<u32>().unwrap(), noise(140, 1));
        let call = Trial::run(Fault::ALL[order as usize % 3], order / 3, |t| {
            let device = t.step(|| Device::cuda(0))?;
            let image = t.step(|| device.upload(&Frame::from_host(&bytes, RGBA)?))?;
            let swapped = t.step(|| image.frame().to_image(Format::Bgr8))?;
            assert_eq!(t.step(|| swapped.frame().to_vec::<u8>())?, bgr(&bytes));
            Ok(())
        });
        return call.into_iter().for_each(|call| println!("struck {call}"));
    }
    let (_turn, Some(_)) = (turn(), scripted_cuda()) else { return };
    for fault in 0..3 {
        let runs = (0..).map(|skip| again(&(3 * skip + fault).to_string()));
        let said: String = runs.take_while(|said| said.contains("struck")).collect();
        assert!(said.contains("struck cuInit") && said.contains("struck cuModuleLoadData"));
    }
}

#[test]
fn after_a_kernel_faults_every_call_names_it() {
    let (_turn, Some(device)) = (turn(), cuda()) else { return };
    let Ok(order) = std::env::var(ORDER) else {
        return ["culprit", "innocent culprit"].into_iter().for_each(|order| drop(again(order)));
    };
    let bytes = noise(140, 1);
    let host = Frame::from_host(&bytes, RGBA).unwrap();
    let (mut image, (feed, _source)) =
        (device.upload(&host).unwrap(), Feed::new(&device, 1).unwrap());
    image.frame().to_image(Format::Bgr8).unwrap();
    let launch =
        |kernel: &gpuframe::Kernel| unsafe { kernel.launch_with(Grid::new([1; 3], [1; 3]), &[]) };
    let bystander = kernel(&device, "bystander").unwrap();
    order.split(' ').for_each(|entry| launch(&kernel(&device, entry).unwrap()).unwrap());

    let failures = [
        device.stream().synchronize(),
        launch(&bystander),
        kernel(&device, "innocent").map(drop),
        Stream::new(&device).map(drop),
        Image::new(&device, RGBA).map(drop),
        Tensor::zeros(&device, DType::F32, &[9, 9000]).map(drop),
        device.upload(&host).map(drop),
        image.frame().to_image(Format::Bgr8).map(drop),
        image.frame().to_vec::<u8>().map(drop),
        image.frame().export(None).map(drop),
        ops::otsu(&mut image.frame_mut()),
        feed.push(&host, Duration::ZERO),
    ];
    let words = if order == "culprit" { "your culprit," } else { "first: culprit, innocent;" };
    for (index, failure) in failures.into_iter().enumerate() {
        let error = failure.expect_err(&format!("call {index}"));
        assert!(
            error.code() == ErrorCode::DeviceLost && error.message().contains(words),
            "{error:?}"
        );
    }
    assert_eq!(host.to_image(Format::Bgr8).unwrap().frame().to_vec::<u8>().unwrap(), bgr(&bytes));
}

#[test]
fn an_unknown_error_is_a_lost_device_only_if_it_lasts() {
    let (_turn, Some(device)) = (turn(), scripted_cuda()) else { return };
    if std::env::var(ORDER).is_err() {
        return drop(again("reset"));
    }
    for (lasts, code) in [(false, ErrorCode::Driver), (true, ErrorCode::DeviceLost)] {
        stand_in::fail_nth(0, 999, lasts);
        let error = Stream::new(&device).map(drop).unwrap_err();
        stand_in::recover();
        assert_eq!(error.code(), code, "{error}");
    }
}
