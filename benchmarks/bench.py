"""The sets, models and commands that the tables share."""

import functools
import json
import sys
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from layout import Layout
from manifests import Entry, read_manifest, write_manifest
from processes import Command, measure
from scoring import Pair

from pynoise.model.bundled import locate

PYNOISE = (sys.executable, "-P", "-m", "pynoise")
BUNDLED = ("english", "digits")
# Each is a corpus, and the options of `pynoise train`.
RECIPES = {
    "own": "digits/train-clean.tsv",
    "own-wide": "data/an4/digits-train.tsv",
    "own-talker": "field/{part}/own-talker.train.tsv",
    "own-strangers": "field/{part}/own-strangers.train.tsv",
    "vts": "digits/train-clean.tsv --compensation vts",
    "vts-multi": "digits/train-multi.tsv --compensation vts",
    "plain": "digits/train-multi.tsv --plain --states 10 --gaussians 8",
    "clean": "digits/train-clean.tsv --plain",
    "heq": "digits/train-clean.tsv --plain --compensation heq",
    "splice": "digits/train-clean.tsv --plain --compensation splice",
    "uncertainty": "digits/train-clean.tsv --plain --compensation uncertainty",
    "pooled": "digits/train-multi.tsv --plain --gaussians 8",
    "bank": "digits/train-multi.tsv --plain --gaussians 4 --bank-by condition",
    "vts-commands": "data/commands/train --compensation vts",
    "vts-fsdd": "data/fsdd/train.tsv --compensation vts",
    "vts-an4": "data/an4/train.tsv --compensation vts",
    "an4-words": "data/an4/train.tsv --plain",
    "an4-phones": "data/an4/train.tsv --plain --lexicon {root}/data/an4/an4.dic",
}

T = TypeVar("T")
Heard = list[tuple[Entry, list[dict[str, Any]]]]
"""Each row of a manifest, with the results for it that have words."""


@dataclass(frozen=True)
class Bench(Layout):
    work: Path
    """A folder that lasts for this run."""
    part: str
    repeats: int
    cpu_time: bool
    kaldi: Path | None
    rows: tuple[str, ...] = ()
    """The names of the rows that were asked for. If there are none, all are."""

    def chosen(self, rows: Mapping[str, T]) -> dict[str, T]:
        if unknown := set(self.rows) - rows.keys():
            sys.exit(f"no row is called {', '.join(sorted(unknown))}; there are {', '.join(rows)}")
        return {name: row for name, row in rows.items() if name in self.rows or not self.rows}

    def named(self, *rows: str) -> list[str]:
        return [*self.chosen(dict.fromkeys(rows))]

    @property
    def strings(self) -> Path:
        """The manifest of the digit strings in noise."""
        return self.digits / f"{self.part}.tsv"

    @property
    def half(self) -> str:
        """Of the data that has only `train` and `test`, the one that serves this part."""
        return "test" if self.part == "test" else "train"

    def field_set(self, name: str) -> Path:
        return self.field / self.part / name

    def training(self, recipe: str) -> Command:
        """The command that trains a model, less its output."""
        corpus, *options = (word.format(part=self.part, root=self.root) for word in RECIPES[recipe].split())
        return [*PYNOISE, "train", self.root / corpus, *options]

    def model(self, name: str) -> str:
        """A bundled model, a model file, or the model of a recipe, which is trained once and kept."""
        if name in BUNDLED or name.endswith(".model"):
            return name
        key = zlib.crc32(RECIPES[name].format(part=self.part, root="").encode())
        if name.startswith("own"):  # these are built on the English model, and go stale with it
            key = zlib.crc32(Path(locate("english")).read_bytes(), key)
        path = self.models / f"{name}-{key:08x}.model"
        if not path.exists():
            self.models.mkdir(exist_ok=True)
            measure([*self.training(name), "-o", path])
        return str(path)

    def decode(self, manifest: Path, model: str, *options: object) -> Heard:
        """Run `pynoise decode`, which is shown nothing but the audio."""
        return _decode(manifest, self.work, "--model", self.model(model), *options)

    def texts(self, manifest: Path, model: str, *options: object) -> list[Pair]:
        """Each row, and the words that `pynoise decode` gives for it."""
        heard = self.decode(manifest, model, *options)
        return [(entry, " ".join(result["text"] for result in found)) for entry, found in heard]


def results(command: Command, **source: Any) -> list[dict[str, Any]]:
    """The final results that have words, from `pynoise decode` or `pynoise listen`."""
    lines = measure([*PYNOISE, *command, "--format", "jsonl"], **source).output.splitlines()
    return [result for result in map(json.loads, lines) if result["text"] and result.get("final", True)]


@functools.cache
def _decode(manifest: Path, work: Path, *options: object) -> Heard:
    entries = read_manifest(manifest)
    blind = ({"id": str(number), "audio": entry["audio"]} for number, entry in enumerate(entries))
    heard: Heard = [(entry, []) for entry in entries]
    for result in results(["decode", write_manifest(work / "blind.tsv", blind), *options]):
        heard[int(result["id"])][1].append(result)
    return heard
