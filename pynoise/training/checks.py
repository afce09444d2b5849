"""What is wrong with a corpus, found before the long work."""

import logging
from collections.abc import Callable, Sequence

from pynoise.contracts.examples import Example, TrainingSet
from pynoise.corpus import Corpus, Utterance, gather_corpus
from pynoise.errors import CorpusError
from pynoise.files.text import split_words
from pynoise.model import FILLER, SILENCE, Model
from pynoise.model.dictionary import Entries
from pynoise.training import baum_welch

MAX_UTTERANCE_SECONDS = 300
MAX_WHOLE_WORDS = 2000
_HIGHEST_DEFAULT_RATE = 16_000

_log = logging.getLogger("pynoise")


def utterances_of(corpus: Corpus, entries: Entries | None) -> list[Utterance]:
    """Sorted, so that a model does not depend on the order of the rows. `entries` are the lexicon's."""
    utterances = gather_corpus(corpus)
    words = {word for utterance in utterances for word in split_words(utterance.text or "")}
    words -= {SILENCE, FILLER}
    if not words:
        raise CorpusError("the corpus has no words to learn; give recordings with transcripts")
    if entries is None and len(words) > MAX_WHOLE_WORDS:
        raise CorpusError(
            f"the corpus has {len(words)} different words, over the limit of {MAX_WHOLE_WORDS}; "
            f"train phones with --lexicon, or write those that need not be recognised as {FILLER}"
        )
    if entries is not None and (missing := sorted(words - entries.keys())):
        raise CorpusError(
            f"the lexicon lacks {len(missing)} of the corpus's {len(words)} words: {', '.join(missing)}; "
            f"add their phones to it, or write them as {FILLER} in the transcripts"
        )
    return sorted(utterances, key=lambda utterance: (utterance.id, utterance.audio, utterance.start))


def sample_rate_for(utterances: Sequence[Utterance], wanted: int | None) -> int:
    """`wanted`, or else the corpus's lowest."""
    rates, long = {}, []
    for utterance in utterances:
        with utterance.open() as file:
            rates[file.sample_rate] = utterance.audio
            if file.duration > MAX_UTTERANCE_SECONDS:
                long.append(utterance.id)
    if long:
        raise CorpusError(
            f"these utterances last over {MAX_UTTERANCE_SECONDS} s: {', '.join(long)}; "
            "divide them with the manifest's start and end columns"
        )
    lowest = min(rates)
    if wanted is not None and wanted > lowest:
        raise CorpusError(
            f"{rates[lowest]} has only {lowest} Hz, not {wanted}; ask for a sample rate of at most that"
        )
    return wanted or min(lowest, _HIGHEST_DEFAULT_RATE)


def long_enough(
    corpus: TrainingSet, states_in: Callable[[str], int], *, every_word: bool = True
) -> TrainingSet:
    """Leave out, by name, the examples that are too short for their transcripts.

    `states_in` gives a word's number of states. With every other one skipped, it takes half as many frames.
    Raises `CorpusError` if no word keeps an example or, if `every_word` needs one, any word loses its last.
    """

    def fits(example: Example) -> bool:
        return example.frames >= max(1, sum((states_in(word) + 1) // 2 for word in example.words))

    kept = corpus.where(fits)
    if short := [example.utterance.id for example in corpus if not fits(example)]:
        _log.warning(
            "left out %d of %d utterances, too short for their transcripts: %s",
            len(short),
            len(corpus),
            ", ".join(short),
        )
    lost = corpus.words - kept.words - {FILLER}
    if lost and (every_word or kept.words <= {FILLER}):
        raise CorpusError(
            f"no recording is long enough to train {', '.join(sorted(lost))}; "
            "check that they hold sound, or ask for fewer --states"
        )
    return kept


def report_starved(models: Sequence[Model], sizes: Sequence[int]) -> None:
    """`models` holds one of each of `sizes` for each condition."""
    largest = models[len(sizes) - 1 :: len(sizes)]
    if words := sorted({word for model in largest for word in baum_welch.starved_words(model, sizes[-1])}):
        _log.warning(
            "too little speech for %d Gaussians a state, so these words have fewer: %s",
            sizes[-1],
            ", ".join(words),
        )
