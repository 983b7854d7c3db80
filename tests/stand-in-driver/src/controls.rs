//! What tests can order and ask. `gpuframe_testkit::stand_in` documents it.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::ffi::{CStr, CString, c_char};

use crate::entry::exports;
use crate::ledger;

struct Order {
    status: i32,
    skip: u32,
    times: u32,
}

#[derive(Default)]
struct Thread {
    orders: HashMap<&'static str, Order>,
    violations: VecDeque<String>,
    /// The violation that the caller is reading.
    lent: Option<CString>,
    accepts_plain_d3d9: bool,
    foreign_adapter: bool,
    odd_arrays: bool,
    refuses_surface_flag: bool,
    integrated: bool,
    ignores_waits: bool,
}

thread_local! {
    static THREAD: RefCell<Thread> = RefCell::default();
}

/// The status that this call has been ordered to fail with.
pub fn ordered_failure(call: &str) -> Option<i32> {
    THREAD.with_borrow_mut(|thread| {
        let order = thread.orders.get_mut(call)?;
        if order.skip > 0 {
            order.skip -= 1;
            return None;
        }
        order.times = order.times.checked_sub(1)?;
        Some(order.status)
    })
}

pub fn record(violation: String) {
    THREAD.with_borrow_mut(|thread| thread.violations.push_back(violation));
}

pub fn accepts_plain_d3d9() -> bool {
    THREAD.with_borrow(|thread| thread.accepts_plain_d3d9)
}

pub fn adapter_is_foreign() -> bool {
    THREAD.with_borrow(|thread| thread.foreign_adapter)
}

pub fn arrays_are_odd() -> bool {
    THREAD.with_borrow(|thread| thread.odd_arrays)
}

pub fn refuses_surface_flag() -> bool {
    THREAD.with_borrow(|thread| thread.refuses_surface_flag)
}

pub fn waits_are_ignored() -> bool {
    THREAD.with_borrow(|thread| thread.ignores_waits)
}

pub fn gpu_is_integrated() -> bool {
    THREAD.with_borrow(|thread| thread.integrated)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn standInFail(
    call: *const c_char,
    status: i32,
    skip: u32,
    times: u32,
) -> bool {
    let call = CStr::from_ptr(call).to_string_lossy();
    let matches = |name: &&str| name.trim_end_matches("_v2") == call.trim_end_matches("_v2");
    let Some(name) = exports::NAMES.iter().copied().find(matches) else { return false };
    THREAD.with_borrow_mut(|thread| thread.orders.insert(name, Order { status, skip, times }));
    true
}

#[unsafe(no_mangle)]
extern "system" fn standInLive(this_thread: bool) -> ledger::Live {
    ledger::live(this_thread)
}

#[unsafe(no_mangle)]
extern "system" fn standInNextViolation() -> *const c_char {
    THREAD.with_borrow_mut(|thread| {
        thread.lent = thread.violations.pop_front().and_then(|words| CString::new(words).ok());
        thread.lent.as_deref().map_or(std::ptr::null(), CStr::as_ptr)
    })
}

#[unsafe(no_mangle)]
extern "system" fn standInAcceptPlainD3d9(accept: bool) {
    THREAD.with_borrow_mut(|thread| thread.accepts_plain_d3d9 = accept);
}

#[unsafe(no_mangle)]
extern "system" fn standInForeignAdapter(foreign: bool) {
    THREAD.with_borrow_mut(|thread| thread.foreign_adapter = foreign);
}

#[unsafe(no_mangle)]
extern "system" fn standInOddArrays(odd: bool) {
    THREAD.with_borrow_mut(|thread| thread.odd_arrays = odd);
}

#[unsafe(no_mangle)]
extern "system" fn standInRefuseSurfaceFlag(refuse: bool) {
    THREAD.with_borrow_mut(|thread| thread.refuses_surface_flag = refuse);
}

#[unsafe(no_mangle)]
extern "system" fn standInIntegrated(integrated: bool) {
    THREAD.with_borrow_mut(|thread| thread.integrated = integrated);
}

#[unsafe(no_mangle)]
extern "system" fn standInIgnoreWaits(ignore: bool) {
    THREAD.with_borrow_mut(|thread| thread.ignores_waits = ignore);
}

#[unsafe(no_mangle)]
extern "system" fn standInTakeRaces() -> u32 {
    crate::host::order::take_races()
}

#[cfg(windows)]
#[unsafe(no_mangle)]
extern "system" fn DllMain(_module: usize, reason: u32, _reserved: usize) -> i32 {
    const PROCESS_DETACH: u32 = 0;
    if reason == PROCESS_DETACH {
        ledger::report_leaks();
    }
    1
}
