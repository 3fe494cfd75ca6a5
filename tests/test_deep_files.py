"""Saved policies, and the commands that train and show them."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import gymnasium
import imageio.v3 as imageio
import numpy as np
import pytest
from conftest import NO_DISPLAY, needs_pybullet, run

import rl_envs
from rl_envs import deep

pytestmark = pytest.mark.libraries
STORED = Path(__file__).parent / "policies"
CART_POLE = STORED / "cart_pole_v1.npz"


# The files in `policies` stand for those that users have kept. Never make them anew; add files for a new format.
@pytest.mark.parametrize(
    ("name", "about", "score"),
    [
        ("cart_pole_v1.npz", ("rl_envs/CartPole-v0", {"force": 8}, "ppo"), 500),
        ("rainbow_v1.npz", ("rl_envs/Cliff-v0", {"shape": [3, 4]}, "dqn"), -7),
    ],
)
def test_a_policy_in_the_first_format_still_plays(name, about, score):
    trained = deep.load(STORED / name)
    assert (trained.id, trained.options, trained.algorithm) == about and trained.settings["seed"] == 0
    assert trained.curve.steps[-1] >= trained.settings["steps"]
    assert rl_envs.evaluate(gymnasium.make(trained.id, **trained.options), trained.policy, 5).mean == score


def test_a_policy_for_every_kind_of_part_in_the_first_format_still_acts_the_same():
    picture = (np.arange(45 * 42 * 3) % 251).astype(np.uint8).reshape(45, 42, 3)
    observation = {"picture": picture, "others": (np.array([1, 2]), np.array([0.5, -1, 2]))}
    np.testing.assert_allclose(
        deep.load(STORED / "every_part_v1.npz").policy(observation), [5.17648, 4.45477], atol=1e-4
    )


@pytest.mark.slow
def test_a_file_holds_the_world_that_was_asked_for_and_not_the_one_practised_on(tmp_path):
    options = {"speed": np.float32(0.25), "vehicle": {"mass": {"uniform": (0.4, 0.5)}}}
    trained = deep.ppo("Quadrotor", options=options, seed=3, steps=2000)
    trained.save(tmp_path / "policy")
    again, observations = deep.load(tmp_path / "policy"), np.random.default_rng(0).normal(size=(5, 22))
    assert (again.id, again.options) == (
        "rl_envs/Quadrotor-v0",
        {"speed": 0.25, "vehicle": {"mass": {"uniform": [0.4, 0.5]}}},
    )
    assert again.settings == trained.settings and (again.policy(observations) == trained.policy(observations)).all()
    np.testing.assert_equal(again.curve, trained.curve)
    assert (pickle.loads(pickle.dumps(trained.policy))(observations) == trained.policy(observations)).all()
    assert [path.name for path in tmp_path.iterdir()] == ["policy"]


def test_a_batchs_own_options_are_kept():
    batch = gymnasium.make_vec("rl_envs/CartPole-v0", 8, autoreset_mode="SameStep", force=5)
    batch.set_options(gravity=3)
    assert deep.a2c(batch, steps=100).options == {"force": 5, "gravity": 3, "max_episode_steps": 500}


def rewritten(**changes):
    """The stored file, with other arrays or other items in its JSON."""
    arrays, file = dict(np.load(CART_POLE)), io.BytesIO()
    about = json.loads(arrays["about"].item())
    arrays["about"] = json.dumps({name: changes.pop(name, value) for name, value in about.items()}).encode()
    np.savez(file, **arrays | changes)
    return file.getvalue()


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def another_zip():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("data", "{}")
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        *(lambda whole, share=share: whole[: int(share * len(whole))] for share in (0, 0.001, 0.5, 0.999)),
        lambda whole: whole[:9000] + bytes(64) + whole[9064:],
        lambda _: pickle.dumps(Trap()),
        lambda _: another_zip(),
        lambda _: rewritten(about=np.array(Trap(), object)),
        lambda _: rewritten(design={"width": 10**9}),
        lambda _: rewritten(network="os.system"),
        lambda _: rewritten(format="another"),
        lambda _: rewritten(options=[1]),
    ],
)
def test_a_broken_or_foreign_file_is_refused_and_runs_nothing(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bad.npz").write_bytes(data(CART_POLE.read_bytes()))
    with pytest.raises(ValueError, match=r"bad\.npz is cut short, damaged, or not a policy"):
        deep.load("bad.npz")
    assert not Path("sprung").exists()


def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path):
    def contents(path):
        trained = deep.load(path)
        return [value.tolist() for value in trained.policy.network.state_dict().values()], trained.settings

    whole, expected, refused = CART_POLE.read_bytes(), contents(CART_POLE), 0
    for place in range(0, len(whole), 61):
        (tmp_path / "bad").write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert contents(tmp_path / "bad") == expected
        except ValueError:
            refused += 1
    assert refused > 0.8 * len(whole) / 61


def test_a_later_format_is_named(tmp_path):
    (tmp_path / "new.npz").write_bytes(rewritten(version=2))
    with pytest.raises(ValueError, match="format version 2, and this rl-envs reads 1"):
        deep.load(tmp_path / "new.npz")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def run_out_of_room(path, **_):
        path.write_bytes(b"PK")
        raise OSError("no space")

    (path := tmp_path / "kept.npz").write_bytes(CART_POLE.read_bytes())
    monkeypatch.setattr(np, "savez", run_out_of_room)
    with pytest.raises(OSError, match="no space"):
        deep.load(path).save(path)
    assert path.read_bytes() == CART_POLE.read_bytes() and list(tmp_path.iterdir()) == [path]


def test_a_policy_refuses_other_spaces():
    policy = deep.load(CART_POLE).policy
    for env in (gymnasium.make("rl_envs/CartPole-v0", continuous=True), gymnasium.make_vec("rl_envs/Cliff-v0", 4)):
        with pytest.raises(ValueError, match=r"this policy is for observations of 4 float32 .* the env has"):
            rl_envs.evaluate(env, policy)
    for observation in (np.zeros(6), np.zeros((2, 6)), np.zeros((2, 2, 4)), 3, {"a": 1}):
        with pytest.raises(ValueError, match="this policy is for"):
            policy(observation)
    with pytest.raises(ValueError, match=r"among 48.* it cannot take 48"):
        deep.Policy.untrained(gymnasium.make("rl_envs/Cliff-v0"))(48)


@pytest.mark.slow
def test_train_saves_its_results_and_demo_shows_them(tmp_path, display):
    def rl_envs(*words, env=NO_DISPLAY):
        return run("-m", "rl_envs", *words, env=env, cwd=tmp_path).stdout

    assert "return -5.00 ± 0.00" in rl_envs("train", "Cliff", "--set", "shape=3,4", "--set", "width=200")
    folder = tmp_path / "out/Cliff-v0-1"
    assert imageio.imread(folder / "policy.gif", index=None).shape[::2] == (6, 200)
    assert imageio.imread(folder / "curve.png").std() > 5
    curve = np.genfromtxt(folder / "curve.csv", delimiter=",", names=True)
    assert curve["steps"][-1] == deep.load(folder / "policy.npz").curve.steps[-1]
    assert rl_envs("demo", "Cliff-v0", "--policy", folder / "policy.npz", env=display).count("-5.00") == 2


@needs_pybullet
def test_a_drone_is_trained_on_its_twin_and_an_earlier_run_is_kept(command, tmp_path):
    words = "train", "Quadrotor-v0", "--algo", "a2c", "--with", "steps=3000", "--set", "width=64"
    assert "On Quadrotor-v0: return" in command(*words)
    first = (tmp_path / "out/Quadrotor-v0-1/policy.npz").read_bytes()
    assert "Quadrotor-v0-2" in command(*words, "--start", "out/Quadrotor-v0-1/policy.npz")
    assert (tmp_path / "out/Quadrotor-v0-1/policy.npz").read_bytes() == first


def test_demo_takes_the_world_from_the_file_but_never_a_module(command, tmp_path):
    assert "500.00" in command("demo", "--policy", str(CART_POLE), "--out", ".", "--set", "width=32")
    (tmp_path / "odd.npz").write_bytes(rewritten(id="this:Zen-v0"))
    assert "is not one of ours" in command("demo", "--policy", "odd.npz", status=2)
    (tmp_path / "odd.npz").write_bytes(rewritten(options={"world": "this:Zen"}))
    assert "no key 'world'" in command("demo", "--policy", "odd.npz", status=2)


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("train Cliff --algo sac", "choose from 'ppo', 'a2c', 'dqn'"),
        ("train Cliff --with step=3", "did you mean 'steps'"),
        ("train Cliff --with steps", "--with takes name=value"),
        ("train Cliff --with gamma=two", "gamma must be a number"),
        ("train Cliff --set slip=2", "slip must be"),
        ("train QuadrotorFast --algo dqn", "needs discrete actions"),
        (f"train Cliff --out {CART_POLE}/new", "cannot save in"),
        ("train Cliff --start nothing.npz", "nothing.npz"),
        (f"demo Cliff --policy {CART_POLE}", "this policy is for"),
        (f"demo Cliff --policy {__file__}", "not a policy"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(words, hint, command, tmp_path):
    printed = command(*words.split(), status=2)
    assert hint in printed and printed.count("\n") == 1 and not list(tmp_path.iterdir())
