"""What `env.unwrapped.state` gives: the state at one moment, by name, which cannot be changed."""

import copy
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.errors import nearest
from rl_envs.compiler.layout import Array, Layout
from rl_envs.engine.storage import States, column_of

READ_ONLY = "the state is a read-only copy; use reset(options={'start': ...}) or set_state"


class EnvState(SimpleNamespace):
    """One env's fields."""

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(READ_ONLY)


def _copied(fields: Any, layout: Layout) -> EnvState:
    values = {name: getattr(fields, name) for name in layout.kinds}
    for name, kind in layout.fields:
        if isinstance(kind, Array):
            values[name] = (
                tuple(_copied(one, kind.entity) for one in values[name]) if kind.entity else values[name].copy()
            )
    return EnvState(**values)


def state_of(states: States, index: int) -> EnvState:
    return _copied(states[index], states.layout)


def field_of(states: Sequence[Any], name: str) -> NDArray[Any]:
    """One field of the states that a `StatePolicy` is given, as an array with a row for each env."""
    return getattr(states, name) if isinstance(states, BatchState) else np.array([getattr(s, name) for s in states])


class BatchState(Sequence[EnvState]):
    """`state.position` is an array over the envs, and `state[i]` is one env's fields.

    It reads the batch's own memory, and takes a copy only if it is still held when the batch is about to change.
    """

    _states: States

    def __init__(self, states: States) -> None:
        vars(self)["_states"] = states

    def detach(self) -> None:
        own = vars(self)["_states"] = copy.copy(self._states)
        own.words, own.arrays = own.words.copy(), copy.deepcopy(own.arrays)

    def __len__(self) -> int:
        return self._states.count

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return tuple(map(self.__getitem__, chosen)) if isinstance(chosen, range) else state_of(self._states, chosen)

    def __getattr__(self, name: str) -> Any:
        kinds = self._states.layout.kinds
        if name not in kinds:
            raise AttributeError(f"the state has no field {name!r}; {nearest(name, kinds)}it has {', '.join(kinds)}")
        if not isinstance(kind := kinds[name], Array):
            return self._states.column(name)
        array = self._states.arrays[name]
        if entity := kind.entity:
            return EnvState(**{key: column_of(array[..., entity.offsets[key] :], part) for key, part in entity.fields})
        return array.copy()

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(READ_ONLY)

    def __dir__(self) -> list[str]:
        return list(self._states.layout.kinds)

    def __repr__(self) -> str:
        return f"the state of {len(self):,} envs, with the fields {', '.join(self._states.layout.kinds)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self[:],)
