//! Boxes, points, lines and labels.

use super::job::{Canvas, DATA, Drawing, kind};
use super::numbers::Input;
use super::style::{check_pixels, check_share};
use super::{Labels, Numbers, Style, launch};
use crate::error::{during, ensure};
use crate::{FrameMut, Rect, Result};

/// The most shapes in one call.
const MAX_SHAPES: usize = 1 << 20;

/// Draws boxes from N x 4 numbers: left, top, right and bottom, which are rounded to pixel edges.
///
/// The edges lie inside the box, and a box with no area is left out. A label sits on its box's top
/// left corner, and is moved to stay within the picture. Labels cover all the boxes.
pub fn boxes<'a>(frame: &mut FrameMut, xyxy: impl Into<Numbers<'a>>, style: &Style) -> Result<()> {
    during("draw::boxes", || {
        let thickness = check_pixels("thickness", style.thickness.unwrap_or(2.0))?;
        let drawing = Drawing {
            kind: kind::BOXES,
            width: if thickness > 0.0 { thickness.round().max(1.0) } else { 0.0 },
            fill: check_share("fill", style.fill)?,
            ..Drawing::default()
        };
        draw(frame, drawing, ("boxes", xyxy.into().list("boxes", &[4])?), style.labels, style)
    })
}

/// Draws smooth discs from N x 2 numbers, which are x and y.
pub fn points<'a>(frame: &mut FrameMut, xy: impl Into<Numbers<'a>>, style: &Style) -> Result<()> {
    during("draw::points", || {
        let width = check_pixels("radius", style.radius.unwrap_or(3.0))?;
        let drawing = Drawing { kind: kind::POINTS, width, ..Drawing::default() };
        draw(frame, drawing, ("points", xy.into().list("points", &[2])?), None, style)
    })
}

/// Draws smooth lines with round ends from N x 4 numbers: x and y of one end, and then of the other.
pub fn lines<'a>(frame: &mut FrameMut, xyxy: impl Into<Numbers<'a>>, style: &Style) -> Result<()> {
    during("draw::lines", || {
        let width = check_pixels("thickness", style.thickness.unwrap_or(2.0))? / 2.0;
        let drawing = Drawing { kind: kind::LINES, width, ..Drawing::default() };
        draw(frame, drawing, ("lines", xyxy.into().list("lines", &[4])?), None, style)
    })
}

/// Draws labels with their top left corners at N x 2 numbers, which are x and y.
///
/// A label is a rectangle of the style's colour, with black or white text, whichever shows better.
pub fn labels<'a>(
    frame: &mut FrameMut,
    xy: impl Into<Numbers<'a>>,
    labels: &Labels,
    style: &Style,
) -> Result<()> {
    during("draw::labels", || {
        let drawing = Drawing { kind: kind::LABELS, ..Drawing::default() };
        draw(frame, drawing, ("corners", xy.into().list("corners", &[2])?), Some(labels), style)
    })
}

fn draw(
    frame: &mut FrameMut,
    mut drawing: Drawing,
    (things, coordinates): (&str, Input),
    labels: Option<&Labels>,
    style: &Style,
) -> Result<()> {
    let count = coordinates.array.rows();
    ensure!(
        count as usize <= MAX_SHAPES,
        LimitExceeded,
        "there are {count} {things}; draw at most {MAX_SHAPES} in one call"
    );
    if let Some(given) = labels.map(Labels::len).filter(|_| style.classes.is_none()) {
        ensure!(
            given == count as usize,
            InvalidArgument,
            "the number of labels is {given}, and the number of {things} is {count}; give a label \
             for each, or give classes that pick among the labels"
        );
    }
    let mut inputs = [Input::default(); 3];
    inputs[DATA] = coordinates;
    style.set_classes(&mut inputs, count, things)?;
    drawing.opacity = check_share("opacity", style.opacity.unwrap_or(1.0))?;
    drawing.canvas = Canvas::new(frame, Rect::whole(frame.frame.crop.size()))?;
    if count == 0 {
        return Ok(());
    }
    style.set_colors(&mut drawing, &mut inputs, style.classes.is_some())?;
    launch::run(frame, drawing, inputs, labels.filter(|labels| !labels.is_empty()))
}
