//! A registered resource, and the arrays that its mappings lend.

use crate::abi::{self, ArrayDesc, Copy2d, CopySide, Handle};
use crate::controls;
use crate::entry::backend;
use crate::fault::{Outcome, require};
use crate::ledger::{self, Kind};

pub struct Shape {
    /// That of the largest level.
    pub desc: ArrayDesc,
    pub layers: u32,
    pub levels: u32,
}

/// A subresource's layer and level.
pub type Place = (u32, u32);

/// A graphics resource. Pixels are rows of `row_bytes` with no gaps.
pub trait Texture: Send {
    fn shape(&self) -> &Shape;

    /// Whether this thread may map or unmap it now.
    fn check_caller(&mut self) -> Outcome {
        Ok(())
    }

    fn read(&mut self, place: Place, pixels: &mut [u8], row_bytes: usize) -> Outcome;
    fn write(&mut self, place: Place, pixels: &[u8], row_bytes: usize) -> Outcome;
}

/// # Safety
/// `from` has as many rows as `pixels`, `pitch` bytes apart.
pub unsafe fn read_rows(from: *const u8, pitch: usize, pixels: &mut [u8], row_bytes: usize) {
    for (index, row) in pixels.chunks_mut(row_bytes).enumerate() {
        row.as_mut_ptr().copy_from(from.add(index * pitch), row_bytes);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum MapFlags {
    None,
    ReadOnly,
    WriteDiscard,
}

struct Subresource {
    place: Place,
    desc: ArrayDesc,
    /// The backend's array, which every mapping shares; 0 before the first.
    array: Handle,
    /// The handle that this mapping has given for it.
    lent: Option<Handle>,
    /// What was last copied to or from the array.
    pixels: Vec<u8>,
}

impl Subresource {
    /// Queues a copy between the array and `pixels`.
    unsafe fn copy(&mut self, to_array: bool, stream: Handle) -> Outcome {
        let (row_bytes, rows, blank) =
            (self.desc.row_bytes(), self.desc.height, CopySide::default());
        let array = CopySide { memory_type: abi::MEMORY_ARRAY, array: self.array, ..blank };
        let host = self.pixels.as_mut_ptr() as Handle;
        let host = CopySide { memory_type: abi::MEMORY_HOST, host, pitch: row_bytes, ..blank };
        let (from, to) = if to_array { (host, array) } else { (array, host) };
        backend::cuMemcpy2DAsync_v2(&Copy2d { from, to, row_bytes, rows }, stream)
    }
}

pub struct Resource {
    handle: Handle,
    pub texture: Box<dyn Texture>,
    pub map_flags: MapFlags,
    subresources: Vec<Subresource>,
    mapped: bool,
}

impl Resource {
    pub fn new(handle: Handle, texture: Box<dyn Texture>, flags: u32) -> Self {
        let &Shape { desc, layers, levels } = texture.shape();
        let unorm = abi::format::UNORM.iter().find(|it| it.1 == (desc.format, desc.channels));
        let format = unorm.filter(|_| controls::arrays_are_odd()).map_or(desc.format, |it| it.0);
        let subresource = |place: Place| {
            let [width, height] = [desc.width, desc.height].map(|side| (side >> place.1).max(1));
            let desc = ArrayDesc { width, height, format, flags, ..desc };
            Subresource { place, desc, array: 0, lent: None, pixels: Vec::new() }
        };
        let subresources = (0..layers * levels).map(|i| subresource((i / levels, i % levels)));
        let subresources = subresources.collect();
        Self { handle, texture, map_flags: MapFlags::None, subresources, mapped: false }
    }

    pub fn is_mapped(&self) -> bool {
        self.mapped
    }

    /// Fills the arrays in order on `stream` alone, so that work on another stream that lacks an
    /// event can still go wrong on a real GPU.
    pub unsafe fn fill(&mut self, stream: Handle) -> Outcome {
        for part in &mut self.subresources {
            if part.array == 0 {
                let mut array = 0;
                backend::cuArray3DCreate_v2(&mut array, &part.desc)?;
                part.array = array;
                part.pixels = vec![0; part.desc.row_bytes() * part.desc.height];
            }
            if self.map_flags == MapFlags::WriteDiscard {
                part.pixels.fill(0xCD);
            } else {
                self.texture.read(part.place, &mut part.pixels, part.desc.row_bytes())?;
            }
            // The driver is done with pageable memory when this returns.
            part.copy(true, stream)?;
        }
        Ok(())
    }

    pub fn begin_mapping(&mut self) {
        self.mapped = true;
        ledger::add(Kind::Mapping, self.handle, 0);
    }

    pub fn array(&mut self, layer: u32, level: u32) -> Outcome<Handle> {
        require!(self.mapped, NOT_MAPPED, "the resource is not mapped");
        let &Shape { layers, levels, .. } = self.texture.shape();
        let exists = layer < layers && level < levels;
        require!(exists, INVALID_VALUE, "the resource has no layer {layer} with a level {level}");
        let part = &mut self.subresources[(layer * levels + level) as usize];
        Ok(*part.lent.get_or_insert_with(|| ledger::lend_array(part.array)))
    }

    /// Waits for `stream`, and gives the texture the arrays that the caller could have changed.
    pub unsafe fn copy_back(&mut self, stream: Handle) -> Outcome {
        backend::cuStreamSynchronize(stream)?;
        for part in self.subresources.iter_mut().filter(|part| part.lent.is_some()) {
            let before = (self.map_flags == MapFlags::ReadOnly).then(|| part.pixels.clone());
            part.copy(false, stream)?;
            backend::cuStreamSynchronize(stream)?;
            match before {
                Some(before) => {
                    require!(before == part.pixels, UNKNOWN, "a READ_ONLY mapping was written");
                }
                None => self.texture.write(part.place, &part.pixels, part.desc.row_bytes())?,
            }
        }
        Ok(())
    }

    pub fn end_mapping(&mut self) -> Outcome {
        self.mapped = false;
        for array in self.subresources.iter_mut().filter_map(|part| part.lent.take()) {
            ledger::remove(Kind::MappedArray, array)?;
        }
        ledger::remove(Kind::Mapping, self.handle)
    }

    /// Frees the arrays, which needs their context, as a drop cannot count on having.
    pub unsafe fn release(&mut self) -> Outcome {
        if self.mapped {
            self.end_mapping()?;
            backend::cuCtxSynchronize()?;
        }
        let mut made = self.subresources.drain(..).filter(|part| part.array != 0);
        made.try_for_each(|part| backend::cuArrayDestroy(part.array))
    }
}
