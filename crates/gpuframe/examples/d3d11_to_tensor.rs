//! A Direct3D 11 texture to a pitched BGR image, as a `cv::cuda::GpuMat` is, and to a model's input.
//!
//! `cargo run --example d3d11_to_tensor`; add `-- cpu` on a machine with no NVIDIA GPU.

#[cfg(windows)]
mod support;

gpuframe::prefer_nvidia_gpu!();

#[cfg(windows)]
fn main() -> support::Result {
    use gpuframe::{Format, LinkOptions, TensorSpec, d3d11};
    use support::{NAVY, ORANGE, rgb_at};
    use windows::core::Interface;

    let device = support::device()?;
    let renderer = support::d3d11::Renderer::new(&device)?;
    let target = renderer.target()?;

    // SAFETY: it is an `ID3D11Texture2D`, and nothing else uses it while it is handed over.
    let mut texture =
        unsafe { d3d11::link_with(target.as_raw(), &LinkOptions::new().device(&device))? };
    println!("{}", texture.route());

    // The rest is each frame's work.
    renderer.draw_scene(&target)?;
    let image = texture.to_image(Format::Bgr8)?;
    let input = texture.to_tensor(&TensorSpec::letterbox(640, 640).f16())?;

    // Queue your work on the pointer before the export is dropped.
    let export = image.frame().export(None)?;
    let (pointer, pitch) = (export.ptr::<u8>()?, export.pitch()?);
    println!("GpuMat({}, {}, CV_8UC3, {pointer:p}, {pitch})", image.height(), image.width());
    drop(export);
    println!("{input:?}, with the picture in {}", input.transforms()[0].content());

    let bytes = image.frame().to_vec::<u8>()?;
    assert_eq!([rgb_at(&bytes, 199, 199), rgb_at(&bytes, 200, 200)], [ORANGE, NAVY]);
    // The red plane comes first, and the square lies under 140 rows of padding.
    let red = input.to_f32_vec()?;
    assert_eq!([139, 140].map(|row| (red[row * 640] * 255.0).round()), [114.0, 255.0]);
    Ok(())
}

#[cfg(not(windows))]
fn main() -> Result<(), &'static str> {
    Err("this example needs Windows; on Linux, see gl_to_tensor")
}
