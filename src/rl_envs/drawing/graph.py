"""An MDP as a graph: states in columns by their distance from the start, transitions as labelled arrows."""

import collections
import functools
import math

import numpy as np
from numpy.typing import NDArray

from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas, number
from rl_envs.drawing.overlay import OverlaidView
from rl_envs.drawing.view import Trail
from rl_envs.finite.process import label_of
from rl_envs.finite.rules import FiniteState
from rl_envs.finite.table import TableWorld

_MOST_LABELS, _MOST_ARROWS, _MOST_NODES = 30, 600, 5000
Edges = dict[tuple[int, int], dict[tuple[float, float], list[int]]]
"""(from, to) -> (probability, reward) -> actions."""


class GraphView(OverlaidView[TableWorld]):
    decided_by = "node"

    def __init__(self, world: TableWorld, width: int, height: int) -> None:
        super().__init__(world, width, height)
        self.model = world.process.model
        self.places, self.radius = self._lay_out()

    def overlay_shape(self) -> tuple[tuple[int, ...], int]:
        return (self.model.states,), self.model.actions

    @functools.cached_property
    def edges(self) -> Edges:
        """The arrows to draw. There are none for a table that is too large to make out."""
        edges: Edges = collections.defaultdict(lambda: collections.defaultdict(list))
        for source, row in (
            self.model.table(only_offered=True).items() if len(self.model.reward) <= _MOST_ARROWS else ()
        ):
            for action, outcomes in row.items():
                for probability, target, reward, ends in outcomes:
                    if not (ends and target == source and reward == 0):
                        edges[source, target][probability, reward].append(action)
        return dict(edges)

    def _lay_out(self) -> tuple[NDArray[np.float64], float]:
        states = self.model.states
        columns = [np.flatnonzero(self.world.process.initial).tolist()]
        while reached := {b for a, b in self.edges if a in columns[-1]}.difference(*columns):
            columns.append(sorted(reached))
        columns.append(sorted(set(range(states)).difference(*columns)))
        if not self.edges:
            columns = [part.tolist() for part in np.array_split(range(states), math.ceil(math.sqrt(states)))]
        columns = list(filter(None, columns))
        places = np.empty((states, 2))
        for across, column in enumerate(columns):
            places[column, 0] = (across + 0.5) / len(columns) * self.area.width
            places[column, 1] = self.area.top + (np.arange(len(column)) + 0.5) / len(column) * self.area.height
        spacing = min(self.area.width / len(columns), self.area.height / max(map(len, columns)))
        return places, max(1.5, min(0.3 * spacing, 0.04 * self.width))

    def _curve(self, source: int, target: int) -> NDArray[np.float64]:
        """Points along an arrow, from rim to rim. It bends if it would run over a state or its reverse."""
        a, b = self.places[source], self.places[target]
        t = np.linspace(0, 1, 120)[:, None]
        if source == target:
            points = a + self.radius * (np.hstack([np.sin(math.tau * t), np.cos(math.tau * t)]) * 0.8 - (0, 1.3))
        else:
            points = a + t * (b - a)
            others = np.delete(self.places, [source, target], axis=0)
            blocked = (np.linalg.norm(points[:, None] - others, axis=2) < 1.5 * self.radius).any()
            bend = 0.9 if blocked else 0.45 if (target, source) in self.edges else 0.0
            points += bend * t * (1 - t) * np.array([b[1] - a[1], a[0] - b[0]])
        clear = np.minimum(np.linalg.norm(points - a, axis=1), np.linalg.norm(points - b, axis=1)) > self.radius + 2
        return points[clear]

    def backdrop(self, canvas: Canvas, s: FiniteState) -> None:
        values, policy, q, _ = self.shown
        size, labels, names = 0.52 * self.radius, [], list(map(str, self.world.actions()))
        for (source, target), outcomes in self.edges.items():
            points = self._curve(source, target)
            if len(points) < 8:
                continue
            chosen = policy is not None and any(policy[source, actions].any() for actions in outcomes.values())
            colour, width = (palette.BLUE, 0.15 * self.radius) if chosen else (palette.GREY, 0.07 * self.radius)
            neck = max(1, int((np.linalg.norm(points - points[-1], axis=1) < 0.5 * self.radius).sum()))
            canvas.path(colour, points[: -neck + 1 or None : 2].tolist(), width)
            canvas.arrow(colour, points[-min(neck + 1, len(points))], points[-1], width, 0.5 * self.radius)
            x, y = points[len(points) // 2] - (0, (0.4 + 0.7 * len(outcomes)) * size * (source == target))
            for line, ((probability, reward), actions) in enumerate(outcomes.items()):
                text = "" if len(actions) == self.model.actions else ", ".join(names[a] for a in actions) + ": "
                text += number(reward, 4, "+") + (f" ({probability:.0%})" if probability < 1 else "")
                text += "" if q is None else f"  Q {number(q[source, actions].max())}"
                labels.append((text, x, y + 1.4 * size * (line - (len(outcomes) - 1) / 2)))
        for text, x, y in labels if len(labels) <= _MOST_LABELS and self.heading else ():
            half = 0.27 * size * len(text) + 3
            canvas.box(palette.PAPER, x - half, y - 0.7 * size, 2 * half, 1.4 * size, 4)
            canvas.text(text, (x, y), size)
        fills = None if values is None else self.shown.shades(values).tolist()
        sources = {source for source, _ in self.edges}
        for node, (x, y) in enumerate(self.places[:_MOST_NODES].tolist()):
            final = self.edges and node not in sources
            canvas.disc(palette.GREEN if final else palette.SLATE, (x, y), self.radius)
            canvas.disc(fills[node] if fills else palette.WHITE, (x, y), self.radius * (0.8 if final else 0.92))
            self._name(canvas, node, palette.INK)
            if values is not None and self.radius > 12:
                canvas.text(f"V {number(values[node])}", (x, y + 1.5 * self.radius), 1.1 * size, palette.BLUE)

    def _name(self, canvas: Canvas, node: int, colour: palette.Colour) -> None:
        if self.radius >= 8:
            name = label_of(self.world.process.states[node])
            canvas.text(name, self.places[node].tolist(), self.radius * min(0.85, 2.8 / len(name or " ")), colour)

    def draw(self, canvas: Canvas, s: FiniteState, trail: Trail) -> None:
        for node in np.unique(trail[:, 0].astype(int)).tolist():
            here = node == s.node
            canvas.disc(palette.BLUE if here else palette.pale(palette.SKY, 0.5), self.places[node], 0.8 * self.radius)
            self._name(canvas, node, palette.WHITE if here else palette.INK)
