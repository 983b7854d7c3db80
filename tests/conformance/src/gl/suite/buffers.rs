//! What only OpenGL's buffers do: get new storage, be mapped, and be deleted.

use crate::fixture::assert_fails;
use crate::gl::buffers::Storage;
use crate::suite::buffers::{BufferRig, SIZE, noise, snapshot};
use glow::*;
use gpuframe::{DType, ErrorCode, gl};

use super::Fixture;
use crate::gl::contexts::Platform;

fn respecify<P: Platform>(b: &Fixture<P>, buffer: Buffer, bytes: &[u8]) {
    unsafe {
        b.rig.bind_buffer(ARRAY_BUFFER, Some(buffer));
        b.rig.buffer_data_u8_slice(ARRAY_BUFFER, bytes, STREAM_DRAW);
    }
}

pub fn a_buffer_given_new_storage_each_frame_is_followed<P: Platform>(b: &Fixture<P>) {
    let buffer = b.rig.make_buffer(Storage::Mutable, &[]);
    let mut link = b.rig.link_buffer(&buffer, b.options()).unwrap();
    let before = b.device.stats().registrations;
    let growing = (0..100).map(|frame| 1000 + 7 * frame);
    for (frame, size) in growing.chain([1, 1693, 1693, 0, 13]).enumerate() {
        let (first, second) = (noise(size, frame as u32), noise(size, 1000 + frame as u32));
        respecify(b, buffer.0, &first);
        assert_eq!(snapshot(&mut link), first, "frame {frame}");
        link.copy_from_slice(&second, 0).unwrap();
        if size > 0 {
            assert_eq!(b.rig.read_buffer_bytes(&buffer), second, "frame {frame}");
        }
        assert_eq!(link.size(), size);
    }
    // Room for 1,000 bytes, then for 1,500, and then for 2,250.
    assert_eq!(b.device.stats().registrations - before, if b.is_direct() { 3 } else { 0 });
}

pub fn the_callers_copy_bindings_are_kept<P: Platform>(b: &Fixture<P>) {
    let [buffer, reading, writing] =
        [1, 2, 3].map(|seed| b.rig.make_buffer(Storage::Mutable, &noise(SIZE, seed)));
    let bindings = [(COPY_READ_BUFFER, reading.0), (COPY_WRITE_BUFFER, writing.0)];
    bindings.iter().for_each(|&(target, name)| unsafe { b.rig.bind_buffer(target, Some(name)) });
    // An error of the caller's is still theirs to find.
    unsafe { b.rig.enable(0xDEAD) };
    let mut link = b.rig.link_buffer(&buffer, b.options()).unwrap();
    link.edit(DType::U8, |_| Ok(())).unwrap();
    drop(link);
    assert_eq!(unsafe { b.rig.get_error() }, INVALID_ENUM);
    for (target, name) in bindings {
        assert_eq!(unsafe { b.rig.get_parameter_i32(target) } as u32, name.0.get());
    }
    assert_eq!(b.rig.read_buffer_bytes(&writing), noise(SIZE, 3));
}

pub fn a_missing_or_mapped_buffer_is_an_error<P: Platform>(b: &Fixture<P>) {
    let unbound = unsafe { b.rig.create_buffer() }.unwrap().0.get();
    for name in [0, unbound, 4000] {
        let linked = unsafe { gl::link_buffer_with(name, &b.options()) };
        assert_fails(linked, ErrorCode::InvalidResource, "is no buffer");
    }
    let bytes = noise(SIZE, 1);
    let buffer = b.rig.make_buffer(Storage::Mutable, &bytes);
    let mut link = b.rig.link_buffer(&buffer, b.options()).unwrap();
    unsafe { b.rig.map_buffer_range(ARRAY_BUFFER, 0, 16, MAP_READ_BIT) };
    assert_fails(link.to_tensor(DType::U8), ErrorCode::Busy, "glUnmapBuffer");
    unsafe { b.rig.unmap_buffer(ARRAY_BUFFER) };
    assert_eq!(snapshot(&mut link), bytes);

    let shrunk = link.edit(DType::U8, |_| {
        respecify(b, buffer.0, &[5; 8]);
        Ok(())
    });
    assert_fails(shrunk, ErrorCode::InvalidResource, "shrank to 8 bytes");
    assert_eq!(snapshot(&mut link), [5; 8]);
    let deleted = link.edit(DType::U8, |_| {
        unsafe { b.rig.delete_buffer(buffer.0) };
        Ok(())
    });
    assert_fails(deleted, ErrorCode::InvalidResource, "is no buffer");
    assert_fails(link.to_tensor(DType::U8), ErrorCode::InvalidResource, "is no buffer");
    assert!(!unsafe { b.rig.is_buffer(buffer.0) });
}

pub fn a_persistently_mapped_buffer_goes_both_ways<P: Platform>(b: &Fixture<P>) {
    if !b.rig.buffer_kinds().contains(&Storage::Sealed) {
        return;
    }
    let flags = MAP_READ_BIT | MAP_WRITE_BIT | MAP_PERSISTENT_BIT | MAP_COHERENT_BIT;
    let (first, second) = (noise(SIZE, 1), noise(SIZE, 2));
    unsafe {
        let name = b.rig.create_buffer().unwrap();
        b.rig.bind_buffer(ARRAY_BUFFER, Some(name));
        b.rig.buffer_storage(ARRAY_BUFFER, SIZE as i32, None, flags);
        let start = b.rig.map_buffer_range(ARRAY_BUFFER, 0, SIZE as i32, flags);
        start.copy_from(first.as_ptr(), SIZE);
        let mut link = gl::link_buffer_with(name.0.get(), &b.options()).unwrap();
        assert_eq!(snapshot(&mut link), first);
        link.copy_from_slice(&second, 0).unwrap();
        b.rig.finish();
        assert_eq!(std::slice::from_raw_parts(start, SIZE), second);
    }
}
