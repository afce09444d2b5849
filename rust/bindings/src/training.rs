use pynoise_core::compensation::{ChannelPrior, SpeechGradients};
use pynoise_core::{ensure, training};
use pyo3::prelude::*;

use crate::compensation::{Environment, Vts};
use crate::convert::{Array, Input, Object, Result, output, table, vector};
use crate::gmm::{Mixtures, Statistics};
use crate::search::Graph;

fn tables<'py>(features: &[Object<'py>]) -> Result<Vec<Input<'py, f32>>> {
    features.iter().map(|features| table("features", features)).collect()
}

fn examples<'a>(features: &'a [Input<f32>], graphs: &'a [Bound<Graph>]) -> Result<Vec<training::Example<'a>>> {
    ensure!(features.len() == graphs.len(), "graphs must have one graph for each array of features");
    let pairs = features.iter().zip(graphs);
    pairs
        .map(|(features, graph)| Ok(training::Example { features: features.matrix()?, graph: &graph.get().graph }))
        .collect()
}

/// The expectation step of Baum-Welch over several utterances.
///
/// Args:
///     model: the `Mixtures`.
///     features: each utterance's (frames, dimension).
///     graphs: each utterance's `Graph` of the paths that its transcript allows.
///     jobs: threads. The result does not depend on it.
///
/// Returns:
///     The `Statistics`; how often each state is expected to stay, step and skip, (states, 3); and each
///     utterance's log likelihood, which is -inf where no path fits.
///
/// Raises:
///     ValueError: if the lists differ in length, or a shape disagrees with the model.
#[pyfunction]
#[pyo3(signature = (model, features, graphs, *, jobs=1))]
pub fn baum_welch<'py>(
    py: Python<'py>,
    model: Py<Mixtures>,
    features: Vec<Object<'py>>,
    graphs: Vec<Bound<'py, Graph>>,
    jobs: usize,
) -> Result<(Statistics, Array<'py, f64>, Array<'py, f64>)> {
    let features = tables(&features)?;
    let (examples, mixtures) = (examples(&features, &graphs)?, &model.get().0);
    let found = py.detach(|| training::baum_welch(mixtures, &examples, jobs))?;
    let moves = output(py, found.moves.into_flattened(), &[mixtures.state_count(), 3])?;
    Ok((
        Statistics { statistics: found.statistics, model },
        moves,
        output(py, found.log_likelihoods, &[examples.len()])?,
    ))
}

fn noisy_examples<'a>(
    features: &'a [Input<f32>],
    graphs: &'a [Bound<Graph>],
    environments: &'a [Bound<Environment>],
) -> Result<Vec<training::NoisyExample<'a>>> {
    ensure!(features.len() == environments.len(), "environments must have one for each array of features");
    let pairs = examples(features, graphs)?.into_iter().zip(environments);
    Ok(pairs
        .map(|(example, environment)| training::NoisyExample { example, environment: &environment.get().0 })
        .collect())
}

type Gradients<'py> = (Array<'py, f32>, Array<'py, f32>, Array<'py, f32>, Array<'py, f32>, Array<'py, f32>);

fn gradient_arrays<'py>(py: Python<'py>, gradients: &SpeechGradients, model: &Mixtures) -> PyResult<Gradients<'py>> {
    let shape = model.shape();
    let curvatures = gradients.mean_curvatures();
    let n = curvatures.len() / (shape[0] * shape[1]);
    Ok((
        output(py, gradients.occupancy(), &shape[..1])?,
        output(py, gradients.mean_gradients(), &shape)?,
        output(py, curvatures, &[shape[0], shape[1] / n, n, n])?,
        output(py, gradients.variance_gradients(), &shape)?,
        output(py, gradients.variance_curvatures(), &shape)?,
    ))
}

/// One pass of noise-adaptive training: re-estimate each utterance's environment, then pool the gradients.
///
/// Args:
///     vts: the `Vts`.
///     model: the clean `Mixtures`.
///     features: each utterance's (frames, dimension).
///     graphs: each utterance's `Graph` of the paths that its transcript allows.
///     environments: each utterance's `Environment` so far.
///     prior_means: (utterances, static features), of the prior on each channel.
///     prior_precision: (static features,), of the same priors.
///     jobs: threads. The result does not depend on it.
///
/// Returns:
///     `(gradients, environments)`. For G Gaussians, D features and N static features, the gradients are the
///     occupancy (G,); the mean's gradient (G, D) and curvature (G, D/N, N, N); and the log variance's
///     gradient (G, D) and curvature (G, D).
///
/// Raises:
///     ValueError: if the lists differ in length, or a shape disagrees with the model.
#[pyfunction]
#[pyo3(signature = (vts, model, features, graphs, environments, prior_means, prior_precision, *, jobs=1))]
#[expect(clippy::too_many_arguments, reason = "it mirrors the Python signature")]
pub fn adapt<'py>(
    vts: &Vts,
    model: &Mixtures,
    features: Vec<Object<'py>>,
    graphs: Vec<Bound<'py, Graph>>,
    environments: Vec<Bound<'py, Environment>>,
    prior_means: &Object<'py>,
    prior_precision: &Object<'py>,
    jobs: usize,
) -> Result<(Gradients<'py>, Vec<Environment>)> {
    let (py, features) = (prior_means.py(), tables(&features)?);
    let examples = noisy_examples(&features, &graphs, &environments)?;
    let (means, precision) = (table("prior_means", prior_means)?, vector("prior_precision", prior_precision)?);
    let prior = |mean: &[f32]| ChannelPrior { mean: mean.to_vec(), precision: precision.values().to_vec() };
    let priors: Vec<_> = means.matrix()?.rows().map(prior).collect();
    let (gradients, environments) = py.detach(|| training::adapt(&vts.0, &model.0, &examples, &priors, jobs))?;
    Ok((gradient_arrays(py, &gradients, model)?, environments.into_iter().map(Environment).collect()))
}
