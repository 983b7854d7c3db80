//! Recording to video files

use gpuframe::Recorder;
use gpuframe_bindings::Exclusive;

use crate::prelude::*;
use crate::route::gf_route;

/// Writes frames to an MP4 or Matroska file, through NVENC or the CPU. The first frame sets the size, and later
/// ones of another size are letterboxed to it. The file plays up to its last second even if the process is
/// killed or the disk fills.
pub struct gf_recorder(Exclusive<Recorder>);

objects!(gf_recorder(Exclusive<Recorder>));

/// Opens `path`, which is UTF-8 and ends in .mp4 or .mkv, for `rate` frames a second. A file that is there
/// already is replaced when the first frame is written.
#[unsafe(no_mangle)]
pub extern "C" fn gf_recorder_create(
    path: Text,
    rate: f64,
    out: Out<Handle<gf_recorder>>,
) -> gf_status {
    call(|| {
        out.fill(|| {
            let recorder = Recorder::create(path.get("path")?, rate)?;
            Ok(gf_recorder::handle(Exclusive::new("recorder", recorder)))
        })
    })
}

/// Adds a frame. If `time` is NULL it follows the last frame at the recorder's rate. Times are in nanoseconds
/// on any clock: only their differences count.
#[unsafe(no_mangle)]
pub extern "C" fn gf_recorder_write(
    recorder: Handle<gf_recorder>,
    frame: Handle<gf_frame>,
    time: In<u64>,
) -> gf_status {
    call(|| recorder.get()?.lock()?.write(&frame.get()?.read()?.frame(), time.duration()?))
}

/// As `gf_recorder_write`, for the one picture in a tensor, whose layout and normalisation `spec` gives.
#[unsafe(no_mangle)]
pub extern "C" fn gf_recorder_write_tensor(
    recorder: Handle<gf_recorder>,
    tensor: Handle<gf_tensor>,
    spec: In<gf_tensor_spec>,
    time: In<u64>,
) -> gf_status {
    call(|| {
        let mut recorder = recorder.get()?.lock()?;
        recorder.write_tensor(&tensor.get()?.read()?.view(), &spec.options()?, time.duration()?)
    })
}

/// Gets the copies and waits that each frame costs, and which encoder is used. It fails as `GF_NOT_FOUND`
/// before the first frame.
#[unsafe(no_mangle)]
pub extern "C" fn gf_recorder_get_route(
    recorder: Handle<gf_recorder>,
    route: Out<gf_route>,
) -> gf_status {
    call(|| {
        let recorder = recorder.get()?.lock()?;
        let Some(own) = recorder.route() else {
            fail!(NotFound, "the recorder has no route yet; write a frame first");
        };
        route.set(own)
    })
}

/// Completes the file, and fails if it could not all be written. You still release the handle. Releasing it
/// alone completes the file too, but reports nothing.
#[unsafe(no_mangle)]
pub extern "C" fn gf_recorder_finish(recorder: Handle<gf_recorder>) -> gf_status {
    call(|| recorder.get()?.lock()?.into_inner().finish())
}
