"""From the network's features to tied phone states that share one variance."""

from typing import NamedTuple

import torch
from alignment import PAUSE, PHONES
from batches import Batches
from descent import minimise
from network import Network, fastest_precision
from talk import IGNORED, Labels
from torch import Tensor

from pynoise.model import Context

NEIGHBOURS = (*PHONES, None)
"""None stands for the edge of a word."""
_FIRST_BATCH = 1_000_000  # far from those that trained the network
HALVES = 2 * PAUSE
SILENT = HALVES * len(NEIGHBOURS)
"""The class of silence. Every other class is a half of a phone beside one of `NEIGHBOURS`."""
_HALF_OF = torch.arange(SILENT) // len(NEIGHBOURS)
_SIDE_OF = _HALF_OF % 2 * len(NEIGHBOURS) + torch.arange(SILENT) % len(NEIGHBOURS)
_PARTS = torch.cat([torch.nn.functional.one_hot(part) for part in (_HALF_OF, _SIDE_OF)], dim=1).float()
"""A class is its half-phone, plus its neighbour on that side. So one that was never heard has a mean too."""

DIMENSION = 96
_SHRINKAGE = 0.4  # of the shared covariance, towards the identity
_TEMPERATURE = 3.0
_PRIOR_FRAMES = 30
"""A mean leans towards the sum of its `_PARTS` as if so many frames lay there."""
_COMMON_FRAMES = 200  # a class with more has hardly more say in the parts
_SILENCE_GAUSSIANS, _FILLER_GAUSSIANS = 8, 120
_STEPS, _FRAMES_A_STEP = 1500, 1024


class Mixture(NamedTuple):
    means: Tensor
    log_weights: Tensor

    def log_densities(self, features: Tensor) -> Tensor:
        """(frames, Gaussians), without the terms that all Gaussians of unit variance share."""
        return features @ self.means.T - self.means.square().sum(dim=1) / 2 + self.log_weights


class States(NamedTuple):
    """Gaussians of unit variance."""

    silence: Mixture
    means: Tensor
    """One for each class of phone."""


class Shifts(torch.nn.Module):
    """Learned moves of the means.

    States that share a part move together, and weight decay holds each near that shared move.
    """

    def __init__(self, start: States) -> None:
        super().__init__()
        self._start = start
        self.shared, self.own, self.pause = (
            torch.nn.Parameter(torch.zeros(count, DIMENSION))
            for count in (_PARTS.shape[1], SILENT, len(start.silence.means))
        )

    def states(self) -> States:
        silence, means = self._start
        moved = silence._replace(means=silence.means + self.pause)
        return States(moved, means + _PARTS @ self.shared + self.own)


def context_of(number: int) -> Context:
    half, neighbour = divmod(number, len(NEIGHBOURS))
    name = NEIGHBOURS[neighbour]
    return Context(PHONES[half // 2].upper(), half % 2, name and name.upper())


def classes_of(labels: Labels) -> Tensor:
    """Each frame's class, or -1 if it is not known."""
    half, near, _, crosses = torch.from_numpy(labels).long().flatten(0, -2).T
    neighbour = torch.where(crosses == 1, NEIGHBOURS.index(None), near)
    classes = torch.where(half == HALVES, SILENT, half * len(NEIGHBOURS) + neighbour)
    return torch.where(half == IGNORED, -1, classes)


@torch.no_grad()
def collect(network: Network, batches: Batches, count: int) -> tuple[Tensor, Tensor]:
    """The features and classes of the frames of `count` batches."""
    features, classes = [], []
    for number in range(_FIRST_BATCH, _FIRST_BATCH + count):
        inputs, labels = batches[number]
        with fastest_precision():
            rows = torch.cat([network.features(part) for part in torch.from_numpy(inputs).chunk(4)])
        own = classes_of(labels)
        features.append(rows[own >= 0].half())
        classes.append(own[own >= 0])
    return torch.cat(features), torch.cat(classes)


def estimate(network: Network, features: Tensor, classes: Tensor, steps: int = _STEPS) -> States:
    """Linear discriminant analysis, and then cross-entropy on each frame's state. It projects `network`."""
    torch.manual_seed(0)
    speech, spoken = features[classes != SILENT].float(), classes[classes != SILENT]
    counts = torch.bincount(spoken, minlength=SILENT).float()
    means = _means(torch.zeros(SILENT, speech.shape[1]).index_add_(0, spoken, speech), counts[:, None])
    centre = speech.mean(dim=0)
    projection = _discriminants(speech - means[spoken], means[spoken] - centre)
    projected = (features.float() - centre) @ projection
    silence = _clusters(projected[classes == SILENT], _SILENCE_GAUSSIANS)
    rotation, silence, phones = _discriminate(
        projected, classes, silence, (means - centre) @ projection, steps
    )
    network.project(centre, projection @ rotation)
    return States(silence, phones.means)


def _means(sums: Tensor, counts: Tensor) -> Tensor:
    """Each class's mean, smoothed towards the weighted least-squares fit of its parts."""
    weighted = _PARTS / (counts + _COMMON_FRAMES)
    normal = weighted.T @ (counts * _PARTS) + 1e-3 * torch.eye(_PARTS.shape[1])
    prior: Tensor = _PARTS @ torch.linalg.solve(normal, weighted.T @ sums)
    return (sums + _PRIOR_FRAMES * prior) / (counts + _PRIOR_FRAMES)


def _discriminants(within: Tensor, between: Tensor) -> Tensor:
    """The directions in which the states differ most, scaled to the spread within a state."""
    covariance = (within.T @ within).double() / len(within)
    identity = torch.eye(len(covariance)) * covariance.trace() / len(covariance)
    spreads, axes = torch.linalg.eigh((1 - _SHRINKAGE) * covariance + _SHRINKAGE * identity)
    whitening = axes / spreads.sqrt()
    _, directions = torch.linalg.eigh(whitening.T @ (between.T @ between).double() @ whitening)
    projection: Tensor = whitening @ directions.flip(1)[:, :DIMENSION] / _TEMPERATURE**0.5
    return projection.float()


def _clusters(features: Tensor, count: int) -> Mixture:
    """k-means."""
    features = features[torch.randperm(len(features))[:100_000]]
    means = features[:count]
    for _ in range(10):
        nearest = torch.cdist(features, means).argmin(dim=1)
        sizes = torch.bincount(nearest, minlength=count) + 1.0
        means = means.index_add(0, nearest, features) / sizes[:, None]
    return Mixture(means, (sizes / sizes.sum()).log())


def _discriminate(
    features: Tensor, classes: Tensor, silence: Mixture, means: Tensor, steps: int
) -> tuple[Tensor, Mixture, Mixture]:
    """A further map of the features, and better means."""
    log_priors = ((torch.bincount(classes) + 1) / len(classes)).log()
    rotation = torch.eye(DIMENSION, requires_grad=True)
    shifts = Shifts(States(silence, means))

    def mixtures() -> tuple[Mixture, Mixture]:
        quiet, moved = shifts.states()
        return quiet._replace(means=quiet.means @ rotation), Mixture(moved @ rotation, log_priors[:SILENT])

    def loss() -> Tensor:
        frames = torch.randint(len(features), (_FRAMES_A_STEP,))
        quiet, phones = (mixture.log_densities(features[frames] @ rotation) for mixture in mixtures())
        logits = torch.cat([phones, quiet.logsumexp(dim=1, keepdim=True) + log_priors[SILENT]], dim=1)
        return torch.nn.functional.cross_entropy(logits, classes[frames])

    free, held = [rotation, shifts.shared, shifts.pause], [shifts.own]
    minimise(loss, [{"params": free}, {"params": held, "weight_decay": 0.5}], steps)
    with torch.no_grad():
        return rotation.detach(), *mixtures()


def filler(features: Tensor, classes: Tensor, means: Tensor, steps: int = _STEPS) -> Mixture:
    """A small mixture that scores a frame as a free loop of phones does: by its best state, less a constant.

    The constant brings it, on average, to the likelihood of all the states together, as silence's is.
    """
    torch.manual_seed(0)
    features, is_speech = features.float(), classes != SILENT
    counts = torch.bincount(classes[is_speech], minlength=SILENT)
    phones = Mixture(*(each[counts >= _PRIOR_FRAMES] for each in (means, counts.log())))
    some = features[is_speech][:: max(1, len(features) // 20_000)]
    together = phones._replace(log_weights=phones.log_weights.log_softmax(dim=0)).log_densities(some)
    phones = phones._replace(log_weights=torch.zeros(len(phones.means)))
    constant = (phones.log_densities(some).amax(dim=1) - together.logsumexp(dim=1)).mean()
    fitted = Mixture(
        *(tensor.clone().requires_grad_() for tensor in _clusters(phones.means, _FILLER_GAUSSIANS))
    )
    weights = torch.where(is_speech, 1.0, 0.3)

    def loss() -> Tensor:
        frames = torch.randint(len(features), (_FRAMES_A_STEP,))
        wanted = phones.log_densities(features[frames]).amax(dim=1) - constant
        given = fitted.log_densities(features[frames]).logsumexp(dim=1)
        return (weights[frames] * (given - wanted).square()).mean()

    minimise(loss, [{"params": list(fitted)}], steps)
    return Mixture(*(tensor.detach() for tensor in fitted))
