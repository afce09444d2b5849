"""The recogniser that users hold."""

import copy
import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Literal, overload

from pynoise import defaults
from pynoise.audio import File, Samples, check_bandwidth, open_audio, resample
from pynoise.contracts import Compensation, Preparable, Topology
from pynoise.core.arrays import Floats
from pynoise.corpus import Utterance
from pynoise.errors import AudioError, GrammarError, ModelError, PluginError
from pynoise.files import StrPath
from pynoise.files.text import split_words
from pynoise.grammar import read_grammar
from pynoise.grammar.network import Network
from pynoise.model import Bank, Condition
from pynoise.parallel.jobs import job_count
from pynoise.recognition.batch import map_audio, raising
from pynoise.recognition.noise import Recording, load_noise
from pynoise.recognition.pipeline import Pipeline, Wishes
from pynoise.recognition.search import Search
from pynoise.recognition.stream import BLOCK_SECONDS, Cutter, even_blocks
from pynoise.results import Result

BUNDLED_MODEL = Path(__file__).parent.parent / "data" / "digits.model"
SAMPLE = BUNDLED_MODEL.with_name("sample.wav")

MAX_NBEST = 1000
MAX_UNBROKEN_SECONDS = 600
"""The limit on audio that a grammar, a length or a transcript spans, and that is therefore not cut."""

_CUT_ABOVE_SECONDS = 20
# How often a pause is looked for. In a file, nobody is waiting for the result.
_LIVE_LOOK_SECONDS = 0.3
_FILE_LOOK_SECONDS = 1.0

Audio = File | Samples | Utterance
Method = Compensation | Preparable | str


class Recognizer:
    """Turns audio into words. It keeps nothing between calls, so threads can share one.

    `compensation` is a spec or plugin, or a list of them to chain; None is the model's own. `words` is
    how many are said, or a range. `noise` is a file or `(samples, rate)`, or a list of them. `oracle`
    passes each `Utterance`'s true condition to the compensations. An utterance less likely than
    `reject` to be in the vocabulary gives no words; 0 turns that off. `confidence=False` saves its cost.
    """

    def __init__(
        self,
        model: Bank | StrPath | None = None,
        *,
        compensation: Method | Sequence[Method] | None = None,
        topology: Topology | str = defaults.TOPOLOGY,
        grammar: Network | StrPath | None = None,
        words: int | tuple[int, int] | None = None,
        noise: Recording | Sequence[Recording] | None = None,
        oracle: bool = False,
        reject: float = defaults.REJECT,
        nbest: int = 1,
        confidence: bool = True,
    ) -> None:
        if not 0 <= reject <= 1 or not 1 <= nbest <= MAX_NBEST:
            raise ValueError(f"reject must be from 0 to 1, and nbest from 1 to {MAX_NBEST}")
        self.bank = model if isinstance(model, Bank) else Bank.load(BUNDLED_MODEL if model is None else model)
        self._topology, self._oracle = topology, oracle
        self._is_free = grammar is None and words is None
        self._wishes = Wishes(reject, drop=self._is_free, confidence=confidence, nbest=nbest, warn=True)
        # Saying nothing costs as much as one word, so the penalty only weighs against extra words.
        free = Network.loop(self.bank.vocabulary, -self.bank.settings.word_penalty)
        self._free = search = Search(self.bank, free, topology)
        if not self._is_free:
            network = (
                free
                if grammar is None
                else grammar
                if isinstance(grammar, Network)
                else read_grammar(grammar)
            )
            if words is not None:
                network = network.with_length(*(words if isinstance(words, Iterable) else (words, words)))
            try:
                search = Search(self.bank, network, topology)
            except GrammarError as error:
                raise GrammarError(
                    f"{grammar}: {error}" if isinstance(grammar, str | os.PathLike) else str(error)
                ) from None
        chain = self.bank.settings.compensation if compensation is None else compensation
        steps = list(chain) if isinstance(chain, Sequence) and not isinstance(chain, str) else [chain]
        try:
            self._pipeline = Pipeline(self.bank, steps, search, load_noise(noise, self.bank.analysis))
        except PluginError as error:
            if compensation is None and isinstance(model, str | os.PathLike):
                raise ModelError(f"{model} needs a compensation that cannot be used here: {error}") from None
            raise

    def recognize(self, audio: Audio, sample_rate: int | None = None) -> Result:
        """Decode a path, a file object, an utterance, or an array or raw 16-bit bytes at `sample_rate`.

        Long audio is cut at its pauses, unless a grammar or a length spans it. Times count from the
        start of the file or array.
        """
        utterance = audio if isinstance(audio, Utterance) else None
        condition = Condition.of(utterance) if utterance and self._oracle else None
        speaker = utterance.speaker if utterance else None
        with audio.open() if isinstance(audio, Utterance) else open_audio(audio, sample_rate) as reader:
            rate = reader.sample_rate
            if self._must_cut(reader.duration, rate, reader.name):
                result = self._recognize_long(reader.blocks(10), rate, reader.duration, condition, speaker)
            else:
                result = self._recognize_whole(reader.read(), rate, condition, reader.name, speaker)
        return result.shifted(utterance.start) if utterance and utterance.start else result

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

        Audio that cannot be read raises in its turn, or with `errors="return"` yields its error.
        """
        if isinstance(inputs, str | os.PathLike):
            raise TypeError("inputs must be a list of files; for a manifest, pass pynoise.read_corpus(path)")
        if errors not in ("raise", "return"):
            raise ValueError(f"errors must be 'raise' or 'return', not {errors!r}")
        task = functools.partial(self.recognize, sample_rate=sample_rate)
        outcomes = map_audio(task, inputs, None if jobs is None else job_count(jobs), executor)
        return raising(outcomes) if errors == "raise" else outcomes

    def stream(
        self, chunks: Iterable[Samples], sample_rate: int, *, partial: bool = True
    ) -> Iterator[Result]:
        """Decode live audio that comes in chunks of any size.

        Each utterance gives one result with `final` set, soon after its end, and a grammar applies to
        each in turn. Before that come partial results, which ignore the grammar; each replaces the last.
        """
        check_bandwidth(sample_rate, self.bank.sample_rate, "the stream")
        blocks = even_blocks(chunks, sample_rate, self.bank.sample_rate, BLOCK_SECONDS)
        return self._cutter(_LIVE_LOOK_SECONDS, None).results(blocks, partial)

    def align(self, audio: Audio, text: str, sample_rate: int | None = None) -> Result:
        """The times of words that are known to be said. Raises `AudioError` if they cannot fit."""
        said, aligner = split_words(text), copy.copy(self)
        aligner._is_free, aligner._wishes = False, Wishes(confidence=self._wishes.confidence)
        aligner._pipeline = self._pipeline.with_search(
            Search(self.bank, Network.sequence(said), self._topology)
        )
        result = aligner.recognize(audio, sample_rate)
        if said and not result.words:
            raise AudioError(f"the sound is too short for its {len(said)} words; check the transcript")
        return result

    def _must_cut(self, duration: float, rate: int, name: str) -> bool:
        check_bandwidth(rate, self.bank.sample_rate, name)
        if not self._is_free and duration > MAX_UNBROKEN_SECONDS:
            raise AudioError(
                f"{name}: a grammar, length or transcript may span at most {MAX_UNBROKEN_SECONDS} s, "
                f"not {duration:.0f} s; divide the audio, or apply the grammar to each utterance "
                "with `pynoise listen`"
            )
        return self._is_free and duration > _CUT_ABOVE_SECONDS

    def _recognize_whole(
        self, samples: Floats, rate: int, condition: Condition | None, name: str, speaker: str | None = None
    ) -> Result:
        return self._pipeline.recognize(
            resample(samples, rate, self.bank.sample_rate),
            self._wishes,
            condition,
            name=name,
            speaker=speaker,
        )

    def _recognize_long(
        self,
        chunks: Iterable[Floats],
        rate: int,
        duration: float,
        condition: Condition | None,
        speaker: str | None = None,
    ) -> Result:
        blocks = even_blocks(chunks, rate, self.bank.sample_rate, _FILE_LOOK_SECONDS / 2)
        pieces = list(self._cutter(_FILE_LOOK_SECONDS, condition, speaker).results(blocks, partial=False))
        return Result.joined(pieces, duration, self._wishes.nbest)

    def _cutter(self, look_every: float, condition: Condition | None, speaker: str | None = None) -> Cutter:
        return Cutter(
            self._pipeline,
            self._pipeline.with_search(self._free),
            self._wishes,
            condition,
            look_every,
            speaker,
        )
