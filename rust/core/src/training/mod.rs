//! One pass over a training set, in parallel and independent of the number of threads.

mod adaptive;

pub use adaptive::{NoisyExample, adapt};

use crate::gmm::{Mixtures, ScoreOptions, Statistics, score};
use crate::search::{Graph, Posteriors, forward_backward};
use crate::{Matrix, Result, ensure, parallel};

/// Wide enough to change no posterior that counts, even early in training.
const BEAM: f32 = 400.0;
/// Utterances in one unit of work. Units are summed in order, so rounding ignores `jobs`.
const UNIT: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Example<'a> {
    pub features: Matrix<'a>,
    /// The paths that the transcript allows.
    pub graph: &'a Graph,
}

/// The expectations of Baum-Welch.
#[derive(Clone, Debug)]
pub struct Expectations {
    pub statistics: Statistics,
    /// How often each state was expected to stay, step and skip.
    pub moves: Vec<[f64; 3]>,
    /// One for each example; minus infinity where no path fits.
    pub log_likelihoods: Vec<f64>,
}

impl Expectations {
    fn new(model: &Mixtures) -> Self {
        let moves = vec![[0.0; 3]; model.state_count()];
        Self { statistics: Statistics::new(model), moves, log_likelihoods: Vec::new() }
    }
}

fn add_moves(totals: &mut [[f64; 3]], moves: impl IntoIterator<Item = (usize, [f64; 3])>) {
    for (state, counts) in moves {
        totals[state].iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }
}

/// The part of a model that one transcript uses, so that an utterance's cost does not grow with the model.
struct Excerpt {
    /// The number in the whole model of each state of `model`.
    states: Vec<usize>,
    model: Mixtures,
    /// The transcript's graph, for the scores of `model`.
    graph: Graph,
}

impl Excerpt {
    fn new(model: &Mixtures, graph: &Graph) -> Result<Self> {
        ensure!(graph.hmms().width() == model.state_count(), "graphs must have the model's number of states");
        let states = graph.states();
        Ok(Self { model: model.select(&states)?, graph: graph.over(&states)?, states })
    }
}

fn posteriors(model: &Mixtures, graph: &Graph, features: Matrix) -> Result<Option<Posteriors>> {
    let scores = score(&[model], features, ScoreOptions::default())?;
    forward_backward(graph, Matrix::new("scores", &scores, model.state_count())?, BEAM)
}

pub fn baum_welch(model: &Mixtures, examples: &[Example], jobs: usize) -> Result<Expectations> {
    let units = parallel::map(jobs, examples.chunks(UNIT).collect(), |unit| -> Result<_> {
        let mut found = Expectations::new(model);
        for &example in unit {
            let own = Excerpt::new(model, example.graph)?;
            let posteriors = posteriors(&own.model, &own.graph, example.features)?;
            found.log_likelihoods.push(posteriors.as_ref().map_or(f64::NEG_INFINITY, |p| p.log_likelihood));
            if let Some(mut posteriors) = posteriors {
                for occupation in &mut posteriors.occupations {
                    occupation.state = own.states[occupation.state];
                }
                found.statistics.add(model, example.features, &posteriors.occupations)?;
                add_moves(&mut found.moves, posteriors.moves);
            }
        }
        Ok(found)
    });
    let mut total = Expectations::new(model);
    for unit in units {
        let unit = unit?;
        total.statistics.merge(&unit.statistics);
        add_moves(&mut total.moves, unit.moves.into_iter().enumerate());
        total.log_likelihoods.extend(unit.log_likelihoods);
    }
    Ok(total)
}
