use super::Cepstra;
use crate::error::{LARGEST, ensure_finite};
use crate::gmm::{Mixtures, SMALLEST_VARIANCE};
use crate::{Result, ensure};

/// The additive noise and the channel that turn clean speech into what is heard.
#[derive(Clone, Debug)]
pub struct Environment {
    /// Static features only: the deltas of steady noise have a mean of zero.
    pub noise_mean: Vec<f32>,
    /// Static and dynamic features.
    pub noise_variance: Vec<f32>,
    /// Added to the speech's static features. It holds the gain too.
    pub channel: Vec<f32>,
}

impl Environment {
    pub(super) fn check(&self, cepstra: &Cepstra, model: &Mixtures) -> Result<()> {
        let (count, dimension) = (cepstra.count, model.dimension());
        ensure!(dimension.is_multiple_of(count), "model must have a multiple of the {count} cepstra as its dimension");
        ensure!(self.noise_mean.len() == count, "noise_mean must have {count} values, one for each static feature");
        ensure!(self.channel.len() == count, "channel must have {count} values, one for each static feature");
        ensure!(self.noise_variance.len() == dimension, "noise_variance must have {dimension} values");
        ensure_finite("noise_mean", &self.noise_mean)?;
        ensure_finite("channel", &self.channel)?;
        let positive = self.noise_variance.iter().all(|v| (SMALLEST_VARIANCE..=LARGEST).contains(v));
        ensure!(positive, "noise_variance must be positive and finite");
        Ok(())
    }
}
