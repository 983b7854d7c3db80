//! Batches of frames to one tensor, against the bandwidth of a plain copy.

use std::collections::BTreeSet;

use anyhow::Result;
use gpuframe::{Convert, DType, Device, Filter, Format, FrameDesc, Layout, Tensor, TensorSpec};

use super::Args;
use super::frames::{Frames, Kind, Storage};
use gpuframe_cli::bench::driver::Driver;
use gpuframe_cli::bench::report::Report;
use gpuframe_cli::bench::timing::race;

/// Several times any cache.
const COPY_BYTES: usize = 512 << 20;
const HD: (u32, u32) = (1920, 1080);
/// 1080p meets this at exactly three to one, where bilinear needs only one pixel in nine.
const THIRD: (u32, u32) = (640, 360);
/// This has no such luck.
const UNEVEN: (u32, u32) = (608, 342);

#[derive(Clone)]
struct Case {
    /// They take turns in the batch.
    kinds: Vec<Kind>,
    output: (u32, u32),
    filter: Filter,
    dtype: DType,
}

impl Case {
    fn new(format: Format, size: (u32, u32), output: (u32, u32)) -> Self {
        let kinds = vec![Kind { format, size, storage: Storage::Pitched }];
        Self { kinds, output, filter: Filter::Bilinear, dtype: DType::F32 }
    }

    fn stored(mut self, storage: Storage) -> Self {
        self.kinds[0].storage = storage;
        self
    }

    /// What one frame must read and write, on average.
    fn bytes(&self) -> f64 {
        let rows = |kind: &Kind| match self.filter {
            Filter::Bilinear => self.output.1,
            _ => kind.size.1,
        };
        let read = self.kinds.iter().map(|kind| sampled_bytes(kind.format, kind.size, rows(kind)));
        let written = 3 * self.dtype.size() * (self.output.0 * self.output.1) as usize;
        read.sum::<usize>() as f64 / self.kinds.len() as f64 + written as f64
    }

    /// As many frames as fit the copy's size, up to `most`.
    fn count(&self, most: usize) -> Result<usize> {
        let Kind { format, size: (width, height), .. } = self.kinds[0];
        let largest = FrameDesc::new(format, width, height).buffer_len()?.max(self.bytes() as _);
        Ok((2 * COPY_BYTES / largest).clamp(1, most))
    }

    /// The time of one batch of `count`, called back to back into a kept tensor.
    fn time(&self, device: &Device, driver: Option<&Driver>, count: usize) -> Result<f64> {
        // At least two batches take turns, so that none finds its frames in the cache, or its
        // launch ready-made.
        let total = if driver.is_some() { count * (64 / count).max(2) } else { 2 * count };
        let frames = Frames::new(device, driver, &self.kinds, total)?;
        let frames = frames.views();
        let layout = if self.dtype == DType::U8 { Layout::Hwc } else { Layout::Chw };
        let spec = TensorSpec::stretch(self.output.0, self.output.1);
        let convert = Convert::new(spec.filter(self.filter).dtype(self.dtype).layout(layout))?;
        let mut batches = frames.chunks_exact(count).cycle();
        let mut tensor = convert.run(&frames[..count])?;
        let mut run = || {
            for batch in batches.by_ref().take(calls(device)) {
                convert.run_into(batch, &mut tensor.view_mut())?;
            }
            Ok(device.stream().synchronize()?)
        };
        Ok(race("batches", [&mut run])?[0] / calls(device) as f64)
    }
}

/// Real GPUs get long runs of calls, so that their queue never empties.
fn calls(device: &Device) -> usize {
    if device.is_cuda() { 50 } else { 1 }
}

/// Each differs in one way from 1080p to 640x360 planar `f32`, bilinear.
fn spread() -> Vec<(String, String, Case)> {
    use Format::{Bgra8, I420, Nv12, P010, Rgb8, Yuyv};
    let mut cases = Vec::new();
    let mut add = |key: &str, label: &str, formats: &[Format], make: &dyn Fn(Format) -> Case| {
        let named = |&it| (format!("{key}.{it}"), format!("{it}{label}"), make(it));
        cases.extend(formats.iter().map(named));
    };
    let plain = |format| Case::new(format, HD, THIRD);
    let three = [Nv12, Rgb8, Bgra8];
    let filtered = |filter, dtype| move |format| Case { filter, dtype, ..plain(format) };
    add("plain", "", &[Nv12, Rgb8, Bgra8, I420, Yuyv, P010], &plain);
    add("uneven", ", to 608x342", &three, &|it| Case::new(it, HD, UNEVEN));
    add("wxga", ", from 1366x768", &three, &|it| Case::new(it, (1366, 768), THIRD));
    add("4k", ", from 4K", &three, &|it| Case::new(it, (3840, 2160), THIRD));
    add("upscale", ", 640x360 up to 1280x720", &three, &|it| Case::new(it, THIRD, (1280, 720)));
    add("unaligned", ", unaligned pitch", &three, &|it| plain(it).stored(Storage::Unaligned));
    add("f16", ", to f16", &three, &filtered(Filter::Bilinear, DType::F16));
    add("array", ", in arrays", &[Nv12, Bgra8], &|it| plain(it).stored(Storage::Array));
    add("mixed", " with 720p rgb8 and 1366x768 bgra8", &[Nv12], &|it| {
        let all = [(it, HD), (Rgb8, (1280, 720)), (Bgra8, (1366, 768))];
        Case {
            kinds: all.map(|(it, size)| Case::new(it, size, THIRD).kinds[0]).into(),
            ..plain(it)
        }
    });
    add("antialias", ", antialiased", &three, &filtered(Filter::Antialias, DType::F32));
    add("antialias.u8", ", antialiased, to u8", &[Rgb8], &filtered(Filter::Antialias, DType::U8));
    add("bicubic", ", bicubic", &[Rgb8, Bgra8], &filtered(Filter::Bicubic, DType::F32));
    cases
}

/// The bytes of the source rows that have any weight when `height` is resized to `rows` by the bilinear filter.
pub fn sampled_bytes(format: Format, size: (u32, u32), rows: u32) -> usize {
    sampled_by(Filter::Bilinear, format, size, rows)
}

/// The same for a filter that is nearest or bilinear.
pub fn sampled_by(filter: Filter, format: Format, (width, height): (u32, u32), rows: u32) -> usize {
    let taps = |at: f64, limit: usize| {
        [at.floor(), at.ceil()].map(|row| (row.max(0.0) as usize).min(limit - 1))
    };
    let centre = |row: u32| {
        let at = (f64::from(row) + 0.5) * f64::from(height) / f64::from(rows) - 0.5;
        if filter == Filter::Nearest { at.round() } else { at }
    };
    // A mosaic's pixel is made of three rows.
    let reach = f64::from(u8::from(format.is_bayer()));
    let own = |row| [-reach, 0.0, reach].map(|by| taps(centre(row) + by, height as usize));
    let luma: BTreeSet<_> = (0..rows).flat_map(own).flatten().collect();
    let plane = |plane| match format.plane_size(plane, width, height) {
        (bytes, rows) if rows == height as usize => bytes * luma.len(),
        (bytes, rows) => {
            bytes
                * luma
                    .iter()
                    .flat_map(|&row| taps(row as f64 / 2.0 - 0.25, rows))
                    .collect::<BTreeSet<_>>()
                    .len()
        }
    };
    (0..format.plane_count()).map(plane).sum()
}

/// In bytes a microsecond, counting reads and writes.
pub fn copy_bandwidth(device: &Device, driver: Option<&Driver>) -> Result<f64> {
    let stream = device.stream();
    let calls = calls(device);
    let copy_bytes = if device.is_cuda() { COPY_BYTES } else { COPY_BYTES / 8 };
    let buffer = || Tensor::zeros(device, DType::U8, &[copy_bytes >> 15, 1 << 15]);
    let (mut from, mut to) = (buffer()?, buffer()?);
    let (from, to) = (from.export_mut(stream)?, to.export_mut(stream)?);
    let (from, to) = (from.ptr::<u8>()?, to.ptr::<u8>()?);
    let mut copy = || {
        // SAFETY: both tensors hold `copy_bytes`, and are exported to this stream.
        unsafe {
            match driver {
                Some(driver) => driver.with_context(|| {
                    (0..calls).try_for_each(|_| driver.copy(to, from, copy_bytes, stream.as_raw()))
                })?,
                None => to.copy_from_nonoverlapping(from, copy_bytes),
            }
        }
        Ok(stream.synchronize()?)
    };
    Ok(2.0 * (calls * copy_bytes) as f64 / race("a copy", [&mut copy])?[0])
}

pub fn run(
    args: &Args,
    device: &Device,
    driver: Option<&Driver>,
    report: &mut Report,
) -> Result<()> {
    let bandwidth = copy_bandwidth(device, driver)?;
    let most = if device.is_cuda() { 64 } else { 8 };
    let add = |report: &mut Report, key: &str, label: &str, case: &Case| -> Result<()> {
        let count = case.count(most)?;
        let time = case.time(device, driver, count)?;
        let share = 100.0 * count as f64 * case.bytes() / time / bandwidth;
        report.add(&format!("batch.{key}"), &format!("{count} {label}"), time, "us");
        let label = "  rows sampled and output, of the copy's bandwidth";
        report.add(&format!("batch.{key}.share"), label, share, "%");
        Ok(())
    };
    let own = |output| Case::new(args.format, (args.size.width, args.size.height), output);
    report.section(format!(
        "{} {} frames to planar f32, bilinear, called back to back",
        args.size, args.format
    ));
    let label = "baseline: a copy, counting reads and writes";
    report.add("batch.copy", label, bandwidth / 1e3, "GB/s");
    for output @ (width, height) in [THIRD, UNEVEN] {
        add(report, &format!("{width}x{height}"), &format!("to {width}x{height}"), &own(output))?;
    }
    report.add("batch.single", "one to 640x360", own(THIRD).time(device, driver, 1)?, "us");
    // These are of fixed sizes, which a user who gives their own does not want.
    if driver.is_none() || (args.size.width, args.size.height) != HD {
        return Ok(());
    }
    report.section("Other batches; unless stated, from 1080p to 640x360 planar f32".into());
    for (key, label, case) in spread() {
        add(report, &format!("case.{key}"), &label, &case)?;
    }
    report.section("1080p nv12 to 640x360 planar f32: the time for each frame".into());
    for count in [8, 64, 640] {
        let time = Case::new(Format::Nv12, HD, THIRD).time(device, driver, count)? / count as f64;
        report.add(&format!("batch.frames.{count}"), &format!("in batches of {count}"), time, "us");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rows_with_weight_are_counted() {
        assert_eq!(sampled_bytes(Format::Nv12, (1920, 1080), 360), 1920 * (360 + 540));
        assert_eq!(sampled_bytes(Format::Rgb8, (10, 8), 2), 30 * 4);
        assert_eq!(sampled_bytes(Format::Rgb8, (10, 8), 100), 30 * 8);
    }
}
