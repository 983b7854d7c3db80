//! Which of the caller's kernels may have faulted. CUDA reports a fault at some later call, and
//! does not say whose it was.

use std::sync::{Arc, Mutex, OnceLock};

use crate::error::lock;

const KEPT: usize = 4;

/// The names launched last, newest first.
static RECENT: Mutex<[Option<Arc<str>>; KEPT]> = Mutex::new([const { None }; KEPT]);

pub(super) fn note_launch(name: &Arc<str>) {
    let mut recent = lock(&RECENT);
    let known = recent.iter().position(|it| it.as_ref() == Some(name));
    recent[..=known.unwrap_or(KEPT - 1)].rotate_right(1);
    if known.is_none() {
        recent[0] = Some(name.clone());
    }
}

/// What follows the driver's status once the device is lost. The loss lasts as long as the process,
/// so the first answer stands, and kernels that are tried afterwards take no blame.
pub(super) fn advice() -> &'static str {
    static ADVICE: OnceLock<String> = OnceLock::new();
    ADVICE.get_or_init(|| {
        let cause = match &lock(&RECENT).iter().flatten().cloned().collect::<Vec<_>>()[..] {
            [] => "a kernel faulted or the GPU was reset".into(),
            [name] => format!("a kernel faulted, most likely your {name}"),
            names => format!(
                "a kernel faulted, most likely one of yours (newest first: {}; with \
                 CUDA_LAUNCH_BLOCKING=1 it is the first)",
                names.join(", ")
            ),
        };
        format!("; {cause}, so restart the process")
    })
}
