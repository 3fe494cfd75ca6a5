"""Each arm's distribution of rewards, how often it has been pulled, and the last reward."""

import numpy as np

from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.chart import Chart, part_of
from rl_envs.drawing.overlay import OverlaidView
from rl_envs.drawing.view import Trail
from rl_envs.worlds.bandit.rules import State
from rl_envs.worlds.bandit.world import Bandit

_DEVIATIONS = np.linspace(-2.6, 2.6, 15)
_MOST_LABELS = 20


class BanditView(OverlaidView[Bandit]):
    def __init__(self, world: Bandit, width: int, height: int) -> None:
        super().__init__(world, width, height)
        reach, across = max(2.5 * (world.spread + world.noise), 0.01), (-0.5, world.arms - 0.5)
        self.rewards = Chart(
            part_of(self.area, 0.09, 0.08, 0.97, 0.68), across, (world.mean - reach, world.mean + reach)
        )
        self.pulls = Chart(part_of(self.area, 0.09, 0.77, 0.97, 0.92), across, (0, 1))

    def overlay_shape(self) -> tuple[tuple[int, ...], int]:
        return (1,), self.world.arms

    def backdrop(self, canvas: Canvas, s: State) -> None:
        size, arms = 0.42 * self.heading, self.world.arms
        self.rewards.paint_axes(canvas, (), np.linspace(*self.rewards.up, 5), size)
        self.pulls.paint_axes(canvas, range(0, arms, 1 + (arms - 1) // _MOST_LABELS), (), size)
        title = "each arm's rewards" + ", and Q as a diamond" * (self.shown.q is not None)
        for text, chart in ((title, self.rewards), ("pulls", self.pulls)) if size else ():
            canvas.text(text, (chart.area.left, chart.area.top - 0.8 * size), size, align=0)

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        chart, dot = self.rewards, max(2.0, 0.008 * self.width)
        widths, heights = 0.36 * np.exp(-(_DEVIATIONS**2) / 2), self.parameters.noise * _DEVIATIONS
        outline = list(zip([*widths, *-widths], [*heights, *-heights], strict=True))
        for arm, value in enumerate(s.values.tolist()):
            colour = palette.GREEN if arm == s.best else palette.BLUE
            if not self.is_for_an_agent:  # The true values are for the audience only.
                canvas.polygon(palette.pale(colour, 0.65), [chart.at(arm + x, value + y) for x, y in outline])
                canvas.line(colour, chart.at(arm - 0.42, value), chart.at(arm + 0.42, value), 2)
            is_last = s.steps and arm == s.arm
            share = s.pulls[arm] / max(10, s.pulls.max())
            self.pulls.bar(canvas, palette.ORANGE if is_last else palette.GREY, arm, 0.6, 0, share)
            if self.shown.q is not None:
                x, y = chart.at(arm, self.shown.q[0, arm])
                canvas.polygon(palette.INK, [(x - dot, y), (x, y - dot), (x + dot, y), (x, y + dot)])
        if s.steps:
            canvas.disc(palette.ORANGE, chart.at(s.arm, s.reward), 1.2 * dot)
