"""A stream's delay, memory and times. Delays are in seconds of audio, and alike on any machine."""

import os
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from bench import Bench
from layout import COFFEE
from manifests import read_manifest
from scoring import percent
from sets.material import material_of
from sets.signals import WIDE, Signal, load, mix
from tables import Row, Table

import pynoise
from pynoise import Recognizer

_CHUNK = WIDE // 100
_SNR = 15
_LEAD_SECONDS, _TRAIL_SECONDS = 1, 3
_EVERY_ORDER = 5
_HOURS = 10
_DEVICE_RATE = 44_100  # the model does not take it, so the resampler's clock is measured too
_TENTHS, _CHUNKS_IN_A_TURN = 10, 20


def delay(bench: Bench) -> Table:
    """From the end of the clean recording's last word to the last final result with words."""
    noises = [*map(load, sorted(bench.data.glob(f"noise/{bench.half}/*")))]
    strings = [Path(entry["audio"]) for entry in read_manifest(bench.data / f"an4/digits-{bench.part}.tsv")]
    orders = [*material_of(bench, bench.part).orders][::_EVERY_ORDER]
    kinds = bench.chosen({"digits": (None, strings), "orders": (COFFEE, orders)})
    return Table(
        [
            {"speech": name, **_delays(Recognizer(grammar=grammar), paths, noises)}
            for name, (grammar, paths) in kinds.items()
        ],
        2,
    )


def endurance(bench: Bench) -> Table:
    """One utterance again and again in one session. Each word's time is compared with that in the first."""
    noise, recognizer = load(bench.data / "noise/test/rain.flac", _DEVICE_RATE), Recognizer()
    turn = _between_pauses(load(pynoise.SAMPLE, _DEVICE_RATE), noise, "", _DEVICE_RATE).astype(np.float32)
    period, alone = len(turn) / _DEVICE_RATE, recognizer.recognize(turn, _DEVICE_RATE)
    turns = max(1, round(_HOURS * 3600 / period / _TENTHS))
    session, drifts, megabytes = recognizer.session(_DEVICE_RATE, partial=False), list[float](), []
    for number in range(turns * _TENTHS):
        for result in (
            result for chunk in np.array_split(turn, _CHUNKS_IN_A_TURN) for result in session.feed(chunk)
        ):
            if result.words and result.text == alone.text:
                gaps = [
                    a.start - number * period - b.start
                    for a, b in zip(result.words, alone.words, strict=True)
                ]
                drifts.append(abs(float(np.median(gaps))))
        if (number + 1) % turns == 0:
            megabytes.append(
                int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
            )
    row: Row = {
        "hours": str(_HOURS),
        "utterances right, %": 100 * len(drifts) / (turns * _TENTHS),
        "largest error in time, s": max(drifts, default=None),
        "MB gained after the first tenth": megabytes[-1] - megabytes[0],
    }
    return Table([row], 2)


def _between_pauses(speech: Signal, noise: Signal, key: str, rate: int = WIDE) -> Signal:
    return mix(np.pad(speech, (_LEAD_SECONDS * rate, _TRAIL_SECONDS * rate)), noise, _SNR, key, rate)


def _delays(recognizer: Recognizer, paths: Sequence[Path], noises: Sequence[Signal]) -> Row:
    waits, whole = [], []
    for path, noise in zip(paths, cycle(noises)):
        if not (clean := recognizer.recognize(speech := load(path), WIDE)).words:
            continue
        samples, session = _between_pauses(speech, noise, path.stem), recognizer.session(WIDE, partial=False)
        finals = [
            (result.text, (start + _CHUNK) / WIDE)
            for start in range(0, len(samples), _CHUNK)
            for result in session.feed(samples[start : start + _CHUNK])
            if result.words
        ]
        whole.append([text for text, _ in finals] == [clean.text])
        if finals:
            waits.append(finals[-1][1] - _LEAD_SECONDS - clean.words[-1].end)
    return {
        "median, s": float(np.median(waits)),
        "95th percentile, s": float(np.percentile(waits, 95)),
        "the clean recording's words in one result, %": percent(whole),
    }
