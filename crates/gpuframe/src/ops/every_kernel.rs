//! Launches every built-in kernel, at sizes from 1x1 up, and compares each result with the CPU's.
//!
//! It is small enough for compute-sanitizer, and made for it: each frame is alone in its allocation, and
//! the padding of its rows is never written.

use gpuframe_testkit::need;

use super::sprite::{Ink, Sprite};
use crate::device::cuda::sys::ArrayDesc;
use crate::device::cuda::{Allocation, OwnedArray};
use crate::{
    ArrayImage, Batch, Channels, Convert, DType, Device, Filter, Format, Frame, FrameDesc,
    FrameMut, Image, ImageSpec, Layout, Result, Rotation, Stream, Tensor, TensorSpec,
    TransferFunction, Warp,
};

const SIZES: [(u32, u32); 6] = [(1, 1), (2, 3), (8, 2), (9, 15), (45, 37), (408, 6)];
const FILTERS: [Filter; 3] = [Filter::Bilinear, Filter::Antialias, Filter::Bicubic];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Storage {
    Tight,
    Aligned,
    Arrays,
}

/// Fields go in order, and the arrays outlast their objects.
struct Placed {
    desc: FrameDesc,
    stream: Stream,
    memory: Option<Allocation>,
    image: Option<ArrayImage>,
    _arrays: Vec<OwnedArray>,
}

impl Placed {
    /// Holding noise.
    fn new(device: &Device, (format, storage): (Format, Storage), size: (u32, u32)) -> Self {
        let gpu = device.gpu().unwrap();
        let stream = device.stream().clone();
        // Mosaics and packed samples are only read, so their noise is written as grey bytes.
        let is_only_read = format.is_bayer() || format.is_packed();
        let (width, bytes) = (size.0, format.plane_size(0, size.0, size.1).0 as u32);
        let (written, size) =
            if is_only_read { (Format::Gray8, (bytes, size.1)) } else { (format, size) };
        let mut desc = FrameDesc::new(written, size.0, size.1);
        let planes = if storage == Storage::Arrays { format.plane_count() } else { 0 };
        let array = |plane| {
            let (dtype, channels) = format.element(plane).unwrap();
            let (bytes, rows) = format.plane_size(plane, size.0, size.1);
            let elements = (bytes / channels / dtype.size(), rows);
            OwnedArray::new(gpu, ArrayDesc::of(dtype, channels, elements).unwrap()).unwrap()
        };
        let arrays: Vec<_> = (0..planes).map(array).collect();
        let raw: Vec<_> = arrays.iter().map(|array| array.view.array as _).collect();
        if storage == Storage::Aligned {
            desc = desc.pitch((bytes as usize).next_multiple_of(32));
        }
        let allocate = || Allocation::device(gpu, desc.buffer_len().unwrap()).unwrap();
        // SAFETY: the arrays are kept beside it.
        let image = (planes > 0).then(|| unsafe { ArrayImage::from_raw(&stream, &raw, desc) });
        let memory = (planes == 0).then(allocate);
        let image = image.transpose().unwrap();
        let mut placed = Self { desc, stream, memory, image, _arrays: arrays };
        let mut noise = vec![0_u8; (4 * size.0 * size.1) as usize];
        fastrand::Rng::with_seed(noise.len() as u64).fill(&mut noise);
        let noise = Frame::from_host(&noise, FrameDesc::new(Format::Rgba8, size.0, size.1));
        placed.frame_mut().copy_from(&device.upload(&noise.unwrap()).unwrap().frame()).unwrap();
        (placed.desc.format, placed.desc.width) = (format, width);
        placed
    }

    fn frame(&self) -> Frame<'_> {
        let Some(memory) = &self.memory else { return self.image.as_ref().unwrap().frame() };
        // SAFETY: the memory is ours, and only this stream uses it.
        unsafe { Frame::from_device(&self.stream, memory.address, self.desc) }.unwrap()
    }

    fn frame_mut(&mut self) -> FrameMut<'_> {
        match &self.memory {
            // SAFETY: as above, and `self` is borrowed uniquely.
            Some(memory) => unsafe {
                FrameMut::from_device(&self.stream, memory.address, self.desc)
            },
            None => self.image.as_mut().unwrap().frame_mut(),
        }
        .unwrap()
    }

    fn on_host(&self) -> Image {
        self.frame().download().unwrap().wait().unwrap()
    }

    /// Checks that `change` does here what it does on the CPU, to within a stored code.
    fn assert_changes(&mut self, what: &str, change: impl Fn(&mut FrameMut) -> Result<()>) {
        let mut on_cpu = self.on_host();
        change(&mut self.frame_mut()).and_then(|()| change(&mut on_cpu.frame_mut())).unwrap();
        let [ours, wanted] = [self.on_host(), on_cpu].map(|it| it.frame().to_vec::<u8>().unwrap());
        let is_close = ours.iter().zip(wanted).all(|(ours, wanted)| ours.abs_diff(wanted) <= 1);
        assert!(is_close, "{what}, in {:?}", self.desc);
    }
}

/// The same size, a third, an uneven part, more, and one pixel.
fn outputs((width, height): (u32, u32)) -> [(u32, u32); 5] {
    [30, 10, 19, 50, 0].map(|part| ((width * part / 30).max(1), (height * part / 30).max(1)))
}

fn assert_close(what: String, [ours, wanted]: [Result<Tensor>; 2]) {
    let [ours, wanted] = [ours, wanted].map(|made| made.unwrap().to_vec::<f32>().unwrap());
    assert!(ours.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 2e-4), "{what}");
}

fn to_tensors_by(sources: &[Placed], specs: impl IntoIterator<Item = TensorSpec>) {
    let all_on_cpu: Vec<_> = sources.iter().map(Placed::on_host).collect();
    let ours: Vec<_> = sources.iter().map(Placed::frame).collect();
    let all_on_cpu: Vec<_> = all_on_cpu.iter().map(Image::frame).collect();
    for spec in specs {
        let what = format!("{ours:?} by {spec:?}");
        let convert = Convert::new(spec).unwrap();
        assert_close(what, [&ours, &all_on_cpu].map(|frames| convert.run(frames)));
    }
}

fn stretch((width, height): (u32, u32), filter: Filter) -> TensorSpec {
    TensorSpec::stretch(width, height).filter(filter)
}

fn to_tensors(sources: &[Placed], size: (u32, u32)) {
    let specs = FILTERS.iter().flat_map(|&filter| outputs(size).map(|to| stretch(to, filter)));
    to_tensors_by(sources, specs.map(|spec| spec.channels(Channels::Rgba)));
}

/// The kernels that have a reader for each layout of a row, and those of grey and of HDR.
fn along_rows(device: &Device, size: (u32, u32)) {
    use Format::*;
    let [same, _, uneven, more, _] = outputs(size);
    let deep = [Gray16, Rgba16f, Rgba32f, P010, I010, Rggb16, Gray12p, Rggb10Mipi];
    let in_memory = [Gray8, Bgra8, Nv12, I420, Yuyv, Rggb8].into_iter().chain(deep);
    let in_memory = in_memory.map(|format| (format, Storage::Aligned));
    for kind in in_memory.chain([Bgra8, Nv12].map(|format| (format, Storage::Arrays))) {
        let turned = TensorSpec::new().rotate(Rotation::Cw270);
        let mut specs = vec![stretch(uneven, Filter::Bicubic), turned];
        if kind.0 == Rgba16f {
            specs.push(stretch(uneven, Filter::Bicubic).channels(Channels::Rgba));
        } else if kind.0 == Gray12p {
            specs.extend([same, uneven, more].map(|to| stretch(to, Filter::Bilinear)));
            specs.push(stretch(more, Filter::Bicubic));
            specs.push(stretch(uneven, Filter::Bilinear).rotate(Rotation::Cw90));
        }
        to_tensors_by(&[Placed::new(device, kind, size)], specs);
    }
    for transfer in [TransferFunction::Pq, TransferFunction::Hlg] {
        let mut source = Placed::new(device, (P010, Storage::Tight), size);
        source.desc.color.transfer = transfer;
        to_tensors_by(&[source], [same, uneven].map(|to| stretch(to, Filter::Bilinear)));
    }
    let source = Placed::new(device, (Rgb8, Storage::Tight), size);
    let (on_cpu, convert) =
        (source.on_host(), Convert::new(stretch(uneven, Filter::Area)).unwrap());
    for dtype in [DType::F16, DType::F32] {
        let shrunk = [source.frame(), on_cpu.frame()].map(|frame| {
            let stored = frame.to_tensor(&TensorSpec::new().dtype(dtype).layout(Layout::Hwc))?;
            convert.run_batch(&Batch::from_tensor(&stored.view(), Layout::Hwc, Channels::Rgb)?)
        });
        assert_close(format!("interleaved {dtype}"), shrunk);
    }
}

fn by_warps(source: &Placed, (width, height): (u32, u32)) {
    let (on_cpu, device) = (source.on_host(), source.stream.device());
    let edges = [-1.0, 0.25, 0.7 * width as f32, height as f32 + 3.0, f32::NAN, 0.0, 1e9, 1e9];
    let matrix = [0.8, 0.3, 2.5, -0.3, 0.9, 1.25, 0.001, 0.002, 1.0];
    let map: Vec<_> = (0..210).map(|at| (at * 7 % 53) as f32 * 0.375 - 2.0).collect();
    let cases: [(&[usize], &[f32]); 3] =
        [(&[2, 4], &edges), (&[3, 3], &matrix), (&[3, 35, 2], &map)];
    for ((kind, (shape, data)), filter) in
        cases.into_iter().enumerate().flat_map(|it| [(it, FILTERS[0]), (it, FILTERS[2])])
    {
        let convert = Convert::new(TensorSpec::stretch(35, 3).filter(filter)).unwrap();
        let values = |frame: Frame, device: &Device| {
            let given = Tensor::from_slice(device, DType::F32, shape, data).unwrap();
            let warp = [Warp::boxes, Warp::matrices, Warp::maps][kind](&given.view()).unwrap();
            convert.run_warped(&[frame], &warp).unwrap().to_vec::<f32>().unwrap()
        };
        let (ours, wanted) =
            (values(source.frame(), device), values(on_cpu.frame(), &Device::cpu()));
        let is_close = ours.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 2e-4);
        assert!(is_close, "{:?} by {shape:?}, {filter}", source.desc);
    }
}

fn to_frames(device: &Device, source: &Placed, kind: (Format, Storage), size: (u32, u32)) {
    let on_cpu = source.on_host();
    let [same, _, uneven, more, _] = outputs(size);
    for (filter, to) in
        [(FILTERS[0], same), (FILTERS[0], uneven), (FILTERS[0], more), (FILTERS[1], uneven)]
    {
        let convert = Convert::new(ImageSpec::new().filter(filter)).unwrap();
        let what = format!("{:?} by {filter}", source.desc);
        Placed::new(device, kind, to).assert_changes(&what, |frame| {
            let from =
                if frame.stream().device().is_cuda() { source.frame() } else { on_cpu.frame() };
            convert.run_into(&from, frame).map(drop)
        });
    }
}

fn operations(frame: &mut Placed) {
    frame.assert_changes("blur", |frame| super::blur(frame, 1.5));
    frame.assert_changes("sobel", super::sobel);
    frame.assert_changes("a sprite", |frame| {
        let inks = [Ink::Over([9, 99, 199, 128]), Ink::Invert([255; 3])].repeat(3);
        Sprite::new((3, 2), inks).unwrap().draw(frame, (-1, 0))
    });
    frame.assert_changes("threshold", |frame| super::threshold(frame, 0.3));
    frame.assert_changes("otsu", super::otsu);
    if frame.desc.format == Format::Bgra8 && frame.memory.is_some() {
        frame.assert_changes("premultiply", super::premultiply);
    }
}

#[test]
fn every_kernel_runs_from_one_pixel_up() {
    use Format::{Bgra8, Gray16, I420, Nv12, P010, R32f, R32u, Rgb8, Rgb10a2, Rggb8};
    use Storage::{Aligned, Arrays, Tight};
    let Some(device) = &need("cuda", Device::cuda(0)) else { return };
    let packed = [(Rgb8, Aligned), (Bgra8, Aligned), (Nv12, Aligned)];
    let others = [
        (R32f, Tight),
        (Rgb8, Tight),
        (I420, Tight),
        (P010, Tight),
        (Bgra8, Arrays),
        (Nv12, Arrays),
    ];
    for size in SIZES {
        let kinds = packed.into_iter().chain(others);
        let sources: Vec<_> = kinds.map(|kind| Placed::new(device, kind, size)).collect();
        let mixed = [&sources[..3], &sources[5..7]];
        sources.chunks(1).chain(mixed).for_each(|batch| to_tensors(batch, size));
        sources.iter().for_each(|source| by_warps(source, size));
        for kind in packed.into_iter().chain([(Bgra8, Arrays)]) {
            sources[..4].iter().for_each(|source| to_frames(device, source, kind, size));
        }
        to_frames(device, &sources[2], (I420, Tight), size);
        sources[4..].iter().for_each(|source| to_frames(device, source, (I420, Tight), size));
        // A mosaic has at least three rows and columns.
        let rare = [Gray16, Rgb10a2, Rggb8].into_iter().filter(|it| !it.is_bayer() || size.1 > 3);
        for source in rare.map(|format| Placed::new(device, (format, Tight), size)) {
            to_frames(device, &source, (I420, Tight), size);
            to_tensors(&[source], size);
        }
        for storage in [Tight, Arrays] {
            to_frames(device, &Placed::new(device, (R32u, storage), size), (R32u, storage), size);
        }
        for kind in [(Rgb8, Tight), (Bgra8, Aligned), (Bgra8, Arrays)] {
            operations(&mut Placed::new(device, kind, size));
        }
    }
    [(4, 3), (38, 5)].into_iter().for_each(|size| along_rows(device, size));
    // Only so long a row is filtered in slices, by two launches.
    to_tensors_by(&[Placed::new(device, (Rgb8, Tight), (1300, 3))], [stretch((2, 1), FILTERS[2])]);
    let texture = Placed::new(device, (Bgra8, Arrays), SIZES[3]);
    to_frames(device, &texture, (Bgra8, Arrays), SIZES[3]);
    let operations = super::job::MODULES.iter().map(|(_, module)| module);
    let all: Vec<_> = crate::convert::all_modules().chain(operations).collect();
    let missed: Vec<_> = all.iter().filter(|it| !it.has_run()).map(|it| it.name).collect();
    assert!(missed.is_empty(), "no case launches {missed:?}");
}
