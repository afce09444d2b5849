"""The encoder in PyTorch. `pynoise.core.Encoder` runs the same network in 8 bits."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from speech import RATE
from torch import Tensor, nn
from torch.nn import functional

from pynoise import Floats, core

BANDS, WINDOW = 40, 400
LOW_HZ, HIGH_HZ = 60, 7000
STRIDE = 4
"""Mel frames in one step of the network, which gives two frames of features."""
CHANNELS, HIDDEN, TAPS, BOTTLENECK = 256, 512, 7, 128
AHEAD = (1, 1, 1, 1, 2, 0, 0)
"""The steps that each block looks ahead: 0.3 s in all, with the stack of mel frames."""
_MEMORY = 64  # steps over which the input is normalised
_LEVEL_BANDS = slice(4, 29)  # 300 to 3,400 Hz, which every channel carries


@functools.cache
def _filter_bank(step: int, warp: float) -> core.FilterBank:
    # A filter bank that is told a higher rate hears every frequency as that much higher.
    return core.FilterBank(
        sample_rate=RATE * warp,
        window=WINDOW,
        step=step,
        preemphasis=0,
        bands=BANDS,
        low_hz=LOW_HZ,
        high_hz=HIGH_HZ,
        deltas=0,
        hann=True,
    )


def mel_powers(samples: Floats, step: int = 160, warp: float = 1.0) -> Floats:
    """(frames, bands). A smaller `step` slows the speech, and `warp` multiplies its frequencies."""
    return np.exp(_filter_bank(step, warp).extract(samples))


def inputs(powers: Floats) -> Floats:
    """(..., frames, bands) to (..., steps, 400): 8 frames, and the recent mean and floor, over the level."""
    frames = powers.shape[-2]
    steps = np.arange(-(-frames // STRIDE))
    stack = powers[..., (STRIDE * steps[:, None] + np.arange(-2, 6)).clip(0, frames - 1), :]
    total = stack.mean(axis=-2)
    floor = total.copy()
    for shift in 2 ** np.arange(int(np.log2(_MEMORY))):  # each pass doubles the window
        total[..., shift:, :] = total[..., shift:, :] + total[..., :-shift, :]
        floor[..., shift:, :] = np.minimum(floor[..., shift:, :], floor[..., :-shift, :])
    mean = total / np.minimum(steps + 1, _MEMORY).astype(np.float32)[:, None]
    rows = np.concatenate([stack.reshape(*mean.shape[:-1], -1), mean, floor], axis=-1)
    rows /= mean[..., _LEVEL_BANDS].mean(axis=-1, keepdims=True)
    rows += 1e-6
    return np.asarray(np.log(rows, out=rows) / 4 + 0.5, np.float32)


@torch.compile
def rms_norm(rows: Tensor) -> Tensor:
    return rows * torch.rsqrt(rows.square().mean(dim=-1, keepdim=True) + 1e-6)


class Depthwise(torch.autograd.Function):
    """A convolution of each channel over time. PyTorch's own gradient of it is five times slower on a CPU."""

    @staticmethod
    def forward(context: Any, rows: Tensor, taps: Tensor, ahead: int) -> Tensor:
        padded = functional.pad(rows, (0, 0, TAPS - 1 - ahead, ahead))
        context.save_for_backward(padded, taps)
        context.ahead = ahead
        return _convolve(padded, taps)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (padded, taps), (gradient,) = context.saved_tensors, gradients
        spread = functional.pad(gradient, (0, 0, context.ahead, TAPS - 1 - context.ahead))
        return _convolve(spread, taps.flip(0)), _correlate(padded, gradient), None


def _convolve(padded: Tensor, taps: Tensor) -> Tensor:
    images = padded[:, None].permute(0, 3, 1, 2)
    return functional.conv2d(images, taps.T[:, None, None], groups=CHANNELS)[:, :, 0].transpose(1, 2)


@torch.compile
def _correlate(padded: Tensor, gradient: Tensor) -> Tensor:
    steps = gradient.shape[1]
    return torch.stack([(padded[:, k : k + steps] * gradient).sum(dim=1) for k in range(TAPS)]).sum(dim=1)


class Block(nn.Module):
    """A depthwise convolution over time, then two dense layers, added to the input."""

    def __init__(self, ahead: int) -> None:
        super().__init__()
        self.ahead = ahead
        taps = 0.25 * torch.randn(TAPS, CHANNELS)
        taps[TAPS - 1 - ahead] += 0.5
        self.taps = nn.Parameter(taps)
        self.up, self.down = nn.Linear(CHANNELS, HIDDEN), nn.Linear(HIDDEN, CHANNELS)

    def forward(self, rows: Tensor) -> Tensor:
        mixed = Depthwise.apply(rows, self.taps.to(rows.dtype), self.ahead)
        change: Tensor = self.down(self.up(rms_norm(mixed)).relu_())
        return rows + change


class Network(nn.Module):
    """Each step gives two frames of `size` features."""

    def __init__(self, size: int = BOTTLENECK) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(10 * BANDS, HIDDEN), nn.Linear(HIDDEN, CHANNELS)
        self.blocks, self.output = nn.Sequential(*map(Block, AHEAD)), nn.Linear(CHANNELS, 2 * size)

    def forward(self, inputs: Tensor) -> Tensor:
        """(batch, steps, 400) to the last block's (batch, steps, channels)."""
        rows: Tensor = self.blocks(self._embed(inputs))
        return rows

    def features(self, inputs: Tensor) -> Tensor:
        """(batch, steps, 400) to (batch × 2 × steps, size)."""
        features: Tensor = self.output(rms_norm(self(inputs)))
        return features.view(-1, len(self.output.bias) // 2)

    def rows(self, inputs: Tensor, after: int) -> tuple[Tensor, Tensor]:
        """The normalised output of the first `after` blocks, and that of all."""
        early = self.blocks[:after](self._embed(inputs))
        return rms_norm(early), rms_norm(self.blocks[after:](early))

    def dense_layers(self) -> dict[str, nn.Linear]:
        """By their names in a model file."""
        layers = {"input.0": self.first, "input.1": self.second}
        for number, block in enumerate(self.blocks):
            layers |= {f"blocks.{number}.0": block.up, f"blocks.{number}.1": block.down}
        return layers | {"output": self.output}

    @torch.no_grad()
    def project(self, centre: Tensor, projection: Tensor) -> None:
        """Give `(features - centre) @ projection` from now on."""
        weight, bias = self.output.weight.view(2, -1, CHANNELS), self.output.bias.view(2, -1)
        self.output.weight = nn.Parameter((projection.T @ weight).flatten(0, 1))
        self.output.bias = nn.Parameter(((bias - centre) @ projection).flatten())

    @torch.no_grad()
    def start_from(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take the weights of a model's encoder. An output of another size is learned again."""
        for name, layer in self.dense_layers().items():
            if (weight := arrays[f"{name}.weight"]).shape == layer.weight.shape:
                layer.weight.copy_(torch.tensor(weight * arrays[f"{name}.scale"][:, None]))
                layer.bias.copy_(torch.tensor(arrays[f"{name}.bias"]))
        for number, block in enumerate(self.blocks):
            block.taps.copy_(torch.tensor(arrays[f"blocks.{number}.taps"]))

    def _embed(self, inputs: Tensor) -> Tensor:
        rows: Tensor = self.second(self.first(inputs).relu_())
        return rows


def fastest_precision() -> torch.autocast:
    """bfloat16 where the processor has instructions for it. Elsewhere float32 is faster."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
