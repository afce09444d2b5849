"""Speed and memory, as ratios between whole processes that take turns."""

import functools
import random
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import soundfile
from bench import PYNOISE, Bench
from layout import COFFEE
from manifests import Entry, read_manifest, write_manifest
from peers import kaldi, sphinx
from processes import Command, Measured, interleaved, measure
from tables import Row, Table

# Neither shares a factor with the number of its set's conditions, so each meets them all.
_EVERY_STRING, _EVERY_ORDER = 7, 25
_PHRASES = 10_000
_STARTS = 7
_FROM_PYTHON = (
    "import pynoise as p, sys; [*p.Recognizer().recognize_many(p.read_corpus(sys.argv[1]), jobs=1)]"
)


class Ratio(NamedTuple):
    description: str
    run: str
    against: str
    goal: str
    quantity: str = "speed"
    """Or `time`, which is its inverse, or `memory`."""


_RATIOS = {
    "english": Ratio("`english`, to Kaldi", "batch", "kaldi", "≥ 4"),
    "own": Ratio("a model trained with no options, to Kaldi", "own", "kaldi", "≥ 4"),
    "vts": Ratio("one trained with `--compensation vts`, to Kaldi", "vts", "kaldi", "≥ 3"),
    "plain": Ratio("a `--plain` one of Kaldi's size, to Kaldi", "plain", "kaldi", "≥ 13"),
    "orders": Ratio("coffee orders, to PocketSphinx", "orders", "sphinx", "≥ 30"),
    "python": Ratio("`recognize_many`, to the command", "python", "batch", ""),
    "cores": Ratio("a batch on two cores, to one", "batch on two", "batch", "≥ 1.7"),
    "long": Ratio("one long file, to a batch", "long", "batch", "≥ 0.7"),
    "long-cores": Ratio("a long file on two cores, to one", "long on two", "long", "≥ 1.6"),
    "listen": Ratio("`listen`, to a batch", "listen", "batch", "≥ 0.4"),
    "phrases": Ratio("10,000 phrases, to the loop of digits", "phrases", "batch", "≥ 0.25"),
    "start-up": Ratio("`decode --sample`, to importing NumPy", "sample", "numpy", "≤ 3", "time"),
    "files": Ratio("ten times the files", "many", "few", "≤ 10", "time"),
    "files-memory": Ratio("ten times the files", "many", "few", "about 1", "memory"),
}
_PEAKS = ("batch", "orders", "long", "listen")


def speed(bench: Bench) -> Table:
    ratios = bench.chosen(_RATIOS | {"memory": None})
    names = [name for ratio in ratios.values() for name in ((ratio.against, ratio.run) if ratio else _PEAKS)]
    contenders = _contenders(bench)
    runs = interleaved(bench.repeats, {name: contenders[name] for name in names})
    return Table(
        [
            {"row": name} | (_row(bench, ratio, runs) if ratio else _peak(runs))
            for name, ratio in ratios.items()
        ],
        2,
    )


def training(bench: Bench) -> Table:
    ours = [*bench.training("plain"), "--jobs", 1, "-o", bench.work / "plain.model"]
    runs = {"kaldi": kaldi.train(bench), "plain": measure(ours, cores=1)}
    ratio = Ratio("training a `--plain` model of Kaldi's size, to Kaldi", "plain", "kaldi", "")
    return Table([{key: cell for key, cell in _row(bench, ratio, runs).items() if key != "goal"}], 2)


def _row(bench: Bench, ratio: Ratio, runs: dict[str, Measured]) -> Row:
    # CPU seconds say nothing of what a second core gains.
    clock = "cpu_seconds" if bench.cpu_time and not ratio.run.endswith("on two") else "seconds"
    field, unit = ("megabytes", "MB") if ratio.quantity == "memory" else (clock, "s")
    this, that = (getattr(runs[name], field) for name in (ratio.run, ratio.against))
    return {
        "measure": f"{ratio.quantity} of {ratio.description}",
        "from": f"{this:.3g} and {that:.3g} {unit}",
        "figure": that / this if ratio.quantity == "speed" else this / that,
        "goal": ratio.goal,
    }


def _peak(runs: dict[str, Measured]) -> Row:
    peaks = [round(runs[name].megabytes) for name in _PEAKS]
    return {
        "measure": "peak MB of a batch, the orders, a long file and `listen`",
        "from": ", ".join(map(str, peaks)),
        "figure": max(peaks),
        "goal": "< 120",
    }


def _contenders(bench: Bench) -> dict[str, Callable[[], Measured]]:
    def decode(source: Path, *arguments: object, cores: int = 1) -> Measured:
        return measure([*PYNOISE, "decode", _cached(source), *arguments, "--jobs", cores], cores=cores)

    def start(command: Command) -> Measured:
        return interleaved(_STARTS, {"": lambda: measure(command, cores=1)})[""]

    strings, orders = bench.strings, bench.field_set("orders.tsv")
    return {
        "kaldi": lambda: kaldi.decode(bench, _cached(strings)),
        "batch": lambda: decode(strings),
        "own": lambda: decode(strings, "--model", bench.model("own")),
        "vts": lambda: decode(strings, "--model", bench.model("vts")),
        "plain": lambda: decode(strings, "--model", bench.model("plain")),
        "sphinx": lambda: _sphinx_on_all(read_manifest(_cached(orders))),
        "orders": lambda: decode(orders, "--grammar", COFFEE),
        "python": lambda: measure([sys.executable, "-P", "-c", _FROM_PYTHON, _cached(strings)], cores=1),
        "batch on two": lambda: decode(strings, cores=2),
        "long": lambda: decode(_joined(bench)),
        "long on two": lambda: decode(_joined(bench), cores=2),
        "listen": lambda: measure([*PYNOISE, "listen"], cores=1, stdin=_cached(_joined(bench))),
        "phrases": lambda: decode(strings, "--grammar", _phrases(bench)),
        "numpy": lambda: start([sys.executable, "-c", "import numpy"]),
        "sample": lambda: start([*PYNOISE, "decode", "--sample"]),
        "few": lambda: decode(_repeated(bench, 1)),
        "many": lambda: decode(_repeated(bench, 10)),
    }


def _cached(source: Path) -> Path:
    """Reads a recording, or those of a manifest, so that no contender waits for the disk."""
    for path in [entry["audio"] for entry in read_manifest(source)] if source.suffix == ".tsv" else [source]:
        Path(path).read_bytes()
    return source


def _sphinx_on_all(entries: Sequence[Entry]) -> Measured:
    """PocketSphinx's time for a share of the files, scaled by their length to all of them."""
    some = entries[::_EVERY_ORDER]
    whole, part = (sum(Path(entry["audio"]).stat().st_size for entry in each) for each in (entries, some))
    run = sphinx.decode(some, COFFEE)
    return run._replace(seconds=run.seconds * whole / part, cpu_seconds=run.cpu_seconds * whole / part)


@functools.cache
def _joined(bench: Bench) -> Path:
    """The batch's audio as one file."""
    path, files = bench.work / "long.wav", [entry["audio"] for entry in read_manifest(bench.strings)]
    with soundfile.SoundFile(path, "w", soundfile.info(files[0]).samplerate, 1, "PCM_16") as joined:
        for file in files:
            joined.write(soundfile.read(file, dtype="int16")[0])
    return path


@functools.cache
def _phrases(bench: Bench) -> Path:
    """The strings that are said, among random ones of 4 to 10 of the same words."""
    phrases, rng = {entry["text"] for entry in read_manifest(bench.strings)}, random.Random(0)
    words = sorted({word for phrase in phrases for word in phrase.split()})
    while len(phrases) < _PHRASES:
        phrases.add(" ".join(rng.choices(words, k=rng.randint(4, 10))))
    (path := bench.work / "phrases.txt").write_text("\n".join(sorted(phrases)), encoding="utf-8")
    return path


def _repeated(bench: Bench, times: int) -> Path:
    entries = read_manifest(bench.strings)[::_EVERY_STRING]
    copies = (entry | {"id": f"{entry['id']}-{copy}"} for copy in range(times) for entry in entries)
    return write_manifest(bench.work / f"times-{times}.tsv", copies)
