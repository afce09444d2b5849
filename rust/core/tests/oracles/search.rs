use std::sync::Arc;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use pynoise_core::Matrix;
use pynoise_core::search::{
    EndpointRule, Graph, OnlineDecoder, WordArc, WordHmms, alternatives, forward_backward, viterbi,
};

use crate::log_sum_exp;

const NODES: usize = 4;
const MODELS: usize = 2;

#[derive(Debug)]
struct Case {
    state_counts: Vec<usize>,
    /// The tied state at each place of each pronunciation, and each word's number of pronunciations.
    tied: Vec<usize>,
    variants: Vec<usize>,
    transitions: Vec<f32>,
    arcs: Vec<WordArc>,
    starts: Vec<(usize, f32)>,
    finals: Vec<(usize, f32)>,
    scores: Vec<f32>,
}

/// A whole path: its score, its arcs, and each frame's column and move.
#[derive(Clone, Default)]
struct Walk {
    score: f64,
    arcs: Vec<usize>,
    frames: Vec<(usize, usize)>,
}

impl Case {
    fn states(&self) -> usize {
        self.state_counts.iter().sum()
    }

    fn scores(&self) -> Matrix<'_> {
        Matrix::new("scores", &self.scores, MODELS * self.states()).unwrap()
    }

    fn graph(&self) -> Graph {
        let hmms = WordHmms::tied(
            &self.state_counts,
            Matrix::new("transitions", &self.transitions, 3).unwrap(),
            &self.tied,
            &self.variants,
        );
        Graph::new(Arc::new(hmms.unwrap()), self.arcs.clone(), self.starts.clone(), self.finals.clone()).unwrap()
    }

    /// Every path that goes round no cycle of empty arcs.
    fn walks(&self) -> Vec<Walk> {
        let mut walks = Vec::new();
        for &(node, weight) in &self.starts {
            self.leave(node, 1 << node, &Walk { score: weight.into(), ..Walk::default() }, &mut walks);
        }
        walks
    }

    fn leave(&self, node: usize, visited: u8, walk: &Walk, walks: &mut Vec<Walk>) {
        if walk.frames.len() == self.scores().len() {
            let endings = self.finals.iter().filter(|end| end.0 == node);
            walks.extend(endings.map(|end| Walk { score: walk.score + f64::from(end.1), ..walk.clone() }));
        }
        for (index, arc) in self.arcs.iter().enumerate().filter(|(_, arc)| arc.source == node) {
            let mut walk = Walk { score: walk.score + f64::from(arc.weight), ..walk.clone() };
            walk.arcs.push(index);
            match arc.word {
                Some(word) => {
                    let first: usize = self.variants[..word].iter().sum();
                    (first..first + self.variants[word]).for_each(|way| self.emit(arc, way, 0, &walk, walks));
                }
                None if visited >> arc.target & 1 == 0 => {
                    self.leave(arc.target, visited | 1 << arc.target, &walk, walks)
                }
                None => {}
            }
        }
    }

    fn emit(&self, arc: &WordArc, word: usize, place: usize, walk: &Walk, walks: &mut Vec<Walk>) {
        let frames_left = self.scores().len() - walk.frames.len();
        if 2 * frames_left < self.state_counts[word] - place {
            return;
        }
        let state = self.tied[self.state_counts[..word].iter().sum::<usize>() + place];
        let column = arc.model * self.states() + state;
        for k in 0..3 {
            let mut next = walk.clone();
            next.score += f64::from(self.scores().row(walk.frames.len())[column])
                + f64::from(self.transitions[3 * state + k]).ln();
            next.frames.push((column, k));
            match (place + k).cmp(&self.state_counts[word]) {
                std::cmp::Ordering::Less => self.emit(arc, word, place + k, &next, walks),
                std::cmp::Ordering::Equal => self.leave(arc.target, 1 << arc.target, &next, walks),
                std::cmp::Ordering::Greater => {}
            }
        }
    }
}

fn cases(sizes: std::ops::Range<usize>, frames: std::ops::Range<usize>) -> impl Strategy<Value = Case> {
    (vec(sizes, 1..4), frames).prop_flat_map(|(state_counts, frames)| {
        let states: usize = state_counts.iter().sum();
        let arc = (0..NODES, 0..NODES, option::weighted(0.7, 0..state_counts.len()), -3f32..0.0, 0..MODELS)
            .prop_map(|(source, target, word, weight, model)| WordArc { source, target, word, weight, model });
        let ends = || vec((0..NODES, -2f32..0.0), 1..3);
        (vec(0.05f32..1.0, 3 * states), vec(arc, 1..8), ends(), ends(), vec(-9f32..0.0, frames * MODELS * states))
            .prop_map(move |(transitions, arcs, starts, finals, scores)| Case {
                state_counts: state_counts.clone(),
                tied: (0..states).collect(),
                variants: vec![1; state_counts.len()],
                transitions,
                arcs,
                starts,
                finals,
                scores,
            })
    })
}

/// Small words, and words that span two vectors.
fn small_and_long() -> impl Strategy<Value = Case> {
    prop_oneof![cases(1..4, 0..5), cases(15..20, 8..12)]
}

/// The same, with states that are shared, and a first word that may have two pronunciations.
fn tied() -> impl Strategy<Value = Case> {
    (small_and_long(), vec(0usize..1000, 60), any::<bool>()).prop_map(|(mut case, draws, merge)| {
        case.tied = draws[..case.states()].iter().map(|draw| draw % case.states()).collect();
        if merge && case.variants.len() > 1 {
            case.variants.pop();
            case.variants[0] = 2;
            case.arcs.iter_mut().for_each(|arc| arc.word = arc.word.map(|word| word.saturating_sub(1)));
        }
        case
    })
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn tied_states_equal_brute_force(case in tied()) {
        let (graph, walks) = (case.graph(), case.walks());
        let best = walks.iter().map(|walk| walk.score).max_by(f64::total_cmp);
        let path = viterbi(&graph, case.scores(), f32::INFINITY).unwrap();
        prop_assert_eq!(path.is_some(), best.is_some());
        let (Some(path), Some(best)) = (path, best) else { return Ok(()) };
        prop_assert!((path.score - best).abs() < 1e-3);
        let columns: Vec<_> = path.models.iter().zip(&path.states).map(|(m, s)| m * case.states() + s).collect();
        let is_this = |walk: &Walk| best - walk.score < 1e-3 && walk.frames.iter().map(|frame| &frame.0).eq(&columns);
        prop_assert!(walks.iter().any(is_this));

        let states = graph.states();
        if !states.is_empty() {
            let narrow: Vec<_> = case.scores.chunks(case.states()).flat_map(|row| states.iter().map(|&s| row[s])).collect();
            let narrow = Matrix::new("scores", &narrow, MODELS * states.len()).unwrap();
            let again = viterbi(&graph.over(&states).unwrap(), narrow, f32::INFINITY).unwrap().unwrap();
            prop_assert_eq!((again.score, again.steps, again.states), (path.score, path.steps, path.states));
        }
    }

    #[test]
    fn an_online_search_equals_a_whole_one(case in tied(), size in 1usize..4) {
        let graph = case.graph();
        let mut decoder = OnlineDecoder::new(&graph, f32::INFINITY, Vec::new()).unwrap();
        for rows in case.scores.chunks(size * case.scores().columns()) {
            let rows = Matrix::new("scores", rows, case.scores().columns()).unwrap();
            prop_assert_eq!(decoder.advance(&graph, rows, &[]).unwrap(), None);
        }
        let whole = viterbi(&graph, case.scores(), f32::INFINITY).unwrap();
        prop_assert_eq!(decoder.final_steps(&graph), whole.map(|path| path.steps));
    }

    #[test]
    fn viterbi_equals_brute_force(case in small_and_long()) {
        let best = case.walks().into_iter().max_by(|a, b| a.score.total_cmp(&b.score));
        for beam in [f32::INFINITY, 1000.0] {
            let path = viterbi(&case.graph(), case.scores(), beam).unwrap();
            prop_assert_eq!(path.is_some(), best.is_some());
            if let (Some(path), Some(best)) = (path, &best) {
                prop_assert!((path.score - best.score).abs() < 1e-3, "{} != {}", path.score, best.score);
                let columns = path.models.iter().zip(&path.states).map(|(model, state)| model * case.states() + state);
                prop_assert!(columns.eq(best.frames.iter().map(|frame| frame.0)));
                for pair in path.steps.windows(2) {
                    prop_assert_eq!(pair[0].end, pair[1].start);
                    prop_assert_eq!(case.arcs[pair[0].arc].target, case.arcs[pair[1].arc].source);
                }
            }
        }
    }

    #[test]
    fn a_narrow_beam_finds_a_real_path_or_none(case in cases(1..4, 1..5), beam in 0.1f32..5.0) {
        if let Some(path) = viterbi(&case.graph(), case.scores(), beam).unwrap() {
            prop_assert!(case.walks().iter().any(|walk| (walk.score - path.score).abs() < 1e-3));
        }
    }

    #[test]
    fn forward_backward_equals_brute_force(mut case in prop_oneof![small_and_long(), tied()]) {
        case.arcs.retain(|arc| arc.word.is_some() || arc.source < arc.target);
        let walks = case.walks();
        let found = forward_backward(&case.graph(), case.scores(), 100.0).unwrap();
        prop_assert_eq!(found.is_none(), walks.is_empty());
        let Some(found) = found else { return Ok(()) };
        let total = log_sum_exp(walks.iter().map(|walk| walk.score));
        prop_assert!((found.log_likelihood - total).abs() < 1e-3);
        let columns = case.scores().columns();
        let (mut posteriors, mut moves) = (vec![0.0; case.scores.len()], vec![[0.0; 3]; case.states()]);
        for walk in &walks {
            for (t, &(column, k)) in walk.frames.iter().enumerate() {
                posteriors[t * columns + column] += (walk.score - total).exp();
                moves[column % case.states()][k] += (walk.score - total).exp();
            }
        }
        for occupation in found.occupations {
            posteriors[occupation.frame * columns + occupation.state] -= f64::from(occupation.probability);
        }
        prop_assert!(posteriors.iter().all(|gap| gap.abs() < 0.005));
        for (state, counts) in found.moves {
            moves[state].iter_mut().zip(counts).for_each(|(expected, count)| *expected -= count);
        }
        prop_assert!(moves.as_flattened().iter().all(|gap| gap.abs() < 0.02));
    }
}

#[test]
fn an_utterance_ends_sooner_after_a_complete_sentence() {
    // Word 0 is a pause, and the only sentence is 1 2. Each frame fits one word far better than the rest.
    let hmms = WordHmms::new(&[1; 3], Matrix::new("transitions", &[0.5, 0.5, 0.0].repeat(3), 3).unwrap()).unwrap();
    let arc = |source, target, word| WordArc { source, target, word: Some(word), weight: 0.0, model: 0 };
    let arcs = vec![arc(0, 0, 0), arc(0, 1, 1), arc(1, 1, 0), arc(1, 2, 2), arc(2, 2, 0)];
    let graph = Graph::new(Arc::new(hmms), arcs, vec![(0, 0.0)], vec![(2, 0.0)]).unwrap();
    let rule = |min_pause, max_final_cost| EndpointRule { needs_word: true, min_pause, max_final_cost, min_frames: 0 };
    let end_of = |said: &[usize]| {
        let words = said.iter().chain(&[0; 10]);
        let scores: Vec<_> = words.flat_map(|&word| (0..3).map(move |w| if w == word { 0.0 } else { -20.0 })).collect();
        let mut decoder = OnlineDecoder::new(&graph, f32::INFINITY, vec![0]).unwrap();
        let rules = [rule(2, 5.0), rule(6, f32::INFINITY)];
        (decoder.advance(&graph, Matrix::new("scores", &scores, 3).unwrap(), &rules).unwrap(), decoder.frames())
    };
    assert_eq!(end_of(&[0, 1, 2]), (Some(0), 5));
    assert_eq!(end_of(&[0, 1]), (Some(1), 8));
    assert_eq!(end_of(&[1, 0, 0, 0, 2]), (Some(0), 7));
    assert_eq!(end_of(&[]), (None, 10));
}

#[test]
fn a_cycle_of_empty_arcs_that_gains_weight_is_refused() {
    let hmms = WordHmms::new(&[1], Matrix::new("transitions", &[0.5, 0.5, 0.0], 3).unwrap()).unwrap();
    let arc = |source, target, weight| WordArc { source, target, word: None, weight, model: 0 };
    let graph = Graph::new(Arc::new(hmms), vec![arc(0, 1, 1.0), arc(1, 0, -0.5)], vec![(0, 0.0)], vec![(1, 0.0)]);
    assert!(graph.unwrap_err().0.contains("cycle of empty arcs"));
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn alternatives_are_distinct_real_paths_led_by_the_best(case in cases(1..3, 0..5)) {
        let words = |arcs: &mut dyn Iterator<Item = usize>| -> Vec<_> {
            arcs.filter_map(|arc| case.arcs[arc].word).filter(|&word| word != 0).collect()
        };
        let walks = case.walks();
        let paths = alternatives(&case.graph(), case.scores(), f32::INFINITY, 5, &[0]).unwrap();
        let best = walks.iter().map(|walk| walk.score).max_by(f64::total_cmp);
        prop_assert_eq!(paths.is_empty(), best.is_none());
        prop_assert!(paths.first().zip(best).is_none_or(|(path, best)| (path.score - best).abs() < 1e-3));
        prop_assert!(paths.windows(2).all(|pair| pair[0].score >= pair[1].score - 1e-4));
        let mut seen = std::collections::HashSet::new();
        for path in &paths {
            let said = words(&mut path.steps.iter().map(|step| step.arc));
            let is_this = |walk: &Walk| (walk.score - path.score).abs() < 1e-3 && words(&mut walk.arcs.iter().copied()) == said;
            prop_assert!(walks.iter().any(is_this));
            prop_assert!(seen.insert(said));
        }
    }
}
