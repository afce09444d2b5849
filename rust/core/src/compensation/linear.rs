//! Small symmetric systems.

use crate::simd::{Lanes, Simd, dot};

/// Solves `matrix · x = vector` by Cholesky's method, reading only the lower triangle.
/// `None` if the matrix is not positive definite.
pub(super) fn solve(mut matrix: Vec<f64>, mut vector: Vec<f64>) -> Option<Vec<f64>> {
    let n = vector.len();
    for i in 0..n {
        for j in 0..=i {
            let rest = matrix[i * n + j] - (0..j).map(|k| matrix[i * n + k] * matrix[j * n + k]).sum::<f64>();
            let pivot = || (rest > 1e-12 * matrix[i * n + i]).then(|| rest.sqrt());
            matrix[i * n + j] = if i == j { pivot()? } else { rest / matrix[j * n + j] };
        }
        vector[i] = (vector[i] - (0..i).map(|k| matrix[i * n + k] * vector[k]).sum::<f64>()) / matrix[i * n + i];
    }
    for i in (0..n).rev() {
        vector[i] = (vector[i] - (i + 1..n).map(|k| matrix[k * n + i] * vector[k]).sum::<f64>()) / matrix[i * n + i];
    }
    Some(vector)
}

/// The entries `(i, j ≤ i)` of a lower triangle, row by row.
pub(super) fn triangle(size: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)))
}

/// Adds the lower triangle of `JᵀWJ` to `totals` in every lane. `columns` holds those of `J` in turn.
#[inline(always)]
pub(super) fn add_gram<S: Simd>(simd: S, columns: &[Lanes<S>], weights: &[Lanes<S>], totals: &mut [Lanes<S>]) {
    let mut weighted = weights.to_vec();
    let (size, mut rest) = (weights.len(), totals);
    for (i, column) in columns.chunks_exact(size).enumerate() {
        for ((weighted, &value), &weight) in weighted.iter_mut().zip(column).zip(weights) {
            *weighted = value * weight;
        }
        let row;
        (row, rest) = rest.split_at_mut(i + 1);
        // Four sums at once hide the latency of the multiply-add.
        let (groups, singles) = row.as_chunks_mut::<4>();
        let (grouped, others) = columns.split_at(groups.len() * 4 * size);
        for (group, others) in groups.iter_mut().zip(grouped.chunks_exact(4 * size)) {
            let (mut sums, (first, second)) = (*group, others.split_at(2 * size));
            let (first, second) = (first.iter().zip(&first[size..]), second.iter().zip(&second[size..]));
            for ((&weighted, (&a, &b)), (&c, &d)) in weighted.iter().zip(first).zip(second) {
                for (sum, other) in sums.iter_mut().zip([a, b, c, d]) {
                    *sum = weighted.mul_add(other, *sum);
                }
            }
            *group = sums;
        }
        for (total, other) in singles.iter_mut().zip(others.chunks_exact(size)) {
            *total += dot(simd, &weighted, other);
        }
    }
}
