"""Print the manual's tables as Markdown, from the folder that build.py filled. Needs Linux.

    python benchmarks/run.py BENCH orders digits:english speed:long,listen

Trained models are kept in BENCH/models. Delete them after a change to training.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bench import Bench
from measures import accuracy, inside, listening, machine, methods, own_words, speed, streams
from tables import Table

TABLES: dict[str, Callable[[Bench], Table]] = {
    table.__name__.replace("_", "-"): table
    for table in (
        *(accuracy.orders, accuracy.digits, accuracy.mishaps, accuracy.altered, accuracy.lone_digits),
        *(accuracy.recorded_words, accuracy.an4),
        *(own_words.trimmed_takes, own_words.added_words, own_words.adaptation, own_words.growth),
        own_words.noise_levels,
        *(listening.listening, listening.rejection, listening.long_audio, streams.delay, streams.endurance),
        *(methods.methods, methods.changing, methods.expansion, methods.techniques, methods.other_corpora),
        *(machine.machine, speed.speed, speed.training, inside.kernel, inside.stages, inside.gil),
    )
}


def parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("root", type=path, metavar="BENCH")
    add("tables", nargs="+", metavar="TABLE[:ROW,...]", help=", ".join(TABLES))
    add("--part", choices=("test", "dev"), default="test", help="tune on dev (default: test)")
    add("--kaldi", type=path, metavar="PREFIX", help="the conda prefix that holds Kaldi")
    add("--repeats", type=int, default=3, metavar="N", help="each time is the median of N runs (default: 3)")
    add("--cpu-time", action="store_true", help="time one core in CPU seconds, for a busy machine")
    arguments = parser.parse_intermixed_args()
    if unknown := {name.partition(":")[0] for name in arguments.tables} - TABLES.keys():
        parser.error(f"no table is called {', '.join(sorted(unknown))}; there are {', '.join(TABLES)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not (arguments.root / "digits").is_dir():
        parser.error(f"{arguments.root} holds no sets; make them with benchmarks/build.py")
    if arguments.kaldi and not (arguments.kaldi / "bin/gmm-est").exists():
        parser.error(f"{arguments.kaldi} holds no Kaldi: it lacks bin/gmm-est")
    return arguments


def main() -> None:
    options = vars(parse_arguments())
    tables = options.pop("tables")
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(work=Path(work), **options)
        for name, _, rows in (table.partition(":") for table in tables):
            table = TABLES[name](replace(bench, rows=tuple(filter(None, rows.split(",")))))
            print(f"### {name}\n\n{table.markdown()}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing; install it, or if it is a set, run benchmarks/build.py")
