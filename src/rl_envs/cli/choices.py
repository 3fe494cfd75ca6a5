"""Turns what the user typed into an id and its options."""

from __future__ import annotations

import ast
import contextlib
import fractions
import os
from typing import Any

import gymnasium

from rl_envs.catalog import CATALOG, Entry, full_id
from rl_envs.engine.options import nearest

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
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            return ast.literal_eval(text)
        with contextlib.suppress(ValueError, ZeroDivisionError):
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
    options = {**options, "render_mode": render_mode}
    try:
        return gymnasium.make(entry.id, **options)
    except TypeError as error:  # Gymnasium appends all the keywords to the message.
        raise ValueError(str(error).partition(" was raised from")[0]) from None
