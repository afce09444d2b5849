"""Plot how white noise fills the valleys of a vowel's spectrum, into pmc.png. Needs matplotlib."""

import numpy as np
from matplotlib.figure import Figure

import pynoise
from pynoise import core

DECIBELS = 10 / np.log(10)  # in one unit of natural log power

model = pynoise.Recognizer("digits").bank.models[0]
analysis, cepstra = model.analysis, model.analysis.require_cepstra("this plot")
states = model.lexicon.states_of("five")
vowel = model.states == states[len(states) // 2]


def spectrum(mixtures: core.Mixtures) -> pynoise.Floats:
    statics = mixtures.weights[vowel] @ mixtures.means[vowel, : cepstra.count]
    return np.asarray(DECIBELS * cepstra.inverse @ statics)


figure = Figure(layout="constrained")
axes = figure.add_subplot(xlabel="mel band", ylabel="power, dB", title='The middle of "five"')
axes.plot(spectrum(model.mixtures), label="clean")
for snr in (20, 10, 0):
    samples = np.random.default_rng(0).normal(
        0, 10 ** ((model.speech_level - snr) / 20), analysis.sample_rate
    )
    noise = pynoise.Noise.from_recording(samples.astype(np.float32), analysis)
    environment = core.Environment(noise.mean[: cepstra.count], noise.variance)
    axes.plot(spectrum(core.pmc(model.mixtures, cepstra, environment)), label=f"SNR {snr} dB")
axes.legend()
figure.savefig("pmc.png")
print("wrote pmc.png")
