"""Turns what the user typed into an id and its options."""

from __future__ import annotations

import ast
import contextlib
import fractions
import os
import pkgutil
from typing import Any

import gymnasium

from rl_envs.catalog import CATALOG, Entry, full_id
from rl_envs.engine.options import COUNT, nearest, refuse_unknown_keys

_WORDS = {"true": True, "false": False, "none": None}


def find(name: str) -> Entry:
    for entry in CATALOG:
        if entry.id == full_id(name):
            return entry
    guess = nearest(name.rpartition("/")[2], [entry.name for entry in CATALOG])
    raise ValueError(f"unknown id {name!r}; {guess}`rl-envs list` shows them all")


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


def read_settings(settings: list[str] | None) -> dict[str, Any]:
    options = {}
    for setting in settings or ():
        name, equals, text = setting.partition("=")
        if not equals:
            raise ValueError(f"--set takes name=value, got {setting!r}")
        options[name.strip()] = _value(text.strip())
    return options


def make(entry: Entry, options: dict[str, Any], render_mode: str | None = None) -> Any:
    world = pkgutil.resolve_name(gymnasium.spec(entry.id).kwargs["world"])
    refuse_unknown_keys("--set", options, [*world.declared(), "width", "height", "max_episode_steps"])
    if (limit := options.get("max_episode_steps")) not in (None, -1):
        options = options | {"max_episode_steps": COUNT("max_episode_steps", limit)}
    return gymnasium.make(entry.id, render_mode=render_mode, **options)
