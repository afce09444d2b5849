//! The scoring kernel: a blocked product of Gaussians and frames, with the log-sum-exp fused in.
//!
//! Frames lie across the lanes, so a state's log-sum-exp needs no shuffle whatever its size.

use std::ops::Range;

use super::tied::{Linear, common_term};
use super::{Mixtures, Pack};
use crate::simd::{Block, IMPOSSIBLE, Isa, Lanes, Simd, WIDTH, splat, zeros};
use crate::{Matrix, Result, dispatch, ensure, parallel};

/// Gaussians scored at once.
const QUAD: usize = 4;
/// Frames in the widest tile. With [`QUAD`] it fills 16 of AVX-512's 32 registers with sums.
const TILE: usize = 4 * WIDTH;

#[derive(Clone, Copy, Debug)]
pub struct ScoreOptions<'a> {
    /// Which columns to compute. The others are [`IMPOSSIBLE`].
    pub wanted: Option<&'a [bool]>,
    /// Score only every `step`th frame, and repeat its row for those between.
    pub step: usize,
    pub isa: Isa,
    pub jobs: usize,
}

impl Default for ScoreOptions<'_> {
    fn default() -> Self {
        Self { wanted: None, step: 1, isa: Isa::best(), jobs: 1 }
    }
}

/// Log likelihoods with a row for each frame, and the states of each model in turn as columns.
pub fn score(models: &[&Mixtures], features: Matrix, options: ScoreOptions) -> Result<Vec<f32>> {
    ensure!(!models.is_empty(), "models must not be empty");
    for model in models {
        model.check_features(features)?;
    }
    let columns: usize = models.iter().map(|model| model.state_count()).sum();
    ensure!(options.wanted.is_none_or(|wanted| wanted.len() == columns), "wanted must have {columns} values");
    ensure!(options.step > 0, "step must be positive");
    if options.step > 1 {
        let fewer: Vec<_> = features.rows().step_by(options.step).collect();
        let (fewer, step) = (fewer.concat(), options.step);
        let scored =
            score(models, Matrix::new("features", &fewer, features.columns())?, ScoreOptions { step: 1, ..options })?;
        return Ok((0..features.len()).map(|t| &scored[t / step * columns..][..columns]).collect::<Vec<_>>().concat());
    }
    let mut scores = vec![IMPOSSIBLE; features.len() * columns];
    let share = features.len().div_ceil(options.jobs.max(1)).max(1).next_multiple_of(TILE);
    let shares = features.values().chunks(share * features.columns()).zip(scores.chunks_mut(share * columns));
    parallel::map(options.jobs, shares.collect(), |(frames, scores)| {
        dispatch!(options.isa, |simd| score_frames(simd, models, options.wanted, frames, scores, columns))
    });
    Ok(scores)
}

#[inline(always)]
fn score_frames<S: Simd>(
    simd: S,
    models: &[&Mixtures],
    wanted: Option<&[bool]>,
    frames: &[f32],
    scores: &mut [f32],
    columns: usize,
) {
    let dimension = models[0].dimension();
    let sizes = models.iter().flat_map(|model| model.offsets.windows(2).map(|pair| pair[1] - pair[0]));
    let ring_size = (sizes.max().unwrap_or(0) + QUAD).next_power_of_two();
    // Narrower registers are already full with one block of frames.
    let tile = if S::F32_LANES == WIDTH { TILE } else { WIDTH };
    let mut kernel = Kernel {
        simd,
        models,
        wanted,
        columns,
        tile: zeros(simd, dimension * tile / WIDTH),
        ring: zeros(simd, ring_size * tile / WIDTH),
        ring_mask: ring_size - 1,
    };
    for (frames, scores) in frames.chunks(tile * dimension).zip(scores.chunks_mut(tile * columns)) {
        match (frames.len() / dimension).div_ceil(WIDTH) {
            4 if S::F32_LANES == WIDTH => kernel.score_tile::<4>(frames, scores),
            3 if S::F32_LANES == WIDTH => kernel.score_tile::<3>(frames, scores),
            2 if S::F32_LANES == WIDTH => kernel.score_tile::<2>(frames, scores),
            _ => kernel.score_tile::<1>(frames, scores),
        }
    }
}

struct Kernel<'a, S: Simd> {
    simd: S,
    models: &'a [&'a Mixtures],
    wanted: Option<&'a [bool]>,
    columns: usize,
    /// The tile's frames, transposed.
    tile: Vec<Lanes<S>>,
    /// The latest Gaussians' log densities, which stay in the first-level cache until they are summed.
    ring: Vec<Lanes<S>>,
    ring_mask: usize,
}

impl<S: Simd> Kernel<'_, S> {
    /// Scores up to `V` blocks of frames.
    #[inline(always)]
    fn score_tile<const V: usize>(&mut self, frames: &[f32], scores: &mut [f32]) {
        let (simd, mask, dimension) = (self.simd, self.ring_mask, self.models[0].dimension());
        let tile = &mut self.tile.as_chunks_mut::<V>().0[..dimension];
        for (t, frame) in frames.chunks_exact(dimension).enumerate() {
            for (lanes, &value) in tile.iter_mut().zip(frame) {
                lanes[t / WIDTH].block.0[t % WIDTH] = value;
            }
        }
        let ring = self.ring.as_chunks_mut::<V>().0;
        let mut first_column = 0;
        for model in self.models {
            let (mut scored, linear) = (0, model.linear_forms());
            let common =
                if linear.is_some() { common_term(simd, &model.packs[0], tile) } else { [splat(simd, 0.0); V] };
            for state in 0..model.state_count() {
                let column = first_column + state;
                if self.wanted.is_some_and(|wanted| !wanted[column]) {
                    continue;
                }
                let gaussians = model.gaussians_of(state);
                scored = scored.max(gaussians.start / QUAD * QUAD);
                while scored < gaussians.end {
                    let (pack, quad) = (scored / WIDTH, scored % WIDTH / QUAD);
                    ring[scored & mask..][..QUAD].copy_from_slice(&match linear {
                        Some(forms) => linear_terms(simd, &forms[pack], quad, tile),
                        None => log_densities(simd, &model.packs[pack], quad, tile),
                    });
                    scored += QUAD;
                }
                let (totals, mut sums) = (log_sum(simd, ring, gaussians, mask), [Block::default(); V]);
                for v in 0..V {
                    sums[v] = (totals[v] - common[v]).block;
                }
                for (t, score) in scores[column..].iter_mut().step_by(self.columns).enumerate() {
                    *score = sums[t / WIDTH].0[t % WIDTH];
                }
            }
            first_column += model.state_count();
        }
    }
}

/// `ln Σ e^density` over these Gaussians of the ring.
#[inline(always)]
fn log_sum<S: Simd, const V: usize>(
    simd: S,
    ring: &[[Lanes<S>; V]],
    gaussians: Range<usize>,
    mask: usize,
) -> [Lanes<S>; V] {
    let mut peak = ring[gaussians.start & mask];
    if gaussians.len() == 1 {
        return peak;
    }
    for gaussian in gaussians.start + 1..gaussians.end {
        for v in 0..V {
            peak[v] = peak[v].max(ring[gaussian & mask][v]);
        }
    }
    let mut total = [splat(simd, 0.0); V];
    for gaussian in gaussians {
        for v in 0..V {
            total[v] += (ring[gaussian & mask][v] - peak[v]).exp();
        }
    }
    for v in 0..V {
        peak[v] += total[v].ln();
    }
    peak
}

/// As [`log_densities`], without the term that tied Gaussians have in common.
#[inline(always)]
fn linear_terms<S: Simd, const V: usize>(
    simd: S,
    form: &Linear,
    quad: usize,
    tile: &[[Lanes<S>; V]],
) -> [[Lanes<S>; V]; QUAD] {
    let mut sums = [[splat(simd, 0.0); V]; QUAD];
    for (g, sums) in sums.iter_mut().enumerate() {
        *sums = [splat(simd, form.constant.0[quad * QUAD + g]); V];
    }
    for (frames, slopes) in tile.iter().zip(&form.slopes) {
        for (g, sums) in sums.iter_mut().enumerate() {
            let slope = splat(simd, slopes.0[quad * QUAD + g]);
            for v in 0..V {
                sums[v] = frames[v].mul_add(slope, sums[v]);
            }
        }
    }
    sums
}

/// The register tile: one quad of a pack against `V` blocks of frames.
#[inline(always)]
fn log_densities<S: Simd, const V: usize>(
    simd: S,
    pack: &Pack,
    quad: usize,
    tile: &[[Lanes<S>; V]],
) -> [[Lanes<S>; V]; QUAD] {
    let mut sums = [[splat(simd, 0.0); V]; QUAD];
    for (frames, [scale, shift]) in tile.iter().zip(&pack.whitening) {
        for (g, sums) in sums.iter_mut().enumerate() {
            let lane = quad * QUAD + g;
            let (scale, shift) = (splat(simd, scale.0[lane]), splat(simd, shift.0[lane]));
            for v in 0..V {
                let whitened = frames[v].mul_add(scale, shift);
                sums[v] = whitened.mul_add(whitened, sums[v]);
            }
        }
    }
    for (g, sums) in sums.iter_mut().enumerate() {
        for sum in sums {
            *sum = splat(simd, pack.constant.0[quad * QUAD + g]) - *sum;
        }
    }
    sums
}
