"""Gradient descent by Adam."""

import math

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adam import adam

_LONGEST_GRADIENT = 1.0


class Descent:
    """It calls PyTorch's Adam on all the weights as one vector, since a small network's time goes on overhead.

    The class `torch.optim.Adam` would also import PyTorch's compiler, which takes longer than many of our runs.
    """

    def __init__(self, network: nn.Module) -> None:
        self._parameters = [weights for weights in network.parameters() if weights.numel()]
        self._weights = parameters_to_vector(self._parameters).detach()
        vector_to_parameters(self._weights, self._parameters)  # From now on they are views of that vector.
        self._moments = [torch.zeros_like(self._weights)], [torch.zeros_like(self._weights)]
        self._steps = [torch.zeros(())]

    def step(self, loss: Tensor, learning_rate: float | Tensor) -> None:
        gradient = torch.cat([part.flatten() for part in torch.autograd.grad(loss, self._parameters)])
        self._length = gradient.norm()
        if not (gradient.is_cuda and torch.cuda.is_current_stream_capturing()):
            self.check()
        gradient *= (_LONGEST_GRADIENT / self._length).clamp(max=1)
        adam(
            [self._weights],
            [gradient],
            *self._moments,
            [],
            self._steps,
            lr=learning_rate,
            beta1=0.8,  # A shorter memory than is usual, since the data changes with the policy.
            beta2=0.98,
            eps=1e-8,
            weight_decay=0.0,
            amsgrad=False,
            maximize=False,
            fused=True,
        )

    def check(self) -> None:
        """A step calls this itself, unless it is part of a CUDA graph."""
        if not math.isfinite(self._length):
            raise FloatingPointError(
                "the loss is not finite: lower learning_rate, or look for NaN in the env's results"
            )
