"""The model file: safetensors, with a JSON header under the metadata key `pynoise`."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from pynoise import core
from pynoise.audio import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from pynoise.confidence import Belief, features
from pynoise.errors import ModelError, PluginError
from pynoise.model.analysis import Analysis
from pynoise.model.dictionary import Dictionary
from pynoise.model.lexicon import Lexicon
from pynoise.model.migration import from_version_1
from pynoise.model.model import Condition, Model
from pynoise.model.phones import Context, Phones
from pynoise.model.settings import Settings

FORMAT_VERSION = 2
MAX_FILE_BYTES = 256 * 2**20

# safetensors has more types than NumPy has, and only a plugin has a use for complex numbers.
_TYPES = ("BOOL", "U8", "U16", "U32", "U64", "I8", "I16", "I32", "I64", "F16", "F32", "F64", "C64")

Tensors = dict[str, NDArray[Any]]


class _Version(msgspec.Struct):
    format_version: Annotated[int, msgspec.Meta(ge=1)]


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
    compensation: tuple[str, ...]
    word_penalty: Annotated[float, msgspec.Meta(ge=0, le=1e6)]
    beam: Annotated[float, msgspec.Meta(gt=0, le=1e6)] | None = None
    confidence_features: int | None = None
    vocabulary: tuple[str, ...] | None = None
    contexts: tuple[Context, ...] = ()
    phones: tuple[str, ...] = ()
    contrasts: tuple[tuple[str, ...], ...] = ()
    weak_words: tuple[str, ...] = ()


def encode_models(models: Sequence[Model], settings: Settings) -> bytes:
    analysis, lexicon, judge = models[0].analysis, models[0].lexicon, settings.judge
    if lexicon.added:
        raise ValueError(
            "words that were added for decoding cannot be saved; keep them in their lexicon file"
        )
    tensors: Tensors = {"transitions": lexicon.transitions}
    tensors["dictionary"] = np.frombuffer(lexicon.dictionary.table, np.uint8)
    tensors |= _under("front_end", analysis.arrays) | _under("confidence", judge.arrays() if judge else {})
    members = []
    for number, model in enumerate(models):
        gaussians = {"means": _narrowed(model.means), "variances": _without_repeats(model.variances)}
        tensors |= _under(
            str(number), gaussians | {"weights": model.weights, "states": model.states.astype(np.int32)}
        )
        for plugin, arrays in model.learned.items():
            tensors |= _under(f"{number}/{plugin}", arrays)
        learned = {plugin: list(arrays) for plugin, arrays in model.learned.items()}
        members.append(_Member(model.condition, model.speech_level, learned))
    header = _Header(
        FORMAT_VERSION,
        analysis.spec,
        analysis.sample_rate,
        lexicon.words,
        lexicon.state_counts,
        members,
        settings.compensation,
        settings.word_penalty,
        settings.beam,
        features.VERSION if judge else None,
        lexicon.vocabulary,
        lexicon.phones.contexts,
        lexicon.dictionary.phones,
        lexicon.contrasts,
        tuple(sorted(lexicon.weak_words)),
    )
    text = msgspec.json.encode(header).decode()
    data = safetensors.numpy.save(tensors | {"checksum": checksum(text, tensors)}, {"pynoise": text})
    _check_size("the model", len(data))
    return data


def decode_models(path: str) -> tuple[tuple[Model, ...], Settings]:
    if not Path(path).is_file():
        raise ModelError(
            f"{path}: no such model file; check the path, write english or digits, "
            "or make one with `pynoise train`"
        )
    _check_size(path, Path(path).stat().st_size)
    try:
        header, tensors = _read(path)
        return tuple(_models(header, tensors)), _settings(header, tensors)
    except ModelError:
        raise
    except PluginError as error:
        raise ModelError(f"{path} needs a front end that cannot be used here: {error}") from None
    except (safetensors.SafetensorError, ValueError, TypeError, KeyError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(
            f"{path} is damaged or is not a pynoise model ({cause}); copy or train it again, "
            "or if it is a grammar, give it as --grammar or grammar="
        ) from None


def checksum(header: str, tensors: Tensors) -> NDArray[np.uint32]:
    """The CRC-32 of the header, and then of each tensor's name, type, shape and bytes, by name."""
    crc = zlib.crc32(header.encode())
    for name, tensor in sorted(tensors.items()):
        crc = zlib.crc32(f"{name} {tensor.dtype.str} {list(tensor.shape)}".encode(), crc)
        crc = zlib.crc32(tensor.reshape(-1).view(np.uint8).data, crc)
    return np.array([crc], np.uint32)


def _under(prefix: str, arrays: Any) -> Tensors:
    return {f"{prefix}/{name}": np.array(array, order="C") for name, array in arrays.items()}


def _within(prefix: str, tensors: Tensors) -> Tensors:
    return {
        name.removeprefix(f"{prefix}/"): array
        for name, array in tensors.items()
        if name.startswith(f"{prefix}/")
    }


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """In 16 bits, if that loses nothing."""
    with np.errstate(over="ignore"):
        half = values.astype(np.float16)
    return half if np.array_equal(half, values) else values


def _without_repeats(rows: NDArray[Any]) -> NDArray[Any]:
    """One row, if all are the same."""
    return rows[0] if (rows == rows[0]).all() else rows


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ModelError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MB; train with fewer Gaussians")


def _read(path: str) -> tuple[_Header, Tensors]:
    with safetensors.safe_open(path, "numpy") as file:
        if (text := (file.metadata() or {}).get("pynoise")) is None:
            raise ModelError(
                f"{path} is a safetensors file of another program; give one made by `pynoise train`"
            )
        version = msgspec.json.decode(text, type=_Version).format_version
        if version > FORMAT_VERSION:
            raise ModelError(f"{path} has the newer format version {version}; upgrade pynoise to open it")
        names = file.keys()
        for name in names:
            if (found := file.get_slice(name).get_dtype()) not in _TYPES:
                raise ValueError(f"{name} cannot have the type {found}")
        tensors = {name: file.get_tensor(name) for name in names}
    if version == 1:
        fields, tensors = from_version_1(text, tensors)
        return msgspec.convert(fields, _Header), tensors
    if not np.array_equal(tensors.pop("checksum"), checksum(text, tensors)):
        raise ValueError("its checksum is wrong")
    return msgspec.json.decode(text, type=_Header), tensors


def _real(tensors: Tensors, name: str) -> NDArray[Any]:
    if np.iscomplexobj(tensors[name]):
        raise ValueError(f"{name} cannot be complex")
    return tensors[name]


def _models(header: _Header, tensors: Tensors) -> list[Model]:
    analysis = Analysis(header.front_end, header.sample_rate, _within("front_end", tensors))
    dictionary = Dictionary(header.phones, tensors["dictionary"].tobytes())
    transitions, phones = _real(tensors, "transitions"), Phones(header.contexts)
    hmms = header.words, header.state_counts, transitions, phones
    lexicon = Lexicon(*hmms, dictionary, header.vocabulary, None, header.contrasts, header.weak_words)
    models = []
    for number, member in enumerate(header.members):
        means, variances, weights, states = (
            _real(tensors, f"{number}/{name}") for name in ("means", "variances", "weights", "states")
        )
        if variances.ndim == 1:
            variances = np.broadcast_to(variances, means.shape)
        learned = {
            plugin: {key: tensors[f"{number}/{plugin}/{key}"] for key in keys}
            for plugin, keys in member.learned.items()
        }
        mixtures = core.Mixtures(means, variances, weights, states)
        models.append(Model(analysis, lexicon, mixtures, member.speech_level, member.condition, learned))
    return models


def _settings(header: _Header, tensors: Tensors) -> Settings:
    version = header.confidence_features
    if version not in (None, features.VERSION):
        raise ValueError(f"version {version} of the confidence features is unknown")
    judge = Belief.from_arrays(_within("confidence", tensors)) if version else None
    return Settings(header.compensation, header.word_penalty, judge, header.beam)
