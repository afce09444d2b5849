//! Measurements and repairs that come before any model: digital silence, levels, a first noise estimate.

use crate::error::ensure_finite;
use crate::{Matrix, Result, ensure};

/// Audio without its digital silence and its DC offset.
#[derive(Clone, Debug, Default)]
pub struct Cleaned {
    pub samples: Vec<f32>,
    /// For each cut, its position in `samples` and how many samples were removed there.
    pub cuts: Vec<(usize, usize)>,
}

/// Removes every run of at least `shortest` unchanging samples, then the mean.
///
/// Padding and noise gates say nothing about speech or noise, and their edges would wreck the deltas.
pub fn clean(samples: &[f32], shortest: usize) -> Result<Cleaned> {
    ensure_finite("samples", samples)?;
    ensure!(shortest >= 2, "shortest must be at least 2 samples");
    // 100 dB under the peak: less than a 16-bit step, more than a resampler's ripple.
    let peak = f32::from_bits(samples.iter().map(|sample| sample.abs().to_bits()).max().unwrap_or(0));
    let tolerance = peak * 1e-5;
    let mut cleaned = Cleaned { samples: Vec::with_capacity(samples.len()), cuts: Vec::new() };
    // Any run that is long enough holds one of the probes.
    let (mut copied, mut probe) = (0, 0);
    while probe < samples.len() {
        let is_flat = |sample: &&f32| (**sample - samples[probe]).abs() <= tolerance;
        let start = probe - samples[copied..probe].iter().rev().take_while(is_flat).count();
        let end = probe + samples[probe..].iter().take_while(is_flat).count();
        if end - start >= shortest {
            cleaned.samples.extend_from_slice(&samples[copied..start]);
            cleaned.cuts.push((cleaned.samples.len(), end - start));
            copied = end;
        }
        probe = end.max(probe + shortest / 2);
    }
    cleaned.samples.extend_from_slice(&samples[copied..]);
    let total: f64 = cleaned.samples.chunks(1024).map(|chunk| f64::from(sum(chunk, |x| x))).sum();
    let mean = (total / cleaned.samples.len().max(1) as f64) as f32;
    cleaned.samples.iter_mut().for_each(|sample| *sample -= mean);
    Ok(cleaned)
}

/// Eight running sums, so that the loop is vectorised.
#[inline(always)]
pub(crate) fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut totals = [0.0; 8];
    for chunk in chunks {
        for (total, &value) in totals.iter_mut().zip(chunk) {
            *total += term(value);
        }
    }
    totals.into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}

/// The powers of the active speech and of the noise, in dB of full scale.
///
/// Only the `block`-sample blocks within 10 dB of the loudest rise clear of heavy noise. Their power,
/// less the noise's, lies a steady 4 dB above that of all active speech.
pub fn levels(samples: &[f32], block: usize) -> Result<(f32, f32)> {
    const LOUD_OVER_ACTIVE_DB: f32 = 4.0;
    let decibels = |power: f32| 10.0 * power.max(1e-20).log10();
    ensure_finite("samples", samples)?;
    ensure!(block > 0, "block must be positive");
    let mut powers: Vec<_> = samples.chunks_exact(block).map(|chunk| sum(chunk, |x| x * x) / block as f32).collect();
    powers.sort_unstable_by(f32::total_cmp);
    let Some(&noise) = powers.get(powers.len() / 5) else { return Ok((decibels(0.0), decibels(0.0))) };
    // The third loudest block stands for the loudest, which may be a click.
    let peak = powers[powers.len().saturating_sub(3).max(powers.len() / 2)];
    let loud = &powers[powers.partition_point(|&power| power - noise < (peak - noise) / 10.0)..];
    let power = loud.iter().sum::<f32>() / loud.len() as f32;
    Ok((decibels((power - noise).max(power / 10.0)) - LOUD_OVER_ACTIVE_DB, decibels(noise)))
}

/// The `share` of the frames that are quietest, in no order.
///
/// A frame's loudness is the sum of its first features times `loudness`, averaged with its
/// neighbours so that the choice favours pauses and not the dips of the noise itself.
pub fn quiet_frames(features: Matrix, loudness: &[f32], share: f32) -> Result<Vec<usize>> {
    ensure_finite("features", features.values())?;
    ensure!(!features.is_empty(), "features must have at least one frame");
    ensure!(loudness.len() <= features.columns(), "loudness must not be longer than a frame");
    ensure!(share > 0.0 && share <= 1.0, "share must be above 0 and at most 1");
    let loudness: Vec<f32> = features.rows().map(|row| row.iter().zip(loudness).map(|(x, w)| x * w).sum()).collect();
    let smoothed = |t: usize| {
        let near = &loudness[t.saturating_sub(2)..loudness.len().min(t + 3)];
        (near.iter().sum::<f32>() / near.len() as f32, t)
    };
    let mut frames: Vec<_> = (0..loudness.len()).map(smoothed).collect();
    let count = ((frames.len() as f32 * share).ceil() as usize).clamp(1, frames.len());
    frames.select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0));
    Ok(frames[..count].iter().map(|&(_, t)| t).collect())
}

/// The mean and variance of the [`quiet_frames`].
pub fn quiet_moments(features: Matrix, loudness: &[f32], share: f32) -> Result<(Vec<f32>, Vec<f32>)> {
    let frames = quiet_frames(features, loudness, share)?;
    let count = frames.len();
    let (mut sums, mut squares) = (vec![0.0; features.columns()], vec![0.0; features.columns()]);
    for t in frames {
        for ((sum, square), &value) in sums.iter_mut().zip(&mut squares).zip(features.row(t)) {
            *sum += f64::from(value) / count as f64;
            *square += f64::from(value).powi(2) / count as f64;
        }
    }
    Ok(sums.iter().zip(squares).map(|(&mean, square)| (mean as f32, (square - mean * mean).max(0.0) as f32)).unzip())
}
