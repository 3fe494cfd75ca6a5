"""Reads a target's `path`: a name, a list of waypoints, or a CSV file of positions that may have times."""

import datetime
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rl_envs.authoring import Check, FloatRows, Floats, OneOf, rows_of
from rl_envs.worlds.sheets import MOST_ROWS, Sheet, read_sheet

LONGEST_LOG = 86_400.0  # s
_MOST_WAYPOINTS = 10_000
_WORDS = {"t": ("t", "time", "timestamp", "seconds", "datetime"), **{axis: (axis, f"t{axis}") for axis in "xyz"}}
_SECONDS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60.0}
_METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "km": 1e3, "ft": 0.3048}
_HEADING = "a heading such as time,x,y,z, with seconds and metres"


class Log(NamedTuple):
    times: Floats  # s, rising from 0
    points: FloatRows


def path_check(names: tuple[str, ...], form: str, widths: tuple[int, ...]) -> Check:
    """The check gives one of the names, an array of waypoints, or a Log."""

    def check(name: str, value: Any) -> Any:
        if isinstance(value, Log) or (isinstance(value, str) and value in names):
            return value
        most = _MOST_WAYPOINTS
        if isinstance(value, str | os.PathLike):
            if not (file := Path(value).expanduser()).is_file():
                if file.suffix or isinstance(value, os.PathLike):
                    raise ValueError(f"there is no {name} file {str(file)!r}")
                return OneOf(names)(name, value)
            times, value = _read_file(f"the {name} {str(file)!r}", file)
            value, most = value[:, : max(widths)], MOST_ROWS
            if times is not None:
                return Log(times, value)
        points = rows_of(name, value, f"{form} waypoints, a CSV file, or one of {', '.join(names)}", widths, most)
        points = points[np.concatenate([[True], np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-6])]
        if len(points) < 2:
            raise ValueError(f"{name} needs at least two different waypoints")
        return points

    return check


def refuse_idle_speed(w: Any) -> None:
    if isinstance(w.path, Log) and w.speed != w.declared()["speed"].default:
        raise ValueError("this path has times, which set the target's speed; leave speed out")


def _columns_in(heading: list[str]) -> dict[str, list[tuple[int, str]]]:
    """For each of t, x, y and z that it has: the columns with that name, and what follows the name, such as a unit."""
    found: dict[str, list[tuple[int, str]]] = {}
    for k, cell in enumerate(heading):
        words = [word for word in re.findall(r"[^\W_]+", cell) if word not in ("pos", "position")] or [""]
        for key in (key for key, names in _WORDS.items() if words[0] in names):
            found.setdefault(key, []).append((k, " ".join(words[1:])))
    return found


def _named(where: str, sheet: Sheet) -> tuple[list[list[str]], dict[str, float]]:
    """The rows' useful cells, and for each of those columns its key and its unit's size. With no heading, no keys."""
    heading = next((cells for cells in reversed(sheet.headings) if {"x", "y"} <= _columns_in(cells).keys()), [])
    if not heading and (words := [c for c in sheet.headings if sheet.rows and len(c) == len(sheet.rows[0]) > 1]):
        raise ValueError(f"{where} has the columns {', '.join(words[-1])}; it needs {_HEADING}")
    columns, units = [], {}
    for key, found in _columns_in(heading).items():
        known = _SECONDS if key == "t" else _METRES
        usable = [(k, unit) for k, unit in found if not unit or unit in known]
        if len(usable) != 1:
            names = ", ".join(repr(heading[k]) for k, _ in found)
            raise ValueError(f"{where} has {names}; it needs one such column, with no unit or in {', '.join(known)}")
        columns.append(usable[0][0])
        units[key] = known.get(usable[0][1], 1.0)
    return sheet.picked(heading, columns), units


def _number(cell: str, is_time: bool) -> float:
    if is_time and ":" in cell:
        moment = datetime.datetime.fromisoformat(
            cell if "-" in cell[:5] else f"1970-01-01 {'0' * (cell[1:2] == ':')}{cell}"
        )
        return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
    return float(cell)


def _read_file(where: str, file: Path) -> tuple[Floats | None, FloatRows]:
    sheet = read_sheet(where, file)
    rows, units = _named(where, sheet)
    if len(rows) < 2:
        raise ValueError(f"{where} needs at least two rows of numbers")
    keys = list(units) or {2: "xy", 3: "xyz", 4: "txyz"}.get(len(rows[0]))
    if not keys:
        raise ValueError(f"{where} has {len(rows[0])} columns; it needs {_HEADING}")
    table = np.full((len(rows), len(keys)), np.nan)
    for k, (line, cells) in enumerate(zip(sheet.lines, rows, strict=True)):
        try:
            table[k] = [_number(cell, key == "t") * units.get(key, 1.0) for cell, key in zip(cells, keys, strict=True)]
        except ValueError:
            raise ValueError(f"line {line} of {where} needs a number for each of {', '.join(keys)}: {cells}") from None
    if (bad := ~(np.abs(table) < [1e10 if key == "t" else 1e9 for key in keys]).all(axis=1)).any():
        line = sheet.lines[bad.argmax()]
        raise ValueError(f"line {line} of {where} is too large or not finite; name any other unit, as in time_ms")
    if not units and len(keys) == 3 and (np.diff(table[:, 0]) > 0).all():
        raise ValueError(f"{where} may hold time, x and y, or x, y and z; give it {_HEADING}")

    columns = dict(zip(keys, table.T, strict=True))
    points = np.column_stack([columns[axis] for axis in "xyz" if axis in columns])
    if "t" not in columns:
        return None, points
    times = columns["t"] - columns["t"][0]
    if (backwards := np.diff(times) < 0).any():
        raise ValueError(f"line {sheet.lines[backwards.argmax() + 1]} of {where} goes back in time")
    if not 0 < times[-1] <= LONGEST_LOG:
        raise ValueError(
            f"{where} lasts {times[-1]:,g} s; it must last more than 0 and at most {LONGEST_LOG:,g}. "
            "Name any other unit in the heading, as in time_ms"
        )
    # A clock that is coarser than the samples repeats its time. Such samples are averaged.
    times, moment, counts = np.unique(times, return_inverse=True, return_counts=True)
    return times, np.column_stack([np.bincount(moment, axis) / counts for axis in points.T])
