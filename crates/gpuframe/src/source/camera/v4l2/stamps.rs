//! Puts a driver's timestamps on our clock. Tegra's are said to be on it, and are many seconds off.

use std::time::Duration;

/// No frame waits this long in a driver whose buffers are being taken.
const LONGEST_WAIT: f64 = 2.0;

#[derive(Default)]
pub(super) struct Stamps {
    /// For another clock: the fewest seconds that an arrival has been after its stamp.
    offset: Option<f64>,
}

impl Stamps {
    /// The time of a frame that has this `stamp`, and has arrived `now`.
    pub fn adjust(&mut self, stamp: Duration, now: Duration) -> Duration {
        let delay = now.as_secs_f64() - stamp.as_secs_f64();
        if (0.0..LONGEST_WAIT).contains(&delay) {
            self.offset = None;
            return stamp;
        }
        // The quickest arrival bounds the offset best, and keeps the driver's own spacing.
        let known = self.offset.filter(|known| delay - known < LONGEST_WAIT);
        let offset = *self.offset.insert(known.map_or(delay, |known| known.min(delay)));
        now.saturating_sub(Duration::from_secs_f64(delay - offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_clocks_stamps_keep_their_spacing_and_our_own_are_left_alone() {
        let adjusted = |ahead: i64| {
            let mut stamps = Stamps::default();
            [(0, 4), (33, 9), (66, 4), (99, 30)].map(|(taken, delay): (i64, i64)| {
                let [stamp, now] =
                    [ahead, delay].map(|it| Duration::from_millis((100_000 + taken + it) as u64));
                (stamps.adjust(stamp, now).as_secs_f64() * 1e3).round() as i64 - 100_000
            })
        };
        assert_eq!(adjusted(0), [0, 33, 66, 99]);
        assert_eq!([adjusted(20_000), adjusted(-20_000)], [[4, 37, 70, 103]; 2]);
    }
}
