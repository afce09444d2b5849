"""Trains the network on each frame's phones. It saves as it goes, and carries on where it stopped."""

import time
from pathlib import Path

import torch
from batches import Batches
from muon import Muon
from network import Network, fastest_precision
from talk import CLASSES, IGNORED
from torch import Tensor
from torch.nn import functional

from pynoise import Bank

_LEARNING_RATE, _WEIGHT_DECAY = 1.5e-3, 0.06
_WARM_UP = 100
_DECAY_SHARE = 0.8
_LABEL_WEIGHTS = (1.0, 0.5, 0.15, 0.2)
_SAVE_EVERY = 100
_PARTS = 8  # of a batch, so that each fits the cache


class Trainer:
    def __init__(self, checkpoint: Path, steps: int, base: Bank | None) -> None:
        torch.manual_seed(0)
        self.network, self.step = Network(sum(CLASSES)), 0
        if base:
            self.network.start_from(base.analysis.arrays)
        self._checkpoint, self._steps = checkpoint, steps
        named = list(self.network.named_parameters())
        matrices = {name: p for name, p in named if name.endswith("weight") and "head" not in name}
        self._optimizers = (
            Muon(matrices.values(), _WEIGHT_DECAY),
            torch.optim.AdamW([p for name, p in named if name not in matrices], betas=(0.9, 0.98)),
        )
        if checkpoint.exists():
            saved = torch.load(checkpoint)
            self.step = saved["step"]
            self.network.load_state_dict(saved["network"])
            for optimizer, state in zip(self._optimizers, saved["optimizers"], strict=True):
                optimizer.load_state_dict(state)

    def train(self, batches: Batches) -> None:
        began, total = time.monotonic(), torch.zeros(2)
        for batch in batches.ahead(range(self.step, self._steps)):
            inputs, labels = map(torch.from_numpy, batch)
            for part in zip(inputs.chunk(_PARTS), labels.long().chunk(_PARTS), strict=True):
                losses = self._losses(*part) / _PARTS
                losses.mean().backward()
                total += losses.detach()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
            share = min((self.step + 1) / _WARM_UP, 1, (1 - self.step / self._steps) / _DECAY_SHARE)
            for optimizer in self._optimizers:
                optimizer.param_groups[0]["lr"] = _LEARNING_RATE * share
                optimizer.step()
                optimizer.zero_grad()
            self.step += 1
            if self.step % _SAVE_EVERY == 0 or self.step == self._steps:
                self._save()
                (loss, further), seconds = total / _SAVE_EVERY, time.monotonic() - began
                print(
                    f"step {self.step}: loss {loss:.3f}, {further:.3f} further on; {seconds:.0f} s",
                    flush=True,
                )
                began, total = time.monotonic(), torch.zeros(2)

    def _losses(self, inputs: Tensor, labels: Tensor) -> Tensor:
        with fastest_precision():
            logits = self.network(inputs)
        return torch.stack([_cross_entropy(each, labels.flatten(0, 1)) for each in logits])

    def _save(self) -> None:
        states = [optimizer.state_dict() for optimizer in self._optimizers]
        draft = self._checkpoint.with_suffix(".part")
        torch.save({"step": self.step, "network": self.network.state_dict(), "optimizers": states}, draft)
        draft.replace(self._checkpoint)


@torch.compile
def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    terms = [
        weight * functional.cross_entropy(part.float(), labels[:, n], ignore_index=IGNORED, reduction="sum")
        for n, (part, weight) in enumerate(
            zip(logits.split(list(CLASSES), dim=1), _LABEL_WEIGHTS, strict=True)
        )
    ]
    return torch.stack(terms).sum() / len(labels)
