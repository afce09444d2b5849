"""Audio files, pipes, microphones and arrays, as mono samples."""

from pynoise.audio.conversion import StreamConverter
from pynoise.audio.formats import is_recording
from pynoise.audio.reading import AudioFile, AudioReader, File, Samples, detached, open_audio, read_audio
from pynoise.audio.samples import (
    MAX_ARRAY_CHANNELS,
    MAX_SAMPLE_RATE,
    MIN_SAMPLE_RATE,
    as_mono,
    check_bandwidth,
    resample,
)
from pynoise.audio.writing import write_audio

__all__ = [
    "MAX_ARRAY_CHANNELS",
    "MAX_SAMPLE_RATE",
    "MIN_SAMPLE_RATE",
    "AudioFile",
    "AudioReader",
    "File",
    "Samples",
    "StreamConverter",
    "as_mono",
    "check_bandwidth",
    "detached",
    "is_recording",
    "open_audio",
    "read_audio",
    "resample",
    "write_audio",
]
