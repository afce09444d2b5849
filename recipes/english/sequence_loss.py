"""Lattice-free MMI (Povey et al., 2016): what was said must beat every other sequence of phones.

Frames judged one by one overrate a faint word's likeness to a pause, and their errors add up along it.
"""

from typing import Any

import numpy as np
import torch
from alignment import PAUSE
from export import PHONE_MOVES, SILENCE_BONUS, SILENCE_MOVES
from forward_backward import Hmm, occupancies
from gaussians import NEIGHBOURS, SILENT, Shifts, States, classes_of
from network import Network, fastest_precision
from numpy.typing import NDArray
from talk import Labels, Talk
from torch import Tensor, nn

_SCALE = 0.35  # on the log likelihoods, since frames are far from independent
_FRAME_WEIGHT = 0.2
"""Of each frame's cross-entropy, which keeps its scores fit for the rule of belief."""
_TOLERANCE = 2  # frames by which a state may stray from its alignment
_LEAK = 1e-3
_UNKNOWN_LIKELIHOOD = 0.1  # of a word that the dictionary lacks, against the frame's best state
_DRAWS, _FRAMES_A_DRAW, _LEAST_VISITS = 30_000, 400, 2


class SequenceLoss(nn.Module):
    """Trains the network together with the means of its states."""

    learning_rate = 5e-4

    def __init__(self, network: Network, states: States, talk: Talk) -> None:
        super().__init__()
        self.network, self.shifts = network, Shifts(states)
        rng = np.random.default_rng(0)
        classes = torch.cat([classes_of(talk.draw(_FRAMES_A_DRAW, rng)[1][::2]) for _ in range(_DRAWS)])
        classes = classes[classes >= 0]
        frames, visits = (
            each.bincount(minlength=SILENT + 1) for each in (classes, classes.unique_consecutive())
        )
        # Only the classes that are heard take part. The others get the place -1, as the unknown class does.
        self._heard = visits.ge(_LEAST_VISITS).nonzero()[:, 0]
        self._places = torch.full((SILENT + 2,), -1).index_put((self._heard,), torch.arange(len(self._heard)))
        priors = frames[self._heard] / frames.sum()
        self._log_priors = priors.log()
        self._phones = _phone_bigram(self._heard.numpy(), visits[self._heard].numpy(), priors.numpy())

    def groups(self) -> list[dict[str, Any]]:
        """The parameters that AdamW takes with settings of their own. `pace` multiplies the learning rate."""
        return [
            {"params": list(self.network.output.parameters())},
            {"params": [self.shifts.shared, self.shifts.pause], "pace": 3, "weight_decay": 0},
            {"params": [self.shifts.own], "pace": 3, "weight_decay": 0.3},
        ]

    def forward(self, inputs: Tensor, labels: Labels) -> Tensor:
        with fastest_precision():
            features = self.network.features(inputs)
        silence, means = self.shifts.states()
        means = means[self._heard[:-1]]
        rounded, offsets = means.to(features.dtype), -means.square().sum(dim=1) / 2
        pauses = silence.log_densities(features.float()).logsumexp(dim=1, keepdim=True)
        examples = zip(features.chunk(len(labels)), pauses.chunk(len(labels)), labels, strict=True)
        losses = [
            self._of_example(_joined(example @ rounded.T, offsets, pause), self._places[classes_of(own)])
            for example, pause, own in examples
        ]
        return torch.stack(losses).sum() / len(features)

    def _of_example(self, scores: Tensor, aligned: Tensor) -> Tensor:
        """From the log likelihoods (frames, states). The gradient is a difference of occupancies."""
        likelihoods = _likelihoods(scores.detach()).numpy()
        chain, said, numerator = _numerator(self._phones, likelihoods, aligned.numpy())
        rivals, denominator = occupancies(self._phones, likelihoods)
        gradient = _with_posteriors(torch.from_numpy(rivals), scores.detach(), self._log_priors).numpy()
        frames, places = said.nonzero()
        np.subtract.at(
            gradient, (frames, chain[places]), np.float32((1 + _FRAME_WEIGHT) * said[frames, places])
        )
        gradient[said[:, chain < 0].sum(axis=1) > 0.01] = 0  # an unknown word teaches nothing
        # This has the loss for its value, and that gradient.
        linear = scores.flatten() @ torch.from_numpy(gradient).flatten()
        return linear - linear.detach() + (denominator - numerator) / _SCALE


@torch.compile
def _joined(products: Tensor, offsets: Tensor, pauses: Tensor) -> Tensor:
    return torch.cat([products + offsets, pauses], dim=1)


@torch.compile
def _likelihoods(scores: Tensor) -> Tensor:
    """Scaled, and against each frame's best. Silence is the last state."""
    scores = scores + SILENCE_BONUS * (torch.arange(scores.shape[1]) == scores.shape[1] - 1)
    return (_SCALE * (scores - scores.amax(dim=1, keepdim=True))).clamp(min=-20).exp()


@torch.compile
def _with_posteriors(rivals: Tensor, scores: Tensor, log_priors: Tensor) -> Tensor:
    return rivals + _FRAME_WEIGHT * (scores + log_priors).softmax(dim=1)


def _phone_bigram(classes: NDArray[np.int64], visits: NDArray[np.int64], priors: NDArray[np.float32]) -> Hmm:
    """The denominator. Its nodes are the edge of a word, the middle of each phone, and each pair's border."""
    half, neighbour = np.divmod(classes, len(NEIGHBOURS))
    phone, is_second = np.divmod(half, 2)
    pair = np.where(is_second, phone * PAUSE + neighbour, neighbour * PAUSE + phone)
    middle, border = 1 + phone, np.where(neighbour == NEIGHBOURS.index(None), 0, 1 + PAUSE + pair)
    sources, targets = (
        np.where(classes == SILENT, 0, np.where(is_second, *ends)).astype(np.uint32)
        for ends in ((middle, border), (border, middle))
    )
    enter = visits / np.bincount(sources, visits)[sources]
    stay = np.where(classes == SILENT, SILENCE_MOVES[0], PHONE_MOVES[0])
    return Hmm(sources, targets, enter.astype(np.float32), stay.astype(np.float32), _LEAK * priors)


def _numerator(
    phones: Hmm, likelihoods: NDArray[np.float32], classes: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.floating], float]:
    """The states that were said, in turn; their occupancies; and the log likelihood."""
    starts = np.flatnonzero(np.diff(classes, prepend=-2))
    chain, ends = classes[starts], np.append(starts[1:], len(classes))
    frames = np.arange(len(classes))[:, None]
    own = np.where(chain < 0, _UNKNOWN_LIKELIHOOD, likelihoods[:, chain]).astype(np.float64)
    own *= (starts - _TOLERANCE <= frames) & (frames < ends + _TOLERANCE)
    own[-1, :-1] = 0
    # The leak into the first state is too small for any path to begin again.
    nodes, tiny = np.arange(len(chain) + 1, dtype=np.uint32), 1e-100
    enter, stay = (each[chain].astype(np.float64) for each in (phones.enter, phones.stay))
    said, total = occupancies(Hmm(nodes[:-1], nodes[1:], enter, stay, tiny * (nodes[:-1] == 0)), own)
    return chain, said, total - np.log(tiny)
