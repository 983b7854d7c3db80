//! EGL images that OpenGL makes and reads back.

use std::ffi::c_void;

use glow::*;
use gpuframe::ErrorCode::*;
use gpuframe::gl::{Headless, HeadlessOptions};
use gpuframe::{Device, Format, FrameDesc, LinkOptions, Orientation, egl, ops};
use gpuframe_testkit::{devices, need};

use crate::harness::{assert_fails, noise, turn};

const DESC: FrameDesc = FrameDesc::new(Format::Rgba8, 37, 21);
type Handle = *mut c_void;

struct Owner {
    gl: Context,
    headless: Headless,
}

impl Owner {
    fn new(options: &HeadlessOptions) -> Option<Self> {
        let headless = need("gl", Headless::with(options))?;
        Some(Self {
            gl: unsafe { Context::from_loader_function(|name| headless.proc_address(name)) },
            headless,
        })
    }

    fn current(&self, what: &str) -> Handle {
        unsafe {
            std::mem::transmute::<*const c_void, extern "system" fn() -> Handle>(
                self.headless.proc_address(&format!("eglGetCurrent{what}")),
            )()
        }
    }

    /// An image of a new texture, which is left attached to the bound framebuffer.
    fn image(&self, internal: u32, kind: u32, pixels: &[u8]) -> Handle {
        type Create = extern "system" fn(Handle, Handle, u32, usize, *const i32) -> Handle;
        let gl = &self.gl;
        unsafe {
            let texture = gl.create_texture().unwrap();
            gl.bind_texture(TEXTURE_2D, Some(texture));
            gl.tex_storage_2d(TEXTURE_2D, 1, internal, 37, 21);
            gl.tex_sub_image_2d(
                TEXTURE_2D,
                0,
                0,
                0,
                37,
                21,
                RGBA,
                kind,
                PixelUnpackData::Slice(Some(pixels)),
            );
            gl.bind_framebuffer(FRAMEBUFFER, gl.create_framebuffer().ok());
            gl.framebuffer_texture_2d(FRAMEBUFFER, COLOR_ATTACHMENT0, TEXTURE_2D, Some(texture), 0);
            let create = std::mem::transmute::<*const c_void, Create>(
                self.headless.proc_address("eglCreateImageKHR"),
            );
            create(
                self.current("Display"),
                self.current("Context"),
                0x30B1,
                texture.0.get() as usize,
                [0x30D2, 1, 0x3038].as_ptr(),
            )
        }
    }

    fn read(&self, kind: u32) -> Vec<u8> {
        let mut pixels = vec![0; 37 * 21 * 4];
        unsafe {
            self.gl.read_pixels(0, 0, 37, 21, RGBA, kind, PixelPackData::Slice(Some(&mut pixels)))
        };
        pixels
    }
}

#[test]
fn an_image_goes_both_ways_in_order_with_opengl_and_from_any_thread() {
    let _turn = turn();
    for (device, options) in devices()
        .into_iter()
        .flat_map(|it| [(it.clone(), HeadlessOptions::new()), (it, HeadlessOptions::new().es())])
    {
        let Some(owner) = Owner::new(&options) else { return };
        let (sent, context, link) =
            (noise(DESC, 5), owner.current("Context"), LinkOptions::new().device(&device));
        let mut texture = unsafe {
            egl::link_with(
                owner.current("Display"),
                owner.image(RGBA8, UNSIGNED_BYTE, &sent),
                &link,
            )
        }
        .unwrap();
        let route = texture.route();
        assert_eq!(
            (route.api, route.read.host_copies == 0, route.read.gpu_copies),
            ("egl", device.is_cuda(), 0),
            "{route}"
        );
        assert_eq!(texture.read(|frame| frame.to_vec::<u8>()).unwrap(), sent, "{texture:?}");
        texture.edit(ops::invert).unwrap();
        assert_eq!(
            owner.read(UNSIGNED_BYTE),
            sent.chunks(4).flat_map(|it| [!it[0], !it[1], !it[2], it[3]]).collect::<Vec<_>>()
        );
        for level in 0..50 {
            unsafe {
                owner.gl.clear_buffer_f32_slice(
                    COLOR,
                    0,
                    &[f32::from(level) / 255.0, 1.0, 0.0, 1.0],
                )
            };
            assert_eq!(
                texture.read(|frame| frame.to_vec::<u8>()).unwrap(),
                [level, 255, 0, 255].repeat(37 * 21)
            );
        }
        std::thread::spawn(move || texture.edit(ops::swap_rb).unwrap()).join().unwrap();
        assert_eq!(
            (owner.read(UNSIGNED_BYTE), owner.current("Context")),
            ([0, 255, 49, 255].repeat(37 * 21), context)
        );
    }
}

#[test]
fn a_format_that_cuda_does_not_register_is_lent_too() {
    let (_turn, Some(owner)) = (turn(), Owner::new(&HeadlessOptions::new())) else { return };
    for device in devices() {
        let (sent, options) =
            (noise(DESC, 6), LinkOptions::new().device(&device).orientation(Orientation::BottomUp));
        let image = owner.image(RGB10_A2, UNSIGNED_INT_2_10_10_10_REV, &sent);
        let mut texture =
            unsafe { egl::link_with(owner.current("Display"), image, &options) }.unwrap();
        let upright = texture.to_image(Format::Rgb10a2).unwrap();
        assert_eq!(
            upright.frame().to_vec::<u8>().unwrap(),
            sent.rchunks(37 * 4).collect::<Vec<_>>().concat()
        );
        unsafe { owner.gl.clear(COLOR_BUFFER_BIT) };
        texture.copy_from(&upright.frame()).unwrap();
        assert_eq!(owner.read(UNSIGNED_INT_2_10_10_10_REV), sent);
    }
}

#[test]
fn a_missing_display_or_image_is_named() {
    let (_turn, null, options) =
        (turn(), std::ptr::null_mut(), LinkOptions::new().device(&Device::cpu()));
    assert_fails(
        unsafe { egl::link_with(null, null, &options) },
        InvalidResource,
        "EGL_NO_DISPLAY",
    );
    let Some(owner) = Owner::new(&HeadlessOptions::new()) else { return };
    assert_fails(
        unsafe { egl::link_with(owner.current("Context"), null, &options) },
        InvalidResource,
        "eglInitialize",
    );
    assert_fails(
        unsafe { egl::link_with(owner.current("Display"), null, &options) },
        InvalidResource,
        "EGL_NO_IMAGE",
    );
}
