//! `gpuframe.gl`.

use pyo3::prelude::*;

/// OpenGL and OpenGL ES. The resource's context must be current for each hand-over.
#[pymodule(module = "gpuframe")]
pub mod gl {
    use std::mem::ManuallyDrop;
    use std::sync::Mutex;
    use std::thread::{self, ThreadId};

    use gpuframe::gl::{self, HeadlessOptions, Resource};
    use pyo3::prelude::*;
    use pyo3::types::PyTuple;

    use crate::error::{Result, bail, ensure};
    use crate::link::Texture;
    use crate::options::{Keywords, link_options};
    use crate::values::{self, Object};
    use crate::wait::{is_exiting, lock};

    fn link_resource(
        py: Python,
        resource: Resource,
        owner: Option<&Object>,
        options: Option<&Keywords>,
    ) -> Result<Texture> {
        let options = link_options(options)?;
        // SAFETY: the library checks the name and the context at each hand-over, and a thread that is in
        // one of our calls makes none of its own.
        let mut texture =
            Texture::link(py, owner, || unsafe { gl::link_with(resource, &options) })?;
        texture.subject = match resource {
            Resource::Texture(name) => Some(format!("texture {name}")),
            Resource::Renderbuffer(name) => Some(format!("renderbuffer {name}")),
            _ => None,
        };
        Ok(texture)
    }

    /// Links a texture of the current context to CUDA on the same GPU.
    ///
    /// `texture` is its name, or a texture or renderbuffer of ModernGL; `renderbuffer` says that a bare
    /// name is a renderbuffer's. Rows are taken as bottom-up. The options, for every API:
    ///
    ///     device           "cpu" lends on the CPU, through a readback
    ///     allow_host_copy  True reaches CUDA through the host where the pixels cannot stay on the GPU
    ///     always_copy      True lends a copy, and leaves the resource unregistered
    ///     fixed_storage    True saves the copy of a mutable GL texture or a renderbuffer, which you
    ///                      promise not to delete, resize or give mipmaps while it is linked
    ///     level, layer     a mip level; an array layer, cube face or slice
    ///     all_layers       True links every layer, to read as one batch
    ///     format, orientation, color, visible    what the API cannot say, such as "top-down"
    #[pyfunction]
    #[pyo3(signature = (texture, *, renderbuffer = false, **options))]
    fn link(texture: &Object, renderbuffer: bool, options: Option<&Keywords>) -> Result<Texture> {
        let found = values::foreign(texture.py())?.call_method1("gl_name", (texture,))?;
        let name =
            values::take("texture", &found.get_item(0)?, "a GL name, or a ModernGL texture")?;
        let resource = match renderbuffer || found.get_item(1)?.is_truthy()? {
            true => Resource::Renderbuffer(name),
            false => Resource::Texture(name),
        };
        link_resource(texture.py(), resource, Some(texture), options)
    }

    /// Links whichever framebuffer is bound for drawing at each hand-over, the window's included: its
    /// first draw buffer, or its depth. The options are those of `link`.
    #[pyfunction]
    #[pyo3(signature = (*, depth = false, **options))]
    fn link_framebuffer(py: Python, depth: bool, options: Option<&Keywords>) -> Result<Texture> {
        link_resource(
            py,
            if depth { Resource::FramebufferDepth } else { Resource::Framebuffer },
            None,
            options,
        )
    }

    /// An OpenGL context with no window, made current on this thread, which alone can use it.
    ///
    /// `size` is that of its default framebuffer. Closing it closes its links.
    #[pyclass(frozen, module = "gpuframe.gl")]
    struct Headless {
        context: Mutex<Option<ManuallyDrop<OnItsThread>>>,
        thread: ThreadId,
    }

    struct OnItsThread(gl::Headless);

    // SAFETY: it is used and dropped only on the thread that made it.
    unsafe impl Send for OnItsThread {}

    impl Headless {
        fn check_thread(&self) -> Result<()> {
            ensure!(
                self.thread == thread::current().id(),
                WrongContext,
                "the OpenGL context was made on another thread; use it there"
            );
            Ok(())
        }

        fn with<T>(&self, work: impl FnOnce(&gl::Headless) -> T) -> Result<T> {
            self.check_thread()?;
            match &*lock(&self.context) {
                Some(context) => Ok(work(&context.0)),
                None => bail!(Closed, "the OpenGL context was closed; make another"),
            }
        }
    }

    #[pymethods]
    impl Headless {
        #[new]
        #[pyo3(signature = (*, es = false, device = None, size = None))]
        fn new(
            py: Python,
            es: bool,
            device: Option<&Object>,
            size: Option<&Object>,
        ) -> Result<Self> {
            let (width, height) = size.map_or(Ok((1, 1)), values::size)?;
            let mut options = HeadlessOptions::new().framebuffer(width, height);
            if let Some(device) = device {
                options = options.device(&crate::device::named(device)?);
            }
            let options = if es { options.es() } else { options };
            let context = py.detach(|| gl::Headless::with(&options).map(OnItsThread))?;
            Ok(Self {
                context: Mutex::new(Some(ManuallyDrop::new(context))),
                thread: thread::current().id(),
            })
        }

        /// GL_RENDERER: the GPU, or the software that stands in for one.
        #[getter]
        fn renderer(&self) -> Result<String> {
            self.with(|context| context.renderer().into())
        }

        /// Makes it this thread's current context again.
        fn make_current(&self) -> Result<()> {
            Ok(self.with(gl::Headless::make_current)??)
        }

        /// The address of a GL function, or 0.
        fn proc_address(&self, name: &str) -> Result<usize> {
            self.with(|context| context.proc_address(name) as usize)
        }

        /// Destroys the context. Closing twice is harmless.
        fn close(&self, py: Python) -> Result<()> {
            self.check_thread()?;
            let context = lock(&self.context).take().map(ManuallyDrop::into_inner);
            py.detach(|| drop(context));
            Ok(())
        }

        fn __enter__(slf: Py<Self>) -> Py<Self> {
            slf
        }

        #[pyo3(signature = (*_exception))]
        fn __exit__(&self, _exception: &Bound<PyTuple>) -> Result<()> {
            self.close(_exception.py())
        }
    }

    impl Drop for Headless {
        fn drop(&mut self) {
            // On another thread it is leaked, since its own may still be drawing with it.
            if !is_exiting() {
                let _ = Python::attach(|py| self.close(py));
            }
        }
    }
}
