"""Speakers set aside for choosing settings, so that the test set chooses nothing."""

from collections.abc import Sequence

from pynoise.corpus import Utterance
from pynoise.errors import CorpusError


def hold_out(utterances: Sequence[Utterance], every: int = 5) -> tuple[list[Utterance], list[Utterance]]:
    """The utterances to train on, and those of one speaker in `every`, in order of name.

    Raises:
        CorpusError: unless every utterance names its speaker, and there are two or more.
    """
    speakers = sorted({utterance.speaker or "" for utterance in utterances})
    if len(speakers) < 2 or "" in speakers:
        raise CorpusError(
            "no speakers can be held out of the training corpus; name two or more in a speaker column"
        )
    held = set(speakers[::every])
    return (
        [utterance for utterance in utterances if utterance.speaker not in held],
        [utterance for utterance in utterances if utterance.speaker in held],
    )
