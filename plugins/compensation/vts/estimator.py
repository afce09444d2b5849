"""Where the estimate of noise and channel starts, and how far the channel may move from there."""

import numpy as np

from pynoise import Analysis, Scene, core

# The level is far less certain than the channel's shape.
_LEVEL_PRECISION = 0.1


class Estimator:
    """The expansion for one front end, and the precision of the prior on the channel."""

    def __init__(self, analysis: Analysis, phase: float, channel_sd_db: float) -> None:
        self.cepstra = analysis.require_cepstra("vts")
        self.vts = core.Vts(self.cepstra, phase)
        # Each band has the same prior, whatever the lifter.
        precision = (self.cepstra.inverse**2).sum(axis=0) / (channel_sd_db * np.log(10) / 10) ** 2
        level_share = self.cepstra.gain(1) ** 2 * precision / (self.cepstra.gain(1) ** 2 @ precision)
        self.channel_precision = (precision * (1 - (1 - _LEVEL_PRECISION) * level_share)).astype(np.float32)

    def first_guess(self, scene: Scene) -> core.Environment:
        """The scene's noise, and a flat channel that brings the model to the speech's level."""
        noise, gain = scene.noise, self.cepstra.gain(scene.speech_level - scene.models[0].speech_level)
        return core.Environment(noise.mean[: self.cepstra.count], noise.variance, gain)
