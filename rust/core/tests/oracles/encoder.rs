use std::sync::Arc;

use proptest::prelude::*;
use pynoise_core::Matrix;
use pynoise_core::encoder::{Dense, Detail, Encoder, Kernel, Residual, Stream};
use pynoise_core::features::Settings;
use pynoise_core::simd::Isa;

use crate::features::{mel_powers, scattered};

// No size is a multiple of a kernel's tile.
const CHANNELS: usize = 37;
const HIDDEN: usize = 70;
const DIMENSION: usize = 9;
const DETAIL: usize = 5;
const TAPS: usize = 3;
const AHEAD: usize = 1;

struct Layer {
    inputs: usize,
    weight: Vec<i8>,
    scale: Vec<f32>,
    bias: Vec<f32>,
}

impl Layer {
    /// Half of the weights are at a limit that sets how long sums may stay in 16 bits, and so is the first row.
    fn new(inputs: usize, outputs: usize, seed: usize) -> Self {
        let limit = [17.0, 16.0, 127.0, 33.0, 32.0][seed % 5];
        let mut weight: Vec<_> =
            scattered(inputs * outputs, seed).iter().map(|x| ((2.0 * x).clamp(-1.0, 1.0) * limit) as i8).collect();
        weight[..inputs].fill(limit as i8);
        let size = 1.6 * limit * (inputs as f32).sqrt();
        let mut scale: Vec<_> = scattered(outputs, seed + 10).iter().map(|x| (2.0 + x) / size).collect();
        scale[0] /= (inputs as f32).sqrt();
        Self { inputs, weight, scale, bias: scattered(outputs, seed + 20) }
    }

    fn dense(&self) -> Dense {
        Dense::new("layer", &self.weight, self.inputs, &self.scale, &self.bias).unwrap()
    }

    /// The layer on a row that is rounded to 128 levels, whose range includes 0.
    fn apply(&self, row: &[f64]) -> Vec<f64> {
        let (low, high) = row.iter().fold((0f64, 0f64), |(low, high), &x| (low.min(x), high.max(x)));
        let step = (high - low) / 127.0;
        let rounded: Vec<_> = row.iter().map(|x| low + ((x - low) / step).round() * step).collect();
        let output = |(index, weights): (usize, &[i8])| {
            let sum: f64 = weights.iter().zip(&rounded).map(|(&weight, x)| f64::from(weight) * x).sum();
            sum * f64::from(self.scale[index]) + f64::from(self.bias[index])
        };
        self.weight.chunks(self.inputs).enumerate().map(output).collect()
    }
}

fn layers() -> [Layer; 5] {
    let sizes = [(400, HIDDEN), (HIDDEN, CHANNELS), (CHANNELS, HIDDEN), (HIDDEN, CHANNELS), (CHANNELS, 2 * DIMENSION)];
    std::array::from_fn(|index| Layer::new(sizes[index].0, sizes[index].1, index))
}

fn detail_layers() -> [Layer; 2] {
    [5, 6].map(|seed| Layer::new(CHANNELS, DETAIL, seed))
}

fn taps() -> Vec<f32> {
    scattered(TAPS * CHANNELS, 30)
}

fn encoder(isa: Isa, kernel: Kernel) -> Arc<Encoder> {
    let [first, second, up, down, output] = layers().map(|layer| layer.dense());
    let block = Residual::new("block", Matrix::new("taps", &taps(), CHANNELS).unwrap(), AHEAD, [up, down]).unwrap();
    let detail = Detail::new(0, detail_layers().map(|layer| layer.dense())).unwrap();
    Arc::new(Encoder::new([first, second], vec![block], output, Some(detail)).unwrap().on(isa, kernel))
}

fn extract(encoder: Arc<Encoder>, samples: &[f32], rate: usize) -> Vec<f32> {
    Stream::new(encoder, rate).unwrap().finish(samples).unwrap()
}

/// Noise that swells and fades.
fn sound(count: usize) -> Vec<f32> {
    scattered(count, 0).iter().enumerate().map(|(n, x)| x * (2.0 * (n as f32 / 900.0).sin() - 3.0).exp()).collect()
}

fn input_rows(powers: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mean = |rows: &[Vec<f64>]| -> Vec<f64> {
        (0..40).map(|band| rows.iter().map(|row| row[band]).sum::<f64>() / rows.len() as f64).collect()
    };
    let mut means = Vec::new();
    let row = |step: usize| {
        let frame = |k: usize| powers[(4 * step + k).saturating_sub(2).min(powers.len() - 1)].clone();
        let stack: Vec<_> = (0..8).map(frame).collect();
        means.push(mean(&stack));
        let past = &means[step.saturating_sub(63)..];
        let minimum = (0..40).map(|band| past.iter().map(|row| row[band]).fold(f64::MAX, f64::min)).collect();
        let level = mean(past)[4..29].iter().sum::<f64>() / 25.0;
        [stack.concat(), mean(past), minimum].concat().iter().map(|x| (x / level + 1e-6).ln() / 4.0 + 0.5).collect()
    };
    (0..powers.len().div_ceil(4)).map(row).collect()
}

fn longhand(samples: &[f32], rate: usize) -> Vec<f64> {
    let settings = Settings {
        sample_rate: rate as f64,
        window: rate / 40,
        hann: true,
        step: rate / 100,
        preemphasis: 0.0,
        bands: 40,
        low_hz: 60.0,
        high_hz: 7000.0,
        deltas: 0,
        delta_reach: 1,
    };
    let ([first, second, up, down, output], taps, powers) = (layers(), taps(), mel_powers(settings, samples));
    let relu = |row: Vec<f64>| -> Vec<f64> { row.iter().map(|x| x.max(0.0)).collect() };
    let rms_norm = |row: Vec<f64>| -> Vec<f64> {
        let rms = (row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64 + 1e-6).sqrt();
        row.iter().map(|x| x / rms).collect()
    };
    let h: Vec<_> = input_rows(&powers).iter().map(|row| second.apply(&relu(first.apply(row)))).collect();
    let [early, late] = detail_layers();
    let frames_of_step = |step: usize| {
        let term = |tap: usize, channel: usize| {
            let row = (step + AHEAD + tap).checked_sub(TAPS - 1).and_then(|step| h.get(step));
            row.map_or(0.0, |row| row[channel] * f64::from(taps[tap * CHANNELS + channel]))
        };
        let convolved = (0..CHANNELS).map(|channel| (0..TAPS).map(|tap| term(tap, channel)).sum()).collect();
        let change = down.apply(&relu(up.apply(&rms_norm(convolved))));
        let last = rms_norm(h[step].iter().zip(change).map(|(h, change)| h + change).collect());
        let early = early.apply(&rms_norm(h[step].clone()));
        let detail: Vec<_> = early.iter().zip(late.apply(&last)).map(|(early, late)| early + late).collect();
        output.apply(&last).chunks(DIMENSION).flat_map(|frame| [frame, &detail].concat()).collect::<Vec<_>>()
    };
    (0..h.len()).flat_map(frames_of_step).take(powers.len().div_ceil(2) * (DIMENSION + DETAIL)).collect()
}

/// Most values match closely. For the others, some activation lay at the very edge between two codes.
#[test]
fn the_encoder_equals_longhand_on_every_path() {
    for (rate, count) in [(16000, 20_100), (8000, 24_000)] {
        let samples = sound(count);
        let exact = longhand(&samples, rate);
        for isa in Isa::available() {
            for kernel in Kernel::available(isa) {
                let found = extract(encoder(isa, kernel), &samples, rate);
                assert_eq!(found.len(), exact.len());
                let mut errors: Vec<_> = found.iter().zip(&exact).map(|(&a, b)| (f64::from(a) - b).abs()).collect();
                errors.sort_by(f64::total_cmp);
                let (usual, worst) = (errors[errors.len() * 3 / 4], errors[errors.len() - 1]);
                assert!(usual < 1e-5 && worst < 0.05, "{kernel:?} at {rate} Hz: {usual}, {worst}");
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn neither_the_chunks_nor_the_kernel_change_a_bit(sizes in prop::collection::vec(0..3000usize, 1..8)) {
        let samples = sound(sizes.iter().sum());
        for isa in Isa::available() {
            let kernels = Kernel::available(isa);
            let whole = extract(encoder(isa, kernels[0]), &samples, 8000);
            for kernel in kernels {
                let mut stream = Stream::new(encoder(isa, kernel), 8000).unwrap();
                let (mut found, mut rest) = (Vec::new(), &samples[..]);
                for &size in &sizes {
                    found.extend(stream.feed(rest.split_off(..size).unwrap()).unwrap());
                }
                found.extend(stream.finish(&[]).unwrap());
                prop_assert_eq!(&found, &whole, "{:?}", kernel);
            }
        }
    }
}
