use numpy::PyArray1;
use pynoise_core::{features, signal};
use pyo3::prelude::*;

use crate::convert::{Array, Object, Result, Vector, output, table, vector};

#[pyclass(frozen, module = "pynoise.core")]
pub struct FilterBank(features::FilterBank);

#[pymethods]
impl FilterBank {
    #[new]
    #[pyo3(signature = (*, sample_rate, window, step, preemphasis, bands, low_hz, high_hz, deltas, delta_reach=2, projection=None, hann=false))]
    #[expect(clippy::too_many_arguments, reason = "they are keyword arguments in Python")]
    fn new(
        sample_rate: f64,
        window: usize,
        step: usize,
        preemphasis: f32,
        bands: usize,
        low_hz: f64,
        high_hz: f64,
        deltas: usize,
        delta_reach: usize,
        projection: Option<&Object>,
        hann: bool,
    ) -> Result<Self> {
        let settings = features::Settings {
            sample_rate,
            window,
            hann,
            step,
            preemphasis,
            bands,
            low_hz,
            high_hz,
            deltas,
            delta_reach,
        };
        let projection = projection.map(|matrix| table("projection", matrix)).transpose()?;
        Ok(Self(features::FilterBank::new(settings, projection.as_ref().map(|matrix| matrix.matrix()).transpose()?)?))
    }

    fn extract<'py>(&self, py: Python<'py>, samples: &Object<'py>) -> Result<Array<'py, f32>> {
        let samples = vector("samples", samples)?;
        let (samples, dimension) = (samples.values(), self.0.dimension());
        let features = py.detach(|| self.0.extract(samples))?;
        let shape = [features.len() / dimension, dimension];
        Ok(output(py, features, &shape)?)
    }
}

#[pyfunction]
pub fn clean<'py>(
    py: Python<'py>,
    samples: &Object<'py>,
    shortest: usize,
) -> Result<(Vector<'py>, Vec<(usize, usize)>)> {
    let samples = vector("samples", samples)?;
    let samples = samples.values();
    let cleaned = py.detach(|| signal::clean(samples, shortest))?;
    Ok((PyArray1::from_vec(py, cleaned.samples), cleaned.cuts))
}

#[pyfunction]
pub fn levels(py: Python, samples: &Object, block: usize) -> Result<(f32, f32)> {
    let samples = vector("samples", samples)?;
    let samples = samples.values();
    Ok(py.detach(|| signal::levels(samples, block))?)
}

#[pyfunction]
pub fn quiet_moments<'py>(
    py: Python<'py>,
    features: &Object<'py>,
    loudness: &Object<'py>,
    share: f32,
) -> Result<(Vector<'py>, Vector<'py>)> {
    let (features, loudness) = (table("features", features)?, vector("loudness", loudness)?);
    let (features, loudness) = (features.matrix()?, loudness.values());
    let (mean, variance) = py.detach(|| signal::quiet_moments(features, loudness, share))?;
    Ok((PyArray1::from_vec(py, mean), PyArray1::from_vec(py, variance)))
}
