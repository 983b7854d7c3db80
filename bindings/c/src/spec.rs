//! What to make of a frame

use gpuframe::{Convert, ImageSpec, Spec, TensorSpec};

use crate::prelude::*;

/// What image to make. The steps run in this order: crop, rotate, flip, colour, resize, pad. All zeros,
/// or a NULL spec, give an upright copy.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_image_spec {
    pub struct_size: usize,
    /// The default is the frame's own.
    pub format: gf_format,
    /// Without a size, a new result has the picture's, and a target is filled.
    pub width: u32,
    pub height: u32,
    /// The default is to stretch.
    pub fit: gf_fit,
    /// The default is bilinear.
    pub filter: gf_filter,
    /// In upright coordinates.
    pub crop: gf_rect,
    pub rotation: gf_rotation,
    pub flip: gf_flip,
    pub transfer: gf_transfer,
    /// A new image's tags. Without any, YUV made from YUV keeps its matrix and range.
    pub color: gf_color,
    /// The letterbox's red, green and blue: 114 each, unless one is set or `has_pad` is.
    pub pad: [u8; 3],
    /// Says that a `pad` of zeros is black.
    pub has_pad: bool,
    /// Says that a `color` of zeros is meant.
    pub has_color: bool,
    /// Repeats subsampled chroma instead of interpolating it, as OpenCV does.
    pub nearest_chroma: bool,
    /// Where the work runs. The default is the target's or the frame's stream, else where the last frame of
    /// the same texture or source was used, else the device's own.
    pub stream: Handle<gf_stream>,
}

/// What tensor to make. The steps are an image's, and then (x - mean) / std, with x from 0 to 1. All
/// zeros, or a NULL spec, give NCHW, RGB and f32 at the picture's size.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct gf_tensor_spec {
    pub struct_size: usize,
    pub width: u32,
    pub height: u32,
    pub fit: gf_fit,
    pub dtype: gf_dtype,
    pub layout: gf_layout,
    pub channels: gf_channels,
    pub filter: gf_filter,
    pub crop: gf_rect,
    pub rotation: gf_rotation,
    pub flip: gf_flip,
    pub transfer: gf_transfer,
    /// One for each channel, in the tensor's order.
    pub mean: [f32; 4],
    /// The same; 0 stands for 1.
    pub std: [f32; 4],
    pub pad: [u8; 3],
    pub has_pad: bool,
    pub nearest_chroma: bool,
    pub stream: Handle<gf_stream>,
    /// Cuts each frame into this many equal tiles before any other step, and makes an item of each: row by
    /// row from the top left. 0 stands for 1.
    pub tile_columns: u32,
    pub tile_rows: u32,
}

sized!(gf_image_spec: 120, gf_tensor_spec: 112);

/// Sets the steps that both kinds of spec have.
macro_rules! steps {
    ($kind:ident, $given:ident) => {{
        let mut spec = $given.crop.apply($kind::new(), $kind::crop);
        if ($given.width, $given.height) != (0, 0) {
            spec = spec.size($given.width, $given.height);
        }
        if $given.has_pad || $given.pad != [0; 3] {
            spec = spec.pad($given.pad);
        }
        if $given.nearest_chroma {
            spec = spec.nearest_chroma();
        }
        spec = $given.fit.apply(spec, $kind::fit)?;
        spec = $given.filter.apply(spec, $kind::filter)?;
        spec = $given.rotation.apply(spec, $kind::rotate)?;
        spec = $given.flip.apply(spec, $kind::flip)?;
        $given.transfer.apply(spec, $kind::transfer)?
    }};
}

fn plan<S: Spec>(spec: S, stream: Handle<gf_stream>) -> Result<Convert<S>> {
    Ok(stream.given()?.iter().fold(Convert::new(spec)?, Convert::on))
}

impl In<gf_image_spec> {
    pub(crate) fn convert(self) -> Result<Convert<ImageSpec>> {
        let given = self.or_default()?;
        let spec = given.format.apply(steps!(ImageSpec, given), ImageSpec::format)?;
        plan(given.color.apply(given.has_color, spec, ImageSpec::color)?, given.stream)
    }
}

impl In<gf_tensor_spec> {
    pub(crate) fn convert(self) -> Result<Convert<TensorSpec>> {
        let given = self.or_default()?;
        let mut spec = given.dtype.apply(steps!(TensorSpec, given), TensorSpec::dtype)?;
        spec = given.layout.apply(spec, TensorSpec::layout)?;
        spec = given.channels.apply(spec, TensorSpec::channels)?;
        spec = spec.tiles(given.tile_columns.max(1), given.tile_rows.max(1));
        let count = given.channels.get()?.map_or(3, |channels| channels.count());
        // Values past the channels are passed on, to be refused, unless they only repeat a grey's.
        let used = |values: [f32; 4]| {
            let is_spare = |at: usize| values[at] == 0.0 || (at < 3 && values[at] == values[0]);
            (count..4).rfind(|&at| !is_spare(at)).map_or(count, |at| at + 1)
        };
        if given.mean != [0.0; 4] {
            spec = spec.mean(&given.mean[..used(given.mean)]);
        }
        if given.std != [0.0; 4] {
            spec = spec
                .std(&given.std.map(|std| if std == 0.0 { 1.0 } else { std })[..used(given.std)]);
        }
        plan(spec, given.stream)
    }
}

/// Checks a spec, as a conversion would.
#[unsafe(no_mangle)]
pub extern "C" fn gf_image_spec_check(spec: In<gf_image_spec>) -> gf_status {
    call(|| spec.convert().map(drop))
}

/// As `gf_image_spec_check`, for a tensor's.
#[unsafe(no_mangle)]
pub extern "C" fn gf_tensor_spec_check(spec: In<gf_tensor_spec>) -> gf_status {
    call(|| spec.convert().map(drop))
}
