"""A long recording as one stream, whose parts are decoded side by side.

Each part gets a session of its own, which starts without the past. Once that session has restarted its
search at the same frame as the true one, the two are in the same state, and it takes over. So the results
are exactly those of one session, however the recording is divided.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

import numpy as np

from pynoise.core.arrays import Floats
from pynoise.parallel.jobs import in_order
from pynoise.recognition.streaming.session import BLOCK_SECONDS, Session
from pynoise.recognition.streaming.tape import Tape
from pynoise.results import Result

# The start of a part is decoded twice, so parts are as long as memory allows.
_LEAST_BLOCKS = 4
_MOST_SAMPLES = 2_400_000
_EARLY_HANDOVERS = 5  # the chances to take over within the first block


class _Part(NamedTuple):
    session: Session
    blocks: list[Floats]
    results: list[list[Result]]
    """For each block, as is `restarts`."""
    restarts: list[int | None]


def side_by_side(
    session_at: Callable[[int], Session], chunks: Iterable[Floats], second: int, seconds: float, jobs: int
) -> Iterator[Result]:
    """The results of `session_at(0)` for `chunks`, which last about `seconds`, of `second` samples each.

    `session_at` makes a session that starts that many seconds into the recording.
    """
    # The parts are alike and fill whole rounds of the threads, so that none waits at the end.
    rounds = math.ceil(seconds * second / jobs / _MOST_SAMPLES)
    count = max(math.ceil(seconds / jobs / rounds / BLOCK_SECONDS), _LEAST_BLOCKS)

    def decode(number: int, blocks: list[Floats]) -> _Part:
        blocks[:1] = np.array_split(blocks[0], _EARLY_HANDOVERS)
        part = _Part(session_at(number * count * BLOCK_SECONDS), blocks, [], [])
        for block in blocks:
            part.results.append(part.session.feed(block))
            part.restarts.append(part.session.restart)
        return part

    session = session_at(0)
    with ThreadPoolExecutor(jobs) as pool:
        blocks = in_blocks(chunks, second)
        spans = enumerate(iter(lambda: list(islice(blocks, count)), []))
        for part in in_order(lambda span: pool.submit(decode, *span), spans, ahead=jobs + 1):
            for block, results, restart in zip(part.blocks, part.results, part.restarts, strict=True):
                yield from results if session is part.session else session.feed(block)
                if restart is not None and restart == session.restart:
                    session = part.session
            part.blocks.clear()  # before the next part is read
    yield from session.finish()


def in_blocks(chunks: Iterable[Floats], second: int) -> Iterator[Floats]:
    """The same samples, of which `second` make a second, in the blocks that a session takes fastest."""
    tape, size = Tape(), BLOCK_SECONDS * second
    for chunk in chunks:
        tape.append(chunk)
        while tape.end - tape.start >= size:
            yield tape[tape.start : tape.start + size].copy()
            tape.forget(tape.start + size)
    yield tape[tape.start : tape.end]
