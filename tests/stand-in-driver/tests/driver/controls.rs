//! What `gpuframe_testkit::stand_in` orders and reports.

use gpuframe_testkit::stand_in::{self, Live, live_here, status, take_violations};
use gpuframe_testkit::{cu, cu_status};
use windows::Win32::Graphics::Dxgi::IDXGIDevice;
use windows::core::Interface;

use crate::d3d11::{Direct3d, bgra, register};
use crate::rig::{SURFACE_LDST, refused, start};

#[test]
fn an_ordered_failure_comes_when_and_where_it_was_ordered() {
    let _context = start();
    let synchronize = || unsafe { cu_status!(cuStreamSynchronize(0)) };
    stand_in::fail("cuStreamSynchronize", status::UNKNOWN, 1, 2);
    assert_eq!(std::thread::spawn(move || (start(), synchronize()).1).join().unwrap(), 0);
    assert_eq!([(); 4].map(|()| synchronize()), [0, 999, 999, 0]);
    assert_eq!(take_violations(), [""; 0]);
}

#[test]
#[should_panic = "has no cuNothing"]
fn a_misspelt_entry_point_is_noticed() {
    stand_in::fail("cuNothing", status::UNKNOWN, 0, 1);
}

#[test]
fn what_is_alive_is_counted() {
    let (_context, direct3d) = (start(), Direct3d::new());
    let registered = register(&direct3d.texture(&bgra()), SURFACE_LDST).unwrap();
    let (_lock, mut address, mut event, mut stream) = (direct3d.lock(), 0u64, 0usize, 0usize);
    assert_eq!(registered.map(), 0);
    let objects = [false, false, true].map(|s| registered.array(0, 0).unwrap().object(s).unwrap());
    unsafe {
        cu!(cuMemAlloc_v2(&raw mut address, 16));
        cu!(cuEventCreate(&raw mut event, 2));
        cu!(cuStreamCreate(&raw mut stream, 1));
        let all = Live {
            allocations: 1,
            registrations: 1,
            mapped: 1,
            texture_objects: 2,
            surface_objects: 1,
            events: 1,
            streams: 1,
            ..Live::default()
        };
        assert_eq!(live_here(), all);
        let (here, everywhere) =
            std::thread::spawn(|| (live_here(), stand_in::live())).join().unwrap();
        assert!(here == Live::default() && everywhere.texture_objects >= 2);
        cu!(cuMemFree_v2(address));
        cu!(cuEventDestroy_v2(event));
        cu!(cuStreamDestroy_v2(stream));
        cu!(cuTexObjectDestroy(objects[0]));
        cu!(cuTexObjectDestroy(objects[1]));
        cu!(cuSurfObjectDestroy(objects[2]));
    }
    drop(registered);
    assert_eq!(live_here(), Live::default());
}

#[test]
fn direct3d_is_on_cudas_gpu_unless_told_otherwise() {
    let (_context, direct3d) = (start(), Direct3d::new());
    let adapter = unsafe { direct3d.device.cast::<IDXGIDevice>().unwrap().GetAdapter() }.unwrap();
    let own = unsafe { adapter.GetDesc() }.unwrap().AdapterLuid;
    let ask = || unsafe {
        let (mut luid, mut mask, mut count, mut device) = (own, 0u32, 9u32, 9i32);
        luid.LowPart ^= 1;
        cu!(cuDeviceGetLuid(&raw mut luid, &raw mut mask, 0));
        let raw = direct3d.device.as_raw();
        let status = cu_status!(cuD3D11GetDevices(&raw mut count, &raw mut device, 1, raw, 1));
        (luid == own, status, count, device)
    };
    assert_eq!(ask(), (true, 0, 1, 0));
    stand_in::foreign_adapter(true);
    assert_eq!(ask(), (false, status::NO_DEVICE, 0, 9));
    refused(register(&direct3d.texture(&bgra()), 0).err().unwrap(), "another adapter");
}

#[test]
fn leaks_are_reported_at_exit() {
    const CHILD: &str = "GPUFRAME_LEAK_ON_PURPOSE";
    if std::env::var_os(CHILD).is_some() {
        let (_context, direct3d) = (start(), Direct3d::new());
        return std::mem::forget(register(&direct3d.texture(&bgra()), 0).unwrap());
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.arg("leaks_are_reported_at_exit").env(CHILD, "1").output().unwrap();
    let told = String::from_utf8_lossy(&output.stderr);
    assert!(told.contains("leaked 1 registrations, 0 mappings"), "{told}");
}
