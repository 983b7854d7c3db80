//! `gpuframe.vulkan`.

mod function;
mod import;
mod queue;
mod resource;

use pyo3::prelude::*;

/// Vulkan 1.1 or newer. Handles are addresses, or pointers of ctypes or cffi; enums and flags are numbers.
#[pymodule(module = "gpuframe")]
pub mod vulkan {
    use std::ffi::CStr;

    use gpuframe::vulkan;
    use pyo3::prelude::*;
    use pyo3::types::PyTuple;

    #[pymodule_export]
    use super::function::Function;
    #[pymodule_export]
    use super::import::{Import, set_timeline};
    #[pymodule_export]
    use super::queue::{Headless, Queue, set_layouts};
    #[pymodule_export]
    use super::resource::{Buffer, Image};

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        let names =
            |all: &[&CStr]| PyTuple::new(module.py(), all.iter().map(|it| it.to_string_lossy()));
        module.add("DEVICE_EXTENSIONS", names(vulkan::DEVICE_EXTENSIONS)?)?;
        module.add("IN_QUEUE_EXTENSIONS", names(vulkan::IN_QUEUE_EXTENSIONS)?)
    }
}
