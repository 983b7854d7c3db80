//! Every kind of source, by every filter, to every kind of target. The worst cases come first.

use anyhow::Result;
use gpuframe::{
    Batch, Channels, Color, Convert, DType, Device, Filter, Format, Frame, FrameDesc, Image,
    ImageSpec, Layout, Rect, Rotation, Tensor, TensorSpec, TransferFunction,
};
use gpuframe_cli::bench::driver::Driver;
use gpuframe_cli::bench::report::Report;
use gpuframe_cli::bench::timing::{median, time};

use super::batch::{copy_bandwidth, sampled_by};
use super::frames::{Frames, Kind, Storage};

type Size = (u32, u32);

/// How long a case's calls run between two waits, in microseconds.
const RUN: f64 = 3000.0;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Memory(Format),
    Array(Format),
    Hdr,
    /// Planar half floats, as a model gives.
    Tensor,
}

use Source::{Array, Hdr, Memory};

const SOURCES: [Source; 17] = [
    Memory(Format::Rgb8),
    Memory(Format::Bgra8),
    Memory(Format::Gray8),
    Memory(Format::Nv12),
    Memory(Format::I420),
    Memory(Format::Yuyv),
    Memory(Format::Rggb8),
    Array(Format::Bgra8),
    Array(Format::Nv12),
    Memory(Format::Rgb10a2),
    Memory(Format::Rgba16f),
    Memory(Format::P010),
    Memory(Format::I010),
    Memory(Format::Rggb16),
    Memory(Format::Gray12p),
    Hdr,
    Source::Tensor,
];

impl Source {
    fn name(self) -> String {
        match self {
            Memory(format) => format.to_string(),
            Array(format) => format!("{format}-array"),
            Hdr => "p010-pq".into(),
            Self::Tensor => "f16-tensor".into(),
        }
    }

    /// The bytes that have any weight when it is resized to this many rows by a narrow filter.
    fn bytes(self, filter: Filter, size: Size, rows: u32) -> usize {
        match self {
            Memory(format) | Array(format) => sampled_by(filter, format, size, rows),
            Hdr => sampled_by(filter, Format::P010, size, rows),
            Self::Tensor => 3 * sampled_by(filter, Format::Gray16, size, rows),
        }
    }

    fn all_bytes(self, size: Size) -> usize {
        self.bytes(Filter::Nearest, size, size.1)
    }
}

/// Sources that take turns, so that none is found in the cache.
enum Pictures<'a> {
    Images(Vec<Image>),
    Arrays(Frames<'a>),
    Tensors(Vec<Tensor>),
}

impl Pictures<'_> {
    fn frames(&self) -> Vec<Frame<'_>> {
        match self {
            Self::Images(images) => images.iter().map(Image::frame).collect(),
            Self::Arrays(frames) => frames.views(),
            Self::Tensors(_) => Vec::new(),
        }
    }
}

#[derive(Clone, Copy)]
struct Geometry {
    name: &'static str,
    /// The part of the source that is taken, from its corner.
    part: Size,
    output: Size,
    is_turned: bool,
    filter: Filter,
}

impl Geometry {
    fn read_bytes(&self, source: Source) -> usize {
        let rows = if self.is_turned { self.output.0 } else { self.output.1 };
        match self.filter {
            Filter::Nearest | Filter::Bilinear => source.bytes(self.filter, self.part, rows),
            _ => source.all_bytes(self.part),
        }
    }

    fn pixels(&self) -> usize {
        self.output.0 as usize * self.output.1 as usize
    }

    fn tensor_spec(&self) -> TensorSpec {
        let spec = TensorSpec::stretch(self.output.0, self.output.1).filter(self.filter).f16();
        let rotation = if self.is_turned { Rotation::Cw90 } else { Rotation::None };
        spec.crop(Rect::new(0, 0, self.part.0, self.part.1)).rotate(rotation)
    }
}

/// `size` times a fraction, in even numbers.
fn scaled((width, height): Size, numerator: u32, denominator: u32) -> Size {
    [width, height].map(|side| (side * numerator / denominator / 2 * 2).max(2)).into()
}

fn batch_geometries(size: Size) -> Vec<Geometry> {
    use Filter::{Antialias, Bicubic, Bilinear};
    let plain =
        |name, output, filter| Geometry { name, part: size, output, is_turned: false, filter };
    let turned = |name, (width, height), filter| Geometry {
        is_turned: true,
        ..plain(name, (height, width), filter)
    };
    let grown = |filter| Geometry {
        part: scaled(size, 1, 3),
        ..plain("grown", scaled(size, 2, 3), filter)
    };
    // At exactly a third, bilinear would need only one pixel in nine.
    let shrunk = scaled(size, 19, 60);
    let mut all = vec![plain("same", size, Bilinear), turned("turned", size, Bilinear)];
    all.extend(Filter::ALL.iter().map(|&filter| plain("shrunk", shrunk, filter)));
    all.extend([Bilinear, Antialias].map(|filter| turned("turned-shrunk", shrunk, filter)));
    all.extend([Antialias, Bicubic].map(|filter| plain("224", (224, 224), filter)));
    all.extend([Bilinear, Bicubic].map(grown));
    all
}

struct Sweep<'a> {
    device: &'a Device,
    driver: Option<&'a Driver>,
    /// Each case's key, its microseconds and its bytes.
    cases: Vec<(String, f64, usize)>,
}

impl<'a> Sweep<'a> {
    /// `turns` lots of `each` pictures of noise.
    fn pictures(
        &self,
        source: Source,
        size: Size,
        [turns, each]: [usize; 2],
    ) -> Result<Pictures<'a>> {
        let mut desc = FrameDesc::new(Format::P010, size.0, size.1);
        match source {
            Memory(format) => desc.format = format,
            Hdr => desc.color = Color::default().transfer(TransferFunction::Pq),
            Array(format) => {
                let kinds = [Kind { format, size, storage: Storage::Array }];
                return Frames::new(self.device, self.driver, &kinds, turns * each)
                    .map(Pictures::Arrays);
            }
            Source::Tensor => {
                let one = self.pictures(Memory(Format::Rgb8), size, [1, 1])?;
                let (frames, convert) =
                    (one.frames().repeat(each), Convert::new(TensorSpec::new().f16())?);
                let tensors = (0..turns).map(|_| convert.run(&frames));
                return Ok(Pictures::Tensors(tensors.collect::<Result<_, _>>()?));
            }
        }
        let mut bytes = vec![0; desc.buffer_len()?];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        let frame = Frame::from_host(&bytes, desc)?;
        let images = (0..turns * each).map(|_| self.device.upload(&frame));
        Ok(Pictures::Images(images.collect::<Result<_, _>>()?))
    }

    /// Times `call`, which is told its turn.
    fn add(
        &mut self,
        key: String,
        bytes: usize,
        mut call: impl FnMut(usize) -> Result<()>,
    ) -> Result<()> {
        let mut turns = 0..;
        let mut run = |calls: usize| {
            let all = || {
                turns.by_ref().take(calls).try_for_each(&mut call)?;
                Ok(self.device.stream().synchronize()?)
            };
            time(all).map(|total| total / calls as f64)
        };
        // The first call compiles its kernel.
        run(1)?;
        let calls = if self.device.is_cuda() { (RUN / run(1)?).ceil() as usize } else { 1 };
        let times = (0..if self.device.is_cuda() { 3 } else { 1 }).map(|_| run(calls));
        let time = median(times.collect::<Result<_>>()?);
        self.cases.push((key, time, bytes));
        Ok(())
    }

    fn time_tensors(
        &mut self,
        group: &str,
        (source, pictures): (Source, &Pictures),
        each: usize,
        geometry: Geometry,
    ) -> Result<()> {
        let convert = Convert::new(geometry.tensor_spec())?;
        let shape = [each, 3, geometry.output.1 as usize, geometry.output.0 as usize];
        let mut tensor = Tensor::zeros(self.device, DType::F16, &shape)?;
        let frames = pictures.frames();
        let key = format!("{group}.{}.{}.{}", geometry.name, geometry.filter, source.name());
        self.add(key, each * (geometry.read_bytes(source) + 6 * geometry.pixels()), |turn| {
            let target = &mut tensor.view_mut();
            if let Pictures::Tensors(all) = pictures {
                let batch =
                    Batch::from_tensor(&all[turn % all.len()].view(), Layout::Chw, Channels::Rgb)?;
                return Ok(convert.run_batch_into(&batch, target).map(drop)?);
            }
            Ok(convert.run_into(&frames[turn * each % frames.len()..][..each], target).map(drop)?)
        })
    }

    fn time_frames(
        &mut self,
        (source, pictures): (Source, &Pictures),
        geometry: Geometry,
        target: Source,
        turns: usize,
    ) -> Result<()> {
        let (format, storage) = match target {
            Array(format) => (format, Storage::Array),
            Memory(format) => (format, Storage::Pitched),
            _ => unreachable!("a target is a frame"),
        };
        let kinds = [Kind { format, size: geometry.output, storage }];
        let mut targets = Frames::new(self.device, self.driver, &kinds, turns)?;
        let convert = Convert::new(ImageSpec::new().filter(geometry.filter))?;
        let back = Convert::new(TensorSpec::new().f16().filter(geometry.filter))?;
        let frames = pictures.frames();
        let bytes = geometry.read_bytes(source) + target.all_bytes(geometry.output);
        let key =
            format!("to-{}.{}.{}.{}", target.name(), geometry.name, geometry.filter, source.name());
        self.add(key, bytes, |turn| {
            let target = &mut targets.view_mut(turn % turns)?;
            match pictures {
                Pictures::Tensors(all) => back.run_back(&all[turn % turns].view(), target)?,
                _ => convert.run_into(&frames[turn % turns], target).map(drop)?,
            }
            Ok(())
        })
    }
}

/// Batches are of frames of `size`, and single frames are twice as wide and as high.
pub fn run(
    size: Size,
    device: &Device,
    driver: Option<&Driver>,
    report: &mut Report,
) -> Result<()> {
    let bandwidth = copy_bandwidth(device, driver)?;
    let mut sweep = Sweep { device, driver, cases: Vec::new() };
    let [each, turns] = if device.is_cuda() { [16, 8] } else { [1, 1] };
    let is_there = |source: &Source| driver.is_some() || !matches!(source, Array(_));
    for source in SOURCES.into_iter().filter(is_there) {
        let pictures = sweep.pictures(source, size, [turns.min(3), each])?;
        for geometry in batch_geometries(size) {
            sweep.time_tensors("batch", (source, &pictures), each, geometry)?;
        }
    }
    let large = scaled(size, 2, 1);
    let whole =
        |name, output, filter| Geometry { name, part: large, output, is_turned: false, filter };
    let common =
        [Memory(Format::Rgb8), Memory(Format::Nv12), Array(Format::Bgra8), Hdr, Source::Tensor];
    for source in common.into_iter().filter(is_there) {
        let pictures = sweep.pictures(source, large, [turns, 1])?;
        for (name, side) in [("224", 224), ("32", 32), ("1", 1)] {
            for filter in [Filter::Antialias, Filter::Bicubic] {
                sweep.time_tensors(
                    "one",
                    (source, &pictures),
                    1,
                    whole(name, (side, side), filter),
                )?;
            }
        }
        for target in [Memory(Format::Rgba8), Memory(Format::Nv12), Array(Format::Bgra8)]
            .into_iter()
            .filter(is_there)
        {
            for geometry in [
                whole("same", large, Filter::Bilinear),
                whole("halved", size, Filter::Bilinear),
                whole("halved", size, Filter::Antialias),
            ] {
                sweep.time_frames((source, &pictures), geometry, target, turns)?;
            }
        }
    }
    let share = |(_, time, bytes): &(String, f64, usize)| 100.0 * *bytes as f64 / time / bandwidth;
    sweep.cases.sort_by(|a, b| share(a).total_cmp(&share(b)));
    report.section("Each case is its target, its geometry, its filter and its source".into());
    for case @ (key, time, _) in &sweep.cases {
        report.add(&format!("sweep.{key}"), &key.replace('.', ", "), *time, "us");
        report.add(&format!("sweep.{key}.share"), "  of a copy's bandwidth", share(case), "%");
    }
    Ok(())
}
