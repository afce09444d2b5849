"""From an open file to the decoder for its format. Each library is imported only when it is needed."""

import functools
from contextlib import ExitStack
from typing import IO, Protocol

from pynoise.audio import wav
from pynoise.audio.formats import FFMPEG, HEAD_BYTES, LIBSNDFILE, WAV, identify
from pynoise.audio.pcm import PcmDecoder
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError

MAX_PIPE_BYTES = 4 * 2**30


class Decoder(Protocol):
    """Any span of a recording, as frames of one sample for each channel."""

    sample_rate: int
    channels: int
    frames: int

    def read(self, first: int, count: int, /) -> Floats:
        """Up to `count` frames × channels from frame `first` on, at full scale 1."""


def open_decoder(
    file: IO[bytes], name: str, resources: ExitStack, *, is_path: bool, is_span: bool
) -> Decoder:
    """A decoder for `file`, which is at its start, that lasts until `resources` is closed.

    `is_path` says that `name` is where `file` was opened, and `is_span` that other spans of it may follow.
    Raises `AudioError`.
    """
    if not (hasattr(file, "seekable") and file.seekable()):
        file, is_path = _copy(file, resources), False
    head = file.read(HEAD_BYTES)
    if not head:
        raise AudioError("the file is empty; record or copy it again")
    form, keep = identify(head, name), is_path and is_span
    if form is None:
        # libsndfile knows some rare formats too. Given a path, it would also look for files beside it.
        form, is_path = LIBSNDFILE, False
    if form is WAV:
        file.seek(0)
        header = wav.read_header(file)
        offset = file.tell()
        length = wav.measure_data(file, header, name)
        if header.pcm:
            return PcmDecoder(file, header.pcm, offset, length)
        form = LIBSNDFILE if header.is_telephone_codec and length <= header.stated_bytes else FFMPEG

    from pynoise.audio.unpacking import unpack

    if form.library == "ffmpeg":
        from pynoise.audio.ffmpeg import decode

        return unpack(file, functools.partial(decode, file, form, name), keep=keep)

    from pynoise.audio.libsndfile import SndfileDecoder

    decoder = SndfileDecoder(file, form, name, is_path=is_path)
    resources.callback(decoder.close)
    return decoder if decoder.can_seek else unpack(file, decoder.blocks, keep=keep)


def _copy(file: IO[bytes], resources: ExitStack) -> IO[bytes]:
    """A seekable copy, on disk so that memory stays flat."""
    from tempfile import TemporaryFile

    copy = resources.enter_context(TemporaryFile())  # noqa: SIM115
    while chunk := file.read(2**20):
        copy.write(chunk)
        if copy.tell() > MAX_PIPE_BYTES:
            raise AudioError(f"streamed audio is limited to {MAX_PIPE_BYTES >> 30} GiB; save it as a file")
    copy.seek(0)
    return copy
