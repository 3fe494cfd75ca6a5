"""The robot that drives to a goal, against Shapely's geometry and the equations of a circle."""

import gymnasium
import numpy as np
import pytest
from shapely import LineString, MultiLineString, Point, box

import rl_envs

ID = "rl_envs/SonarGoal-v0"


def walls_of(s):
    return MultiLineString(s.walls.reshape(5, -1)[:4].T.reshape(-1, 2, 2).tolist())


@pytest.mark.parametrize("rooms", [(3, 3), (1, 1), (2, 5)])
def test_every_plan_is_new_and_the_robot_can_reach_all_of_it(rooms):
    envs = gymnasium.make_vec(ID, 40, rooms=rooms)
    envs.reset(seed=0)
    assert len(np.unique(envs.state.walls, axis=0)) == (40 if rooms != (1, 1) else 1)
    for s in envs.state:
        free = box(0, 0, 3 * rooms[1], 3 * rooms[0]).difference(walls_of(s).buffer(0.25))
        assert free.geom_type == "Polygon" and free.contains(Point(s.position)) and free.contains(Point(s.goal))
        assert len(free.interiors) == (rooms[0] - 1) * (
            rooms[1] - 1
        )  # With every door open, each crossing is an island.


def test_the_lidar_and_collisions_are_shapelys():
    env, rng, crashes = gymnasium.make(ID).unwrapped, np.random.default_rng(0), 0
    seen = env.reset(seed=0)[0]
    for _ in range(300):
        s = env.state
        here, walls = Point(s.position), walls_of(s)
        for beam in rng.integers(32, size=4):
            angle = s.heading + beam * np.pi / 16
            hits = LineString(
                [s.position, np.array(s.position) + 4 * np.array([np.cos(angle), np.sin(angle)])]
            ).intersection(walls)
            assert seen[5 + beam] == pytest.approx(4 if hits.is_empty else here.distance(hits), abs=1e-5)
        to_goal = (complex(*s.goal) - complex(*s.position)) * np.exp(-1j * s.heading)
        assert seen[:3] == pytest.approx(
            [to_goal.real / abs(to_goal), to_goal.imag / abs(to_goal), abs(to_goal)], abs=1e-5
        )

        seen, _, ended, _, info = env.step([1, 1])
        move = LineString([s.position, np.array(s.position) + 0.16 * np.array([np.cos(s.heading), np.sin(s.heading)])])
        assert info["crashed"] == (move.distance(walls) <= 0.25)
        crashes, seen = crashes + info["crashed"], env.reset()[0] if ended else seen
    assert crashes > 10


def test_unequal_wheels_drive_round_a_circle():
    env = gymnasium.make(ID, rooms=(1, 1), room_size=200).unwrapped
    env.reset(seed=0)
    first, heading = complex(*env.state.position), env.state.heading
    for _ in range(7):
        env.step([0.2, 0.9])
    # The wheels are 0.5 m apart, and roll at 0.16 and 0.72 m/s.
    radius, turned = 0.44 / 1.12, 1.12 * 7 * 0.2
    expected = first + 1j * radius * np.exp(1j * heading) * (1 - np.exp(1j * turned))
    assert complex(*env.state.position) == pytest.approx(expected)


@pytest.mark.parametrize(
    "options", [{}, {"rooms": (4, 2), "door_width": 0.6}, {"radius": 0.1, "dt": 0.1, "max_speed": 2}], ids=str
)
def test_the_expert_arrives(options):
    envs = gymnasium.make_vec(ID, 200, **options)
    assert rl_envs.evaluate(envs, rl_envs.expert(envs), 200).success_rate >= 0.99


def test_a_start_names_the_two_rooms():
    env = gymnasium.make(ID).unwrapped
    env.reset(seed=0, options={"start": {"room": (0, 2), "goal_room": (2, 0)}})
    s = env.state
    assert s.position.x > s.xs[2] and s.position.y < s.ys[1] and s.goal.x < s.xs[1] and s.goal.y > s.ys[2]
    with pytest.raises(ValueError, match=r"start's room \(3, 0\) is not among rooms=\(3, 3\)"):
        env.reset(options={"start": {"room": (3, 0), "goal_room": (0, 0)}})
