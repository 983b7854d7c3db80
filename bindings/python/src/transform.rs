//! `Transform`.

use pyo3::prelude::*;

use crate::values::Object;

/// Maps a result's coordinates back to the upright, uncropped frame that it was made from.
///
/// Coordinates are pixel edges. Points in the padding map to points outside the frame.
#[pyclass(frozen, eq, module = "gpuframe")]
#[derive(PartialEq)]
pub struct Transform(pub gpuframe::Transform);

impl Transform {
    fn map<'py>(&self, values: &Object<'py>, points: usize) -> PyResult<Object<'py>> {
        let helpers = values.py().import("gpuframe._coordinates")?;
        helpers.call_method1("mapped", (self.matrix(), values, points))
    }
}

#[pymethods]
impl Transform {
    /// Maps boxes of (left, top, right, bottom) along the last axis; further columns are kept.
    ///
    /// Arrays of NumPy, PyTorch, CuPy and JAX come back as new ones of their own kind, on their own
    /// device, in float32 or wider. Lists and tuples come back as lists.
    fn map_boxes<'py>(&self, boxes: &Object<'py>) -> PyResult<Object<'py>> {
        self.map(boxes, 2)
    }

    /// Maps points of (x, y), as `map_boxes` does boxes.
    fn map_points<'py>(&self, points: &Object<'py>) -> PyResult<Object<'py>> {
        self.map(points, 1)
    }

    /// The map on to the desktop's pixels, for a screen capture. For other frames it is the same map.
    fn to_desktop(&self) -> Self {
        Self(self.0.to_desktop())
    }

    /// The map as a 2x3 matrix, to be applied to the column (x, y, 1).
    #[getter]
    fn matrix(&self) -> [[f64; 3]; 2] {
        self.0.matrix()
    }

    /// The part of the result that holds the picture, as (x, y, width, height); the rest is padding.
    #[getter]
    fn content(&self) -> (u32, u32, u32, u32) {
        let rect = self.0.content();
        (rect.x, rect.y, rect.width, rect.height)
    }

    fn __repr__(&self) -> String {
        format!("<Transform {:?}>", self.matrix())
    }
}
