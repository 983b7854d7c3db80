//! The way from a result's coordinates back to its frame's.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::{FrameDesc, Placement, Rect, Window};

/// Maps a result's coordinates back to the upright, uncropped frame that it was made from.
///
/// Coordinates are pixel edges: (0, 0) is the top left corner of the first pixel. Points in the
/// padding map to points outside the frame; nothing is clipped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    window: Window,
    placed: Placement,
    output: (u32, u32),
    /// The frame's place on the desktop, and how far results are moved.
    desktop: (i32, i32),
    offset: (i32, i32),
}

impl Transform {
    /// `window`, in the upright frame, is `placed` in a result of the size `output`.
    pub(crate) fn new(
        window: Window,
        placed: Placement,
        output: (u32, u32),
        frame: &FrameDesc,
    ) -> Self {
        Self { window, placed, output, desktop: frame.desktop, offset: (0, 0) }
    }

    /// Of a part of the frame that is taken as it is.
    pub(crate) fn of_crop(crop: Rect, frame: &FrameDesc) -> Self {
        Self::new(Window::new(crop), Placement::whole(crop.size()), crop.size(), frame)
    }

    /// The map on to the desktop's pixels, for a screen capture. For other frames it is the same map.
    #[must_use]
    pub fn to_desktop(&self) -> Self {
        Self { offset: self.desktop, ..*self }
    }

    /// The part of the result that holds the picture; the rest is padding.
    pub fn content(&self) -> Rect {
        self.placed.within(self.output)
    }

    /// Maps the point `[x, y]`.
    pub fn map_point(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let axis = |axis: usize, at: f64| {
            let (start, length) = (self.placed.start[axis], self.placed.length[axis]);
            let run = self.window.runs[axis];
            let edge = f64::from(run.origin + i32::from(run.direction < 0));
            let along = (at - f64::from(start)) * f64::from(run.length) / f64::from(length);
            edge + f64::from(run.direction) * along
        };
        let [x, y] = self.window.along([axis(0, x), axis(1, y)]);
        [x + f64::from(self.offset.0), y + f64::from(self.offset.1)]
    }

    /// Maps the box `[left, top, right, bottom]` to one of the same form, whatever the rotation.
    pub fn map_box(&self, [left, top, right, bottom]: [f64; 4]) -> [f64; 4] {
        let ([x0, y0], [x1, y1]) = (self.map_point([left, top]), self.map_point([right, bottom]));
        [x0.min(x1), y0.min(y1), x0.max(x1), y0.max(y1)]
    }

    /// The same map as a 2x3 matrix, to be applied to the column (x, y, 1).
    pub fn matrix(&self) -> [[f64; 3]; 2] {
        let [zero, x, y] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|p| self.map_point(p));
        [0, 1].map(|row| [x[row] - zero[row], y[row] - zero[row], zero[row]])
    }
}

/// One [`Transform`] for each item of a tensor. It dereferences to a slice.
#[derive(Clone, Default)]
pub struct Transforms {
    /// Those of one picture, where a batch has several that are alike. A loop's results share them.
    list: Option<Arc<Vec<Transform>>>,
    pictures: usize,
    /// Made only when asked for, so that a conversion does no work for each picture.
    repeated: OnceLock<Vec<Transform>>,
}

impl Transforms {
    pub(crate) fn repeating(list: &Arc<Vec<Transform>>, pictures: usize) -> Self {
        Self { list: Some(list.clone()), pictures, repeated: OnceLock::new() }
    }
}

impl std::ops::Deref for Transforms {
    type Target = [Transform];

    fn deref(&self) -> &[Transform] {
        match (&self.list, self.pictures) {
            (None, _) => &[],
            (Some(list), 0 | 1) => list,
            (Some(list), count) => self.repeated.get_or_init(|| list.repeat(count)),
        }
    }
}

impl PartialEq for Transforms {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Transforms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transforms").field(&&**self).finish()
    }
}
