"""Recorded words: how their takes were cut, adding and adapting them, and what a larger corpus costs."""

from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from bench import PYNOISE, Bench
from manifests import Entry, read_manifest, write_manifest
from numpy.typing import NDArray
from processes import Measured, measure
from scoring import Pair, by_condition, word_errors
from sets.material import material_of
from sets.signals import Signal, active_power, load, save
from tables import Row, Table

from pynoise import Bank, Condition, Floats, Model, core

_RATE = 8000  # of FSDD
_TAKES = (3, 40)
_ROOM_SNR = 60
_JOINED = 5  # takes in a string
_EVERY_ADDED = 10  # one word in so many
_SIZES = (100, 1000, 10_000)


def trimmed_takes(bench: Bench) -> Table:
    """WER over FSDD's talkers, each with a model of their own tightly trimmed takes."""
    taught = _grouped(read_manifest(bench.data / "fsdd/train.tsv"), "speaker")
    tests = _grouped(read_manifest(bench.data / "fsdd/test.tsv"), "speaker")
    heard: dict[int, list[Pair]] = {count: [] for count in _TAKES}
    for talker, entries in taught.items():
        words = _grouped(entries, "text").values()
        others = tests[talker] if bench.part == "test" else [e for own in words for e in own[max(_TAKES) :]]
        manifest = _in_rooms_and_joined(others, bench.work / talker)
        for count, pairs in heard.items():
            model, _ = _train(bench, f"{talker}-{count}", (entry for own in words for entry in own[:count]))
            pairs += bench.texts(manifest, model)
    return Table([{"takes a word": str(n), **by_condition(pairs, word_errors)} for n, pairs in heard.items()])


def added_words(bench: Bench) -> Table:
    """WER on `own-strangers`, before and after a tenth of its words is added with `--base`."""
    takes = read_manifest(bench.field_set("own-strangers.train.tsv"))
    added = sorted({entry["text"] for entry in takes})[::_EVERY_ADDED]
    base, _ = _train(bench, "fewer", (entry for entry in takes if entry["text"] not in added))
    wider, _ = _train(bench, "wider", (entry for entry in takes if entry["text"] in added), "--base", base)
    before, after = (bench.texts(bench.field_set("own-strangers.tsv"), model) for model in (base, wider))
    rows = {
        "other words, before": [pair for pair in before if pair[0]["text"] not in added],
        "other words, after": [pair for pair in after if pair[0]["text"] not in added],
        "added words": [pair for pair in after if pair[0]["text"] in added],
    }
    return Table([{"words": name, **_rates(pairs)} for name, pairs in rows.items()])


def adaptation(bench: Bench) -> Table:
    """WER of the talkers of `own-strangers`, before and after `--base` with one other take of each word."""
    base, _ = _train(bench, "strangers", read_manifest(bench.field_set("own-strangers.train.tsv")))
    before, after = list[Pair](), list[Pair]()
    sources = material_of(bench, bench.part).own["own-strangers"][1]
    unadapted = bench.texts(bench.field_set("own-strangers.tsv"), base)
    step = len(unadapted) // len(sources)  # each recording is there once for each condition
    versions = {entry["id"]: unadapted[n * step : (n + 1) * step] for n, entry in enumerate(sources)}
    for talker, own in _grouped(sources, "speaker").items():
        firsts = (entry | {"audio": entry["audio"].replace("_NO_05", "_NO_01")} for entry in own)
        model, _ = _train(bench, f"adapted-{talker}", firsts, "--base", base)
        pairs = [pair for entry in own for pair in versions[entry["id"]]]
        before += pairs
        after += bench.texts(write_manifest(bench.work / f"of-{talker}.tsv", (e for e, _ in pairs)), model)
    old, new = _rates(before), _rates(after)
    removed = {name: 100 * (1 - new[name] / rate) if rate else None for name, rate in old.items()}
    return Table([{"": "before", **old}, {"": "after", **new}, {"": "errors removed, %", **removed}])


def noise_levels(bench: Bench) -> Table:
    """WER on `own-strangers` for three uses of the two means that each state has, for quiet and for noise."""
    path, _ = _train(bench, "strangers", read_manifest(bench.field_set("own-strangers.train.tsv")))
    bank = Bank.load(path)
    model = bank.models[0]
    recorded = [state for word in bank.vocabulary for state in bank.lexicon.states_of(word)]
    quiet, noisy = np.flatnonzero(np.isin(model.states, recorded)).reshape(-1, 2).T

    def member(name: str, means: Floats, dropped: NDArray[np.intp]) -> Model:
        arrays = (
            np.delete(own, dropped, axis=0) for own in (means, model.variances, model.weights, model.states)
        )
        return model.with_mixtures(core.Mixtures(*arrays)).with_condition(Condition(name))

    averaged = model.means.copy()
    averaged[noisy] = (averaged[quiet] + averaged[noisy]) / 2
    uses = {
        "two Gaussians in each state": [model],
        "a member for each level": [member("quiet", model.means, noisy), member("noisy", model.means, quiet)],
        "one Gaussian, their average": [member("pooled", averaged, quiet)],
    }
    rows: list[Row] = []
    for number, (name, models) in enumerate(uses.items()):
        bank.with_models(models).save(file := bench.work / f"levels-{number}.model")
        rows.append({"model": name, **_rates(bench.texts(bench.field_set("own-strangers.tsv"), str(file)))})
    return Table(rows)


def growth(bench: Bench) -> Table:
    """What `train` costs on so many of FSDD's takes, repeated as needed, and whether two threads agree."""
    takes, rows = read_manifest(bench.data / "fsdd/train.tsv"), list[Row]()
    takes = [takes[number] for number in np.random.default_rng(0).permutation(len(takes))]
    for size in map(int, bench.named(*map(str, _SIZES))):
        entries = [entry | {"id": str(number)} for number, entry in enumerate(islice(cycle(takes), size))]
        model, cost = _train(bench, f"size-{size}", entries)
        rows.append({"takes": f"{size:,}", "CPU seconds": cost.cpu_seconds, "peak MB": cost.megabytes})
        if size < max(_SIZES):
            other, _ = _train(bench, f"threads-{size}", entries, jobs=2)
            is_same = Path(model).read_bytes() == Path(other).read_bytes()
            rows[-1]["the same model on two threads"] = "yes" if is_same else "no"
    return Table(rows)


def _train(
    bench: Bench, name: str, entries: Iterable[Entry], *options: object, jobs: int = 1
) -> tuple[str, Measured]:
    manifest, model = write_manifest(bench.work / f"{name}.tsv", entries), bench.work / f"{name}.model"
    return str(model), measure([*PYNOISE, "train", manifest, *options, "--jobs", jobs, "-o", model])


def _in_rooms_and_joined(takes: Sequence[Entry], folder: Path) -> Path:
    rng, items = np.random.default_rng(0), list[tuple[str, str, Signal]]()
    clips = [
        (takes[number]["text"], load(takes[number]["audio"], _RATE)) for number in rng.permutation(len(takes))
    ]
    for text, clip in clips:
        room = rng.normal(
            0, np.sqrt(active_power(clip, _RATE) / 10 ** (_ROOM_SNR / 10)), len(clip) + 2 * _RATE
        )
        items += [("trimmed", text, clip), ("in a room", text, np.pad(clip, _RATE) + room)]
    for first in range(0, len(clips), _JOINED):
        texts, parts = zip(*clips[first : first + _JOINED], strict=True)
        items.append(("joined", " ".join(texts), np.concatenate(parts)))
    entries = [
        {
            "audio": str(save(folder / f"{number}.wav", samples, _RATE, "FLOAT")),
            "text": text,
            "condition": name,
        }
        for number, (name, text, samples) in enumerate(items)
    ]
    return write_manifest(folder / "test.tsv", entries)


def _grouped(entries: Iterable[Entry], column: str) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry[column], []).append(entry)
    return groups


def _rates(pairs: Sequence[Pair]) -> dict[str, float]:
    return by_condition(pairs, word_errors) | {"all": word_errors(pairs)}
