"""Contact and lines of sight on the compiled twin, against PyBullet's and against the segmentation."""

import gymnasium
import numpy as np
import pytest
from conftest import needs_pybullet, twins

import rl_envs
from rl_envs.testing.tools import assert_same, random_actions

KINDS = {"box": (0.6, 1.1, 0.4), "sphere": 0.45, "cylinder": (0.3, 1.0)}
every_kind = pytest.mark.parametrize("kind", KINDS)
WALL = """<robot name="wall"><link name="wall"><inertial><mass value="1"/>
<inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/></inertial>
<collision><geometry><box size="0.002 4 4"/></geometry></collision></link></robot>"""


def steps_to_contact(id, obstacle, starts, steps=12):
    """For each start, the step at which the drone has crashed, or 0."""
    envs = gymnasium.make_vec(id, len(starts), path="still", bound=1e3, obstacles=[obstacle], autoreset_mode="Disabled")
    envs.reset(seed=0, options={"start": {"each": starts}})
    found = np.zeros(len(starts), int)
    for step in range(1, steps + 1):
        ended = envs.step(np.zeros((len(starts), 4)))[2]
        found[ended & (found == 0)] = step
        envs.reset(options={"reset_mask": ended, "start": {"position": (0, 0, 50)}}) if ended.any() else None
    return found


@needs_pybullet
@every_kind
def test_the_twins_agree_on_contact(kind):
    rng = np.random.default_rng(0)
    places = rng.normal(size=(600, 3))
    places *= 1.3 / np.linalg.norm(places, axis=1, keepdims=True)
    starts = [
        {"position": place, "velocity": -3 * place + rng.normal(0, 1.3, 3), "rpy": rng.uniform(-1.5, 1.5, 3)}
        for place in places
    ]
    obstacle = {kind: KINDS[kind], "position": (0, 0, 4), "rpy": (0.4, 0.7, 1) if kind == "box" else (0, 0, 0)}
    fast, bullet = (steps_to_contact(f"rl_envs/Quadrotor{twin}-v0", obstacle, starts, 10) for twin in ("Fast", ""))
    print(f"{kind}: {(fast > 0).sum()} contacts; {(fast != bullet).sum()} of {len(starts)} flights differ")
    # PyBullet rounds edges by a millimetre, which decides a graze.
    assert 0.3 < (fast > 0).mean() < 0.8 and (fast == bullet).mean() > 0.985


@twins("Quadrotor")
@pytest.mark.parametrize("kind", [*KINDS, "urdf"])
@pytest.mark.parametrize("speed", [1, 120])
def test_contact_ends_the_episode_at_any_speed(id, kind, speed, tmp_path):
    (tmp_path / "wall.urdf").write_text(WALL)
    shape = {"box": (0.002, 4, 4), "sphere": 0.01, "cylinder": (0.01, 4), "urdf": tmp_path / "wall.urdf"}[kind]
    obstacle = {kind: shape, "position": (0.9, 0, 4)}
    starts = [{"position": (0, y, 0), "velocity": (speed, 0, 0)} for y in (0, 3)]
    if kind == "urdf" and "Fast" in id:
        with pytest.raises(ValueError, match="URDF obstacles need PyBullet"):
            steps_to_contact(id, obstacle, starts)
    else:
        assert steps_to_contact(id, obstacle, starts, 15).tolist() == [13 if speed == 1 else 1, 0]


@twins("DroneOrbit")
@every_kind
def test_in_frame_agrees_with_the_segmentation(id, kind):
    obstacles = [{kind: np.multiply(KINDS[kind], 2), "position": (2.5 * x, 2.5 * y, 2.3)} for x, y in ((1, 0), (-1, 1))]
    options = {"observation": "segmentation", "resolution": (97, 97), "start_aim": 0, "path": "still"}
    envs = gymnasium.make_vec(id, 300, obstacles=obstacles, **options)
    classes, info = envs.reset(seed=0)
    assert (info["target_in_frame"] == (classes[:, 48, 48] == 2)).all() and 0.1 < (classes[:, 48, 48] == 3).mean() < 0.5


@pytest.mark.parametrize("name", ["QuadrotorFast", "DroneShotFast"])
def test_obstacles_can_be_set_later_and_change_nothing_until_they_are_met(name):
    id, far = f"rl_envs/{name}-v0", [{"sphere": 1, "position": (0, 0, 900)}]
    env, plain = gymnasium.make(id).unwrapped, gymnasium.make(id).unwrapped
    assert_same(env.reset(seed=0), plain.reset(seed=0), "the start")
    env.obstacles = far
    for action in random_actions(env, 3):
        assert env.step(action)[0] == pytest.approx(plain.step(action)[0], abs=1e-6)
    saved = env.get_state()
    env.obstacles = [{"sphere": 1, "position": env.state.position}]
    assert env.step(action)[2]
    plain.set_state(saved)
    assert len(plain.obstacles) == 1 and not plain.step(action)[2]


def test_the_expert_is_handed_over_among_obstacles():
    env = gymnasium.make("rl_envs/QuadrotorFast-v0", obstacles=[{"sphere": 1, "position": (0, 0, 4)}], path="still")
    assert rl_envs.evaluate(env, rl_envs.expert(env), 5).lengths.tolist() == [1] * 5
