//! The caller's side: streams and memory made with the driver alone.

use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gpuframe::{Device, Stream};
use gpuframe_testkit::raw::Primary;
use gpuframe_testkit::{cu, cu_status, stand_in};

/// It fails its test if the stand-in has seen a race meanwhile.
pub struct Turn(#[allow(dead_code, reason = "it is only held")] MutexGuard<'static, ()>);

impl Drop for Turn {
    fn drop(&mut self) {
        let races = stand_in::take_races();
        assert!(races == 0 || std::thread::panicking(), "{races} uses of memory were out of order");
    }
}

/// Stalls, pools and counters are the whole process's, so these tests take turns.
pub fn turn() -> Turn {
    static TURN: Mutex<()> = Mutex::new(());
    Turn(TURN.lock().unwrap_or_else(PoisonError::into_inner))
}

pub fn noise(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub struct RawStream(pub *mut c_void);

impl RawStream {
    pub fn new() -> Self {
        let (_context, mut stream) = (Primary::enter(), std::ptr::null_mut());
        unsafe { cu!(cuStreamCreate(&raw mut stream, 1)) };
        Self(stream)
    }

    pub fn borrow(&self, device: &Device) -> Stream {
        unsafe { Stream::from_raw(device, self.0) }.unwrap()
    }
}

impl Drop for RawStream {
    fn drop(&mut self) {
        let _context = Primary::enter();
        unsafe { cu!(cuStreamDestroy_v2(self.0)) };
    }
}

pub fn is_busy(stream: *mut c_void) -> bool {
    let _context = Primary::enter();
    unsafe { cu_status!(cuStreamQuery(stream)) == 600 }
}

pub struct RawMemory {
    pub address: u64,
    len: usize,
}

impl RawMemory {
    pub fn new(bytes: &[u8]) -> Self {
        let (_context, mut address) = (Primary::enter(), 0u64);
        unsafe {
            cu!(cuMemAlloc_v2(&raw mut address, bytes.len()));
            cu!(cuMemcpyHtoD_v2(address, bytes.as_ptr(), bytes.len()));
            cu!(cuCtxSynchronize());
        }
        Self { address, len: bytes.len() }
    }

    /// Queues a copy of `len` bytes at `from` to `offset` here: a consumer's work.
    pub fn take(&self, offset: usize, from: *mut u8, len: usize, stream: *mut c_void) {
        let _context = Primary::enter();
        unsafe { cu!(cuMemcpyDtoDAsync_v2(self.address + offset as u64, from, len, stream)) };
    }

    pub fn fill(&self, value: u8, stream: *mut c_void) {
        let _context = Primary::enter();
        unsafe { cu!(cuMemsetD8Async(self.address, value, self.len, stream)) };
    }

    pub fn read(&self) -> Vec<u8> {
        let (_context, mut bytes) = (Primary::enter(), vec![0u8; self.len]);
        unsafe {
            cu!(cuCtxSynchronize());
            cu!(cuMemcpyDtoH_v2(bytes.as_mut_ptr(), self.address, self.len));
        }
        bytes
    }
}

impl Drop for RawMemory {
    fn drop(&mut self) {
        let _context = Primary::enter();
        unsafe { cu!(cuMemFree_v2(self.address)) };
    }
}
