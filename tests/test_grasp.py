"""Grasping: the arm against PyBullet's own kinematics, and what friction, contact and the picture must do."""

import copy
import importlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import needs_pybullet
from pytest import approx

import rl_envs
from rl_envs.testing.tools import assert_same

pytestmark = needs_pybullet
ID = "rl_envs/Grasp-v0"


def started(seed=0, start=None, **options):
    env = gymnasium.make(ID, observation="state", **options).unwrapped
    env.first = env.reset(seed=seed, options={"start": start})[0]
    return env


def success_rate(policy, episodes, **options):
    envs, lifted = gymnasium.make_vec(ID, episodes, observation="state", **options), np.zeros(episodes, bool)
    envs.action_space.seed(0)
    act, seen = policy(envs), envs.reset(seed=0)[0]
    for _ in range(9 if options.get("control") == "descend" else 40):
        seen, rewards, terminated, _, info = envs.step(act(seen))
        assert (rewards == info["is_success"]).all() and terminated[rewards == 1].all()
        lifted |= rewards == 1
        if lifted.all():
            break
    return lifted.mean()


def never_closing(envs):
    expert = rl_envs.expert(envs)
    return lambda seen: np.minimum(expert(seen), (1, 1, 1, 1, -1)) + envs.action_space.sample() * (1, 1, 1, 1, 0)


@pytest.mark.slow
def test_the_expert_lifts_unseen_shapes_and_chance_does_not():
    assert success_rate(rl_envs.expert, 60, shapes="test") >= 0.95
    assert success_rate(rl_envs.expert, 40, shapes="test", control="descend") >= 0.9
    assert success_rate(lambda envs: lambda _: envs.action_space.sample(), 40) < 0.05
    assert success_rate(never_closing, 30) == 0


def test_the_same_grasp_drops_the_object_without_friction():
    for seed in range(10):
        env, slippery = started(seed), started(seed, friction=0.001)
        expert, seen, lifted, heights = rl_envs.expert(env), env.first, False, []
        while not lifted:
            action = expert(seen)
            seen, _, lifted, *_ = env.step(action)
            assert slippery.step(action)[1] == 0
            heights.append(max(thing.position.z for thing in slippery.state.things))
        assert slippery.state.tips.z > 0.11 and heights[-1] < 0.05


def test_an_object_that_is_high_but_not_held_is_no_pickup():
    env = started()
    env._simulation.states[0].things[0].velocity = (0, 0, 2.5)
    assert env.step([0, 0, 1, 0, 1])[1] == 0 and env.state.things[0].position.z > 0.15


def test_our_kinematics_are_pybullets():
    env, rng = started(start={"tips": (0.1, -0.12, 0.25), "yaw": -1.2}), np.random.default_rng(0)
    assert env.first[:4] == approx((0.1, -0.12, 0.25, -1.2), abs=1e-6)
    for _ in range(15):
        env.step(rng.uniform(-1, 1, 5))
        physics = env._simulation.physics
        position, attitude = physics.client.getLinkState(physics.arm, 11, computeForwardKinematics=True)[4:6]
        assert env.state.tips == approx(position, abs=1e-6)
        assert env.state.yaw == approx(physics.client.getEulerFromQuaternion(attitude)[2], abs=1e-6)


def test_a_full_action_moves_the_hand_three_centimetres():
    env = started()
    for action in ([1, -1, 0.5, 1, -1], [0] * 5):
        seen = env.step(action)[0]
    assert seen[:5] == approx((0.03, -0.03, 0.215, 0.3, 0.08), abs=2e-3)
    assert env.step([0, 0, 0, 0, 1])[0][4] < 0.03


def test_objects_start_at_rest_apart_and_in_reach():
    envs = gymnasium.make_vec(ID, 60, observation="state", objects=5)
    before = envs.reset(seed=0)[0][:, 6:].reshape(60, 5, 11)
    for _ in range(3):
        after = envs.step(np.zeros((60, 5)))[0][:, 6:].reshape(60, 5, 11)
    assert abs(after - before)[..., :3].max() < 0.0015 and abs(before[..., :2]).max() < 0.12


def test_the_two_sets_share_no_shape_and_all_fit_the_gripper():
    train, test = (started(shapes=name).world.shape_table for name in ("train", "test"))
    assert not set(map(tuple, train[:, 1:4])) & set(map(tuple, test[:, 1:4]))
    for table in (train, test):
        assert table[:, 2].max() < 0.06 and len(set(table[:, 0])) == 5 and (np.ptp(table[:, 1:], axis=0) > 0.02).all()


def test_a_snapshot_in_the_middle_of_a_grasp_continues_exactly():
    env, rng = started(3), np.random.default_rng(0)
    expert, seen = rl_envs.expert(env), env.first
    while not seen[5]:
        seen = env.step(expert(seen))[0]
    actions = rng.uniform((-1, -1, -1, -1, 0.1), (1, 1, 0.5, 1, 1), (12, 5))
    other, twin, snapshot = started(9), copy.deepcopy(env), env.get_state()
    other.step([1] * 5)
    expected = list(map(env.step, actions))
    for restored in (env, other):
        restored.set_state(snapshot)
    for each in (env, other, twin):
        assert_same(list(map(each.step, actions)), expected, "a grasp")
    assert all(step[0][5] for step in expected[:3])


def test_nothing_passes_through_the_tray_or_the_fingers(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    depths = importlib.import_module("grasp_contacts").deepest_overlaps(1500)
    assert (depths[:, :2] > 0).any(axis=0).all() and depths.max() < 0.0125  # Half of the thinnest object.


@pytest.mark.parametrize("camera", ["shoulder", "wrist"])
def test_our_objects_are_where_pybullet_draws_them(camera):
    env = started(camera=camera, render_mode="rgb_array", width=32)
    expert, both, either = rl_envs.expert(env), 0, 0
    for seed in range(3):
        seen = env.reset(seed=seed)[0]
        for _ in range(4):
            for _ in range(2):
                seen = env.step(expert(seen))[0]
            env.render()
            view, ours = env._view, env.observe("segmentation") == env.segmentation_classes.index("object")
            solids = view._bodies_in(shot := view.shot())  # The arm is the Panda's own meshes, as `render` left it.
            bodies = view._stage.photograph(solids, shot.camera, 0.01, 64, 64).bodies
            theirs = np.isin(bodies, np.array(view._stage.bodies)[solids[:, 2] == 4])
            both, either = both + (ours & theirs).sum(), either + (ours | theirs).sum()
    assert both / either > 0.9
