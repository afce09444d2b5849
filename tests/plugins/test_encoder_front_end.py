import pickle

import numpy as np
import pytest
from encoders import random_arrays

from pynoise import Analysis, PluginError, core

ARRAYS = random_arrays(channels=32, hidden=64, dimension=8, taps=3, aheads=(1, 0))
SAMPLES = np.random.default_rng(0).standard_normal(80_000).astype(np.float32)


@pytest.mark.parametrize("rate", [8000, 16000])
def test_it_gives_the_features_of_its_arrays_at_both_rates(rate):
    analysis = pickle.loads(pickle.dumps(Analysis("encoder", 16000, ARRAYS))).at_rate(rate)
    assert (analysis.dimension, analysis.sample_rates, analysis.cepstra) == (8, (8000, 16000), None)
    features = analysis.extract(SAMPLES)
    np.testing.assert_array_equal(features, core.Encoder(ARRAYS).extract(SAMPLES, rate))
    assert len(features) * analysis.frame_seconds == pytest.approx(len(SAMPLES) / rate, abs=0.025)


def test_the_detail_follows_the_same_features_only_if_it_is_asked_for():
    arrays = random_arrays(channels=32, hidden=64, dimension=8, taps=3, aheads=(1, 0), detail=5)
    usual, detailed = (Analysis(spec, 16000, arrays) for spec in ("encoder", "encoder:detail=true"))
    assert (usual.dimension, detailed.dimension) == (8, 13)
    np.testing.assert_array_equal(detailed.extract(SAMPLES)[:, :8], usual.extract(SAMPLES))


def test_a_stream_that_starts_late_agrees_after_its_history():
    analysis = Analysis("encoder", 16000, ARRAYS)
    stream = analysis.stream()
    late = np.concatenate([*map(stream.feed, np.array_split(SAMPLES[16000:], 7)), stream.finish()])
    settled = round(stream.history_seconds / analysis.frame_seconds)
    assert 0 < settled < len(late)
    np.testing.assert_array_equal(late[settled:], analysis.extract(SAMPLES)[50 + settled :])


@pytest.mark.parametrize(
    ("rate", "arrays", "message"),
    [
        (16000, None, "no weights of its own"),
        (16000, ARRAYS | {"output.bias": np.zeros(3)}, "output.bias"),
        (44100, ARRAYS, "16000 or 8000"),
    ],
)
def test_what_it_cannot_work_with_is_refused(rate, arrays, message):
    with pytest.raises(PluginError, match=message):
        Analysis("encoder", rate, arrays)
