"""The forest: its pictures, sensors and collisions must agree, and the reward must resist cheats."""

import gymnasium
import numpy as np
import pytest
from conftest import needs_pybullet, twins
from shapely import Point, Polygon

import rl_envs
from rl_envs.authoring import Camera, Vec3, gimbal_axes
from rl_envs.spec.scene import CYLINDER, fields_of

FAST = "rl_envs/DroneCinemaFast-v0"


def trunks_near(envs, env):
    """As they are drawn, by a camera that looks down from above the drone."""
    x, y, _ = envs.state.position[env]
    above = Camera(Vec3(x, y, 40.0), gimbal_axes(0, -np.pi / 2), 1.0)
    solids = fields_of(envs._simulation.scenes.takes(np.array([env]), 1.0, above).solids)
    return solids.centre[(solids.shape == CYLINDER) & (solids.label == 3), :2]


def test_the_range_sensors_read_the_trees_that_are_drawn():
    envs = gymnasium.make_vec(FAST, 30)
    seen, expert = envs.reset(seed=0)[0], rl_envs.expert(envs)
    for _ in range(37):
        seen = envs.step(expert(seen))[0]
    for env, (position, pan) in enumerate(zip(envs.state.position[:, :2], envs.state.pan, strict=True)):
        trees = [Point(centre - position).buffer(0.25, 64) for centre in trunks_near(envs, env)]
        for k, reading in enumerate(seen[env, 11:27]):
            edges = pan + (k + np.array([-0.5, 0.5])) * np.pi / 8
            sector = Polygon([(0, 0), *zip(20 * np.cos(edges), 20 * np.sin(edges), strict=True)])
            ranges = [tree.distance(Point(0, 0)) for tree in trees if tree.intersects(sector)]
            assert reading == pytest.approx(min([5, *ranges]), abs=2e-3)


def test_a_blind_drone_crashes_exactly_when_it_touches_a_drawn_tree_and_the_subject_never_does():
    envs, crashes = gymnasium.make_vec(FAST, 12, autoreset_mode="Disabled"), 0
    envs.reset(seed=0)
    for _ in range(150):
        _, _, ended, _, info = envs.step(np.tile([0, -0.4, 0, 0.25, 0], (12, 1)))
        for env, s in enumerate(envs.state):
            drone, person = (
                np.linalg.norm(trunks_near(envs, env) - at[:2], axis=1).min() for at in (s.position, s.target_position)
            )
            assert (person > 0.65 - 1e-9 and (drone < 0.25 + 0.276) == info["crashed"][env]) or abs(
                drone - 0.526
            ) < 0.005
        crashes += info["crashed"].sum()
        envs.reset(options={"reset_mask": ended}) if ended.any() else None
    assert crashes > 5


def test_in_frame_and_the_size_agree_with_the_segmentation():
    envs = gymnasium.make_vec(FAST, 40, observation=["state", "segmentation"], resolution=(129, 129))
    seen, expert, said, drawn = envs.reset(seed=0)[0], rl_envs.expert(envs), [], []
    for step in range(100):
        seen, *_, info = envs.step(expert(seen))
        if step >= 20:
            said.append(info["target_in_frame"]), drawn.append(seen["segmentation"][:, 64, 64] == 2)
    heights = (seen["segmentation"] == 2).any(axis=2).mean(axis=1)
    assert (np.array(said) == drawn).mean() > 0.995 and 0.6 < np.mean(said) < 0.85
    assert heights[said[-1]] == pytest.approx(info["subject_size"][said[-1]], rel=0.1)


@twins("DroneCinema")
def test_the_expert_seldom_crashes(id):
    envs = gymnasium.make_vec(id, 300 if "Fast" in id else 6)
    result = rl_envs.evaluate(envs, rl_envs.expert(envs), envs.num_envs)
    assert (result.lengths == 400).mean() > 0.95 and result.mean > 230


@needs_pybullet
def test_the_twins_fly_alike():
    fast, bullet = gymnasium.make(FAST), gymnasium.make("rl_envs/DroneCinema-v0")
    seen, expert = fast.reset(seed=0)[0], rl_envs.expert(fast)
    bullet.reset(seed=0)
    for _ in range(20):
        action = expert(seen)
        seen = fast.step(action)[0]
        np.testing.assert_allclose(bullet.step(action)[0], seen, atol=1e-4)


def test_the_reward_cannot_be_gamed():
    envs = gymnasium.make_vec(FAST, 100, tree_cover=0)
    expert = rl_envs.expert(envs)
    best = rl_envs.evaluate(envs, expert, 100).mean
    cheats = {
        "hovering": lambda seen: expert(seen) * (0, 0, 1, 1, 1),
        "circling the wrong way": lambda seen: expert(seen) * (1, -1, 1, 1, 1),
        "looking at the ground": lambda seen: np.c_[expert(seen)[:, :4], -1.5 - seen[:, 10]],
        "climbing over the trees": lambda seen: expert(seen) + np.array([0, 0, 1, 0, 0]),
    }
    assert best > 380
    for name, cheat in cheats.items():
        assert rl_envs.evaluate(envs, cheat, 100).mean < best / 4, name
