//! Keyword arguments as the library's specs, descriptions and options.

use std::mem::take as take_out;

use gpuframe::{
    Channels, DType, Format, FrameDesc, ImageSpec, Layout, LinkOptions, Rotation, TensorSpec,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::device;
use crate::error::{Result, ensure};
use crate::values::{self, Object, count, flag, named, rect, take};

pub type Keywords<'py> = Bound<'py, PyDict>;

const STEPS: &[&str] =
    &["size", "fit", "filter", "pad", "crop", "rotate", "flip", "transfer", "nearest_chroma"];
const SAMPLES: &[&str] = &["layout", "channels", "mean", "std"];

/// Folds the options that are not `None` into `made`, after checking their names.
pub fn fold<'py, T>(
    options: Option<&Keywords<'py>>,
    known: &[&[&str]],
    mut made: T,
    mut set: impl FnMut(T, &str, &Object<'py>) -> Result<T>,
) -> Result<T> {
    for (name, value) in options.into_iter().flat_map(PyDictMethods::iter) {
        let name = values::text("an option's name", &name)?;
        ensure!(
            known.iter().any(|names| names.contains(&name)),
            WrongType,
            "there is no option {name:?} here; use {}",
            known.concat().join(", ")
        );
        if !value.is_none() {
            made = set(made, name, &value)?;
        }
    }
    Ok(made)
}

/// Sets one of [`STEPS`], which both kinds of spec have.
macro_rules! step {
    ($spec:expr, $name:expr, $value:expr) => {{
        let (spec, name, value) = ($spec, $name, $value);
        match name {
            "size" => values::size(value).map(|(width, height)| spec.size(width, height))?,
            "fit" => spec.fit(named(name, value)?),
            "filter" => spec.filter(named(name, value)?),
            "pad" => spec.pad(pad(value)?),
            "crop" => spec.crop(rect(name, value)?),
            "rotate" => spec.rotate(rotation(value)?),
            "flip" => spec.flip(named(name, value)?),
            "transfer" => spec.transfer(named(name, value)?),
            _ if flag(name, value)? => spec.nearest_chroma(),
            _ => spec,
        }
    }};
}

fn rotation(value: &Object) -> Result<Rotation> {
    match value.extract::<i64>() {
        Ok(degrees) if degrees % 90 == 0 => Ok(degrees.rem_euclid(360).to_string().parse()?),
        _ => named("rotate", value.str()?.as_any()),
    }
}

fn numbers(name: &str, value: &Object) -> Result<Vec<f32>> {
    let wanted = "a number, or one for each channel";
    value.extract().or_else(|_| take(name, value, wanted).map(|all| vec![all]))
}

/// A grey or a colour, whose levels may be floats, as arrays and other libraries give them.
fn pad(value: &Object) -> Result<[u8; 3]> {
    const WANTED: &str = "a grey or (r, g, b), in whole numbers from 0 to 255";
    let levels: [f64; 3] =
        value.extract().map_or_else(|_| take("pad", value, WANTED), |grey| Ok([grey; 3]))?;
    ensure!(
        levels.iter().all(|&level| level == f64::from(level as u8)),
        InvalidArgument,
        "pad is {}; give {WANTED}",
        values::shown(value)
    );
    Ok(levels.map(|level| level as u8))
}

/// The layout that a shape implies; `preferred` if it could be either.
pub fn implied_layout(shape: &[usize], preferred: Layout) -> Layout {
    let fits = |channels| matches!(channels, 1 | 3 | 4);
    match *shape {
        [.., first, _, last] if fits(first) && !fits(last) => Layout::Chw,
        [.., first, _, last] if fits(last) && !fits(first) => Layout::Hwc,
        _ => preferred,
    }
}

/// A tensor's spec, with what was left open for the tensor itself to settle.
#[derive(Default)]
pub struct TensorOptions {
    spec: TensorSpec,
    dtype: Option<DType>,
    layout: Option<Layout>,
    channels: Option<Channels>,
}

impl TensorOptions {
    pub fn new(options: Option<&Keywords>) -> Result<Self> {
        Self::among(options, &[STEPS, &["dtype", "tiles"], SAMPLES])
    }

    /// Only those that say what a tensor's samples mean.
    pub fn of_samples(options: Option<&Keywords>) -> Result<Self> {
        Self::among(options, &[SAMPLES])
    }

    fn among(options: Option<&Keywords>, known: &[&[&str]]) -> Result<Self> {
        fold(options, known, Self::default(), |mut made, name, value| {
            made.set(name, value).map(|()| made)
        })
    }

    /// `name` is one of the options.
    pub fn set(&mut self, name: &str, value: &Object) -> Result<()> {
        let spec = &mut self.spec;
        match name {
            "dtype" => self.dtype = Some(values::dtype(value)?),
            "layout" => self.layout = Some(named("layout", value)?),
            "channels" => self.channels = Some(named(name, value)?),
            "tiles" => {
                let [columns, rows] = take(name, value, "(columns, rows)")?;
                *spec = take_out(spec).tiles(columns, rows);
            }
            "mean" => *spec = take_out(spec).mean(&numbers(name, value)?),
            "std" => *spec = take_out(spec).std(&numbers(name, value)?),
            _ => *spec = step!(take_out(spec), name, value),
        }
        Ok(())
    }

    /// To make a tensor, or to fill one of `target`.
    pub fn for_making(self, target: Option<DType>) -> TensorSpec {
        let spec = self.spec.dtype(self.dtype.or(target).unwrap_or(DType::F32));
        spec.layout(self.layout.unwrap_or_default()).channels(self.channels.unwrap_or_default())
    }

    /// To read a tensor of this shape.
    pub fn for_reading(self, shape: &[usize]) -> TensorSpec {
        let layout = self.layout.unwrap_or_else(|| implied_layout(shape, Layout::Chw));
        let channels = match (layout, shape) {
            (Layout::Chw, [.., 4, _, _]) | (Layout::Hwc, [.., _, _, 4]) => Channels::Rgba,
            _ => Channels::Rgb,
        };
        Self { layout: Some(layout), channels: self.channels.or(Some(channels)), ..self }
            .for_making(None)
    }
}

pub fn image_spec(format: Option<&Object>, options: Option<&Keywords>) -> Result<ImageSpec> {
    let spec = format.map(|it| named::<Format>("format", it)).transpose()?;
    let spec = spec.map_or_else(ImageSpec::new, Into::into);
    fold(options, &[STEPS, &["format", "color"]], spec, |spec, name, value| {
        Ok(match name {
            "format" => spec.format(named(name, value)?),
            "color" => spec.color(values::color(value)?),
            _ => step!(spec, name, value),
        })
    })
}

/// What is said of stored pixels. The format and the size are the caller's to fill in.
pub struct Described {
    pub desc: FrameDesc,
    pub layout: Option<Layout>,
}

impl Described {
    pub fn new(options: Option<&Keywords>, more: &[&str]) -> Result<Self> {
        let known = ["pitch", "stored_rows", "visible", "orientation", "color", "desktop"];
        let blank = Self { desc: FrameDesc::new(Format::Gray8, 0, 0), layout: None };
        fold(options, &[&known, more], blank, |mut made, name, value| {
            let desc = &mut made.desc;
            match name {
                "pitch" => desc.pitch = Some(count(name, value)?),
                "stored_rows" => desc.stored_rows = Some(count(name, value)?),
                "visible" => desc.visible = Some(rect(name, value)?),
                "orientation" => desc.orientation = named(name, value)?,
                "color" => desc.color = values::color(value)?,
                "desktop" => desc.desktop = take::<[i32; 2]>(name, value, "(x, y)")?.into(),
                _ => made.layout = Some(named("layout", value)?),
            }
            Ok(made)
        })
    }

    pub fn of(&self, format: Format, (width, height): (u32, u32)) -> FrameDesc {
        let mut desc = self.desc;
        (desc.format, desc.width, desc.height) = (format, width, height);
        desc
    }
}

pub fn frame_desc(size: &Object, format: &Object, options: Option<&Keywords>) -> Result<FrameDesc> {
    Ok(Described::new(options, &[])?.of(named("format", format)?, values::size(size)?))
}

pub fn link_options(options: Option<&Keywords>) -> Result<LinkOptions> {
    let known = [
        "device",
        "allow_host_copy",
        "always_copy",
        "fixed_storage",
        "level",
        "layer",
        "all_layers",
    ];
    let pixels = ["format", "orientation", "color", "visible"];
    let egl: &[&str] = if cfg!(windows) { &[] } else { &["chroma_pitch"] };
    fold(options, &[&known, &pixels, egl], LinkOptions::new(), |made, name, value| {
        Ok(match name {
            "device" => made.device(&device::named(value)?),
            "level" => made.level(count(name, value)?),
            "layer" => made.layer(count(name, value)?),
            "format" => made.format(named(name, value)?),
            "orientation" => made.orientation(named(name, value)?),
            "color" => made.color(values::color(value)?),
            "visible" => made.visible(rect(name, value)?),
            #[cfg(not(windows))]
            "chroma_pitch" => made.chroma_pitch(count(name, value)?),
            _ if !flag(name, value)? => made,
            "always_copy" => made.always_copy(),
            "fixed_storage" => made.fixed_storage(),
            "all_layers" => made.all_layers(),
            _ => made.allow_host_copy(),
        })
    })
}
