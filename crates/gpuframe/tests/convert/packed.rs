//! Samples of 10 and 12 bits, packed as GenICam, GigE Vision and MIPI have them.

use gpuframe::ErrorCode::{Unsupported, WrongType};
use gpuframe::{
    Color, Format, Frame, FrameDesc, Image, ImageSpec, Orientation, Rect, TensorSpec, ops,
};

use crate::harness::{for_seeds, image_spec, on_each_device};
use crate::known::{assert_refused, upload};
use crate::random::{self, nth, pick};
use crate::trial::same;

/// One row, in the way that the end of a format's name says.
fn pack(name: &str, bits: u8, codes: &[u16]) -> Vec<u8> {
    if name.ends_with('p') {
        let stream: Vec<_> = codes
            .iter()
            .flat_map(|code| (0..bits).map(move |bit| (code >> bit & 1) as u8))
            .collect();
        return stream
            .chunks(8)
            .map(|byte| byte.iter().rfold(0, |all, bit| all << 1 | bit))
            .collect();
    }
    if !name.ends_with("mipi") && !name.ends_with("packed") {
        return codes.iter().flat_map(|code| code.to_le_bytes()).collect();
    }
    let group = |codes: &[u16]| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|at| codes.get(at).copied().unwrap_or(0));
        match (bits, name.ends_with("mipi")) {
            (10, _) => {
                let low = (d & 3) << 6 | (c & 3) << 4 | (b & 3) << 2 | a & 3;
                vec![a >> 2, b >> 2, c >> 2, d >> 2, low]
            }
            (_, true) => vec![a >> 4, b >> 4, (b & 15) << 4 | a & 15],
            (_, false) => vec![a >> 4, (b & 15) << 4 | a & 15, b >> 4],
        }
    };
    codes.chunks(if bits == 10 { 4 } else { 2 }).flat_map(group).map(|byte| byte as u8).collect()
}

#[test]
fn known_bytes_give_their_codes() {
    let cases: [(_, &[u8], &[u16]); 5] = [
        ("Mono10p", &[0x00, 0x54, 0xA5, 0xEA, 0xFF], &[0, 341, 682, 1023]),
        ("gray10-mipi", &[0x00, 0x55, 0xAA, 0xFF, 0xE4], &[0, 341, 682, 1023]),
        ("Mono12p", &[0x23, 0xC1, 0xAB], &[0x123, 0xABC]),
        ("Mono12Packed", &[0x12, 0xC3, 0xAB], &[0x123, 0xABC]),
        ("gray12-mipi", &[0x12, 0xAB, 0xC3], &[0x123, 0xABC]),
    ];
    on_each_device(|device| {
        for (name, bytes, codes) in cases {
            let desc = FrameDesc::new(name.parse().unwrap(), codes.len() as u32, 1);
            let words = if name.contains("10") { Format::Gray10 } else { Format::Gray12 };
            let unpacked = upload(device, bytes, desc).frame().to_image(words).unwrap();
            assert_eq!(unpacked.frame().to_vec::<u16>().unwrap(), codes, "{name} on {device}");
        }
    });
}

#[test]
fn they_go_through_every_step_as_their_codes_in_words_would() {
    let is_sensors = |it: &Format| (it.is_gray() || it.is_bayer()) && it.name().len() > 5;
    let has_few_bits = |it: &Format| matches!(&it.name()[4..6], "10" | "12");
    let formats: Vec<_> =
        Format::ALL.iter().copied().filter(is_sensors).filter(has_few_bits).collect();
    assert_eq!(formats.len(), 35);
    for_seeds(8 * formats.len(), |device, rng, seed| {
        let (format, width, height) = (nth(&formats, seed), rng.u32(5..40), rng.u32(5..30));
        // A GPU reads aligned rows in its own way.
        let width = if rng.u8(..3) == 0 { 32 } else { width };
        let (name, bits) = (format.name(), format.name()[4..6].parse::<u8>().unwrap());
        let codes: Vec<_> = (0..width * height).map(|_| rng.u16(..1 << bits)).collect();
        let rows: Vec<_> = codes.chunks(width as usize).map(|row| pack(name, bits, row)).collect();
        let gap = vec![0xEE; 2 * rng.usize(..3)];
        let mut desc =
            FrameDesc::new(format, width, height).orientation(pick(rng, Orientation::ALL));
        desc.visible = rng.bool().then_some(Rect::new(1, 1, width - 2, height - 1));
        let packed = upload(device, &rows.join(&gap[..]), desc.pitch(rows[0].len() + gap.len()));
        desc.format = format!("{}16", &name[..4]).parse().unwrap();
        let words = upload(device, &codes, desc.color(Color::default().bits(bits)));
        let spec = image_spec(&random::steps(rng, (words.width(), words.height())));
        let [got, wanted] = [&packed, &words].map(|image| {
            let made = image.frame().to_image(spec.clone().format(Format::Rgba16)).unwrap();
            made.frame().to_vec::<u16>().unwrap()
        });
        // A GPU reads the two with different kernels, whose sums may round to neighbouring 16-bit codes.
        let step = u16::from(device.is_cuda());
        let apart = got.iter().zip(&wanted).filter(|(a, b)| a.abs_diff(**b) > step).count();
        let what = format!("{:?} through {spec:?}", packed.frame().desc());
        same(what, (got.len(), apart), (wanted.len(), 0))
    });
}

#[test]
fn they_are_only_read() {
    on_each_device(|device| {
        let desc = FrameDesc::new(Format::Gray10p, 4, 3);
        let mut packed = upload(device, &[0xFF_u8; 15], desc);
        let plain = packed.frame().to_image(ImageSpec::new()).unwrap();
        assert_eq!(plain.format(), Format::Gray16);
        assert_eq!(plain.frame().to_vec::<u16>().unwrap(), [u16::MAX; 12]);
        assert_eq!(ops::histogram(&packed.frame()).unwrap().counts().unwrap()[255], 12);

        let words = &["gray10p", "only read"];
        let (spec, tensor) =
            (TensorSpec::new(), plain.frame().to_tensor(&TensorSpec::new()).unwrap());
        assert_refused(plain.frame().to_image(Format::Gray10p), Unsupported, words);
        assert_refused(packed.frame_mut().copy_from(&plain.frame()), Unsupported, words);
        assert_refused(
            packed.frame_mut().copy_from_tensor(&tensor.view(), &spec),
            Unsupported,
            words,
        );
        assert_refused(ops::invert(&mut packed.frame_mut()), Unsupported, words);
        assert_refused(ops::blur(&mut packed.frame_mut(), 1.0), Unsupported, words);
        assert_eq!(packed.frame().to_vec::<u8>().unwrap(), [0xFF; 15]);

        let part = |image: &Image| image.frame().crop(Rect::new(1, 0, 2, 2))?.to_vec::<u8>();
        assert_refused(part(&packed), WrongType, &["gray10p", "gray16"]);
        assert_refused(Frame::from_host(&[0_u16; 12], desc), WrongType, &["packed", "u8"]);
    });
}
