"""Planners against linear programming and closed forms; learners against the lectures' numbers."""

import gymnasium
import numpy as np
import pytest
from scipy.optimize import linprog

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
LECTURE_Q = (
    np.reshape(
        [
            4,
            2,
            2,
            3,
            4,
            2,
            1,
            2,
            2,
            1,
            2,
            3,
            2,
            1,
            5,
            1,
            3,
            4,
            1,
            2,
            2,
            5,
            1,
            2,
            4,
            2,
            4,
            2,
            1,
            2,
            3,
            2,
            2,
            2,
            3,
            1,
        ],
        (9, 4),
    )
    / 10
)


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
    runs = [learn(env, 500, alpha=alpha, gamma=gamma, epsilon=0.1, seed=seed) for seed in range(200)]
    assert np.mean([run.returns[400:] for run in runs]) == pytest.approx(expected, abs=2)

    def passes_the_middle_of_the_edge(policy, cell=36):
        return any((cell := env.unwrapped.P[cell][policy[cell]][0][1]) == 30 for _ in range(30))

    hugging = np.mean([passes_the_middle_of_the_edge(run.policy) for run in runs])
    assert hugging > 0.9 if learn is q_learning else hugging < 0.1


def random_table(rng, states, actions):
    def outcomes(count):
        return [(p, int(rng.integers(states)), rng.normal(), rng.random() < 0.1) for p in rng.dirichlet(np.ones(count))]

    return [[outcomes(rng.integers(1, 5)) for _ in range(actions)] for _ in range(states)]


def by_linear_programming(table, gamma):
    """The least V with V(s) ≥ Q(s, a) for every action."""
    states, rows, bounds = len(table), [], []
    for state in range(states):
        for action in range(len(table[state])):
            rows.append(-np.eye(states)[state])
            bounds.append(-sum(p * reward for p, _, reward, _ in table[state][action]))
            for p, after, _, ended in table[state][action]:
                rows[-1][after] += gamma * p * (not ended)
    return linprog(np.ones(states), rows, bounds, bounds=(None, None)).x


@planners
@pytest.mark.parametrize("seed", range(12))
def test_planners_equal_linear_programming(plan, seed):
    rng = np.random.default_rng(seed)
    table, gamma = random_table(rng, rng.integers(1, 30), rng.integers(1, 5)), (0, 0.5, 0.9, 0.995)[seed % 4]
    solution = plan(make("FiniteMDP", transitions=table), gamma)
    np.testing.assert_allclose(solution.values, by_linear_programming(table, gamma), atol=1e-6)
    np.testing.assert_allclose(evaluate_policy(table, solution.policy, gamma), solution.values, atol=1e-6)


@planners
@pytest.mark.parametrize("name", ["FrozenLake", "Taxi", "CliffWalking", "CliffWalkingSlippery"])
@pytest.mark.parametrize("gamma", [0.95, 1])
def test_planners_solve_gymnasiums_own(plan, name, gamma):
    env = gymnasium.make(max(id for id in gymnasium.registry if id.startswith(f"{name}-v")))
    solution = plan(env, gamma)
    if (name, gamma) == ("FrozenLake", 1):
        assert solution.values[0] == pytest.approx(14 / 17)
    else:
        np.testing.assert_allclose(solution.values, by_linear_programming(env.unwrapped.P, gamma), atol=1e-5)
    np.testing.assert_allclose(evaluate_policy(env, solution.policy, gamma), solution.values, atol=1e-5)


@planners
def test_undiscounted_planning_does_not_dawdle_and_rests_when_that_is_best(plan):
    env = make("GoalGrid")
    assert rl_envs.evaluate(env, plan(env, 1).policy.__getitem__, 1).mean == 100
    assert plan(make("GoalGrid", goal_reward=-1), 1).values == pytest.approx([0] * 6)


@planners
@pytest.mark.parametrize(
    "source",
    [
        lambda: make("RewardGrid"),
        lambda: [[[(1, 0, -1, False)]]],
        lambda: make("Cliff", shape=(100, 100), move_reward=0.001),
    ],
)
def test_divergence_is_reported(plan, source):
    with pytest.raises(tabular.DivergenceError, match="diverge"):
        plan(source(), gamma=1)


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
