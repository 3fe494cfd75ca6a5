"""The cliff, the reward grid, the maze and cart-pole against Gymnasium and the lectures."""

import collections

import gymnasium
import numpy as np
import pytest
from scipy.ndimage import label

import rl_envs

LEFT, UP, RIGHT, DOWN = range(4)  # The maze's actions.


def best_return(name, **options):
    env = gymnasium.make(f"rl_envs/{name}-v0", **options)
    return rl_envs.evaluate(env, rl_envs.expert(env), episodes=1).mean


def test_cliff_equals_gymnasiums_step_for_step():
    ours, theirs = gymnasium.make("rl_envs/Cliff-v0").unwrapped, gymnasium.make("CliffWalking-v1")
    assert ours.reset()[0] == theirs.reset()[0]
    goals = 0
    for action in np.random.default_rng(0).choice(4, 20_000, p=[0.3, 0.35, 0.25, 0.1]).tolist():
        result = ours.step(action)
        assert result[:4] == theirs.step(action)[:4]
        if result[2]:
            goals += result[4]["is_success"]
            assert ours.reset()[0] == theirs.reset()[0]
    assert goals > 20


def merged(outcomes):
    chances = collections.Counter()
    for probability, *rest in outcomes:
        chances[tuple(rest)] += probability
    return dict(chances)


def test_a_slippery_cliff_has_gymnasiums_table_and_samples_it():
    ours = gymnasium.make("rl_envs/Cliff-v0", slip=2 / 3).unwrapped
    theirs = gymnasium.make("CliffWalkingSlippery-v1").unwrapped
    for state in range(37):
        for action in range(4):
            assert merged(ours.P[state][action]) == pytest.approx(merged(theirs.P[state][action]))
    batch = gymnasium.make_vec("rl_envs/Cliff-v0", 40_000, slip=0.2)
    batch.reset(seed=0, options={"start": (1, 5)})
    cells, counts = np.unique(batch.step(np.ones(40_000, int))[0], return_counts=True)
    assert dict(zip(cells, counts / 40_000, strict=True)) == pytest.approx({5: 0.1, 18: 0.8, 29: 0.1}, abs=0.007)


def test_cliff_options():
    assert [
        best_return("Cliff"),
        best_return("Cliff", goal_reward=0),
        best_return("Cliff", shape=(2, 3)),
    ] == [-13, -12, -4]
    env = gymnasium.make("rl_envs/Cliff-v0", cliff_ends_episode=True, render_mode="ansi")
    env.reset()
    assert env.render().splitlines()[-1] == "@ C C C C C C C C C C G"
    assert env.step(1) == (37, -100, True, False, {"is_success": False})


def test_the_reward_grid_pays_on_every_entry_and_not_for_a_bump():
    env = gymnasium.make("rl_envs/RewardGrid-v0")
    env.reset()
    steps = [env.step(action)[:3] for action in (0, 0, 0, 1, 0, 3, 3, 1, 1, 2)]
    assert [cell for cell, _, _ in steps] == [1, 2, 2, 1, 2, 5, 8, 7, 6, 3]
    assert [reward for _, reward, _ in steps] == [0, 50, 0, 0, 50, 0, 30, 0, 0, -100]
    assert not any(ended for _, _, ended in steps)


def test_the_maze_pays_all_five_rewards():
    env = gymnasium.make("rl_envs/RatMaze-v0", layout="S#\n.G")
    assert env.reset()[0].tolist() == [0.5, 0, 1, 0.25]
    env = gymnasium.make("rl_envs/RatMaze-v0", layout="S#..\n.G..")
    env.reset()
    steps = [env.step(action) for action in (LEFT, RIGHT, DOWN, UP, DOWN, RIGHT)]
    assert [step[1] for step in steps] == [-0.8, -0.75, -0.04, -0.25, -0.25, 1]
    assert steps[2][0].tolist() == [0.75, 0, 1, 1, 0.5, 0.25, 1, 1]
    assert steps[-1][2:] == (True, False, {"is_success": True})


@pytest.mark.parametrize(("side", "bumps"), [(4, 10), (7, 31), (12, 90), (100, 6250), (400, 100_000)])
def test_the_maze_stops_on_the_exact_step(side, bumps):
    env = gymnasium.make("rl_envs/RatMaze-v0", layout=np.ones((side, side)), observation="position")
    env.reset()
    assert [env.step(LEFT)[2:4] for _ in range(bumps)] == [(False, False)] * (bumps - 1) + [(False, True)]


def test_a_maze_whose_budget_lasts_stops_after_twenty_steps_a_cell():
    env = gymnasium.make("rl_envs/RatMaze-v0", edge_reward=0)
    assert rl_envs.evaluate(env, lambda _: LEFT, episodes=1).lengths[0] == 20 * 49


@pytest.mark.parametrize("observation", ["grid", "position"])
def test_the_mazes_expert_takes_the_lectures_shortest_paths(observation):
    for start, moves in (((0, 0), 26), ((2, 4), 16)):
        env = gymnasium.make("rl_envs/RatMaze-v0", start=start, observation=observation)
        result = rl_envs.evaluate(env, rl_envs.expert(env), episodes=1)
        assert (result.lengths[0], result.mean) == (moves, pytest.approx(1 - 0.04 * (moves - 1)))


@pytest.mark.parametrize("size", [(2, 2), (2, 9), (7, 7), (8, 8), (9, 14)])
def test_generated_mazes_are_connected_and_solved(size):
    env = gymnasium.make_vec("rl_envs/RatMaze-v0", 40, size=size, random_start=True)
    mazes = env.reset(seed=0)[0].reshape(40, *size) > 0
    assert all(label(maze)[1] == 1 for maze in mazes)
    assert len(np.unique(mazes, axis=0)) > 30 or min(size) == 2
    assert rl_envs.evaluate(env, rl_envs.expert(env), episodes=40).success_rate == 1
    for start in ((1, 1), (1, 0)) if size != (2, 2) else ():
        assert all(label(maze.reshape(size) > 0)[1] == 1 for maze in env.reset(options={"start": start})[0])


def test_a_layout_seed_fixes_the_maze():
    def maze(layout_seed, seed):
        return gymnasium.make("rl_envs/RatMaze-v0", size=(9, 9), layout_seed=layout_seed).reset(seed=seed)[0].tolist()

    assert maze(0, 1) == maze(0, 2) != maze(1, 1)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({}, "observation='position'"),
        ({"observation": "position"}, "revisit_reward"),
        ({"size": (5, 5)}, "new maze"),
    ],
)
def test_a_maze_says_why_it_has_no_table(options, why):
    with pytest.raises(AttributeError, match=why):
        _ = gymnasium.make("rl_envs/RatMaze-v0", **options).unwrapped.P


HEAVY = {"gravity": 3.7, "cart_mass": 2.0, "pole_mass": 0.6, "half_length": 0.8, "force": 6.0, "dt": 0.01}


@pytest.mark.parametrize("options", [{}, HEAVY, {"angle_limit": 50.0, "position_limit": 100.0}])
def test_cart_pole_equals_gymnasiums(options):
    ours, theirs = gymnasium.make("rl_envs/CartPole-v0", **options), gymnasium.make("CartPole-v1").unwrapped
    w = ours.unwrapped.world
    vars(theirs).update(gravity=w.gravity, masspole=w.pole_mass, length=w.half_length, force_mag=w.force, tau=w.dt)
    vars(theirs).update(total_mass=w.cart_mass + w.pole_mass, polemass_length=w.pole_mass * w.half_length)
    if "angle_limit" in options:
        vars(theirs).update(theta_threshold_radians=w.angle_limit, x_threshold=w.position_limit)
    rng, expert, longest = np.random.default_rng(0), rl_envs.expert(ours), 0
    for episode in range(60):
        theirs.reset(seed=episode)
        observation, _ = ours.reset(options={"start": theirs.state})
        for step in range(100):
            action = expert(observation) if episode % 2 and rng.random() < 0.8 else int(rng.integers(2))
            (observation, *result, _), (expected, *wanted, _) = ours.step(action), theirs.step(action)
            np.testing.assert_allclose(observation, expected, rtol=0, atol=1e-5 if step else 1e-6)
            assert result == wanted
            longest = max(longest, step + 1)
            if result[1]:
                break
    assert longest == 100


def test_cart_pole_starts_and_continuous_force():
    starts = gymnasium.make_vec("rl_envs/CartPole-v0", 20_000).reset(seed=0)[0]
    assert np.abs(starts).max() <= 0.05
    np.testing.assert_allclose(np.cov(starts.T), np.eye(4) * 0.05**2 / 3, atol=3e-5)
    half, smooth = (
        gymnasium.make("rl_envs/CartPole-v0", force=5),
        gymnasium.make("rl_envs/CartPole-v0", continuous=True),
    )
    assert half.reset(seed=0)[0].tolist() == smooth.reset(seed=0)[0].tolist()
    assert half.step(0)[0].tolist() == smooth.step([-0.5])[0].tolist()
    assert best_return("CartPole") == best_return("CartPole", continuous=True) == 500
