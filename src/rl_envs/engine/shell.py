"""What the single env and the vector env have in common: options, seeds, pictures, snapshots and copies."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import numbers
import pkgutil
import threading
import warnings
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from rl_envs.catalog import WorldName
from rl_envs.engine.model import Model, Table
from rl_envs.engine.options import Number, OneOf, refuse_unknown
from rl_envs.engine.registration import as_plain_data
from rl_envs.engine.simulation import Simulation
from rl_envs.engine.snapshot import Snapshot
from rl_envs.engine.world import View, World

PIXELS = Number(16, 8192, whole=True)
_NO_TRAIL = np.empty((0, 0))


def make_world(world: str | type[World] | World, options: dict[str, Any], *shell_options: str) -> World:
    if isinstance(world, World):
        refuse_unknown(options, shell_options)
        return world
    if isinstance(world, WorldName):
        world = world.resolve()
    cls = cast(type[World], pkgutil.resolve_name(world)) if isinstance(world, str) else world
    refuse_unknown(options, [*cls.declared(), "render_mode", "width", "height", *shell_options])
    return cls(**options)


def seed_bits(seed: Any) -> int:
    if not isinstance(seed, int | numbers.Integral) or seed < 0:
        raise gymnasium.error.Error(f"a seed must be a whole number, 0 or more, got {seed!r}")
    if seed < 2**64:
        return int(seed)
    return int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:8])


class Shell:
    world: World
    render_mode: str | None
    metadata: dict[str, Any]
    _simulation: Simulation
    _spec: EnvSpec | None = None
    _rebuilt = frozenset({"_simulation", "_view", "_turn", "P", "model"})  # Attributes that a copy makes anew.

    def _set_up(self, world: World, render_mode: str | None, width: int | None, height: int | None) -> None:
        self.world = world
        self.render_mode = None if render_mode is None else OneOf(world.render_modes)("render_mode", render_mode)
        self.metadata = {"render_modes": list(world.render_modes), "render_fps": world.frames_per_second()}
        width, height = (None if n is None else PIXELS(k, n) for k, n in (("width", width), ("height", height)))
        usual_width, usual_height = world.frame_size
        scale = width / usual_width if width else height / usual_height if height else 1
        self._size = (width or round(usual_width * scale), height or round(usual_height * scale))
        self._open()

    def _open(self) -> None:
        """Subclasses go on to make `_simulation`, and anything else that holds its addresses."""
        self._turn = threading.RLock()  # The kernel runs without the GIL, so users' threads must take turns.

    def _step_limit(self) -> int | None:
        raise NotImplementedError

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Gymnasium assigns this as soon as it has made the env. Minari stores it as JSON."""
        self._spec = spec and dataclasses.replace(spec, kwargs=as_plain_data(spec.kwargs))
        if spec and spec.id in gymnasium.registry:
            self._warn_if_time_is_too_short(self._step_limit(), gymnasium.spec(spec.id).max_episode_steps)

    def _warn_if_time_is_too_short(self, limit: int | None, usual_limit: int | None) -> None:
        """A limit below the id's usual one is taken to be on purpose."""
        if limit and usual_limit and limit >= usual_limit and (needed := self.world.steps_needed_beyond(limit)):
            warnings.warn(
                f"the goal is {needed:,} moves away, but episodes are cut after {limit:,} steps; "
                "pass a larger max_episode_steps, or -1 for no limit",
                stacklevel=4,
            )

    @property
    def action_names(self) -> tuple[str, ...]:
        """What each discrete action does, or each axis of a continuous one."""
        return self.world.actions()

    @property
    def started(self) -> bool:
        """Whether it has been reset."""
        return self._simulation.started

    @functools.cached_property
    def model(self) -> Model:
        """`P` as flat arrays, which large worlds can afford."""
        return self.world.model()

    @functools.cached_property
    def P(self) -> Table:
        """`P[s][a] = [(probability, next_state, reward, terminated), ...]`: exactly what `step` samples."""
        return self.model.table()

    def start_drawing(self) -> None:
        """Gives an env that was made with no render mode the mode "rgb_array"."""
        self.__setstate__(self.__getstate__() | {"render_mode": "rgb_array"})

    @functools.cached_property
    def _view(self) -> View:
        return self.world.view(*self._size)

    @property
    def window_closed(self) -> bool:
        """Whether the user has closed the "human" window. The env goes on without it."""
        return "_view" in vars(self) and self._view.closed_by_user

    def _picture(self, lane: int) -> Any:
        simulation = self._simulation
        if self.render_mode is None:
            gymnasium.logger.warn("render() has nothing to draw: pass render_mode= to make")
            return None
        with self._turn:
            simulation.require_start("render()")
            state, trail = simulation.lanes[lane], simulation.trails.of(lane) if simulation.trails else _NO_TRAIL
            if self.render_mode == "human":
                return self._view.show(state, trail, self.metadata["render_fps"])
            return self.world.text(state) if self.render_mode == "ansi" else self._view.frame(state, trail)

    def overlay(self, *, values: Any = None, policy: Any = None, q: Any = None) -> None:
        """Draws these over a grid from now on: values as colour, a policy as arrows, Q as triangles."""
        if not hasattr(self._view, "overlay"):
            raise ValueError(f"{type(self.world).__name__} has no states to draw an overlay on")
        self._view.overlay(values=values, policy=policy, q=q)

    def get_state(self) -> Snapshot:
        """All that `set_state` needs to continue from here, the random stream included."""
        with self._turn:
            return self._simulation.snapshot()

    def set_state(self, snapshot: Snapshot) -> None:
        with self._turn:
            self._simulation.restore(snapshot)

    def _release(self) -> None:
        if "_view" in vars(self):
            vars(self).pop("_view").close()
        if "_simulation" in vars(self):
            with self._turn:
                self._simulation.close()

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in self._rebuilt}
        return kept | {"snapshot": self.get_state() if self._simulation.started else None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        snapshot = state.pop("snapshot")
        vars(self).update(state)
        self._open()
        if snapshot is not None:
            self.set_state(snapshot)
