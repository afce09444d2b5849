"""Fit the general rules of belief, for `digits` and for models of format version 1.

    python recipes/belief/make.py DATA CORPORA

DATA holds an4/, fsdd/, commands/train/, noise/train/ and music/train.flac, and CORPORA holds librispeech.tsv.
Each of several unlike models is tried on altered speech in noise, most of it new to the model.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import safetensors.numpy

import pynoise
from pynoise import FILLER, Bank, Recipe, TrainingSet, Utterance, read_corpus
from pynoise.audio import resample
from pynoise.confidence.general import general_file
from pynoise.model.bundled import locate
from pynoise.training.calibration import examine, fit_belief
from pynoise.training.examiner import Outcome
from pynoise.training.trials import Trial

RATE = 8000
# Chosen on development speakers: with higher odds, more noise and other speech gives words.
ODDS = 8.0
DIGITS_WEIGHT = 2  # among the models behind the rule
# Words that hold a digit's sound are not taught as speech to reject.
NEAR_DIGITS = ("teen", "ty", "th")


def every_other_speaker(utterances: Sequence[Utterance], first: int) -> list[Utterance]:
    speakers = set(sorted({utterance.speaker or "" for utterance in utterances})[first::2])
    return [utterance for utterance in utterances if utterance.speaker in speakers]


def unknown(utterances: Sequence[Utterance]) -> list[Utterance]:
    return [replace(utterance, text=FILLER) for utterance in utterances]


def gather(data: Path, corpora: Path) -> tuple[list[Outcome], list[Outcome], list[Outcome]]:
    """The outcomes of `digits`, of smaller models that reject, and of plain ones."""
    digits, strings = Bank.load("digits"), read_corpus(data / "an4/digits-train.tsv")
    seen, unseen = (every_other_speaker(strings, first) for first in (0, 1))
    letters = unknown(
        [
            utterance
            for utterance in read_corpus(data / "an4/digits-train-all-words.tsv")
            if utterance.speaker not in {other.speaker for other in seen}
            and not any(
                word in ("o", *digits.vocabulary) or word.endswith(NEAR_DIGITS)
                for word in (utterance.text or "").split()
            )
        ]
    )
    readers = read_corpus(corpora / "librispeech.tsv")[::60]
    talk = unknown([replace(utterance, end=1.2 + n % 3 * 0.7) for n, utterance in enumerate(readers)])
    # The other half of these speakers is kept for development.
    clips = read_corpus(data / "commands/train")
    lone = every_other_speaker([replace(u, speaker=Path(u.audio).name.split("_")[0]) for u in clips], 0)
    theo = [utterance for utterance in read_corpus(data / "fsdd/train.tsv") if utterance.speaker == "theo"]
    words = [utterance for utterance in theo if utterance.text in ("one", "two", "three", "four", "five")]
    takes, rest = words[::7], [utterance for utterance in theo if utterance not in words]

    paths = [*sorted((data / "noise/train").iterdir()), data / "music/train.flac"]
    noises = [resample(*pynoise.read_audio(path), RATE) for path in paths]

    def tried(bank: Bank, speech: Sequence[Utterance], frames: int, recipe: Recipe) -> list[Outcome]:
        trial = Trial(bank, bank.vocabulary, TrainingSet.load(speech, bank.analysis))
        return examine(trial, frames, recipe, noises, seed=frames)

    default, plain = Recipe(), Recipe.plain()
    quick = replace(default, rejection=False)  # the models' own rules are not used
    half, few = (pynoise.train(part, sample_rate=RATE, recipe=quick) for part in (seen, takes))
    plain_half, plain_few = (pynoise.train(part, sample_rate=RATE, recipe=plain) for part in (seen, takes))
    later = [utterance for utterance in words if utterance not in takes]
    return (
        tried(digits, [*strings, *lone, *letters[1::2], *talk], 220_000, default),
        tried(half, [*unseen, *unseen, *lone[::2], *letters[::2], *talk[::2]], 150_000, default)
        + tried(few, [*later, *unknown(rest[::4]), *talk[::8]], 16_000, default),
        tried(plain_half, [*unseen, *lone[::4]], 60_000, plain) + tried(plain_few, later, 8_000, plain),
    )


def save(digits: list[Outcome], smaller: list[Outcome], plain: list[Outcome]) -> None:
    general, lenient = (
        fit_belief(DIGITS_WEIGHT * digits + smaller, rejects=True),
        fit_belief(plain, rejects=False),
    )
    assert general and lenient
    general = replace(general, odds=ODDS)
    Bank.load("digits").with_settings(judge=general).save(locate("digits"))
    for rule in (general, lenient):
        safetensors.numpy.save_file(rule.arrays(), general_file(rejects=rule.rejects))


if __name__ == "__main__":
    save(*gather(Path(sys.argv[1]), Path(sys.argv[2])))
