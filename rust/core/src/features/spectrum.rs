//! Samples to power spectra, sixteen frames at a time.

use std::f64::consts::TAU;

use super::fft::Fft;
use crate::simd::{Block, Simd, WIDTH, splat, transpose};

/// The framing, the window and the FFT. [`super::Settings`] says what the parameters mean.
pub struct Spectrum {
    window: Vec<f32>,
    hann: bool,
    step: usize,
    preemphasis: f32,
    fft: Fft,
}

impl Spectrum {
    pub fn new(window: usize, hann: bool, step: usize, preemphasis: f32) -> Self {
        let pedestal = if hann { 0.5 } else { 0.54 };
        let taper = |n: usize| (pedestal - (1.0 - pedestal) * (TAU * n as f64 / (window - 1) as f64).cos()) as f32;
        let fft = Fft::new(window.next_power_of_two());
        Self { window: (0..window).map(taper).collect(), hann, step, preemphasis, fft }
    }

    /// Each bin's place in the result of [`Self::write`], and its frequency in Hz.
    pub fn bins(&self, sample_rate: f64) -> impl Iterator<Item = (usize, f64)> {
        let size = self.fft.size();
        (0..size / 2).map(move |bin| (self.fft.place(bin), bin as f64 * sample_rate / size as f64))
    }

    /// The samples from one frame to the next.
    pub fn step(&self) -> usize {
        self.step
    }

    /// The number of whole windows in so many samples.
    pub fn frames(&self, samples: usize) -> usize {
        samples.checked_sub(self.window.len()).map_or(0, |rest| rest / self.step + 1)
    }

    /// Room for the result of [`Self::write`].
    pub fn scratch(&self) -> Vec<Block> {
        vec![Block::default(); self.fft.size().max(WIDTH)]
    }

    /// Writes a block for each bin, whose lanes are the first sixteen frames of `samples`, padded with zeros.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, samples: &[f32], scratch: &mut [Block]) {
        let tiles = &mut scratch.as_chunks_mut::<WIDTH>().0[..self.window.len().div_ceil(WIDTH)];
        for (index, tile) in tiles.iter_mut().enumerate() {
            for (frame, block) in tile.iter_mut().enumerate() {
                *block = Block::padded(samples.get(frame * self.step + index * WIDTH..).unwrap_or_default());
            }
            transpose(simd, tile);
        }
        let spectrum = &mut scratch[..self.fft.size()];
        let (frames, padding) = spectrum.split_at_mut(self.window.len());
        self.shape(simd, frames);
        padding.fill(Block::default());
        self.fft.powers(simd, spectrum);
    }

    /// Pre-emphasises within each frame, takes out its mean if the window is Hann's, and applies the window.
    #[inline(always)]
    fn shape<S: Simd>(&self, simd: S, frames: &mut [Block]) {
        let factor = self.preemphasis;
        let mut offset = splat(simd, 0.0);
        if self.hann {
            // Short sums round less, and the processor works on several at once.
            for part in frames.chunks(WIDTH) {
                let mut total = splat(simd, 0.0);
                for sample in part {
                    total += sample.lanes(simd);
                }
                offset += total;
            }
            offset = offset / frames.len() as f32 * (1.0 - factor);
        }
        let mut before = frames[0].lanes(simd);
        for (sample, &weight) in frames.iter_mut().zip(&self.window) {
            let now = sample.lanes(simd);
            *sample = ((before.mul_add(splat(simd, -factor), now) - offset) * weight).block;
            before = now;
        }
    }
}
