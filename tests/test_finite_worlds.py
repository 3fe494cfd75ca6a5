"""A student's finite world, written as one function."""

import itertools
import shutil
from pathlib import Path

import gymnasium
import imageio.v3 as imageio
import numpy as np
import pytest
from conftest import NO_DISPLAY, run, run_code
from pytest import approx

import rl_envs
from rl_envs.authoring import COMPASS, FiniteWorld, moved, option
from rl_envs.compiler.errors import RuleError
from rl_envs.engine.env import Env
from rl_envs.finite import listing
from rl_envs.tabular import value_iteration
from rl_envs.testing import check_world

EXAMPLE = Path(__file__).parent.parent / "examples/own_finite_world.py"


class KeyAndDoor(FiniteWorld):
    """The door in the top right corner opens only with the key from the bottom left one."""

    rows: int = option(2, "")

    def starts(self):
        return {(0, 1, False): 0.75, (0, 0, False): 0.25}

    def actions(self):
        return list(COMPASS)

    def outcomes(self, state, action):
        cell = moved(state[:2], action, (self.rows, 3), walls=[(1, 2)])
        has_key = state[2] or cell == (self.rows - 1, 0)
        if cell != state[:2]:
            yield 1.0, (*cell, has_key), -1.0, has_key and cell == (0, 2)

    def place(self, state):
        return state

    def facts(self, state):
        return {"has_key": state[2], "row": state[0]}


rl_envs.register("KeyAndDoor-v0", KeyAndDoor, 30)


@pytest.mark.parametrize("options", [{}, {"observation": ["tuple", "pixels"], "resolution": (20, 30)}])
def test_it_keeps_the_contract(options):
    check_world("KeyAndDoor-v0", **options)


def test_states_are_the_authors_own():
    env = gymnasium.make("KeyAndDoor-v0", rows=3).unwrapped
    names = list(map(env.state_name, range(env.observation_space.n)))
    assert names == sorted(names) and len(names) == 15 and list(map(env.state_number, names)) == list(range(15))
    assert value_iteration(env, 1).values[env.state_number([0, 1, 0])] == -7
    assert env.reset(options={"start": (2, 1, True)})[0] == env.reset(options={"start": 12})[0] == 12
    assert env.observe("tuple") == names[12]
    for start, message in (((0, 2, True), "already over"), ((1, 2, False), r"such as \(0, 0, False\)")):
        with pytest.raises(ValueError, match=message):
            env.reset(options={"start": start})
    starts = gymnasium.make_vec("KeyAndDoor-v0", 20_000, observation="tuple").reset(seed=0)[0]
    assert starts[1].mean() == approx(0.75, abs=0.01)


def test_the_mask_lists_the_actions_that_a_state_has():
    env = gymnasium.make("rl_envs/Gambler-v0")
    _, info = env.reset(seed=0, options={"start": 97})
    assert info["action_mask"].tolist() == [1] * 3 + [0] * 47
    assert {env.action_space.sample(info["action_mask"]) for _ in range(99)} == {0, 1, 2}
    assert env.unwrapped.P[97][40] == env.unwrapped.P[97][2]  # Too high a stake is the highest.
    assert "action_mask" not in gymnasium.make("rl_envs/DynaMaze-v0").reset()[1]


def test_info_follows_options_that_change():
    class Worth(KeyAndDoor):
        worth: float = option(1.0, "")

        def facts(self, state):
            return {"worth": self.worth}

    env = Env(Worth)
    env.reset(seed=0)
    env.worth = 5
    assert env.step(0)[4]["worth"] == 5
    with pytest.raises(ValueError, match="same in all envs"):
        env.set_options(worth={"uniform": (0, 1)})
    with pytest.raises(ValueError, match="whole number"):
        Env(Worth, rows=2.5)


def test_a_changed_global_is_read_again(monkeypatch):
    class Paid(KeyAndDoor):
        def outcomes(self, state, action):
            return [(1, state, PAY, True)]

    for pay in (1, 2):
        monkeypatch.setitem(globals(), "PAY", pay)
        assert Env(Paid).P[0][0] == [(1, 0, pay, True)]


PAY = 0


def test_an_overlay_shows_the_states_beside_the_present_one():
    env = gymnasium.make("KeyAndDoor-v0", render_mode="rgb_array", width=150, height=100).unwrapped
    env.overlay(values=[env.state_name(k)[2] for k in range(env.observation_space.n)], scale=(0, 1))
    shades = []
    for has_key in (False, True):
        env.reset(options={"start": (0, 0, has_key)})
        shades.append(env.render()[55, 55].sum())
    assert shades[1] > shades[0] + 100


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (
            {"outcomes": lambda w, s, a: [(0.5, s, 0, True)]},
            r"outcomes\(\(0, 0, False\), 'up'\) has .* sum to 0.5",
        ),
        ({"outcomes": lambda w, s, a: [(0, s, 0, True)]}, "sum to 0"),
        ({"outcomes": lambda w, s, a: [(1, s, np.nan, True)]}, "not finite"),
        ({"outcomes": lambda w, s, a: (1, s, 0, True)}, "a list of outcomes"),
        ({"outcomes": lambda w, s, a: [(1, s, 0)]}, "each is .probability, next_state"),
        ({"outcomes": lambda w, s, a: [(s, 1, 0, True)]}, "each is .probability, next_state"),
        ({"outcomes": lambda w, s, a: [(1, list(s), 0, True)]}, "a state is a number, a name or a tuple"),
        ({"outcomes": lambda w, s, a: None}, "returns nothing"),
        ({"outcomes": lambda w, s, a: [(1, s, 0, True)] * (a == "up")}, "'right' has no outcome in any state"),
        ({"outcomes": lambda w, s, a: [(1, s, {"up": 1}[a], True)]}, r"'right'\): KeyError: 'right'"),
        ({"outcomes": lambda w, s, a: [(1, (s[0] + 1, 0, 0), 0, False)]}, "grow for ever"),
        ({"outcomes": lambda w, s, a: itertools.repeat((0.1, s, 0, False))}, "outcomes in all"),
        ({"starts": lambda w: [(0, 0, False)]}, "not a list"),
        ({"starts": lambda w: {(0, 0, False): 0.5}}, "sum to 0.5"),
        ({"states": lambda w: [(0, 0, False), (0, 1, False)]}, r"\(0, 2, False\) is not one of the states"),
        ({"states": lambda w: [(0, 0, False)] * 2}, "twice"),
        ({"place": lambda w, s: s[:2]}, "have one place"),
        ({"place": lambda w, s: s[0]}, r"must give \(row, column\)"),
        ({"facts": lambda w, s: {"name": "text"}}, "numbers or flags"),
        ({"actions": lambda w: "up"}, "tuple of names"),
        ({"actions": lambda w: []}, "tuple of names"),
    ],
)
def test_a_mistake_is_named_in_the_students_file(methods, message, monkeypatch):
    monkeypatch.setattr(listing, "MOST_STATES", 500)
    monkeypatch.setattr(listing, "MOST_OUTCOMES", 5000)
    with pytest.raises(RuleError, match=message) as error:
        Env(type("Faulty", (KeyAndDoor,), methods))
    assert "test_finite_worlds.py" in str(error.value) and str(error.value).count("\n") <= 2


@pytest.mark.slow
def test_a_file_of_ones_own_works_with_demo_solve_and_play(tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "robot.py")
    printed = run("-m", "rl_envs", "solve", "robot:Recycler-v0", "--gamma", "0.9", "--sweeps", cwd=tmp_path).stdout
    # V(high) = 2 + γ [α V(high) + (1 − α) V(low)], and V(low) = γ V(high).
    assert f"(state high) is worth {2 / (1 - 0.9 * 0.8 - 0.81 * 0.2):.6g}" in printed and "recharge" in printed
    assert "expert return" in run("-m", "rl_envs", "demo", "robot:Recycler-v0", env=NO_DISPLAY, cwd=tmp_path).stdout
    for name in ("Recycler-v0", "Recycler-v0-sweeps"):
        assert len({frame.tobytes() for frame in imageio.imiter(tmp_path / f"out/{name}.gif")}) > 5
    code = """
        import sys, rl_envs.drawing, pygame
        keys = ["2", "2", "escape"]
        pygame.event.get = lambda: [pygame.event.Event(pygame.KEYDOWN, key=pygame.key.key_code(keys.pop(0)))]
        sys.argv += ["play", "robot:Recycler-v0", "--set", "max_episode_steps=2"]
        import rl_envs.__main__
    """
    assert run_code(code, env={"SDL_VIDEODRIVER": "dummy"}, cwd=tmp_path).stdout == "return 1.00 in 2 steps\n"
