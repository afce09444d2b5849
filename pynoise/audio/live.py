"""Audio as it arrives: from a pipe, or from a microphone."""

import logging
import queue
import threading
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from pynoise.audio import wav
from pynoise.audio.formats import (
    FFMPEG,
    HEAD_BYTES,
    LEAST_PLACEHOLDER,
    WAV,
    has_signature,
    identify,
    warn_cut_short,
)
from pynoise.audio.pcm import Pcm
from pynoise.audio.reading import AudioFile, name_of
from pynoise.audio.samples import MAX_ARRAY_CHANNELS, check_channel, check_rate
from pynoise.audio.views import Rewindable, read_exactly
from pynoise.errors import AudioError

Chunks = Iterator[NDArray[Any]]

_READ_BYTES = 2**16
_READS_AHEAD = 128
_LONGEST_CHUNK_SECONDS = 16
_POLL_SECONDS = 0.1
_DEVICE_TIMEOUT_SECONDS = 5


class LiveAudio:
    """Chunks of frames, each holding all that arrived while the one before it was being handled.

    So they are small and prompt when the source is live, and large when it is ahead. If the source fails,
    the chunks end as usual, so that a pending utterance can be finished, and `failure` says why.
    """

    def __init__(self, sample_rate: int, backlog: int = 0) -> None:
        self.sample_rate = sample_rate
        self.failure: Exception | None = None
        self._arrived: queue.Queue[NDArray[Any] | None] = queue.Queue(backlog)
        self._stopping = False

    def stop(self) -> None:
        """End after the next chunk. A signal handler may call it."""
        self._stopping = True

    def __iter__(self) -> Chunks:
        is_first, ended, empty_polls = True, False, 0
        while not ended:
            ended = self._stopping
            pieces: list[NDArray[Any]] = []
            room = _LONGEST_CHUNK_SECONDS * self.sample_rate
            try:
                while room > 0:
                    if (piece := self._arrived.get(not (pieces or ended), _POLL_SECONDS)) is None:
                        ended = True
                        break
                    pieces.append(piece)
                    room -= len(piece)
            except queue.Empty:
                pass
            if pieces:
                if is_first and pieces[0].ndim == 2:
                    yield pieces[0][:0]  # shows the layout, which a very short chunk would leave in doubt
                is_first, empty_polls = False, 0
                yield np.concatenate(pieces)
            elif not ended:
                # Polls are counted, because the clock runs on while the process is suspended.
                empty_polls += 1
                self._on_silence(empty_polls * _POLL_SECONDS)

    def _on_silence(self, seconds: float) -> None:
        """Nothing has arrived for `seconds`."""


class Pipe(LiveAudio):
    """The audio of an unbuffered binary `pipe`: a file as it is written, or 16-bit mono at `raw_rate` Hz.

    `channel` counts from 0, and None keeps all. Raises `AudioError` if the start cannot be read.
    """

    def __init__(self, pipe: IO[bytes], raw_rate: int | None = None, channel: int | None = None) -> None:
        self._name = name_of(pipe)
        try:
            self._chunks, rate = _open_pipe(pipe, raw_rate, channel)
        except AudioError as error:
            raise _named(error, self._name) from None
        super().__init__(rate, _READS_AHEAD)

    def __iter__(self) -> Chunks:
        threading.Thread(target=self._read, daemon=True).start()
        return super().__iter__()

    def _read(self) -> None:
        try:
            for chunk in self._chunks:
                self._arrived.put(chunk)
        except Exception as error:
            self.failure = _named(error, self._name) if isinstance(error, AudioError | OSError) else error
        finally:
            self._arrived.put(None)


class Microphone(LiveAudio):
    """The input `device`, by name or number, or else the system's; at `rate` Hz, or else its own.

    `channel` counts from 0, and None asks the device for mono. Raises `AudioError` if it cannot be opened.
    """

    def __init__(
        self, device: str | None = None, rate: int | None = None, channel: int | None = None
    ) -> None:
        try:
            import sounddevice
        except (ImportError, OSError) as error:
            raise AudioError(
                f'a microphone needs the extra ({error}): pip install ".[microphone]", and PortAudio; '
                "or pipe audio to standard input"
            ) from None
        self._channel = channel or 0
        chosen = int(device) if device and device.isdecimal() else device
        try:
            channels = 1
            if channel is not None:
                available = sounddevice.query_devices(chosen, "input")["max_input_channels"]
                check_channel(channel, available)
                channels = max(channel + 1, min(2, available))  # asked for one, a sound server mixes them
            # A callback loses nothing while the recogniser is busy.
            self._stream = sounddevice.InputStream(
                rate,
                device=chosen,
                channels=channels,
                callback=self._receive,
            )
            super().__init__(round(self._stream.samplerate))
            self._stream.start()
        except (sounddevice.PortAudioError, ValueError) as error:
            raise AudioError(
                f"the microphone cannot be opened ({error}); list devices with `python -m sounddevice`"
            ) from None

    def __iter__(self) -> Chunks:
        try:
            yield from super().__iter__()
        finally:
            self._stream.close()

    def _receive(self, frames: NDArray[Any], count: int, time: object, status: object) -> None:
        if status:
            logging.getLogger("pynoise").warning("the microphone reports %s", status)
        self._arrived.put(frames[:, self._channel].copy())

    def _on_silence(self, seconds: float) -> None:
        if seconds >= _DEVICE_TIMEOUT_SECONDS or not self._stream.active:
            self.failure = AudioError("the microphone has gone away; connect it, and start again")
            self.stop()


def _open_pipe(pipe: IO[bytes], raw_rate: int | None, channel: int | None) -> tuple[Chunks, int]:
    source = Rewindable(pipe)
    file = cast(IO[bytes], source)
    head = read_exactly(file, HEAD_BYTES)
    source.rewind()
    form = identify(head) if raw_rate is None or has_signature(head) else None
    if form and pipe.seekable():
        audio = AudioFile(pipe, channel=channel)
        return audio.blocks(1), audio.sample_rate
    pcm, stated_bytes = None, 0
    if form is WAV:
        pcm, _, stated_bytes = wav.read_header(file)
    elif form is None and raw_rate:
        pcm = Pcm("PCM_16", 2, 1, raw_rate)
    elif form is None:
        raise AudioError("it has no known header; for raw 16-bit mono samples, give their rate with --rate")
    source.forget()
    if pcm:
        chunks = _pcm_chunks(file, pcm, stated_bytes, name_of(pipe))
        channels, rate = pcm.channels, pcm.sample_rate
    else:
        from pynoise.audio.ffmpeg import decode

        source.rewind()
        blocks = decode(file, FFMPEG, name_of(pipe))
        first, rate = next(blocks)
        chunks, channels = chain([first], (frames for frames, _ in blocks)), first.shape[1]
    check_rate(rate)
    check_channel(channel, channels)
    if channel is None and channels > MAX_ARRAY_CHANNELS:
        raise AudioError(f"{channels} channels are too many to mix; choose one with --channel")
    if channel is None and channels > 1:
        return chunks, rate
    return (frames[:, channel or 0] for frames in chunks), rate


def _pcm_chunks(file: IO[bytes], pcm: Pcm, stated_bytes: int, name: str) -> Chunks:
    """The frames up to the end of the pipe, since a live writer cannot know their number."""
    waiting, received = b"", 0
    while data := file.read(_READ_BYTES):
        waiting += data
        received += len(data)
        if whole := len(waiting) // pcm.frame_bytes * pcm.frame_bytes:
            yield pcm.decode(waiting[:whole])
            waiting = waiting[whole:]
    if received < stated_bytes < LEAST_PLACEHOLDER:
        warn_cut_short(name)


def _named(error: Exception, name: str) -> AudioError:
    return AudioError(f"{name}: {str(error).removeprefix(name + ': ')}")
