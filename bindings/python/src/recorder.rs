//! `Recorder`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::error::Result;
use crate::options::Keywords;
use crate::values::{self, Object, route_record};
use crate::video::share_ffmpeg_path;
use crate::wait::{Shared, is_exiting};
use crate::window::Shown;

/// Writes pictures to a file that ends in .mp4 or .mkv, at `rate` frames a second.
///
/// The first picture sets the size, and later ones of another size are letterboxed to it. They are encoded by
/// NVENC if the first is on a GPU that has it, and else on the CPU. The file plays up to its last second even if the
/// process is killed or the disk fills.
/// Use it in a `with` block, or call `close`, to complete the file.
#[pyclass(frozen, module = "gpuframe")]
pub struct Recorder(Shared<gpuframe::Recorder>);

impl Drop for Recorder {
    /// Other objects are leaked as Python shuts down, but that would lose the end of the file.
    fn drop(&mut self) {
        if is_exiting() {
            self.0.0.close();
        }
    }
}

#[pymethods]
impl Recorder {
    #[new]
    #[pyo3(signature = (path, rate = 30.0))]
    fn new(py: Python, path: &Object, rate: f64) -> Result<Self> {
        let path: PathBuf = values::take("the path", path, "a str or a pathlib.Path")?;
        share_ffmpeg_path(py)?;
        let recorder = py.detach(|| gpuframe::Recorder::create(path, rate))?;
        Ok(Self(Shared::new("recorder", recorder)))
    }

    /// Adds a frame, a texture, or a tensor or array with the options that `Window.show` takes for one.
    ///
    /// Without a `time` it follows the last picture at the recorder's rate. A time is in seconds on any clock,
    /// such as that of a source's timestamps: only the differences count.
    #[pyo3(signature = (picture, time = None, **options))]
    fn write(&self, picture: &Object, time: Option<f64>, options: Option<&Keywords>) -> Result<()> {
        let time = time.map(|time| values::seconds("the time", time)).transpose()?;
        let shown = Shown::of(picture, options)?;
        self.0.with(picture.py(), |recorder| match &shown {
            Shown::Frame(frame) => recorder.write(&frame.read()?.frame(), time),
            Shown::Tensor(tensor, spec) => {
                recorder.write_tensor(&tensor.read()?.view(), spec, time)
            }
        })
    }

    /// What each picture costs, and which encoder is used. It is None before the first picture.
    #[getter]
    fn route<'py>(&self, py: Python<'py>) -> Result<Option<Object<'py>>> {
        let route = self.0.with(py, |recorder| Ok(recorder.route().cloned()))?;
        Ok(route.map(|route| route_record(py, &route)).transpose()?)
    }

    /// Completes the file, and raises if it could not all be written. With no picture written, no file is made.
    fn close(&self, py: Python) -> Result<()> {
        self.0.finish(py, gpuframe::Recorder::finish)
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<PyTuple>) -> Result<()> {
        self.close(_exception.py())
    }
}
