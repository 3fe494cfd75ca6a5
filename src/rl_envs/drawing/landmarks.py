"""What is painted on a grid's special cells: the start, prizes, exits, teleports and wind."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray

from rl_envs.drawing import icons, palette
from rl_envs.drawing.board import BoardView
from rl_envs.drawing.canvas import Canvas, number

Board = BoardView[Any]
_LEGIBLE = 32  # Pixels a cell from which there is room for words.


def signed(reward: float) -> str:
    return number(reward, sign="+" if reward else "")


def paint_start(board: Board, canvas: Canvas, cell: int) -> None:
    if board.cell >= _LEGIBLE:
        x, y = board.centre(cell)
        canvas.text("start", (x, y + 0.36 * board.cell), min(0.22 * board.cell, 20), palette.BLUE)


def paint_prize(board: Board, canvas: Canvas, cell: int, icon: icons.Icon, label: str) -> None:
    (x, y), size = board.centre(cell), board.cell
    icon(icons.Pen(canvas, (x, y - 0.12 * size * bool(label)), size * (0.8 if label else 1)))
    canvas.text(label, (x, y + 0.33 * size), min(0.24 * size, 28))


def exit_colours(rewards: NDArray[np.float64]) -> NDArray[np.uint8]:
    colours = np.array([palette.pale(palette.RED, 0.55), palette.MIST, palette.pale(palette.GREEN, 0.6)], np.uint8)
    return colours[np.sign(rewards).astype(int) + 1]


def paint_exit(board: Board, canvas: Canvas, cell: int, reward: float) -> None:
    """The reward in a frame, as the textbooks draw it."""
    centre, side, label = board.centre(cell), 0.76 * board.cell, signed(reward)
    canvas.outline(palette.SLATE, centre, side, side, max(1, 0.025 * board.cell))
    canvas.text(label, centre, board.cell * min(0.34, 1.1 / len(label)))


def paint_teleport(board: Board, canvas: Canvas, source: int, target: int, reward: float) -> None:
    """A bent arrow, which keeps to one side of the cells so that their numbers stay clear."""
    a, b = (np.add(board.centre(cell), (0.3 * board.cell, 0)) for cell in (source, target))
    span, width = max(float(np.linalg.norm(b - a)), 1.0), max(1.5, 0.04 * min(board.cell, 100))
    t, side = np.linspace(0, 1, 40)[:, None], np.array([b[1] - a[1], a[0] - b[0]]) / span
    points = a + t * (b - a) + 0.8 * board.cell * t * (1 - t) * side
    neck = np.flatnonzero(np.linalg.norm(points - b, axis=1) <= 5 * width)[0]
    canvas.disc(palette.PINK, a.tolist(), 2 * width)
    canvas.path(palette.PINK, points[: neck + 1].tolist(), width)
    canvas.arrow(palette.PINK, points[max(0, neck - 1)].tolist(), b.tolist(), width, 4 * width)
    if board.cell >= _LEGIBLE:
        at = a[0] + 0.17 * board.cell, a[1] - 0.3 * board.cell
        canvas.text(signed(reward), at, min(0.24 * board.cell, 24), palette.mix(palette.PINK, palette.INK, 0.4), 1)


def above_the_wind(board: Board) -> pygame.Rect:
    """The view's area, less a strip in which each column's wind is written."""
    area = board.area
    return pygame.Rect(area.left, area.top, area.width, area.height - board.heading)


def paint_wind(board: Board, canvas: Canvas, wind: Sequence[int]) -> None:
    """Each column's strength under the grid and, where no overlay needs the room, as chevrons in its cells."""
    size = board.cell
    for column, strength in enumerate(wind if any(wind) else ()):
        x, foot = board.centre(column)[0], board.top + board.rows * size + 0.65 * board.heading
        if board.heading:
            canvas.text(number(strength), (x, foot), min(0.6 * board.heading, 0.6 * size), palette.BLUE)
        for row in range(0 if board.has_overlay else board.rows):
            count, tip = min(abs(strength), 4), -0.07 * size * np.sign(strength)
            for k in range(count):
                y = board.centre(row * board.columns)[1] + (k - (count - 1) / 2) * 0.17 * size
                chevron = [(x - 0.16 * size, y - tip), (x, y + tip), (x + 0.16 * size, y - tip)]
                canvas.path(palette.pale(palette.SKY, 0.45), chevron, 0.04 * size)
