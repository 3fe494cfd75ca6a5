"""Asks a finite world's function about every state and action, and makes a table of the answers."""

import array
import collections
import contextlib
import itertools
import numbers
import reprlib
import traceback
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.errors import RuleError, place_at, place_of
from rl_envs.compiler.layout import Floats, IntRows
from rl_envs.finite.process import Process
from rl_envs.spec.checks import PROBABILITY
from rl_envs.spec.declarations import names_from
from rl_envs.spec.model import Model
from rl_envs.spec.tables import BadEntry, checked_model, stand_ins

if TYPE_CHECKING:
    from rl_envs.finite.world import FiniteWorld

MOST_STATES, MOST_OUTCOMES, MOST_CELLS = 200_000, 10_000_000, 1_000_000
_FORM = "(probability, next_state, reward, terminated)"


def list_process(world: FiniteWorld) -> Process:
    with _blamed_on(world.starts):
        starts = world.starts()
        starts = starts if isinstance(starts, Mapping) else {_as_state(starts): 1.0}
        starts = {state: chance for state, chance in starts.items() if PROBABILITY(f"the chance of {state!r}", chance)}
        if abs(sum(starts.values()) - 1) > 1e-6:
            raise ValueError(f"its chances sum to {sum(starts.values()):.7g}, not 1")
    with _blamed_on(world.states):
        listed = None if (given := world.states()) is None else _distinct(given)
    listing = _Listing(world, listed)
    for state in starts:
        listing.explore_from(state)
    for state in listed or ():
        if state not in listing.found:
            listing.explore_from(state)
    states = listed or _in_order(list(listing.found))
    initial: Floats = np.array([starts.get(state, 0.0) for state in states])
    return Process.of(
        listing.model(states), initial, states, _tuples(world, states), _places(world, states), _facts(world, states)
    )


class _Listing:
    """The outcomes so far. States are numbered as they are found, until `model` gives them their own numbers."""

    def __init__(self, world: FiniteWorld, listed: list[Hashable] | None) -> None:
        self._outcomes, self._actions = world.outcomes, names_from(world.actions)
        self._listed = None if listed is None else set(listed)
        self.found: dict[Hashable, int] = {}
        self._explored: set[Hashable] = set()
        self._waiting: collections.deque[Hashable] = collections.deque()
        self._pairs = array.array("q")  # For each state and action: the two, its first outcome and how many it has.
        self._columns = [array.array("d") for _ in range(4)]

    def explore_from(self, first: Hashable) -> None:
        """A state that is entered only as the episode ends is not asked about."""
        asked: tuple[Any, ...] = ()
        with _blamed_on(self._outcomes, lambda: f"in outcomes{asked}: " * bool(asked)):
            self._meet(first, ends=False)
            while self._waiting:
                state = self._waiting.popleft()
                for number, action in enumerate(self._actions):
                    asked = state, action
                    self._add(self.found[state], number, self._outcomes(state, action))

    def _meet(self, state: Hashable, ends: bool) -> None:
        if state not in self.found:
            if self._listed is not None and state not in self._listed:
                raise ValueError(f"{state!r} is not one of the states that states() gives")
            if len(self.found) == MOST_STATES:
                raise ValueError(f"there are over {MOST_STATES:,} states, such as {state!r}; does one grow for ever?")
            self.found[state] = len(self.found)
        if not ends and state not in self._explored:
            self._explored.add(state)
            self._waiting.append(state)

    def _add(self, state: int, action: int, given: Any) -> None:
        if given is None:
            raise ValueError(f"it returns nothing; give a list of {_FORM}, or [] if the state lacks the action")
        chance_column, arrival_column, reward_column, end_column = self._columns
        first = len(chance_column)
        outcomes = list(itertools.islice(given, MOST_OUTCOMES + 1 - first))
        if first + len(outcomes) > MOST_OUTCOMES:
            raise ValueError(f"there are over {MOST_OUTCOMES:,} outcomes in all, which is the limit")
        if not outcomes:
            return
        try:
            # What cannot happen is left out, as it may lead outside the world.
            chances, arrivals, rewards, ends = zip(*[one for one in outcomes if one[0]] or outcomes, strict=True)
            chance_column.extend(chances)
            reward_column.extend(rewards)
            end_column.extend(ends)
            are_known = self._explored.issuperset(arrivals)
        except (TypeError, ValueError, LookupError) as error:
            cause = "a state is a number, a name or a tuple" if "unhashable" in str(error) else f"each is {_FORM}"
            raise ValueError(f"it must give a list of outcomes, and {cause}; got {reprlib.repr(outcomes)}") from None
        for arrival, end in () if are_known else zip(arrivals, ends, strict=True):
            self._meet(arrival, end)
        arrival_column.extend(map(self.found.__getitem__, arrivals))
        self._pairs.extend((state, action, first, len(chances)))

    def model(self, states: list[Hashable]) -> Model:
        own = np.argsort([self.found[state] for state in states])  # Each state's number, by the order of finding.
        found, actions, firsts, counts = np.array(self._pairs).reshape(-1, 4).T
        first: Any = np.zeros((len(states), len(self._actions)), np.int64)
        count: Any = first.copy()
        first[own[found], actions], count[own[found], actions] = firsts, counts
        if lacking := [action for action, used in zip(self._actions, count.any(axis=0), strict=True) if not used]:
            raise RuleError(place_of(self._outcomes), f"the action {lacking[0]!r} has no outcome in any state")

        # A state with no action ends the episode when it is entered, and leads only to itself.
        is_over = ~count.any(axis=1)
        chances, arrivals, rewards, ends = map(np.array, self._columns)
        arrivals, over = own[arrivals.astype(np.int64)], np.flatnonzero(is_over)
        first[over], count[over] = len(chances) + np.arange(len(over))[:, None], 1
        loops = np.ones(len(over)), over, np.zeros(len(over)), np.ones(len(over))
        columns: Any = np.hstack([(chances, arrivals, rewards, np.where(is_over[arrivals], 1.0, ends)), loops])

        offered = count > 0
        first, count = (np.take_along_axis(table, stand_ins(offered), 1).ravel() for table in (first, count))
        if count.sum() > MOST_OUTCOMES:
            raise RuleError(place_of(self._outcomes), f"its table has over {MOST_OUTCOMES:,} outcomes, the limit")
        pairs = np.repeat(np.arange(count.size), count)
        outcomes = columns[:, np.arange(len(pairs)) + (first + count - count.cumsum())[pairs]]
        try:
            return checked_model(offered, pairs, outcomes.T, lambda s, a: f"outcomes{states[s], self._actions[a]}")
        except BadEntry as error:
            raise RuleError(place_of(self._outcomes), error.problem) from None


@contextlib.contextmanager
def _blamed_on(method: Any, when: Callable[[], str] = str) -> Iterator[None]:
    """Turns an error into a short one, at the line of the author's file where it arose, or else at the method."""
    try:
        yield
    except RuleError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename == method.__code__.co_filename]
        place = place_at(own[-1].filename, own[-1].lineno or 0, own[-1].name) if own else place_of(method)
        raise RuleError(place, when() + (f"{type(error).__name__}: {error}" if own else str(error))) from None


def _as_state(state: Any) -> Hashable:
    if state is None or not isinstance(state, Hashable):
        raise ValueError(f"it must return one state or {{state: chance}}, and a state is not a list; got {state!r}")
    return state


def _distinct(given: Any) -> list[Hashable]:
    states = list(itertools.islice(given, MOST_STATES + 1))
    if len(states) > MOST_STATES:
        raise ValueError(f"there are over {MOST_STATES:,} states, which is the limit")
    if twice := [state for state, count in collections.Counter(states).items() if count > 1]:
        raise ValueError(f"it gives the state {twice[0]!r} twice")
    return states


def _in_order(states: list[Any]) -> list[Hashable]:
    """Sorted, or as they were found if they are of kinds that cannot be compared."""
    try:
        return sorted(states)
    except TypeError:
        return states


def _are_whole(items: Any) -> bool:
    return isinstance(items, tuple) and all(isinstance(item, numbers.Integral) for item in items)


def _tuples(world: FiniteWorld, states: list[Hashable]) -> IntRows | None:
    with _blamed_on(world.as_tuple):
        tuples = list(map(world.as_tuple, states))
        return np.array(tuples, np.int64) if all(map(_are_whole, tuples)) and len(set(map(len, tuples))) == 1 else None


def _places(world: FiniteWorld, states: list[Hashable]) -> list[tuple[Any, ...]] | None:
    with _blamed_on(world.place):
        places: list[Any] = list(map(world.place, states))
        if all(place is None for place in places):
            return None
        owners: dict[Any, Hashable] = {}
        for state, place in zip(states, places, strict=True):
            if not (isinstance(place, tuple) and len(place) >= 2 and _are_whole(place[:2])):
                raise ValueError(f"it must give (row, column) for every state, but gives {place!r} for {state!r}")
            if owners.setdefault(place, state) != state:
                raise ValueError(f"{owners[place]!r} and {state!r} have one place; add what tells them apart to it")
        if np.prod(np.ptp([(0, 0), *(place[:2] for place in places)], axis=0) + 1.0) > MOST_CELLS:
            raise ValueError(f"the places span over {MOST_CELLS:,} cells, which is the limit")
        return places


def _facts(world: FiniteWorld, states: list[Hashable]) -> dict[str, NDArray[Any]]:
    with _blamed_on(world.facts):
        facts = list(map(world.facts, states))
        for state, own in zip(states, facts, strict=True):
            if own.keys() != facts[0].keys() or not all(isinstance(v, numbers.Real | np.bool_) for v in own.values()):
                raise ValueError(f"it must give numbers or flags, by the same keys in each state; {state!r} has {own}")
        return {name: np.array([own[name] for own in facts]) for name in facts[0]}
