//! A Direct3D 9 surface's pixels in CUDA, with no lock and no copy through the CPU.
//!
//! `cargo run --example d3d9_surface_to_cuda`; add `-- cpu` on a machine with no NVIDIA GPU.

#[cfg(windows)]
mod support;

gpuframe::prefer_nvidia_gpu!();

#[cfg(windows)]
fn main() -> support::Result {
    use gpuframe::{Format, LinkOptions, d3d9};
    use support::{NAVY, ORANGE, rgb_at};
    use windows::core::Interface;

    let options = LinkOptions::new().device(&support::device()?);
    let rendered = support::d3d9::rendered_surface()?;

    // SAFETY: it is an `IDirect3DSurface9`, and only this thread uses its device.
    let mut surface = unsafe { d3d9::link_with(rendered.as_raw(), &options)? };
    println!("{}", surface.route());

    // `LockRect` gives a host pointer, which no kernel can use. This is a device pointer.
    let image = surface.to_image(Format::Bgra8)?;
    let export = image.frame().export(None)?;
    let (pointer, pitch) = (export.ptr::<u8>()?, export.pitch()?);
    println!("{image:?} is at {pointer:p}, with rows {pitch} bytes apart");
    // Launch your kernel here, before the export is dropped.
    drop(export);

    let bytes = image.frame().to_vec::<u8>()?;
    assert_eq!([rgb_at(&bytes, 199, 199), rgb_at(&bytes, 200, 200)], [ORANGE, NAVY]);
    Ok(())
}

#[cfg(not(windows))]
fn main() -> Result<(), &'static str> {
    Err("this example needs Windows; on Linux, see gl_to_tensor")
}
