//! Log mel powers, an optional linear map of them (the DCT, for cepstra), and deltas.

use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use crate::error::ensure_finite;
use crate::signal::sum;
use crate::simd::{Simd, WIDTH, splat, transform, zeros};
use crate::{Matrix, Result, dispatch, ensure};

/// Keeps digital silence finite. It lies far below the rounding noise of 16-bit audio.
const MEL_FLOOR: f32 = 1e-14;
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

/// One triangular filter: its weights from `first_bin` on.
struct Band {
    first_bin: usize,
    weights: Vec<f32>,
}

pub struct FilterBank {
    settings: Settings,
    window: Vec<f32>,
    fft: Arc<dyn RealToComplex<f32>>,
    bands: Vec<Band>,
    /// Row-major, with a column for each band.
    projection: Option<Vec<f32>>,
}

impl FilterBank {
    pub fn new(settings: Settings, projection: Option<Matrix>) -> Result<Self> {
        let Settings { sample_rate, window, hann, step, preemphasis, bands, low_hz, high_hz, deltas, delta_reach } =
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
        let size = window.next_power_of_two();
        let mel = |hz: f64| (hz / 700.0).ln_1p();
        let spacing = (mel(high_hz) - mel(low_hz)) / (bands + 1) as f64;
        let triangle = |band: usize| {
            let centre = mel(low_hz) + spacing * (band + 1) as f64;
            let weight = |bin: usize| 1.0 - (mel(bin as f64 * sample_rate / size as f64) - centre).abs() / spacing;
            let first_bin = (0..size / 2).find(|&bin| weight(bin) > 1e-9)?;
            let weights = (first_bin..size / 2).map(weight).take_while(|&w| w > 0.0).map(|w| w as f32).collect();
            Some(Band { first_bin, weights })
        };
        let triangles: Vec<_> = (0..bands).filter_map(triangle).collect();
        ensure!(triangles.len() == bands, "bands must be fewer: some of the {bands} fall between the window's bins");
        let pedestal = if hann { 0.5 } else { 0.54 };
        let taper =
            |n: usize| pedestal - (1.0 - pedestal) * (std::f64::consts::TAU * n as f64 / (window - 1) as f64).cos();
        Ok(Self {
            settings,
            window: (0..window).map(|n| taper(n) as f32).collect(),
            fft: RealFftPlanner::new().plan_fft_forward(size),
            bands: triangles,
            projection: projection.map(|matrix| matrix.values().to_vec()),
        })
    }

    fn static_dimension(&self) -> usize {
        self.projection.as_ref().map_or(self.bands.len(), |matrix| matrix.len() / self.bands.len())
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
        let frames = samples.len().checked_sub(self.settings.window).map_or(0, |rest| rest / self.settings.step + 1);
        let mut features = vec![0.0; frames * self.dimension()];
        dispatch!(|simd| {
            self.write_statics(simd, samples, &mut features);
            self.write_deltas(&mut features);
        });
        Ok(features)
    }

    /// Everything after the FFT works on sixteen frames at once.
    #[inline(always)]
    fn write_statics<S: Simd>(&self, simd: S, samples: &[f32], features: &mut [f32]) {
        let mut frames = samples.windows(self.settings.window).step_by(self.settings.step);
        let (mut input, mut spectrum) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        let mut scratch = self.fft.make_scratch_vec();
        let mut powers = zeros(simd, spectrum.len());
        let mut log_mel = zeros(simd, self.bands.len());
        let mut projected = zeros(simd, self.static_dimension());
        for rows in features.chunks_mut(WIDTH * self.dimension()) {
            for (lane, frame) in frames.by_ref().take(WIDTH).enumerate() {
                self.shape(frame, &mut input);
                self.fft.process_with_scratch(&mut input, &mut spectrum, &mut scratch).expect("the plan made these");
                for (power, bin) in powers.iter_mut().zip(&spectrum) {
                    power.block.0[lane] = bin.norm_sqr();
                }
            }
            for (log_mel, band) in log_mel.iter_mut().zip(&self.bands) {
                let mut total = splat(simd, 0.0);
                for (power, &weight) in powers[band.first_bin..].iter().zip(&band.weights) {
                    total = power.mul_add(splat(simd, weight), total);
                }
                *log_mel = total.at_least(MEL_FLOOR).ln();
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

    /// Pre-emphasises within the frame, applies the window and pads with zeros.
    #[inline(always)]
    fn shape(&self, frame: &[f32], input: &mut [f32]) {
        let factor = self.settings.preemphasis;
        let offset = if self.settings.hann { sum(frame, |x| x) / frame.len() as f32 * (1.0 - factor) } else { 0.0 };
        input[0] = (frame[0] * (1.0 - factor) - offset) * self.window[0];
        for (((target, now), before), weight) in
            input[1..].iter_mut().zip(&frame[1..]).zip(frame).zip(&self.window[1..])
        {
            *target = (now - factor * before - offset) * weight;
        }
        input[frame.len()..].fill(0.0);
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
