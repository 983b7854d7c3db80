//! The steps and outputs of `convert`.

use image::imageops;

use crate::harness::{Folder, NO_CUDA, assert_close, folders, noise, noise_picture};

#[test]
fn a_tensor_is_rgb_hwc_bytes_unless_told() {
    for folder in folders() {
        let picture = noise_picture(5, 3);
        picture.save(folder.path("in.png")).unwrap();
        folder.ok("convert in.png out.npy");
        let npy = folder.npy("out.npy");
        assert_eq!((npy.descr.as_str(), &npy.shape[..]), ("|u1", &[3, 5, 3][..]));
        assert_close(&npy.values, &picture, 0.0, &folder.device);
    }
}

#[test]
fn to_picks_a_tensors_channels_and_its_default_type() {
    for folder in folders() {
        folder.write("in.raw", [10, 20, 30, 40]);
        for (options, descr, values) in [
            ("--to bgra8", "|u1", &[30.0, 20.0, 10.0, 40.0][..]),
            ("--to gray16", "<u2", &[4664.55]),
            ("--to bgr8 --dtype float16", "<f2", &[30.0 / 255.0, 20.0 / 255.0, 10.0 / 255.0]),
        ] {
            folder.ok(&format!("convert in.raw out.npy --raw rgba8:1x1 {options}"));
            let npy = folder.npy("out.npy");
            assert_eq!((npy.descr.as_str(), npy.shape), (descr, vec![1, 1, values.len()]));
            assert_close(&npy.values, values, if descr == "<f2" { 1e-4 } else { 0.6 }, options);
        }
    }
}

#[test]
fn names_and_numbers_are_taken_as_people_type_them() {
    for folder in folders() {
        folder.write("my frame.RAW", [255, 0, 51].repeat(8));
        folder.ok("CONVERT my_frame.RAW OUT.NPY --raw RGB8:4X2 --size 4_x_4 --fit LetterBox \
                   --filter NEAREST --crop 0,_0,_4,_2 --layout CHW --mean -0.5,_0,_.2 --std [0.5,_1,_2]");
        let npy = folder.npy("OUT.NPY");
        assert_eq!((npy.descr.as_str(), &npy.shape[..]), ("<f4", &[3, 4, 4][..]));
        let pad: f32 = 114.0 / 255.0;
        let planes = [((pad + 0.5) / 0.5, 3.0), (pad, 0.0), ((pad - 0.2) / 2.0, 0.0)];
        let expected = planes.map(|(pad, inner)| [[pad; 4], [inner; 4], [inner; 4], [pad; 4]]);
        assert_close(&npy.values, expected.as_flattened().as_flattened(), 1e-5, &folder.device);
    }
}

#[test]
fn the_op_crop_and_turn_are_all_applied_in_order() {
    for folder in folders() {
        let picture = noise_picture(9, 6);
        picture.save(folder.path("in.bmp")).unwrap();
        folder.ok("convert in.bmp out.png --rotate 90 --crop 1,2,5,3 --op invert");
        let mut expected = imageops::rotate90(&*imageops::crop_imm(&picture, 1, 2, 5, 3));
        imageops::invert(&mut expected);
        assert_eq!(folder.png("out.png"), expected.into(), "{}", folder.device);
    }
}

#[test]
fn raw_output_is_tightly_packed_and_keeps_the_inputs_format() {
    for folder in folders() {
        // The last row has no padding.
        folder.write("in.raw", [1, 2, 3, 0xEE, 0xEE, 4, 5, 6]);
        folder.ok("convert in.raw out.raw --raw bgr8:1x2 --pitch 5 --op swap-rb");
        assert_eq!(folder.read("out.raw"), [3, 2, 1, 6, 5, 4]);

        let yuv = noise(5 * 3 + 2 * 3 * 2);
        folder.write("in.raw", &yuv);
        folder.ok("convert in.raw out.raw --raw nv12:5x3 --matrix bt2020 --range full");
        assert_eq!(folder.read("out.raw"), yuv);
    }
}

#[test]
fn matrix_and_range_describe_yuv_input_whose_padding_is_never_seen() {
    for folder in folders() {
        let mut nv12 = vec![0; 8 * 9];
        (0..4).for_each(|y| nv12[8 * y..][..4].fill(120));
        (6..8).for_each(|y| nv12[8 * y..][..4].copy_from_slice(&[90, 170, 90, 170]));
        folder.write("in.yuv", nv12);
        for (options, rgb) in
            [("", [188u8, 102, 44]), ("--matrix bt709 --range full", [186, 107, 49])]
        {
            folder
                .ok(&format!("convert in.yuv out.png --raw nv12:4x4 --pitch 8 --rows 6 {options}"));
            assert_close(folder.png("out.png").as_bytes(), &rgb.repeat(16), 1.0, options);
        }
    }
}

#[test]
fn matrix_describes_yuv_output() {
    for folder in folders() {
        folder.write("in.raw", [255, 0, 0, 255, 0, 0, 0, 0, 255, 0, 0, 255].repeat(2));
        folder.ok("convert in.raw out.raw --raw rgb8:4x2 --to nv12 --matrix bt709");
        let expected: [u8; 12] = [63, 63, 32, 32, 63, 63, 32, 32, 102, 240, 206, 148];
        assert_close(&folder.read("out.raw"), &expected, 1.0, &folder.device);
    }
}

#[test]
fn white_nits_brings_hdr_down_to_srgb() {
    for folder in folders() {
        let pixels = [-0.1f32, 0.5, 1.0, 2.0, 2.5].map(|grey| [grey, grey, grey, 1.0]);
        folder.write("in.raw", bytemuck::bytes_of(&pixels));
        folder.ok("convert in.raw out.npy --raw rgba32f:5x1 --white-nits 200");
        let expected = [0u8, 124, 170, 231, 255].map(|grey| [grey; 3]);
        assert_close(&folder.npy("out.npy").values, expected.as_flattened(), 1.0, &folder.device);
    }
}

#[test]
fn a_file_may_be_converted_onto_itself() {
    let (folder, picture) = (Folder::new("cpu"), noise_picture(7, 4));
    picture.save(folder.path("a.png")).unwrap();
    folder.ok("convert a.png a.png --rotate 180");
    assert_eq!(folder.png("a.png"), imageops::rotate180(&picture).into());
    assert_eq!(folder.names(), ["a.png"]);
}

#[cfg(unix)]
#[test]
fn output_has_ordinary_permissions_or_those_of_the_file_that_it_replaces() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new("cpu");
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode();
    folder.write("in.raw", [7]);
    folder.ok("convert in.raw out.raw --raw gray8:1x1");
    assert_eq!(mode("out.raw"), mode("in.raw"));

    fs::set_permissions(folder.path("out.raw"), Permissions::from_mode(0o640)).unwrap();
    symlink("out.raw", folder.path("link.raw")).unwrap();
    folder.ok("convert in.raw link.raw --raw gray8:1x1 --op invert");
    assert_eq!((folder.read("out.raw"), mode("out.raw") & 0o777), (vec![248], 0o640));
}

#[test]
fn only_auto_falls_back_to_the_cpu_and_it_says_so() {
    for (device, status, says) in [("AUTO", 0, "using the CPU device"), ("cuda", 1, "CUDA")] {
        let folder = Folder::new(device);
        folder.write("in.raw", [7]);
        folder.run_with("convert in.raw out.png --raw gray8:1x1", &[NO_CUDA]).says(status, &[says]);
        assert_eq!(folder.path("out.png").exists(), status == 0);
    }
}

#[test]
fn options_are_taken_as_people_type_them() {
    let folder = Folder::new("cpu");
    noise_picture(5, 3).save(folder.path("in.png")).unwrap();
    folder.ok("convert in.png typed.npy --size 4 --layout NCHW --to grey8");
    folder.ok("convert in.png clean.npy --size 4x4 --layout chw --to gray8");
    assert_eq!(folder.read("typed.npy"), folder.read("clean.npy"));
}

#[cfg(unix)]
#[test]
fn named_pipes_are_read_and_written_through() {
    let (folder, picture) = (Folder::new("cpu"), noise_picture(5, 3));
    picture.save(folder.path("file.png")).unwrap();
    let (from, to, png) = (folder.path("in.png"), folder.path("out.raw"), folder.read("file.png"));
    assert!(std::process::Command::new("mkfifo").args([&from, &to]).status().unwrap().success());
    let reader = std::thread::spawn(move || {
        std::fs::write(from, png).unwrap();
        std::fs::read(to).unwrap()
    });
    folder.ok("convert in.png out.raw");
    assert!(!folder.path("out.raw").is_file(), "the pipe was replaced");
    assert_eq!(reader.join().unwrap(), picture.into_raw());
}

#[cfg(target_os = "linux")]
#[test]
fn a_lack_of_memory_is_a_failure_like_any_other() {
    let folder = Folder::new("cpu");
    // It takes no room on the disk.
    std::fs::File::create(folder.path("in.raw")).unwrap().set_len(3 * 20_000 * 20_000).unwrap();
    let command = folder.command("convert in.raw out.png --raw rgb8:20000x20000");
    let mut capped = std::process::Command::new("sh");
    capped.args(["-c", r#"ulimit -v 500000 && exec "$@""#, "sh"]).current_dir(folder.path(""));
    let output = capped.arg(command.get_program()).args(command.get_args()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && said.contains("refused 1200000000 bytes"), "{said}");
    assert_eq!(folder.names(), ["in.raw"]);
}
