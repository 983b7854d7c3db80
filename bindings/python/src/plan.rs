//! `_Plan`, the compiled half of `Convert`.

use gpuframe::held::settings::{self, Steps};
use gpuframe::{Convert, ImageSpec, TensorSpec};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::convert::{on, run_back, run_image, run_tensor};
use crate::error::{Result, bail};
use crate::input::{Input, Pictures, Target};
use crate::options::{Keywords, TensorOptions, image_spec};
use crate::tensor::Tensor;
use crate::values::{Object, color_record, dtype_name};

/// The checked options of a `Convert`.
#[pyclass(frozen, name = "_Plan", module = "gpuframe._native")]
pub struct Plan(Kind);

enum Kind {
    Tensor(Convert<TensorSpec>),
    Image(Convert<ImageSpec>),
}

/// Keywords, less those that say what is the default.
struct Settings<'py>(Bound<'py, PyDict>);

impl<'py> Settings<'py> {
    fn add<T: PartialEq, V: IntoPyObject<'py>>(
        &self,
        name: &str,
        [value, default]: [T; 2],
        shown: impl FnOnce(T) -> V,
    ) -> PyResult<()> {
        if value == default { Ok(()) } else { self.0.set_item(name, shown(value)) }
    }

    fn add_steps(&self, steps: Steps) -> PyResult<()> {
        let both = [steps, Steps::NONE];
        self.add("crop", both.map(|it| it.crop), |crop| {
            crop.map(|it| (it.x, it.y, it.width, it.height))
        })?;
        self.add("rotate", both.map(|it| it.rotation), |it| it.name().parse::<u32>().ok())?;
        self.add("flip", both.map(|it| it.flip), |it| it.name())?;
        self.add("nearest_chroma", both.map(|it| it.nearest_chroma), |it| it)?;
        self.add("transfer", both.map(|it| it.transfer), |it| it.name())?;
        self.add("size", both.map(|it| it.size), |it| it)?;
        self.add("fit", both.map(|it| it.fit), |it| it.name())?;
        self.add("filter", both.map(|it| it.filter), |it| it.name())?;
        self.add("pad", both.map(|it| it.pad), |pad| pad.map(<(u8, u8, u8)>::from))
    }

    fn add_numbers(&self, name: &str, [values, default]: [&[f32]; 2]) -> PyResult<()> {
        // The shortest decimal of a float32 is the one that was typed.
        let typed = values.iter().map(|it| it.to_string().parse::<f64>().ok());
        let typed = PyTuple::new(self.0.py(), typed)?;
        self.add(name, [values, default], |_| typed)
    }
}

#[pymethods]
impl Plan {
    #[new]
    #[pyo3(signature = (format, options, /))]
    fn new(format: Option<&Object>, options: &Keywords) -> Result<Self> {
        Ok(Self(match format {
            Some(_) => Kind::Image(Convert::new(image_spec(format, Some(options))?)?),
            None => {
                Kind::Tensor(Convert::new(TensorOptions::new(Some(options))?.for_making(None))?)
            }
        }))
    }

    /// The keywords that make the same plan, each in one plain form.
    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let all = Settings(PyDict::new(py));
        match &self.0 {
            Kind::Image(plan) => {
                let (steps, format, color) = settings::of_image(plan.spec());
                all.add("format", [format, None], |format| format.map(|it| it.name()))?;
                all.add_steps(steps)?;
                if let Some(color) = color {
                    all.0.set_item("color", color_record(py, color)?)?;
                }
            }
            Kind::Tensor(plan) => {
                let default = TensorSpec::new();
                let ((steps, own), (_, default)) =
                    (settings::of_tensor(plan.spec()), settings::of_tensor(&default));
                all.add("tiles", [own.tiles, default.tiles], |it| it)?;
                all.add_steps(steps)?;
                all.add("dtype", [own.dtype, default.dtype], dtype_name)?;
                all.add("layout", [own.layout, default.layout], |it| it.name())?;
                all.add("channels", [own.channels, default.channels], |it| it.name())?;
                all.add_numbers("mean", [own.mean, default.mean])?;
                all.add_numbers("std", [own.std, default.std])?;
            }
        }
        Ok(all.0)
    }

    /// See `Convert.run`.
    #[pyo3(signature = (frames, out, stream, /))]
    fn run<'py>(
        &self,
        frames: &Object<'py>,
        out: Option<&Object<'py>>,
        stream: Option<&Object>,
    ) -> Result<Object<'py>> {
        let py = frames.py();
        Ok(match &self.0 {
            Kind::Image(plan) => {
                run_image(py, plan, &mut Input::one(frames)?, out, stream)?.into_any()
            }
            Kind::Tensor(plan) => {
                let (mut pictures, out) =
                    (Pictures::of(frames)?, out.map(Tensor::of_out).transpose()?);
                run_tensor(py, plan, &mut pictures, out, stream)?.into_any()
            }
        })
    }

    /// See `Convert.run_back`.
    #[pyo3(signature = (tensor, target, stream, /))]
    fn run_back(&self, tensor: &Object, target: &Object, stream: Option<&Object>) -> Result<()> {
        let Kind::Tensor(plan) = &self.0 else {
            bail!(
                Unsupported,
                "only tensors go back, and this makes images; use the target's copy_from"
            );
        };
        let (py, target) = (tensor.py(), Target::to_write(target)?);
        let held = Tensor::of(tensor)?.get().held(py)?;
        on(plan, stream, target.device(), |plan| run_back(py, plan, &held, &target))
    }
}
