//! Whether a sound is like a voice. Mel features smooth the pitch away, so this reads the samples.

use std::f32::consts::{PI, TAU};
use std::ops::Range;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use crate::error::ensure_finite;
use crate::simd::{Lanes, Simd, WIDTH, dot, splat, transform, zeros};
use crate::{Result, dispatch, ensure};

const WINDOW_SECONDS: f32 = 0.05;
/// The harmonics that stand clearest of noise.
const BAND_HZ: Range<f32> = 80.0..2000.0;
/// Pitches from 70 to 444 Hz, as periods in samples of 8 kHz.
const PERIODS: Range<usize> = 18..115;
/// The width over which the spectrum is smoothed, to tell its envelope from its harmonics.
const ENVELOPE_HZ: f32 = 250.0;
/// Steadiness compares windows this many steps apart, and the level is averaged over as many.
const REACH: usize = 3;

/// One window's measures. Windows overlap by half.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    /// The highest autocorrelation at a voice's period, from about 0 to 1.
    pub periodicity: f32,
    /// The cosine between autocorrelations 75 ms apart. Notes hold their pitch, and speech glides.
    pub steadiness: f32,
    /// In dB, from an arbitrary zero.
    pub level: f32,
}

pub struct Voicing {
    window: Vec<f32>,
    fft: Arc<dyn RealToComplex<f32>>,
    bins: Range<usize>,
    envelope_reach: usize,
    /// Fades the band out towards its top.
    taper: Vec<f32>,
    /// Takes the band's magnitudes to the autocorrelation at each period.
    cosines: Vec<f32>,
}

impl Voicing {
    pub fn new(sample_rate: f32) -> Result<Self> {
        ensure!((1e3..=1e6).contains(&sample_rate), "sample_rate must be from 1,000 to 1,000,000");
        let length = (WINDOW_SECONDS * sample_rate) as usize;
        let size = (length * 5 / 4).next_power_of_two();
        let bin = |hz: f32| ((hz * size as f32 / sample_rate) as usize).min(size / 2);
        let bins = bin(BAND_HZ.start)..bin(BAND_HZ.end);
        let cosine = |period: usize, bin: usize| (TAU * (bin * period) as f32 * sample_rate / 8e3 / size as f32).cos();
        Ok(Self {
            window: (0..length).map(|n| (PI * n as f32 / length as f32).sin().powi(2)).collect(),
            fft: RealFftPlanner::new().plan_fft_forward(size),
            envelope_reach: bin(ENVELOPE_HZ / 2.0),
            taper: bins.clone().map(|bin| (PI / 2.0 * bin as f32 / bins.end as f32).cos()).collect(),
            cosines: PERIODS.flat_map(|period| bins.clone().map(move |bin| cosine(period, bin))).collect(),
            bins,
        })
    }

    /// At least one moment, spread evenly over `samples`.
    pub fn measure(&self, samples: &[f32]) -> Result<Vec<Moment>> {
        ensure_finite("samples", samples)?;
        let count = samples.len().div_ceil(self.window.len() / 2).max(1);
        let mut moments = vec![Moment::default(); count];
        let powers = dispatch!(|simd| {
            let magnitudes = self.magnitudes(simd, samples, count);
            self.correlate(simd, &magnitudes, &mut moments)
        });
        for (t, moment) in moments.iter_mut().enumerate() {
            let near = &powers[t.saturating_sub(REACH / 2)..count.min(t + REACH / 2 + 1)];
            moment.level = 10.0 * (near.iter().sum::<f32>() / near.len() as f32).max(1e-20).log10();
        }
        Ok(moments)
    }

    /// The band's spectrum for each sixteen windows.
    #[inline(always)]
    fn magnitudes<S: Simd>(&self, simd: S, samples: &[f32], count: usize) -> Vec<Lanes<S>> {
        let (mut input, mut spectrum) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        let mut scratch = self.fft.make_scratch_vec();
        let mut magnitudes = zeros(simd, count.div_ceil(WIDTH) * self.bins.len());
        let (step, last_start) = (self.window.len() / 2, samples.len().saturating_sub(self.window.len()));
        for t in 0..count {
            input.fill(0.0);
            let start = (t * step).saturating_sub(step / 2).min(last_start);
            for ((target, sample), weight) in input.iter_mut().zip(&samples[start..]).zip(&self.window) {
                *target = sample * weight;
            }
            self.fft.process_with_scratch(&mut input, &mut spectrum, &mut scratch).expect("the plan made these");
            for (lanes, bin) in magnitudes[t / WIDTH * self.bins.len()..].iter_mut().zip(&spectrum[self.bins.clone()]) {
                lanes.block.0[t % WIDTH] = bin.norm_sqr();
            }
        }
        for lanes in &mut magnitudes {
            *lanes = lanes.sqrt();
        }
        magnitudes
    }

    /// Fills in periodicity and steadiness, and returns each window's power.
    #[inline(always)]
    fn correlate<S: Simd>(&self, simd: S, magnitudes: &[Lanes<S>], moments: &mut [Moment]) -> Vec<f32> {
        let (width, count) = (self.bins.len(), moments.len());
        let mut usual = vec![0.0; width];
        for group in magnitudes.chunks_exact(width) {
            for (usual, lanes) in usual.iter_mut().zip(group) {
                *usual += lanes.sum() / count as f32;
            }
        }
        let gains = self.whitening(&usual);
        let (mut whitened, mut correlations) = (zeros(simd, width), zeros(simd, PERIODS.len()));
        let (mut powers, mut shapes) = (Vec::new(), Vec::new());
        for (group, moments) in magnitudes.chunks_exact(width).zip(moments.chunks_mut(WIDTH)) {
            let mut total = splat(simd, 1e-10);
            for ((whitened, &magnitude), &gain) in whitened.iter_mut().zip(group).zip(&gains) {
                *whitened = magnitude * gain;
                total += *whitened;
            }
            transform(simd, &self.cosines, &whitened, &mut correlations);
            let length = dot(simd, &correlations, &correlations).at_least(1e-20).sqrt();
            let mut peak = splat(simd, 0.0);
            for &correlation in &correlations {
                peak = peak.max(correlation);
                shapes.push(correlation / length);
            }
            for (moment, periodicity) in moments.iter_mut().zip((peak / total).block.0) {
                moment.periodicity = periodicity;
            }
            powers.extend(dot(simd, group, group).block.0);
        }
        let shape =
            |t: usize| shapes[t / WIDTH * PERIODS.len()..][..PERIODS.len()].iter().map(move |s| s.block.0[t % WIDTH]);
        for t in REACH..count {
            moments[t - REACH / 2].steadiness = shape(t - REACH).zip(shape(t)).map(|(a, b)| a * b).sum();
        }
        powers
    }

    /// Gains that flatten the usual spectrum's envelope and its peaks, so that a hum is no voice.
    fn whitening(&self, usual: &[f32]) -> Vec<f32> {
        let gain = |(bin, taper): (usize, &f32)| {
            let near = &usual[bin.saturating_sub(self.envelope_reach)..usual.len().min(bin + self.envelope_reach + 1)];
            taper / usual[bin].max(near.iter().sum::<f32>() / near.len() as f32).max(1e-20)
        };
        self.taper.iter().enumerate().map(gain).collect()
    }
}
