//! How each word of a sentence holds up against the background and against the free vocabulary.
//!
//! A frame's *fit* is the log likelihood of the path's state less that of the background, which is the
//! better of silence and the filler. Ratios go through `asinh`, since they range over orders of magnitude.

use std::ops::Range;

use super::{Sound, VoicingMeter};
use crate::error::ensure_finite;
use crate::search::Path;
use crate::{Matrix, Result, ensure};

/// The columns of [`Utterance::word_features`]. Saved models read them by place, so new ones go at the end.
pub const WORD_FEATURES: [&str; 29] = [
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
    // The sentence's SNR in blocks of 20 and 120 ms, as asinh(dB / 5).
    "snr",
    "slow_snr",
    // The share of speech just outside a spotted sentence: a chance match mostly lies in the middle of a phrase.
    "speech_before",
    "speech_after",
    // These are 0 without a meter. A cepstral filler cannot tell speech from noise and music, and they can.
    "periodicity",
    "steadiness",
    "sentence_periodicity",
    "sentence_steadiness",
    // The word's loudness less that of the sentence's loudest word, in units of 5 dB. The background is fainter.
    "level",
    // The energy of the speech between and beside the words, over theirs.
    "energy_beside",
    // The frames of speech in the gaps to the words before and after: a wrong word leaves the true one uncovered.
    "speech_near",
    // The log of the word's states over those that the path visits: a word that was not said is rushed through.
    "skipping",
    // 1 for a word such as "a" or "of", which people swallow.
    "weak",
    // The frames of other talk shortly before the sentence. Amid talk, a sentence is more often a chance match.
    "talk_before",
];
/// How far back `talk_before` looks.
const TALK_SECONDS: f64 = 2.0;
const FAINTEST_DB: f32 = -25.0;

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

    fn is_other_talk(&self) -> bool {
        self.filler > self.rival
    }
}

/// A word of the path.
#[derive(Clone, Debug)]
pub struct Word {
    pub frames: Range<usize>,
    /// How many states it has, if it is said in the shortest way.
    pub states: usize,
    pub is_weak: bool,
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

/// All that is known of one decode.
pub struct Utterance<'a> {
    pub frames: Vec<Frame>,
    pub sound: Sound<'a>,
    /// Speech is *beside* a sentence unless this many frames without speech lie between them. With 0, none is.
    pub pause: usize,
    /// `speech_before` and `speech_after`, which lie outside the frames.
    pub speech_around: [f32; 2],
    /// The frames of other talk shortly before the first.
    pub earlier_talk: usize,
    pub meter: Option<&'a VoicingMeter>,
}

impl Utterance<'_> {
    /// A row for each of a `sentence`'s words.
    pub fn word_features(&self, sentence: &[Word]) -> Result<Vec<f32>> {
        let (frames, sound) = (&self.frames, self.sound);
        let words: &[_] = &sentence.iter().map(|word| word.frames.clone()).collect::<Vec<_>>();
        let fit = |word: &Range<usize>| word.start < word.end && word.end <= frames.len();
        let is_ordered = words.iter().all(fit) && words.is_sorted_by(|a, b| a.end <= b.start);
        ensure!(is_ordered, "words must be spans of frames, in order");
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return Ok(Vec::new()) };
        let start = first.start - reach(frames[..first.start].iter().rev(), self.pause);
        let end = last.end + reach(frames[last.end..].iter(), self.pause);
        let is_speech = |t: &usize| frames[*t].is_speech();
        let gaps = |words: &[Range<usize>]| words.windows(2).map(|pair| pair[0].end..pair[1].start).collect::<Vec<_>>();
        let between = gaps(words).into_iter().flatten().filter(is_speech);
        let beside = (start..first.start).chain(last.end..end).filter(is_speech);
        let spoken = words.iter().map(Range::len).sum::<usize>() as f32;
        let other_energy: f32 = between.clone().chain(beside.clone()).map(|t| sound.energy(t..t + 1)).sum();
        let energy: f32 = words.iter().map(|word| sound.energy(word.clone())).sum();

        let runs = |word: &Range<usize>| frames[word.clone()].chunk_by(|a, b| a.state == b.state);
        let fits: Vec<Vec<_>> = words.iter().map(|w| runs(w).map(|run| mean(run, Frame::fit)).collect()).collect();
        let all_fits = fits.concat();
        let shared = [
            mean(&all_fits, |fit| *fit).asinh(),
            (all_fits.len() as f32).ln(),
            (10.0 * between.count() as f32 / spoken).asinh(),
            (10.0 * beside.count() as f32 / spoken).asinh(),
        ];
        let rival_fit = words.iter().flat_map(|w| &frames[w.clone()]).map(Frame::rival_fit).sum::<f32>() / spoken;
        let snrs = sound.snrs(&(first.start..last.end))?;
        let voicing = match self.meter {
            Some(meter) => sound.voicing(meter, words)?,
            None => vec![[0.0; 4]; words.len()],
        };
        let peaks: Vec<_> = words.iter().map(|word| sound.peak(word)).collect();
        let loudest = peaks.iter().copied().fold(0.0, f32::max);
        let talk = self.talk_before(first.start);

        let mut rows = Vec::with_capacity(words.len() * WORD_FEATURES.len());
        for (place, (word, fits)) in words.iter().zip(&fits).enumerate() {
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
            rows.extend(ratios.map(f32::asinh));
            rows.extend([fits.len() as f32, own.len() as f32 / fits.len() as f32].map(f32::ln));
            rows.extend(shared);
            rows.extend([mean(own, Frame::rival_fit), rival_fit].map(f32::asinh));
            rows.extend(snrs.into_iter().chain(self.speech_around).chain(voicing[place]));
            let level = (10.0 * (peaks[place] / loudest).log10()).max(FAINTEST_DB);
            rows.extend([level / 5.0, (30.0 * other_energy / energy).asinh()]);
            let near = gaps(&words[place.saturating_sub(1)..words.len().min(place + 2)]);
            let near = near.into_iter().flatten().filter(is_speech).count() as f32;
            let Word { states, is_weak, .. } = sentence[place];
            let skipping = (states as f32 / fits.len() as f32).ln().max(0.0);
            rows.extend([(near / 2.0).asinh(), skipping, f32::from(is_weak), (talk as f32 / 10.0).asinh()]);
        }
        ensure_finite("the scores and samples", &rows)?;
        Ok(rows)
    }

    fn talk_before(&self, frame: usize) -> usize {
        let start = frame.checked_sub(self.sound.frames(TALK_SECONDS));
        let within = self.frames[start.unwrap_or(0)..frame].iter().filter(|frame| frame.is_other_talk()).count();
        within + if start.is_none() { self.earlier_talk } else { 0 }
    }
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
