//! OpenGL and OpenGL ES.

#[cfg(not(windows))]
mod egl;

gpuframe_conformance::gl_suite!(core, gpuframe_conformance::gl::contexts::Offscreen<false>);
gpuframe_conformance::gl_suite!(es, gpuframe_conformance::gl::contexts::Offscreen<true>);
