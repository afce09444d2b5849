"""Running methods on a test set."""

import functools
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace

from pynoise import defaults
from pynoise.corpus import Corpus, Utterance
from pynoise.corpus.scoring import score, warn_of_foreign_words
from pynoise.errors import AudioError, PynoiseError
from pynoise.experiments.errors import ExperimentError
from pynoise.experiments.methods import DEFAULT, Method
from pynoise.experiments.results import Evaluation, Run
from pynoise.experiments.snr import CLEAN
from pynoise.experiments.sources import repeated, transcribed
from pynoise.files import StrPath
from pynoise.files.text import split_words
from pynoise.grammar.network import Network
from pynoise.model import Bank, Condition
from pynoise.parallel.jobs import Progress, no_progress, width_of
from pynoise.plugin_system.specs import suggest
from pynoise.recognition.recognizer import Recognizer
from pynoise.results import Result

_MAX_TRIALS = 64


def evaluate(
    test: Corpus,
    methods: Iterable[Method | str] = (),
    *,
    model: Bank | StrPath | None = None,
    noise: StrPath | Sequence[StrPath] = (),
    grammar: Network | StrPath | None = None,
    lexicon: StrPath | Mapping[str, str] | None = None,
    words: int | tuple[int, int] | None = None,
    oracle: bool = False,
    reject: float = 0.0,
    same: Mapping[str, str] | None = None,
    baseline: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Decode `test` with each method; by default, without compensation and with the model's own.

    Args:
        test: a manifest, a folder or `Utterance`s, with transcripts.
        methods: `Method`s, or strings for `Method.parse`.
        model: for the methods that name none. By default `english`, or `digits` if a compensation is named.
        noise: recordings, as for `Recognizer`, as are `grammar`, `lexicon`, `words` and `oracle`.
        reject: as for `Recognizer`, but off by default: a model's confidence was tuned for its own
            compensation, and would cost the other methods more words.
        same: words to count as others, such as `{"oh": "zero"}`.
        baseline: the label of the method to compare with; by default, the first.
        seed: fixes the bootstrap's draws.
        jobs: threads; by default, one for each core.
        executor: where to decode, in place of threads.
        progress: called with a method's label and the share of it that is done.

    Raises:
        PynoiseError: if the corpus or a method cannot be used. The message names the method.
    """
    given = [methods] if isinstance(methods, str) else list(methods)
    chosen = [
        replace(method, model=method.model or model, oracle=method.oracle or oracle)
        for method in _parse(given or [defaults.BASELINE, DEFAULT], baseline)
    ]
    width = width_of(executor, jobs)
    # One model serves the whole comparison.
    compensates = given and any(method.compensation != (DEFAULT,) for method in chosen)
    bundled = defaults.MODEL_TO_COMPENSATE if compensates else defaults.MODEL
    load = functools.cache(Bank.load)
    recognizers = []
    for method in chosen:
        with _blaming(method):
            source = method.model or bundled
            bank = source if isinstance(source, Bank) else load(os.fspath(source))
            recognizers.append(
                Recognizer(
                    bank,
                    compensation=method.chain(bank),
                    topology=method.topology,
                    grammar=grammar,
                    lexicon=lexicon,
                    words=words,
                    noise=noise if isinstance(noise, str | os.PathLike) else [*noise],
                    oracle=method.oracle,
                    reject=reject,
                    confidence=False,
                )
            )
    utterances = transcribed(test)
    conditions = [_condition(utterance) for utterance in utterances]

    def decode(recognizer: Recognizer, inputs: Iterable[Utterance]) -> Iterator[Result | AudioError]:
        return recognizer.recognize_many(inputs, jobs=width, executor=executor, errors="return")

    # A trial of each condition brings refusals forward, and keeps start-up out of the timing.
    trial = dict(zip(conditions, utterances, strict=True)).values()
    for method, recognizer in zip(chosen, recognizers, strict=True):
        with _blaming(method):
            list(decode(recognizer, list(trial)[:_MAX_TRIALS]))

    runs = {}
    for method, recognizer in zip(chosen, recognizers, strict=True):
        with _blaming(method):
            outcomes = decode(recognizer, utterances)
            runs[method.label] = _run(method, recognizer.bank, utterances, outcomes, same, progress)
    noises = [noise] if isinstance(noise, str | os.PathLike) else noise
    settings = {
        "grammar": "(in memory)" if isinstance(grammar, Network) else str(grammar or "any words"),
        "lexicon": "(in memory)" if isinstance(lexicon, Mapping) else str(lexicon or "none"),
        "words": "-".join(map(str, words)) if isinstance(words, Iterable) else str(words or "any number"),
        "noise": ", ".join(map(str, noises)) or "estimated",
        "reject": f"{reject:g}",
        "same": ", ".join(f"{a}={b}" for a, b in (same or {}).items() if a != b) or "none",
    }
    baseline = baseline or chosen[0].label
    return Evaluation(tuple(utterances), tuple(conditions), runs, baseline, seed, width, settings)


def _parse(given: Iterable[Method | str], baseline: str | None) -> list[Method]:
    parsed = [Method.parse(method) if isinstance(method, str) else method for method in given]
    labels = [method.label for method in parsed]
    if twice := repeated(labels):
        raise ExperimentError(f"two methods are called {twice[0]!r}; remove one, or give it label=TEXT")
    if baseline is not None and baseline not in labels:
        raise ExperimentError(f"the baseline {baseline!r} is no method's label; {suggest(baseline, labels)}")
    return parsed


@contextmanager
def _blaming(method: Method) -> Iterator[None]:
    try:
        yield
    except PynoiseError as error:
        error.args = (f"method {method.label!r}: {error}",)
        raise


def _condition(utterance: Utterance) -> Condition:
    """A row with only a condition's name, or only an SNR, still counts as noisy."""
    stated = Condition.of(utterance)
    if stated.snr is None and (stated.noise or stated.name).lower() in (CLEAN, "none", "inf"):
        return Condition(CLEAN)
    return replace(stated, noise=stated.noise or utterance.columns.get("condition") or "noise")


def _run(
    method: Method,
    bank: Bank,
    utterances: Sequence[Utterance],
    outcomes: Iterable[Result | AudioError],
    same: Mapping[str, str] | None,
    progress: Progress,
) -> Run:
    texts, failures, audio_seconds = [], {}, 0.0
    started = time.perf_counter()
    for utterance, outcome in zip(utterances, outcomes, strict=True):
        if isinstance(outcome, AudioError):
            failures[utterance.id], outcome = str(outcome), Result()
        texts.append(outcome.text)
        audio_seconds += outcome.duration
        progress(method.label, len(texts) / len(utterances))
    seconds = time.perf_counter() - started
    if len(failures) == len(utterances):
        raise AudioError(f"nothing could be decoded; {failures[utterances[0].id]}")
    references = [utterance.text or "" for utterance in utterances]
    known = filter(bank.lexicon.knows, {word for text in references for word in split_words(text)})
    warn_of_foreign_words(references, texts, same=same, vocabulary=[*bank.vocabulary, *known])
    errors = (
        score({"": utterance.text or ""}, {"": text}, same=same)
        for utterance, text in zip(utterances, texts, strict=True)
    )
    return Run(
        label=method.label,
        model="(in memory)" if isinstance(method.model, Bank) else str(method.model or "(bundled)"),
        compensation=tuple(method.chain(bank)),
        topology=method.topology,
        oracle=method.oracle,
        texts=tuple(texts),
        errors=tuple(errors),
        failures=failures,
        audio_seconds=audio_seconds,
        seconds=seconds,
    )
