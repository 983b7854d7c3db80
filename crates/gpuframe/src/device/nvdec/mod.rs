//! NVIDIA's hardware decoder, through the driver's own library, which is loaded at run time.
//!
//! A `Decoder` parses a stream, and has a `Session` on the GPU decode it. Sessions are slow to make, so they
//! are kept between streams.

mod caps;
mod decoder;
mod engines;
mod exit;
mod session;
mod sys;

pub(crate) use caps::{Codec, Kind, describe};
pub(crate) use decoder::{Decoder, Signal, Surface};
pub(crate) use engines::{Engines, Room, Turn};
pub(crate) use session::trim;

use crate::Error;

pub(crate) const NO_START: &str = "NVDEC cannot begin at a frame that is made from others";

/// Why a picture did not come.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// NVDEC cannot do it, for this reason. Another decoder may.
    Declined(String),
    /// A picture is missing, or a part of it was made up.
    Damaged,
    /// It is no fault of the decoder's.
    Other(Error),
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    /// Why another decoder must take over; or the error, if none could help.
    pub fn into_reason(self) -> Result<String, Error> {
        match self {
            Self::Declined(reason) => Ok(reason),
            Self::Damaged => Ok("NVDEC met damage".into()),
            Self::Other(error) => Err(error),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

macro_rules! decline {
    ($($reason:tt)+) => {
        return Err($crate::device::nvdec::Failure::Declined(format!($($reason)+)))
    };
}
pub(crate) use decline;
