//! A residual block: a convolution of each channel over steps, then two dense layers.

use super::dense::Dense;
use crate::error::ensure_finite;
use crate::simd::{Block, Simd, WIDTH, splat};
use crate::{Matrix, Result, ensure};

/// `h + dense(relu(dense(rms_norm(convolution(h)))))`
pub struct Residual {
    /// A row for each tap, as wide as a row of `h`.
    taps: Vec<Block>,
    ahead: usize,
    pub(super) layers: [Dense; 2],
}

impl Residual {
    /// `taps` has a row for each step that the convolution reads, oldest first, and a column for each channel.
    /// The last row reads `ahead` steps into the future. Errors call the arrays `name.taps` and `name.ahead`.
    pub fn new(name: &str, taps: Matrix, ahead: usize, layers: [Dense; 2]) -> Result<Self> {
        ensure_finite(&format!("{name}.taps"), taps.values())?;
        ensure!(ahead < taps.len(), "{name}.ahead must be less than the {} rows of {name}.taps", taps.len());
        let (channels, width) = (layers[1].outputs(), layers[1].width());
        ensure!(taps.columns() == channels, "{name}.taps must have a column for each row of {name}.1.weight");
        layers[1].ensure_inputs(layers[0].outputs())?;
        let mut padded = vec![Block::default(); taps.len() * width];
        for (blocks, row) in padded.chunks_exact_mut(width).zip(taps.rows()) {
            blocks.iter_mut().zip(row.chunks(WIDTH)).for_each(|(block, values)| *block = Block::padded(values));
        }
        Ok(Self { taps: padded, ahead, layers })
    }

    pub(super) fn ensure_channels(&self, channels: usize) -> Result<()> {
        self.layers[0].ensure_inputs(channels)?;
        self.layers[1].ensure_outputs(channels)
    }

    /// The past steps that the convolution reads.
    pub(super) fn behind(&self) -> usize {
        self.taps.len() / self.layers[1].width() - 1 - self.ahead
    }

    /// What a stream keeps for this block at its start: the zero rows before the first step.
    pub(super) fn start(&self) -> Vec<Block> {
        vec![Block::default(); self.behind() * self.layers[1].width()]
    }

    /// Takes in the new `rows`, and replaces them by those whose future is now known, which is all that remain
    /// if these are the `last`. Their convolutions go to `convolved`, and the rows still needed stay in `kept`.
    #[inline(always)]
    pub(super) fn convolve<S: Simd>(
        &self,
        simd: S,
        kept: &mut Vec<Block>,
        rows: &mut Vec<Block>,
        last: bool,
        convolved: &mut Vec<Block>,
    ) {
        let width = self.layers[1].width();
        rows.splice(..0, kept.drain(..));
        if last {
            rows.resize(rows.len() + self.ahead * width, Block::default());
        }
        let ready = (rows.len() + width).saturating_sub(self.taps.len());
        convolved.resize(ready, Block::default());
        // Four blocks at once hide the latency of the multiply-add. A row is a whole number of fours.
        let (taps, values, fours) = (self.taps.as_chunks::<4>().0, rows.as_chunks::<4>().0, width / 4);
        for (step, row) in convolved.as_chunks_mut::<4>().0.chunks_exact_mut(fours).enumerate() {
            let values = &values[step * fours..][..taps.len()];
            for (column, target) in row.iter_mut().enumerate() {
                let mut totals = [splat(simd, 0.0); 4];
                let mut index = column;
                while index < taps.len() {
                    for block in 0..4 {
                        let value = values[index][block].lanes(simd);
                        totals[block] = value.mul_add(taps[index][block].lanes(simd), totals[block]);
                    }
                    index += fours;
                }
                for block in 0..4 {
                    target[block] = totals[block].block;
                }
            }
        }
        kept.extend_from_slice(&rows[ready..]);
        rows.drain(..self.behind() * width);
        rows.truncate(ready);
    }
}
