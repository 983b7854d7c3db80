//! The little that we read of H.264 and HEVC ourselves: where a packet's NAL units lie, and what kind each is.

use smallvec::SmallVec;

use super::margins;
use crate::device::nvdec::{Failure, Outcome, decline};

const START_CODE: [u8; 4] = [0, 0, 0, 1];
/// The first kind of unit that is no slice.
const HEVC_VPS: u8 = 32;
const HEVC_SPS: u8 = 33;
const H264_SPS: u8 = 7;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    H264,
    Hevc,
    /// Its packets have no NAL units.
    Other,
}

type Units<'a> = SmallVec<[&'a [u8]; 8]>;

/// How a track's packets are written.
pub(super) struct Syntax {
    family: Family,
    /// The size of the length that comes before each unit; `None` where a start code does.
    length_bytes: Option<usize>,
    /// The container's parameter sets, with start codes.
    pub headers: Vec<u8>,
    /// HEVC's highest temporal layer, whose pictures alone are sure not to be used by a higher one.
    top_layer: Option<u8>,
    /// Whether any parameter set so far hides the first columns or rows.
    has_margin: bool,
}

/// A packet as NVDEC takes it.
pub(super) struct Payload {
    bytes: Vec<u8>,
    /// Where a second field begins, or else the length.
    split: usize,
    /// Whether it is known to be made from other frames.
    pub is_predicted: bool,
}

impl Payload {
    /// One frame, or each of its fields.
    pub fn pictures(&self) -> impl Iterator<Item = &[u8]> {
        <[_; 2]>::from(self.bytes.split_at(self.split)).into_iter().filter(|it| !it.is_empty())
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }
}

/// Takes a big-endian number of `len` bytes off the front.
fn take_number(bytes: &mut &[u8], len: usize) -> Option<usize> {
    Some(bytes.split_off(..len)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

fn take_unit<'a>(bytes: &mut &'a [u8], length_bytes: usize) -> Option<&'a [u8]> {
    let len = take_number(bytes, length_bytes)?;
    bytes.split_off(..len)
}

/// The size of lengths, and the parameter sets, in an MP4's `avcC` or `hvcC`.
fn read_record(family: Family, record: &[u8]) -> Option<(usize, Units<'_>)> {
    let mut rest = record.get(if family == Family::H264 { 4 } else { 21 }..)?;
    let length_bytes = (take_number(&mut rest, 1)? & 3) + 1;
    let mut units = Units::new();
    let lists = if family == Family::H264 { 2 } else { take_number(&mut rest, 1)? };
    for list in 0..lists {
        let count = match family {
            Family::H264 if list == 0 => take_number(&mut rest, 1)? & 31,
            Family::H264 => take_number(&mut rest, 1)?,
            _ => take_number(&mut rest, 3)? & 0xffff,
        };
        for _ in 0..count {
            units.push(take_unit(&mut rest, 2)?);
        }
    }
    Some((length_bytes, units))
}

fn without_padding(unit: &[u8]) -> &[u8] {
    &unit[..unit.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// No unit may have three zeros in a row. A lost sector or an unfinished download leaves many, which NVDEC may decode
/// without a word. Some muxers leave a few at the end.
fn has_hole(unit: &[u8]) -> bool {
    unit.as_chunks().0.contains(&[0; 8])
}

fn between_start_codes(bytes: &[u8]) -> Units<'_> {
    let codes = bytes.windows(3).enumerate().filter(|it| it.1 == &START_CODE[1..]);
    let starts: SmallVec<[_; 8]> = codes.map(|it| it.0).chain([bytes.len()]).collect();
    starts.windows(2).map(|pair| without_padding(&bytes[pair[0] + 3..pair[1]])).collect()
}

impl Syntax {
    /// `codec` is FFmpeg's name.
    pub fn new(codec: &str, extradata: &[u8]) -> Self {
        let family = match codec {
            "h264" => Family::H264,
            "hevc" => Family::Hevc,
            _ => Family::Other,
        };
        let mut syntax = Self {
            family,
            length_bytes: None,
            headers: Vec::new(),
            top_layer: None,
            has_margin: false,
        };
        let has_start_code =
            [&START_CODE[..], &START_CODE[1..]].iter().any(|it| extradata.starts_with(it));
        let units = match family {
            Family::Other => Units::new(),
            _ if has_start_code => between_start_codes(extradata),
            _ => read_record(family, extradata).map_or_else(Units::new, |(length_bytes, units)| {
                syntax.length_bytes = Some(length_bytes);
                units
            }),
        };
        syntax.headers = syntax.joined(units).bytes;
        syntax
    }

    /// `None` if their lengths are false.
    fn units<'a>(&self, mut bytes: &'a [u8]) -> Option<Units<'a>> {
        let Some(length_bytes) = self.length_bytes else { return Some(between_start_codes(bytes)) };
        let mut units = Units::new();
        while bytes.len() >= length_bytes {
            units.push(take_unit(&mut bytes, length_bytes)?);
        }
        Some(units)
    }

    fn is_slice(&self, unit: &[u8]) -> bool {
        unit.first().is_some_and(|header| match self.family {
            Family::H264 => matches!(header & 31, 1..=5),
            _ => header >> 1 < HEVC_VPS,
        })
    }

    /// Notes what a unit says of the stream, and returns false for one of another layer, such as the second eye's.
    fn admit(&mut self, unit: &[u8]) -> bool {
        match (self.family, unit) {
            (Family::Hevc, [first, second, rest @ ..]) => {
                let is_base = first & 1 == 0 && second >> 3 == 0;
                if is_base && first >> 1 == HEVC_SPS {
                    self.top_layer = self.top_layer.max(rest.first().map(|it| it >> 1 & 7));
                    self.has_margin |= margins::in_hevc(unit) == Some(true);
                }
                is_base
            }
            (Family::H264, [header, ..]) => {
                self.has_margin |= header & 31 == H264_SPS && margins::in_h264(unit) == Some(true);
                true
            }
            _ => false,
        }
    }

    fn joined(&mut self, units: Units) -> Payload {
        let mut bytes =
            Vec::with_capacity(units.iter().map(|it| START_CODE.len() + it.len()).sum());
        let mut pictures = SmallVec::<[_; 2]>::new();
        let mut is_predicted = false;
        for unit in units {
            if !self.admit(unit) {
                continue;
            }
            // A slice's header begins with a one if it is at the picture's first macroblock.
            if self.family == Family::H264
                && matches!(unit, [kind, 128..=255, ..] if matches!(kind & 31, 1 | 5))
            {
                // The slice's type follows: 2 and 7 are I, whose Exp-Golomb codes are 011 and 0001000.
                is_predicted |= pictures.is_empty() && !matches!(unit[1], 0xB0..=0xBF | 0x88);
                pictures.push(bytes.len());
            }
            bytes.extend(START_CODE);
            bytes.extend(unit);
        }
        Payload { split: pictures.get(1).copied().unwrap_or(bytes.len()), bytes, is_predicted }
    }

    /// Refuses a stream whose parameter sets so far NVDEC would misread.
    pub fn check_margins(&self) -> Outcome {
        if self.has_margin {
            decline!("NVDEC cannot hide a picture's first columns or rows");
        }
        Ok(())
    }

    pub fn payload(&mut self, packet: &[u8]) -> Outcome<Payload> {
        if self.family == Family::Other {
            return Ok(Payload {
                bytes: packet.to_vec(),
                split: packet.len(),
                is_predicted: false,
            });
        }
        let is_holed = |units: &Units| units.iter().any(|it| self.is_slice(it) && has_hole(it));
        let units = self.units(packet).filter(|units| !is_holed(units)).ok_or(Failure::Damaged)?;
        let payload = self.joined(units);
        self.check_margins()?;
        Ok(payload)
    }

    /// Whether the packet is a picture that no other refers to, and holds nothing else that others need.
    pub fn is_disposable(&mut self, packet: &[u8]) -> bool {
        let units = if self.family == Family::Other { None } else { self.units(packet) };
        let mut units = units.unwrap_or_default();
        units.retain(|unit| self.admit(unit));
        // These are compared with the bits for damage and for references.
        let is_unused_slice = |unit: &&[u8]| match self.family {
            Family::H264 => unit[0] == 1,
            _ => {
                let layer = (unit[1] & 7).checked_sub(1);
                matches!(unit[0] >> 1, 0 | 2 | 4 | 6 | 8)
                    && layer.is_some()
                    && layer == self.top_layer
            }
        };
        // Messages, delimiters and padding.
        let is_aside = |unit: &&[u8]| match self.family {
            Family::H264 => matches!(unit[0], 6 | 9 | 12),
            _ => matches!(unit[0] >> 1, 35 | 38..=40),
        };
        units.iter().any(is_unused_slice)
            && units.iter().all(|it| is_unused_slice(it) || is_aside(it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lengths of two bytes, one SPS and one PPS.
    const AVCC: [u8; 15] = [1, 100, 0, 31, 0xfd, 0xe1, 0, 2, 0x67, 7, 1, 0, 2, 0x68, 8];

    #[test]
    fn a_packet_of_two_fields_is_split_at_the_second_ones_first_slice() {
        let mut syntax = Syntax::new("h264", &AVCC);
        assert_eq!(syntax.headers, [0, 0, 0, 1, 0x67, 7, 0, 0, 0, 1, 0x68, 8]);
        let packet = [0, 2, 0x65, 0x88, 0, 2, 0x65, 0x22, 0, 2, 0x41, 0x9a];
        let payload = syntax.payload(&packet).ok().unwrap();
        let first = [0, 0, 0, 1, 0x65, 0x88, 0, 0, 0, 1, 0x65, 0x22];
        assert!(payload.pictures().eq([&first[..], &[0, 0, 0, 1, 0x41, 0x9a]]));
        assert!(syntax.payload(&packet[..11]).is_err());
        assert!(!payload.is_predicted && syntax.payload(&packet[8..]).ok().unwrap().is_predicted);
    }

    #[test]
    fn zeros_are_damage_within_a_slice_but_not_after_it_or_in_a_message() {
        for (codec, slice, message) in [("h264", 0x41, 6), ("hevc", 2, 39 << 1)] {
            let is_sound = |header: u8, end: &[u8]| {
                let packet = [&[0, 0, 1, header, 1, 0x88][..], &[0; 64], end].concat();
                Syntax::new(codec, &[]).payload(&packet).is_ok()
            };
            let verdicts = [is_sound(slice, &[7]), is_sound(slice, &[]), is_sound(message, &[7])];
            assert_eq!(verdicts, [false, true, true], "{codec}");
        }
    }

    #[test]
    fn zeros_within_a_slices_own_length_are_damage_even_at_its_end() {
        let is_sound = |zeros: u8| {
            let packet = [vec![0, 2 + zeros, 0x41, 0x88], vec![0; zeros.into()]].concat();
            Syntax::new("h264", &AVCC).payload(&packet).is_ok()
        };
        assert_eq!([4, 15].map(is_sound), [true, false]);
    }

    #[test]
    fn a_picture_is_disposable_only_if_nothing_can_need_it() {
        let mut h264 = Syntax::new("h264", &[]);
        assert!(h264.is_disposable(&[0, 0, 1, 9, 16, 0, 0, 0, 1, 0x01, 0x9e]));
        assert!(!h264.is_disposable(&[0, 0, 1, 0x21, 0x9e]));
        assert!(!h264.is_disposable(&[0, 0, 1, 0x68, 8, 0, 0, 1, 0x01, 0x9e]));

        let in_layer = |layer: u8| [0, 0, 1, 0, layer + 1, 0x80];
        let mut hevc = Syntax::new("hevc", &[]);
        assert!(!hevc.is_disposable(&in_layer(0)));
        let two_layers = [0, 0, 1, HEVC_SPS << 1, 1, 0b11];
        assert!(!hevc.is_disposable(&two_layers));
        assert_eq!([0, 1].map(|layer| hevc.is_disposable(&in_layer(layer))), [false, true]);
    }

    #[test]
    fn any_bytes_are_taken_without_a_panic() {
        let mut random = fastrand::Rng::with_seed(22);
        let mut bytes = || -> Vec<_> {
            let len = random.usize(..40);
            (0..len)
                .map(|_| if random.u8(..4) == 0 { random.u8(..) } else { random.u8(..2) })
                .collect()
        };
        for codec in ["h264", "hevc"].repeat(2000) {
            let mut syntax = Syntax::new(codec, &bytes());
            let packet = bytes();
            let is_disposable = syntax.is_disposable(&packet);
            let has_bytes = syntax.payload(&packet).is_ok_and(|it| it.len() > 0);
            assert!(has_bytes || !is_disposable || syntax.has_margin);
        }
    }
}
