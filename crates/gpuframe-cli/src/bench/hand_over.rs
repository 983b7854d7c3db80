//! A hand-over with no work in it, beside the least that any program could do.

use anyhow::Result;

use super::report::Report;
use super::timing::{ROUNDS, Timed, percentile, samples};

/// The rivals are the floor, and then ours.
pub fn compare(
    api: &str,
    title: String,
    floor: &str,
    mut rivals: [Timed; 2],
    report: &mut Report,
) -> Result<()> {
    // A tail needs more frames than a median.
    let samples = samples("a hand-over", 2 * ROUNDS, &mut rivals)?;
    report.section(title);
    for (percent, suffix, name) in [(50, "", "median"), (99, ".p99", "p99")] {
        let [bare, ours] = [0, 1].map(|rival| percentile(samples[rival].clone(), percent));
        let key = |end: &str| format!("hand_over.{api}{suffix}{end}");
        report.add(&key(".floor"), &format!("baseline: {floor}, {name}"), bare, "us");
        report.add(&key(""), &format!("the hand-over, {name}"), ours, "us");
        report.add(&key(".ratio"), "  against the baseline", ours / bare, "times");
        report.add(&key(".extra"), "  beyond the baseline", ours - bare, "us");
    }
    Ok(())
}
