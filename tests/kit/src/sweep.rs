//! Runs some work again and again, failing each of its calls to the stand-in driver in turn.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gpuframe::{Device, Error, ErrorCode, Result};

use crate::raw::current_context;
use crate::stand_in::{self, status};

/// What befalls the one call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// It finds no memory, once.
    OutOfMemory,
    /// It is refused for no stated reason, once.
    Refused,
    /// It and all later calls find the device lost.
    Lost,
}

impl Fault {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::OutOfMemory, Self::Refused, Self::Lost];

    fn status(self) -> (i32, &'static str) {
        match self {
            Self::OutOfMemory => (status::OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"),
            Self::Refused => (status::UNKNOWN, "CUDA_ERROR_UNKNOWN"),
            Self::Lost => (status::ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"),
        }
    }
}

/// One run of the work, in which one call fails.
pub struct Trial {
    fault: Fault,
    errors: RefCell<Vec<Error>>,
}

impl Trial {
    /// Runs a step that can be repeated. After a passing failure it must work at the second try;
    /// on a lost device it must say so again, and the work ends.
    #[track_caller]
    pub fn step<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        let first = match step() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        self.errors.borrow_mut().push(first.clone());
        let second = step();
        match &second {
            Ok(_) => assert!(self.fault != Fault::Lost, "a step worked after {first:?}"),
            Err(error) => assert!(self.fault == Fault::Lost, "{error:?} followed {first:?}"),
        }
        second
    }

    /// Runs `work` with the call after the first `skip` failing, and checks each error that it meets.
    /// Gives that call's name; `None` if the work made no more calls than that.
    ///
    /// # Panics
    /// With what went wrong.
    pub fn run(fault: Fault, skip: u32, work: impl FnOnce(&Self) -> Result<()>) -> Option<String> {
        let (trial, (status, name)) = (Self { fault, errors: RefCell::default() }, fault.status());
        stand_in::fail_nth(skip, status, fault == Fault::Lost);
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&trial)));
        let call = stand_in::recover();
        let at = format!("{fault:?} at call {skip}, {call:?}");
        let ended = outcome.unwrap_or_else(|_| panic!("{at}: the panic above")).err();
        assert!(ended.is_none() || fault == Fault::Lost, "{at}: it ended with {ended:?}");
        for error in trial.errors.take().into_iter().chain(ended) {
            let fits = match fault {
                _ if error.message().starts_with("CUDA did not start") => {
                    error.code() == ErrorCode::Unavailable
                }
                Fault::OutOfMemory => error.code() == ErrorCode::OutOfMemory,
                Fault::Refused => !matches!(error.code(), ErrorCode::DeviceLost),
                Fault::Lost => error.code() == ErrorCode::DeviceLost,
            };
            let is_named = error.to_string() != error.message() && error.message().contains(name);
            assert!(call.is_some() && fits && is_named, "{at}: {error:?}");
        }
        // Nothing can be put in order on a lost device, and a surface is asked for by trying.
        let mut misuses = stand_in::take_violations();
        misuses.retain(|it| !it.contains("SURFACE_LDST"));
        misuses.retain(|it| fault != Fault::Lost || !it.contains("may still be using"));
        assert_eq!(misuses, [""; 0], "{at}");
        let races = stand_in::take_races();
        assert!(
            races == 0 || fault == Fault::Lost,
            "{at}: {races} uses of memory were out of order"
        );
        call
    }
}

/// Fails each call of `work` in each way, and checks that nothing is left behind. `work` checks its own
/// pixels, and drops all that it makes. No other thread may use the driver meanwhile.
///
/// # Panics
/// If it does not reach each of the calls in `reaching`.
pub fn sweep(device: &Device, reaching: &[&str], work: impl Fn(&Trial) -> Result<()>) {
    let settled = || {
        device.trim();
        (stand_in::live(), current_context())
    };
    // What the library keeps for the whole process is made first.
    (0..2).for_each(|_| assert_eq!(Trial::run(Fault::Refused, u32::MAX, &work), None));
    let (before, mut failed) = (settled(), Vec::new());
    for fault in Fault::ALL {
        for skip in 0.. {
            let call = Trial::run(fault, skip, &work);
            assert_eq!(settled(), before, "left by {fault:?} at call {skip}, {call:?}");
            let Some(call) = call else { break };
            failed.push(call);
        }
    }
    for call in reaching {
        assert!(failed.iter().any(|it| it.starts_with(call)), "{call} was never failed");
    }
    println!("{} failures were tried", failed.len());
}
