//! A screen, as a source: whichever API can capture it now, chosen again whenever Windows takes it away.

use std::time::{Duration, Instant};

use windows::Win32::Graphics::Dxgi::IDXGIOutputDuplication;

use super::duplication::Duplication;
use super::mirror::Setting;
use super::screenshot::Screenshot;
use super::session::{Session, Subject};
use crate::error::error;
use crate::source::clock::Deadline;
use crate::source::{Backend, Captured, Pick, Source, SourceOptions};
use crate::{Device, ErrorCode, Result, Route};

/// Between tries to get a lost screen back.
const RETRY: Duration = Duration::from_millis(50);

/// The system's side.
pub(super) trait Output: Send + 'static {
    type Subject: Subject;

    /// Finds the screen as it is now. If it is not on the device's adapter, gives the name of its own.
    fn find(&mut self, device: &Device) -> Result<Option<String>>;
    fn duplicate(&mut self) -> Result<IDXGIOutputDuplication>;
    /// For Windows.Graphics.Capture.
    fn subject(&mut self, device: &Device, options: &SourceOptions) -> Result<Self::Subject>;
    fn setting(&mut self) -> Setting;
    fn screenshot(&mut self) -> Result<Screenshot>;
}

enum Capture<S: Subject> {
    Duplication(Box<Duplication>),
    Session(Box<Session<S>>),
}

impl<S: Subject> Capture<S> {
    fn choose(
        output: &mut impl Output<Subject = S>,
        device: &Device,
        options: &SourceOptions,
    ) -> Result<Self> {
        // Only the adapter that drives a screen can duplicate it; the other API crosses adapters itself.
        let reason = match output.find(device)? {
            Some(adapter) => format!("the screen is on {adapter}, from which Windows copies it"),
            None => match Duplication::start(output, device, options) {
                Err(error) if error.code() == ErrorCode::Unsupported => {
                    "this screen cannot be duplicated".into()
                }
                started => return Ok(Self::Duplication(Box::new(started?))),
            },
        };
        let session =
            Session::start(output.subject(device, options)?, device, options, vec![reason])?;
        Ok(Self::Session(Box::new(session)))
    }

    fn route(&self) -> &Route {
        match self {
            Self::Duplication(duplication) => &duplication.mirror.route,
            Self::Session(session) => session.route(),
        }
    }
}

struct Screen<O: Output> {
    /// Or why there is none just now.
    capture: Result<Capture<O::Subject>>,
    output: O,
    options: SourceOptions,
    /// That of the last capture, for while there is none.
    last_route: Route,
    tried: Option<Instant>,
}

pub(super) fn start(
    mut output: impl Output,
    device: &Device,
    options: &SourceOptions,
) -> Result<Source> {
    let capture = Capture::choose(&mut output, device, options)?;
    let last_route = capture.route().clone();
    Ok(Source::new(Screen {
        capture: Ok(capture),
        output,
        options: options.clone(),
        last_route,
        tried: None,
    }))
}

impl<O: Output> Backend for Screen<O> {
    fn take(&mut self, pick: Pick, deadline: Deadline) -> Result<Option<Captured>> {
        loop {
            if self.capture.is_err() && self.tried.is_none_or(|at| at.elapsed() >= RETRY) {
                self.capture =
                    Capture::choose(&mut self.output, &self.last_route.device, &self.options);
                self.tried = Some(Instant::now());
                if let Ok(capture) = &self.capture {
                    log::info!("the screen is back, from {}", capture.route());
                }
            }
            let taken = match &mut self.capture {
                Ok(Capture::Duplication(duplication)) => {
                    duplication.take(&mut self.output, deadline)
                }
                Ok(Capture::Session(session)) => session.take(pick, deadline),
                Err(_) if deadline.pause(RETRY / 10) => continue,
                Err(error) => return Err(error.clone()),
            };
            let loss = match taken {
                Err(error)
                    if matches!(error.code(), ErrorCode::Disconnected | ErrorCode::DeviceLost) =>
                {
                    error
                }
                taken => return taken,
            };
            log::warn!("the screen was lost, and will be opened again: {}", loss.message());
            self.last_route = self.route().clone();
            // The old one goes first: a process may have only one duplication of a screen.
            self.capture = Err(error!(
                Timeout,
                "Windows took the screen away ({}), and has not given it back; try again",
                loss.message()
            ));
            // A Direct3D device can be made again, but CUDA's context cannot.
            if loss.code() == ErrorCode::DeviceLost {
                self.last_route.device.stream().synchronize()?;
            }
        }
    }

    fn is_current(&self) -> bool {
        match &self.capture {
            Ok(Capture::Duplication(duplication)) => duplication.mirror.is_filled(),
            Ok(Capture::Session(session)) => session.is_current(),
            Err(_) => false,
        }
    }

    fn route(&self) -> &Route {
        self.capture.as_ref().map_or(&self.last_route, Capture::route)
    }
}
