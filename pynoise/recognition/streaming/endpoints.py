"""When an utterance ends.

The rules have the form of Kaldi's `online-endpoint.h`. With the first pass's best path so far, one holds if

    (the path has a word or not needs_word) and trailing pause ≥ min_pause
    and final cost ≤ max_final_cost and length ≥ min_length

The final cost is how much worse the best path is that could end here: one that has finished a sentence of the
grammar, or has left the grammar altogether.
"""

import math
from typing import NamedTuple


class Rule(NamedTuple):
    """Times are in frames."""

    needs_word: bool = True
    min_pause: int = 0
    max_final_cost: float = math.inf
    min_length: int = 0


class Rules(NamedTuple):
    complete: Rule
    """A sentence is complete, and the talker has paused."""
    unfinished: Rule
    """The talker may only be hesitating, so this waits longer."""
    idle: Rule
    """Nothing is said. The search starts again, which keeps its memory flat."""
    too_long: Rule
    """Speech with no pause is cut at its widest gap."""

    def from_frame(self, start: int) -> "Rules":
        """The rules for a search that starts there. Idle searches all end at multiples of one length."""
        period, least = self.idle.min_length, self.idle.min_pause
        return self._replace(idle=self.idle._replace(min_length=least + -(start + least) % period))


FINAL_COST = 8.0
"""A path that trails the best by less than this, and by the word penalty, is still a likely one."""
_HESITATION_SECONDS = 1.3
_IDLE_SECONDS = 10.0
_LONGEST_SECONDS = 18.0


def rules_for(pause: float, word_penalty: float, frame_seconds: float) -> Rules:
    """The rules for a `pause` of that many seconds after a complete sentence."""

    def frames(seconds: float) -> int:
        return max(1, round(seconds / frame_seconds))

    return Rules(
        complete=Rule(min_pause=frames(pause), max_final_cost=FINAL_COST + word_penalty),
        unfinished=Rule(min_pause=frames(pause + _HESITATION_SECONDS)),
        idle=Rule(False, min_pause=frames(pause + 2 * _HESITATION_SECONDS), min_length=frames(_IDLE_SECONDS)),
        too_long=Rule(min_length=frames(pause + _IDLE_SECONDS + _LONGEST_SECONDS)),
    )
