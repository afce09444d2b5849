"""From recordings and transcripts to a bank.

`trainer` checks and loads the corpus, and has the Gaussians estimated. Each way of doing that is a package:
`on_base` learns words on a model that has an encoder, and `from_scratch` needs nothing but the corpus. For
the latter every choice is a field of `Recipe`, and `word_penalty` and `calibration` choose what Baum-Welch
cannot. `report` tries either on held-out takes.
"""

from pynoise.training.recipe import Budget, Recipe
from pynoise.training.report import Report
from pynoise.training.trainer import train

__all__ = ["Budget", "Recipe", "Report", "train"]
