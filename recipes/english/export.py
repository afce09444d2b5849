"""The trained network and its states as a pynoise model, and back."""

from itertools import chain
from pathlib import Path
from typing import Any

import alignment
import detail
import numpy as np
import torch
from gaussians import SILENT, Mixture, States, context_of
from network import Network
from numpy.typing import NDArray
from speech import RATE
from talk import DIGITS
from torch import Tensor

from pynoise import FILLER, SILENCE, Analysis, Bank, Lexicon, Model, core
from pynoise.model import Dictionary, Phones, Settings

# Chosen on the dev sets. Each row is the chance to stay, step and skip.
SILENCE_MOVES, _FILLER_MOVES, PHONE_MOVES = (0.9, 0.1, 0), (0.9, 0.1, 0), (0.5, 0.48, 0.02)
SILENCE_BONUS = 1.5
"""Added to the log likelihood of silence: a pause is longer, and more common, than any state of a word."""
_WORD_PENALTY, _BEAM = 4.0, 50.0
_LARGEST_RUN = 2**15 // 127 - 8  # less what rounding can add to 16 weights
_SPEECH_LEVEL = -26.0  # the encoder ignores the level


@torch.no_grad()
def to_bank(
    network: Network,
    states: States,
    filler: Mixture,
    pairs: list[detail.Pair],
    dictionary: alignment.Dictionary,
) -> Bank:
    """A bank with no judge yet."""
    spelt = {word: [tuple(map(str.upper, way)) for way in ways] for word, ways in dictionary.items()}
    transitions = [SILENCE_MOVES, _FILLER_MOVES, *[PHONE_MOVES] * SILENT]
    phones = Phones(map(context_of, range(SILENT)))
    hmms = [SILENCE, FILLER], [1, 1], transitions, phones
    lexicon = Lexicon(*hmms, Dictionary.of(spelt), sorted(DIGITS), **word_lists())
    means = torch.cat([states.silence.means, filler.means, states.means]).half().float().numpy()
    log_weights = (
        states.silence.log_weights + SILENCE_BONUS,
        filler.log_weights,
        torch.zeros(len(phones)),
    )
    sizes = [len(states.silence.means), len(filler.means), *[1] * len(phones)]
    owners = np.repeat(np.arange(len(sizes)), sizes)
    mixtures = core.Mixtures(means, np.ones_like(means), torch.cat(log_weights).exp().numpy(), owners)
    analysis = Analysis("encoder", RATE, _arrays(network, pairs))
    return Bank(
        (Model(analysis, lexicon, mixtures, _SPEECH_LEVEL),), Settings((), _WORD_PENALTY, None, _BEAM)
    )


def states_of(bank: Bank) -> States:
    silence, phones = (
        bank.models[0].mixtures.select(list(states))
        for states in (bank.lexicon.states_of(SILENCE), bank.lexicon.phone_states)
    )
    means, weights, phone_means = (
        torch.tensor(x).float() for x in (silence.means, silence.weights, phones.means)
    )
    return States(Mixture(means, weights.log() - SILENCE_BONUS), phone_means)


def word_lists() -> dict[str, Any]:
    """The arguments of `Lexicon` that are kept in text files."""

    def rows(name: str) -> list[list[str]]:
        lines = Path(__file__).with_name(name).read_text().splitlines()
        return [line.split() for line in lines if line and not line.startswith("#")]

    return {"contrasts": rows("contrasts.txt"), "weak_words": [*chain(*rows("weak-words.txt"))]}


def _arrays(network: Network, pairs: list[detail.Pair]) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {}
    for name, layer in network.dense_layers().items():
        arrays |= _dense(name, layer.weight, layer.bias)
    for number, block in enumerate(network.blocks):
        arrays[f"blocks.{number}.taps"] = block.taps.detach().numpy()
        arrays[f"blocks.{number}.ahead"] = np.array([block.ahead], np.int32)
    early, late, offset = detail.estimate(pairs, network.output.weight)
    arrays |= _dense("detail.0", early, offset) | _dense("detail.1", late, torch.zeros_like(offset))
    return arrays | {"detail.after": np.array([detail.AFTER], np.int32)}


def _dense(name: str, weight: Tensor, bias: Tensor) -> dict[str, NDArray[Any]]:
    # AVX2 is faster if the first pairs of eight fours of weights, and the second, can be summed in 16 bits.
    runs = torch.nn.functional.pad(weight, (0, -weight.shape[1] % 32)).view(len(weight), -1, 8, 2, 2)
    sums = torch.stack([runs, -runs], dim=1).relu().sum(dim=(3, 5)).flatten(1).amax(dim=1)
    scale = torch.maximum(weight.abs().amax(dim=1) / 127, sums / _LARGEST_RUN).clamp(min=1e-12)
    tensors = {"weight": (weight / scale[:, None]).round().to(torch.int8), "scale": scale, "bias": bias}
    return {f"{name}.{part}": tensor.detach().numpy() for part, tensor in tensors.items()}
