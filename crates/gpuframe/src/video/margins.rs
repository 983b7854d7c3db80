//! Whether a sequence parameter set hides columns at the left or rows at the top. NVDEC's parser does not say.

/// A unit's bits, without the bytes that keep start codes out of it.
struct Bits<I>(I);

fn bits_of(unit: &[u8]) -> Bits<impl Iterator<Item = u32>> {
    let is_payload = |&at: &usize| !unit[..=at].ends_with(&[0, 0, 3]);
    let bytes = (0..unit.len()).filter(is_payload).map(|at| u32::from(unit[at]));
    Bits(bytes.flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1)))
}

impl<I: Iterator<Item = u32>> Bits<I> {
    /// The last 32 of the next `count` bits.
    fn take(&mut self, count: u32) -> Option<u32> {
        (0..count).try_fold(0, |number, _| Some(number << 1 | self.0.next()?))
    }

    fn flag(&mut self) -> Option<bool> {
        Some(self.take(1)? == 1)
    }

    /// An Exp-Golomb code.
    fn code(&mut self) -> Option<u32> {
        let zeros = self.0.position(|bit| bit == 1).filter(|&zeros| zeros < 32)? as u32;
        Some((1 << zeros) - 1 + self.take(zeros)?)
    }

    fn skip_codes(&mut self, count: u32) -> Option<()> {
        (0..count).try_for_each(|_| self.code().map(drop))
    }

    /// It ends early at a scale of 0.
    fn skip_scaling_list(&mut self, len: u32) -> Option<()> {
        let mut scale = 8u8;
        for _ in 0..len {
            let code = self.code()?;
            let size = code.div_ceil(2) as u8;
            scale = scale.wrapping_add(if code % 2 == 1 { size } else { size.wrapping_neg() });
            if scale == 0 {
                break;
            }
        }
        Some(())
    }

    /// Reads the chroma format, and says whether it is 4:4:4.
    fn is_444(&mut self) -> Option<bool> {
        let is_444 = self.code()? == 3;
        self.take(is_444.into())?;
        Some(is_444)
    }

    /// From the flag before the four offsets, which are left, right, top and bottom.
    fn has_margin(&mut self) -> Option<bool> {
        if !self.flag()? {
            return Some(false);
        }
        let [left, _, top] = [self.code()?, self.code()?, self.code()?];
        Some(left > 0 || top > 0)
    }
}

/// As in H.264's section 7.3.2.1.1. `None` if the unit is cut short.
pub(super) fn in_h264(unit: &[u8]) -> Option<bool> {
    let mut bits = bits_of(unit.get(4..)?);
    bits.skip_codes(1)?;
    // Baseline, main and extended have none of these fields.
    if !matches!(unit[1], 66 | 77 | 88) {
        let lists = if bits.is_444()? { 12 } else { 8 };
        bits.skip_codes(2)?;
        bits.take(1)?;
        for list in 0..lists * bits.take(1)? {
            if bits.flag()? {
                bits.skip_scaling_list(if list < 6 { 16 } else { 64 })?;
            }
        }
    }
    bits.skip_codes(1)?;
    // How pictures are numbered.
    match bits.code()? {
        0 => bits.skip_codes(1)?,
        1 => {
            bits.take(1)?;
            bits.skip_codes(2)?;
            let cycle = bits.code()?;
            bits.skip_codes(cycle)?;
        }
        _ => {}
    }
    // The references and the size.
    bits.skip_codes(1)?;
    bits.take(1)?;
    bits.skip_codes(2)?;
    let has_only_frames = bits.take(1)?;
    bits.take(2 - has_only_frames)?;
    bits.has_margin()
}

/// As in H.265's section 7.3.2.2.1. `None` if the unit is cut short.
pub(super) fn in_hevc(unit: &[u8]) -> Option<bool> {
    const PROFILE: u32 = 88;
    const LEVEL: u32 = 8;
    let mut bits = bits_of(unit.get(2..)?);
    let sub_layers = bits.take(8)? >> 1 & 7;
    bits.take(PROFILE + LEVEL)?;
    let told = bits.take(if sub_layers > 0 { 16 } else { 0 })?;
    bits.take(PROFILE * (told & 0xAAAA).count_ones() + LEVEL * (told & 0x5555).count_ones())?;
    bits.skip_codes(1)?;
    bits.is_444()?;
    bits.skip_codes(2)?;
    bits.has_margin()
}
