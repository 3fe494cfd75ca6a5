"""Checks of the vector env."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from rl_envs.testing.tools import assert_same, raises, random_actions


def _compare(ours: Any, theirs: Any, steps: int) -> None:
    count, what = ours.num_envs, f"{ours.autoreset_mode} against Gymnasium's own"

    def reset(mask: Any = None, **keywords: Any) -> None:
        results = (
            env.reset(options=None if mask is None else {"reset_mask": mask}, **keywords) for env in (ours, theirs)
        )
        assert_same(*results, f"reset in {what}")  # type: ignore[call-arg]

    reset(seed=11)
    for step, actions in enumerate(random_actions(ours, steps)):
        result = ours.step(actions)
        assert_same(result, theirs.step(actions), f"step {step} in {what}")
        ended = result[2] | result[3]
        if ours.autoreset_mode is AutoresetMode.DISABLED and ended.any():
            reset(ended)
        if step == steps // 3:
            reset(np.arange(count) % 2 == 0, seed=[None, 7, 9, *[None] * count][:count])
        if step == steps // 2 or (step > 0.8 * steps and ended.any()):  # In mid-episode, and just after an end.
            reset()


def check_a_batch_equals_sync_mode(id: str, **options: Any) -> None:
    for mode in AutoresetMode:
        ours: Any = gymnasium.make_vec(id, 9, autoreset_mode=mode, max_episode_steps=30, **options)
        assert ours.autoreset_mode is ours.metadata["autoreset_mode"] is mode
        theirs = gymnasium.make_vec(id, 9, "sync", {"autoreset_mode": mode}, max_episode_steps=30, **options)
        assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
        _compare(ours, theirs, 140)


def check_threads_change_nothing(id: str, **options: Any) -> None:
    envs = [gymnasium.make_vec(id, 131, num_threads=n, max_episode_steps=4, **options) for n in (1, 2, 3, None)]
    actions = random_actions(envs[0], 8)
    some = {"reset_mask": np.arange(131) % 3 == 0}
    one, *others = ([env.reset(seed=0), *map(env.step, actions), env.reset(options=some)] for env in envs)
    for other in others:
        assert_same(other, one, "more threads")


def check_a_batch_can_be_copied(id: str, **options: Any) -> None:
    env: Any = gymnasium.make_vec(id, 3, max_episode_steps=5, **options)
    actions = random_actions(env, 12)
    env.reset(seed=0)
    for action in actions[:5]:  # Leaves a reset pending.
        env.step(action)
    twin, snapshot = copy.deepcopy(env), env.get_state()
    expected = list(map(env.step, actions))
    env.set_state(snapshot)
    for restored in (env, twin):
        assert_same(list(map(restored.step, actions)), expected, "a restored batch")


def check_a_bad_env_is_named(id: str, **options: Any) -> None:
    for threads in (1, 2):
        env: Any = gymnasium.make_vec(id, 70, num_threads=threads, **options)
        env.reset(seed=0)
        snapshot, actions = env.get_state(), random_actions(env, 1)[0]
        with raises(ValueError, "shape"):
            env.step(actions[1:])
        actions[68] = np.nan if actions.ndim > 1 else 99999
        with raises(ValueError, "env 68", "nan" if actions.ndim > 1 else "99999"):
            env.step(actions)
        assert env.get_state() == snapshot, "a refused batch of actions changed the state"


def check_disabled_autoreset_needs_a_reset(id: str, **options: Any) -> None:
    env = gymnasium.make_vec(id, 2, autoreset_mode=AutoresetMode.DISABLED, max_episode_steps=1, **options)
    env.reset(seed=0)
    env.step(actions := random_actions(env, 1)[0])
    env.reset(options={"reset_mask": np.array([True, False])})
    with raises(ResetNeeded, "env 1"):
        env.step(actions)


def check_episode_statistics(id: str, **options: Any) -> None:
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(id, 2, max_episode_steps=6, **options))
    env.reset(seed=0)
    totals, episodes = np.zeros(2), 0
    for actions in random_actions(env, 30):
        _, rewards, terminated, truncated, info = env.step(actions)
        totals += rewards
        for index in np.flatnonzero(terminated | truncated):
            assert np.isclose(info["episode"]["r"][index], totals[index]) and 1 <= info["episode"]["l"][index] <= 6
            totals[index], episodes = 0, episodes + 1
    assert episodes >= 6


def check_observations_keep_their_bounds(id: str, **options: Any) -> None:
    env: Any = gymnasium.make_vec(id, 8, **options)
    space = env.single_observation_space
    assert not isinstance(space, gymnasium.spaces.Box) or space.is_bounded()
    assert env.reset(seed=0)[0] in env.observation_space
    drawn = random_actions(env, 300)
    for actions in drawn:
        actions[:4] = drawn[0][:4]  # Held,
        observations, rewards, *_ = env.step(np.sign(actions) if actions.ndim > 1 else actions)  # and saturated.
        assert observations in env.observation_space and np.isfinite(rewards).all()
