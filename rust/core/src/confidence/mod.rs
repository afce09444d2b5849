//! Measures of whether a path's words were really said, and the network that turns them into probabilities.

mod classifier;
mod features;
mod sound;
mod voicing;

pub use classifier::Classifier;
pub use features::{Frame, Utterance, WORD_FEATURES, Word, frames_of};
pub use sound::Sound;
pub use voicing::VoicingMeter;
