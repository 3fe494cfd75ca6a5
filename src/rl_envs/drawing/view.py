"""The base of every pygame view: a backdrop painted once, the moving parts, and a heading."""

import re
from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
import pygame
from numpy.typing import NDArray

from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas, painted
from rl_envs.drawing.window import Frame, Window, surface_of
from rl_envs.spec.world import FOR_AN_AGENT

Trail = NDArray[np.float64]

_BACKDROP_BYTES = 64e6
_SMOOTH_RATE = 30  # Frames a second.


class View[W]:
    """Subclasses override `backdrop` and `draw`, and keep to `self.area`, which is below the heading."""

    decided_by: ClassVar[str | None] = None  # A whole number in the state that alone decides the observed pixels.
    glides: ClassVar[bool] = False  # Whether it can draw any moment of the last step, given by `step_share`.
    step_share = 1.0
    caption = ""  # If there is one, it stands in the place of the score.

    def __init__(self, world: W, width: int, height: int) -> None:
        self.world, self.width, self.height = world, width, height
        self.parameters: Any = world  # They belong to the env that is being drawn, since options may vary.
        self.is_for_an_agent = FOR_AN_AGENT.get()
        is_bare = self.is_for_an_agent or self.is_film() or width < 240 or height < 160
        self.heading = 0 if is_bare else max(28, round(0.05 * width))
        self.area = pygame.Rect(0, self.heading, width, height - self.heading)
        self._backdrops: dict[Hashable, Frame] = {}
        self._window: Any = None

    def turn_to(self, w: Any, scenes: Any, env: int) -> None:
        """The engine calls this before each frame."""
        self.parameters = w

    def title(self, s: Any) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(self.world).__name__)

    def is_film(self) -> bool:
        return False

    def score(self, s: Any) -> str:
        return f"step {s.steps}    return {s.total_reward:z.2f}"

    def scenery(self, s: Any) -> Hashable:
        """Equal for states that have the same backdrop."""
        return None

    def backdrop(self, canvas: Canvas, s: Any) -> None:
        """Paints what does not move."""

    def draw(self, canvas: Canvas, s: Any, trail: Trail) -> None:
        """Draws what moves."""

    def repaint(self) -> None:
        self._backdrops.clear()

    def frame(self, s: Any, trail: Trail) -> Frame:
        key = self.scenery(s)
        if key not in self._backdrops:
            if len(self._backdrops) * self.width * self.height * 3 > _BACKDROP_BYTES:
                self.repaint()
            self._backdrops[key] = self._paint_backdrop(s)
        frame = self._backdrops[key].copy()
        canvas = Canvas(surface_of(frame))
        canvas.surface.set_clip(self.area)
        self.draw(canvas, s, trail)
        canvas.surface.set_clip(None)
        if self.heading:
            at = (self.width - 0.4 * self.heading, self.heading / 2)
            canvas.text(
                self.caption or self.score(s).replace("-", "−"), at, 0.45 * self.heading, palette.WHITE, align=1
            )
        return frame

    def frames_of_step(self, s: Any, trail: Trail, count: int) -> list[Frame]:
        """Up to this many, evenly spread over the last step and ending now."""
        frames, count = [], max(count, 1) if self.glides and s.steps else 1
        try:
            for k in range(1, count + 1):
                self.step_share = k / count
                frames.append(self.frame(s, trail))
        finally:
            self.step_share = 1.0
        return frames

    def _paint_backdrop(self, s: Any) -> Frame:
        def paint(canvas: Canvas) -> None:
            canvas.surface.fill(palette.PAPER)
            self.backdrop(canvas, s)
            if self.heading:
                canvas.box(palette.INK, 0, 0, self.width, self.heading)
                at = (0.4 * self.heading, self.heading / 2)
                canvas.text(self.title(s), at, 0.5 * self.heading, palette.WHITE, align=0)

        pixels = pygame.image.tobytes(painted(self.width, self.height, paint), "RGB")
        return np.frombuffer(pixels, np.uint8).reshape(self.height, self.width, 3)

    def show(self, s: Any, trail: Trail, frames_per_second: float) -> None:
        self._window = self._window or Window(f"rl-envs: {self.title(s)}")
        count = int(_SMOOTH_RATE / frames_per_second) if frames_per_second else 1  # A rate of 0 sets no limit.
        frames = [] if self.closed_by_user else self.frames_of_step(s, trail, count)
        for frame in frames:
            self._window.show(frame, len(frames) * frames_per_second)

    def take_over(self, old: View[W]) -> None:
        """After options have changed: keeps the old view's window open, and lets the rest of it go."""
        self._window, old._window = old._window, None
        old.close()

    @property
    def closed_by_user(self) -> bool:
        return bool(self._window and self._window.closed_by_user)

    def close(self) -> None:
        if self._window:
            self._window.close()
