"""Reads a user's MDP into a `Model`, and refuses one that is not an MDP."""

import itertools
import numbers
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rl_envs.compiler.layout import Flags, FloatRows, IntRows, Ints
from rl_envs.spec.model import Model


class BadEntry(ValueError):
    def __init__(self, problem: str, entry: str) -> None:
        super().__init__(problem, entry)
        self.problem = problem

    def __str__(self) -> str:
        return ": ".join(self.args)


def read_table(table: Any, first_state: int = 0, first_action: int = 0) -> Model:
    """From `P[s][a]` in Gymnasium's toy-text form, or from pymdptoolbox's pair of arrays `(P, R)`."""
    if isinstance(table, Model):
        return read_table(table.table(only_offered=True))
    if _is_pair_of_arrays(table):
        return _from_arrays(*table)
    by_state = _numbered(table, "P", "state", first_state)
    if missing := [s for s in range(len(by_state) or 1) if s not in by_state]:
        raise ValueError(f"P has no state {missing[0] + first_state}; number states from {first_state} with no gaps")
    rows = [_numbered(by_state[s], f"P[{s + first_state}]", "action", first_action) for s in range(len(by_state))]
    used = set().union(*rows)
    if missing := [a for a in range(len(used) or 1) if a not in used]:
        raise ValueError(f"no state of P has action {missing[0] + first_action}; number actions with no gaps")

    def label(state: int, action: int) -> str:
        return f"P[{state + first_state}][{action + first_action}]"

    # A state with no action ends the episode, whatever is done there.
    rows = [row or {a: [(1.0, s + first_state, 0.0, True)] for a in used} for s, row in enumerate(rows)]
    offered = np.array([[a in row for a in range(len(used))] for row in rows])
    entries = [row[a] for row, taken in zip(rows, stand_ins(offered).tolist(), strict=True) for a in taken]
    try:
        outcomes = _outcomes(itertools.chain.from_iterable(entries))
    except TypeError, ValueError:
        pair = next(k for k, entry in enumerate(entries) if offered.flat[k] and not _is_readable(entry))
        raise ValueError(
            f"{label(*divmod(pair, len(used)))} must be a list of "
            f"(probability, next_state, reward, terminated): {reprlib.repr(entries[pair])}"
        ) from None
    pairs = np.repeat(np.arange(len(entries)), [len(entry) for entry in entries])
    return checked_model(offered, pairs, outcomes, label, first_state)


def stand_ins(offered: Flags) -> IntRows:
    """What each action does in each state. One that the state lacks does what the nearest by number does."""
    numbers, far = np.arange(offered.shape[1]), 2 * offered.shape[1]
    if offered.all():
        return np.broadcast_to(numbers, offered.shape)
    below = np.maximum.accumulate(np.where(offered, numbers, -far), axis=1)
    above = np.minimum.accumulate(np.where(offered, numbers, far)[:, ::-1], axis=1)[:, ::-1]
    return np.where(numbers - below <= above - numbers, below, above)


def whole_number_key(key: Any) -> Any:
    """JSON turns a dict's whole-number keys into text."""
    return int(key) if isinstance(key, str) and key.removeprefix("-").isdecimal() else key


def _numbered(items: Any, name: str, noun: str, first: int) -> dict[int, Any]:
    """The items of a list or a dict, by their numbers from 0."""
    if isinstance(items, list | tuple) or (isinstance(items, np.ndarray) and items.ndim):
        return dict(enumerate(items))
    if not isinstance(items, Mapping):
        raise ValueError(f"{name} must be a dict or a list of {noun}s, got {reprlib.repr(items)}")
    numbered = {}
    for key, item in items.items():
        number = whole_number_key(key)
        if not isinstance(number, int | numbers.Real) or number % 1 or number - first in numbered:
            raise ValueError(f"{name} has the key {key!r}; each {noun} must have a whole number of its own")
        numbered[int(float(number)) - first] = item
    return numbered


def _outcomes(outcomes: Any) -> FloatRows:
    rows = list(outcomes)
    return np.array(rows, np.float64).reshape(len(rows), 4)


def _is_readable(entry: Any) -> bool:
    try:
        _outcomes(entry)
    except TypeError, ValueError:
        return False
    return True


def _is_pair_of_arrays(table: Any) -> bool:
    """A table of two states is a pair too. But it is made of outcomes, which are not rows of chances."""
    if not isinstance(table, list | tuple) or len(table) != 2:
        return False
    try:
        chances, rewards = table
        if hasattr(chances[0], "toarray") or isinstance(chances[0], np.ndarray):
            return True
        if isinstance(np.array(rewards, object).flat[0], numbers.Real) and np.ndim(rewards) < 3:
            return True
        chances = np.array(chances, float)
        return chances.shape[1] == chances.shape[2] and np.allclose(chances.sum(axis=2), 1)
    except TypeError, ValueError, LookupError:
        return False


def _from_arrays(chances: Any, rewards: Any) -> Model:
    """Chances are by (action, state, next state); rewards by that, by (state, action) or by state. Nothing ends."""
    from scipy.sparse import coo_array, csr_array  # Slow to import, and only this form needs it.

    try:
        matrices = [coo_array(matrix, dtype=float) for matrix in chances]
        by_move = hasattr(rewards[0], "toarray") or np.ndim(rewards[0]) == 2
        paid: Any = [csr_array(matrix, dtype=float) for matrix in rewards] if by_move else np.asarray(rewards, float)
    except (TypeError, ValueError, LookupError) as error:
        raise ValueError(f"(P, R) must be two arrays of numbers ({error})") from None
    actions, states = len(matrices), matrices[0].shape[0]
    if {matrix.shape for matrix in matrices} != {(states, states)}:
        raise ValueError(f"P must have shape (actions, states, states), got {(actions, *matrices[-1].shape)}")
    shapes = {(len(paid), *matrix.shape) for matrix in paid} if by_move else {paid.shape}
    if not shapes <= {(states,), (states, actions), (actions, states, states)}:
        raise ValueError(f"R must have shape {states, actions}, {actions, states, states} or {(states,)}, got {shapes}")
    parts = []
    for a, moves in enumerate(matrices):
        reward = paid[a][moves.row, moves.col] if by_move else paid[moves.row, a] if paid.ndim == 2 else paid[moves.row]
        parts.append([moves.row.astype(float) * actions + a, moves.data, moves.col, reward, 0 * moves.col])
    columns = np.hstack(parts)
    columns = columns[:, columns[0].argsort(kind="stable")]
    offered = np.ones((states, actions), bool)
    return checked_model(offered, columns[0].astype(int), columns[1:].T, lambda s, a: f"P[{a}][{s}]")


def checked_model(
    offered: Flags, pairs: Ints, outcomes: FloatRows, label: Callable[[int, int], str], first_state: int = 0
) -> Model:
    """`pairs` holds state × actions + action for each outcome, and `label` spells a pair as the user would."""
    (states, actions), (probability, next_state, reward, terminated) = offered.shape, outcomes.T
    totals = np.bincount(pairs, probability, offered.size)

    def refuse_any(bad_pairs: Ints, problem: str) -> None:
        bad_pairs = bad_pairs[offered.ravel()[bad_pairs]]
        if len(bad_pairs):
            name = label(*divmod(int(bad_pairs[0]), actions))
            entry = reprlib.repr([tuple(outcome) for outcome in outcomes[pairs == bad_pairs[0]].tolist()])
            raise BadEntry(f"{name} {problem.format(total=totals[bad_pairs[0]])}", entry)

    next_state = next_state - first_state
    known = f"they are {first_state} to {first_state + states - 1}"
    refuse_any(pairs[~((probability >= 0) & (probability <= 1 + 1e-6))], "has a probability outside 0 to 1")
    refuse_any(pairs[~np.isin(next_state, np.arange(states))], f"names a missing state ({known})")
    refuse_any(pairs[~np.isfinite(reward)], "has a reward that is not finite")
    refuse_any(pairs[~np.isin(terminated, (0, 1))], "has a terminated flag that is not True or False")
    refuse_any(np.flatnonzero(np.abs(totals - 1) > 1e-6), "has probabilities that sum to {total:.7g}, not 1")
    kept = probability > 0
    first = np.searchsorted(pairs[kept], np.arange(offered.size + 1))
    columns = probability[kept], next_state[kept].astype(np.int64), reward[kept], terminated[kept] == 1
    return Model(states, actions, first, *columns, offered.ravel())
