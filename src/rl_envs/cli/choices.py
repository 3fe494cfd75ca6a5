"""Turns what the user typed into an id and its options."""

import ast
import contextlib
import fractions
import importlib.util
import os
import sys
from typing import Any, NamedTuple

import gymnasium

from rl_envs.catalog import CATALOG, Entry, full_id, world_class
from rl_envs.compiler.errors import nearest

_WORDS = {"true": True, "false": False, "none": None}


class OwnEntry(NamedTuple):
    """A world that the user has registered."""

    id: str
    name: str
    needs_pybullet: bool = False


Choice = Entry | OwnEntry


def find(name: str) -> Choice:
    """One of our ids, or "module:Id" for a world that the user's module registers."""
    for entry in CATALOG:
        if entry.id == full_id(name):
            return entry
    module, _, id = name.rpartition(":")
    if module in ("", "rl_envs"):
        guess = nearest(name.rpartition("/")[2], [entry.name for entry in CATALOG])
        raise ValueError(f"unknown id {name!r}; {guess}`rl-envs list` shows them all, and yours is named module:Id")
    sys.path.insert(0, os.getcwd())  # As `python -m` does.
    if importlib.util.find_spec(module.partition(".")[0]) is None:
        raise ValueError(f"there is no module {module!r} here; give the name of your file without .py")
    importlib.import_module(module)
    if "world" not in gymnasium.spec(id).kwargs:
        raise ValueError(f"{id} was not registered by rl_envs.register")
    return OwnEntry(id, id.rpartition("/")[2])


def _value(text: str) -> Any:
    """A Python literal, a fraction such as 2/3, or else the text itself."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if not os.path.isfile(text):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return ast.literal_eval(text)
        with contextlib.suppress(ValueError, ArithmeticError):
            return float(fractions.Fraction(text))
    return text


def read_settings(settings: list[str] | None, flag: str = "--set") -> dict[str, Any]:
    options = {}
    for setting in settings or ():
        name, equals, text = setting.partition("=")
        if not equals:
            raise ValueError(f"{flag} takes name=value, got {setting!r}")
        options[name.strip()] = _value(text.strip())
    return options


def make(entry: Choice, options: dict[str, Any], render_mode: str | None = None) -> Any:
    from rl_envs.spec.checks import COUNT, refuse_unknown_keys  # It imports Numba, which `list` does not need.

    world = world_class(gymnasium.spec(entry.id).kwargs["world"])
    refuse_unknown_keys("--set", options, [*world.declared(), "width", "height", "max_episode_steps"])
    if (limit := options.get("max_episode_steps")) not in (None, -1):
        options = options | {"max_episode_steps": COUNT("max_episode_steps", limit)}
    return gymnasium.make(entry.id, render_mode=render_mode, **options)
