//! One conversion by the library, compared with the model's.

use std::fmt::{Debug, Display};

use gpuframe::{Convert, Device, Frame, FrameDesc, Rect, Transform};

use crate::harness::{Outcome, Placed, buffer_of, image_spec, tensor_spec};
use crate::model::{self, Encoding, Grid, Steps, Stored, Strided, compare};

/// Adds what was asked to a failure.
pub fn described(
    (source, steps, target): (&dyn Debug, &dyn Debug, &dyn Debug),
    trial: impl FnOnce() -> Result<(), Box<dyn std::error::Error>>,
) -> Outcome {
    trial().map_err(|why| format!("{why}\n  from {source:?}\n  by {steps:?}\n  to {target:?}"))
}

pub fn same<T: PartialEq + Debug>(what: impl Display, got: T, wanted: T) -> Outcome {
    if got == wanted { Ok(()) } else { Err(format!("{what}: got {got:?}, wanted {wanted:?}")) }
}

/// Checks that the centre of each shown pixel, scaled into the content, maps back to that pixel.
fn check_transform(got: &Transform, source: &Stored, steps: &Steps, size: (u32, u32)) -> Outcome {
    let (width, height) = source.size();
    let crop = source.crop.unwrap_or(Rect::new(0, 0, width, height));
    let upright = Grid::new((width, height), |x, y| [crop.x + x, crop.y + y]);
    let (shown, placed) = steps.placed(upright, size);
    same("the transform's content", got.content(), placed.content(size))?;
    for (x, y) in [(0, 0), (shown.width - 1, 0), (0, shown.height - 1)] {
        let scaled = |at: u32, from: u32, start: i32, to: u32| {
            f64::from(start) + (f64::from(at) + 0.5) * f64::from(to) / f64::from(from)
        };
        let point = [
            scaled(x, shown.width, placed.corner.0, placed.size.0),
            scaled(y, shown.height, placed.corner.1, placed.size.1),
        ];
        let by_matrix = got.matrix().map(|row| row[0] * point[0] + row[1] * point[1] + row[2]);
        for mapped in [got.map_point(point), by_matrix] {
            let wanted = shown.at(x, y).map(|at| f64::from(at) + 0.5);
            let rounded = mapped.map(|at| (at * 1e4).round() / 1e4);
            same(format_args!("the point {point:?} mapped back"), rounded, wanted)?;
        }
    }
    Ok(())
}

pub fn into_frame(device: &Device, source: &Stored, steps: &Steps, target: &Stored) -> Outcome {
    described((source, steps, target), || {
        let (from, mut to) = (Placed::new(device, source), Placed::new(device, target));
        let convert = Convert::new(image_spec(steps))?;
        let transform = to.edit(|frame| convert.run_into(&from.frame()?, frame))?;
        compare(&target.bytes, &to.bytes()?, &model::image(source, steps, target))?;
        Ok(check_transform(&transform, source, steps, target.size())?)
    })
}

/// Goes by way of an upload. `like` gives the image's format and colour.
pub fn to_image(device: &Device, source: &Stored, steps: &Steps, like: FrameDesc) -> Outcome {
    let (width, height) = steps.size_for(source);
    let target = Stored::zeros(FrameDesc::new(like.format, width, height).color(like.color));
    described((source, steps, &target), || {
        let uploaded = device.upload(&Placed::new(&Device::cpu(), source).frame()?)?;
        let spec = image_spec(steps).format(like.format).color(like.color);
        let image = uploaded.frame().to_image(spec)?;
        same("the size", (image.width(), image.height()), (width, height))?;
        compare(&target.bytes, &image.frame().to_vec()?, &model::image(source, steps, &target))?;
        Ok(check_transform(image.transform(), source, steps, (width, height))?)
    })
}

fn check_transforms(
    got: &[Transform],
    sources: &[Stored],
    steps: &Steps,
    size: (u32, u32),
) -> Outcome {
    same("the number of transforms", got.len(), sources.len())?;
    got.iter().zip(sources).try_for_each(|(got, source)| check_transform(got, source, steps, size))
}

pub fn to_tensor(
    device: &Device,
    sources: &[Stored],
    steps: &Steps,
    encoding: &Encoding,
) -> Outcome {
    let placed: Vec<_> = sources.iter().map(|source| Placed::new(device, source)).collect();
    described((&sources, steps, encoding), || {
        let frames = placed.iter().map(Placed::frame).collect::<Result<Vec<_>, _>>()?;
        Ok(frames_to_tensor(&frames, sources, steps, encoding)?)
    })
}

/// `frames` hold the same pixels as `sources`.
pub fn frames_to_tensor(
    frames: &[Frame],
    sources: &[Stored],
    steps: &Steps,
    encoding: &Encoding,
) -> Outcome {
    let target = Strided::dense(encoding, sources.len(), steps.size_for(&sources[0]));
    let run = || {
        let tensor = Convert::new(tensor_spec(steps, encoding))?.run(frames)?;
        Ok::<_, gpuframe::Error>((tensor.to_vec::<u8>()?, tensor))
    };
    let (bytes, tensor) = run().map_err(|error| error.to_string())?;
    same("the shape", tensor.shape(), &encoding.arranged(target.shape))?;
    compare(&target.bytes, &bytes, &model::tensor(sources, steps, &target))?;
    check_transforms(tensor.transforms(), sources, steps, target.size())
}

pub fn into_tensor(
    device: &Device,
    sources: &[Stored],
    steps: &Steps,
    target: &Strided,
) -> Outcome {
    let placed: Vec<_> = sources.iter().map(|source| Placed::new(device, source)).collect();
    described((&sources, steps, target), || {
        let frames = placed.iter().map(Placed::frame).collect::<Result<Vec<_>, _>>()?;
        let mut buffer = buffer_of(device, target)?;
        let convert = Convert::new(tensor_spec(steps, &target.encoding))?;
        let transforms = convert.run_into(&frames, &mut buffer.view_mut_as(target.desc())?)?;
        compare(&target.bytes, &buffer.to_vec()?, &model::tensor(sources, steps, target))?;
        Ok(check_transforms(&transforms, sources, steps, target.size())?)
    })
}

pub fn write_back(device: &Device, source: &Strided, steps: &Steps, target: &Stored) -> Outcome {
    described((source, steps, target), || {
        let (buffer, mut to) = (buffer_of(device, source)?, Placed::new(device, target));
        let spec = tensor_spec(steps, &source.encoding);
        to.edit(|frame| frame.copy_from_tensor(&buffer.view_as(source.desc())?, &spec))?;
        Ok(compare(&target.bytes, &to.bytes()?, &model::write_back(source, steps, target))?)
    })
}
