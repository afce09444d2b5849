//! Turns the Gaussians of clean speech into those of speech in noise.
//!
//! `l` is a vector of log mel powers, `c = A l` the static features, and `A⁺` the pseudo-inverse.
//! A feature vector is the static features and then each order of their deltas.

mod cepstra;
mod environment;
mod linear;
mod mismatch;
mod pmc;
mod vts;

pub use cepstra::Cepstra;
pub use environment::Environment;
pub use pmc::{NoiseLevel, pmc};
pub use vts::{ChannelPrior, SpeechGradients, Vts};
