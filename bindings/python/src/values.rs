//! Sizes, names, times and handles, as people type them.

use std::ffi::c_void;
use std::str::FromStr;
use std::time::Duration;

use gpuframe::{Color, DType, Error, ErrorCode, Rect};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyInt, PyList, PyString, PyTuple};

use crate::error::{Failure, Result, bail, error};

pub type Object<'py> = Bound<'py, PyAny>;

/// The package's helpers for other libraries' objects.
pub fn foreign(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("gpuframe._foreign").map(Bound::unbind))?.bind(py))
}

/// Makes one of the package's dataclasses, from a tuple of its fields.
pub fn record<'py>(
    py: Python<'py>,
    class: &str,
    fields: impl IntoPyObject<'py>,
) -> PyResult<Object<'py>> {
    py.import("gpuframe._records")?.call_method1("of_values", (class, fields))
}

/// A short `repr`, for errors.
pub fn shown(value: &Object) -> String {
    const LONGEST: usize = 60;
    let is_sequence = value.is_instance_of::<PyTuple>() || value.is_instance_of::<PyList>();
    match value.repr().map(|text| text.to_string()) {
        Ok(text) if text.len() <= LONGEST && !text.contains('\n') => text,
        // Its items are what is wrong, so naming its type would mislead.
        Ok(text) if is_sequence => {
            let start: String = text.chars().take_while(|&it| it != '\n').take(LONGEST).collect();
            format!("{start}...")
        }
        _ => format!("a {}", value.get_type().name().map(|it| it.to_string()).unwrap_or_default()),
    }
}

/// Takes `value` as a `T`, or says that `name` must be `wanted`.
pub fn take<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    value: &Object<'py>,
    wanted: &str,
) -> Result<T> {
    value.extract().map_err(|cause: T::Error| {
        let (py, cause): (_, PyErr) = (value.py(), cause.into());
        let code = match cause.is_instance_of::<PyTypeError>(py) {
            true => ErrorCode::WrongType,
            false if cause.is_instance_of::<PyException>(py) => ErrorCode::InvalidArgument,
            false => return Failure::Python(cause),
        };
        Error::new(code, format!("{name} is {}; give {wanted}", shown(value))).into()
    })
}

pub fn count<'py, T: FromPyObjectOwned<'py>>(name: &str, value: &Object<'py>) -> Result<T> {
    take(name, value, "a whole number from 0 up that is not too large")
}

pub fn flag(name: &str, value: &Object) -> Result<bool> {
    take(name, value, "True or False")
}

pub fn text<'a>(name: &str, value: &'a Object) -> Result<&'a str> {
    match value.cast::<PyString>() {
        Ok(text) => Ok(text.to_str()?),
        Err(_) => bail!(WrongType, "{name} is {}; give a string", shown(value)),
    }
}

/// One of the library's enums, in any case, and with `_` for `-`.
pub fn named<T: FromStr<Err = Error>>(name: &str, value: &Object) -> Result<T> {
    Ok(text(name, value)?.parse()?)
}

/// One number for all, or one for each.
pub fn each<'py, T: FromPyObjectOwned<'py> + Copy, const N: usize>(
    name: &str,
    value: &Object<'py>,
    wanted: &str,
) -> Result<[T; N]> {
    match value.is_instance_of::<PyInt>() {
        true => take(name, value, wanted).map(|all| [all; N]),
        false => take(name, value, wanted),
    }
}

pub fn size(value: &Object) -> Result<(u32, u32)> {
    // A tuple is much quicker to take than any sequence.
    value.extract().or_else(|_| Ok(each("size", value, "(width, height) in pixels")?.into()))
}

pub fn rect(name: &str, value: &Object) -> Result<Rect> {
    let wanted = "(x, y, width, height) in whole pixels from 0, and round any floats";
    let [x, y, width, height] = take(name, value, wanted)?;
    Ok(Rect::new(x, y, width, height))
}

pub fn seconds(name: &str, value: f64) -> Result<Duration> {
    match Duration::try_from_secs_f64(value) {
        Ok(time) => Ok(time),
        Err(_) => bail!(InvalidArgument, "{name} is {value}; give finite seconds from 0 up"),
    }
}

/// `None` and infinity are for ever.
pub fn timeout(value: Option<f64>) -> Result<Option<Duration>> {
    value.filter(|&it| it != f64::INFINITY).map(|it| seconds("timeout", it)).transpose()
}

const DTYPES: [(DType, &str); 13] = [
    (DType::U8, "uint8"),
    (DType::U16, "uint16"),
    (DType::F16, "float16"),
    (DType::Bf16, "bfloat16"),
    (DType::F32, "float32"),
    (DType::U32, "uint32"),
    (DType::I32, "int32"),
    (DType::Bool, "bool"),
    (DType::I8, "int8"),
    (DType::I16, "int16"),
    (DType::I64, "int64"),
    (DType::F16, "half"),
    (DType::F32, "single"),
];

pub fn dtype_name(dtype: DType) -> &'static str {
    DTYPES.iter().find(|it| it.0 == dtype).map_or(dtype.name(), |it| it.1)
}

/// A name, or a dtype of NumPy, PyTorch, CuPy or JAX.
pub fn dtype(value: &Object) -> Result<DType> {
    let name = match value.is_instance_of::<PyString>() {
        true => value.clone(),
        false => foreign(value.py())?.call_method1("dtype_name", (value,))?,
    };
    let name = text("dtype", &name)?.trim();
    let is_it = |(dtype, long): &&(DType, &str)| {
        long.eq_ignore_ascii_case(name) || dtype.name().eq_ignore_ascii_case(name)
    };
    Ok(DTYPES.iter().find(is_it).map(|it| it.0).ok_or_else(|| {
        error!(
            WrongType,
            "no tensor has the dtype {name}; use uint8, uint16, float16, bfloat16, float32, bool, or for IDs, int32 or uint32"
        )
    })?)
}

/// A native handle: an integer, or a pointer of ctypes, comtypes or cffi.
pub fn address(name: &str, value: &Object) -> Result<u64> {
    let wanted = "an address, or a ctypes, comtypes or cffi pointer";
    if value.is_instance_of::<PyBool>() {
        bail!(WrongType, "{name} is {}; give {wanted}", shown(value));
    }
    take(name, &foreign(value.py())?.call_method1("address", (value,))?, wanted)
}

/// A pointer that can cross to where the GIL is released.
#[derive(Clone, Copy)]
pub struct Handle(pub usize);

impl Handle {
    pub fn of(name: &str, value: &Object) -> Result<Self> {
        Ok(Self(address(name, value)? as usize))
    }

    pub fn get(self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

pub fn color(value: &Object) -> Result<Color> {
    if !value.is_instance(&value.py().import("gpuframe._records")?.getattr("Color")?)? {
        bail!(WrongType, "color is {}; give a gpuframe.Color", shown(value));
    }
    let field = |name| value.getattr(name);
    let mut color = Color::default()
        .range(named("range", &field("range")?)?)
        .siting(named("siting", &field("siting")?)?)
        .alpha(named("alpha", &field("alpha")?)?)
        .transfer(named("transfer", &field("transfer")?)?);
    let primaries = field("primaries")?;
    color.primaries = (!primaries.is_none()).then(|| named("primaries", &primaries)).transpose()?;
    color.maximum = take("maximum", &field("maximum")?, "a number")?;
    let matrix = field("matrix")?;
    color.matrix = (!matrix.is_none()).then(|| named("matrix", &matrix)).transpose()?;
    color.white_nits = take("white_nits", &field("white_nits")?, "a number")?;
    color.bits = take("bits", &field("bits")?, "a number from 8 to 16")?;
    Ok(color)
}

pub fn color_record(py: Python, color: Color) -> PyResult<Object> {
    let Color { matrix, range, siting, white_nits, bits, alpha, maximum, .. } = color;
    let matrix = matrix.map(|it| it.name());
    let (transfer, primaries) = (color.transfer.name(), color.primaries.map(|it| it.name()));
    record(
        py,
        "Color",
        (
            matrix,
            range.name(),
            siting.name(),
            white_nits,
            bits,
            alpha.name(),
            maximum,
            transfer,
            primaries,
        ),
    )
}

pub fn route_record<'py>(py: Python<'py>, route: &gpuframe::Route) -> PyResult<Object<'py>> {
    let cost =
        |it: gpuframe::Cost| record(py, "Cost", (it.gpu_copies, it.host_copies, it.host_waits));
    let read = cost(route.read)?;
    let write = route.write.map(cost).transpose()?;
    let device = crate::device::Device(route.device.clone());
    let reasons = PyTuple::new(py, &route.reasons)?;
    record(py, "Route", (route.api, device, read, write, reasons, route.to_string()))
}
