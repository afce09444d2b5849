"""Audio files, pipes, microphones and arrays, as mono samples."""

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
    "read_audio",
    "resample",
    "write_audio",
]
