//! What is refused, and what the error says.

use gpuframe::draw::{self, Font, Labels, Style};
use gpuframe::{
    ColorMap, DType, Device, ErrorCode, Format, FrameDesc, Image, Result, TensorDesc, TensorView,
};
use gpuframe_testkit::cuda;

use crate::model::tensor;

#[track_caller]
pub fn refused<T>(outcome: Result<T>, code: ErrorCode, words: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert!(error.code() == code && error.to_string().contains(words), "{error:?}");
}

fn image(format: Format) -> Image {
    Image::new(&Device::cpu(), FrameDesc::new(format, 8, 8)).unwrap()
}

#[test]
fn a_mistake_is_named_and_nothing_is_drawn() {
    use ErrorCode::{InvalidArgument, LimitExceeded, WrongType};
    let mut image = image(Format::Rgb8);
    let frame = &mut image.frame_mut();
    let (two, style) = ([[0, 0, 4, 4], [2, 2, 6, 6]], Style::new);
    let one = Labels::new(&["cat"]).unwrap();
    let mut boxes = |style: Style| draw::boxes(frame, &two, &style);
    refused(
        boxes(style().labels(&one)),
        InvalidArgument,
        "draw::boxes: the number of labels is 1, and the number of boxes is 2",
    );
    refused(boxes(style().classes(&[0, 1, 2])), InvalidArgument, "the number of classes is 3");
    refused(boxes(style().colors(&[[1, 2]])), InvalidArgument, "[1, 2]; give an array of N x 3");
    refused(boxes(style().opacity(f32::NAN)), InvalidArgument, "the opacity is NaN");
    refused(boxes(style().thickness(-1.0)), InvalidArgument, "the thickness is -1");
    refused(
        draw::boxes(frame, &[[0; 6]; 2], &style()),
        InvalidArgument,
        "[2, 6]; give an array of N x 4",
    );
    let many = TensorDesc::new(DType::U8, &[(1 << 20) + 1, 2]).strides(&[0, 0]);
    let many = TensorView::from_host(&[0_u8], many).unwrap();
    refused(draw::points(frame, &many, &style()), LimitExceeded, "1048577 points");
    let masks = TensorDesc::new(DType::U8, &[1025, 2, 2]).strides(&[0, 0, 0]);
    let masks = TensorView::from_host(&[1_u8], masks).unwrap();
    refused(draw::mask(frame, &masks, &style()), LimitExceeded, "1025 masks");
    refused(draw::mask(frame, &[1, 2], &style()), InvalidArgument, "height x width");
    refused(draw::mask(frame, &self::image(Format::Rgb8).frame(), &style()), WrongType, "rgb8");
    refused(draw::color_map(frame, &two, &[0], ColorMap::Gray, 1.0), InvalidArgument, "two ends");
    assert!(image.frame().to_vec::<u8>().unwrap().iter().all(|&byte| byte == 0));
}

#[test]
fn frames_that_hold_no_colours_are_refused() {
    for (format, words) in
        [(Format::Rggb8, "only read"), (Format::Gray10p, "only read"), (Format::R32u, "holds IDs")]
    {
        let outcome = draw::points(&mut image(format).frame_mut(), &[1, 1], &Style::new());
        refused(outcome, ErrorCode::Unsupported, words);
    }
}

#[test]
fn arrays_on_a_gpu_are_not_fetched_for_the_cpu() {
    let Some(device) = cuda() else { return };
    let points = tensor(&device, &[1, 2], &[1.0, 1.0]);
    let outcome = draw::points(&mut image(Format::Rgb8).frame_mut(), &points, &Style::new());
    refused(outcome, ErrorCode::WrongDevice, "cuda:0");
}

#[test]
fn fonts_and_labels_have_limits() {
    refused(Font::from_bytes(*b"no font"), ErrorCode::InvalidArgument, ".ttf");
    refused(Font::open("no such font.ttf"), ErrorCode::NotFound, "no such font.ttf");
    refused(Font::default().with_size(513.0), ErrorCode::InvalidArgument, "1 to 512");
    refused(Labels::new(&["x".repeat(1025)]), ErrorCode::LimitExceeded, "1024 characters");
    let large = Font::default().with_size(512.0).unwrap();
    refused(Labels::with_font(&["x".repeat(200)], &large), ErrorCode::LimitExceeded, "32768");
}
