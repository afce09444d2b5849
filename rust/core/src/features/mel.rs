//! Samples to mel powers, sixteen frames at a time.

use super::{Settings, Spectrum};
use crate::simd::{Block, Simd, splat};

/// Keeps digital silence finite. It lies far below the rounding noise of 16-bit audio.
const MEL_FLOOR: f32 = 1e-14;

/// Triangular filters on the spectrum. What a filter has above half the sample rate stays empty.
pub struct MelPowers {
    pub spectrum: Spectrum,
    /// For each band, the place of each of its bins in the spectrum, and that bin's weight.
    bands: Vec<Vec<(usize, f32)>>,
}

impl MelPowers {
    pub fn new(settings: Settings) -> Self {
        let Settings { sample_rate, window, hann, step, preemphasis, bands, low_hz, high_hz, .. } = settings;
        let spectrum = Spectrum::new(window, hann, step, preemphasis);
        let mel = |hz: f64| (hz / 700.0).ln_1p();
        let bins: Vec<_> = spectrum.bins(sample_rate).map(|(place, hz)| (place, mel(hz))).collect();
        let spacing = (mel(high_hz) - mel(low_hz)) / (bands + 1) as f64;
        let triangle = |band: usize| {
            let centre = mel(low_hz) + spacing * (band + 1) as f64;
            let weights = bins.iter().map(|&(place, mel)| (place, (1.0 - (mel - centre).abs() / spacing) as f32));
            weights.filter(|&(_, weight)| weight > 1e-9).collect()
        };
        Self { spectrum, bands: (0..bands).map(triangle).collect() }
    }

    /// Whether some band holds no bin of the FFT.
    pub fn has_empty_band(&self) -> bool {
        self.bands.iter().any(Vec::is_empty)
    }

    /// Writes a block for each band, whose lanes are the first sixteen frames of `samples`, padded with zeros.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, samples: &[f32], scratch: &mut [Block], powers: &mut [Block]) {
        self.spectrum.write(simd, samples, scratch);
        for (power, band) in powers.iter_mut().zip(&self.bands) {
            let mut total = splat(simd, 0.0);
            for &(place, weight) in band {
                total = scratch[place].lanes(simd).mul_add(splat(simd, weight), total);
            }
            *power = total.at_least(MEL_FLOOR).block;
        }
    }
}
