//! The linear map between log mel powers and static features.

use super::linear::{solve, triangle};
use crate::error::ensure_finite;
use crate::{Error, Matrix, Result, ensure};

const MOST_BANDS: usize = 128;

/// `A`, `A⁺`, and the tables that turn products with them into single matrix products.
#[derive(Clone, Debug)]
pub struct Cepstra {
    pub(super) count: usize,
    pub(super) bands: usize,
    pub(super) forward: Vec<f32>,
    pub(super) inverse: Vec<f32>,
    /// The orthonormal DCT over the bands.
    pub(super) cosines: Vec<f32>,
    /// Each entry of `A diag(g) A⁺`, column by column, as weights on the DCT of `g`. A product of two
    /// cosines is the sum of two others, so for cepstra an entry has two terms and not one for each band.
    /// Each layer has two terms for every entry. A cosine transform needs only one layer.
    pub(super) jacobian_terms: Vec<Vec<[(usize, f32); 2]>>,
    /// Takes `v` to the lower triangle of `A⁺ diag(v) A⁺ᵀ`.
    pub(super) to_covariance: Vec<f32>,
    /// Takes the lower triangle of `S` to the diagonal of `A S Aᵀ`.
    pub(super) from_covariance: Vec<f32>,
}

impl Cepstra {
    pub fn new(forward: Matrix) -> Result<Self> {
        let (count, bands) = (forward.len(), forward.columns());
        ensure!((1..=bands).contains(&count), "forward must have from 1 to as many rows as it has columns");
        ensure!(bands <= MOST_BANDS, "forward must have at most {MOST_BANDS} columns");
        ensure_finite("forward", forward.values())?;
        let a = |d: usize, m: usize| forward.row(d)[m];
        // A⁺ = Aᵀ(AAᵀ)⁻¹
        let product = |d, j| (0..bands).map(|m| f64::from(a(d, m)) * f64::from(a(j, m))).sum();
        let gram: Vec<f64> = (0..count * count).map(|at| product(at / count, at % count)).collect();
        let rows = (0..bands).map(|m| solve(gram.clone(), (0..count).map(|d| a(d, m).into()).collect()));
        let rows: Option<Vec<_>> = rows.collect();
        let rows = rows.ok_or_else(|| Error("forward must have independent rows".into()))?;
        let inverse: Vec<f32> = rows.into_iter().flatten().map(|value| value as f32).collect();
        let b = |m: usize, j: usize| inverse[m * count + j];
        let cosine = |k: usize, m: usize| {
            let angle = std::f64::consts::PI * k as f64 * (m as f64 + 0.5) / bands as f64;
            (if k == 0 { 1.0 } else { 2.0 } / bands as f64).sqrt() * angle.cos()
        };
        let cosines: Vec<_> = (0..bands * bands).map(|at| cosine(at / bands, at % bands) as f32).collect();
        let entry = |at: usize| {
            let products: Vec<_> = (0..bands).map(|m| a(at % count, m) * b(m, at / count)).collect();
            let negligible = 1e-5 * products.iter().map(|p| p * p).sum::<f32>().sqrt();
            let weights = cosines.chunks_exact(bands).map(|row| row.iter().zip(&products).map(|(c, p)| c * p).sum());
            weights.enumerate().filter(|&(_, weight): &(usize, f32)| weight.abs() > negligible).collect()
        };
        let entries: Vec<Vec<_>> = (0..count * count).map(entry).collect();
        let pair = |terms: &Vec<_>, first: usize| [first, first + 1].map(|k| terms.get(k).copied().unwrap_or_default());
        let firsts = (0..entries.iter().map(Vec::len).fold(1, usize::max)).step_by(2);
        let jacobian_terms = firsts.map(|first| entries.iter().map(|terms| pair(terms, first)).collect()).collect();
        let to_covariance = triangle(bands).flat_map(|(i, j)| (0..count).map(move |d| b(i, d) * b(j, d))).collect();
        let row = |d| triangle(bands).map(move |(i, j)| a(d, i) * a(d, j) * if i == j { 1.0 } else { 2.0 });
        let from_covariance = (0..count).flat_map(row).collect();
        let forward = forward.values().to_vec();
        Ok(Self { count, bands, forward, inverse, cosines, jacobian_terms, to_covariance, from_covariance })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn bands(&self) -> usize {
        self.bands
    }

    pub fn forward(&self) -> &[f32] {
        &self.forward
    }

    pub fn inverse(&self) -> &[f32] {
        &self.inverse
    }

    /// What a change of level adds to the static features.
    pub fn gain(&self, decibels: f32) -> Vec<f32> {
        let log_gain = decibels * std::f32::consts::LN_10 / 10.0;
        self.forward.chunks_exact(self.bands).map(|row| row.iter().sum::<f32>() * log_gain).collect()
    }
}
