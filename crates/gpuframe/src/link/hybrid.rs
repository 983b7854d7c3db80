//! Laptops that have an integrated GPU beside NVIDIA's.

/// Has a hybrid Windows laptop start this program on its NVIDIA GPU, and not on the integrated one.
///
/// Write it once, outside any function, in the program itself: the driver does not look in libraries.
/// It exports `NvOptimusEnablement`, and on other systems does nothing.
///
/// ```
/// gpuframe::prefer_nvidia_gpu!();
///
/// fn main() {}
/// ```
#[macro_export]
macro_rules! prefer_nvidia_gpu {
    () => {
        // Rust exports nothing from a program, so the linker is told directly.
        #[cfg(windows)]
        ::core::arch::global_asm!(
            ".pushsection .rdata, \"dr\"",
            ".globl NvOptimusEnablement",
            ".p2align 2",
            "NvOptimusEnablement: .long 1",
            ".popsection",
            ".pushsection .drectve, \"yn\"",
            ".ascii \" -export:NvOptimusEnablement,data\"",
            ".popsection",
        );
    };
}
