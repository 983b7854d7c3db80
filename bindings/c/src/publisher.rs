//! Frames for other processes

use gpuframe::Publisher;
use gpuframe_bindings::{Exclusive, time_of};

use crate::prelude::*;
use crate::route::gf_route;

/// Gives frames to other processes of the same user, which each open the source "shared:NAME". Each frame is
/// copied once, on its own device, into memory that the readers map. The first frame sets that device. Writing
/// waits neither for a reader nor for the GPU.
pub struct gf_publisher(Exclusive<Publisher>);

objects!(gf_publisher(Exclusive<Publisher>));

/// Takes `name`, which is any UTF-8 text of up to 80 bytes. It fails as `GF_BUSY` while another publisher has it.
#[unsafe(no_mangle)]
pub extern "C" fn gf_publisher_create(name: Text, out: Out<Handle<gf_publisher>>) -> gf_status {
    call(|| {
        out.fill(|| {
            let publisher = Publisher::create(name.get("name")?)?;
            Ok(gf_publisher::handle(Exclusive::new("publisher", publisher)))
        })
    })
}

/// Publishes a frame with its format, colour and orientation. Readers get `time`, in nanoseconds, as its
/// timestamp. If that is NULL, a source's frame keeps its own timestamp, and any other is stamped now.
#[unsafe(no_mangle)]
pub extern "C" fn gf_publisher_write(
    publisher: Handle<gf_publisher>,
    frame: Handle<gf_frame>,
    time: In<u64>,
) -> gf_status {
    call(|| {
        let frame = frame.get()?;
        let time = time_of(&frame, time.duration()?);
        publisher.get()?.lock()?.write(&frame.read()?.frame(), time)
    })
}

/// As `gf_publisher_write`, for the one picture in a tensor, whose layout and normalisation `spec` gives.
/// Readers get it as `GF_FORMAT_RGB8`.
#[unsafe(no_mangle)]
pub extern "C" fn gf_publisher_write_tensor(
    publisher: Handle<gf_publisher>,
    tensor: Handle<gf_tensor>,
    spec: In<gf_tensor_spec>,
    time: In<u64>,
) -> gf_status {
    call(|| {
        let mut publisher = publisher.get()?.lock()?;
        publisher.write_tensor(&tensor.get()?.read()?.view(), &spec.options()?, time.duration()?)
    })
}

/// Gets the number of readers that are connected now.
#[unsafe(no_mangle)]
pub extern "C" fn gf_publisher_get_readers(
    publisher: Handle<gf_publisher>,
    out: Out<usize>,
) -> gf_status {
    call(|| out.fill(|| Ok(publisher.get()?.lock()?.readers())))
}

/// Gets the copies that each frame costs in this process. It fails as `GF_NOT_FOUND` before the first frame.
#[unsafe(no_mangle)]
pub extern "C" fn gf_publisher_get_route(
    publisher: Handle<gf_publisher>,
    route: Out<gf_route>,
) -> gf_status {
    call(|| {
        let publisher = publisher.get()?.lock()?;
        let Some(own) = publisher.route() else {
            fail!(NotFound, "the publisher has no route yet; write a frame first");
        };
        route.set(own)
    })
}

/// Says that there are no more frames, and frees the name. Each reader gets `GF_END_OF_STREAM` after its last
/// frame. You still release the handle. Releasing it alone gives the readers `GF_DISCONNECTED`.
#[unsafe(no_mangle)]
pub extern "C" fn gf_publisher_finish(publisher: Handle<gf_publisher>) -> gf_status {
    call(|| publisher.get()?.lock()?.into_inner().finish())
}
