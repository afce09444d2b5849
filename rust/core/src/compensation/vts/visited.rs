//! The few Gaussians that one utterance visited, gathered sixteen at a time.

use crate::Result;
use crate::compensation::mismatch::Expansion;
use crate::gmm::{Mixtures, Statistics};
use crate::simd::{Block, Lanes, Simd, WIDTH, dot, splat, transform_each, zeros};

/// Gaussians with less of a frame than this move no estimate.
const NEGLIGIBLE: f64 = 0.02;

pub(super) struct Visited {
    pub gaussians: Vec<usize>,
    /// Of the clean speech.
    pub means: Vec<Block>,
    pub variances: Vec<Block>,
    pub occupancy: Block,
    /// The mean and variance of the frames that each Gaussian took.
    sample_means: Vec<Block>,
    sample_variances: Vec<Block>,
}

impl Visited {
    pub fn gather(model: &Mixtures, statistics: &Statistics) -> Result<Vec<Self>> {
        statistics.check_model(model)?;
        let visited: Vec<_> = statistics.visited().filter(|(_, moments)| moments.occupancy > NEGLIGIBLE).collect();
        let blocks = |value| vec![Block::filled(value); model.dimension()];
        let packs = visited.chunks(WIDTH).map(|members| {
            let mut pack = Self {
                gaussians: members.iter().map(|member| member.0).collect(),
                means: blocks(0.0),
                variances: blocks(1.0),
                occupancy: Block::filled(0.0),
                sample_means: blocks(0.0),
                sample_variances: blocks(0.0),
            };
            for (lane, &(gaussian, moments)) in members.iter().enumerate() {
                pack.occupancy.0[lane] = moments.occupancy as f32;
                let share = moments.occupancy.recip();
                for (d, (mean, variance)) in model.mean(gaussian).zip(model.variance(gaussian)).enumerate() {
                    let sample_mean = moments.sums[d] * share;
                    (pack.means[d].0[lane], pack.variances[d].0[lane]) = (mean, variance);
                    pack.sample_means[d].0[lane] = sample_mean as f32;
                    pack.sample_variances[d].0[lane] = (moments.squares[d] * share - sample_mean * sample_mean) as f32;
                }
            }
            pack
        });
        Ok(packs.collect())
    }
}

/// How well compensated Gaussians fit their frames, dimension by dimension.
pub(super) struct Fit<S: Simd> {
    simd: S,
    /// `γ / v_y`
    pub weights: Vec<Lanes<S>>,
    /// `r / v_y`, the gradient of the auxiliary function in the mean.
    pub mean_gradients: Vec<Lanes<S>>,
    /// `½ (e / v_y - γ) / v_y`, its gradient in the variance.
    variance_gradients: Vec<Lanes<S>>,
}

impl<S: Simd> Fit<S> {
    #[inline(always)]
    pub fn new(simd: S, dimension: usize) -> Self {
        Self {
            simd,
            weights: zeros(simd, dimension),
            mean_gradients: zeros(simd, dimension),
            variance_gradients: zeros(simd, dimension),
        }
    }

    /// Fills the gradients and returns the auxiliary function, `-½ Σ (γ ln v_y + e / v_y)`.
    #[inline(always)]
    pub fn measure(&mut self, pack: &Visited, noisy: &Expansion<S>) -> f32 {
        let simd = self.simd;
        let (occupancy, mut cost) = (pack.occupancy.lanes(simd), splat(simd, 0.0));
        for (d, (&mean, &variance)) in noisy.means.iter().zip(&noisy.variances).enumerate() {
            let (residual, precision) = (pack.sample_means[d].lanes(simd) - mean, splat(simd, 1.0) / variance);
            let mahalanobis = residual.mul_add(residual, pack.sample_variances[d].lanes(simd)) * precision;
            self.weights[d] = occupancy * precision;
            self.mean_gradients[d] = self.weights[d] * residual;
            self.variance_gradients[d] = self.weights[d] * (mahalanobis - 1.0) * 0.5;
            cost += variance.ln() + mahalanobis;
        }
        -0.5 * (cost * occupancy).sum()
    }

    /// Adds the gradient and curvature in `ln v` of each of `sources`, the speech's or the noise's
    /// variances, given `derivatives = ∂v_y/∂v` column by column.
    ///
    /// With `B[d,j] = ∂ ln v_y[d] / ∂ ln v[j]` the Fisher information is `½ γ BᵀB`. Its row sums bound it
    /// from above, which makes a safe diagonal step.
    #[inline(always)]
    pub fn add_variance_terms(
        &self,
        noisy: &Expansion<S>,
        derivatives: &[Lanes<S>],
        sources: &[Lanes<S>],
        gradients: &mut [Lanes<S>],
        curvatures: &mut [Lanes<S>],
    ) {
        let (simd, n) = (self.simd, derivatives.len().isqrt());
        let mut row_sums = zeros(simd, n);
        for first in (0..sources.len()).step_by(n) {
            transform_each(simd, derivatives, &sources[first..][..n], &mut row_sums);
            for (d, row_sums) in (first..).zip(&mut row_sums) {
                *row_sums = *row_sums * self.weights[d] / noisy.variances[d] * 0.5;
            }
            for (j, column) in (first..).zip(derivatives.chunks_exact(n)) {
                gradients[j] += dot(simd, column, &self.variance_gradients[first..]) * sources[j];
                curvatures[j] += dot(simd, column, &row_sums) * sources[j];
            }
        }
    }
}
