//! Graphs made with the driver alone, and grey pictures with a model of their resizing.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use gpuframe::{
    Channels, Convert, DType, Device, Filter, Format, Frame, FrameDesc, Image, Rect, Stream,
    Tensor, TensorSpec,
};
use gpuframe_testkit::raw::Primary;
use gpuframe_testkit::{cu, cu_status, real_cuda};

use crate::caller::{RawMemory, RawStream, noise, turn};

/// A real GPU with empty pools, and this test's turn on it.
pub fn gpu() -> Option<(Device, crate::caller::Turn)> {
    let (turn, device) = (turn(), real_cuda()?);
    device.trim();
    Some((device, turn))
}

/// An instantiation of a clone, which is all that is left of a captured graph.
pub struct Replay(usize);

/// Captures `work` in the default, global mode, with the thread's context as it was.
pub fn capture<T>(stream: &RawStream, work: impl FnOnce() -> T) -> (Replay, T) {
    let context = Primary::enter();
    unsafe { cu!(cuStreamBeginCapture_v2(stream.0, 0)) };
    drop(context);
    // A capture that was left open would fail every later test.
    let made = catch_unwind(AssertUnwindSafe(work));
    let (_context, mut mode) = (Primary::enter(), 0u32);
    let (mut graph, mut clone, mut replay) = (0usize, 0usize, 0usize);
    let status = unsafe { cu_status!(cuStreamEndCapture(stream.0, &raw mut graph)) };
    let made = made.unwrap_or_else(|panic| resume_unwind(panic));
    assert_eq!(status, 0, "the capture must still be whole");
    unsafe {
        cu!(cuThreadExchangeStreamCaptureMode(&raw mut mode));
        cu!(cuGraphClone(&raw mut clone, graph));
        cu!(cuGraphDestroy(graph));
        cu!(cuGraphInstantiateWithFlags(&raw mut replay, clone, 0));
        cu!(cuGraphDestroy(clone));
    }
    assert_eq!(mode, 0, "the thread's capture mode must be left as found");
    (Replay(replay), made)
}

impl Replay {
    pub fn launch(&self, stream: &RawStream) {
        let _context = Primary::enter();
        unsafe { cu!(cuGraphLaunch(self.0, stream.0)) };
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        let _context = Primary::enter();
        unsafe { cu_status!(cuGraphExecDestroy(self.0)) };
    }
}

pub const WIDTH: u32 = 96;
pub const HEIGHT: u32 = 64;
pub const LEN: usize = (WIDTH * HEIGHT) as usize;
pub const WHOLE: Rect = Rect::new(0, 0, WIDTH, HEIGHT);

pub fn desc() -> FrameDesc {
    FrameDesc::new(Format::Gray8, WIDTH, HEIGHT)
}

pub fn picture(seed: u64) -> Vec<u8> {
    noise(LEN, seed)
}

pub fn uploaded(stream: &Stream, seed: u64) -> Image {
    stream.upload(&Frame::from_host(&picture(seed), desc()).unwrap()).unwrap()
}

pub fn lent<'a>(stream: &'a Stream, memory: &RawMemory) -> Frame<'a> {
    unsafe { Frame::from_device(stream, memory.address, desc()) }.unwrap()
}

/// Changes the pixels behind the library's back, with all other work done before and after.
pub fn repaint(memory: &RawMemory, seed: u64) -> Vec<u8> {
    let pixels = picture(seed);
    rewrite(memory, &pixels);
    pixels
}

/// Once all work is done.
pub fn rewrite(memory: &RawMemory, bytes: &[u8]) {
    let _context = Primary::enter();
    unsafe {
        cu!(cuCtxSynchronize());
        cu!(cuMemcpyHtoD_v2(memory.address, bytes.as_ptr(), bytes.len()));
        cu!(cuCtxSynchronize());
    }
}

pub fn bytes() -> TensorSpec {
    TensorSpec::new().channels(Channels::Gray).dtype(DType::U8)
}

/// A row whose [`wide_batch`] has about half a megabyte of taps for each item.
pub fn long_row(device: &Device) -> Image {
    Image::new(device, FrameDesc::new(Format::Gray8, 30_000, 1)).unwrap()
}

pub fn wide_batch(row: &Image, stream: &Stream, items: u32) -> Tensor {
    let crop = |n| row.frame().crop(Rect::new(0, 0, 30_000 - n, 1)).unwrap();
    let convert = Convert::new(bytes().size(9000, 1).filter(Filter::Bicubic)).unwrap();
    convert.on(stream).run(&(0..items).map(crop).collect::<Vec<_>>()).unwrap()
}

/// Replaces the stream's job list, overflows its store of taps, and frees all that can be freed.
pub fn disturb(stream: &Stream) {
    let row = long_row(stream.device());
    for items in [2, 12] {
        drop(wide_batch(&row, stream, items));
    }
    stream.device().trim();
}

/// A part of a picture, shrunk with a triangle as wide as the scale: Pillow's BILINEAR.
pub fn shrunk(pixels: &[u8], part: Rect, (width, height): (u32, u32)) -> Vec<f64> {
    let weights = |index: u32, from: u32, to: u32| {
        let scale = f64::from(from) / f64::from(to);
        let centre = (f64::from(index) + 0.5) * scale;
        let weight = |at| (1.0 - (f64::from(at) + 0.5 - centre).abs() / scale).max(0.0);
        let sum: f64 = (0..from).map(weight).sum();
        (0..from).map(|at| (at, weight(at) / sum)).filter(|tap| tap.1 > 0.0).collect::<Vec<_>>()
    };
    let value = |x, y| f64::from(pixels[((part.y + y) * WIDTH + part.x + x) as usize]);
    let pixel = |index| {
        let across = weights(index % width, part.width, width);
        let row = |y| across.iter().map(|&(x, weight)| weight * value(x, y)).sum::<f64>();
        weights(index / width, part.height, height).iter().map(|&(y, w)| w * row(y)).sum()
    };
    (0..width * height).map(pixel).collect()
}

#[track_caller]
pub fn assert_near(got: &[u8], wanted: &[f64]) {
    assert_eq!(got.len(), wanted.len());
    let errors = got.iter().zip(wanted).map(|(&got, wanted)| (f64::from(got) - wanted).abs());
    let worst = errors.fold(0.0, f64::max);
    assert!(worst <= 1.5, "a pixel is off by {worst}");
}
