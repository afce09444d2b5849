"""Cross-entropy on each frame's phones, with which the network begins."""

from typing import Any

import torch
from network import BOTTLENECK, CHANNELS, Block, Network, fastest_precision, rms_norm
from talk import CLASSES, IGNORED, Labels
from torch import Tensor, nn
from torch.nn import functional

_LABEL_WEIGHTS = (1.0, 0.5, 0.15, 0.2)


class FrameLoss(nn.Module):
    """Its own layers serve only to train the network. Half of the loss lies a block further on."""

    learning_rate = 1.5e-3

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, self.further = network, Block(0)
        self.further_output = nn.Linear(CHANNELS, 2 * BOTTLENECK)
        self.heads = nn.ModuleList(nn.Linear(BOTTLENECK, sum(CLASSES)) for _ in range(2))

    def groups(self) -> list[dict[str, Any]]:
        """The matrices that AdamW takes, in place of Muon."""
        return [{"params": list(self.heads.parameters())}]

    def forward(self, inputs: Tensor, labels: Labels) -> Tensor:
        with fastest_precision():
            rows = self.network(inputs)
            features = self.network.output(rms_norm(rows)), self.further_output(rms_norm(self.further(rows)))
            logits = [
                head(each.view(-1, BOTTLENECK)) for head, each in zip(self.heads, features, strict=True)
            ]
        wanted = torch.from_numpy(labels).long().flatten(0, 1)
        return torch.stack([_cross_entropy(each, wanted) for each in logits]).mean()


@torch.compile
def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    terms = [
        weight * functional.cross_entropy(part.float(), labels[:, n], ignore_index=IGNORED, reduction="sum")
        for n, (part, weight) in enumerate(
            zip(logits.split(list(CLASSES), dim=1), _LABEL_WEIGHTS, strict=True)
        )
    ]
    return torch.stack(terms).sum() / len(labels)
