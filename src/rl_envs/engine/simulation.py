"""Runs envs on the processor: hands jobs to its driver, and calls outside physics and cameras in between."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy import empty
from numpy.typing import NDArray

from rl_envs.compiler.jit import COMPILING
from rl_envs.compiler.layout import BLOCK, Flags, Packed
from rl_envs.engine import processor, trails
from rl_envs.engine.crew import Crew
from rl_envs.engine.memory import require_memory
from rl_envs.engine.pictures import Photographer
from rl_envs.engine.population import NEVER, Population, Report
from rl_envs.engine.record import BEGIN, CHECK, DRAW, FINISH, FORCES, PAUSE, REPORT, RESET, STEP, report_names
from rl_envs.engine.scenes import SceneLister
from rl_envs.engine.snapshot import Snapshot
from rl_envs.engine.starts import DEFAULT_STARTS, Starts
from rl_envs.spec.observations import Observation
from rl_envs.spec.settings import Settings

_CHECKED_STEP, _REPORTED_RESET = CHECK | STEP, RESET | REPORT
EVERYONE = np.zeros(0, bool)


class Simulation(Population):
    def __init__(
        self,
        settings: Settings,
        *,
        step_limit: int = NEVER,
        mode: AutoresetMode = AutoresetMode.NEXT_STEP,
        threads: int | None = 1,
        drawn: bool = False,
    ) -> None:
        super().__init__(settings, step_limit, mode, drawn)
        self._crew, self._threads = Crew(self.count, threads), threads
        ports, same_step = self._fields.ports, self._fields.same_step

        forms = [(shape, np.dtype(dtype)) for shape, dtype in self._report_forms(self.observation)]
        *parts, (flags, _), (numbers, _) = forms
        self._outputs, self._no_numbers = (*parts[0], parts[1:], flags, numbers), np.empty((0, self.count))
        self._no_actions, self._no_narrow_actions = ports.actions, ports.narrow_actions
        self.final: Report = [np.zeros(*form) for form in forms] if same_step else []
        vars(ports.final).update(zip(report_names(self.observation.chosen), self.final, strict=False))
        self._ports: tuple[Any, ...] = ()
        self._choice = EVERYONE, DEFAULT_STARTS

        self._build(settings)
        self._connect = self._connector(self.observation)
        self._is_pictured = any(part.is_picture for part in self.observation.parts)
        self._pause = PAUSE * (same_step and self._is_pictured)
        self._words = np.zeros(self._layout.size, np.int64)
        self.record: Any = self._words.ctypes.data if COMPILING else SimpleNamespace()
        self._use(settings, np.zeros(0, np.uint64))

    def _build(self, settings: Settings) -> None:
        self.run, self._choose = processor.build_kernel(settings.world, settings.structure[1].written, self._layout)

    def _connector(self, observation: Observation) -> Callable[..., None]:
        """A function of (record, actions, narrow actions, rewards, *report), which passes over pictures."""
        written = [k for k, part in enumerate(observation.parts) if not part.is_picture]
        connect = processor.build_connector(self._layout, tuple(observation.chosen[k] for k in written))
        if len(written) == len(observation.parts):
            return connect
        return lambda b, actions, narrow_actions, rewards, *report: connect(
            b, actions, narrow_actions, rewards, *[report[k] for k in written], *report[-2:]
        )

    def _load(self, fields: SimpleNamespace) -> None:
        # The record stays at one address, which others hold.
        self._packed = Packed(fields, self._layout)
        self._words[:] = self._packed.words
        if not COMPILING:
            vars(self.record).update(vars(fields))
        if COMPILING or fields.varies:  # In plain Python, the world itself serves as `w` while nothing varies.
            self.run(self.record, DRAW, 0, self.count if fields.varies else min(self.count, BLOCK))
        self._choose(self.record, self._choice[0], *self._choice[1])
        vars(self).pop("scenes", None), vars(self).pop("_photographer", None)
        self._reconnect()

    def _reconnect(self) -> None:
        if self._ports:
            wide, narrow, outputs = self._ports
            self._connect(self.record, wide, narrow, *outputs)

    def settle(self) -> None:
        if "_photographer" in vars(self):  # Ctrl-C may have left its helpers drawing.
            self._photographer.settle()
        if self._readers:
            super().settle()

    def connect(self, actions: NDArray[Any] | None = None) -> list[NDArray[Any]]:
        """Points compiled code at these actions, and at new outputs: the rewards, and then a `Report`."""
        if self._readers or self._is_pictured:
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
        wide, narrow = self._no_actions, self._no_narrow_actions
        if actions is not None:
            wide, narrow = (actions, narrow) if actions.itemsize == 8 else (wide, actions)
        self._ports = wide, narrow, outputs  # Compiled code keeps only addresses, so this keeps the arrays.
        self._connect(self.record, wide, narrow, *outputs)
        return outputs

    def reset(self, chosen: Flags, starts: Starts) -> None:
        """Starts new episodes in the chosen envs, and reports on every env."""
        if chosen is not self._choice[0] or starts is not self._choice[1]:
            self._choice = chosen, starts
            self._choose(self.record, chosen, *starts)
        if self._crew.needed:
            self._crew.run(self.run, self.record, _REPORTED_RESET)
        else:
            self.run(self.record, _REPORTED_RESET, 0, self.count)
        self.started = True
        if self.physics or self.trails or self._is_pictured:
            self._follow_up()

    def stepper(self) -> Callable[[], int]:
        """`step`, with no Python in between where a step is one call of compiled code."""
        is_plain = not (self.physics or self._crew.needed or self.trails or self._is_pictured)
        return functools.partial(self.run, self.record, _CHECKED_STEP, 0, self.count) if is_plain else self.step

    def step(self) -> int:
        """Steps every env and returns −1, or changes nothing and returns an env whose step is refused."""
        run, record, physics, pause = self.run, self.record, self.physics, self._pause
        if not physics:
            crew = self._crew
            refused = crew.timed(self._share_step) if crew.needed else run(record, _CHECKED_STEP | pause, 0, self.count)
        elif (refused := run(record, CHECK | BEGIN, 0, self.count)) < 0:
            for env in range(self.count):
                physics.advance(
                    self.states[env], self.tables[env], env, functools.partial(run, record, FORCES, env, env + 1)
                )
            run(record, FINISH | REPORT | pause, 0, self.count)
        if refused < 0 and pause:
            ended = self.states.column("ended")
            self._photographer.take(self.observation, self.final, np.flatnonzero(ended))
            self.reset(ended, DEFAULT_STARTS)
        elif refused < 0 and (physics or self.trails or self._is_pictured):
            self._follow_up()
        return refused

    def _share_step(self) -> int:
        if self._crew.run(self.run, self.record, CHECK) >= 0:
            return self.run(self.record, CHECK, 0, self.count)  # One thread alone finds the first.
        return self._crew.run(self.run, self.record, STEP | self._pause)

    def _follow_up(self) -> None:
        """Brings the physics, the trails and the pictures up to date, after a step or a reset."""
        restarted = self._fields.restarted
        if self.physics and len(restarted) and restarted.any():
            for env in np.flatnonzero(restarted).tolist():
                self.physics.reset(self.states[env], self.tables[env], env)
            restarted[:] = False
            self.run(self.record, REPORT, 0, self.count)
        if self.trails:
            trails.record(self.trails)
        if self._is_pictured:
            self._photographer.take(self.observation, self._ports[2][1:])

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
        report, no_actions = [empty(*form) for form in self._report_forms(observation)], self._no_actions
        try:
            self._connector(observation)(self.record, no_actions, self._no_narrow_actions, empty(self.count), *report)
            self.run(self.record, REPORT, 0, self.count)
        finally:
            self._reconnect()
        if any(part.is_picture for part in observation.parts):
            self._photographer.take(observation, report)
        return report[:-2]

    def _resume(self, saved: Snapshot) -> None:
        if saved.lots:
            self.run(self.record, DRAW, 0, self.count)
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
