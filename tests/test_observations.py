"""Choosing observations, and what holds for pictures in every world. The contract runs on them too, as variants."""

import importlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import AVAILABLE, needs_pybullet
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

import rl_envs
from rl_envs.authoring import POSITIVE, Look, Rules, Vec3, add_ball, option
from rl_envs.drawing import palette
from rl_envs.engine.env import Env
from rl_envs.testing import check_world
from rl_envs.testing.tools import assert_same, random_actions

ORBIT = "rl_envs/DroneOrbitFast-v0"
EVERYTHING = ["pixels", "depth", "segmentation", "proprioception", "state"]
every_id = pytest.mark.parametrize("id", [entry.id for entry in AVAILABLE])


@every_id
def test_equal_states_give_equal_pixels_and_the_episode_is_the_usual_one(id):
    options = {"observation": "pixels", "resolution": (40, 56)}
    usual = gymnasium.make(id, observation="grid" if "RatMaze" in id else "state").unwrapped
    alone = gymnasium.make(id, **options).unwrapped
    batch, restored = gymnasium.make_vec(id, 5, **options), gymnasium.make(id, **options).unwrapped
    assert alone.observation_space == spaces.Box(0, 255, (40, 56, 3), np.uint8)
    usual.reset(seed=3), batch.reset(seed=0)
    frames = [alone.reset(seed=3)[0]]
    for action in random_actions(usual, 25, seed=1):
        (seen, *result), (state, *expected) = alone.step(action), usual.step(action)
        restored.set_state(usual.get_state())  # It keeps its own way of observing.
        assert_same([result, restored.observe(), batch.step([action] * 5)[0][3]], [expected, seen, seen], id)
        assert_same(alone.observe(usual.observation), state, "the usual observation")
        frames.append(seen)
        if any(result[1:3]):
            break
    frames.append(alone.reset(seed=4)[0])
    assert len({frame.tobytes() for frame in frames}) > 1


@pytest.mark.parametrize("name", ["Cliff", "ThreePolicies"])
def test_pixels_have_no_heading_trail_or_overlay(name):
    options = {"observation": "pixels", "resolution": (300, 400)}
    env, fresh = (gymnasium.make(f"rl_envs/{name}-v0", **options, render_mode=m).unwrapped for m in ("rgb_array", None))
    env.overlay(values=np.arange(48 if name == "Cliff" else 6))
    env.reset()
    env.step(0), env.render()
    seen = env.step(1)[0]
    assert (seen == fresh.reset(options={"start": env.observe("state")})[0]).all()
    assert not (seen[0] == palette.INK).all(axis=1).any()


def test_each_cell_of_the_cliff_looks_different():
    envs = gymnasium.make_vec("rl_envs/Cliff-v0", 37, observation="pixels")
    assert len(np.unique(envs.reset(options={"start": {"each": list(range(37))}})[0], axis=0)) == 37


@pytest.mark.parametrize(
    ("name", "option", "values"), [("CartPole", "half_length", [0.3, 0.8]), ("DroneOrbitFast", "field_of_view", [1, 2])]
)
def test_each_env_is_drawn_with_its_own_options(name, option, values):
    id = f"rl_envs/{name}-v0"
    envs = gymnasium.make_vec(id, 2, observation="pixels", **{option: {"each": values}})
    alone = [gymnasium.make(id, observation="pixels", **{option: value}).reset(seed=0)[0] for value in values]
    assert (envs.reset(seed=[0, 0])[0] == alone).all() and (alone[0] != alone[1]).any()
    envs.set_options(**{option: values[1]})
    assert (envs.observe() == alone[1]).all()


@needs_pybullet
@pytest.mark.parametrize("name", ["Quadrotor", "DroneOrbit"])
def test_the_twins_observe_alike(name):
    fast, bullet = (gymnasium.make(f"rl_envs/{name}{twin}-v0", observation=EVERYTHING) for twin in ("Fast", ""))
    assert_same(fast.reset(seed=5), bullet.reset(seed=5), "the twins")
    for action in random_actions(fast, 5):
        assert (fast.step(action)[0]["pixels"] != bullet.step(action)[0]["pixels"]).mean() < 0.01


def test_a_list_gives_a_dict_of_what_each_name_gives_alone():
    together = gymnasium.make(ORBIT, observation=EVERYTHING, sensor_noise=0.1)
    alone = {name: gymnasium.make(ORBIT, observation=name, sensor_noise=0.1) for name in EVERYTHING}
    assert together.observation_space == spaces.Dict({name: env.observation_space for name, env in alone.items()})
    assert_same(together.reset(seed=1)[0], {name: env.reset(seed=1)[0] for name, env in alone.items()}, "a Dict")
    assert together.unwrapped.segmentation_classes == ("sky", "ground", "subject", "obstacle", "plant")
    stored = EnvSpec.from_json(together.spec.to_json())
    assert gymnasium.make(stored).observation_space == together.observation_space


@pytest.mark.parametrize("name", ["QuadrotorFast", "DroneOrbitFast"])
def test_proprioception_knows_nothing_of_the_target(name):
    start, envs = {"position": (2, 0, 1), "velocity": (1, 0, 0)}, []
    for speed in (0.5, 1.5):
        envs.append(gymnasium.make(f"rl_envs/{name}-v0", observation="proprioception", path="line", speed=speed))
        envs[-1].reset(seed=0, options={"start": start})
    for action in random_actions(envs[0], 5):
        slow, fast = (env.step(action)[0] for env in envs)
        assert (slow == fast).all() and slow[0] == np.float32(envs[0].unwrapped.state.position.z)
    assert (envs[0].unwrapped.observe("state") != envs[1].unwrapped.observe("state")).any()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Cliff", {"observation": "depth"}, "unknown observation 'depth'; choose from 'state', 'pixels'"),
        ("RatMaze", {"observation": ["grid", "pixel"]}, "did you mean 'pixels'"),
        ("CartPole", {"observation": []}, "a list of names"),
        ("CartPole", {"observation": ["pixels", "pixels"]}, "twice"),
        ("CartPole", {"resolution": (84, 84)}, 'resolution is for observation="pixels"'),
        ("CartPole", {"observation": "pixels", "resolution": 84}, "resolution must be 2 numbers"),
        ("CartPole", {"observation": "pixels", "resolution": (0, 84)}, "from 16 to 8192"),
    ],
)
def test_a_bad_choice_is_explained(name, options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(f"rl_envs/{name}-v0", **options)


def test_the_observation_is_fixed_and_has_no_table():
    env = gymnasium.make("rl_envs/Cliff-v0", observation="pixels").unwrapped
    for change in ({"observation": "state"}, {"resolution": (32, 32)}):
        with pytest.raises(ValueError, match="would change a space"):
            env.set_options(**change)
    with pytest.raises(AttributeError, match="has no P: its table is for observation='state'"):
        _ = env.P


def test_pictures_too_large_for_memory_are_refused():
    with pytest.raises(MemoryError, match=r"100,000 envs needs [\d,.]+ GB"):
        gymnasium.make_vec(ORBIT, 100_000, observation="pixels", resolution=(4096, 4096))


@pytest.mark.parametrize("mode", [None, "async"])
def test_the_expert_plays_behind_pixels(mode):
    envs = gymnasium.make_vec("rl_envs/Cliff-v0", 2, mode, observation="pixels")
    assert rl_envs.evaluate(envs, rl_envs.expert(envs), 2).mean == -13
    expert, earlier = rl_envs.expert(envs), envs.reset()[0]
    envs.step([0, 0])
    with pytest.raises(ValueError, match="shows something else now"):
        expert(earlier)
    envs.close()
    both = gymnasium.make("rl_envs/Cliff-v0", observation=["pixels", "state"])
    assert rl_envs.expert(both)({"pixels": earlier[0], "state": 35}) == 2


@pytest.fixture(scope="module")
def example():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parent.parent / "examples")
        return vars(importlib.import_module("own_scene"))


def test_a_users_scene_keeps_the_contract_and_is_its_view(example):
    check_world("SeenPuck-v0", observation=["pixels", "depth", "segmentation"], resolution=(24, 32))
    env = gymnasium.make("SeenPuck-v0", observation="segmentation", render_mode="rgb_array")
    columns = [np.nonzero(env.reset(options={"start": x})[0] == 2)[1].mean() for x in (-1, 0, 1)]
    assert columns[1] == pytest.approx(31.5, abs=0.1) and columns[2] - 31.5 == pytest.approx(31.5 - columns[0]) != 0
    assert env.render().shape == (400, 600, 3)


def with_things(example, things):
    class Changed(example["SeenPuck"]):
        def rules(self):
            rules = super().rules()
            return Rules(rules.state, rules.reset, rules.act, rules.observe, scene=rules.scene._replace(things=things))

    rl_envs.register("Changed-v0", Changed)
    try:
        return gymnasium.make("Changed-v0", observation="segmentation").reset(seed=0)[0]
    finally:
        del gymnasium.registry["Changed-v0"]


def test_a_scene_may_have_many_things(example):
    def many(s, w, stage):
        for k in range(5000):
            add_ball(stage, Look((0, 0, 0), 2 + (k == 4999)), Vec3(0.0, 0.0, 0.0), 0.2 + k * 1e-4)

    assert set(with_things(example, many).ravel()) - {0, 1} == {3}


def test_a_class_that_the_scene_lacks_is_an_error_at_its_rule(example):
    def unknown(s, w, stage):
        add_ball(stage, Look((0, 0, 0), 9), Vec3(0.0, 0.0, 0.0), 1.0)

    with pytest.raises(ValueError, match=r"(?s)in unknown.*not one of the Scene's classes"):
        with_things(example, unknown)


def test_a_users_world_may_use_these_names_for_its_own_ends(example):
    class Coarse(example["Puck"]):
        resolution: float = option(0.1, "m", POSITIVE)
        observation: bool = option(False, "its own")

    class Fine(example["Puck"]):
        resolution = 0.01

        def observation(self):
            return "its own"

    coarse, fine = Env(Coarse, resolution=0.5, observation=True), Env(Fine)
    assert coarse.reset(seed=0)[0].shape == fine.reset(seed=0)[0].shape == (2,)
    assert (coarse.resolution, fine.world.resolution, fine.world.observation()) == (0.5, 0.01, "its own")
