//! States, samples, depth, blocks, volumes, and queues that cannot draw.

use gpuframe::{Error, ErrorCode, Format, Frame, FrameDesc, Result, d3d12, ops};
use gpuframe_conformance::fixture::assert_fails;
use gpuframe_conformance::picture::{Picture, SIZE};
use gpuframe_conformance::rig::{Common, Rig};
use windows::Win32::Graphics::Direct3D12::*;
use windows::Win32::Graphics::Dxgi::Common::*;
use windows::core::Interface;

use super::raw::{COMMON, DRAWN, Part, SAMPLED, State, barrier, plain};
use super::rig::{Kind, Place, Target, kind};
use super::{Fixture, spy};

const ELEVEN: DXGI_FORMAT = DXGI_FORMAT_R11G11B10_FLOAT;

/// A target that holds noise, and rests in `state`.
fn in_state(b: &Fixture, kind: Kind, state: State) -> (Target, Picture) {
    let picture = Picture::noise(kind.0.texel, SIZE, 1);
    let target = b.rig.make(kind, &picture);
    b.rig.run(|list| barrier(list, &target.resource, target.state.replace(state), state));
    (target, picture)
}

#[track_caller]
fn assert_state(target: &Target, wanted: State) {
    let states = spy::states(&target.resource).unwrap_or_default();
    assert!(states.iter().all(|&state| state == wanted), "{states:?} are not {wanted:?}");
}

pub fn a_texture_is_found_and_left_in_any_state(b: &Fixture) {
    let shared = [
        COMMON,
        D3D12_RESOURCE_STATE_COPY_SOURCE,
        D3D12_RESOURCE_STATE_COPY_DEST,
        D3D12_RESOURCE_STATE_ALL_SHADER_RESOURCE,
    ];
    let cases = [
        (kind(DXGI_FORMAT_B8G8R8A8_UNORM, Place::Part), D3D12_RESOURCE_STATE_COPY_SOURCE | SAMPLED),
        (kind(ELEVEN, Place::Part), DRAWN),
        (b.rig.kind(Common::Depth), D3D12_RESOURCE_STATE_DEPTH_READ | SAMPLED),
    ];
    for (kind, own) in cases {
        // It keeps the pipelines.
        let _first = b.linked(kind, 1);
        b.each(shared.into_iter().chain([own]).map(|state| (kind, state)), |(_, state)| {
            let (target, picture) = in_state(b, kind, state);
            let mut texture = b.link(&target);
            b.assert_both_ways(&target, &mut texture, &picture);
            assert_state(&target, state);
        });
    }
}

pub fn states_change_as_they_are_set(b: &Fixture) {
    type Call<'a> = &'a dyn Fn(&mut gpuframe::Texture) -> Result<()>;
    let (target, mut texture, picture) = b.common(Common::Rgba8, 1);
    let refusal = || Err::<(), _>(Error::new(ErrorCode::Busy, "the caller's"));
    let calls: [Call; 4] = [
        &|it| it.read(|_| Ok(())),
        &|it| it.edit(|_| Ok(())),
        &|it| it.copy_from(&picture.upload(&b.device).frame()),
        &|it| it.write(|_| refusal()).or(Ok(())),
    ];
    for (call, after) in
        calls.iter().zip([SAMPLED, COMMON, D3D12_RESOURCE_STATE_COPY_SOURCE, DRAWN])
    {
        let before = target.state.replace(after);
        unsafe { d3d12::set_states(&mut texture, before.0 as u32, after.0 as u32) }.unwrap();
        for _ in 0..2 {
            call(&mut texture).unwrap();
            assert_state(&target, after);
        }
        b.assert_holds(&target, &picture, "in its new state");
    }
}

pub fn samples_are_averaged_or_the_first_is_taken(b: &Fixture) {
    let sample = |n: u32| Picture::bytes((5, 3), move |x, y| [40 * n + x, 200 - 8 * n, y, 255]);
    let mean = Picture::bytes((5, 3), |x, y| [60 + x, 188, y, 255]);
    for (id, wanted) in [(DXGI_FORMAT_B8G8R8A8_UNORM, mean), (DXGI_FORMAT_R8G8B8A8_UINT, sample(0))]
    {
        let target = b.rig.make_blank(kind(id, Place::Drawn(4)), (5, 3));
        (0..4).for_each(|n| b.rig.fill_samples(&target, &sample(n), 1 << n));
        let mut texture = b.link(&target);
        b.assert_reads(&mut texture, &wanted, "four samples");
        texture.edit(|_| Ok(())).unwrap();
        (0..4).for_each(|n| {
            wanted.assert_is(&b.rig.read_sample(&target, n), "each sample, after an edit")
        });
    }
}

pub fn writing_depth_clamps_it_and_leaves_stencil_alone(b: &Fixture) {
    let formats = [
        (DXGI_FORMAT_D24_UNORM_S8_UINT, DXGI_FORMAT_X24_TYPELESS_G8_UINT),
        (DXGI_FORMAT_D32_FLOAT_S8X24_UINT, DXGI_FORMAT_X32_TYPELESS_G8X24_UINT),
    ];
    b.each(formats, |(id, stencil_view)| {
        let target = b.rig.make_blank(kind(id, Place::Typeless(1)), (3, 1));
        b.rig.clear(&target, [0.5, 77.0, 0.0, 0.0]);
        let depths =
            Frame::from_host(&[-2.0_f32, 0.25, 7.0], FrameDesc::new(Format::R32f, 3, 1)).unwrap();
        b.link(&target).copy_from(&b.device.upload(&depths).unwrap().frame()).unwrap();
        let wanted =
            Picture::new(target.kind.0.texel, (3, 1), |x, _| [[0.0, 0.25, 1.0][x as usize]; 4]);
        b.assert_holds(&target, &wanted, "written");

        let seen = b.rig.make_blank(kind(DXGI_FORMAT_R8G8B8A8_UINT, Place::Drawn(1)), (3, 1));
        let mut stencil = Target { kind: seen.kind, ..target };
        stencil.kind.0.id = stencil_view;
        b.rig.draw((&stencil, 0), (&seen, u32::MAX));
        let greens = b.rig.get(&seen.part()).into_iter().skip(1).step_by(4);
        assert_eq!(Vec::from_iter(greens), [77; 3]);
    });
}

/// An engine's transient targets are placed in a heap, where a draw alone leaves them undefined.
pub fn a_write_by_a_shader_initialises_its_target_and_an_edit_does_not(b: &Fixture) {
    let kinds = [
        kind(ELEVEN, Place::Drawn(1)),
        kind(DXGI_FORMAT_B8G8R8A8_UNORM, Place::Drawn(4)),
        kind(DXGI_FORMAT_D24_UNORM_S8_UINT, Place::Typeless(1)),
    ];
    b.each(kinds, |kind| {
        let target = b.rig.make_blank(kind, SIZE);
        let mut texture = b.link(&target);
        let before = texture.read(|frame| frame.to_image(frame.format())).unwrap();
        spy::make_fresh(&target.resource);
        texture.write(|frame| frame.copy_from(&before.frame())).unwrap();
        // Stencil is the next subresource.
        assert_eq!(spy::take_discards(&target.resource).unwrap_or(1), 1);
        texture.edit(|_| Ok(())).unwrap();
        assert_eq!(spy::take_discards(&target.resource).unwrap_or(0), 0);
    });
}

pub fn compressed_blocks_are_decoded_and_read_only(b: &Fixture) {
    let (format, size) = (DXGI_FORMAT_BC1_UNORM, (8, 4));
    let resource = b.rig.texture(&plain(format, size, D3D12_RESOURCE_FLAG_NONE), COMMON);
    // Each block has two colours, and its last row takes the second: red and blue, then green and black.
    let blocks = [0, 0xF8, 0x1F, 0, 0, 0, 0, 0x55, 0xE0, 0x07, 0, 0, 0, 0, 0, 0x55];
    b.rig.put(
        &Part { resource: &resource, state: COMMON, index: 0, slice: 0, format, size, row: 16 },
        &blocks,
    );
    let colours = [[255, 0, 0, 255], [0, 0, 255, 255], [0, 255, 0, 255], [0, 0, 0, 255]];
    let wanted = Picture::bytes(size, |x, y| colours[(x / 4 * 2 + y / 3) as usize]);
    let mut texture = b.noted(unsafe { b.rig.linker.link(resource.as_raw(), 0, &b.options()) });
    b.assert_reads(&mut texture, &wanted, "decoded");
    assert_fails(texture.edit(|_| Ok(())), ErrorCode::ReadOnly, "nothing can draw to it");
}

/// Its slices are one subresource.
pub fn a_volumes_slices_change_state_together(b: &Fixture) {
    let (volume, rows) = (D3D12_RESOURCE_DIMENSION_TEXTURE3D, D3D12_RESOURCE_DIMENSION_TEXTURE1D);
    let (copied, shaded) = (DXGI_FORMAT_R8G8B8A8_UNORM, DXGI_FORMAT_R16G16_FLOAT);
    let mut cases = vec![(copied, volume, SIZE), (shaded, volume, SIZE), (copied, rows, (37, 1))];
    // Wine has no view of an array of rows.
    cases.extend((!spy::is_installed()).then_some((shaded, rows, (37, 1))));
    b.each(cases, |(id, dimension, size)| {
        let mut desc = plain(id, size, D3D12_RESOURCE_FLAG_NONE);
        (desc.Dimension, desc.DepthOrArraySize) = (dimension, 3);
        let (resource, kind) = (b.rig.texture(&desc, COMMON), kind(id, Place::Sampled));
        let slices = [0, 1, 2].map(|layer| {
            let slice = Target { layer, ..Target::new(resource.clone(), kind, size, COMMON) };
            let picture = Picture::noise(kind.0.texel, size, layer);
            b.rig.fill(&slice, &picture);
            (slice, picture)
        });
        let mut all = b.noted(b.rig.link(&slices[0].0, b.options().all_layers()));
        unsafe { d3d12::set_states(&mut all, 0, SAMPLED.0 as u32) }.unwrap();
        let batch = all.to_tensor(&Picture::spec()).unwrap();
        for (layer, (slice, picture)) in slices.iter().enumerate() {
            picture.assert_in_item(&batch, layer, "a slice");
            slice.state.set(SAMPLED);
        }
        assert_state(&slices[0].0, SAMPLED);
        b.assert_both_ways(&slices[1].0, &mut b.link(&slices[1].0), &slices[1].1);
        b.assert_holds(&slices[2].0, &slices[2].1, "the next slice");
    });
}

pub fn compute_and_copy_queues_do_what_they_can(b: &Fixture) {
    b.each([D3D12_COMMAND_LIST_TYPE_COMPUTE, D3D12_COMMAND_LIST_TYPE_COPY], |sort| {
        let raw = b.rig.new_queue(sort);
        let queue = unsafe { d3d12::Queue::new(raw.as_raw()) }.unwrap();
        let [(plain, picture), (shaded, floats), (drawn, _)] = [
            (b.rig.kind(Common::Rgba8), COMMON),
            (kind(ELEVEN, Place::Drawn(1)), COMMON),
            (b.rig.kind(Common::Rgba8), DRAWN),
        ]
        .map(|(kind, state)| in_state(b, kind, state));
        b.rig.finish();
        let mut texture = b.noted(plain.link(&queue, b.options()));
        texture.edit(ops::invert).unwrap();
        b.rig.wait_for(&raw);
        b.assert_holds(&plain, &picture.inverted(), "edited");
        assert_fails(
            drawn.link(&queue, b.options()),
            ErrorCode::InvalidArgument,
            "out of the state 0x4",
        );

        let linked = shaded.link(&queue, b.options());
        if sort == D3D12_COMMAND_LIST_TYPE_COPY {
            return assert_fails(linked, ErrorCode::InvalidArgument, "a copy queue cannot read");
        }
        let mut texture = b.noted(linked);
        b.assert_reads(&mut texture, &floats, "by a shader");
        assert_fails(texture.edit(|_| Ok(())), ErrorCode::ReadOnly, "a direct queue");
    });
}
