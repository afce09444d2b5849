//! The mismatch function `y = x + h + A ln(1 + eᵘ + 2α e^(u/2))`, with `u = A⁺(n - x - h)`,
//! expanded to first order about the means of sixteen Gaussians.

use super::{Cepstra, Environment};
use crate::simd::{Block, Lanes, Simd, splat, transform, transform_each, zeros};

pub(super) struct Expansion<'a, S: Simd> {
    simd: S,
    cepstra: &'a Cepstra,
    phase: f32,
    spectrum: Vec<Lanes<S>>,
    speech_share: Vec<Lanes<S>>,
    clean: Vec<Lanes<S>>,
    /// `G = ∂y/∂x`, column by column. `F = ∂y/∂n = I - G`.
    pub jacobian: Vec<Lanes<S>>,
    /// The squares of `G`: `∂v_y/∂v_x`.
    pub squares: Vec<Lanes<S>>,
    pub means: Vec<Lanes<S>>,
    pub variances: Vec<Lanes<S>>,
}

impl<'a, S: Simd> Expansion<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, cepstra: &'a Cepstra, phase: f32, dimension: usize) -> Self {
        Self {
            simd,
            cepstra,
            phase,
            spectrum: zeros(simd, cepstra.bands),
            speech_share: zeros(simd, cepstra.bands),
            clean: zeros(simd, cepstra.count),
            jacobian: zeros(simd, cepstra.count * cepstra.count),
            squares: zeros(simd, cepstra.count * cepstra.count),
            means: zeros(simd, dimension),
            variances: zeros(simd, dimension),
        }
    }

    /// Fills every public field for these clean Gaussians.
    #[inline(always)]
    pub fn about(&mut self, means: &[Block], variances: &[Block], environment: &Environment) {
        let (simd, cepstra, n) = (self.simd, self.cepstra, self.cepstra.count);
        let zero = splat(simd, 0.0);
        let statics = &mut self.means[..n];
        for (d, residual) in statics.iter_mut().enumerate() {
            *residual = splat(simd, environment.noise_mean[d] - environment.channel[d]) - means[d].lanes(simd);
        }
        transform(simd, &cepstra.inverse, statics, &mut self.spectrum);
        for (u, share) in self.spectrum.iter_mut().zip(&mut self.speech_share) {
            // Divided through by the larger of speech and noise, so that nothing overflows.
            let ratio = (u.max(-*u) * -0.5).at_least(-20.0).exp();
            let (stronger, weaker) = (ratio * self.phase + 1.0, (ratio + self.phase) * ratio);
            *share = u.if_above(zero, weaker, stronger) / (stronger + weaker);
            *u = u.max(zero) + (stronger + weaker).ln();
        }
        transform(simd, &cepstra.forward, &self.spectrum, statics);
        for (d, mean) in statics.iter_mut().enumerate() {
            *mean += means[d].lanes(simd) + environment.channel[d];
        }

        transform(simd, &cepstra.cosines, &self.speech_share, &mut self.spectrum);
        let spectrum = &self.spectrum[..];
        for (layer, terms) in cepstra.jacobian_terms.iter().enumerate() {
            for ((&[(i, a), (j, b)], g), square) in terms.iter().zip(&mut self.jacobian).zip(&mut self.squares) {
                let total = spectrum[i].mul_add(splat(simd, a), if layer == 0 { zero } else { *g });
                let total = spectrum[j].mul_add(splat(simd, b), total);
                // The tiny term keeps the squares clear of subnormal numbers.
                (*g, *square) = (total, total.mul_add(total, splat(simd, 1e-20)));
            }
        }

        for first in (0..means.len()).step_by(n) {
            if first > 0 {
                for (clean, mean) in self.clean.iter_mut().zip(&means[first..]) {
                    *clean = mean.lanes(simd);
                }
                transform_each(simd, &self.jacobian, &self.clean, &mut self.means[first..][..n]);
            }
            // G² v_x + F² v_n = G² (v_x + v_n) + (1 - 2 diag G) v_n
            let (of_noise, noisy) = (&environment.noise_variance[first..][..n], &mut self.variances[first..][..n]);
            for ((both, variance), &of_noise) in self.clean.iter_mut().zip(&variances[first..]).zip(of_noise) {
                *both = variance.lanes(simd) + of_noise;
            }
            transform_each(simd, &self.squares, &self.clean, noisy);
            for (d, noisy) in noisy.iter_mut().enumerate() {
                let correction = (self.jacobian[d * (n + 1)] - 0.5) * (-2.0 * of_noise[d]);
                *noisy = (*noisy + correction).at_least(of_noise[d] * 1e-6);
            }
        }
    }
}
