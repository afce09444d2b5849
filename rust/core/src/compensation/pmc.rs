//! Parallel model combination under the log-normal approximation.

use super::linear::triangle;
use super::mismatch::Expansion;
use super::{Cepstra, Environment};
use crate::gmm::{Mixtures, Pack};
use crate::simd::{Lanes, Simd, log_sum_exp, splat, transform, zeros};
use crate::{Result, dispatch, ensure};

/// The combined covariance is often not positive definite, so a variance is kept above this share
/// of the smaller of the speech's and the noise's.
const VARIANCE_FLOOR: f32 = 0.1;

/// One point of a quadrature over the noise's level.
#[derive(Clone, Copy, Debug)]
pub struct NoiseLevel {
    pub decibels: f32,
    pub weight: f32,
}

/// Combines speech and noise at each level and merges the results by matching their moments.
/// Dynamic features go through the Jacobians of the mismatch function.
pub fn pmc(
    model: &Mixtures,
    cepstra: &Cepstra,
    environment: &Environment,
    levels: &[NoiseLevel],
    jobs: usize,
) -> Result<Mixtures> {
    environment.check(cepstra, model)?;
    let is_valid = |level: &NoiseLevel| level.decibels.abs() <= 1e3 && level.weight > 0.0 && level.weight.is_finite();
    ensure!(!levels.is_empty() && levels.iter().all(is_valid), "levels must be finite, with positive weights");
    let total: f32 = levels.iter().map(|level| level.weight).sum();
    let at_level = |level: &NoiseLevel| {
        let noise_mean = environment.noise_mean.iter().zip(cepstra.gain(level.decibels)).map(|(n, g)| n + g).collect();
        (Environment { noise_mean, ..environment.clone() }, level.weight / total)
    };
    let points: Vec<_> = levels.iter().map(at_level).collect();
    model.map_packs(jobs, |packs| dispatch!(|simd| combine(simd, packs, cepstra, &points)))
}

/// A Gaussian over the log spectrum.
struct LogNormal<S: Simd> {
    /// The log of the linear mean: `a = m + diag(S) / 2`.
    log_power: Vec<Lanes<S>>,
    /// The lower triangle of `S`.
    covariance: Vec<Lanes<S>>,
}

/// The place of entry `(i, i)` in a lower triangle.
fn diagonal(i: usize) -> usize {
    i * (i + 3) / 2
}

impl<S: Simd> LogNormal<S> {
    #[inline(always)]
    fn new(simd: S, cepstra: &Cepstra, means: &[Lanes<S>], variances: &[Lanes<S>]) -> Self {
        let bands = cepstra.bands;
        let (mut log_power, mut covariance) = (zeros(simd, bands), zeros(simd, diagonal(bands - 1) + 1));
        transform(simd, &cepstra.inverse, means, &mut log_power);
        transform(simd, &cepstra.to_covariance, variances, &mut covariance);
        for (i, log_power) in log_power.iter_mut().enumerate() {
            *log_power += covariance[diagonal(i)] * 0.5;
        }
        Self { log_power, covariance }
    }

    /// The cepstral means and variances of the sum of two, whose linear moments add.
    #[inline(always)]
    fn plus(&self, simd: S, noise: &Self, cepstra: &Cepstra, means: &mut [Lanes<S>], variances: &mut [Lanes<S>]) {
        // The logs of the speech's share of each band, p, and of the noise's, q.
        let (mut sum, mut p, mut q) = (self.log_power.clone(), self.log_power.clone(), noise.log_power.clone());
        for i in 0..sum.len() {
            sum[i] = log_sum_exp([p[i], q[i]]);
            (p[i], q[i]) = (p[i] - sum[i], q[i] - sum[i]);
        }
        let mut covariance = self.covariance.clone();
        for ((entry, &of_noise), (i, j)) in covariance.iter_mut().zip(&noise.covariance).zip(triangle(sum.len())) {
            *entry = log_sum_exp([p[i] + p[j] + *entry, q[i] + q[j] + of_noise, p[i] + q[j], q[i] + p[j]]);
        }
        for (i, sum) in sum.iter_mut().enumerate() {
            *sum += covariance[diagonal(i)] * -0.5;
        }
        transform(simd, &cepstra.forward, &sum, means);
        transform(simd, &cepstra.from_covariance, &covariance, variances);
    }
}

#[inline(always)]
fn combine<S: Simd>(simd: S, packs: &[Pack], cepstra: &Cepstra, points: &[(Environment, f32)]) -> Vec<Pack> {
    let (n, dimension) = (cepstra.count, packs[0].means().len());
    let (mut static_means, mut static_variances) = (zeros(simd, n), zeros(simd, n));
    let mut noises = Vec::new();
    for (environment, _) in points {
        for d in 0..n {
            static_means[d] = splat(simd, environment.noise_mean[d]);
            static_variances[d] = splat(simd, environment.noise_variance[d]);
        }
        noises.push(LogNormal::new(simd, cepstra, &static_means, &static_variances));
    }
    let mut point = Expansion::new(simd, cepstra, 0.0, dimension);
    let mut combined = Vec::with_capacity(packs.len());
    for pack in packs {
        for d in 0..n {
            static_means[d] = pack.means()[d].lanes(simd) + points[0].0.channel[d];
            static_variances[d] = pack.variances()[d].lanes(simd);
        }
        let speech = LogNormal::new(simd, cepstra, &static_means, &static_variances);
        let (mut means, mut variances, mut seen) = (zeros(simd, dimension), zeros(simd, dimension), 0.0);
        for ((environment, weight), noise) in points.iter().zip(&noises) {
            if dimension > n {
                point.about(pack.means(), pack.variances(), environment);
            }
            speech.plus(simd, noise, cepstra, &mut point.means[..n], &mut point.variances[..n]);
            for (d, (variance, &own)) in point.variances.iter_mut().zip(&static_variances).enumerate() {
                let of_noise = splat(simd, environment.noise_variance[d]);
                *variance = variance.max(own.if_above(of_noise, of_noise, own) * VARIANCE_FLOOR);
            }
            // A running mean and variance, which do not cancel as sums of squares would.
            seen += weight;
            for d in 0..dimension {
                let residual = point.means[d] - means[d];
                means[d] += residual * (weight / seen);
                variances[d] += (point.variances[d] + residual * residual * (1.0 - weight / seen)) * *weight;
            }
        }
        combined.push(pack.with(simd, &means, &variances));
    }
    combined
}
