"""The floor plan, the goal, the robot with its trail, and where each beam of its lidar ends."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from rl_envs.authoring import Floats, Vec2, compiled, direction
from rl_envs.drawing import icons, palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.view import Trail, View
from rl_envs.worlds.navigation.plan import table_of
from rl_envs.worlds.navigation.rules import State, scan
from rl_envs.worlds.navigation.world import SonarGoal
from rl_envs.worlds.robot.view import draw_robot


@compiled
def _true_readings(w: SonarGoal, walls: Floats, x: float, y: float, heading: float, out: Floats) -> None:
    scan(w, walls, Vec2(x, y), direction(heading), out)


class GoalView(View[SonarGoal]):
    def title(self, s: State) -> str:
        return "Sonar robot: find the goal"

    def scenery(self, s: State) -> Hashable:
        return None if self.is_for_an_agent else (s.walls.tobytes(), s.goal)

    def _metre(self, s: State) -> float:
        """How many pixels a metre is."""
        return float(0.94 * min(self.area.width / s.xs[-1], self.area.height / s.ys[-1]))

    def _pixels(self, s: State, points: Any) -> Any:
        middle, metre = (s.xs[-1] / 2, s.ys[-1] / 2), self._metre(s)
        return ((np.asarray(points) - middle) * (metre, -metre) + self.area.center).tolist()

    def backdrop(self, canvas: Canvas, s: State) -> None:
        canvas.surface.fill(palette.MIST)
        if not self.is_for_an_agent:  # A batch shows too many plans for a painting of each to be worth keeping.
            self._draw_plan(canvas, s)

    def _draw_plan(self, canvas: Canvas, s: State) -> None:
        metre, corners = self._metre(s), [(0, 0), (s.xs[-1], 0), (s.xs[-1], s.ys[-1]), (0, s.ys[-1])]
        canvas.polygon(palette.WHITE, self._pixels(s, corners))
        radius = max(2.0, self.parameters.goal_radius * metre)
        canvas.disc(palette.pale(palette.GREEN, 0.0 if self.is_for_an_agent else 0.6), self._pixels(s, s.goal), radius)
        for wall in self._pixels(s, np.array(table_of(s.walls)[:4]).T.reshape(-1, 2, 2)):
            canvas.path(palette.SLATE, wall, max(1.0, 0.07 * metre))

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        centre, metre = self._pixels(s, s.position), self._metre(s)
        if self.is_for_an_agent:
            self._draw_plan(canvas, s)
        else:
            self._draw_beams(canvas, s, centre)
            canvas.path(palette.ORANGE, self._pixels(s, trail), 2)
            canvas.stamp(icons.sprite(icons.flag, int(np.clip(0.6 * metre, 6, 512))), self._pixels(s, s.goal))
        draw_robot(canvas, centre, self.parameters.radius * metre, s.heading, s.crashed)

    def _draw_beams(self, canvas: Canvas, s: State, centre: Any) -> None:
        reach, readings = self.world.reach, np.empty(self.world.beams)
        _true_readings(self.world, s.walls, *s.position, s.heading, readings)
        ways = self.world.beam_directions @ (1, 1j) * np.exp(1j * s.heading)
        ends = self._pixels(s, (readings * ways).view(float).reshape(-1, 2) + s.position)
        for end, reading in zip(ends, readings, strict=True):
            canvas.line(palette.pale(palette.SKY, 0.4), centre, end, 1)
            if reading < reach:
                canvas.disc(palette.BLUE, end, max(1.0, 0.05 * self._metre(s)))
