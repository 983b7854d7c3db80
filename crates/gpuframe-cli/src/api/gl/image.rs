//! OpenGL's textures as EGL images.

use std::ffi::c_void;

use gpuframe::gl::Headless;
use gpuframe::{Error, ErrorCode, LinkOptions, Orientation, Texture, egl};

use super::OpenGl;

const GL_TEXTURE_2D: u32 = 0x30B1;
const IMAGE_PRESERVED: i32 = 0x30D2;
const NONE: i32 = 0x3038;

impl OpenGl {
    pub fn through_images(self) -> Self {
        Self { uses_images: true, ..self }
    }
}

/// The image lasts as long as the display, which is never terminated.
pub fn link_image(
    headless: &Headless,
    texture: glow::Texture,
    options: &LinkOptions,
) -> gpuframe::Result<Texture> {
    type Current = Option<unsafe extern "system" fn() -> *mut c_void>;
    type Create = Option<
        unsafe extern "system" fn(*mut c_void, *mut c_void, u32, usize, *const i32) -> *mut c_void,
    >;
    // SAFETY: each function has its type in EGL's headers, or is null, and the list ends in NONE. Only
    // this thread uses the texture, so nothing touches it during a hand-over.
    unsafe {
        let current = |name| {
            std::mem::transmute::<*const c_void, Current>(headless.proc_address(name))
                .map(|get| get())
        };
        let create = std::mem::transmute::<*const c_void, Create>(
            headless.proc_address("eglCreateImageKHR"),
        );
        let Some(((display, context), create)) =
            current("eglGetCurrentDisplay").zip(current("eglGetCurrentContext")).zip(create)
        else {
            return Err(Error::new(ErrorCode::Unavailable, "this EGL has no images; use gl"));
        };
        let image = create(
            display,
            context,
            GL_TEXTURE_2D,
            texture.0.get() as usize,
            [IMAGE_PRESERVED, 1, NONE].as_ptr(),
        );
        egl::link_with(display, image, &options.clone().orientation(Orientation::BottomUp))
    }
}
