//! The small network that turns a word's features into a probability.

use crate::error::ensure_finite;
use crate::{Matrix, Result, ensure};

/// One hidden layer of `tanh` units and a logistic output. Each layer's last row is its bias.
#[derive(Clone, Debug)]
pub struct Classifier {
    hidden: Vec<f32>,
    output: Vec<f32>,
}

impl Classifier {
    pub fn new(hidden: Matrix, output: &[f32]) -> Result<Self> {
        ensure!(!hidden.is_empty(), "hidden must have at least its row of biases");
        ensure!(output.len() == hidden.columns() + 1, "output must have a weight for each hidden unit, and a bias");
        ensure_finite("hidden", hidden.values())?;
        ensure_finite("output", output)?;
        Ok(Self { hidden: hidden.values().to_vec(), output: output.to_vec() })
    }

    pub fn probabilities(&self, rows: Matrix) -> Result<Vec<f32>> {
        let units = self.output.len() - 1;
        let (weights, biases) = self.hidden.split_at(self.hidden.len() - units);
        ensure!(rows.columns() * units == weights.len(), "rows must have {} columns", weights.len() / units);
        ensure_finite("rows", rows.values())?;
        let probability = |row: &[f32]| {
            let mut sums = biases.to_vec();
            for (x, weights) in row.iter().zip(weights.chunks_exact(units)) {
                sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += x * weight);
            }
            let log_odds = sums.iter().zip(&self.output).map(|(sum, weight)| sum.tanh() * weight).sum::<f32>();
            0.5 + 0.5 * ((log_odds + self.output[units]) / 2.0).tanh()
        };
        Ok(rows.rows().map(probability).collect())
    }
}
