"""Measure a model's WER on altered copies of a corpus. It needs sox.

python scripts/altered_speech.py CORPUS [MODEL]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import pynoise
from pynoise.corpus.scoring import score

FORMS = {
    "as recorded": "OUT",
    "30 dB quieter": "OUT gain -30",
    "telephone band and µ-law": "-e mu-law OUT gain -3 sinc 300-3400 rate 8000",
    "tempo 0.5": "OUT tempo -s 0.5",
    "tempo 1.3": "OUT tempo -s 1.3",
    "padded with digital silence": "OUT pad 2 2",
    "trimmed tight": "OUT trim {start}s ={end}s",
    "a third higher, like a child": "OUT gain -3 pitch 400",
}


def active_span(path: str) -> dict[str, int]:
    """From the first to the last 20 ms block within 30 dB of the loudest, in samples."""
    samples, rate = pynoise.read_audio(path)
    size = rate // 50
    powers = samples[: len(samples) // size * size].reshape(-1, size).var(axis=1)
    active = np.flatnonzero(powers > powers.max() / 1000)
    return {"start": active[0] * size, "end": (active[-1] + 1) * size}


def main(corpus: str, model: str | None) -> None:
    utterances, recognizer = pynoise.read_corpus(corpus), pynoise.Recognizer(model)
    said = {utterance.id: utterance.text or "" for utterance in utterances}
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.wav" for number in range(len(utterances))]
        for name, form in FORMS.items():
            for utterance, path in zip(utterances, paths, strict=True):
                items = form.format(**active_span(utterance.audio)).split()
                arguments = [str(path) if item == "OUT" else item for item in items]
                subprocess.run(["sox", "-V1", "-D", utterance.audio, *arguments], check=True)
            heard = (result.text for result in recognizer.recognize_many(paths))
            errors = score(said, dict(zip(said, heard, strict=True)))
            print(f"{name}: WER {errors.wer:.2f}% ({errors.deletions} deleted, {errors.insertions} inserted)")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else None)
