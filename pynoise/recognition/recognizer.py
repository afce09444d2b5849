"""The recogniser that users hold."""

import functools
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Literal, overload

from pynoise import defaults
from pynoise.audio import AudioReader, File, Samples, StreamConverter, check_bandwidth, open_audio, resample
from pynoise.contracts import Compensation, Preparable, Topology
from pynoise.core.arrays import Floats
from pynoise.corpus import Utterance
from pynoise.errors import AudioError, GrammarError, ModelError, PluginError
from pynoise.files import StrPath
from pynoise.files.text import split_words
from pynoise.grammar import read_grammar
from pynoise.grammar.network import Network
from pynoise.grammar.spelling import spelt_out
from pynoise.model import Bank, Condition, read_lexicon
from pynoise.parallel.jobs import job_count
from pynoise.recognition.analysed import Analysed, analyse
from pynoise.recognition.batch import Work, in_two_steps, map_audio, raising
from pynoise.recognition.noise import Recording, load_noise
from pynoise.recognition.options import Options, Source
from pynoise.recognition.pipeline import Pipeline
from pynoise.recognition.search import Search
from pynoise.recognition.streaming.first_pass import FirstPass
from pynoise.recognition.streaming.frames import BlockFrames, Frames, StreamedFrames
from pynoise.recognition.streaming.parts import in_blocks, side_by_side
from pynoise.recognition.streaming.session import Session
from pynoise.recognition.verdict import without_overheard
from pynoise.results import Result

MAX_NBEST = 1000
PAUSE_RANGE = (0.1, 10.0)
MAX_UNBROKEN_SECONDS = 600
"""The limit on audio that one sentence of a grammar, or a transcript, spans."""

_STREAM_ABOVE_SECONDS = 20
_READ_SECONDS = 5

Audio = File | Samples | Utterance
Method = Compensation | Preparable | str


class Recognizer:
    """Turns audio into words. It keeps nothing between calls, so threads can share one. It pickles.

    Args:
        model: a `Bank`, a model file, `"english"` or `"digits"`. By default `english`, or `digits` if a
            compensation is named.
        compensation: a spec or plugin, or a list of them to chain. By default, the model's own.
        topology: a spec or plugin that says when a path may change from one member of a bank to another.
        grammar: a file or a `Network`. By default, any words of the model's vocabulary.
        lexicon: more words: a file, or a mapping from each to its phones or to words that sound the same.
        words: how many are said, or `(fewest, most)`.
        noise: for compensations, a file or `(samples, rate)` of the noise alone, or a list of them.
        oracle: whether compensations are told each `Utterance`'s true condition.
        reject: from 0 to 1. A sentence that is believed less than this gives no words; 0 turns that off.
        pause: the seconds of pause, from 0.1 to 10, that end an utterance whose sentence is complete.
        nbest: how many sentences to list as alternatives, up to 1,000.
        confidence: False saves the cost of confidences where nothing is to be rejected.

    Attributes:
        bank: the model.

    Raises:
        ModelError: if the model is missing or damaged, or needs a plugin that is.
        GrammarError: if the grammar cannot be compiled, or has words that the model lacks.
        PluginError: if a plugin is missing or misconfigured.
    """

    def __init__(
        self,
        model: Bank | StrPath | None = None,
        *,
        compensation: Method | Sequence[Method] | None = None,
        topology: Topology | str = defaults.TOPOLOGY,
        grammar: Network | StrPath | None = None,
        lexicon: StrPath | Mapping[str, str] | None = None,
        words: int | tuple[int, int] | None = None,
        noise: Recording | Sequence[Recording] | None = None,
        oracle: bool = False,
        reject: float = defaults.REJECT,
        pause: float = defaults.PAUSE_SECONDS,
        nbest: int = 1,
        confidence: bool = True,
    ) -> None:
        if (
            not 0 <= reject <= 1
            or not 1 <= nbest <= MAX_NBEST
            or not PAUSE_RANGE[0] <= pause <= PAUSE_RANGE[1]
        ):
            raise ValueError(
                f"reject must be from 0 to 1, nbest from 1 to {MAX_NBEST}, and pause from 0.1 to 10"
            )
        advice = ""
        if model is None:
            model = defaults.MODEL_TO_COMPENSATE if compensation else defaults.MODEL
            advice = f". With a compensation, the default model is {model}" if compensation else ""
        self.bank = _with_lexicon(model if isinstance(model, Bank) else Bank.load(model), lexicon)
        self._topology, self._oracle = topology, oracle
        is_free, judge = grammar is None and words is None, self.bank.settings.judge
        reject = reject if judge and judge.rejects else 0.0
        self._options = Options("words" if is_free else "sentence", reject, confidence, nbest, pause)
        with_contrasts = not is_free and (confidence or reject > 0)
        try:
            self._search = self._search_for(
                self._network(grammar, words), with_filler=reject > 0, with_contrasts=with_contrasts
            )
        except GrammarError as error:
            file = os.fspath(grammar).partition("#")[0] if isinstance(grammar, str | os.PathLike) else ""
            is_unnamed = file not in str(error)
            raise GrammarError((f"{grammar}: " if is_unnamed else "") + f"{error}{advice}") from None
        chain = self.bank.settings.compensation if compensation is None else compensation
        steps = list(chain) if isinstance(chain, Sequence) and not isinstance(chain, str) else [chain]
        try:
            self._pipeline = Pipeline(self.bank, steps, load_noise(noise, self.bank.analysis))
        except PluginError as error:
            if compensation is None and isinstance(model, str | os.PathLike):
                raise ModelError(f"{model} needs a compensation that cannot be used here: {error}") from None
            raise
        if self._pipeline.noise and not steps:
            logging.getLogger("pynoise").warning(
                "the noise recording is not used: it serves only a compensation, and none is in use"
            )
        self._first_passes: dict[bool, tuple[FirstPass, Search]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_first_passes": {}}

    def recognize(self, audio: Audio, sample_rate: int | None = None, *, jobs: int | None = None) -> Result:
        """Decode a path, a file object, an `Utterance`, or an array or raw 16-bit bytes at `sample_rate` Hz.

        A grammar or a length spans the whole audio, which may then last 600 s. Times count from the start of
        the file or array. A long recording is shared among `jobs` threads, by default one a core.

        Raises:
            AudioError: if the audio cannot be read, is too long, or has a lower rate than the model takes.
        """
        return self._finish(audio, self._begin(audio, sample_rate, jobs))

    def split(self, audio: Audio, sample_rate: int | None = None, *, jobs: int | None = None) -> list[Result]:
        """A result for each utterance of a recording of any length, rejected ones too.

        The grammar or length applies to each. The arguments and errors are those of `recognize`.
        """
        with self._open(audio, sample_rate) as reader:
            return [_in_recording(result, audio) for result in self._pieces(reader, audio, jobs, spot=False)]

    def spot(self, audio: Audio, sample_rate: int | None = None, *, jobs: int | None = None) -> list[Result]:
        """A result for each sentence of the grammar inside other speech, in audio of any length.

        The arguments and errors are those of `recognize`.
        """
        with self._open(audio, sample_rate) as reader:
            return [_in_recording(result, audio) for result in self._pieces(reader, audio, jobs, spot=True)]

    @overload
    def recognize_many(
        self,
        inputs: Iterable[Audio],
        sample_rate: int | None = ...,
        *,
        jobs: int | None = ...,
        executor: Executor | None = ...,
    ) -> Iterator[Result]: ...

    @overload
    def recognize_many(
        self,
        inputs: Iterable[Audio],
        sample_rate: int | None = ...,
        *,
        jobs: int | None = ...,
        executor: Executor | None = ...,
        errors: Literal["return"],
    ) -> Iterator[Result | AudioError]: ...

    def recognize_many(
        self,
        inputs: Iterable[Audio],
        sample_rate: int | None = None,
        *,
        jobs: int | None = None,
        executor: Executor | None = None,
        errors: Literal["raise", "return"] = "raise",
    ) -> Iterator[Result | AudioError]:
        """Decode lazily and in order, on `executor`, or on `jobs` threads, or else on all cores.

        Audio that cannot be read raises `AudioError` in its turn, or with `errors="return"` yields it.
        """
        if isinstance(inputs, str | os.PathLike):
            raise TypeError("inputs must be a list of files; for a manifest, pass pynoise.read_corpus(path)")
        if errors not in ("raise", "return"):
            raise ValueError(f"errors must be 'raise' or 'return', not {errors!r}")
        work = recognizing(self, sample_rate, jobs=1)
        if jobs == 1 and executor is None and isinstance(inputs, Iterator):
            # Its next input may wait for this result, so it is not read ahead.
            outcomes: Iterator[Result | AudioError] = (work([audio])[0] for audio in inputs)
        else:
            outcomes = map_audio(work, inputs, None if jobs is None else job_count(jobs), executor)
        return raising(outcomes) if errors == "raise" else outcomes

    def session(self, sample_rate: int, *, partial: bool = True, spot: bool = False) -> Session:
        """Start a live stream at `sample_rate` Hz, whose chunks the caller pushes.

        Each utterance gives one result with `final` set, soon after its end, and a grammar applies to each
        in turn. A rejected one has no words. With `partial`, the words so far come before that, not yet
        judged; each partial result replaces the last. With `spot`, results are those of `spot`.

        Raises:
            AudioError: if the rate is lower than the model takes.
        """
        check_bandwidth(sample_rate, self.bank.analysis.sample_rates[0], "the stream")
        return self._session(sample_rate, Source(), spot=spot, live=True, partial=partial)

    def stream(
        self, chunks: Iterable[Samples], sample_rate: int, *, partial: bool = True, spot: bool = False
    ) -> Iterator[Result]:
        """The results of a `session` that is fed `chunks` of any size, and then finished."""
        return _fed(self.session(sample_rate, partial=partial, spot=spot), chunks)

    def align(self, audio: Audio, text: str, sample_rate: int | None = None) -> Result:
        """The times of the words of `text`. Where it does not match the audio, `rejections` says so.

        Raises:
            AudioError: as `recognize` does, and if the words cannot fit.
            GrammarError: if the model lacks some of them.
        """
        said = split_words(text)
        transcript = spelt_out(Network.sequence(said), self.bank.lexicon.knows)
        search = self._search_for(transcript, with_filler=True, with_contrasts=True)
        with self._open(audio, sample_rate) as reader:
            analysed = self._analysed(reader, self._source(reader, audio)._replace(name=None))
        options = self._options._replace(task="transcript", nbest=1)
        result = self._pipeline.recognize(analysed, search, options)
        if said and not result.words:
            raise AudioError(f"the sound is too short for its {len(said)} words; check the transcript")
        return _in_recording(result, audio)

    def _network(self, grammar: Network | StrPath | None, words: int | tuple[int, int] | None) -> Network:
        if grammar is None:
            # Saying nothing costs as much as one word, so the penalty only weighs against extra words.
            network = Network.loop(self.bank.vocabulary, -self.bank.settings.word_penalty)
        else:
            network = grammar if isinstance(grammar, Network) else read_grammar(grammar)
            network = spelt_out(network, self.bank.lexicon.knows)
        if words is None:
            return network
        return network.with_length(*(words if isinstance(words, Iterable) else (words, words)))

    def _search_for(
        self, grammar: Network, *, with_filler: bool = False, with_contrasts: bool = False
    ) -> Search:
        filler_cost = self.bank.filler_cost if with_filler else None
        return Search(self.bank, grammar, self._topology, filler_cost, with_contrasts)

    def _open(self, audio: Audio, sample_rate: int | None) -> AudioReader:
        return audio.open() if isinstance(audio, Utterance) else open_audio(audio, sample_rate)

    def _source(self, reader: AudioReader, audio: Audio) -> Source:
        if not isinstance(audio, Utterance):
            return Source(reader.name)
        return Source(reader.name, audio.speaker, Condition.of(audio) if self._oracle else None)

    def _begin(self, audio: Audio, sample_rate: int | None, jobs: int | None) -> Analysed | Result:
        """As far as the front end. A long recording is decoded at once, as a stream."""
        with self._open(audio, sample_rate) as reader:
            if self._options.task == "words" and reader.duration > _STREAM_ABOVE_SECONDS:
                pieces = self._pieces(reader, audio, jobs, spot=False)
                return Result.joined(pieces, reader.duration, self._options.nbest)
            return self._analysed(reader, self._source(reader, audio))

    def _finish(self, audio: Audio, begun: Analysed | Result) -> Result:
        if isinstance(begun, Analysed):
            begun = self._pipeline.recognize(begun, self._search, self._options)
        return _in_recording(begun, audio)

    def _analysed(self, reader: AudioReader, source: Source) -> Analysed:
        check_bandwidth(reader.sample_rate, self.bank.analysis.sample_rates[0], reader.name)
        if reader.duration > MAX_UNBROKEN_SECONDS:
            raise AudioError(
                f"{reader.name}: a grammar, length or transcript may span at most {MAX_UNBROKEN_SECONDS} s, "
                f"not {reader.duration:.0f} s; apply the grammar to each utterance with --split or --spot, "
                "or divide the audio"
            )
        models = self._pipeline.models_for(reader.sample_rate)
        samples = resample(reader.read(), reader.sample_rate, models[0].analysis.sample_rate)
        return analyse(samples, models, source)

    def _pieces(self, reader: AudioReader, audio: Audio, jobs: int | None, *, spot: bool) -> list[Result]:
        check_bandwidth(reader.sample_rate, self.bank.analysis.sample_rates[0], reader.name)
        analysis = self._pipeline.models_for(reader.sample_rate)[0].analysis
        source, rate = self._source(reader, audio)._replace(name=None), analysis.sample_rate
        session_at = functools.partial(self._session, rate, source, spot=spot, live=False, partial=False)
        chunks, jobs = _converted(reader, rate), job_count(jobs)
        second = round(1 / analysis.frame_seconds) * analysis.frame_samples  # whole frames
        if jobs == 1 or reader.duration <= _STREAM_ABOVE_SECONDS:
            pieces = list(_fed(session_at(), in_blocks(chunks, second)))
        else:
            pieces = list(side_by_side(session_at, chunks, second, reader.duration, jobs))
        reject = self._options.reject
        is_judged = self._options.task == "words" and not spot and reject
        return without_overheard(pieces, reject) if is_judged else pieces

    def _session(
        self, rate: int, source: Source, start: int = 0, *, spot: bool, live: bool, partial: bool
    ) -> Session:
        if spot not in self._first_passes:
            free = (
                self._search if self._options.task == "words" else self._search_for(self._network(None, None))
            )
            self._first_passes[spot] = FirstPass(self._search, self._options, spot=spot), free
        first_pass, free = self._first_passes[spot]
        frames: Frames
        if self.bank.analysis.can_stream:
            models = self._pipeline.models_for(rate)
            frames = StreamedFrames(models, first_pass, models[0].analysis.stream())
        else:
            frames = BlockFrames(self._pipeline, free, first_pass, source, live)
        options = self._options._replace(task="spotted") if spot else self._options
        parts = self._pipeline, self._search, first_pass, frames
        origin = start * frames.count(1.0)
        return Session(*parts, options, source, rate, live=live, partial=partial, origin=origin)


def recognizing(recognizer: Recognizer, sample_rate: int | None, jobs: int) -> Work[Result]:
    """`recognize`, as the work of a batch."""
    begin = functools.partial(recognizer._begin, sample_rate=sample_rate, jobs=jobs)
    return functools.partial(in_two_steps, begin, recognizer._finish)


def _with_lexicon(bank: Bank, lexicon: StrPath | Mapping[str, str] | None) -> Bank:
    if lexicon is None:
        return bank
    if isinstance(lexicon, Mapping):
        entries = {" ".join(split_words(word)): [tuple(way.split())] for word, way in lexicon.items()}
    else:
        entries = read_lexicon(lexicon, bank.lexicon.dictionary)
    try:
        wider = bank.lexicon.with_entries(entries)
    except GrammarError as error:
        raise GrammarError(f"{'lexicon' if isinstance(lexicon, Mapping) else lexicon}: {error}") from None
    return bank.with_models(replace(model, lexicon=wider) for model in bank.models)


def _in_recording(result: Result, audio: Audio) -> Result:
    return result.shifted(audio.start) if isinstance(audio, Utterance) and audio.start else result


def _fed(session: Session, chunks: Iterable[Samples]) -> Iterator[Result]:
    for chunk in chunks:
        yield from session.feed(chunk)
    yield from session.finish()


def _converted(reader: AudioReader, sample_rate: int) -> Iterator[Floats]:
    converter = StreamConverter(reader.sample_rate, sample_rate)
    yield from map(converter.feed, reader.blocks(_READ_SECONDS))
    yield converter.finish()
