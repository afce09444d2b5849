use std::sync::{Arc, Mutex};

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pynoise_core::encoder::{self, Dense, Detail, Residual};
use pynoise_core::{Error, Matrix, ensure};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyMapping, PyType};

use crate::convert::{Array, Object, Result, output, vector};

/// The learned front end: a network with 8-bit weights that gives a frame of features every 20 ms.
///
/// `arrays` maps names to arrays, and every size is taken from them. The dense layers are `input.0` (with
/// 400 inputs), `input.1`, then `blocks.N.0` and `blocks.N.1` for N from 0, and `output`. Each has a
/// `.weight` (outputs, inputs) of int8 within ±127, and a `.scale` and a `.bias` (outputs,). Each block
/// also has `blocks.N.taps` (steps, channels), and `blocks.N.ahead` (1,), the steps that it looks ahead.
/// With `detail.after` (1,), each frame ends with the sum of two more layers: `detail.0` on the output of so
/// many blocks, and `detail.1` on that of all.
///
/// Raises `ValueError` if an array is missing, unknown or damaged, or does not fit the others.
#[pyclass(frozen, module = "pynoise.core")]
pub struct Encoder {
    network: Arc<encoder::Encoder>,
    /// Copies of the arrays, for pickling.
    arrays: Py<PyDict>,
}

#[pymethods]
impl Encoder {
    #[new]
    fn new(arrays: &Bound<PyMapping>) -> Result<Self> {
        let py = arrays.py();
        let reader = Reader { given: arrays, read: PyDict::new(py) };
        let (input, mut blocks) = (reader.two_layers("input")?, Vec::new());
        while arrays.contains(format!("blocks.{}.taps", blocks.len()))? {
            blocks.push(reader.residual(&format!("blocks.{}", blocks.len()))?);
        }
        let output = reader.dense("output")?;
        let detail = arrays.contains("detail.after")?.then(|| reader.detail()).transpose()?;
        for name in arrays.keys()? {
            ensure!(
                reader.read.contains(&name)?,
                "the array {name} is no part of an encoder that ends before blocks.{}.taps",
                blocks.len()
            );
        }
        let network = py.detach(|| encoder::Encoder::new(input, blocks, output, detail))?;
        Ok(Self { network: Arc::new(network), arrays: reader.read.unbind() })
    }

    /// The number of features in a frame.
    #[getter]
    fn dimension(&self) -> usize {
        self.network.dimension()
    }

    /// The number of past steps, of 40 ms each, that can affect a frame.
    ///
    /// A stream that starts a whole number of steps into a recording gives exactly the recording's frames
    /// once so many steps have passed.
    #[getter]
    fn history(&self) -> usize {
        self.network.history()
    }

    /// The features of a whole recording, (frames, dimension).
    ///
    /// There is a frame for every two windows of 25 ms, 10 ms apart, rounded up. Raises `ValueError` unless
    /// `sample_rate` is 16000 or 8000 and the samples are finite.
    fn extract<'py>(&self, samples: &Object<'py>, sample_rate: usize) -> Result<Array<'py, f32>> {
        let stream = encoder::Stream::new(self.network.clone(), sample_rate)?;
        let input = vector("samples", samples)?;
        let values = input.values();
        frames(samples.py(), self.dimension(), || stream.finish(values))
    }

    /// A new `EncoderStream` for audio at `sample_rate`, which must be 16000 or 8000.
    fn stream(&self, sample_rate: usize) -> Result<EncoderStream> {
        let stream = encoder::Stream::new(self.network.clone(), sample_rate)?;
        Ok(EncoderStream { stream: Mutex::new(Some(stream)), dimension: self.dimension() })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyDict>,))> {
        Ok((py.get_type::<Self>(), (self.arrays.bind(py).copy()?,)))
    }
}

/// One recording on its way through an `Encoder`. Any chunking gives exactly the frames of `extract`.
#[pyclass(frozen, module = "pynoise.core")]
pub struct EncoderStream {
    /// Empty once the stream has finished.
    stream: Mutex<Option<encoder::Stream>>,
    dimension: usize,
}

#[pymethods]
impl EncoderStream {
    /// The frames that `samples` complete, (frames, dimension), which may be none.
    ///
    /// Raises `ValueError` after `finish`, or if a sample is not finite; the stream then stays as it was.
    fn feed<'py>(&self, samples: &Object<'py>) -> Result<Array<'py, f32>> {
        let input = vector("samples", samples)?;
        let values = input.values();
        frames(samples.py(), self.dimension, || self.lock().as_mut().ok_or_else(finished)?.feed(values))
    }

    /// End the recording, and return the frames that remain. Raises `ValueError` if it has already ended.
    fn finish<'py>(&self, py: Python<'py>) -> Result<Array<'py, f32>> {
        frames(py, self.dimension, || self.lock().take().ok_or_else(finished)?.finish(&[]))
    }
}

impl EncoderStream {
    fn lock(&self) -> std::sync::MutexGuard<'_, Option<encoder::Stream>> {
        self.stream.lock().expect("a stream does not panic")
    }
}

fn finished() -> Error {
    Error("the stream has finished".into())
}

/// Runs `compute` without the GIL, and shapes what it gives into frames.
fn frames(
    py: Python<'_>,
    dimension: usize,
    compute: impl Send + FnOnce() -> pynoise_core::Result<Vec<f32>>,
) -> Result<Array<'_, f32>> {
    let features = py.detach(compute)?;
    let shape = [features.len() / dimension, dimension];
    Ok(output(py, features, &shape)?)
}

/// Makes layers from the named arrays, and keeps a copy of each array that it has read.
struct Reader<'a, 'py> {
    given: &'a Bound<'py, PyMapping>,
    read: Bound<'py, PyDict>,
}

impl<'py> Reader<'_, 'py> {
    /// `casting` is NumPy's rule for which other types may be converted to `T`.
    fn array<T: Element>(&self, name: String, dimensions: usize, casting: &str) -> Result<PyReadonlyArrayDyn<'py, T>> {
        ensure!(self.given.contains(&name)?, "the encoder's array {name} is missing");
        let (py, value) = (self.given.py(), self.given.get_item(&name)?);
        let (dtype, options) = (T::get_dtype(py), [("order", "C"), ("casting", casting)].into_py_dict(py)?);
        let array = (py.import("numpy")?.call_method1("asarray", (value,)))
            .and_then(|array| {
                Ok(array.call_method("astype", (&dtype,), Some(&options))?.cast_into::<PyArrayDyn<T>>()?)
            })
            .map_err(|error| Error(format!("{name} must be an array of {dtype}: {error}")))?;
        ensure!(array.ndim() == dimensions, "{name} must have {dimensions} dimensions, not {}", array.ndim());
        self.read.set_item(name, &array)?;
        Ok(array.readonly())
    }

    fn dense(&self, name: &str) -> Result<Dense> {
        let weight = self.array::<i8>(format!("{name}.weight"), 2, "equiv")?;
        let scale = self.array::<f32>(format!("{name}.scale"), 1, "same_kind")?;
        let bias = self.array::<f32>(format!("{name}.bias"), 1, "same_kind")?;
        let (inputs, weight, scale, bias) = (weight.shape()[1], values(&weight), values(&scale), values(&bias));
        Ok(self.given.py().detach(|| Dense::new(name, weight, inputs, scale, bias))?)
    }

    fn two_layers(&self, name: &str) -> Result<[Dense; 2]> {
        Ok([self.dense(&format!("{name}.0"))?, self.dense(&format!("{name}.1"))?])
    }

    fn residual(&self, name: &str) -> Result<Residual> {
        let taps = self.array::<f32>(format!("{name}.taps"), 2, "same_kind")?;
        let ahead = self.count(&format!("{name}.ahead"))?;
        let taps = Matrix::new(&format!("{name}.taps"), values(&taps), taps.shape()[1])?;
        Ok(Residual::new(name, taps, ahead, self.two_layers(name)?)?)
    }

    fn detail(&self) -> Result<Detail> {
        Ok(Detail::new(self.count("detail.after")?, self.two_layers("detail")?)?)
    }

    fn count(&self, name: &str) -> Result<usize> {
        match values(&self.array::<i64>(name.to_owned(), 1, "same_kind")?) {
            &[count @ 0..=i64::MAX] => Ok(count as usize),
            _ => Err(Error(format!("{name} must be one number that is not negative")).into()),
        }
    }
}

fn values<'a, T: Element>(array: &'a PyReadonlyArrayDyn<T>) -> &'a [T] {
    array.as_slice().expect("a new copy is contiguous and aligned")
}
