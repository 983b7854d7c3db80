//! Times rivals in turns, so that a change in clock speed or load falls on all alike.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::console;

pub const ROUNDS: u64 = 10;
const TURN: Duration = Duration::from_millis(30);

pub type Rival<'a> = &'a mut dyn FnMut() -> Result<()>;
/// A rival that gives its own time.
pub type Timed<'a> = &'a mut dyn FnMut() -> Result<f64>;

pub fn microseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e6
}

pub fn median(samples: Vec<f64>) -> f64 {
    percentile(samples, 50)
}

pub fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() * percent / 100]
}

/// How long `work` takes, in microseconds.
pub fn time(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| microseconds(start))
}

/// Each rival's median time for one call, in microseconds.
pub fn race<const N: usize>(name: &'static str, rivals: [Rival; N]) -> Result<[f64; N]> {
    let mut timed = rivals.map(|rival| move || time(&mut *rival));
    race_timed(name, timed.each_mut().map(|rival| rival as _))
}

/// As [`race`], for rivals that give their own times.
pub fn race_timed<const N: usize>(name: &'static str, mut rivals: [Timed; N]) -> Result<[f64; N]> {
    let mut medians = samples(name, ROUNDS, &mut rivals)?.into_iter().map(median);
    Ok(std::array::from_fn(|_| medians.next().expect("each rival has one")))
}

/// Each rival's times. A turn's first call is not counted.
pub fn samples(name: &'static str, rounds: u64, rivals: &mut [Timed]) -> Result<Vec<Vec<f64>>> {
    let progress = console::progress(rounds, name);
    let mut samples = vec![Vec::new(); rivals.len()];
    for _ in 0..rounds {
        for (rival, samples) in rivals.iter_mut().zip(&mut samples) {
            rival()?;
            let turn = Instant::now();
            loop {
                samples.push(rival()?);
                if turn.elapsed() > TURN {
                    break;
                }
            }
        }
        progress.inc(1);
    }
    Ok(samples)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_shows_in_the_99th_percentile_and_not_in_the_median() {
        let samples: Vec<_> = (0..200).map(|at| if at % 100 == 7 { 9.0 } else { 1.0 }).collect();
        assert_eq!([median(samples.clone()), percentile(samples, 99)], [1.0, 9.0]);
    }
}
