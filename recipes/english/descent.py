"""Stochastic gradient descent, for the small fits that follow the encoder's."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_LEARNING_RATE = 1e-2


def minimise(
    loss: Callable[[], Tensor],
    groups: list[dict[str, Any]],
    steps: int,
    constrain: Callable[[], None] = lambda: None,
) -> None:
    """By AdamW, at a rate that falls to zero. `loss` draws its batch, and `constrain` follows each step."""
    optimizer = torch.optim.AdamW(groups, _LEARNING_RATE, weight_decay=0)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    with torch.enable_grad():
        for _ in range(steps):
            optimizer.zero_grad()
            loss().backward()
            optimizer.step()
            schedule.step()
            constrain()
