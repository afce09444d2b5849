"""Model files of earlier format versions, brought to the present one."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray


class _Classifier(msgspec.Struct):
    hidden: list[list[float]]
    output: list[float]


class _Judge(msgspec.Struct):
    word: _Classifier
    extra: _Classifier | None = None
    sound: _Classifier | None = None
    speech: _Classifier | None = None
    lone_word_odds: float = 1.0


class _Settings(msgspec.Struct):
    compensation: tuple[str, ...] = ()
    word_penalty: float = 0.0
    judge: _Judge | None = None


def from_version_1(
    header: str, tensors: dict[str, NDArray[Any]]
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Version 1 has whole words only, no checksum, and the judge's weights in its header."""
    fields = msgspec.json.decode(header, type=dict[str, Any])
    settings = msgspec.convert(fields.pop("settings"), _Settings)
    fields |= {"compensation": settings.compensation, "word_penalty": settings.word_penalty}
    tensors = tensors | {"dictionary": np.empty(0, np.uint8)}
    if settings.judge:
        fields["confidence_features"] = 1
        for name, value in msgspec.structs.asdict(settings.judge).items():
            if isinstance(value, _Classifier):
                tensors[f"confidence/{name}.hidden"] = np.array(value.hidden)
                tensors[f"confidence/{name}.output"] = np.array(value.output)
        tensors["confidence/lone_word_odds"] = np.array(settings.judge.lone_word_odds)
    return fields, tensors
