//! Which of the caller's kernels may have faulted. A driver reports a fault at some later call, and
//! does not say whose it was.

use std::sync::{Arc, Mutex, OnceLock};

use crate::error::lock;

const KEPT: usize = 4;

/// The names launched last, newest first.
pub(crate) struct Suspects(Mutex<[Option<Arc<str>>; KEPT]>);

pub(super) static ON_STREAMS: Suspects = Suspects::new();

impl Suspects {
    pub const fn new() -> Self {
        Self(Mutex::new([const { None }; KEPT]))
    }

    pub fn note_launch(&self, name: &Arc<str>) {
        let mut recent = lock(&self.0);
        let known = recent.iter().position(|it| it.as_ref() == Some(name));
        recent[..=known.unwrap_or(KEPT - 1)].rotate_right(1);
        if known.is_none() {
            recent[0] = Some(name.clone());
        }
    }

    /// `hint` follows a list of several.
    pub fn name(&self, hint: &str) -> Option<String> {
        match &lock(&self.0).iter().flatten().cloned().collect::<Vec<_>>()[..] {
            [] => None,
            [name] => Some(format!("your {name}")),
            names => Some(format!("one of yours (newest first: {}{hint})", names.join(", "))),
        }
    }
}

/// What follows the driver's status once the device is lost. The loss lasts as long as the process,
/// so the first answer stands, and kernels that are tried afterwards take no blame.
pub(super) fn advice() -> &'static str {
    static ADVICE: OnceLock<String> = OnceLock::new();
    ADVICE.get_or_init(|| {
        let cause = match ON_STREAMS.name("; with CUDA_LAUNCH_BLOCKING=1 it is the first") {
            None => "a kernel faulted or the GPU was reset".into(),
            Some(name) => format!("a kernel faulted, most likely {name}"),
        };
        format!("; {cause}, so restart the process")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_four_names_are_given_once_each_newest_first() {
        let suspects = Suspects::new();
        let after = |names: &str| {
            names.split_whitespace().for_each(|name| suspects.note_launch(&name.into()));
            suspects.name("!")
        };
        assert_eq!(after(""), None);
        assert_eq!(after("a a").unwrap(), "your a");
        assert_eq!(after("b c a d e").unwrap(), "one of yours (newest first: e, d, a, c!)");
    }
}
