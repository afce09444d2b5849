"""The steps of training, in order."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pynoise import defaults
from pynoise.contracts.examples import TrainingSet
from pynoise.corpus import Corpus
from pynoise.model import FILLER, Analysis, Bank, Model
from pynoise.parallel.jobs import Progress, job_count, no_progress
from pynoise.plugin_system import registry, specs
from pynoise.recognition.noise import load_noise
from pynoise.training import acoustic, checks, flat_start, members, trials
from pynoise.training.acoustic import Plan
from pynoise.training.calibration import calibrate
from pynoise.training.rehearsal import rehearse
from pynoise.training.word_penalty import choose_word_penalty

MAX_STATES = 64
MAX_GAUSSIANS = 256

_FOLDS = 2
_STRAY_SHARE = 0.2
# A judge that has met only lone words takes every second word for an extra one.
_PHRASE_SHARE = 0.4
_MOST_FOLD_FRAMES = 150_000
_PLAIN_TRIAL_FRAMES = 20_000
_TRIAL_FRAMES = (160_000, 500_000)


def train(
    corpus: Corpus,
    *,
    states: int | None = None,
    gaussians: int | Sequence[int] | None = None,
    front_end: str = defaults.FRONT_END,
    sample_rate: int | None = None,
    bank_by: str | None = None,
    compensation: str | Sequence[str] | None = None,
    noise: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    plain: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Bank:
    """Train whole-word models from recordings and their transcripts.

    `compensation` becomes the model's default and takes part in training if it can. `noise` adds
    recordings to the synthetic noise of that training. `plain` is Baum-Welch on the given data alone.
    """
    sizes = sorted({gaussians} if isinstance(gaussians, int) else set(gaussians or ()))
    if not all(1 <= size <= MAX_GAUSSIANS for size in sizes):
        raise ValueError(f"gaussians must be from 1 to {MAX_GAUSSIANS}")
    if states is not None and not 1 <= states <= MAX_STATES:
        raise ValueError(f"states must be from 1 to {MAX_STATES}")
    if plain and noise:
        raise ValueError("plain training adds no noise; leave out one of the two")
    utterances = checks.utterances_of(corpus)
    member_of = members.labeller(utterances, bank_by)
    analysis = Analysis(front_end, checks.sample_rate_for(utterances, sample_rate))
    if compensation is None:
        compensation = () if plain or analysis.cepstra is None else defaults.COMPENSATION
    chain = tuple(map(_spelt_out, [compensation] if isinstance(compensation, str) else compensation))
    rehearse(chain, analysis, utterances, member_of)
    noises = _recordings(noise, analysis)

    data = TrainingSet.load(utterances, analysis, job_count(jobs), progress, member_of)
    # With every other state skipped, a word takes half as many frames as it has states.
    data = checks.long_enough(data, lambda example: max(1, len(example.words) * ((states or 8) + 1) // 2))
    taught = data if plain else acoustic.with_filler_examples(data)
    pooled = flat_start.find_words(taught, states)
    counts = dict(zip(pooled.lexicon.words, pooled.lexicon.state_counts, strict=True))
    data = checks.long_enough(data, lambda example: sum((counts[word] + 1) // 2 for word in example.words))

    plan = Plan(sizes, plain, chain, noises)
    bank = acoustic.estimate(plan, data, pooled)
    if sizes:
        checks.report_starved(bank.models, sizes)
    own = [trials.Trial(bank, data)]
    if plain:
        penalty = choose_word_penalty(own)
        tests = trials.in_noise(own, noises, _PLAIN_TRIAL_FRAMES)
    else:
        penalty = choose_word_penalty(trials.in_noise(own, noises, _PLAIN_TRIAL_FRAMES * 2))
        fewest, most = _TRIAL_FRAMES
        tests = trials.in_noise(
            list(_held_out(plan, data, pooled)) or own,
            noises,
            min(max(fewest, 2 * data.frames), most),
            _STRAY_SHARE,
            _PHRASE_SHARE,
        )
    judge = calibrate(tests, penalty, noises, rejecting=not plain)
    return bank.with_settings(word_penalty=penalty, judge=judge)


def _held_out(plan: Plan, data: TrainingSet, pooled: Model) -> Iterator[trials.Trial]:
    """Models are too sure of the speech that trained them, so each half is tried on a model of the other."""
    lighter = replace(plan, noisy_frames=plan.noisy_frames // 3)
    for fold in range(_FOLDS):
        kept, held_out = data.split(fold, _FOLDS)
        kept = kept.thinned(_MOST_FOLD_FRAMES)
        unlearned = held_out.words - kept.words - {FILLER}
        held_out = held_out.with_examples(e for e in held_out if unlearned.isdisjoint(e.words))
        if held_out.words - {FILLER} and {e.member for e in kept} == {e.member for e in data}:
            yield trials.Trial(acoustic.estimate(lighter, kept, pooled), held_out)


def _spelt_out(spec: str) -> str:
    """With every option, since the model is trained for these values and not for later defaults."""
    return specs.spell_out(*registry.resolve("compensation", spec))


def _recordings(noise: Any, analysis: Analysis) -> list[Any]:
    loaded = load_noise(noise, analysis)
    return [part.samples for part in loaded.parts or [loaded]] if loaded else []
