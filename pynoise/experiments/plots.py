"""The report's figures, as SVG. matplotlib is imported only when one is drawn."""

import io
import math
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from pynoise.experiments.errors import ExperimentError
from pynoise.experiments.results import CLEAN_SPEECH, EVERYTHING, Evaluation, Group

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_WORDS = 15

_MAX_LABEL = 40
_MAX_TICKS = 10
# Okabe and Ito's colours, which colour-blind readers can tell apart, after a grey for the first method.
_COLOURS = ("#555555", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "osD^vPX*"
_STYLE = {
    "text.parse_math": False,  # a word like $x$ is not a formula
    "svg.fonttype": "none",  # the browser has the glyphs that matplotlib's font lacks
    "svg.hashsalt": "pynoise",
    "font.size": 10,
    "figure.constrained_layout.hspace": 0.07,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise ExperimentError("plots need matplotlib; install it with: pip install matplotlib") from None


@contextmanager
def panels(count: int, columns: int, size: tuple[float, float]) -> Iterator[tuple["Figure", list["Axes"]]]:
    """A figure of `count` panels, each `size` inches. Draw and save it inside the block."""
    require_matplotlib()
    import matplotlib.style
    from matplotlib.figure import Figure

    columns = min(count, columns)
    rows = math.ceil(count / columns)
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        yield figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def line_style(number: int) -> dict[str, Any]:
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)], "ms": 4}


def accuracy_against_snr(evaluation: Evaluation, noises: Sequence[str | None]) -> str:
    """A panel for each of `noises`. None is all of them together."""
    size = (9, 4.2) if len(noises) == 1 else (4.8, 3.7)
    with panels(len(noises), 2, size) as (figure, all_axes):
        for axes, noise in zip(all_axes, noises, strict=True):
            _accuracy_panel(axes, evaluation, noise)
            axes.set_title(_short(noise or "all noises"), weight="bold")
        lines = all_axes[0].get_legend_handles_labels()[0]
        labels = [*map(_short, evaluation.runs)]
        figure.legend(lines, labels, loc="outside upper center", ncols=3, handlelength=5)
        return _svg(figure)


def confusions(evaluation: Evaluation) -> str:
    """A panel for each method, on one colour scale, of the words that are most often in errors."""
    counts = {label: result.errors.confusions for label, result in evaluation.groups[EVERYTHING].items()}
    involved = Counter(
        word for pairs in counts.values() for pair in pairs.elements() for word in pair if word
    )
    words = sorted(word for word, _ in involved.most_common(MAX_WORDS))
    names = [_short(word, 14) for word in words]
    grids = [
        np.array([[pairs[said, heard] for heard in [*words, None]] for said in [*words, None]])
        for pairs in counts.values()
    ]
    most = max(1, *(grid.max() for grid in grids))
    with panels(len(counts), 2, (4.9, 4.6)) as (figure, all_axes):
        for axes, label, grid in zip(all_axes, counts, grids, strict=True):
            # The square root keeps rare errors visible beside common ones.
            shades = np.sqrt(grid / most)
            axes.pcolormesh(shades, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
            for row, column in np.argwhere(grid):
                colour = "white" if shades[row, column] > 0.6 else "black"
                count = str(grid[row, column])
                axes.text(column + 0.5, row + 0.5, count, ha="center", va="center", size=7, color=colour)
            middles = np.arange(len(grid)) + 0.5
            axes.set_xticks(middles, [*names, "(deleted)"], rotation=45, ha="right", rotation_mode="anchor")
            axes.set_yticks(middles, [*names, "(inserted)"])
            axes.set(title=_short(label), xlabel="recognised", ylabel="said", ylim=(len(grid), 0))
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
        return _svg(figure)


def _accuracy_panel(axes: "Axes", evaluation: Evaluation, noise: str | None) -> None:
    snrs = [snr for snr in reversed(evaluation.snrs) if Group(True, noise, snr) in evaluation.groups]
    # Clean speech has no SNR, so it stands one step beyond the highest.
    highest, lowest = evaluation.snrs[0], evaluation.snrs[-1]
    clean_place = highest + max(5, (highest - lowest) / min(4, len(evaluation.snrs)))
    clean = evaluation.groups.get(CLEAN_SPEECH)
    for number, label in enumerate(evaluation.runs):
        style = _nested_style(number, len(evaluation.runs))
        results = [evaluation.groups[Group(True, noise, snr)][label] for snr in snrs]
        accuracies = [result.accuracy for result in results]
        axes.plot(snrs, accuracies, label=str(number), **style)
        bounds = 100 - np.reshape([result.wer_interval or (result.wer,) * 2 for result in results], (-1, 2))
        axes.fill_between(snrs, bounds[:, 0], bounds[:, 1], color=style["color"], alpha=0.08, linewidth=0)
        if clean:
            link: dict[str, Any] = style | {"ls": ":", "lw": 1}
            axes.plot([*snrs[-1:], clean_place], [*accuracies[-1:], clean[label].accuracy], **link)
    ticks = {snr: f"{snr:g}" for snr in snrs[:: max(1, math.ceil(len(snrs) / _MAX_TICKS))]}
    ticks |= {clean_place: CLEAN_SPEECH.name} if clean else {}
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set(xlabel="SNR in dB", ylabel="accuracy %")
    lowest = axes.get_ylim()[0]
    axes.set_ylim(lowest, 100 + (100 - lowest) / 25)
    axes.grid()
    axes.set_axisbelow(True)


def _nested_style(number: int, count: int) -> dict[str, Any]:
    """So that no curve hides an earlier one, each has longer gaps in its line, and smaller hollow markers."""
    size = 4.5 + 7 * (count - 1 - number) / max(2, count - 1)
    dashes = (0, (12 / (number + 1), 1 + number)) if number else "-"
    return line_style(number) | {"ls": dashes, "lw": 1.8, "ms": size, "mfc": "none", "mew": 1.2}


def _short(text: str, most: int = _MAX_LABEL) -> str:
    """The middle goes, since specs tend to differ at their ends."""
    text = text.encode(errors="replace").decode()
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def _svg(figure: "Figure") -> str:
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + file.getvalue().partition("<svg")[2]
