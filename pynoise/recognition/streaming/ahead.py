"""A second thread for a long recording."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from pynoise.core.arrays import Floats
from pynoise.model.front_end import FeatureStream


class Ahead:
    """A stream of the same frames, one chunk later, so that the front end works while the search does."""

    def __init__(self, stream: FeatureStream) -> None:
        self._stream, self.history_seconds = stream, stream.history_seconds
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[Floats] = self._thread.submit(stream.feed, np.empty(0, np.float32))

    def feed(self, samples: Floats, /) -> Floats:
        earlier, self._pending = self._pending, self._thread.submit(self._stream.feed, samples)
        return earlier.result()

    def finish(self) -> Floats:
        self._thread.shutdown()
        return np.concatenate([self._pending.result(), self._stream.finish()])
