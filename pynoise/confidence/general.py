"""Rules of belief for cepstral models of speech in general. `recipes/belief` fits them across several."""

from pathlib import Path

import safetensors.numpy

from pynoise.confidence.belief import Belief

_DATA = Path(__file__).parent.parent / "data"


def general_file(*, rejects: bool) -> Path:
    return _DATA / f"belief-{'default' if rejects else 'plain'}.safetensors"


def general_belief(*, rejects: bool) -> Belief:
    """The rule for a model with a filler and VTS, or else for a plain one."""
    return Belief.from_arrays(safetensors.numpy.load_file(general_file(rejects=rejects)))
