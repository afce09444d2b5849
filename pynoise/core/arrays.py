"""The array types that cross the public API."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
"""A NumPy array of `float32`."""
Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]


def frozen(values: ArrayLike, *, copy: bool = True) -> Floats:
    """Read-only float32 values, safe to share between threads and plugins."""
    array = np.array(values, np.float32, order="C", copy=copy or None).view()
    array.flags.writeable = False
    return array
