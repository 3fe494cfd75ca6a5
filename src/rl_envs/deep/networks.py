"""The two kinds of network: an actor with its critic, and a Q-network."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from rl_envs.deep.layers import Body, Inputs, NoisyLinear, Scale
from rl_envs.deep.spaces import Seen, Spaces

ATOMS = 51


class Network(nn.Module):
    """Its methods take observations that have been through `inputs`."""

    def __init__(self, spaces: Spaces, **design: Any) -> None:
        super().__init__()
        self.spaces, self.design = spaces, design  # Enough to build it again.
        self.inputs = Inputs(spaces)

    def best(self, inputs: Seen) -> Tensor:
        """The actions that it takes when it is not exploring."""
        raise NotImplementedError


class ActorCritic(Network):
    """The actor gives each discrete action's logit, or the mean of a Gaussian over continuous ones."""

    def __init__(self, spaces: Spaces, width: int = 64, critic_width: int = 64) -> None:
        super().__init__(spaces, width=width, critic_width=critic_width)
        self.is_discrete = spaces.action.is_discrete
        self.actor = nn.Sequential(Body(spaces, width), output := nn.Linear(width, spaces.outputs))
        for weights in output.parameters():
            weights.data *= 0.01  # At first it has no preference, so it tries everything.
        self.log_sigma = nn.Parameter(torch.zeros(0 if self.is_discrete else spaces.outputs))
        # The critic learns standardised returns, so that one learning rate suits rewards of any size.
        self.critic = nn.Sequential(Body(spaces, critic_width), nn.Linear(critic_width, 1), nn.Flatten(0))
        self.returns = Scale(())

    def best(self, inputs: Seen) -> Tensor:
        return self.actor(inputs).argmax(1) if self.is_discrete else self.actor(inputs)

    def value(self, inputs: Seen) -> Tensor:
        return self.returns.undo(self.critic(inputs))

    def sample(self, outputs: Tensor) -> Tensor:
        """Draws actions from the actor's outputs."""
        if self.is_discrete:  # The greatest logit after Gumbel noise is a draw from their softmax.
            return (outputs - (-torch.rand_like(outputs).log()).log()).argmax(1)
        return outputs + self.log_sigma.exp() * torch.randn_like(outputs)

    def log_chance(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """log π(a | s)"""
        if self.is_discrete:
            return outputs.log_softmax(1).gather(1, actions[:, None])[:, 0]
        deviations = (actions - outputs) * (-self.log_sigma).exp()
        return -0.5 * deviations.square().sum(1) - (self.log_sigma + 0.5 * math.log(math.tau)).sum()

    def entropy(self, outputs: Tensor) -> Tensor:
        """The mean over a batch."""
        if self.is_discrete:
            logs = outputs.log_softmax(1)
            return -(logs.exp() * logs).sum(1).mean()
        return (self.log_sigma + 0.5 * math.log(math.tau * math.e)).sum()


class QNetwork(Network):
    """For each action it gives a value or, if `distributional`, a logit for each of the `returns` that may follow."""

    returns: Tensor

    def __init__(
        self, spaces: Spaces, width: int = 64, dueling: bool = False, distributional: bool = False, noisy: bool = False
    ) -> None:
        super().__init__(spaces, width=width, dueling=dueling, distributional=distributional, noisy=noisy)
        if not spaces.action.is_discrete:
            raise ValueError(f"dqn needs discrete actions, and these are {spaces.action}; use ppo or a2c")
        self.dueling, self.distributional, atoms = dueling, distributional, ATOMS if distributional else 1
        self.body, self.shape = Body(spaces, width), (spaces.outputs + dueling, atoms)
        self.head = (NoisyLinear if noisy else nn.Linear)(width, math.prod(self.shape))
        self.register_buffer("returns", torch.zeros(atoms))

    def space_returns(self, low: float, high: float) -> None:
        """A new network begins by expecting returns near 0, as it does if it is not distributional."""
        is_new = not self.returns.any()
        self.returns.copy_(torch.linspace(low, high, ATOMS))
        if is_new:  # Lower the logits of returns far from 0, but not so far that they are slow to come back.
            distances = (torch.arange(ATOMS) - self.returns.abs().argmin()).abs()
            self.head.bias.data.view(self.shape).sub_(distances.clamp(max=6))

    def forward(self, inputs: Seen) -> Tensor:
        outputs = self.head(self.body(inputs)).view(len(inputs), *self.shape)
        if self.dueling:  # Q(s, a) = V(s) + A(s, a) − mean A(s, ·)
            value, advantages = outputs[:, :1], outputs[:, 1:]
            return value + advantages - advantages.mean(1, keepdim=True)
        return outputs

    def q(self, outputs: Tensor) -> Tensor:
        """Each action's expected return."""
        return outputs.softmax(-1) @ self.returns if self.distributional else outputs[..., 0]

    def best(self, inputs: Seen) -> Tensor:
        return self.q(self(inputs)).argmax(1)
