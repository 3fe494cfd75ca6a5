"""A student's world: each mistake gets a short error at its line, and each thing that should work does."""

import itertools
import textwrap
import traceback
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import NO_DISPLAY, run

import rl_envs.tabular
from rl_envs.authoring import Vec3
from rl_envs.testing import check_world
from rl_envs.testing.tools import assert_same, random_actions

CAR = """
import math
import random
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

import rl_envs
from rl_envs.authoring import *

# globals


class State(Episode):
    position: float
    velocity: float
    # fields


@rule
def reset(s, w, start):
    s.position = uniform(s, 10.0, 20.0)
    # reset


@rule
def drive(s, w, action):
    s.velocity = 0.5 * s.velocity + (action - 0.5) / w.mass
    s.position += 0.01 * s.velocity
    s.terminated = s.steps >= 20
    # act


@rule
def observe(s, w):
    return s.position, s.velocity


class Car(World):
    mass: float = option(1.0, "kg", POSITIVE)
    # options

    def rules(self):
        return Rules(State, reset, drive, observe)

    def columns(self):
        return [Column("position", "m", 0, 30), Column("velocity", "m/s", -2, 2)]

    def actions(self):
        return ("brake", "push")

    # methods


rl_envs.register("Car-v0", Car, max_episode_steps=50)
"""
RETURNS, OBSERVE = "    return s.position, s.velocity", "def observe(s, w):\n    return s.position, s.velocity"
_numbers = itertools.count()


def written(folder, module="mycar", replace=None, **additions):
    """Saves the car's file, with code added at its comments."""
    source = CAR.replace("Car-v0", "Car-v0" if module == "mycar" else f"{module}-v0")
    for mark, code in additions.items():
        indent = "" if mark == "globals" else "    "
        source = source.replace(f"{indent}# {mark}", textwrap.indent(textwrap.dedent(code).strip("\n"), indent))
    for old, new in (replace or {}).items():
        assert old in source
        source = source.replace(old, new)
    (folder / f"{module}.py").write_text(source)
    return source


@pytest.fixture
def car(tmp_path, monkeypatch):
    """Writes and imports a car, and returns its id."""
    monkeypatch.syspath_prepend(tmp_path)

    def load(**changes):
        load.module = f"car{next(_numbers)}"
        load.source = written(tmp_path, load.module, **changes)
        __import__(load.module)
        return f"{load.module}-v0"

    return load


def space(text):
    return f"def observation_space(self):\n    return {text}"


TABLE = "@derived\ndef slopes(self) -> Floats:\n    return np.zeros(3)"
CELLS = {"fields": "cells: Floats", "methods": "def array_sizes(self):\n    return {'cells': 3}"}
DISCRETE = {"methods": space("spaces.Discrete(21)"), "replace": {RETURNS: "    return s.steps"}}

# The changes, with "# !" on the line that is to be named, and words of the cause.
MISTAKES = {
    "a misspelt field": ({"act": "s.velocty = 1.0  # !"}, "did you mean 'velocity'"),
    "a misspelt option": ({"act": "s.reward = w.mas  # !"}, "did you mean 'mass'"),
    "a mistake in a helper": (
        {"globals": "@rule\ndef cost(s):\n    return s.speed  # !", "act": "s.reward = cost(s)"},
        "no field 'speed'",
    ),
    "np.array": ({"act": "s.reward = np.array([1.0, 2.0]).sum()  # !"}, "cannot make an array"),
    "scalar np.clip": ({"act": "s.reward = np.clip(s.velocity, -1, 1)  # !"}, "use clip"),
    "a global list": ({"globals": "PAY = [1.0, 2.0]", "act": "s.reward = PAY[action]  # !"}, "make it a tuple"),
    "a text option": (
        {"options": "mode: str = option('a', '', OneOf(('a', 'b')))", "act": "s.reward = w.mode == 'a'  # !"},
        "for text",
    ),
    "an observation too many": ({"replace": {RETURNS: RETURNS + ", 1.0  # !"}}, "returns 3 numbers"),
    "an index past an array": (CELLS | {"act": "s.cells[s.steps * 10**6] = 1  # !"}, "out of bounds"),
    "an index past a table": ({"methods": TABLE, "act": "s.reward = w.slopes[s.steps]  # !"}, "out of bounds"),
    "an endless while": ({"act": "while s.position > 0:  # !\n    s.velocity += 1"}, "endless"),
    "act returns its reward": ({"act": "return 1.0  # !"}, "set s.reward"),
    "a change to w": ({"act": "w.mass += 1  # !"}, "cannot change w"),
    "a change to a table": ({"methods": TABLE, "act": "w.slopes[0] = 1  # !"}, "cannot change w"),
    "np.random": ({"act": "s.reward = np.random.rand()  # !"}, "ignore the seed"),
    "random": ({"act": "s.reward = random.random()  # !"}, "ignore the seed"),
    "a fraction in an int": (
        {"replace": {"velocity: float": "velocity: int", "/ w.mass": "/ w.mass  # !"}},
        "declare it as a float",
    ),
    "a tuple of the wrong length": ({"fields": "place: Vec3", "act": "s.place = 1.0, 2.0  # !"}, "declared as Vec3"),
    "a plain tuple as a field": ({"fields": "place: tuple[float, tuple[int, int]]  # !"}, "NamedTuple"),
    "an option named width": ({"options": "width: float = option(2.0, 'm')  # !"}, "another name"),
    "an option with no type": ({"options": "drag = option(2.0, '')  # !"}, "needs a type"),
    "a string of actions": ({"replace": {'("brake", "push")': '("force")  # !'}}, '("force",)'),
    "derived with no annotation": ({"methods": "@derived\ndef weight(self):  # !\n    return 1.0"}, "what it returns"),
    "columns in the wrong order": ({"replace": {RETURNS: "    return s.velocity, s.position  # !"}}, "order"),
    "out of bounds in out": (
        {"replace": {OBSERVE: "def observe(s, w, out):  # !\n    out[0], out[1] = s.position, 99"}},
        "'velocity' is outside its bounds",
    ),
    "past the end of out": (
        {"replace": {OBSERVE: "def observe(s, w, out):\n    out[2] = 1  # !"}},
        "out of bounds",
    ),
    "out is left unfilled": (
        {"replace": {OBSERVE: "def observe(s, w, out):  # !\n    out[0] = s.position"}},
        "never written",
    ),
    "observe changes the state": (
        {"replace": {OBSERVE: "def observe(s, w):  # !\n    s.position += 0.001\n" + RETURNS}},
        "must not change the state",
    ),
    "NaN in the state": (
        {
            "fields": "fuel: float",
            "act": "s.fuel = math.sqrt(-1.0 - s.steps)",
            "replace": {"action):": "action):  # !"},
        },
        "s.fuel is nan",
    ),
    "outside a Discrete": (DISCRETE | {"replace": {RETURNS: "    return 2 * s.steps  # !"}}, "outside its Discrete"),
    "a Dict with one rule": (
        {"methods": space("spaces.Dict(a=spaces.Discrete(2))").replace("(self):", "(self):  # !")},
        "a rule for each",
    ),
    "a Text space": ({"methods": space("spaces.Text(5)").replace("(self):", "(self):  # !")}, "It cannot be Text"),
}


def assert_is_short_and_names(printed, file, source, cause):
    lines, marked = printed.splitlines(), [k for k, line in enumerate(source.splitlines(), 1) if "# !" in line]
    end = "\n".join(lines[-4:])
    assert len(lines) <= 30 and f'{file}", line {marked[0]},' in end and cause in end, printed


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_at_its_line(car, mistake):
    changes, cause = MISTAKES[mistake]
    with pytest.raises(Exception) as caught:
        check_world(car(**changes))
    printed = "".join(traceback.format_exception(caught.value))
    assert_is_short_and_names(printed, f"{car.module}.py", car.source, cause)


@pytest.mark.parametrize("mistake", ["a misspelt field", "an index past a table", "a change to w"])
@pytest.mark.parametrize("maker", ["make('Car-v0')", "make_vec('Car-v0', 500, num_threads=2)"])
@pytest.mark.slow
def test_a_script_ends_with_the_mistake(tmp_path, mistake, maker):
    changes, cause = MISTAKES[mistake]
    source = written(tmp_path, **changes)
    play = f"import gymnasium\nenv = gymnasium.{maker}\nenv.reset()\nwhile True: env.step(env.action_space.sample())"
    (tmp_path / "mycar.py").write_text(source + play)
    assert_is_short_and_names(run("mycar.py", cwd=tmp_path, status=1).stderr, "mycar.py", source, cause)


def test_a_plain_helper_defaults_and_nested_tuples_work(car):
    classes = """
        class Gear(NamedTuple):
            number: int
            ratio: float

        class Box(NamedTuple):
            gear: Gear
            shaft: Vec3

        def twice(x):
            return 2 * x
    """
    act = "s.lives -= 1\ns.box = Box(Gear(2**60 + 1, twice(0.25)), Vec3(1, 2, 3) * 2)"
    id = car(globals=classes, fields="lives: int = 3\nbox: Box", act=act)
    check_world(id)
    env = gymnasium.make(id).unwrapped
    for _ in range(2):
        env.reset()
        env.step(0)
        assert env.state.lives == 2 and env.state.box == ((2**60 + 1, 0.5), (2, 4, 6))
    assert Vec3(1, 2, 3) * 2 == np.float64(2) * Vec3(1, 2, 3) == (2, 4, 6)


def test_a_step_that_sets_no_reward_pays_nothing(car):
    env = gymnasium.make(car(act="if s.steps % 2:\n    s.reward = 3.0")).unwrapped
    env.reset()
    assert [env.step(0)[1] for _ in range(4)] == [3, 0, 3, 0] and env.state.total_reward == 6


def test_an_int_option_refuses_a_fraction(car):
    with pytest.raises(ValueError, match=r"n must be a whole number.*2\.7"):
        gymnasium.make(car(options="n: int = option(3, 'wheels')"), n=2.7)


SEEN = """
    @rule
    def paint(s, w, out):
        out[:] = 0
        out[0, s.steps % 4, 2] = 255

    @rule
    def gear(s, w):
        return s.steps % 3
"""
PICTURE = "spaces.Box(0, 255, (2, 4, 3), np.uint8)"
COLUMNS = '[Column("position", "m", 0, 30), Column("velocity", "m/s", -2, 2)]'
SPACES = {
    "image": ({"drive, observe)": "drive, paint)"}, PICTURE, lambda seen: seen[0, 1, 2] == 255),
    "uint8": ({}, "spaces.Box(0, 255, (2,), np.uint8)", lambda seen: 10 <= seen[0] <= 20),
    "float64": ({}, "spaces.Box(-30, 30, (2,), np.float64)", lambda seen: seen[1] == 0.5),
    "tuple": (
        {RETURNS: "    return s.steps, s.velocity > 0"},
        "spaces.Tuple((spaces.Discrete(22), spaces.Discrete(2)))",
        lambda seen: seen == (1, 1),
    ),
    "dict": (
        {
            "drive, observe)": "drive, {'car': observe, 'more': (paint, gear)})",
            COLUMNS: f"{{'car': {COLUMNS}, 'more': ({PICTURE}, spaces.Discrete(3))}}",
        },
        None,
        lambda seen: seen["car"][1] == 0.5 and seen["more"][0].sum() == 255 and seen["more"][1] == 1,
    ),
}


@pytest.mark.parametrize("kind", SPACES)
def test_any_space_keeps_the_contract(car, kind):
    replace, own_space, is_right = SPACES[kind]
    if kind == "uint8":
        replace = {RETURNS: "    return s.position, 100 + s.velocity"}
    id = car(globals=SEEN, replace=replace, **({"methods": space(own_space)} if own_space else {}))
    check_world(id)
    env = gymnasium.make(id)
    env.reset()
    assert is_right(seen := env.step(1)[0]) and seen in env.observation_space


@pytest.mark.libraries
def test_a_dict_through_stable_baselines(car):
    from stable_baselines3.common.env_util import make_vec_env as make_dummy

    from rl_envs.sb3 import make_vec_env

    replace = {"drive, observe)": "drive, {'a': observe, 'b': paint})", COLUMNS: f"{{'a': {COLUMNS}, 'b': {PICTURE}}}"}
    id = car(globals=SEEN, replace=replace)
    results = []
    for env in (make_vec_env(id, 3, seed=1), make_dummy(lambda: gymnasium.make(id), 3, seed=1)):
        steps = [env.reset(), *(env.step(np.array([0, 1, 1])) for _ in range(20))][1:]
        results.append([*(dict(step[0]) for step in steps), [info["terminal_observation"] for info in steps[-1][3]]])
    assert_same(*results, "observations")


def test_many_entities(car):
    id = car(
        globals="class Other:\n    place: Vec3\n    laps: int = 1\n    is_ahead: bool",
        fields="others: Many[Other]",
        options="traffic: int = option(4, 'other cars')",
        methods="def array_sizes(self):\n    return {'others': self.traffic}",
        reset="for k, other in enumerate(s.others):\n    other.place = Vec3(10.0 * k, uniform(s, 0.0, 1.0), 0.0)",
        act="for other in s.others:\n    other.is_ahead = other.place.x > s.position\ns.others[0].laps += 1",
    )
    check_world(id)
    envs = gymnasium.make_vec(id, 70, traffic=3)
    for _ in range(2):
        envs.reset(seed=0)
        envs.step(np.zeros(70, int))
    others = envs.state.others
    assert others.place.shape == (70, 3, 3) and len(np.unique(others.place[..., 1])) == 210
    assert others.laps.tolist() == [[2, 1, 1]] * 70 and others.is_ahead.tolist() == [[False, False, True]] * 70
    assert envs.state[69].others[2].place == tuple(others.place[69, 2])


def test_a_model_may_be_a_table_and_a_missing_one_is_explained(car):
    model = (
        "def model(self):\n    return {s: {a: [(1.0, min(s + 1, 20), a, s >= 19)] for a in (0, 1)} for s in range(21)}"
    )
    env = gymnasium.make(car(**DISCRETE | {"methods": f"{DISCRETE['methods']}\n{model}"}, act="s.reward = action"))
    check_world(env.spec.id)
    assert rl_envs.tabular.value_iteration(env, gamma=1).values[0] == 20
    check_world(id := car(**DISCRETE))
    with pytest.raises(AttributeError, match=rf"(?s)give it a method model.*{car.module}\.py"):
        rl_envs.tabular.value_iteration(gymnasium.make(id))


def test_outside_physics_is_reset_saved_and_given_each_envs_options(car):
    physics = """
        class Track(Physics):
            acts_on_reset = True

            def __init__(self):
                self.wear = np.zeros(1000)

            def reset(self, s, w, index):
                self.wear[index], s.position = 0, 5.0

            def advance(self, s, w, index, update_forces):
                self.wear[index] += w.mass
                s.position = 5 + self.wear[index] / 10

            def save(self):
                return self.wear.tobytes()

            def restore(self, saved):
                self.wear[:] = np.frombuffer(saved)
    """
    check_world(id := car(globals=physics, methods="def physics(self):\n    return Track()"))
    envs = gymnasium.make_vec(id, 2, mass={"each": [1, 2]})
    first, second = random_actions(envs, 2)
    assert envs.reset()[0][:, 0].tolist() == [5, 5]
    envs.step(first)
    envs.mass = 3
    assert envs.step(second)[0][:, 0] == pytest.approx([5.4, 5.5])


def test_the_command_line_finds_a_world_by_its_module(tmp_path):
    written(tmp_path, methods="def expert(self):\n    return lambda seen: np.ones(len(seen), int)")
    assert "mass" in run("-m", "rl_envs", "list", "mycar:Car-v0", cwd=tmp_path).stdout
    assert "return" in run("-m", "rl_envs", "demo", "mycar:Car-v0", cwd=tmp_path, env=NO_DISPLAY).stdout


def test_the_built_in_worlds_use_only_what_a_students_can():
    allowed = ("authoring", "worlds", "drawing", "tabular", "bullet")
    root = Path(rl_envs.__file__).parent
    for path in root.rglob("*.py"):
        imports = [line.split() for line in path.read_text("utf-8").splitlines()]
        modules = [words[1].split(".") for words in imports if words[:1] in (["from"], ["import"]) and len(words) > 1]
        folder = path.relative_to(root).parts[0]
        assert folder != "worlds" or all(m[1] in allowed for m in modules if m[0] == "rl_envs" and m[1:]), path
        assert folder == "compiler" or not any(m[0] in ("numba", "llvmlite") for m in modules), path
