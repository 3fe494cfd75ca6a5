"""The lectures' numbers, the learners, and users' own tables."""

import gymnasium
import numpy as np
import pytest

import rl_envs
from rl_envs import tabular
from rl_envs.tabular import (
    double_q_learning,
    evaluate_policy,
    policy_iteration,
    q_learning,
    sarsa,
    td0,
    value_iteration,
)

planners = pytest.mark.parametrize("plan", [value_iteration, policy_iteration])
learners = pytest.mark.parametrize("learn", [q_learning, sarsa, double_q_learning])
LECTURE_Q = np.array(list("422342122123215134122512424212322231"), float).reshape(9, 4) / 10


def make(name, **options):
    return gymnasium.make(f"rl_envs/{name}-v0", **options)


def test_the_three_policies():
    env = make("ThreePolicies")
    policies = [[0] * 6, [0, 1, 0, 0, 0, 0], [1] * 6]
    assert [evaluate_policy(env, policy, gamma=1)[0] for policy in policies] == [3, 12, -988]
    assert [rl_envs.evaluate(env, policy.__getitem__, 1).mean for policy in policies] == [3, 12, -988]


@planners
def test_mitchells_values(plan):
    assert plan(make("GoalGrid"), 0.9).values == pytest.approx([90, 100, 0, 81, 90, 100])


def test_the_lectures_five_q_learning_steps():
    env = make("RewardGrid")
    learned = q_learning(env, initial=LECTURE_Q, alpha=0.5, gamma=1, epsilon=0, max_steps=5, record=True)
    assert [env.unwrapped.action_names[update.action] for update in learned.updates] == [
        "right",
        "right",
        "down",
        "left",
        "left",
    ]
    assert [update.after for update in learned.updates] == pytest.approx([0.4, 25.35, 0.4, 0.45, -49.55])
    assert divmod(learned.updates[-1].next_state, 3) == (1, 0) and LECTURE_Q[1, 0] == 0.4


def test_a_greedy_learner_falls_into_the_trap_and_an_exploring_one_does_not():
    def final_return(epsilon, seed):
        policy = q_learning(env, 400, alpha=0.5, gamma=1, epsilon=epsilon, seed=seed).policy
        return rl_envs.evaluate(env, policy.__getitem__, 1).mean

    env = make("GreedyTrap")
    assert np.mean([final_return(0, seed) == 40 for seed in range(20)]) >= 0.9
    assert np.mean([final_return(tabular.linear(1, 0, 350), seed) == 150 for seed in range(20)]) >= 0.9


@pytest.mark.parametrize(
    ("learn", "alpha", "gamma", "expected"),
    [(sarsa, 0.5, 1, -27.5), (q_learning, 0.5, 1, -50), (sarsa, 0.1, 0.9, -23), (q_learning, 0.1, 0.9, -50)],
)
def test_sarsa_and_q_learning_on_the_cliff(learn, alpha, gamma, expected):
    env = make("Cliff")
    runs = learn(env, 500, alpha=alpha, gamma=gamma, epsilon=0.1, runs=200, seed=0)
    assert runs.returns[:, 400:].mean() == pytest.approx(expected, abs=2)

    def passes_the_middle_of_the_edge(policy, cell=36):
        return any((cell := env.unwrapped.P[cell][policy[cell]][0][1]) == 30 for _ in range(30))

    hugging = np.mean([passes_the_middle_of_the_edge(run.policy) for run in runs])
    assert hugging > 0.9 if learn is q_learning else hugging < 0.1


def test_td0_approaches_the_exact_values():
    env, policy = make("GoalGrid"), np.full((6, 4), 0.25)
    learned = td0(env, policy, 4000, alpha=tabular.exponential(0.2, 0.998, 0.002), gamma=0.9, seed=0)
    assert learned.values == pytest.approx(evaluate_policy(env, policy, 0.9), abs=2)


@learners
def test_learners_bootstrap_through_truncation_but_not_termination(learn):
    for ends, value in ((False, 2), (True, 1)):
        env = make("FiniteMDP", transitions=[[[(1, 0, 1, ends)]]], max_episode_steps=1)
        assert learn(env, 400, alpha=0.5, gamma=0.5, seed=0).q[0, 0] == pytest.approx(value)


@learners
def test_learners_find_the_optimum_and_repeat_for_a_seed(learn):
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    first, again, other = (learn(env, 600, alpha=0.3, gamma=0.9, epsilon=0.2, seed=seed) for seed in (0, 0, 1))
    assert evaluate_policy(env, first.policy, 0.9)[0] == pytest.approx(0.9**5)
    assert (first.q == again.q).all() and (first.q != other.q).any()


def test_double_q_learning_resists_the_maximisation_bias():
    """Sutton and Barto's example 6.7: going on is worth −0.1, but looks better through a maximum."""
    gamble = [(0.5, 1, 0.9, True), (0.5, 1, -1.1, True)]
    env = make("FiniteMDP", transitions=[[[(1, 1, 0, False)]] + [[(1, 0, 0, True)]] * 7, [gamble] * 8])
    single, double = (
        np.mean([learn(env, 100, gamma=1, seed=s).lengths - 1 for s in range(100)])
        for learn in (q_learning, double_q_learning)
    )
    assert single > 2 * double


class Shifted(gymnasium.Env):
    """States 5 and 6, and actions −1 to 1. The best is −1 in state 5, and then 1."""

    observation_space, action_space = gymnasium.spaces.Discrete(2, start=5), gymnasium.spaces.Discrete(3, start=-1)

    def __init__(self):
        self.P = {s: {a: [(1.0, 6, float(a if s == 6 else -a), s == 6)] for a in (-1, 0, 1)} for s in (5, 6)}

    def reset(self, *, seed=None, options=None):
        self.s = 5
        return 5, {}

    def step(self, action):
        _, self.s, reward, terminated = self.P[self.s][action][0]
        return self.s, reward, terminated, False, {}


def test_actions_and_observations_are_the_envs_own():
    env, best = Shifted(), {5: -1, 6: 1}
    learned = q_learning(env, 200, epsilon=1, alpha=1, gamma=1, seed=0, record=True)
    assert (learned.policy.tolist(), learned.observations, learned.act(6)) == ([-1, 1], [5, 6], 1)
    assert {(u.state, u.action) for u in learned.updates} == {(s, a) for s in (5, 6) for a in (-1, 0, 1)}
    assert value_iteration(env, 1).policy.tolist() == policy_iteration(env, 1).policy.tolist() == [-1, 1]
    for policy in (learned.policy, learned.act, best, best.get, [[1, 0, 0], [0, 0, 1]]):
        followed = td0(env, policy, 3, alpha=1, gamma=1)
        assert followed.values.tolist() == evaluate_policy(env, policy, 1).tolist() == [2, 1]
        assert followed.policy.tolist() == [-1, 1] and rl_envs.evaluate(env, policy, 1).mean == 2


def test_a_policy_function_gets_blackjacks_own_observations():
    env = gymnasium.make("Blackjack-v1")
    learned = td0(env, lambda hand: int(hand[0] < 20), 3000, gamma=1, seed=0, record=True)
    assert all(update.action == (update.state[0] < 20) for update in learned.updates)
    assert learned.values[learned.observations.index((20, 10, 0))] > 0 == learned.act((20, 10, 0))


def test_ties_break_at_random_and_tuples_are_states():
    firsts = {
        q_learning(make("Cliff"), epsilon=0, max_steps=1, seed=seed, record=True).updates[0].action
        for seed in range(30)
    }
    assert firsts == {0, 1, 2, 3}
    assert q_learning(gymnasium.make("Blackjack-v1"), 50, seed=0).q.shape == (32 * 11 * 2, 2)
    with pytest.raises(ValueError, match="discrete spaces"):
        q_learning(make("CartPole"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transitions": {0: {0: [(0.5, 0, 0, False)]}}}, r"P\[0\]\[0\] has probabilities that sum to 0.5"),
        (
            {"transitions": [[[(1, 0, 0, False)], [(1, 7, 0, False)]]]},
            r"P\[0\]\[1\] names a missing state.*7",
        ),
        ({"transitions": [[[(1.5, 0, 0, False), (-0.5, 0, 0, False)]]]}, "outside 0 to 1"),
        ({"transitions": [[[(1, 0, np.nan, False)]]]}, "not finite"),
        ({"transitions": [[[(1, 0, 0)]]]}, r"P\[0\]\[0\] must be a list of"),
        ({"transitions": [[[]]]}, "sum to 0"),
        ({"transitions": {1: {0: [(1, 1, 0, False)]}}}, "no state 0"),
        ({"initial": 4}, "initial must be a whole number from 0 to 3"),
        ({"initial": [0.5, 0.1, 0, 0]}, "sum to 0.6"),
    ],
)
def test_a_bad_table_is_refused_with_the_entry_named(options, message):
    with pytest.raises(ValueError, match=message):
        make("FiniteMDP", **options)


def test_a_table_is_sampled_in_proportion():
    env = gymnasium.make_vec("rl_envs/FiniteMDP-v0", 40_000, initial={0: 0.25, 2: 0.75})
    assert np.bincount(env.reset(seed=0)[0]) / 40_000 == pytest.approx([0.25, 0, 0.75], abs=0.007)
    assert np.bincount(env.step(np.ones(40_000))[0]) / 40_000 == pytest.approx([0.1, 0, 0.15, 0.75], abs=0.007)
