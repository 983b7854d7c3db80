//! A wait for a frame that can be broken off.

use std::time::{Duration, Instant};

use crate::{Error, ErrorCode, Result};

/// The longest that a reason to stop goes unheard.
pub const SLICE: Duration = Duration::from_millis(50);

/// Makes one wait of `timeout` out of short ones, with `between` after each. `take` is given a time to
/// wait. Its error stands if it came early, and its value if `is_final`: a still screen's old frame is not.
pub fn in_slices<T, E: From<Error>>(
    timeout: Duration,
    mut take: impl FnMut(Duration) -> Result<T>,
    is_final: impl Fn(&T) -> bool,
    mut between: impl FnMut() -> Result<(), E>,
) -> Result<T, E> {
    let start = Instant::now();
    loop {
        let (left, began) = (timeout.saturating_sub(start.elapsed()), Instant::now());
        let slice = left.min(SLICE);
        let (taken, was_early) = (take(slice), began.elapsed() < slice);
        match taken {
            Ok(value) if left == slice || is_final(&value) => return Ok(value),
            Err(error) if left == slice => {
                let (part, whole) = (format!("in {slice:?}"), format!("in {timeout:?}"));
                return Err(error.replacing(&part, &whole).into());
            }
            Err(error) if was_early && error.code() != ErrorCode::Timeout => {
                return Err(error.into());
            }
            Err(error) if error.code() == ErrorCode::Disconnected => return Err(error.into()),
            _ => between()?,
        }
    }
}
