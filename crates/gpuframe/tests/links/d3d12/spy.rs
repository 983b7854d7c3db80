//! Stands in for the debug layer, which Wine lacks. It follows every subresource's state through each
//! barrier, and checks each copy, dispatch and draw against it.
//!
//! It replaces methods in Wine's own tables, so it sees every device. Commands count as they are recorded,
//! since these tests execute lists in that order. What it knows of an object is in that object's private
//! data, so that it uses no heap.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, Once, OnceLock};

use windows::Win32::Graphics::Direct3D12::*;
use windows::Win32::Graphics::Dxgi::Common::*;
use windows::Win32::System::Memory::{PAGE_READWRITE, VirtualProtect};
use windows::core::{BOOL, GUID, HRESULT, Interface};

use super::raw::{COMMON, State, lent};

type Raw = *mut c_void;
type Cpu = D3D12_CPU_DESCRIPTOR_HANDLE;

const STATES: GUID = GUID::from_u128(0x0b7e_11c4_5a32_4d19_8e60_3f9a_c1d2_0001);
const RECORDING: GUID = GUID::from_u128(0x0b7e_11c4_5a32_4d19_8e60_3f9a_c1d2_0002);
const POSE: GUID = GUID::from_u128(0x0b7e_11c4_5a32_4d19_8e60_3f9a_c1d2_0003);
const FRESH: GUID = GUID::from_u128(0x0b7e_11c4_5a32_4d19_8e60_3f9a_c1d2_0004);
const DISCARDS: GUID = GUID::from_u128(0x0b7e_11c4_5a32_4d19_8e60_3f9a_c1d2_0005);

fn get<T: Copy>(object: &ID3D12Object, key: GUID) -> Option<T> {
    let (mut value, mut size) = (std::mem::MaybeUninit::<T>::uninit(), size_of::<T>() as u32);
    let found = unsafe { object.GetPrivateData(&key, &mut size, Some(value.as_mut_ptr().cast())) };
    found.ok().map(|()| unsafe { value.assume_init() })
}

fn set<T: Copy>(object: &ID3D12Object, key: GUID, value: T) {
    unsafe { object.SetPrivateData(&key, size_of::<T>() as u32, Some((&raw const value).cast())) }
        .unwrap();
}

thread_local! {
    static COMPLAINTS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    /// The descriptors of root parameters 1 and 2, and the one that is drawn to.
    static BOUND: Cell<[usize; 3]> = const { Cell::new([0; 3]) };
}

pub fn take_complaints() -> Vec<String> {
    COMPLAINTS.take()
}

macro_rules! check {
    ($condition:expr, $($words:tt)+) => {
        if !$condition {
            COMPLAINTS.with_borrow_mut(|all| all.push(format!($($words)+)));
        }
    };
}

#[derive(Clone, Copy, Default)]
struct Known {
    /// The recording that last used it. A buffer decays to `COMMON` once that has been executed.
    recording: u64,
    states: [State; 32],
}

/// A number that is new each time that the list is opened.
fn recording(list: &ID3D12GraphicsCommandList) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let number =
        get(list, RECORDING).filter(|&it| it != 0).unwrap_or_else(|| NEXT.fetch_add(1, Relaxed));
    set(list, RECORDING, number);
    number
}

/// The subresources in each plane, and the planes.
fn extent(resource: &ID3D12Resource) -> (u32, u32) {
    let desc = unsafe { resource.GetDesc() };
    let layers = if desc.Dimension == D3D12_RESOURCE_DIMENSION_TEXTURE3D {
        1
    } else {
        desc.DepthOrArraySize
    };
    let planar = [
        DXGI_FORMAT_R24G8_TYPELESS,
        DXGI_FORMAT_D24_UNORM_S8_UINT,
        DXGI_FORMAT_R32G8X24_TYPELESS,
        DXGI_FORMAT_D32_FLOAT_S8X24_UINT,
        DXGI_FORMAT_NV12,
        DXGI_FORMAT_P010,
    ];
    ((desc.MipLevels * layers).into(), 1 + u32::from(planar.contains(&desc.Format)))
}

fn is_buffer(resource: &ID3D12Resource) -> bool {
    unsafe { resource.GetDesc() }.Dimension == D3D12_RESOURCE_DIMENSION_BUFFER
}

/// The state that its heap keeps it in for good.
fn fixed_state(resource: &ID3D12Resource) -> Option<State> {
    let mut heap = D3D12_HEAP_PROPERTIES::default();
    unsafe { resource.GetHeapProperties(Some(&mut heap), None) }.ok()?;
    match heap.Type {
        D3D12_HEAP_TYPE_UPLOAD => Some(D3D12_RESOURCE_STATE_GENERIC_READ),
        D3D12_HEAP_TYPE_READBACK => Some(D3D12_RESOURCE_STATE_COPY_DEST),
        _ => None,
    }
}

fn with_states(list: Raw, resource: &ID3D12Resource, work: impl FnOnce(&mut [State])) {
    let now = recording(&lent(list));
    let known =
        get::<Known>(resource, STATES).filter(|it| it.recording == now || !is_buffer(resource));
    let (mut states, (count, planes)) = (known.unwrap_or_default().states, extent(resource));
    work(&mut states[..(count * planes) as usize]);
    set(resource, STATES, Known { recording: now, states });
}

/// The state of each of a texture's subresources; `None` where there is no spy.
pub fn states(resource: &ID3D12Resource) -> Option<Vec<State>> {
    let (known, (count, planes)) =
        (get::<Known>(resource, STATES).unwrap_or_default(), extent(resource));
    OWN.get().map(|_| known.states[..(count * planes) as usize].to_vec())
}

/// Nothing but a buffer is promoted here, which is stricter than Direct3D is.
fn used(call: &str, list: Raw, resource: &ID3D12Resource, index: u32, needed: State) {
    with_states(list, resource, |states| {
        let state = &mut states[index as usize];
        *state = fixed_state(resource).unwrap_or(*state);
        if *state == COMMON && is_buffer(resource) {
            *state = needed;
        }
        check!(state.contains(needed), "{call} needs {:#x}, and found {:#x}", needed.0, state.0);
    });
}

fn transition(list: Raw, barrier: &D3D12_RESOURCE_TRANSITION_BARRIER) {
    let (resource, index) = (barrier.pResource.as_ref().unwrap(), barrier.Subresource);
    let (before, after) = (barrier.StateBefore, barrier.StateAfter);
    let allowed = match unsafe { lent::<ID3D12GraphicsCommandList>(list).GetType() } {
        D3D12_COMMAND_LIST_TYPE_COPY => 0xC00,
        D3D12_COMMAND_LIST_TYPE_COMPUTE => 0xC48,
        _ => -1,
    };
    check!(
        (before.0 | after.0) & !allowed == 0,
        "this list has no {:#x} or {:#x}",
        before.0,
        after.0
    );
    check!(before != after, "a barrier goes from {:#x} to the same", before.0);
    check!(fixed_state(resource).is_none(), "a barrier is for an upload or a readback heap");
    with_states(list, resource, |states| {
        let is_all = index == D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES;
        for state in if is_all { states } else { &mut states[index as usize..][..1] } {
            let is_promoted = *state == COMMON && is_buffer(resource);
            check!(
                *state == before || is_promoted,
                "a barrier from {:#x} found {:#x}",
                before.0,
                state.0
            );
            *state = after;
        }
    });
}

/// What makes a texture of luma pose as a video texture.
#[derive(Clone, Copy)]
struct Pose {
    format: DXGI_FORMAT,
    chroma: Raw,
}

/// From now on `luma` says that it has this format, and its second plane is `chroma`, which must outlive it.
pub fn pose(luma: &ID3D12Resource, format: DXGI_FORMAT, chroma: &ID3D12Resource) {
    set(luma, POSE, Pose { format, chroma: chroma.as_raw() });
}

/// The real resource and subresource behind one of a posing texture's second plane.
fn chroma(resource: &ID3D12Resource, index: u32) -> Option<(Raw, u32)> {
    let chroma = get::<Pose>(resource, POSE)?.chroma;
    let is_all = index == D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES;
    Some((chroma, if is_all { index } else { index.checked_sub(extent(resource).0)? }))
}

unsafe extern "system" fn describe(
    this: Raw,
    out: *mut D3D12_RESOURCE_DESC,
) -> *mut D3D12_RESOURCE_DESC {
    unsafe { (own().resource.GetDesc)(this, out) };
    if let Some(pose) = get::<Pose>(&lent::<ID3D12Resource>(this), POSE) {
        unsafe { (*out).Format = pose.format };
    }
    out
}

unsafe extern "system" fn barriers(this: Raw, count: u32, all: *const D3D12_RESOURCE_BARRIER) {
    let (barriers, forward) =
        (unsafe { std::slice::from_raw_parts(all, count as usize) }, own().list.ResourceBarrier);
    let mut any_poses = false;
    for barrier in barriers {
        let barrier = unsafe { &barrier.Anonymous.Transition };
        transition(this, barrier);
        any_poses |= get::<Pose>(barrier.pResource.as_ref().unwrap(), POSE).is_some();
    }
    if !any_poses {
        return unsafe { forward(this, count, all) };
    }
    for barrier in barriers {
        let mut real = unsafe { std::ptr::read(barrier) };
        let transition = unsafe { &mut *real.Anonymous.Transition };
        let second = chroma(transition.pResource.as_ref().unwrap(), transition.Subresource);
        if second.is_none_or(|(_, index)| index == D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES) {
            unsafe { forward(this, 1, barrier) };
        }
        if let Some((resource, index)) = second {
            (transition.pResource, transition.Subresource) =
                (unsafe { std::mem::transmute_copy(&resource) }, index);
            unsafe { forward(this, 1, &real) };
        }
    }
}

unsafe extern "system" fn copy_bytes(this: Raw, to: Raw, at: u64, from: Raw, start: u64, len: u64) {
    for (resource, offset, state) in
        [(to, at, D3D12_RESOURCE_STATE_COPY_DEST), (from, start, D3D12_RESOURCE_STATE_COPY_SOURCE)]
    {
        let resource = lent::<ID3D12Resource>(resource);
        used("CopyBufferRegion", this, &resource, 0, state);
        let width = unsafe { resource.GetDesc() }.Width;
        check!(len > 0 && offset + len <= width, "{len} bytes at {offset} are not within {width}");
    }
    unsafe { (own().list.CopyBufferRegion)(this, to, at, from, start, len) }
}

type Location = D3D12_TEXTURE_COPY_LOCATION;

/// Checks one end of a copy, and gives what Wine is to be told of it.
fn copied(list: Raw, place: &Location, other: &Location, is_whole: bool, state: State) -> Location {
    let (resource, mut real) =
        (place.pResource.as_ref().unwrap(), unsafe { std::ptr::read(place) });
    let desc = unsafe { resource.GetDesc() };
    if place.Type == D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT {
        let D3D12_PLACED_SUBRESOURCE_FOOTPRINT { Offset: offset, Footprint: rows } =
            unsafe { place.Anonymous.PlacedFootprint };
        check!(
            offset % 512 == 0 && rows.RowPitch % 256 == 0,
            "{rows:?} at {offset} is not aligned"
        );
        let end = offset + u64::from(rows.RowPitch * rows.Height);
        check!(end <= desc.Width, "{rows:?} at {offset} is not within {}", desc.Width);
        used("CopyTextureRegion", list, resource, 0, state);
        return real;
    }
    let index = unsafe { place.Anonymous.SubresourceIndex };
    used("CopyTextureRegion", list, resource, index, state);
    let is_depth = desc.Flags.contains(D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL);
    check!(is_whole || !is_depth, "a depth buffer is copied only whole");
    let samples = unsafe { other.pResource.as_ref().unwrap().GetDesc() }.SampleDesc;
    check!(samples == desc.SampleDesc, "a copy is between {samples:?} and {:?}", desc.SampleDesc);
    if let Some((resource, index)) = chroma(resource, index) {
        (real.pResource, real.Anonymous.SubresourceIndex) =
            (unsafe { std::mem::transmute_copy(&resource) }, index);
    }
    real
}

unsafe extern "system" fn copy_texels(
    this: Raw,
    to: *const Location,
    x: u32,
    y: u32,
    z: u32,
    from: *const Location,
    part: *const D3D12_BOX,
) {
    let (to, from, is_whole) =
        (unsafe { &*to }, unsafe { &*from }, part.is_null() && x + y + z == 0);
    let target = copied(this, to, from, is_whole, D3D12_RESOURCE_STATE_COPY_DEST);
    let source = copied(this, from, to, is_whole, D3D12_RESOURCE_STATE_COPY_SOURCE);
    unsafe { (own().list.CopyTextureRegion)(this, &target, x, y, z, &source, part) }
}

/// Each descriptor's resource and subresource, by its address, which in Wine is the same to the GPU.
static VIEWS: LazyLock<Mutex<HashMap<usize, (usize, u32)>>> =
    LazyLock::new(|| HashMap::with_capacity(1 << 16).into());

/// `words` are those of the description after its format and dimension, and any swizzle.
fn note_view(handle: Cpu, resource: Raw, words: *const u32, layer_at: usize) {
    let desc = unsafe { lent::<ID3D12Resource>(resource).GetDesc() };
    let word = |at| unsafe { *words.add(at) };
    let index = match desc.Dimension {
        D3D12_RESOURCE_DIMENSION_BUFFER => 0,
        D3D12_RESOURCE_DIMENSION_TEXTURE3D => word(0),
        _ if desc.SampleDesc.Count > 1 => word(0),
        _ => word(0) + word(layer_at) * u32::from(desc.MipLevels),
    };
    VIEWS.lock().unwrap().insert(handle.ptr, (resource as usize, index));
}

fn check_flag(resource: Raw, flag: D3D12_RESOURCE_FLAGS, wanted: bool) {
    let flags = unsafe { lent::<ID3D12Resource>(resource).GetDesc() }.Flags;
    check!(flags.contains(flag) == wanted, "the flags {:#x} allow no such view", flags.0);
}

unsafe extern "system" fn sampled(
    this: Raw,
    resource: Raw,
    desc: *const D3D12_SHADER_RESOURCE_VIEW_DESC,
    out: Cpu,
) {
    check_flag(resource, D3D12_RESOURCE_FLAG_DENY_SHADER_RESOURCE, false);
    note_view(out, resource, unsafe { &raw const (*desc).Anonymous }.cast(), 2);
    unsafe { (own().device.CreateShaderResourceView)(this, resource, desc, out) }
}

unsafe extern "system" fn stored(
    this: Raw,
    resource: Raw,
    counter: Raw,
    desc: *const D3D12_UNORDERED_ACCESS_VIEW_DESC,
    out: Cpu,
) {
    check_flag(resource, D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS, true);
    note_view(out, resource, unsafe { &raw const (*desc).Anonymous }.cast(), 1);
    unsafe { (own().device.CreateUnorderedAccessView)(this, resource, counter, desc, out) }
}

unsafe extern "system" fn drawn(
    this: Raw,
    resource: Raw,
    desc: *const D3D12_RENDER_TARGET_VIEW_DESC,
    out: Cpu,
) {
    check_flag(resource, D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET, true);
    note_view(out, resource, unsafe { &raw const (*desc).Anonymous }.cast(), 1);
    unsafe { (own().device.CreateRenderTargetView)(this, resource, desc, out) }
}

unsafe extern "system" fn depth(
    this: Raw,
    resource: Raw,
    desc: *const D3D12_DEPTH_STENCIL_VIEW_DESC,
    out: Cpu,
) {
    check_flag(resource, D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL, true);
    note_view(out, resource, unsafe { &raw const (*desc).Anonymous }.cast(), 1);
    unsafe { (own().device.CreateDepthStencilView)(this, resource, desc, out) }
}

fn bind(place: usize, descriptor: usize) {
    let mut bound = BOUND.get();
    bound[place] = descriptor;
    BOUND.set(bound);
}

fn bound(place: usize) -> (std::mem::ManuallyDrop<ID3D12Resource>, u32) {
    let (resource, index) = VIEWS.lock().unwrap()[&BOUND.get()[place]];
    (lent(resource as Raw), index)
}

unsafe extern "system" fn bind_to_compute(
    this: Raw,
    parameter: u32,
    table: D3D12_GPU_DESCRIPTOR_HANDLE,
) {
    bind(parameter as usize - 1, table.ptr as usize);
    unsafe { (own().list.SetComputeRootDescriptorTable)(this, parameter, table) }
}

unsafe extern "system" fn bind_to_draw(
    this: Raw,
    parameter: u32,
    table: D3D12_GPU_DESCRIPTOR_HANDLE,
) {
    bind(parameter as usize - 1, table.ptr as usize);
    unsafe { (own().list.SetGraphicsRootDescriptorTable)(this, parameter, table) }
}

unsafe extern "system" fn bind_target(
    this: Raw,
    count: u32,
    colour: *const Cpu,
    is_range: BOOL,
    depth: *const Cpu,
) {
    bind(2, unsafe { *if count == 0 { depth } else { colour } }.ptr);
    unsafe { (own().list.OMSetRenderTargets)(this, count, colour, is_range, depth) }
}

unsafe extern "system" fn dispatch(this: Raw, x: u32, y: u32, z: u32) {
    let [(source, index), (target, _)] = [0, 1].map(bound);
    used("Dispatch", this, &source, index, D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
    used("Dispatch", this, &target, 0, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
    unsafe { (own().list.Dispatch)(this, x, y, z) }
}

/// From now on it is as a placed target that is new, which cannot be drawn to until it is discarded.
pub fn make_fresh(resource: &ID3D12Resource) {
    set(resource, FRESH, true);
}

/// A bit for each subresource that was discarded since the last call; `None` where there is no spy.
pub fn take_discards(resource: &ID3D12Resource) -> Option<u32> {
    let discards = get(resource, DISCARDS).unwrap_or(0);
    set(resource, DISCARDS, 0_u32);
    OWN.get().map(|_| discards)
}

fn drawn_state(target: &ID3D12Resource) -> State {
    match unsafe { target.GetDesc() }.Flags.contains(D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL) {
        true => D3D12_RESOURCE_STATE_DEPTH_WRITE,
        false => D3D12_RESOURCE_STATE_RENDER_TARGET,
    }
}

/// Wine's own does nothing.
unsafe extern "system" fn discard(this: Raw, resource: Raw, region: *const D3D12_DISCARD_REGION) {
    let (target, region) = (lent::<ID3D12Resource>(resource), unsafe { &*region });
    for index in (region.FirstSubresource..).take(region.NumSubresources as usize) {
        used("DiscardResource", this, &target, index, drawn_state(&target));
        set(&target, DISCARDS, get(&target, DISCARDS).unwrap_or(0_u32) | 1 << index);
    }
    set(&target, FRESH, false);
}

unsafe extern "system" fn draw(
    this: Raw,
    vertices: u32,
    instances: u32,
    vertex: u32,
    instance: u32,
) {
    let [(source, from), (target, to)] = [0, 2].map(bound);
    used("DrawInstanced", this, &source, from, D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE);
    check!(
        get(&target, FRESH) != Some(true),
        "a placed target is drawn to before it is initialised"
    );
    let state = drawn_state(&target);
    let (count, planes) = extent(&target);
    (0..planes).for_each(|plane| used("DrawInstanced", this, &target, to + plane * count, state));
    unsafe { (own().list.DrawInstanced)(this, vertices, instances, vertex, instance) }
}

unsafe extern "system" fn close(this: Raw) -> HRESULT {
    set(&lent::<ID3D12GraphicsCommandList>(this), RECORDING, 0_u64);
    unsafe { (own().list.Close)(this) }
}

/// Wine's own tables, from before they were changed.
struct Own {
    device: ID3D12Device_Vtbl,
    list: ID3D12GraphicsCommandList_Vtbl,
    resource: ID3D12Resource_Vtbl,
}

static OWN: OnceLock<Own> = OnceLock::new();

fn own() -> &'static Own {
    OWN.get().unwrap()
}

pub fn is_installed() -> bool {
    OWN.get().is_some()
}

/// Does nothing on Windows, whose tables are another matter.
pub fn install(device: &ID3D12Device, list: &ID3D12GraphicsCommandList, resource: &ID3D12Resource) {
    static DONE: Once = Once::new();
    macro_rules! replace {
        ($table:ident: $($slot:ident $method:ident),+) => {$(
            let slot = (&raw mut (*$table).$slot).cast::<*const ()>();
            VirtualProtect(slot.cast(), 8, PAGE_READWRITE, &mut Default::default()).unwrap();
            slot.write($method as *const ());
        )+};
    }
    DONE.call_once(|| unsafe {
        if libloading::Library::new("ntdll.dll").unwrap().get::<fn()>("wine_get_version").is_err() {
            return;
        }
        let devices: *mut ID3D12Device_Vtbl = *device.as_raw().cast();
        let lists: *mut ID3D12GraphicsCommandList_Vtbl = *list.as_raw().cast();
        let resources: *mut ID3D12Resource_Vtbl = *resource.as_raw().cast();
        OWN.get_or_init(|| Own { device: devices.read(), list: lists.read(), resource: resources.read() });
        replace!(devices: CreateShaderResourceView sampled, CreateUnorderedAccessView stored,
            CreateRenderTargetView drawn, CreateDepthStencilView depth);
        replace!(lists: ResourceBarrier barriers, CopyBufferRegion copy_bytes, CopyTextureRegion copy_texels,
            SetComputeRootDescriptorTable bind_to_compute, SetGraphicsRootDescriptorTable bind_to_draw,
            OMSetRenderTargets bind_target, Dispatch dispatch, DiscardResource discard,
            DrawInstanced draw, Close close);
        replace!(resources: GetDesc describe);
    });
}
