//! What each Gaussian saw of the frames: the input of every kind of re-estimation.

use super::Mixtures;
use super::posteriors::Densities;
use crate::simd::Simd;
use crate::{Matrix, Result, dispatch, ensure};

/// Smaller shares of a frame are dropped, which keeps the statistics sparse.
const NEGLIGIBLE: f32 = 1e-4;

/// The probability that a state emitted a frame.
#[derive(Clone, Copy, Debug)]
pub struct Occupation {
    pub frame: usize,
    pub state: usize,
    pub probability: f32,
}

/// `Σγ`, `Σγx` and `Σγx²` of one Gaussian.
#[derive(Clone, Copy, Debug)]
pub struct Moments<'a> {
    pub occupancy: f64,
    pub sums: &'a [f64],
    pub squares: &'a [f64],
}

impl Moments<'_> {
    /// `Σγ(x - mean)` and `Σγ(x - mean)²` in one dimension.
    pub fn residuals(&self, d: usize, mean: f32) -> (f64, f64) {
        let mean = f64::from(mean);
        let residual = self.sums[d] - self.occupancy * mean;
        (residual, self.squares[d] - mean * (self.sums[d] + residual))
    }
}

/// The moments of the Gaussians that were visited.
#[derive(Clone, Debug)]
pub struct Statistics {
    dimension: usize,
    /// Where each Gaussian's moments start in `values`.
    starts: Vec<Option<usize>>,
    values: Vec<f64>,
}

impl Statistics {
    pub fn new(model: &Mixtures) -> Self {
        Self { dimension: model.dimension(), starts: vec![None; model.gaussian_count()], values: Vec::new() }
    }

    /// From each Gaussian's `Σγ`, and its rows of `Σγ(x - mean)` and `Σγ(x - mean)²`.
    pub fn from_residuals(model: &Mixtures, occupancy: &[f64], residuals: &[f64], squares: &[f64]) -> Result<Self> {
        let (count, dimension) = (model.gaussian_count(), model.dimension());
        let is_sum = |value: &f64| (0.0..f64::INFINITY).contains(value);
        ensure!(
            occupancy.len() == count && occupancy.iter().all(is_sum),
            "occupancy must have {count} finite values, none negative"
        );
        for (name, values) in [("residuals", residuals), ("squared_residuals", squares)] {
            let is_valid = values.len() == count * dimension && values.iter().all(|value| value.is_finite());
            ensure!(is_valid, "{name} must be finite and have the shape ({count}, {dimension})");
        }
        let mut statistics = Self::new(model);
        for (gaussian, &occupancy) in occupancy.iter().enumerate().filter(|&(_, &occupancy)| occupancy > 0.0) {
            let row = statistics.row(gaussian);
            row[0] = occupancy;
            for (d, mean) in model.mean(gaussian).map(f64::from).enumerate() {
                let residual = residuals[gaussian * dimension + d];
                row[1 + d] = residual + occupancy * mean;
                row[1 + dimension + d] = squares[gaussian * dimension + d] + mean * (row[1 + d] + residual);
            }
        }
        Ok(statistics)
    }

    /// Shares each occupation among its state's Gaussians by their posterior probabilities.
    pub fn add(&mut self, model: &Mixtures, features: Matrix, occupations: &[Occupation]) -> Result<()> {
        self.check_model(model)?;
        model.check_features(features)?;
        let states = model.state_count();
        ensure!(occupations.iter().all(|o| o.state < states), "states must be below {states}");
        ensure!(occupations.iter().all(|o| o.frame < features.len()), "states must have one value for each frame");
        dispatch!(|simd| self.accumulate(simd, model, features, occupations));
        Ok(())
    }

    pub fn merge(&mut self, other: &Self) {
        let size = 1 + 2 * self.dimension;
        for (gaussian, start) in other.starts.iter().enumerate() {
            if let &Some(start) = start {
                for (total, value) in self.row(gaussian).iter_mut().zip(&other.values[start..start + size]) {
                    *total += value;
                }
            }
        }
    }

    /// The visited Gaussians, in order.
    pub fn visited(&self) -> impl Iterator<Item = (usize, Moments<'_>)> {
        self.starts.iter().enumerate().filter_map(|(gaussian, &start)| {
            let row = &self.values[start?..];
            let (sums, squares) = row[1..=2 * self.dimension].split_at(self.dimension);
            Some((gaussian, Moments { occupancy: row[0], sums, squares }))
        })
    }

    pub(crate) fn check_model(&self, model: &Mixtures) -> Result<()> {
        ensure!(
            (self.starts.len(), self.dimension) == (model.gaussian_count(), model.dimension()),
            "statistics must come from a model of the same shape"
        );
        Ok(())
    }

    #[inline(always)]
    fn row(&mut self, gaussian: usize) -> &mut [f64] {
        let size = 1 + 2 * self.dimension;
        let start = *self.starts[gaussian].get_or_insert_with(|| {
            self.values.resize(self.values.len() + size, 0.0);
            self.values.len() - size
        });
        &mut self.values[start..start + size]
    }

    #[inline(always)]
    fn accumulate<S: Simd>(&mut self, simd: S, model: &Mixtures, features: Matrix, occupations: &[Occupation]) {
        let mut densities = Densities::new(simd);
        for occupation in occupations {
            let frame = features.row(occupation.frame);
            let gaussians = model.gaussians_of(occupation.state);
            let scale = occupation.probability / densities.measure(model, frame, gaussians.clone());
            for gaussian in gaussians {
                let share = densities.of(gaussian) * scale;
                if share > NEGLIGIBLE {
                    let (share, row) = (f64::from(share), self.row(gaussian));
                    row[0] += share;
                    let (sums, squares) = row[1..].split_at_mut(frame.len());
                    for ((sum, square), &x) in sums.iter_mut().zip(squares).zip(frame) {
                        let x = f64::from(x);
                        *sum += share * x;
                        *square += share * x * x;
                    }
                }
            }
        }
    }
}
