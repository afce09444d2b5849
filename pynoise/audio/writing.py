"""Writing audio files."""

import io
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pynoise.audio.samples import as_mono, check_rate
from pynoise.errors import AudioError
from pynoise.files import StrPath, atomic_write


def write_audio(path: StrPath, samples: ArrayLike, sample_rate: int) -> None:
    """Write 16-bit mono, clipped at full scale: FLAC if the name ends in `.flac`, else WAV."""
    import soundfile

    check_rate(sample_rate)
    suffix = Path(path).suffix.lower()
    if suffix in (".mp3", ".ogg", ".opus", ".m4a"):
        raise AudioError(f"{path}: lossy formats are not written; name it .wav or .flac")
    integers = np.rint(as_mono(samples).clip(-1, 1 - 2.0**-15) * 2**15).astype(np.int16)
    # libsndfile seeks back to the header, which a pipe does not allow.
    encoded = io.BytesIO()
    soundfile.write(encoded, integers, sample_rate, "PCM_16", format="FLAC" if suffix == ".flac" else "WAV")
    with atomic_write(path) as file:
        file.write(encoded.getbuffer())
