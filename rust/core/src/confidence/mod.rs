//! Measures of whether a path's words were really said, and the network that turns them into probabilities.

mod classifier;
mod features;

pub use classifier::Classifier;
pub use features::{Frame, WORD_FEATURES, frames_of, word_features};
