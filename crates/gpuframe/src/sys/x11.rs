//! A connection to an X server that can neither end the process nor hold a call past its time.

use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use x11rb::errors::{ConnectError, DisplayParsingError};
use x11rb::reexports::x11rb_protocol::{parse_display::parse_display, xauth::get_auth};
use x11rb::rust_connection::{DefaultStream, PollMode, RustConnection, Stream};
use x11rb::utils::RawFdContainer;

use crate::error::lock;

/// A server that is only busy answers within this, so it is given this long however early the deadline is.
const PATIENCE: Duration = Duration::from_millis(250);

pub(crate) type Connection = RustConnection<Socket>;

/// Connects to the display of this name, or else `DISPLAY`'s, and gives the number of its screen.
pub(crate) fn connect(name: Option<&str>) -> Result<(Connection, usize), ConnectError> {
    let display = parse_display(name)?;
    let mut connected = Err(DisplayParsingError::Unknown.into());
    for address in display.connect_instruction() {
        connected =
            connected.or_else(|_| DefaultStream::connect(&address).map_err(ConnectError::from));
    }
    let (stream, (family, peer)) = connected?;
    let (scheme, key) = get_auth(family, &peer, display.display).ok().flatten().unwrap_or_default();
    let socket = Socket { stream, deadline: Mutex::default(), is_late: AtomicBool::default() };
    let screen = display.screen.into();
    Ok((RustConnection::connect_to_stream_with_auth_info(socket, screen, scheme, key)?, screen))
}

/// While another client holds a grab, the server answers nobody else.
pub(crate) struct Socket {
    stream: DefaultStream,
    deadline: Mutex<Option<Instant>>,
    is_late: AtomicBool,
}

#[cfg(feature = "capture")]
impl Socket {
    /// From now on, a wait for an answer fails at this time; `None` is never. Gives the time that it replaces.
    pub fn set_deadline(&self, deadline: Option<Instant>) -> Option<Instant> {
        std::mem::replace(&mut lock(&self.deadline), deadline)
    }

    /// Whether a wait has failed, and the server has been silent since.
    pub fn is_late(&self) -> bool {
        self.is_late.load(Relaxed)
    }

    /// Waits for a late server until the deadline, so that requests do not pile up; says whether it is back.
    pub fn catch_up(&self) -> bool {
        !self.is_late() || self.await_answer(Duration::ZERO).is_ok()
    }
}

impl Socket {
    fn await_answer(&self, at_least: Duration) -> io::Result<()> {
        let Some(deadline) = *lock(&self.deadline) else {
            self.is_late.store(false, Relaxed);
            return self.stream.poll(PollMode::Readable);
        };
        let end = deadline.max(Instant::now() + at_least);
        let mut watched =
            libc::pollfd { fd: self.stream.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        loop {
            let left = end.saturating_duration_since(Instant::now());
            let millis = left.as_micros().div_ceil(1000).try_into().unwrap_or(i32::MAX);
            // SAFETY: the list has one entry.
            let is_ready = unsafe { libc::poll(&mut watched, 1, millis) } > 0;
            if is_ready || left.is_zero() {
                self.is_late.store(!is_ready, Relaxed);
                return if is_ready { Ok(()) } else { Err(ErrorKind::TimedOut.into()) };
            }
        }
    }
}

impl Stream for Socket {
    fn poll(&self, mode: PollMode) -> io::Result<()> {
        // A request that was given up half written would garble the next.
        if mode.writable() { self.stream.poll(mode) } else { self.await_answer(PATIENCE) }
    }

    fn read(&self, bytes: &mut [u8], files: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.stream.read(bytes, files)
    }

    /// x11rb's own raises `SIGPIPE` when the server has gone, which ends a C program.
    fn write(&self, bytes: &[u8], files: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        debug_assert!(files.is_empty(), "none of our requests passes a file");
        // SAFETY: the bytes are a slice.
        let sent = unsafe {
            libc::send(
                self.stream.as_raw_fd(),
                bytes.as_ptr().cast(),
                bytes.len(),
                libc::MSG_NOSIGNAL,
            )
        };
        sent.try_into().map_err(|_| io::Error::last_os_error())
    }
}
