//! The network's input: a row for each step of four frames of mel powers.
//!
//! Step `s` stacks the frames `4s - 2 ..= 4s + 5`, and the edge frames repeat. Its row is that stack, then
//! the mean and the minimum of the stacks' means over the last 64 steps. Each value `x` becomes
//! `ln(x / level + 1e-6) / 4 + 0.5`, where `level` is that mean's own mean over the telephone band.

use std::ops::Range;

use crate::features::{MelPowers, Settings};
use crate::simd::{Block, Simd, WIDTH, load, splat, transpose};
use crate::{Error, Result};

const BANDS: usize = 40;
/// The bands that set the level. Narrow-band audio has them all.
const LEVEL_BANDS: Range<usize> = 4..29;
const FRAMES_A_STEP: usize = 4;
const STACK: usize = 8;
/// The frames of a stack that come before its step.
const STACK_BEHIND: usize = 2;
/// The steps over which the mean and the minimum are taken.
const MEMORY: usize = 64;
const SAMPLE_RATES: [usize; 2] = [16000, 8000];

/// The values in a row.
pub const INPUTS: usize = (STACK + 2) * BANDS;
/// The past steps that can affect a row: those remembered, and the one into which the oldest stack reaches.
pub const HISTORY: usize = MEMORY;

const BLOCKS: usize = BANDS.div_ceil(WIDTH);
type Spectrum = [Block; BLOCKS];

/// The same bands, in Hz, at each of the sample rates.
pub struct Spectra([MelPowers; SAMPLE_RATES.len()]);

impl Spectra {
    pub fn new() -> Self {
        Self(SAMPLE_RATES.map(|rate| {
            MelPowers::new(Settings {
                sample_rate: rate as f64,
                window: rate / 40,
                hann: true,
                step: rate / 100,
                preemphasis: 0.0,
                bands: BANDS,
                low_hz: 60.0,
                high_hz: 7000.0,
                deltas: 0,
                delta_reach: 1,
            })
        }))
    }
}

/// What a stream keeps of its audio.
pub struct Input {
    /// An index into [`SAMPLE_RATES`].
    rate: usize,
    /// The samples from the next frame's start on.
    samples: Vec<f32>,
    /// The frames from the next stack's start on.
    frames: Vec<Spectrum>,
    frame_count: usize,
    /// The means of the latest stacks, oldest first.
    means: Vec<Spectrum>,
}

impl Input {
    pub fn new(sample_rate: usize) -> Result<Self> {
        let rate = SAMPLE_RATES.iter().position(|&rate| rate == sample_rate);
        let rate = rate.ok_or_else(|| Error(format!("sample_rate must be 16000 or 8000, not {sample_rate}")))?;
        Ok(Self { rate, samples: Vec::new(), frames: Vec::new(), frame_count: 0, means: Vec::new() })
    }

    pub fn samples_a_step(&self) -> usize {
        FRAMES_A_STEP * SAMPLE_RATES[self.rate] / 100
    }

    /// Whether the audio so far ends in the first half of a step.
    pub fn ends_in_first_half(&self) -> bool {
        (1..=FRAMES_A_STEP / 2).contains(&(self.frame_count % FRAMES_A_STEP))
    }

    /// Replaces `rows` by those that `samples` complete, or by all that remain if these are the `last`.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, spectra: &Spectra, samples: &[f32], last: bool, rows: &mut Vec<Block>) {
        self.add_frames(simd, &spectra.0[self.rate], samples);
        if let (true, Some(&edge)) = (last, self.frames.last()) {
            let to_whole_step = self.frame_count.next_multiple_of(FRAMES_A_STEP) - self.frame_count;
            self.frames.extend(std::iter::repeat_n(edge, to_whole_step + STACK - STACK_BEHIND - FRAMES_A_STEP));
        }
        rows.clear();
        let mut used = 0;
        for stack in self.frames.windows(STACK).step_by(FRAMES_A_STEP) {
            self.means.push(mean_and_minimum(simd, stack).0);
            let (mean, minimum) = mean_and_minimum(simd, &self.means[self.means.len().saturating_sub(MEMORY)..]);
            let mut powers = [0.0; INPUTS];
            for (target, spectrum) in
                powers.as_chunks_mut::<BANDS>().0.iter_mut().zip(stack.iter().chain([&mean, &minimum]))
            {
                for (target, block) in target.chunks_mut(WIDTH).zip(spectrum) {
                    target.copy_from_slice(&block.0[..target.len()]);
                }
            }
            let level = powers[STACK * BANDS..][LEVEL_BANDS].iter().sum::<f32>() / LEVEL_BANDS.len() as f32;
            for powers in powers.chunks_exact(WIDTH) {
                let relative = load(simd, powers).mul_add(splat(simd, level.recip()), splat(simd, 1e-6));
                rows.push(relative.ln().mul_add(splat(simd, 0.25), splat(simd, 0.5)).block);
            }
            used += FRAMES_A_STEP;
        }
        self.frames.drain(..used);
        self.means.drain(..self.means.len().saturating_sub(MEMORY));
    }

    #[inline(always)]
    fn add_frames<S: Simd>(&mut self, simd: S, mel: &MelPowers, samples: &[f32]) {
        self.samples.extend_from_slice(samples);
        let count = mel.spectrum.frames(self.samples.len());
        let mut scratch = mel.spectrum.scratch();
        for first in (0..count).step_by(WIDTH) {
            let mut tiles = [[Block::default(); WIDTH]; BLOCKS];
            mel.write(simd, &self.samples[first * mel.spectrum.step()..], &mut scratch, tiles.as_flattened_mut());
            for tile in &mut tiles {
                transpose(simd, tile);
            }
            for lane in 0..WIDTH.min(count - first) {
                let frame: Spectrum = tiles.each_ref().map(|tile| tile[lane]);
                if self.frame_count == 0 {
                    self.frames.extend([frame; STACK_BEHIND]);
                }
                self.frames.push(frame);
                self.frame_count += 1;
            }
        }
        self.samples.drain(..count * mel.spectrum.step());
    }
}

/// Band by band. The sum starts afresh at each call: a running one would keep the rounding of audio long past.
#[inline(always)]
fn mean_and_minimum<S: Simd>(simd: S, spectra: &[Spectrum]) -> (Spectrum, Spectrum) {
    let (mut mean, mut minimum) = (spectra[0], spectra[0]);
    for spectrum in &spectra[1..] {
        for block in 0..BLOCKS {
            mean[block] = (mean[block].lanes(simd) + spectrum[block].lanes(simd)).block;
            minimum[block] = minimum[block].lanes(simd).min(spectrum[block].lanes(simd)).block;
        }
    }
    for total in &mut mean {
        *total = (total.lanes(simd) / spectra.len() as f32).block;
    }
    (mean, minimum)
}
