"""Decodes in which it is known which words were said. The rule of belief is learned from them."""

import functools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pynoise import defaults
from pynoise.confidence.classifier import Classifier
from pynoise.confidence.features import NAMES
from pynoise.confidence.fitting import fit_classifier
from pynoise.contracts.scene import Scene
from pynoise.core.arrays import Doubles, Floats
from pynoise.grammar.network import Network
from pynoise.model import Bank
from pynoise.recognition.options import Options, Task
from pynoise.recognition.search import Search, is_word
from pynoise.recognition.sentences import sentences_of, without_strays, word_features

Case = Literal["fair", "wrong grammar", "foreign"]
"""The grammar allowed what was said, or it did not, or no words were known to be said."""
# The weakest word decides, so a foreign sound weighs as much as this many words, however many it gave.
_FOREIGN_WEIGHT = 5.0
_WRONG_GRAMMAR_WEIGHT = 3.5  # of the few words that such a grammar forces


class Outcome(NamedTuple):
    """The words of one decode."""

    rows: Floats
    """The features of each."""
    said: NDArray[np.bool_]
    case: Case
    inserted: NDArray[np.bool_] | None = None
    """For a fair decode with no grammar, whether each word stands where none was said."""

    @property
    def weights(self) -> Doubles:
        """How much each word counts in fitting the rule."""
        unsaid = {
            "fair": 1,
            "wrong grammar": _WRONG_GRAMMAR_WEIGHT,
            "foreign": _FOREIGN_WEIGHT / len(self.said),
        }
        return np.where(self.said, 1.0, unsaid[self.case])


def fit_strays(outcomes: Sequence[Outcome]) -> Classifier | None:
    """`Belief.stray`, from the decodes that had no grammar."""
    free = [(rows, said, inserted) for rows, said, _, inserted in outcomes if inserted is not None]
    if not free:
        return None
    rows, said, inserted = map(np.concatenate, zip(*free, strict=True))
    # Leaving out a misheard word neither mends nor spoils anything.
    return fit_classifier(rows, inserted, 1.0 * (said | inserted))


class Examiner:
    """Decodes an utterance as users would: with no grammar, with the right one, and with wrong ones."""

    def __init__(
        self, bank: Bank, vocabulary: Sequence[str], filler_cost: float | None, *, voiced: bool = False
    ) -> None:
        self._bank, self._filler_cost, self._voiced = bank, filler_cost, voiced
        self._vocabulary = frozenset(vocabulary)
        self._free = self._search(Network.loop(vocabulary, -bank.settings.word_penalty))

    def outcomes(
        self, scene: Scene, said: Sequence[str], pool: Sequence[str], rng: np.random.Generator, *, spot: bool
    ) -> Iterator[Outcome]:
        """`said` is empty for noise or unknown speech. Wrong words come from `pool`.

        With `spot`, the utterance also serves as other speech in which sentences are spotted.
        """

        def some(count: int) -> list[str]:
            return [pool[n] for n in rng.integers(len(pool), size=count)]

        said = list(said)
        under = functools.partial(self.under, scene, said)
        known = said if self._vocabulary.issuperset(said) else []
        yield from self._decode(self._free, scene, "words", known, bool(known))
        others = [some(int(rng.integers(1, 5))) for _ in range(rng.integers(1, 25))]
        if said:
            yield from under([said, *others], "sentence")
            place = int(rng.integers(len(said)))
            changed = [*said[:place], *some(1), *said[place + 1 :]]
            yield from under([changed if rng.random() < 0.75 else [*said, *some(2)]], "sentence")
        if spot or not said:
            yield from under(others, "spotted" if spot and rng.random() < 0.6 else "sentence")
        if spot and said:
            yield from under([said[place : place + int(rng.integers(1, 4))]], "spotted")

    def under(
        self, scene: Scene, said: list[str], sentences: Sequence[list[str]], task: Task = "sentence"
    ) -> Iterator[Outcome]:
        """One decode, with a grammar of these `sentences`."""
        search = self._search(Network.phrases(map(" ".join, sentences)))
        return self._decode(search, scene, task, said, said in sentences)

    def _search(self, grammar: Network) -> Search:
        return Search(self._bank, grammar, defaults.TOPOLOGY, self._filler_cost)

    def _decode(
        self, search: Search, scene: Scene, task: Task, said: Sequence[str], is_allowed: bool
    ) -> Iterator[Outcome]:
        from pynoise.corpus.scoring import align_words

        found = search.best(scene)
        if found is None or not (spans := [(start, end) for arc, start, end in found.steps if is_word(arc)]):
            return
        options, heard = Options(task), [word.text for word in found.words()]
        free = found.path if task == "words" else search.free_path(found)
        sentences = sentences_of(found, spans, options)
        rows = word_features(found, free, sentences, options, voiced=self._voiced)
        # Words that sound the same count as one.
        sounds = ([str(self._bank.lexicon.chains(word)[0]) for word in words] for words in (said, heard))
        pairs = [(truth, word) for truth, word in align_words(*sounds) if word is not None]
        right, strays = np.array([(truth == word, truth is None) for truth, word in pairs]).T
        case: Case = "fair" if is_allowed else "wrong grammar" if said else "foreign"
        yield Outcome(rows, right, case, strays if is_allowed and task == "words" else None)
        if not is_allowed:  # of other speech, the worse half may be taken for strays
            fits = rows[:, NAMES.index("state_fit")] + rows[:, NAMES.index("level")] / 4
            strays = fits < np.median(fits)
        if task == "words" and strays.any() and not strays.all():
            rest = without_strays(sentences, strays.tolist())
            yield Outcome(
                word_features(found, free, rest, options, voiced=self._voiced), right[~strays], case
            )
