"""The car, the traffic and the six tasks, against closed forms and Shapely."""

import functools
import importlib
import math
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import shapely
from pytest import approx
from shapely import affinity

import rl_envs
from rl_envs.authoring import Vec2
from rl_envs.worlds.driving.car import touched
from rl_envs.worlds.driving.control import FASTER, KEEP, LEFT, RIGHT, SLOWER
from rl_envs.yardstick import score

NAMES = ("Highway", "Overtake", "Merge", "Intersection", "LaneKeep", "Parking")


def started(name, start=None, seed=0, **options):
    env = gymnasium.make(f"rl_envs/{name}-v0", **options).unwrapped
    env.first = env.reset(seed=seed, options={"start": start})[0]
    return env


def cars_of(env):
    return env.state.cars[: env.state.count]


def body(car):
    box = affinity.rotate(shapely.box(-2.5, -1, 2.5, 1), math.atan2(car.ahead[1], car.ahead[0]), use_radians=True)
    return affinity.translate(box, *car.position)


@pytest.mark.parametrize("options", [{}, {"idm_distance": 17, "idm_headway": 0.9, "idm_acceleration": 1}])
def test_idms_equilibrium_gap_is_the_closed_form(options):
    env = started("Highway", {"speed": 20, "traffic": [(0, -150, 27)]}, lanes=1, **options)
    for _ in range(200):
        env.step(KEEP)
    ours, follower = cars_of(env)
    gap = (options.get("idm_distance", 10) + 20 * options.get("idm_headway", 1.5)) / math.sqrt(1 - (20 / 27) ** 4)
    assert (ours.along - follower.along, follower.speed) == approx((gap, 20), rel=1e-4)


@pytest.mark.parametrize("steering", [1, -0.8])
@pytest.mark.parametrize("substeps", [1, 7])
def test_the_turning_circle_is_the_closed_form(steering, substeps):
    env = started("Parking", {"pose": (-15, 6 * steering, 0)}, occupancy=0, substeps=substeps)
    places = []
    for step in range(60):
        assert not env.step([step < 4, steering])[2]
        places.append(env.state.cars[0].position)
    x, y = np.transpose(places)
    (a, b, c), *_ = np.linalg.lstsq(np.column_stack([2 * x, 2 * y, np.ones(60)]), x**2 + y**2)
    # The centre of the turn is level with the rear axle, a wheelbase over tan δ to the side.
    radius = math.hypot(5 / math.tan(steering * math.pi / 4), 2.5)
    assert np.hypot(x - a, y - b) == approx(radius, rel=1e-9) and math.sqrt(c + a**2 + b**2) == approx(radius)
    assert (a, b) == approx((-17.5, 6 * steering - 5 / math.tan(steering * math.pi / 4)))


def test_collisions_agree_with_shapely():
    rng, counts = np.random.default_rng(0), {True: 0, False: 0}
    for k in range(1500):
        a, b = (
            SimpleNamespace(position=Vec2(*rng.uniform(-4, 4, 2)), ahead=Vec2(np.cos(t), np.sin(t)), speed=v, bend=0)
            for t, v in zip(rng.uniform(0, 7, 2), rng.uniform(-5, 40, 2), strict=True)
        )
        dt = 0.2 * (k % 2)
        # Seen from one car, the other has swept the hull of where it was and where it is.
        earlier = affinity.translate(body(b), *(dt * (a.speed * a.ahead - b.speed * b.ahead)))
        expected = body(a).intersects(earlier.union(body(b)).convex_hull)
        assert touched(a, b, dt) == expected
        counts[expected] += 1
    assert min(counts.values()) > 400


def test_a_head_on_crash_between_two_substeps_is_noticed():
    for lead in np.arange(20, 36):
        env = started(
            "Overtake", {"lane": 0, "speed": 40, "traffic": [(2, lead, 40)]}, control="continuous", substeps=5
        )
        _, reward, terminated, _, info = env.step([0, 0])
        assert (reward, terminated, info["crashed"], info["is_success"]) == (-1, True, True, False)


def test_highways_observation_is_scaled_and_ordered_as_highway_envs():
    traffic = [(0, 90, 22), (3, -9, 21), (1, -11, 24), (2, 30, 23), (1, 8, 20), (0, 120, 20)]
    env = started("Highway", {"lane": 2, "traffic": traffic})
    x = min(env.state.cars[0].position.x / 200, 1)
    expected = [(1, x, 8 / 16, 25 / 80, 0)]
    expected += [(1, lead / 200, (lane - 2) / 4, (speed - 25) / 80, 0) for lane, lead, speed in traffic]
    assert env.first == approx(np.array(expected)[[0, 5, 2, 4, 1]])
    assert not started("Highway", {"traffic": [(0, 201, 20)]}).first[1:].any()
    assert env.step(RIGHT)[0][0, 4] > 0  # y grows to the right.


def test_highways_reward_and_manoeuvres():
    env = started("Highway", {"lane": 1, "traffic": []})
    assert env.step(KEEP)[1] == approx((1 + 0.4 * 0.5 + 0.1 / 3) / 1.5)
    _, reward, *_, info = env.step(FASTER)
    mean_speed = 30 - 5 * 0.6 * (1 - math.exp(-1 / 0.6))  # Of a first-order lag, over the second.
    assert (info["speed"], info["forward_speed"]) == approx((30 - 5 * math.exp(-1 / 0.6), mean_speed), rel=0.005)
    assert reward == approx((1 + 0.4 * (info["forward_speed"] - 20) / 10 + 0.1 / 3) / 1.5)
    for action in (
        FASTER,
        LEFT,
        LEFT,
        SLOWER,
        SLOWER,
        SLOWER,
        *[KEEP] * 6,
    ):  # There is nothing beyond the last of each.
        _, reward, terminated, _, info = env.step(action)
    assert (reward, terminated, env.state.cars[0].position.y) == approx((1 / 1.5, False, 0), abs=1e-4)
    env = started("Highway", {"lane": 3, "traffic": [(3, 9, 1)]})
    assert env.step(KEEP)[1:3] == approx(((0.4 * 0.5 + 0.1) / 1.5, True))


@pytest.mark.parametrize(("name", "lane", "steering"), [("Highway", 0, -0.1), ("Highway", 3, 0.1), ("Merge", 2, -0.1)])
def test_leaving_the_road_ends_the_episode(name, lane, steering):
    """On the ramp, the line to its left may not be crossed at first."""
    _, reward, terminated, _, info = started(name, {"lane": lane, "traffic": []}, control="continuous").step(
        [0, steering]
    )
    assert terminated and info["off_road"] and not info["crashed"] and reward <= 0


def test_the_ramp_opens_and_ends():
    env = started("Merge", {"traffic": []})
    lanes = [(env.step(LEFT), env.state.cars[0].lane)[1] for _ in range(7)]
    assert lanes[:4] == [2] * 4 and lanes[-1] == 0
    env = started("Merge", {"traffic": []})
    assert [env.step(KEEP)[2] for _ in range(14)] + [env.step(KEEP)[4]["off_road"]] == [False] * 14 + [True]


def test_mobil_passes_a_slow_car_unless_that_would_cut_someone_up():
    def lane_after(*others, **options):
        env = started("Highway", {"lane": 0, "traffic": [(1, 500, 24), (1, 560, 15), *others]}, lanes=2, **options)
        env.step(KEEP)
        return env.state.cars[1].lane

    assert [lane_after(), lane_after((0, 480, 24)), lane_after((0, 405, 24))] == [0, 1, 0]


@pytest.mark.parametrize("name", ["Highway", "Overtake", "Merge", "Intersection"])
@pytest.mark.slow
def test_traffic_alone_neither_crashes_nor_jams(name, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    traffic = importlib.import_module("traffic")
    assert traffic.run(name, 20_000) == (0, 0)
    if name == "Intersection":  # The count can fail: at this pace the junction is not clear in time.
        assert traffic.run(name, 5000, idm_acceleration=0.5, cars=40)[1] > 0


def test_traffic_waits_for_our_car_at_the_junction_and_follows_it_across_the_joins():
    envs = gymnasium.make_vec("rl_envs/Intersection-v0", 300, cars=30, density=3, max_episode_steps=90)
    result = rl_envs.evaluate(envs, rl_envs.expert(envs), 300)
    barging = rl_envs.evaluate(envs, lambda _: np.full(300, KEEP), 300)
    assert result.success_rate == 1 and barging.mean < 0.3 * result.mean


@pytest.mark.parametrize(("turn", "heading"), [("left", (-1, 0)), ("straight", (0, 1)), ("right", (1, 0))])
def test_our_car_takes_its_turn_along_its_lane(turn, heading):
    for env in (started("Intersection", cars=0, turn=turn), started("Intersection", {"turn": turn}, cars=0)):
        steps = [env.step(KEEP) for _ in range(9)]
        while not steps[-1][2]:
            steps.append(env.step(KEEP))
        assert steps[-1][4]["is_success"] and env.state.cars[0].ahead == approx(heading, abs=0.03)
        assert max(abs(step[0][1]) for step in steps) < 0.5


def test_grip_limits_the_bend():
    for grip in (0.4, 1.1):
        env = started("LaneKeep", {"speed": 20}, grip=grip, track="oval")
        before = env.state.cars[0].ahead
        env.step([0, -1])
        assert np.angle(complex(*env.state.cars[0].ahead) / complex(*before)) == approx(grip * 9.81 / 20 * 0.2, 1e-3)


def test_the_lidar_and_the_grid_agree_with_shapely():
    env = started("Intersection", observation=["lidar", "grid"], cars=20, density=3, seed=1)
    hits = 0
    for action in (KEEP, KEEP, KEEP, SLOWER, SLOWER, KEEP, KEEP):
        seen = env.step(action)[0]
        ours, *others = cars_of(env)
        bodies, origin = shapely.union_all(list(map(body, others))), complex(*ours.position)
        for k, (distance, _) in enumerate(seen["lidar"].T):
            end = origin + 60 * complex(*ours.ahead) * np.exp(2j * np.pi * k / 32)
            met = shapely.LineString([ours.position, (end.real, end.imag)]).intersection(bodies)
            assert 60 * distance == approx(60 if met.is_empty else met.distance(shapely.Point(ours.position)), abs=1e-4)
            hits += not met.is_empty
    assert hits > 20

    env = started("Highway", {"lane": 0, "traffic": [(0, 30, 20), (2, -10, 30)]}, observation=["lidar", "grid"])
    expected = np.zeros((7, 40))
    expected[3:] = 1
    expected[3, 7:9], expected[3, 19:21], expected[5, 3:5] = 25 / 40, 20 / 40, 30 / 40
    assert env.first["grid"] == approx(expected) and env.first["lidar"][:, 0] == approx((27.5 / 60, 5 / 80))


def test_a_tracks_lidar_and_camera_see_its_edges():
    ring = 200 * np.exp(2j * np.pi * np.arange(400) / 400)
    track = [(point.real, point.imag, 3, 6) for point in ring]
    env = started("LaneKeep", {"offset": 1}, track=track, observation=["lidar", "depth", "segmentation"])
    assert 60 * env.first["lidar"][0, [8, 24]] == approx((5, 4), abs=0.02)
    row = 32
    is_road = env.first["segmentation"][row] == env.segmentation_classes.index("road")
    lefts = (31.5 - np.flatnonzero(is_road)) / 32 / 1.3 * env.first["depth"][row, is_road]
    assert (lefts.max(), lefts.min()) == approx((5, -4), abs=0.5)


def test_parkings_reward_can_be_worked_out_again_for_other_goals():
    envs = gymnasium.make_vec("rl_envs/Parking-v0", 50)
    expert, seen = rl_envs.expert(envs), envs.reset(seed=0)[0]
    for _ in range(70):
        seen, rewards, *_, info = envs.step(expert(seen))
        assert (envs.compute_reward(seen["achieved_goal"], seen["desired_goal"], info) == rewards).all()
    assert info["is_success"].any() and (info["is_success"] == (rewards == 1)).all()
    one = gymnasium.make("rl_envs/Parking-v0").get_wrapper_attr("compute_reward")
    assert one([0, 0, 0, 1, 0], [0, 0, 0, 1, 0], {}) == 1 and one([0, 7, 0, 1, 0], [0, 0, 0, 1, 0], {}) == approx(
        3 / 13
    )


def test_a_wall_or_a_parked_car_ends_parking():
    for pose in ((25, 0, 0), (-2, 3, math.pi / 2)):
        env = started("Parking", {"pose": pose, "bay": 0}, occupancy=1)
        while not (result := env.step([1, 0]))[2]:
            assert not any(body(env.state.cars[0]).intersects(body(car)) for car in cars_of(env)[1:])
        x, y = env.state.cars[0].position
        assert result[4]["crashed"] and (28.5 < x < 29 or 6 < y < 6.5)


played = functools.partial(score, seed=0)


@pytest.mark.parametrize("name", NAMES)
def test_the_expert_succeeds_and_no_constant_action_comes_near_it(name):
    envs = gymnasium.make_vec(f"rl_envs/{name}-v0", 100)
    expert = played(envs, rl_envs.expert(envs), 100)
    assert expert.success_rate >= 0.95
    grid = [(pedal, wheel) for pedal in (-1, 0, 0.3, 1) for wheel in (-1, -0.05, 0, 0.05, 1)]
    for action in grid if envs.single_action_space.shape else range(5):
        mean = played(envs, lambda _, action=action: np.array([action] * 100), 100).mean
        assert mean < (0.8 if name == "Highway" else 0.5) * expert.mean


@pytest.mark.parametrize("name", NAMES[1:])
def test_standing_reversing_circling_and_weaving_earn_under_half(name):
    envs = gymnasium.make_vec(f"rl_envs/{name}-v0", 50, control="continuous")
    expert, clock = rl_envs.expert(envs), iter(range(10**9))
    best = played(envs, expert, 50)
    assert best.success_rate > 0.9

    def at(speed, wheel):
        return np.column_stack([(speed - envs.state.cars.speed[:, 0]) / envs.dt / 5, np.full(50, wheel)])

    def weave(seen):  # About the way that the expert would go.
        return expert(seen) + np.array([0, 0.6 * (-1) ** (next(clock) * envs.dt // 1)])

    for policy in (lambda _: at(0, 0), lambda _: at(-5, 0), lambda _: at(4, 1), weave):
        assert played(envs, policy, 50).mean < 0.5 * best.mean


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"lane": 4}, "start's lane must be a whole number from 0 to 3"),
        ({"lane": 1, "traffic": [(1, 4, 20)]}, "two cars that overlap in lane 1"),
        ({"traffic": [(0, 10, 20)] * 51}, "the limit is 50"),
        ({"traffic": [(0.5, 10, 20)]}, r"the lane of start's traffic\[0\]"),
    ],
)
def test_a_bad_start_is_explained(start, message):
    with pytest.raises(ValueError, match=message):
        started("Highway", start)


def test_a_film_glides_through_each_step():
    env = started("Highway", render_mode="rgb_array", width=200)
    env.step(LEFT)
    frames = env.render_step(4)
    assert len(np.unique(frames, axis=0)) == 4 and (frames[-1] == env.render()).all()
