//! A reader's thread. It finds the publisher, checks what that says, maps its slots and queues their frames.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use bytemuck::bytes_of;

use super::LOOK_EVERY;
use super::lease::{Lease, Returns};
use super::wire::{Greeting, Notice, parse};
use crate::device::cuda::gpus;
use crate::error::{bail, ensure, error};
use crate::memory::Shareable;
use crate::source::{Captured, Feed};
use crate::sys::ipc::{Channel, Handle, MAX_MESSAGE, Received};
use crate::{Device, Error, ErrorCode, MAX_BYTES, Result};

/// With no credit left no frame will wake us, so we look this often for slots that the GPU is done with.
const POLL: Duration = Duration::from_millis(1);
/// Far more slots than a publisher has, unless it never frees one.
const MAX_SLOTS: usize = 4096;

pub(super) struct Receiver {
    pub name: String,
    /// The source's device.
    pub device: Device,
    pub credit: usize,
    pub returns: Arc<Returns>,
    pub feed: Feed,
}

/// What has come over a connection so far.
#[derive(Default)]
struct Seen {
    slots: HashMap<u64, Arc<Shareable>>,
    last: Option<u64>,
}

impl Receiver {
    /// `tried` hears how each attempt to connect went.
    pub fn run(self, tried: &SyncSender<Result<()>>) {
        let end = match self.find(tried) {
            Ok(channel) => self.follow(&channel),
            Err(error) => error,
        };
        let end = self.explain(end);
        let _ = tried.try_send(Err(end.clone()));
        self.returns.end();
        self.feed.end(end);
    }

    fn find(&self, tried: &SyncSender<Result<()>>) -> Result<Arc<Channel>> {
        while !self.returns.is_closed() {
            let found = self.connect()?;
            let _ = tried.try_send(Ok(()));
            if let Some(channel) = found {
                return Ok(channel);
            }
            self.returns.set_channel(None);
            std::thread::park_timeout(LOOK_EVERY);
        }
        Err(self.gone())
    }

    /// `None` if there is no publisher, or it goes before it has greeted us.
    fn connect(&self) -> Result<Option<Arc<Channel>>> {
        let connected = Channel::connect(&self.name).map_err(|cause| self.refusal(&cause))?;
        let Some(channel) = connected.map(Arc::new) else { return Ok(None) };
        if !self.returns.set_channel(Some(channel.clone())) {
            return Ok(None);
        }
        // If the publisher has gone, the wait for its answer ends at once.
        let _ = channel.send(bytes_of(&Greeting::new(self.credit)), None);
        let mut buffer = [0; MAX_MESSAGE];
        match channel.receive(&mut buffer, None).map_err(|cause| self.refusal(&cause))? {
            Received::Message(len, _) => Greeting::parse(&buffer[..len]).map(|_| Some(channel)),
            Received::Nothing | Received::Closed => Ok(None),
        }
    }

    /// Gives the reason why no more frames will come.
    fn follow(&self, channel: &Channel) -> Error {
        let mut seen = Seen::default();
        let mut buffer = [0; MAX_MESSAGE];
        loop {
            let timeout = (self.returns.held() >= self.credit).then_some(POLL);
            let heard = match channel.receive(&mut buffer, timeout) {
                Ok(Received::Message(len, handle)) => self.hear(&buffer[..len], handle, &mut seen),
                Ok(Received::Nothing) => Ok(()),
                Ok(Received::Closed) => Err(self.gone()),
                Err(cause) => Err(self.refusal(&cause)),
            };
            if let Err(end) = heard {
                return end;
            }
            self.returns.give_back_idle();
        }
    }

    fn hear(&self, message: &[u8], handle: Option<Handle>, seen: &mut Seen) -> Result<()> {
        let notice: Notice = parse(message)?;
        ensure!(
            !notice.is_end(),
            EndOfStream,
            "the publisher has finished, and all its frames were taken"
        );
        let Notice { number, slot, .. } = notice;
        let last = seen.last.replace(number).unwrap_or(number - 1);
        ensure!(number > last, InvalidResource, "frame {number} follows frame {last}");
        let forgotten = seen.slots.remove(&notice.forgotten);
        if let Some(handle) = handle {
            ensure!(
                seen.slots.len() < MAX_SLOTS,
                InvalidResource,
                "it has over {MAX_SLOTS} buffers"
            );
            seen.slots.insert(slot, Arc::new(self.map(&notice, &handle)?));
        }
        let Some(buffer) = seen.slots.get(&slot).filter(|it| Arc::strong_count(it) == 1) else {
            bail!(InvalidResource, "buffer {slot} is unknown, or still holds a frame");
        };
        let picture = notice.picture(&buffer.device)?;
        // SAFETY: the slot has just been announced.
        let lease = unsafe { Lease::new(slot, buffer.clone(), picture, &self.returns)? };
        let given = self.feed.give(Captured::new(lease, notice.timestamp(), number - last - 1));
        // Last, since unmapping is slow.
        drop(forgotten);
        given
    }

    fn map(&self, notice: &Notice, handle: &Handle) -> Result<Shareable> {
        let len = notice.slot_len;
        ensure!(
            (1..=2 * MAX_BYTES as u64).contains(&len),
            InvalidResource,
            "a buffer has {len} bytes"
        );
        Shareable::open(&self.home(notice.gpu)?, handle, len as usize)
    }

    /// The device that the publisher's frames are on, if ours may take frames from it.
    fn home(&self, uuid: [u8; 16]) -> Result<Device> {
        if uuid == [0; 16] {
            return Ok(Device::cpu());
        }
        let name = &self.name;
        let unseen = |why: &str| {
            error!(
                WrongDevice,
                "the frames of {name:?} are on a GPU that this process cannot use ({why}); let it see that GPU, \
                 or have the publisher download them"
            )
        };
        let all = gpus().map_err(|cause| unseen(cause.message()))?;
        let found = all.iter().find(|gpu| gpu.uuid == uuid);
        let ordinal = found.ok_or_else(|| unseen("check CUDA_VISIBLE_DEVICES"))?.ordinal;
        ensure!(
            self.device.ordinal().is_none_or(|own| own == ordinal),
            WrongDevice,
            "the frames of {name:?} are on cuda:{ordinal}, and this source on {}; nothing is copied between GPUs \
             unasked, so open it on cuda:{ordinal}",
            self.device
        );
        Device::cuda(ordinal)
    }

    fn gone(&self) -> Error {
        error!(
            Disconnected,
            "the publisher of {:?} has gone; open the source again to wait for another", self.name
        )
    }

    fn refusal(&self, cause: &io::Error) -> Error {
        let name = &self.name;
        match cause.kind() {
            io::ErrorKind::PermissionDenied => error!(
                Denied,
                "another user's process has the name {name:?}; run both sides as one user, or give another name"
            ),
            io::ErrorKind::ConnectionRefused if cfg!(windows) => error!(
                Denied,
                "this process runs as an administrator, and the publisher of {name:?} does not; start both in the same way"
            ),
            _ => error!(
                Unavailable,
                "the connection to the publisher of {name:?} failed ({cause}); check this process's limit on open files"
            ),
        }
    }

    /// A size or a description that fails its check is the publisher's fault, and not the caller's.
    fn explain(&self, error: Error) -> Error {
        use ErrorCode::{BufferTooSmall, InvalidArgument, InvalidResource, LimitExceeded};
        if !matches!(
            error.code(),
            BufferTooSmall | InvalidArgument | InvalidResource | LimitExceeded
        ) {
            return error;
        }
        let fault = error.message().split("; ").next().unwrap_or_default();
        error!(
            InvalidResource,
            "what the publisher of {:?} sent makes no sense ({fault}); check which program has that name",
            self.name
        )
    }
}
