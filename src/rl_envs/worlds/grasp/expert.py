"""Goes for the nearest object, turns the fingers across its narrow side, sinks, closes and lifts."""

from typing import Any

import numpy as np

from rl_envs.authoring import Quaternion, axes_of
from rl_envs.worlds.grasp.rules import EACH_THING, FELT, LOWEST, NUDGE, STRIDE, TURN


def _errors(observations: Any) -> tuple[Any, Any]:
    """From the finger tips to where they should close, and the turn that is needed."""
    tips, yaw, things = (
        observations[:, :3],
        observations[:, 3],
        observations[:, FELT:].reshape(len(observations), -1, EACH_THING),
    )
    nearest = np.linalg.norm(things[:, :, :2] - tips[:, None, :2], axis=2).argmin(axis=1)
    thing = things[np.arange(len(things)), nearest]
    # An object may have been tipped over, so its longest way is found from its three axes as they lie.
    sides = np.array(axes_of(Quaternion(*thing[:, 3:7].T)))[:, :2] * thing[:, 7:10].T[:, None]
    doubled = ((sides[:, 0] + 1j * sides[:, 1]) ** 2).sum(axis=0)  # Squaring makes opposite ways alike.
    is_round = np.abs(doubled) < 3e-4
    wanted_yaw = np.where(is_round, yaw, np.angle(doubled) / 2)
    grasp = np.column_stack([thing[:, :2], (thing[:, 2] - 0.005).clip(LOWEST)])
    return grasp - tips, wanted_yaw - yaw


def grasp_freely(observations: Any) -> Any:
    (error, turn), opening, is_held = _errors(observations), observations[:, 4], observations[:, 5] > 0
    # It sinks through a funnel: the farther it is off, the higher it stays.
    miss = np.linalg.norm(error[:, :2], axis=1) + 0.03 * np.abs(turn)
    is_there = (miss < 0.016) & (error[:, 2] > -0.014)
    error[:, 2] += (3 * (miss - 0.012)).clip(0, 0.07)
    error[~is_there & (opening < 0.06), 2] = 0.01  # It opens before it sinks again.
    is_empty = opening < 0.01
    actions = np.column_stack([0.8 * error / STRIDE, 0.8 * turn / TURN, np.where(is_there & ~is_empty, 1, -1)])
    actions[is_held] = 0, 0, 1, 0, 1
    return actions.clip(-1, 1).astype(np.float32)


def grasp_by_nudges(observations: Any) -> Any:
    """It takes the nudge that removes the most error."""
    error, turn = _errors(observations)
    x, y, turn = error[:, 0], error[:, 1], turn * NUDGE / TURN
    worth = np.column_stack([0 * x + NUDGE / 2, x, -x, y, -y, turn.clip(max=0.02), (-turn).clip(max=0.02)])
    return worth.argmax(axis=1)
