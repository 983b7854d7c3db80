//! Links on GLX. They are a program of their own, since CUDA serves either EGL or GLX in one process.

#![cfg(target_os = "linux")]

gpuframe_conformance::gl_suite!(compatibility, gpuframe_conformance::gl::glx::Glx);
