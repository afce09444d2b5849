//! Word posteriors when any word may follow any other.
//!
//! Such a loop has one node, so all states lie in one row. Flattened scores also fit the linear domain.
//! Together these make it several times as fast as the forward-backward pass over a general graph.

use std::ops::Range;

use crate::search::{MOVES, WordHmms};
use crate::simd::{Simd, WIDTH, load, splat};
use crate::{Result, dispatch, ensure};

/// These floors keep every product clear of subnormal numbers, and every sum above zero.
const LEAST_SHARE: f32 = 1e-12;
const LEAST_LOG_EMISSION: f32 = -20.0;
/// Zeros to each side of a row, for the shifted loads.
const MARGIN: usize = MOVES - 1;

/// The states of each word, where no word shares any.
pub(super) struct WholeWords(pub Vec<Range<usize>>);

impl WholeWords {
    pub fn of(hmms: &WordHmms) -> Result<Self> {
        let states = hmms.pronunciations.iter().flat_map(|word| word.states.iter().copied());
        let are_whole = hmms.pronunciations.len() == hmms.word_count() && states.eq(0..hmms.width());
        ensure!(are_whole, "hmms must be whole words, with no tied states");
        Ok(Self(hmms.pronunciations.iter().map(|word| word.states[0]..word.states[0] + word.states.len()).collect()))
    }

    /// The states of the word that holds `state`.
    pub fn states_at(&self, state: usize) -> Range<usize> {
        self.0[self.0.partition_point(|word| word.end <= state)].clone()
    }
}

/// Each field has a probability for each state, between margins.
struct Loop {
    /// `moves[k]`: to the state `k` places on, within the word.
    moves: [Vec<f32>; MOVES],
    entry: Vec<f32>,
    exit: Vec<f32>,
}

/// For each frame, the posterior of the word that holds its state in `states`, with the scores multiplied
/// by `scale`. `rows` has a score for each state of `hmms`. The word `excluded` is left out of the loop.
pub fn word_posteriors(
    hmms: &WordHmms,
    excluded: Option<usize>,
    rows: &[&[f32]],
    scale: f32,
    states: &[usize],
) -> Result<Vec<f32>> {
    let (whole, word_loop) = (WholeWords::of(hmms)?, Loop::new(hmms, excluded));
    let width = word_loop.entry.len();
    dispatch!(|simd| {
        let (mut emitted, mut alphas) = (vec![0.0; width], vec![0.0; width * (rows.len() + 1)]);
        let mut node = 1.0;
        for (t, row) in rows.iter().enumerate() {
            emit(simd, row, scale, &mut emitted);
            let (earlier, now) = alphas[t * width..][..2 * width].split_at_mut(width);
            node = word_loop.forward(simd, earlier, node, &emitted, now);
        }
        let (mut beta, mut later, mut posteriors) = (vec![0.0; width], vec![0.0; width], vec![0.0; rows.len()]);
        let mut node = 1.0;
        for (t, alpha) in alphas.chunks_exact_mut(width).skip(1).enumerate().rev() {
            word_loop.backward(simd, &later, node, &mut beta);
            emit(simd, rows[t], scale, &mut emitted);
            let (mut total, mut entered) = (splat(simd, 0.0), splat(simd, 0.0));
            for at in blocks(width) {
                let beta = load(simd, &beta[at..]);
                let (both, onward) = (load(simd, &alpha[at..]) * beta, load(simd, &emitted[at..]) * beta);
                both.store(&mut alpha[at..]);
                onward.store(&mut later[at..]);
                total += both;
                entered = onward.mul_add(load(simd, &word_loop.entry[at..]), entered);
            }
            node = entered.sum();
            posteriors[t] = alpha[MARGIN..][whole.states_at(states[t])].iter().sum::<f32>() / total.sum();
        }
        Ok(posteriors)
    })
}

impl Loop {
    fn new(hmms: &WordHmms, excluded: Option<usize>) -> Self {
        let zeros = vec![0.0; hmms.width().next_multiple_of(WIDTH) + 2 * MARGIN];
        let mut this = Self { moves: std::array::from_fn(|_| zeros.clone()), entry: zeros.clone(), exit: zeros };
        for (_, word) in hmms.pronunciations.iter().enumerate().filter(|&(number, _)| Some(number) != excluded) {
            this.entry[MARGIN + word.states[0]] = 1.0;
            for (place, (&state, log_moves)) in word.states.iter().zip(&word.log_moves).enumerate() {
                for (k, log_move) in log_moves.iter().enumerate().take(word.states.len() - place + 1) {
                    let target = if place + k < word.states.len() { &mut this.moves[k] } else { &mut this.exit };
                    target[MARGIN + state] = log_move.exp();
                }
            }
        }
        this
    }

    /// Fills `now`, and returns the chance of being between words after it.
    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, earlier: &[f32], node: f32, emitted: &[f32], now: &mut [f32]) -> f32 {
        for at in blocks(now.len()) {
            let mut arrived = load(simd, &self.entry[at..]) * node;
            for (k, moves) in self.moves.iter().enumerate() {
                arrived = load(simd, &earlier[at - k..]).mul_add(load(simd, &moves[at - k..]), arrived);
            }
            (arrived * load(simd, &emitted[at..])).store(&mut now[at..]);
        }
        normalise(simd, now);
        let mut left = splat(simd, 0.0);
        for at in blocks(now.len()) {
            left = load(simd, &now[at..]).mul_add(load(simd, &self.exit[at..]), left);
        }
        left.sum()
    }

    /// `later` is the next frame's beta times its emissions, and `node` the same for entering a word.
    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, later: &[f32], node: f32, beta: &mut [f32]) {
        for at in blocks(beta.len()) {
            let mut onward = load(simd, &self.exit[at..]) * node;
            for (k, moves) in self.moves.iter().enumerate() {
                onward = load(simd, &later[at + k..]).mul_add(load(simd, &moves[at..]), onward);
            }
            onward.store(&mut beta[at..]);
        }
        normalise(simd, beta);
    }
}

#[inline(always)]
fn blocks(width: usize) -> impl Iterator<Item = usize> {
    (MARGIN..width - MARGIN).step_by(WIDTH)
}

/// Likelihoods relative to the frame's best.
#[inline(always)]
fn emit<S: Simd>(simd: S, row: &[f32], scale: f32, emitted: &mut [f32]) {
    let (own, padding) = emitted[MARGIN..].split_at_mut(row.len());
    own.copy_from_slice(row);
    padding.fill(f32::MIN);
    let mut peak = splat(simd, f32::MIN);
    for at in blocks(emitted.len()) {
        peak = peak.max(load(simd, &emitted[at..]));
    }
    let peak = peak.largest();
    for at in blocks(emitted.len()) {
        ((load(simd, &emitted[at..]) - peak) * scale).at_least(LEAST_LOG_EMISSION).exp().store(&mut emitted[at..]);
    }
}

#[inline(always)]
fn normalise<S: Simd>(simd: S, row: &mut [f32]) {
    let mut total = splat(simd, 0.0);
    for at in blocks(row.len()) {
        total += load(simd, &row[at..]);
    }
    let factor = total.sum().max(f32::MIN_POSITIVE).recip();
    for at in blocks(row.len()) {
        (load(simd, &row[at..]) * factor).at_least(LEAST_SHARE).store(&mut row[at..]);
    }
}
