//! The probability that each Gaussian emitted a frame.

use std::ops::Range;

use super::Mixtures;
use crate::simd::{Block, IMPOSSIBLE, Lanes, Simd, WIDTH, splat};
use crate::{Matrix, Result, dispatch, ensure};

/// A row for each frame and a column for each Gaussian. Each row sums to one.
///
/// With `states`, a frame is shared among its own state's Gaussians. Without, all states are equally likely.
pub fn posteriors(model: &Mixtures, features: Matrix, states: Option<&[usize]>) -> Result<Vec<f32>> {
    model.check_features(features)?;
    if let Some(states) = states {
        ensure!(states.len() == features.len(), "states must have one value for each of the {} frames", features.len());
        ensure!(states.iter().all(|&s| s < model.state_count()), "states must be below {}", model.state_count());
    }
    let count = model.gaussian_count();
    let mut rows = vec![0.0; features.len() * count];
    dispatch!(|simd| {
        let mut densities = Densities::new(simd);
        for (t, row) in rows.chunks_exact_mut(count).enumerate() {
            let gaussians = states.map_or(0..count, |states| model.gaussians_of(states[t]));
            let scale = densities.measure(model, features.row(t), gaussians.clone()).recip();
            for gaussian in gaussians {
                row[gaussian] = densities.of(gaussian) * scale;
            }
        }
    });
    Ok(rows)
}

/// The weighted densities of a run of Gaussians at one frame, relative to the largest.
pub(super) struct Densities<S: Simd> {
    simd: S,
    first_pack: usize,
    packs: Vec<Lanes<S>>,
}

impl<S: Simd> Densities<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { simd, first_pack: 0, packs: Vec::new() }
    }

    /// Finds the densities of `gaussians`, and returns their sum.
    #[inline(always)]
    pub fn measure(&mut self, model: &Mixtures, frame: &[f32], gaussians: Range<usize>) -> f32 {
        let simd = self.simd;
        let lane_numbers = Block(std::array::from_fn(|lane| lane as f32)).lanes(simd);
        let impossible = splat(simd, IMPOSSIBLE);
        self.first_pack = gaussians.start / WIDTH;
        self.packs.clear();
        let mut peak = IMPOSSIBLE;
        for pack in self.first_pack..gaussians.end.div_ceil(WIDTH) {
            let numbers = lane_numbers + (pack * WIDTH) as f32;
            let all = model.packs[pack].log_densities(simd, frame);
            let from_start = splat(simd, gaussians.start as f32).if_above(numbers, impossible, all);
            let own = splat(simd, gaussians.end as f32).if_above(numbers, from_start, impossible);
            peak = peak.max(own.largest());
            self.packs.push(own);
        }
        let mut total = 0.0;
        for density in &mut self.packs {
            *density = (*density - peak).exp();
            total += density.sum();
        }
        total
    }

    #[inline(always)]
    pub fn of(&self, gaussian: usize) -> f32 {
        self.packs[gaussian / WIDTH - self.first_pack].block.0[gaussian % WIDTH]
    }
}
