"""Reads a track: DeepRacer's table of the middle and both borders, or the racing one of the middle and two widths."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from rl_envs.authoring import OneOf
from rl_envs.worlds.driving.tracks import NAMES, Outline
from rl_envs.worlds.sheets import MOST_ROWS, read_sheet, refuse_large_file

_COLUMNS = r"^x(?![a-z])", r"^y(?![a-z])", "right", "left"
_FORMS = "x, y, the width to the right and that to the left; or x and y of the middle and of each border"


def read_track(name: str, value: Any) -> str | Outline:
    if isinstance(value, Outline) or (isinstance(value, str) and value in NAMES):
        return value
    if not isinstance(value, str | os.PathLike):
        return _outline(name, value)
    if not (path := Path(value).expanduser()).is_file():
        if path.suffix or isinstance(value, os.PathLike):
            raise ValueError(f"there is no {name} file {str(path)!r}")
        return OneOf(NAMES)(name, value)
    where = f"the {name} {str(path)!r}"
    if path.suffix.lower() == ".npy":
        refuse_large_file(where, path)
        try:
            table = np.lib.format.open_memmap(path, mode="r")
        except ValueError as error:
            raise ValueError(f"{where} is not an array of numbers ({error})") from None
        return _outline(where, table)
    sheet = read_sheet(where, path)
    heading = next((names for names in reversed(sheet.headings) if _named_columns(names)), [])
    return _outline(where, sheet.picked(heading, _named_columns(heading)), sheet.lines)


def _named_columns(names: list[str]) -> list[int]:
    """Where x, y and the two widths are, if a heading says so."""
    found = [[k for k, name in enumerate(names) if re.search(word, name)] for word in _COLUMNS]
    return [places[0] for places in found] if all(len(places) == 1 for places in found) else []


def _outline(where: str, table: Any, numbers: Any = None) -> Outline:
    """An array's rows are numbered from 0, and a file's by their lines."""
    if not isinstance(table, list | tuple | np.ndarray) or not np.shape(table[:1] if np.iterable(table) else ()):
        raise ValueError(f"{where} must be one of {', '.join(NAMES)}, a file, or rows of {_FORMS}; got {table!r}")
    if len(table) > MOST_ROWS:
        raise ValueError(f"{where} has {len(table):,} rows; the limit is {MOST_ROWS:,}")
    numbers, rows = np.arange(len(table)) if numbers is None else np.array(numbers), []
    for number, row in zip(numbers, table, strict=True):
        try:
            rows.append(cells := [float(cell) for cell in row])
        except TypeError, ValueError:
            raise ValueError(f"row {number} of {where} is not all numbers: {row}") from None
        if len(cells) not in (4, 6) or len(cells) != len(rows[0]):
            wanted = f"{len(rows[0])}, as the first has" if len(rows) > 1 else f"4 or 6: {_FORMS}"
            raise ValueError(f"row {number} of {where} has {len(cells)} numbers; it needs {wanted}")
        if not all(abs(cell) < 1e9 for cell in cells):
            raise ValueError(f"row {number} of {where} must be finite and within ±1e9, got {cells}")

    pairs = np.array(rows).reshape(len(rows), -1, 2) if rows else np.zeros((0, 2, 2))
    points = pairs @ (1, 1j)
    kept = np.abs(points[:, 0] - np.roll(points[:, 0], -1)) > 1e-9  # Repeated points make segments of no length.
    if kept.sum() < 3:
        raise ValueError(f"{where} needs at least three different points")
    pairs, points, numbers = pairs[kept], points[kept], numbers[kept]
    middle = points[:, 0]
    if pairs.shape[1] == 2:
        room = pairs[:, 1, ::-1]
    else:  # The borders are called inner and outer, so which is on the left depends on the way round.
        ahead, borders = np.roll(middle, -1) - np.roll(middle, 1), points[:, 1:] - middle[:, None]
        room = np.abs(borders) * np.sign((borders * ahead.conj()[:, None]).imag)
        room = (room if np.median(room[:, 0]) > 0 else room[:, ::-1]) * (1, -1)
    if (bad := (room <= 0).any(axis=1)).any():
        raise ValueError(f"row {numbers[bad.argmax()]} of {where} must have some width on each side of its middle")
    return Outline(middle, room, numbers)
