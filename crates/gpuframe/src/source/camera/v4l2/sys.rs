//! The part of `videodev2.h` that we use, for 64-bit Linux.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use bytemuck::{Pod, Zeroable};

pub const CAP_CAPTURE: u32 = 0x1;
pub const CAP_CAPTURE_MPLANE: u32 = 0x1000;
pub const CAP_STREAMING: u32 = 0x0400_0000;
/// Either kind of memory-to-memory device, such as a codec.
pub const CAP_M2M: u32 = 0x4000 | 0x8000;
/// A node that streams only once a media controller has been told how to reach it.
pub const CAP_IO_MC: u32 = 0x2000_0000;
pub const TYPE_CAPTURE: u32 = 1;
pub const TYPE_CAPTURE_MPLANE: u32 = 9;
pub const MEMORY_MMAP: u32 = 1;
pub const FIELD_NONE: u32 = 1;
pub const DISCRETE: u32 = 1;
pub const BUFFER_ERROR: u32 = 0x40;
pub const BUFFER_CLOCK: u32 = 0xE000;
pub const BUFFER_MONOTONIC: u32 = 0x2000;

macro_rules! structs {
    ($($(#[$doc:meta])* $name:ident ($size:literal) { $($field:ident: $type:ty),+ $(,)? })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type),+ }
        const _: () = assert!(size_of::<$name>() == $size);
    )+};
}

structs! {
    Capability (104) { driver: [u8; 16], card: [u8; 32], bus: [u8; 32], version: u32, all: u32, own: u32, reserved: [u32; 3] }
    FormatName (64) { index: u32, kind: u32, flags: u32, description: [u8; 32], fourcc: [u8; 4], reserved: [u32; 4] }
    /// Discrete, `values` are a width and a height; else the least, most and step of each.
    FrameSize (44) { index: u32, fourcc: [u8; 4], kind: u32, values: [u32; 6], reserved: [u32; 2] }
    /// Seconds as fractions: one if discrete, else the least, the most and the step.
    FrameInterval (52) { index: u32, fourcc: [u8; 4], width: u32, height: u32, kind: u32, values: [[u32; 2]; 3], reserved: [u32; 2] }
    /// `rest` differs between the two kinds of buffer.
    PixelFormat (208) { kind: u32, padding: u32, width: u32, height: u32, fourcc: [u8; 4], field: u32, rest: [u32; 46] }
    Parameters (204) { kind: u32, capability: u32, mode: u32, interval: [u32; 2], rest: [u32; 46] }
    RequestBuffers (20) { count: u32, kind: u32, memory: u32, rest: [u32; 2] }
    /// With several planes, `place` points to them and `length` counts them.
    Buffer (88) {
        index: u32, kind: u32, used: u32, flags: u32, field: u32, padding: u32, seconds: u64, micros: u64,
        timecode: [u32; 4], sequence: u32, memory: u32, place: u64, length: u32, rest: [u32; 3],
    }
    BufferPlane (64) { used: u32, length: u32, place: u64, start: u32, reserved: [u32; 11] }
}

/// A request's direction and number.
#[derive(Clone, Copy)]
pub struct Request(u32, u32);

pub const QUERYCAP: Request = Request(2, 0);
pub const ENUM_FMT: Request = Request(3, 2);
pub const G_FMT: Request = Request(3, 4);
pub const S_FMT: Request = Request(3, 5);
pub const REQBUFS: Request = Request(3, 8);
pub const QUERYBUF: Request = Request(3, 9);
pub const QBUF: Request = Request(3, 15);
pub const DQBUF: Request = Request(3, 17);
pub const STREAMON: Request = Request(1, 18);
pub const STREAMOFF: Request = Request(1, 19);
pub const S_PARM: Request = Request(3, 22);
pub const ENUM_FRAMESIZES: Request = Request(3, 74);
pub const ENUM_FRAMEINTERVALS: Request = Request(3, 75);

/// Gives the argument as the driver leaves it.
///
/// # Safety
/// Any pointer in the argument is valid for the request.
pub unsafe fn ioctl<T: Pod>(
    file: &File,
    Request(direction, number): Request,
    mut argument: T,
) -> io::Result<T> {
    let code = direction << 30 | (size_of::<T>() as u32) << 16 | u32::from(b'V') << 8 | number;
    // SAFETY: the kernel reaches only as many bytes as the code names, and the caller's pointers.
    while unsafe { libc::ioctl(file.as_raw_fd(), code as _, &raw mut argument) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(argument)
}

/// As [`ioctl`], for any request but those that take a [`Buffer`].
pub fn ask<T: Pod>(file: &File, request: Request, argument: T) -> io::Result<T> {
    assert_ne!(size_of::<T>(), size_of::<Buffer>());
    // SAFETY: no other struct holds a pointer.
    unsafe { ioctl(file, request, argument) }
}

/// Waits until there is a frame or an error, or the time is up.
pub fn wait(file: &File, milliseconds: i32) {
    let mut wanted = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: there is one entry.
    unsafe { libc::poll(&mut wanted, 1, milliseconds) };
}
