"""An endless forest. The ground is cut into square plots, and each plot's tree follows from the episode's seed."""

import math

from rl_envs.authoring import Bits, Vec2, along, clip, distance, next_fraction, rule, scramble, unsigned
from rl_envs.worlds.cinema.parameters import Parameters

_NOWHERE = Vec2(1e12, 1e12)


@rule
def plots(w: Parameters, low: float, high: float) -> range:
    """The columns, or the rows, of the plots that reach into this stretch."""
    return range(math.floor(low / w.tree_spacing), math.floor(high / w.tree_spacing) + 1)


@rule
def tree_in(forest: Bits, w: Parameters, column: int, row: int) -> Vec2:
    """Where a plot's tree stands. A plot with no tree gives a place far from everything."""
    stream, x = next_fraction(scramble(unsigned(forest + unsigned(column * 1_000_003 + row))))
    stream, y = next_fraction(stream)
    room, corner = w.tree_spacing - 2 * w.tree_margin, w.tree_spacing * Vec2(float(column), float(row))
    tree = corner + Vec2(w.tree_margin + room * x, w.tree_margin + room * y)
    return tree if next_fraction(stream)[1] < w.tree_cover else _NOWHERE


@rule
def meets_a_tree(forest: Bits, w: Parameters, start: Vec2, end: Vec2, radius: float) -> bool:
    """Whether a disc meets one on its way between two points. With a radius of 0, the disc is a line of sight."""
    way = end - start
    for column in plots(w, min(start.x, end.x), max(start.x, end.x)):
        for row in plots(w, min(start.y, end.y), max(start.y, end.y)):
            tree = tree_in(forest, w, column, row)
            nearest = start + clip(along(way, tree - start) / max(along(way, way), 1e-18), 0.0, 1.0) * way
            if distance(nearest, tree) < w.tree_radius + radius:
                return True
    return False
