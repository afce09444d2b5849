//! Uncertainty decoding: scores for features that are estimates, each with a variance of its own.
//!
//! `p(frame | Gaussian) = N(x; μ, v + u)`, where `u` is the variance of the estimate `x`.

use super::Mixtures;
use crate::error::LARGEST;
use crate::simd::{Lanes, Simd, WIDTH, splat, zeros};
use crate::{Matrix, Result, dispatch, ensure};

/// Like [`score`](super::score), with each frame's row of `uncertainty` added to every Gaussian's variances.
pub fn score_uncertain(models: &[&Mixtures], features: Matrix, uncertainty: Matrix) -> Result<Vec<f32>> {
    ensure!(!models.is_empty(), "models must not be empty");
    for model in models {
        model.check_features(features)?;
    }
    let (frames, dimension) = (features.len(), features.columns());
    ensure!(
        (uncertainty.len(), uncertainty.columns()) == (frames, dimension),
        "uncertainty must have the shape of features, ({frames}, {dimension})"
    );
    ensure!(
        uncertainty.values().iter().all(|u| (0.0..=LARGEST).contains(u)),
        "uncertainty must be from 0 to {LARGEST:e}"
    );
    let columns = models.iter().map(|model| model.state_count()).sum();
    let mut scores = vec![0.0; frames * columns];
    dispatch!(|simd| {
        let (mut xs, mut us) = (zeros(simd, dimension), zeros(simd, dimension));
        for (tile, rows) in scores.chunks_mut(WIDTH * columns).enumerate() {
            transpose(features, tile * WIDTH, &mut xs);
            transpose(uncertainty, tile * WIDTH, &mut us);
            score_tile(simd, models, &xs, &us, rows, columns);
        }
    });
    Ok(scores)
}

/// Lays up to sixteen rows, from `first` on, across the lanes.
#[inline(always)]
fn transpose<S: Simd>(matrix: Matrix, first: usize, columns: &mut [Lanes<S>]) {
    for (lane, row) in matrix.rows().skip(first).take(WIDTH).enumerate() {
        for (column, &value) in columns.iter_mut().zip(row) {
            column.block.0[lane] = value;
        }
    }
}

#[inline(always)]
fn score_tile<S: Simd>(
    simd: S,
    models: &[&Mixtures],
    xs: &[Lanes<S>],
    us: &[Lanes<S>],
    rows: &mut [f32],
    columns: usize,
) {
    let (mut column, mut densities) = (0, Vec::new());
    for model in models {
        for state in 0..model.state_count() {
            densities.clear();
            for gaussian in model.gaussians_of(state) {
                densities.push(log_density(simd, model, gaussian, xs, us));
            }
            let (mut peak, mut total) = (densities[0], splat(simd, 0.0));
            for &density in &densities {
                peak = peak.max(density);
            }
            for &density in &densities {
                total += (density - peak).exp();
            }
            let scores = (peak + total.ln()).block.0;
            rows[column..].iter_mut().step_by(columns).zip(scores).for_each(|(score, value)| *score = value);
            column += 1;
        }
    }
}

/// `ln weight - ½ Σ (ln 2π(v + u) + (x - μ)² / (v + u))`
#[inline(always)]
fn log_density<S: Simd>(simd: S, model: &Mixtures, gaussian: usize, xs: &[Lanes<S>], us: &[Lanes<S>]) -> Lanes<S> {
    let (pack, lane) = (&model.packs[gaussian / WIDTH], gaussian % WIDTH);
    let (means, variances) = (pack.means(), pack.variances());
    let mut cost = splat(simd, xs.len() as f32 * std::f32::consts::TAU.ln());
    // Three variances can share a logarithm without leaving the range of `f32`.
    for first in (0..xs.len()).step_by(3) {
        let mut product = splat(simd, 1.0);
        for d in first..xs.len().min(first + 3) {
            let (residual, variance) = (xs[d] - means[d].0[lane], us[d] + variances[d].0[lane]);
            cost += residual * residual / variance;
            product = product * variance;
        }
        cost += product.ln();
    }
    cost * -0.5 + pack.log_weight.0[lane]
}
