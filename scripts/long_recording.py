"""Compare one long recording in changing noise, from a file and from a stream, with its utterances alone.

python scripts/long_recording.py CORPUS NOISE_FOLDER [MINUTES]
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pynoise
from pynoise import Floats
from pynoise.audio import resample
from pynoise.corpus.scoring import score
from pynoise.experiments.snr import active_power

RATE = 8000
SPEECH_DB = -26
SNRS = (5, 10, 15, 20)
PAUSE_SECONDS = (0.6, 3.0)
UTTERANCES_PER_NOISE = 4
CHUNK = RATE // 50


class Part(NamedTuple):
    text: str
    start: int
    end: int


def load(path: str | Path) -> Floats:
    return resample(*pynoise.read_audio(path), RATE)


def compose(corpus: str, folder: Path, minutes: float) -> tuple[Floats, list[Part]]:
    """The noise's type and level change abruptly, at a random point of a pause."""
    rng = np.random.default_rng(0)
    utterances, noises = pynoise.read_corpus(corpus), [load(path) for path in sorted(folder.iterdir())]
    samples, changes = np.zeros(round(minutes * 60 * RATE), np.float32), [0]
    parts: list[Part] = []
    position = RATE
    while position < len(samples) - 12 * RATE:
        utterance = utterances[len(parts) % len(utterances)]
        speech = load(utterance.audio)
        samples[position : position + len(speech)] = (
            speech * 10 ** (SPEECH_DB / 20) / active_power(speech, RATE) ** 0.5
        )
        parts.append(Part(utterance.text or "", position, position + len(speech)))
        position += len(speech) + round(rng.uniform(*PAUSE_SECONDS) * RATE)
        if rng.random() < 1 / UTTERANCES_PER_NOISE:
            changes.append(int(rng.integers(parts[-1].end, position)))
    for start, end in zip(changes, [*changes[1:], len(samples)], strict=True):
        noise = noises[rng.integers(len(noises))]
        noise = noise.take(np.arange(end - start) + rng.integers(len(noise)), mode="wrap")
        samples[start:end] += noise / noise.std() * 10 ** ((SPEECH_DB - rng.choice(SNRS)) / 20)
    return samples, parts


def main(corpus: str, folder: Path, minutes: float) -> None:
    samples, parts = compose(corpus, folder, minutes)
    recognizer, heard = pynoise.Recognizer(), 0.0

    def report(name: str, text: str, started: float) -> None:
        errors = score({"": " ".join(part.text for part in parts)}, {"": text})
        counts = (
            f"{errors.substitutions} substituted, {errors.deletions} deleted, {errors.insertions} inserted"
        )
        speed = len(samples) / RATE / (time.perf_counter() - started)
        print(f"{name}: WER {errors.wer:.2f}% ({counts}), {speed:.0f} times real time", flush=True)

    def chunks() -> Iterator[Floats]:
        nonlocal heard
        for start in range(0, len(samples), CHUNK):
            heard = (start + CHUNK) / RATE
            yield samples[start : start + CHUNK]

    started = time.perf_counter()
    report(
        "one by one",
        " ".join(recognizer.recognize(samples[p.start : p.end], RATE).text for p in parts),
        started,
    )
    started = time.perf_counter()
    report("file", recognizer.recognize(samples, RATE).text, started)
    started = time.perf_counter()
    finals = [(result, heard) for result in recognizer.stream(chunks(), RATE, partial=False)]
    report("stream", " ".join(result.text for result, _ in finals), started)
    delays = np.array([when - result.words[-1].end for result, when in finals])
    median, most = np.median(delays), delays.max()
    print(
        f"delay after the last word: median {median:.2f} s, most {most:.2f} s, "
        f"{np.mean(delays <= 0.8):.1%} within 0.8 s"
    )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]) if len(sys.argv) > 3 else 60)
