//! Pixels in memory: borrowed views, owned images and tensors, and their pools.

mod arrays;
mod batch;
mod borrow;
mod consumer;
mod dense;
mod export;
mod frame;
mod image;
mod objects;
mod order;
mod pool;
#[cfg(feature = "capture")]
mod shareable;
mod surface;
mod tensor;
mod transfer;
mod upload;
mod vectors;
mod view;

pub use arrays::ArrayImage;
pub use batch::Batch;
pub use export::{Export, Plane};
pub use frame::{Frame, FrameMut};
pub use image::Image;
pub use objects::TextureObjects;
pub use tensor::Tensor;
pub use transfer::Download;
pub use view::{TensorView, TensorViewMut};

pub(crate) use borrow::{check_aligned, planes_at};
pub(crate) use consumer::LastConsumer;
pub(crate) use export::{Planes, Strided};
pub(crate) use frame::Contents;
pub(crate) use order::Usage;
pub(crate) use order::{Access, in_order};
#[cfg(feature = "capture")]
pub(crate) use pool::size_class;
#[cfg(feature = "capture")]
pub(crate) use shareable::{Picture, Shareable};
pub(crate) use transfer::{Staging, copy_rows};
pub(crate) use upload::Uploader;

use crate::error::ensure;
use crate::{DType, Element, Result};

/// Allows samples as their own type, half floats as their bits, and anything as bytes.
fn check_element<T: Element>(dtype: Option<DType>) -> Result<()> {
    let bits = T::DTYPE == DType::U16 && dtype.is_some_and(|dtype| dtype.size() == 2);
    ensure!(
        T::DTYPE == DType::U8 || dtype == Some(T::DTYPE) || bits,
        WrongType,
        "{} samples cannot be taken as {}; convert them first, or take them as bytes (u8)",
        dtype.map_or("packed", DType::name),
        T::DTYPE
    );
    Ok(())
}
