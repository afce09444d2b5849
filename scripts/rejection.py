"""Measure what a model rejects, and how good its confidence is. It needs scipy.

    python scripts/rejection.py DATA SETS [MODEL]

DATA holds noise/test, music/test.flac and an4/other-words-test.tsv. SETS holds the yardstick's test.tsv.
"""

import sys
from pathlib import Path

import numpy as np
import scipy.stats

import pynoise
from pynoise.corpus.scoring import align_words

CLIP_SECONDS = 3
BINS = 10


def silent_clips(recognizer: pynoise.Recognizer, path: Path) -> list[bool]:
    samples, rate = pynoise.read_audio(path)
    size = CLIP_SECONDS * rate
    clips = samples[: len(samples) // size * size].reshape(-1, size)
    return [not result.words for result in recognizer.recognize_many(clips, rate)]


def show(name: str, silent: list[bool]) -> None:
    print(f"{name}: {sum(silent)} of {len(silent)} give no words ({np.mean(silent):.1%})", flush=True)


def main(data: Path, sets: Path, model: str | None) -> None:
    recognizer, noises = pynoise.Recognizer(model), sorted((data / "noise/test").iterdir())
    show("noise", [silent for path in noises for silent in silent_clips(recognizer, path)])
    show("music", silent_clips(recognizer, data / "music/test.flac"))
    others = pynoise.read_corpus(data / "an4/other-words-test.tsv")
    show("other words", [not result.words for result in recognizer.recognize_many(others)])
    heard = list(recognizer.stream((pynoise.read_audio(path)[0] for path in noises), 16000))
    finals = sum(result.final for result in heard)
    partials = sum(bool(result.words) for result in heard) - finals
    print(f"the noise as one stream: {finals} final and {partials} partial results")

    test = pynoise.read_corpus(sets / "test.tsv")
    pairs = list(zip(test, recognizer.recognize_many(test), strict=True))
    for name, snrs in (("clean and 20 dB", ("", "20")), ("10 dB", ("10",)), ("0 dB", ("0",))):
        show(
            f"digits, {name}",
            [not result.words for utterance, result in pairs if utterance.columns["snr"] in snrs],
        )
    confidence = np.array([word.confidence for _, result in pairs for word in result.words])
    aligned = (
        align_words((utterance.text or "").split(), result.text.split()) for utterance, result in pairs
    )
    right = np.array([said == word for words in aligned for said, word in words if word is not None])
    area = (
        scipy.stats.mannwhitneyu(confidence[right], confidence[~right]).statistic
        / right.sum()
        / (~right).sum()
    )
    gaps = np.bincount(np.minimum(confidence * BINS, BINS - 1).astype(int), confidence - right)
    print(
        f"confidence: area under the ROC curve {area:.3f}, "
        f"calibration error {np.abs(gaps).sum() / len(right):.3f}"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] if len(sys.argv) > 3 else None)
