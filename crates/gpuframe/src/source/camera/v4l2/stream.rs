//! A Video4Linux camera that is streaming into buffers mapped from its driver.

use std::io;
use std::time::Duration;

use bytemuck::Zeroable;
use memmap2::{Advice, MmapOptions, MmapRaw};

use super::stamps::Stamps;
use super::sys::{
    self, Buffer, BufferPlane, Parameters, PixelFormat, Request, RequestBuffers, ask,
};
use super::{Node, Setting, explain, formats, rate};
use crate::error::ensure;
use crate::source::camera::{Camera, CameraMode, Shot};
use crate::source::clock;
use crate::{FrameDesc, Result};

pub(in crate::source::camera) struct Streaming {
    buffers: Vec<MmapRaw>,
    node: Node,
    desc: Option<FrameDesc>,
    sequence: Option<u32>,
    stamps: Stamps,
}

impl Node {
    fn checked<T>(&self, call: &str, outcome: io::Result<T>) -> Result<T> {
        outcome.map_err(|cause| explain(&self.path, call, &cause))
    }

    /// A request about one buffer, with its memory described as a plane whatever its kind.
    fn buffer(&self, request: Request, index: u32) -> io::Result<(Buffer, BufferPlane)> {
        let mut plane = BufferPlane::zeroed();
        let mut buffer =
            Buffer { index, kind: self.kind, memory: sys::MEMORY_MMAP, ..Zeroable::zeroed() };
        if self.kind == sys::TYPE_CAPTURE_MPLANE {
            (buffer.place, buffer.length) = (&raw mut plane as u64, 1);
        }
        // SAFETY: the one pointer leads to the one plane.
        let buffer = unsafe { sys::ioctl(&self.file, request, buffer)? };
        if self.kind == sys::TYPE_CAPTURE {
            plane = BufferPlane {
                used: buffer.used,
                length: buffer.length,
                place: buffer.place,
                ..plane
            };
        }
        Ok((buffer, plane))
    }
}

impl Streaming {
    /// Also gives the mode as the driver has settled it.
    pub(super) fn start(
        node: Node,
        Setting { mut mode, fourcc, interval }: Setting,
    ) -> Result<(Self, CameraMode)> {
        let (file, kind, CameraMode { width, height, .. }) = (&node.file, node.kind, mode);
        let wanted = PixelFormat {
            kind,
            width,
            height,
            fourcc,
            field: sys::FIELD_NONE,
            ..Zeroable::zeroed()
        };
        let settled = node.checked("VIDIOC_S_FMT", ask(file, sys::S_FMT, wanted))?;
        ensure!(
            settled.fourcc == fourcc,
            Unsupported,
            "the camera lists {mode} but gives another format; take another mode"
        );
        (mode.width, mode.height) = (settled.width, settled.height);
        // A camera with one rate need not take this request.
        let timing = interval.and_then(|interval| {
            ask(file, sys::S_PARM, Parameters { kind, interval, ..Zeroable::zeroed() }).ok()
        });
        mode.rate = timing.and_then(|timing| rate(timing.interval)).or(mode.rate);

        let wanted = RequestBuffers { count: 4, kind, memory: sys::MEMORY_MMAP, rest: [0; 2] };
        let count = node.checked("VIDIOC_REQBUFS", ask(file, sys::REQBUFS, wanted))?.count;
        let map = |index| {
            let plane = node.buffer(sys::QUERYBUF, index)?.1;
            let map = MmapOptions::new()
                .offset(u64::from(plane.place as u32))
                .len(plane.length as usize)
                .map_raw(file)?;
            // A forked worker's copy would keep the driver's buffers, and so the camera.
            let _ = map.advise(Advice::DontFork);
            node.buffer(sys::QBUF, index).map(|_| map)
        };
        let buffers = node.checked("mapping the buffers", (0..count).map(map).collect())?;
        node.checked("VIDIOC_STREAMON", ask(file, sys::STREAMON, kind))?;
        let bits = mode.bits.filter(|_| !node.fills_high_bits);
        let desc = mode.format.map(|format| formats::describe(&settled, format, bits));
        Ok((Self { buffers, node, desc, sequence: None, stamps: Stamps::default() }, mode))
    }
}

impl Camera for Streaming {
    fn read(&mut self, take: &mut dyn FnMut(Shot) -> Result<()>) -> Result<()> {
        sys::wait(&self.node.file, 50);
        let (buffer, plane) = match self.node.buffer(sys::DQBUF, 0) {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => return Ok(()),
            dequeued => self.node.checked("VIDIOC_DQBUF", dequeued)?,
        };
        let map = &self.buffers[buffer.index as usize];
        let used = if buffer.flags & sys::BUFFER_ERROR == 0 {
            map.len().min(plane.used as usize)
        } else {
            0
        };
        // SAFETY: the driver leaves a dequeued buffer alone.
        let bytes = unsafe { std::slice::from_raw_parts(map.as_ptr(), used) };
        let is_stamped =
            buffer.flags & sys::BUFFER_CLOCK == sys::BUFFER_MONOTONIC && buffer.seconds > 0;
        let timestamp = if is_stamped {
            let stamp = Duration::from_secs(buffer.seconds) + Duration::from_micros(buffer.micros);
            self.stamps.adjust(stamp, clock::now())
        } else {
            clock::now()
        };
        // Some drivers count nothing, and some start again.
        let steps = self
            .sequence
            .replace(buffer.sequence)
            .map_or(0, |last| buffer.sequence.wrapping_sub(last) as i32);
        let bytes = bytes.get(plane.start as usize..).unwrap_or_default();
        take(Shot { bytes, desc: self.desc, timestamp, lost: steps.max(1) as u64 - 1 })?;
        self.node.checked("VIDIOC_QBUF", self.node.buffer(sys::QBUF, buffer.index)).map(drop)
    }
}

impl Drop for Streaming {
    /// Closing the file would do this, unless a forked worker has it open too.
    fn drop(&mut self) {
        let (file, kind) = (&self.node.file, self.node.kind);
        let _ = ask(file, sys::STREAMOFF, kind);
        self.buffers.clear();
        let _ = ask(
            file,
            sys::REQBUFS,
            RequestBuffers { count: 0, kind, memory: sys::MEMORY_MMAP, rest: [0; 2] },
        );
    }
}
