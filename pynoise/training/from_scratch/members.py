"""A model for each condition. All start from one pooled model, so states mean the same in each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from pynoise.contracts.examples import TrainingSet
from pynoise.corpus import Utterance
from pynoise.errors import CorpusError
from pynoise.model import Condition, Model
from pynoise.parallel.jobs import no_progress
from pynoise.training import baum_welch

MAX_MEMBERS = 256
_CANDIDATE_SIZES = (1, 2, 4, 8, 16)


def labeller(utterances: Sequence[Utterance], column: str | None) -> Callable[[Utterance], str]:
    """Gives the name of the member that an utterance trains: its value in `column`, or clean if empty."""
    if column is None:
        return lambda utterance: ""

    def cell(utterance: Utterance) -> str | None:
        return utterance.speaker if column.lower() == "speaker" else utterance.columns.get(column.lower())

    values = set(map(cell, utterances))
    if not any(values):
        columns = ", ".join(sorted({"speaker", *utterances[0].columns}))
        raise CorpusError(f"the corpus has no column {column!r} to make a bank by; it has {columns}")
    if len(values) > MAX_MEMBERS:
        raise CorpusError(f"the column {column!r} has over {MAX_MEMBERS} values; choose a coarser one")
    return lambda utterance: cell(utterance) or "clean"


def train_members(pooled: Model, corpus: TrainingSet, sizes: Sequence[int]) -> list[Model]:
    """For each condition a member of each of `sizes`, or else of the size that held-out speakers prefer."""
    members: list[Model] = []
    for done, name in enumerate(names := sorted({example.member for example in corpus})):
        corpus.progress("training the bank", done / len(names))
        own = replace(corpus.of(Condition(name)), progress=no_progress)
        truths = [Condition.of(example.utterance) for example in own]
        noises, snrs = {truth.noise for truth in truths}, {truth.snr for truth in truths}
        condition = Condition(
            name, noises.pop() if len(noises) == 1 else None, snrs.pop() if len(snrs) == 1 else None
        )
        start = replace(pooled, condition=condition, speech_level=own.speech_level or pooled.speech_level)
        members += _grown(start, own, sizes or [_best_size(start, own)])
    return members


def _grown(start: Model, corpus: TrainingSet, sizes: Sequence[int]) -> Iterator[Model]:
    estimate = baum_welch.converge(start, corpus, 2, transitions=False)
    for size in sizes:
        estimate = baum_welch.grow(estimate, corpus, size, transitions=False)
        yield estimate.model


def _best_size(start: Model, corpus: TrainingSet) -> int:
    """The size at which the likelihood of held-out speakers stops rising."""
    kept, held_out = corpus.split(0, 5)
    best, best_fit = _CANDIDATE_SIZES[0], -np.inf
    for size, model in zip(_CANDIDATE_SIZES, _grown(start, kept, _CANDIDATE_SIZES), strict=True):
        fit = baum_welch.reestimate(model, held_out, transitions=False).log_likelihood
        if fit <= best_fit:
            break
        best, best_fit = size, fit
    return best
