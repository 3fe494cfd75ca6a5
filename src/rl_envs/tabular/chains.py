"""The Markov chain that a policy makes of a model, and the values of its states."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import LinearOperator, bicgstab, splu

from rl_envs.compiler.layout import Flags, FloatRows, Floats
from rl_envs.spec.model import Model

_FEW = 400  # With no more states that branch, elimination is quick whatever the chain looks like.
_LONGEST = 1e13  # Expected steps to an end. Beyond this, rounding swamps the chance of ending.


class DivergenceError(ValueError):
    """With γ 1, some state's value grows or falls without limit."""

    def __init__(self, state: int, why: str) -> None:
        super().__init__(f"with gamma 1 the values diverge: from state {state}, {why}; use a gamma below 1")


class TooSlowToEnd(ValueError):
    def __init__(self) -> None:
        super().__init__(f"episodes last over {_LONGEST:.0e} steps, too long for exact values; use a lower gamma")


def per_action(model: Model, per_outcome: NDArray[Any], combine: np.ufunc = np.add) -> NDArray[Any]:
    return combine.reduceat(per_outcome, model.first[:-1]).reshape(model.states, model.actions)


def per_outcome(model: Model, per_action: NDArray[Any]) -> NDArray[Any]:
    """Repeats a number for each state, or for each state and action, for all of its outcomes."""
    by_pair = np.broadcast_to(per_action.reshape(model.states, -1), (model.states, model.actions))
    return np.repeat(by_pair.ravel(), np.diff(model.first))


def smallest_reward(model: Model) -> float:
    """The size of the smallest reward that is not 0. It says how small a value is as good as 0."""
    return float(np.abs(model.reward[model.reward != 0]).min(initial=np.inf)) if model.reward.any() else 1.0


class Chain(NamedTuple):
    moves: Any  # Sparse: the chance of going on from each state to each.
    rewards: Floats  # Expected, for one step.
    can_end: Flags

    @classmethod
    def of(cls, model: Model, chances: FloatRows) -> Chain:
        weights = per_outcome(model, chances) * model.probability
        sources = per_outcome(model, np.arange(model.states))
        on = (weights > 0) & ~model.terminated
        moves = sparse.csr_matrix((weights[on], (sources[on], model.next_state[on])), (model.states,) * 2)
        rewards: Any = np.bincount(sources, weights * model.reward, model.states)
        rewards[np.abs(rewards) < 1e-9 * smallest_reward(model)] = 0.0  # What rounding leaves of a fair bet.
        return cls(moves, rewards, np.bincount(sources, weights * model.terminated, model.states) > 0)

    def steps_to(self, targets: Flags) -> Floats:
        """The fewest steps from each state to a target; infinite where there is no way."""
        if not targets.any():
            return np.full(len(targets), np.inf)
        return dijkstra(self.moves.T, indices=np.flatnonzero(targets), unweighted=True, min_only=True)

    def endless(self) -> Flags:
        """The states that, once reached, are visited for ever."""
        _, groups = connected_components(self.moves, connection="strong")
        sources, targets = self.moves.nonzero()
        leaky = np.concatenate([groups[sources[groups[sources] != groups[targets]]], groups[self.can_end]])
        return ~np.isin(groups, leaky)

    def values(self, gamma: float, why_endless: str) -> Floats:
        """Solves V = R + γ P V. `why_endless` explains the error if rewards go on for ever, undiscounted."""
        endless = self.endless() if gamma == 1 else np.zeros(len(self.rewards), bool)
        if len(paying := np.flatnonzero(endless & (self.rewards != 0))):
            raise DivergenceError(paying[0], why_endless)
        system = (sparse.identity(len(endless)) - gamma * sparse.diags(1.0 * ~endless) @ self.moves).tocsr()
        if gamma < 1:
            return _solve(system, [self.rewards])[0] + 0.0
        values, steps = _solve(system, [self.rewards, np.ones(len(endless))])
        if not 0 < steps.min() <= steps.max() < _LONGEST:
            raise TooSlowToEnd
        return values + 0.0


def _solve(system: Any, right_sides: list[Floats]) -> list[Floats]:
    """Elimination is exact, and quick on a map. On a tangled chain it fills the matrix, but iteration is quick."""
    branches = np.diff(system.indptr) > 2
    if branches.sum() > _FEW and _is_tangled(system):
        # Iteration is slow round a loop of sure moves, and those cost nothing to eliminate.
        sure = sparse.diags(1.0 * ~branches) @ system + sparse.diags(1.0 * branches)
        shortcut = LinearOperator(system.shape, _eliminated(sure).solve, dtype=float)
        solutions: list[Any] = [_iterate(system, right_side, shortcut) for right_side in right_sides]
        if all(solution is not None for solution in solutions):
            return solutions
    return list(map(_eliminated(system).solve, right_sides))


def _eliminated(system: Any) -> Any:
    try:
        return splu(system.tocsc())
    except RuntimeError:  # It is singular, to rounding.
        raise TooSlowToEnd from None


def _is_tangled(system: Any) -> bool:
    """Whether a few steps lead to far more states than they would on a map."""
    _, groups = connected_components(system, directed=False)
    steps = dijkstra(abs(system), False, np.argmax(groups == np.bincount(groups).argmax()), unweighted=True)
    return bool(np.bincount(steps[np.isfinite(steps)].astype(int)).max() > 5 * len(groups) ** 0.5)


def _iterate(system: Any, right_side: Floats, shortcut: Any) -> Floats | None:
    """Corrects the solution until each equation holds to rounding. Gives up if that goes slowly."""
    solution = np.zeros(len(right_side))
    for _ in range(8):
        residual = right_side - system @ solution
        sizes = np.abs(right_side) + abs(system) @ np.abs(solution)
        if (np.abs(residual) <= 2e-15 * (sizes + np.median(sizes))).all():
            return solution
        size = np.linalg.norm(residual)
        with np.errstate(all="ignore"):
            correction, _ = bicgstab(system, residual / size, rtol=1e-9, maxiter=500, M=shortcut)
        if not np.linalg.norm(residual / size - system @ correction) < 1e-3:
            return None
        solution += size * correction
    return None
