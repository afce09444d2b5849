//! The learned front end: a small network that turns mel powers into features, on a stream.
//!
//! Every 40 ms, a *step*, [`input`] makes one row of normalised log mel powers. Then
//!
//! ```text
//! h = dense(relu(dense(row)))
//! h = h + dense(relu(dense(rms_norm(convolution(h)))))    for each residual block
//! features = dense(rms_norm(h))                           two frames of 20 ms
//! ```
//!
//! If there is a [`Detail`], its values follow those of both frames.
//!
//! Each row is computed by the same operations in the same order, whichever rows are computed with it.
//! So the features do not depend on how the samples are cut into chunks.

mod dense;
mod detail;
mod input;
mod kernel;
mod quantised;
mod residual;
mod stream;

pub use dense::Dense;
pub use detail::Detail;
pub use kernel::Kernel;
pub use residual::Residual;
pub use stream::Stream;

use crate::simd::Isa;
use crate::{Result, ensure};

/// The network's weights, which any number of [`Stream`]s share.
pub struct Encoder {
    input: [Dense; 2],
    blocks: Vec<Residual>,
    output: Dense,
    detail: Option<Detail>,
    spectra: input::Spectra,
    isa: Isa,
    kernel: Kernel,
}

impl Encoder {
    /// Checks that each layer takes what the one before it gives.
    pub fn new(input: [Dense; 2], blocks: Vec<Residual>, output: Dense, detail: Option<Detail>) -> Result<Self> {
        input[0].ensure_inputs(input::INPUTS)?;
        input[1].ensure_inputs(input[0].outputs())?;
        let channels = input[1].outputs();
        blocks.iter().try_for_each(|block| block.ensure_channels(channels))?;
        output.ensure_inputs(channels)?;
        ensure!(output.outputs().is_multiple_of(2), "the output layer must give two frames of equal size");
        detail.iter().try_for_each(|detail| detail.ensure_fits(channels, blocks.len()))?;
        let (spectra, isa) = (input::Spectra::new(), Isa::best());
        Ok(Self { input, blocks, output, detail, spectra, isa, kernel: Kernel::available(isa)[0] })
    }

    /// The same network on other instructions than the fastest, so that tests can reach every path.
    pub fn on(self, isa: Isa, kernel: Kernel) -> Self {
        Self { isa, kernel, ..self }
    }

    /// The number of features in a frame.
    pub fn dimension(&self) -> usize {
        self.output.outputs() / 2 + self.detail.as_ref().map_or(0, |detail| detail.late.outputs())
    }

    /// The number of past steps whose samples can affect a frame.
    pub fn history(&self) -> usize {
        input::HISTORY + self.blocks.iter().map(Residual::behind).sum::<usize>()
    }
}
