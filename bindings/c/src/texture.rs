//! Linked graphics resources

use gpuframe::held::{self, Exclusive, stream_of_plan};
use gpuframe::{Context, Frame, LinkOptions, Texture};

use crate::pointers::check_reserved;
use crate::prelude::*;
use crate::route::gf_route;
use crate::spec::{gf_image_spec, gf_tensor_spec};

/// A graphics resource, linked once by a function such as `gf_d3d11_link`. Each call is one hand-over,
/// in order with the graphics work before and after it. OpenGL's calls need its context current.
pub struct gf_texture(Exclusive<Texture>);

/// What the links of one graphics device share.
pub struct gf_context(Context);

objects!(gf_texture(Exclusive<Texture>), gf_context(Context));

impl gf_texture {
    pub(crate) fn of(texture: Texture) -> Handle<Self> {
        Self::handle(Exclusive::new("texture", texture))
    }
}

/// All zeros, or NULL, mean CUDA on the resource's own GPU, and its first level and layer as its API
/// describes them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_link_options {
    pub struct_size: usize,
    /// Where pixels are lent. With the CPU any resource works, through a readback.
    pub device: Handle<gf_device>,
    /// What the stored samples are, such as a typeless texture's.
    pub format: gf_format,
    /// What makes the stored pixels upright. OpenGL's are otherwise taken as bottom-up.
    pub orientation: gf_orientation,
    /// The stored pixels that belong to the picture.
    pub visible: gf_rect,
    pub level: u32,
    /// A layer of an array, a face of a cube or a slice of a volume.
    pub layer: u32,
    pub color: gf_color,
    /// The bytes between chroma rows of a pitched EGL frame.
    pub chroma_pitch: usize,
    /// Says that a `color` of zeros is meant.
    pub has_color: bool,
    /// Lets pixels reach CUDA through pinned host memory where they cannot stay on the GPU.
    pub allow_host_copy: bool,
    /// Goes through a private texture, which leaves the resource unregistered.
    pub always_copy: bool,
    /// Not read.
    pub padding: [u8; 5],
    /// Saves the copy that an OpenGL renderbuffer, or a texture from `glTexImage2D`, otherwise costs. Until
    /// the link is released, it is not deleted, and gets no new storage, first mipmaps or range of levels.
    pub fixed_storage: bool,
    /// Links every layer, face or slice, to read as one batch.
    pub all_layers: bool,
    /// Zeros.
    pub reserved: [u8; 6],
}

/// What a link lends.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_texture_info {
    pub struct_size: usize,
    pub device: Handle<gf_device>,
    /// Upright, and as of the last hand-over.
    pub width: u32,
    pub height: u32,
    /// What pixels are lent in.
    pub format: gf_format,
    pub is_writable: bool,
}

sized!(gf_link_options: 112, gf_texture_info: 32);

impl In<gf_link_options> {
    pub(crate) fn options(self) -> Result<LinkOptions> {
        let given = self.or_default()?;
        check_reserved::<gf_link_options>(&given.reserved.map(u32::from))?;
        let mut options = LinkOptions::new().level(given.level).layer(given.layer);
        options = given.visible.apply(options, LinkOptions::visible);
        options = given.format.apply(options, LinkOptions::format)?;
        options = given.orientation.apply(options, LinkOptions::orientation)?;
        options = given.color.apply(given.has_color, options, LinkOptions::color)?;
        if let Some(device) = given.device.optional()? {
            options = options.device(&device);
        }
        #[cfg(not(windows))]
        if given.chroma_pitch != 0 {
            options = options.chroma_pitch(given.chroma_pitch);
        }
        if given.fixed_storage {
            options = options.fixed_storage();
        }
        if given.all_layers {
            options = options.all_layers();
        }
        if given.allow_host_copy {
            options = options.allow_host_copy();
        }
        Ok(if given.always_copy { options.always_copy() } else { options })
    }
}

/// Describes a link, with no hand-over.
#[unsafe(no_mangle)]
pub extern "C" fn gf_texture_get_info(
    texture: Handle<gf_texture>,
    info: Out<gf_texture_info>,
) -> gf_status {
    call(|| {
        let texture = texture.get()?.lock()?;
        info.describe(|info| {
            (info.device, info.is_writable) =
                (gf_device::of(texture.device()), texture.is_writable());
            (info.width, info.height, info.format) =
                (texture.width(), texture.height(), texture.format().into());
            Ok(())
        })
    })
}

/// What each hand-over costs, and why.
#[unsafe(no_mangle)]
pub extern "C" fn gf_texture_get_route(
    texture: Handle<gf_texture>,
    route: Out<gf_route>,
) -> gf_status {
    call(|| route.set(texture.get()?.lock()?.route()))
}

/// Hands over on `stream` from now on, wherever the pixels are used.
#[unsafe(no_mangle)]
pub extern "C" fn gf_texture_set_stream(
    texture: Handle<gf_texture>,
    stream: Handle<gf_stream>,
) -> gf_status {
    call(|| texture.get()?.lock()?.set_stream(&**stream.get()?))
}

/// A snapshot, as a new upright image.
#[unsafe(no_mangle)]
pub extern "C" fn gf_texture_to_image(
    texture: Handle<gf_texture>,
    spec: In<gf_image_spec>,
    out: Out<Handle<gf_frame>>,
) -> gf_status {
    call(|| {
        out.fill(|| {
            let (convert, mut texture) = (spec.convert()?, texture.get()?.lock()?);
            held::texture::check_single(&texture)?;
            let make = |frames: &[Frame]| convert.run(&frames[0]);
            held::texture::read(&mut texture, stream_of_plan(&convert), make).map(gf_frame::handle)
        })
    })
}

/// A snapshot, as a new tensor: of one item, or of one for each layer or tile.
#[unsafe(no_mangle)]
pub extern "C" fn gf_texture_to_tensor(
    texture: Handle<gf_texture>,
    spec: In<gf_tensor_spec>,
    out: Out<Handle<gf_tensor>>,
) -> gf_status {
    call(|| {
        out.fill(|| {
            let (convert, mut texture) = (spec.convert()?, texture.get()?.lock()?);
            let make = |frames: &[Frame]| convert.run(frames);
            held::texture::read(&mut texture, stream_of_plan(&convert), make).map(gf_tensor::handle)
        })
    })
}

/// As `gf_frame_copy_from`. A source without alpha leaves the texture's alpha alone.
#[unsafe(no_mangle)]
pub extern "C" fn gf_texture_copy_from(
    texture: Handle<gf_texture>,
    source: Handle<gf_frame>,
    spec: In<gf_image_spec>,
    transform: Out<gf_transform>,
) -> gf_status {
    call(|| {
        let (mut texture, source) = (texture.get()?.lock()?, source.get()?);
        let made = held::texture::copy_from(
            &mut texture,
            &source.read()?.frame(),
            &spec.convert()?,
            None,
        )?;
        transform.offer((&made).into())
    })
}

/// As `gf_frame_copy_from_tensor`.
#[unsafe(no_mangle)]
pub extern "C" fn gf_texture_copy_from_tensor(
    texture: Handle<gf_texture>,
    tensor: Handle<gf_tensor>,
    spec: In<gf_tensor_spec>,
) -> gf_status {
    call(|| {
        let (convert, tensor) = (spec.convert()?, tensor.get()?);
        let reading = tensor.read()?;
        held::texture::copy_from_tensor(
            &mut *texture.get()?.lock()?,
            &reading.view(),
            &convert,
            None,
        )
    })
}

/// A new handle to what the links of its graphics device share.
#[unsafe(no_mangle)]
pub extern "C" fn gf_texture_get_context(
    texture: Handle<gf_texture>,
    out: Out<Handle<gf_context>>,
) -> gf_status {
    call(|| out.fill(|| Ok(gf_context::handle(texture.get()?.lock()?.context()))))
}

/// Waits for the links' work, and frees all that we made on the graphics device. Call it before
/// destroying that device, if links may outlive it: they then fail as `GF_CLOSED`.
#[unsafe(no_mangle)]
pub extern "C" fn gf_context_close(context: Handle<gf_context>) -> gf_status {
    call(|| context.get()?.close())
}
