"""Scores, step limits and films."""

import functools

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit
from PIL import Image, ImageSequence

import rl_envs
from rl_envs.recording import save_gif
from rl_envs.tabular import value_iteration

POLE = "rl_envs/CartPole-v0"


def test_the_standard_error_and_success():
    env = gymnasium.make("rl_envs/Cliff-v0", slip=0.5, cliff_ends_episode=True)
    result = rl_envs.evaluate(env, lambda cell: 0 if cell == 36 else 2 if cell % 12 == 11 else 1, episodes=200)
    assert result.standard_error == pytest.approx(np.std(result.returns, ddof=1) / 200**0.5)
    assert 0 < result.success_rate == np.mean(result.returns == -result.lengths) < 1


def test_an_unwrapped_env_stops():
    result = rl_envs.evaluate(gymnasium.make("rl_envs/Cliff-v0").unwrapped, lambda _: 3, episodes=1)
    assert (result.mean, result.expert_mean, result.success_rate) == (-500, -13, 0)


def limited(steps):
    return [functools.partial(TimeLimit, max_episode_steps=steps)]


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: TimeLimit(gymnasium.make(POLE), 1000), 1000),
        (lambda: TimeLimit(gymnasium.make(POLE), 30), 30),
        (lambda: TimeLimit(gymnasium.make(POLE, max_episode_steps=40), 1000), 40),
        (lambda: TimeLimit(gymnasium.make(POLE, max_episode_steps=-1), 700), 700),
        (lambda: gymnasium.make_vec(POLE, 2, max_episode_steps=700), 700),
        (lambda: gymnasium.make_vec(POLE, 2, "sync", wrappers=limited(700)), 700),
        (lambda: gymnasium.make_vec(POLE, 2, "async", max_episode_steps=700), 700),
        (lambda: gymnasium.make_vec(POLE, 2, "async", wrappers=limited(700)), 500),
    ],
)
def test_the_policy_and_the_expert_play_under_one_limit(make, limit):
    env = make()
    result = rl_envs.evaluate(env, rl_envs.expert(env), 2)
    env.close()
    assert result.mean == result.expert_mean == limit


def test_evaluating_leaves_the_envs_limits_as_they_were():
    env = TimeLimit(gymnasium.make("rl_envs/Cliff-v0"), 1000)
    rl_envs.evaluate(env, lambda _: 3, 1)
    env.reset()
    assert [env.step(3)[3] for _ in range(500)].index(True) == 499


@pytest.mark.parametrize("mode", ["single", None, "sync", "async"])
def test_minus_one_means_no_limit_everywhere(mode):
    options = {"layout": ["S" + "." * 700 + "G"], "max_episode_steps": -1}
    id = "rl_envs/GridWorld-v0"
    env = gymnasium.make(id, **options) if mode == "single" else gymnasium.make_vec(id, 2, mode, **options)
    result = rl_envs.evaluate(env, rl_envs.expert(env), 1)
    env.close()
    assert (result.mean, result.expert_mean, result.success_rate) == (-690, -690, 1)


def test_an_endless_episode_is_reported():
    with pytest.raises(ValueError, match="has not ended after 100,000 steps"):
        rl_envs.evaluate(gymnasium.make("rl_envs/Cliff-v0", max_episode_steps=-1), lambda _: 3)
    with pytest.warns(UserWarning, match="the expert has no score"):
        assert rl_envs.evaluate(gymnasium.make(POLE, max_episode_steps=-1), lambda _: 0, 1).expert_mean is None


def test_an_expert_that_reads_the_state_reads_the_right_env():
    options = {"size": (9, 9), "observation": "position"}
    a, b = (gymnasium.make("rl_envs/RatMaze-v0", **options) for _ in range(2))
    a.reset(seed=50)
    for env in (b, gymnasium.make_vec("rl_envs/RatMaze-v0", 3, **options)):
        assert rl_envs.evaluate(env, rl_envs.expert(a), 10).success_rate == 1
    expert = rl_envs.expert(a)
    with pytest.raises(ValueError, match="the env that you step"):
        rl_envs.evaluate(b, lambda cell: expert(cell), 10)


def test_the_mazes_expert_searches_once_an_episode():
    """Its routes are spoiled after the first move, and it still follows them."""
    env = gymnasium.make("rl_envs/RatMaze-v0", size=(9, 9))
    from rl_envs.worlds.maze.expert import BLOCKED, Navigator

    env.reset(seed=0)
    navigator, cells = Navigator(env.unwrapped.world.maze), env.unwrapped.state.cells[None]
    assert navigator.moves(cells)[0] in (2, 3)
    navigator._routes[navigator._routes < BLOCKED] = 1
    assert navigator.moves(cells)[0] == 1
    env.reset(seed=1)
    assert navigator.moves(env.unwrapped.state.cells[None])[0] in (2, 3)


@pytest.mark.parametrize("id", ["rl_envs/Cliff-v0", "CliffWalking-v1"])
def test_tables_and_gymnasiums_own_envs(id, tmp_path):
    best = value_iteration(gymnasium.make(id)).policy
    envs = [gymnasium.make(id), *(gymnasium.make_vec(id, 2, mode) for mode in (None, "sync", "async"))]
    for env in envs:
        for policy in (best, best.tolist(), np.eye(4)[best], dict(enumerate(best))):
            result = rl_envs.evaluate(env, policy, 3)
            assert (result.mean, result.expert_mean) == (-13, -13 if "rl_envs" in id else None)
        env.close()
    save_gif(gymnasium.make(id, render_mode="rgb_array"), best, tmp_path / "walk.gif")
    assert Image.open(tmp_path / "walk.gif").n_frames == 14
    with pytest.raises(ValueError, match="a policy must be 48 actions"):
        rl_envs.evaluate(envs[0], best[1:])


def test_a_table_of_chances_is_sampled():
    env = gymnasium.make("rl_envs/ThreePolicies-v0")
    result = rl_envs.evaluate(env, [[1, 0], [0.25, 0.75], *[[1, 0]] * 4], 2000)
    assert result.mean == pytest.approx(0.25 * 3 + 0.75 * 12, abs=0.3)


@pytest.mark.parametrize("dt", [1 / 60, 1 / 30, 0.02, 0.005])
@pytest.mark.parametrize("most", [10, 60, 1000])
def test_a_gif_plays_in_real_time(dt, most, tmp_path):
    env = gymnasium.make(POLE, dt=dt, render_mode="rgb_array", width=240)
    save_gif(env, rl_envs.expert(env), tmp_path / "film.gif", seconds=2, most_frames_per_second=most)
    delays = [frame.info["duration"] for frame in ImageSequence.Iterator(Image.open(tmp_path / "film.gif"))]
    assert sum(delays) == pytest.approx(2000, abs=10) and min(delays) >= 20
