//! `Export`: addresses and CUDA objects, for the caller's own code.

use std::sync::Mutex;

use bytemuck::Zeroable;
use gpuframe::held::{HeldExport, HeldFrame};
use gpuframe::{Plane, TextureObjects};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::error::{Result, bail};
use crate::stream;
use crate::values::{Object, record};
use crate::wait::lock;

/// A frame's memory, or a set's, handed to a stream of yours. Queue that stream's work before closing it.
///
/// Until then the stream is kept in order with all our work on the memory, which stays allocated; but a
/// texture's own pixels go with their loan.
#[pyclass(frozen, module = "gpuframe")]
pub struct Export(Mutex<Option<Open>>);

/// A rig's source that gave no frame has `None`.
struct Open(Vec<Option<(HeldFrame, HeldExport)>>);

impl Export {
    pub fn new(
        py: Python,
        frames: Vec<Option<HeldFrame>>,
        stream: Option<&Object>,
    ) -> Result<Self> {
        let first = frames.iter().flatten().next();
        let stream = first.map(|it| stream::optional(stream, it.device())).transpose()?.flatten();
        let export = |frame: HeldFrame| {
            Ok((frame.clone(), frame.export(stream.as_ref(), frame.is_writable())?))
        };
        let all = || {
            frames.into_iter().map(|it| it.map(export).transpose()).collect::<gpuframe::Result<_>>()
        };
        Ok(Self(Mutex::new(Some(Open(py.detach(all)?)))))
    }

    fn frames(&self) -> Result<Vec<Option<HeldFrame>>> {
        match &*lock(&self.0) {
            Some(open) => Ok(open.0.iter().map(|it| it.as_ref().map(|it| it.0.clone())).collect()),
            None => bail!(Closed, "the export was closed; export the frame again"),
        }
    }

    fn all_planes(&self) -> Result<Vec<Plane>> {
        let planes = self
            .frames()?
            .iter()
            .flatten()
            .map(HeldFrame::planes)
            .collect::<Result<Vec<_>, _>>()?;
        Ok(planes.into_iter().flatten().collect())
    }

    fn first_plane(&self) -> Result<(u64, usize)> {
        match self.all_planes()?.first() {
            Some(&Plane::Pitched { address, pitch, .. }) => Ok((address, pitch)),
            _ => bail!(
                WrongType,
                "the pixels are in a CUDA array, which has no address; use planes, or give the loan a format"
            ),
        }
    }
}

#[pymethods]
impl Export {
    /// The address of the first plane's first stored row.
    #[getter]
    fn address(&self) -> Result<u64> {
        Ok(self.first_plane()?.0)
    }

    /// The bytes from one row of the first plane to the next.
    #[getter]
    fn pitch(&self) -> Result<usize> {
        Ok(self.first_plane()?.1)
    }

    /// Every plane, whole and as stored, whatever the crop and the orientation.
    #[getter]
    fn planes<'py>(&self, py: Python<'py>) -> Result<Vec<Object<'py>>> {
        let describe = |plane| match plane {
            Plane::Pitched { address, pitch, .. } => {
                Ok(record(py, "ExportedPlane", (address, pitch))?)
            }
            Plane::Array { array, texture, surface, .. } => {
                Ok(record(py, "ExportedPlane", (py.None(), py.None(), array, texture, surface))?)
            }
            _ => bail!(Unsupported, "{plane:?} is of a kind that Python is not told of"),
        };
        self.all_planes()?.into_iter().map(describe).collect()
    }

    /// The bytes of a `gf::TextureObjects` for each frame, to pass to a kernel by value.
    fn texture_objects<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        let frames = self.frames()?;
        let of = |it: &Option<HeldFrame>| {
            it.as_ref().map_or(Ok(Zeroable::zeroed()), HeldFrame::texture_objects)
        };
        let objects: Vec<TextureObjects> =
            py.detach(|| frames.iter().map(of).collect::<Result<_, _>>())?;
        Ok(PyBytes::new(py, bytemuck::cast_slice(&objects)))
    }

    /// Ends the export. Closing twice is harmless.
    fn close(&self, py: Python) {
        let open = lock(&self.0).take();
        py.detach(|| drop(open));
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<PyTuple>) {
        self.close(_exception.py());
    }
}
