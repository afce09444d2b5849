use proptest::collection::vec;
use proptest::prelude::*;
use pynoise_core::Matrix;
use pynoise_core::gmm::{Mixtures, Occupation, ScoreOptions, Statistics, score};
use pynoise_core::simd::{Isa, is_possible};

use crate::log_sum_exp;

#[derive(Debug)]
struct Case {
    dimension: usize,
    states: Vec<usize>,
    means: Vec<f32>,
    variances: Vec<f32>,
    weights: Vec<f32>,
    features: Vec<f32>,
}

impl Case {
    fn matrix<'a>(&self, values: &'a [f32]) -> Matrix<'a> {
        Matrix::new("values", values, self.dimension).unwrap()
    }

    fn model(&self) -> Mixtures {
        Mixtures::new(self.matrix(&self.means), self.matrix(&self.variances), &self.weights, &self.states).unwrap()
    }

    fn log_density(&self, gaussian: usize, frame: &[f32]) -> f64 {
        let terms = frame.iter().enumerate().map(|(d, &x)| {
            let at = gaussian * self.dimension + d;
            let (mean, variance) = (f64::from(self.means[at]), f64::from(self.variances[at]));
            (f64::from(x) - mean).powi(2) / variance + (std::f64::consts::TAU * variance).ln()
        });
        f64::from(self.weights[gaussian]).ln() - terms.sum::<f64>() / 2.0
    }

    fn log_likelihood(&self, state: usize, frame: &[f32]) -> f64 {
        log_sum_exp((0..self.states.len()).filter(|&g| self.states[g] == state).map(|g| self.log_density(g, frame)))
    }
}

fn cases() -> impl Strategy<Value = Case> {
    (1..48usize, vec(1..22usize, 1..6), 0..150usize, any::<bool>()).prop_flat_map(|(dimension, sizes, frames, tied)| {
        let states: Vec<_> = sizes.iter().enumerate().flat_map(|(state, &size)| vec![state; size]).collect();
        let values = states.len() * dimension;
        (
            vec(-5f32..5.0, values),
            vec(0.01f32..9.0, if tied { dimension } else { values }),
            vec(0.01f32..1.0, states.len()),
            vec(-6f32..6.0, frames * dimension),
        )
            .prop_map(move |(means, variances, weights, features)| Case {
                dimension,
                states: states.clone(),
                means,
                variances: variances.repeat(values / variances.len()),
                weights,
                features,
            })
    })
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn every_path_equals_a_longhand_sum(case in cases()) {
        let (model, features) = (case.model(), case.matrix(&case.features));
        for isa in Isa::available() {
            let scores = score(&[&model, &model], features, ScoreOptions { isa, ..Default::default() }).unwrap();
            prop_assert_eq!(scores.len(), features.len() * 2 * model.state_count());
            for (frame, row) in features.rows().zip(scores.chunks(2 * model.state_count())) {
                for (column, &found) in row.iter().enumerate() {
                    let exact = case.log_likelihood(column % model.state_count(), frame);
                    prop_assert!((f64::from(found) - exact).abs() < 2e-5 * exact.abs().max(1.0), "{}: {found} != {exact}", isa.name());
                }
            }
        }
    }

    #[test]
    fn threads_and_masks_change_no_score(case in cases(), mask in any::<u8>()) {
        let (model, features) = (case.model(), case.matrix(&case.features));
        let wanted: Vec<_> = (0..model.state_count()).map(|state| mask >> state & 1 == 1).collect();
        let all = score(&[&model], features, ScoreOptions::default()).unwrap();
        let some = score(&[&model], features, ScoreOptions { wanted: Some(&wanted), jobs: 3, ..Default::default() }).unwrap();
        for ((all, some), &wanted) in all.into_iter().zip(some).zip(wanted.iter().cycle()) {
            let right = if wanted { all == some } else { !is_possible(some) };
            prop_assert!(right);
        }
    }

    #[test]
    fn statistics_equal_longhand_posteriors(case in cases()) {
        let (model, features) = (case.model(), case.matrix(&case.features));
        let state_at = |frame: usize| frame % model.state_count();
        let occupations: Vec<_> = (0..features.len()).map(|frame| Occupation { frame, state: state_at(frame), probability: 0.5 }).collect();
        let mut statistics = Statistics::new(&model);
        statistics.add(&model, features, &occupations).unwrap();
        let total: f64 = statistics.visited().map(|(_, moments)| moments.occupancy).sum();
        prop_assert!((total - features.len() as f64 / 2.0).abs() < 0.1);
        for (gaussian, moments) in statistics.visited() {
            let (state, mean) = (case.states[gaussian], case.means[gaussian * case.dimension]);
            let (mut residual, mut squared) = (0.0, 0.0);
            for (_, frame) in features.rows().enumerate().filter(|(t, _)| state_at(*t) == state) {
                let share = 0.5 * (case.log_density(gaussian, frame) - case.log_likelihood(state, frame)).exp();
                residual += share * f64::from(frame[0] - mean);
                squared += share * f64::from(frame[0] - mean).powi(2);
            }
            let found = moments.residuals(0, mean);
            prop_assert!((found.0 - residual).abs() < 0.02 && (found.1 - squared).abs() < 0.1, "{found:?} != {residual}, {squared}");
        }
    }
}
