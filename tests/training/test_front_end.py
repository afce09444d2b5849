"""A front end that learns arrays, which the model file keeps."""

from dataclasses import dataclass

import numpy as np

import pynoise
from pynoise.plugin_system import registry

MFCC = pynoise.Analysis("mfcc", 8000).front_end


@dataclass(frozen=True)
class Pca:
    size: int = 12

    def fit(self, recordings, sample_rate):
        frames = np.concatenate([MFCC.extract(samples, sample_rate) for samples, _ in recordings])
        return {"axes": np.linalg.eigh(np.cov(frames.T))[1][:, -self.size :].astype(np.float32)}

    def with_arrays(self, arrays):
        return Projected(arrays["axes"])


@dataclass(frozen=True)
class Projected:
    axes: np.ndarray
    cepstra = None

    def extract(self, samples, sample_rate):
        return MFCC.extract(samples, sample_rate) @ self.axes


def test_learned_arrays_are_saved_and_used(monkeypatch, corpus, unseen, tmp_path):
    plugins = registry.installed().plugins
    monkeypatch.setitem(
        plugins, ("front end", "pca"), plugins["front end", "mfcc"]._replace(name="pca", factory=Pca)
    )
    pynoise.train(corpus, plain=True, gaussians=1, front_end="pca").save(tmp_path / "pca.model")
    recognizer = pynoise.Recognizer(tmp_path / "pca.model")
    assert recognizer.bank.analysis.arrays["axes"].shape == (45, 12)
    utterances = pynoise.read_corpus(unseen)[:5]
    assert [recognizer.recognize(u).text for u in utterances] == [u.text for u in utterances]
