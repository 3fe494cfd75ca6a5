"""The one reader of `layout=`: a file, a string, a list of rows or an array."""

from __future__ import annotations

import dataclasses
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.engine.options import Number, Several
from rl_envs.worlds.maps.text import DIGITS, Row, describe, refuse, refuse_size, rows_of_text, symbol

FREE, WALL, START, GOAL, CLIFF, HOLE = range(6)
NAMES = ("a free cell", "a wall", "the start", "the goal", "a cliff", "a hole")
LETTER_OF = ".#SGCH"

_KIND_OF = {letter: kind for kind, letter in enumerate(LETTER_OF)} | {"F": FREE, "1": FREE, "0": WALL}
_MOST_BYTES = 32_000_000  # Room for the largest map at numpy.savetxt's 25 bytes a cell.

Cell = tuple[int, int]
CELL = Several(2, Number(0, 1e6, whole=True))


@dataclasses.dataclass(frozen=True, eq=False)
class Map:
    kinds: NDArray[np.uint8]
    lines: NDArray[np.int64]  # The line that each row came from.
    is_matrix: bool

    def cells(self, kind: int) -> list[Cell]:
        return [(row, column) for row, column in np.argwhere(self.kinds == kind).tolist()]

    def refuse(self, cell: Cell, problem: str) -> ValueError:
        return refuse(self.lines[cell[0]], problem)

    def allow_only(self, kinds: tuple[int, ...], world: str) -> None:
        for row, column in np.argwhere(~np.isin(self.kinds, kinds))[:1]:
            kind = self.kinds[row, column]
            raise self.refuse((row, column), f"{world} has no use for {LETTER_OF[kind]!r}, {NAMES[kind]}")

    def only(self, kind: int) -> Cell | None:
        cells = self.cells(kind)
        if len(cells) > 1:
            raise self.refuse(cells[1], f"a second {LETTER_OF[kind]!r}; there can be only one")
        return cells[0] if cells else None

    def with_ends(self, start: Cell | None, goal: Cell | None, needs_goal: bool = True) -> Map:
        """The map with its start and goal marked, and checked to be joined."""
        kinds = self.kinds.copy()
        marked = Map(kinds, self.lines, self.is_matrix)
        corners = {START: (0, 0), GOAL: (kinds.shape[0] - 1, kinds.shape[1] - 1)}
        ends = {
            kind: cell or (corners[kind] if self.is_matrix else None) for kind, cell in ((START, start), (GOAL, goal))
        }
        kinds[np.isin(kinds, [kind for kind, cell in ends.items() if cell])] = FREE
        for kind, name in ((START, "start"), (GOAL, "goal")):
            if cell := ends[kind]:
                cell = inside(name, cell, kinds.shape)
                if kinds[cell] != FREE:
                    raise self.refuse(cell, f"the {name} {cell} is on {NAMES[kinds[cell]]}")
                kinds[cell] = kind
            elif kind not in kinds and (needs_goal or kind == START):
                lines = f"lines {self.lines[0]} to {self.lines[-1]}"
                raise ValueError(f"map, {lines}: there is no {name}; mark it {LETTER_OF[kind]} or give {name}=")
        reached = marked.joined_to(marked.only(START))
        padded = np.pad(reached, 1)
        beside = padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
        for row, column in np.argwhere((kinds == GOAL) & ~beside)[:1].tolist():
            raise self.refuse((row, column), f"the goal {row, column} cannot be reached from the start")
        return marked

    def joined_to(self, cell: Any, through: tuple[int, ...] = (FREE, START)) -> NDArray[np.bool_]:
        """The cells that can be walked to from this one."""
        from scipy.ndimage import label  # Slow to import, and only maps need it.

        regions = label(np.isin(self.kinds, through))[0]
        return regions == regions[cell]


def inside(name: str, value: Any, shape: tuple[int, ...]) -> Cell:
    row, column = CELL(name, value)
    if row >= shape[0] or column >= shape[1]:
        raise ValueError(f"{name} {row, column} is outside the {shape[0]}×{shape[1]} grid")
    return row, column


def read_cell(name: str, value: Any, shape: tuple[int, ...]) -> int:
    """A cell's number, from that number or from (row, column)."""
    if isinstance(value, list | tuple) or np.ndim(value):
        row, column = inside(name, value, shape)
        return row * shape[1] + column
    return int(Number(0, shape[0] * shape[1] - 1, whole=True)(name, value))


def grid_shape(name: str, value: Any) -> tuple[int, int]:
    rows, columns = Several(2, Number(2, 1e6, whole=True))(name, value)
    refuse_size(rows * columns)
    return rows, columns


def read_map(name: str, layout: Any) -> Map:
    if isinstance(layout, Map):
        return layout
    if isinstance(layout, np.ndarray):
        refuse_size(layout.size)
        if layout.ndim == 2 and layout.size and layout.dtype.kind in "biuf" and np.isin(layout, (0, 1)).all():
            return Map(np.where(layout, FREE, WALL).astype(np.uint8), np.arange(1, len(layout) + 1), True)
        layout = (layout.astype(str) if layout.dtype.kind == "S" else layout).tolist()
    if isinstance(layout, os.PathLike) or (isinstance(layout, str) and _names_a_file(layout)):
        layout = _read_file(Path(layout).expanduser())
    if isinstance(layout, str):
        refuse_size(len(layout) // 32)
        return _from_rows(rows_of_text(layout.splitlines()))
    if not isinstance(layout, list | tuple):
        raise ValueError(f"{name} must be a file path, a string, a list of rows or an array, got {layout!r}")
    if all(isinstance(row, str) for row in layout):
        return _from_rows(rows_of_text(layout))
    for line, row in enumerate(layout, 1):
        if not hasattr(row, "__len__"):
            raise refuse(line, f"a row must be a string or a list of cells, got {row!r}")
    refuse_size(sum(map(len, layout)))
    return _from_rows([Row(line, [_spelled(cell) for cell in row]) for line, row in enumerate(layout, 1)])


def _spelled(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, bool | np.bool_) else str(cell).strip()


def _names_a_file(text: str) -> bool:
    """One line is a path if there is such a file, or if it ends as file names do and no row of a map does."""
    looks_like_one = re.search(r"[/\\]|\w\.(?![fsgch]*$)[a-z]{2,4}$", text[-300:], re.IGNORECASE)
    return len(text.splitlines()) == 1 and (os.path.isfile(text) or looks_like_one is not None)


def _read_file(path: Path) -> str:
    if not os.path.isfile(path):
        raise ValueError(f"there is no map file {str(path)!r}")
    if path.stat().st_size > _MOST_BYTES:
        refuse_size(_MOST_BYTES)
    return path.read_text("utf-8-sig", errors="replace")


def _from_rows(rows: list[Row]) -> Map:
    if not rows or not rows[0].cells:
        raise refuse(1, "the map is empty")
    first = rows[0]
    refuse_size(sum(len(row.cells) for row in rows))
    is_matrix = symbol(first.cells[0]) in tuple(DIGITS)
    kind_of: dict[str, int] = {}
    for row in rows:
        for cell in [cell for cell in dict.fromkeys(row.cells) if cell not in kind_of]:
            mark = symbol(cell)
            if mark is None:
                raise refuse(row.line, describe(cell))
            if (mark in DIGITS) != is_matrix:
                raise refuse(row.line, f"{cell!r} mixes letters with 1 and 0; use one form or the other")
            kind_of[cell] = _KIND_OF[mark]
        if len(row.cells) != len(first.cells):
            raise refuse(row.line, f"this row has {len(row.cells)} cells, but line {first.line} has {len(first.cells)}")
        if row.margin != first.margin:
            raise refuse(row.line, f"a cell is empty, or this row does not start under line {first.line}")
    kinds = np.fromiter((kind_of[cell] for row in rows for cell in row.cells), np.uint8).reshape(len(rows), -1)
    return Map(kinds, np.array([row.line for row in rows]), is_matrix)
