"""A map once it has been read: the kind of each cell, and where its start and goals are."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rl_envs.authoring import Cell, Number, Several

FREE, WALL, START, GOAL, CLIFF, HOLE = range(6)
NAMES = ("a free cell", "a wall", "the start", "the goal", "a cliff", "a hole")
LETTER_OF = ".#SGCH"
MOST_CELLS = 1_000_000
WHICH_IS_WALL = 'legend={"1": "#", "0": "."} if 1 is a wall'

CELL = Several(2, Number(0, 1e6, whole=True))


def refuse(line: int, problem: str) -> ValueError:
    return ValueError(f"map, line {line}: {problem}")


def refuse_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise ValueError(f"the map has more than {MOST_CELLS:,} cells, which is the limit")


class Placement(NamedTuple):
    """Where a map lies on the floor."""

    cell_size: float  # m
    corner: complex = 0j  # x + iy of the bottom left corner, in m.
    yaw: float = 0.0  # rad, anticlockwise about that corner.

    @property
    def stride(self) -> complex:
        """The step of one cell to the right. Times i, it is one cell up."""
        return complex(self.cell_size * np.exp(1j * self.yaw))


@dataclasses.dataclass(frozen=True, eq=False)
class Map:
    kinds: NDArray[np.uint8]
    lines: NDArray[np.int64]  # The line that each row came from.
    ends_in_corners: bool  # Unless they are marked or given, the start is top left and the goal bottom right.
    zero_is_wall: bool = False  # By our convention, and not because a legend said so.
    placement: Placement | None = None
    exits: Mapping[Cell, float] = dataclasses.field(default_factory=dict)  # Free cells that had a number in them.

    @classmethod
    def of_walls(cls, walls: NDArray[np.bool_], placement: Placement | None = None) -> Map:
        refuse_size(walls.size)
        return cls(np.where(walls, WALL, FREE).astype(np.uint8), np.arange(1, len(walls) + 1), True, False, placement)

    def cells(self, kind: int) -> list[Cell]:
        return [(row, column) for row, column in np.argwhere(self.kinds == kind).tolist()]

    def refuse(self, cell: Cell, problem: str) -> ValueError:
        return refuse(self.lines[cell[0]], problem)

    def allow_only(self, kinds: tuple[int, ...], world: str) -> None:
        if len(useless := np.argwhere(~np.isin(self.kinds, kinds))):
            cell = tuple(useless[0])
            raise self.refuse(
                cell, f"{world} has no use for {LETTER_OF[self.kinds[cell]]!r}, {NAMES[self.kinds[cell]]}"
            )

    def only(self, kind: int) -> Cell | None:
        cells = self.cells(kind)
        if len(cells) > 1:
            raise self.refuse(cells[1], f"a second {LETTER_OF[kind]!r}; there can be only one")
        return cells[0] if cells else None

    def with_ends(self, start: Cell | None, goal: Cell | None, needs_goal: bool = True, is_walked: bool = True) -> Map:
        """The map with its start and goal marked and, if walking is the only way there, checked to be joined."""
        kinds = self.kinds.copy()
        marked = dataclasses.replace(self, kinds=kinds)
        if self.ends_in_corners:
            start = start or (None if START in kinds else (0, 0))
            goal = goal or (None if GOAL in kinds else (kinds.shape[0] - 1, kinds.shape[1] - 1))
        kinds[(kinds == START) & bool(start) | (kinds == GOAL) & bool(goal)] = FREE
        for kind, name, cell in ((START, "start", start), (GOAL, "goal", goal)):
            if cell:
                cell = inside(name, cell, kinds.shape)
                if kinds[cell] != FREE:
                    hint = f", or {WHICH_IS_WALL}" * self.zero_is_wall
                    raise self.refuse(cell, f"the {name} {cell} is on {NAMES[kinds[cell]]}; give another {name}={hint}")
                kinds[cell] = kind
            elif kind not in kinds and (needs_goal or kind == START):
                lines = f"lines {self.lines[0]} to {self.lines[-1]}"
                raise ValueError(f"map, {lines}: there is no {name}; mark it {LETTER_OF[kind]} or give {name}=")
        first = marked.only(START)
        if is_walked and len(cut_off := np.argwhere((kinds == GOAL) & ~marked.joined_to(first))):
            row, column = cut_off[0].tolist()
            raise self.refuse((row, column), f"the goal {row, column} cannot be reached from the start")
        return marked

    def joined_to(self, cell: Any) -> NDArray[np.bool_]:
        """The cells that could be walked to from this one, if goals did not end the walk."""
        from scipy.ndimage import label  # Slow to import, and only maps need it.

        regions = label(np.isin(self.kinds, (FREE, START, GOAL)))[0]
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


def read_wind(name: str, value: Any) -> tuple[int, ...]:
    """A whole number for each column."""
    if not isinstance(value, list | tuple | np.ndarray) or not len(np.array(value, object).shape):
        raise ValueError(f"{name} must be a list with a whole number for each column, got {value!r}")
    return Several(len(value), Number(-1000, 1000, whole=True))(name, value)


def grid_shape(name: str, value: Any) -> tuple[int, int]:
    rows, columns = Several(2, Number(2, 1e6, whole=True))(name, value)
    refuse_size(rows * columns)
    return rows, columns
