"""The shots against the lecture's equation, the reward against cheats, and the picture against the reward."""

import tracemalloc

import gymnasium
import numpy as np
import pytest
from conftest import twins

import rl_envs
from rl_envs.drawing import palette

ORBIT, SHOT = "rl_envs/DroneOrbitFast-v0", "rl_envs/DroneShotFast-v0"


def flight(id, envs=1, steps=400, change=None, **options):
    """Each info field, the reward and the wanted point, by step and env."""
    env = gymnasium.make_vec(id, envs, max_episode_steps=None, **options)
    observations, info = env.reset(seed=0)
    expert, rows, alive = (
        rl_envs.expert(env),
        [info | {"reward": np.zeros(envs), "alive": np.ones(envs, bool)}],
        True,
    )
    for _ in range(steps):
        actions = expert(observations)
        observations, rewards, terminated, _, info = env.step(change(actions, observations) if change else actions)
        alive = alive & ~terminated
        rows.append(info | {"reward": rewards * alive, "alive": alive})
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def in_target_system(log):
    offset = log["drone_position"] - log["target_position"]
    level = (offset[..., 0] + 1j * offset[..., 1]) * np.exp(-1j * log["target_heading"])
    return np.stack([level.real, level.imag, offset[..., 2]], axis=-1)


def rms(errors):
    return np.sqrt((errors[60:] ** 2).mean(axis=0)).max()


@pytest.mark.parametrize("omega", [0.4, -0.3])
@pytest.mark.parametrize("path", ["still", "line", "circle", "figure8", "wander"])
def test_the_wanted_point_is_the_lectures_equation(path, omega):
    # The drone is pushed about, so that its distance to the point tests every direction.
    rng = np.random.default_rng(0)
    log = flight(
        ORBIT,
        4,
        change=lambda a, _: a + rng.normal(0, 0.2, a.shape),
        path=path,
        angular_speed=omega,
        radius=5,
        altitude=2,
    )
    place = in_target_system(log)
    angle = np.arange(401)[:, None] * omega / 20 + np.arctan2(place[0, :, 1], place[0, :, 0])
    wanted = np.stack([5 * np.cos(angle), 5 * np.sin(angle), np.full_like(angle, 2)], axis=-1)
    assert log["alive"].all()
    np.testing.assert_allclose(log["position_error"], np.linalg.norm(place - wanted, axis=-1), atol=1e-9)

    sight = log["target_position"] - log["drone_position"]
    cosine = (sight * log["camera_direction"]).sum(axis=-1) / np.linalg.norm(sight, axis=-1)
    np.testing.assert_allclose(np.cos(log["look_at_error"]), cosine, atol=1e-12)
    np.testing.assert_allclose(log["reward"][1:], (log["position_term"] * log["framing_term"])[1:])

    velocity = (log["target_position"][2:] - log["target_position"][:-2]) / 0.1 @ (1, 1j, 0)
    np.testing.assert_allclose(velocity, 1.5 * (path != "still") * np.exp(1j * log["target_heading"][1:-1]), atol=5e-3)
    assert np.abs(np.diff(np.unwrap(log["target_heading"], axis=0), axis=0)).max() / 0.05 < 0.1505
    assert (log["target_position"][..., 2] == 1).all()


def test_a_target_that_stops_keeps_its_heading():
    log = flight(ORBIT, path=[(0, 0), (0, 6)])
    assert log["target_position"][-1, 0] == pytest.approx((0, 6, 1))
    assert log["target_heading"][-1, 0] == pytest.approx(np.pi / 2)


@twins("DroneOrbit")
def test_the_expert_holds_the_orbit(id):
    log = flight(id, 100)
    assert log["alive"].all() and log["target_in_frame"][60:].all()
    assert rms(log["position_error"]) < 0.15 and rms(log["look_at_error"]) < np.radians(1)
    assert log["position_error"][0].mean() > 0.3 and log["look_at_error"][0].mean() > 0.2


@pytest.mark.parametrize(
    ("shot", "middle", "last"),
    [
        ("chase", (-6, 0, 3), (-6, 0, 3)),
        ("lead", (6, 0, 3), (6, 0, 3)),
        ("lateral", (0, 6, 3), (0, 6, 3)),
        ("vertical", (0, 0, 3), (0, 0, 3)),
        ("flyby", (0, 3, 3), (12, 3, 3)),
        ("flyover", (0, 0, 3), (-12, 0, 3)),
        ("establish", (-12, 0, 7.5), (-6, 0, 3)),
        ("static", (6 - 15, 6, 3), (6 - 30, 6, 3)),
        ("elevator", (6 - 15, 6, 9), (6 - 30, 6, 15)),
        ([(0, (-5, 0, 2)), (10, (0, 5, 4)), (15, (3, 5, 4))], (0, 5, 4), (3, 5, 4)),
    ],
    ids=str,
)
def test_each_shot_goes_where_its_name_says(shot, middle, last):
    place = in_target_system(flight(SHOT, shot=shot, path="line", duration=20))
    np.testing.assert_allclose(place[[200, 400], 0], [middle, last], atol=0.05)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, 400),
        ({"shot": [(0, (-8, 0, 2)), (30, (0, 6, 5)), (60, (6, 0, 2))]}, 1200),
        ({"shot": [(0, (-8, 0, 2)), (7, (-6, 0, 2))]}, 140),
        ({"shot": [(0, (-8, 0, 2))]}, 400),
        ({"dt": 0.01}, 2000),
        ({"shot": "orbit", "duration": 30}, 600),
    ],
    ids=str,
)
def test_a_shot_ends_itself(options, steps):
    for env in (gymnasium.make(SHOT, **options), gymnasium.make_vec(SHOT, 2, **options)):
        result = rl_envs.evaluate(env, rl_envs.expert(env), 1)
        assert result.lengths[0] == steps and result.mean == pytest.approx(result.expert_mean)


@twins("DroneShot")
@pytest.mark.parametrize(("wall", "hidden"), [(-3, True), (-9, False), (3, False)])
def test_a_hidden_subject_is_not_in_frame(id, wall, hidden):
    options = {"path": "still", "shot": "chase"}
    env = gymnasium.make(id, obstacles=[{"box": (0.1, 6, 10), "position": (wall, 0, 5)}], **options)
    observation, info = env.reset(options={"start": {"position": (-6, 0, 3), "tilt": -np.arctan(0.5)}})
    assert (info["target_in_frame"], info["framing_term"]) == (not hidden, pytest.approx(1 - hidden))
    _, reward, _, _, info = env.step(rl_envs.expert(env)(observation))
    assert (info["target_in_frame"], reward) == (not hidden, pytest.approx(1 - hidden, abs=0.02))


@twins("DroneOrbit")
def test_an_orbit_loses_its_subject_behind_a_pillar_and_finds_it_again(id):
    log = flight(id, 4, path="still", obstacles=[{"box": (0.01, 2, 20), "position": (3, 0, 0)}])
    x, y, _ = np.moveaxis(log["drone_position"], -1, 0)
    behind = (x > 3) & (np.abs(y / x) < 1 / 3)
    assert 0.02 < behind.mean() < 0.3 and (log["target_in_frame"] == behind)[60:].mean() < 0.005
    assert not log["reward"][~log["target_in_frame"]][behind[~log["target_in_frame"]]].any()


def test_a_narrow_lens_pays_little_for_a_subject_out_of_frame():
    def aim_off(actions, observations):
        actions[:, 4] += 0.03 / 0.05 / (np.pi / 2)
        return actions

    log = flight(ORBIT, change=aim_off, field_of_view=0.03)
    assert not log["target_in_frame"][60:].any() and log["reward"].sum() < 40
    assert flight(ORBIT, change=aim_off, field_of_view=0.03, framing_scale=0.17)["reward"].sum() > 350


def test_memory_is_in_step_with_a_long_path():
    staircase = [(30 * ((k + 1) // 2), 30 * (k // 2)) for k in range(10_000)]
    gymnasium.make(ORBIT)
    tracemalloc.start()
    env = gymnasium.make(ORBIT, path=staircase)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and rl_envs.evaluate(env, rl_envs.expert(env), 1).mean > 380


def test_random_draws_every_shot():
    env = gymnasium.make_vec(SHOT, 200, shot="random")
    env.reset(seed=0)
    assert {state.shot for state in env.state} == set(range(10))


def test_the_reward_cannot_be_gamed():
    def returns(change):
        return flight(ORBIT, 50, change=change)["reward"].sum(axis=0)

    def look_up(actions, observations):
        actions[:, 4] = 5 * (0.2 - observations[:, 27])
        return actions

    def dive(actions, _):
        actions[:, 2] = -1
        return actions

    best = returns(None)
    for cheat in (lambda actions, _: actions * (0, 0, 0, 1, 1), look_up, dive):
        assert (returns(cheat) < best / 4).all()
    crashed = flight(ORBIT, 50, change=dive)
    assert not crashed["alive"][-1].any() and 0 <= crashed["reward"].min() <= crashed["reward"].max() <= 1


def test_hitting_the_target_ends_the_episode():
    env = gymnasium.make(ORBIT, path="still")
    env.reset(options={"start": {"position": (-1, 0, 0.5), "velocity": (8, 0, 0)}})
    assert env.step([1, 0, 0, 0, 0])[1:3] == (0, True)


@twins("DroneOrbit")
@pytest.mark.parametrize("far", [0, 3e5])
@pytest.mark.parametrize(("pan", "tilt"), [(0, 0), (0.35, 0.2), (-0.4, -0.25), (np.pi + 0.2, -np.pi + 0.1)])
def test_the_targets_pixel_is_the_projection(id, far, pan, tilt):
    env = gymnasium.make(id, render_mode="rgb_array", camera="onboard", path=[(far, far), (far + 9, far)], speed=0)
    _, info = env.reset(options={"start": {"position": (7, 0, 0), "pan": np.pi + pan, "tilt": tilt}})
    frame = env.render().astype(float)
    # Seen from straight ahead, the shirt is a rectangle around the target's centre.
    hue = frame / frame.sum(axis=2, keepdims=True)
    rows, columns = np.nonzero(np.abs(hue - np.divide(palette.RED, sum(palette.RED))).sum(axis=2) < 0.05)

    ahead, sight = info["camera_direction"], info["target_position"] - info["drone_position"]
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])  # The film is upright, however the gimbal got there.
    focal = 240 / np.tan(np.radians(25)) / (sight @ ahead)
    expected = 320 + focal * sight @ right, 240 - focal * sight @ np.cross(right, ahead)
    assert np.hypot(columns.mean() + 0.5 - expected[0], rows.mean() + 0.5 - expected[1]) < 2
    assert info["target_in_frame"]


@pytest.mark.parametrize(
    ("pan", "tilt", "inside"),
    [(0.55, 0, True), (0.56, 0, False), (0, 0.43, True), (0, 0.44, False), (3, 0, False)],
)
def test_in_frame_ends_at_the_films_edge(pan, tilt, inside):
    start = {"position": (-7, 0, 0), "pan": pan, "tilt": tilt}
    assert gymnasium.make(ORBIT, path="still").reset(options={"start": start})[1]["target_in_frame"] is inside


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"radius": 0}, "radius must be a number from 0.5"),
        ({"radius": 0.6, "altitude": 0}, "the limit is 0.25 m"),
        ({"angular_speed": 2}, "m/s; the limit is 8"),
        ({"speed": 6, "path": "circle"}, "m/s; the limit is 8"),
        ({"radius": 1.5, "angular_speed": 2}, "rad/s; the limit is 1.57"),
        ({"shot": [(0, (6, 0, 3)), (9, (0, 6, 3))], "duration": 5}, "limited by duration"),
        ({"vehicle": {"mass": 1.1}}, "m/s²; the limit is"),
        ({"path": [(0, 0), (6, 0), (6, 6), (0, 6), (0, 0)], "radius": 12}, "turning at 0.39 rad/s.*the limit is 8"),
        ({"shot": "pan", "framing": "close"}, "the pan shot does not look at it"),
        ({"shot": "flyby", "sequence": [("orbit", 5)]}, "leave shot and duration out"),
        ({"sequence": [("static", 20), ("chase", 3)]}, r"to join the chase shot .* sequence\[1\].*the limit is 8"),
        ({"sequence": [("orbit", 5), ("dolly", 3)]}, r"unknown shot in sequence\[1\] 'dolly'"),
        ({"shot": "dolly"}, "unknown shot 'dolly'.*'orbit'"),
        ({"shot": "flyby", "duration": 2}, "the limit is 8"),
        ({"shot": [(5, (6, 0, 3)), (2, (0, 6, 3))]}, "out of order: 2 s follows 5 s"),
    ],
)
def test_an_impossible_request_is_refused_with_the_limit(options, limit):
    with pytest.raises(ValueError, match=limit):
        gymnasium.make(SHOT if {"shot", "sequence"} & options.keys() else ORBIT, **options)
