"""Audio files, pipes, microphones and arrays, as mono samples."""

from pynoise.audio.formats import is_recording
from pynoise.audio.reading import (
    MAX_ARRAY_CHANNELS,
    MAX_SAMPLE_RATE,
    MIN_SAMPLE_RATE,
    AudioFile,
    as_mono,
    read_audio,
    resample,
    write_audio,
)

__all__ = [
    "MAX_ARRAY_CHANNELS",
    "MAX_SAMPLE_RATE",
    "MIN_SAMPLE_RATE",
    "AudioFile",
    "as_mono",
    "is_recording",
    "read_audio",
    "resample",
    "write_audio",
]
