use numpy::PyArray1;
use pynoise_core::simd::Isa;
use pynoise_core::{Error, ensure, gmm};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::{Array, Input, Object, Result, index_output, indices, output, table, vector};

/// A mixture of diagonal Gaussians for each state. It cannot change, and `len()` counts its Gaussians.
///
/// Args:
///     means: (Gaussians, dimension)
///     variances: (Gaussians, dimension), from 1e-12 to 1e9.
///     weights: (Gaussians,), positive. They are used as given, so each state's should sum to one.
///     states: (Gaussians,), each one's state, counting up from 0 without gaps.
///
/// Raises:
///     ValueError: if the shapes disagree, or a value is out of range.
#[pyclass(frozen, module = "pynoise.core")]
pub struct Mixtures(pub gmm::Mixtures);

#[pymethods]
impl Mixtures {
    #[new]
    fn new(py: Python, means: &Object, variances: &Object, weights: &Object, states: &Object) -> Result<Self> {
        let (means, variances) = (table("means", means)?, table("variances", variances)?);
        let (weights, states) = (vector("weights", weights)?, indices("states", states)?);
        let (means, variances, weights) = (means.matrix()?, variances.matrix()?, weights.values());
        Ok(Self(py.detach(|| gmm::Mixtures::new(means, variances, weights, &states))?))
    }

    /// A copy of the means, (Gaussians, dimension).
    #[getter]
    fn means<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f32>> {
        output(py, (0..self.__len__()).flat_map(|g| self.0.mean(g)).collect(), &self.shape())
    }

    /// A copy of the variances, (Gaussians, dimension).
    #[getter]
    fn variances<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f32>> {
        output(py, (0..self.__len__()).flat_map(|g| self.0.variance(g)).collect(), &self.shape())
    }

    /// Each Gaussian's weight within its state, (Gaussians,).
    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        PyArray1::from_slice(py, self.0.weights())
    }

    /// Each Gaussian's state, (Gaussians,).
    #[getter]
    fn states<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        let states: Vec<_> = (0..self.0.state_count()).flat_map(|s| self.0.gaussians_of(s).map(move |_| s)).collect();
        index_output(py, &states)
    }

    /// The number of features in a frame.
    #[getter]
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    /// The number of states, and so of columns that `score` gives.
    #[getter]
    fn state_count(&self) -> usize {
        self.0.state_count()
    }

    /// The mixtures of `states` alone, numbered from 0 in that order, so that `score` does no other work.
    fn select(&self, states: &Object) -> Result<Self> {
        let (py, states) = (states.py(), indices("states", states)?);
        Ok(Self(py.detach(|| self.0.select(&states))?))
    }

    fn __len__(&self) -> usize {
        self.0.gaussian_count()
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.means(py)?, self.variances(py)?, self.weights(py), self.states(py)).into_pyobject(py)
    }
}

impl Mixtures {
    pub fn shape(&self) -> [usize; 2] {
        [self.0.gaussian_count(), self.0.dimension()]
    }
}

/// The instruction sets that this processor can run, fastest first.
#[pyfunction]
pub fn simd_paths() -> Vec<&'static str> {
    Isa::available().map(Isa::name).collect()
}

/// The log likelihood of every frame in every state.
///
/// Args:
///     models: one or more `Mixtures` of the same dimension.
///     features: (frames, dimension)
///     wanted: a Boolean for each column. The others are not computed, and hold -1e30.
///     step: score only every so many frames, and repeat each one's row for those after it.
///     jobs: threads. The result does not depend on it.
///     simd: one of `simd_paths()`; by default, the fastest.
///
/// Returns:
///     (frames, the states of each model in turn)
///
/// Raises:
///     ValueError: if a shape disagrees, or a feature is not finite or is beyond ±1e9.
#[pyfunction]
#[pyo3(signature = (models, features, *, wanted=None, step=1, jobs=1, simd=None))]
pub fn score<'py>(
    py: Python<'py>,
    models: Vec<Bound<'py, Mixtures>>,
    features: &Object<'py>,
    wanted: Option<&Object<'py>>,
    step: usize,
    jobs: usize,
    simd: Option<&str>,
) -> Result<Array<'py, f32>> {
    let isa = simd.map_or(Some(Isa::best()), |name| Isa::available().find(|isa| isa.name() == name));
    let isa = isa.ok_or_else(|| Error(format!("simd must be one of {:?} on this processor", simd_paths())))?;
    let wanted = wanted.map(|wanted| Input::<bool>::new("wanted", wanted, 1)).transpose()?;
    let options = gmm::ScoreOptions { wanted: wanted.as_ref().map(Input::values), step, isa, jobs };
    let features = table("features", features)?;
    let (models, features): (Vec<_>, _) = (models.iter().map(|model| &model.get().0).collect(), features.matrix()?);
    let scores = py.detach(|| gmm::score(&models, features, options))?;
    Ok(output(py, scores, &[features.len(), models.iter().map(|model| model.state_count()).sum()])?)
}

/// `score` for features that are estimates: each Gaussian gives `N(x; mean, variance + uncertainty)`.
///
/// Args:
///     models: one or more `Mixtures` of the same dimension.
///     features: (frames, dimension)
///     uncertainty: (frames, dimension), the variance of each feature's error, from 0 to 1e9.
///
/// Returns:
///     (frames, the states of each model in turn), ready for `Scene.with_scores`.
///
/// Raises:
///     ValueError: if a shape disagrees, or a value is out of range.
#[pyfunction]
pub fn score_uncertain<'py>(
    py: Python<'py>,
    models: Vec<Bound<'py, Mixtures>>,
    features: &Object<'py>,
    uncertainty: &Object<'py>,
) -> Result<Array<'py, f32>> {
    let (features, uncertainty) = (table("features", features)?, table("uncertainty", uncertainty)?);
    let (features, uncertainty) = (features.matrix()?, uncertainty.matrix()?);
    let models: Vec<_> = models.iter().map(|model| &model.get().0).collect();
    let scores = py.detach(|| gmm::score_uncertain(&models, features, uncertainty))?;
    Ok(output(py, scores, &[features.len(), models.iter().map(|model| model.state_count()).sum()])?)
}

/// The probability that each Gaussian emitted each frame.
///
/// Args:
///     model: the `Mixtures`.
///     features: (frames, dimension)
///     states: (frames,), an alignment. Each frame is then shared among its own state's Gaussians. Without
///         it, all states are equally likely beforehand.
///
/// Returns:
///     (frames, Gaussians). Each row sums to one.
///
/// Raises:
///     ValueError: if a shape disagrees, or the model lacks a state.
#[pyfunction]
#[pyo3(signature = (model, features, states=None))]
pub fn gaussian_posteriors<'py>(
    py: Python<'py>,
    model: &Mixtures,
    features: &Object<'py>,
    states: Option<&Object<'py>>,
) -> Result<Array<'py, f32>> {
    let (features, states) = (table("features", features)?, states.map(|s| indices("states", s)).transpose()?);
    let features = features.matrix()?;
    let posteriors = py.detach(|| gmm::posteriors(&model.0, features, states.as_deref()))?;
    Ok(output(py, posteriors, &[features.len(), model.0.gaussian_count()])?)
}

/// Each Gaussian's sufficient statistics, where γ is its share of a frame x.
///
/// `statistics` and `baum_welch` make them. The constructor is for sums of your own.
///
/// Args:
///     model: the `Mixtures` from whose means the residuals are measured.
///     occupancy: Σγ, (Gaussians,)
///     residuals: Σγ(x − mean), (Gaussians, dimension)
///     squared_residuals: Σγ(x − mean)², (Gaussians, dimension)
///
/// Raises:
///     ValueError: if a shape disagrees, a value is not finite, or an occupancy is negative.
#[pyclass(frozen, module = "pynoise.core")]
pub struct Statistics {
    pub statistics: gmm::Statistics,
    /// The residuals are measured from its means.
    pub model: Py<Mixtures>,
}

#[pymethods]
impl Statistics {
    #[new]
    fn new(model: Py<Mixtures>, occupancy: &Object, residuals: &Object, squared_residuals: &Object) -> Result<Self> {
        let occupancy = Input::<f64>::new("occupancy", occupancy, 1)?;
        let residuals = Input::<f64>::new("residuals", residuals, 2)?;
        let squares = Input::<f64>::new("squared_residuals", squared_residuals, 2)?;
        let statistics =
            gmm::Statistics::from_residuals(&model.get().0, occupancy.values(), residuals.values(), squares.values())?;
        Ok(Self { statistics, model })
    }

    /// Σγ in frames, (Gaussians,), as float64.
    #[getter]
    fn occupancy<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        let mut occupancy = vec![0.0; self.model.get().__len__()];
        self.statistics.visited().for_each(|(gaussian, moments)| occupancy[gaussian] = moments.occupancy);
        PyArray1::from_vec(py, occupancy)
    }

    /// Σγ(x − mean), (Gaussians, dimension), as float64.
    #[getter]
    fn residuals<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        self.dense(py, |(residual, _)| residual)
    }

    /// Σγ(x − mean)², (Gaussians, dimension), as float64.
    #[getter]
    fn squared_residuals<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        self.dense(py, |(_, squared)| squared)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (&self.model, self.occupancy(py), self.residuals(py)?, self.squared_residuals(py)?).into_pyobject(py)
    }
}

impl Statistics {
    fn dense<'py>(&self, py: Python<'py>, pick: fn((f64, f64)) -> f64) -> PyResult<Array<'py, f64>> {
        let model = self.model.get();
        let [count, dimension] = model.shape();
        let mut values = vec![0.0; count * dimension];
        for (gaussian, moments) in self.statistics.visited() {
            for (d, mean) in model.0.mean(gaussian).enumerate() {
                values[gaussian * dimension + d] = pick(moments.residuals(d, mean));
            }
        }
        output(py, values, &model.shape())
    }
}

/// The `Statistics` of an alignment. A Gaussian's share of a frame is dropped if it is under 1e-4.
///
/// Args:
///     model: the `Mixtures`.
///     features: (frames, dimension)
///     states: (frames,), each frame's state.
///
/// Raises:
///     ValueError: if a shape disagrees, or the model lacks a state.
#[pyfunction]
pub fn statistics(py: Python, model: Py<Mixtures>, features: &Object, states: &Object) -> Result<Statistics> {
    let (features, states) = (table("features", features)?, indices("states", states)?);
    let (features, mixtures) = (features.matrix()?, &model.get().0);
    ensure!(states.len() == features.len(), "states must have one value for each of the {} frames", features.len());
    let occupy = |(frame, state)| gmm::Occupation { frame, state, probability: 1.0 };
    let statistics = py.detach(|| {
        let mut statistics = gmm::Statistics::new(mixtures);
        statistics
            .add(mixtures, features, &states.into_iter().enumerate().map(occupy).collect::<Vec<_>>())
            .map(|()| statistics)
    })?;
    Ok(Statistics { statistics, model })
}
