use pynoise_core::confidence;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::{Array, Object, Result, indices, output, table, vector};
use crate::search::Path;

/// The names of the columns of `word_features`.
#[pyfunction]
pub fn word_feature_names() -> Vec<&'static str> {
    confidence::WORD_FEATURES.to_vec()
}

/// How each word holds up against the background and against the vocabulary, (words, features).
///
/// Args:
///     scores: (frames, each model's `columns` in turn).
///     columns: the states that were scored, rising.
///     paths: the best path under the grammar, and the best through any words of the vocabulary.
///     background: the states of silence, and those of the filler. With no filler, each frame's best state serves.
///     sound: the samples, their rate in Hz, the first frame's start and a frame's length in seconds, and a
///         `VoicingMeter` or None.
///     sentences: for each sentence, each word's first frame, the frame after its last, the fewest states that
///         it has, and whether it is a weak word.
///     around: the frames without speech that part a sentence from other speech; the share of speech just
///         before the first frame and just after the last; and the frames of other talk shortly before the first.
///
/// Raises:
///     ValueError: if the arguments do not belong together.
#[pyfunction]
pub fn word_features<'py>(
    scores: &Object<'py>,
    columns: &Object<'py>,
    paths: (Bound<'py, Path>, Bound<'py, Path>),
    background: (Vec<usize>, Vec<usize>),
    sound: (Object<'py>, f64, f64, f64, Option<Bound<'py, VoicingMeter>>),
    sentences: Vec<Vec<(usize, usize, usize, bool)>>,
    around: (usize, f32, f32, usize),
) -> Result<Array<'py, f32>> {
    let (py, scores, columns) = (scores.py(), table("scores", scores)?, indices("columns", columns)?);
    let (scores, paths) = (scores.matrix()?, [&paths.0.get().0, &paths.1.get().0]);
    let (samples, meter) = (vector("samples", &sound.0)?, sound.4.as_ref().map(|meter| &meter.get().0));
    let sound = confidence::Sound::new(samples.values(), sound.1, sound.2, sound.3)?;
    let rows = py.detach(|| -> pynoise_core::Result<_> {
        let frames = confidence::frames_of(scores, &columns, paths, [&background.0, &background.1])?;
        let (pause, before, after, earlier_talk) = around;
        let utterance =
            confidence::Utterance { frames, sound, pause, speech_around: [before, after], earlier_talk, meter };
        let mut rows = Vec::new();
        for words in sentences {
            let word = |(start, end, states, is_weak)| confidence::Word { frames: start..end, states, is_weak };
            rows.extend(utterance.word_features(&words.into_iter().map(word).collect::<Vec<_>>())?);
        }
        Ok(rows)
    })?;
    let width = confidence::WORD_FEATURES.len();
    let shape = [rows.len() / width, width];
    Ok(output(py, rows, &shape)?)
}

/// Measures how like a voice a sound is, in audio of `sample_rate` Hz.
#[pyclass(frozen, module = "pynoise.core")]
pub struct VoicingMeter(confidence::VoicingMeter);

#[pymethods]
impl VoicingMeter {
    #[new]
    fn new(sample_rate: f64) -> Result<Self> {
        Ok(Self(confidence::VoicingMeter::new(sample_rate)?))
    }

    /// For each 25 ms of `samples`, the periodicity and its steadiness: (steps, 2).
    ///
    /// Periodicity is the highest autocorrelation at a voice's period, from about 0 to 1. Steadiness is the
    /// cosine between autocorrelations 75 ms apart: notes hold their pitch, and speech glides.
    fn measure<'py>(&self, samples: &Object<'py>) -> Result<Array<'py, f32>> {
        let (py, samples) = (samples.py(), vector("samples", samples)?);
        let samples = samples.values();
        let rows = py.detach(|| self.0.measure(samples))?;
        let shape = [rows.len(), 2];
        Ok(output(py, rows.into_flattened(), &shape)?)
    }
}

/// A network with one hidden layer of tanh units, and a logistic output. Biases come last.
///
/// Args:
///     hidden: (inputs + 1, units)
///     output: (units + 1,)
#[pyclass(frozen, module = "pynoise.core")]
pub struct Classifier {
    classifier: confidence::Classifier,
    /// For pickling.
    arguments: Py<PyTuple>,
}

#[pymethods]
impl Classifier {
    #[new]
    fn new<'py>(hidden: &Object<'py>, output: &Object<'py>) -> Result<Self> {
        let arguments = (hidden, output).into_pyobject(hidden.py())?.unbind();
        let (hidden, output) = (table("hidden", hidden)?, vector("output", output)?);
        Ok(Self { classifier: confidence::Classifier::new(hidden.matrix()?, output.values())?, arguments })
    }

    /// A probability for each of `rows` (rows, inputs).
    fn probabilities(&self, rows: &Object) -> Result<Vec<f32>> {
        let (py, rows) = (rows.py(), table("rows", rows)?);
        let rows = rows.matrix()?;
        Ok(py.detach(|| self.classifier.probabilities(rows))?)
    }

    fn __getnewargs__(&self, py: Python) -> Py<PyTuple> {
        self.arguments.clone_ref(py)
    }
}
