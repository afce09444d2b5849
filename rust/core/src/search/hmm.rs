//! Left-to-right word models, as chains of tied states.

use std::ops::Range;

use crate::error::LARGEST;
use crate::simd::{Block, IMPOSSIBLE, Lanes, Simd, WIDTH, is_possible, load};
use crate::{Matrix, Result, ensure};

/// A state may stay, step to the next, or skip one. A move past the last state leaves the word.
pub const MOVES: usize = 3;

/// Sixteen consecutive places of a chain, with their log transition probabilities.
#[derive(Clone, Debug)]
pub(crate) struct Links {
    /// `arriving[k]`: from the state `k` places back.
    pub arriving: [Block; MOVES],
    /// `leaving[k]`: to the state `k` places on, within the word.
    pub leaving: [Block; MOVES],
    pub entry: Block,
    pub exit: Block,
    /// Each place's column among one model's scores.
    pub columns: [u32; WIDTH],
    /// Whether the columns count up by one, as a whole word's do.
    is_contiguous: bool,
}

impl Links {
    /// Each place's score. `row` starts at the model's first column, and has `WIDTH` spare values at its end.
    #[inline(always)]
    pub fn emissions<S: Simd>(&self, simd: S, row: &[f32]) -> Lanes<S> {
        if self.is_contiguous {
            return load(simd, &row[self.columns[0] as usize..]);
        }
        let mut block = Block::filled(0.0);
        for (score, &column) in block.0.iter_mut().zip(&self.columns) {
            *score = row[column as usize];
        }
        block.lanes(simd)
    }
}

/// One way to say a word.
#[derive(Clone, Debug)]
pub(crate) struct Pronunciation {
    /// The tied state at each place.
    pub states: Vec<usize>,
    pub log_moves: Vec<[f32; MOVES]>,
    pub links: Vec<Links>,
    /// The places from which the word can be left, with the log probability of doing so.
    pub exits: Vec<(usize, f32)>,
}

impl Pronunciation {
    fn new(states: &[usize], transitions: Matrix) -> Self {
        let log_row = |&state: &usize| std::array::from_fn(|k| transitions.row(state)[k].ln().max(IMPOSSIBLE));
        let (count, moves): (_, Vec<[f32; MOVES]>) = (states.len(), states.iter().map(log_row).collect());
        let exit = |place: usize| moves.get(place)?.get(count - place).copied();
        let links = (0..count).step_by(WIDTH).map(|start| {
            let block = |value: &dyn Fn(usize) -> Option<f32>| {
                let inside = |place: usize| (place < count).then(|| value(place)).flatten();
                Block(std::array::from_fn(|lane| inside(start + lane).unwrap_or(IMPOSSIBLE)))
            };
            Links {
                arriving: std::array::from_fn(|k| block(&|place| Some(moves[place.checked_sub(k)?][k]))),
                leaving: std::array::from_fn(|k| block(&|place| (place + k < count).then(|| moves[place][k]))),
                entry: block(&|place| (place == 0).then_some(0.0)),
                exit: block(&exit),
                columns: [0; WIDTH],
                is_contiguous: false,
            }
        });
        let exits = (0..count).filter_map(|place| Some((place, exit(place).filter(|&p| is_possible(p))?)));
        let mut this =
            Self { states: states.to_vec(), links: links.collect(), exits: exits.collect(), log_moves: moves };
        this.set_columns(|state| state);
        this
    }

    fn set_columns(&mut self, column_of: impl Fn(usize) -> usize) {
        for (links, states) in self.links.iter_mut().zip(self.states.chunks(WIDTH)) {
            links.columns = std::array::from_fn(|lane| column_of(states[lane.min(states.len() - 1)]) as u32);
            links.is_contiguous = links.columns[..states.len()].windows(2).all(|pair| pair[0] + 1 == pair[1]);
        }
    }

    pub fn column(&self, place: usize) -> usize {
        self.links[place / WIDTH].columns[place % WIDTH] as usize
    }

    /// The best way through the chain over exactly `frames`: its score and each frame's place.
    /// The model's scores start at `first_column`.
    pub fn align(&self, scores: Matrix, first_column: usize, frames: Range<usize>) -> (f32, Vec<usize>) {
        let (count, moves) = (self.states.len(), &self.log_moves);
        let columns: Vec<_> = (0..count).map(|place| first_column + self.column(place)).collect();
        let mut best = vec![IMPOSSIBLE; count];
        let mut taken = vec![0u8; count * frames.len()];
        for (t, taken) in frames.clone().zip(taken.chunks_exact_mut(count)) {
            let row = scores.row(t);
            for place in (0..count).rev() {
                let mut arrival = if (t, place) == (frames.start, 0) { 0.0 } else { IMPOSSIBLE };
                for k in 0..MOVES.min(place + 1) {
                    let candidate = best[place - k] + moves[place - k][k];
                    if candidate > arrival {
                        (arrival, taken[place]) = (candidate, k as u8);
                    }
                }
                best[place] = arrival + row[columns[place]];
            }
        }
        let endings = self.exits.iter().map(|&(place, leaving)| (best[place] + leaving, place));
        let (score, mut place) = endings.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((IMPOSSIBLE, 0));
        let mut places = vec![0; frames.len()];
        for (own, taken) in places.iter_mut().zip(taken.chunks_exact(count)).rev() {
            *own = place;
            place -= usize::from(taken[place]);
        }
        (score, places)
    }
}

/// The HMM of every word. A tied state has one mixture and one row of transitions, and any chain may use it.
#[derive(Clone, Debug)]
pub struct WordHmms {
    pub(crate) pronunciations: Vec<Pronunciation>,
    /// Each word's part of `pronunciations`.
    pub(crate) words: Vec<Range<usize>>,
    /// The columns that each model has in a matrix of scores.
    width: usize,
}

impl WordHmms {
    /// Whole words: each has one pronunciation and its own states, which are numbered through all words in turn.
    /// `transitions` holds each state's probabilities of staying, stepping and skipping.
    pub fn new(state_counts: &[usize], transitions: Matrix) -> Result<Self> {
        let total = state_counts.iter().fold(0usize, |total, &count| total.saturating_add(count));
        ensure!(transitions.len() == total, "transitions must have the shape ({total}, {MOVES})");
        Self::tied(state_counts, transitions, &(0..total).collect::<Vec<_>>(), &vec![1; state_counts.len()])
    }

    /// `state_counts` has the length of each pronunciation, and `states` their tied states in turn.
    /// `variants` has the number of pronunciations of each word.
    pub fn tied(state_counts: &[usize], transitions: Matrix, states: &[usize], variants: &[usize]) -> Result<Self> {
        let sum = |counts: &[usize]| counts.iter().fold(0usize, |total, &count| total.saturating_add(count));
        ensure!(!state_counts.is_empty() && !state_counts.contains(&0), "state_counts must all be positive");
        ensure!(sum(state_counts) == states.len(), "states must have as many values as state_counts add up to");
        ensure!(
            !variants.contains(&0) && sum(variants) == state_counts.len(),
            "variants must be positive, and add up to the number of state_counts"
        );
        let width = transitions.len();
        ensure!(transitions.columns() == MOVES, "transitions must have the shape ({width}, {MOVES})");
        ensure!(states.iter().all(|&state| state < width), "states must be below {width}");
        let is_valid = |&state: &usize| transitions.row(state).iter().all(|p| (0.0..=1.0).contains(p));
        ensure!(states.iter().all(is_valid), "transitions must be from 0 to 1");
        let pronunciations = ranges(state_counts).map(|own| Pronunciation::new(&states[own], transitions)).collect();
        Ok(Self { pronunciations, words: ranges(variants).collect(), width })
    }

    /// Only `words`, for scores that have a column only for each of `states`. Both rise. Words keep their numbers.
    pub(crate) fn over(&self, words: &[usize], states: &[usize]) -> Self {
        let mut narrow = Self { pronunciations: Vec::new(), words: vec![0..0; self.words.len()], width: states.len() };
        for &word in words {
            let first = narrow.pronunciations.len();
            narrow.pronunciations.extend_from_slice(&self.pronunciations[self.words[word].clone()]);
            narrow.words[word] = first..narrow.pronunciations.len();
        }
        for pronunciation in &mut narrow.pronunciations {
            pronunciation.set_columns(|state| states.partition_point(|&other| other < state));
        }
        narrow
    }

    /// The columns that each model has in a matrix of scores.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    pub(crate) fn check_scores(&self, scores: Matrix, models: usize) -> Result<()> {
        let width = self.width;
        ensure!(
            scores.columns() >= models * width && scores.columns().is_multiple_of(width),
            "scores must have {width} columns for each of {models} models, not {} in all",
            scores.columns()
        );
        let is_bounded = scores.values().iter().fold(true, |all, &score| all & (score <= LARGEST));
        ensure!(is_bounded, "scores must not be NaN or above {LARGEST:e}");
        Ok(())
    }
}

/// Consecutive ranges of these lengths, from 0.
fn ranges(lengths: &[usize]) -> impl Iterator<Item = Range<usize>> {
    lengths.iter().scan(0, |end, length| {
        Some(
            *end..{
                *end += length;
                *end
            },
        )
    })
}
