"""Owns the envs' state and options, and the record that points to them. A subclass has a driver run them."""

import functools
import weakref
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from rl_envs.compiler.layout import Bits
from rl_envs.engine import snapshot, trails
from rl_envs.engine.memory import refuse_if_too_large
from rl_envs.engine.outputs import InfoPlan, limits_of
from rl_envs.engine.parameters import Tables
from rl_envs.engine.readings import BatchState
from rl_envs.engine.record import FIRST_INFO_FLAG, blank, record_layout
from rl_envs.engine.snapshot import Snapshot
from rl_envs.engine.storage import States
from rl_envs.maths.chance import scramble
from rl_envs.spec.observations import Observation
from rl_envs.spec.settings import Path, Settings
from rl_envs.spec.state import state_layout

NEVER = 2**62

Report = list[Any]
"""Each part of the observations; flags, with rows for terminated, truncated and those of `info`; the rest of `info`."""


class Population:
    def __init__(self, settings: Settings, step_limit: int, mode: AutoresetMode, drawn: bool) -> None:
        world, count = settings.world, settings.count
        self.count, self.observation, self.started = count, settings.structure[1], False
        refuse_if_too_large(settings, trail_length=trails.LENGTH * drawn)
        self.states = States(state_layout(world.rules().state), count, world.array_sizes())
        self.trails = trails.Trails.following(self.states, world.trail) if drawn and world.trail else None
        self.physics = world.physics()
        self.info = InfoPlan(self.states.layout, world)
        self._readers: list[weakref.ref[BatchState]] = []
        self._used_words = self.states.words[:, :, :count]
        self._array_bytes = [array.data.cast("B") for array in self.states.arrays.values() if array.size]
        self._layout = record_layout(world, self.observation.written)
        self._fields = SimpleNamespace(
            states=self.states,
            words=self.states.words,
            floats=self.states.words.view(float),
            arrays=SimpleNamespace(**self.states.arrays),
            step_limit=step_limit,
            action_count=len(world.actions()),
            same_step=mode is AutoresetMode.SAME_STEP,
            must_reset=mode is AutoresetMode.DISABLED,
            info_flags=np.array(self.info.flag_words, np.int64),
            info_numbers=np.array(self.info.number_words, np.int64),
            restarted=np.zeros(count if self.physics and self.physics.acts_on_reset else 0, bool),
            alarms=np.zeros(0, np.int64),
            halted=np.zeros(0, bool),
            ports=blank(self._layout.kinds["ports"]),
        )

    def _build(self, settings: Settings) -> None:
        """Finds the machine code for these options' rules."""
        raise NotImplementedError

    def _load(self, fields: SimpleNamespace) -> None:
        """Writes the record, and has the driver work out each env's options."""
        raise NotImplementedError

    def _resume(self, saved: Snapshot) -> None:
        """Finishes `restore`, once the state and the lots are in place."""
        raise NotImplementedError

    def _report_forms(self, observation: Observation) -> list[tuple[tuple[int, ...], str]]:
        """The shape and dtype of each array in a `Report`."""
        return [
            *(((self.count, *part.shape), part.dtype) for part in observation.parts),
            ((FIRST_INFO_FLAG + len(self.info.flag_words), self.count), "bool"),
            ((len(self.info.number_words), self.count), "float64"),
        ]

    def _use(self, settings: Settings, lots: NDArray[np.uint64]) -> None:
        """Gives compiled code these options. Episodes keep their `lots`, so what they have drawn stays the same."""
        tables = Tables(settings)
        if len(lots) and len(tables.lots):
            tables.lots[:] = lots
        limits = [limits_of(part, settings, tables) for part in self.observation.written]
        fields = SimpleNamespace(
            **vars(self._fields),
            world=settings.world,
            parameters=tables,
            varies=bool(settings.all_spreads),
            actual=tables.actual.view(float),
            nominal=tables.nominal.view(float),
            lots=tables.lots,
            drawn_rows=tables.drawn_rows,
            drawn_ranges=tables.drawn_ranges,
            limits=SimpleNamespace(**dict(zip(self._layout.kinds["limits"].kinds, limits, strict=True))),
        )
        self._load(fields)
        self.settings, self.tables = settings, tables
        self.info.take_tables(settings.world)
        self._origin: snapshot.Origin | None = None

    def change(self, settings: Settings) -> None:
        """Takes other options from the next step on, or refuses them and changes nothing."""
        (structure, observation), (ours, _) = settings.structure, self.settings.structure
        if (structure, observation.outline(), observation.bounds()) != (ours, *self._spaces):
            raise ValueError(
                "these options would change a space, the rules or the state's shape; make a new env for them"
            )
        self.settle()
        stale = self.physics if self.physics and not self.physics.suits(settings.world) else None
        physics = settings.world.physics() if stale else self.physics
        if settings.world.rules().extends is not self.settings.world.rules().extends:
            self._build(settings)
        self._use(settings, self.tables.lots)
        if stale and physics:
            physics.restore(stale.save())
            stale.close()
        self.physics, self.observation = physics, observation

    @functools.cached_property
    def _spaces(self) -> tuple[Any, Any]:
        return self.observation.outline(), self.observation.bounds()

    def settle(self) -> None:
        """Comes before any change to the envs, so that those who hold the state can copy it."""
        while self._readers:
            if (reader := self._readers.pop()()) is not None:
                reader.detach()

    def reading(self) -> BatchState:
        reader = (self._readers and self._readers[0]()) or BatchState(self.states)
        self._readers = [weakref.ref(reader)]
        return reader

    def in_force(self, option: Path) -> NDArray[Any]:
        """Every env's value of an option that varies."""
        return self.tables.column(option)

    def seed(self, envs: NDArray[np.intp], seeds: NDArray[Any]) -> None:
        """Sets the streams from which these envs' episodes to come are seeded."""
        self.states.assign("episodes", envs, seeds)

    def reseed(self, seeds: Iterable[int]) -> None:
        """Gives each env new streams, for the rest of this episode and for those to come."""
        self.settle()
        for env, seed in enumerate(seeds):
            state = self.states[env]
            state.episodes, state.random = seed, scramble(Bits(seed))

    def require_start(self, doing: str) -> None:
        if not self.started:
            raise ResetNeeded(f"call reset() before {doing}")

    def _our_origin(self) -> snapshot.Origin:
        self._origin = self._origin or snapshot.origin_of(self.settings)
        return self._origin

    def snapshot(self) -> Snapshot:
        self.require_start("get_state()")
        return Snapshot(
            self._origin or self._our_origin(),
            self._used_words.tobytes(),
            tuple(map(memoryview.tobytes, self._array_bytes)),
            self.tables.lots.tobytes(),
            self.trails.rings.tobytes() if self.trails else b"",
            self.physics.save() if self.physics else b"",
        )

    def restore(self, saved: Snapshot) -> None:
        if not isinstance(saved, Snapshot):
            raise ValueError(f"set_state takes what get_state returned, got a {type(saved).__name__}")
        self.settle()
        if saved.origin is not self._origin and saved.origin != self._our_origin():
            settings = snapshot.settings_from(saved.origin, self._our_origin(), self.settings)
            if settings is not self.settings:
                try:
                    self.change(settings)
                except ValueError:
                    raise ValueError(snapshot.MISFIT) from None
        self._used_words[...] = np.ndarray(self._used_words.shape, np.int64, saved.words)
        for k, data in enumerate(saved.arrays):
            self._array_bytes[k][:] = data
        if saved.lots:
            self.tables.lots[:] = np.frombuffer(saved.lots, np.uint64)
        self.started = True
        self._resume(saved)
