"""An evaluation as one HTML page that needs no other file and runs no script."""

from heapq import nlargest
from html import escape
from importlib.metadata import version

from pynoise.experiments import plots, summary
from pynoise.experiments.results import EVERYTHING, Evaluation
from pynoise.experiments.tables import Table

_MAX_PANELS = 24
_MAX_FAILURES = 20
_WORST_SHOWN = 10
_MAX_WORDS_SHOWN = 40
# results/ownership.py knows a report by its head and the start of this style.
_CSS = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2024; background: white;
       max-width: 60rem; margin: 2.5rem auto; padding: 0 1.25rem }
h1 { font-size: 1.6rem; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 1.1rem; margin: 2.5rem 0 .6rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .8rem; text-align: right; white-space: nowrap }
th { background: #f1f4f7; font-weight: 600 }
.name { text-align: left; white-space: normal; overflow-wrap: anywhere }
.first { border-top: 1px solid #dde2e7 }
tbody { border-bottom: 1px solid #dde2e7 }
tbody tr:hover { background: #f7f9fb }
.note { color: #59636e; font-size: .875rem; margin: .5rem 0 }
.scroll { overflow-x: auto }
figure { margin: 0; break-inside: avoid }
svg { max-width: 100%; height: auto }
"""


def html_report(evaluation: Evaluation, *, title: str = "Evaluation", accuracy: bool = False) -> str:
    """Tables give WER unless `accuracy` is set. The plots need matplotlib."""
    plots.require_matplotlib()
    count = len(evaluation.utterances)
    minutes = max(run.audio_seconds for run in evaluation.runs.values()) / 60
    words = evaluation.groups[EVERYTHING][evaluation.baseline].errors.words
    parts = [
        f"<h1>{escape(title)}</h1>",
        f"<p class=note>{count:,} utterances, {words:,} words, {minutes:.1f} minutes</p>",
        summary.overview(evaluation, accuracy).html(),
        *_failures(evaluation),
        *_accuracy_figures(evaluation),
        *(table.html() for table in summary.breakdowns(evaluation, accuracy)),
        _confusions(evaluation),
        *_worst(evaluation),
        _methods(evaluation).html(),
        _settings(evaluation).html(),
    ]
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_CSS}</style>\n<body>\n"
        + "\n".join(parts)
        + "\n</body>\n</html>\n"
    )


def _figure(title: str, svg: str, caption: str) -> str:
    return f"<h2>{title}</h2>\n<figure>{svg}<figcaption class=note>{caption}</figcaption></figure>"


def _accuracy_figures(evaluation: Evaluation) -> list[str]:
    if not evaluation.snrs:
        return []
    noises = evaluation.noises
    caption = "Accuracy is 100 less the WER, so insertions can take it below zero. Bands are the intervals."
    together = plots.accuracy_against_snr(evaluation, [None] if len(noises) > 1 else noises)
    figures = [_figure("Accuracy against SNR", together, caption)]
    if 1 < len(noises) <= _MAX_PANELS:
        apart = plots.accuracy_against_snr(evaluation, noises)
        figures.append(_figure("Accuracy in each noise", apart, "Each panel has its own scale."))
    return figures


def _confusions(evaluation: Evaluation) -> str:
    if not any(result.errors.total for result in evaluation.groups[EVERYTHING].values()):
        return "<h2>Confusions</h2>\n<p>No method made an error.</p>"
    caption = f"Errors on the whole test set, for up to {plots.MAX_WORDS} words that are most often in one."
    return _figure("Confusions", plots.confusions(evaluation), caption)


def _failures(evaluation: Evaluation) -> list[str]:
    rows = [[label, why] for label, run in evaluation.runs.items() for why in run.failures.values()]
    note = f"{len(rows)} in all. Their words count as deleted."
    table = Table("Not decoded", ["method", "cause"], rows[:_MAX_FAILURES], note, labels=2)
    return [table.html()] if rows else []


def _worst(evaluation: Evaluation) -> list[str]:
    runs = evaluation.runs.values()
    counts = [[errors.total for errors in each] for each in zip(*(run.errors for run in runs), strict=True)]
    wrong = (number for number, totals in enumerate(counts) if any(totals))
    rows = []
    for number in nlargest(_WORST_SHOWN, wrong, key=lambda each: (min(counts[each]), sum(counts[each]))):
        utterance = evaluation.utterances[number]
        rows.append([utterance.id, "(said)", _opening(utterance.text or ""), ""])
        rows += [["", run.label, _opening(run.texts[number]), str(run.errors[number].total)] for run in runs]
    note = "Ranked by the errors of the method that did best on each, and then by those of all methods."
    table = Table("Worst utterances", ["id", "method", "words", "errors"], rows, note, labels=3)
    return [table.html()] if rows else []


def _opening(text: str) -> str:
    words = text.split()
    return " ".join(words[:_MAX_WORDS_SHOWN]) + " …" * (len(words) > _MAX_WORDS_SHOWN) or "–"


def _settings(evaluation: Evaluation) -> Table:
    settings = {"pynoise": version("pynoise-asr"), **evaluation.settings}
    settings |= {"baseline": evaluation.baseline, "seed": str(evaluation.seed), "jobs": str(evaluation.jobs)}
    return Table("Version and settings", ["name", "value"], [*settings.items()], labels=2)


def _methods(evaluation: Evaluation) -> Table:
    rows = [
        [label, run.model, " → ".join(run.compensation) or "–", run.topology, "yes" if run.oracle else "no"]
        for label, run in evaluation.runs.items()
    ]
    return Table("Methods", ["method", "model", "compensation", "topology", "oracle"], rows, labels=5)
