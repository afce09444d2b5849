//! The kernels at the size of a digit recogniser, on three seconds of 8 kHz audio.

use std::f32::consts::PI;
use std::hint::black_box;
use std::sync::Arc;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pynoise_core::Matrix;
use pynoise_core::compensation::{Cepstra, Environment, NoiseLevel, Vts, pmc};
use pynoise_core::features::{FilterBank, Settings};
use pynoise_core::gmm::{Mixtures, ScoreOptions, score};
use pynoise_core::search::{Graph, WordArc, WordHmms, forward_backward, viterbi};
use pynoise_core::simd::Isa;

const FRAMES: usize = 300;
const BANDS: usize = 23;
const CEPSTRA: usize = 15;
const DIMENSION: usize = 3 * CEPSTRA;
const WORDS: usize = 11;
const STATES_A_WORD: usize = 10;
const STATES: usize = WORDS * STATES_A_WORD;
const GAUSSIANS_A_STATE: usize = 8;
const GAUSSIANS: usize = STATES * GAUSSIANS_A_STATE;

/// The same scattered values at every run.
fn scattered(count: usize, low: f32, high: f32) -> Vec<f32> {
    let mut state = count as u32;
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state as f32 / u32::MAX as f32
    };
    (0..count).map(|_| low + (high - low) * next()).collect()
}

fn matrix(values: &[f32], columns: usize) -> Matrix<'_> {
    Matrix::new("values", values, columns).unwrap()
}

fn cosine_transform() -> Vec<f32> {
    let cosine = |row: usize, band: usize| (PI * row as f32 * (band as f32 + 0.5) / BANDS as f32).cos();
    (0..CEPSTRA * BANDS).map(|index| (2.0 / BANDS as f32).sqrt() * cosine(index / BANDS, index % BANDS)).collect()
}

fn model() -> Mixtures {
    let (means, variances) = (scattered(GAUSSIANS * DIMENSION, -2.0, 2.0), scattered(GAUSSIANS * DIMENSION, 0.5, 2.0));
    let weights = vec![1.0 / GAUSSIANS_A_STATE as f32; GAUSSIANS];
    let states: Vec<_> = (0..GAUSSIANS).map(|gaussian| gaussian / GAUSSIANS_A_STATE).collect();
    Mixtures::new(matrix(&means, DIMENSION), matrix(&variances, DIMENSION), &weights, &states).unwrap()
}

/// Arcs `(source, target, word)` from node 0 to `last`.
fn graph(arcs: impl Iterator<Item = (usize, usize, usize)>, last: usize) -> Graph {
    let hmms = WordHmms::new(&[STATES_A_WORD; WORDS], matrix(&[0.6, 0.4, 0.0].repeat(STATES), 3)).unwrap();
    let arcs = arcs.map(|(source, target, word)| WordArc { source, target, word: Some(word), weight: 0.0, model: 0 });
    Graph::new(Arc::new(hmms), arcs.collect(), vec![(0, 0.0)], vec![(last, 0.0)]).unwrap()
}

fn features(criterion: &mut Criterion) {
    let settings = Settings {
        sample_rate: 8000.0,
        window: 200,
        hann: false,
        step: 80,
        preemphasis: 0.97,
        bands: BANDS,
        low_hz: 64.0,
        high_hz: 4000.0,
        deltas: 2,
        delta_reach: 2,
    };
    let bank = FilterBank::new(settings, Some(matrix(&cosine_transform(), BANDS))).unwrap();
    let samples = scattered(FRAMES * settings.step, -0.1, 0.1);
    criterion.bench_function("features", |bencher| bencher.iter(|| bank.extract(black_box(&samples)).unwrap()));
}

fn scoring(criterion: &mut Criterion) {
    let (model, features) = (model(), scattered(FRAMES * DIMENSION, -2.0, 2.0));
    let mut group = criterion.benchmark_group("scoring");
    // An element is one operation of the equivalent matrix product.
    group.throughput(Throughput::Elements((2 * FRAMES * (2 * DIMENSION + 1) * GAUSSIANS) as u64));
    for isa in Isa::available() {
        let options = || ScoreOptions { isa, ..Default::default() };
        group.bench_function(isa.name(), |bencher| {
            bencher.iter(|| score(&[&model], matrix(black_box(&features), DIMENSION), options()).unwrap())
        });
    }
    group.finish();
}

fn search(criterion: &mut Criterion) {
    let values = scattered(FRAMES * STATES, -80.0, -60.0);
    let scores = matrix(&values, STATES);
    let word_loop = graph((0..WORDS).map(|word| (0, 0, word)), 0);
    criterion.bench_function("viterbi", |bencher| {
        bencher.iter(|| viterbi(&word_loop, black_box(scores), f32::INFINITY).unwrap().unwrap())
    });
    let transcript = graph((0..6).map(|word| (word, word + 1, word)), 6);
    criterion.bench_function("forward-backward", |bencher| {
        bencher.iter(|| forward_backward(&transcript, black_box(scores), f32::INFINITY).unwrap().unwrap())
    });
}

fn compensation(criterion: &mut Criterion) {
    let model = model();
    let cepstra = Arc::new(Cepstra::new(matrix(&cosine_transform(), BANDS)).unwrap());
    let environment = Environment {
        noise_mean: scattered(CEPSTRA, -2.0, 2.0),
        noise_variance: scattered(DIMENSION, 0.2, 1.0),
        channel: vec![0.0; CEPSTRA],
    };
    let levels = [NoiseLevel { decibels: 0.0, weight: 1.0 }];
    criterion.bench_function("pmc", |bencher| {
        bencher.iter(|| pmc(black_box(&model), &cepstra, &environment, &levels, 1).unwrap())
    });
    let vts = Vts::new(cepstra, 2.5).unwrap();
    criterion
        .bench_function("vts", |bencher| bencher.iter(|| vts.compensate(black_box(&model), &environment, 1).unwrap()));
}

criterion_group!(kernels, features, scoring, search, compensation);
criterion_main!(kernels);
