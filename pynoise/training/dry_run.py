"""Tries a chain of compensations on a stand-in model, so that its refusals come before the long work."""

from collections.abc import Callable, Sequence

import numpy as np

from pynoise import core, defaults
from pynoise.contracts import Trainable
from pynoise.core.arrays import Floats
from pynoise.corpus import Utterance
from pynoise.errors import PluginError
from pynoise.files.text import split_words
from pynoise.grammar.network import Network
from pynoise.model import SILENCE, Analysis, Bank, Condition, Lexicon, Model
from pynoise.model.analysis import MissingCepstraError
from pynoise.plugin_system import registry
from pynoise.recognition.analysed import analyse
from pynoise.recognition.options import Options, Source
from pynoise.recognition.pipeline import Pipeline
from pynoise.recognition.search import Search


def dry_run(
    chain: Sequence[str],
    analysis: Analysis,
    utterances: Sequence[Utterance],
    member_of: Callable[[Utterance], str],
) -> None:
    """Raises `PluginError` if no training on `utterances` could make `chain` work."""
    if not chain:
        return
    hiss = np.random.default_rng(0).normal(0, 0.01, analysis.sample_rate).astype(np.float32)
    words = {SILENCE, *(word for utterance in utterances for word in split_words(utterance.text or ""))}
    model = _stand_in(analysis, sorted(words), hiss)
    bank = Bank(
        tuple(model.with_condition(Condition(name)) for name in sorted({*map(member_of, utterances)}))
    )
    search = Search(bank, Network.loop(bank.vocabulary), defaults.TOPOLOGY)
    for spec in chain:
        name, step = registry.resolve("compensation", spec)
        try:
            Pipeline(bank, [spec]).recognize(analyse(hiss, bank.models, Source()), search, Options())
        except MissingCepstraError:
            raise
        except PluginError as error:
            # One that learns may rightly refuse a model that it has not fitted.
            if not isinstance(step, Trainable):
                raise PluginError(
                    f"a model cannot be trained for {name}, since it fails on audio alone; "
                    f"leave it out, and give it to `pynoise decode` instead, where: {error}"
                ) from error


def _stand_in(analysis: Analysis, words: Sequence[str], samples: Floats) -> Model:
    """One state a word, each with the same Gaussian."""
    features, count = analysis.extract(samples), len(words)
    means, variances = (np.tile(row, (count, 1)) for row in (features.mean(axis=0), features.var(axis=0) + 1))
    mixtures = core.Mixtures(means, variances, np.ones(count), np.arange(count))
    lexicon = Lexicon(words, [1] * count, [(0.5, 0.5, 0.0)] * count)
    return Model(analysis, lexicon, mixtures, analysis.levels(samples)[0])
