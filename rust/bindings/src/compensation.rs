use std::sync::Arc;

use numpy::PyArray1;
use pynoise_core::compensation::{self, ChannelPrior, NoiseLevel};
use pynoise_core::error::ensure_finite;
use pyo3::prelude::*;

use crate::convert::{Array, Object, Result, Vector, extract, output, table, vector};
use crate::gmm::{Mixtures, Statistics};

/// The linear map `c = A l` from natural logs of band powers to static features.
///
/// A frame is the static features, then each order of their deltas.
///
/// Args:
///     forward: `A`, (static features, bands), with independent rows and at most 128 bands.
///
/// Raises:
///     ValueError: if it is not such a matrix.
#[pyclass(frozen, module = "pynoise.core")]
pub struct Cepstra(Arc<compensation::Cepstra>);

#[pymethods]
impl Cepstra {
    #[new]
    fn new(forward: &Object) -> Result<Self> {
        Ok(Self(Arc::new(compensation::Cepstra::new(table("forward", forward)?.matrix()?)?)))
    }

    /// The number of static features.
    #[getter]
    fn count(&self) -> usize {
        self.0.count()
    }

    /// `A`, (static features, bands).
    #[getter]
    fn forward<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f32>> {
        output(py, self.0.forward().to_vec(), &[self.0.count(), self.0.bands()])
    }

    /// The pseudo-inverse `A⁺`, (bands, static features).
    #[getter]
    fn inverse<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f32>> {
        output(py, self.0.inverse().to_vec(), &[self.0.bands(), self.0.count()])
    }

    /// What a change of level by `decibels` adds to the static features, (static features,).
    fn gain<'py>(&self, py: Python<'py>, decibels: f32) -> Result<Vector<'py>> {
        ensure_finite("decibels", &[decibels])?;
        Ok(PyArray1::from_vec(py, self.0.gain(decibels)))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Array<'py, f32>,)> {
        Ok((self.forward(py)?,))
    }
}

/// The additive noise and the channel that turn clean speech into what is heard.
///
/// Shapes and values are checked by the function that uses it.
///
/// Args:
///     noise_mean: (static features,). The deltas of steady noise have a mean of zero.
///     noise_variance: (dimension,), positive.
///     channel: (static features,), added to the speech, so it holds the gain too. By default, zero.
#[pyclass(frozen, module = "pynoise.core")]
pub struct Environment(pub compensation::Environment);

#[pymethods]
impl Environment {
    #[new]
    #[pyo3(signature = (noise_mean, noise_variance, channel=None))]
    fn new(noise_mean: &Object, noise_variance: &Object, channel: Option<&Object>) -> Result<Self> {
        let noise_mean = vector("noise_mean", noise_mean)?.values().to_vec();
        let noise_variance = vector("noise_variance", noise_variance)?.values().to_vec();
        let channel = match channel {
            Some(channel) => vector("channel", channel)?.values().to_vec(),
            None => vec![0.0; noise_mean.len()],
        };
        Ok(Self(compensation::Environment { noise_mean, noise_variance, channel }))
    }

    /// (static features,)
    #[getter]
    fn noise_mean<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, &self.0.noise_mean)
    }

    /// (dimension,)
    #[getter]
    fn noise_variance<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, &self.0.noise_variance)
    }

    /// (static features,)
    #[getter]
    fn channel<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_slice(py, &self.0.channel)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Vector<'py>, Vector<'py>, Vector<'py>) {
        (self.noise_mean(py), self.noise_variance(py), self.channel(py))
    }
}

/// The `Mixtures` of speech in noise, by log-normal parallel model combination.
///
/// Static features are combined by adding linear moments. Deltas go through the Jacobians of `Vts` at α = 0.
///
/// Args:
///     model: the clean `Mixtures`.
///     cepstra: the front end's `Cepstra`.
///     environment: the noise and channel.
///     levels: pairs (dB, weight). The noise is shifted by each, and the results are merged by matching moments.
///     jobs: threads. The result does not depend on it.
///
/// Raises:
///     ValueError: if a shape disagrees, or a value or a result is not finite.
#[pyfunction]
#[pyo3(signature = (model, cepstra, environment, *, levels=None, jobs=1))]
pub fn pmc(
    py: Python,
    model: &Mixtures,
    cepstra: &Cepstra,
    environment: &Environment,
    levels: Option<&Object>,
    jobs: usize,
) -> Result<Mixtures> {
    let levels: Vec<(f32, f32)> = match levels {
        Some(levels) => extract("levels", "a list of (decibels, weight)", levels)?,
        None => vec![(0.0, 1.0)],
    };
    let levels: Vec<_> = levels.into_iter().map(|(decibels, weight)| NoiseLevel { decibels, weight }).collect();
    Ok(Mixtures(py.detach(|| compensation::pmc(&model.0, &cepstra.0, &environment.0, &levels, jobs))?))
}

/// The first-order vector Taylor series of the mismatch function.
///
///     y = x + h + A ln(1 + eᵘ + 2α e^(u/2))      u = A⁺(n − x − h)
///
/// Args:
///     cepstra: the front end's `Cepstra`, which give `A`.
///     phase: α, from 0 to 100. At 0 powers add, and at 1 magnitudes do.
///
/// Raises:
///     ValueError: here and from each method, if a shape disagrees or a value is out of range.
#[pyclass(frozen, module = "pynoise.core")]
pub struct Vts(pub compensation::Vts);

#[pymethods]
impl Vts {
    #[new]
    #[pyo3(signature = (cepstra, phase=0.0))]
    fn new(cepstra: &Cepstra, phase: f32) -> Result<Self> {
        Ok(Self(compensation::Vts::new(cepstra.0.clone(), phase)?))
    }

    /// The `Mixtures` of the clean `model` in `environment`, computed on `jobs` threads.
    #[pyo3(signature = (model, environment, *, jobs=1))]
    fn compensate(&self, py: Python, model: &Mixtures, environment: &Environment, jobs: usize) -> Result<Mixtures> {
        Ok(Mixtures(py.detach(|| self.0.compensate(&model.0, &environment.0, jobs))?))
    }

    /// `G = ∂y/∂x` at each mean of the clean `model` in `environment`.
    ///
    /// It is also `∂y/∂h`, and `∂y/∂n = I − G`. The same matrix serves each order of deltas.
    ///
    /// Returns:
    ///     (Gaussians, static features, static features), where `[g, i, j]` is `∂y[i]/∂x[j]`.
    fn jacobians<'py>(&self, py: Python<'py>, model: &Mixtures, environment: &Environment) -> Result<Array<'py, f32>> {
        let (jacobians, n) = (py.detach(|| self.0.jacobians(&model.0, &environment.0))?, self.0.cepstra().count());
        Ok(output(py, jacobians, &[model.0.gaussian_count(), n, n])?)
    }

    /// An `Environment` that fits the frames at least as well, by Gauss-Newton steps on noise and channel.
    ///
    /// Args:
    ///     model: the clean `Mixtures`.
    ///     statistics: those of the compensated model on the noisy frames.
    ///     environment: where to start.
    ///     prior_mean: (static features,), of a Gaussian prior on the channel.
    ///     prior_precision: (static features,), positive.
    ///     steps: at most 100. A step that lowers the auxiliary function is halved.
    #[pyo3(signature = (model, statistics, environment, prior_mean, prior_precision, *, steps=1))]
    fn reestimate(
        &self,
        model: &Mixtures,
        statistics: &Statistics,
        environment: &Environment,
        prior_mean: &Object,
        prior_precision: &Object,
        steps: usize,
    ) -> Result<Environment> {
        let prior = ChannelPrior {
            mean: vector("prior_mean", prior_mean)?.values().to_vec(),
            precision: vector("prior_precision", prior_precision)?.values().to_vec(),
        };
        let improve = || self.0.reestimate(&model.0, &statistics.statistics, &environment.0, &prior, steps);
        Ok(Environment(prior_mean.py().detach(improve)?))
    }

    fn __getnewargs__(&self) -> (Cepstra, f32) {
        (Cepstra(self.0.cepstra().clone()), self.0.phase())
    }
}
