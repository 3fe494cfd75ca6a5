"""The tracker's physics against closed forms and SciPy, its twins against each other, and its expert."""

import itertools

import gymnasium
import numpy as np
import pytest
from conftest import needs_pybullet, run_code, twins
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation
from variants import ROUGH

import rl_envs
from rl_envs.worlds.tracker.study import fly_the_starts

both = twins("Quadrotor")
FAST, BULLET = "rl_envs/QuadrotorFast-v0", "rl_envs/Quadrotor-v0"
MASS, INERTIA, ARM, DT = 0.43, np.array([0.00584, 0.00602, 0.01176]), 0.12465, 0.005
CURVE = [1.5618e-4, 1.0395e-2, 0.13894]
CORNERS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
HOVER = np.full(4, max(np.roots([*CURVE[:2], CURVE[2] - MASS * 9.81 / 4])) / 50 - 1)
OTHER = {
    "mass": 1.2,
    "inertia": (0.02, 0.03, 0.04),
    "arm": 0.2,
    "thrust": (5e-4, 0.03, 0.2),
    "yaw_torque": 0.002,
}


def started(id, start=None, **options):
    env = gymnasium.make(id, **{"path": "still", "bound": 1e6} | options).unwrapped
    env.reset(seed=0, options={"start": start or {}})
    return env


def fly(env, action, steps):
    return [env.step(action)[0] for _ in range(steps)][-1]


@both
def test_hover_and_fall(id):
    np.testing.assert_allclose(fly(started(id), HOVER, 100)[:18], [0, 0, 0, *np.eye(3).flat, *[0] * 6], atol=1e-7)
    observation, fall, n = fly(started(id), [-1] * 4, 10), 4 * CURVE[2] / MASS - 9.81, 100
    assert observation[[2, 17]] == pytest.approx([fall * DT**2 * n * (n + 1) / 2, fall * DT * n], rel=1e-6)


@both
@pytest.mark.parametrize("rotor", range(4))
def test_the_response_to_each_rotor(id, rotor):
    env, action = started(id, dt=DT, substeps=1), HOVER + 0.4 * np.eye(4)[rotor]
    extra = np.polyval(CURVE, 50 * (action[rotor] + 1)) - MASS * 9.81 / 4
    x, y = ARM * CORNERS[rotor]
    torque = np.array([y * extra, -x * extra, 0.001 * 20 * (1 if rotor % 2 else -1)])
    observation = fly(env, action, 1)
    np.testing.assert_allclose(observation[12:18], [*(DT * torque / INERTIA), 0, 0, DT * extra / MASS], atol=1e-7)
    np.testing.assert_allclose(observation[18:], action, atol=1e-7)


@both
@pytest.mark.parametrize("spin", [(3.9, 0, 0), (2.2, 2.2, 2.2), (0, 2.8, -2.8), (-1, 3, 2)])
def test_a_free_spin_keeps_its_angular_momentum(id, spin):
    env = started(id, {"angular_velocity": spin, "position": (0, 0, 50)})
    observation = fly(env, [-1] * 4, 20)
    rotation, before = observation[3:12].reshape(3, 3), INERTIA * spin
    after = rotation @ (INERTIA * (rotation.T @ observation[12:15]))
    assert np.linalg.norm(after - before) < 0.01 * np.linalg.norm(before)


@both
def test_another_vehicle_with_lag_drag_and_wind_follows_the_differential_equations(id):
    start = {"rpy": (0.3, -0.2, 1.0), "velocity": (1, 0, 0.5), "angular_velocity": (0.5, -1, 0.3)}
    env = started(id, start, vehicle=OTHER, gravity=5.0, drag=0.4, wind=(1, -2, 0), motor_lag=0.08, substeps=500)
    action, inertia = np.array([0.1, -0.1, 0.2, 0.05]), np.array(OTHER["inertia"])

    def slopes(_, y):
        velocity, rotation, spin, pwm = y[3:6], y[6:15].reshape(3, 3), y[15:18], y[18:]
        forces = np.polyval(OTHER["thrust"], pwm)
        torque = [0.2 * CORNERS[:, 1] @ forces, -0.2 * CORNERS[:, 0] @ forces, 0.002 * pwm @ [-1, 1, -1, 1]]
        push = (rotation[:, 2] * forces.sum() + 0.4 * ([1, -2, 0] - velocity)) / 1.2 - [0, 0, 5]
        turn = rotation @ np.cross(np.eye(3), spin)
        return [
            *velocity,
            *push,
            *turn.flat,
            *((torque - np.cross(spin, inertia * spin)) / inertia),
            *((50 * (action + 1) - pwm) / 0.08),
        ]

    rotation = Rotation.from_euler("xyz", start["rpy"]).as_matrix()
    hover = max(np.roots([5e-4, 0.03, 0.2 - 1.2 * 5 / 4]))
    first = [
        0,
        0,
        0,
        *start["velocity"],
        *rotation.flat,
        *(rotation.T @ start["angular_velocity"]),
        *[hover] * 4,
    ]
    y = solve_ivp(slopes, (0, 0.5), first, rtol=1e-9, atol=1e-9).y[:, -1]
    expected = [*y[:3], *y[6:15], *(y[6:15].reshape(3, 3) @ y[15:18]), *y[3:6]]
    np.testing.assert_allclose(fly(env, action, 10)[:18], expected, atol=3e-3)


@both
def test_the_state_stays_finite_under_any_actions(id):
    env = gymnasium.make_vec(id, 20, bound=1e9, gravity=0)
    env.reset(seed=0, options={"start": {"position": (0, 0, 1e5)}})
    rng, held = np.random.default_rng(0), list(itertools.product((-1, 1), repeat=4))
    for _ in range(250):
        observations, rewards, terminated, *_ = env.step(np.vstack([held, rng.choice([-1, 1], (4, 4))]))
        assert np.isfinite(observations).all() and np.isfinite(rewards).all() and not terminated.any()
        assert np.linalg.norm(observations[:, 12:15], axis=1).max() < 50.001
    assert max(np.linalg.norm(s.spin) for s in env.state) == pytest.approx(50)


@needs_pybullet
@pytest.mark.parametrize("options", [{}, ROUGH | {"vehicle": OTHER}, {"control": "velocity"}])
def test_the_twins_agree_after_a_second_of_the_same_actions(options):
    envs = [gymnasium.make_vec(id, 16, bound=1e3, **options) for id in (FAST, BULLET)]
    for env in envs:
        env.reset(seed=0, options={"start": {"position": (0, 0, 50), "rpy": (0.4, 0.2, 1)}})
        for actions in np.random.default_rng(0).uniform(-1, 1, (20, 16, 4)):
            env.step(actions)
    np.testing.assert_allclose(*([s.position for s in env.state] for env in envs), rtol=0, atol=1e-6)


@needs_pybullet
def test_the_twins_experts_agree():
    envs = [gymnasium.make_vec(id, 30) for id in (FAST, BULLET)]
    fast, bullet = (rl_envs.evaluate(env, rl_envs.expert(env), 30).mean for env in envs)
    assert fast == pytest.approx(bullet, rel=0.005) and fast > 980


@pytest.mark.parametrize(
    ("id", "control"),
    [
        (FAST, "motors"),
        (FAST, "rates"),
        (FAST, "velocity"),
        pytest.param(BULLET, "motors", marks=needs_pybullet),
    ],
)
def test_the_expert_beats_the_study(id, control):
    returns, survived = fly_the_starts(id, rl_envs.expert(gymnasium.make(id, control=control)), control=control)
    assert len(returns) == 216 and survived.all() and returns.mean() >= 955
    for path, figures in {
        "line": (3.702, 2.670),
        "square": (3.709, 2.726),
        "sinusoid": (3.752, 3.314),
    }.items():
        for speed, figure in zip((0.2, 1.5), figures, strict=True):
            env = gymnasium.make_vec(id, 10, path=path, speed=speed, distance_weight=1.25, control=control)
            assert rl_envs.evaluate(env, rl_envs.expert(env), 10).mean / 250 > figure


def target_path(steps=250, **options):
    env = gymnasium.make(FAST, control="velocity", bound=1e6, **options).unwrapped
    env.reset(seed=0)
    states = [env.state] + [env.step([0] * 4) and env.state for _ in range(steps)]
    return np.array([s.target_position for s in states]), np.array([s.target_velocity for s in states])


@pytest.mark.parametrize(
    ("path", "extent"),
    [
        ("line", (12.5, 0, 0)),
        ("square", (1.44, 1.44, 0)),
        ("circle", (2, 2, 0)),
        ("figure8", (2, 1, 0)),
        ("sinusoid", (2.7, 0, 2.2)),
    ],
)
def test_paths_have_their_size_and_speed(path, extent):
    positions, velocities = target_path(path=path, speed=1.0)
    assert np.ptp(positions, axis=0) == pytest.approx(extent, abs=0.03)
    assert (positions[:, 2].max() + positions[:, 2].min()) / 2 == pytest.approx(4, abs=0.01)
    assert np.median(np.linalg.norm(np.diff(positions, axis=0), axis=1)) == pytest.approx(0.05, rel=1e-3)
    assert np.median(np.abs(np.gradient(positions, 0.05, axis=0) - velocities)) < 2e-3


def test_the_sinusoid_has_a_wavelength_of_a_metre():
    x, _, z = target_path(path="sinusoid")[0].T
    np.testing.assert_allclose(z, 4 + 1.1 * np.sin(2 * np.pi * x), atol=1e-4)


def test_wander_is_smooth_and_waypoints_stop_or_lap():
    positions, velocities = target_path(4000)
    assert np.linalg.norm(velocities, axis=1) == pytest.approx(0.5, rel=5e-3)
    assert np.abs(np.diff(velocities, axis=0)).max() < 0.06 and np.abs(positions - (0, 0, 4)).max() < 2
    points = [(0, 0, 2), (1, 0, 2), (1, 0, 3)]
    positions, velocities = target_path(path=points)
    np.testing.assert_allclose(positions[[0, 40, 80, 250]], [*points, points[-1]], atol=1e-3)
    assert not velocities[-1].any()
    np.testing.assert_allclose(target_path(path=[*points[:2], points[0]])[0][200], points[1], atol=1e-3)


def test_reward_bound_and_ground():
    env = started(FAST, {"position": (0, 2.0, 0), "velocity": (0, 5, 0)}, bound=3.2)
    steps = [env.step(HOVER) for _ in range(5)]
    assert [step[1] for step in steps] == pytest.approx(4 - 1.2 * (2 + 0.25 * np.arange(1, 6)))
    assert [step[2] for step in steps] == [False] * 4 + [True]
    assert started(FAST, {"position": (0, 0, -3.8), "velocity": (0, 0, -4)}).step(HOVER)[2]


def test_starts_noise_gusts_and_randomising_have_their_spread():
    def batch(**options):
        env = gymnasium.make_vec(FAST, 4000, path="still", bound=1e3, **options)
        return env, env.reset(seed=0)[0]

    assert batch()[1][:, :3].std(axis=0) == pytest.approx([0.3] * 3, rel=0.05)
    wide = batch(start_spread="wide")[1]
    angles = Rotation.from_matrix(wide[:, 3:12].reshape(-1, 3, 3)).as_euler("xyz")
    assert (np.abs(wide[:, :3]).max(), np.abs(angles).max()) == pytest.approx((1.5, 1.3), abs=0.01)
    noise = batch(sensor_noise=0.1)[1] - batch()[1]
    np.testing.assert_allclose(np.cov(noise[:, [0, 1, 2, 12, 13, 17, 18]].T), np.diag([0.01] * 6 + [0]), atol=1e-3)
    later = np.subtract(*(fly(batch(sensor_noise=level)[0], np.zeros((4000, 4)), 1) for level in (0.1, 0)))
    assert later[:, 0].std() == pytest.approx(0.1, rel=0.05) and abs(np.corrcoef(noise[:, 0], later[:, 0])[0, 1]) < 0.05
    env, _ = batch(gusts=2.0, randomize=0.1, control="velocity")
    first = env.state.gust
    fly(env, np.zeros((4000, 4)), 20)
    later, masses = env.state.gust, env.drawn_options["vehicle"]["mass"] / MASS
    assert (later.std(), np.mean(first * later) / 4) == pytest.approx((2, np.exp(-1)), abs=0.06)
    assert (masses.min(), masses.max()) == pytest.approx((0.9, 1.1), abs=0.002)


def test_control_modes_do_what_they_say():
    observation = fly(started(FAST, control="velocity"), [0.5, -0.25, 0.1, 0.2], 60)
    assert observation[14:18] == pytest.approx([0.6, 2, -1, 0.4], abs=0.01)
    env = started(FAST, control="rates")
    fly(env, [0, 0.1, -0.05, 0.08], 6)
    assert env.state.spin == pytest.approx((1, -0.5, 0.8), abs=0.02)


SMALL = {
    "vehicle": {
        "mass": 0.027,
        "inertia": (1.4e-5, 1.4e-5, 2.17e-5),
        "arm": 0.0281,
        "thrust": (1.2e-5, 3e-4, 0),
        "yaw_torque": 8e-6,
    },
    "dt": 0.01,
    "substeps": 20,
}


def test_wind_pushes_a_small_vehicle_no_harder_than_the_usual_one():
    for options, dt in (({}, 0.05), (SMALL, 0.01)):
        assert fly(started(FAST, wind=(3, 0, 0), **options), [0] * 4, 1)[15] / dt == pytest.approx(0.3 / MASS, rel=0.01)


@pytest.mark.parametrize("dt", [0.05, 0.04, 0.025, 0.01, 0.002])
def test_the_velocity_expert_beats_a_line_at_any_step(dt):
    env = gymnasium.make_vec(FAST, 20, control="velocity", dt=dt, max_episode_steps=round(12.5 / dt))
    line = rl_envs.evaluate(env, lambda seen: np.c_[-0.5 * seen[:, :3], np.zeros(20)], 20)
    assert line.expert_mean > 1.04 * line.mean


@pytest.mark.parametrize("control", ["motors", "rates", "velocity"])
@pytest.mark.parametrize(
    "options",
    [
        *({"gravity": gravity} for gravity in (1.62, 2.5, 3.71, 15)),
        *({"motor_lag": lag} for lag in (0.1, 0.15, 0.3)),
        {"motor_lag": 0.1, "gravity": 3.71},
        {"vehicle": {"mass": 0.15}},
        {"vehicle": {"mass": 0.9}},
        SMALL | {"wind": (3, 0, 0), "motor_lag": 0.035},
    ],
    ids=lambda options: str(options)[:40],
)
@pytest.mark.filterwarnings("error")
def test_the_expert_flies_with_plausible_options(options, control):
    env = gymnasium.make_vec(FAST, 200, control=control, **options)
    assert (rl_envs.evaluate(env, rl_envs.expert(env), 200, seed=1000).lengths == 250).mean() >= 0.985


def test_the_expert_for_slow_motors_needs_only_observations():
    returns, survived = fly_the_starts(FAST, rl_envs.expert(gymnasium.make(FAST, motor_lag=0.3)), motor_lag=0.3)
    assert survived.mean() > 0.95 and returns.mean() > 850


def test_an_expert_that_cannot_fly_says_so():
    with pytest.warns(UserWarning, match="cannot always fly"):
        rl_envs.expert(gymnasium.make(FAST, motor_lag=1))
    env = gymnasium.make(FAST, motor_lag=5)
    with pytest.raises(ValueError, match="cannot fly with these options"):
        rl_envs.expert(env)
    with pytest.warns(UserWarning, match="the expert has no score"):
        assert rl_envs.evaluate(env, lambda _: HOVER, 1).expert_mean is None


@pytest.mark.parametrize("options", [{}, {"start_spread": "wide"}, {"start_sigma": (2, 0)}])
def test_no_start_is_under_the_ground(options):
    env = gymnasium.make_vec(FAST, 2000, path=[(0, 0, 0.1), (0, 0, 2)], **options)
    env.reset(seed=0)
    heights = np.array([s.position.z for s in env.state])
    assert heights.min() >= 0.1 and heights.std() > 0.1
    with pytest.raises(ValueError, match="in the ground"):
        env.reset(options={"start": {"position": (0, 0, -0.2)}})


def gate_urdf(folder, collision=True):
    """A square frame with a hole of 2 m, as one mesh."""
    inner, outer = ([(size * y, size * z) for y, z in CORNERS] for size in (1, 1.5))
    lines = [f"v {x} {y} {z}" for x in (-0.05, 0.05) for y, z in inner + outer]
    for side, k in itertools.product((1, 9), range(4)):
        lines.append(f"f {side + k} {side + (k + 1) % 4} {side + 4 + (k + 1) % 4} {side + 4 + k}")
    (folder / "my meshes").mkdir()
    (folder / "my meshes/gate.obj").write_text("\n".join(lines) + "\n")
    shape = '<geometry><mesh filename="package://my meshes/gate.obj"/></geometry>'
    solid = f"<collision>{shape}</collision>" if collision else f"<!-- <collision>{shape}</collision> -->"
    (folder / "gate.urdf").write_text(f'<robot name="g"><link name="g"><visual>{shape}</visual>{solid}</link></robot>')
    return [{"urdf": folder / "gate.urdf", "position": (1, 0, 4)}]


@needs_pybullet
@pytest.mark.parametrize("speed", [2, 60])
def test_a_gates_hole_is_open_and_its_frame_is_solid(speed, tmp_path):
    gate = gate_urdf(tmp_path)
    for y, crashes in ((0, False), (0.6, False), (1.25, True), (2, False)):
        env = started(BULLET, {"position": (0, y, 0), "velocity": (speed, 0, 0)}, obstacles=gate)
        assert any(env.step(HOVER)[2] for _ in range(20)) == crashes


@needs_pybullet
def test_a_urdf_that_cannot_be_hit_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no <collision> shape"):
        gymnasium.make(BULLET, obstacles=gate_urdf(tmp_path, collision=False))


@needs_pybullet
def test_the_users_own_pybullet_calls_leave_our_physics_alone():
    printed = run_code("""
        import gymnasium, rl_envs, pybullet
        env = gymnasium.make("rl_envs/Quadrotor-v0", path="still")
        print(pybullet.connect(pybullet.DIRECT)); pybullet.setGravity(0, 0, 0); pybullet.resetSimulation()
        env.reset(options={"start": {}})
        print(env.step([-1] * 4)[0][17])
    """).stdout.split()
    assert printed[0] == "0" and float(printed[1]) == pytest.approx(0.05 * (4 * CURVE[2] / MASS - 9.81))


@needs_pybullet
def test_pybullet_really_steps_and_takes_no_picture_unasked(monkeypatch):
    env = started(BULLET, render_mode="rgb_array", width=32)
    import pybullet

    calls = []
    for name in ("stepSimulation", "getCameraImage"):
        real = getattr(pybullet, name)
        monkeypatch.setattr(pybullet, name, lambda *a, name=name, real=real, **k: calls.append(name) or real(*a, **k))
    env.step(HOVER)
    assert calls == ["stepSimulation"] * 10
    frame, photograph = env.render(), pybullet.getCameraImage
    assert calls[10:] == ["getCameraImage"]

    def as_tuples(*arguments, **keywords):  # What a PyBullet built without NumPy returns.
        return [tuple(np.ravel(part).tolist()) for part in photograph(*arguments, **keywords)]

    monkeypatch.setattr(pybullet, "getCameraImage", as_tuples)
    assert (env.render() == frame).all()


def test_without_pybullet_the_fast_twin_works_and_the_plain_id_explains():
    printed = run_code("""
        import sys; sys.modules["pybullet"] = None
        import gymnasium
        env = gymnasium.make("rl_envs:rl_envs/QuadrotorFast-v0", render_mode="rgb_array")
        env.reset(); env.step([0] * 4); print(env.render().shape)
        try: gymnasium.make("rl_envs/Quadrotor-v0")
        except gymnasium.error.DependencyNotInstalled as error: print(error)
    """).stdout
    assert "(480, 640, 3)" in printed and "conda-forge" in printed and "QuadrotorFast-v0" in printed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wind": (1, 0, 0), "drag": 0}, "through drag"),
        ({"vehicle": {"mass": 2}}, "cannot hover: its weight is 19.6 N.*0.556 to 11 N"),
        ({"vehicle": {"mass": 0.027}}, "cannot hover: its weight is 0.265 N"),
        ({"gravity": 30}, "cannot hover"),
        ({"substeps": 1}, "substeps of at least"),
        ({"vehicle": {"weight": 1}}, "no key 'weight'"),
        ({"path": [(0, 0, 0), (1, 0, 0)]}, "height above the ground"),
        ({"path": "cirle"}, "did you mean 'circle'"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make(FAST, **options)
