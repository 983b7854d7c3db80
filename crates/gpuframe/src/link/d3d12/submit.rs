//! How our commands reach the queue: in command lists of our own, or in an engine's.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use windows::Win32::Foundation::HANDLE;
use windows::Win32::Graphics::Direct3D12::*;
use windows::core::Interface;

use super::barriers::{Barriers, Room};
use super::native::Native;
use super::queue::Shared;
use crate::Result;
use crate::error::{ensure, error};
use crate::sys::com::{self, Called};

/// Has our commands recorded in an engine's own command list, behind what that already holds. A
/// hand-over then sees rendering that the engine had not yet executed, in the states that it left.
///
/// We still tell the queue itself to wait for CUDA before each call, and to signal after it. The
/// method is never called by two threads at once for one [`Queue`](super::Queue).
///
/// # Safety
/// It does as it is documented to.
pub unsafe trait Submit: Send + Sync {
    /// Has the batch [record](Batch::record) itself, and passes that list to the queue's
    /// `ExecuteCommandLists` before returning.
    ///
    /// On an error, none of the batch's commands has been executed, or will be.
    fn submit(&self, batch: &Batch) -> Result<()>;
}

/// The commands of one side of a hand-over.
pub struct Batch<'a> {
    native: &'a Native,
    record: &'a dyn Fn(&ID3D12GraphicsCommandList),
    is_recorded: Cell<bool>,
}

impl Batch<'_> {
    /// Records the commands, once. They may change the list's pipeline, root signatures, descriptor
    /// heaps, render targets, viewports, scissor rectangles and topology.
    ///
    /// # Safety
    /// `command_list` is null or a live COM object. It is open, outside any render pass, and has no
    /// predication, no coarse shading rate and no sample positions of its own. At this point of it, each resource is in the state
    /// that its link was told.
    pub unsafe fn record(&self, command_list: *mut c_void) -> Result<()> {
        // SAFETY: the caller's promise.
        let object = unsafe { com::adopt(command_list) }.ok();
        let list = object.and_then(|object| object.cast::<ID3D12GraphicsCommandList>().ok());
        let list = list.ok_or_else(|| {
            error!(
                InvalidResource,
                "{command_list:p} is no ID3D12GraphicsCommandList; give the list that is open"
            )
        })?;
        self.native.check_own(&list, "command list")?;
        // SAFETY: see `native.rs`.
        let list_type = unsafe { list.GetType() };
        ensure!(
            list_type == self.native.list_type,
            InvalidArgument,
            "a {} queue cannot execute a list of D3D12_COMMAND_LIST_TYPE {}; give one of its own type",
            self.native.ability.name(),
            list_type.0
        );
        ensure!(
            !self.is_recorded.replace(true),
            InvalidArgument,
            "the batch has been recorded already; record it once"
        );
        (self.record)(&list);
        Ok(())
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("is_recorded", &self.is_recorded.get()).finish()
    }
}

/// The host waits only once it is this many batches ahead of the GPU.
pub(super) const IN_FLIGHT: usize = 64;

enum Lists {
    /// One list, and an allocator for each turn.
    Own(ID3D12GraphicsCommandList, Vec<ID3D12CommandAllocator>),
    Engines(Arc<dyn Submit>),
}

/// A fence that the queue raises to each batch's number, which starts at 1.
pub(super) struct Progress(ID3D12Fence);

impl Progress {
    pub fn new(native: &Native) -> Result<Self> {
        native.fence(D3D12_FENCE_FLAG_NONE).map(Self)
    }

    /// Removing a device raises all of its fences to the top.
    pub fn is_done(&self, batch: u64) -> bool {
        // SAFETY: see `native.rs`.
        batch <= unsafe { self.0.GetCompletedValue() }
    }

    fn signal(&self, native: &Native, batch: u64) -> Result<()> {
        // SAFETY: see `native.rs`.
        unsafe { native.queue.Signal(&self.0, batch) }.of("ID3D12CommandQueue::Signal")
    }

    /// Waits for all that the queue has been given, as for a batch of this new number.
    pub fn drain(&self, native: &Native, batch: u64) -> Result<()> {
        self.signal(native, batch).and_then(|()| self.wait(batch))
    }

    pub fn wait(&self, batch: u64) -> Result<()> {
        if self.is_done(batch) {
            return Ok(());
        }
        // SAFETY: see `native.rs`. With no event, the call itself waits.
        unsafe { self.0.SetEventOnCompletion(batch, HANDLE::default()) }.of("SetEventOnCompletion")
    }
}

pub(super) struct Commands {
    lists: Lists,
    room: RefCell<Room>,
    /// The number of the last batch.
    pub last: u64,
}

impl Commands {
    pub fn new(queue: &Shared) -> Result<Self> {
        let lists = match &queue.engine {
            Some(engine) => Lists::Engines(engine.clone()),
            None => own_lists(&queue.native)?,
        };
        Ok(Self { lists, room: RefCell::default(), last: 0 })
    }

    /// Has the queue execute what `record` records, as the batch after [`last`](Self::last).
    pub fn submit(
        &mut self,
        native: &Native,
        progress: &Progress,
        record: &dyn Fn(&mut Barriers),
    ) -> Result<()> {
        let number = self.last + 1;
        progress.wait(number.saturating_sub(IN_FLIGHT as u64))?;
        let turn = number as usize % IN_FLIGHT;
        let record = |list: &ID3D12GraphicsCommandList| {
            let room = &mut self.room.borrow_mut();
            let mut barriers = Barriers::new(list, turn, room);
            record(&mut barriers);
            barriers.finish();
        };
        match &self.lists {
            // SAFETY: see `native.rs`; the allocator's last batch is done.
            Lists::Own(list, allocators) => unsafe {
                allocators[turn].Reset().of("ID3D12CommandAllocator::Reset")?;
                list.Reset(&allocators[turn], None).of("ID3D12GraphicsCommandList::Reset")?;
                record(list);
                if let Err(error) = list.Close().of("ID3D12GraphicsCommandList::Close") {
                    // A list that has failed to close can never be reset.
                    progress.wait(self.last)?;
                    self.lists = own_lists(native)?;
                    return Err(error);
                }
                native.queue.ExecuteCommandLists(&[Some(list.clone().into())]);
            },
            Lists::Engines(engine) => {
                let batch = Batch { native, record: &record, is_recorded: Cell::new(false) };
                engine.submit(&batch)?;
                ensure!(
                    batch.is_recorded.get(),
                    InvalidArgument,
                    "the engine recorded none of our commands; have its submit call Batch::record"
                );
            }
        }
        progress.signal(native, number)?;
        self.last = number;
        Ok(())
    }
}

fn own_lists(native: &Native) -> Result<Lists> {
    let Native { device, node, list_type, .. } = native;
    // SAFETY: see `native.rs`.
    unsafe {
        let allocator = |_| device.CreateCommandAllocator(*list_type).of("CreateCommandAllocator");
        let allocators: Vec<ID3D12CommandAllocator> =
            (0..IN_FLIGHT).map(allocator).collect::<Result<_>>()?;
        let list: ID3D12GraphicsCommandList = device
            .CreateCommandList(*node, *list_type, &allocators[0], None)
            .of("CreateCommandList")?;
        list.Close().of("ID3D12GraphicsCommandList::Close")?;
        Ok(Lists::Own(list, allocators))
    }
}
