"""Figures from within a process. Each comes from a script in probes/ that prints JSON."""

import json
import sys
from pathlib import Path
from typing import Any

from bench import Bench
from processes import measure
from tables import Row, Table

from pynoise import core

_MODELS = ("english", "vts", "plain")
_OPENBLAS_KERNELS = {"avx512": "SkylakeX", "avx2": "Haswell"}


def stages(bench: Bench) -> Table:
    """Percent of a batch's time after start-up, under cProfile, which inflates Python's part."""
    shares = {model: _probe("stages", *_decoding(bench, model)) for model in bench.named(*_MODELS)}
    return Table.of_columns("stage", shares)


def kernel(bench: Bench) -> Table:
    """The scoring kernel on real features, beside a BLAS product of the same shape."""
    rows: list[Row] = []
    for simd in [simd for simd in core.simd_paths() if simd in _OPENBLAS_KERNELS] or core.simd_paths()[:1]:
        held = {"OPENBLAS_CORETYPE": _OPENBLAS_KERNELS[simd]} if simd in _OPENBLAS_KERNELS else {}
        rows.append(_probe("kernel", bench.model("plain"), bench.strings, simd, bench.repeats, **held))
    return Table(rows, 0)


def gil(bench: Bench) -> Table:
    """The share of a batch's time with the GIL held. A Python loop well under 100 means a busy machine."""
    return Table(
        [{"model": name} | _probe("gil", *_decoding(bench, name)) for name in bench.named(*_MODELS)], 0
    )


def _decoding(bench: Bench, model: str) -> list[object]:
    return [bench.strings, "--model", bench.model(model), "--jobs", 1, "-o", bench.work / "hypotheses.tsv"]


def _probe(name: str, *arguments: object, **variables: Any) -> Any:
    script = Path(__file__).parents[1] / "probes" / f"{name}.py"
    return json.loads(measure([sys.executable, script, *arguments], **variables).output)
