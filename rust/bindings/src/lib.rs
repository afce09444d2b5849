//! `pynoise._core`: converts arguments, releases the GIL and calls `pynoise-core`.
//! Doc comments here are the Python docstrings. The stub file `pynoise/_core.pyi` holds the types.

mod compensation;
mod confidence;
mod convert;
mod encoder;
mod features;
mod gmm;
mod search;
mod training;

// A compensated model is a megabyte of aligned blocks that lives for a millisecond. With the system's
// allocator, aligning them and faulting their pages in cost as much as computing them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::compensation::{Cepstra, Environment, Vts, pmc};
    #[pymodule_export]
    use crate::confidence::{Classifier, VoicingMeter, word_feature_names, word_features};
    #[pymodule_export]
    use crate::encoder::{Encoder, EncoderStream};
    #[pymodule_export]
    use crate::features::{FilterBank, clean, levels, quiet_frames, quiet_moments};
    #[pymodule_export]
    use crate::gmm::{Mixtures, Statistics, gaussian_posteriors, score, score_uncertain, simd_paths, statistics};
    #[pymodule_export]
    use crate::search::{Graph, OnlineDecoder, Path, WordHmms};
    #[pymodule_export]
    use crate::training::{adapt, baum_welch};
}
