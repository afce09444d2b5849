"""The time and memory of whole processes."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[object]
ALL_CORES = 0

_LAUNCHER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py")))


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Peak resident memory."""
    output: str


def measure(
    command: Command, *, cores: int = ALL_CORES, stdin: Path = Path(os.devnull), **variables: str
) -> Measured:
    """Run `command` on that many `cores`, with more environment `variables`. A failure ends the benchmark."""
    words = [str(word) for word in command]
    # Installed packages have bytecode caches, and so should a checkout.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.NamedTemporaryFile("r") as report, stdin.open("rb") as source:
        done = subprocess.run(
            [*_LAUNCHER, report.name, str(cores), *words],
            stdin=source,
            capture_output=True,
            encoding="utf-8",
            env=environment | variables,
        )
        if done.returncode:
            sys.exit(f"{shlex.join(words)} failed:\n{done.stderr[-2000:]}")
        seconds, cpu_seconds, peak = map(float, report.read().split())
    return Measured(seconds, cpu_seconds, peak / 1e6, done.stdout)


def interleaved(repeats: int, contenders: Mapping[str, Callable[[], Measured]]) -> dict[str, Measured]:
    """Each contender's median times and highest peak. They take turns, so that drift touches all alike."""
    rounds = [[run() for run in contenders.values()] for _ in range(repeats)]
    return {
        name: Measured(
            statistics.median(run.seconds for run in runs),
            statistics.median(run.cpu_seconds for run in runs),
            max(run.megabytes for run in runs),
            runs[-1].output,
        )
        for name, runs in zip(contenders, zip(*rounds, strict=True), strict=True)
    }
