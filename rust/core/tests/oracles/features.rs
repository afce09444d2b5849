use std::f64::consts::TAU;

use proptest::prelude::*;
use pynoise_core::features::{FilterBank, Settings};

/// The same scattered values from -1 to 1 for the same seed.
pub fn scattered(count: usize, seed: usize) -> Vec<f32> {
    let mut state = seed as u64;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    (0..count).map(|_| next()).collect()
}

/// Each frame's mel powers, by the definition of the Fourier transform.
pub fn mel_powers(settings: Settings, samples: &[f32]) -> Vec<Vec<f64>> {
    let Settings { sample_rate, window, hann, step, preemphasis, bands, low_hz, high_hz, .. } = settings;
    let size = window.next_power_of_two();
    let turns: Vec<_> = (0..size).map(|n| (TAU * n as f64 / size as f64).sin_cos()).collect();
    let mel = |hz: f64| (1.0 + hz / 700.0).ln();
    let spacing = (mel(high_hz) - mel(low_hz)) / (bands + 1) as f64;
    let of_frame = |frame: &[f32]| {
        let mean = if hann { frame.iter().map(|&x| f64::from(x)).sum::<f64>() / window as f64 } else { 0.0 };
        let centred = |n: usize| f64::from(frame[n]) - mean;
        let cosine = |n: usize| (TAU * n as f64 / (window - 1) as f64).cos();
        let taper = |n: usize| if hann { 0.5 - 0.5 * cosine(n) } else { 0.54 - 0.46 * cosine(n) };
        let emphasised = |n: usize| centred(n) - f64::from(preemphasis) * centred(n.saturating_sub(1));
        let shaped: Vec<_> = (0..window).map(|n| emphasised(n) * taper(n)).collect();
        let mut powers = vec![0.0; bands];
        for bin in 0..size / 2 {
            let (mut re, mut im) = (0.0, 0.0);
            for (n, x) in shaped.iter().enumerate() {
                let (sin, cos) = turns[n * bin % size];
                (re, im) = (re + x * cos, im - x * sin);
            }
            let place = (mel(bin as f64 * sample_rate / size as f64) - mel(low_hz)) / spacing;
            for (band, power) in powers.iter_mut().enumerate() {
                *power += (re * re + im * im) * (1.0 - (place - (band + 1) as f64).abs()).max(0.0);
            }
        }
        powers.into_iter().map(|power| power.max(1e-14)).collect()
    };
    samples.windows(window).step_by(step).map(of_frame).collect()
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn the_filter_bank_equals_longhand_for_any_window(
        window in (2..9u32).prop_flat_map(|power| (1usize << power) / 2 + 2..=1 << power),
        step in 1..100usize,
        frames in 1..36usize,
        hann: bool,
        preemphasis in 0f32..1.0,
    ) {
        let bands = window.div_ceil(16);
        let settings = Settings {
            sample_rate: 8000.0, window, hann, step, preemphasis, bands,
            low_hz: 0.0, high_hz: 4000.0, deltas: 0, delta_reach: 1,
        };
        let samples = scattered(window + frames * step - 1, window);
        let found = FilterBank::new(settings, None).unwrap().extract(&samples).unwrap();
        prop_assert_eq!(found.len(), frames * bands);
        for (found, exact) in found.into_iter().zip(mel_powers(settings, &samples).concat()) {
            prop_assert!((f64::from(found) - exact.ln()).abs() < 1e-4, "{found} is not ln {exact}");
        }
    }
}
