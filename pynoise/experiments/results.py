"""What an evaluation measured, for any part of the test set."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pynoise.corpus import Utterance
from pynoise.corpus.scoring import Errors
from pynoise.experiments import bootstrap
from pynoise.experiments.bootstrap import Comparison
from pynoise.experiments.mixing import source_of
from pynoise.experiments.snr import CLEAN
from pynoise.model import Condition

Where = Callable[[Condition], bool]

_FIGURES = ("wer", "accuracy", "improvement", "wer_interval", "difference_interval", "improvement_interval")


@dataclass(frozen=True)
class Run:
    """One method's pass over the test set. Texts and errors are in the order of the utterances."""

    label: str
    model: str
    compensation: tuple[str, ...]
    topology: str
    oracle: bool
    texts: tuple[str, ...]
    errors: tuple[Errors, ...]
    failures: Mapping[str, str]
    """Why an id could not be decoded. Its words count as deleted."""
    audio_seconds: float
    seconds: float
    """The time that decoding took, by the clock."""

    @property
    def speed(self) -> float:
        """Times real time, from files to words."""
        return self.audio_seconds / self.seconds


@dataclass(frozen=True)
class Group:
    """The clean conditions, the noisy ones or both (None), narrowed to a noise and an SNR if given."""

    noisy: bool | None = None
    noise: str | None = None
    snr: float | None = None

    def __call__(self, condition: Condition) -> bool:
        return (
            self.noisy in (None, condition.noise is not None)
            and self.noise in (None, condition.noise)
            and self.snr in (None, condition.snr)
        )

    @property
    def name(self) -> str:
        if not self.noisy:
            return "all" if self.noisy is None else CLEAN
        level = None if self.snr is None else f"{self.snr:g} dB"
        return " ".join(filter(None, [self.noise, level])) or "noisy"


EVERYTHING, CLEAN_SPEECH, NOISY_SPEECH = Group(), Group(noisy=False), Group(noisy=True)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` measured: every method on every utterance."""

    utterances: tuple[Utterance, ...]
    conditions: tuple[Condition, ...]
    """Each utterance's."""
    runs: Mapping[str, Run]
    """Each method's `Run`, by its label."""
    baseline: str
    """The label of the method that the others are compared with."""
    seed: int
    jobs: int
    settings: Mapping[str, str] = field(default_factory=dict)
    """The options that every method shared, as text."""

    @functools.cached_property
    def unit(self) -> str:
        """What the bootstrap resamples: speakers if all are named and there are several."""
        speakers = {utterance.speaker for utterance in self.utterances}
        return "speakers" if len(speakers) > 1 and all(speakers) else "utterances"

    @functools.cached_property
    def units(self) -> tuple[str, ...]:
        """Each utterance's speaker, or else its id, which for a mixture is that of its source."""
        if self.unit == "speakers":
            return tuple(str(each.speaker) for each in self.utterances)
        return tuple(map(source_of, self.utterances))

    @functools.cached_property
    def noises(self) -> list[str]:
        """The names of the noises, in alphabetical order."""
        return sorted({condition.noise for condition in self.conditions if condition.noise is not None})

    @functools.cached_property
    def snrs(self) -> list[float]:
        """The SNRs in dB, highest first."""
        return sorted({each.snr for each in self.conditions if each.snr is not None}, reverse=True)

    @functools.cached_property
    def groups(self) -> dict[Group, dict[str, Comparison]]:
        """The comparisons for each noise and SNR, and for all of each, where there are utterances."""
        noisy = [Group(True, noise, snr) for noise in [None, *self.noises] for snr in [None, *self.snrs]]
        groups = [EVERYTHING, CLEAN_SPEECH, *noisy] if self.noises else [EVERYTHING]
        present = set(self.conditions)
        return {group: self.compare(group) for group in groups if any(map(group, present))}

    @property
    def headline(self) -> Group:
        """The conditions of the summary: the noisy ones, or all if there are none."""
        return NOISY_SPEECH if self.noises else EVERYTHING

    def errors(self, label: str, where: Where = EVERYTHING) -> Errors:
        """A method's errors in the conditions that `where` accepts."""
        errors = self.runs[label].errors
        return sum((errors[row] for row in self._rows(where)), Errors())

    def compare(self, where: Where = EVERYTHING, baseline: str | None = None) -> dict[str, Comparison]:
        """Each method beside the baseline, in the conditions that `where` accepts."""
        baseline = baseline or self.baseline
        errors = {label: self.errors(label, where) for label in self.runs}
        rows = self._rows(where)
        names, units = np.unique([self.units[row] for row in rows], return_inverse=True)
        if len(names) < 2:
            return {label: Comparison(errors[label], errors[baseline]) for label in errors}
        columns = [[self.runs[baseline].errors[row].words for row in rows]]
        columns += [[run.errors[row].total for row in rows] for run in self.runs.values()]
        counts = np.column_stack([np.bincount(units, column) for column in columns]).astype(np.float64)
        words, *totals = bootstrap.resampled_totals(counts, self.seed).T
        drawn = dict(zip(self.runs, totals, strict=True))
        return {
            label: Comparison(
                errors[label], errors[baseline], *bootstrap.intervals(words, drawn[label], drawn[baseline])
            )
            for label in errors
        }

    def as_dict(self) -> dict[str, Any]:
        """Everything, in types that JSON has."""
        return {
            "baseline": self.baseline,
            "bootstrap": {
                "unit": self.unit,
                "units": len(set(self.units)),
                "resamples": bootstrap.RESAMPLES,
                "confidence": bootstrap.CONFIDENCE,
                "seed": self.seed,
            },
            "jobs": self.jobs,
            "settings": dict(self.settings),
            "methods": [self._run_as_dict(run) for run in self.runs.values()],
        }

    def _rows(self, where: Where) -> list[int]:
        return [row for row, condition in enumerate(self.conditions) if where(condition)]

    def _run_as_dict(self, run: Run) -> dict[str, Any]:
        settings = ("label", "model", "compensation", "topology", "oracle")
        return _fields(run, *settings, "speed", "seconds", "audio_seconds", "failures") | {
            "groups": [
                _fields(group, "name", "noise", "snr")
                | compared[run.label].errors.counts()
                | _fields(compared[run.label], *_FIGURES)
                for group, compared in self.groups.items()
            ],
            "confusions": self.errors(run.label).confusion_records(),
            "hypotheses": {each.id: text for each, text in zip(self.utterances, run.texts, strict=True)},
        }


def _fields(record: object, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
