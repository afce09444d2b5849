"""Model files of earlier format versions, brought to the present one."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from pynoise.confidence import features
from pynoise.confidence.general import general_belief


class _Judge(msgspec.Struct):
    sound: Any = None
    speech: Any = None


class _Settings(msgspec.Struct):
    compensation: tuple[str, ...] = ()
    word_penalty: float = 0.0
    judge: _Judge | None = None


def from_version_1(
    header: str, tensors: dict[str, NDArray[Any]]
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Version 1 has whole words only and no checksum.

    Its judge saw other features, so a general rule takes its place. That rejects if the judge did.
    """
    fields = msgspec.json.decode(header, type=dict[str, Any])
    settings = msgspec.convert(fields.pop("settings"), _Settings)
    fields |= {"compensation": settings.compensation, "word_penalty": settings.word_penalty}
    tensors = tensors | {"dictionary": np.empty(0, np.uint8)}
    if judge := settings.judge:
        fields["confidence_features"] = features.VERSION
        rule = general_belief(rejects=bool(judge.sound or judge.speech))
        tensors |= {f"confidence/{name}": array for name, array in rule.arrays().items()}
    return fields, tensors
