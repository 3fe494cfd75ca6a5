"""A world's keys in the form that `gymnasium.utils.play` takes."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pygame

_MOST_KEYS_AT_ONCE = 3


def key_combinations(keys: Mapping[str, Any], continuous: bool) -> dict[tuple[int, ...], Any]:
    """Keys that are held together add up to one continuous action."""
    actions = {getattr(pygame, f"K_{name if len(name) == 1 else name.upper()}"): keys[name] for name in keys}
    if not continuous:
        return {(code,): action for code, action in actions.items()}
    return {
        held: np.sum([actions[code] for code in held], axis=0).clip(-1, 1).astype(np.float32)
        for count in range(1, _MOST_KEYS_AT_ONCE + 1)
        for held in itertools.combinations(actions, count)
    }
