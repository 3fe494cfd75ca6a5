"""The radio link that carries actions to the drone. It may delay them, and it charges for their change."""

from typing import Any

from rl_envs.authoring import rule
from rl_envs.worlds.drone.flight import Flight
from rl_envs.worlds.drone.parameters import Flying

MOST_AXES = 6


@rule
def is_needed(w: Flying) -> bool:
    return w.action_delay > 0 or w.smoothness_weight > 0


@rule
def slowed(w: Flying, gain: float) -> float:
    """The gain, in 1/s, that an expert can use over the link, where it would use `gain` with no delay."""
    return gain / (1 + 0.8 * gain * w.action_delay)


@rule
def _place(s: Flight, age: int, axis: int) -> int:
    """Where in `s.sent` an axis of the action from `age` steps ago is. A new action takes the oldest one's place."""
    return (MOST_AXES * (s.sent_count - 1 - age) + axis) % len(s.sent)


@rule
def send(s: Flight, w: Flying, action: Any) -> None:
    s.sent_count += 1
    for axis in range(len(action)):
        s.sent[_place(s, 0, axis)] = action[axis]
        if s.sent_count > 1:
            s.reward -= w.smoothness_weight * (action[axis] - s.sent[_place(s, 1, axis)]) ** 2


@rule
def _arriving(s: Flight, w: Flying, axis: int, hover: float) -> float:
    """If the delay is not a whole number of steps, two actions share this step, in proportion to their time."""
    age = int(w.action_delay / w.dt)
    newer = s.sent[_place(s, age, axis)] if age < s.sent_count else hover
    older = s.sent[_place(s, age + 1, axis)] if age + 1 < s.sent_count else hover
    return newer + (w.action_delay / w.dt - age) * (older - newer)


@rule
def received(s: Flight, w: Flying, hover: float) -> tuple[float, float, float, float, float, float]:
    """The action that is in force in this step. Until the first one arrives, every axis is `hover`."""
    a, b, c = _arriving(s, w, 0, hover), _arriving(s, w, 1, hover), _arriving(s, w, 2, hover)
    return a, b, c, _arriving(s, w, 3, hover), _arriving(s, w, 4, hover), _arriving(s, w, 5, hover)
