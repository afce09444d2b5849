"""The models and the sample that come with pynoise."""

from pathlib import Path

from pynoise.files import StrPath

_DATA = Path(__file__).parent.parent / "data"
_NAMES = ("english", "digits")

SAMPLE = _DATA / "sample.wav"
"""The path of a recording that says "four one five nine two"."""


def locate(model: StrPath) -> StrPath:
    """The file of a bundled model, if `model` is its name and no file's; otherwise `model` itself."""
    return _DATA / f"{model}.model" if model in _NAMES and not Path(model).is_file() else model
