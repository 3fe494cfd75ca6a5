"""Owns the lanes' memory and drives the kernel. The single env and the vector env are thin shells over it."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from rl_envs.engine import kernel, trails
from rl_envs.engine.batch import ANY_LENGTH, CONNECTED_LATER, DISCRETE, FIRST_INFO_FLAG
from rl_envs.engine.jit import COMPILING
from rl_envs.engine.layout import Array, Packed, layout_of, width
from rl_envs.engine.memory import free_bytes
from rl_envs.engine.options import refuse_unknown_keys
from rl_envs.engine.outputs import InfoPlan, Outputs, noise_levels
from rl_envs.engine.snapshot import Snapshot, fingerprint
from rl_envs.engine.state import Lanes
from rl_envs.engine.threads import Shares
from rl_envs.engine.world import World

NEVER = 2**62
_NO_START = np.empty(0)
_WORTH_CHECKING = 50e6  # Bytes.


class Simulation:
    def __init__(
        self,
        world: World,
        count: int,
        *,
        step_limit: int = NEVER,
        threads: int | None = 1,
        drawn: bool = False,
    ) -> None:
        self.world, self.count = world, count
        self.observation_space: Any = world.observation_space()
        rules, constants = world.rules(), world.constants()
        self._refuse_if_too_large(rules.state, drawn)
        self.lanes = Lanes(rules.state, count, world.array_sizes())
        self.trails = trails.Trails.following(self.lanes, world.trail) if drawn and world.trail else None
        self.started = False
        self._physics = world.physics()
        self._shares = Shares(count, threads)

        discrete = isinstance(self.observation_space, spaces.Discrete)
        shape: tuple[int, ...] = self.observation_space.shape or ()
        self._observations = ((count, *shape), np.int64 if discrete else np.float32)
        info = self.info = InfoPlan(self.lanes.layout, world.info())
        self._flags = (FIRST_INFO_FLAG + len(info.flag_words), count)
        self._numbers = (len(info.number_words), count)
        self._no_numbers = None if info.number_words else np.empty(self._numbers)
        self._reset_mask = np.zeros(count, bool)

        axes = len(world.actions()) if world.continuous_actions() else DISCRETE
        fills_a_row = rules.observe.__code__.co_argcount == 3
        columns = ANY_LENGTH if fills_a_row else sum(shape)
        layout, self.run, self._connect, self._set_start = kernel.build_kernel(
            rules, layout_of(type(constants)), axes, columns
        )
        self._no_actions = np.zeros(0, np.float64 if axes else np.int64)
        batch = SimpleNamespace(
            **{port: np.empty((0,) * layout.kinds[port].ndim) for port in CONNECTED_LATER},
            world=constants,
            lanes=self.lanes,
            words=self.lanes.words,
            floats=self.lanes.views["float64"],
            arrays=SimpleNamespace(**self.lanes.arrays),
            step_limit=step_limit,
            action_count=len(world.actions()),
            info_flags=info.flag_words,
            info_numbers=info.number_words,
            low=getattr(self.observation_space, "low", ()),
            high=getattr(self.observation_space, "high", ()),
            noise=np.zeros(0) if discrete else noise_levels(world),
            reset_mask=self._reset_mask,
        )
        self._packed = Packed(batch, layout)
        self.batch: Any = self._packed.address if COMPILING else batch

    def _refuse_if_too_large(self, state: type, drawn: bool) -> None:
        layout, sizes = layout_of(state), self.world.array_sizes()
        arrays = sum(sizes[n] * np.dtype(k.dtype).itemsize for n, k in layout.fields if isinstance(k, Array))
        trail = trails.LENGTH * sum(width(layout.kinds[name]) for name in self.world.trail) * drawn
        # Two steps' observations, and the batched spaces' bounds.
        outputs = 18 * (math.prod(self.observation_space.shape) + len(self.world.actions()))
        needed = self.count * (8 * (layout.size + trail) + arrays + outputs)
        if needed > _WORTH_CHECKING and needed > (free := free_bytes()):
            raise MemoryError(
                f"a batch of {self.count:,} lanes needs {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free"
            )

    def connect(self, actions: NDArray[Any] | None = None) -> Outputs:
        """Points the kernel at these actions and at new outputs."""
        self._shares.settle()
        outputs = (
            np.empty(*self._observations),
            np.empty(self.count),
            np.empty(self._flags, np.bool_),
            np.empty(self._numbers) if self._no_numbers is None else self._no_numbers,
        )
        self._ports = (self._no_actions if actions is None else actions, *outputs)  # The kernel has only addresses.
        self._connect(self.batch, *self._ports)
        return outputs

    def read_start(self, options: Mapping[str, Any] | None, *other_keys: str) -> NDArray[np.float64]:
        if options is None:
            return _NO_START
        refuse_unknown_keys("reset's options", options, ("start", *other_keys))
        start = options.get("start")
        return _NO_START if start is None else np.array(self.world.parse_start(start), np.float64)

    def reset(self, mask: NDArray[np.bool_] | None = None, start: NDArray[np.float64] = _NO_START) -> None:
        """Starts new episodes where `mask` says, and reports every lane's observation and info."""
        job = kernel.RESET
        if mask is not None:
            self._reset_mask[:] = mask
            job |= kernel.MASKED
        if start is not _NO_START:
            self._set_start(self.batch, start)
            job |= kernel.FROM_START
        if self._shares.threaded:
            self._shares.share(functools.partial(self.run, self.batch, job), (self, start))
        else:
            self.run(self.batch, job, 0, self.count)
        self.started = True
        self._follow_up()

    def _follow_up(self) -> None:
        """After anything that may have reset a lane."""
        if self._physics and self._physics.begin_episodes(self.lanes):
            self._reset_mask[:] = False  # Resetting no lane writes every lane's observation and info again.
            self.run(self.batch, kernel.RESET | kernel.MASKED, 0, self.count)
        if self.trails:
            trails.record(self.trails)

    def restart(self, ended: NDArray[np.bool_]) -> None:
        """Straight after a step: starts new episodes in these lanes, and rewrites only their outputs."""
        self._reset_mask[:] = ended
        self.run(self.batch, kernel.RESET | kernel.MASKED | kernel.IN_PLACE, 0, self.count)
        self._follow_up()

    @property
    def is_plain(self) -> bool:
        """Whether a step is one call of the kernel and nothing else."""
        return not (self._physics or self._shares.needed or self.trails)

    def step(self) -> int:
        """Steps every lane and returns −1, or changes nothing and returns a lane whose action is refused."""
        run, batch = self.run, self.batch
        if not (self._physics or self._shares.needed):
            refused = run(batch, kernel.CHECK | kernel.STEP, 0, self.count)
        elif self._physics:
            refused = run(batch, kernel.CHECK | kernel.ACT, 0, self.count)
            if refused < 0:
                for lane in range(self.count):
                    update_forces = functools.partial(run, batch, kernel.FORCES, lane, lane + 1)
                    self._physics.advance(self.lanes, lane, update_forces)
                run(batch, kernel.JUDGE, 0, self.count)
        else:
            refused = run(batch, kernel.CHECK, 0, self.count)
            if refused < 0:
                self._shares.step(functools.partial(run, batch, kernel.STEP), self)
        if (self._physics or self.trails) and refused < 0:
            self._follow_up()
        return refused

    def require_start(self, doing: str) -> None:
        if not self.started:
            raise ResetNeeded(f"call reset() before {doing}")
        self._shares.settle()

    @functools.cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self.world, self.count)

    @functools.cached_property
    def _used_words(self) -> NDArray[np.int64]:
        return self.lanes.words[:, :, : self.count]

    def snapshot(self) -> Snapshot:
        self.require_start("get_state()")
        arrays = tuple([array.tobytes() for array in self.lanes.arrays.values()])
        rings = self.trails.rings.tobytes() if self.trails else b""
        return Snapshot(self._fingerprint, self._used_words.tobytes(), arrays, rings)

    def restore(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot):
            raise ValueError(f"set_state takes what get_state returned, got a {type(snapshot).__name__}")
        if snapshot.fingerprint != self._fingerprint:
            raise ValueError("this snapshot is from another world, other options or another number of lanes")
        self._shares.settle()
        targets = (self._used_words, *self.lanes.arrays.values())
        for target, saved in zip(targets, (snapshot.words, *snapshot.arrays), strict=True):
            target[...] = np.ndarray(target.shape, target.dtype, saved)
        self.started = True
        if self.trails:
            self.trails.restore(snapshot.trails)

    def close(self) -> None:
        if self._physics:
            self._physics.close()
