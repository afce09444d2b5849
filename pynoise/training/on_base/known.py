"""Which of the words a base already knows."""

import logging
from collections import Counter
from collections.abc import Sequence

from pynoise import defaults
from pynoise.contracts.examples import TrainingSet
from pynoise.errors import AudioError
from pynoise.model import FILLER, Bank
from pynoise.recognition.recognizer import Recognizer
from pynoise.training.on_base.takes import Take

_MOST_TRIED = 9  # takes of a word


def known_words(base: Bank, takes: Sequence[Take], corpus: TrainingSet) -> set[str]:
    """The recorded words of `base`, and those of its dictionary that it believes in most of their takes.

    A word of another language that is spelt like an entry must not drag the shared phones towards itself.
    """
    lexicon, recognizer = base.lexicon, Recognizer(base)
    known = {word for take in takes for word in take.words if word != FILLER and lexicon.knows(word)}
    entries = known - lexicon.numbers.keys()
    tried, counts = [], Counter[str]()
    for take in takes:
        if any(counts[word] < _MOST_TRIED for word in entries.intersection(take.words)):
            tried.append(take)
            counts.update(take.words)

    def confidences(take: Take) -> list[tuple[str, float]]:
        text = " ".join(word if word in known else FILLER for word in take.words)
        try:
            words = recognizer.align(take.padded.samples, text, corpus.analysis.sample_rate).words
        except AudioError:  # too short for the entries
            return [(word, 0.0) for word in take.words]
        return [(word.text, word.confidence or 0.0) for word in words]

    votes = Counter[str]()
    for found in corpus.map("comparing with the dictionary", confidences, tried):
        for word, confidence in found:
            votes[word] += 1 if confidence >= defaults.REJECT else -1
    if foreign := sorted(word for word in entries if votes[word] < 0):
        logging.getLogger("pynoise").warning(
            "these do not sound as the dictionary says, so they are learned from their takes alone: %s",
            ", ".join(foreign),
        )
    return known.difference(foreign)
