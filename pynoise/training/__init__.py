"""From recordings and transcripts to a bank.

`trainer` checks and loads the corpus, has the Gaussians estimated, and then chooses what Baum-Welch cannot
(`word_penalty`, `calibration`). Each way of estimating Gaussians is a package: `from_scratch` needs nothing
but the corpus. The other modules are tools for any of them, and every choice is a field of `Recipe`.
"""

from pynoise.training.recipe import Budget, Recipe
from pynoise.training.trainer import train

__all__ = ["Budget", "Recipe", "train"]
