use std::collections::BTreeMap;
use std::sync::Arc;

use numpy::PyArray1;
use pynoise_core::{ensure, search};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::{Array, Object, Result, extract, index_output, indices, output, table};

type Steps = Vec<(usize, usize, usize)>;
type Ends = BTreeMap<usize, f32>;

fn tuples(steps: &[search::Step]) -> Steps {
    steps.iter().map(|step| (step.arc, step.start, step.end)).collect()
}

/// Left-to-right word models. Each state has one column of the scores and one row of `transitions`.
///
/// Args:
///     state_counts: the number of states in each pronunciation.
///     transitions: (states, 3), the probabilities, not logs, to stay, step and skip.
///     states: the state at each place of each pronunciation in turn, so that words can share states. By
///         default each pronunciation has its own, numbered through all of them in turn.
///     variants: the number of pronunciations of each word. By default one. It needs `states`.
///
/// Raises:
///     ValueError: if the sizes disagree, or a value is out of range.
#[pyclass(frozen, module = "pynoise.core")]
pub struct WordHmms {
    pub hmms: Arc<search::WordHmms>,
    /// For pickling.
    arguments: Py<PyTuple>,
}

#[pymethods]
impl WordHmms {
    #[new]
    #[pyo3(signature = (state_counts, transitions, states=None, variants=None))]
    fn new<'py>(
        state_counts: &Object<'py>,
        transitions: &Object<'py>,
        states: Option<&Object<'py>>,
        variants: Option<&Object<'py>>,
    ) -> Result<Self> {
        ensure!(states.is_some() || variants.is_none(), "variants needs states");
        let arguments = (state_counts, transitions, states, variants).into_pyobject(state_counts.py())?.unbind();
        let (counts, transitions) = (indices("state_counts", state_counts)?, table("transitions", transitions)?);
        let variants = variants.map_or(Ok(vec![1; counts.len()]), |variants| indices("variants", variants))?;
        let hmms = match states {
            Some(states) => {
                search::WordHmms::tied(&counts, transitions.matrix()?, &indices("states", states)?, &variants)
            }
            None => search::WordHmms::new(&counts, transitions.matrix()?),
        };
        Ok(Self { hmms: Arc::new(hmms?), arguments })
    }

    fn __getnewargs__(&self, py: Python) -> Py<PyTuple> {
        self.arguments.clone_ref(py)
    }
}

/// A weighted graph of words, expanded into HMM states.
///
/// Args:
///     hmms: the words.
///     arcs: tuples `(source, target, word number or None, log weight, model)`. An arc with no word takes no time.
///     starts: each start node's log weight.
///     finals: each final node's log weight.
///     columns: the states, rising, for which each model has a column of the scores. By default, all.
///
/// Raises:
///     ValueError: if an arc names no word of `hmms`, or empty arcs form a cycle with a positive weight.
#[pyclass(frozen, module = "pynoise.core")]
pub struct Graph {
    pub graph: search::Graph,
    hmms: Py<WordHmms>,
    columns: Option<Vec<usize>>,
}

#[pymethods]
impl Graph {
    #[new]
    #[pyo3(signature = (hmms, arcs, starts, finals, columns=None))]
    fn new(
        hmms: Py<WordHmms>,
        arcs: &Object,
        starts: &Object,
        finals: &Object,
        columns: Option<&Object>,
    ) -> Result<Self> {
        let py = arcs.py();
        let arcs: Vec<(usize, usize, Option<usize>, f32, usize)> =
            extract("arcs", "a list of (source, target, word or None, weight, model), no index negative", arcs)?;
        let arcs = arcs.into_iter().map(|(source, target, word, weight, model)| search::WordArc {
            source,
            target,
            word,
            weight,
            model,
        });
        let nodes = |name, nodes| extract::<Ends>(name, "a dict of nodes and log weights", nodes);
        let (starts, finals) = (nodes("starts", starts)?.into_iter(), nodes("finals", finals)?.into_iter());
        let words = hmms.get().hmms.clone();
        let graph = py.detach(|| search::Graph::new(words, arcs.collect(), starts.collect(), finals.collect()))?;
        let whole = Self { graph, hmms, columns: None };
        match columns {
            Some(columns) => whole.over(columns),
            None => Ok(whole),
        }
    }

    /// The states that the graph's words use, rising.
    #[getter]
    fn states<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        index_output(py, &self.graph.states())
    }

    /// The same graph with these `columns`, for the scores of `Mixtures.select(columns)`.
    fn over(&self, columns: &Object) -> Result<Self> {
        let (py, columns) = (columns.py(), indices("columns", columns)?);
        let graph = py.detach(|| self.graph.over(&columns))?;
        Ok(Self { graph, hmms: self.hmms.clone_ref(py), columns: Some(columns) })
    }

    /// The best `Path` to a final node through `scores` (frames, each model's columns in turn), or None.
    ///
    /// Words that fall more than `beam` behind the best, or behind 1,000 others, are dropped. Without a beam the
    /// search is exact.
    #[pyo3(signature = (scores, *, beam=None))]
    fn viterbi(&self, py: Python, scores: &Object, beam: Option<f32>) -> Result<Option<Path>> {
        let scores = table("scores", scores)?;
        let scores = scores.matrix()?;
        Ok(py.detach(|| search::viterbi(&self.graph, scores, beam.unwrap_or(f32::INFINITY)))?.map(Path))
    }

    /// Up to `count` paths, best first, that differ in more than their `ignored` words.
    #[pyo3(signature = (scores, count, *, beam=None, ignored=Vec::new()))]
    fn alternatives(&self, scores: &Object, count: usize, beam: Option<f32>, ignored: Vec<usize>) -> Result<Vec<Path>> {
        let (py, scores) = (scores.py(), table("scores", scores)?);
        let (scores, beam) = (scores.matrix()?, beam.unwrap_or(f32::INFINITY));
        let paths = py.detach(|| search::alternatives(&self.graph, scores, beam, count, &ignored))?;
        Ok(paths.into_iter().map(Path).collect())
    }

    /// The log likelihood of all paths, and posteriors in the shape of `scores`; or None if no path fits.
    fn posteriors<'py>(&self, py: Python<'py>, scores: &Object<'py>) -> Result<Option<(f64, Array<'py, f32>)>> {
        let scores = table("scores", scores)?;
        let scores = scores.matrix()?;
        let Some(found) = py.detach(|| search::forward_backward(&self.graph, scores, f32::INFINITY))? else {
            return Ok(None);
        };
        let mut posteriors = vec![0.0; scores.values().len()];
        for occupation in found.occupations {
            posteriors[occupation.frame * scores.columns() + occupation.state] += occupation.probability;
        }
        Ok(Some((found.log_likelihood, output(py, posteriors, &[scores.len(), scores.columns()])?)))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (arcs, starts, finals) = self.graph.parts();
        let arcs: Vec<_> = arcs.iter().map(|arc| (arc.source, arc.target, arc.word, arc.weight, arc.model)).collect();
        let [starts, finals] = [starts, finals].map(|ends| ends.iter().copied().collect::<Ends>());
        (&self.hmms, arcs, starts, finals, self.columns.clone()).into_pyobject(py)
    }
}

/// A way through a graph. A search makes it; the arguments are its attributes.
#[pyclass(frozen, module = "pynoise.core")]
pub struct Path(pub search::Path);

#[pymethods]
impl Path {
    #[new]
    fn new(score: f64, steps: Steps, models: &Object, states: &Object) -> Result<Self> {
        let (models, states) = (indices("models", models)?, indices("states", states)?);
        ensure!(models.len() == states.len(), "models and states must each have a value for each frame");
        let is_inside = |&(_, start, end): &(usize, usize, usize)| start <= end && end <= states.len();
        ensure!(steps.iter().all(is_inside), "steps must lie within the frames");
        let steps = steps.into_iter().map(|(arc, start, end)| search::Step { arc, start, end }).collect();
        Ok(Self(search::Path { score, steps, models, states }))
    }

    /// The log likelihood, with the graph's weights.
    #[getter]
    fn score(&self) -> f64 {
        self.0.score
    }

    /// `(arc, first frame, frame after the last)` for every arc taken, empty ones too.
    #[getter]
    fn steps(&self) -> Steps {
        tuples(&self.0.steps)
    }

    /// Each frame's model, (frames,).
    #[getter]
    fn models<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        index_output(py, &self.0.models)
    }

    /// Each frame's state within its model, (frames,).
    #[getter]
    fn states<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        index_output(py, &self.0.states)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.score(), self.steps(), self.models(py), self.states(py)).into_pyobject(py)
    }
}

/// A search that takes frames as they come, and stops where an utterance ends. It serves one thread.
///
/// Args:
///     graph: the graph to search.
///     pauses: the numbers of the words that count as a pause.
///     beam: as for `Graph.viterbi`.
#[pyclass(module = "pynoise.core")]
pub struct OnlineDecoder {
    graph: Py<Graph>,
    decoder: search::OnlineDecoder,
}

#[pymethods]
impl OnlineDecoder {
    #[new]
    #[pyo3(signature = (graph, pauses, *, beam=None))]
    fn new(graph: Py<Graph>, pauses: Vec<usize>, beam: Option<f32>) -> Result<Self> {
        let decoder = search::OnlineDecoder::new(&graph.get().graph, beam.unwrap_or(f32::INFINITY), pauses)?;
        Ok(Self { graph, decoder })
    }

    /// Take rows of `scores` until one of `rules` holds. Gives that rule's place, or None if all rows were taken.
    ///
    /// A rule is `(needs_word, min_pause, max_final_cost, min_frames)`, as in Kaldi's `online-endpoint.h`. It holds
    /// if the best path so far has a word or needs none, and ends in `min_pause` frames of pause or more; the best
    /// path to a final node is at most `max_final_cost` worse; and `frames` is at least `min_frames`.
    fn advance(&mut self, scores: &Object, rules: Vec<(bool, usize, f32, usize)>) -> Result<Option<usize>> {
        let rule = |(needs_word, min_pause, max_final_cost, min_frames)| search::EndpointRule {
            needs_word,
            min_pause,
            max_final_cost,
            min_frames,
        };
        let (py, scores) = (scores.py(), table("scores", scores)?);
        let (scores, rules): (_, Vec<_>) = (scores.matrix()?, rules.into_iter().map(rule).collect());
        Ok(py.detach(|| self.decoder.advance(&self.graph.get().graph, scores, &rules))?)
    }

    /// The number of frames taken so far.
    #[getter]
    fn frames(&self) -> usize {
        self.decoder.frames()
    }

    /// The steps of the best path so far, as in `Path`. The last may stop within its word.
    #[getter]
    fn steps(&self) -> Steps {
        tuples(&self.decoder.steps(&self.graph.get().graph))
    }

    /// The steps of the best path so far that ends in a final node, or None.
    #[getter]
    fn final_steps(&self) -> Option<Steps> {
        self.decoder.final_steps(&self.graph.get().graph).map(|steps| tuples(&steps))
    }

    /// A decoder in the same state, to try frames on.
    fn copy(&self, py: Python) -> Self {
        Self { graph: self.graph.clone_ref(py), decoder: self.decoder.clone() }
    }
}
