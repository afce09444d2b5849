"""Fits the rule of belief to the trials."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from descent import minimise
from places import Places
from talk import Talk
from torch import Tensor
from trials import FILLER_COST, MISHEARD_WEIGHT, Lesson, Trials, is_noisy

from pynoise import Bank
from pynoise.confidence import Belief
from pynoise.confidence.classifier import Classifier
from pynoise.confidence.features import NAMES
from pynoise.confidence.fitting import Standardisation, fit_classifier
from pynoise.core.arrays import Doubles
from pynoise.training.examiner import Outcome, fit_strays

# Chosen on the dev sets; `Belief` says what they mean.
_ODDS, _SPOTTING_ODDS, _SPOTTING_BONUS = 3.5, 3.5, 1.5
_RISING = ("state_fit", "frame_fit", "weakest_pair", "weakest_four", "weak")
_FALLING = (
    *("vocabulary_gap", "skipping", "talk_before", "energy_beside"),
    *(f"speech_{where}" for where in ("near", "between", "beside", "before", "after")),
)
"""A word's confidence can only rise with the first, and fall with these. Left free, it learns accidents."""
_MEMBERS, _UNITS = 5, 40
"""One network depends much on its seed, so the log odds are the mean of several."""
_STEPS, _SENTENCES_A_STEP, _LEARNING_RATE, _PRIOR_PRECISION = 14000, 512, 0.02, 4.0
_SOFTNESS = 0.5  # of the minimum over a sentence's words
_NOISY_WEIGHT, _UNSEEN = 0.05, ("snr", "slow_snr", "level")
"""For recorded words: the weight of a false one in noise, and the features that would tell of that noise."""


def calibrate(bank: Bank, talk: Talk, places: Places) -> Belief:
    trials = Trials(bank, talk, places)
    lessons = trials.of_dictionary()
    numbers = _ODDS, _SPOTTING_ODDS, FILLER_COST, _SPOTTING_BONUS
    rule = Belief(fit_words(lessons), *numbers, fit_strays([lesson.outcome for lesson in lessons]))
    return replace(rule, recorded=fit_recorded(trials.of_recordings(bank.with_settings(judge=rule))))


def fit_recorded(outcomes: Sequence[Outcome]) -> Classifier:
    """Word by word, as `train` fits a rule. That lets less talk pass for these than `fit_words` does."""

    def weights(outcome: Outcome) -> Doubles:
        unsaid = MISHEARD_WEIGHT if outcome.case == "fair" else _NOISY_WEIGHT if is_noisy(outcome) else 1
        return np.where(outcome.said, 1.0, unsaid * outcome.weights)

    rows = np.concatenate([outcome.rows for outcome in outcomes])
    rows[:, np.isin(NAMES, _UNSEEN)] = 0
    said = np.concatenate([outcome.said for outcome in outcomes])
    return fit_classifier(rows, said, np.concatenate([*map(weights, outcomes)]))


def fit_words(lessons: Sequence[Lesson]) -> Classifier:
    """From whole sentences, since one false word among good ones is enough to make a sentence false."""
    scale = Standardisation(np.concatenate([outcome.rows for outcome, _ in lessons]))
    inputs = torch.from_numpy(scale.inputs)
    hiddens, outputs = zip(*(_member(inputs, lessons, seed) for seed in range(_MEMBERS)), strict=True)
    output = torch.stack(outputs).numpy() / _MEMBERS
    hidden = scale.folded_into(torch.cat(hiddens, dim=1).numpy())
    return Classifier(hidden, [*output[:, :-1].flat, output[:, -1].sum()])


def _member(inputs: Tensor, lessons: Sequence[Lesson], seed: int) -> tuple[Tensor, Tensor]:
    """A `Classifier`'s two layers, by cross-entropy on the weakest word of each sentence."""
    torch.manual_seed(seed)
    lengths = torch.tensor([len(outcome.said) for outcome, _ in lessons])
    is_said = torch.tensor([float(outcome.said.all()) for outcome, _ in lessons])
    starts = lengths.cumsum(0) - lengths
    cumulative = torch.tensor([weight for _, weight in lessons], dtype=torch.float64).cumsum(0)
    signs = torch.tensor([(name in _RISING) - (name in _FALLING) for name in (*NAMES, "bias")])[:, None]
    hidden = (0.1 * torch.randn(len(signs), _UNITS)).requires_grad_()
    output = (0.2 * torch.rand(_UNITS + 1)).requires_grad_()

    def loss() -> Tensor:
        chosen = torch.searchsorted(cumulative, torch.rand(_SENTENCES_A_STEP) * cumulative[-1])
        owners = torch.repeat_interleave(counts := lengths[chosen])
        words = torch.arange(len(owners)) + (starts[chosen] - counts.cumsum(0) + counts)[owners]
        log_odds = (inputs[words] @ hidden).tanh() @ output[:-1] + output[-1]
        terms = (-log_odds / _SOFTNESS).clamp(-30, 30).exp()
        least = -_SOFTNESS * torch.zeros(len(chosen)).index_add(0, owners, terms).log()
        prior = _PRIOR_PRECISION / 2 * (hidden.square().sum() + output.square().sum()) / cumulative[-1]
        return torch.nn.functional.binary_cross_entropy_with_logits(least, is_said[chosen]) + prior

    def keep_signs() -> None:
        hidden.data[hidden * signs < 0] = 0
        output.data[:-1].clamp_(min=0)

    minimise(loss, [{"params": [hidden, output], "lr": _LEARNING_RATE}], _STEPS, keep_signs)
    return hidden.detach(), output.detach()
