//! Activations in 7 bits, with a range for each row.
//!
//! Codes from 0 to 127 are the same as signed and as unsigned bytes, and two of their products with a weight
//! fit 16 bits. So every processor's 8-bit instructions apply, and none of them saturates.

use crate::simd::{Block, Simd, WIDTH, splat, to_bytes};

const HIGHEST_CODE: f32 = 127.0;

/// The meaning of a row's codes: `value = low + code * step`.
#[derive(Clone, Copy)]
pub struct Grid {
    pub low: f32,
    pub step: f32,
}

/// The input rows of a dense layer.
#[derive(Default)]
pub struct Quantised {
    /// Row after row. What lies past the last row is left over from earlier use.
    codes: Vec<[u8; WIDTH]>,
    grids: Vec<Grid>,
    /// The blocks in a row.
    width: usize,
}

impl Quantised {
    /// Replaces the rows by `values`, which has `width` blocks in each.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, values: &[Block], width: usize) {
        self.width = width;
        self.codes.resize(self.codes.len().max(values.len()), [0; WIDTH]);
        self.grids.clear();
        for row in values.chunks_exact(width) {
            let (mut low, mut high) = (splat(simd, 0.0), splat(simd, 0.0));
            for block in row {
                (low, high) = (low.min(block.lanes(simd)), high.max(block.lanes(simd)));
            }
            let low = -(-low).largest();
            self.grids.push(Grid { low, step: (high.largest() - low).max(1e-20) / HIGHEST_CODE });
        }
        for (row, grid) in self.grids.iter().enumerate() {
            let (factor, offset) = (splat(simd, grid.step.recip()), splat(simd, -grid.low * grid.step.recip()));
            let (values, codes) = (&values[row * width..][..width], &mut self.codes[row * width..][..width]);
            for block in 0..width {
                codes[block] = to_bytes(values[block].lanes(simd).mul_add(factor, offset));
            }
        }
    }

    /// Like [`Self::set`], with each row divided by `sqrt(mean square + 1e-6)` of its `channels` values.
    #[inline(always)]
    pub fn set_normalised<S: Simd>(&mut self, simd: S, values: &[Block], width: usize, channels: usize) {
        self.set(simd, values, width);
        for (row, grid) in values.chunks_exact(width).zip(&mut self.grids) {
            let mut squares = splat(simd, 0.0);
            for block in row {
                squares = block.lanes(simd).mul_add(block.lanes(simd), squares);
            }
            let gain = (squares.sum() / channels as f32 + 1e-6).sqrt().recip();
            *grid = Grid { low: grid.low * gain, step: grid.step * gain };
        }
    }

    /// One for each row.
    pub fn grids(&self) -> &[Grid] {
        &self.grids
    }

    /// A row's codes, four at a time.
    #[inline(always)]
    pub fn quads(&self, row: usize) -> &[[u8; 4]] {
        self.codes[row * self.width..][..self.width].as_flattened().as_chunks().0
    }
}
