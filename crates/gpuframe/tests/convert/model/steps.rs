//! Whole conversions, one step after another in the contract's order.

use gpuframe::{Filter, Fit, Flip, Rect, Rotation, Transfer};

use super::colour::{Tone, decode_srgb};
use super::filters::resize;
use super::{Grid, Picture, Stored, Strided, Wanted};

/// What a spec asks for.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    pub crop: Option<Rect>,
    pub rotation: Rotation,
    pub flip: Flip,
    pub nearest_chroma: bool,
    pub transfer: Transfer,
    pub size: Option<(u32, u32)>,
    pub fit: Fit,
    pub filter: Filter,
    pub pad: [u8; 3],
}

impl Steps {
    pub const NONE: Self = Self {
        crop: None,
        rotation: Rotation::None,
        flip: Flip::None,
        nearest_chroma: false,
        transfer: Transfer::Auto,
        size: None,
        fit: Fit::Stretch,
        filter: Filter::Bilinear,
        pad: [114; 3],
    };

    fn turned<T: Copy>(&self, grid: Grid<T>) -> Grid<T> {
        let turns = self.rotation.name().parse::<u32>().expect("degrees") / 90;
        let turned = (0..turns).fold(grid.crop(self.crop), |grid, _| grid.clockwise());
        match self.flip {
            Flip::Horizontal => turned.mirrored(),
            Flip::Vertical => turned.upside_down(),
            _ => turned,
        }
    }

    fn is_sideways(&self) -> bool {
        matches!(self.rotation, Rotation::Cw90 | Rotation::Cw270)
    }

    /// The size of a new result.
    pub fn size_for(&self, frame: &Stored) -> (u32, u32) {
        let (width, height) = self.crop.map_or(frame.size(), |crop| (crop.width, crop.height));
        self.size.unwrap_or(if self.is_sideways() { (height, width) } else { (width, height) })
    }

    /// An upright grid as it is resized, and where that lies in an output of `size`.
    pub fn placed<T: Copy>(&self, grid: Grid<T>, size: (u32, u32)) -> (Grid<T>, Placed) {
        let grid = self.turned(grid);
        let placed = match self.fit {
            Fit::Letterbox => letterbox(grid.size(), size),
            Fit::Cover => resize_and_crop(grid.size(), size),
            _ => Placed { corner: (0, 0), size },
        };
        (grid, placed)
    }

    fn padded(picture: &Picture, placed: Placed, size: (u32, u32), pad: [f64; 3]) -> Picture {
        let (left, top) = placed.corner;
        Grid::new(size, |x, y| match (x.checked_add_signed(-left), y.checked_add_signed(-top)) {
            (Some(x), Some(y)) if x < placed.size.0 && y < placed.size.1 => picture.at(x, y),
            _ => [pad[0], pad[1], pad[2], 1.0],
        })
    }

    /// Along the output's x and y, whether each of the source's chroma samples lies on one of the target's.
    fn keeps_chroma(&self, source: &Stored, target: &Stored) -> [bool; 2] {
        let (places, placed) = self.placed(source.places(), target.size());
        let like = Tone::new(self.transfer, source.white(), target.white()) == Tone::Untouched
            && target.yuv() == source.yuv()
            && places.size() == placed.size;
        let (own, theirs) = (source.sites(places.at(0, 0)), target.sites(target.places().at(0, 0)));
        let (own, corner) = (self.turned_sites(own), [placed.corner.0, placed.corner.1]);
        [0, 1].map(|a| {
            let moved = own[a].map(|site| (site + f64::from(corner[a])).rem_euclid(2.0));
            self.nearest_chroma || (like && moved == theirs[a].map(|site| site.rem_euclid(2.0)))
        })
    }

    /// Offsets along a frame's upright x and y, as offsets along the output's.
    fn turned_sites(&self, [x, y]: [Option<f64>; 2]) -> [Option<f64>; 2] {
        let back = |site: Option<f64>| site.map(|site| -site);
        let [x, y] = match self.rotation {
            Rotation::Cw90 => [back(y), x],
            Rotation::Cw180 => [back(x), back(y)],
            Rotation::Cw270 => [y, back(x)],
            _ => [x, y],
        };
        match self.flip {
            Flip::Horizontal => [back(x), y],
            Flip::Vertical => [x, back(y)],
            _ => [x, y],
        }
    }

    /// `source` as a picture of `size`, on its way to a frame or, with no `target`, a tensor.
    fn picture(&self, source: &Stored, size: (u32, u32), target: Option<&Stored>) -> Picture {
        let white = target.and_then(Stored::white);
        let tone = Tone::new(self.transfer, source.white(), white);
        let (places, placed) = self.placed(source.places(), size);
        // Between like kinds of YUV nothing is clamped, and unscaled chroma is not blurred.
        let like = target
            .filter(|t| tone == Tone::Untouched && t.yuv().is_some() && t.yuv() == source.yuv());
        let mut nearest =
            target.map_or([self.nearest_chroma; 2], |it| self.keeps_chroma(source, it));
        if source.is_sideways() ^ self.is_sideways() {
            nearest.reverse();
        }
        let bounded = !source.kind.is_float() && like.is_none();
        let toned = places.map(|place| {
            let pixel = source.pixel(place, nearest);
            tone.apply(if bounded { clamped(pixel) } else { pixel })
        });
        let resized = resize(toned, placed.size, self.filter, tone.ceiling(bounded));
        let pad = self.pad.map(|code| f64::from(code) / 255.0);
        let pad = white.map_or(pad, |white| pad.map(|value| decode_srgb(value) * white));
        let picture = Self::padded(&resized, placed, size, pad);
        let to_other_yuv = like.is_none() && target.is_some_and(|t| t.yuv().is_some());
        if to_other_yuv { picture.map(clamped) } else { picture }
    }
}

fn clamped(pixel: [f64; 4]) -> [f64; 4] {
    pixel.map(|value| value.clamp(0.0, 1.0))
}

/// A resized picture's place in an output.
#[derive(Clone, Copy)]
pub struct Placed {
    pub corner: (i32, i32),
    pub size: (u32, u32),
}

impl Placed {
    pub fn content(self, output: (u32, u32)) -> Rect {
        let (x, y) = (self.corner.0.max(0) as u32, self.corner.1.max(0) as u32);
        Rect::new(x, y, self.size.0.min(output.0), self.size.1.min(output.1))
    }
}

/// torchvision's geometry.
fn resize_and_crop((w, h): (u32, u32), (outer_w, outer_h): (u32, u32)) -> Placed {
    let size = ((outer_h * w / h).max(outer_w), (outer_w * h / w).max(outer_h));
    let before = |spare: u32| -(f64::from(spare) / 2.0).round_ties_even() as i32;
    Placed { corner: (before(size.0 - outer_w), before(size.1 - outer_h)), size }
}

/// Ultralytics' geometry, keeping at least one pixel.
fn letterbox(shape: (u32, u32), bounds: (u32, u32)) -> Placed {
    let [w, h, outer_w, outer_h] = [shape.0, shape.1, bounds.0, bounds.1].map(f64::from);
    let ratio = (outer_h / h).min(outer_w / w);
    let [w, h] = [w, h].map(|side| (side * ratio).round_ties_even().max(1.0));
    let before = |spare: f64| (spare / 2.0 - 0.1).round_ties_even() as i32;
    Placed { corner: (before(outer_w - w), before(outer_h - h)), size: (w as u32, h as u32) }
}

/// What converting `source` writes in `target`.
pub fn image(source: &Stored, steps: &Steps, target: &Stored) -> Vec<Wanted> {
    let picture = steps.picture(source, target.size(), Some(target));
    let mut averages = steps.keeps_chroma(source, target);
    if target.is_sideways() {
        averages.reverse();
    }
    target.written(&target.places(), &picture, true, averages)
}

/// What converting `sources` writes in `target`.
pub fn tensor(sources: &[Stored], steps: &Steps, target: &Strided) -> Vec<Wanted> {
    let one = |(item, source)| target.written(item, &steps.picture(source, target.size(), None));
    sources.iter().enumerate().flat_map(one).collect()
}

/// What writing `source` back writes in `target`.
pub fn write_back(source: &Strided, steps: &Steps, target: &Stored) -> Vec<Wanted> {
    let tone = Tone::new(steps.transfer, target.white(), None).undone();
    let (places, placed) = steps.placed(target.places(), source.size());
    let content = placed.content(source.size());
    // What overhung is left alone, to the nearest whole pixel.
    let shown = |corner: i32, length: u32, resized: u32, own: u32| {
        let edge = |at: u32| (f64::from(at * own) / f64::from(resized)).round() as u32;
        let skipped = corner.min(0).unsigned_abs();
        let first = edge(skipped).min(own - 1);
        (first, (edge(skipped + length) - first).max(1))
    };
    let (x, width) = shown(placed.corner.0, content.width, placed.size.0, places.width);
    let (y, height) = shown(placed.corner.1, content.height, placed.size.1, places.height);
    let places = places.crop(Rect::new(x, y, width, height));
    let toned = source.picture().crop(content).map(|pixel| tone.apply(pixel));
    let ceiling = tone.ceiling(!source.encoding.dtype.is_float());
    let picture = resize(toned, places.size(), steps.filter, ceiling);
    let picture = if target.yuv().is_some() { picture.map(clamped) } else { picture };
    target.written(&places, &picture, source.shape[1] == 4, [steps.nearest_chroma; 2])
}
