"""The textbooks' worlds against their published answers, and against Gymnasium's own."""

import ast
import collections
import inspect
import math

import gymnasium
import numpy as np
import pytest
from pytest import approx
from scipy import stats

import rl_envs
from rl_envs.authoring import FiniteWorld
from rl_envs.catalog import world_class
from rl_envs.tabular import evaluate_policy, policy_iteration, value_iteration


def make(name, **options):
    return gymnasium.make(f"rl_envs/{name}-v0", **options)


def moves_of_the_expert(env):
    return rl_envs.evaluate(env, rl_envs.expert(env), 1).lengths[0]


def test_russell_and_norvigs_utilities():
    values = value_iteration(make("FourByThree"), gamma=1).values
    assert values.round(3).tolist() == [0.812, 0.868, 0.918, 1, 0.762, 0.660, -1, 0.705, 0.655, 0.611, 0.388]


def test_the_teleport_grids_values():
    env = make("TeleportGrid")
    assert value_iteration(env, 0.9).values[:5].round(1).tolist() == [22.0, 24.4, 22.0, 19.4, 17.5]
    at_random = evaluate_policy(env, np.full((25, 4), 0.25), 0.9).round(1).reshape(5, 5)
    assert at_random[[0, 4]].tolist() == [[3.3, 8.8, 4.4, 5.3, 1.5], [-1.9, -1.3, -1.2, -1.4, -2.0]]


def test_the_shortest_ways_through_the_wind_and_the_maze():
    envs = make("WindyGrid"), make("WindyGrid", diagonals=True), make("DynaMaze")
    assert list(map(moves_of_the_expert, envs)) == [15, 7, 14]


def test_the_random_walks_values():
    assert evaluate_policy(make("RandomWalk"), [0] * 7, 1) == approx([0, 1 / 6, 2 / 6, 3 / 6, 4 / 6, 5 / 6, 0])
    longer = make("RandomWalk", length=19, left_reward=-1)
    assert evaluate_policy(longer, [0] * 21, 1)[1:-1] == approx(np.linspace(-0.9, 0.9, 19))


def test_the_gambler_plays_boldly_against_the_odds_and_timidly_with_them():
    assert value_iteration(make("Gambler"), 1).values[[25, 50, 75]] == approx([0.16, 0.4, 0.64])
    ratio = 0.45 / 0.55  # The gambler's ruin, for stakes of 1.
    assert value_iteration(make("Gambler", heads=0.55), 1).values[10] == approx((1 - ratio**10) / (1 - ratio**100))


def jacks_policies():
    """Policy iteration with a matrix for each place, and Poisson's distribution from SciPy."""
    counts, cars = np.arange(60), np.arange(21)
    days, incomes = np.zeros((2, 21, 21)), np.zeros((2, 21))
    for place, (requests, returns) in enumerate([(3, 3), (4, 2)]):
        asked, back = stats.poisson.pmf(counts, requests), stats.poisson.pmf(counts, returns)
        for morning in cars:
            rented = np.minimum(counts, morning)
            evenings = np.minimum(morning - rented[:, None] + counts, 20)
            days[place, morning] = np.bincount(evenings.ravel(), np.outer(asked, back).ravel(), 21)
            incomes[place, morning] = 10 * asked @ rented
    (first, second), moved = np.divmod(np.arange(441)[:, None], 21), np.arange(-5, 6)
    mornings = (first - moved).clip(0, 20) * 21 + (second + moved).clip(0, 20)
    rewards = np.add.outer(*incomes).ravel()[mornings] - 2 * abs(moved)
    rewards[(moved > first) | (-moved > second)] = -np.inf
    day, policies = np.kron(*days), [[5] * 441]
    while len(policies) < 2 or policies[-1] != policies[-2]:
        chosen = np.arange(441), policies[-1]
        values = np.linalg.solve(np.eye(441) - 0.9 * day[mornings[chosen]], rewards[chosen])
        policies.append((rewards + 0.9 * (day @ values)[mornings]).argmax(axis=1).tolist())
    return policies[:-1], values


def test_policy_iteration_shows_jacks_five_policies():
    history, (policies, values) = policy_iteration(make("CarRental"), 0.9, initial=[5] * 441).history, jacks_policies()
    assert len(history) == 5 and [sweep.policy.tolist() for sweep in history] == policies
    assert history[4].values == approx(values) and values[0] == approx(420, abs=2)
    assert history[4].policy[[420, 20]].tolist() == [5 + 5, 5 - 4]  # The corners of the book's last policy.


def test_car_rentals_table_is_what_poisson_customers_do():
    env, random, days = make("CarRental").unwrapped, np.random.default_rng(0), 200_000
    morning = np.array([2, 20])  # From (4, 19), moving two cars. One of them finds no room.
    rented = np.minimum(random.poisson((3, 4), (days, 2)), morning)
    evening = np.minimum(morning - rented + random.poisson((3, 2), (days, 2)), 20) @ (21, 1)
    model, pair = env.model, env.state_number((4, 19)) * 11 + 7
    listed = slice(*model.first[pair : pair + 2])
    chances = np.bincount(model.next_state[listed], model.probability[listed], 441)
    assert chances == approx(np.bincount(evening, minlength=441) / days, abs=0.002)
    likeliest = model.probability[listed].argmax()
    income = 10 * rented[evening == model.next_state[listed][likeliest]].sum(axis=1).mean() - 4
    assert model.reward[listed][likeliest] == approx(income, abs=0.6)


def test_blackjack_deals_and_pays_as_gymnasiums_does():
    """Each of its steps is one that P allows, and they come as often as P says."""
    theirs, ours = gymnasium.make("Blackjack-v1", sab=True).unwrapped, make("Blackjack", observation="tuple").unwrapped
    assert ours.observation_space == theirs.observation_space
    P, hands = make("Blackjack").unwrapped.P, list(map(ours.state_name, range(len(ours.world.start_chances()))))
    seen, expected, visits = collections.Counter(), collections.Counter(), collections.Counter()
    theirs.reset(seed=0)
    for episode in range(20_000):
        hand, over = theirs.reset()[0], False
        state = ours.state_number((*hand, hand[0] == 21))
        seen["deal", hand[0], hand[2]] += 1
        while not over:
            action = int(hand[0] < 12 + episode % 11)
            hand, reward, over, _, _ = theirs.step(action)
            assert (hand, reward, over) in [(hands[s][:3], r, t) for _, s, r, t in P[state][action]]
            seen[action, hands[state].natural, hand[0], reward] += 1
            visits[state, action] += 1
            state = ours.state_number((*hand, False))
    for hand, chance in zip(hands, ours.world.start_chances(), strict=True):
        expected["deal", hand.total, hand.usable_ace] += 20_000 * chance
    for (state, action), count in visits.items():
        for chance, after, reward, _ in P[state][action]:
            expected[action, hands[state].natural, hands[after].total, reward] += count * chance
    kinds = [kind for kind in expected if expected[kind] > 0]
    assert stats.chisquare([seen[kind] for kind in kinds], [expected[kind] for kind in kinds]).pvalue > 0.01


def test_blackjacks_best_policy_is_the_books():
    env = make("Blackjack").unwrapped
    policy = value_iteration(env, 1).policy

    def least_to_stick(ace):
        hands = [[(total, card, ace, False) for total in range(12, 22)] for card in range(1, 11)]
        return [12 + policy[list(map(env.state_number, column))].sum() for column in hands]

    assert least_to_stick(False) == [17, 13, 13, 12, 12, 12, 17, 17, 17, 17]
    assert least_to_stick(True) == [19, 18, 18, 18, 18, 18, 18, 18, 19, 19]
    sticks_on_20 = [int(env.state_name(state).total < 20) for state in range(len(policy))]
    assert evaluate_policy(env, sticks_on_20, 1)[env.state_number((13, 2, True, False))] == approx(-0.27726, abs=2e-4)


@pytest.mark.parametrize("constants", [{}, {"force": 0.003, "gravity": 0.004}])
def test_mountain_car_equals_gymnasiums_step_for_step(constants):
    ours, theirs = make("MountainCar", **constants), gymnasium.make("MountainCar-v0")
    vars(theirs.unwrapped).update(constants)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    expert, random, walls, goals = rl_envs.expert(ours), np.random.default_rng(0), 0, 0
    for seed in range(30):
        theirs.reset(seed=seed)
        observation, over = ours.reset(options={"start": theirs.unwrapped.state})[0], False
        while not over:
            action = expert(observation) if random.random() < 0.8 else random.integers(3)
            (observation, *rest), (expected, *expected_rest) = ours.step(action)[:4], theirs.step(action)[:4]
            assert (observation.tolist(), rest) == (expected.tolist(), expected_rest)
            over, walls, goals = any(rest[1:]), walls + (observation[0] == np.float32(-1.2)), goals + rest[1]
    assert walls and goals


def test_mountain_cars_starts_and_its_expert():
    envs = gymnasium.make_vec("rl_envs/MountainCar-v0", 2000)
    positions, velocities = envs.reset(seed=0)[0].T
    assert stats.kstest(positions, "uniform", (-0.6, 0.2)).pvalue > 0.01 and not velocities.any()
    assert rl_envs.evaluate(envs, rl_envs.expert(envs), 2000).mean > gymnasium.spec("MountainCar-v0").reward_threshold


def test_the_best_of_ten_arms_averages_what_the_book_says():
    envs = gymnasium.make_vec("rl_envs/Bandit-v0", 100_000)
    envs.reset(seed=0)
    values = np.array(envs.unwrapped.state.values)
    _, rewards, _, _, info = envs.step(values.argmax(axis=1))
    assert values.max(axis=1).mean() == approx(1.54, abs=0.006) and info["is_optimal"].all()
    assert stats.kstest(rewards - values.max(axis=1), "norm").pvalue > 0.01
    assert envs.step(np.zeros(100_000))[4]["is_optimal"].mean() == approx(0.1, abs=0.003)


def test_homeostasis_pays_the_fall_in_drive():
    env, deaths = make("Homeostasis"), set()
    expert, random = rl_envs.expert(env), np.random.default_rng(0)
    for episode in range(60):
        start = (1, 0, 15 + episode % 8, 14)
        (observation, info), total, over = env.reset(options={"start": start}), 0, False
        assert (first := info["drive"]) == approx(math.sqrt((start[2] - 12) ** 4 + 2**4))
        while not over:
            action = expert(observation) if random.random() < 0.6 else random.integers(5)
            observation, reward, terminated, truncated, info = env.step(action)
            levels, total, over = env.unwrapped.state_name(observation)[2:], total + reward, terminated or truncated
            assert total == approx(first - math.sqrt(sum((12 - level) ** 4 for level in levels)))
            assert terminated == bool({0, 24} & set(levels)) == (not info["is_success"])
        deaths |= {0, 24} & set(levels)
    assert deaths == {0, 24}


@pytest.mark.parametrize("mode", [None, *gymnasium.vector.AutoresetMode])
def test_homeostasis_is_scored_by_survival_and_mean_drive(mode):
    env = gymnasium.make_vec("rl_envs/Homeostasis-v0", 2, autoreset_mode=mode) if mode else make("Homeostasis")
    idle = rl_envs.evaluate(env, [4] * 9375, 3)  # Both needs fall by 1 a step, for 12 steps.
    assert (idle.success_rate, idle.means) == (0, {"drive": approx(np.mean(2**0.5 * np.arange(1, 13) ** 2))})
    best = rl_envs.evaluate(env, rl_envs.expert(env), 3)
    assert best.success_rate == 1 and best.means["drive"] < 20 and "mean drive" in str(best)


BRIDGE = [["#", -100, -100, -100, -100, -100, "#"], [1, "S", " ", " ", " ", " ", 10], ["#", *[-100] * 5, "#"]]
DISCOUNT = """
  .   .   .   .   .
  .   #   .   .   .
  .   #  +1   #  10
  S   .   .   .   .
−10 -10 -10 -10 -10
"""


def berkeley(layout, gamma=0.9, slip=0.2):
    env = make("GridWorld", layout=layout, exits="map", slip=slip, move_reward=0)
    return env.unwrapped, value_iteration(env, gamma)


def test_berkeleys_grids_can_be_typed_as_they_are_printed(tmp_path):
    (tmp_path / "bridge.csv").write_text(
        "#,-100,-100,-100,-100,-100,#\r\n1,S,.,.,.,.,10\r\n#,-100,-100,-100,-100,-100,#"
    )
    titled = "Project three: the bridge\n" + (tmp_path / "bridge.csv").read_text()
    for layout in (BRIDGE, titled, tmp_path / "bridge.csv"):
        assert berkeley(layout)[1].values[7:14].round(2).tolist() == [1, -17.28, -30.44, -36.56, -25.78, -10.8, 10]
    assert berkeley(". . . 1\n. # . -1\nS . . .")[1].values[:4].round(2).tolist() == [0.64, 0.74, 0.85, 1]
    # The lecture's four cases: the near exit or the far one, along the cliff or round the top.
    for gamma, slip, reward, first_move in ((0.1, 0, 1, 1), (0.1, 0.5, 1, 0), (0.99, 0, 10, 1), (0.99, 0.5, 10, 0)):
        env, best = berkeley(DISCOUNT, gamma, slip)
        assert (evaluate_policy(env, best.policy, 1)[15], best.policy[15]) == (approx(reward, abs=2), first_move)


def test_grid_world_can_be_each_of_the_textbooks_grids():
    wind = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)
    windy = make("GridWorld", layout=["." * 10] * 7, start=(3, 0), goal=(3, 7), goal_reward=-1, wind=wind)
    assert windy.unwrapped.P == make("WindyGrid").unwrapped.P
    teleports = {(0, 1): ((4, 1), 10), (0, 3): ((2, 3), 5)}
    jumpy = make("GridWorld", layout=["....."] * 5, start=(0, 0), move_reward=0, wall_reward=-1, teleports=teleports)
    assert jumpy.unwrapped.P == make("TeleportGrid").unwrapped.P
    slippery = make("GridWorld", layout="....\n.#..\nS...", exits={(0, 3): 1, (1, 3): -1}, slip=0.2, move_reward=-0.04)
    assert np.delete(value_iteration(slippery, 1).values, 5) == approx(value_iteration(make("FourByThree"), 1).values)


def test_wind_stops_at_a_wall_and_a_teleport_crosses_one():
    P = make("GridWorld", layout="G.\n#.\n..\nS.", wind=(3, -1), wall_reward=-7).unwrapped.P
    assert [P[6][0], P[4][0], P[5][0]] == [[(1, 4, -1, False)], [(1, 4, -7, False)], [(1, 5, -1, False)]]
    assert moves_of_the_expert(make("GridWorld", layout="S.#G", teleports={(0, 1): ((0, 3), 2)})) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": "S . 10"}, 'exits="map"'),
        ({"layout": "1 S . G"}, 'exits="map"'),
        ({"layout": "S..10", "exits": "map"}, "where a number ends"),
        ({"layout": "S..G", "exits": "map"}, "a number in at least one cell"),
        ({"layout": ". . 5 the top row\nS . 10", "exits": "map"}, "line 1"),
        ({"layout": "S#\n.G", "exits": {(0, 1): 1}}, r"the exit \(0, 1\) is on a wall"),
        ({"layout": "S#\n.G", "teleports": {(1, 0): ((5, 5), 1)}}, "outside the 2×2 grid"),
        ({"layout": "S.G", "exits": {(0, 1): 1}, "teleports": {(0, 1): ((0, 0), 1)}}, "both exits and teleports"),
        ({"teleports": {(0, 1): (1, 2)}}, r"teleports\[\(0, 1\)\]\[0\] must be 2 numbers"),
        ({"wind": (1, 2)}, "2 numbers, but the map has 8 columns"),
    ],
)
def test_a_bad_exit_teleport_or_wind_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        make("GridWorld", **options)


def test_each_finite_worlds_rules_are_under_fifty_lines():
    """All of its file but for imports, blank lines, docstrings, and the methods for its picture and its keys."""
    worlds = [world_class(f"rl_envs.worlds.{entry.world}") for entry in rl_envs.CATALOG]
    counts = {}
    for world in (world for world in worlds if issubclass(world, FiniteWorld)):
        lines = inspect.getsource(inspect.getmodule(world)).splitlines()
        for node in ast.walk(ast.parse("\n".join(lines))):
            is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            is_viewing = isinstance(node, ast.FunctionDef) and node.name in ("view", "keys")
            if is_text or is_viewing or isinstance(node, ast.Import | ast.ImportFrom):
                lines[node.lineno - 1 : node.end_lineno] = [""] * (node.end_lineno - node.lineno + 1)
        counts[world.__name__] = sum(map(bool, lines))
    assert len(counts) == 9 and max(counts.values()) < 50, counts
