"""Checks of rendering. They pass over a world that has no view."""

from typing import Any

import gymnasium
import numpy as np

from rl_envs.testing.episodes import is_drawn
from rl_envs.testing.tools import assert_same, random_actions, rollout


def check_frames(id: str, **options: Any) -> None:
    if not is_drawn(plain := gymnasium.make(id, **options)):
        return
    actions = random_actions(plain, 12)
    expected = [plain.reset(seed=0), *rollout(plain, actions)]
    for width, height in ((321, 243), (84, 84), (16, 400)):
        env: Any = gymnasium.make(id, render_mode="rgb_array", width=width, height=height, **options)
        results = [env.reset(seed=0)]
        first = env.render()
        assert first.shape == (height, width, 3) and first.dtype == np.uint8 and first.std() > 0
        kept, first[...] = first.copy(), 0
        results += rollout(env, actions)
        assert_same(results, expected, "with and without rendering")
        env.render()
        assert not first.any(), "a later frame overwrote an earlier one"
        env.reset(seed=0)
        assert_same(env.render(), kept, "the first frame of a later episode")
        env.close()
        assert_same(env.render(), kept, "a frame after close")


def check_frame_i_shows_env_i(id: str, **options: Any) -> None:
    if not is_drawn(gymnasium.make(id, **options)):
        return
    modes = (mode for mode in gymnasium.make(id, **options).metadata["render_modes"] if mode != "human")
    for mode in modes:
        keywords = {"render_mode": mode, "width": 120, "max_episode_steps": 5, **options}
        ours, theirs = gymnasium.make_vec(id, 3, **keywords), gymnasium.make_vec(id, 3, "sync", **keywords)
        for env in (ours, theirs):
            env.reset(seed=0)
            for actions in random_actions(env, 9):
                env.step(actions)
        assert_same(ours.render(), theirs.render(), f"{mode} frames of a batch")
