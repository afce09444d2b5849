"""TSV manifests, read and written without pynoise, so that the sets are an outside check of it."""

import csv
import os
from collections.abc import Iterable
from pathlib import Path

Entry = dict[str, str]


def read_manifest(path: Path) -> list[Entry]:
    """The rows, with `audio` as an absolute path."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [row | {"audio": str(path.absolute().parent / row["audio"])} for row in rows]


def write_manifest(path: Path, entries: Iterable[Entry]) -> Path:
    """Write `audio` relative to the manifest, so that the folder can move."""
    rows = [entry | {"audio": os.path.relpath(entry["audio"], path.parent)} for entry in entries]
    lines = ["\t".join(rows[0]), *("\t".join(row.values()) for row in rows)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
