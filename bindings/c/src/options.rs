//! Options
//!
//! Generated from bindings/options.toml by scripts/generate: do not edit.

use crate::pointers::{check_reserved, narrow};
use crate::prelude::*;
use crate::spec::per_channel;

/// Says what image to make from a frame. The steps run in this order: crop, rotate, flip, colour, resize,
/// pad. The default is an upright copy. All zeros, or NULL, give that default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_image_spec {
    /// Set this to the size of the struct.
    pub struct_size: usize,
    /// The result's format. The default is the frame's own.
    pub format: gf_format,
    /// The size of the result in pixels. Without one, a new result has the picture's size, and an existing
    /// target is filled.
    pub width: u32,
    /// The height that goes with `width`.
    pub height: u32,
    /// How the picture is fitted to a size with another aspect ratio. The default is to stretch it.
    pub fit: gf_fit,
    /// How pixels are resampled. The default is bilinear, as OpenCV's.
    pub filter: gf_filter,
    /// The rectangle of the picture to convert, in upright coordinates.
    pub crop: gf_rect,
    /// Rotates the picture clockwise, after the crop.
    pub rotation: gf_rotation,
    /// Mirrors the picture, after the rotation.
    pub flip: gf_flip,
    /// Converts between sRGB and linear light. By default values are left as they are, except that HDR is
    /// converted to sRGB.
    pub transfer: gf_transfer,
    /// The colour description of a new image. Without one, YUV that is made from YUV keeps its matrix and
    /// range.
    pub color: gf_color,
    /// The red, green and blue of a letterbox's bars. The default is 114 each.
    pub pad: [u8; 3],
    /// Set it if a `pad` of zeros means black, and not the default.
    pub has_pad: bool,
    /// Set it if a `color` of all zeros is really meant.
    pub has_color: bool,
    /// Repeats subsampled chroma instead of interpolating it, as OpenCV does.
    pub nearest_chroma: bool,
    /// The stream that the work runs on. The default is the target's or the frame's stream. Failing that, it
    /// is the stream on which the last frame of the same texture or source was used, and then the device's
    /// own.
    pub stream: Handle<gf_stream>,
    /// Resizes the picture until its shorter side has this length, as torchvision's Resize does. The cover
    /// fit then crops it to the size. Without a size, the result has the resized picture's.
    pub shortest_side: u32,
    /// Resizes the picture until its longer side has this length; with a shortest side, at most this length.
    /// It takes the place of a size.
    pub longest_side: u32,
    /// How the resized picture's sides become whole pixels. The default is Ultralytics' way for a letterbox,
    /// and otherwise torchvision's.
    pub rounding: gf_rounding,
    /// Pads each side only as far as the next multiple of this, such as a model's stride. A letterbox's size
    /// is then the largest that the result can have.
    pub multiple: u32,
    /// Where the picture lies in a result that pads or crops it. The default is the middle.
    pub anchor: gf_anchor,
    /// The stored value of black, such as 64 of 1023. It becomes 0, and white stays at 1.
    pub black_level: f32,
    /// Multiplies red, green and blue, after the black level. A frame of integers is then clamped.
    pub gains: [f32; 3],
    /// Mixes the colours, after the gains and before the transfer. It has a row of three numbers for each of
    /// the result's red, green and blue.
    pub color_matrix: [f32; 9],
    /// The stored values, or the distances, that become 0 and 1. Those outside are clamped.
    pub value_range: [f32; 2],
    /// Takes a perspective depth buffer to distances along the camera's axis, given its near and far planes.
    /// For reversed depth, give the far one first. It may be infinite.
    pub distance: [f32; 2],
    /// Keeps a small picture at its own size, so that a letterbox pads it on all sides.
    pub no_enlarge: bool,
    /// Set it if a `black_level` of zero is really meant.
    pub has_black_level: bool,
    /// Set it if a `gains` of zeros is really meant.
    pub has_gains: bool,
    /// Set it if a `color_matrix` of zeros is really meant.
    pub has_color_matrix: bool,
    /// Set it if a `value_range` of zeros is really meant.
    pub has_value_range: bool,
    /// Set it if a `distance` of zeros is really meant.
    pub has_distance: bool,
    /// Reserved. Leave it zero.
    pub reserved: [u8; 2],
}

sized!(gf_image_spec: 120);

impl In<gf_image_spec> {
    pub(crate) fn options(self) -> Result<gpuframe::ImageSpec> {
        let given = self.or_default()?;
        let mut made = gpuframe::ImageSpec::new();
        check_reserved::<gf_image_spec>(&given.reserved.map(u32::from))?;
        if let Some(value) = given.format.get()? {
            made = made.format(value);
        }
        if let Some(rect) = given.crop.optional() {
            made = made.crop(rect);
        }
        if let Some(value) = given.rotation.get()? {
            made = made.rotate(value);
        }
        if let Some(value) = given.flip.get()? {
            made = made.flip(value);
        }
        if given.nearest_chroma {
            made = made.nearest_chroma();
        }
        if given.has_black_level || given.black_level != 0.0 {
            made = made.black_level(given.black_level);
        }
        if given.has_gains || given.gains != [0.0; 3] {
            made = made.gains(given.gains);
        }
        if given.has_color_matrix || given.color_matrix != [0.0; 9] {
            made = made.color_matrix(std::array::from_fn(|row| {
                [0, 1, 2].map(|at| given.color_matrix[3 * row + at])
            }));
        }
        if given.has_value_range || given.value_range != [0.0; 2] {
            made = made.value_range(given.value_range[0], given.value_range[1]);
        }
        if given.has_distance || given.distance != [0.0; 2] {
            made = made.distance(given.distance[0], given.distance[1]);
        }
        if let Some(value) = given.transfer.get()? {
            made = made.transfer(value);
        }
        if (given.width, given.height) != (0, 0) {
            made = made.size(given.width, given.height);
        }
        if let Some(value) = given.fit.get()? {
            made = made.fit(value);
        }
        if given.shortest_side != 0 {
            made = made.shortest_side(narrow("shortest_side", given.shortest_side)?);
        }
        if given.longest_side != 0 {
            made = made.longest_side(narrow("longest_side", given.longest_side)?);
        }
        if given.no_enlarge {
            made = made.enlarge(false);
        }
        if let Some(value) = given.rounding.get()? {
            made = made.rounding(value);
        }
        if given.multiple != 0 {
            made = made.multiple(narrow("multiple", given.multiple)?);
        }
        if let Some(value) = given.anchor.get()? {
            made = made.anchor(value);
        }
        if let Some(value) = given.filter.get()? {
            made = made.filter(value);
        }
        if given.has_pad || given.pad != [0; 3] {
            made = made.pad(given.pad);
        }
        if let Some(color) = given.color.optional(given.has_color)? {
            made = made.color(color);
        }
        Ok(made)
    }
}

/// Says what tensor to make from frames. The steps are those of an image, followed by (x - mean) / std, with
/// x from 0 to 1. The default is NCHW, RGB and 32-bit floats at the picture's size. All zeros, or NULL, give
/// that default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_tensor_spec {
    /// Set this to the size of the struct.
    pub struct_size: usize,
    /// The size of the result in pixels. Without one, a new result has the picture's size, and an existing
    /// target is filled.
    pub width: u32,
    /// The height that goes with `width`.
    pub height: u32,
    /// How the picture is fitted to a size with another aspect ratio. The default is to stretch it.
    pub fit: gf_fit,
    /// The type of an element. The default is 32-bit floats.
    pub dtype: gf_dtype,
    /// The order of the axes, after the batch axis. The default is CHW.
    pub layout: gf_layout,
    /// The channels and their order. The default is RGB.
    pub channels: gf_channels,
    /// How pixels are resampled. The default is bilinear, as OpenCV's.
    pub filter: gf_filter,
    /// The rectangle of the picture to convert, in upright coordinates.
    pub crop: gf_rect,
    /// Rotates the picture clockwise, after the crop.
    pub rotation: gf_rotation,
    /// Mirrors the picture, after the rotation.
    pub flip: gf_flip,
    /// Converts between sRGB and linear light. By default values are left as they are, except that HDR is
    /// converted to sRGB.
    pub transfer: gf_transfer,
    /// The mean in (x - mean) / std: one value for all colour channels, or one for each in the tensor's
    /// order. Alpha is normalised only if it is given a value of its own.
    pub mean: [f32; 4],
    /// The standard deviation in (x - mean) / std, given in the same way as the mean.
    pub std: [f32; 4],
    /// The red, green and blue of a letterbox's bars. The default is 114 each.
    pub pad: [u8; 3],
    /// Set it if a `pad` of zeros means black, and not the default.
    pub has_pad: bool,
    /// Repeats subsampled chroma instead of interpolating it, as OpenCV does.
    pub nearest_chroma: bool,
    /// The stream that the work runs on. The default is the target's or the frame's stream. Failing that, it
    /// is the stream on which the last frame of the same texture or source was used, and then the device's
    /// own.
    pub stream: Handle<gf_stream>,
    /// Cuts each frame into equal tiles before any other step, and makes an item of each, row by row from the
    /// top left. 0 stands for 1.
    pub tile_columns: u32,
    /// The rows of tiles that go with `tile_columns`. 0 stands for 1.
    pub tile_rows: u32,
    /// How many of `mean` are given: 1 for all colour channels, or one for each. With 0, there is one for
    /// each, and a zero among them stands for 0.0.
    pub mean_count: u32,
    /// How many of `std` are given: 1 for all colour channels, or one for each. With 0, there is one for
    /// each, and a zero among them stands for 1.0.
    pub std_count: u32,
    /// Resizes the picture until its shorter side has this length, as torchvision's Resize does. The cover
    /// fit then crops it to the size. Without a size, the result has the resized picture's.
    pub shortest_side: u32,
    /// Resizes the picture until its longer side has this length; with a shortest side, at most this length.
    /// It takes the place of a size.
    pub longest_side: u32,
    /// How the resized picture's sides become whole pixels. The default is Ultralytics' way for a letterbox,
    /// and otherwise torchvision's.
    pub rounding: gf_rounding,
    /// Pads each side only as far as the next multiple of this, such as a model's stride. A letterbox's size
    /// is then the largest that the result can have.
    pub multiple: u32,
    /// Where the picture lies in a result that pads or crops it. The default is the middle.
    pub anchor: gf_anchor,
    /// Pads with this value of the tensor itself, in place of a colour that is then normalised. 0 comes out
    /// exactly. Alpha stays opaque.
    pub normalized_pad: f32,
    /// The stored value of black, such as 64 of 1023. It becomes 0, and white stays at 1.
    pub black_level: f32,
    /// Multiplies red, green and blue, after the black level. A frame of integers is then clamped.
    pub gains: [f32; 3],
    /// Mixes the colours, after the gains and before the transfer. It has a row of three numbers for each of
    /// the result's red, green and blue.
    pub color_matrix: [f32; 9],
    /// The stored values, or the distances, that become 0 and 1. Those outside are clamped.
    pub value_range: [f32; 2],
    /// Takes a perspective depth buffer to distances along the camera's axis, given its near and far planes.
    /// For reversed depth, give the far one first. It may be infinite.
    pub distance: [f32; 2],
    /// Set it if a `normalized_pad` of zero is really meant.
    pub has_normalized_pad: bool,
    /// Keeps a small picture at its own size, so that a letterbox pads it on all sides.
    pub no_enlarge: bool,
    /// Set it if a `black_level` of zero is really meant.
    pub has_black_level: bool,
    /// Set it if a `gains` of zeros is really meant.
    pub has_gains: bool,
    /// Set it if a `color_matrix` of zeros is really meant.
    pub has_color_matrix: bool,
    /// Set it if a `value_range` of zeros is really meant.
    pub has_value_range: bool,
    /// Set it if a `distance` of zeros is really meant.
    pub has_distance: bool,
    /// Reserved. Leave it zero.
    pub reserved: [u8; 5],
}

sized!(gf_tensor_spec: 112);

impl In<gf_tensor_spec> {
    pub(crate) fn options(self) -> Result<gpuframe::TensorSpec> {
        let given = self.or_default()?;
        let mut made = gpuframe::TensorSpec::new();
        check_reserved::<gf_tensor_spec>(&given.reserved.map(u32::from))?;
        made = made.tiles(given.tile_columns.max(1), given.tile_rows.max(1));
        if let Some(rect) = given.crop.optional() {
            made = made.crop(rect);
        }
        if let Some(value) = given.rotation.get()? {
            made = made.rotate(value);
        }
        if let Some(value) = given.flip.get()? {
            made = made.flip(value);
        }
        if given.nearest_chroma {
            made = made.nearest_chroma();
        }
        if given.has_black_level || given.black_level != 0.0 {
            made = made.black_level(given.black_level);
        }
        if given.has_gains || given.gains != [0.0; 3] {
            made = made.gains(given.gains);
        }
        if given.has_color_matrix || given.color_matrix != [0.0; 9] {
            made = made.color_matrix(std::array::from_fn(|row| {
                [0, 1, 2].map(|at| given.color_matrix[3 * row + at])
            }));
        }
        if given.has_value_range || given.value_range != [0.0; 2] {
            made = made.value_range(given.value_range[0], given.value_range[1]);
        }
        if given.has_distance || given.distance != [0.0; 2] {
            made = made.distance(given.distance[0], given.distance[1]);
        }
        if let Some(value) = given.transfer.get()? {
            made = made.transfer(value);
        }
        if (given.width, given.height) != (0, 0) {
            made = made.size(given.width, given.height);
        }
        if let Some(value) = given.fit.get()? {
            made = made.fit(value);
        }
        if given.shortest_side != 0 {
            made = made.shortest_side(narrow("shortest_side", given.shortest_side)?);
        }
        if given.longest_side != 0 {
            made = made.longest_side(narrow("longest_side", given.longest_side)?);
        }
        if given.no_enlarge {
            made = made.enlarge(false);
        }
        if let Some(value) = given.rounding.get()? {
            made = made.rounding(value);
        }
        if given.multiple != 0 {
            made = made.multiple(narrow("multiple", given.multiple)?);
        }
        if let Some(value) = given.anchor.get()? {
            made = made.anchor(value);
        }
        if let Some(value) = given.filter.get()? {
            made = made.filter(value);
        }
        if given.has_pad || given.pad != [0; 3] {
            made = made.pad(given.pad);
        }
        if let Some(value) = given.dtype.get()? {
            made = made.dtype(value);
        }
        if let Some(value) = given.layout.get()? {
            made = made.layout(value);
        }
        if let Some(value) = given.channels.get()? {
            made = made.channels(value);
        }
        let values = per_channel("mean", given.mean, given.mean_count, 0.0, given.channels)?;
        made = made.mean(&values);
        let values = per_channel("std", given.std, given.std_count, 1.0, given.channels)?;
        made = made.std(&values);
        if given.has_normalized_pad || given.normalized_pad != 0.0 {
            made = made.normalized_pad(given.normalized_pad);
        }
        Ok(made)
    }
}

/// Options for linking a texture. By default its first mip level and layer are linked to CUDA on the
/// texture's own GPU, in the format that its graphics API reports. All zeros, or NULL, give that default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_link_options {
    /// Set this to the size of the struct.
    pub struct_size: usize,
    /// The device on which you get the pixels. With the CPU device any resource works, because its pixels are
    /// read back.
    pub device: Handle<gf_device>,
    /// The format of the stored pixels, where the graphics API does not say, as for a typeless texture.
    pub format: gf_format,
    /// The turn or flip that makes the stored pixels upright. By default OpenGL's are taken as bottom-up.
    pub orientation: gf_orientation,
    /// The rectangle of stored pixels that holds the picture, where the rest is padding.
    pub visible: gf_rect,
    /// The mip level to link, where 0 is the largest.
    pub level: u32,
    /// The array layer, cube face or volume slice to link.
    pub layer: u32,
    /// What colours the stored values stand for, such as scRGB.
    pub color: gf_color,
    /// The bytes between chroma rows of a pitched EGL frame.
    pub chroma_pitch: usize,
    /// Set it if a `color` of all zeros is really meant.
    pub has_color: bool,
    /// Lets pixels reach CUDA through pinned host memory where they cannot stay on the GPU.
    pub allow_host_copy: bool,
    /// Copies the pixels through a private texture, so that yours is never registered with CUDA.
    pub always_copy: bool,
    /// Padding, which is not read.
    pub padding: [u8; 5],
    /// Saves the copy that an OpenGL buffer or renderbuffer, or a texture from `glTexImage2D`, otherwise
    /// costs. You promise that while it is linked it is not deleted, and gets no new storage, first mipmaps
    /// or range of levels.
    pub fixed_storage: bool,
    /// Links every layer, face or slice, to read as one batch: a tensor gets an item for each.
    pub all_layers: bool,
    /// Reserved. Leave it zero.
    pub reserved: [u8; 6],
}

sized!(gf_link_options: 112);

impl In<gf_link_options> {
    pub(crate) fn options(self) -> Result<gpuframe::LinkOptions> {
        let given = self.or_default()?;
        let mut made = gpuframe::LinkOptions::new();
        check_reserved::<gf_link_options>(&given.reserved.map(u32::from))?;
        if let Some(device) = given.device.optional()? {
            made = made.device(&device);
        }
        if given.allow_host_copy {
            made = made.allow_host_copy();
        }
        if given.always_copy {
            made = made.always_copy();
        }
        if given.fixed_storage {
            made = made.fixed_storage();
        }
        if given.level != 0 {
            made = made.level(narrow("level", given.level)?);
        }
        if given.layer != 0 {
            made = made.layer(narrow("layer", given.layer)?);
        }
        if given.all_layers {
            made = made.all_layers();
        }
        if let Some(value) = given.format.get()? {
            made = made.format(value);
        }
        if let Some(value) = given.orientation.get()? {
            made = made.orientation(value);
        }
        if let Some(color) = given.color.optional(given.has_color)? {
            made = made.color(color);
        }
        if let Some(rect) = given.visible.optional() {
            made = made.visible(rect);
        }
        #[cfg(not(windows))]
        if given.chroma_pitch != 0 {
            made = made.chroma_pitch(narrow("chroma_pitch", given.chroma_pitch)?);
        }
        Ok(made)
    }
}

/// Options for opening a source. By default frames arrive on a CUDA GPU, and show all of a screen with its
/// cursor, or use a camera's best mode up to 1080p. An option that does not suit the kind of source is an
/// error. All zeros, or NULL, give that default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_source_options {
    /// Set this to the size of the struct.
    pub struct_size: usize,
    /// The device that frames arrive on.
    pub device: Handle<gf_device>,
    /// The part of a screen or window to capture, in its own upright pixels.
    pub region: gf_rect,
    /// Chooses a camera's mode by its size.
    pub width: u32,
    /// The height that goes with `width`.
    pub height: u32,
    /// Chooses a camera's mode by its format.
    pub format: gf_format,
    /// How many frames may wait to be taken. The default is 3.
    pub depth: u32,
    /// Chooses a camera's mode by its frames a second.
    pub rate: f64,
    /// Chooses a camera's mode by the bits used of each 16-bit word, with 16 for a mode that lists none.
    pub bits: u32,
    /// Takes a camera's MJPEG, which is decoded on the CPU to rgb8.
    pub mjpeg: bool,
    /// Leaves the mouse pointer out of a screen or window.
    pub no_cursor: bool,
    /// Padding, which is not read.
    pub padding: [u8; 2],
    /// Has a Wayland desktop ask the user for a screen, and does not remember the answer.
    pub no_remember: bool,
    /// Reserved. Leave it zero.
    pub reserved: [u8; 7],
}

sized!(gf_source_options: 64);

impl In<gf_source_options> {
    pub(crate) fn options(self) -> Result<gpuframe::SourceOptions> {
        let given = self.or_default()?;
        let mut made = gpuframe::SourceOptions::new();
        check_reserved::<gf_source_options>(&given.reserved.map(u32::from))?;
        if let Some(device) = given.device.optional()? {
            made = made.device(&device);
        }
        if let Some(rect) = given.region.optional() {
            made = made.region(rect);
        }
        if given.no_cursor {
            made = made.cursor(false);
        }
        if given.no_remember {
            made = made.remember(false);
        }
        if (given.width, given.height) != (0, 0) {
            made = made.size(given.width, given.height);
        }
        if let Some(value) = given.format.get()? {
            made = made.format(value);
        }
        if given.format.get()?.is_some() && given.mjpeg {
            fail!(InvalidArgument, "both `format` and `mjpeg` are set; choose one");
        }
        if given.mjpeg {
            made = made.mjpeg();
        }
        if given.bits != 0 {
            made = made.bits(narrow("bits", given.bits)?);
        }
        if given.rate != 0.0 {
            made = made.rate(given.rate);
        }
        if given.depth != 0 {
            made = made.depth(narrow("depth", given.depth)?);
        }
        Ok(made)
    }
}

/// How a feed queues its frames. By default three may wait, and a further one pushes out the oldest. All
/// zeros, or NULL, give that default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_feed_options {
    /// Set this to the size of the struct.
    pub struct_size: usize,
    /// How many frames may wait to be taken. The default is 3.
    pub depth: u32,
    /// Makes a push to a full feed wait until a frame is taken, so that none is lost.
    pub blocking: bool,
}

sized!(gf_feed_options: 16);

impl In<gf_feed_options> {
    pub(crate) fn options(self) -> Result<gpuframe::FeedOptions> {
        let given = self.or_default()?;
        let mut made = gpuframe::FeedOptions::new();
        if given.depth != 0 {
            made = made.depth(narrow("depth", given.depth)?);
        }
        if given.blocking {
            made = made.blocking();
        }
        Ok(made)
    }
}

/// How to open a window. The default is 1280x720 times the screen's scale, with vsync. All zeros, or NULL,
/// give that default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_window_options {
    /// Set this to the size of the struct.
    pub struct_size: usize,
    /// The size that the window opens with, in physical pixels.
    pub width: u32,
    /// The height that goes with `width`.
    pub height: u32,
    /// Shows pictures without waiting for the screen's refresh.
    pub no_vsync: bool,
    /// Lets a CUDA picture go through host memory where another GPU, or none, draws the window.
    pub allow_host_copy: bool,
}

sized!(gf_window_options: 24);

impl In<gf_window_options> {
    pub(crate) fn options(self) -> Result<gpuframe::WindowOptions> {
        let given = self.or_default()?;
        let mut made = gpuframe::WindowOptions::new();
        if (given.width, given.height) != (0, 0) {
            made = made.size(given.width, given.height);
        }
        if given.no_vsync {
            made = made.vsync(false);
        }
        if given.allow_host_copy {
            made = made.allow_host_copy();
        }
        Ok(made)
    }
}

/// How to make an OpenGL context with no window. The default is OpenGL 3.3 or newer, on an NVIDIA GPU if
/// there is one. All zeros, or NULL, give that default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_gl_headless_options {
    /// Set this to the size of the struct.
    pub struct_size: usize,
    /// The GPU to prefer.
    pub device: Handle<gf_device>,
    /// The size of the default framebuffer, which is otherwise 1x1.
    pub width: u32,
    /// The height that goes with `width`.
    pub height: u32,
    /// Asks for OpenGL ES 3.1 or newer.
    pub es: bool,
}

sized!(gf_gl_headless_options: 32);

impl In<gf_gl_headless_options> {
    pub(crate) fn options(self) -> Result<gpuframe::gl::HeadlessOptions> {
        let given = self.or_default()?;
        let mut made = gpuframe::gl::HeadlessOptions::new();
        if given.es {
            made = made.es();
        }
        if let Some(device) = given.device.optional()? {
            made = made.device(&device);
        }
        if (given.width, given.height) != (0, 0) {
            made = made.framebuffer(given.width, given.height);
        }
        Ok(made)
    }
}
