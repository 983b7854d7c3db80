//! Built-in kernels, and the small tables that they read.

use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::io::Read;
use std::sync::Mutex;

use flate2::bufread::GzDecoder;

use super::nvrtc::capability;
use super::sys::{Handle, call};
use super::{Allocation, Gpu, GpuStream, Graph};
use crate::Result;
use crate::error::lock;

/// From this compute capability on, a load can bring the bytes round it into the L2 cache.
const READS_AHEAD: i32 = 80;
/// The form of load by which a kernel asks for that. It spares such kernels a second build.
const LOAD_AHEAD: &str = "ld.global.nc.v4.b32";

/// Embedded PTX with one kernel, unpacked and compiled by the driver on its first launch on each GPU.
pub(crate) struct Module {
    pub name: &'static str,
    gzipped: &'static [u8],
    entry: &'static CStr,
    functions: Mutex<Vec<(usize, Handle)>>,
}

/// The [`Module`] of this name in the crate's `ptx` folder, with this entry.
macro_rules! embedded {
    ($name:literal, $entry:literal) => {
        $crate::device::cuda::Module::new(
            $name,
            include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", $name, ".ptx.gz")),
            $entry,
        )
    };
}
pub(crate) use embedded;

impl Module {
    pub const fn new(name: &'static str, gzipped: &'static [u8], entry: &'static CStr) -> Self {
        Self { name, gzipped, entry, functions: Mutex::new(Vec::new()) }
    }

    fn first_line(&self) -> String {
        format!("// {}\n", self.name)
    }

    /// The PTX for a GPU of this compute capability, from a line with its name to a NUL.
    fn text(&self, capability: i32) -> Vec<u8> {
        let mut text = self.first_line();
        GzDecoder::new(self.gzipped).read_to_string(&mut text).expect("scripts/ptx wrote it");
        if capability >= READS_AHEAD && text.contains(LOAD_AHEAD) {
            text = text.replace(LOAD_AHEAD, "ld.global.nc.L2::256B.v4.b32");
            text = text.replacen(".target sm_50", &format!(".target sm_{READS_AHEAD}"), 1);
        }
        text.push('\0');
        text.into_bytes()
    }

    /// Whether this is the text that a driver is given for it.
    #[cfg(feature = "unstable-emulation")]
    pub fn is(&self, text: &[u8]) -> bool {
        let is_for = |capability| text == self.text(capability);
        text.starts_with(self.first_line().as_bytes()) && (is_for(READS_AHEAD) || is_for(0))
    }

    #[cfg(all(test, feature = "capture"))]
    pub fn has_run(&self) -> bool {
        !lock(&self.functions).is_empty()
    }

    fn function(&self, gpu: &Gpu) -> Result<Handle> {
        let ordinal = gpu.info.ordinal;
        let known = || lock(&self.functions).iter().find(|known| known.0 == ordinal).map(|it| it.1);
        if let Some(function) = known() {
            return Ok(function);
        }
        let _loading = lock(&gpu.loading);
        if let Some(function) = known() {
            return Ok(function);
        }
        let _relaxed = gpu.relax()?;
        let text = self.text(capability(gpu)?);
        let mut module = 0;
        let mut function = 0;
        // SAFETY: both strings end in a NUL, and the out-pointers are valid.
        unsafe {
            call!(gpu.driver, cuModuleLoadData(&mut module, text.as_ptr().cast()))?;
            call!(gpu.driver, cuModuleGetFunction(&mut function, module, self.entry.as_ptr()))?;
        }
        lock(&self.functions).push((ordinal, function));
        Ok(function)
    }

    /// Launches the kernel, whose one parameter is this struct.
    ///
    /// # Safety
    /// The struct has that parameter's layout. With this grid, the kernel reaches only memory that stays
    /// allocated until it has run. The stream is not retired.
    pub unsafe fn launch(
        &self,
        stream: &GpuStream,
        grid: [u32; 3],
        block: [u32; 2],
        parameters: &impl bytemuck::Pod,
    ) -> Result<()> {
        let gpu = stream.gpu;
        let _current = gpu.enter()?;
        let function = self.function(gpu)?;
        let arguments = [std::ptr::from_ref(parameters).cast::<c_void>()];
        let ([x, y, z], [width, height]) = (grid, block);
        gpu.counters.launches.bump();
        // SAFETY: the caller's promise.
        unsafe {
            call!(
                gpu.driver,
                cuLaunchKernel(
                    function,
                    x,
                    y,
                    z,
                    width,
                    height,
                    1,
                    0,
                    stream.handle,
                    arguments.as_ptr(),
                    std::ptr::null()
                )
            )
        }
    }
}

/// One stream's tables and scratch on the device. Stream order alone makes rewriting them safe,
/// which a graph's launches are not in: each captured launch gets a copy of its own.
#[derive(Default)]
pub(crate) struct Tables {
    /// What the last launch was told, which the next often repeats.
    list: Option<Allocation>,
    list_copy: Vec<u8>,
    /// Tables that many launches share, by key, as offsets in words.
    arena: Option<Allocation>,
    offsets: HashMap<u64, u32>,
    uploaded: usize,
    pending: Vec<u32>,
    scratch: Option<Allocation>,
}

const LIST_BYTES: usize = 64 << 10;
const ARENA_BYTES: usize = 2 << 20;

impl Tables {
    /// The address of a copy of `bytes`, valid for work queued before the next call.
    pub fn list(&mut self, stream: &GpuStream, bytes: &[u8]) -> Result<u64> {
        if let Some(graph) = stream.graph() {
            return copy_for(graph, stream.gpu, bytes);
        }
        if let Some(list) = self.list.as_ref().filter(|_| self.list_copy == bytes) {
            return Ok(list.address);
        }
        self.list_copy.clear();
        let address = reserve(&mut self.list, stream, bytes.len().max(LIST_BYTES))?;
        send(stream, address, bytes)?;
        self.list_copy.extend_from_slice(bytes);
        Ok(address)
    }

    /// Runs `gather`, which asks for shared tables, and gives the address that their offsets count
    /// from. When the arena is full it is emptied, and `gather` runs again.
    pub fn shared(&mut self, stream: &GpuStream, mut gather: impl FnMut(&mut Self)) -> Result<u64> {
        if let Some(graph) = stream.graph() {
            let mut own = Self::default();
            gather(&mut own);
            return copy_for(graph, stream.gpu, bytemuck::cast_slice(&own.pending));
        }
        gather(self);
        let room = self.arena.as_ref().map_or(0, |arena| arena.len / 4);
        if self.uploaded > 0 && self.uploaded + self.pending.len() > room {
            self.forget();
            gather(self);
        }
        let words = self.uploaded + self.pending.len();
        let sent =
            reserve(&mut self.arena, stream, (words * 4).max(ARENA_BYTES)).and_then(|base| {
                send(stream, base + 4 * self.uploaded as u64, bytemuck::cast_slice(&self.pending))?;
                Ok(base)
            });
        self.pending.clear();
        self.uploaded = words;
        sent.inspect_err(|_| self.forget())
    }

    /// The offset of the table with this key, which `build` appends if it is new. It suits the widest load.
    pub fn offset(&mut self, key: u64, build: impl FnOnce(&mut Vec<u32>)) -> u32 {
        *self.offsets.entry(key).or_insert_with(|| {
            let offset = (self.uploaded + self.pending.len()).next_multiple_of(4);
            self.pending.resize(offset - self.uploaded, 0);
            build(&mut self.pending);
            offset as u32
        })
    }

    /// The address of room for what one launch leaves for the next, which must be queued before the next call.
    pub fn scratch(&mut self, stream: &GpuStream, len: usize) -> Result<u64> {
        let Some(graph) = stream.graph() else { return reserve(&mut self.scratch, stream, len) };
        let _relaxed = stream.gpu.relax()?;
        let memory = Allocation::device(stream.gpu, len)?;
        let address = memory.address;
        graph.keep(memory);
        Ok(address)
    }

    fn forget(&mut self) {
        self.offsets.clear();
        self.pending.clear();
        self.uploaded = 0;
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_none() && self.arena.is_none() && self.scratch.is_none()
    }
}

/// Fills the copy now, on a stream of its own, so that no replay spends time on it.
fn copy_for(graph: Graph, gpu: &'static Gpu, bytes: &[u8]) -> Result<u64> {
    let _relaxed = gpu.relax()?;
    let memory = Allocation::device(gpu, bytes.len())?;
    let aside = GpuStream::new(gpu)?;
    let address = memory.address;
    let sent = send(&aside, address, bytes).and(aside.synchronize());
    aside.retire();
    graph.keep(memory);
    sent.map(|()| address)
}

fn reserve(slot: &mut Option<Allocation>, stream: &GpuStream, len: usize) -> Result<u64> {
    match slot {
        Some(memory) if memory.len >= len => return Ok(memory.address),
        Some(_) => stream.synchronize()?,
        None => {}
    }
    Ok(slot.insert(Allocation::device(stream.gpu, len.next_power_of_two())?).address)
}

fn send(stream: &GpuStream, address: u64, bytes: &[u8]) -> Result<()> {
    // The driver writes copies up to this size into its command buffer; for a longer one from
    // pageable memory it may first wait for the stream.
    const INLINE: usize = 64 << 10;
    for (index, part) in bytes.chunks(INLINE).enumerate() {
        let _current = stream.gpu.enter()?;
        let to = address + (index * INLINE) as u64;
        // SAFETY: the caller made room, and the driver is done with pageable memory on return.
        unsafe {
            call!(
                stream.gpu.driver,
                cuMemcpyHtoDAsync_v2(to, part.as_ptr().cast(), part.len(), stream.handle)
            )?
        };
    }
    Ok(())
}
