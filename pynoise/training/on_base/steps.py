"""The steps of training on a base model, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pynoise.contracts.examples import TrainingSet
from pynoise.core.arrays import Floats
from pynoise.errors import CorpusError
from pynoise.model import FILLER, SILENCE, Bank
from pynoise.parallel.jobs import map_on_threads
from pynoise.training.checks import MAX_WHOLE_WORDS
from pynoise.training.on_base.alignment import align
from pynoise.training.on_base.caution import settings_for
from pynoise.training.on_base.copies import Copier
from pynoise.training.on_base.known import known_words
from pynoise.training.on_base.means import Sums, with_means
from pynoise.training.on_base.takes import check_left_out, find_speech
from pynoise.training.recipe import Budget
from pynoise.training.report import FOLDS, Report, review

_COPIES = Budget(10, most=150_000)
_LEAST_COPIES = 2


def can_build_on(bank: Bank) -> bool:
    """Whether `bank` is one model on a learned front end, whose Gaussians share a variance."""
    variances = bank.models[0].variances
    is_shared = bool((variances == variances[0]).all())
    return (
        len(bank.models) == 1 and is_shared and bool(bank.analysis.arrays) and bank.settings.judge is not None
    )


def train_words(
    base: Bank, corpus: TrainingSet, noises: Sequence[Floats], *, extend: bool
) -> tuple[Bank, Callable[[], Report]]:
    """`base` with the words of `corpus`, and a function that reviews it.

    With `extend`, the words that `base` knows are adapted, and its vocabulary is kept. `noises` are
    recordings to train in.

    Raises:
        NotSpeechError: if some words are other sounds.
        CorpusError: if a word has no usable take.
    """
    model = replace(base.models[0], analysis=corpus.analysis)
    takes, left_out = find_speech(corpus, model)
    words = sorted({word for take in takes for word in take.words} - {FILLER})
    known = known_words(base, takes, corpus) if extend else set()
    new = sorted({*words} - known)
    if (total := len({*model.lexicon.words, *new} - {SILENCE, FILLER})) > MAX_WHOLE_WORDS:
        raise CorpusError(f"the model would have {total} recorded words, over the limit of {MAX_WHOLE_WORDS}")
    model, found = align(model, new, takes, corpus)
    aligned = [(take, alignment) for take, alignment in zip(takes, found, strict=True) if alignment]
    left_out |= {
        take.recorded.utterance: "too short for its words"
        for take, alignment in zip(takes, found, strict=True)
        if not alignment
    }
    kept = corpus.with_examples(take.recorded for take, _ in aligned)
    check_left_out(corpus, kept, list(left_out))

    # Each fold has its own sums, so a model without it costs no further pass.
    folds = [kept.split(fold, FOLDS)[1] for fold in range(FOLDS)]
    sums = _sums_of_copies(Copier(aligned, kept, noises), kept, folds, lambda: Sums.of(model))
    vocabulary = list(dict.fromkeys([*(base.vocabulary if extend else ()), *words]))
    lexicon = model.lexicon.replace(vocabulary=vocabulary)
    start = replace(model, lexicon=lexicon, analysis=base.analysis if extend else corpus.analysis)

    def train_on(part: TrainingSet) -> Bank:
        examples = set(part)
        total = sum(
            (own for own, fold in zip(sums, folds, strict=True) if examples & {*fold}), Sums.of(model)
        )
        return Bank((with_means(start, total, new, known),), settings_for(base, len(vocabulary)))

    return train_on(kept), lambda: review(kept, left_out, train_on)


def _sums_of_copies(
    copier: Copier, corpus: TrainingSet, folds: Sequence[TrainingSet], zeros: Callable[[], Sums]
) -> list[Sums]:
    """For each fold, the sums over the copies of its takes. A take's copies together count as one take."""
    sums = [zeros() for _ in folds]
    sums_of = {example: own for own, fold in zip(sums, folds, strict=True) for example in fold}
    count = max(_LEAST_COPIES, round(_COPIES.frames(corpus.frames) / corpus.frames))
    copies = map_on_threads(lambda take: copier.copies(take, count), range(len(corpus)), corpus.jobs)
    for done, (example, own) in enumerate(zip(corpus, copies, strict=True), 1):
        for copy in own:
            sums_of[example].add(*copy, 1 / count)
        corpus.progress("learning the words", done / len(corpus))
    return sums
