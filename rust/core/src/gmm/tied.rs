//! Gaussians that share one variance, as the encoder's do, are scored in half the multiply-adds.
//!
//! With a [`Pack`]'s whitening, `Σ (a x + b)² = Σ (a x)² + Σ 2 a b x + Σ b²`, and the first term is the same for all.

use super::Pack;
use crate::simd::{Block, Lanes, Simd, WIDTH, splat};

/// The most that `Σ b²` may be. Beyond it the terms would cancel, and leave an error of over 1e-4.
const FARTHEST: f32 = 256.0;

/// The terms of a [`Pack`]'s log densities that differ from one Gaussian to the next.
#[derive(Clone, Debug)]
pub(super) struct Linear {
    /// `-2 a b` for each dimension.
    pub slopes: Vec<Block>,
    pub constant: Block,
}

impl Linear {
    pub fn of(pack: &Pack) -> Self {
        let slope = |[a, b]: &[Block; 2]| Block(std::array::from_fn(|lane| -2.0 * a.0[lane] * b.0[lane]));
        Self {
            slopes: pack.whitening.iter().map(slope).collect(),
            constant: Block(std::array::from_fn(|lane| pack.constant.0[lane] - distance_from_zero(pack, lane))),
        }
    }
}

/// Whether the first `count` Gaussians of `packs` may be scored this way.
pub(super) fn are_tied(packs: &[Pack], count: usize) -> bool {
    (0..count).all(|gaussian| {
        let (pack, lane) = (&packs[gaussian / WIDTH], gaussian % WIDTH);
        let mut pairs = pack.whitening.iter().zip(&packs[0].whitening);
        pairs.all(|([own, _], [first, _])| own.0[lane] == first.0[0]) && distance_from_zero(pack, lane) <= FARTHEST
    })
}

/// `Σ (a x)²` for `V` blocks of frames.
#[inline(always)]
pub(super) fn common_term<S: Simd, const V: usize>(simd: S, pack: &Pack, tile: &[[Lanes<S>; V]]) -> [Lanes<S>; V] {
    let mut sums = [splat(simd, 0.0); V];
    for (frames, [scale, _]) in tile.iter().zip(&pack.whitening) {
        for v in 0..V {
            let scaled = frames[v] * scale.0[0];
            sums[v] = scaled.mul_add(scaled, sums[v]);
        }
    }
    sums
}

fn distance_from_zero(pack: &Pack, lane: usize) -> f32 {
    pack.whitening.iter().map(|[_, shift]| shift.0[lane].powi(2)).sum()
}
