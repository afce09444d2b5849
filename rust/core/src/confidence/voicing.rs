//! Whether a sound is like a voice. Mel features smooth the pitch away, so this reads the samples.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::Range;

use crate::error::ensure_finite;
use crate::features::Spectrum;
use crate::simd::{Block, Simd, WIDTH, dot, transform, zeros};
use crate::{Result, dispatch, ensure};

/// Windows last twice as long.
pub(super) const STEP_SECONDS: f64 = 0.025;
/// The harmonics that stand clearest of noise.
const BAND_HZ: Range<f64> = 80.0..2000.0;
/// In eighths of a millisecond: pitches from 70 to 444 Hz.
const PERIODS: Range<usize> = 18..115;
const ENVELOPE_HZ: f64 = 250.0;
/// Steadiness compares windows this many steps apart.
const REACH: usize = 3;

pub struct VoicingMeter {
    spectrum: Spectrum,
    /// Each bin of the band: its place in the spectrum, and a weight that falls to zero at the band's top.
    bins: Vec<(usize, f32)>,
    /// The bins to each side over which the envelope is an average.
    envelope: usize,
    /// A row for each period, and a column for each bin.
    cosines: Vec<f32>,
}

impl VoicingMeter {
    pub fn new(sample_rate: f64) -> Result<Self> {
        ensure!((1e3..=1e6).contains(&sample_rate), "sample_rate must be from 1000 to 1000000 Hz");
        let step = (STEP_SECONDS * sample_rate).round() as usize;
        let spectrum = Spectrum::new(2 * step, true, step, 0.0);
        let band: Vec<_> = spectrum.bins(sample_rate).filter(|(_, hz)| BAND_HZ.contains(hz)).collect();
        let row = |period| band.iter().map(move |(_, hz)| (TAU * hz * period as f64 / 8000.0).cos() as f32);
        Ok(Self {
            bins: band.iter().map(|&(place, hz)| (place, (FRAC_PI_2 * hz / BAND_HZ.end).cos() as f32)).collect(),
            envelope: (ENVELOPE_HZ / 2.0 / (band[1].1 - band[0].1)) as usize,
            cosines: PERIODS.flat_map(row).collect(),
            spectrum,
        })
    }

    /// For each step, the highest autocorrelation, and the cosine between the autocorrelations to each side.
    pub fn measure(&self, samples: &[f32]) -> Result<Vec<[f32; 2]>> {
        ensure_finite("samples", samples)?;
        let step = self.spectrum.step();
        let centred = [&vec![0.0; step / 2], samples].concat();
        let mut rows = vec![[0.0; 2]; centred.len() / step + 1];
        let mut shapes = vec![[0.0; PERIODS.end - PERIODS.start]; rows.len()];
        dispatch!(|simd| {
            let magnitudes = self.magnitudes(simd, &centred, rows.len());
            let gains = self.whitening(simd, &magnitudes, rows.len());
            let (mut whitened, mut correlations) = (zeros(simd, gains.len()), zeros(simd, PERIODS.len()));
            let tiles = rows.chunks_mut(WIDTH).zip(shapes.chunks_mut(WIDTH));
            for (magnitudes, (rows, shapes)) in magnitudes.chunks(gains.len()).zip(tiles) {
                let mut total = Block::filled(1e-10).lanes(simd);
                for bin in 0..gains.len() {
                    whitened[bin] = magnitudes[bin].lanes(simd) * gains[bin];
                    total += whitened[bin];
                }
                transform(simd, &self.cosines, &whitened, &mut correlations);
                let (norm, mut peak) = (dot(simd, &correlations, &correlations).sqrt() + 1e-10, correlations[0]);
                for (period, &correlation) in correlations.iter().enumerate() {
                    peak = peak.max(correlation);
                    for (shape, value) in shapes.iter_mut().zip((correlation / norm).block.0) {
                        shape[period] = value;
                    }
                }
                for (row, periodicity) in rows.iter_mut().zip((peak / total).block.0) {
                    row[0] = periodicity;
                }
            }
        });
        for (row, span) in rows.iter_mut().skip(REACH - REACH / 2).zip(shapes.windows(REACH + 1)) {
            row[1] = span[0].iter().zip(&span[REACH]).map(|(early, late)| early * late).sum();
        }
        Ok(rows)
    }

    /// For each sixteen frames, a block for each bin.
    #[inline(always)]
    fn magnitudes<S: Simd>(&self, simd: S, samples: &[f32], frames: usize) -> Vec<Block> {
        let (mut powers, mut magnitudes) = (self.spectrum.scratch(), Vec::new());
        for first in (0..frames).step_by(WIDTH) {
            self.spectrum.write(simd, &samples[first * self.spectrum.step()..], &mut powers);
            for &(place, _) in &self.bins {
                magnitudes.push(powers[place].lanes(simd).sqrt().block);
            }
        }
        magnitudes
    }

    /// For each bin, a gain that flattens the usual spectrum's envelope and its peaks, so that a hum is no voice.
    #[inline(always)]
    fn whitening<S: Simd>(&self, simd: S, magnitudes: &[Block], frames: usize) -> Vec<f32> {
        let mut usual = vec![0.0; self.bins.len()];
        for tile in magnitudes.chunks(usual.len()) {
            for (mean, block) in usual.iter_mut().zip(tile) {
                *mean += block.lanes(simd).sum() / frames as f32;
            }
        }
        let gain = |bin: usize| {
            let near = &usual[bin.saturating_sub(self.envelope)..usual.len().min(bin + self.envelope + 1)];
            self.bins[bin].1 / (usual[bin].max(near.iter().sum::<f32>() / near.len() as f32) + 1e-20)
        };
        (0..usual.len()).map(gain).collect()
    }
}
