"""Minimises a loss over the batches. It saves as it goes, and carries on where it stopped."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from batches import Batches
from frame_loss import FrameLoss
from muon import Muon
from sequence_loss import SequenceLoss
from talk import Labels
from torch import Tensor

from pynoise import Floats

_WEIGHT_DECAY = 0.06
_WARM_UP = 100
_DECAY_SHARE = 0.8
_SAVE_EVERY = 100
_PARTS = 8  # of a batch, so that each fits the cache


class Trainer:
    def __init__(self, loss: FrameLoss | SequenceLoss, checkpoint: Path, steps: int) -> None:
        self._loss, self._checkpoint, self._steps, self._step = loss, checkpoint, steps, 0
        self._parameters, groups = list(loss.parameters()), loss.groups()
        grouped = {parameter for group in groups for parameter in group["params"]}
        rest = {name: p for name, p in loss.named_parameters() if p not in grouped}
        matrices = [rest.pop(name) for name in list(rest) if name.endswith("weight")]
        self._optimizers = (
            Muon(matrices, _WEIGHT_DECAY),
            torch.optim.AdamW([{"params": list(rest.values())}, *groups], betas=(0.9, 0.98)),
        )
        if checkpoint.exists():
            saved = torch.load(checkpoint)
            self._step = saved["step"]
            loss.load_state_dict(saved["parameters"])
            for optimizer, state in zip(self._optimizers, saved["optimizers"], strict=True):
                optimizer.load_state_dict(state)

    def train(self, batches: Batches) -> None:
        began, first = time.monotonic(), self._step
        losses: list[Tensor] = []
        ahead = batches.ahead(range(first, self._steps))
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for batch in ahead:
                apply = map if self._step == first else threads.map  # only one thread may compile
                results = apply(self._gradients, *(np.split(array, _PARTS) for array in batch))
                values, *gradients = zip(*results, strict=True)
                for parameter, parts in zip(self._parameters, gradients, strict=True):
                    parameter.grad = torch.stack(parts).mean(dim=0)
                self._update()
                losses += values
                if self._step % _SAVE_EVERY == 0 or self._step == self._steps:
                    self._save()
                    seconds = time.monotonic() - began
                    print(f"step {self._step}: loss {np.mean(losses):.3f}; {seconds:.0f} s", flush=True)
                    began, losses = time.monotonic(), []

    def _gradients(self, inputs: Floats, labels: Labels) -> tuple[Tensor, ...]:
        """The loss, and its gradient for each parameter."""
        torch.set_flush_denormal(True)  # the posteriors of unlikely states would slow all that they touch
        loss = self._loss(torch.from_numpy(inputs), labels)
        return loss.detach(), *torch.autograd.grad(loss, self._parameters)

    def _update(self) -> None:
        torch.nn.utils.clip_grad_norm_(self._parameters, 2.0)
        share = min((self._step + 1) / _WARM_UP, 1, (1 - self._step / self._steps) / _DECAY_SHARE)
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self._loss.learning_rate * group.get("pace", 1) * share
            optimizer.step()
        self._step += 1

    def _save(self) -> None:
        states = [optimizer.state_dict() for optimizer in self._optimizers]
        draft = self._checkpoint.with_suffix(".part")
        torch.save({"step": self._step, "parameters": self._loss.state_dict(), "optimizers": states}, draft)
        draft.replace(self._checkpoint)
