"""Which phone is said when: first by pynoise's own cepstral phone models, later by the encoder's."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from speech import FRAME, RATE, Speech

import pynoise
from pynoise import SILENCE, Arc, Floats, Network, Utterance, core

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

_SEED_UTTERANCES = 1600
_SEED_SECONDS = (1.5, 5.0)
_UNKNOWN_PHONE_WEIGHT = -10.0
_BEAM = 250.0


def read_dictionary(path: Path) -> Dictionary:
    entries: dict[str, list[list[str]]] = {}
    for word, *phones in map(str.split, path.read_text().lower().splitlines()):
        entries.setdefault(re.sub(r"\(\d+\)", "", word), []).append(phones)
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

    def scores(samples: Floats) -> Floats:
        return core.score([bank.models[0].mixtures], bank.analysis.extract(samples))

    return align_all(speech, dictionary, bank.lexicon, scores, 1)


def align_all(
    speech: Speech,
    dictionary: Dictionary,
    phones: pynoise.Lexicon,
    scores: Callable[[Floats], Floats],
    frames_a_score: int,
) -> list[Alignment]:
    """`phones` has each phone as a word. A recording that its transcript does not fit gets no rows."""
    alignments = []
    for number, recording in enumerate(speech.recordings):
        network, labels = _transcript(recording.words, dictionary)
        graph, scored = phones.compile(network), scores(speech.samples(number))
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
        alignments.append(np.array(rows, np.int32).reshape(-1, 4))
    return alignments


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
