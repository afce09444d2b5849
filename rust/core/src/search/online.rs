//! A search that takes frames as they come, and stops where an utterance ends.

use super::viterbi::Tokens;
use super::{Graph, Step};
use crate::{Matrix, Result, dispatch};

/// One reason to end an utterance, as in Kaldi's `online-endpoint.h`. With the best path so far, it holds if
///
/// ```text
/// (has a word or !needs_word) && trailing_pause >= min_pause && final_cost <= max_final_cost && frames >= min_frames
/// ```
///
/// `final_cost` is how much worse the best complete sentence scores than that path.
#[derive(Clone, Copy, Debug)]
pub struct EndpointRule {
    pub needs_word: bool,
    /// In frames, as is `min_frames`.
    pub min_pause: usize,
    pub max_final_cost: f32,
    pub min_frames: usize,
}

/// Every method takes the graph that the decoder was made for.
#[derive(Clone)]
pub struct OnlineDecoder {
    tokens: Tokens,
    /// The words that count as a pause.
    pauses: Vec<usize>,
}

impl OnlineDecoder {
    pub fn new(graph: &Graph, beam: f32, pauses: Vec<usize>) -> Result<Self> {
        Ok(Self { tokens: Tokens::new(graph, beam, false)?, pauses })
    }

    /// Takes rows of `scores` until one of `rules` holds, and gives the first such rule's place.
    pub fn advance(&mut self, graph: &Graph, scores: Matrix, rules: &[EndpointRule]) -> Result<Option<usize>> {
        graph.check_scores(scores)?;
        Ok(dispatch!(|simd| {
            let mut holding = None;
            for row in scores.rows() {
                self.tokens.advance(simd, graph, row);
                holding = self.first_that_holds(graph, rules);
                if holding.is_some() {
                    break;
                }
            }
            holding
        }))
    }

    /// The frames taken so far.
    pub fn frames(&self) -> usize {
        self.tokens.frames()
    }

    /// The best path so far, whether or not it is a whole sentence. Its last step may stop within a word.
    pub fn steps(&self, graph: &Graph) -> Vec<Step> {
        let mut steps: Vec<_> = self.tokens.leading_steps(graph).collect();
        steps.reverse();
        steps
    }

    /// The best path so far that ends in a final node.
    pub fn final_steps(&self, graph: &Graph) -> Option<Vec<Step>> {
        self.tokens.best_path(graph).map(|(_, steps)| steps)
    }

    fn first_that_holds(&self, graph: &Graph, rules: &[EndpointRule]) -> Option<usize> {
        let is_word = |step: &Step| graph.arcs[step.arc].word.is_some_and(|word| !self.pauses.contains(&word));
        let last_word = self.tokens.leading_steps(graph).find(is_word);
        let pause = self.frames() - last_word.map_or(0, |step| step.end);
        rules.iter().position(|rule| {
            (last_word.is_some() || !rule.needs_word)
                && pause >= rule.min_pause
                && self.frames() >= rule.min_frames
                && self.tokens.final_cost(graph) <= rule.max_final_cost
        })
    }
}
