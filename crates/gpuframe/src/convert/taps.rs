//! The weights of each filter along one axis.
//!
//! A table is words: the number of taps, each output's first source index, then the weights as
//! `f32`, tap by tap, so that neighbouring threads read neighbouring words.

use super::job::{Axis, Family};
use crate::Filter;

/// A filter, as it acts on one axis of one size.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kernel {
    Nearest,
    Linear,
    Area,
    /// What OpenCV's `INTER_AREA` does to both axes when either grows.
    AreaGrowing,
    Triangle,
    Cubic,
}

const KERNELS: [Kernel; 6] = [
    Kernel::Nearest,
    Kernel::Linear,
    Kernel::Area,
    Kernel::AreaGrowing,
    Kernel::Triangle,
    Kernel::Cubic,
];

/// Picks each axis's kernel, and gives the cheapest family that computes both exactly.
pub(super) fn choose(filter: Filter, axes: &mut [Axis; 2]) -> Family {
    let grows = axes.iter().any(|axis| axis.count > axis.length);
    let families = axes.each_mut().map(|axis| {
        let (from, to) = (axis.length, axis.count);
        let (kernel, family) = match filter {
            _ if from == to => (Kernel::Nearest, Family::Point),
            // Where a centre falls on a pixel's edge, only Pillow's own rounding says which side
            // it takes. That needs more factors of two in the source than in the output.
            Filter::Nearest if from % to != 0 && from.trailing_zeros() > to.trailing_zeros() => {
                (Kernel::Nearest, Family::Table)
            }
            Filter::Nearest => (Kernel::Nearest, Family::Point),
            // Shrinking by an odd whole number puts every centre on a pixel's own.
            Filter::Bilinear if from % (2 * to) == to => (Kernel::Linear, Family::Point),
            Filter::Bilinear => (Kernel::Linear, Family::Linear),
            Filter::Area if grows => (Kernel::AreaGrowing, Family::Table),
            Filter::Area => (Kernel::Area, Family::Table),
            // Where it grows, the triangle spans just the two pixels that bilinear takes.
            Filter::Antialias if from < to => (Kernel::Triangle, Family::Linear),
            Filter::Antialias => (Kernel::Triangle, Family::Table),
            Filter::Bicubic => (Kernel::Cubic, Family::Table),
        };
        axis.kernel = kernel as u32;
        family
    });
    families[0].max(families[1])
}

/// Sets the positions that the point and linear families compute their taps from.
pub(super) fn set_positions(axis: &mut Axis, family: Family) {
    axis.step = ((axis.length as u64) << 32).div_ceil(axis.count as u64) as i64;
    axis.first = (axis.step + 1) / 2 - if family == Family::Linear { 1 << 31 } else { 0 };
}

/// Whether the axis's filter has weights below zero.
pub(super) fn overshoots(axis: &Axis) -> bool {
    axis.kernel == Kernel::Cubic as u32
}

/// No output has more taps than this.
pub(super) fn most_taps(axis: &Axis) -> u32 {
    let (from, to) = (axis.length as u32, axis.count as u32);
    let reach = if overshoots(axis) { 4 } else { 2 };
    if picks(axis) { 1 } else { ((reach * from / to).max(reach) + 1).min(from) }
}

/// How many neighbouring outputs surely draw on at most `sources` neighbouring pixels.
pub(super) fn outputs_within(axis: &Axis, sources: u32) -> u32 {
    let (from, to, taps) = (axis.length as u32, axis.count as u32, most_taps(axis));
    sources.checked_sub(taps + 1).map_or(0, |between| between * to / from + 1)
}

/// Whether each output is one source pixel.
pub(super) fn picks(axis: &Axis) -> bool {
    axis.kernel == Kernel::Nearest as u32
}

/// The same outputs as `axis` has pixels, each of them as it is.
pub(super) fn unscaled(axis: Axis) -> Axis {
    Axis { count: axis.length, kernel: Kernel::Nearest as u32, ..axis }
}

/// About how many source pixels this many neighbouring outputs draw on.
pub(super) fn sources_of(axis: &Axis, outputs: u32) -> u32 {
    let scale = axis.length as f32 / axis.count as f32;
    let width = match KERNELS[axis.kernel as usize] {
        Kernel::Nearest => 1.0,
        Kernel::Linear | Kernel::AreaGrowing => 2.0,
        Kernel::Area => scale + 1.0,
        Kernel::Triangle => 2.0 * scale.max(1.0),
        Kernel::Cubic => 4.0 * scale.max(1.0),
    };
    (((outputs - 1) as f32 * scale + width) as u32).min(axis.length as u32)
}

/// Equal for axes whose tables are equal.
pub(super) fn key(axis: &Axis) -> u64 {
    u64::from(axis.kernel) << 40 | (axis.length as u64) << 20 | axis.count as u64
}

/// Appends the axis's table.
pub(super) fn build(axis: &Axis, table: &mut Vec<u32>) {
    let kernel = KERNELS[axis.kernel as usize];
    let (from, to) = (axis.length as usize, axis.count as usize);
    let scale = from as f64 / to as f64;
    // At whole ratios a bell's last tap has no weight, and would cost as much as the others.
    let span = |i: usize| {
        let span = kernel.span(i, from, to);
        let idle = span.len() > 1 && kernel.weight(i, span.end - 1, from, to) == 0.0;
        span.start..span.end - usize::from(idle)
    };
    let taps = if kernel == Kernel::Nearest {
        1
    } else {
        (0..to).map(|i| span(i).len()).max().unwrap_or(1)
    };
    let start = table.len();
    table.resize(start + 1 + to * (1 + taps), 0);
    table[start] = taps as u32;
    let (firsts, weights) = table[start + 1..].split_at_mut(to);
    if kernel == Kernel::Nearest {
        // Pillow adds up its steps, and the sum's rounding settles the ties.
        let centres = std::iter::successors(Some(scale / 2.0), |centre| Some(centre + scale));
        firsts
            .iter_mut()
            .zip(centres)
            .for_each(|(first, centre)| *first = (centre as u32).min(from as u32 - 1));
        weights.fill(1f32.to_bits());
        return;
    }
    for i in 0..to {
        let first = span(i).start.min(from - taps);
        let weight = |k: usize| kernel.weight(i, k, from, to);
        let total: f64 = span(i).map(weight).sum();
        firsts[i] = first as u32;
        for k in span(i) {
            weights[(k - first) * to + i] = ((weight(k) / total) as f32).to_bits();
        }
    }
}

/// The outputs of a group.
pub(super) const GROUP: usize = 4;

/// The outputs that come before the content in its first group, since groups are aligned in the target.
fn lead(axis: &Axis) -> usize {
    axis.start.rem_euclid(GROUP as i32) as usize
}

/// As `key`, for tables of groups.
pub(super) fn groups_key(axis: &Axis) -> u64 {
    (1 + lead(axis) as u64) << 44 | key(axis)
}

/// Appends the axis's table for a kernel that makes a group of outputs at once.
///
/// Each of its three parts is a multiple of four words. They are the source pixels that a group weighs
/// and the number of groups; each group's first source index; and for each group and each of its pixels,
/// that pixel's weight in each output.
pub(super) fn build_groups(axis: &Axis, table: &mut Vec<u32>) {
    let (from, to, lead) = (axis.length as usize, axis.count as usize, lead(axis));
    let mut plain = Vec::new();
    build(axis, &mut plain);
    let taps = plain[0] as usize;
    let (firsts, weights) = plain[1..].split_at(to);
    let first = |output: usize| firsts[output] as usize;
    let groups = (lead + to).div_ceil(GROUP);
    let outputs =
        |group: usize| (group * GROUP).max(lead) - lead..((group + 1) * GROUP - lead).min(to);
    let reach = |group| first(outputs(group).end - 1) + taps - first(outputs(group).start);
    let length = (0..groups).map(reach).max().unwrap_or(0);
    let begin = |group| first(outputs(group).start).min(from - length);
    table.extend([length as u32, groups as u32, 0, 0]);
    let padded = 0..groups.next_multiple_of(4);
    table.extend(padded.map(|group| begin(group.min(groups - 1)) as u32));
    for group in 0..groups {
        let start = table.len();
        table.resize(start + length * GROUP, 0);
        for output in outputs(group) {
            for tap in 0..taps {
                let pixel = first(output) + tap - begin(group);
                table[start + pixel * GROUP + (output + lead) % GROUP] = weights[tap * to + output];
            }
        }
    }
}

impl Kernel {
    /// The source pixels that output `i` may draw on.
    fn span(self, i: usize, from: usize, to: usize) -> std::ops::Range<usize> {
        let (start, end) = match self {
            Self::Area => (i * from / to, ((i + 1) * from).div_ceil(to)),
            Self::AreaGrowing => (growing(i, from, to).0, growing(i, from, to).0 + 2),
            _ => {
                let (centre, width) = self.bell(i, from, to);
                let reach = if self == Self::Cubic { 2.0 * width } else { width };
                ((centre - reach + 0.5) as usize, (centre + reach + 0.5) as usize)
            }
        };
        start.min(from - 1)..end.min(from)
    }

    /// The weight of source pixel `k` in output `i`, before they are scaled to sum to 1.
    fn weight(self, i: usize, k: usize, from: usize, to: usize) -> f64 {
        let (centre, width) = self.bell(i, from, to);
        let x = ((k as f64 + 0.5 - centre) / width).abs();
        match self {
            Self::Area => (((k + 1) * to).min((i + 1) * from) - (k * to).max(i * from)) as f64,
            Self::AreaGrowing => match growing(i, from, to) {
                (first, _) if first + 1 >= from => 1.0,
                (first, share) if k == first => 1.0 - share,
                (_, share) => share,
            },
            // Keys' cubic, with a = -0.5.
            Self::Cubic if x < 1.0 => 1.0 + x * x * (1.5 * x - 2.5),
            Self::Cubic => -0.5 * (x - 1.0) * (2.0 - x).max(0.0).powi(2),
            _ => (1.0 - x).max(0.0),
        }
    }

    /// The centre of output `i` in the source, and the width of the filter's unit there.
    fn bell(self, i: usize, from: usize, to: usize) -> (f64, f64) {
        let scale = from as f64 / to as f64;
        ((i as f64 + 0.5) * scale, if self == Self::Linear { 1.0 } else { scale.max(1.0) })
    }
}

/// The first of two source pixels and the second's share, rounded as OpenCV rounds them: at
/// pixel edges that decides which pixel is taken.
fn growing(i: usize, from: usize, to: usize) -> (usize, f64) {
    let growth = to as f64 / from as f64;
    let first = (i as f64 * growth.recip()).floor();
    let overhang = ((i + 1) as f64 - (first + 1.0) * growth) as f32;
    (first as usize, overhang.max(0.0).fract().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_within_a_span_draw_on_no_more() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let length = rng.i32(1..2000);
            let count = if rng.bool() { rng.i32(1..60) } else { rng.i32(1..2500) };
            for kernel in KERNELS {
                let axis = Axis { length, count, kernel: kernel as u32, ..Axis::default() };
                let mut table = Vec::new();
                let outputs = outputs_within(&axis, 249);
                build(&axis, &mut table);
                assert!(outputs > 0 || length > 50 * count, "{axis:?}");
                assert!(table[0] <= most_taps(&axis), "{axis:?}");
                let firsts = &table[1..=count as usize];
                for window in firsts.windows(outputs.clamp(1, count as u32) as usize) {
                    let span = window[window.len() - 1] + table[0] - window[0];
                    assert!(span <= 249 || outputs == 0, "{span} for {axis:?}");
                }
            }
        }
    }
}
