"""From the best path to a result: its words, how far they are believed, and why not."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

from pynoise import core
from pynoise.confidence import Belief, overheard
from pynoise.confidence.belief import Contrast, reason
from pynoise.core.arrays import Floats
from pynoise.grammar import tags_and_slots
from pynoise.model import FILLER, SILENCE
from pynoise.recognition.contrasts import leading_contrasts
from pynoise.recognition.options import Options
from pynoise.recognition.search import Decoding, Search, is_word
from pynoise.recognition.sentences import Span, sentences_of, without_strays, word_features
from pynoise.results import Alternative, Rejection, Result, Word
from pynoise.results.result import Status

# Speech that no word covers is reported if it lasts this long. Less may be a breath or a cough.
_LEAST_OTHER_SPEECH_SECONDS = 0.4
_STRAY = "it seems to come from the background"


class _Verdict(NamedTuple):
    words: Sequence[Word] = ()
    belief: float = 0.0
    rejections: Sequence[Rejection] = ()
    level: float | None = None


def conclude(search: Search, found: Decoding, options: Options) -> Result:
    """The result of the final pass, with times that count within its scene."""
    judge = search.bank.settings.judge
    spans = [(start, end) for arc, start, end in found.steps if is_word(arc)]
    if judge and (options.confidence or options.reject):
        words, belief, rejections, level = _believed(judge, search, found, spans, options)
    else:
        words, belief, rejections, level = _Verdict(found.words(), float(bool(spans)))
    status: Status = "recognized" if words else "rejected" if rejections else "no-speech"
    result = Result(
        tuple(words),
        found.path.score,
        in_vocabulary=belief,
        status=status,
        rejections=tuple(rejections),
        level=level,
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


def without_overheard(pieces: Sequence[Result], reject: float) -> list[Result]:
    """The results for a long recording, judged side by side as the sentences of a short one are."""
    believed = [
        _Verdict(piece.words, piece.in_vocabulary, (), piece.level) for piece in pieces if piece.words
    ]
    verdicts = iter(_among(believed, reject))

    def judged(piece: Result) -> Result:
        words, belief, more, level = next(verdicts)
        piece = replace(
            piece, in_vocabulary=belief, level=level, rejections=tuple(sorted([*piece.rejections, *more]))
        )
        return piece if words else replace(piece, words=(), alternatives=(), status="rejected")

    return [judged(piece) if piece.words else piece for piece in pieces]


def _believed(
    rule: Belief, search: Search, found: Decoding, spans: Sequence[Span], options: Options
) -> _Verdict:
    free = found.path if options.task == "words" else search.free_path(found)
    if options.reject and options.task in ("sentence", "spotted") and _is_silent(search, free):
        return _Verdict()  # any words were forced on a pause by the grammar
    recorded = {(start, end) for arc, start, end in found.steps if arc.word in search.bank.lexicon.numbers}

    def weighed(sentences: Sequence[Sequence[Span]]) -> tuple[Floats, list[float]]:
        rows = word_features(found, free, sentences, options, voiced=rule.uses_voicing)
        return rows, rule.of_words(rows, [span in recorded for span in chain.from_iterable(sentences)])

    sentences, rejections = sentences_of(found, spans, options), []
    rows, said = weighed(sentences)
    if options.reject and options.task == "words" and any(strays := rule.strays(rows, said, options.reject)):
        runs = groupby(zip(found.words(), strays, strict=True), key=itemgetter(1))
        rejections = [_rejection([word for word, _ in run], _STRAY) for are_strays, run in runs if are_strays]
        # The rest are judged again, with the strays as other speech around them.
        sentences = without_strays(sentences, strays)
        rows, said = weighed(sentences)
    contrasts: list[Contrast | None] = [None] * len(said)
    for place, contrast in leading_contrasts(search, found).items():
        said[place], contrasts[place] = said[place] * contrast.factor, contrast
    heard = found.words(dict(zip(chain.from_iterable(sentences), said, strict=True)))
    if options.task == "transcript":
        return _Verdict(heard, 1.0, _mismatches(found, heard, options))
    verdicts, first = [], 0
    for sentence in sentences:
        own = slice(first, first := first + len(sentence))
        verdicts.append(_judged(rule, found, heard[own], rows[own], contrasts[own], options))
    if options.reject and len(believed := [verdict for verdict in verdicts if verdict.words]) > 1:
        verdicts = [
            *_among(believed, options.reject),
            *(verdict for verdict in verdicts if not verdict.words),
        ]
    kept = [word for verdict in verdicts for word in verdict.words]
    why = "no sentence that is allowed fits this speech"
    if kept and options.task == "sentence":
        why = "this speech lies outside the sentence; to hear several, pause between them and use --split"
    rejections += [*_other_speech(found, why), *(each for verdict in verdicts for each in verdict.rejections)]
    belief = max((verdict.belief for verdict in verdicts), default=0.0)
    level = max((verdict.level for verdict in verdicts if verdict.level is not None), default=None)
    return _Verdict(kept, belief, sorted(rejections), level)


def _judged(
    rule: Belief,
    found: Decoding,
    words: Sequence[Word],
    rows: Floats,
    contrasts: Sequence[Contrast | None],
    options: Options,
) -> _Verdict:
    """One sentence, on its own."""
    confidences = [word.confidence or 0.0 for word in words]
    belief = rule.of_sentence(confidences, spotted=options.task == "spotted")
    if belief < options.reject:
        weakest = confidences.index(min(confidences))
        why = reason(words[weakest].text, rows[weakest], contrasts[weakest])
        return _Verdict((), belief, [_rejection(words, why)])
    samples, rate = found.scene.samples, found.scene.sample_rate
    own = samples[round(words[0].start * rate) : round(words[-1].end * rate)]
    return _Verdict(words, belief, (), found.scene.analysis.levels(own)[0])


def _among(believed: Sequence[_Verdict], reject: float) -> list[_Verdict]:
    """Sentences that were believed on their own, judged beside each other."""
    sentences = [
        overheard.Sentence(words[0].start, words[-1].end, level or 0.0, belief)
        for words, belief, _, level in believed
    ]
    return [
        verdict._replace(belief=belief)
        if belief >= reject
        else _Verdict((), belief, [_rejection(verdict.words, overheard.REASON)])
        for verdict, belief in zip(believed, overheard.beliefs_among(sentences), strict=True)
    ]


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


def _alternatives(search: Search, found: Decoding, count: int) -> tuple[Alternative, ...]:
    numbers = search.bank.lexicon.numbers
    is_background = any(arc.word == FILLER and not is_word(arc) for arc in found.network.arcs)
    ignored = [numbers[SILENCE], *([numbers[FILLER]] if is_background else [])]
    paths = found.graph.alternatives(found.scores, count, beam=found.beam, ignored=ignored)
    return tuple(
        Alternative(" ".join(word.text for word in replace(found, path=path).words()), path.score)
        for path in paths
    )
