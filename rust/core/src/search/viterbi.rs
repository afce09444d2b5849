//! The best path, by token passing, one frame at a time.
//!
//! Each word's states advance together in one vector, and only the chains that are alive are visited.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Graph, Path, Step};
use crate::simd::{IMPOSSIBLE, Simd, WIDTH, is_possible, load, splat};
use crate::{Matrix, Result, dispatch, ensure};

/// A finite beam narrows until no more chains than this are alive, like Kaldi's `max-active`.
const MOST_ALIVE: usize = 1000;
/// The share of its width by which a narrowed beam widens again in each frame.
const WIDENING: f32 = 0.03;

/// The best path that ends in a final node, if there is one. Words that fall more than `beam`
/// behind the best, or behind [`MOST_ALIVE`] others, are dropped; an infinite beam is exact.
pub fn viterbi(graph: &Graph, scores: Matrix, beam: f32) -> Result<Option<Path>> {
    let best = search(graph, scores, beam, false)?.best_path(graph);
    Ok(best.map(|(score, steps)| Path::from_steps(graph, scores, score, steps)))
}

pub(super) fn search(graph: &Graph, scores: Matrix, beam: f32, keep_lattice: bool) -> Result<Tokens> {
    graph.check_scores(scores)?;
    let mut tokens = Tokens::new(graph, beam, keep_lattice)?;
    dispatch!(|simd| {
        for row in scores.rows() {
            tokens.advance(simd, graph, row);
        }
    });
    Ok(tokens)
}

/// A step that some path took, with the score of the best such path up to its end.
pub(super) struct Passage {
    pub step: Step,
    pub score: f64,
}

/// An arc that some path finished after `end` frames. `previous` is the link before it.
#[derive(Clone, Copy)]
struct Link {
    arc: u32,
    end: u32,
    previous: u32,
}

/// The link before the first.
const ROOT: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Token {
    score: f32,
    link: u32,
}

const NO_TOKEN: Token = Token { score: IMPOSSIBLE, link: ROOT };

/// The state of a search. Every method takes the graph that it was made for.
#[derive(Clone)]
pub(super) struct Tokens {
    widest_beam: f32,
    beam: f32,
    frame: u32,
    links: Vec<Link>,
    /// Every finished arc, the losers too, if alternatives are wanted.
    lattice: Option<Vec<(Link, f64)>>,
    nodes: Vec<Token>,
    live_nodes: Vec<usize>,
    /// Nodes whose empty arcs are yet to be followed, by their place in the graph's order.
    agenda: BinaryHeap<Reverse<(usize, usize)>>,
    state_scores: Vec<f32>,
    /// Link numbers, carried as the bits of floats so that they can be selected beside the scores.
    state_links: Vec<f32>,
    /// Each with its best state's score.
    live_chains: Vec<(usize, f32)>,
    is_live: Vec<bool>,
    /// The frame's scores, padded for the last word's vector.
    row: Vec<f32>,
    /// Scores are kept relative to the last frame's best, since `f32` would lose a long sum's detail.
    offset: f64,
    best: f32,
}

impl Tokens {
    pub fn new(graph: &Graph, beam: f32, keep_lattice: bool) -> Result<Self> {
        ensure!(beam > 0.0, "beam must be positive");
        let mut tokens = Self {
            widest_beam: beam,
            beam,
            frame: 0,
            links: Vec::new(),
            lattice: keep_lattice.then(Vec::new),
            nodes: vec![NO_TOKEN; graph.node_count],
            live_nodes: Vec::new(),
            agenda: BinaryHeap::new(),
            state_scores: vec![IMPOSSIBLE; graph.slot_count],
            state_links: vec![0.0; graph.slot_count],
            live_chains: Vec::new(),
            is_live: vec![false; graph.chains.len()],
            row: Vec::new(),
            offset: 0.0,
            best: IMPOSSIBLE,
        };
        for &(node, weight) in &graph.starts {
            if !is_possible(tokens.nodes[node].score) {
                tokens.live_nodes.push(node);
            }
            tokens.nodes[node].score = tokens.nodes[node].score.max(weight);
        }
        tokens.follow_empty_arcs(graph);
        Ok(tokens)
    }

    pub fn frames(&self) -> usize {
        self.frame as usize
    }

    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, graph: &Graph, row: &[f32]) {
        self.row.resize(row.len() + WIDTH, 0.0);
        self.row[..row.len()].copy_from_slice(row);
        let shift = if is_possible(self.best) { self.best } else { 0.0 };
        self.offset += f64::from(shift);
        self.frame += 1;
        self.move_within_words(simd, graph, shift);
        self.enter_words(graph, shift);
        self.adapt_beam();
        self.leave_words(graph);
        self.follow_empty_arcs(graph);
    }

    #[inline(always)]
    fn cutoff(&self) -> f32 {
        (self.best - self.beam).max(IMPOSSIBLE / 2.0)
    }

    #[inline(always)]
    fn move_within_words<S: Simd>(&mut self, simd: S, graph: &Graph, shift: f32) {
        let mut best = IMPOSSIBLE;
        // Backwards, so that a block is updated in place before the one that it reads from.
        for (index, peak) in self.live_chains.iter_mut().rev() {
            let chain = &graph.chains[*index];
            let (source, row) = (self.nodes[chain.source], &self.row[chain.first_column..]);
            let mut peaks = splat(simd, IMPOSSIBLE);
            for (block, links) in graph.pronunciation(chain).links.iter().enumerate().rev() {
                let slot = chain.slot + block * WIDTH;
                let mut score = links.entry.lanes(simd) + (source.score + chain.weight);
                let mut link = splat(simd, f32::from_bits(source.link));
                for (k, arriving) in links.arriving.iter().enumerate() {
                    let candidate = load(simd, &self.state_scores[slot - k..]) + arriving.lanes(simd);
                    link = candidate.if_above(score, load(simd, &self.state_links[slot - k..]), link);
                    score = score.max(candidate);
                }
                score += links.emissions(simd, row) - shift;
                score.store(&mut self.state_scores[slot..]);
                link.store(&mut self.state_links[slot..]);
                peaks = peaks.max(score);
            }
            *peak = peaks.largest();
            best = if *peak > best { *peak } else { best };
        }
        self.best = best;
    }

    /// Starts the chains that were not alive, and takes the tokens off the nodes.
    #[inline(always)]
    fn enter_words(&mut self, graph: &Graph, shift: f32) {
        let mut cutoff = self.cutoff();
        for &node in &self.live_nodes {
            let source = std::mem::replace(&mut self.nodes[node], NO_TOKEN);
            for index in graph.first_chain[node]..graph.first_chain[node + 1] {
                let chain = &graph.chains[index];
                let score = source.score + chain.weight + (self.row[chain.entry_column] - shift);
                if score >= cutoff && !self.is_live[index] {
                    self.state_scores[chain.slot] = score;
                    self.state_links[chain.slot] = f32::from_bits(source.link);
                    self.is_live[index] = true;
                    self.live_chains.push((index, score));
                    if score > self.best {
                        (self.best, cutoff) = (score, cutoff.max(score - self.beam));
                    }
                }
            }
        }
        self.live_nodes.clear();
    }

    fn adapt_beam(&mut self) {
        self.beam = self.widest_beam.min(self.beam + WIDENING * self.widest_beam);
        if self.live_chains.len() > MOST_ALIVE && self.beam.is_finite() {
            let mut lags: Vec<_> = self.live_chains.iter().map(|(_, peak)| self.best - peak).collect();
            // Chains with equal scores live or die together, and the best must outlive the rounding.
            self.beam = self.beam.min(*lags.select_nth_unstable_by(MOST_ALIVE, f32::total_cmp).1 + 1e-3);
        }
    }

    /// Drops the chains that fell out of the beam, and puts the others' finished words on their nodes.
    #[inline(always)]
    fn leave_words(&mut self, graph: &Graph) {
        let (cutoff, mut kept) = (self.cutoff(), 0);
        for live in 0..self.live_chains.len() {
            let (index, peak) = self.live_chains[live];
            let chain = &graph.chains[index];
            let pronunciation = graph.pronunciation(chain);
            let states = &mut self.state_scores[chain.slot..];
            if peak < cutoff {
                states[..pronunciation.states.len()].fill(IMPOSSIBLE);
                self.is_live[index] = false;
                continue;
            }
            (self.live_chains[kept], kept) = ((index, peak), kept + 1);
            let target = &mut self.nodes[chain.target];
            for &(place, leaving) in &pronunciation.exits {
                let score = states[place] + leaving;
                if score < cutoff || (score <= target.score && self.lattice.is_none()) {
                    continue;
                }
                let previous = self.state_links[chain.slot + place].to_bits();
                let link = Link { arc: chain.arc as u32, end: self.frame, previous };
                if let Some(lattice) = &mut self.lattice {
                    lattice.push((link, self.offset + f64::from(score)));
                }
                if target.link == ROOT {
                    *target = Token { score, link: self.links.len() as u32 };
                    self.links.push(link);
                    self.live_nodes.push(chain.target);
                } else if score > target.score {
                    // A node's earlier winner of this frame has no successor yet, so its link is reused.
                    (self.links[target.link as usize], target.score) = (link, score);
                }
            }
        }
        self.live_chains.truncate(kept);
    }

    fn follow_empty_arcs(&mut self, graph: &Graph) {
        let entry =
            |node: usize| (!graph.empty_from[node].is_empty()).then(|| Reverse((graph.empty_from[node].start, node)));
        self.agenda.extend(self.live_nodes.iter().filter_map(|&node| entry(node)));
        // No cycle gains weight, so this settles; the bound only guards against rounding.
        for _ in 0..(graph.empty_arcs.len() + graph.node_count).saturating_mul(graph.node_count) {
            let Some(next @ Reverse((_, node))) = self.agenda.pop() else { break };
            if self.agenda.peek() == Some(&next) {
                continue;
            }
            let source = self.nodes[node];
            for &index in &graph.empty_arcs[graph.empty_from[node].clone()] {
                let arc = &graph.arcs[index];
                let (score, target) = (source.score + arc.weight, &mut self.nodes[arc.target]);
                if score > target.score {
                    if !is_possible(target.score) {
                        self.live_nodes.push(arc.target);
                    }
                    *target = Token { score, link: self.links.len() as u32 };
                    self.links.push(Link { arc: index as u32, end: self.frame, previous: source.link });
                    self.agenda.extend(entry(arc.target));
                }
            }
        }
        self.agenda.clear();
        if let Some(lattice) = &mut self.lattice {
            for (&node, source) in self.live_nodes.iter().map(|node| (node, self.nodes[*node])) {
                for &index in &graph.empty_arcs[graph.empty_from[node].clone()] {
                    let link = Link { arc: index as u32, end: self.frame, previous: source.link };
                    lattice.push((link, self.offset + f64::from(source.score + graph.arcs[index].weight)));
                }
            }
        }
    }

    fn link(&self, index: u32) -> Option<Link> {
        (index != ROOT).then(|| self.links[index as usize])
    }

    fn step(&self, link: Link) -> Step {
        let start = self.link(link.previous).map_or(0, |previous| previous.end as usize);
        Step { arc: link.arc as usize, start, end: link.end as usize }
    }

    /// The steps that lead to `last`, from the latest back.
    fn steps_back(&self, last: Option<Link>) -> impl Iterator<Item = Step> {
        std::iter::successors(last, |link| self.link(link.previous)).map(|link| self.step(link))
    }

    pub fn lattice(&self) -> Vec<Passage> {
        self.lattice.iter().flatten().map(|&(link, score)| Passage { step: self.step(link), score }).collect()
    }

    /// The best token on a final node, with that node's weight.
    fn best_final(&self, graph: &Graph) -> Option<Token> {
        let tokens = self.live_nodes.iter().map(|&node| (self.nodes[node], graph.final_weights[node]));
        let endings = tokens.map(|(token, weight)| Token { score: token.score + weight, ..token });
        endings.filter(|token| is_possible(token.score)).max_by(|a, b| a.score.total_cmp(&b.score))
    }

    pub fn best_path(&self, graph: &Graph) -> Option<(f64, Vec<Step>)> {
        let token = self.best_final(graph)?;
        let mut steps: Vec<_> = self.steps_back(self.link(token.link)).collect();
        steps.reverse();
        Some((self.offset + f64::from(token.score), steps))
    }

    /// How far the best path that could end here falls short of the best path of all.
    pub fn final_cost(&self, graph: &Graph) -> f32 {
        self.best_final(graph).map_or(f32::INFINITY, |token| self.best - token.score)
    }

    /// The steps of the best path so far, from the latest back. The latest may stop within its word.
    pub fn leading_steps(&self, graph: &Graph) -> impl Iterator<Item = Step> {
        let leader = self.live_chains.iter().find(|(_, peak)| *peak >= self.best).and_then(|&(index, peak)| {
            let chain = &graph.chains[index];
            let states = &self.state_scores[chain.slot..][..graph.pronunciation(chain).states.len()];
            let previous = self.state_links[chain.slot + states.iter().position(|&score| score >= peak)?].to_bits();
            Some(Link { arc: chain.arc as u32, end: self.frame, previous })
        });
        self.steps_back(leader)
    }
}
