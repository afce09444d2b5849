//! Log mel powers, an optional linear map of them (the DCT, for cepstra), and deltas.

mod fft;
mod mel;
mod spectrum;

pub(crate) use mel::MelPowers;
pub(crate) use spectrum::Spectrum;

use crate::error::ensure_finite;
use crate::simd::{Block, Simd, WIDTH, transform, zeros};
use crate::{Matrix, Result, dispatch, ensure};

const LONGEST_WINDOW: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub sample_rate: f64,
    /// The length of the window, in samples.
    pub window: usize,
    /// A Hann window on each frame less its mean, in place of a Hamming window. It leaks far less into
    /// distant bands, so the bands that narrow-band audio lacks stay empty.
    pub hann: bool,
    /// The samples from one frame to the next.
    pub step: usize,
    pub preemphasis: f32,
    pub bands: usize,
    pub low_hz: f64,
    pub high_hz: f64,
    /// 0 for static features alone, 1 with deltas, 2 with accelerations too.
    pub deltas: usize,
    /// The frames to each side over which a delta is a regression slope.
    pub delta_reach: usize,
}

pub struct FilterBank {
    settings: Settings,
    mel: MelPowers,
    /// Row-major, with a column for each band.
    projection: Option<Vec<f32>>,
}

impl FilterBank {
    pub fn new(settings: Settings, projection: Option<Matrix>) -> Result<Self> {
        let Settings { sample_rate, window, step, preemphasis, bands, low_hz, high_hz, deltas, delta_reach, .. } =
            settings;
        ensure!((2..=LONGEST_WINDOW).contains(&window), "window must be from 2 to {LONGEST_WINDOW} samples");
        ensure!((1..=LONGEST_WINDOW).contains(&step), "step must be from 1 to {LONGEST_WINDOW} samples");
        ensure!((0.0..=1.0).contains(&preemphasis), "preemphasis must be from 0 to 1");
        ensure!((1..=256).contains(&bands), "bands must be from 1 to 256");
        ensure!((1..=50).contains(&delta_reach), "delta_reach must be from 1 to 50");
        ensure!(deltas <= 3, "deltas must be from 0 to 3");
        ensure!(
            0.0 <= low_hz && low_hz < high_hz && high_hz <= sample_rate / 2.0,
            "low_hz and high_hz must rise from 0 to at most half the sample rate, {} Hz",
            sample_rate / 2.0
        );
        if let Some(projection) = projection {
            ensure!(projection.columns() == bands && !projection.is_empty(), "projection must have {bands} columns");
            ensure_finite("projection", projection.values())?;
        }
        let mel = MelPowers::new(settings);
        ensure!(!mel.has_empty_band(), "bands must be fewer: some of the {bands} fall between the window's bins");
        Ok(Self { settings, mel, projection: projection.map(|matrix| matrix.values().to_vec()) })
    }

    fn static_dimension(&self) -> usize {
        self.projection.as_ref().map_or(self.settings.bands, |matrix| matrix.len() / self.settings.bands)
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub fn projection(&self) -> Option<&[f32]> {
        self.projection.as_deref()
    }

    pub fn dimension(&self) -> usize {
        self.static_dimension() * (1 + self.settings.deltas)
    }

    /// A row for each whole window in `samples`.
    pub fn extract(&self, samples: &[f32]) -> Result<Vec<f32>> {
        ensure_finite("samples", samples)?;
        let mut features = vec![0.0; self.mel.spectrum.frames(samples.len()) * self.dimension()];
        dispatch!(|simd| {
            self.write_statics(simd, samples, &mut features);
            self.write_deltas(&mut features);
        });
        Ok(features)
    }

    /// Sixteen frames at once, one in each lane.
    #[inline(always)]
    fn write_statics<S: Simd>(&self, simd: S, samples: &[f32], features: &mut [f32]) {
        let (mut scratch, mut powers) = (self.mel.spectrum.scratch(), vec![Block::default(); self.settings.bands]);
        let mut log_mel = zeros(simd, self.settings.bands);
        let mut projected = zeros(simd, self.static_dimension());
        for (index, rows) in features.chunks_mut(WIDTH * self.dimension()).enumerate() {
            self.mel.write(simd, &samples[index * WIDTH * self.settings.step..], &mut scratch, &mut powers);
            for (log_mel, power) in log_mel.iter_mut().zip(&powers) {
                *log_mel = power.lanes(simd).ln();
            }
            match &self.projection {
                Some(matrix) => transform(simd, matrix, &log_mel, &mut projected),
                None => projected.copy_from_slice(&log_mel),
            }
            for (lane, row) in rows.chunks_exact_mut(self.dimension()).enumerate() {
                for (value, lanes) in row.iter_mut().zip(&projected) {
                    *value = lanes.block.0[lane];
                }
            }
        }
    }

    /// Each order is the regression slope of the one before; edge frames repeat.
    #[inline(always)]
    fn write_deltas(&self, features: &mut [f32]) {
        let (width, dimension, reach) = (self.static_dimension(), self.dimension(), self.settings.delta_reach);
        if features.is_empty() {
            return;
        }
        // With the edges written out, the slopes of all frames are sums of whole shifted arrays.
        let mut padded = Vec::new();
        let mut slopes = vec![0.0; features.len() / dimension * width];
        let norm = (1..=reach).map(|k| 2 * k * k).sum::<usize>() as f32;
        for first in (0..self.settings.deltas).map(|order| order * width) {
            let last = features.len() / dimension - 1;
            padded.clear();
            for t in 0..=last + 2 * reach {
                padded.extend_from_slice(&features[t.saturating_sub(reach).min(last) * dimension + first..][..width]);
            }
            slopes.fill(0.0);
            for k in 1..=reach {
                let (before, after) = (&padded[(reach - k) * width..], &padded[(reach + k) * width..]);
                for ((slope, before), after) in slopes.iter_mut().zip(before).zip(after) {
                    *slope += k as f32 / norm * (after - before);
                }
            }
            for (row, slopes) in features.chunks_exact_mut(dimension).zip(slopes.chunks_exact(width)) {
                row[first + width..][..width].copy_from_slice(slopes);
            }
        }
    }
}
