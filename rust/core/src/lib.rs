//! The numerical core of pynoise. Every score and weight is a natural-log likelihood: higher is better.
//!
//! Audio becomes a [`Matrix`] of [`features`]; [`gmm`] turns those into a matrix of state scores;
//! [`search`] reads only that matrix. [`compensation`] maps one set of Gaussians to another.

pub mod compensation;
pub mod confidence;
pub mod encoder;
pub mod error;
pub mod features;
pub mod gmm;
pub mod matrix;
pub mod parallel;
pub mod search;
pub mod signal;
pub mod simd;
pub mod training;

pub use error::{Error, Result};
pub use matrix::Matrix;
