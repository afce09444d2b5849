//! Measures of whether a path's words were really said, and the network that turns them into probabilities.

mod classifier;
mod features;
mod voicing;

pub use classifier::Classifier;
pub use features::{Frame, WORD_FEATURES, frames_of, word_features};
pub use voicing::VoicingMeter;
