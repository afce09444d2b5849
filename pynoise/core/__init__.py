"""The compiled core on NumPy arrays, usable without a recogniser.

```python
import pynoise
from pynoise import core, testing

scene = testing.synthetic_scene(snr=None)
model = scene.models[0]

network = pynoise.Network.loop([pynoise.SILENCE, *model.lexicon.vocabulary])
scores = core.score([model.mixtures], scene.features)
path = model.lexicon.compile(network).viterbi(scores)
print([(network.arcs[arc].word, start, end) for arc, start, end in path.steps if end > start])
```

`examples/core` has scripts that score frames, decode a hand-built graph, apply PMC and plot its effect.

Scores and weights are natural-log likelihoods. An array may be anything that NumPy can convert, and C-ordered
`float32` is not copied. The work is done with the GIL released, and results do not depend on `jobs`. A bad
argument raises `ValueError` or `TypeError` with its name; a negative or huge count raises `OverflowError`.
"""

from pynoise._core import *  # noqa: F403
from pynoise._core import __all__ as __all__
