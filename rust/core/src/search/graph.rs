//! A weighted graph of words, expanded once into chains of HMM states.

use std::ops::Range;
use std::sync::Arc;

use super::WordHmms;
use super::hmm::Pronunciation;
use crate::error::ensure_finite;
use crate::simd::{IMPOSSIBLE, WIDTH};
use crate::{Matrix, Result, ensure};

const MOST_MODELS: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct WordArc {
    pub source: usize,
    pub target: usize,
    /// `None` for an empty arc, which takes no frames.
    pub word: Option<usize>,
    pub weight: f32,
    /// Whose Gaussians score the word.
    pub model: usize,
}

/// The states of one pronunciation on one arc.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chain {
    pub arc: usize,
    pub source: usize,
    pub target: usize,
    pub weight: f32,
    pub pronunciation: usize,
    /// Where its model's scores start, and its first state's column.
    pub first_column: usize,
    pub entry_column: usize,
    /// The first state's place in a frame's flat table of states.
    pub slot: usize,
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub(super) hmms: Arc<WordHmms>,
    pub(super) arcs: Vec<WordArc>,
    pub(super) starts: Vec<(usize, f32)>,
    pub(super) finals: Vec<(usize, f32)>,
    pub(super) node_count: usize,
    /// Each node's weight as a final one, or [`IMPOSSIBLE`].
    pub(super) final_weights: Vec<f32>,
    /// Sorted by source: those of node `n` are `first_chain[n]..first_chain[n + 1]`.
    pub(super) chains: Vec<Chain>,
    pub(super) first_chain: Vec<usize>,
    /// With a spare block at each end, for the shifted loads.
    pub(super) slot_count: usize,
    /// The empty arcs, in an order that one sweep settles unless they form a cycle.
    pub(super) empty_arcs: Vec<usize>,
    /// Each node's part of `empty_arcs`.
    pub(super) empty_from: Vec<Range<usize>>,
    pub(super) has_empty_cycle: bool,
    model_count: usize,
}

impl Graph {
    /// `starts` and `finals` are nodes with their log weights.
    pub fn new(
        hmms: Arc<WordHmms>,
        mut arcs: Vec<WordArc>,
        mut starts: Vec<(usize, f32)>,
        mut finals: Vec<(usize, f32)>,
    ) -> Result<Self> {
        ensure!(!starts.is_empty(), "starts must not be empty");
        ensure!(!finals.is_empty(), "finals must not be empty");
        let ends = || starts.iter().chain(&finals);
        let weights: Vec<_> = arcs.iter().map(|arc| arc.weight).chain(ends().map(|end| end.1)).collect();
        ensure_finite("weights", &weights)?;
        let nodes = arcs.iter().flat_map(|arc| [arc.source, arc.target]).chain(ends().map(|end| end.0));
        // Nodes index tables that every frame visits, so they are numbered anew without gaps.
        let mut nodes: Vec<_> = nodes.collect();
        nodes.sort_unstable();
        nodes.dedup();
        let arc_ends = arcs.iter_mut().flat_map(|arc| [&mut arc.source, &mut arc.target]);
        for node in arc_ends.chain(starts.iter_mut().chain(&mut finals).map(|end| &mut end.0)) {
            *node = nodes.partition_point(|other| other < node);
        }
        let (mut chains, mut slot, mut model_count) = (Vec::new(), WIDTH, 1);
        let mut by_source: Vec<_> = arcs.iter().enumerate().collect();
        by_source.sort_by_key(|(_, arc)| arc.source);
        for (arc, &WordArc { source, target, word, weight, model }) in by_source {
            let Some(word) = word else { continue };
            ensure!(word < hmms.word_count(), "arcs must name words below {}, not {word}", hmms.word_count());
            ensure!(model < MOST_MODELS, "arcs must name models below {MOST_MODELS}");
            for pronunciation in hmms.words[word].clone() {
                let first_column = model * hmms.width();
                let entry_column = first_column + hmms.pronunciations[pronunciation].column(0);
                chains.push(Chain { arc, source, target, weight, pronunciation, first_column, entry_column, slot });
                slot += hmms.pronunciations[pronunciation].links.len() * WIDTH;
            }
            model_count = model_count.max(model + 1);
        }
        let node_count = nodes.len();
        let (empty_arcs, has_empty_cycle) = order_empty_arcs(&arcs, node_count);
        let slot_count = slot + WIDTH;
        let first_chain = (0..=node_count).map(|node| chains.partition_point(|chain| chain.source < node)).collect();
        let mut empty_from = vec![0..0; node_count];
        for (place, &arc) in empty_arcs.iter().enumerate() {
            let own = &mut empty_from[arcs[arc].source];
            *own = if own.end == 0 { place } else { own.start }..place + 1;
        }
        let mut final_weights = vec![IMPOSSIBLE; node_count];
        for &(node, weight) in &finals {
            final_weights[node] = final_weights[node].max(weight);
        }
        let graph = Self {
            hmms,
            arcs,
            starts,
            finals,
            node_count,
            final_weights,
            chains,
            first_chain,
            slot_count,
            empty_arcs,
            empty_from,
            has_empty_cycle,
            model_count,
        };
        ensure!(!graph.has_gaining_cycle(), "arcs must not form a cycle of empty arcs with a positive weight");
        Ok(graph)
    }

    pub fn hmms(&self) -> &WordHmms {
        &self.hmms
    }

    /// The arcs, starts and finals, with the nodes numbered without gaps.
    #[expect(clippy::type_complexity, reason = "they are the arguments of `new`")]
    pub fn parts(&self) -> (&[WordArc], &[(usize, f32)], &[(usize, f32)]) {
        (&self.arcs, &self.starts, &self.finals)
    }

    /// The tied states that the graph's words use, rising.
    pub fn states(&self) -> Vec<usize> {
        let mut used: Vec<_> = self.chains.iter().map(|chain| chain.pronunciation).collect();
        used.sort_unstable();
        used.dedup();
        let mut states: Vec<_> = used.iter().flat_map(|&own| &self.hmms.pronunciations[own].states).copied().collect();
        states.sort_unstable();
        states.dedup();
        states
    }

    /// The same graph for scores in which each model has a column only for each of `states`.
    pub fn over(&self, states: &[usize]) -> Result<Self> {
        ensure!(!states.is_empty() && states.is_sorted_by(|a, b| a < b), "states must rise, and not be empty");
        let has_all = self.states().iter().all(|state| states.binary_search(state).is_ok());
        ensure!(has_all, "states must include all that the graph uses");
        let mut words: Vec<_> = self.arcs.iter().filter_map(|arc| arc.word).collect();
        words.sort_unstable();
        words.dedup();
        let mut narrow = Self { hmms: Arc::new(self.hmms.over(&words, states)), ..self.clone() };
        for chain in &mut narrow.chains {
            let WordArc { word, model, .. } = self.arcs[chain.arc];
            let first = |hmms: &WordHmms| word.map_or(0, |word| hmms.words[word].start);
            chain.pronunciation = chain.pronunciation - first(&self.hmms) + first(&narrow.hmms);
            chain.first_column = model * states.len();
            chain.entry_column = chain.first_column + narrow.hmms.pronunciations[chain.pronunciation].column(0);
        }
        Ok(narrow)
    }

    #[inline(always)]
    pub(super) fn pronunciation(&self, chain: &Chain) -> &Pronunciation {
        &self.hmms.pronunciations[chain.pronunciation]
    }

    pub(super) fn check_scores(&self, scores: Matrix) -> Result<()> {
        self.hmms.check_scores(scores, self.model_count)
    }

    /// Bellman-Ford from every node at once. In this order honest graphs settle in a few sweeps.
    fn has_gaining_cycle(&self) -> bool {
        const MOST_SWEEPS: usize = 100;
        let mut best = vec![0f64; self.node_count];
        (0..MOST_SWEEPS).all(|_| {
            let mut gained = false;
            for arc in self.empty_arcs.iter().map(|&arc| &self.arcs[arc]) {
                let candidate = best[arc.source] + f64::from(arc.weight);
                if candidate > best[arc.target] {
                    (best[arc.target], gained) = (candidate, true);
                }
            }
            gained
        })
    }
}

/// Sorts the empty arcs by their source's place in a reverse postorder, and says if any leads back.
fn order_empty_arcs(arcs: &[WordArc], node_count: usize) -> (Vec<usize>, bool) {
    let mut empty: Vec<_> = (0..arcs.len()).filter(|&arc| arcs[arc].word.is_none()).collect();
    empty.sort_by_key(|&arc| arcs[arc].source);
    let first_from = |node: usize| empty.partition_point(|&arc| arcs[arc].source < node);
    let (mut seen, mut finished, mut clock) = (vec![false; node_count], vec![0usize; node_count], 0);
    for root in empty.iter().map(|&arc| arcs[arc].source) {
        if std::mem::replace(&mut seen[root], true) {
            continue;
        }
        let mut stack = vec![(root, first_from(root))];
        while let Some((node, next)) = stack.pop() {
            if let Some(arc) = empty.get(next).map(|&arc| &arcs[arc]).filter(|arc| arc.source == node) {
                stack.push((node, next + 1));
                if !std::mem::replace(&mut seen[arc.target], true) {
                    stack.push((arc.target, first_from(arc.target)));
                }
            } else {
                clock += 1;
                finished[node] = clock;
            }
        }
    }
    empty.sort_by_key(|&arc| std::cmp::Reverse(finished[arcs[arc].source]));
    let has_cycle = empty.iter().any(|&arc| finished[arcs[arc].target] >= finished[arcs[arc].source]);
    (empty, has_cycle)
}
