"""The planners against linear programming, shortest paths and closed forms."""

import json

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from gymnasium.wrappers import RecordEpisodeStatistics, TransformAction, TransformObservation, TransformReward
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.csgraph import shortest_path
from scipy.sparse.linalg import splu

import rl_envs
from rl_envs.tabular import DivergenceError, chains, evaluate_policy, policy_iteration, value_iteration

planners = pytest.mark.parametrize("plan", [value_iteration, policy_iteration])
gammas = pytest.mark.parametrize("gamma", [0.5, 0.99, 1])
LAKE = {"move_reward": 0, "goal_reward": 1, "hole_reward": 0}


def make(name, **options):
    return gymnasium.make(f"rl_envs/{name}-v0", **options)


def random_table(rng, states, actions, ending=0.1, reward=None):
    reward = reward or (lambda ends: rng.normal())

    def outcomes(count):
        ends = rng.random(count) < ending
        chances = rng.dirichlet(np.ones(count))
        return [(p, int(rng.integers(states)), reward(end), end) for p, end in zip(chances, ends, strict=True)]

    return [[outcomes(rng.integers(1, 4)) for _ in range(actions)] for _ in range(states)]


def can_rest(table):
    """The states from which some policy is never paid or charged again."""
    resting = set(range(len(table)))
    while True:
        kept = {
            s
            for s in resting
            if any(all(r == 0 and (end or n in resting) for _, n, r, end in table[s][a]) for a in range(len(table[s])))
        }
        if kept == resting:
            return resting
        resting = kept


def by_linear_programming(table, gamma):
    """The least V with V(s) ≥ Q(s, a) for every action, and V(s) ≥ 0 where doing nothing is free."""
    entries, bounds, resting = [], [], can_rest(table)
    for state in range(len(table)):
        for outcomes in (table[state][action] for action in range(len(table[state]))):
            entries += [(-1.0, len(bounds), state)]
            entries += [(gamma * p, len(bounds), after) for p, after, _, ended in outcomes if not ended]
            bounds.append(-sum(p * reward for p, _, reward, _ in outcomes))
    weights, rows, columns = zip(*entries, strict=True)
    least = [(0 if state in resting else None, None) for state in range(len(table))]
    exact = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    system = sparse.coo_matrix((weights, (rows, columns)))
    # Simplex misses Bellman's equation by 1e-4 on a large lake. Interior points wrongly give up on some small MDPs.
    method = "highs-ipm" if len(table) > 1000 else "highs-ds"
    return linprog(np.ones(len(table)), system, bounds, bounds=least, method=method, options=exact).x


def assert_optimal(source, table, gamma, within=1e-6):
    expected = by_linear_programming(table, gamma)
    for plan in (value_iteration, policy_iteration):
        if expected is None:
            with pytest.raises(DivergenceError):
                plan(source, gamma)
        else:
            solution = plan(source, gamma)
            np.testing.assert_allclose(solution.values, expected, rtol=within, atol=within)
            achieved = evaluate_policy(source, solution.policy, gamma)
            np.testing.assert_allclose(achieved, expected, rtol=within, atol=within)
    return expected is not None


@pytest.mark.parametrize("gamma", [0, 0.5, 0.99, 0.99999, 1])
def test_random_mdps_with_any_rewards(gamma):
    rng = np.random.default_rng(0)
    tables = [random_table(rng, rng.integers(1, 30), rng.integers(1, 5), rng.choice([0.1, 0.6])) for _ in range(60)]
    assert sum(assert_optimal(table, table, gamma) for table in tables) >= 20


@gammas
def test_random_mdps_full_of_free_loops_and_ties(gamma):
    rng = np.random.default_rng(1)

    def reward(ends):
        return float(rng.integers(-5, 6) if ends else rng.choice([0, 0, 0, 0, 0, 0, -1, -2, 1]))

    tables = [random_table(rng, rng.integers(2, 12), rng.integers(1, 4), 0.2, reward) for _ in range(150)]
    assert sum(assert_optimal(table, table, gamma) for table in tables) >= 75


@gammas
def test_a_large_random_mdp(gamma):
    rng = np.random.default_rng(2)
    table = random_table(rng, 1200, 3, 0.02, lambda ends: -rng.random())
    assert assert_optimal(make("FiniteMDP", transitions=table), table, gamma)


@gammas
@pytest.mark.parametrize("options", [LAKE, {}], ids=["lake", "costs"])
def test_slippery_lakes(gamma, options):
    env = make("GridWorld", layout=generate_random_map(34, 0.9, seed=0), slip=2 / 3, **options)
    assert assert_optimal(env, env.unwrapped.P, gamma)


def test_near_ties_do_not_add_up_on_a_vast_lake():
    env = make("GridWorld", layout=generate_random_map(200, 0.95, seed=1), slip=2 / 3, **LAKE)
    solution = value_iteration(env, 1)
    np.testing.assert_allclose(evaluate_policy(env, solution.policy, 1), solution.values, atol=1e-7)


@pytest.mark.parametrize("name", ["FrozenLake", "Taxi", "CliffWalking", "CliffWalkingSlippery"])
@pytest.mark.parametrize("gamma", [0.95, 1])
def test_gymnasiums_own(name, gamma):
    env = gymnasium.make(max(id for id in gymnasium.registry if id.startswith(f"{name}-v")))
    assert assert_optimal(env, env.unwrapped.P, gamma)


def winding_maze(seed, side=161):
    """A generated maze with a few walls opened, so that there are several ways, and a few made into holes."""
    cells = make("RatMaze", size=(side, side), layout_seed=seed).reset()[0].reshape(side, side)
    rng, marks = np.random.default_rng(seed), np.where(cells == 0, "#", ".")
    for mark, count in ((".", 4), ("H", 30)):
        marks.flat[rng.choice(np.flatnonzero(marks == "#"), count)] = mark
    marks[0, 0], marks[-1, -1] = "S", "G"
    return marks


def fewest_moves(marks):
    """From each cell to the bottom right one."""
    numbers, free = np.arange(marks.size).reshape(marks.shape), np.isin(marks, list(".SG"))
    right, down = free[:, :-1] & free[:, 1:], free[:-1] & free[1:]
    ends = np.r_[numbers[:, :-1][right], numbers[:-1][down]], np.r_[numbers[:, 1:][right], numbers[1:][down]]
    graph = sparse.csr_matrix((np.ones(len(ends[0])), ends), (marks.size,) * 2)
    return shortest_path(graph, directed=False, indices=marks.size - 1)


@pytest.mark.parametrize("gamma", [0.5, 0.9, 0.99, 1])
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("paying", ["each move", "the goal"])
def test_routes_of_thousands_of_moves_are_the_shortest(gamma, seed, paying):
    marks = winding_maze(seed)
    moves = fewest_moves(marks)
    cells = np.flatnonzero(np.isfinite(moves) & (moves > 0))
    # A hole costs exactly what wandering for ever does, so that far from the goal the two tie.
    costs = {"hole_reward": -1 / (1 - gamma) if gamma < 1 else -1e6}
    env = make("GridWorld", layout=marks, max_episode_steps=-1, **(costs if paying == "each move" else LAKE))
    wait = gamma ** (moves[cells] - 1)
    walk = (1 - wait) / (1 - gamma) if gamma < 1 else moves[cells] - 1
    after = env.unwrapped.model.next_state.reshape(-1, 4)
    assert moves[cells].max() > 2000
    for plan in (value_iteration, policy_iteration):
        solution = plan(env, gamma)
        assert (moves[after[cells, solution.policy[cells]]] == moves[cells] - 1).all()
        expected = 10 * wait - walk if paying == "each move" else wait
        np.testing.assert_allclose(solution.values[cells], expected, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "options", "moves"),
    [
        ("GridWorld", {"layout": ["S" + "." * 3599 + "G"]}, 3600),
        ("GridWorld", {"layout": ["HS" + "." * 3599 + "G"]}, 3600),
        ("Cliff", {"shape": (2, 4000)}, 4001),
        ("RatMaze", {"layout": ["S" + "." * 4999 + "G"], "observation": "position", "revisit_reward": -0.04}, 5000),
    ],
)
def test_the_expert_arrives_from_far_away(name, options, moves):
    env = make(name, max_episode_steps=6000, **options)
    result = rl_envs.evaluate(env, rl_envs.expert(env), 1)
    assert (result.success_rate, result.lengths[0]) == (1, moves)


@planners
def test_a_far_prize_that_pays_for_ever_is_walked_to(plan):
    env = make("GridWorld", layout=["S" + "." * 300], cell_rewards={(0, 300): 50})
    assert (plan(env, 0.5).policy[:300] == 1).all()


@planners
def test_a_free_loop_does_not_keep_up_a_value_that_cannot_be_earned(plan):
    table = [[[(1, 0, 0, False)], [(1, 1, 1, False)]], [[(1, 1, -5, True)]] * 2]
    solution = plan(table, gamma=1)
    assert (solution.values.tolist(), solution.policy[0]) == ([0, -5], 0)


@planners
def test_undiscounted_planning_does_not_dawdle_and_rests_when_that_is_best(plan):
    env = make("GoalGrid")
    assert rl_envs.evaluate(env, plan(env, 1).policy, 1).lengths[0] == 3
    assert plan(make("GoalGrid", goal_reward=-1), 1).values == pytest.approx([0] * 6)


@planners
def test_values_that_settle_slowly(plan):
    assert plan([[[(1, 0, 1, False)]]], 0.99999).values == pytest.approx([100_000], rel=1e-9)
    laps = plan([[[(1, 1, 1, False)]], [[(1, 0, 0, False)]]], 0.999999)
    assert laps.values[0] == pytest.approx(1 / (1 - 0.999999**2), rel=1e-9)
    rare_end = [[[(1, 0, 0, True)], [(1 - 1e-7, 0, 1, False), (1e-7, 0, 1, True)]]]
    assert plan(rare_end, 1).values == pytest.approx([1e7], rel=1e-8)


@planners
def test_a_short_cut_that_nearly_always_fails_is_not_taken(plan):
    """Leaping two states ahead is the way of fewest steps, but 200 leaps in a row hardly ever all succeed."""
    table = [[[(0.6, s + 2, -1, False), (0.4, 0, -1, False)], [(1, s + 1, -1, False)]] for s in range(400)]
    table += [[[(1, 0, 0, True)]] * 2] * 2
    np.testing.assert_allclose(plan(table, 1).values, by_linear_programming(table, 1), atol=1e-6)
    with pytest.raises(ValueError, match="too long for exact values"):
        evaluate_policy(table, [0] * 402, 1)


@planners
@pytest.mark.parametrize("unit", [1e-14, 1, 1e6])
def test_small_differences_count_beside_a_huge_penalty(plan, unit):
    table = [[[(1, 0, unit * paid, False)] for paid in (1, 1.00001)], [[(1, 1, -1e9 * unit, False)]] * 2]
    solution = plan(table, 0.9)
    assert solution.policy[0] == 1 and solution.values[0] / unit == pytest.approx(10.0001, rel=1e-9)


@planners
def test_chances_rounded_by_hand_make_no_value(plan):
    table = [[[(0.3333334, 0, 0, False)] * 3, [(1, 0, 5, True)]]]
    assert plan(table, 1).values == pytest.approx([5], rel=1e-12)


def test_stopping_early_is_reported_as_that():
    with pytest.raises(ValueError, match="stopped early: after max_sweeps=3") as caught:
        value_iteration(make("RewardGrid"), 0.99, max_sweeps=3)
    assert "diverge" not in str(caught.value)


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
    with pytest.raises(DivergenceError, match="diverge"):
        plan(source(), gamma=1)


def test_policy_iteration_does_no_more_work_than_a_large_job_needs(monkeypatch):
    """Elimination fills a random MDP's matrix, and a greedy step alone moves news by one cell."""
    assert policy_iteration(make("Cliff", shape=(120, 120), slip=0.5), 0.99).iterations <= 10
    factors = []
    monkeypatch.setattr(chains, "splu", lambda matrix: factors.append(splu(matrix)) or factors[-1])
    for gamma in (0.99, 0.99999):
        assert policy_iteration(random_table(np.random.default_rng(0), 5000, 3, ending=0), gamma).iterations <= 10
    assert 0 < max(factor.nnz for factor in factors) < 10 * 5000


@planners
@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: TransformReward(env, lambda reward: 10 * reward),
        lambda env: TransformAction(env, lambda action: 3 - action, env.action_space),
        lambda env: TransformObservation(env, lambda cell: 47 - cell, env.observation_space),
    ],
)
@pytest.mark.parametrize("id", ["rl_envs/Cliff-v0", "CliffWalking-v1"])
def test_a_wrapper_that_p_does_not_describe_is_refused(plan, wrap, id):
    with pytest.raises(ValueError, match=r"P does not describe.*Transform"):
        plan(RecordEpisodeStatistics(wrap(gymnasium.make(id))), 1)
    assert plan(RecordEpisodeStatistics(gymnasium.make(id)), 1).values[36] == pytest.approx(-13)


def test_a_wrapper_may_bring_its_own_table():
    env = TransformReward(make("Cliff"), lambda reward: 10 * reward)
    env.P = [[[(p, n, 10 * r, end) for p, n, r, end in row[a]] for a in row] for row in env.unwrapped.P.values()]
    assert value_iteration(env, 1).values[36] == pytest.approx(-130)


# pymdptoolbox's forest example: wait or cut, at three ages of the forest.
FOREST_P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
FOREST_R = np.array([[0, 0], [0, 1], [4, 2]])
FOREST_TABLE = {
    s: {a: [(p, n, float(FOREST_R[s, a]), False) for n, p in enumerate(FOREST_P[a, s].tolist())] for a in range(2)}
    for s in range(3)
}


@planners
@pytest.mark.parametrize(
    "forest",
    [
        (FOREST_P, FOREST_R),
        [FOREST_P.tolist(), FOREST_R.tolist()],
        ([sparse.csr_matrix(moves) for moves in FOREST_P], FOREST_R),
        (FOREST_P, FOREST_R.T[:, :, None] * np.ones(3)),
        [FOREST_P.tolist(), (FOREST_R.T[:, :, None] * np.ones(3)).tolist()],
        json.loads(json.dumps(FOREST_TABLE)),
    ],
    ids=["arrays", "lists", "sparse", "rewards by move", "those as lists", "JSON"],
)
def test_the_forest_in_every_form(plan, forest):
    for source in (forest, make("FiniteMDP", transitions=forest)):
        assert plan(source, 0.9).values == pytest.approx([26.244, 29.484, 33.484])


@planners
def test_states_may_have_unequal_action_sets(plan):
    table = {0: {2: [(1, 1, -1, False)]}, 1: {0: [(1, 2, -2, False)], 1: [(1, 2, -9, False)]}, 2: {}}
    env = make("FiniteMDP", transitions=table)
    for source in (table, env):
        solution = plan(source, 1)
        assert (solution.values.tolist(), solution.policy[:2].tolist()) == ([-3, -2, 0], [2, 0])
    assert rl_envs.evaluate(env, lambda _: 2, 1).mean == -10  # State 1 lacks that action, so it takes the nearest.


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ((FOREST_P * 0.5, FOREST_R), r"P\[0\]\[0\] has probabilities that sum to 0.5"),
        ((FOREST_P.transpose(1, 0, 2), FOREST_R), r"P must have shape \(actions, states, states\)"),
        ((FOREST_P, FOREST_R.T), r"R must have shape \(3, 2\)"),
    ],
)
def test_bad_arrays_are_refused(arrays, message):
    with pytest.raises(ValueError, match=message):
        value_iteration(arrays)
