//! A way through a graph, frame by frame.

use super::Graph;
use crate::Matrix;

/// One arc of a path, over the frames `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub arc: usize,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Path {
    pub score: f64,
    pub steps: Vec<Step>,
    /// Each frame's model.
    pub models: Vec<usize>,
    /// Each frame's tied state.
    pub states: Vec<usize>,
}

impl Path {
    /// Finds the states of known steps, in each word's best pronunciation.
    pub(super) fn from_steps(graph: &Graph, scores: Matrix, score: f64, steps: Vec<Step>) -> Self {
        let (hmms, mut models, mut states) = (graph.hmms(), Vec::new(), Vec::new());
        for step in &steps {
            let arc = graph.arcs[step.arc];
            let variants = arc.word.map_or(&[][..], |word| &hmms.pronunciations[hmms.words[word].clone()]);
            let aligned =
                variants.iter().map(|way| (way.align(scores, arc.model * hmms.width(), step.start..step.end), way));
            if let Some(((_, places), way)) = aligned.max_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
                states.extend(places.into_iter().map(|place| way.states[place]));
                models.resize(step.end, arc.model);
            }
        }
        Self { score, steps, models, states }
    }
}
