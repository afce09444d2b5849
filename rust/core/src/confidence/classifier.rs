//! The small network that turns a word's features into a probability.

use crate::error::ensure_finite;
use crate::simd::{Block, Simd, WIDTH, splat};
use crate::{Matrix, Result, dispatch, ensure};

/// One hidden layer of `tanh` units and a logistic output. Each layer's last row is its bias.
#[derive(Clone, Debug)]
pub struct Classifier {
    inputs: usize,
    /// For each sixteen units: their weights for each input, their biases, and the output's weights on them.
    units: Vec<Block>,
    bias: f32,
}

impl Classifier {
    pub fn new(hidden: Matrix, output: &[f32]) -> Result<Self> {
        ensure!(!hidden.is_empty(), "hidden must have at least its row of biases");
        ensure!(output.len() == hidden.columns() + 1, "output must have a weight for each hidden unit, and a bias");
        ensure_finite("hidden", hidden.values())?;
        ensure_finite("output", output)?;
        let (weights, bias) = output.split_at(hidden.columns());
        let sixteen = |first| hidden.rows().chain([weights]).map(move |row| Block::padded(&row[first..]));
        let units = (0..weights.len()).step_by(WIDTH).flat_map(sixteen).collect();
        Ok(Self { inputs: hidden.len() - 1, units, bias: bias[0] })
    }

    pub fn probabilities(&self, rows: Matrix) -> Result<Vec<f32>> {
        ensure!(rows.columns() == self.inputs, "rows must have {} columns", self.inputs);
        ensure_finite("rows", rows.values())?;
        Ok(rows.rows().map(|row| 0.5 + 0.5 * (dispatch!(|simd| self.log_odds(simd, row)) / 2.0).tanh()).collect())
    }

    #[inline(always)]
    fn log_odds<S: Simd>(&self, simd: S, row: &[f32]) -> f32 {
        let mut total = splat(simd, 0.0);
        for units in self.units.chunks_exact(self.inputs + 2) {
            let mut sums = units[self.inputs].lanes(simd);
            for (&x, weights) in row.iter().zip(units) {
                sums = splat(simd, x).mul_add(weights.lanes(simd), sums);
            }
            let growth = (sums * 2.0).min(splat(simd, 40.0)).exp();
            total += (growth - 1.0) / (growth + 1.0) * units[self.inputs + 1].lanes(simd); // tanh
        }
        total.sum() + self.bias
    }
}
