//! Each call that feeds, rigs and EGL make, failed in turn.

use std::time::Duration;

use gpuframe::{Feed, Format, Frame, Rig};
use gpuframe_testkit::scripted_cuda;
use gpuframe_testkit::sweep::sweep;

use crate::caller::{noise, turn};
use crate::{RGBA, bgr};

const SOON: Duration = Duration::from_secs(20);

#[test]
fn feeds_and_rigs() {
    let (_turn, Some(device)) = (turn(), scripted_cuda()) else { return };
    let [pinned, ordinary] = [1, 2].map(|seed| noise(140, seed));
    sweep(&device, &["cuMemHostRegister", "cuTexObjectCreate"], |t| {
        let (mut first, left) = t.step(|| Feed::new(&device, 2))?;
        let (second, right) = t.step(|| Feed::new(&device, 2))?;
        t.step(|| unsafe { first.pin(pinned.as_ptr(), pinned.len()) })?;
        t.step(|| first.push(&Frame::from_host(&pinned, RGBA)?, None))?;
        t.step(|| second.push(&Frame::from_host(&ordinary, RGBA)?, None))?;
        let set = Rig::new([left, right], SOON)?.next(SOON)?;
        t.step(|| set.export(None).map(drop))?;
        for (captured, bytes) in set.iter().zip([&pinned, &ordinary]) {
            let frame = captured.as_ref().unwrap().frame();
            assert_eq!(
                t.step(|| frame.to_image(Format::Bgr8)?.frame().to_vec::<u8>())?,
                bgr(bytes)
            );
        }
        Ok(())
    });
}

#[cfg(not(windows))]
#[test]
fn egl_streams() {
    use gpuframe::{LinkOptions, egl};
    let (_turn, Some(device)) = (turn(), scripted_cuda()) else { return };
    let pictures = [1, 2, 3].map(|seed| noise(140, seed));
    let reaching = ["cuEGLStreamConsumerAcquire", "cuEGLStreamProducerReturn", "cuArray3DCreate"];
    sweep(&device, &reaching, |t| {
        let stream = t.step(|| egl::Stream::new(&device, 2))?;
        let mut source = t.step(|| stream.consume(&LinkOptions::new()))?;
        let mut producer = t.step(|| stream.produce(RGBA, 2))?;
        for bytes in &pictures {
            let image = t.step(|| device.upload(&Frame::from_host(bytes, RGBA)?))?;
            // A frame that could not be taken is gone, so the second try presents another.
            let mut is_waiting = false;
            let captured = t.step(|| {
                if !std::mem::take(&mut is_waiting) {
                    assert!(producer.copy_from(&image.frame())?, "a buffer never came back");
                }
                let taken = source.next(SOON);
                is_waiting = taken.as_ref().is_err_and(|it| it.message().contains("Acquire"));
                taken
            })?;
            assert_eq!(&t.step(|| captured.frame().to_vec::<u8>())?, bytes);
        }
        Ok(())
    });
}

#[cfg(not(windows))]
#[test]
fn egl_images() {
    use gpuframe::egl;
    let (_turn, Some(device)) = (turn(), scripted_cuda()) else { return };
    let (bytes, display) = (noise(140, 4), egl::Stream::new(&device, 0).unwrap());
    let memory = crate::caller::RawMemory::new(&[0; 140]);
    // To the stand-in an image is a CUeglFrame: here pitched RGBA, which CUDA calls ABGR.
    let frame = [memory.address, 0, 0, 7 | 5 << 32, 1 | 28 << 32, 1 | 4 << 32, 1 | 0x0E << 32, 1];
    sweep(&device, &["cuGraphicsEGLRegisterImage", "cuGraphicsResourceGetMappedEglFrame"], |t| {
        let image = t.step(|| device.upload(&Frame::from_host(&bytes, RGBA)?))?;
        let mut texture =
            t.step(|| unsafe { egl::link(display.display(), frame.as_ptr() as _) })?;
        t.step(|| texture.copy_from(&image.frame()))?;
        assert_eq!(t.step(|| texture.to_image(Format::Bgr8)?.frame().to_vec::<u8>())?, bgr(&bytes));
        Ok(())
    });
}

#[cfg(not(windows))]
#[test]
fn a_frame_that_does_not_go_back_is_reported() {
    use gpuframe_testkit::stand_in::{self, status};
    let (_turn, Some(device)) = (turn(), scripted_cuda()) else { return };
    let stream = gpuframe::egl::Stream::new(&device, 2).unwrap();
    let mut source = stream.consume(&gpuframe::LinkOptions::new()).unwrap();
    let mut producer = stream.produce(RGBA, 2).unwrap();
    assert!(producer.write(|_| Ok(())).unwrap() && producer.write(|_| Ok(())).unwrap());
    stand_in::fail("cuEGLStreamConsumerReleaseFrame", status::INVALID_VALUE, 0, 1);
    drop(source.next(SOON).unwrap());
    assert!(source.next(SOON).unwrap_err().message().contains("ReleaseFrame"));
    drop((source.next(SOON).unwrap(), source));
    assert_eq!(
        stand_in::take_violations(),
        ["cuEGLStreamConsumerDisconnect: frames are still acquired"]
    );
}
