"""Owns the envs' memory and hands jobs to the driver. The single env and the vector env are thin shells over it."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy import empty
from numpy.typing import NDArray

from rl_envs.compiler.jit import COMPILING
from rl_envs.compiler.layout import BLOCK, Flags, Packed
from rl_envs.engine import processor, snapshot, trails
from rl_envs.engine.memory import refuse_if_too_large, require_memory
from rl_envs.engine.outputs import InfoPlan, limits_of
from rl_envs.engine.parameters import Tables
from rl_envs.engine.pictures import Photographer
from rl_envs.engine.processor import BEGIN, CHECK, DRAW, FINISH, FORCES, PAUSE, REPORT, RESET, STEP
from rl_envs.engine.readings import BatchState
from rl_envs.engine.record import FIRST_INFO_FLAG, part_name
from rl_envs.engine.scenes import SceneLister
from rl_envs.engine.snapshot import Snapshot
from rl_envs.engine.starts import DEFAULT_STARTS, Starts
from rl_envs.engine.storage import States
from rl_envs.engine.threads import Shares
from rl_envs.spec.observations import Observation
from rl_envs.spec.settings import Settings
from rl_envs.spec.state import state_layout

NEVER = 2**62
_CHECKED_STEP, _REPORTED_RESET = CHECK | STEP, RESET | REPORT
EVERYONE = np.zeros(0, bool)

Report = list[NDArray[Any]]
"""Each part of the observations; flags, with rows for terminated, truncated and those of `info`; the rest of `info`."""


class Simulation:
    def __init__(
        self,
        settings: Settings,
        *,
        step_limit: int = NEVER,
        same_step: bool = False,
        threads: int | None = 1,
        drawn: bool = False,
    ) -> None:
        world, count = settings.world, settings.count
        self.count, self.observation, self.started = count, settings.structure[1], False
        refuse_if_too_large(settings, trail_length=trails.LENGTH * drawn)
        self.states = States(state_layout(world.rules().state), count, world.array_sizes())
        self.trails = trails.Trails.following(self.states, world.trail) if drawn and world.trail else None
        self.physics = world.physics()
        self._shares, self._threads = Shares(count, threads), threads
        self._readers: list[weakref.ref[BatchState]] = []
        self._used_words = self.states.words[:, :, :count]
        self._array_bytes = [array.data.cast("B") for array in self.states.arrays.values() if array.size]

        info = self.info = InfoPlan(self.states.layout, world)
        flags, numbers = (FIRST_INFO_FLAG + len(info.flag_words), count), (len(info.number_words), count)
        parts = [((count, *part.shape), np.dtype(part.dtype)) for part in self.observation.parts]
        shapes: list[Any] = [*parts, (flags, bool), (numbers, float)]
        self._outputs, self._no_numbers = (*parts[0], parts[1:], flags, numbers), np.empty((0, count))
        self._no_actions = np.zeros(0, float if world.continuous_actions() else np.int64)
        self.final: Report = [np.zeros(*shape) for shape in shapes] if same_step else []
        self._ports: tuple[Any, ...] = ()
        self._choice = EVERYONE, DEFAULT_STARTS

        self._layout, self.run, self._choose = processor.build_kernel(world, self.observation.written)
        self._connect = self._connector(self.observation)
        self._is_pictured = any(part.is_picture for part in self.observation.parts)
        self._pause = PAUSE * (same_step and self._is_pictured)
        self._words = np.zeros(self._layout.size, np.int64)
        self.record: Any = self._words.ctypes.data if COMPILING else SimpleNamespace()
        kinds = self._layout.kinds["now"].kinds
        nothing = {name: np.empty([0] * kind.ndim, kind.dtype) for name, kind in kinds.items()}
        final = zip((*map(part_name, self.observation.chosen), "flags", "numbers"), self.final, strict=False)
        self._fields = SimpleNamespace(
            states=self.states,
            words=self.states.words,
            floats=self.states.words.view(float),
            arrays=SimpleNamespace(**self.states.arrays),
            step_limit=step_limit,
            action_count=len(world.actions()),
            same_step=same_step,
            info_flags=np.array(info.flag_words, np.int64),
            info_numbers=np.array(info.number_words, np.int64),
            chosen=EVERYONE,
            starts=DEFAULT_STARTS.rows,
            start_lengths=DEFAULT_STARTS.lengths,
            restarted=np.zeros(count if self.physics and self.physics.acts_on_reset else 0, bool),
            actions=self._no_actions,
            rewards=np.zeros(0),
            terminated=EVERYONE,
            truncated=EVERYONE,
            now=SimpleNamespace(**nothing),
            final=SimpleNamespace(**nothing | dict(final)),
        )
        self._use(settings, np.zeros(0, np.uint64))

    def _connector(self, observation: Observation) -> Callable[..., None]:
        """A function of (record, actions, rewards, *report), which passes over the report's pictures."""
        written = [k for k, part in enumerate(observation.parts) if not part.is_picture]
        connect = processor.build_connector(self._layout, tuple(observation.chosen[k] for k in written))
        if len(written) == len(observation.parts):
            return connect
        return lambda b, actions, rewards, *report: connect(
            b, actions, rewards, *[report[k] for k in written], *report[-2:]
        )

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
        # The record stays at one address, which others hold.
        self._packed = Packed(fields, self._layout)
        self._words[:] = self._packed.words
        if not COMPILING:
            vars(self.record).update(vars(fields))
        if COMPILING or settings.all_spreads:  # In plain Python, the world itself serves as `w` while nothing varies.
            self.run(self.record, DRAW, 0, self.count if settings.all_spreads else min(self.count, BLOCK))
        self.settings, self.tables = settings, tables
        self.info.take_tables(settings.world)
        self._origin: snapshot.Origin | None = None
        self._choose(self.record, self._choice[0], *self._choice[1])
        vars(self).pop("scenes", None), vars(self).pop("_photographer", None)
        self._reconnect()

    def _reconnect(self) -> None:
        if self._ports:
            actions, outputs = self._ports
            self._connect(self.record, self._no_actions if actions is None else actions, *outputs)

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
            _, self.run, self._choose = processor.build_kernel(settings.world, observation.written)
        self._use(settings, self.tables.lots)
        if stale and physics:
            physics.restore(stale.save())
            stale.close()
        self.physics, self.observation = physics, observation

    @functools.cached_property
    def _spaces(self) -> tuple[Any, Any]:
        return self.observation.outline(), self.observation.bounds()

    def settle(self) -> None:
        """Comes before any change to the envs: waits for stray helpers, and lets those who hold the state copy it."""
        self._shares.settle()
        if "_photographer" in vars(self):
            self._photographer.settle()
        while self._readers:
            if (reader := self._readers.pop()()) is not None:
                reader.detach()

    def reading(self) -> BatchState:
        self._shares.settle()
        reader = (self._readers and self._readers[0]()) or BatchState(self.states)
        self._readers = [weakref.ref(reader)]
        return reader

    def connect(self, actions: NDArray[Any] | None = None) -> list[NDArray[Any]]:
        """Points compiled code at these actions, and at new outputs: the rewards, and then a `Report`."""
        if self._readers or self._shares.job or self._is_pictured:
            self.settle()
        shape, dtype, other_parts, flags, numbers = self._outputs
        outputs = [
            empty(self.count),
            empty(shape, dtype),
            empty(flags, np.bool_),
            empty(numbers) if numbers[0] else self._no_numbers,
        ]
        if other_parts:
            outputs[2:2] = [empty(*part) for part in other_parts]
        self._ports = actions, outputs  # Compiled code keeps only addresses, so this keeps the arrays.
        self._connect(self.record, self._no_actions if actions is None else actions, *outputs)
        return outputs

    def reset(self, chosen: Flags, starts: Starts) -> None:
        """Starts new episodes in the chosen envs, and reports on every env."""
        if chosen is not self._choice[0] or starts is not self._choice[1]:
            self._choice = chosen, starts
            self._choose(self.record, chosen, *starts)
        if self._shares.threaded:
            self._shares.share(functools.partial(self.run, self.record, _REPORTED_RESET), self)
        else:
            self.run(self.record, _REPORTED_RESET, 0, self.count)
        self.started = True
        if self.physics or self.trails or self._is_pictured:
            self._follow_up()

    def stepper(self) -> Callable[[], int]:
        """`step`, with no Python in between where a step is one call of compiled code."""
        is_plain = not (self.physics or self._shares.needed or self.trails or self._is_pictured)
        return functools.partial(self.run, self.record, _CHECKED_STEP, 0, self.count) if is_plain else self.step

    def step(self) -> int:
        """Steps every env and returns −1, or changes nothing and returns an env whose action is refused."""
        run, record, physics, pause = self.run, self.record, self.physics, self._pause
        if not (physics or self._shares.needed):
            refused = run(record, _CHECKED_STEP | pause, 0, self.count)
        elif (refused := run(record, CHECK | BEGIN if physics else CHECK, 0, self.count)) >= 0:
            pass
        elif physics:
            for env in range(self.count):
                physics.advance(
                    self.states[env], self.tables[env], env, functools.partial(run, record, FORCES, env, env + 1)
                )
            run(record, FINISH | REPORT | pause, 0, self.count)
        else:
            self._shares.step(functools.partial(run, record, STEP | pause), self)
        if refused < 0 and pause:
            ended = self.states.column("ended")
            self._photographer.take(self.observation, self.final, np.flatnonzero(ended))
            self.reset(ended, DEFAULT_STARTS)
        elif refused < 0 and (physics or self.trails or self._is_pictured):
            self._follow_up()
        return refused

    def _follow_up(self) -> None:
        """After anything that may have begun an episode."""
        restarted = self._fields.restarted
        if self.physics and len(restarted) and restarted.any():
            for env in np.flatnonzero(restarted).tolist():
                self.physics.reset(self.states[env], self.tables[env], env)
            restarted[:] = False
            self.run(self.record, REPORT, 0, self.count)
        if self.trails:
            trails.record(self.trails)
        if self._is_pictured:
            self._photographer.take(self.observation, self._ports[1][1:])

    @functools.cached_property
    def scenes(self) -> SceneLister | None:
        world = self.settings.world
        return SceneLister(world, self._layout, self.record) if world.rules().scene else None

    @functools.cached_property
    def _photographer(self) -> Photographer:
        return Photographer(self.settings.world, self.states, self.tables, self.scenes, self._threads)

    def observe(self, observation: Observation) -> list[NDArray[Any]]:
        """Each part of any of the world's observations, for the envs as they are now."""
        self.require_start("observe()")
        require_memory(self.count * observation.bytes_each, f"observing {self.count:,} envs")
        *_, flags, numbers = self._outputs
        report = [empty((self.count, *part.shape), part.dtype) for part in observation.parts]
        report += [empty(flags, np.bool_), empty(numbers)]
        try:
            self._connector(observation)(self.record, self._no_actions, empty(self.count), *report)
            self.run(self.record, REPORT, 0, self.count)
        finally:
            self._reconnect()
        if any(part.is_picture for part in observation.parts):
            self._photographer.take(observation, report)
        return report[:-2]

    def require_start(self, doing: str) -> None:
        if not self.started:
            raise ResetNeeded(f"call reset() before {doing}")
        self._shares.settle()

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
            self.run(self.record, DRAW, 0, self.count)
        self.started = True
        if self.physics:
            self.physics.restore(saved.physics)
        if self.trails:
            self.trails.restore(saved.trails)

    def close(self) -> None:
        if self.physics:
            self.physics.close()
        if "_photographer" in vars(self):
            self.settle()
            del self._photographer
