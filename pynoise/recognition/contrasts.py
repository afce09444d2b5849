"""Finds the words of a path that fit worse than a contrast, as "lock" does if "unlock" was said."""

from collections.abc import Sequence

from pynoise.confidence.belief import Contrast
from pynoise.recognition.search import Decoding, Search, is_word

_Step = tuple[str, int, int]


def leading_contrasts(search: Search, found: Decoding) -> dict[int, Contrast]:
    """By the place of the word in the path."""
    if not search.contrasts:
        return {}
    steps = [(str(arc.word), start, end) for arc, start, end in found.steps if is_word(arc)]
    places = (place for place, (word, _, _) in enumerate(steps) if word in search.contrasts)
    return {place: contrast for place in places if (contrast := _leading(search, found, steps, place))}


def _leading(search: Search, found: Decoding, steps: Sequence[_Step], place: int) -> Contrast | None:
    """The words to each side are searched again too, since they may have taken a part of the true one."""
    word, before, after = steps[place][0], steps[max(0, place - 1) : place], steps[place + 1 : place + 2]
    frames = slice(before[0][1] if before else None, after[0][2] if after else None)
    left, right = (tuple((text,) for text, _, _ in side) for side in (before, after))
    score, words = search.best_among(found, (*left, (word, *search.contrasts[word]), *right), frames)
    if not words or words[len(left)] == word:
        return None
    return Contrast(words[len(left)], score - search.best_among(found, (*left, (word,), *right), frames)[0])
