"""Recorded words are heard with the encoder's detail, which the dictionary's words do without."""

from dataclasses import replace

import numpy as np

from pynoise import core, defaults
from pynoise.model import Analysis, Bank


def with_detail(base: Bank) -> Bank:
    """`base` on all that its encoder hears. Its states have a mean of zero there, so they rank as before."""
    (model,) = base.models
    if (spec := defaults.DETAILED_FRONT_ENDS.get(model.analysis.name)) is None:
        return base
    analysis = Analysis(spec, model.analysis.sample_rate, model.analysis.arrays)
    more = ((0, 0), (0, analysis.dimension - model.analysis.dimension))
    means, variances = np.pad(model.means, more), np.pad(model.variances, more, constant_values=1)
    mixtures = core.Mixtures(means, variances, model.weights, model.states)
    return base.with_models([replace(model, analysis=analysis, mixtures=mixtures)])
