//! Further features, for recorded words: what an early block knows of the sound and the last one has dropped.

use super::dense::Dense;
use crate::{Result, ensure};

/// `early(rms_norm(h after so many blocks)) + late(rms_norm(h after all))`
pub struct Detail {
    pub(super) after: usize,
    pub(super) early: Dense,
    pub(super) late: Dense,
}

impl Detail {
    /// The first of `layers` reads the network `after` so many blocks, and the second reads its end.
    pub fn new(after: usize, layers: [Dense; 2]) -> Result<Self> {
        let [early, late] = layers;
        late.ensure_outputs(early.outputs())?;
        Ok(Self { after, early, late })
    }

    pub(super) fn ensure_fits(&self, channels: usize, blocks: usize) -> Result<()> {
        ensure!(self.after < blocks, "detail.after must be less than the {blocks} blocks");
        self.early.ensure_inputs(channels)?;
        self.late.ensure_inputs(channels)
    }
}
