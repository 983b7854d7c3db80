//! Windows: named pipes. A handle crosses as its number, once the listening end has copied it into the other process.

mod memory;
mod user;

use std::fs::OpenOptions;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::sync::Mutex;
use std::time::Duration;

pub(crate) use memory::HostMemory;
pub(crate) use user::User;
use user::is_elevated;
use windows::Win32::Foundation::{
    DUPLICATE_CLOSE_SOURCE, DUPLICATE_SAME_ACCESS, DuplicateHandle, ERROR_ACCESS_DENIED,
    ERROR_ALREADY_EXISTS, ERROR_BROKEN_PIPE, ERROR_IO_PENDING, ERROR_MORE_DATA, ERROR_NO_DATA,
    ERROR_OPERATION_ABORTED, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED, ERROR_PIPE_NOT_CONNECTED,
    GetLastError, HANDLE, WAIT_OBJECT_0, WIN32_ERROR,
};
use windows::Win32::Storage::FileSystem::{
    FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile, SECURITY_IDENTIFICATION, WriteFile,
};
use windows::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, GetNamedPipeClientProcessId, GetNamedPipeServerProcessId,
    PIPE_READMODE_MESSAGE, PIPE_REJECT_REMOTE_CLIENTS, PIPE_TYPE_MESSAGE, PIPE_UNLIMITED_INSTANCES,
    SetNamedPipeHandleState,
};
use windows::Win32::System::Threading::{
    CreateEventW, GetCurrentProcess, INFINITE, OpenProcess, PROCESS_DUP_HANDLE,
    PROCESS_QUERY_LIMITED_INFORMATION, SetEvent, WaitForMultipleObjects, WaitForSingleObject,
};
use windows::core::HSTRING;

use super::{MAX_MESSAGE, Received};
use crate::error::lock;

/// A message starts with the number of its handle, or 0.
const HEADER: usize = size_of::<usize>();
/// More than can be unread, unless the other end ignores the protocol.
const PIPE_BYTES: u32 = 64 << 10;
/// A write that finds room needs no time. This ends one that finds none.
const WRITE_PATIENCE: Duration = Duration::from_millis(100);

/// Windows has no fork.
pub(crate) fn forks() -> u64 {
    0
}

pub(crate) struct Handle(OwnedHandle);

impl Handle {
    /// # Safety
    /// `handle` is open, and nothing else closes it.
    unsafe fn adopt(handle: HANDLE) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { OwnedHandle::from_raw_handle(handle.0) })
    }

    fn get(&self) -> HANDLE {
        HANDLE(self.0.as_raw_handle())
    }

    /// The number, as a driver takes it.
    pub fn as_raw(&self) -> usize {
        self.0.as_raw_handle() as usize
    }
}

impl From<OwnedHandle> for Handle {
    fn from(handle: OwnedHandle) -> Self {
        Self(handle)
    }
}

fn is(error: &windows::core::Error, codes: &[WIN32_ERROR]) -> bool {
    WIN32_ERROR::from_error(error).is_some_and(|code| codes.contains(&code))
}

struct Event(Handle);

impl Event {
    fn new() -> windows::core::Result<Self> {
        // SAFETY: it takes no pointers, and its result is ours.
        unsafe { CreateEventW(None, true, false, None).map(|event| Self(Handle::adopt(event))) }
    }

    fn set(&self) {
        // SAFETY: the event is open, so this does not fail.
        let _ = unsafe { SetEvent(self.0.get()) };
    }

    fn is_set(&self) -> bool {
        // SAFETY: the event is open.
        unsafe { WaitForSingleObject(self.0.get(), 0) == WAIT_OBJECT_0 }
    }
}

/// Runs the operation that `start` begins on `pipe`, and gives its count of bytes. If `stopped` or the `timeout`
/// comes first, it fails as `ERROR_OPERATION_ABORTED`. Either way it is over on return.
fn complete(
    pipe: &Handle,
    stopped: &Event,
    timeout: Option<Duration>,
    start: impl FnOnce(*mut OVERLAPPED) -> windows::core::Result<()>,
) -> windows::core::Result<usize> {
    let done = Event::new()?;
    let mut overlapped = OVERLAPPED { hEvent: done.0.get(), ..OVERLAPPED::default() };
    let overlapped = &raw mut overlapped;
    match start(overlapped) {
        Err(error) if !is(&error, &[ERROR_IO_PENDING]) => return Err(error),
        _ => {}
    }
    let milliseconds = timeout.map_or(INFINITE, |timeout| timeout.as_millis() as u32);
    let mut count = 0;
    // SAFETY: the handles are open, and the last call waits until the system is done with `overlapped`.
    unsafe {
        let both = [done.0.get(), stopped.0.get()];
        if WaitForMultipleObjects(&both, false, milliseconds) != WAIT_OBJECT_0 {
            let _ = CancelIoEx(pipe.get(), Some(overlapped));
        }
        GetOverlappedResult(pipe.get(), overlapped, &mut count, true)?;
    }
    Ok(count as usize)
}

/// Each user has names of their own. The system would ignore case, and follow slashes, so it is given digits.
fn system_name(name: &str) -> io::Result<String> {
    let digits: String = name.bytes().map(|byte| format!("{byte:02x}")).collect();
    Ok(format!("gpuframe-{}-{digits}", User::current()?.id))
}

fn pipe_path(name: &str) -> io::Result<String> {
    Ok(format!(r"\\.\pipe\{}", system_name(name)?))
}

pub(crate) struct Listener {
    path: HSTRING,
    /// The instance of the pipe that the next process connects to.
    next: Mutex<Handle>,
    stopped: Event,
    /// It holds the name. The pipe cannot, since a stopped process at its other end would keep it.
    _claim: Handle,
}

impl Listener {
    /// It fails as `AddrInUse` if the name is taken.
    pub fn bind(name: &str) -> io::Result<Self> {
        let claimed = HSTRING::from(format!(r"Global\{}", system_name(name)?));
        let attributes = User::current()?.only();
        // SAFETY: the pointers are valid, and the result is ours.
        let (claim, status) = unsafe {
            let claim = CreateEventW(Some(&attributes), true, false, &claimed);
            let status = GetLastError();
            (claim.map(|claim| Handle::adopt(claim)), status)
        };
        if status == ERROR_ALREADY_EXISTS || (claim.is_err() && status == ERROR_ACCESS_DENIED) {
            return Err(io::ErrorKind::AddrInUse.into());
        }
        let _claim = claim?;
        let path = HSTRING::from(pipe_path(name)?);
        let next = Mutex::new(Self::instance(&path)?);
        Ok(Self { path, next, stopped: Event::new()?, _claim })
    }

    fn instance(path: &HSTRING) -> io::Result<Handle> {
        let attributes = User::current()?.only();
        // SAFETY: the pointers are valid.
        let pipe = unsafe {
            CreateNamedPipeW(
                path,
                PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED,
                PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS,
                PIPE_UNLIMITED_INSTANCES,
                PIPE_BYTES,
                PIPE_BYTES,
                0,
                Some(&attributes),
            )
        };
        if pipe.is_invalid() {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: it is open, and ours.
        Ok(unsafe { Handle::adopt(pipe) })
    }

    /// Waits for a process of this user to connect; `None` once stopped.
    pub fn accept(&self) -> io::Result<Option<Channel>> {
        let mut next = lock(&self.next);
        while !self.stopped.is_set() {
            // SAFETY: `complete` keeps `overlapped` until the operation is over.
            let connect = |overlapped| unsafe { ConnectNamedPipe(next.get(), Some(overlapped)) };
            match complete(&next, &self.stopped, None, connect) {
                Err(error) if is(&error, &[ERROR_OPERATION_ABORTED]) => continue,
                Err(error) if !is(&error, &[ERROR_PIPE_CONNECTED, ERROR_NO_DATA]) => {
                    return Err(error.into());
                }
                _ => {}
            }
            let pipe = std::mem::replace(&mut *next, Self::instance(&self.path)?);
            match Channel::serve(pipe) {
                Ok(channel) => return Ok(Some(channel)),
                Err(cause) => log::warn!("a process tried to connect, and was refused: {cause}"),
            }
        }
        Ok(None)
    }

    pub fn stop(&self) {
        self.stopped.set();
    }
}

pub(crate) struct Channel {
    pipe: Handle,
    stopped: Event,
    /// At the listening end, the process that handles are copied into.
    client: Option<Handle>,
}

impl Channel {
    /// `None` if nobody listens just now. It fails as `PermissionDenied` if another user does, and as
    /// `ConnectionRefused` if only we run as an administrator, since the listener could then hand us nothing.
    pub fn connect(name: &str) -> io::Result<Option<Self>> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED.0);
        // Whoever listens may learn who we are, but not act as us.
        options.security_qos_flags(SECURITY_IDENTIFICATION.0);
        let pipe = match options.open(pipe_path(name)?) {
            Ok(file) => Handle(file.into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY.0 as i32) => {
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let mut id = 0;
        // SAFETY: the pipe is open, the pointers are valid, and the process's handle is ours.
        let server = unsafe {
            SetNamedPipeHandleState(pipe.get(), Some(&PIPE_READMODE_MESSAGE), None, None)
                .and_then(|()| GetNamedPipeServerProcessId(pipe.get(), &mut id))
                .and_then(|()| OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, id))
                .map(|process| Handle::adopt(process))
        };
        let server = match server {
            Ok(server) => server,
            Err(error) if is(&error, &[ERROR_ACCESS_DENIED]) => {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            // It has ended meanwhile.
            Err(_) => return Ok(None),
        };
        User::current()?.check_owns(&server)?;
        // SAFETY: it takes nothing.
        if is_elevated(unsafe { GetCurrentProcess() })? && !is_elevated(server.get())? {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        Ok(Some(Self { pipe, stopped: Event::new()?, client: None }))
    }

    fn serve(pipe: Handle) -> io::Result<Self> {
        let mut id = 0;
        let rights = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_DUP_HANDLE;
        // SAFETY: the pipe is open, the out-pointer is valid, and the process's handle is ours.
        let client = unsafe {
            GetNamedPipeClientProcessId(pipe.get(), &mut id)?;
            Handle::adopt(OpenProcess(rights, false, id)?)
        };
        User::current()?.check_owns(&client)?;
        Ok(Self { pipe, stopped: Event::new()?, client: Some(client) })
    }

    /// It fails if the pipe is full. Only the listening end sends handles.
    pub fn send(&self, message: &[u8], handle: Option<&Handle>) -> io::Result<()> {
        let mut copy = HANDLE::default();
        let client = self.client.as_ref().map(Handle::get).unwrap_or_default();
        if let Some(handle) = handle {
            let same = DUPLICATE_SAME_ACCESS;
            // SAFETY: the handle is open, and the out-pointer is valid.
            unsafe {
                DuplicateHandle(
                    GetCurrentProcess(),
                    handle.get(),
                    client,
                    &mut copy,
                    0,
                    false,
                    same,
                )?
            };
        }
        let mut bytes = [0; HEADER + MAX_MESSAGE];
        let bytes = &mut bytes[..HEADER + message.len()];
        bytes[..HEADER].copy_from_slice(&(copy.0 as usize).to_le_bytes());
        bytes[HEADER..].copy_from_slice(message);
        // SAFETY: `complete` returns only when the operation is over.
        let write =
            |overlapped| unsafe { WriteFile(self.pipe.get(), Some(bytes), None, Some(overlapped)) };
        let Err(error) = complete(&self.pipe, &self.stopped, Some(WRITE_PATIENCE), write) else {
            return Ok(());
        };
        if handle.is_some() {
            let (nowhere, close) = (HANDLE::default(), DUPLICATE_CLOSE_SOURCE);
            // SAFETY: it closes the copy, of which the other process was never told.
            let _ = unsafe {
                DuplicateHandle(client, copy, nowhere, std::ptr::null_mut(), 0, false, close)
            };
        }
        Err(error.into())
    }

    /// What does not fit in `buffer` is lost. A `timeout` of `None` is never.
    pub fn receive(&self, buffer: &mut [u8], timeout: Option<Duration>) -> io::Result<Received> {
        let mut bytes = [0; HEADER + MAX_MESSAGE];
        // SAFETY: `complete` returns only when the operation is over.
        let read = |overlapped| unsafe {
            ReadFile(self.pipe.get(), Some(&mut bytes), None, Some(overlapped))
        };
        let count = match complete(&self.pipe, &self.stopped, timeout, read) {
            Ok(count) if count >= HEADER => count,
            Err(error) if is(&error, &[ERROR_OPERATION_ABORTED]) => {
                return Ok(if self.stopped.is_set() {
                    Received::Closed
                } else {
                    Received::Nothing
                });
            }
            Err(error) if is(&error, &[ERROR_BROKEN_PIPE, ERROR_PIPE_NOT_CONNECTED]) => {
                return Ok(Received::Closed);
            }
            Err(error) if !is(&error, &[ERROR_MORE_DATA]) => return Err(error.into()),
            _ => {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidData,
                    "a message has a wrong length",
                ));
            }
        };
        let number = usize::from_le_bytes(bytemuck::pod_read_unaligned(&bytes[..HEADER]));
        let has_handle = number != 0 && self.client.is_none();
        // SAFETY: the listening end, which is this user's, made the handle for this message.
        let handle = has_handle.then(|| unsafe { Handle::adopt(HANDLE(number as _)) });
        let len = buffer.len().min(count - HEADER);
        buffer[..len].copy_from_slice(&bytes[HEADER..][..len]);
        Ok(Received::Message(len, handle))
    }

    /// Ends a wait for a message here. The other end still gets what was sent.
    pub fn stop(&self) {
        self.stopped.set();
    }
}

impl Drop for Channel {
    /// The handles of unread messages are open in this process already.
    fn drop(&mut self) {
        let unread = || self.receive(&mut [], Some(Duration::ZERO));
        while self.client.is_none() && matches!(unread(), Ok(Received::Message(..))) {}
    }
}
