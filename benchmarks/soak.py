"""Steps every world for long. Fails on a value that is not finite or not in its space, or on growing memory."""

import argparse
import itertools
import time

import gymnasium
import numpy as np
import psutil
import report

from rl_envs import CATALOG

MOST_GROWTH = 20e6  # Bytes, from the first tenth of the run to its end.


def soak(entry, steps):
    envs = 100 if entry.needs_pybullet else 4000
    env = gymnasium.make_vec(entry.id, envs)
    env.reset(seed=0)
    env.action_space.seed(0)
    drawn = [env.action_space.sample() for _ in range(97)]
    for actions in drawn:  # A third of the envs hold one action, and two thirds are saturated.
        actions[::3] = drawn[0][::3]
        if actions.ndim > 1:
            actions[np.arange(envs) % 3 < 2] = np.sign(actions[np.arange(envs) % 3 < 2])
    space, rounds, began = env.single_observation_space, -(-steps // envs), time.perf_counter()
    parts, episodes = space.spaces if isinstance(space, gymnasium.spaces.Dict) else {None: space}, 0
    for count, actions in zip(range(rounds), itertools.cycle(drawn)):
        observations, rewards, terminated, truncated, info = env.step(actions)
        for key, part in parts.items():
            seen = observations[key] if key else observations
            low, high = (part.low, part.high) if part.shape else (0, part.n - 1)
            assert ((seen >= low) & (seen <= high)).all(), f"{entry.name}: outside the space at {count}"
        assert all(np.isfinite(values).all() for values in (rewards, *info.values())), (
            f"{entry.name}: not finite at {count}"
        )
        episodes += np.count_nonzero(terminated | truncated)
        if count == rounds // 10:
            memory = psutil.Process().memory_info().rss
    growth = psutil.Process().memory_info().rss - memory
    assert growth < MOST_GROWTH, f"{entry.name}: memory grew by {growth / 1e6:.0f} MB"
    return (
        entry.name,
        f"{rounds * envs:,}",
        f"{episodes:,}",
        f"{growth / 1e6:+z.1f} MB",
        f"{time.perf_counter() - began:.0f} s",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--steps",
        type=int,
        default=100_000_000,
        help="for a compiled world; a road gets a tenth, and PyBullet a hundredth",
    )
    args = parser.parse_args()
    rows = (
        soak(entry, args.steps // (100 if entry.needs_pybullet else 10 if "driving" in entry.world else 1))
        for entry in CATALOG
        if entry.available
    )
    report.table(("id", "steps", "episodes", "memory", "time"), rows)
