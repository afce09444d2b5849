"""What held-out takes say of a model, and what to do about it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pynoise.contracts.examples import Example, TrainingSet
from pynoise.corpus import Utterance
from pynoise.corpus.scoring import align_words
from pynoise.model import FILLER, Bank
from pynoise.recognition.recognizer import Recognizer
from pynoise.training.flaws import flaws_of

FOLDS = 3
_MOST_SHOWN = 10
_GOOD_ACCURACY = 0.95
# A large vocabulary would cost its square, so the takes that are tried are cut to so many frames × states.
_MOST_WORK = 200_000_000


@dataclass(frozen=True)
class Report:
    """How a model did on takes that were held out of its training. `str` gives it as advice."""

    words: int
    """The number of words in the takes that were tried. It is 0 if no word has two takes."""
    errors: int
    """The words that were missed, replaced or added, with the default rejection."""
    confusions: Mapping[tuple[str, str], int]
    """How often a word, the first of a pair, was heard as the second. The commonest come first."""
    suspects: Mapping[Utterance, tuple[str, ...]]
    """The takes that look wrong, each with its flaws: silent, clipped, cut off, or unlike the rest."""

    @property
    def accuracy(self) -> float | None:
        """The share of words to expect right, from 0 to 1, or None if no take could be held out."""
        return max(0.0, 1 - self.errors / self.words) if self.words else None

    def __str__(self) -> str:
        if self.accuracy is None:
            lines = ["No take could be held out. Record three of each word to learn the accuracy to expect."]
        else:
            lines = [f"Expected accuracy: {self.accuracy:.1%}, from {self.words} words of held-out takes."]
            if self.accuracy < _GOOD_ACCURACY:
                lines.append("More takes will raise it, above all from the people who will use the model.")
        pairs = [f'"{said}" heard as "{heard}": {count}' for (said, heard), count in self.confusions.items()]
        takes = [f"{_name(take)}: {', '.join(flaws)}" for take, flaws in self.suspects.items()]
        lines += _listed(
            "Confused words. Record more takes of them, or choose words that differ more:", pairs
        )
        lines += _listed("Takes that look wrong. Listen to them, and replace those that are:", takes)
        return "\n".join(lines)


def review(
    corpus: TrainingSet,
    left_out: Mapping[Utterance, str],
    train_on: Callable[[TrainingSet], Bank],
) -> Report:
    """Try each fold of `corpus` on what `train_on` makes of the others. `left_out` are takes with a flaw."""
    heard = _held_out(corpus, train_on)
    pairs = [pair for example, words in heard.items() for pair in align_words(example.words, words)]
    confusions = Counter((said, word) for said, word in pairs if said and word and said != word)

    def flaws(example: Example) -> tuple[str, ...]:
        found = flaws_of(*example.utterance.read())
        # One error in a long utterance says more of the model than of the take.
        if example in heard and 2 * _errors(example.words, heard[example]) > len(example.words):
            what = f'heard as "{" ".join(heard[example])}"' if heard[example] else "not recognised"
            found.append(f"unlike the rest ({what})")
        return tuple(found)

    spoken = [example for example in corpus if example.words]
    found = zip(spoken, corpus.map("checking the takes", flaws, spoken), strict=True)
    suspects = {u: tuple(dict.fromkeys([*flaws_of(*u.read()), flaw])) for u, flaw in left_out.items()}
    worst_first = sorted(((e.utterance, own) for e, own in found if own), key=lambda item: -len(item[1]))
    return Report(
        sum(len(example.words) for example in heard),
        sum(said != word for said, word in pairs),
        dict(confusions.most_common()),
        {**suspects, **dict(worst_first)},
    )


def _held_out(corpus: TrainingSet, train_on: Callable[[TrainingSet], Bank]) -> dict[Example, list[str]]:
    """What is heard in each take whose words have takes in other folds."""
    heard: dict[Example, list[str]] = {}
    for fold in range(FOLDS):
        rest, held_out = corpus.split(fold, FOLDS)
        taught = rest.words - {FILLER}
        tried = held_out.where(lambda e, taught=taught: bool(e.words) and taught.issuperset(e.words))  # type: ignore[misc]
        if not len(tried):
            continue
        bank = train_on(rest)
        states = sum(len(bank.lexicon.chains(word)[0]) for word in bank.vocabulary)
        tried, recognizer = tried.thinned(_MOST_WORK // states), Recognizer(bank)

        def words(example: Example, recognizer: Recognizer = recognizer) -> list[str]:
            return recognizer.recognize(example.samples, corpus.analysis.sample_rate, jobs=1).text.split()

        heard.update(zip(tried, tried.map("trying held-out takes", words, tried.examples), strict=True))
    return heard


def _errors(said: Sequence[str], heard: Sequence[str]) -> int:
    return sum(truth != word for truth, word in align_words(said, heard))


def _name(take: Utterance) -> str:
    return f"{take.audio} at {take.start:g} s" if take.start or take.end else take.audio


def _listed(heading: str, items: Sequence[str]) -> list[str]:
    more = [f"and {len(items) - _MOST_SHOWN} more"] if len(items) > _MOST_SHOWN else []
    return [heading, *(f"  {item}" for item in [*items[:_MOST_SHOWN], *more])] if items else []
