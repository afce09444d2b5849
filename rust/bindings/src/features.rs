use numpy::PyArray1;
use pynoise_core::{features, signal};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::convert::{Array, Object, Result, Vector, index_output, output, table, vector};

/// Natural logs of mel powers, an optional linear map of them, and deltas.
///
/// Args:
///     sample_rate: in Hz.
///     window: the length of a frame, in samples.
///     step: the samples from one frame to the next.
///     preemphasis: from 0 to 1.
///     bands: the number of triangular filters, at most 256.
///     low_hz: the lower edge of the first filter.
///     high_hz: the upper edge of the last, at most half the sample rate.
///     deltas: the orders of deltas, from 0 to 3.
///     delta_reach: the frames to each side over which a delta is a regression slope.
///     projection: (static features, bands), such as a DCT. By default the static features are the bands.
///     hann: a Hann window on each frame less its mean, in place of a Hamming window.
///
/// Raises:
///     ValueError: if a value is out of range, or a filter falls between the window's bins.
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

    /// The features of mono `samples`: (frames, dimension), with a frame for each whole window.
    ///
    /// Raises:
    ///     ValueError: if a sample is not finite.
    fn extract<'py>(&self, py: Python<'py>, samples: &Object<'py>) -> Result<Array<'py, f32>> {
        let samples = vector("samples", samples)?;
        let (samples, dimension) = (samples.values(), self.0.dimension());
        let features = py.detach(|| self.0.extract(samples))?;
        let shape = [features.len() / dimension, dimension];
        Ok(output(py, features, &shape)?)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyDict>)> {
        let (settings, keywords) = (self.0.settings(), PyDict::new(py));
        macro_rules! copy {
            ($($name:ident),+) => { $(keywords.set_item(stringify!($name), settings.$name)?;)+ };
        }
        copy!(sample_rate, window, step, preemphasis, bands, low_hz, high_hz, deltas, delta_reach, hann);
        if let Some(values) = self.0.projection() {
            let shape = [values.len() / settings.bands, settings.bands];
            keywords.set_item("projection", output(py, values.to_vec(), &shape)?)?;
        }
        Ok((PyTuple::empty(py), keywords))
    }
}

/// Remove digital silence, which is any flat run of `shortest` samples or more, and then the mean.
///
/// Returns:
///     The remaining samples, and each cut as (its position among them, the samples removed).
///
/// Raises:
///     ValueError: if a sample is not finite, or `shortest` is under 2.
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

/// The powers of the active speech and of the noise, in dB of full scale, from blocks of `block` samples.
///
/// The noise's is the 20th percentile of the blocks. Both are -200 if there is no whole block.
///
/// Raises:
///     ValueError: if a sample is not finite, or `block` is 0.
#[pyfunction]
pub fn levels(py: Python, samples: &Object, block: usize) -> Result<(f32, f32)> {
    let samples = vector("samples", samples)?;
    let samples = samples.values();
    Ok(py.detach(|| signal::levels(samples, block))?)
}

/// The numbers of the quietest frames, in no order.
///
/// Args:
///     features: (frames, dimension), with at least one frame.
///     loudness: weights on the first features, whose sum rises with the level. It is averaged over five frames.
///     share: the part of the frames to take, above 0 and at most 1.
///
/// Raises:
///     ValueError: if a shape disagrees, or a value is out of range.
#[pyfunction]
pub fn quiet_frames<'py>(
    py: Python<'py>,
    features: &Object<'py>,
    loudness: &Object<'py>,
    share: f32,
) -> Result<Bound<'py, PyArray1<i64>>> {
    let (features, loudness) = (table("features", features)?, vector("loudness", loudness)?);
    let (features, loudness) = (features.matrix()?, loudness.values());
    Ok(index_output(py, &py.detach(|| signal::quiet_frames(features, loudness, share))?))
}

/// The mean and variance, each (dimension,), of the frames that `quiet_frames` gives for the same arguments.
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
