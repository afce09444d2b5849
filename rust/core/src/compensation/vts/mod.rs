//! Compensation by a first-order vector Taylor series (Moreno, Raj and Stern, 1996).

mod reestimation;
mod speech_gradients;
mod visited;

use std::sync::Arc;

pub use reestimation::ChannelPrior;
pub use speech_gradients::SpeechGradients;

use crate::compensation::mismatch::Expansion;
use crate::compensation::{Cepstra, Environment};
use crate::gmm::Mixtures;
use crate::simd::{Simd, WIDTH};
use crate::{Result, dispatch, ensure};

#[derive(Clone, Debug)]
pub struct Vts {
    cepstra: Arc<Cepstra>,
    /// `α`: 0 if powers add, 1 if magnitudes do.
    phase: f32,
}

impl Vts {
    pub fn new(cepstra: Arc<Cepstra>, phase: f32) -> Result<Self> {
        ensure!((0.0..=100.0).contains(&phase), "phase must be from 0 to 100");
        Ok(Self { cepstra, phase })
    }

    pub fn cepstra(&self) -> &Arc<Cepstra> {
        &self.cepstra
    }

    pub fn phase(&self) -> f32 {
        self.phase
    }

    /// The Gaussians of `model` as they are heard in `environment`.
    pub fn compensate(&self, model: &Mixtures, environment: &Environment, jobs: usize) -> Result<Mixtures> {
        environment.check(&self.cepstra, model)?;
        model.map_packs(jobs, |packs| {
            dispatch!(|simd| {
                let mut noisy = self.expansion(simd, model.dimension());
                let mut compensated = Vec::with_capacity(packs.len());
                for pack in packs {
                    noisy.about(pack.means(), pack.variances(), environment);
                    compensated.push(pack.with(simd, &noisy.means, &noisy.variances));
                }
                compensated
            })
        })
    }

    /// `G = ∂y/∂x` at each Gaussian's mean, as row-major matrices over the static features.
    pub fn jacobians(&self, model: &Mixtures, environment: &Environment) -> Result<Vec<f32>> {
        environment.check(&self.cepstra, model)?;
        let n = self.cepstra.count;
        let mut jacobians = vec![0.0; model.gaussian_count() * n * n];
        dispatch!(|simd| {
            let mut noisy = self.expansion(simd, model.dimension());
            for (pack, matrices) in model.packs.iter().zip(jacobians.chunks_mut(WIDTH * n * n)) {
                noisy.about(pack.means(), pack.variances(), environment);
                for (lane, matrix) in matrices.chunks_exact_mut(n * n).enumerate() {
                    for (at, entry) in matrix.iter_mut().enumerate() {
                        *entry = noisy.jacobian[at % n * n + at / n].block.0[lane];
                    }
                }
            }
        });
        Ok(jacobians)
    }

    #[inline(always)]
    fn expansion<S: Simd>(&self, simd: S, dimension: usize) -> Expansion<'_, S> {
        Expansion::new(simd, &self.cepstra, self.phase, dimension)
    }
}
