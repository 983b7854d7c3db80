//! Draws a model's results on a frame: boxes, labels, points, lines, masks, overlays and colour maps.
//!
//! Each call is one launch, which reads its arrays where they are. The host does not wait for it.
//! Any frame that can be written will do, and pixels that nothing covers keep every bit.
//!
//! Coordinates are in the upright, cropped picture, and count pixel edges: the middle of the first
//! pixel is (0.5, 0.5). Later shapes cover earlier ones. A shape with a NaN is left out.
//!
//! ```
//! use gpuframe::draw::{self, Labels, Style};
//! use gpuframe::{Device, Format, FrameDesc, Image};
//!
//! let mut image = Image::new(&Device::cpu(), FrameDesc::new(Format::Nv12, 640, 480))?;
//! let names = Labels::new(&["cat", "dog"])?;
//! let found = [[40.0, 60.0, 200.0, 220.0], [300.0, 90.0, 420.0, 400.0]];
//! draw::boxes(&mut image.frame_mut(), &found, &Style::new().labels(&names).classes(&[1, 0]))?;
//! # Ok::<(), gpuframe::Error>(())
//! ```

mod canvas;
mod colors;
mod cpu;
mod job;
mod launch;
mod layers;
mod numbers;
mod shapes;
mod style;
mod text;

pub use layers::{color_map, mask, overlay};
pub use numbers::Numbers;
pub use shapes::{boxes, labels, lines, points};
pub use style::Style;
#[cfg(feature = "labels")]
pub use text::Font;
pub use text::Labels;

pub(crate) use job::number;
