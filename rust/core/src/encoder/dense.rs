//! A dense layer with 8-bit weights, written once for any [`Dot`].

use super::kernel::{Dot, Weights};
use super::quantised::Quantised;
use crate::error::ensure_finite;
use crate::simd::{Block, WIDTH, splat};
use crate::{Result, ensure};

/// More inputs could overflow a 32-bit sum.
const MOST_INPUTS: usize = 1 << 16;
/// Rows are padded with zeros to a multiple of this many blocks, the most that a kernel computes at once.
const PANEL: usize = 4;
/// The most fours of inputs that a narrow kernel sums in 16 bits.
const LONGEST_RUN: usize = 8;

/// What becomes of a layer's results.
#[derive(Clone, Copy)]
pub enum Output {
    Store,
    /// Store them with the negative ones set to zero.
    Relu,
    /// Add them to what the target holds.
    Add,
}

/// Turns the integer sums of sixteen outputs into their values.
#[derive(Clone, Copy, Default)]
struct Scaling {
    weight_sum: Block,
    scale: Block,
    bias: Block,
}

/// `output = scale * (weight · input) + bias`
pub struct Dense {
    name: String,
    inputs: usize,
    outputs: usize,
    /// For each block of sixteen outputs, for each four inputs.
    weights: Vec<Weights>,
    /// For each block of outputs.
    scalings: Vec<Scaling>,
    /// The fours of inputs whose products cannot overflow 16 bits, whatever the codes.
    run: usize,
}

impl Dense {
    /// `weight` has a row of `inputs` values for each output. Errors call the arrays `name.weight` and so on.
    pub fn new(name: &str, weight: &[i8], inputs: usize, scale: &[f32], bias: &[f32]) -> Result<Self> {
        ensure!((1..=MOST_INPUTS).contains(&inputs), "{name}.weight must have from 1 to {MOST_INPUTS} columns");
        ensure!(!weight.is_empty() && weight.len().is_multiple_of(inputs), "{name}.weight must have whole rows");
        ensure!(weight.iter().fold(0, |least, &value| value.min(least)) >= -127, "{name}.weight must be within ±127");
        let outputs = weight.len() / inputs;
        for (part, values) in [("scale", scale), ("bias", bias)] {
            ensure!(values.len() == outputs, "{name}.{part} must have {outputs} values, one for each output");
            ensure_finite(&format!("{name}.{part}"), values)?;
        }
        let (width, quads) = (outputs.div_ceil(WIDTH).next_multiple_of(PANEL), inputs.div_ceil(4));
        let (mut weights, mut scalings) = (vec![Weights::default(); width * quads], vec![Scaling::default(); width]);
        for (output, row) in weight.chunks_exact(inputs).enumerate() {
            let (block, lane) = (output / WIDTH, output % WIDTH);
            let (targets, (whole, rest)) = (&mut weights[block * quads..][..quads], row.as_chunks());
            for (target, &quad) in targets.iter_mut().zip(whole) {
                target.0[lane] = quad;
            }
            targets[quads - 1].0[lane][..rest.len()].copy_from_slice(rest);
            let scaling = &mut scalings[block];
            scaling.weight_sum.0[lane] = row.iter().map(|&value| i32::from(value)).sum::<i32>() as f32;
            (scaling.scale.0[lane], scaling.bias.0[lane]) = (scale[output], bias[output]);
        }
        let is_safe = |&run: &usize| weights.chunks(quads).flat_map(|block| block.chunks(run)).all(fits_16_bits);
        let run = [LONGEST_RUN, LONGEST_RUN / 2, LONGEST_RUN / 4].into_iter().find(is_safe).unwrap_or(1);
        Ok(Self { name: name.to_owned(), inputs, outputs, weights, scalings, run })
    }

    pub(super) fn outputs(&self) -> usize {
        self.outputs
    }

    /// The blocks in a row of outputs.
    pub(super) fn width(&self) -> usize {
        self.scalings.len()
    }

    /// The values in `rows` of its outputs, row after row.
    pub(super) fn unpadded(&self, rows: &[Block]) -> Vec<f32> {
        let mut values = Vec::with_capacity(rows.len() * WIDTH);
        for (number, row) in rows.chunks_exact(self.width()).enumerate() {
            row.iter().for_each(|block| values.extend_from_slice(&block.0));
            values.truncate((number + 1) * self.outputs);
        }
        values
    }

    pub(super) fn ensure_inputs(&self, count: usize) -> Result<()> {
        ensure!(self.inputs == count, "{}.weight must have {count} columns, not {}", self.name, self.inputs);
        Ok(())
    }

    pub(super) fn ensure_outputs(&self, count: usize) -> Result<()> {
        ensure!(self.outputs == count, "{}.weight must have {count} rows, not {}", self.name, self.outputs);
        Ok(())
    }

    /// Writes a row of `target` for each of `input`, in tiles of `BLOCKS` blocks of outputs by `D::ROWS` rows.
    /// The weights are the larger operand, so each is fetched from memory once and then meets every row.
    #[inline(always)]
    pub(super) fn multiply<D: Dot, const BLOCKS: usize>(
        &self,
        dot: D,
        input: &Quantised,
        output: Output,
        target: &mut [Block],
    ) {
        let rows = input.grids().len();
        for block in (0..self.width()).step_by(BLOCKS) {
            for row in (0..rows).step_by(D::ROWS) {
                match D::ROWS.min(rows - row) {
                    1 => self.tile::<D, BLOCKS, 1>(dot, block, row, input, output, target),
                    2 => self.tile::<D, BLOCKS, 2>(dot, block, row, input, output, target),
                    3 => self.tile::<D, BLOCKS, 3>(dot, block, row, input, output, target),
                    4 => self.tile::<D, BLOCKS, 4>(dot, block, row, input, output, target),
                    5 => self.tile::<D, BLOCKS, 5>(dot, block, row, input, output, target),
                    _ => self.tile::<D, BLOCKS, 6>(dot, block, row, input, output, target),
                }
            }
        }
    }

    /// The tile's sums stay in registers until they are scaled and written.
    #[inline(always)]
    fn tile<D: Dot, const BLOCKS: usize, const ROWS: usize>(
        &self,
        dot: D,
        first_block: usize,
        first_row: usize,
        input: &Quantised,
        output: Output,
        target: &mut [Block],
    ) {
        let (simd, quads) = (dot.simd(), self.inputs.div_ceil(4));
        let (mut weights, mut codes): ([&[Weights]; BLOCKS], [&[[u8; 4]]; ROWS]) = ([&[]; BLOCKS], [&[]; ROWS]);
        for (block, weights) in weights.iter_mut().enumerate() {
            *weights = &self.weights[(first_block + block) * quads..][..quads];
        }
        for (row, codes) in codes.iter_mut().enumerate() {
            *codes = &input.quads(first_row + row)[..quads];
        }
        // The first tiles of these outputs each fetch one block of the weights that come next.
        let coming = (first_block + BLOCKS + (first_row / D::ROWS).min(BLOCKS - 1)).min(self.width() - 1);
        let coming = &self.weights[coming * quads..][..quads];
        let mut sums = [[dot.zero(); BLOCKS]; ROWS];
        let mut first = 0;
        while first < quads {
            let end = if D::IS_NARROW { quads.min(first + self.run) } else { quads };
            let mut run = [[dot.zero(); BLOCKS]; ROWS];
            for quad in first..end {
                dot.prefetch(&coming[quad]);
                for row in 0..ROWS {
                    for block in 0..BLOCKS {
                        run[row][block] = dot.add_products(run[row][block], codes[row][quad], &weights[block][quad]);
                    }
                }
            }
            for row in 0..ROWS {
                for block in 0..BLOCKS {
                    sums[row][block] = dot.widen(sums[row][block], run[row][block]);
                }
            }
            first = end;
        }
        let (scalings, grids) = (&self.scalings[first_block..][..BLOCKS], &input.grids()[first_row..][..ROWS]);
        for row in 0..ROWS {
            let (grid, targets) = (grids[row], &mut target[(first_row + row) * self.width() + first_block..][..BLOCKS]);
            for block in 0..BLOCKS {
                let Scaling { weight_sum, scale, bias } = &scalings[block];
                let from_low = weight_sum.lanes(simd) * grid.low;
                let product = dot.floats(sums[row][block]).mul_add(splat(simd, grid.step), from_low);
                let value = product.mul_add(scale.lanes(simd), bias.lanes(simd));
                targets[block] = match output {
                    Output::Store => value.block,
                    Output::Relu => value.at_least(0.0).block,
                    Output::Add => (value + targets[block].lanes(simd)).block,
                };
            }
        }
    }
}

/// Whether each half of each sum does, even if the highest code meets just the weights of one sign.
fn fits_16_bits(run: &[Weights]) -> bool {
    let (mut above, mut below) = ([0i16; 4 * WIDTH], [0i16; 4 * WIDTH]);
    for weights in run {
        for (place, &weight) in weights.0.as_flattened().iter().enumerate() {
            above[place] += i16::from(weight).max(0);
            below[place] -= i16::from(weight).min(0);
        }
    }
    let largest = |sums: &[i16]| sums.as_chunks().0.iter().fold(0, |most, [a, b]| most.max(a + b));
    largest(&above).max(largest(&below)) <= i16::MAX / 127
}
