"""Remake the experiments of Matsumoto and Ubukata's paper on variance expansion in PMC.

Prints Markdown and draws the figures. Each noise is one recording, or one to model and one to test with.
As in the paper's table 2, a factor scales the standard deviation. Its best value is chosen on held-out
speakers.
"""

import argparse
import logging
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import pynoise
from pynoise import Bank, Noise, Utterance
from pynoise.audio import resample
from pynoise.experiments import Evaluation, Method, Table, evaluate, hold_out, mix, plots
from pynoise.experiments.results import Group
from pynoise.plugins.compensation.pmc import Pmc

BANDS = 17
FRONT_END = f"mfcc:bands={BANDS},coefficients={BANDS},deltas=0,preemphasis=0,window_ms=20,step_ms=5"
STATES, GAUSSIANS = 7, 4
FACTORS = (1, 2, 3, 4, 6, 8, 10)
TEST_SNRS = (-6, 0, 6, 12, 18, 30)
FORMS = {"plain PMC": 0, "c0": 1, "c0 to c5": 6, "c0 to c16": BANDS}
"""How many cepstra each form expands."""
SPEECH_LEVEL = -30
"""One level for all speech, so that a model built for an SNR also meets noise of one level."""


class Setting(NamedTuple):
    figure_2_snr: int
    figure_3_snr: int
    figure_3_factor: int


NOISES = {
    "white": Setting(6, 6, 6),
    "speech": Setting(0, 12, 6),
    "car": Setting(0, -6, 6),
    "factory": Setting(6, 18, 2),
}

Curves = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Findings:
    """For one noise."""

    name: str
    noise: Noise
    best_factor: int
    by_factor: Mapping[int, Sequence[float]]
    """Accuracy at each test SNR, with c0 expanded."""
    best_common_factor: int
    by_common_factor: Mapping[int, Sequence[float]]
    """The same with all cepstra expanded."""
    by_form: Curves


def expansion(snr: int, factor: int, cepstra: int) -> str:
    variance_factors = "/".join([str(factor**2)] * cepstra) or "1"
    return f"pmc:snr={snr},level_sd_db=0,factors={variance_factors}"


def with_speakers(utterances: Sequence[Utterance]) -> list[Utterance]:
    """A folder has no speaker column, but Speech Commands starts each file's name with the speaker."""
    return [replace(u, speaker=u.speaker or Path(u.audio).name.partition("_")[0]) for u in utterances]


def curve(evaluation: Evaluation, label: str) -> list[float]:
    return [100 - evaluation.errors(label, Group(snr=snr)).wer for snr in TEST_SNRS]


def study(
    name: str, bank: Bank, dev: list[Utterance], test: list[Utterance], arguments: argparse.Namespace
) -> Findings:
    setting, recordings, jobs = NOISES[name], getattr(arguments, name), arguments.jobs

    def run(speech: list[Utterance], recording: str, methods: list[Method]) -> Evaluation:
        with TemporaryDirectory() as work:
            noisy = mix(
                speech,
                recording,
                TEST_SNRS,
                work,
                clean=False,
                level=SPEECH_LEVEL,
                sample_rate=bank.sample_rate,
                seed=arguments.seed,
                jobs=jobs,
            )
            return evaluate(noisy, methods, model=bank, noise=recordings[0], words=1, jobs=jobs)

    factors = [Method(str(factor), (expansion(setting.figure_2_snr, factor, 1),)) for factor in FACTORS]
    common = [Method(f"all {f}", (expansion(setting.figure_2_snr, f, BANDS),)) for f in FACTORS]
    forms = [
        Method(form, (expansion(setting.figure_3_snr, setting.figure_3_factor, cepstra),))
        for form, cepstra in FORMS.items()
    ]
    trial = run(dev, recordings[0], factors + common)
    final = run(test, recordings[-1], factors + common + forms)
    samples, rate = pynoise.read_audio(recordings[0])
    return Findings(
        name,
        Noise.from_recording(resample(samples, rate, bank.sample_rate), bank.analysis),
        best_factor=min(FACTORS, key=lambda factor: trial.errors(str(factor)).total),
        by_factor={factor: curve(final, str(factor)) for factor in FACTORS},
        best_common_factor=min(FACTORS, key=lambda factor: trial.errors(f"all {factor}").total),
        by_common_factor={factor: curve(final, f"all {factor}") for factor in FACTORS},
        by_form={form: curve(final, form) for form in FORMS},
    )


def table_2(findings: Sequence[Findings]) -> Table:
    rows = []
    for found in findings:
        # c0 is √bands times the mean log power.
        spread = 10 / math.log(10) * math.sqrt(found.noise.variance[0])
        level = spread / math.sqrt(BANDS)
        plain, best = (np.mean(found.by_factor[factor]) for factor in (1, found.best_factor))
        figures = [
            f"{spread:.1f}",
            f"{level:.2f}",
            str(found.best_factor),
            f"{found.best_factor * level:.1f}",
        ]
        rows.append([found.name, *figures, f"{plain:.1f}", f"{best:.1f}"])
    header = ["noise", "s.d. of c0, dB", "s.d. of level, dB", "best a0", "expanded level s.d., dB"]
    return Table(
        "Table 2. The spread of each noise, and its best factor",
        [*header, "plain accuracy %", "expanded accuracy %"],
        rows,
        "Held-out speakers chose a0. Accuracies are the test speakers', averaged over the test SNRs.",
    )


def section_3_3(findings: Sequence[Findings]) -> Table:
    rows = [
        [
            found.name,
            *(f"{np.mean(found.by_common_factor[factor]):.1f}" for factor in FACTORS),
            str(found.best_common_factor),
            str(found.best_factor),
        ]
        for found in findings
    ]
    return Table(
        "All cepstra. Accuracy % against one factor for c0 to c16, as in section 3.3",
        ["noise", *map(str, FACTORS), "best factor", "best a0"],
        rows,
        "Held-out speakers chose the best. Accuracies are the test speakers', averaged over the test SNRs.",
    )


def accuracy_table(title: str, varied: str, curves: Mapping[str, Curves]) -> Table:
    rows = [
        [panel, label, *(f"{accuracy:.1f}" for accuracy in accuracies)]
        for panel, lines in curves.items()
        for label, accuracies in lines.items()
    ]
    return Table(title, ["noise", varied, *(f"{snr} dB" for snr in TEST_SNRS)], rows, labels=2)


def state_spreads(bank: Bank, noise: Noise, word: str) -> Curves:
    """For each form and state, the standard deviation averaged over its Gaussians and their cepstra."""
    spreads = {}
    for form, cepstra in FORMS.items():
        factors = (float(NOISES["car"].figure_3_factor ** 2),) * cepstra
        model = Pmc(snr=0, level_sd_db=0, factors=factors).combine(bank.models[0], noise)
        deviations = np.sqrt(model.variances)
        spreads[form] = [
            float(deviations[model.states == state].mean()) for state in bank.lexicon.states_of(word)
        ]
    return spreads


def draw(path: Path, panels: Mapping[str, Curves], places: Sequence[int], x_label: str, y_label: str) -> None:
    with plots.panels(len(panels), 2, (4, 2.8) if len(panels) > 1 else (6, 3)) as (figure, all_axes):
        for axes, (title, curves) in zip(all_axes, panels.items(), strict=True):
            for number, (label, values) in enumerate(curves.items()):
                axes.plot(places, values, label=label, **plots.line_style(number))
            axes.set(title=title, xlabel=x_label, ylabel=y_label, xticks=places)
            axes.grid()
        figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right upper")
        figure.savefig(path, dpi=90)


def tables(arguments: argparse.Namespace) -> Iterator[Table]:
    speech, test = with_speakers(pynoise.read_corpus(arguments.train)), pynoise.read_corpus(arguments.test)
    speech, dev = (speech, pynoise.read_corpus(arguments.dev)) if arguments.dev else hold_out(speech)
    if not any(utterance.text == arguments.word for utterance in speech):
        raise pynoise.CorpusError(
            f"{arguments.train}: nobody says {arguments.word!r} alone; give another --word"
        )
    with TemporaryDirectory() as work:
        levelled = mix(speech, [], [], work, level=SPEECH_LEVEL, jobs=arguments.jobs)
        bank = pynoise.train(
            levelled, plain=True, states=STATES, gaussians=GAUSSIANS, front_end=FRONT_END, jobs=arguments.jobs
        )
    findings = {name: study(name, bank, dev, test, arguments) for name in NOISES if getattr(arguments, name)}
    yield table_2(list(findings.values()))

    by_factor, by_snr, by_form = {}, {}, {}
    for name, found in findings.items():
        figure_2_snr, figure_3_snr, factor = NOISES[name]
        title = f"{name}, model for {figure_2_snr} dB"
        by_factor[title] = {str(factor): line for factor, line in found.by_factor.items()}
        columns = zip(*found.by_factor.values(), strict=True)
        by_snr[title] = {f"{snr} dB": column for snr, column in zip(TEST_SNRS, columns, strict=True)}
        by_form[f"{name}, model for {figure_3_snr} dB, factor {factor}"] = found.by_form
    draw(arguments.output / "expansion-factor.png", by_snr, FACTORS, "factor a0", "accuracy %")
    yield accuracy_table("Figure 2. Accuracy % against the factor for c0", "a0", by_factor)
    yield section_3_3(list(findings.values()))
    draw(arguments.output / "expansion-forms.png", by_form, TEST_SNRS, "test SNR in dB", "accuracy %")
    yield accuracy_table("Figure 3. Accuracy % for each form of expansion", "expanded", by_form)

    spreads, states = state_spreads(bank, findings["car"].noise, arguments.word), range(1, STATES + 1)
    title = f"{arguments.word}, in car noise at 0 dB"
    draw(
        arguments.output / "expansion-states.png",
        {title: spreads},
        states,
        "state",
        "mean standard deviation",
    )
    rows = [[form, *(f"{spread:.2f}" for spread in line)] for form, line in spreads.items()]
    yield Table(
        f"Figure 4. Mean standard deviation in each state of {title}", ["expanded", *map(str, states)], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", help="clean isolated digits")
    parser.add_argument("test", help="the same from other speakers")
    parser.add_argument("--dev", help="speakers who choose the factor (default: a fifth, taken out of train)")
    for name in NOISES:
        parser.add_argument(
            f"--{name}", nargs="+", required=name == "car", metavar="AUDIO", help=f"{name} noise"
        )
    parser.add_argument("--word", default="zero", help="the word of figure 4 (default: zero)")
    parser.add_argument("--output", "-o", type=Path, required=True, help="the folder for the figures")
    parser.add_argument("--seed", type=int, default=0, help="picks the excerpts of noise")
    parser.add_argument("--jobs", type=int, help="threads (default: all cores)")
    arguments = parser.parse_args()
    logging.basicConfig(format="Warning: %(message)s")
    try:
        plots.require_matplotlib()
        for name in NOISES:
            if len(recordings := getattr(arguments, name) or []) > 2:
                parser.error(f"--{name} takes one recording, or one to model and one to test with")
            for recording in recordings:
                pynoise.read_audio(recording, end=0)  # a bad path should fail before the long work
        arguments.output.mkdir(parents=True, exist_ok=True)
        for table in tables(arguments):
            print(table.markdown(), flush=True)
    except (pynoise.PynoiseError, ValueError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
