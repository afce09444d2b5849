"""The sentences of a path, and what the rule of belief sees of their words."""

from collections.abc import Sequence

from pynoise import core
from pynoise.confidence import features
from pynoise.core.arrays import Floats
from pynoise.model import SILENCE
from pynoise.recognition.options import Options
from pynoise.recognition.search import Decoding, is_word

Span = tuple[int, int]
"""A word's first frame, and the frame after its last."""


def word_features(
    found: Decoding, free: core.Path, sentences: Sequence[Sequence[Span]], options: Options, *, voiced: bool
) -> Floats:
    """Each word's `features.NAMES`. `free` is `Search.free_path`."""
    scene, lexicon, paths = found.scene, found.scene.models[0].lexicon, (found.path, free)
    background = lexicon.states_of(SILENCE), lexicon.filler_states
    analysis, meter = scene.analysis, features.voicing_meter(scene.sample_rate) if voiced else None
    sound = scene.samples, scene.sample_rate, analysis.lead_seconds, analysis.frame_seconds, meter
    # Speech beside a sentence counts against it only where the sentence should be all that is said.
    pause = _pause_frames(found, options) if options.task in ("words", "sentence") else 0
    traits = {(start, end): lexicon.traits(str(arc.word)) for arc, start, end in found.steps if is_word(arc)}
    words = [[(*span, *traits[span]) for span in sentence] for sentence in sentences]
    around = pause, *options.surroundings
    return core.word_features(found.scores, found.scorer.columns, paths, background, sound, words, around)


def sentences_of(found: Decoding, spans: Sequence[Span], options: Options) -> list[list[Span]]:
    """Without a grammar, each pause starts a new sentence. A transcript's words are judged the same way."""
    if options.task in ("sentence", "spotted"):
        return [list(spans)] if spans else []
    sentences: list[list[Span]] = []
    pause = _pause_frames(found, options)
    for span in spans:
        if not sentences or span[0] - sentences[-1][-1][1] >= pause:
            sentences.append([])
        sentences[-1].append(span)
    return sentences


def without_strays(sentences: Sequence[Sequence[Span]], strays: Sequence[bool]) -> list[list[Span]]:
    """`strays` has a flag for each of their words in turn."""
    flags = iter(strays)
    return [rest for own in sentences if (rest := [span for span in own if not next(flags)])]


def _pause_frames(found: Decoding, options: Options) -> int:
    return max(1, round(options.pause / found.scene.analysis.frame_seconds))
