//! Whole kernels, and what is refused before a launch.

use gpuframe::ErrorCode::*;
use gpuframe::{
    Arg, DType, Device, ErrorCode, Format, Frame, FrameDesc, Grid, Image, Kernel, Orientation,
    Result, Stream, Tensor,
};
use gpuframe_testkit::{cuda, need, nvrtc};

use crate::caller::{noise, turn};

const SOURCE: &str = r#"
__global__ void mix(gf::Image<const uchar4> a, gf::Colors b, gf::Image<float> out, float gain, short offset, bool negate) {
    int2 p = gf::position();
    if (!out.contains(p.x, p.y)) return;
    float value = a.get(p.x, p.y).z * gain + 255.0f * b.clamped(p.x + 1, p.y).x + offset;
    out.set(p.x, p.y, negate ? -value : value);
}
GF_EXPORT(mix)

extern "C" __global__ void gather(gf::Array<cudaTextureObject_t, 3> planes, gf::Image<const uchar2> chroma, float* out, int2 at) {
    for (int n = 0; n < 2; n++) out[n] = 255.0f * tex2D<float>(planes[n], at.x, at.y);
    out[2] = 255.0f * tex2D<float2>(planes[2], at.x / 2, at.y / 2).y;
    out[3] = chroma.get(at.x / 2, at.y / 2).x;
    out[4] = chroma.width;
}
GF_EXPORT(gather)

__device__ float4 half_red(float4 color) { return {color.x * 0.5f, color.y, color.z, color.w}; }
GF_EXPORT(half_red)

extern "C" __global__ void count(float* out, unsigned first) { out[threadIdx.x] = first + threadIdx.x; }
"#;

fn upload(device: &Device, desc: FrameDesc, seed: u64) -> (Vec<u8>, Image) {
    let bytes = noise(desc.buffer_len().unwrap(), seed);
    let image = device.upload(&Frame::from_host(&bytes, desc).unwrap()).unwrap();
    (bytes, image)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, code: ErrorCode, words: &[&str]) {
    let error = result.unwrap_err();
    assert!(
        error.code() == code && words.iter().all(|it| error.message().contains(it)),
        "{error:?}"
    );
}

fn check_mix(mix: &Kernel, stream: &Stream) {
    let device = mix.device();
    let flipped = FrameDesc::new(Format::Rgba8, 67, 45).orientation(Orientation::BottomUp);
    let ((a, first), (b, second)) =
        (upload(device, flipped, 1), upload(device, FrameDesc::new(Format::Bgr8, 67, 45), 2));
    let mut out = Image::new(device, FrameDesc::new(Format::R32f, 67, 45)).unwrap();
    let first = first.frame().on(stream).unwrap();
    let args = [
        (&first).into(),
        (&second).into(),
        (&mut out).into(),
        0.5.into(),
        (-300).into(),
        true.into(),
    ];
    unsafe { mix.launch(&args) }.unwrap();
    for (at, got) in out.frame().to_vec::<f32>().unwrap().into_iter().enumerate() {
        let (x, y) = (at % 67, at / 67);
        let wanted = 300.0
            - f32::from(a[4 * (67 * (44 - y) + x) + 2]) * 0.5
            - f32::from(b[3 * (67 * y + 66.min(x + 1)) + 2]);
        assert!((got - wanted).abs() < 0.01, "({x}, {y}) is {got}, not {wanted}");
    }
}

fn check_half_red(half_red: &Kernel) {
    let frame = Frame::from_host(&[9_u8, 20, 200], FrameDesc::new(Format::Bgr8, 1, 1)).unwrap();
    let mut image = half_red.device().upload(&frame).unwrap();
    unsafe { half_red.apply(&mut image.frame_mut(), &[]) }.unwrap();
    assert_eq!(image.frame().to_vec::<u8>().unwrap(), [9, 20, 100]);
}

#[test]
fn a_kernel_takes_views_and_scalars_and_is_compiled_once() {
    let Some(((device, ()), _turn)) = cuda().zip(nvrtc()).zip(Some(turn())) else { return };
    let (source, before) =
        (format!("\u{FEFF}// Its own copy.\r\n{SOURCE}"), device.stats().compilations);
    for stream in [device.stream(), &Stream::new(&device).unwrap()] {
        check_mix(&Kernel::new(&device, &source, "mix").unwrap(), stream);
    }
    assert_eq!(device.stats().compilations, before + 1);
}

#[test]
fn a_kernel_takes_texture_objects_planes_tensors_and_structs() {
    let Some(((device, ()), _turn)) = cuda().zip(nvrtc()).zip(Some(turn())) else { return };
    let gather = Kernel::new(&device, SOURCE, "gather").unwrap();
    let (gray, first) = upload(&device, FrameDesc::new(Format::Gray8, 38, 22), 1);
    let (nv12, second) = upload(&device, FrameDesc::new(Format::Nv12, 38, 22), 2);
    let (mut out, yuv) = (Tensor::zeros(&device, DType::F32, &[1, 5]).unwrap(), second.frame());
    for [x, y] in [[0_i32, 0], [37, 21], [11, 6]] {
        let planes = [
            Arg::texture(&first.frame()),
            Arg::texture(&yuv).plane(0),
            Arg::texture(&yuv).plane(1),
        ];
        let at = [x, y];
        let args = [
            Arg::array(&planes),
            Arg::from(&yuv).plane(1),
            (&mut out).into(),
            Arg::bytes(bytemuck::bytes_of(&at), 8),
        ];
        unsafe { gather.launch_with(Grid::new([1; 3], [1; 3]), &args) }.unwrap();
        let (luma, chroma) = ((38 * y + x) as usize, (38 * (22 + y / 2) + x / 2 * 2) as usize);
        let got: Vec<_> = out.to_vec::<f32>().unwrap().iter().map(|it| it.round() as u8).collect();
        assert_eq!(got, [gray[luma], nv12[luma], nv12[chroma + 1], nv12[chroma], 19]);
    }
}

#[test]
fn ptx_runs_with_no_compiler() {
    let Some(((device, ()), _turn)) = cuda().zip(nvrtc()).zip(Some(turn())) else { return };
    let load = |entry| unsafe {
        Kernel::from_code(&device, Kernel::compile_ptx(SOURCE, entry).unwrap().as_bytes(), entry)
    };
    check_mix(&load("mix").unwrap(), device.stream());
    check_half_red(&load("half_red").unwrap());
}

#[test]
fn the_header_serves_nvcc() {
    let Some((device, _turn)) = cuda().zip(Some(turn())) else { return };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("gpuframe.cuh"), Kernel::HEADER).unwrap();
    std::fs::write(folder.path().join("all.cu"), format!("#include \"gpuframe.cuh\"\n{SOURCE}"))
        .unwrap();
    // An object file takes the header through the host compiler too.
    for kind in ["-cubin", "-c"] {
        let mut nvcc = std::process::Command::new("nvcc");
        nvcc.current_dir(&folder).args([kind, "-arch=native", "-Werror", "all-warnings", "all.cu"]);
        let Some(output) = need("nvcc", nvcc.output()) else { return };
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let cubin = std::fs::read(folder.path().join("all.cubin")).unwrap();
    let load = |entry| unsafe { Kernel::from_code(&device, &cubin, entry) };
    check_mix(&load("mix").unwrap(), device.stream());
    check_half_red(&load("half_red").unwrap());
    assert_refused(load("absent"), InvalidArgument, &["absent"]);

    let (count, grid) = (load("count").unwrap(), Grid::new([1; 3], [3, 1, 1]));
    let mut out = Tensor::zeros(&device, DType::F32, &[1, 3]).unwrap();
    unsafe { count.launch_with(grid, &[(&mut out).into(), 7.into()]) }.unwrap();
    assert!(unsafe { count.launch_with(grid, &[(&mut out).into()]) }.is_err());
    assert_eq!(out.to_vec::<f32>().unwrap(), [7.0, 8.0, 9.0]);
}

#[test]
fn wrong_arguments_are_refused_before_the_launch() {
    let Some(((device, ()), _turn)) = cuda().zip(nvrtc()).zip(Some(turn())) else { return };
    let [mix, half_red] =
        ["mix", "half_red"].map(|entry| Kernel::new(&device, SOURCE, entry).unwrap());
    let desc = FrameDesc::new(Format::Rgba8, 5, 3);
    let ((_, source), (bytes, mut target), (_, host)) =
        (upload(&device, desc, 1), upload(&device, desc, 2), upload(&Device::cpu(), desc, 3));
    let (mut floats, launches) =
        (source.frame().to_image(Format::R32f).unwrap(), device.stats().launches);
    let launch = |first: &Image, out: Arg, offset: i32| unsafe {
        mix.launch(&[first.into(), (&source).into(), out, 1.0.into(), offset.into(), false.into()])
    };
    assert_refused(
        launch(&source, (&mut target).into(), 0),
        WrongType,
        &["argument 2", "rgba8", "gf::Image<float>"],
    );
    assert_refused(launch(&source, (&floats).into(), 0), WrongType, &["argument 2", "read-only"]);
    assert_refused(
        launch(&source, (&mut floats).into(), 40_000),
        WrongType,
        &["argument 4", "40000"],
    );
    assert_refused(launch(&host, (&mut floats).into(), 0), WrongDevice, &["cpu"]);
    unsafe {
        assert_refused(mix.launch(&[(&source).into()]), InvalidArgument, &["takes 6"]);
        assert_refused(mix.apply(&mut target.frame_mut(), &[]), InvalidArgument, &["launch"]);
        assert_refused(half_red.launch(&[(&mut target).into()]), InvalidArgument, &["apply"]);
        assert_refused(
            half_red.apply(&mut target.frame_mut(), &[1.into()]),
            InvalidArgument,
            &["takes 0"],
        );
    }
    assert_eq!(device.stats().launches, launches);
    assert_eq!(target.frame().to_vec::<u8>().unwrap(), bytes);
}

#[test]
fn compile_errors_give_the_callers_own_lines() {
    assert_refused(Kernel::new(&Device::cpu(), SOURCE, "mix"), WrongDevice, &["NVIDIA GPU"]);
    assert_refused(Kernel::compile_ptx(SOURCE, "mix); int x = (0"), InvalidArgument, &["no name"]);
    let Some(()) = nvrtc() else { return };
    let broken = "\u{FEFF}float4 f(float4 c) {\r\n// A lone CR.\r    return colour;\r\n}";
    assert_refused(Kernel::compile_ptx(broken, "f"), InvalidArgument, &["kernel.cu(3)", "colour"]);
    assert_refused(
        Kernel::compile_ptx(SOURCE, "absent"),
        InvalidArgument,
        &["no function named absent"],
    );
    assert_refused(
        Kernel::compile_ptx("int f(int x) { return x; }", "f"),
        InvalidArgument,
        &["float4 color"],
    );
    for (entry, symbol) in
        [("mix", ".entry _Z3mix"), ("gather", ".entry gather"), ("half_red", ".entry half_red_gf")]
    {
        assert!(Kernel::compile_ptx(SOURCE, entry).unwrap().contains(symbol), "{entry}");
    }
}
