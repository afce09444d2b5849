//! Search over a graph of words, given a matrix of state scores.

mod alternatives;
mod forward_backward;
mod graph;
mod hmm;
mod online;
mod path;
mod viterbi;

pub use alternatives::alternatives;
pub use forward_backward::{Posteriors, forward_backward};
pub use graph::{Graph, WordArc};
pub use hmm::{MOVES, WordHmms};
pub use online::{EndpointRule, OnlineDecoder};
pub use path::{Path, Step};
pub use viterbi::viterbi;
