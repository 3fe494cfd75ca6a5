"""Plays the current policy for a while, and works out how much better than expected each action was."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from rl_envs.deep.experience import Experience, Step
from rl_envs.deep.networks import ActorCritic
from rl_envs.deep.settings import A2C
from rl_envs.deep.spaces import Seen


class Rollout(NamedTuple):
    """A row for each real step of each env."""

    seen: Seen
    actions: Tensor
    log_chances: Tensor  # log π(a | s), by the policy that took the action.
    advantages: Tensor  # Standardised, as are the returns.
    returns: Tensor

    def minibatches(self, size: int) -> Iterator[Rollout]:
        """All the rows in a random order, in equal shares of about this size."""
        count = len(self.actions)
        for rows in torch.randperm(count).chunk(max(1, round(count / size))):
            yield Rollout(*(column.index_select(0, rows) for column in self))  # type: ignore[arg-type]


def advantages_of(errors: Tensor, ended: Tensor, decay: float) -> Tensor:
    """Generalised advantage estimation: A(t) = δ(t) + γ λ A(t + 1), within an episode. Rows are times."""
    advantages, carried = errors.clone(), decay * ~ended
    for t in reversed(range(len(errors) - 1)):
        advantages[t] += carried[t] * advantages[t + 1]
    return advantages


@torch.no_grad()
def collect(experience: Experience, network: ActorCritic, settings: A2C, left: float | Tensor = 1.0) -> Rollout:
    """`left` is the share of the run that is still to come."""
    if settings.last_sigma:  # A policy that is tuned for noisy actions can be a little off without the noise.
        most = settings.last_sigma + left * (settings.sigma - settings.last_sigma)
        network.log_sigma.clamp_(max=torch.as_tensor(most, dtype=torch.float64).log())
    steps: list[Step] = []
    outputs = []
    size = min(settings.rollout, settings.steps - experience.steps)
    for _ in range(max(2, math.ceil(size / experience.count))):  # Of two steps, one is sure to be real.
        outputs.append(network.actor(network.inputs(experience.seen)))
        steps.append(experience.step(network.sample(outputs[-1])))
    seen = Seen.cat([step.seen for step in steps])
    actions, rewards, terminated, ended, is_real = (
        torch.cat([getattr(step, name) for step in steps])
        for name in ("actions", "rewards", "terminated", "ended", "is_real")
    )
    network.inputs.watch(seen)

    values = network.value(network.inputs(seen))
    if experience.is_steady:  # Picking rows out would mean waiting for the device to count them.
        next_values = network.value(network.inputs(Seen.cat([step.arrived for step in steps])))
        real = torch.arange(len(values))
    else:  # A step usually arrives where the next one starts, so V(s′) is worked out only where it does not.
        next_values = torch.cat([values[experience.count :], network.value(network.inputs(steps[-1].arrived))])
        next_values[ended] = network.value(network.inputs(Seen.cat([step.arrived[step.ended] for step in steps])))
        real = is_real.nonzero()[:, 0]
    errors = rewards + settings.gamma * next_values * ~terminated - values
    by_time = len(steps), experience.count
    advantages = advantages_of(errors.view(by_time), ended.view(by_time), settings.gamma * settings.gae_lambda)

    advantages, actions = advantages.flatten()[real], actions[real]
    returns = values[real] + advantages
    network.returns.watch(returns)
    return Rollout(
        seen.index_select(0, real),
        actions,
        network.log_chance(torch.cat(outputs)[real], actions),
        (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8),
        network.returns(returns),
    )
