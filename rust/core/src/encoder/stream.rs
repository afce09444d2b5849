//! One recording on its way through the network.

use std::sync::Arc;

use super::Encoder;
use super::dense::{Dense, Output};
use super::input::{INPUTS, Input};
use super::quantised::Quantised;
use crate::error::ensure_finite;
use crate::simd::{Block, Simd, WIDTH};
use crate::{Result, dispatch};

/// The steps that pass through the layers together: enough to repay fetching the weights, and few enough
/// that their activations stay in the cache.
const BATCH: usize = 120;

/// Takes samples in chunks of any size, and gives each frame as soon as the audio that it needs has come.
pub struct Stream {
    encoder: Arc<Encoder>,
    input: Input,
    /// For each residual block, the rows that its convolution still needs.
    kept: Vec<Vec<Block>>,
    /// The early part of the detail, for the steps that have not left the last block yet.
    waiting: Vec<Block>,
}

/// Working memory, reused from layer to layer.
#[derive(Default)]
struct Scratch {
    rows: Vec<Block>,
    convolved: Vec<Block>,
    hidden: Vec<Block>,
    quantised: Quantised,
}

impl Stream {
    /// `sample_rate` is 16000 or 8000.
    pub fn new(encoder: Arc<Encoder>, sample_rate: usize) -> Result<Self> {
        let kept = encoder.blocks.iter().map(|block| block.start()).collect();
        Ok(Self { input: Input::new(sample_rate)?, kept, waiting: Vec::new(), encoder })
    }

    /// The frames that `samples` complete, row after row. Samples that are refused leave the stream as it was.
    pub fn feed(&mut self, samples: &[f32]) -> Result<Vec<f32>> {
        self.advance(samples, false)
    }

    /// Takes the last samples, if there are any, and gives all the frames that remain.
    pub fn finish(mut self, samples: &[f32]) -> Result<Vec<f32>> {
        let mut features = self.advance(samples, true)?;
        if self.input.ends_in_first_half() {
            features.truncate(features.len() - self.encoder.dimension());
        }
        Ok(features)
    }

    fn advance(&mut self, samples: &[f32], last: bool) -> Result<Vec<f32>> {
        ensure_finite("samples", samples)?;
        let steps = samples.len().div_ceil(self.input.samples_a_step());
        let mut features = Vec::with_capacity(steps * 2 * self.encoder.dimension());
        let (mut scratch, mut rest) = (Scratch::default(), samples);
        // Batches of equal size, because a short one costs as much in fetching weights as a long one.
        for remaining in (1..=steps.div_ceil(BATCH).max(1)).rev() {
            let batch;
            (batch, rest) = rest.split_at(rest.len() / remaining);
            let last = last && remaining == 1;
            dispatch!(self.encoder.isa, |simd| self.pass(simd, batch, last, &mut scratch, &mut features));
        }
        ensure_finite("the features that the encoder's arrays give", &features)?;
        Ok(features)
    }

    /// Takes one batch through the network.
    #[inline(always)]
    fn pass<S: Simd>(&mut self, simd: S, samples: &[f32], last: bool, scratch: &mut Scratch, features: &mut Vec<f32>) {
        let encoder = &*self.encoder;
        let (channels, width) = (encoder.input[1].outputs(), encoder.input[1].width());
        self.input.push(simd, &encoder.spectra, samples, last, &mut scratch.rows);
        if scratch.rows.is_empty() && !last {
            return;
        }
        scratch.quantised.set(simd, &scratch.rows, INPUTS / WIDTH);
        scratch.two_layers(simd, encoder, &encoder.input, Output::Store);
        for (number, (block, kept)) in encoder.blocks.iter().zip(&mut self.kept).enumerate() {
            if let Some(detail) = encoder.detail.as_ref().filter(|detail| detail.after == number) {
                scratch.quantised.set_normalised(simd, &scratch.rows, width, channels);
                encoder.kernel.apply(&detail.early, &scratch.quantised, Output::Store, &mut scratch.hidden);
                self.waiting.extend_from_slice(&scratch.hidden);
            }
            block.convolve(simd, kept, &mut scratch.rows, last, &mut scratch.convolved);
            scratch.quantised.set_normalised(simd, &scratch.convolved, width, channels);
            scratch.two_layers(simd, encoder, &block.layers, Output::Add);
        }
        scratch.quantised.set_normalised(simd, &scratch.rows, width, channels);
        encoder.kernel.apply(&encoder.output, &scratch.quantised, Output::Store, &mut scratch.rows);
        let frames = encoder.output.unpadded(&scratch.rows);
        let Some(detail) = &encoder.detail else { return features.extend(frames) };
        let steps = frames.chunks_exact(encoder.output.outputs());
        let mut details: Vec<_> = self.waiting.drain(..steps.len() * detail.late.width()).collect();
        encoder.kernel.apply(&detail.late, &scratch.quantised, Output::Add, &mut details);
        for (step, detail) in steps.zip(detail.late.unpadded(&details).chunks_exact(detail.late.outputs())) {
            let (first, second) = step.split_at(step.len() / 2);
            [first, detail, second, detail].iter().for_each(|part| features.extend_from_slice(part));
        }
    }
}

impl Scratch {
    /// `dense(relu(dense(quantised)))`, into `rows`.
    #[inline(always)]
    fn two_layers<S: Simd>(&mut self, simd: S, encoder: &Encoder, [first, second]: &[Dense; 2], output: Output) {
        encoder.kernel.apply(first, &self.quantised, Output::Relu, &mut self.hidden);
        self.quantised.set(simd, &self.hidden, first.width());
        encoder.kernel.apply(second, &self.quantised, output, &mut self.rows);
    }
}
