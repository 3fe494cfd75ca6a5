"""The methods against targets worked out by hand, the book's figures, and many runs against one."""

import itertools
import pickle

import gymnasium
import numpy as np
import pytest
from pytest import approx

from rl_envs import tabular
from rl_envs.authoring import Episode, Rules, World
from rl_envs.engine.env import Env
from rl_envs.tabular import dyna_q, expected_sarsa, monte_carlo, policy_iteration, q_learning, sarsa, td0
from rl_envs.tabular.training import _Training


def make(name, **options):
    return gymnasium.make(f"rl_envs/{name}-v0", **options)


def line(*rewards, **options):
    """One action, which walks along a line and then ends."""
    steps = [[[(1, min(k + 1, len(rewards) - 1), r, k == len(rewards) - 1)]] for k, r in enumerate(rewards)]
    return make("FiniteMDP", transitions=steps, **options)


@pytest.mark.parametrize(
    ("n", "expected"), [(1, [51, 52, 54, 8]), (2, [27, 29, 8, 8]), (3, [15.5, 6, 8, 8]), (99, [4, 6, 8, 8])]
)
def test_n_step_returns(n, expected):
    env, settings = line(1, 2, 4, 8), {"n": n, "alpha": 1, "gamma": 0.5, "initial": 100}
    assert td0(env, [0] * 4, 1, **settings).values.tolist() == expected
    for learn in (sarsa, expected_sarsa, q_learning):
        learned = learn(env, 1, record=True, **settings)
        assert [(u.state, u.reward, u.target) for u in learned.updates] == list(zip(range(4), (1, 2, 4, 8), expected))  # noqa: B905


def test_long_returns_bootstrap_through_truncation():
    env, settings = line(1, 2, 4, 8, max_episode_steps=2), {"alpha": 1, "gamma": 0.5, "initial": 100}
    for learned in (monte_carlo(env, 1, **settings), sarsa(env, 1, n=5, **settings)):
        assert learned.values.tolist() == [27, 52, 100, 100]


def test_monte_carlo_averages_first_visits_or_all():
    env = make("FiniteMDP", transitions=[[[(0.75, 0, 1, False), (0.25, 0, 1, True)]]])
    first, every = (monte_carlo(env, 50, policy=[0], gamma=1, first_visit=way, seed=0) for way in (True, False))
    assert first.values[0] == approx(first.lengths.mean())
    assert every.values[0] == approx(np.concatenate([np.arange(1, length + 1) for length in every.lengths]).mean())


def test_exploring_starts_find_what_greed_would_miss():
    env = make("FiniteMDP", transitions=[[[(1, 0, 1, True)], [(1, 0, 5, True)]]])
    greedy, exploring = (
        monte_carlo(env, 30, epsilon=0, initial=[[0, -1]], exploring_starts=way, seed=0) for way in (False, True)
    )
    assert (greedy.q.tolist(), exploring.q.tolist()) == ([[1, -1]], [[1, 5]])


def test_expected_sarsa_learns_the_exact_values_of_its_own_policy():
    env = make("Cliff", shape=(3, 4), cliff_reward=-10)
    (learned,) = expected_sarsa(env, 20_000, alpha=1, gamma=0.9, epsilon=0.4, runs=1, seed=0)
    chances = 0.1 + 0.6 * np.eye(4)[learned.policy]
    assert (chances * learned.q).sum(axis=1)[:9] == approx(tabular.evaluate_policy(env, chances, 0.9)[:9])


def test_upper_confidence_bounds_choose_as_the_formula_does():
    learned = q_learning(make("Bandit"), 1, alpha="1/n", gamma=0, ucb=2, seed=0, history=True)
    assert sorted(learned.actions[:10]) == list(range(10))
    for t in range(10, 1000):
        counts = np.bincount(learned.actions[:t])
        means = np.bincount(learned.actions[:t], learned.rewards[:t]) / counts
        assert learned.actions[t] == np.argmax(means + 2 * np.sqrt(np.log(t + 1) / counts))


def test_the_testbeds_figures():
    def curve(**exploration):
        runs = q_learning(make("Bandit"), 1, alpha="1/n", gamma=0, runs=1000, seed=0, history=True, **exploration)
        return runs.rewards.mean(axis=0)

    greedy, exploring, bounded = curve(epsilon=0), curve(epsilon=0.1), curve(ucb=2)
    assert [each[900:].mean() for each in (greedy, exploring, bounded)] == approx([1.03, 1.37, 1.48], abs=0.05)
    assert bounded[10] > bounded[11] + 0.1  # The spike of exercise 2.8.


def test_planning_speeds_dyna_up_as_in_the_book():
    env = make("DynaMaze", max_episode_steps=100_000)
    curves = (dyna_q(env, 50, planning_steps=n, gamma=0.95, runs=30, seed=0).lengths.mean(axis=0) for n in (0, 5, 50))
    assert [(curve < 25).argmax() + 1 for curve in curves] == approx([25, 5, 3], rel=0.25)


def at_random(learn):
    def evaluate(env, episodes, **settings):
        chances = np.full((env.observation_space.n, env.action_space.n), 1 / env.action_space.n)
        return learn(env, policy=chances, episodes=episodes, **settings)

    return evaluate


METHODS = [
    (sarsa, {"epsilon": tabular.linear(1, 0, 9), "n": 3}),
    (q_learning, {"ucb": 1, "alpha": "1/n"}),
    (expected_sarsa, {"ucb": 1, "epsilon": 0.3, "max_steps": 150}),
    (tabular.double_q_learning, {"initial": 2}),
    (dyna_q, {"alpha": tabular.exponential(1, 0.9)}),
    (monte_carlo, {"exploring_starts": True}),
    (at_random(monte_carlo), {"first_visit": False}),
    (at_random(td0), {"n": 50}),
]


@pytest.mark.parametrize(("learn", "settings"), METHODS)
def test_compiled_runs_equal_single_ones_in_python(learn, settings, monkeypatch):
    for env in (make("Cliff", slip=0.2, max_episode_steps=40), make("Blackjack"), make("Bandit", max_episode_steps=9)):
        singles = [learn(env, 12, seed=5 + k, history=True, **settings) for k in range(3)]
        with monkeypatch.context() as patch:
            patch.delattr(_Training, "in_python")
            runs = pickle.loads(pickle.dumps(learn(env, 12, seed=5, runs=3, history=True, **settings)))
        for (k, single), name in itertools.product(enumerate(singles), ("q", "returns", "history", "actions")):
            assert np.array_equal(getattr(runs[k], name), getattr(single, name)), name
        assert np.nansum(runs.rewards) == approx(np.nansum(runs.returns)) and len(runs) == 3
        assert (runs.actions >= 0).sum() == runs.lengths.sum() and np.array_equal(singles[0].history[-1], singles[0].q)


def test_runs_work_on_any_env_and_go_through_its_wrappers():
    assert sarsa(gymnasium.make("Blackjack-v1"), 20, runs=3, seed=0).returns.shape == (3, 20)
    plain, scaled = make("Cliff"), gymnasium.wrappers.TransformReward(make("Cliff"), lambda reward: 2 * reward)
    assert (2 * sarsa(plain, 5, runs=2, seed=0).returns == sarsa(scaled, 5, runs=2, seed=0).returns).all()
    assert len(sarsa(plain, 1, runs=2, record=True, max_steps=3)[1].updates) == 3
    assert len({run.q.tobytes() for _ in range(2) for run in sarsa(plain, 5, runs=2)}) == 4


def test_an_error_in_a_worlds_rule_comes_out_of_a_compiled_run():
    class Overflowing(World):
        def rules(self):
            return Rules(Episode, lambda s, w, start: None, lambda s, w, action: None, lambda s, w: s.steps)

        def observation_space(self):
            return gymnasium.spaces.Discrete(3)

        def actions(self):
            return ("go",)

    with pytest.raises(ValueError, match="outside its Discrete space"):
        sarsa(Env(Overflowing), max_steps=9, runs=1)


@pytest.mark.parametrize(
    ("learn", "settings", "message"),
    [
        (sarsa, {"n": 0}, "n must be"),
        (sarsa, {"runs": 0}, "runs must be"),
        (sarsa, {"runs": 2, "alpha": lambda episode: episode}, "alpha must be"),
        (sarsa, {"alpha": "mean"}, "1/n"),
        (sarsa, {"ucb": -1}, "ucb must be"),
        (dyna_q, {"planning_steps": 0.5}, "planning_steps must be"),
        (tabular.double_q_learning, {"alpha": "1/n"}, "does not take"),
        (monte_carlo, {"policy": [0] * 48, "exploring_starts": True}, "followed as it is"),
    ],
)
def test_a_bad_setting_is_named(learn, settings, message):
    with pytest.raises(ValueError, match=message):
        learn(make("Cliff"), **settings)


def test_value_iteration_sweep_by_sweep():
    env = make("GridWorld", layout=". . . 1\n. # . -1\nS . . .", exits="map", slip=0.2, move_reward=0)
    history = tabular.value_iteration(env, 0.9).history
    # Berkeley's lecture shows the top row after two, three and four sweeps.
    tops = [sweep.values[:4].round(2).tolist() for sweep in history[:5]]
    assert tops == [[0] * 4, [0, 0, 0, 1], [0, 0, 0.72, 1], [0, 0.52, 0.78, 1], [0.37, 0.66, 0.83, 1]]
    again = tabular.value_iteration(env, 0.9, initial=history[3].values.reshape(3, 4))
    assert again.iterations == len(again.history) - 1 == len(history) - 4
    assert again.values == approx(policy_iteration(env, 0.9).values) == history[-1].values


def test_policy_iteration_from_a_random_policy():
    env, chances = make("TeleportGrid"), np.full((25, 4), 0.25)
    history = policy_iteration(env, 0.9, initial=chances).history
    assert [round(history[k].values[1], 1) for k in (0, -1)] == [8.8, 24.4]
    for before, after in itertools.pairwise(history):
        assert (after.values >= before.values - 1e-9).all()
        assert after.values == approx(tabular.evaluate_policy(env, after.policy, 0.9))


def test_a_start_that_leads_to_a_wrong_answer_is_refused():
    free_loop = [[[(1, 0, 0, False)], [(1, 0, -5, True)]]]
    for plan, initial in ((tabular.value_iteration, 3), (policy_iteration, [1])):
        with pytest.raises(ValueError, match="but it is worth 0"):
            plan(free_loop, 1, initial=initial)
    with pytest.raises(tabular.DivergenceError):
        policy_iteration(make("Cliff"), 1, initial=[0] * 48)
