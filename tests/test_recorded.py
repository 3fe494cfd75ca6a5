"""A seeded trajectory of each id, so that an accidental change of behaviour fails.

A change on purpose raises the id's version. Then record again: python tests/test_recorded.py
"""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import AVAILABLE
from variants import VARIANTS

import rl_envs
from rl_envs.testing.tools import numbers_in

RECORDED = Path(__file__).with_name("recorded.json")
CASES = {f"{e.name}-{k}": (e.id, o) for e in AVAILABLE for k, o in enumerate([{}, *VARIANTS.get(e.name, [])])}


def trajectory(id, options):
    """Every tenth step's observation, with the reward and the ends so far. NumPy's streams may change; sines do not."""
    env = gymnasium.make(id, max_episode_steps=35, **options, **{"observation": "state"} if "Grasp" in id else {})
    space, rows, total, ends = env.action_space, [numbers_in(env.reset(seed=2027)[0]).tolist()], 0.0, 0
    for step in range(1, 101):
        waves = np.sin(step * step * np.arange(1, 7))
        observation, reward, terminated, truncated, _ = env.step(
            0.3 * waves[: space.shape[0]] if space.shape else int(1e4 * waves[0]) % space.n
        )
        total, ends = total + reward, ends + terminated + 100 * truncated
        if step % 10 == 0:
            rows.append([*numbers_in(observation).tolist(), total, ends])
        if terminated or truncated:
            env.reset()
    return [round(number, 5) for row in rows for number in row]


@pytest.mark.parametrize("case", CASES)
def test_behaviour_is_as_recorded(case):
    np.testing.assert_allclose(trajectory(*CASES[case]), json.loads(RECORDED.read_text())[case], rtol=0, atol=1e-4)


if __name__ == "__main__":
    assert len(AVAILABLE) == len(rl_envs.CATALOG), "recording needs PyBullet"
    lines = (f"{json.dumps(case)}: {json.dumps(trajectory(*CASES[case]), separators=(',', ':'))}" for case in CASES)
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
