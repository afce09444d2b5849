"""Train the bundled digit model. It needs sox.

    python recipes/digits/train.py DATA [MODEL]

DATA holds an4/digits-train-all-words.tsv, fsdd/train.tsv, noise/train/ and music/train.flac.
Afterwards recipes/belief/make.py gives the bundled model a rule of belief that has met strangers and talk.
"""

import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pynoise
from pynoise import FILLER, Network, Utterance
from pynoise.model.bundled import locate

RATE = 8000
DIGITS = {"zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"}
# Words that hold a digit's sound are not taught as speech to reject.
NEAR_DIGITS = ("teen", "ty", "th")
# FSDD has six talkers, who would otherwise outweigh AN4's 48.
FSDD_SHARE = 4
PAUSE_SECONDS = 0.3
# Chosen on development speakers. The many isolated words here pull the automatic choice too high.
WORD_PENALTY = 11.0
# Strangers' microphones differ more than one corpus's do.
COMPENSATION = "vts:channel_sd_db=5,passes=3"


def runs_of_digits(an4: Sequence[Utterance]) -> Iterator[Utterance]:
    """Each stretch of digits, found by aligning with a model of all of AN4's words."""
    aligner = pynoise.train(an4, plain=True, gaussians=4, sample_rate=RATE)
    for utterance in an4:
        said = (utterance.text or "").split()
        if DIGITS.isdisjoint(said):
            if not any(word.endswith(NEAR_DIGITS) for word in said):
                yield replace(utterance, text=FILLER)
            continue
        result = pynoise.Recognizer(aligner, grammar=Network.sequence(said)).recognize(utterance)
        words = result.words
        for is_digit, group in groupby(range(len(words)), lambda n: words[n].text in DIGITS):  # noqa: B023
            if is_digit:
                first, *_, last = [*group] * 2
                start = max(words[first - 1].end, words[first].start - PAUSE_SECONDS) if first else 0.0
                end = (
                    min(words[last + 1].start, words[last].end + PAUSE_SECONDS)
                    if last + 1 < len(words)
                    else result.duration
                )
                text = " ".join(said[first : last + 1])
                yield replace(utterance, id=f"{utterance.id}-{first}", text=text, start=start, end=end)


def with_disguises(utterance: Utterance, folder: Path) -> Iterator[Utterance]:
    """The utterance for its own member of the bank, and copies at other pitches for both."""
    # AN4's women have names that start with f. FSDD's talkers are men, and enough in the low member.
    is_woman, is_fsdd = (utterance.speaker or "").startswith("f"), "fsdd" in Path(utterance.audio).parts
    yield replace(utterance, columns={"voice": "high" if is_woman else "low"})
    if utterance.text != FILLER:
        yield disguised(utterance, "high", (0, 500) if is_woman else (200, 500), folder)
        if not is_fsdd:
            yield disguised(utterance, "low", (-350, -100) if is_woman else (-150, 100), folder)


def disguised(utterance: Utterance, voice: str, cents: tuple[int, int], folder: Path) -> Utterance:
    """The same words at another pitch, slower or faster, at times down a telephone line."""
    name = f"{utterance.id}-{voice[0]}"
    rng, path = random.Random(name), folder / f"{name}.wav"
    effects = f"trim {utterance.start}" + (f" ={utterance.end}" if utterance.end else "")
    effects += (
        f" gain -6 pitch {rng.uniform(*cents):.0f} tempo -s {2 ** rng.uniform(-1, 0.3):.2f} rate {RATE}"
    )
    if rng.random() < 0.25:
        effects += " sinc 300-3400"
    subprocess.run(["sox", "-V1", "-R", utterance.audio, path, *effects.split()], check=True)
    return replace(utterance, id=name, audio=str(path), start=0.0, end=None, columns={"voice": voice})


def main(data: Path, model: Path) -> None:
    an4 = [
        # The letter O is the digit "oh".
        replace(
            utterance, text=" ".join("oh" if word == "o" else word for word in (utterance.text or "").split())
        )
        for utterance in pynoise.read_corpus(data / "an4/digits-train-all-words.tsv")
    ]
    corpus = [*runs_of_digits(an4), *pynoise.read_corpus(data / "fsdd/train.tsv")[::FSDD_SHARE]]
    noise = [*sorted((data / "noise/train").iterdir()), data / "music/train.flac"]
    with tempfile.TemporaryDirectory() as folder:
        corpus = [copy for utterance in corpus for copy in with_disguises(utterance, Path(folder))]
        bank = pynoise.train(
            corpus, gaussians=12, bank_by="voice", compensation=COMPENSATION, sample_rate=RATE, noise=noise
        )
    bank.with_settings(word_penalty=WORD_PENALTY).save(model)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else Path(locate("digits")))
