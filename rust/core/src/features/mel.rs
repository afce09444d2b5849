//! Samples to mel powers, sixteen frames at a time.

use super::Settings;
use super::fft::Fft;
use crate::simd::{Block, Simd, WIDTH, splat, transpose};

/// Keeps digital silence finite. It lies far below the rounding noise of 16-bit audio.
const MEL_FLOOR: f32 = 1e-14;

/// The window, the FFT and the triangular filters. What a filter has above half the sample rate stays empty.
pub struct MelPowers {
    settings: Settings,
    window: Vec<f32>,
    fft: Fft,
    /// For each band, the place of each of its bins in the FFT's result, and that bin's weight.
    bands: Vec<Vec<(usize, f32)>>,
}

impl MelPowers {
    pub fn new(settings: Settings) -> Self {
        let Settings { sample_rate, window, hann, bands, low_hz, high_hz, .. } = settings;
        let fft = Fft::new(window.next_power_of_two());
        let mel = |hz: f64| (hz / 700.0).ln_1p();
        let bins: Vec<_> = (0..fft.size() / 2).map(|bin| mel(bin as f64 * sample_rate / fft.size() as f64)).collect();
        let spacing = (mel(high_hz) - mel(low_hz)) / (bands + 1) as f64;
        let triangle = |band: usize| {
            let centre = mel(low_hz) + spacing * (band + 1) as f64;
            let weights = bins.iter().map(|mel| 1.0 - (mel - centre).abs() / spacing).enumerate();
            weights.filter(|&(_, weight)| weight > 1e-9).map(|(bin, weight)| (fft.place(bin), weight as f32)).collect()
        };
        let pedestal = if hann { 0.5 } else { 0.54 };
        let taper =
            |n: usize| pedestal - (1.0 - pedestal) * (std::f64::consts::TAU * n as f64 / (window - 1) as f64).cos();
        let bands = (0..bands).map(triangle).collect();
        Self { settings, window: (0..window).map(|n| taper(n) as f32).collect(), fft, bands }
    }

    /// Whether some band holds no bin of the FFT.
    pub fn has_empty_band(&self) -> bool {
        self.bands.iter().any(Vec::is_empty)
    }

    /// The samples from one frame to the next.
    pub fn step(&self) -> usize {
        self.settings.step
    }

    /// The number of whole windows in so many samples.
    pub fn frames(&self, samples: usize) -> usize {
        samples.checked_sub(self.window.len()).map_or(0, |rest| rest / self.step() + 1)
    }

    /// Working memory for [`Self::write`].
    pub fn scratch(&self) -> Vec<Block> {
        vec![Block::default(); self.fft.size().max(WIDTH)]
    }

    /// Writes a block for each band, whose lanes are the first sixteen frames of `samples`, padded with zeros.
    #[inline(always)]
    pub fn write<S: Simd>(&self, simd: S, samples: &[f32], scratch: &mut [Block], powers: &mut [Block]) {
        let tiles = &mut scratch.as_chunks_mut::<WIDTH>().0[..self.window.len().div_ceil(WIDTH)];
        for (index, tile) in tiles.iter_mut().enumerate() {
            for (frame, block) in tile.iter_mut().enumerate() {
                *block = Block::padded(samples.get(frame * self.step() + index * WIDTH..).unwrap_or_default());
            }
            transpose(simd, tile);
        }
        let spectrum = &mut scratch[..self.fft.size()];
        let (frames, padding) = spectrum.split_at_mut(self.window.len());
        self.shape(simd, frames);
        padding.fill(Block::default());
        self.fft.powers(simd, spectrum);
        for (power, band) in powers.iter_mut().zip(&self.bands) {
            let mut total = splat(simd, 0.0);
            for &(place, weight) in band {
                total = spectrum[place].lanes(simd).mul_add(splat(simd, weight), total);
            }
            *power = total.at_least(MEL_FLOOR).block;
        }
    }

    /// Pre-emphasises within each frame, takes out its mean if the window is Hann's, and applies the window.
    #[inline(always)]
    fn shape<S: Simd>(&self, simd: S, frames: &mut [Block]) {
        let factor = self.settings.preemphasis;
        let mut offset = splat(simd, 0.0);
        if self.settings.hann {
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
