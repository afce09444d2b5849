"""Lets a front end learn its arrays from the corpus."""

from collections.abc import Sequence

from pynoise.audio import resample
from pynoise.corpus import Utterance
from pynoise.files.text import split_words
from pynoise.model import Analysis
from pynoise.plugin_system import registry


def fitted_analysis(spec: str, sample_rate: int, utterances: Sequence[Utterance]) -> Analysis:
    """The analysis of `spec`, with the arrays that its `fit` gives if it has one."""
    name, plugin = registry.resolve("front end", spec)
    if not hasattr(plugin, "fit"):
        return Analysis(spec, sample_rate)
    recordings = ((resample(*u.read(), sample_rate), split_words(u.text or "")) for u in utterances)
    return Analysis(spec, sample_rate, registry.call(name, plugin.fit, recordings, sample_rate))
