"""The model file: safetensors, with a JSON header under the metadata key `pynoise`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from pynoise import core
from pynoise.audio import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from pynoise.confidence.judge import Judge
from pynoise.errors import ModelError, PluginError
from pynoise.model.analysis import Analysis
from pynoise.model.lexicon import Lexicon
from pynoise.model.model import Condition, Model

FORMAT_VERSION = 1
MAX_FILE_BYTES = 256 * 2**20

_GAUSSIAN_ARRAYS = ("means", "variances", "weights", "states")
# safetensors has more types than NumPy has, and only a plugin has a use for complex numbers.
_REAL_TYPES = ("BOOL", "U8", "U16", "U32", "U64", "I8", "I16", "I32", "I64", "F16", "F32", "F64")
_LEARNED_TYPES = (*_REAL_TYPES, "C64")


@dataclass(frozen=True)
class Settings:
    """What training chose for decoding."""

    compensation: tuple[str, ...] = ()
    """The specs to apply unless the caller gives others."""
    word_penalty: Annotated[float, msgspec.Meta(ge=0, le=1e6)] = 0.0
    """The log likelihood that each word costs."""
    judge: Judge | None = None


class _Version(msgspec.Struct):
    format_version: int


class _Member(msgspec.Struct):
    condition: Condition
    speech_level: Annotated[float, msgspec.Meta(ge=-300, le=300)]
    learned: dict[str, list[str]]


class _Header(_Version):
    front_end: str
    sample_rate: Annotated[int, msgspec.Meta(ge=MIN_SAMPLE_RATE, le=MAX_SAMPLE_RATE)]
    words: tuple[str, ...]
    state_counts: tuple[int, ...]
    members: Annotated[list[_Member], msgspec.Meta(min_length=1)]
    settings: Settings


def encode_models(models: Sequence[Model], settings: Settings) -> bytes:
    analysis, lexicon = models[0].analysis, models[0].lexicon
    tensors: dict[str, NDArray[Any]] = {"transitions": lexicon.transitions}
    members = []
    for number, model in enumerate(models):
        tensors |= {f"{number}/{name}": getattr(model, name) for name in _GAUSSIAN_ARRAYS}
        tensors[f"{number}/states"] = model.states.astype(np.int32)
        for plugin, arrays in model.learned.items():
            tensors |= {
                f"{number}/{plugin}/{key}": np.array(array, order="C") for key, array in arrays.items()
            }
        learned = {plugin: list(arrays) for plugin, arrays in model.learned.items()}
        members.append(_Member(model.condition, model.speech_level, learned))
    header = _Header(
        FORMAT_VERSION,
        analysis.spec,
        analysis.sample_rate,
        lexicon.words,
        lexicon.state_counts,
        members,
        settings,
    )
    data = safetensors.numpy.save(tensors, {"pynoise": msgspec.json.encode(header).decode()})
    _check_size("the model", len(data))
    return data


def decode_models(path: str) -> tuple[tuple[Model, ...], Settings]:
    if not Path(path).is_file():
        raise ModelError(f"{path}: no such model file; check the path, or make one with `pynoise train`")
    _check_size(path, Path(path).stat().st_size)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = _read_header(path, file.metadata() or {})
            return tuple(_read_models(header, file)), header.settings
    except ModelError:
        raise
    except PluginError as error:
        raise ModelError(f"{path} needs a front end that cannot be used here: {error}") from None
    except (safetensors.SafetensorError, ValueError, TypeError) as error:
        raise ModelError(
            f"{path} is damaged or is not a pynoise model ({error}); copy or train it again"
        ) from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ModelError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MB; train with fewer Gaussians")


def _read_header(path: str, metadata: dict[str, str]) -> _Header:
    if "pynoise" not in metadata:
        raise ModelError(f"{path} is a safetensors file of another program; give one made by `pynoise train`")
    version = msgspec.json.decode(metadata["pynoise"], type=_Version).format_version
    if version > FORMAT_VERSION:
        raise ModelError(f"{path} has the newer format version {version}; upgrade pynoise to open it")
    return msgspec.json.decode(metadata["pynoise"], type=_Header)


def _read_array(file: Any, name: str, types: Sequence[str] = _REAL_TYPES) -> Any:
    if (found := file.get_slice(name).get_dtype()) not in types:
        raise ValueError(f"{name} cannot have the type {found}")
    return file.get_tensor(name)


def _read_models(header: _Header, file: Any) -> list[Model]:
    analysis = Analysis(header.front_end, header.sample_rate)
    lexicon = Lexicon(header.words, header.state_counts, _read_array(file, "transitions"))
    models = []
    for number, member in enumerate(header.members):
        mixtures = core.Mixtures(*(_read_array(file, f"{number}/{name}") for name in _GAUSSIAN_ARRAYS))
        learned = {
            plugin: {key: _read_array(file, f"{number}/{plugin}/{key}", _LEARNED_TYPES) for key in keys}
            for plugin, keys in member.learned.items()
        }
        models.append(Model(analysis, lexicon, mixtures, member.speech_level, member.condition, learned))
    return models
