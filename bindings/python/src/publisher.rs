//! `Publisher`.

use gpuframe_bindings::time_of;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::error::Result;
use crate::frame::in_rows;
use crate::input::Input;
use crate::link::Texture;
use crate::options::Keywords;
use crate::values::{self, Object, route_record};
use crate::wait::Shared;
use crate::window::Shown;

/// Gives pictures to other processes of the same user, which each open `Source("shared:NAME")`.
///
/// The name is any text of up to 80 bytes. Each picture is copied once, on its own device, into memory that the
/// readers map. The first picture sets that device. Writing waits neither for a reader nor for the GPU.
/// Use it in a `with` block, or call `close`, so that the readers' loops end.
#[pyclass(frozen, module = "gpuframe")]
pub struct Publisher(Shared<gpuframe::Publisher>);

#[pymethods]
impl Publisher {
    #[new]
    fn new(py: Python, name: &Object) -> Result<Self> {
        let name: String = values::take("the name", name, "a str")?;
        let publisher = py.detach(|| gpuframe::Publisher::create(&name))?;
        Ok(Self(Shared::new("publisher", publisher)))
    }

    /// Publishes a frame or a texture in its own format, or else a tensor or an array as rgb8, with the options that
    /// `Window.show` takes for one.
    ///
    /// Readers get `time`, in seconds, as its timestamp. Without one, a source's frame keeps its own timestamp, and
    /// any other picture is stamped now.
    #[pyo3(signature = (picture, time = None, **options))]
    fn write(&self, picture: &Object, time: Option<f64>, options: Option<&Keywords>) -> Result<()> {
        let py = picture.py();
        let time = time.map(|time| values::seconds("the time", time)).transpose()?;
        if picture.is_instance_of::<Texture>() && options.is_none_or(|it| it.is_empty()) {
            let input = Input::one(picture)?;
            let stream = input.hand_over_stream(py, || Ok(None))?;
            return self.0.with(py, |publisher| {
                input.read_one(stream.as_ref(), |frame| publisher.write(frame, time))
            });
        }
        match Shown::of(picture, options)? {
            Shown::Frame(frame) => {
                let time = time_of(&frame, time);
                let frame = in_rows(py, frame)?;
                self.0.with(py, |publisher| publisher.write(&frame.read()?.frame(), time))
            }
            Shown::Tensor(tensor, spec) => self
                .0
                .with(py, |publisher| publisher.write_tensor(&tensor.read()?.view(), &spec, time)),
        }
    }

    /// How many readers are connected now.
    #[getter]
    fn readers(&self, py: Python) -> Result<usize> {
        self.0.with(py, |publisher| Ok(publisher.readers()))
    }

    /// What each picture costs in this process. It is None before the first picture.
    #[getter]
    fn route<'py>(&self, py: Python<'py>) -> Result<Option<Object<'py>>> {
        let route = self.0.with(py, |publisher| Ok(publisher.route().cloned()))?;
        Ok(route.map(|route| route_record(py, &route)).transpose()?)
    }

    /// Says that there are no more pictures, and frees the name. The readers' loops end after their last frame.
    /// If a publisher ends in any other way, as when an exception leaves its block, they get `DisconnectedError`.
    fn close(&self, py: Python) -> Result<()> {
        self.0.finish(py, gpuframe::Publisher::finish)
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<PyTuple>) -> Result<()> {
        let py = _exception.py();
        if _exception.iter().any(|part| !part.is_none()) {
            self.0.close(py);
        }
        self.close(py)
    }
}
