"""First models of phones, tied by count: a context gets its own state if the corpus has enough of it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pynoise import core
from pynoise.contracts.examples import TrainingSet
from pynoise.model import FILLER, SILENCE, Lexicon, Model
from pynoise.model.dictionary import Dictionary, Entries
from pynoise.model.phones import Context, Phones, contexts_of
from pynoise.training import augmentation, baum_welch, checks
from pynoise.training.from_scratch import flat_start
from pynoise.training.recipe import Recipe

# Context-free phones settle slowly from a flat start, but need little speech to do so.
_FLAT_STEPS = 8
_FLAT_FRAMES = 100_000


def first_phone_models(
    corpus: TrainingSet, entries: Entries, states: int | None, recipe: Recipe
) -> tuple[Model, TrainingSet]:
    """A model of one Gaussian a tied state, and the examples of `corpus` that are long enough for it.

    `entries` must pronounce every word of `corpus`. `states` is the number for each phone.
    """
    positions = states or recipe.phone_states

    def length(word: str) -> int:
        return 1 if word == FILLER else positions * min(map(len, entries[word]))

    corpus = checks.long_enough(corpus, length, every_word=False)
    taught = augmentation.cleanest(augmentation.with_filler_examples(corpus, recipe.filler))
    lexicon = _context_free(taught, entries, positions)
    model = flat_start.first_model(lexicon, taught, [flat_start.even_segments(e, length) for e in taught])
    part = taught.thinned(_FLAT_FRAMES)
    for step in range(_FLAT_STEPS):
        corpus.progress("finding the phones", step / _FLAT_STEPS)
        model = baum_welch.reestimate(model, part).model

    ways = (way for word in lexicon.vocabulary for way in entries[word])
    heard = sorted({c for way in ways for c in contexts_of(way, positions) if c.neighbour is not None})
    untied = _with_contexts(model, heard)
    frames = baum_welch.reestimate(untied, taught).occupancy[-len(heard) :]
    frequent = frequent_contexts(dict(zip(heard, frames, strict=True)), recipe.context_frames)
    return _with_contexts(model, frequent), corpus


def frequent_contexts(frames: Mapping[Context, float], fewest: float) -> list[Context]:
    """The contexts that get a state of their own, given the `frames` of each.

    Each has at least `fewest` frames. So have the rest together, since they train the context-free state,
    on which every word that the corpus lacks may depend.
    """
    shared: dict[tuple[str, int], float] = {}
    frequent = []
    for context in sorted(frames, key=frames.__getitem__):
        rarer = shared.get(place := (context.phone, context.position), 0.0)
        if min(frames[context], rarer) >= fewest:
            frequent.append(context)
        else:
            shared[place] = rarer + frames[context]
    return sorted(frequent)


def _context_free(corpus: TrainingSet, entries: Entries, positions: int) -> Lexicon:
    """A lexicon of the corpus's phones, with every entry that those can say."""
    vocabulary = sorted(corpus.words - {FILLER})
    names = {phone for word in vocabulary for way in entries[word] for phone in way}
    sayable = {word: [way for way in ways if names.issuperset(way)] for word, ways in entries.items()}
    if lost := [word for word, ways in sayable.items() if not ways]:
        logging.getLogger("pynoise").warning(
            "left out %d of the lexicon's %d words, since no transcript has their phones: %s",
            len(lost),
            len(entries),
            " ".join(sorted({phone for word in lost for way in entries[word] for phone in way} - names)),
        )
    whole = {SILENCE: flat_start.SILENCE_STATES} | ({FILLER: 1} if FILLER in corpus.words else {})
    return Lexicon(
        list(whole),
        list(whole.values()),
        flat_start.first_transitions([*whole.values(), *[positions] * len(names)]),
        Phones(Context(phone, position) for phone in sorted(names) for position in range(positions)),
        Dictionary.of(sayable),
        vocabulary,
    )


def _with_contexts(model: Model, contexts: Sequence[Context]) -> Model:
    """`model`, of one Gaussian a state, with a copy of the context-free state for each of `contexts`."""
    lexicon = model.lexicon
    free = dict(zip(lexicon.phones.contexts, lexicon.phone_states, strict=True))
    parents = [*range(lexicon.state_count), *(free[Context(c.phone, c.position)] for c in contexts)]
    count = len(parents)
    return replace(
        model,
        lexicon=lexicon.replace(phones=Phones([*free, *contexts]), transitions=lexicon.transitions[parents]),
        mixtures=core.Mixtures(model.means[parents], model.variances[parents], np.ones(count), range(count)),
    )
