//! Measures of whether a path's words were really said, and the networks that turn them into probabilities.

mod classifier;
mod evidence;
mod features;
mod sound;
mod voicing;
mod word_loop;

pub use classifier::Classifier;
pub use evidence::{Background, UTTERANCE_MEASURES, WORD_MEASURES, evidence};
pub use features::{Frame, WORD_FEATURES, frames_of, word_features};
pub use voicing::{Moment, Voicing};
pub use word_loop::word_posteriors;
