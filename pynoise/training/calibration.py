"""Teaches a cepstral model's rule of belief, from held-out speech and sounds that should give no words."""

from collections.abc import Callable, Sequence

import numpy as np

from pynoise import core
from pynoise.confidence import Belief
from pynoise.confidence.fitting import fit_classifier
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.core.arrays import Floats
from pynoise.model import FILLER, Bank
from pynoise.training import trials
from pynoise.training.augmentation import transcribed
from pynoise.training.examiner import Examiner, Outcome, fit_strays
from pynoise.training.noises import NoiseMaker
from pynoise.training.recipe import Recipe
from pynoise.training.trials import Trial

_FALSE_REJECTIONS = 0.02
"""By default about this share of the held-out speech is rejected, heavy noise included."""
# The least probability of a word that is believed by default stays in this range.
_THRESHOLDS = (0.1, 0.2)
_SPOTTING_ODDS = 0.3
# A cepstral filler fits a stranger's words about as well as their own models do. If it were cheap, it would
# also hide all of other speech but its most likely word. So it takes only long or very strange sounds.
_FILLER_COST = 300.0
_SPOTTED_EVERY = 3
_FRAMES_PER_DISTRACTION = 200
_FEWEST_DISTRACTIONS = 8
# In heavier noise, other speech cannot be told from the vocabulary without rejecting both.
_LEAST_SNR_OF_OTHER_SPEECH = 8


def calibrate(
    bank: Bank,
    corpus: TrainingSet,
    recipe: Recipe,
    noises: Sequence[Floats],
    estimate: Callable[[Recipe, TrainingSet], Bank],
) -> Belief | None:
    """A rule for the `bank` that `corpus` trained. `estimate` trains such a bank on a part of the corpus."""
    own, penalty = Trial.of(bank, corpus), bank.settings.word_penalty
    folds = [*(trials.held_out(corpus, recipe, estimate) if recipe.rejection else ())] or [own]
    frames = own.affordable_frames(recipe.calibration_speech, recipe) // len(folds) + 1
    outcomes = []
    for number, fold in enumerate(folds, 1):
        trial = fold._replace(bank=fold.bank.with_settings(word_penalty=penalty))
        outcomes += examine(trial, frames, recipe, noises, number)
    return fit_belief(outcomes, rejects=recipe.rejection)


def examine(trial: Trial, frames: int, recipe: Recipe, noises: Sequence[Floats], seed: int) -> list[Outcome]:
    """Decodes of about `frames` of the trial's speech in noise and, for rejection, of other sounds."""
    trial = trial.in_noise(frames, recipe, noises, seed, varied=recipe.rejection)
    bank, corpus, known = trial.bank, trial.corpus, transcribed(trial.corpus)
    items = [(example, example.words) for example in known]
    if recipe.rejection:
        disturbed = trials.with_changes_of_noise(known.thinned(corpus.frames // 5), noises, seed)
        items += [(example, example.words) for example in disturbed]
        items += [(example, ()) for example in (*_other_speech(corpus), *_sounds(corpus, noises, seed))]
    has_filler = recipe.rejection and FILLER in bank.lexicon.numbers
    examiner = Examiner(bank, trial.vocabulary, _FILLER_COST if has_filler else None, voiced=recipe.rejection)
    # A grammar makes a compensation fit words to any sound, and a free search does not. Both must be seen.
    free, forced = (
        trial.compensator(
            trial.search(bank.settings.word_penalty, may_be_empty=empty), bank.settings.compensation
        )
        for empty in (True, False)
    )

    def decode(number: int) -> list[Outcome]:
        example, said = items[number]
        scene = (forced if number % 2 else free)(example)
        if scene.scores is None:  # once, for all the decodes
            scene = scene.with_scores(core.score([model.mixtures for model in scene.models], scene.features))
        rng, spot = (
            np.random.default_rng([seed, number, 3]),
            recipe.rejection and number % _SPOTTED_EVERY == 0,
        )
        return list(examiner.outcomes(scene, said, trial.vocabulary, rng, spot=spot))

    numbers = [number for number, (example, _) in enumerate(items) if example.frames]
    return [outcome for outcomes in corpus.map("calibrating", decode, numbers) for outcome in outcomes]


def fit_belief(outcomes: Sequence[Outcome], *, rejects: bool) -> Belief | None:
    """The rule that `outcomes` teach. None if no decode had a fair chance."""
    if not any(outcome.case == "fair" for outcome in outcomes):
        return None
    word = fit_classifier(
        np.concatenate([outcome.rows for outcome in outcomes]),
        np.concatenate([outcome.said for outcome in outcomes]),
        # Weights lean the rule towards rejecting, which would only bias one that never does.
        np.concatenate([outcome.weights if rejects else np.ones(len(outcome.said)) for outcome in outcomes]),
    )
    if not rejects:
        return Belief(word)
    least = [min(word.probabilities(outcome.rows)) for outcome in outcomes if outcome.case == "fair"]
    threshold = float(np.clip(np.quantile(least, _FALSE_REJECTIONS), *_THRESHOLDS))
    return Belief(
        word,
        (1 - threshold) / threshold,
        _SPOTTING_ODDS,
        _FILLER_COST,
        0,
        fit_strays(outcomes),
    )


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
