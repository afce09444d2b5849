"""Where the speech lies in each recording."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pynoise import core
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.core.arrays import Indices
from pynoise.corpus import Utterance
from pynoise.errors import CorpusError
from pynoise.model import FILLER, SILENCE, Analysis, Model
from pynoise.training.flaws import SILENT, block_powers

# Each take gets this much faint noise on both sides: the encoder can miss a word that starts at once.
_ROOM_FRAMES = 10
_ROOM_DB = 45  # below the speech
_LONGEST_GAP_SECONDS = 0.3  # within a word
_LOUD_DB, _ABOVE_NOISE_DB = 25, 12  # the first is below the loudest frame
_FRAMES_A_WORD = 3
_SILENT_DB = 25  # below the corpus's speech
_SILENT_DBFS = -80
_SPEECH_SHARE = 0.3  # of the power above the noise; foreign words had half or more, and tones under a tenth


class NotSpeechError(CorpusError):
    """Some words are sounds that the encoder has learned to ignore."""

    def __init__(self, words: Sequence[str]) -> None:
        super().__init__(f"these do not sound like speech: {', '.join(words)}")


@dataclass(frozen=True, eq=False)
class Take:
    """A recording, and where its words are."""

    recorded: Example
    padded: Example
    """With room around it. Its samples are a whole number of frames."""
    speech: Indices
    """The frames of `padded` that hold the words."""
    is_speech: bool
    """Whether the encoder takes most of its sound for speech."""

    @property
    def words(self) -> tuple[str, ...]:
        """Its transcript."""
        return self.recorded.words


def find_speech(corpus: TrainingSet, model: Model) -> tuple[list[Take], dict[Utterance, str]]:
    """The takes that can be used, and the others, each with its flaw.

    Raises:
        NotSpeechError: if most takes of some word that `model` has not recorded hold sound, but no speech.
        CorpusError: if a word is left with no take.
    """
    spoken = corpus.where(lambda example: bool(set(example.words) - {FILLER}))
    quietest = max(_SILENT_DBFS, (spoken.speech_level or 0.0) - _SILENT_DB)
    padded = spoken.derive("listening", lambda e: _with_room(e, corpus.analysis), spoken.examples)
    background = _background(model)
    pairs = list(zip(spoken, padded, strict=True))
    takes = corpus.map("finding the speech", lambda pair: _take(pair, background, model.analysis), pairs)
    usable, left_out, votes = [], {}, dict.fromkeys(sorted(spoken.words - {FILLER}), 0)
    for take in takes:
        if take.recorded.speech_level < (_SILENT_DBFS if take.is_speech else quietest):
            left_out[take.recorded.utterance] = SILENT
            continue
        for word in votes.keys() & take.words:
            votes[word] += 1 if take.is_speech else -1
        if len(take.speech) < _FRAMES_A_WORD * len(take.words):
            left_out[take.recorded.utterance] = "too little speech for its words"
        else:
            usable.append(take)
    if sounds := [word for word, vote in votes.items() if vote < 0 and word not in model.lexicon.words]:
        raise NotSpeechError(sounds)
    return usable, left_out


def check_left_out(corpus: TrainingSet, kept: TrainingSet, left_out: Sequence[Utterance]) -> None:
    """Name the takes that were left out. Raises `CorpusError` if a word of `corpus` has none in `kept`."""
    if lost := sorted(corpus.words - kept.words - {FILLER}):
        raise CorpusError(f"no recording has enough speech to train {', '.join(lost)}; listen to the takes")
    if left_out:
        logging.getLogger("pynoise").warning(
            "left out %d of %d utterances, with too little speech for their transcripts: %s",
            len(left_out),
            len(corpus),
            ", ".join(utterance.id for utterance in left_out),
        )


def _background(model: Model) -> core.Mixtures:
    """Silence and the filler. Silence loses any bonus that it has in a search, which hides short words."""
    both = model.mixtures.select([model.lexicon.states_of(word).start for word in (SILENCE, FILLER)])
    weights, is_silence = both.weights, both.states == 0
    weights = np.where(is_silence, weights / weights[is_silence].sum(), weights)
    return core.Mixtures(both.means, both.variances, weights, both.states)


def _with_room(example: Example, analysis: Analysis) -> Example:
    size, samples = analysis.frame_samples, example.samples
    room = _ROOM_FRAMES * size
    level = 10 ** (min(example.noise_level, example.speech_level - _ROOM_DB) / 20)
    length = 2 * room + -(-len(samples) // size) * size
    padded = np.random.default_rng(0).standard_normal(length, np.float32) * np.float32(level)
    padded[room : room + len(samples)] = samples - samples.mean() if len(samples) else samples
    return example.with_samples(padded, analysis)


def _take(pair: tuple[Example, Example], background: core.Mixtures, analysis: Analysis) -> Take:
    recorded, padded = pair
    silence, filler = core.score([background], padded.features).T
    powers = block_powers(padded.samples, analysis.frame_samples)[: padded.frames]
    is_speech, noise = filler > silence, 10 ** (recorded.noise_level / 10)
    # The encoder can miss a short syllable, above all in another language, so loud frames count too.
    is_loud = powers > max(powers.max() / 10 ** (_LOUD_DB / 10), noise * 10 ** (_ABOVE_NOISE_DB / 10))
    frames = np.flatnonzero(is_speech | is_loud)
    runs = np.split(
        frames, np.flatnonzero(np.diff(frames) > _LONGEST_GAP_SECONDS / analysis.frame_seconds) + 1
    )
    # At most one run for each word. Any others are coughs, clicks or other people.
    runs = sorted(
        (run for run in runs if is_speech[run].any()),
        key=lambda run: -np.sqrt(powers[run][is_speech[run]]).sum(),
    )
    runs = runs if FILLER in recorded.words else runs[: len(recorded.words)]
    speech = np.sort(np.concatenate([frames[:0], *runs]))
    if len(recorded.words) == 1 and len(speech):
        speech = np.arange(speech[0], speech[-1] + 1)  # a lone word's gaps are its own
    # A take that is one steady sound has nothing above its noise, and then every frame counts.
    sound = np.maximum(powers - 2 * noise, 1e-3 * powers)
    return Take(recorded, padded, speech, bool(sound[is_speech].sum() > _SPEECH_SHARE * sound.sum()))
