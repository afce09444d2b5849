"""MP3, Ogg, AAC, WebM, video and the rest, through PyAV."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import IO

import av
import numpy as np
from av.container import InputContainer

from pynoise.audio.formats import OGG, Format, find_marker, refuse_appended, warn_cut_short
from pynoise.audio.unpacking import Blocks
from pynoise.audio.views import window
from pynoise.errors import AudioError, warn_once

# Playlists are not among these containers, and no protocol is allowed, so nothing else can be opened.
_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,flv,g722,matroska,mov,mp3,mpeg,mpegts,"
    "nistsphere,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
_LIVE_OPTIONS = {"probesize": "4096", "analyzeduration": "1"}  # do not wait for seconds of audio
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_MOST_MISSING_SECONDS = 0.25
_LONGEST_OGG_PAGE = 65_307


def decode(file: IO[bytes], form: Format, name: str) -> Blocks:
    """All the audio of a file or a pipe, at the rate and with the channels that it starts with.

    Warns of audio that is damaged, cut short or passed over. Raises `AudioError` if it cannot go on.
    """
    first = None
    try:
        for _, run in groupby(_frames(file, form, name), _shape):
            frame = next(run)
            first = first or frame
            # Its threads would live until garbage is collected, and a process forked before then would hang.
            resampler = av.AudioResampler("s16", first.layout, first.sample_rate, threads=1)
            for decoded in chain([frame], run, [None]):
                for block in resampler.resample(decoded):
                    samples = np.asarray(block.to_ndarray(), np.int16)
                    yield samples.reshape(block.samples, -1), first.sample_rate
    except av.FFmpegError as error:
        problem = "not audio that can be read" if first is None else "audio is left over that cannot be read"
        raise AudioError(f"{problem} ({error.strerror}); convert it to WAV or FLAC") from None
    if first is None:
        raise AudioError("it holds no audio that can be decoded; record or copy it again")


def _shape(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _frames(file: IO[bytes], form: Format, name: str) -> Iterator[av.AudioFrame]:
    if not file.seekable():
        with _open(file, form, _OPTIONS | _LIVE_OPTIONS) as container:
            yield from _decode_track(container, container.demux(), name)
        return
    start: int | None = 0
    while start is not None:
        # A plain file's reads run no Python code, in which Ctrl-C would be lost.
        file.seek(0)
        source = file if start == 0 and isinstance(file, io.BufferedReader) else window(file, start)
        with _open(source, form, _OPTIONS) as container:
            progress = _Progress(container)
            yield from _decode_track(container, progress, name)
            end = start + progress.bytes
            # FFmpeg stops at a link of a chained Ogg that has another codec, rate or number of channels.
            start = find_marker(file, form, end) if form == OGG else None
            if start is None:
                refuse_appended(file, form, end)
                if _is_cut_short(file, container, progress.seconds):
                    warn_cut_short(name)
                elif progress.failure:
                    raise progress.failure


def _open(file: IO[bytes], form: Format, options: dict[str, str]) -> InputContainer:
    return av.open(file, "r", form.codec, container_options=options)


def _decode_track(
    container: InputContainer, packets: Iterable["av.Packet[av.stream.Stream]"], name: str
) -> Iterator[av.AudioFrame]:
    tracks = container.streams.audio
    if not tracks:
        raise AudioError("it has no audio track; give a recording with sound")
    if len(tracks) > 1:
        warn_once(
            f"{name}: only the first of its {len(tracks)} audio tracks is read; extract others with ffmpeg"
        )
    track = tracks[0]
    if track.cctx is None:
        raise AudioError("its codec is not known; convert it to WAV or FLAC")
    for packet in packets:
        if packet.size and packet.stream_index == track.index:
            try:
                yield from track.decode(packet)
            except av.FFmpegError:
                # Joined MP3s have tags between them, and a WAV may end with a byte of padding.
                if packet.size > 1 and not bytes(packet).startswith(_TAGS):
                    warn_once(f"{name}: some of the audio is damaged; words may be missing, so copy it again")
    yield from track.decode(None)


class _Progress:
    """A container's packets, with how far they have reached and the error that ended them, if any."""

    def __init__(self, container: InputContainer) -> None:
        self._container = container
        self.bytes, self.seconds = 8, 0.0  # past the file's own marker
        self.failure: av.FFmpegError | None = None

    def __iter__(self) -> Iterator["av.Packet[av.stream.Stream]"]:
        try:
            for packet in self._container.demux():
                self.bytes = max(self.bytes, (packet.pos or 0) + 1)
                if packet.pts is not None and (unit := packet.time_base):
                    end = (packet.pts + (packet.duration or 0)) * unit.numerator / unit.denominator
                    self.seconds = max(self.seconds, end)
                yield packet
        except av.FFmpegError as error:
            self.failure = error


def _is_cut_short(file: IO[bytes], container: InputContainer, seconds_read: float) -> bool:
    kind, size = container.format.name.partition(",")[0], file.seek(0, 2)
    if kind == "ogg":
        file.seek(max(0, size - _LONGEST_OGG_PAGE))
        return not _ends_ogg_stream(file.read())
    stated = (container.duration or 0) / av.time_base - _MOST_MISSING_SECONDS
    if kind == "mp3":  # with no length header, the duration is a guess from the size and the bit rate
        return seconds_read < stated and size < stated * (container.streams.audio[0].cctx.bit_rate or 0) / 8
    return kind in ("mov", "matroska", "flac", "wv") and seconds_read < stated


def _ends_ogg_stream(tail: bytes) -> bool:
    """Whether the last page is whole and has the end-of-stream flag (RFC 3533, section 6)."""
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return False
    body = 27 + page[26]
    return bool(page[5] & 4) and len(page) >= body + sum(page[27:body])
