"""The `EnvSpec` JSON that Gymnasium and Minari store, and Gymnasium's other conventions."""

import json
import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import AVAILABLE
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from packaging.requirements import Requirement
from test_planners import FOREST_P, FOREST_R
from variants import VARIANTS

from rl_envs.testing.tools import assert_same, random_actions

ROOT = Path(__file__).parent.parent


def assert_it_is_made_again(env, make):
    again, actions = make(EnvSpec.from_json(env.spec.to_json())), random_actions(env, 1)
    assert_same(*([each.reset(seed=0), *map(each.step, actions)] for each in (env, again)), "made from its JSON")
    assert len({each.unwrapped.get_state().origin.fingerprint for each in (env, again)}) == 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((entry.name, options) for entry in AVAILABLE for options in VARIANTS.get(entry.name, [])),
        ("RatMaze-v0", {"layout": np.eye(3, dtype=bool)[::-1] | np.tri(3, dtype=bool), "start": np.array([1, 0])}),
        ("RatMaze-v0", {"layout": np.array([[2, 0], [1, 3]]), "legend": {np.int64(0): ".", 1: "#", 2: "S", 3: "G"}}),
        ("CartPole-v0", {"gravity": np.float32(3), "continuous": np.True_}),
        ("RewardGrid-v0", {"cell_rewards": {(np.int64(0), 1): np.float32(2)}}),
        ("QuadrotorFast-v0", {"path": np.array([[0, 0, 2], [1, 1, 3]]), "vehicle": {"inertia": np.full(3, 0.01)}}),
        ("FiniteMDP-v0", {"transitions": (FOREST_P, FOREST_R), "initial": {1: 0.5, 2: 0.5}}),
        ("FiniteMDP-v0", {"transitions": {0: {1: [(1, 1, 2, False)]}, 1: {0: [(1, 0, 0, np.True_)]}}}),
    ],
)
def test_any_options_can_be_stored(name, options):
    assert_it_is_made_again(gymnasium.make(f"rl_envs/{name}", **options), gymnasium.make)
    batch = gymnasium.make_vec(f"rl_envs/{name}", 2, autoreset_mode=AutoresetMode.SAME_STEP, **options)
    assert_it_is_made_again(batch, gymnasium.make_vec)


def test_a_path_and_a_class_can_be_stored(tmp_path, monkeypatch):
    (tmp_path / "lab").write_text("S.\n#G")
    assert_it_is_made_again(gymnasium.make("rl_envs/GridWorld-v0", layout=tmp_path / "lab"), gymnasium.make)
    monkeypatch.syspath_prepend(ROOT / "examples")
    __import__("own_world")
    assert json.loads(gymnasium.spec("Puck-v0").to_json())["kwargs"] == {"world": "own_world:Puck"}
    assert_it_is_made_again(gymnasium.make("Puck-v0", mass=2), gymnasium.make)


@pytest.mark.parametrize("stored", json.loads((ROOT / "tests/released_specs.json").read_text()), ids=lambda s: s["id"])
def test_a_spec_stored_by_the_first_release_makes_its_env(stored):
    if stored["id"] not in [entry.id for entry in AVAILABLE]:
        pytest.skip("needs PyBullet")
    spec, make = EnvSpec.from_json(stored["spec"]), getattr(gymnasium, stored["make"])
    env = make(spec)
    assert spec.kwargs.items() <= json.loads(env.spec.to_json())["kwargs"].items()
    if stored["first observation"]:  # It is left out where `randomize`, whose draws have changed since, moved it.
        np.testing.assert_allclose(np.ravel(env.reset(seed=1)[0])[:6], stored["first observation"], atol=1e-5)


def test_a_list_of_seeds_seeds_the_batchs_generator():
    draws = []
    for seeds in ([1, 2], [1, 2], [None, 3]):
        env = gymnasium.make_vec("rl_envs/CartPole-v0", 2)
        env.reset(seed=seeds)
        draws.append(env.np_random.random())
    assert draws[0] == draws[1] != draws[2] and env.np_random_seed == 3


def test_cart_pole_has_gymnasiums_threshold():
    assert gymnasium.spec("rl_envs/CartPole-v0").reward_threshold == gymnasium.spec("CartPole-v1").reward_threshold


def test_releases_known_or_likely_to_fail_are_not_allowed():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    allowed = {r.name: r.specifier for r in map(Requirement, declared) if r.marker is None}
    assert "2.5.1" not in allowed["pygame-ce"] and "0.17.5" not in allowed["typer"] and "1.0" not in allowed["numba"]
