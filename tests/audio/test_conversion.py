import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pynoise import AudioError
from pynoise.audio import StreamConverter

INTEGERS = np.random.default_rng(0).integers(-9000, 9000, (12000, 2), np.int16)
MONO = INTEGERS[:, 0]
INPUTS = {"bytes": MONO.tobytes(), "floats": MONO / 2**15, "list": MONO.tolist(), "stereo": INTEGERS}


def convert(chunks, from_rate, to_rate):
    converter = StreamConverter(from_rate, to_rate)
    return np.concatenate([*map(converter.feed, chunks), converter.finish()])


@given(
    st.sampled_from(list(INPUTS)),
    st.sampled_from([8000, 11025, 16000, 44100, 48000]),
    st.lists(st.integers(2, 12000), max_size=12),
)
def test_the_output_does_not_depend_on_the_chunks(kind, rate, cuts):
    whole, cuts = INPUTS[kind], sorted(cuts)
    chunks = [whole[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert_array_equal(convert(chunks, rate, 16000), convert([whole], rate, 16000), strict=True)


@pytest.mark.parametrize("kind", ["bytes", "floats", "list"])
def test_the_output_is_that_of_resampling_at_once(kind):
    assert_allclose(convert([INPUTS[kind]], 44100, 8000), soxr.resample(MONO / 2**15, 44100, 8000), atol=1e-5)


def test_mono_at_the_right_rate_is_not_held_back_or_shared():
    buffer = np.ones(3, np.float32)
    samples = StreamConverter(8000, 8000).feed(buffer)
    buffer[:] = 0
    assert samples.tolist() == [1, 1, 1]


@pytest.mark.parametrize("chunks", [[0.5], [[np.nan]], [np.zeros((100, 2)), np.zeros(100)], [[[1], [1, 2]]]])
def test_chunks_that_are_not_audio_are_refused(chunks):
    with pytest.raises(AudioError):
        convert(chunks, 8000, 8000)
