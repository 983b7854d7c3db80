//! A Direct3D 11 scene, changed in its back buffer by CUDA, with a UI then drawn on top.
//!
//! `cargo run --example d3d11_edit_back_buffer`; add `-- cpu` on a machine with no NVIDIA GPU.

#[cfg(windows)]
mod support;

gpuframe::prefer_nvidia_gpu!();

#[cfg(windows)]
fn main() -> support::Result {
    use gpuframe::{LinkOptions, d3d11, ops};
    use support::rgb_at;
    use windows::core::Interface;

    const BUTTON: support::Rgb = [200, 30, 60];
    let device = support::device()?;
    let renderer = support::d3d11::Renderer::new(&device)?;
    let (swap_chain, back_buffer) = renderer.swap_chain()?;

    // A swap chain's link follows its back buffer, and never blocks `ResizeBuffers`.
    let options = LinkOptions::new().device(&device);
    // SAFETY: it is an `IDXGISwapChain`, and nothing else uses it while it is handed over.
    let mut screen = unsafe { d3d11::link_with(swap_chain.as_raw(), &options)? };
    println!("{}", screen.route());

    for _ in 0..3 {
        renderer.draw_scene(&back_buffer)?;
        screen.edit(ops::otsu)?;
        // The pipeline is as the scene left it, so the UI binds nothing again.
        renderer.draw([100, 100, 300, 40], BUTTON);

        // Only this check reads the frame back.
        let shown = renderer.read(&back_buffer)?;
        assert_eq!(rgb_at(&shown, 50, 50), [255; 3]);
        assert_eq!(rgb_at(&shown, 900, 600), [0; 3]);
        assert_eq!(rgb_at(&shown, 150, 120), BUTTON);

        support::d3d11::present(&swap_chain)?;
    }
    println!("the scene is black and white, and the UI kept its colour");
    Ok(())
}

#[cfg(not(windows))]
fn main() -> Result<(), &'static str> {
    Err("this example needs Windows; on Linux, see gl_to_tensor")
}
