//! How a word sounds beside the pauses around it, whatever the model makes of it.

use std::ops::Range;

use super::Moment;

pub const SOUND_MEASURES: usize = 5;

/// A word colours this many moments to either side of it.
const MARGIN: usize = 2;
/// A word stands out if the level falls within this many moments on both sides. A change of noise does not.
const SIDE: usize = 20;
const FEWEST_PAUSE_MOMENTS: usize = 3;

pub struct Sound<'a> {
    moments: &'a [Moment],
    frames: usize,
    /// The pauses where they are most like speech.
    pub pause: Moment,
    loudest: f32,
}

impl<'a> Sound<'a> {
    /// `words` are spans of the `frames` frames that cover the same time as `moments`.
    pub fn new(moments: &'a [Moment], frames: usize, words: &[Range<usize>]) -> Self {
        let levels = || moments.iter().map(|moment| moment.level);
        // With no pause, the quietest moment and the periodicity of plain noise stand in.
        let pause = Moment { periodicity: 0.15, steadiness: 0.0, level: levels().fold(f32::MAX, f32::min) };
        let mut sound = Self { moments, frames, pause, loudest: levels().fold(f32::MIN, f32::max) };
        let mut is_pause = vec![true; moments.len()];
        for word in words {
            is_pause[sound.around(word, MARGIN)].fill(false);
        }
        let pauses: Vec<_> = moments.iter().zip(is_pause).filter_map(|(&moment, is)| is.then_some(moment)).collect();
        if pauses.len() >= FEWEST_PAUSE_MOMENTS {
            sound.pause = Moment {
                periodicity: mean_of_highest(&pauses, 2, |moment| moment.periodicity),
                steadiness: mean_of_highest(&pauses, 1, |moment| moment.steadiness),
                level: mean_of_highest(&pauses, 5, |moment| moment.level),
            };
        }
        sound
    }

    /// Each is scaled to spread over a few units.
    pub fn measure(&self, word: &Range<usize>) -> [f32; SOUND_MEASURES] {
        let (span, wide) = (self.around(word, 0), self.around(word, SIDE));
        let own = &self.moments[span.clone()];
        let summit = span.clone().max_by(|&a, &b| self.moments[a].level.total_cmp(&self.moments[b].level));
        let summit = summit.unwrap_or(span.start);
        let peak = self.moments[summit].level;
        let lowest = |span: Range<usize>| self.moments[span].iter().map(|moment| moment.level).fold(peak, f32::min);
        let voiced = own.iter().map(|moment| moment.periodicity).sum::<f32>().max(1e-6);
        [
            5.0 * mean_of_highest(own, 2, |moment| moment.periodicity),
            3.0 * own.iter().map(|moment| moment.steadiness * moment.periodicity).sum::<f32>() / voiced,
            ((peak - self.pause.level) / 3.0).asinh(),
            ((peak - lowest(wide.start..summit).max(lowest(summit..wide.end))) / 3.0).asinh(),
            ((peak - self.loudest) / 5.0).asinh(),
        ]
    }

    /// The moments of a span of frames, never none, and `margin` more on each side.
    fn around(&self, frames: &Range<usize>, margin: usize) -> Range<usize> {
        let count = self.moments.len();
        let (start, end) = (frames.start * count / self.frames, (frames.end * count).div_ceil(self.frames));
        start.saturating_sub(margin)..count.min(end + margin)
    }
}

/// The mean of the highest one in `parts` of the values.
fn mean_of_highest(moments: &[Moment], parts: usize, value: fn(&Moment) -> f32) -> f32 {
    let mut values: Vec<_> = moments.iter().map(value).collect();
    let count = values.len().div_ceil(parts);
    values.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a));
    values[..count].iter().sum::<f32>() / count as f32
}
