//! Measurements of how well a path's words fit, from which the host judges whether to believe them.

use std::ops::Range;

use super::Moment;
use super::sound::{SOUND_MEASURES, Sound};
use super::word_loop::{WholeWords, word_posteriors};
use crate::error::ensure_finite;
use crate::search::{Path, WordHmms};
use crate::{Matrix, Result, ensure};

/// Flattens the posteriors, which frames that are not independent make far too sharp.
const POSTERIOR_SCALE: f32 = 0.04;

/// How a word fits its model.
const FIT_MEASURES: usize = 11;
/// Whether a word stands apart, at an edge of the utterance, as extra ones do.
const PLACE_MEASURES: usize = 2;
/// Measures of the utterance that no word has.
const OVERALL_MEASURES: usize = 10;
pub const WORD_MEASURES: usize = FIT_MEASURES + SOUND_MEASURES + PLACE_MEASURES;
/// The words' means and least values, and the overall ones.
pub const UTTERANCE_MEASURES: usize = 2 * WORD_MEASURES + OVERALL_MEASURES;

/// What a path is compared with.
#[derive(Clone, Copy, Debug)]
pub struct Background<'a> {
    /// Any of these words but the filler may come in any order, with no word penalty.
    pub hmms: &'a WordHmms,
    pub silence: usize,
    /// A word that stands for any speech.
    pub filler: Option<usize>,
}

/// One frame's log likelihoods under the path's model.
struct Frame {
    path: f32,
    best: f32,
    silence: f32,
    filler: f32,
    /// Of the path's word, among all free paths.
    posterior: f32,
}

/// Scores are never NaN, and a plain comparison is several times as fast as `f32::max`.
fn largest(scores: &[f32]) -> f32 {
    scores.iter().fold(f32::MIN, |peak, &score| if score > peak { score } else { peak })
}

fn mean(frames: &[Frame], value: impl Fn(&Frame) -> f32) -> f32 {
    frames.iter().map(value).sum::<f32>() / frames.len().max(1) as f32
}

/// A row for each word of `path` but silence: its own measurements, those of the utterance, and `context`.
/// Likelihood ratios go through `asinh`, since they range over orders of magnitude with the SNR.
/// `sound` has a [`Moment`] in each row, and spans the same time as the frames.
pub fn evidence(
    scores: Matrix,
    path: &Path,
    background: Background,
    sound: Matrix,
    context: &[f32],
) -> Result<Vec<f32>> {
    let Background { hmms, silence, filler } = background;
    let (states, whole) = (hmms.width(), WholeWords::of(hmms)?);
    hmms.check_scores(scores, 1)?;
    ensure!(silence.max(filler.unwrap_or(0)) < hmms.word_count(), "silence and filler must be words of hmms");
    let fits = |(&model, &state): (&usize, &usize)| state < states && (model + 1) * states <= scores.columns();
    ensure!(
        path.states.len() == scores.len() && path.models.iter().zip(&path.states).all(fits),
        "path must come from these scores and the same word models"
    );
    ensure!(!sound.is_empty() && sound.columns() == 3, "sound must have at least one row, and three columns");
    ensure_finite("sound", sound.values())?;
    let own: Vec<_> = scores.rows().zip(&path.models).map(|(row, model)| &row[model * states..][..states]).collect();
    let peak = |row: &[f32], word: usize| largest(&row[whole.0[word].clone()]);
    let frame = |((row, &state), posterior): ((&&[f32], &usize), f32)| {
        let best = (0..hmms.word_count()).filter(|&word| Some(word) != filler).map(|word| peak(row, word));
        let best = best.fold(f32::MIN, f32::max);
        let filler = filler.map_or(best, |word| peak(row, word));
        Frame { path: row[state], best, silence: peak(row, silence), filler, posterior }
    };
    let posteriors = word_posteriors(hmms, filler, &own, POSTERIOR_SCALE, &path.states)?;
    let frames: Vec<_> = own.iter().zip(&path.states).zip(posteriors).map(frame).collect();

    let is_silent = |span: &Range<usize>| whole.0[silence].contains(&path.states[span.start]);
    let spans = path.steps.iter().map(|step| step.start..step.end).filter(|span| !span.is_empty());
    let (pauses, spans): (Vec<_>, Vec<_>) = spans.partition(is_silent);
    let moments: Vec<_> =
        sound.rows().map(|row| Moment { periodicity: row[0], steadiness: row[1], level: row[2] }).collect();
    let sound = Sound::new(&moments, frames.len(), &spans);
    let measure = |(place, span): (usize, &Range<usize>)| {
        let size = whole.states_at(path.states[span.start]).len();
        [
            &measure_fit(&frames[span.clone()], &path.states[span.clone()], size)[..],
            &sound.measure(span),
            &measure_place(&spans, place),
        ]
        .concat()
    };
    let words: Vec<_> = spans.iter().enumerate().map(measure).collect();

    let spoken = spans.iter().map(Range::len).sum::<usize>() as f32;
    let total = |spans: &[Range<usize>], value: fn(&Frame) -> f32| {
        spans.iter().flat_map(|span| &frames[span.clone()]).map(value).sum::<f32>()
    };
    let means = (0..WORD_MEASURES)
        .map(|m| words.iter().zip(&spans).map(|(word, span)| word[m] * span.len() as f32).sum::<f32>() / spoken);
    let least = (0..WORD_MEASURES).map(|m| words.iter().map(|word| word[m]).fold(f32::MAX, f32::min));
    let most = |m: usize| words.iter().map(|word| word[m]).fold(f32::MIN, f32::max);
    let overall: [f32; OVERALL_MEASURES] = [
        (words.len() as f32).ln(),
        (total(&spans, |frame| frame.path - frame.silence) / 50.0).asinh(),
        (total(&spans, |frame| frame.path - frame.filler) / 50.0).asinh(),
        // Sound in the pauses that is more like speech than like silence.
        (total(&pauses, |frame| (frame.filler.max(frame.best) - frame.path).max(0.0)) / spoken).asinh(),
        most(0),
        most(FIT_MEASURES),
        most(FIT_MEASURES + 2),
        5.0 * sound.pause.periodicity,
        3.0 * sound.pause.steadiness,
        spoken / frames.len() as f32,
    ];
    let utterance: Vec<_> = means.chain(least).chain(overall).chain(context.iter().copied()).collect();
    Ok(words.iter().flat_map(|word| word.iter().chain(&utterance)).copied().collect())
}

fn measure_fit(frames: &[Frame], states: &[usize], size: usize) -> [f32; FIT_MEASURES] {
    let (length, size) = (frames.len() as f32, size as f32);
    let over_silence = mean(frames, |frame| frame.path - frame.silence);
    let posterior = mean(frames, |frame| frame.posterior).clamp(0.002, 0.998);
    let thirds = frames.chunks(frames.len().div_ceil(3));
    let worst_third = thirds.map(|third| mean(third, |f| f.path - f.best.max(f.filler))).fold(f32::MAX, f32::min);
    // 1 if every state lasts equally long. A wrong word rushes through most states and lingers in a few.
    let unevenness = states.chunk_by(|a, b| a == b).map(|run| (run.len() as f32 / length).powi(2)).sum::<f32>() * size;
    [
        (over_silence * length / 20.0).asinh(),
        over_silence.asinh(),
        mean(frames, |frame| frame.path - frame.best).asinh(),
        mean(frames, |frame| frame.path - frame.filler).asinh(),
        mean(frames, |frame| frame.best - frame.filler).asinh(),
        worst_third.asinh(),
        (posterior / (1.0 - posterior)).ln(),
        (mean(frames, |frame| frame.path) / 20.0).asinh(),
        size.ln(),
        (length / size).ln(),
        unevenness.ln(),
    ]
}

fn measure_place(words: &[Range<usize>], place: usize) -> [f32; PLACE_MEASURES] {
    let neighbours = &words[place.saturating_sub(1)..words.len().min(place + 2)];
    let gap = neighbours.windows(2).map(|pair| pair[1].start - pair[0].end).min().unwrap_or(0);
    [(gap as f32 / 5.0).asinh(), if neighbours.len() < 3 { 1.0 } else { 0.0 }]
}
