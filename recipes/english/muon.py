"""Muon (Jordan et al., 2024): momentum, with each matrix's update made nearly orthogonal."""

from collections.abc import Iterable

import torch
from network import fastest_precision
from torch import Tensor

_MOMENTUM = 0.95
_POLYNOMIAL = 3.4445, -4.775, 2.0315
"""Five rounds of a x + b x³ + c x⁵ bring every singular value near 1."""


class Muon(torch.optim.Optimizer):
    """PyTorch's own always works in bfloat16, which most processors only emulate."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            update = _orthogonal(matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM))
            # This scale gives the update the size of AdamW's, so that both take one learning rate.
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.add_(update, alpha=-group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-7)
    with fastest_precision():
        for _ in range(5):
            gram = matrix @ matrix.T
            matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
