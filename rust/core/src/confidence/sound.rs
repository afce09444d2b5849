//! What the samples say about a sentence that the scores do not: its noise, its loudness and its voicing.

use std::ops::Range;

use super::voicing::{STEP_SECONDS, VoicingMeter};
use crate::signal::{levels, sum};
use crate::{Result, ensure};

/// Only the sound this close to a sentence counts, so its features do not depend on the recording's length.
const MARGIN_SECONDS: f64 = 0.5;
/// Over the longer block babble evens out, and words do not.
const BLOCK_SECONDS: [f64; 2] = [0.02, 0.12];
const CLEAN_DB: f32 = 30.0;
/// A word's loudness is that of its loudest stretch of this length.
const PEAK_SECONDS: f64 = 0.06;
const SILENT_POWER: f32 = 1e-12;

/// The samples behind the frames. Frame `t` starts at `lead + t · step` seconds.
#[derive(Clone, Copy)]
pub struct Sound<'a> {
    samples: &'a [f32],
    rate: f64,
    lead: f64,
    step: f64,
}

impl<'a> Sound<'a> {
    pub fn new(samples: &'a [f32], rate: f64, lead: f64, step: f64) -> Result<Self> {
        ensure!((1e2..=1e6).contains(&rate), "the sample rate must be from 100 to 1000000 Hz");
        ensure!(lead.abs() <= 10.0 && (1e-6..=10.0).contains(&step), "frames must last from a microsecond to 10 s");
        Ok(Self { samples, rate, lead, step })
    }

    /// The sum of the squared samples of these frames.
    pub(super) fn energy(&self, frames: Range<usize>) -> f32 {
        sum(self.between(self.seconds(frames.start), self.seconds(frames.end)), |x| x * x) + SILENT_POWER
    }

    pub(super) fn peak(&self, word: &Range<usize>) -> f32 {
        let energies: Vec<_> = word.clone().map(|t| self.energy(t..t + 1)).collect();
        let count = self.frames(PEAK_SECONDS).clamp(1, energies.len());
        energies.windows(count).map(|run| run.iter().sum::<f32>() / count as f32).fold(0.0, f32::max)
    }

    pub(super) fn snrs(&self, sentence: &Range<usize>) -> Result<[f32; 2]> {
        let (near, _) = self.near(sentence);
        let [quick, slow] = BLOCK_SECONDS.map(|block| levels(near, (block * self.rate).round() as usize));
        Ok([quick?, slow?].map(|(speech, noise)| ((speech - noise).min(CLEAN_DB) / 5.0).asinh()))
    }

    /// For each word, the periodicity of its more voiced half and the steadiness where it is voiced, and then
    /// the means of both over the sentence.
    pub(super) fn voicing(&self, meter: &VoicingMeter, words: &[Range<usize>]) -> Result<Vec<[f32; 4]>> {
        let (near, start) = self.near(&(words[0].start..words[words.len() - 1].end));
        let steps = meter.measure(near)?;
        let step_of = |frame| (((self.seconds(frame) - start) / STEP_SECONDS) as usize).min(steps.len() - 1);
        let voice = |word: &Range<usize>| {
            let own = &steps[step_of(word.start)..=step_of(word.end)];
            let mut periodicity: Vec<_> = own.iter().map(|step| step[0].max(1e-6)).collect();
            let steady = periodicity.iter().zip(own).map(|(weight, step)| weight * step[1]).sum::<f32>();
            periodicity.sort_unstable_by(f32::total_cmp);
            let upper = &periodicity[own.len() / 2..];
            [5.0 * upper.iter().sum::<f32>() / upper.len() as f32, 3.0 * steady / periodicity.iter().sum::<f32>()]
        };
        let each: Vec<_> = words.iter().map(voice).collect();
        let frames = words.iter().map(Range::len).sum::<usize>() as f32;
        let mean = |k: usize| each.iter().zip(words).map(|(own, word)| own[k] * word.len() as f32 / frames).sum();
        let sentence: [f32; 2] = [mean(0), mean(1)];
        Ok(each.iter().map(|own| [own[0], own[1], sentence[0], sentence[1]]).collect())
    }

    /// The samples of a sentence with its margins, and the time at which they start.
    fn near(&self, sentence: &Range<usize>) -> (&'a [f32], f64) {
        let start = (self.seconds(sentence.start) - MARGIN_SECONDS).max(0.0);
        (self.between(start, self.seconds(sentence.end) + MARGIN_SECONDS), start)
    }

    fn between(&self, start: f64, end: f64) -> &'a [f32] {
        let [start, end] = [start, end].map(|time| ((time * self.rate).round() as usize).min(self.samples.len()));
        &self.samples[start..end]
    }

    pub(super) fn frames(&self, seconds: f64) -> usize {
        (seconds / self.step).round() as usize
    }

    fn seconds(&self, frame: usize) -> f64 {
        self.lead + frame as f64 * self.step
    }
}
