"""Actor-critic and PPO. Each takes an id or a batch, the keywords of `Run`, and those of its settings."""

import math
from typing import Any

import torch
from gymnasium.vector import VectorEnv
from torch import Tensor
from torch.nn.functional import mse_loss

from rl_envs.deep.descent import Descent
from rl_envs.deep.networks import ActorCritic
from rl_envs.deep.results import Trained
from rl_envs.deep.rollouts import Rollout, collect
from rl_envs.deep.run import Run
from rl_envs.deep.settings import A2C, PPO
from rl_envs.engine.memory import require_memory


def a2c(env: str | VectorEnv, **keywords: Any) -> Trained:
    """Advantage actor-critic (Mnih and others, 2016): one step up the gradient of log π(a | s) A for each rollout."""
    with Run(A2C, env, **keywords) as run:
        settings, network = run.settings, _actor_critic(run)
        descent = Descent(network)

        def learn(left: float | Tensor) -> None:
            rollout = collect(run.experience, network, settings, left)
            log_chances, other_losses = _log_chances_and_other_losses(network, rollout, settings)
            gain = log_chances * rollout.advantages
            descent.step(other_losses - gain.mean(), left * settings.learning_rate)

        return run.repeat(learn, descent)


def ppo(env: str | VectorEnv, **keywords: Any) -> Trained:
    """Proximal policy optimisation (Schulman and others, 2017): many steps for each rollout, but never far."""
    with Run(PPO, env, **keywords) as run:
        settings, network = run.settings, _actor_critic(run)
        descent = Descent(network)

        def learn(left: float | Tensor) -> None:
            rollout = collect(run.experience, network, settings, left)
            for _ in range(settings.epochs):
                for batch in rollout.minibatches(settings.minibatch):
                    log_chances, other_losses = _log_chances_and_other_losses(network, batch, settings)
                    gain = clipped_gain((log_chances - batch.log_chances).exp(), batch.advantages, settings.clip)
                    descent.step(other_losses - gain.mean(), left * settings.learning_rate)

        return run.repeat(learn, descent)


def clipped_gain(ratio: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """min(r A, clip(r, 1 − ε, 1 + ε) A), where r is an action's chance now over its chance when it was taken."""
    return torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)


def _log_chances_and_other_losses(network: ActorCritic, batch: Rollout, settings: A2C) -> tuple[Tensor, Tensor]:
    """log π(a | s) for each step; and the critic's squared error, less the bonus for exploring."""
    inputs = network.inputs(batch.seen)
    outputs = network.actor(inputs)
    loss = mse_loss(network.critic(inputs), batch.returns)
    if settings.entropy_bonus:
        loss = loss - settings.entropy_bonus * network.entropy(outputs)
    return network.log_chance(outputs, batch.actions), loss


def _actor_critic(run: Run[Any]) -> ActorCritic:
    settings, size = run.settings, min(run.settings.rollout, run.settings.steps)
    # A rollout's observations are held several times over, also as floats, beside the critic's hidden layers.
    each = 12 * run.experience.seen.bytes_each + 8 * settings.critic_width
    require_memory(size * each, f"a rollout of {size:,} steps")
    network = run.train(ActorCritic(run.experience.spaces, settings.width, settings.critic_width))
    if network.is_discrete and run.given.keys() & {"sigma", "last_sigma"}:
        raise ValueError("sigma is for continuous actions; entropy_bonus keeps a discrete policy exploring")
    network.log_sigma.data.fill_(math.log(settings.sigma))
    return network
