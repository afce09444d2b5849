"""Plot accuracy against SNR, from any recognisers' hypotheses.

python scripts/plot_accuracy.py TEST IMAGE LABEL=HYPOTHESES...
"""

import csv
import sys
from pathlib import Path

import pynoise
from pynoise.corpus.scoring import score
from pynoise.experiments import plots


def main(test: str, image: str, *systems: str) -> None:
    groups: dict[str, dict[str, str]] = {}
    for utterance in pynoise.read_corpus(test):
        groups.setdefault(utterance.columns["snr"] or "clean", {})[utterance.id] = utterance.text or ""
    snrs = [*sorted(groups.keys() - {"clean"}, key=float), "clean"]
    with plots.panels(1, 1, (6.4, 3.6)) as (figure, (axes,)):
        for number, (label, path) in enumerate(system.rsplit("=", 1) for system in systems):
            with Path(path).open(encoding="utf-8", newline="") as file:
                heard = {row["id"]: row["text"] for row in csv.DictReader(file, delimiter="\t")}
            rates = [score(groups[snr], {id_: heard[id_] for id_ in groups[snr]}).wer for snr in snrs]
            axes.plot(snrs, [100 - rate for rate in rates], label=label, **plots.line_style(number))
        axes.set(xlabel="SNR in dB", ylabel="word accuracy %", ylim=(0, 101))
        axes.grid()
        axes.legend(loc="lower right", reverse=True)
        figure.savefig(image, dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
