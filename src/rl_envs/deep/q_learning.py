"""DQN (Mnih and others, 2015), with a switch for each part of Rainbow (Hessel and others, 2018)."""

import copy
from typing import Any

import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from rl_envs.deep.descent import Descent
from rl_envs.deep.experience import Experience
from rl_envs.deep.networks import QNetwork
from rl_envs.deep.replay import PrioritisedReplay, Replay, Transitions
from rl_envs.deep.results import Trained
from rl_envs.deep.run import Run
from rl_envs.deep.settings import DQN


def dqn(env: str | VectorEnv, **keywords: Any) -> Trained:
    """Q(s, a) is moved towards r + γ max Q′(s′, ·) on replayed steps, where Q′ is an older copy of the network.

    It takes an id or a batch, the keywords of `Run`, and those of its settings.
    """
    with Run(DQN, env, **keywords) as run:
        settings, experience = run.settings, run.experience
        design = settings.width, settings.dueling, settings.distributional, settings.noisy
        network = run.train(QNetwork(experience.spaces, *design))
        replay = _warm_up(experience, settings)
        _fit_scales(network, replay.everything(), settings)
        target, descent, updates = copy.deepcopy(network), Descent(network), 0
        warm = experience.steps

        for left in run.rounds():
            replay.add(experience.step(_explore(network, experience, epsilon_at(left, settings))))
            while updates * settings.minibatch < (experience.steps - warm) * settings.replays:
                batch, weights = replay.draw(settings.minibatch, correction=1 - 0.6 * left)  # β, from 0.4 to 1
                losses, errors = losses_on(batch, network, target, settings)
                descent.step((weights * losses).mean(), left * settings.learning_rate)
                replay.note(errors)
                updates += 1
                if updates % settings.target_every == 0:
                    target.load_state_dict(network.state_dict())
                    if left > 0.5:  # Better play reaches new states. Later the weights are too slow to follow.
                        network.inputs.watch(batch.seen)
        return run.result()


def losses_on(batch: Transitions, network: QNetwork, target: QNetwork, settings: DQN) -> tuple[Tensor, Tensor]:
    """Each transition's loss, and its error, by which it may be prioritised."""
    each, rewards = torch.arange(len(batch.actions)), settings.reward_scale * batch.rewards
    with torch.no_grad():
        arrived = network.inputs(batch.arrived)
        futures = target(arrived)
        best = network.best(arrived) if settings.double else target.q(futures).argmax(1)
        future = futures[each, best]
    predicted = network(network.inputs(batch.seen))[each, batch.actions]

    if not settings.distributional:
        errors = rewards + batch.discounts * future[:, 0] - predicted[:, 0]
        return errors.square(), errors.detach().abs()
    atoms = network.returns
    wanted = projected(rewards[:, None] + batch.discounts[:, None] * atoms, future.softmax(1), atoms)
    divergences = (wanted * ((wanted + 1e-30).log() - predicted.log_softmax(1))).sum(1)
    return divergences, divergences.detach().clamp(min=0)


def projected(returns: Tensor, chances: Tensor, atoms: Tensor) -> Tensor:
    """Shares each return's chance between the two atoms beside it, by nearness (Bellemare and others, 2017)."""
    places = ((returns - atoms[0]) / (atoms[1] - atoms[0])).clamp(0, len(atoms) - 1)
    below = places.long().clamp(max=len(atoms) - 2)
    above_gets = chances * (places - below)
    return torch.zeros_like(chances).scatter_add_(1, below, chances - above_gets).scatter_add_(1, below + 1, above_gets)


def epsilon_at(left: float, settings: DQN) -> float:
    if settings.epsilon is None and settings.noisy:
        return 0.0
    last = 0.05 if settings.epsilon is None else settings.epsilon
    return last + (1 - last) * max(0.0, 2 * left - 1)


@torch.no_grad()
def _explore(network: QNetwork, experience: Experience, epsilon: float) -> Tensor:
    best = network.best(network.inputs(experience.seen))
    return torch.where(torch.rand(len(best)) < epsilon, torch.randint_like(best, network.spaces.outputs), best)


def _warm_up(experience: Experience, settings: DQN) -> Replay:
    if settings.memory < experience.count:
        raise ValueError(f"memory must hold a step of each of the {experience.count:,} envs, got {settings.memory:,}")
    capacity = min(settings.memory, settings.steps + experience.count)
    kind = PrioritisedReplay if settings.prioritised else Replay
    replay = kind(capacity, experience.seen, settings.gamma, settings.n_step)
    while experience.steps < settings.warm_up or not len(replay):
        replay.add(experience.step(torch.randint(experience.spaces.outputs, (experience.count,))))
    if experience.steps >= settings.steps:
        raise ValueError(f"nothing would be learned: the warm-up took all {settings.steps:,} steps")
    return replay


def _fit_scales(network: QNetwork, known: Transitions, settings: DQN) -> None:
    network.inputs.watch(known.seen)
    if settings.distributional and (settings.value_range or not network.returns.any()):  # A start has its own.
        low, high = settings.value_range or likely_returns(known)
        network.space_returns(settings.reward_scale * low, settings.reward_scale * high)


def likely_returns(known: Transitions) -> tuple[float, float]:
    """From the worst reward followed by middling ones, to the best transition met for ever."""
    for_ever = known.rewards / (1 - known.discounts)
    low = min(0.0, float(known.rewards.min())) + min(0.0, float(for_ever.median()))
    high = max(0.0, float(for_ever.max()))
    if low == high:
        raise ValueError("the warm-up met no reward, so give value_range")
    return low, high
