"""The Crazyflie, delayed actions and noise by quantity."""

import gymnasium
import numpy as np
import pytest
from conftest import twins

import rl_envs

FAST = "rl_envs/QuadrotorFast-v0"


def test_the_crazyflie_has_the_published_thrust_and_a_step_to_suit():
    env = gymnasium.make(FAST, vehicle="crazyflie", path="still").unwrapped
    for command in (20_000, 65_535):
        env.reset(options={"start": {}})
        env.step([2 * command / 65_535 - 1] * 4)
        thrust = 2.130295e-11 * command**2 + 1.032633e-6 * command + 5.48456e-4
        assert env.state.velocity.z == pytest.approx(0.02 * (4 * thrust / 0.027 - 9.81))
    env.gravity = 9
    assert env.dt == 0.02 and gymnasium.make(FAST, vehicle="crazyflie", dt=0.01).unwrapped.dt == 0.01
    with pytest.raises(ValueError, match="would change a space"):
        env.vehicle = {}  # The usual vehicle has the usual dt.
    with pytest.raises(ValueError, match="unknown vehicle 'crazyfly'; did you mean 'crazyflie'"):
        gymnasium.make(FAST, vehicle="crazyfly")


@pytest.mark.parametrize(
    "options",
    [
        {"vehicle": "crazyflie", "randomize": 0.1},
        {"vehicle": {"like": "crazyflie", "mass": {"uniform": (0.0243, 0.0297)}}},
    ],
)
def test_the_crazyflies_constants_can_vary(options):
    envs = gymnasium.make_vec(FAST, 2000, **options)
    envs.reset(seed=0)
    masses = envs.drawn_options["vehicle"]["mass"]
    assert (masses.min(), masses.max(), envs.dt) == pytest.approx((0.0243, 0.0297, 0.02), rel=1e-3)


@twins("Quadrotor")
@pytest.mark.parametrize("control", ["motors", "rates", "velocity"])
def test_the_crazyflies_expert_survives_delay_and_lag(id, control):
    options = {"vehicle": "crazyflie", "action_delay": 0.03, "motor_lag": 0.035, "control": control}
    envs = gymnasium.make_vec(id, 1000 if "Fast" in id else 8, max_episode_steps=625, **options)
    result = rl_envs.evaluate(envs, rl_envs.expert(envs), envs.num_envs)
    assert (result.lengths == 625).all() and result.mean / 625 > 3.8


@twins("Quadrotor")
def test_a_delay_of_whole_steps_is_the_same_flight_later(id):
    late, prompt = (gymnasium.make(id, path="still", action_delay=delay).unwrapped for delay in (0.15, 0))
    actions = np.random.default_rng(0).uniform(-0.2, 0.2, (12, 4))
    for _ in range(2):  # The second episode must get nothing from the first.
        late.reset(options={"start": {}}), prompt.reset(options={"start": {}})
        seen = np.array([late.step(action)[0] for action in actions])
        expected = np.array([prompt.step(action)[0] for action in actions[:-3]])
        assert np.abs(seen[:3, :3]).max() < 1e-6  # It hovers until the first action arrives.
        np.testing.assert_allclose(seen[3:, :18], expected[:, :18], atol=1e-5)
        np.testing.assert_allclose(seen[:, 18:], actions, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("QuadrotorFast", {"position": [0, 1, 2], "velocity": [15, 16, 17], "angular_velocity": [12, 13, 14]}),
        ("DroneOrbitFast", {"position": [0, 1, 2, 18, 19, 20], "attitude": [12, 13, 14, 24, 25, 26]}),
    ],
)
def test_noise_by_quantity_touches_only_that_quantitys_columns(name, columns):
    def first(noise):
        return gymnasium.make_vec(f"rl_envs/{name}-v0", 3000, sensor_noise=noise).reset(seed=0)[0]

    for quantity, expected in columns.items():
        for noise, deviation in ((0.01, 0.01), ({"uniform": (0, 0.03)}, 0.03 / np.sqrt(3))):
            deviations = (first({quantity: noise}) - first(0)).std(axis=0)
            assert np.flatnonzero(deviations).tolist() == expected
            assert deviations[expected[0]] == pytest.approx(deviation, rel=0.07)
    assert (first({"uniform": (0.01, 0.01)}) == first(0.01)).all()
    with pytest.raises(ValueError, match="sensor_noise has no key 'gyro'"):
        first({"gyro": 0.1})
