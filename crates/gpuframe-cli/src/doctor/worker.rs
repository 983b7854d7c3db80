//! A process that checks one part. Its job comes on standard input, and its messages go to standard output.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Barrier;
use std::time::Duration;

use anyhow::{Context, Result};
use gpuframe::{Device, ErrorCode};
use serde::{Deserialize, Serialize};

use super::findings::{Finding, Message, Outcome, Step, Table};
use super::parts::Part;
use super::system;
use crate::api::Absent;
use crate::device::DeviceChoice;

/// What a message's line starts with. Drivers print lines of their own.
pub const MARK: &str = "gpuframe doctor: ";
/// How often a worker checks that the command is still running.
const PULSE: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub part: String,
    devices: Vec<String>,
    /// The command removes it, whatever becomes of the worker.
    folder: PathBuf,
    /// The steps that an earlier worker finished or died in.
    pub settled: Vec<Step>,
}

impl Job {
    pub fn new(part: Part, devices: Vec<String>, folder: &Path) -> Self {
        Self { part: part.to_string(), devices, folder: folder.into(), settled: Vec::new() }
    }
}

pub fn run(choice: DeviceChoice) -> Result<()> {
    system::crash_quietly();
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line).context("--worker is for doctor's own use")?;
    let part: Part = job.part.parse().map_err(anyhow::Error::msg)?;
    end_with_the_command();
    part.check(&Worker(job), choice);
    Ok(())
}

/// Ends this worker when the command has ended, which shows as a failed write of an empty line. Waiting for
/// the end of standard input would be simpler, but on Windows that blocks any library that examines it.
fn end_with_the_command() {
    static STARTED: Barrier = Barrier::new(2);
    std::thread::spawn(|| {
        STARTED.wait();
        while io::stdout().write_all(b"\n").is_ok() {
            std::thread::sleep(PULSE);
        }
        system::end_at_once();
    });
    // A thread cannot start while another is stuck loading a library.
    STARTED.wait();
}

pub struct Worker(Job);

impl Worker {
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    pub fn found(&self, finding: Finding) {
        send(&Message::Found(finding));
    }

    /// Runs a step unless it is settled. If it fails, a new worker does the rest.
    pub fn step(&self, step: &Step, work: impl FnOnce() -> Result<()>) {
        if self.0.settled.contains(step) {
            return;
        }
        send(&Message::Begin(step.clone()));
        if let Err(error) = work() {
            send(&Message::Failed(format!("{error:#}")));
            std::process::exit(1);
        }
        send(&Message::End);
    }

    /// A step with a line of its own in the report, unless it gives `None`.
    pub fn check<T: Into<Option<Outcome>>>(&self, step: Step, work: impl FnOnce() -> Result<T>) {
        self.step(&step, || {
            let outcome = match work() {
                Ok(outcome) => outcome.into(),
                Err(error) => Some(Outcome::Absent(absence(step.table, &error).ok_or(error)?)),
            };
            if let Some(outcome) = outcome {
                self.found(Finding::Tried(step.clone(), outcome));
            }
            Ok(())
        });
    }

    pub fn on_each_device(&self, table: Table, work: impl FnMut(&Device) -> Result<()>) {
        self.on(&self.0.devices, table, work);
    }

    /// On a GPU, if there is one.
    pub fn on_one_device(&self, table: Table, work: impl FnMut(&Device) -> Result<()>) {
        let devices = &self.0.devices;
        let first_gpu = devices.get(1..2);
        self.on(first_gpu.unwrap_or(devices), table, work);
    }

    fn on(&self, devices: &[String], table: Table, mut work: impl FnMut(&Device) -> Result<()>) {
        for device in devices {
            // No check has this name, since a settled step is skipped with all that is inside it.
            let step = table.step(format!("{} setup", self.0.part), device);
            self.step(&step, || work(&device.parse()?));
        }
    }
}

/// Why a check could not be made, if that is no fault.
fn absence(table: Table, error: &anyhow::Error) -> Option<String> {
    use ErrorCode::*;
    if let Some(Absent(reason)) = error.downcast_ref() {
        return Some(reason.clone());
    }
    let own = error.downcast_ref::<gpuframe::Error>().filter(|_| table == Table::Sources)?;
    let is_absent =
        matches!(own.code(), Unavailable | Unsupported | NotFound | Denied | Busy | Timeout);
    is_absent.then(|| own.message().into())
}

fn send(message: &Message) {
    let json = serde_json::to_string(message).expect("a message is plain data");
    // In one write, and on a new line even if a driver has left one open.
    if io::stdout().write_all(format!("\n{MARK}{json}\n").as_bytes()).is_err() {
        std::process::exit(1);
    }
}
