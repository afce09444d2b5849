//! How each word of a sentence holds up against the background and against the free vocabulary.
//!
//! A frame's *fit* is the log likelihood of the path's state less that of the background, which is the
//! better of silence and the filler. Ratios go through `asinh`, since they range over orders of magnitude.

use std::ops::Range;

use crate::search::Path;
use crate::{Matrix, Result, ensure};

/// The columns of [`word_features`]. Saved models read them by place, so new ones go at the end.
pub const WORD_FEATURES: [&str; 15] = [
    // The mean fit, with each state counting equally: a wrong word rushes through the states that do not fit.
    "state_fit",
    "frame_fit",
    // The lowest mean fit of two, and of four, states in a row.
    "weakest_pair",
    "weakest_four",
    // The total by which the path trails the free vocabulary's, over the word and half of each pause beside it.
    "vocabulary_gap",
    // The mean log likelihood of the word, and of the filler, over that of silence.
    "word_over_silence",
    "filler_over_silence",
    "log_states",
    "log_frames_per_state",
    // These four are the same for every word of the sentence.
    "sentence_fit",
    "log_sentence_states",
    // The frames of speech that no word covers, for each that one does: between the words, and beside them.
    "speech_between",
    "speech_beside",
    // The mean log likelihood of the word, and of the sentence, less that of each frame's best state but the filler's.
    "rival_fit",
    "sentence_rival_fit",
];

/// The log likelihoods of one frame, under the path's model.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub state: usize,
    pub own: f32,
    /// On the best path through any words of the vocabulary.
    pub free: f32,
    pub silence: f32,
    pub filler: f32,
    /// The best of all states but the filler's.
    pub rival: f32,
}

impl Frame {
    fn fit(&self) -> f32 {
        self.own - self.silence.max(self.filler)
    }

    fn rival_fit(&self) -> f32 {
        self.own - self.rival
    }

    fn is_speech(&self) -> bool {
        self.filler > self.silence
    }
}

/// Picks each frame's scores. `columns` are the states, rising, for which each model has a column of `scores`.
/// With no `filler`, the rival stands in for it.
pub fn frames_of(
    scores: Matrix,
    columns: &[usize],
    [path, free]: [&Path; 2],
    [silence, filler]: [&[usize]; 2],
) -> Result<Vec<Frame>> {
    let width = columns.len();
    let fits = |path: &Path| {
        path.states.len() == scores.len() && path.models.iter().all(|model| (model + 1) * width <= scores.columns())
    };
    ensure!(fits(path) && fits(free), "the paths must come from these scores");
    let places = |states: &[usize]| -> Result<Vec<usize>> {
        let found: Option<Vec<_>> = states.iter().map(|state| columns.binary_search(state).ok()).collect();
        ensure!(found.is_some(), "columns must rise, and include every state of the paths and the background");
        Ok(found.unwrap_or_default())
    };
    ensure!(!silence.is_empty(), "silence must have a state");
    let (own, others, silence, filler) =
        (places(&path.states)?, places(&free.states)?, places(silence)?, places(filler)?);
    let mut handicaps = vec![0.0; width];
    filler.iter().for_each(|&place| handicaps[place] = f32::NEG_INFINITY);
    let frame = |(t, row): (usize, &[f32])| {
        let scores = &row[path.models[t] * width..];
        let best = |places: &[usize]| places.iter().map(|&place| scores[place]).fold(f32::MIN, f32::max);
        let free = row[free.models[t] * width + others[t]];
        let rival = scores.iter().zip(&handicaps).map(|(score, handicap)| score + handicap).fold(f32::MIN, f32::max);
        let filler = if filler.is_empty() { rival } else { best(&filler) };
        Frame { state: path.states[t], own: scores[own[t]], free, silence: best(&silence), filler, rival }
    };
    Ok(scores.rows().enumerate().map(frame).collect())
}

/// A row for each of a sentence's `words`. Speech is *beside* the sentence unless `pause` frames without speech
/// lie between them, so the features do not depend on how long the recording is. With 0, none is.
pub fn word_features(frames: &[Frame], words: &[Range<usize>], pause: usize) -> Result<Vec<f32>> {
    let is_ordered = words.iter().all(|word| word.start < word.end) && words.is_sorted_by(|a, b| a.end <= b.start);
    ensure!(is_ordered && words.iter().all(|word| word.end <= frames.len()), "words must be spans of frames, in order");
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return Ok(Vec::new()) };
    let start = first.start - reach(frames[..first.start].iter().rev(), pause);
    let end = last.end + reach(frames[last.end..].iter(), pause);
    let speech = |span: Range<usize>| frames[span].iter().filter(|frame| frame.is_speech()).count() as f32;
    let spoken = words.iter().map(Range::len).sum::<usize>() as f32;
    let between: f32 = words.windows(2).map(|pair| speech(pair[0].end..pair[1].start)).sum();
    let beside = speech(start..first.start) + speech(last.end..end);

    let runs = |word: &Range<usize>| frames[word.clone()].chunk_by(|a, b| a.state == b.state);
    let fits: Vec<Vec<_>> = words.iter().map(|word| runs(word).map(|run| mean(run, Frame::fit)).collect()).collect();
    let all_fits = fits.concat();
    let sentence = [
        mean(&all_fits, |fit| *fit).asinh(),
        (all_fits.len() as f32).ln(),
        (10.0 * between / spoken).asinh(),
        (10.0 * beside / spoken).asinh(),
    ];
    let rival_fit = words.iter().flat_map(|word| &frames[word.clone()]).map(Frame::rival_fit).sum::<f32>() / spoken;
    let row = |(place, (word, fits)): (usize, (&Range<usize>, &Vec<f32>))| {
        let own = &frames[word.clone()];
        let from = if place == 0 { start } else { words[place - 1].end.midpoint(word.start) };
        let to = words.get(place + 1).map_or(end, |next| word.end.midpoint(next.start));
        let weakest = |count: usize| {
            fits.windows(count.min(fits.len())).map(|run| mean(run, |fit| *fit)).fold(f32::MAX, f32::min)
        };
        let ratios = [
            mean(fits, |fit| *fit),
            mean(own, Frame::fit),
            weakest(2),
            weakest(4),
            frames[from..to].iter().map(|frame| frame.free - frame.own).sum::<f32>().max(0.0) / 5.0,
            mean(own, |frame| frame.own - frame.silence),
            mean(own, |frame| frame.filler - frame.silence),
        ];
        let sizes = [fits.len() as f32, own.len() as f32 / fits.len() as f32];
        let rivals = [mean(own, Frame::rival_fit), rival_fit].map(f32::asinh);
        ratios.map(f32::asinh).into_iter().chain(sizes.map(f32::ln)).chain(sentence).chain(rivals)
    };
    Ok(words.iter().zip(&fits).enumerate().flat_map(row).collect())
}

/// How many of `frames` come before the first run of `pause` without speech, or before their silent end.
fn reach<'a>(frames: impl Iterator<Item = &'a Frame>, pause: usize) -> usize {
    let mut reached = 0;
    for (passed, frame) in frames.enumerate() {
        if passed - reached >= pause {
            break;
        }
        if frame.is_speech() {
            reached = passed + 1;
        }
    }
    reached
}

fn mean<T>(items: &[T], value: impl Fn(&T) -> f32) -> f32 {
    items.iter().map(value).sum::<f32>() / items.len() as f32
}
