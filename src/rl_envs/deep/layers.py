"""The layers that the networks share: from any observation to a vector of features."""

import itertools
import math

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from rl_envs.deep.spaces import Part, Seen, Spaces

_SAMPLE = 512  # Rows of each batch that are enough to estimate a mean.
_MOST_DEVIATIONS = 10.0


class Scale(nn.Module):
    """Standardises numbers by the mean and the deviation of all that it has watched."""

    mean: Tensor
    variance: Tensor
    deviation: Tensor
    batches: Tensor

    def __init__(self, shape: tuple[int, ...], one_deviation: bool = False) -> None:
        super().__init__()
        self.one_deviation = one_deviation
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("variance", torch.zeros(shape))
        self.register_buffer("deviation", torch.ones(shape))
        self.register_buffer("batches", torch.zeros(()))

    def watch(self, numbers: Tensor) -> None:
        sample = numbers[torch.randint(len(numbers), (min(len(numbers), _SAMPLE),))].float()
        self.batches += 1
        share, middle = 1 / self.batches, sample.mean(0)
        spread, shift = (sample - middle).square().mean(0), middle - self.mean
        self.variance += share * (spread - self.variance) + share * (1 - share) * shift**2
        self.mean += share * shift
        variance = self.variance.mean() if self.one_deviation else self.variance
        # A number that has never changed is left at its own scale, in case it changes later.
        self.deviation.copy_(torch.where(variance > 1e-12 * (self.mean**2 + 1e-12), variance.sqrt(), 1.0))

    def forward(self, numbers: Tensor) -> Tensor:
        return (numbers - self.mean) / self.deviation

    def undo(self, standard: Tensor) -> Tensor:
        return self.mean + self.deviation * standard


class Inputs(nn.Module):
    """Prepares each part of an observation for a `Body`. It has no weights, so several bodies can share it."""

    def __init__(self, spaces: Spaces) -> None:
        super().__init__()
        self.parts, self._is_settled = spaces.observed, False
        # A pixel that seldom changes should stay quiet, so all of an image's pixels share one deviation.
        self.scales = nn.ModuleList(
            nn.Identity() if part.is_discrete else Scale(tuple(part.shape), bool(part.image_axes))
            for part in self.parts
        )

    def settle(self) -> None:
        """Keeps the scales that have been found, since trained weights depend on them."""
        self._is_settled = any(isinstance(scale, Scale) and scale.batches for scale in self.scales)

    def watch(self, seen: Seen) -> None:
        for scale, numbers in zip(self.scales, seen.parts, strict=True):
            if isinstance(scale, Scale) and not self._is_settled:
                scale.watch(numbers)

    def forward(self, seen: Seen) -> Seen:
        return Seen(
            numbers if part.is_discrete else scale(numbers).clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
            for part, scale, numbers in zip(self.parts, self.scales, seen.parts, strict=True)
        )


class Numbers(nn.Linear):
    def __init__(self, part: Part, width: int) -> None:
        super().__init__(math.prod(part.shape), width)

    def forward(self, numbers: Tensor) -> Tensor:
        return super().forward(numbers.reshape(len(numbers), self.in_features))


class Lookup(nn.Embedding):
    """A linear layer on one-hot vectors, which only needs to look up a row of weights for each number."""

    shifts: Tensor

    def __init__(self, part: Part, width: int) -> None:
        super().__init__(sum(part.counts), width)
        self.weight.data /= math.sqrt(len(part.counts))
        firsts = itertools.accumulate(part.counts, initial=0)
        shifts = [first - low for first, low in zip(firsts, part.low, strict=False)]
        self.register_buffer("shifts", torch.tensor(shifts, device="cpu"), persistent=False)

    def forward(self, numbers: Tensor) -> Tensor:
        return super().forward(numbers.reshape(len(numbers), len(self.shifts)) + self.shifts).sum(1)


class Convolutions(nn.Module):
    """A small relative of the network with which DQN played Atari."""

    def __init__(self, part: Part, width: int, axes: tuple[int, int]) -> None:
        super().__init__()
        self.axes, (rows, columns) = [1 + axis for axis in axes], (part.shape[axis] for axis in axes)
        self.shape = rows, columns, math.prod(part.shape) // (rows * columns)
        margins = (-rows % 4 + 1) // 2, (-columns % 4 + 1) // 2  # So that no pixel is left over.
        layers: list[nn.Module] = [nn.Conv2d(self.shape[2], 16, 4, stride=4, padding=margins), nn.ReLU()]
        rows, columns, channels = (rows + 3) // 4, (columns + 3) // 4, 16
        # Each further layer halves the sides. There is at least one, and more until the picture is small.
        while channels == 16 or rows * columns > 100:
            layers += [nn.Conv2d(channels, 32, 3, stride=2, padding=1), nn.ReLU()]
            rows, columns, channels = (rows + 1) // 2, (columns + 1) // 2, 32
        self.layers = nn.Sequential(*layers, nn.Flatten(), nn.Linear(rows * columns * channels, width))

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(images.movedim(self.axes, [1, 2]).reshape(len(images), *self.shape).permute(0, 3, 1, 2))


class Body(nn.Module):
    """Two hidden layers. Each part of the observation has its own way into the first."""

    def __init__(self, spaces: Spaces, width: int) -> None:
        super().__init__()
        self.entrances = nn.ModuleList(_entrance(part, width) for part in spaces.observed)
        self.hidden = nn.Linear(width, width)

    def forward(self, inputs: Seen) -> Tensor:
        first, *others = (enter(part) for enter, part in zip(self.entrances, inputs.parts, strict=True))
        return self.hidden(sum(others, first).relu_()).relu_()


def _entrance(part: Part, width: int) -> nn.Module:
    if part.is_discrete:
        return Lookup(part, width)
    return Convolutions(part, width, part.image_axes) if part.image_axes else Numbers(part, width)


class NoisyLinear(nn.Linear):
    """Each weight is μ + σ ε, with σ learned and ε drawn anew for each row of a batch (Fortunato and others, 2018).

    A weight's ε is the product of its input's noise and its output's, so the noisy weights need never be formed.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.weight_sigma = nn.Parameter(torch.full((outputs, inputs), 0.5 / math.sqrt(inputs)))
        self.bias_sigma = nn.Parameter(torch.full((outputs,), 0.5 / math.sqrt(inputs)))

    def forward(self, x: Tensor) -> Tensor:
        plain = super().forward(x)
        if not self.training:
            return plain
        noise_in, noise_out = (draw.sign() * draw.abs().sqrt() for draw in map(torch.randn_like, (x, plain)))
        return plain + noise_out * linear(noise_in * x, self.weight_sigma, self.bias_sigma)
