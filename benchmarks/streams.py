"""A stream's memory, times and delay, and how often noise and music give words.

    python benchmarks/streams.py BENCH/data BENCH/corpora [--model MODEL] [--hours 10] [--most N]

Delays are in seconds of audio, so no figure depends on the machine.
"""

import argparse
import resource
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from layout import COFFEE

import pynoise
from pynoise import Floats, Recognizer
from pynoise.audio import resample

_RATE = 16000
_CLIP_SECONDS = 3
_CHUNK_SECONDS = 0.01
_SNR = 15
_LEAD_SECONDS, _TRAIL_SECONDS = 1, 3
_DEVICE_RATE = 44100  # the model does not take it, so the resampler's clock is measured too
_TENTHS = 10


def load(path: Path | str, rate: int = _RATE) -> Floats:
    return resample(*pynoise.read_audio(path), rate)


def in_noise(speech: Floats, noise: Floats, rate: int, rng: np.random.Generator) -> Floats:
    """The speech between two pauses, all in noise."""
    padded = np.pad(speech, (_LEAD_SECONDS * rate, _TRAIL_SECONDS * rate))
    part = noise.take(np.arange(len(padded)) + rng.integers(len(noise)), mode="wrap")
    gain = np.sqrt(np.mean(speech[np.abs(speech) > speech.std() / 4] ** 2)) / part.std() / 10 ** (_SNR / 20)
    return np.asarray(padded + gain * part, np.float32)


def long_stream(recognizer: Recognizer, noise: Path, hours: float) -> str:
    """One utterance again and again. Each word's time is compared with that in the first."""
    speech = load(pynoise.SAMPLE, _DEVICE_RATE)
    turn = in_noise(speech, load(noise, _DEVICE_RATE), _DEVICE_RATE, np.random.default_rng(0))
    period, alone = len(turn) / _DEVICE_RATE, recognizer.recognize(turn, _DEVICE_RATE)
    turns = max(1, round(hours * 3600 / period / _TENTHS))
    session, heard, drift, peaks = recognizer.session(_DEVICE_RATE, partial=False), 0, 0.0, []
    for number in range(turns * _TENTHS):
        for result in (result for chunk in np.array_split(turn, 20) for result in session.feed(chunk)):
            if result.words and result.text == alone.text:
                gaps = [
                    a.start - number * period - b.start
                    for a, b in zip(result.words, alone.words, strict=True)
                ]
                heard, drift = heard + 1, max(drift, abs(float(np.median(gaps))))
        if (number + 1) % turns == 0:
            peaks.append(
                resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
                / (2**20 if sys.platform == "darwin" else 2**10)
            )
    return (
        f"{turns * _TENTHS * period / 3600:.2f} hours: {heard} of {turns * _TENTHS} utterances right; "
        f"times off by at most {drift:.3f} s; "
        f"peak memory {peaks[0]:.1f} MB after a tenth, {peaks[-1]:.1f} MB at the end"
    )


def delays(recognizer: Recognizer, paths: Sequence[Path | str], noises: Sequence[Floats]) -> str:
    """From the end of the clean recording's last word to the last final result with words."""
    rng, size, waits, whole = np.random.default_rng(0), round(_CHUNK_SECONDS * _RATE), [], 0
    for number, speech in enumerate(map(load, paths)):
        if not (clean := recognizer.recognize(speech, _RATE)).words:
            continue
        samples, session = (
            in_noise(speech, noises[number % len(noises)], _RATE, rng),
            recognizer.session(_RATE, partial=False),
        )
        finals = [
            (result.text, (start + size) / _RATE)
            for start in range(0, len(samples), size)
            for result in session.feed(samples[start : start + size])
            if result.words
        ]
        if finals:
            waits.append(finals[-1][1] - _LEAD_SECONDS - clean.words[-1].end)
            whole += [text for text, _ in finals] == [clean.text]
    if not waits:
        return f"none of {len(paths)} gave words"
    return (
        f"median {np.median(waits):.2f} s, 95th percentile {np.percentile(waits, 95):.2f} s; "
        f"of {len(paths)}, {len(waits)} gave words, and {whole} gave the clean recording's in one result"
    )


def clips_with_words(recognizer: Recognizer, recordings: Sequence[Floats], most: int | None) -> str:
    size = _CLIP_SECONDS * _RATE
    clips = [clip for x in recordings for clip in x[: len(x) // size * size].reshape(-1, size)[:most]]
    count = sum(bool(result.words) for result in recognizer.recognize_many(clips, _RATE, jobs=1))
    return f"{count} of {len(clips)} ({count / len(clips):.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--model", default="english")
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--most", type=int, help="utterances of each kind, and clips of each recording")
    given = parser.parse_args()
    bank, data, most = pynoise.Bank.load(given.model), given.data, given.most
    free = Recognizer(bank)
    # This comes first, so that nothing else has raised the peak of memory.
    print("stream of", long_stream(free, data / "noise/test/rain.flac", given.hours), flush=True)
    noises = [load(path) for path in sorted(data.glob("noise/test/*"))]
    for name, recordings in {"noise": noises, "music": [load(data / "music/test.flac")]}.items():
        print(f"clips of {name} that give words:", clips_with_words(free, recordings, most), flush=True)
    strings = [utterance.audio for utterance in pynoise.read_corpus(data / "an4/digits-test.tsv")]
    print(f"delay of digit strings at {_SNR} dB:", delays(free, strings[:most], noises), flush=True)
    if bank.lexicon.knows("coffee"):
        orders = sorted(given.corpora.glob("coffee/clean/*.wav"))[:most]
        print(
            f"delay of coffee orders at {_SNR} dB:", delays(Recognizer(bank, grammar=COFFEE), orders, noises)
        )


if __name__ == "__main__":
    main()
