"""Which phone is said when: first by pynoise's own cepstral phone models, later by the encoder's."""

import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from speech import FRAME, RATE, Speech

import pynoise
from pynoise import SILENCE, Analysis, Arc, Bank, Lexicon, Network, Utterance, core

_VOWELS = "aa ae ah ao aw ay eh er ey ih iy ow oy uh uw"
_CONSONANTS = "b ch d dh f g hh jh k l m n ng p r s sh t th v w y z zh"
PHONES = sorted(f"{_VOWELS} {_CONSONANTS}".split())
PAUSE = len(PHONES)
"""The number of silence among the phones."""
UNKNOWN = -1
"""Stands for the phones of a word that the dictionary lacks."""

Dictionary = Mapping[str, Sequence[Sequence[str]]]
Alignment = NDArray[np.int32]
"""A row for each phone or pause: its number, first frame, frame after the last, and word's place or -1."""

# Many Americans sound the l of "calm" and "almond", and say "melk". The dictionary seldom allows that.
_ACCENTS = (("alm", "aa m", "aa l m"), ("ilk", "ih l k", "eh l k"))
_SEED_UTTERANCES = 1600
_SEED_SECONDS = (1.5, 5.0)
_UNKNOWN_PHONE_WEIGHT = -10.0
_BEAM = 250.0
_ENCODER_SCALE = 2.0  # so that the weight of an unknown phone suits these scores as it does cepstral ones


def read_dictionary(path: Path) -> Dictionary:
    """The CMU dictionary at `path`, with some words of commands that it lacks."""
    files = path, Path(__file__).with_name("additions.dict")
    lines = (line for file in files for line in file.read_text().lower().splitlines())
    entries: dict[str, list[list[str]]] = {}
    for word, *phones in map(str.split, lines):
        entries.setdefault(re.sub(r"\(\d+\)", "", word), []).append(phones)
    for word, ways in entries.items():
        for letters, usual, other in _ACCENTS:
            if letters in word:
                variants = [" ".join(way).replace(usual, other).split() for way in ways]
                ways += [way for way in variants if way not in ways]
    return entries


def first_alignments(speech: Speech, dictionary: Dictionary) -> list[Alignment]:
    """Train each phone as a word of three states, on short utterances, and align everything."""
    shortest, longest = (seconds * RATE for seconds in _SEED_SECONDS)
    short = [
        Utterance(str(n), r.path, " ".join(phone for word in r.words for phone in dictionary[word][0]))
        for n, r in enumerate(speech.recordings)
        if shortest < r.end - r.start < longest and all(word in dictionary for word in r.words)
    ]
    seed = short[:: max(1, len(short) // _SEED_UTTERANCES)]
    bank = pynoise.train(seed, plain=True, states=3, gaussians=8, front_end="mfcc:cmn=true")
    return _align_all(speech, dictionary, bank.lexicon, bank.analysis, bank.models[0].mixtures)


def realign(speech: Speech, dictionary: Dictionary, bank: Bank) -> list[Alignment]:
    """Align with an earlier English model, which copes far better with accents and children.

    Each phone is a word of two states, and each state a mixture of that half of the phone in every context.
    """
    lexicon, mixtures = bank.lexicon, bank.models[0].mixtures
    halves = [
        2 * PHONES.index(context.phone.lower()) + context.position for context in lexicon.phones.contexts
    ]
    gaussians = mixtures.select([*lexicon.phone_states, *lexicon.states_of(SILENCE)])
    owners = np.array([*halves, 2 * PAUSE])[gaussians.states]
    weights = gaussians.weights / np.bincount(owners, gaussians.weights)[owners]
    pooled = core.Mixtures(gaussians.means, gaussians.variances, weights, owners)
    transitions = [(0.5, 0.49, 0.01), (0.5, 0.5, 0)] * len(PHONES) + [(0.9, 0.1, 0)]
    phones = Lexicon([*PHONES, SILENCE], [2] * len(PHONES) + [1], transitions)
    return _align_all(speech, dictionary, phones, bank.analysis, pooled, _ENCODER_SCALE)


def _align_all(
    speech: Speech,
    dictionary: Dictionary,
    phones: Lexicon,
    analysis: Analysis,
    mixtures: core.Mixtures,
    scale: float = 1.0,
) -> list[Alignment]:
    """`phones` has each phone as a word. A recording that its transcript does not fit gets no rows."""
    frames_a_score = round(analysis.frame_seconds * RATE / FRAME)

    def align(number: int) -> Alignment:
        recording = speech.recordings[number]
        network, labels = _transcript(recording.words, dictionary)
        graph = phones.compile(network)
        scored = scale * core.score([mixtures], analysis.extract(speech.samples(number)))
        path = graph.viterbi(scored, beam=_BEAM) or graph.viterbi(scored)
        rows: list[list[int]] = []
        for arc, start, end in path.steps if path else []:
            phone, word = labels[arc]
            if rows and phone in (PAUSE, UNKNOWN) and rows[-1][::3] == [phone, word]:
                rows[-1][2] = end * frames_a_score
            elif end > start:
                rows.append([phone, start * frames_a_score, end * frames_a_score, word])
        if rows:
            rows[-1][2] = (recording.end - recording.start) // FRAME
        return np.array(rows, np.int32).reshape(-1, 4)

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(align, range(len(speech.recordings))))


def save(path: Path, alignments: Sequence[Alignment]) -> None:
    draft = path.with_suffix(".part.npz")
    np.savez(draft, rows=np.concatenate(alignments), counts=[len(rows) for rows in alignments])
    draft.replace(path)


def load(path: Path) -> list[Alignment]:
    with np.load(path) as file:
        return np.split(file["rows"], np.cumsum(file["counts"])[:-1])


def _transcript(words: Sequence[str], dictionary: Dictionary) -> tuple[Network, list[tuple[int, int]]]:
    """Every pronunciation of each word, with optional pauses; and each arc's phone and word."""
    arcs = [Arc(node, node, SILENCE) for node in range(len(words) + 1)]
    labels = [(PAUSE, -1)] * len(arcs)
    free = len(arcs)
    for place, word in enumerate(words):
        if word not in dictionary:
            arcs += [Arc(place, free, None), Arc(free, place + 1, None)]
            arcs += [Arc(free, free, phone, _UNKNOWN_PHONE_WEIGHT) for phone in PHONES]
            labels += [(UNKNOWN, place)] * (2 + len(PHONES))
            free += 1
        for phones in dictionary.get(word, ()):
            nodes = [place, *range(free, free + len(phones) - 1), place + 1]
            arcs += [Arc(nodes[n], nodes[n + 1], phone) for n, phone in enumerate(phones)]
            labels += [(PHONES.index(phone), place) for phone in phones]
            free += len(phones) - 1
    return Network(arcs, [0], [len(words)]), labels
