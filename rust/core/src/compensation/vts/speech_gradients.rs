//! The gradients of noise-adaptive training: how the clean model should move to fit noisy utterances.

use super::Vts;
use super::visited::{Fit, Visited};
use crate::compensation::Environment;
use crate::compensation::linear::{add_gram, triangle};
use crate::gmm::{Mixtures, Statistics};
use crate::simd::{Simd, dot, splat, zeros};
use crate::{Result, dispatch};

/// Derivatives of the auxiliary function in each Gaussian's clean mean and log variance.
#[derive(Clone, Debug)]
pub struct SpeechGradients {
    count: usize,
    dimension: usize,
    /// For each Gaussian: its occupancy; the mean's gradient; the log variance's gradient and curvature;
    /// and for each order of features, the lower triangle of the mean's curvature.
    rows: Vec<f32>,
}

impl SpeechGradients {
    pub fn new(vts: &Vts, model: &Mixtures) -> Self {
        let mut gradients = Self { count: vts.cepstra.count, dimension: model.dimension(), rows: Vec::new() };
        gradients.rows = vec![0.0; model.gaussian_count() * gradients.width()];
        gradients
    }

    /// Adds one utterance, heard in its own environment.
    pub fn add(
        &mut self,
        vts: &Vts,
        model: &Mixtures,
        statistics: &Statistics,
        environment: &Environment,
    ) -> Result<()> {
        environment.check(&vts.cepstra, model)?;
        let visited = Visited::gather(model, statistics)?;
        dispatch!(|simd| self.accumulate(simd, vts, &visited, environment));
        Ok(())
    }

    /// Adds the gradients of a part of the model, whose Gaussians have these numbers in the whole.
    pub fn merge(&mut self, part: &Self, gaussians: impl Iterator<Item = usize>) {
        let width = self.width();
        for (gaussian, row) in gaussians.zip(part.rows.chunks_exact(width)) {
            self.rows[gaussian * width..][..width].iter_mut().zip(row).for_each(|(total, value)| *total += value);
        }
    }

    pub fn occupancy(&self) -> Vec<f32> {
        self.columns(0, 1)
    }

    pub fn mean_gradients(&self) -> Vec<f32> {
        self.columns(1, self.dimension)
    }

    pub fn variance_gradients(&self) -> Vec<f32> {
        self.columns(1 + self.dimension, self.dimension)
    }

    pub fn variance_curvatures(&self) -> Vec<f32> {
        self.columns(1 + 2 * self.dimension, self.dimension)
    }

    /// A whole square matrix for each Gaussian and order.
    pub fn mean_curvatures(&self) -> Vec<f32> {
        let (n, first) = (self.count, 1 + 3 * self.dimension);
        let triangles = self.columns(first, self.width() - first);
        let mut squares = vec![0.0; 2 * triangles.len() / (n + 1) * n];
        for (square, values) in squares.chunks_exact_mut(n * n).zip(triangles.chunks_exact(n * (n + 1) / 2)) {
            for ((i, j), &value) in triangle(n).zip(values) {
                (square[i * n + j], square[j * n + i]) = (value, value);
            }
        }
        squares
    }

    fn width(&self) -> usize {
        1 + 3 * self.dimension + self.dimension * (self.count + 1) / 2
    }

    fn columns(&self, first: usize, count: usize) -> Vec<f32> {
        self.rows.chunks_exact(self.width()).flat_map(|row| &row[first..first + count]).copied().collect()
    }

    #[inline(always)]
    fn accumulate<S: Simd>(&mut self, simd: S, vts: &Vts, visited: &[Visited], environment: &Environment) {
        let (n, dimension, width) = (self.count, self.dimension, self.width());
        let (mut noisy, mut fit) = (vts.expansion(simd, dimension), Fit::new(simd, dimension));
        let (mut row, mut variances) = (zeros(simd, width), zeros(simd, dimension));
        for pack in visited {
            noisy.about(&pack.means, &pack.variances, environment);
            fit.measure(pack, &noisy);
            row.fill(splat(simd, 0.0));
            row[0] = pack.occupancy.lanes(simd);
            let (mean_gradients, rest) = row[1..].split_at_mut(dimension);
            let (variance_gradients, rest) = rest.split_at_mut(dimension);
            let (variance_curvatures, triangles) = rest.split_at_mut(dimension);
            for (first, triangle) in (0..dimension).step_by(n).zip(triangles.chunks_exact_mut(n * (n + 1) / 2)) {
                for (gradient, column) in mean_gradients[first..].iter_mut().zip(noisy.jacobian.chunks_exact(n)) {
                    *gradient = dot(simd, column, &fit.mean_gradients[first..]);
                }
                add_gram(simd, &noisy.jacobian, &fit.weights[first..][..n], triangle);
            }
            for (lanes, block) in variances.iter_mut().zip(&pack.variances) {
                *lanes = block.lanes(simd);
            }
            fit.add_variance_terms(&noisy, &noisy.squares, &variances, variance_gradients, variance_curvatures);
            for (lane, &gaussian) in pack.gaussians.iter().enumerate() {
                for (total, lanes) in self.rows[gaussian * width..][..width].iter_mut().zip(&row) {
                    *total += lanes.block.0[lane];
                }
            }
        }
    }
}
