"""More words give noise and other speech more chances to match one, so a larger vocabulary asks for more."""

import math
from dataclasses import replace

from pynoise.model import Bank, Settings

# A base is calibrated on the digits. Past the larger size a grammar is likely to narrow the choice again.
_SIZES = (11, 40)
_PENALTY, _STRICTNESS = 12.0, 1.3


def settings_for(base: Bank, words: int) -> Settings:
    """The settings of `base` for a vocabulary of so many `words`.

    With r the ratio of the new size to the old, the word penalty rises by `_PENALTY` · ln r, and the odds
    of belief are divided by r to the power `_STRICTNESS`.
    """
    new, old = (min(max(size, _SIZES[0]), _SIZES[1]) for size in (words, len(base.vocabulary)))
    settings, ratio = base.settings, max(1.0, new / old)
    judge = settings.judge
    if judge is not None:
        judge = replace(judge, odds=judge.odds / ratio**_STRICTNESS)
    return replace(settings, word_penalty=settings.word_penalty + _PENALTY * math.log(ratio), judge=judge)
