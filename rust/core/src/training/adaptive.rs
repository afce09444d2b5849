//! Passes in which every utterance is heard through its own noise and channel.

use super::{Example, Excerpt, UNIT, posteriors};
use crate::compensation::{ChannelPrior, Environment, SpeechGradients, Vts};
use crate::gmm::{Mixtures, Statistics};
use crate::{Result, ensure, parallel};

#[derive(Clone, Copy, Debug)]
pub struct NoisyExample<'a> {
    pub example: Example<'a>,
    pub environment: &'a Environment,
}

/// Noise-adaptive training: re-estimates each environment, then pools the gradients of the likelihood.
pub fn adapt(
    vts: &Vts,
    model: &Mixtures,
    examples: &[NoisyExample],
    priors: &[ChannelPrior],
    jobs: usize,
) -> Result<(SpeechGradients, Vec<Environment>)> {
    ensure!(priors.len() == examples.len(), "prior_means must have a row for each utterance");
    let (mut total, mut environments) = (SpeechGradients::new(vts, model), Vec::new());
    let pairs: Vec<_> = examples.iter().zip(priors).collect();
    // Only a few utterances' gradients are held at once. They are summed in order, so rounding ignores `jobs`.
    for round in pairs.chunks(UNIT.saturating_mul(jobs.max(1))) {
        let found =
            parallel::map(jobs, round.to_vec(), |(&NoisyExample { example, environment }, prior)| -> Result<_> {
                let own = Excerpt::new(model, example.graph)?;
                let noisy = vts.compensate(&own.model, environment, 1)?;
                let found = posteriors(&noisy, &own.graph, example.features)?;
                let mut seen = Statistics::new(&noisy);
                seen.add(&noisy, example.features, &found.map_or(Vec::new(), |found| found.occupations))?;
                let environment = vts.reestimate(&own.model, &seen, environment, prior, 1)?;
                let mut gradients = SpeechGradients::new(vts, &own.model);
                gradients.add(vts, &own.model, &seen, &environment)?;
                Ok((own.states, gradients, environment))
            });
        for utterance in found {
            let (states, gradients, environment) = utterance?;
            total.merge(&gradients, states.iter().flat_map(|&state| model.gaussians_of(state)));
            environments.push(environment);
        }
    }
    Ok((total, environments))
}
