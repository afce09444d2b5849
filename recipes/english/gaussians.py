"""From the network's features to tied phone states that share one variance."""

from typing import NamedTuple

import numpy as np
import torch
from alignment import PAUSE, PHONES
from batches import Batches
from network import Network
from talk import IGNORED, Labels
from torch import Tensor

from pynoise.model import BOUNDARY, Context

_NEIGHBOURS = (*PHONES, BOUNDARY, None)
_FIRST_BATCH = 1_000_000  # far from those that trained the network
HALVES = 2 * PAUSE
SILENT = HALVES * len(_NEIGHBOURS)
"""The class of silence. Every other class is a half of a phone beside one of `_NEIGHBOURS`."""


def context_of(number: int) -> Context:
    half, neighbour = divmod(number, len(_NEIGHBOURS))
    name = _NEIGHBOURS[neighbour]
    return Context(PHONES[half // 2].upper(), half % 2, name and name.upper())


def classes_of(labels: Labels) -> Tensor:
    """Each frame's class, or -1 if it is not known."""
    half, near, _, crosses = torch.from_numpy(labels).long().flatten(0, -2).T
    neighbour = torch.where(crosses == 1, _NEIGHBOURS.index(BOUNDARY), near)
    classes = torch.where(half == HALVES, SILENT, half * len(_NEIGHBOURS) + neighbour)
    return torch.where(half == IGNORED, -1, classes)


@torch.no_grad()
def collect(network: Network, batches: Batches, count: int) -> tuple[Tensor, Tensor]:
    """The features and classes of the frames of `count` batches."""
    features, classes = [], []
    for number in range(_FIRST_BATCH, _FIRST_BATCH + count):
        inputs, labels = batches[number]
        with torch.autocast("cpu", torch.bfloat16):
            rows = torch.cat([torch.cat(network(part), dim=-1) for part in torch.from_numpy(inputs).chunk(4)])
        own = classes_of(labels)
        features.append(rows.flatten(0, 1)[own >= 0])
        classes.append(own[own >= 0])
    return torch.cat(features), torch.cat(classes)
