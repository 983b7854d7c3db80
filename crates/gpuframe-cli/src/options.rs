//! Values that several subcommands take.

use std::fmt;
use std::str::FromStr;

use gpuframe::{MAX_SIDE, Rect};

/// A command line that makes no sense: exit status 2, where other failures give 1.
#[derive(Debug)]
pub struct Misuse(pub String);

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}

/// `WxH`, or one number for a square, with both sides within the library's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "give the width and height in pixels, such as 640x480";
        let side = |text: &str| match text.trim().parse() {
            Ok(side @ 1..=MAX_SIDE) => Ok(side),
            _ => Err(format!("{FORM}, each from 1 to {MAX_SIDE}")),
        };
        let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
        Ok(Self { width: side(width)?, height: side(height)? })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// Numbers between commas, perhaps pasted with their brackets.
pub fn list<T: FromStr>(text: &str) -> Option<Box<[T]>> {
    let bare = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']);
    bare.split(',').map(|item| item.trim().parse().ok()).collect()
}

/// `X,Y,W,H`.
pub fn crop(text: &str) -> Result<Rect, &'static str> {
    match list(text).as_deref() {
        Some(&[x, y, width @ (1..), height @ (1..)]) => Ok(Rect::new(x, y, width, height)),
        _ => Err("give four whole numbers, X and Y from 0 and W and H from 1, such as 0,0,640,480"),
    }
}
