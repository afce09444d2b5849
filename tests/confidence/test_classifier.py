import numpy as np
import pytest

from pynoise import core


@pytest.mark.parametrize("units", [1, 16, 17, 200])
@pytest.mark.parametrize("spread", [0.01, 1, 1000])
def test_probabilities_equal_the_formula(units, spread):
    rng = np.random.default_rng(units)
    hidden, output = rng.normal(size=(6, units)), rng.normal(size=units + 1) / units**0.5
    rows = rng.normal(0, spread, (40, 5))
    log_odds = np.tanh(rows @ hidden[:-1] + hidden[-1]) @ output[:-1] + output[-1]
    expected = 1 / (1 + np.exp(-log_odds))
    np.testing.assert_allclose(core.Classifier(hidden, output).probabilities(rows), expected, atol=1e-4)
