"""Fills the parts of an observation that are pictures: by the compiled renderer, or by a flat world's own view."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.layout import Ints
from rl_envs.engine.parameters import Tables
from rl_envs.engine.scenes import SceneLister
from rl_envs.engine.storage import States
from rl_envs.engine.threads import Shares
from rl_envs.spec.observations import Observation
from rl_envs.spec.world import FOR_AN_AGENT, Frame, View, World

_AT_ONCE = 32  # Scenes that are listed and then drawn. More would push the list out of the processor's cache.
_REMEMBERED_BYTES = 64e6


def turned_to(view: View, env: int, tables: Tables, scenes: SceneLister | None) -> View:
    """Tells one of our views which env it is about to draw."""
    if hasattr(view, "turn_to"):
        view.turn_to(tables[env], scenes, env)
    return view


class Photographer:
    def __init__(
        self, world: World, states: States, tables: Tables, scenes: SceneLister | None, threads: int | None
    ) -> None:
        self._world, self._states, self._tables, self._scenes = world, states, tables, scenes
        self._everyone, self._shares = np.arange(states.count), Shares(states.count, threads)
        self._idle_renderers: list[Any] = []
        self._view: Any = None
        self._remembered: dict[int | None, Frame] = {}

    def take(self, observation: Observation, report: Sequence[NDArray[Any]], envs: Ints | None = None) -> None:
        """Draws the observation's pictures into their parts of the report, for these envs or for all."""
        pictures = {part.write: rows for part, rows in zip(observation.parts, report, strict=False) if part.is_picture}
        if self._scenes is None:
            self._draw_views(pictures["pixels"], self._everyone if envs is None else envs)
        elif envs is None and self._shares.needed:
            draw = functools.partial(self._draw_scenes, self._scenes, pictures, self._everyone)
            self._shares.timed(lambda: self._shares.share(draw, self))
        else:
            envs = self._everyone if envs is None else envs
            self._draw_scenes(self._scenes, pictures, envs, 0, len(envs))

    def settle(self) -> None:
        self._shares.settle()

    def _draw_scenes(self, scenes: SceneLister, pictures: dict[str, Any], envs: Ints, first: int, end: int) -> None:
        height, width = next(iter(pictures.values())).shape[1:3]
        try:
            renderer = self._idle_renderers.pop()
        except IndexError:
            from rl_envs.drawing.solid.renderer import Renderer  # Only pictures need it.

            renderer = Renderer(scenes.scene, scenes.fixtures, height, width)
        for start in range(first, end, _AT_ONCE):
            some = envs[start : min(start + _AT_ONCE, end)]
            renderer.draw(scenes.takes(some, width / height), some, **pictures)
        self._idle_renderers.append(renderer)

    def _draw_views(self, pixels: Frame, envs: Ints) -> None:
        if self._view is None:
            token = FOR_AN_AGENT.set(True)
            try:
                self._view = self._world.view(pixels.shape[2], pixels.shape[1])
            finally:
                FOR_AN_AGENT.reset(token)
        field = getattr(self._view, "decided_by", None)
        keys = self._states.column(field)[envs].tolist() if field else [None] * len(envs)
        # Each env's trail is only where it is now.
        columns = [self._states.column(name).reshape(self._states.count, -1) for name in self._world.trail]
        trails = np.hstack([np.empty((self._states.count, 0)), *columns])[:, None]
        for env, key in zip(envs.tolist(), keys, strict=True):
            if (frame := self._remembered.get(key)) is None:
                frame = turned_to(self._view, env, self._tables, None).frame(self._states[env], trails[env])
            pixels[env] = frame
            if field and len(self._remembered) * frame.nbytes < _REMEMBERED_BYTES:
                self._remembered[key] = frame
