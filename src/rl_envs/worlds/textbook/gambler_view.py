"""The gambler's capital over time or, with an overlay, the value and the stake for each capital."""

import numpy as np

from rl_envs.authoring import FiniteState
from rl_envs.drawing import icons, palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.chart import Chart, part_of
from rl_envs.drawing.overlay import OverlaidView
from rl_envs.drawing.view import Trail
from rl_envs.worlds.textbook.gambler import Gambler

_TOSSES_SHOWN = 12


class GamblerView(OverlaidView[Gambler]):
    decided_by = "node"

    def overlay_shape(self) -> tuple[tuple[int, ...], int]:
        return (self.world.goal + 1,), len(self.world.actions())

    def _chart(self, top: float, bottom: float, up: tuple[float, float]) -> Chart:
        """The capital runs across all the charts."""
        return Chart(part_of(self.area, 0.09, top, 0.95, bottom), (0, self.world.goal), up)

    def backdrop(self, canvas: Canvas, s: FiniteState) -> None:
        goal, size, values, policy = self.world.goal, 0.42 * self.heading, self.shown.best, self.shown.policy

        def titled(title: str, chart: Chart, ys: tuple[float, ...]) -> Chart:
            chart.paint_axes(canvas, (), ys, size)
            canvas.text(title if size else "", (chart.area.left, chart.area.top - 0.8 * size), size, align=0)
            return chart

        purse = titled("", self._chart(0.8, 0.92, (0, 1)), ())
        purse.paint_axes(canvas, np.unique(np.linspace(0, goal, 5).round()), (), size)
        icons.flag(icons.Pen(canvas, (purse.area.right + 0.14 * purse.area.height, purse.area.top), purse.area.height))
        if not self.has_overlay:
            titled("the last tosses", self._chart(0.08, 0.72, (_TOSSES_SHOWN, 0)), ())
        if values is not None:
            low, high = self.shown.scale or (min(0.0, values.min()), max(1.0, values.max()))
            chart = titled("value", self._chart(0.08, 0.4, (low, high)), (low, (low + high) / 2, high))
            canvas.path(palette.BLUE, [chart.at(capital, values[capital]) for capital in range(1, goal)], 2)
        if policy is not None:
            chart = titled("stake", self._chart(0.49, 0.72, (0, goal // 2)), (0, goal // 2))
            for capital in range(1, goal):
                stake = min(policy[capital].argmax() + 1, capital, goal - capital)
                chart.bar(canvas, palette.SLATE, capital, 0.7, 0, stake)

    def draw(self, canvas: Canvas, s: FiniteState, trail: Trail) -> None:
        purse = self._chart(0.8, 0.92, (0, 1))
        purse.bar(canvas, palette.ORANGE, s.node / 2, s.node, 0.15, 0.85)
        canvas.stamp(icons.sprite(icons.coin, max(8, round(1.7 * purse.area.height))), purse.at(s.node, 0.5))
        if self.heading:
            at = purse.area.left, purse.area.top - 0.8 * 0.42 * self.heading
            canvas.text(f"capital {s.node}", at, 0.42 * self.heading, align=0)
        chart, capitals = self._chart(0.08, 0.72, (_TOSSES_SHOWN + 1, -1)), trail[-_TOSSES_SHOWN - 1 :, 0].tolist()
        for toss, capital in enumerate(() if self.has_overlay else capitals):
            if toss:
                colour = palette.GREEN if capital > capitals[toss - 1] else palette.RED
                canvas.arrow(colour, chart.at(capitals[toss - 1], toss), chart.at(capital, toss), 3, 9)
            canvas.line(palette.GREY, chart.at(capital, toss), chart.at(capital, toss + 1), 1)
