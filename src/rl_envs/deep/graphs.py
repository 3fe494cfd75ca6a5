"""Records a round of learning as a CUDA graph. Its kernels are so small that starting them is most of the work."""

from collections.abc import Callable

import torch
from torch import Tensor

from rl_envs.deep.experience import Experience


class Replayed:
    """Calls `learn` once as usual, so that PyTorch has set itself up; then records it; and from then on replays it.

    A replay runs no Python. So whatever one round hands to the next is kept in tensors that stay where they are.
    """

    def __init__(self, learn: Callable[[Tensor], None], experience: Experience) -> None:
        self._learn, self._experience, self._left = learn, experience, torch.zeros(())
        self._graph: torch.cuda.CUDAGraph | None = None
        self._steps_each = 0

    def __call__(self, left: float) -> None:
        self._left.fill_(left)
        if self._graph:
            self._experience.steps += self._steps_each
        elif self._steps_each and self._left.is_cuda:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=torch.cuda.Stream()):
                self._round()  # This only records it.
        else:
            self._round()
        if self._graph:
            self._graph.replay()

    def _round(self) -> None:
        experience = self._experience
        seen, steps_before = experience.seen, experience.steps
        self._learn(self._left)
        seen[:] = experience.seen
        experience.seen, self._steps_each = seen, experience.steps - steps_before
