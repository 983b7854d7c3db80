//! What a spec was told, for languages that show it.

pub use crate::format::Steps;
use crate::{Channels, Color, DType, Format, ImageSpec, Layout, TensorSpec};

/// The steps of a tensor's spec, and what it says beyond them.
pub fn of_tensor(spec: &TensorSpec) -> (Steps, TensorSettings<'_>) {
    let TensorSpec { steps, dtype, layout, channels, tiles, ref mean, ref std } = *spec;
    (steps, TensorSettings { dtype, layout, channels, tiles, mean, std })
}

/// What only a tensor's spec says.
#[allow(missing_docs, reason = "they are the spec's")]
pub struct TensorSettings<'a> {
    pub dtype: DType,
    pub layout: Layout,
    pub channels: Channels,
    pub tiles: (u32, u32),
    pub mean: &'a [f32],
    pub std: &'a [f32],
}

/// The steps of an image's spec, its format and its colour.
pub fn of_image(spec: &ImageSpec) -> (Steps, Option<Format>, Option<Color>) {
    (spec.steps, spec.format, spec.color)
}
