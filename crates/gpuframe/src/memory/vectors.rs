//! Vectors as large as a picture, for which a lack of memory is an error and not the end of the process.

use bytemuck::Zeroable;

use crate::error::error;
use crate::{Error, Result};

fn no_room<T>(len: usize) -> Error {
    let bytes = len.saturating_mul(size_of::<T>());
    error!(OutOfMemory, "the system refused {bytes} bytes; use a smaller size or batch")
}

pub(super) fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| no_room::<T>(len))
}

pub(super) fn collected<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    all.try_reserve_exact(items.len()).map_err(|_| no_room::<T>(items.len()))?;
    all.extend(items);
    Ok(all)
}
