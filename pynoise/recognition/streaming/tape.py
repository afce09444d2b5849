"""The recent past of a stream."""

import numpy as np

from pynoise.core.arrays import Floats


class Tape:
    """Rows that are addressed by their place in the whole stream, of which only the latest are kept."""

    def __init__(self) -> None:
        self._buffer: Floats = np.empty(0, np.float32)
        self._offset = 0  # the place of the buffer's first row
        self.start = self.end = 0

    def append(self, rows: Floats) -> None:
        if self.end - self._offset + len(rows) > len(self._buffer):
            kept = self[self.start : self.end]
            # A new buffer, so that spans which were handed out stay as they are.
            self._buffer = np.empty((3 * (len(kept) + len(rows)) // 2, *rows.shape[1:]), np.float32)
            self._offset = self.start
            self._buffer[: len(kept)] = kept.reshape(len(kept), *rows.shape[1:])
        if len(rows):
            self._buffer[self.end - self._offset :][: len(rows)] = rows
            self.end += len(rows)

    def forget(self, before: int) -> None:
        self.start = max(self.start, min(before, self.end))

    def __getitem__(self, span: slice) -> Floats:
        start, end = (
            min(max(place, self.start), self.end) - self._offset for place in (span.start, span.stop)
        )
        return self._buffer[start:end]
