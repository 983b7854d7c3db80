//! The shared memory that an X server copies pictures into.

use std::fs::File;

use memmap2::MmapRaw;
use x11rb::connection::Connection as _;
use x11rb::protocol::shm::{self, ConnectionExt as _};

use super::Asked;
use crate::error::error;
use crate::memory::Uploader;
use crate::sys::x11;
use crate::{Device, Frame, FrameDesc, Image, Result};

/// Two halves: one keeps the last picture, so that the next can be compared with it.
pub(super) struct Segment {
    /// It comes first, so that the memory is unpinned before it is unmapped.
    pub uploader: Uploader,
    pub id: shm::Seg,
    pub is_pinned: bool,
    map: MmapRaw,
    /// The half that is filled next.
    spare: usize,
}

impl Segment {
    /// With room for pictures of `len` bytes.
    pub fn new(x: &x11::Connection, device: &Device, len: usize) -> Result<Self> {
        let half = len.next_multiple_of(4096);
        let create = || {
            let id = x.generate_id()?;
            let size = (2 * half).try_into().unwrap_or(u32::MAX);
            Asked::Ok((id, x.shm_create_segment(id, size, false)?.reply()?.shm_fd))
        };
        let refused = |cause: &dyn std::fmt::Display| {
            error!(
                Unsupported,
                "the X server shares no memory with this program ({cause}); capture on the display's own machine"
            )
        };
        // An answer that came late would leave its file open.
        let deadline = x.stream().set_deadline(None);
        let created = create();
        x.stream().set_deadline(deadline);
        let (id, file) = created.map_err(|cause| refused(&cause))?;
        let map = MmapRaw::map_raw(&File::from(file)).map_err(|cause| refused(&cause))?;
        let mut uploader = Uploader::new(device)?;
        // SAFETY: the segment keeps the memory for longer than the uploader. If CUDA refuses, frames are staged.
        let pinned = unsafe { uploader.pin(map.as_ptr() as u64, map.len()) };
        Ok(Self { uploader, id, is_pinned: pinned.is_ok() && device.is_cuda(), map, spare: 0 })
    }

    /// The bytes of the largest picture.
    pub fn room(&self) -> usize {
        self.map.len() / 2
    }

    /// Where the server is to put the next picture.
    pub fn offset(&self) -> u32 {
        (self.spare * self.room()) as u32
    }

    fn half(&self, index: usize) -> &[u8] {
        // SAFETY: the server writes the segment only when we ask, and we look only once it has answered.
        unsafe {
            std::slice::from_raw_parts(self.map.as_ptr().add(index * self.room()), self.room())
        }
    }

    /// Whether the picture that has just come, of `len` bytes, is the last that was taken.
    pub fn repeats(&self, len: usize) -> bool {
        self.half(0)[..len] == self.half(1)[..len]
    }

    /// Uploads the picture that has just come, and keeps it.
    pub fn take(&mut self, desc: FrameDesc) -> Result<Image> {
        let image = self.uploader.upload(&Frame::from_host(self.half(self.spare), desc)?)?;
        self.spare ^= 1;
        Ok(image)
    }
}
