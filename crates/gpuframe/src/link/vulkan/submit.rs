//! How our commands reach the queue: by ourselves, or through whoever owns it.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::fmt;
use std::sync::{Arc, Mutex};

use ash::vk;
use ash::vk::Handle;

use super::native::{Called, Native, Owned};
use crate::Result;
use crate::error::lock;

/// Submits for us, where an engine owns the queue or tracks its images' layouts.
///
/// Its methods are never called by two threads at once for one [`Queue`](super::Queue).
///
/// # Safety
/// They do as they are documented to.
pub unsafe trait Submit: Send + Sync {
    /// Records the batch and submits it to the queue before returning, after all earlier work,
    /// with its wait before any of its commands and its signal after all of them.
    ///
    /// On an error it has submitted none of the commands.
    fn submit(&self, batch: &Batch) -> Result<()>;

    /// Waits on the host until every batch so far is done.
    fn wait(&self) -> Result<()>;

    /// Runs `work`, which gives the driver the handle of [this owner](super::Image::with_owner)'s image
    /// or buffer, and submits nothing. An engine whose resources can be destroyed at any time holds
    /// that off meanwhile, or gives an error if it is too late.
    fn holding(
        &self,
        _owner: &(dyn Any + Send + Sync),
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        work()
    }

    /// The API's name in each link's [`Route`](crate::Route).
    fn name(&self) -> &'static str {
        "vulkan"
    }
}

/// A timeline semaphore, and one of its values.
pub(super) type Point = (vk::Semaphore, u64);
pub(super) type Owner = dyn Any + Send + Sync;

/// One submission's commands, and its timeline semaphores.
pub struct Batch<'a> {
    pub(super) wait: Option<Point>,
    pub(super) signal: Option<Point>,
    pub(super) is_postponed: &'a Cell<bool>,
    pub(super) owners: &'a [(&'a Owner, bool)],
    pub(super) record: &'a dyn Fn(vk::CommandBuffer),
}

impl Batch<'_> {
    /// The `VkSemaphore` and the value to wait for, at every pipeline stage.
    pub fn wait(&self) -> Option<(u64, u64)> {
        self.wait.map(|(semaphore, value)| (semaphore.as_raw(), value))
    }

    /// The `VkSemaphore` and the value to signal.
    pub fn signal(&self) -> Option<(u64, u64)> {
        self.signal.map(|(semaphore, value)| (semaphore.as_raw(), value))
    }

    /// For a submitter that may have given the [`signal`](Self::signal) before the commands: a later
    /// value to signal after them, which CUDA then waits for instead.
    pub fn postpone_signal(&self) -> Option<(u64, u64)> {
        self.is_postponed.set(true);
        self.signal().map(|(semaphore, value)| (semaphore, value + 1))
    }

    /// The [owner](super::Image::with_owner) of each image and buffer in the batch that has one,
    /// and whether its contents are being changed.
    pub fn owners(&self) -> impl Iterator<Item = (&(dyn Any + Send + Sync), bool)> {
        self.owners.iter().copied()
    }

    /// Records the commands. They may bind pipelines, descriptor sets and push constants.
    ///
    /// # Safety
    /// `command_buffer` is a primary `VkCommandBuffer` of the queue's family, recording, and outside
    /// any render pass. When it runs, each image is in the layout that its link was told.
    pub unsafe fn record(&self, command_buffer: *mut c_void) {
        (self.record)(vk::CommandBuffer::from_raw(command_buffer as u64));
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("wait", &self.wait).field("signal", &self.signal).finish()
    }
}

/// The host waits only once it is this many submissions ahead of the GPU.
const IN_FLIGHT: u32 = 128;

/// Our own submissions, from command buffers that are used in turn.
pub(super) struct Commands {
    native: Arc<Native>,
    queue: vk::Queue,
    turns: Mutex<Turns>,
    _pool: Owned<vk::CommandPool>,
}

struct Turns {
    all: Vec<Turn>,
    last: usize,
}

struct Turn {
    commands: vk::CommandBuffer,
    fence: Owned<vk::Fence>,
    pending: bool,
}

impl Commands {
    pub fn new(native: &Arc<Native>, queue: vk::Queue) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(native.family);
        // SAFETY: see `native.rs`.
        unsafe {
            let pool =
                native.own("vkCreateCommandPool", native.create_command_pool(&info, None))?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(*pool)
                .command_buffer_count(IN_FLIGHT);
            let buffers = native.allocate_command_buffers(&info).of("vkAllocateCommandBuffers")?;
            let all = buffers.into_iter().map(|commands| {
                let fence = native.create_fence(&Default::default(), None);
                Ok(Turn { commands, fence: native.own("vkCreateFence", fence)?, pending: false })
            });
            let turns = Mutex::new(Turns { all: all.collect::<Result<_>>()?, last: 0 });
            Ok(Self { native: native.clone(), queue, turns, _pool: pool })
        }
    }

    fn finish(&self, turn: &mut Turn) -> Result<()> {
        if turn.pending {
            // SAFETY: see `native.rs`.
            unsafe {
                self.native
                    .wait_for_fences(&[*turn.fence], true, u64::MAX)
                    .of("vkWaitForFences")?;
                self.native.reset_fences(&[*turn.fence]).of("vkResetFences")?;
            }
            turn.pending = false;
        }
        Ok(())
    }
}

// SAFETY: one `vkQueueSubmit` does all that is asked, and its fence covers all earlier ones.
unsafe impl Submit for Commands {
    fn submit(&self, batch: &Batch) -> Result<()> {
        let Turns { all, last } = &mut *lock(&self.turns);
        let next = (*last + 1) % all.len();
        let turn = &mut all[next];
        self.finish(turn)?;
        let (waits, wait_values) = batch.wait.unzip();
        let (signals, signal_values) = batch.signal.unzip();
        let stages = waits.map(|_| vk::PipelineStageFlags::ALL_COMMANDS);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(wait_values.as_slice())
            .signal_semaphore_values(signal_values.as_slice());
        let mut info = vk::SubmitInfo::default()
            .command_buffers(std::slice::from_ref(&turn.commands))
            .wait_semaphores(waits.as_slice())
            .wait_dst_stage_mask(stages.as_slice())
            .signal_semaphores(signals.as_slice());
        if waits.or(signals).is_some() {
            info = info.push_next(&mut values);
        }
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: see `native.rs`; the command buffer's last use is done.
        unsafe {
            self.native.begin_command_buffer(turn.commands, &once).of("vkBeginCommandBuffer")?;
            (batch.record)(turn.commands);
            self.native.end_command_buffer(turn.commands).of("vkEndCommandBuffer")?;
            self.native.queue_submit(self.queue, &[info], *turn.fence).of("vkQueueSubmit")?;
        }
        (turn.pending, *last) = (true, next);
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        let Turns { all, last } = &mut *lock(&self.turns);
        self.finish(&mut all[*last])
    }
}
