"""The robot's geometry against closed forms and Shapely, and its expert."""

import gymnasium
import numpy as np
import pytest
import shapely

import rl_envs
from rl_envs.drawing import palette
from rl_envs.worlds.robot.floor import ROOMS

ID = "rl_envs/SonarRobot-v0"
FORWARD, BACKWARD, LEFT, RIGHT = range(4)
ANGLES, RANGES, HALF_CONES = (
    np.radians([30, -30, 0, 60, -60, 180]),
    [1, 1, 5, 5, 5, 5],
    np.radians([0, 0, 15, 15, 15, 15]),
)


def unit(angle):
    return np.array([np.cos(angle), np.sin(angle)])


def slow_readings(walls, x, y, heading):
    readings = []
    for angle, reach, half in zip(ANGLES + heading, RANGES, HALF_CONES, strict=True):
        apex = (x, y) + 0.25 * unit(angle)
        corners = [apex, apex + 9 * unit(angle - half), apex + 9 * unit(angle + half)]
        seen = shapely.intersection(walls, shapely.Polygon(corners) if half else shapely.LineString(corners[:2]))
        readings.append(np.nanmin([reach, *shapely.distance(seen, shapely.Point(apex))]))
    return readings


def random_walls(rng, count, side):
    starts = rng.uniform(0, side, (count, 2))
    box = [[(0, 0), (side, 0)], [(side, 0), (side, side)], [(side, side), (0, side)], [(0, side), (0, 0)]]
    lengths = rng.choice([0.02, 1, 4], (count, 1))
    return np.concatenate([box, np.stack([starts, starts + lengths * rng.normal(size=(count, 2))], axis=1)])


def test_closed_forms_in_the_empty_room():
    env = gymnasium.make(ID, layout="empty")
    c30, s60 = np.cos(np.radians(30)), np.sin(np.radians(60))
    oblique = (0.8 - 0.125) / np.cos(np.radians(45))
    assert env.reset(options={"start": (5.2, 3, 0)})[0] == pytest.approx(
        [0.8 / c30 - 0.25] * 2 + [0.55, oblique, oblique, 4.95]
    )
    side = (3 - 0.25 * s60) / np.sin(np.radians(75))
    assert env.reset(options={"start": (0.5, 3, 0)})[0] == pytest.approx([1, 1, 5, side, side, 0.25])


def test_a_thin_post_inside_a_cone_is_seen():
    env = gymnasium.make(ID, walls=[((3.25, 0.4), (3.25, 0.401)), ((-9, -9), (-9, 9))])
    assert env.reset(options={"start": (0, 0, 0)})[0] == pytest.approx([1, 1, np.hypot(3, 0.4), 5, 5, 5])


@pytest.mark.parametrize(("count", "side"), [(8, 7), (60, 14), (500, 40)])
def test_readings_equal_shapelys_on_random_rooms(count, side):
    rng = np.random.default_rng(count)
    segments = random_walls(rng, count, side)
    env, walls = gymnasium.make(ID, walls=segments), shapely.linestrings(segments)
    for seed in range(60):
        readings, _ = env.reset(seed=seed)
        x, y = env.unwrapped.state.x, env.unwrapped.state.y
        np.testing.assert_allclose(readings, slow_readings(walls, x, y, env.unwrapped.state.heading), atol=1e-6)
        # Turn a ray or a cone's edge to pass a hair from the nearest wall end, on either side.
        ends = segments.reshape(-1, 2) - (x, y)
        end, sensor = ends[np.linalg.norm(ends, axis=1).argmin()], seed % 6
        edge = HALF_CONES[sensor] * (-1) ** (seed // 6)
        aimed = np.arctan2(*end[::-1]) - edge + np.arcsin(0.25 * np.sin(edge) / np.linalg.norm(end)) - ANGLES[sensor]
        for heading in (aimed - 1e-7, aimed + 1e-7):
            readings, _ = env.reset(options={"start": (x, y, heading)})
            np.testing.assert_allclose(readings, slow_readings(walls, x, y, heading), atol=1e-6)


def test_no_ray_slips_through_a_corner_and_grazing_rays_hit():
    env = gymnasium.make(ID, layout="empty", sensors=[{"kind": "ir", "angle": 0, "range": 20}])
    for x, y in np.random.default_rng(0).uniform(0.3, 5.7, (500, 2)):
        assert env.reset(options={"start": (x, y, np.arctan2(6 - y, 6 - x))})[0] == pytest.approx(
            np.hypot(6 - x, 6 - y) - 0.25
        )
    env = gymnasium.make(ID, walls=[((1, 0), (9, 0))], sensors=[{"kind": "ir", "angle": 0, "range": 20}])
    assert env.reset(options={"start": (0, 1e-6, -2e-7)})[0] == pytest.approx(4.75)
    assert env.reset(options={"start": (0, 0, 0)})[0] == pytest.approx(0.75)
    assert env.reset(options={"start": (10, 0, 0)})[0] == 20


@pytest.mark.parametrize("step_length", [0.1, 0.9, 6, 100])
def test_collisions_equal_a_swept_disc(step_length):
    rng = np.random.default_rng(1)
    segments = random_walls(rng, 120, 25)
    env, walls = (
        gymnasium.make(ID, walls=segments, step_length=step_length).unwrapped,
        shapely.multilinestrings(segments),
    )
    env.reset(seed=0)
    collisions = 0
    for action in rng.choice(2, 1500, p=[0.9, 0.1]):
        s = env.state
        end = (s.x, s.y) + (1 - 2 * action) * step_length * unit(s.heading)
        _, reward, terminated, *_ = env.step(action)
        assert terminated == (shapely.LineString([(s.x, s.y), end]).distance(walls) <= 0.25)
        assert (env.state.x, env.state.y) == pytest.approx((s.x, s.y) if terminated else end)
        assert reward == (-1 if terminated else 0.1 - 0.2 * action)
        if terminated:
            collisions += 1
            env.reset()
    assert collisions > 10


@pytest.mark.parametrize("room", ROOMS)
def test_the_expert_walks_far_and_does_not_collide(room):
    env = gymnasium.make_vec(ID, 200, layout=room)
    result = rl_envs.evaluate(env, rl_envs.expert(env), 200)
    assert np.mean(result.lengths < 500) < 0.01 and result.mean >= 30
    env.reset(seed=0)
    assert all(env.world.floor.contains(s.x, s.y) for s in env.state)


@pytest.mark.parametrize("reward", ["distance", "coverage"])
@pytest.mark.parametrize("pattern", [(LEFT,), (RIGHT, LEFT), (FORWARD, BACKWARD)])
def test_spinning_and_rocking_earn_nothing(reward, pattern):
    env = gymnasium.make(ID, layout="empty", reward=reward)
    env.reset(options={"start": (3.2, 3.2, 0)})
    assert sum(env.step(action)[1] for action in pattern * 100) == 0


def test_coverage_pays_once_for_each_patch():
    env = gymnasium.make(ID, layout="empty", reward="coverage")
    for _ in range(2):
        env.reset(options={"start": (1.25, 3.2, 0)})
        assert sum(env.step(action)[1] for action in [FORWARD] * 20 + [BACKWARD] * 20) == 4 * 0.5


def test_turns_and_noise():
    env = gymnasium.make_vec(ID, 3000, layout="empty", sensor_noise=0.05, motion_noise=0.1)
    readings, _ = env.reset(seed=0, options={"start": (3, 3, 0)})
    assert (readings[:, 2].mean(), readings[:, 2].std()) == pytest.approx((2.75, 0.05), abs=0.003)
    env.step(np.arange(3000) % 2 * LEFT)
    moved, turned = (
        np.array([s.x - 3 for s in env.state[::2]]),
        np.degrees([s.heading for s in env.state[1::2]]),
    )
    assert (moved.mean(), moved.std(), turned.mean(), turned.std()) == pytest.approx((0.1, 0.01, 10, 1), rel=0.06)


def test_a_map_is_a_floor_plan_with_its_origin_at_the_bottom_left():
    env = gymnasium.make(ID, layout="S#.\n...", cell_size=2)
    assert env.reset(options={"start": (1, 3, 0)})[0][2] == pytest.approx(0.75)
    assert env.reset(options={"start": (1, 1, 0)})[0][2] == pytest.approx(1 / np.sin(np.radians(15)))
    env.reset(seed=0)
    assert 0 < env.unwrapped.state.x < 2 < env.unwrapped.state.y < 4
    for start in ((3, 3, 0), (0.2, 1, 0), (9, 9, 0)):
        with pytest.raises(ValueError, match="touches a wall or is beyond one"):
            env.reset(options={"start": start})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layout": "ofice"}, "did you mean 'office'"),
        ({"layout": "S#\n#.", "cell_size": 0.3}, "no room to start"),
        ({"walls": [((0, 0), (0, 0))]}, r"walls\[0\] has no length"),
        ({"walls": [((0, 0), (1, 0))], "layout": "empty"}, "not both"),
        ({"sensors": [("sonar", 60)]}, "in radians"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make(ID, **options)


def test_the_picture_agrees_with_the_sensors():
    env = gymnasium.make(ID, layout="empty", sensors=[("ir", 0)], render_mode="rgb_array", width=150, height=150)
    reading = env.reset(options={"start": (5.1, 1.5, 0)})[0][0]
    frame, metre = env.render().astype(int), 0.94 * 150 / 6

    def pixels(colour):
        rows, columns = np.nonzero(np.abs(frame - colour).sum(axis=2) < 40)
        return 3 + (columns + 0.5 - 75) / metre, 3 - (rows + 0.5 - 75) / metre

    (xs, ys), (ray, _) = pixels(palette.BLUE), pixels(palette.RED)
    assert ((xs.min() + xs.max()) / 2, ys.mean()) == pytest.approx((5.1, 1.5), abs=0.06)
    assert ray.max() - 3.5 / metre == pytest.approx(5.1 + 0.25 + reading, abs=0.06) and reading == pytest.approx(0.65)
