"""Teaches the judge, from decodes of held-out speech and of sounds that should give no words."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pynoise.confidence import Judge
from pynoise.confidence.classifier import Classifier
from pynoise.confidence.fitting import fit_classifier
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.core.arrays import Floats
from pynoise.model import FILLER, Bank
from pynoise.recognition.verdict import evidence
from pynoise.training import trials
from pynoise.training.augmentation import transcribed
from pynoise.training.noises import NoiseMaker
from pynoise.training.recipe import Recipe
from pynoise.training.trials import Trial

_FALSE_REJECTIONS = 0.02
"""Each test rejects by default at most this share of the held-out speech, heavy noise included."""
# People mostly say what the recogniser expects, and strangers fit worse than held-out speakers do.
_PRIOR_ODDS = {"sound": 0.5, "speech": 0.05}
# In one word a stranger's accent looks like other speech, and other speech seldom yields just one word.
_LONE_WORD_ODDS = 15.0
_FRAMES_PER_DISTRACTION = 200
_FEWEST_DISTRACTIONS = 8
# In heavier noise, other speech cannot be told from the vocabulary without rejecting both.
_LEAST_SNR_OF_OTHER_SPEECH = 8

Kind = Literal["wanted", "disturbed", "speech", "sound"]
"""Disturbed speech teaches only the tests of words. Those of the utterance would learn to pass noise."""


class _Outcome(NamedTuple):
    kind: Kind
    words: Floats
    utterance: Floats
    right: list[bool]
    extra: list[bool]


def calibrate(
    bank: Bank,
    corpus: TrainingSet,
    recipe: Recipe,
    noises: Sequence[Floats],
    estimate: Callable[[Recipe, TrainingSet], Bank],
) -> Judge | None:
    """A judge for the `bank` that `corpus` trained. `estimate` trains such a bank on a part of the corpus."""
    if bank.lexicon.phones:  # the judge's evidence is measured on whole words only
        return None
    own, penalty = Trial.of(bank, corpus), bank.settings.word_penalty
    folds = [*(trials.held_out(corpus, recipe, estimate) if recipe.rejection else ())] or [own]
    frames = own.affordable_frames(recipe.calibration_speech, recipe) // len(folds) + 1
    outcomes = []
    for number, fold in enumerate(folds):
        trial = fold.in_noise(frames, recipe, noises, 1 + number, varied=recipe.rejection)
        known = transcribed(trial.corpus)
        examples: dict[Kind, Sequence[Example]] = {"wanted": known.examples}
        if recipe.rejection:
            part = known.thinned(trial.corpus.frames // 4)
            examples["disturbed"] = trials.with_changes_of_noise(part, noises, number).examples
            examples["speech"] = _other_speech(trial.corpus)
            examples["sound"] = _sounds(trial.corpus, noises, number)
        outcomes += _decode(trial, penalty, examples)
    return _judge(outcomes)


def _judge(outcomes: Sequence[_Outcome]) -> Judge | None:
    kinds = np.array([outcome.kind for outcome in outcomes])
    wanted = kinds == "wanted"
    if not wanted.any():
        return None
    rows = np.concatenate([outcome.words for outcome in outcomes])
    # Words that should not be there at all count a little, so that they get a low confidence too.
    weights = np.repeat(
        np.where(wanted | (kinds == "disturbed"), 1.0, 0.05), [len(outcome.right) for outcome in outcomes]
    )
    word = fit_classifier(rows, np.concatenate([outcome.right for outcome in outcomes]), weights)
    if wanted.all():
        return Judge(word)
    spoken = weights == 1
    extra = fit_classifier(rows[spoken], np.concatenate([o.extra for o in outcomes])[spoken], weights[spoken])
    rows, tests = np.concatenate([outcome.utterance for outcome in outcomes]), {}
    for kind, odds in _PRIOR_ODDS.items():
        if (unwanted := kinds == kind).any():
            used = wanted | unwanted
            test = fit_classifier(
                rows[used], wanted[used], np.where(wanted, 1, wanted.sum() / unwanted.sum())[used]
            )
            low = np.clip(np.quantile(test.probabilities(rows[wanted]), _FALSE_REJECTIONS), 0.02, 0.5)
            tests[kind] = _with_odds(test, 1 / min(odds, low / (1 - low)))
    return Judge(word, extra, tests.get("sound"), tests.get("speech"), _LONE_WORD_ODDS)


def _with_odds(classifier: Classifier, factor: float) -> Classifier:
    *weights, bias = classifier.output
    return Classifier(classifier.hidden, [*weights, bias + np.log(factor)])


def _other_speech(corpus: TrainingSet) -> list[Example]:
    """Speech outside the vocabulary, and the vocabulary played backwards."""
    clear = corpus.where(lambda example: example.snr >= _LEAST_SNR_OF_OTHER_SPEECH)
    forwards = clear.where(lambda example: FILLER not in example.words).thinned(corpus.frames // 6)
    backwards = (example.with_samples(example.samples[::-1], corpus.analysis) for example in forwards)
    return [*clear.where(lambda example: set(example.words) == {FILLER}), *backwards]


def _sounds(corpus: TrainingSet, noises: Sequence[Floats], seed: int) -> list[Example]:
    """Noise and music alone."""
    maker, template = NoiseMaker.of(corpus, noises), corpus.examples[0]

    def sound(number: int) -> Example:
        rng = np.random.default_rng([seed, number, 1])
        length = int(rng.uniform(0.7, 3.5) * corpus.analysis.sample_rate)
        return template.with_samples(maker.distraction(length, template.speech_level, rng), corpus.analysis)

    made = corpus.derive(
        "making sounds to reject",
        sound,
        range(max(_FEWEST_DISTRACTIONS, corpus.frames // _FRAMES_PER_DISTRACTION)),
    )
    return [*corpus.where(lambda example: not example.words), *made]


def _decode(trial: Trial, word_penalty: float, examples: Mapping[Kind, Sequence[Example]]) -> list[_Outcome]:
    from pynoise.corpus.scoring import align_words

    # A grammar may force words on any sound, so the judge must have seen forced words.
    search = trial.search(word_penalty, may_be_empty=False)
    compensate = trial.compensator(search, trial.bank.settings.compensation)

    def decode(item: tuple[Kind, Example]) -> _Outcome | None:
        kind, example = item
        if (found := search.best(compensate(example))) is None:
            return None
        pairs = align_words(
            example.words if kind in ("wanted", "disturbed") else (), [word.text for word in found.words()]
        )
        pairs = [(said, heard) for said, heard in pairs if heard is not None]
        right, extra = [said == heard for said, heard in pairs], [said is None for said, _ in pairs]
        return _Outcome(kind, *evidence(found), right, extra)

    items = [(kind, example) for kind, group in examples.items() for example in group if example.frames]
    return [outcome for outcome in trial.corpus.map("calibrating", decode, items) if outcome]
