"""From the best path to a result: its words, how far they are believed, and why not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pynoise import core
from pynoise.confidence import Belief, features
from pynoise.confidence.belief import reason
from pynoise.core.arrays import Floats
from pynoise.grammar import tags_and_slots
from pynoise.model import FILLER, SILENCE
from pynoise.recognition.options import Options
from pynoise.recognition.search import Decoding, Search, is_word
from pynoise.results import Alternative, Rejection, Result, Word
from pynoise.results.result import Status

Span = tuple[int, int]

# Speech that no word covers is reported if it lasts this long. Less may be a breath or a cough.
_LEAST_OTHER_SPEECH_SECONDS = 0.4


def conclude(search: Search, found: Decoding, options: Options) -> Result:
    """The result of the final pass, with times that count within its scene."""
    judge = search.bank.settings.judge
    if not (judge and judge.rejects):
        options = options._replace(reject=0.0)
    spans = [(start, end) for arc, start, end in found.steps if is_word(arc)]
    if judge and (options.confidence or options.reject):
        words, belief, rejections = _believed(judge, search, found, spans, options)
    else:
        words, belief, rejections = found.words(), float(bool(spans)), []
    status: Status = "recognized" if words else "rejected" if rejections else "no-speech"
    result = Result(
        tuple(words), found.path.score, in_vocabulary=belief, status=status, rejections=tuple(rejections)
    )
    if spans and not words:
        return result
    if any(arc.tag is not None for arc, _, _ in found.steps):
        arcs = (arc if is_word(arc) else arc._replace(word=None) for arc, _, _ in found.steps)
        tags, slots = tags_and_slots(arcs)
        result = replace(result, tags=tags, slots=slots)
    return (
        replace(result, alternatives=_alternatives(search, found, options.nbest))
        if options.nbest > 1
        else result
    )


def word_features(
    found: Decoding,
    free: core.Path,
    sentences: Sequence[Sequence[Span]],
    options: Options,
    *,
    voiced: bool = False,
) -> Floats:
    """Each word's `features.NAMES` and, if `voiced`, its `VOICING`. `free` is `Search.free_path`."""
    scene, lexicon, paths = found.scene, found.scene.models[0].lexicon, (found.path, free)
    background = lexicon.states_of(SILENCE), lexicon.states_of(FILLER) if FILLER in lexicon.numbers else ()
    # Speech beside a sentence counts against it only where the sentence should be all that is said.
    pause = _pause_frames(found, options) if options.task in ("words", "sentence") else 0
    fits = core.word_features(found.scores, found.scorer.columns, paths, background, sentences, pause)
    rows, first = np.empty((len(fits), len(features.NAMES)), np.float32), 0
    rows[:, : fits.shape[1]] = fits
    for sentence in sentences:
        start, end = found.seconds(sentence[0][0]), found.seconds(sentence[-1][1])
        own = slice(first, first := first + len(sentence))
        snrs = features.snrs(scene.samples, scene.sample_rate, start, end)
        rows[own, fits.shape[1] :] = *snrs, *options.speech_around
    if not (voiced and sentences):
        return rows
    times = ([(found.seconds(start), found.seconds(end)) for start, end in words] for words in sentences)
    voices = [features.voices(scene.samples, scene.sample_rate, words) for words in times]
    return np.hstack([rows, np.concatenate(voices)])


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


def _believed(
    rule: Belief, search: Search, found: Decoding, spans: Sequence[Span], options: Options
) -> tuple[list[Word], float, list[Rejection]]:
    free = found.path if options.task == "words" else search.free_path(found)
    if options.reject and options.task != "transcript" and _is_silent(search, free):
        return [], 0.0, []  # any words were forced on a pause by the grammar
    sentences = sentences_of(found, spans, options)
    rows = word_features(found, free, sentences, options, voiced=rule.word.inputs > len(features.NAMES))
    probabilities = rule.of_words(rows)
    heard = found.words(probabilities)
    if options.task == "transcript":
        return heard, 1.0, _mismatches(found, heard, options)
    kept, beliefs, rejections, first = [], [0.0], [], 0
    for sentence in sentences:
        own = slice(first, first := first + len(sentence))
        beliefs.append(rule.of_sentence(probabilities[own], spotted=options.task == "spotted"))
        if beliefs[-1] >= options.reject:
            kept += heard[own]
        else:
            weakest = min(range(own.start, own.stop), key=probabilities.__getitem__)
            rejections.append(_rejection(heard[own], reason(heard[weakest].text, rows[weakest])))
    why = "no sentence that is allowed fits this speech"
    if kept and options.task == "sentence":
        why = "this speech lies outside the sentence; to hear several in one recording, use --split"
    rejections += _other_speech(found, why)
    return kept, max(beliefs), sorted(rejections)


def _mismatches(found: Decoding, words: Sequence[Word], options: Options) -> list[Rejection]:
    """The runs of a transcript's words that are not believed, and the speech that it lacks."""
    runs: list[list[Word]] = [[]]
    for word in words:
        if (word.confidence or 0.0) < options.reject / 2:
            runs[-1].append(word)
        elif runs[-1]:
            runs.append([])
    unsaid = [
        _rejection(run, "the audio does not match these words of the transcript") for run in runs if run
    ]
    return sorted(unsaid + _other_speech(found, "the transcript does not match this speech"))


def _other_speech(found: Decoding, why: str) -> list[Rejection]:
    """The stretches between words in which the path left much to the filler."""
    stretches: list[list[Span]] = [[]]
    for arc, start, end in found.steps:
        if is_word(arc):
            stretches.append([])
        elif arc.word == FILLER:
            stretches[-1].append((start, end))
    least = _LEAST_OTHER_SPEECH_SECONDS / found.scene.analysis.frame_seconds
    return [
        Rejection(found.seconds(spans[0][0]), found.seconds(spans[-1][1]), "", why)
        for spans in stretches
        if sum(end - start for start, end in spans) >= least
    ]


def _is_silent(search: Search, path: core.Path) -> bool:
    silence, states = search.bank.lexicon.states_of(SILENCE), path.states
    return bool(silence.start <= states.min() and states.max() < silence.stop)


def _rejection(words: Sequence[Word], why: str) -> Rejection:
    return Rejection(words[0].start, words[-1].end, " ".join(word.text for word in words), why)


def _pause_frames(found: Decoding, options: Options) -> int:
    return max(1, round(options.pause / found.scene.analysis.frame_seconds))


def _alternatives(search: Search, found: Decoding, count: int) -> tuple[Alternative, ...]:
    numbers = search.bank.lexicon.numbers
    is_background = any(arc.word == FILLER and not is_word(arc) for arc in found.network.arcs)
    ignored = [numbers[SILENCE], *([numbers[FILLER]] if is_background else [])]
    paths = found.graph.alternatives(found.scores, count, beam=found.beam, ignored=ignored)
    return tuple(
        Alternative(" ".join(word.text for word in replace(found, path=path).words()), path.score)
        for path in paths
    )
