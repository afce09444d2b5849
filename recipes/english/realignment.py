"""Better alignments from the partly trained network, which copes with accents and children far better."""

import alignment
import network
import numpy as np
import torch
from alignment import PHONES, Alignment, Dictionary
from talk import CLASSES, Talk

from pynoise import SILENCE, Floats, Lexicon

_PRIOR_SCALE = 0.8
_ACOUSTIC_SCALE = 2.0  # so that the weights of unknown words suit these scores as they do cepstral ones


@torch.no_grad()
def realign(model: network.Network, talk: Talk, dictionary: Dictionary) -> list[Alignment]:
    """Each phone is a word of two states, whose scores are the network's posteriors over their priors."""
    transitions = [(0.5, 0.49, 0.01), (0.5, 0.5, 0)] * len(PHONES) + [(0.9, 0.1, 0)]
    phones = Lexicon([*PHONES, SILENCE], [2] * len(PHONES) + [1], transitions)
    log_priors = _PRIOR_SCALE * np.log(talk.shares_of_halves(), dtype=np.float32)

    def scores(samples: Floats) -> Floats:
        powers = network.mel_powers(samples)
        with torch.compiler.set_stance("force_eager"), torch.autocast("cpu", torch.bfloat16):
            # Lengths are rounded up, since every new shape makes PyTorch prepare new kernels.
            inputs = network.inputs(np.pad(powers, ((0, -len(powers) % 128), (0, 0)), "edge"))
            logits = model.head(model(torch.from_numpy(inputs)[None])[1][0, : len(powers) // 2])
        log_posteriors: Floats = logits[:, : CLASSES[0]].float().log_softmax(dim=1).numpy()
        return _ACOUSTIC_SCALE * (log_posteriors - log_priors)

    return alignment.align_all(talk.speech, dictionary, phones, scores, 2)
