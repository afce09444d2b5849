//! State posteriors over all paths of a graph, in the log domain.

use super::Graph;
use super::hmm::MOVES;
use crate::gmm::Occupation;
use crate::simd::{IMPOSSIBLE, Lanes, Simd, WIDTH, is_possible, load, log_sum_exp, splat};
use crate::{Matrix, Result, dispatch, ensure};

const NEGLIGIBLE: f32 = 1e-3;

#[derive(Clone, Debug)]
pub struct Posteriors {
    pub log_likelihood: f64,
    /// `state` is a column of the scores.
    pub occupations: Vec<Occupation>,
    /// For each place of each chain: its tied state, and how often it was expected to stay, step and skip.
    pub moves: Vec<(usize, [f64; MOVES])>,
}

/// The posteriors, or `None` if no path fits the frames.
///
/// Only words within `beam` of the best are kept, so memory is linear in a long transcript. If that
/// loses every path, the search is repeated exactly.
pub fn forward_backward(graph: &Graph, scores: Matrix, beam: f32) -> Result<Option<Posteriors>> {
    graph.check_scores(scores)?;
    ensure!(!graph.has_empty_cycle, "graph must have no cycle of empty arcs, to sum over its paths");
    ensure!(beam > 0.0, "beam must be positive");
    let within = |beam| dispatch!(|simd| Trellis::forward(simd, graph, scores, beam).backward());
    Ok(within(beam).or_else(|| beam.is_finite().then(|| within(f32::INFINITY)).flatten()))
}

/// A sum of probabilities, `scaled · e^peak`. Unlike repeated log-additions it takes one logarithm in all.
#[derive(Clone, Copy)]
struct LogSum {
    peak: f32,
    scaled: f32,
}

impl LogSum {
    const EMPTY: Self = Self { peak: IMPOSSIBLE, scaled: 1.0 };

    #[inline(always)]
    fn add(&mut self, term: f32) {
        let gap = (term - self.peak).abs();
        let ratio = if gap < 16.0 && is_possible(term) { (-gap).exp() } else { 0.0 };
        self.scaled = if term > self.peak { self.scaled * ratio + 1.0 } else { self.scaled + ratio };
        self.peak = self.peak.max(term);
    }

    #[inline(always)]
    fn settle(&mut self) -> f32 {
        if self.scaled > 1.0 {
            *self = Self { peak: self.peak + self.scaled.ln(), scaled: 1.0 };
        }
        self.peak
    }
}

/// What the forward pass keeps of one frame.
struct Frame {
    /// The frame's part of [`Trellis::chains`] and of [`Trellis::alphas`] starts here.
    first_chain: usize,
    first_alpha: usize,
    /// Taken from every score of the frame, to keep the sums near zero.
    shift: f32,
}

struct Trellis<'a, S: Simd> {
    simd: S,
    graph: &'a Graph,
    scores: Matrix<'a>,
    frames: Vec<Frame>,
    chains: Vec<usize>,
    alphas: Vec<Lanes<S>>,
    /// The shifted log likelihood of all paths.
    total: f32,
}

impl<'a, S: Simd> Trellis<'a, S> {
    #[inline(always)]
    fn forward(simd: S, graph: &'a Graph, scores: Matrix<'a>, beam: f32) -> Self {
        let (mut frames, mut chains, mut alphas) = (Vec::new(), Vec::new(), Vec::new());
        let mut nodes = vec![LogSum::EMPTY; graph.node_count];
        let follow_empty_arcs = |nodes: &mut [LogSum]| {
            for arc in graph.empty_arcs.iter().map(|&arc| &graph.arcs[arc]) {
                let arriving = nodes[arc.source].settle() + arc.weight;
                nodes[arc.target].add(arriving);
            }
        };
        for &(node, weight) in &graph.starts {
            nodes[node].add(weight);
        }
        follow_empty_arcs(&mut nodes);
        let mut states = vec![IMPOSSIBLE; graph.slot_count];
        let mut peaks = vec![IMPOSSIBLE; graph.chains.len()];
        let mut emitted = vec![0.0; scores.columns() + WIDTH];
        let mut best = IMPOSSIBLE;
        for row in scores.rows() {
            emitted[..row.len()].copy_from_slice(row);
            let shift = if is_possible(best) { best } else { 0.0 };
            let cutoff = (best - beam).max(IMPOSSIBLE / 2.0);
            let first_chain = chains.len();
            frames.push(Frame { first_chain, first_alpha: alphas.len(), shift });
            best = IMPOSSIBLE;
            // Backwards, so that a block is updated in place before the one that it reads from.
            for (index, chain) in graph.chains.iter().enumerate().rev() {
                let word = graph.pronunciation(chain);
                let entry = nodes[chain.source].settle() + chain.weight;
                if entry.max(peaks[index]) < cutoff {
                    if is_possible(peaks[index]) {
                        peaks[index] = IMPOSSIBLE;
                        states[chain.slot..][..word.states.len()].fill(IMPOSSIBLE);
                    }
                    continue;
                }
                let mut peak = splat(simd, IMPOSSIBLE);
                for (block, links) in word.links.iter().enumerate().rev() {
                    let slot = chain.slot + block * WIDTH;
                    let [stay, step, skip] = &links.arriving;
                    let arrived = log_sum_exp([
                        load(simd, &states[slot..]) + stay.lanes(simd),
                        // No state is both entered and stepped into.
                        (load(simd, &states[slot - 1..]) + step.lanes(simd)).max(links.entry.lanes(simd) + entry),
                        load(simd, &states[slot - 2..]) + skip.lanes(simd),
                    ]);
                    let emission = links.emissions(simd, &emitted[chain.first_column..]).at_least(IMPOSSIBLE);
                    let alpha = (arrived + emission - shift).at_least(IMPOSSIBLE);
                    alpha.store(&mut states[slot..]);
                    alphas.push(alpha);
                    peak = peak.max(alpha);
                }
                peaks[index] = peak.largest();
                best = best.max(peaks[index]);
                chains.push(index);
            }
            nodes.fill(LogSum::EMPTY);
            for chain in chains[first_chain..].iter().map(|&index| &graph.chains[index]) {
                for &(place, leaving) in &graph.pronunciation(chain).exits {
                    nodes[chain.target].add(states[chain.slot + place] + leaving);
                }
            }
            follow_empty_arcs(&mut nodes);
        }
        let mut total = LogSum::EMPTY;
        for &(node, weight) in &graph.finals {
            total.add(nodes[node].settle() + weight);
        }
        Self { simd, graph, scores, frames, chains, alphas, total: total.settle() }
    }

    #[inline(always)]
    fn backward(self) -> Option<Posteriors> {
        let Self { simd, graph, scores, total, .. } = self;
        if !is_possible(total) {
            return None;
        }
        let mut occupations = Vec::new();
        // For each word and each block of its states, how often they stay, step, skip and leave.
        let mut taken: Vec<_> = graph
            .hmms
            .pronunciations
            .iter()
            .map(|word| vec![[splat(simd, 0.0); MOVES + 1]; word.links.len()])
            .collect();
        let mut nodes = vec![LogSum::EMPTY; graph.node_count];
        let mut earlier_nodes = nodes.clone();
        for &(node, weight) in &graph.finals {
            nodes[node].add(weight);
        }
        // Each state's beta plus its own emission, for the next frame and for this one.
        let (mut later, mut now) = (vec![IMPOSSIBLE; graph.slot_count], vec![IMPOSSIBLE; graph.slot_count]);
        let mut emitted = vec![0.0; scores.columns() + WIDTH];
        let (mut unvisited, mut later_chains) = (&self.chains[..], &self.chains[..0]);
        for (t, frame) in self.frames.iter().enumerate().rev() {
            for arc in graph.empty_arcs.iter().rev().map(|&arc| &graph.arcs[arc]) {
                let leaving = nodes[arc.target].settle() + arc.weight;
                nodes[arc.source].add(leaving);
            }
            emitted[..scores.columns()].copy_from_slice(scores.row(t));
            let chains;
            (unvisited, chains) = unvisited.split_at(frame.first_chain);
            let mut alphas = self.alphas[frame.first_alpha..].iter();
            for chain in chains.iter().map(|&index| &graph.chains[index]) {
                let word = graph.pronunciation(chain);
                for ((block, links), &alpha) in word.links.iter().enumerate().rev().zip(&mut alphas) {
                    let slot = chain.slot + block * WIDTH;
                    let [stay, step, skip] = &links.leaving;
                    let ways = [
                        load(simd, &later[slot..]) + stay.lanes(simd),
                        load(simd, &later[slot + 1..]) + step.lanes(simd),
                        load(simd, &later[slot + 2..]) + skip.lanes(simd),
                        links.exit.lanes(simd) + nodes[chain.target].settle(),
                    ];
                    let beta = log_sum_exp(ways);
                    let emission = links.emissions(simd, &emitted[chain.first_column..]).at_least(IMPOSSIBLE);
                    (beta + emission - frame.shift).at_least(IMPOSSIBLE).store(&mut now[slot..]);
                    let log_posterior = alpha + beta - total;
                    if log_posterior.largest() < NEGLIGIBLE.ln() {
                        continue;
                    }
                    // Rounding can lift a log posterior above 0 when scores are huge.
                    let posterior = (-(-log_posterior).at_least(0.0)).exp();
                    for (count, way) in taken[chain.pronunciation][block].iter_mut().zip(ways) {
                        *count += posterior * (way - beta).exp();
                    }
                    for (lane, &probability) in posterior.block.0.iter().enumerate().filter(|(_, p)| **p > NEGLIGIBLE) {
                        let state = chain.first_column + links.columns[lane] as usize;
                        occupations.push(Occupation { frame: t, state, probability });
                    }
                }
                earlier_nodes[chain.source].add(now[chain.slot] + chain.weight);
            }
            for chain in later_chains.iter().map(|&index| &graph.chains[index]) {
                later[chain.slot..][..graph.pronunciation(chain).states.len()].fill(IMPOSSIBLE);
            }
            later_chains = chains;
            std::mem::swap(&mut later, &mut now);
            std::mem::swap(&mut nodes, &mut earlier_nodes);
            earlier_nodes.fill(LogSum::EMPTY);
        }
        let mut moves = Vec::new();
        for (word, taken) in graph.hmms.pronunciations.iter().zip(&taken) {
            for (place, &state) in word.states.iter().enumerate() {
                let count = |way: usize| f64::from(taken[place / WIDTH][way].block.0[place % WIDTH]);
                let leaves = |k: usize| if place + k == word.states.len() { count(MOVES) } else { 0.0 };
                moves.push((state, std::array::from_fn(|k| count(k) + leaves(k))));
            }
        }
        let log_likelihood = self.frames.iter().map(|frame| f64::from(frame.shift)).sum::<f64>() + f64::from(total);
        Some(Posteriors { log_likelihood, occupations, moves })
    }
}
