"""The encoder's detail: what an early block hears, and the phones' features leave out.

Training keeps little but English phones in the last block, so two words of another language can look alike
there. The detail is the part of an early block that those features do not predict, along the directions that
vary most with the speech and least with the place, the talker and the pauses.
"""

from typing import NamedTuple

import scipy.linalg
import torch
from alignment import PAUSE
from batches import Batches
from network import Network
from torch import Tensor

AFTER, DIMENSION = 2, 64
"""The blocks before it, and its size. Later blocks did worse on the dev sets."""
_PAIRS = 1200
_LEAST_STEPS = 25  # of speech, for their mean to stand for the talker
_START_STEPS = 6  # in which the encoder has not learned the level yet
_TALKER_WEIGHT, _SHRINKAGE, _RIDGE = 2.0, 0.1, 50.0
_VARIANCE = 0.4  # of each feature, which sets its say beside the others


class Pair(NamedTuple):
    """The same talk in two places. The rows are (2, steps, channels)."""

    early: Tensor
    last: Tensor
    is_speech: Tensor


@torch.no_grad()
def collect(network: Network, batches: Batches) -> list[Pair]:
    pairs = []
    for number in range(_PAIRS):
        inputs, labels = batches.pair(number)
        is_speech = torch.from_numpy(labels[1::2, 0] != 2 * PAUSE)
        pairs.append(Pair(*network.rows(torch.from_numpy(inputs), AFTER), is_speech))
    return pairs


def estimate(pairs: list[Pair], output: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The weights on the early and the last rows, and the bias. `output` gives the phones' features."""
    early, last, is_speech = (torch.stack(parts) for parts in zip(*pairs, strict=True))
    known = torch.nn.functional.pad(last @ output.T, (0, 1), value=1.0)
    normal = _scatter(known) + _RIDGE * torch.eye(known.shape[-1])
    regression = torch.linalg.solve(normal, known.flatten(0, 2).T @ early.flatten(0, 2))
    rest = (early - known @ regression).transpose(0, 1)
    speech = rest[:, is_speech]
    takes = speech.split(is_speech.sum(dim=1).tolist(), dim=1)
    talkers = torch.stack([take.mean(dim=1) for take in takes if take.shape[1] >= _LEAST_STEPS])
    nuisance = _covariance(speech[0] - speech[1]) / 2 + _TALKER_WEIGHT * _covariance(talkers)
    # Silence has no detail, so a word would be heard wherever a pause had some.
    nuisance += _covariance(rest[:, ~is_speech]) + _covariance(rest[:, :, :_START_STEPS])
    nuisance += _SHRINKAGE * nuisance.diagonal().mean() * torch.eye(len(nuisance))
    ratios, directions = map(torch.from_numpy, scipy.linalg.eigh(_covariance(speech), nuisance))
    projection = (directions * (_VARIANCE / ratios).sqrt()).flip(1)[:, :DIMENSION]
    predicted = regression @ projection
    return projection.T, -predicted[:-1].T @ output, -predicted[-1]


def _scatter(rows: Tensor) -> Tensor:
    return rows.flatten(0, -2).T @ rows.flatten(0, -2)


def _covariance(rows: Tensor) -> Tensor:
    """About zero."""
    return _scatter(rows) / rows[..., 0].numel()
