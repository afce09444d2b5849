"""The training speech: every corpus at 16 kHz in one file on disk, with its transcripts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

import pynoise
from pynoise import Floats, core

RATE = 16_000
FRAME = 160
"""Samples from one frame of an alignment to the next."""
_RMS = 1500  # of the active speech, in 16-bit steps


class Recording(NamedTuple):
    source: str
    path: str
    words: list[str]
    start: int
    """Its place in the file of samples."""
    end: int
    speaker: str


@dataclass(frozen=True)
class Speech:
    recordings: list[Recording]
    _samples: np.ndarray

    @classmethod
    def open(cls, work: Path) -> "Speech":
        recordings = [Recording(*row) for row in json.loads((work / "speech.json").read_text())]
        return cls(recordings, np.asarray(np.memmap(work / "speech.i16", np.int16, "r")))

    def samples(self, number: int, start: int = 0, end: int | None = None) -> Floats:
        """A span of a recording whose active speech has a power of 1."""
        recording = self.recordings[number]
        span = self._samples[recording.start : recording.end][start:end]
        return np.asarray(np.multiply(span, 1 / _RMS, dtype=np.float32))


def load(path: Path | str) -> Floats:
    samples, rate = pynoise.read_audio(path)
    return np.asarray(soxr.resample(samples, rate, RATE), np.float32)


def gather(corpora: Path, data: Path, work: Path) -> None:
    recordings, position = [], 0
    with (work / "speech.i16").open("wb") as file:
        for source, utterance in _utterances(corpora, data):
            samples = load(utterance.audio)
            samples = (samples - samples.mean()) * _RMS / 10 ** (core.levels(samples, RATE // 50)[0] / 20)
            file.write(np.rint(samples.clip(-32767, 32767)).astype(np.int16).tobytes())
            words = (utterance.text or "").split()
            start, position = position, position + len(samples)
            recordings.append(
                Recording(source, utterance.audio, words, start, position, utterance.speaker or "")
            )
    (work / "speech.json").write_text(json.dumps(recordings))


def _utterances(corpora: Path, data: Path) -> Iterator[tuple[str, pynoise.Utterance]]:
    # AN4's two splits overlap, and the model is scored on the test speakers of both.
    tested = {utterance.speaker for utterance in pynoise.read_corpus(data / "an4/test.tsv")}
    sources = {
        "librispeech": corpora / "librispeech.tsv",
        "common-voice": corpora / "common-voice.tsv",
        "speech-commands": corpora / "speech-commands.tsv",
        "speechocean": corpora / "speechocean.tsv",
        "lone-digits": data / "commands/train",
        "an4": data / "an4/digits-train-all-words.tsv",
    }
    for source, path in sources.items():
        for utterance in pynoise.read_corpus(path):
            if source != "an4" or utterance.speaker not in tested:
                yield source, utterance
    # A third of its takes, or its six talkers would make up most of the digits.
    yield from (("fsdd", utterance) for utterance in pynoise.read_corpus(data / "fsdd/train.tsv")[::3])
