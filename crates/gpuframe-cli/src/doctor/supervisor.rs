//! Runs one part's workers, and turns a crash or a hang into a line of the report.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::findings::{Finding, Message, Outcome, Table};
use super::report::Report;
use super::worker::{Job, MARK};
use crate::device::DeviceChoice;

const POLL: Duration = Duration::from_millis(5);
/// How long output may still come from a worker that has ended, or a killed one may take to go.
const GRACE: Duration = Duration::from_secs(1);
/// How many of a dead worker's last lines the report shows.
const LAST_LINES: usize = 3;

/// Each new worker has one more step settled, so this ends.
pub fn run(
    mut job: Job,
    choice: DeviceChoice,
    timeout: Duration,
    report: &mut Report,
) -> Result<()> {
    loop {
        let mut worker = Running::start(&job, choice).context("cannot start a process")?;
        let mut open = Vec::new();
        let failure = loop {
            match worker.next(timeout) {
                Some(Message::Begin(step)) => open.push(step),
                Some(Message::End) => job.settled.extend(open.pop()),
                Some(Message::Found(finding)) => report.add(finding),
                Some(Message::Failed(error)) => break error,
                None if open.is_empty() => return Ok(()),
                None => break "a library ended the process".into(),
            }
        };
        let Some(step) = open.pop() else {
            let whole = Table::Routes.step(&job.part, "any");
            report.add(Finding::Tried(whole, Outcome::Failed(failure)));
            return Ok(());
        };
        job.settled.push(step.clone());
        report.add(Finding::Tried(step, Outcome::Failed(failure)));
    }
}

/// A worker, which is killed when this is dropped.
struct Running {
    child: Child,
    /// Of its standard output and its standard error.
    lines: Receiver<String>,
}

impl Running {
    fn start(job: &Job, choice: DeviceChoice) -> Result<Self> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["--device", &choice.to_string(), "doctor", "--worker"]);
        command.env("RUST_BACKTRACE", "0");
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
        let mut child = command.spawn()?;
        let (sender, lines) = mpsc::sync_channel(64);
        std::thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        let job = serde_json::to_string(job)?;
        // A worker that is dead already is noticed as any other is.
        let _ = child.stdin.take().map(|mut input| writeln!(input, "{job}"));
        Ok(Self { child, lines })
    }

    /// `None` if it has ended well. A crash or a hang comes as a failure.
    fn next(&mut self, timeout: Duration) -> Option<Message> {
        let start = Instant::now();
        let mut said = VecDeque::new();
        let mut ended: Option<ExitStatus> = None;
        let fate = loop {
            if start.elapsed() > timeout {
                break format!("it hung for {timeout:?}");
            }
            // Its own children may hold the pipe open, so the end of the output cannot be relied on.
            match self.lines.recv_timeout(if ended.is_some() { GRACE } else { POLL }) {
                Ok(line) => match line.strip_prefix(MARK).map(serde_json::from_str) {
                    Some(Ok(message)) => return Some(message),
                    _ => remember(&mut said, &line),
                },
                Err(silence) => {
                    match ended {
                        Some(status) if status.success() => return None,
                        Some(status) => break format!("it crashed ({status})"),
                        None => ended = self.child.try_wait().ok().flatten(),
                    }
                    if ended.is_none() && silence == RecvTimeoutError::Disconnected {
                        std::thread::sleep(POLL);
                    }
                }
            }
        };
        let said = Vec::from(said).join(" / ");
        Some(Message::Failed(if said.is_empty() { fate } else { format!("{fate}, after: {said}") }))
    }
}

fn remember(said: &mut VecDeque<String>, line: &str) {
    let line = line.trim();
    if !line.is_empty() {
        said.push_back(line.replace(char::is_control, " "));
    }
    if said.len() > LAST_LINES {
        said.pop_front();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        // One that is stuck inside a driver may never go.
        let start = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < GRACE {
            std::thread::sleep(POLL);
        }
    }
}
