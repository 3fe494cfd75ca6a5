"""What the single env and the vector env have in common: options, seeds, pictures, snapshots and copies."""

from __future__ import annotations

import functools
import hashlib
import numbers
import pkgutil
from typing import Any, cast

import gymnasium
import numpy as np

from rl_envs.engine.options import Number, OneOf, refuse_unknown
from rl_envs.engine.simulation import Simulation
from rl_envs.engine.snapshot import Snapshot
from rl_envs.engine.world import View, World

PIXELS = Number(16, 8192, whole=True)
_NO_TRAIL = np.empty((0, 0))


def make_world(world: str | type[World] | World, options: dict[str, Any], *shell_options: str) -> World:
    if isinstance(world, World):
        refuse_unknown(options, shell_options)
        return world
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
    _rebuilt = frozenset({"_simulation", "_view"})  # Attributes that a copy makes anew.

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
        """Makes `_simulation`, and anything else that holds its addresses."""
        raise NotImplementedError

    @property
    def action_names(self) -> tuple[str, ...]:
        """What each discrete action does, or each axis of a continuous one."""
        return self.world.actions()

    @property
    def started(self) -> bool:
        """Whether it has been reset."""
        return self._simulation.started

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
        simulation.require_start("render()")
        if self.render_mode == "ansi":
            return self.world.text(simulation.lanes[lane])
        draw = self._view.show if self.render_mode == "human" else self._view.frame
        return draw(simulation.lanes[lane], simulation.trails.of(lane) if simulation.trails else _NO_TRAIL)

    def overlay(self, *, values: Any = None, policy: Any = None, q: Any = None) -> None:
        """Draws these over a grid from now on: values as colour, a policy as arrows, Q as triangles."""
        if not hasattr(self._view, "overlay"):
            raise ValueError(f"{type(self.world).__name__} has no states to draw an overlay on")
        self._view.overlay(values=values, policy=policy, q=q)

    def get_state(self) -> Snapshot:
        """All that `set_state` needs to continue from here, the random stream included."""
        return self._simulation.snapshot()

    def set_state(self, snapshot: Snapshot) -> None:
        self._simulation.restore(snapshot)

    def _release(self) -> None:
        if "_view" in vars(self):
            vars(self).pop("_view").close()
        if "_simulation" in vars(self):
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
