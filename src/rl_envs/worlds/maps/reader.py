"""The one reader of `layout=`: a file, a string, a list of rows or an array."""

import dataclasses
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rl_envs.worlds.maps import files
from rl_envs.worlds.maps.headings import without_headings
from rl_envs.worlds.maps.legend import DIGITS, EXITS_HINT, Legend, spelled
from rl_envs.worlds.maps.plan import FREE, LETTER_OF, WALL, WHICH_IS_WALL, Map, refuse, refuse_size
from rl_envs.worlds.maps.text import Row, rows_of_text, with_blanks_restored

_KIND_OF = {letter: kind for kind, letter in enumerate(LETTER_OF)} | {"F": FREE, "1": FREE, "0": WALL}

# Sturtevant's pathfinding benchmarks: ground and swamp can be crossed; trees, water and what is out of bounds cannot.
_MOVING_AI = re.compile(r"\s*type\s+octile\s+height\s+(\d{1,9})\s+width\s+(\d{1,9})\s+map\s*?[\r\n]")
_MOVING_AI_LEGEND = {"G": ".", "S": ".", "T": "#", "W": "#", "@": "#", "O": "#"}
_LONG_NUMBER = re.compile(r"\d\.?\d")


def read_map(layout: Any, legend: Mapping[str, str] | None = None, trim: bool = False, has_exits: bool = False) -> Map:
    """`trim` lets a ROS map lose its margin, for a world that measures in metres and not in cells.

    With `has_exits`, a cell that holds a number is an exit with that reward.
    """
    drawn = _read(layout, Legend(legend, has_exits), trim)
    if has_exits and not drawn.exits:
        raise ValueError('exits="map" needs a map with a number in at least one cell')
    return drawn


def _read(layout: Any, legend: Legend, trim: bool = False) -> Map:
    if isinstance(layout, os.PathLike) or (isinstance(layout, str) and _names_a_file(layout)):
        return _from_file(Path(layout).expanduser(), legend, trim)
    if isinstance(layout, str):
        return _from_text(layout, legend)
    if hasattr(layout, "__array__"):
        return _from_array(np.asarray(layout), legend)
    if not isinstance(layout, list | tuple):
        raise ValueError(f"layout must be a file path, a string, a list of rows or an array, got {layout!r}")
    if all(isinstance(row, str) for row in layout):
        return _from_rows(_rows_of(layout, legend), legend)
    for line, row in enumerate(layout, 1):
        if not hasattr(row, "__len__"):
            raise refuse(line, f"a row must be a string or a list of cells, got {row!r}")
    refuse_size(sum(map(len, layout)))
    rows = [[str(int(cell) if isinstance(cell, bool | np.bool_) else cell) for cell in row] for row in layout]
    if legend.has_exits:  # Berkeley's grids are lists in which a space is a free cell.
        legend = legend.over({" ": "."})
    return _from_rows([Row(line, cells) for line, cells in enumerate(rows, 1)], legend)


def _names_a_file(text: str) -> bool:
    """One line is a path if there is such a file, or if it ends as file names do and no row of a map does."""
    looks_like_one = re.search(r"[/\\]|\w\.(?![fsgch]*$)[a-z]{2,4}$", text[-300:], re.IGNORECASE)
    return len(text.splitlines()) == 1 and (os.path.isfile(text) or looks_like_one is not None)


def _from_file(path: Path, legend: Legend, trim: bool) -> Map:
    suffix = path.suffix.lower()
    if not os.path.isfile(path):
        raise ValueError(f"there is no map file {str(path)!r}")
    if suffix in files.SPREADSHEETS:
        raise ValueError(f"the map {path.name!r} is a spreadsheet's own file; save it as CSV")
    if suffix in files.PICTURES + files.ROS:
        if legend.given:
            raise ValueError(f"the map {path.name!r} is a picture, in which dark is wall, so it takes no legend=")
        return files.read_ros_map(path, trim) if suffix in files.ROS else files.read_picture(path)
    return (
        _from_array(files.read_array(path), legend) if suffix == ".npy" else _from_text(files.read_text(path), legend)
    )


def _from_array(array: np.ndarray, legend: Legend) -> Map:
    refuse_size(array.size)
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        if array.ndim not in (1, 2):
            raise ValueError(f"a map must have rows and columns, but this array has shape {array.shape}")
        return _read((array.astype(str) if array.dtype.kind == "S" else array).tolist(), legend)
    numbers, places = np.unique(array, return_inverse=True)
    cells = np.array([spelled(number) for number in numbers.tolist()], object)[places.reshape(array.shape)]
    return _from_rows([Row(line, row) for line, row in enumerate(cells.tolist(), 1)], legend)


def _from_text(text: str, legend: Legend) -> Map:
    refuse_size(len(text) // 32)
    header = _MOVING_AI.match(text)
    if header:
        legend = legend.over(_MOVING_AI_LEGEND)
        lines, above = text.splitlines(), len(header[0].splitlines())
        rows = [Row(line, row.strip()) for line, row in enumerate(lines[above:], above + 1) if row.strip()]
        drawn = _from_rows(rows, legend)
        if drawn.kinds.shape != (int(header[1]), int(header[2])):
            raise refuse(2, f"the header says {header[1]}×{header[2]}, but the map has shape {drawn.kinds.shape}")
        return dataclasses.replace(drawn, ends_in_corners=True)
    rows = _rows_of(text.splitlines(), legend)
    if rows and any(all(row.cells[side] == " " for row in rows) for side in (0, -1)):
        raise refuse(
            rows[0].line, "a whole side of the map is blank, and may be floor or a margin; delete it or use dots"
        )
    return _from_rows(rows, legend)


def _rows_of(lines: Sequence[str], legend: Legend) -> list[Row]:
    rows = without_headings(rows_of_text(lines, legend), legend)
    for row in rows if legend.has_exits else ():
        if isinstance(row.cells, str) and _LONG_NUMBER.search(row.cells):
            raise refuse(row.line, "it is unclear where a number ends; put spaces or commas between the cells")
    return with_blanks_restored(rows) if legend.has_blanks else rows


def _from_rows(rows: list[Row], legend: Legend) -> Map:
    if not rows or not rows[0].cells:
        raise refuse(1, "the map is empty")
    refuse_size(sum(len(row.cells) for row in rows))
    first = rows[0]
    kind_of: dict[str, int] = {}
    uses_digits: set[bool] = set()  # For the cells that the legend leaves to our own symbols.
    for row in rows:
        for cell in [cell for cell in dict.fromkeys(row.cells) if cell not in kind_of]:
            if (symbol := legend.symbol(cell)) is None:
                raise refuse(row.line, legend.complaint(cell))
            uses_digits |= set() if legend.names(cell) else {symbol in DIGITS}
            if len(uses_digits) > 1:
                hints = WHICH_IS_WALL + EXITS_HINT
                raise refuse(row.line, f"{cell!r} mixes letters with 1 and 0; use one form, or give {hints}")
            kind_of[cell] = _KIND_OF[symbol]
        if len(row.cells) != len(first.cells):
            hint = '; if spaces are floor, give legend={" ": "."}' * (type(row.cells) is not type(first.cells))
            problem = f"this row has {len(row.cells)} cells, but line {first.line} has {len(first.cells)}"
            raise refuse(row.line, problem + hint)
        if row.margin != first.margin:
            raise refuse(row.line, f"a cell is empty, or this row does not start under line {first.line}")
    kinds = np.fromiter((kind_of[cell] for row in rows for cell in row.cells), np.uint8).reshape(len(rows), -1)
    rewards = {cell: reward for cell in kind_of if (reward := legend.exit_reward(cell)) is not None}
    cells = ((r, c, cell) for r, row in enumerate(rows if rewards else ()) for c, cell in enumerate(row.cells))
    exits = {(r, c): rewards[cell] for r, c, cell in cells if cell in rewards}
    is_matrix = not exits and all(spelled(cell).removeprefix("-").isdecimal() for cell in kind_of)
    drawn = Map(kinds, np.array([row.line for row in rows]), is_matrix, True in uses_digits, exits=exits)
    _refuse_if_inside_out(drawn)
    return drawn


def _refuse_if_inside_out(drawn: Map) -> None:
    """Most mazes in print have 1 for a wall, and a wall all round but for a way in and a way out."""
    walls = drawn.kinds == WALL
    inner = np.count_nonzero(walls[1:-1, 1:-1])
    if drawn.zero_is_wall and inner and np.count_nonzero(walls) - inner <= 2:
        raise drawn.refuse(
            (0, 0),
            f"the border is nearly all 1, so it is unclear which digit is a wall; give {WHICH_IS_WALL}, "
            'or legend={"1": ".", "0": "#"} if 0 is',
        )
