//! The noise and channel that best explain an alignment.

use super::Vts;
use super::visited::{Fit, Visited};
use crate::compensation::Environment;
use crate::compensation::linear::{add_gram, solve, triangle};
use crate::error::{LARGEST, ensure_finite};
use crate::gmm::{Mixtures, Statistics};
use crate::simd::{Lanes, Simd, dot, splat, zeros};
use crate::{Result, dispatch, ensure};

/// The noise moves as if this many more frames agreed with its present values.
const DAMPING_FRAMES: f64 = 2.0;
const MOST_HALVINGS: i32 = 3;
const SMALLEST_NOISE_VARIANCE: f32 = 1e-6;

/// A Gaussian prior. Without one, the channel absorbs the spectrum of a lone word.
#[derive(Clone, Debug)]
pub struct ChannelPrior {
    pub mean: Vec<f32>,
    pub precision: Vec<f32>,
}

impl ChannelPrior {
    fn log_density(&self, channel: &[f32]) -> f32 {
        -0.5 * channel.iter().zip(&self.mean).zip(&self.precision).map(|((h, m), p)| p * (h - m).powi(2)).sum::<f32>()
    }
}

/// The auxiliary function and its derivatives: in `[μ_n; h]`, and in `ln v_n`.
#[derive(Default)]
struct Auxiliary {
    value: f32,
    gradient: Vec<f64>,
    /// The lower triangle of the Gauss-Newton approximation to minus the Hessian.
    curvature: Vec<f64>,
    variance_gradient: Vec<f64>,
    variance_curvature: Vec<f64>,
}

impl Vts {
    /// An environment that fits `statistics` at least as well as `environment`. `model` is the clean one.
    pub fn reestimate(
        &self,
        model: &Mixtures,
        statistics: &Statistics,
        environment: &Environment,
        prior: &ChannelPrior,
        steps: usize,
    ) -> Result<Environment> {
        environment.check(&self.cepstra, model)?;
        let n = self.cepstra.count;
        ensure!(prior.mean.len() == n && prior.precision.len() == n, "the channel's prior must have {n} values");
        ensure_finite("prior_mean", &prior.mean)?;
        ensure!(prior.precision.iter().all(|&p| p > 0.0 && p <= LARGEST), "prior_precision must be positive");
        ensure!(steps <= 100, "steps must be at most 100");
        let visited = Visited::gather(model, statistics)?;
        let auxiliary = |environment: &Environment, gradients| {
            dispatch!(|simd| self.auxiliary(simd, &visited, environment, gradients))
        };
        let (mut environment, mut here) = (environment.clone(), auxiliary(environment, true));
        for later_steps in (0..steps).rev() {
            match self.step(&environment, here, prior, |new| auxiliary(new, later_steps > 0)) {
                Some(better) => (environment, here) = better,
                None => break,
            }
        }
        Ok(environment)
    }

    /// A Gauss-Newton step, halved until it helps, and the auxiliary function at its end.
    fn step(
        &self,
        environment: &Environment,
        mut here: Auxiliary,
        prior: &ChannelPrior,
        auxiliary: impl Fn(&Environment) -> Auxiliary,
    ) -> Option<(Environment, Auxiliary)> {
        let n = self.cepstra.count;
        let mut curvature = vec![0.0; 4 * n * n];
        for ((i, j), &value) in triangle(2 * n).zip(&here.curvature) {
            curvature[i * 2 * n + j] = value;
        }
        for d in 0..n {
            curvature[d * (2 * n + 1)] += DAMPING_FRAMES / f64::from(environment.noise_variance[d]);
            curvature[(n + d) * (2 * n + 1)] += f64::from(prior.precision[d]);
            here.gradient[n + d] += f64::from(prior.precision[d] * (prior.mean[d] - environment.channel[d]));
        }
        let step = solve(curvature, here.gradient)?;
        let log_steps = here.variance_gradient.iter().zip(&here.variance_curvature);
        let log_steps: Vec<_> =
            log_steps.map(|(gradient, curve)| (gradient / (curve + DAMPING_FRAMES)).clamp(-1.0, 1.0)).collect();

        let stepped = |size: f64| {
            let moved =
                |from: &[f32], step: &[f64]| from.iter().zip(step).map(|(x, dx)| x + (size * dx) as f32).collect();
            let scaled =
                |(v, log_step): (&f32, &f64)| (v * (size * log_step).exp() as f32).max(SMALLEST_NOISE_VARIANCE);
            Environment {
                noise_mean: moved(&environment.noise_mean, &step[..n]),
                channel: moved(&environment.channel, &step[n..]),
                noise_variance: environment.noise_variance.iter().zip(&log_steps).map(scaled).collect(),
            }
        };
        let before = here.value + prior.log_density(&environment.channel);
        (0..=MOST_HALVINGS).map(|halvings| stepped(0.5f64.powi(halvings))).find_map(|new| {
            let here = auxiliary(&new);
            (here.value + prior.log_density(&new.channel) >= before).then_some((new, here))
        })
    }

    #[inline(always)]
    fn auxiliary<S: Simd>(
        &self,
        simd: S,
        visited: &[Visited],
        environment: &Environment,
        with_gradients: bool,
    ) -> Auxiliary {
        let (n, dimension) = (self.cepstra.count, environment.noise_variance.len());
        let (mut noisy, mut fit, mut value) = (self.expansion(simd, dimension), Fit::new(simd, dimension), 0.0);
        let mut noise_variances = zeros(simd, dimension);
        for (lanes, &variance) in noise_variances.iter_mut().zip(&environment.noise_variance) {
            *lanes = splat(simd, variance);
        }
        // Sums of `Gᵀr`, `GᵀWG` and `WG`, and of `r` and `W`. As `F = I - G`, they give all that `J = [F G]` needs.
        let (mut projected, mut gram) = (zeros(simd, n), zeros(simd, n * (n + 1) / 2));
        let (mut weighted, mut residuals, mut weights) = (zeros(simd, n * n), zeros(simd, n), zeros(simd, n));
        let (mut variance_gradient, mut variance_curvature) = (zeros(simd, dimension), zeros(simd, dimension));
        for pack in visited {
            noisy.about(&pack.means, &pack.variances, environment);
            value += fit.measure(pack, &noisy);
            if !with_gradients {
                continue;
            }
            for (j, (column, weighted)) in noisy.jacobian.chunks_exact(n).zip(weighted.chunks_exact_mut(n)).enumerate()
            {
                projected[j] += dot(simd, column, &fit.mean_gradients);
                residuals[j] += fit.mean_gradients[j];
                weights[j] += fit.weights[j];
                for ((total, &g), &weight) in weighted.iter_mut().zip(column).zip(&fit.weights) {
                    *total = g.mul_add(weight, *total);
                }
                // The squares of F differ from those of G only on the diagonal.
                noisy.squares[j * (n + 1)] = (column[j] - 1.0).mul_add(column[j] - 1.0, splat(simd, 1e-20));
            }
            add_gram(simd, &noisy.jacobian, &fit.weights[..n], &mut gram);
            let squares = &noisy.squares;
            fit.add_variance_terms(&noisy, squares, &noise_variances, &mut variance_gradient, &mut variance_curvature);
        }
        if !with_gradients {
            return Auxiliary { value, ..Auxiliary::default() };
        }
        let (projected, gram, weighted) = (sums(&projected), sums(&gram), sums(&weighted));
        let (residuals, weights) = (sums(&residuals), sums(&weights));
        let gwg = |i: usize, j: usize| gram[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
        let gwf = |i: usize, j: usize| weighted[i * n + j] - gwg(i, j);
        let entry = |(i, j): (usize, usize)| match (i.checked_sub(n), j.checked_sub(n)) {
            (Some(i), Some(j)) => gwg(i, j),
            (Some(i), None) => gwf(i, j),
            _ => f64::from(i == j) * weights[i] - weighted[j * n + i] - gwf(i, j),
        };
        Auxiliary {
            value,
            gradient: residuals.iter().zip(&projected).map(|(r, p)| r - p).chain(projected.iter().copied()).collect(),
            curvature: triangle(2 * n).map(entry).collect(),
            variance_gradient: sums(&variance_gradient),
            variance_curvature: sums(&variance_curvature),
        }
    }
}

#[inline(always)]
fn sums<S: Simd>(lanes: &[Lanes<S>]) -> Vec<f64> {
    let mut sums = Vec::with_capacity(lanes.len());
    for lanes in lanes {
        sums.push(lanes.sum().into());
    }
    sums
}
