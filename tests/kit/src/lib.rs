//! What gpuframe's test suites share.

#[cfg(doctest)]
mod misuse;
pub mod raw;
pub mod screen;
pub mod stand_in;
pub mod sweep;

use std::fmt::Display;
use std::io::Write;

use gpuframe::{DType, Device, Format, Kernel};

/// The formats of IDs, which have tests of their own.
pub const ID_FORMATS: [Format; 4] = [Format::R32u, Format::R32i, Format::Rgba32u, Format::Rgba32i];

/// The formats of colours that can be written as well as read.
pub const FORMATS: &[Format] = {
    const KEPT: ([Format; Format::ALL.len()], usize) = {
        let (mut kept, mut count, mut at) = ([Format::Gray8; Format::ALL.len()], 0, 0);
        while at < Format::ALL.len() {
            kept[count] = Format::ALL[at];
            let holds_ids = matches!(kept[count].dtype(), Some(DType::U32 | DType::I32));
            let is_only_read = kept[count].is_bayer() || kept[count].is_packed();
            let lacks_blue =
                matches!(kept[count], Format::Rg8 | Format::Rg16 | Format::Rg16f | Format::Rg32f);
            count += !(is_only_read || holds_ids || lacks_blue) as usize;
            at += 1;
        }
        (kept, count)
    };
    KEPT.0.split_at(KEPT.1).0
};

/// Gives what a test needs, or says why the test is skipped.
///
/// # Panics
/// If it is missing and `GPUFRAME_REQUIRE`, a list such as `cuda,gl`, names it; or if that list has a name
/// that is not in `needs.txt`, since a misspelt one would require nothing.
pub fn need<T, E: Display>(what: &str, found: Result<T, E>) -> Option<T> {
    let list = std::env::var("GPUFRAME_REQUIRE").unwrap_or_default().to_lowercase();
    let names: Vec<_> = list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    for &name in &names {
        let mut known =
            include_str!("../needs.txt").lines().flat_map(|line| line.split(' ').next());
        assert!(
            known.any(|it| it == name),
            "GPUFRAME_REQUIRE names {name}, which is not in needs.txt"
        );
    }
    let required = names.contains(&what);
    found
        .inspect_err(|reason| {
            assert!(!required, "GPUFRAME_REQUIRE names {what}, but: {reason}");
            // Not `eprintln`, which the test runner would hide.
            let test = std::thread::current().name().unwrap_or("a test").to_owned();
            let line = format!("skipped {test} on {what}: {reason}\n");
            let _ = std::io::stderr().write_all(line.as_bytes());
        })
        .ok()
}

/// The first GPU, or a skip.
pub fn cuda() -> Option<Device> {
    need("cuda", Device::cuda(0))
}

/// The first GPU if it is a real one, or a skip.
pub fn real_cuda() -> Option<Device> {
    let found = (!stand_in::present()).then_some(());
    cuda().filter(|_| need("real-gpu", found.ok_or("the driver is the stand-in")).is_some())
}

/// The first GPU if it is the stand-in driver's, or a skip.
pub fn scripted_cuda() -> Option<Device> {
    let found = stand_in::present().then_some(());
    cuda().filter(|_| need("stand-in", found.ok_or("the driver is NVIDIA's")).is_some())
}

/// Skips unless CUDA source can be compiled.
pub fn nvrtc() -> Option<()> {
    static FOUND: std::sync::OnceLock<gpuframe::Result<String>> = std::sync::OnceLock::new();
    let found = FOUND.get_or_init(|| Kernel::compile_ptx("float4 f(float4 c) { return c; }", "f"));
    need("nvrtc", found.as_ref()).map(drop)
}

/// How many frames the long runs take: `GPUFRAME_SOAK`, or a few. A hundredth as many links are made.
pub fn soak_frames() -> u32 {
    std::env::var("GPUFRAME_SOAK").map_or(1200, |text| text.parse().expect("a number"))
}

/// The CPU, and the first GPU unless it is skipped. Where the stand-in poses as Mesa, the CPU would only
/// repeat the run without it, and is left out.
pub fn devices() -> Vec<Device> {
    (!stand_in::poses_as_mesa()).then(Device::cpu).into_iter().chain(cuda()).collect()
}
