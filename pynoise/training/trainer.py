"""The steps of training, in order."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pynoise import defaults
from pynoise.contracts.examples import TrainingSet
from pynoise.core.arrays import Floats
from pynoise.corpus import Corpus
from pynoise.files import StrPath
from pynoise.model import Analysis, Bank
from pynoise.model.dictionary import read_lexicon
from pynoise.parallel.jobs import Progress, job_count, no_progress
from pynoise.plugin_system import registry, specs
from pynoise.recognition.noise import load_noise
from pynoise.training import checks, from_scratch
from pynoise.training.calibration import calibrate
from pynoise.training.dry_run import dry_run
from pynoise.training.from_scratch import members
from pynoise.training.front_end import fitted_analysis
from pynoise.training.recipe import Recipe
from pynoise.training.word_penalty import choose_word_penalty

MAX_STATES = 64
MAX_GAUSSIANS = 256


def train(
    corpus: Corpus,
    *,
    lexicon: StrPath | None = None,
    states: int | None = None,
    gaussians: int | Sequence[int] | None = None,
    front_end: str = defaults.FRONT_END,
    sample_rate: int | None = None,
    bank_by: str | None = None,
    compensation: str | Sequence[str] | None = None,
    noise: StrPath | Sequence[StrPath] = (),
    plain: bool = False,
    recipe: Recipe | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Bank:
    """Train a recogniser from recordings and their transcripts.

    Args:
        corpus: A folder, a manifest, a Kaldi data folder or utterances, or a list of them.
        lexicon: A file of words and their phones. With it, tied phone models are trained and not whole
            words, and the model can hear every word of the file.
        states: States a word or a phone, at most 64. By default a word's length decides, and a phone has 3.
        gaussians: Gaussians a state, at most 256. Several numbers make a bank with a model of each size.
        front_end: The spec of the features.
        sample_rate: The model's rate in Hz. By default it is the corpus's lowest, and at most 16,000.
        bank_by: A manifest column. Each of its values gets a model of its own.
        compensation: The specs of a chain that takes part in training, and becomes the model's default.
        noise: Recordings to train in, beside the synthetic noise.
        plain: Short for `recipe=Recipe.plain()`: Baum-Welch on the given data alone.
        recipe: Every other choice.
        jobs: Threads, by default one for each core. The model does not depend on it.
        progress: Called with a stage's name and the share of it that is done.

    Raises:
        ValueError: An option is out of range, or contradicts another.
        CorpusError: The corpus is unreadable, or cannot train its words. All such faults are listed.
        PluginError: The front end or a compensation fails, or they do not work together.
    """
    from threadpoolctl import threadpool_limits

    sizes = sorted({gaussians} if isinstance(gaussians, int) else set(gaussians or ()))
    if not all(1 <= size <= MAX_GAUSSIANS for size in sizes):
        raise ValueError(f"gaussians must be from 1 to {MAX_GAUSSIANS}")
    if states is not None and not 1 <= states <= MAX_STATES:
        raise ValueError(f"states must be from 1 to {MAX_STATES}")
    if plain and noise:
        raise ValueError("plain training adds no noise; leave out one of the two")
    if plain and recipe:
        raise ValueError("plain is a recipe itself; leave out one of the two")
    recipe = recipe or (Recipe.plain() if plain else Recipe())

    entries = None if lexicon is None else read_lexicon(lexicon)
    utterances = checks.utterances_of(corpus, entries)
    member_of = members.labeller(utterances, bank_by)
    analysis = fitted_analysis(front_end, checks.sample_rate_for(utterances, sample_rate), utterances)
    chain = _chain(compensation, recipe, analysis)
    dry_run(chain, analysis, utterances, member_of)
    noises = _recordings(noise, analysis)

    # BLAS sums in another order on each number of threads, which would change the model's bytes.
    with threadpool_limits(1, "blas"):
        data = TrainingSet.load(utterances, analysis, job_count(jobs), progress, member_of)
        if entries is None:
            start, data = from_scratch.first_word_models(data, states, recipe)
        else:
            start, data = from_scratch.first_phone_models(data, entries, states, recipe)
        estimate = partial(from_scratch.estimate, from_scratch.Plan(sizes, chain, noises), start)
        bank = estimate(recipe, data)
        if sizes:
            checks.report_starved(bank.models, sizes)
        bank = bank.with_settings(word_penalty=choose_word_penalty(bank, data, recipe, noises))
        return bank.with_settings(judge=calibrate(bank, data, recipe, noises, estimate))


def _chain(compensation: str | Sequence[str] | None, recipe: Recipe, analysis: Analysis) -> tuple[str, ...]:
    """The specs with every option, since the model is trained for these values and not for later defaults."""
    if compensation is None:
        compensation = defaults.COMPENSATION if recipe.default_compensation and analysis.cepstra else ()
    chain = [compensation] if isinstance(compensation, str) else compensation
    return tuple(specs.spell_out(*registry.resolve("compensation", spec)) for spec in chain)


def _recordings(noise: Any, analysis: Analysis) -> list[Floats]:
    loaded = load_noise(noise, analysis)
    parts = (loaded.parts or (loaded,)) if loaded else ()
    return [part.samples for part in parts if part.samples is not None]
