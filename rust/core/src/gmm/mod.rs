//! Diagonal Gaussian mixtures, one for each HMM state.

mod posteriors;
mod scoring;
mod statistics;
mod tied;
mod uncertainty;

use std::ops::Range;
use std::sync::OnceLock;

pub use posteriors::posteriors;
pub use scoring::{ScoreOptions, score};
pub use statistics::{Moments, Occupation, Statistics};
pub use uncertainty::score_uncertain;

use crate::error::{LARGEST, ensure_finite};
use crate::simd::{Block, IMPOSSIBLE, Lanes, Simd, WIDTH, splat};
use crate::{Matrix, Result, dispatch, ensure, parallel};

pub const SMALLEST_VARIANCE: f32 = 1e-12;

/// Sixteen Gaussians side by side, with one [`Block`] for each dimension.
#[derive(Clone, Debug)]
pub(crate) struct Pack {
    /// Means and variances. Most compensated models are only ever scored, so theirs are found on demand.
    moments: OnceLock<[Vec<Block>; 2]>,
    /// `[a, b]` such that `a x + b = (x - mean) / sqrt(2 variance)`. Squaring this takes the same two
    /// multiply-adds as the expanded quadratic, and does not cancel when a variance is small.
    whitening: Vec<[Block; 2]>,
    /// `ln weight - ½ Σ ln(2π variance)`
    constant: Block,
    log_weight: Block,
    /// Whether the means and variances are finite and within [`LARGEST`].
    is_bounded: bool,
}

impl Pack {
    #[inline(always)]
    fn new<S: Simd>(simd: S, means: &[Lanes<S>], variances: &[Lanes<S>], log_weight: Block) -> Self {
        let mut whitening = Vec::with_capacity(means.len());
        let mut constant = log_weight.lanes(simd) - means.len() as f32 * std::f32::consts::PI.ln() / 2.0;
        let mut size = splat(simd, 0.0);
        // Five scales can share a logarithm without leaving the range of `f32`.
        for (means, variances) in means.chunks(5).zip(variances.chunks(5)) {
            let mut product = splat(simd, 1.0);
            for (&mean, &variance) in means.iter().zip(variances) {
                let scale = splat(simd, 1.0) / (variance.at_least(SMALLEST_VARIANCE) * 2.0).sqrt();
                whitening.push([scale.block, (-mean * scale).block]);
                product = product * scale;
                size += mean.max(-mean) + variance;
            }
            constant += product.ln();
        }
        // A NaN anywhere reaches the sum.
        let is_bounded = size.sum() <= LARGEST;
        Self { moments: OnceLock::new(), whitening, constant: constant.block, log_weight, is_bounded }
    }

    /// The same weights with other means and variances.
    #[inline(always)]
    pub fn with<S: Simd>(&self, simd: S, means: &[Lanes<S>], variances: &[Lanes<S>]) -> Self {
        Self::new(simd, means, variances, self.log_weight)
    }

    fn moments(&self) -> &[Vec<Block>; 2] {
        let each = |moment: fn(f32, f32) -> f32| {
            self.whitening
                .iter()
                .map(|[a, b]| Block(std::array::from_fn(|lane| moment(a.0[lane], b.0[lane]))))
                .collect()
        };
        self.moments.get_or_init(|| [each(|a, b| -b / a), each(|a, _| (0.5 / (a * a)).max(SMALLEST_VARIANCE))])
    }

    pub fn means(&self) -> &[Block] {
        &self.moments()[0]
    }

    pub fn variances(&self) -> &[Block] {
        &self.moments()[1]
    }

    /// Each Gaussian's weighted log density at one frame.
    #[inline(always)]
    fn log_densities<S: Simd>(&self, simd: S, frame: &[f32]) -> Lanes<S> {
        let mut distance = splat(simd, 0.0);
        for (&x, [scale, shift]) in frame.iter().zip(&self.whitening) {
            let whitened = splat(simd, x).mul_add(scale.lanes(simd), shift.lanes(simd));
            distance = whitened.mul_add(whitened, distance);
        }
        self.constant.lanes(simd) - distance
    }
}

/// The Gaussians of every state of one model, ready for scoring.
#[derive(Clone, Debug)]
pub struct Mixtures {
    pub(crate) packs: Vec<Pack>,
    /// State `s` owns the Gaussians `offsets[s]..offsets[s + 1]`.
    offsets: Vec<usize>,
    weights: Vec<f32>,
    /// If the Gaussians share a variance, each pack's linear form. It is found when they are first scored.
    tied: Option<OnceLock<Vec<tied::Linear>>>,
}

impl Mixtures {
    /// Takes one row, weight and state for each Gaussian. `states` counts up from 0 without gaps.
    pub fn new(means: Matrix, variances: Matrix, weights: &[f32], states: &[usize]) -> Result<Self> {
        let (count, dimension) = (means.len(), means.columns());
        ensure!(count > 0, "means must have at least one row");
        ensure!(
            (variances.len(), variances.columns()) == (count, dimension),
            "variances must have the shape of means, ({count}, {dimension})"
        );
        ensure!(weights.len() == count, "weights must have one value for each of the {count} Gaussians");
        ensure!(states.len() == count, "states must have one value for each of the {count} Gaussians");
        ensure_finite("means", means.values())?;
        ensure!(
            variances.values().iter().fold(true, |all, v| all & (SMALLEST_VARIANCE..=LARGEST).contains(v)),
            "variances must be positive and finite, from {SMALLEST_VARIANCE:e} to {LARGEST:e}"
        );
        ensure!(weights.iter().all(|&w| w > 0.0 && w <= LARGEST), "weights must be positive and finite");
        ensure!(
            states[0] == 0 && states.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) <= 1),
            "states must count up from 0 without gaps"
        );
        let mut offsets: Vec<_> = (0..count).filter(|&g| g == 0 || states[g] != states[g - 1]).collect();
        offsets.push(count);

        let pack = |first: usize| {
            let members = first..count.min(first + WIDTH);
            let transposed = |rows: Matrix, padding: f32| {
                let mut blocks = vec![Block::filled(padding); dimension];
                for (lane, gaussian) in members.clone().enumerate() {
                    blocks.iter_mut().zip(rows.row(gaussian)).for_each(|(block, &value)| block.0[lane] = value);
                }
                blocks
            };
            let (means, variances) = (transposed(means, 0.0), transposed(variances, 1.0));
            let log_weight =
                Block(std::array::from_fn(|lane| weights.get(first + lane).map_or(IMPOSSIBLE, |w| w.ln())));
            let pack = dispatch!(|simd| {
                let [means, variances] =
                    [&means, &variances].map(|all| all.iter().map(|b| b.lanes(simd)).collect::<Vec<_>>());
                Pack::new(simd, &means, &variances, log_weight)
            });
            Pack { moments: OnceLock::from([means, variances]), ..pack }
        };
        let packs: Vec<_> = (0..count).step_by(WIDTH).map(pack).collect();
        Ok(Self { tied: tied::are_tied(&packs, count).then(OnceLock::new), packs, offsets, weights: weights.to_vec() })
    }

    /// Replaces runs of packs by what `change` makes of them, one run for each job.
    pub(crate) fn map_packs(&self, jobs: usize, change: impl Fn(&[Pack]) -> Vec<Pack> + Sync + Send) -> Result<Self> {
        let runs = self.packs.chunks(self.packs.len().div_ceil(jobs.max(1))).collect();
        let packs: Vec<_> = parallel::map(jobs, runs, change).into_iter().flatten().collect();
        ensure!(
            packs.iter().all(|pack| pack.is_bounded),
            "the model and environment must give finite, moderate Gaussians"
        );
        Ok(Self { packs, offsets: self.offsets.clone(), weights: self.weights.clone(), tied: None })
    }

    /// The mixtures of these states alone, numbered from 0 in this order. They give the very same scores.
    pub fn select(&self, states: &[usize]) -> Result<Self> {
        let count = self.state_count();
        ensure!(!states.is_empty() && states.iter().all(|&s| s < count), "states must be below {count}, and not empty");
        let (mut gaussians, mut offsets) = (Vec::new(), vec![0]);
        for &state in states {
            gaussians.extend(self.gaussians_of(state));
            offsets.push(gaussians.len());
        }
        let pack = |members: &[usize]| {
            let mut pack = Pack {
                moments: OnceLock::new(),
                whitening: vec![[Block::filled(1.0), Block::filled(0.0)]; self.dimension()],
                constant: Block::filled(IMPOSSIBLE),
                log_weight: Block::filled(IMPOSSIBLE),
                is_bounded: true,
            };
            for (to, gaussian) in members.iter().enumerate() {
                let (old, from) = (&self.packs[gaussian / WIDTH], gaussian % WIDTH);
                (pack.constant.0[to], pack.log_weight.0[to]) = (old.constant.0[from], old.log_weight.0[from]);
                for (new, old) in pack.whitening.iter_mut().zip(&old.whitening) {
                    (new[0].0[to], new[1].0[to]) = (old[0].0[from], old[1].0[from]);
                }
            }
            pack
        };
        let weights = gaussians.iter().map(|&gaussian| self.weights[gaussian]).collect();
        let tied = self.tied.is_some().then(OnceLock::new);
        Ok(Self { packs: gaussians.chunks(WIDTH).map(pack).collect(), offsets, weights, tied })
    }

    pub fn dimension(&self) -> usize {
        self.packs[0].whitening.len()
    }

    pub fn state_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn gaussian_count(&self) -> usize {
        self.offsets[self.state_count()]
    }

    pub fn gaussians_of(&self, state: usize) -> Range<usize> {
        self.offsets[state]..self.offsets[state + 1]
    }

    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    pub fn mean(&self, gaussian: usize) -> impl Iterator<Item = f32> {
        self.packs[gaussian / WIDTH].means().iter().map(move |block| block.0[gaussian % WIDTH])
    }

    pub fn variance(&self, gaussian: usize) -> impl Iterator<Item = f32> {
        self.packs[gaussian / WIDTH].variances().iter().map(move |block| block.0[gaussian % WIDTH])
    }

    fn linear_forms(&self) -> Option<&[tied::Linear]> {
        Some(self.tied.as_ref()?.get_or_init(|| self.packs.iter().map(tied::Linear::of).collect()))
    }

    pub(crate) fn check_features(&self, features: Matrix) -> Result<()> {
        let (given, wanted) = (features.columns(), self.dimension());
        ensure!(given == wanted, "features must have the model's {wanted} columns, not {given}");
        ensure_finite("features", features.values())
    }
}
