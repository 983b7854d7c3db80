//! Each call that images, tensors, operations and kernels make, failed in turn.

use gpuframe::{
    Channels, Convert, DType, Filter, Format, Frame, Grid, Image, Layout, Stream, Tensor,
    TensorSpec, ops,
};
use gpuframe_testkit::scripted_cuda;
use gpuframe_testkit::sweep::sweep;

use crate::caller::{RawMemory, RawStream, noise, turn};
use crate::{RGBA, bgr, kernel};

#[test]
fn uploads_conversions_and_downloads() {
    let (_turn, Some(device)) = (turn(), scripted_cuda()) else { return };
    let bytes = noise(140, 1);
    let spec = TensorSpec::new().channels(Channels::Bgr).layout(Layout::Hwc).dtype(DType::U8);
    let reaching = ["cuMemAlloc", "cuMemHostAlloc", "cuStreamCreate", "cuLaunchKernel"];
    sweep(&device, &reaching, |t| {
        let side = t.step(|| Stream::new(&device))?;
        let image = t.step(|| device.upload(&Frame::from_host(&bytes, RGBA)?))?;
        let swapped = t.step(|| image.frame().on(&side)?.to_image(Format::Bgr8))?;
        assert_eq!(t.step(|| swapped.frame().to_vec::<u8>())?, bgr(&bytes));
        // A batch of more than a few has its list on the device, and a wide filter its tables.
        let convert = Convert::new(spec.clone().filter(Filter::Bicubic))?.on(&side);
        let batch = t.step(|| convert.run(&[image.frame(); 20]))?;
        assert_eq!(t.step(|| batch.to_vec::<u8>())?, bgr(&bytes).repeat(20));
        Ok(())
    });
}

#[test]
fn tensors_exports_and_the_way_back() {
    let (_turn, Some(device)) = (turn(), scripted_cuda()) else { return };
    let (bytes, consumer) = (noise(140, 2), RawStream::new());
    let spec = TensorSpec::new().channels(Channels::Rgba).layout(Layout::Hwc).dtype(DType::U8);
    let theirs = RawMemory::new(&bytes);
    sweep(&device, &["cuMemsetD8Async", "cuStreamGetCtx", "cuPointerGetAttributes"], |t| {
        let stream = t.step(|| unsafe { Stream::from_raw(&device, consumer.0) })?;
        let tensor = t.step(|| Tensor::from_slice(&device, DType::U8, &[1, 5, 7, 4], &bytes))?;
        let mut image = t.step(|| Image::new(&device, RGBA))?;
        t.step(|| tensor.export(&stream).map(drop))?;
        t.step(|| Convert::new(spec.clone())?.run_back(&tensor.view(), &mut image.frame_mut()))?;
        t.step(|| image.frame().export(None).map(drop))?;
        assert_eq!(t.step(|| image.frame().to_vec::<u8>())?, bytes);
        let borrowed = t.step(|| unsafe { Frame::from_device(&stream, theirs.address, RGBA) })?;
        assert_eq!(
            t.step(|| borrowed.to_image(Format::Bgr8)?.frame().to_vec::<u8>())?,
            bgr(&bytes)
        );
        Ok(())
    });
}

#[test]
fn operations() {
    let (_turn, Some(device)) = (turn(), scripted_cuda()) else { return };
    let bytes = noise(140, 3);
    let edited = |device: &gpuframe::Device| {
        let mut image = device.upload(&Frame::from_host(&bytes, RGBA)?)?;
        ops::blur(&mut image.frame_mut(), 0.8)?;
        ops::sobel(&mut image.frame_mut())?;
        ops::otsu(&mut image.frame_mut())?;
        Ok((ops::histogram(&image.frame())?, image.frame().to_vec::<u8>()?))
    };
    let wanted = edited(&device).unwrap().1;
    sweep(&device, &["cuLaunchKernel"], |t| {
        assert_eq!(t.step(|| edited(&device))?.1, wanted);
        Ok(())
    });
}

#[test]
fn the_callers_kernels() {
    let (_turn, Some(device)) = (turn(), scripted_cuda()) else { return };
    sweep(&device, &["cuModuleLoadDataEx", "cuModuleGetFunction", "cuLaunchKernel"], |t| {
        let kernel = t.step(|| kernel(&device, "innocent"))?;
        t.step(|| unsafe { kernel.launch_with(Grid::new([1; 3], [1; 3]), &[]) })?;
        t.step(|| device.stream().synchronize())
    });
}
