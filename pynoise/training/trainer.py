"""The steps of training, in order."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pynoise import defaults
from pynoise.contracts.examples import TrainingSet
from pynoise.core.arrays import Floats
from pynoise.corpus import Corpus
from pynoise.errors import CorpusError, ModelError
from pynoise.files import StrPath
from pynoise.model import Analysis, Bank
from pynoise.model.dictionary import Entries, read_lexicon
from pynoise.parallel.jobs import Progress, job_count, no_progress
from pynoise.plugin_system import registry, specs
from pynoise.recognition.noise import load_noise
from pynoise.training import checks, from_scratch, on_base
from pynoise.training.calibration import calibrate
from pynoise.training.dry_run import dry_run
from pynoise.training.from_scratch import members
from pynoise.training.front_end import fitted_analysis
from pynoise.training.recipe import Recipe
from pynoise.training.report import Report, review
from pynoise.training.word_penalty import choose_word_penalty

MAX_STATES = 64
MAX_GAUSSIANS = 256

_Trained = tuple[Bank, Callable[[], Report]]


def train(
    corpus: Corpus,
    *,
    base: Bank | StrPath | None = None,
    lexicon: StrPath | None = None,
    states: int | None = None,
    gaussians: int | Sequence[int] | None = None,
    front_end: str | None = None,
    sample_rate: int | None = None,
    bank_by: str | None = None,
    compensation: str | Sequence[str] | None = None,
    noise: StrPath | Sequence[StrPath] = (),
    plain: bool = False,
    recipe: Recipe | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
    report: Callable[[Report], object] | None = None,
) -> Bank:
    """Train a recogniser from recordings and their transcripts.

    By default the words are learned on the encoder of the bundled `english` model. Any of `lexicon`,
    `states`, `gaussians`, `front_end`, `bank_by`, `compensation`, `plain` and `recipe` trains a cepstral
    model from scratch instead. So do a sample rate that the encoder lacks, and sounds that are not speech.

    Args:
        corpus: A folder, a manifest, a Kaldi data folder or utterances, or a list of them.
        base: A model to add the words to: `"english"`, or one that was trained on it. The words that it
            knows are adapted to the recordings.
        lexicon: A file of words and their phones. With it, tied phone models are trained and not whole
            words, and the model can hear every word of the file.
        states: States a word or a phone, at most 64. By default a word's length decides, and a phone has 3.
        gaussians: Gaussians a state, at most 256. Several numbers make a bank with a model of each size.
        front_end: The spec of the features of a model from scratch, by default `mfcc`.
        sample_rate: The model's rate in Hz. By default it is the corpus's lowest, and at most 16,000.
        bank_by: A manifest column. Each of its values gets a model of its own.
        compensation: The specs of a chain that takes part in training, and becomes the model's default.
        noise: Recordings to train in, beside the synthetic noise.
        plain: Short for `recipe=Recipe.plain()`: Baum-Welch on the given data alone.
        recipe: Every other choice for a model from scratch.
        jobs: Threads, by default one for each core. The model does not depend on it.
        progress: Called with a stage's name and the share of it that is done.
        report: Called at the end with a `Report` from held-out takes. Without it, none is made.

    Raises:
        ValueError: An option is out of range, or contradicts another.
        CorpusError: The corpus is unreadable, or cannot train its words. All such faults are listed.
        ModelError: `base` is missing or damaged, or has no encoder.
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
    cepstral = (lexicon, states, sizes or None, front_end, bank_by, compensation, plain or None, recipe)
    is_cepstral = any(option is not None for option in cepstral)
    if is_cepstral and base is not None:
        raise ValueError("a base takes none of the options that train from scratch; leave out one of the two")
    recipe = recipe or (Recipe.plain() if plain else Recipe())

    entries = None if lexicon is None else read_lexicon(lexicon)
    utterances = checks.utterances_of(corpus, entries)
    member_of = members.labeller(utterances, bank_by)
    rate = checks.sample_rate_for(utterances, sample_rate)
    load = partial(TrainingSet.load, utterances, jobs=job_count(jobs), progress=progress, member_of=member_of)

    # BLAS sums in another order on each number of threads, which would change the model's bytes.
    with threadpool_limits(1, "blas"):
        trained = None if is_cepstral else _on_base(base, load, rate, sample_rate, noise)
        if trained is None:
            analysis = fitted_analysis(
                defaults.FRONT_END if front_end is None else front_end, rate, utterances
            )
            chain = _chain(compensation, recipe, analysis)
            dry_run(chain, analysis, utterances, member_of)
            plan = from_scratch.Plan(sizes, chain, _recordings(noise, analysis))
            trained = _from_scratch(load(analysis), entries, states, plan, recipe)
        bank, make_report = trained
        if report:
            report(make_report())
    return bank


def _on_base(
    base: Bank | StrPath | None,
    load: Callable[[Analysis], TrainingSet],
    rate: int,
    wanted_rate: int | None,
    noise: Any,
) -> _Trained | None:
    """The words on `base`, or on the default model. None if no base was named, and that one cannot serve."""
    bank = base if isinstance(base, Bank) else Bank.load(defaults.MODEL if base is None else base)
    if not on_base.can_build_on(bank):
        raise ModelError(
            "the base must be `english` or a model that was trained on it; "
            "to give a cepstral model more words, train it again from all its recordings"
        )
    rates = bank.analysis.sample_rates
    if not (usable := [own for own in rates if own <= rate and wanted_rate in (None, own)]):
        if base is None:
            return None
        raise ModelError(f"the base hears only {' or '.join(map(str, rates))} Hz, not {rate}")
    bank = on_base.with_detail(bank)
    analysis = bank.analysis.at_rate(usable[-1])
    noises = _recordings(noise, analysis)
    try:
        return on_base.train_words(bank, load(analysis), noises, extend=base is not None)
    except on_base.NotSpeechError as error:
        if base is not None:
            raise CorpusError(f"{error}; train such sounds without a base") from None
        logging.getLogger("pynoise").warning("%s; training on cepstra, which hear any sound", error)
        return None


def _from_scratch(
    data: TrainingSet, entries: Entries | None, states: int | None, plan: from_scratch.Plan, recipe: Recipe
) -> _Trained:
    if entries is None:
        start, kept = from_scratch.first_word_models(data, states, recipe)
    else:
        start, kept = from_scratch.first_phone_models(data, entries, states, recipe)
    estimate = partial(from_scratch.estimate, plan, start)
    bank = estimate(recipe, kept)
    if plan.sizes:
        checks.report_starved(bank.models, plan.sizes)
    bank = bank.with_settings(word_penalty=choose_word_penalty(bank, kept, recipe, plan.noises))
    bank = bank.with_settings(judge=calibrate(bank, kept, recipe, plan.noises, estimate))

    def small_model(part: TrainingSet) -> Bank:
        """On takes as they were recorded it does about as well as the real one, at a fraction of the cost."""
        pooled = part.with_examples(replace(example, member="") for example in part)
        small = from_scratch.estimate(from_scratch.Plan([2], (), ()), start, Recipe.plain(), pooled)
        return small.with_settings(word_penalty=bank.settings.word_penalty)

    short = {e.utterance for e in data} - {e.utterance for e in kept}
    left_out = {e.utterance: "too short for its words" for e in data if e.utterance in short}
    return bank, lambda: review(kept, left_out, small_model)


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
