"""A grid world from the user's own map."""

import re
from collections.abc import Mapping
from typing import Any

from rl_envs.authoring import ANY, PROBABILITY, Cell, OneOf, as_given, derived, given_or, option, rule
from rl_envs.worlds.grid.base import GridBase
from rl_envs.worlds.grid.rules import OUT, Board, Rewards, paying
from rl_envs.worlds.maps import legend as legends
from rl_envs.worlds.maps.plan import CELL, FREE, GOAL, HOLE, NAMES, START, WALL, inside, read_wind
from rl_envs.worlds.maps.reader import read_map

EXAMPLE = ("S..#....", ".#.#.##.", ".#...H..", ".###.#..", "..CC...G")
IN_THE_MAP = "map"


def _from_json(key: Any) -> Any:
    """A stored spec has the key (0, 2) as text."""
    match = re.fullmatch(r"\((\d+), (\d+)\)", key) if isinstance(key, str) else None
    return tuple(map(int, match.groups())) if match else key


def reward_table(name: str, value: Any) -> dict[Cell, float]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a dict from (row, column) to a reward, got {value!r}")
    return {CELL(f"a key of {name}", _from_json(cell)): ANY(f"{name}[{cell}]", paid) for cell, paid in value.items()}


def read_exits(name: str, value: Any) -> dict[Cell, float] | str:
    return OneOf((IN_THE_MAP,))(name, value) if isinstance(value, str) else reward_table(name, value)


def read_teleports(name: str, value: Any) -> dict[Cell, tuple[Cell, float]]:
    entries = value.values() if isinstance(value, Mapping) else [None]
    if not all(isinstance(entry, list | tuple) and len(entry) == 2 for entry in entries):
        raise ValueError(f"{name} must be a dict from (row, column) to ((row, column), reward), got {value!r}")
    return {
        CELL(f"a key of {name}", _from_json(cell)): (CELL(f"{name}[{cell}][0]", to), ANY(f"{name}[{cell}][1]", paid))
        for cell, (to, paid) in value.items()
    }


class GridWorld(GridBase):
    """Reach a goal on a map of your own, past walls, cliffs and holes."""

    layout: Any = option(EXAMPLE, "a map: a file path, a string, a list of rows or an array", as_given)
    legend: dict[str, str] | None = option(None, legends.DOC, legends.read_legend)
    start: Cell | None = option(None, "(row, column), in place of the map's", CELL)
    goal: Cell | None = option(None, "(row, column), in place of the map's", CELL)
    move_reward: float = option(-1.0, "paid for entering a free cell or the start")
    goal_reward: float = option(10.0, "paid for entering a goal")
    cliff_reward: float = option(-100.0, "paid for stepping off a cliff")
    hole_reward: float = option(-100.0, "paid for falling into a hole")
    wall_reward: float | None = option(None, "paid for a bump into a wall or the edge; `move_reward` if None")
    cell_rewards: dict[Cell, float] | None = option(None, "`{(row, column): reward}` for entering", reward_table)
    cliff_ends_episode: bool = option(False, "end the episode at a fall, instead of going back to the start")
    slip: float = option(0.0, "the chance of going sideways, split evenly", PROBABILITY)
    wind: tuple[int, ...] | None = option(None, "for each column, how many rows up a move from it is blown", read_wind)
    teleports: dict[Cell, tuple[Cell, float]] | None = option(
        None, "`{cell: (cell, reward)}`: any move from the first goes to the second", read_teleports
    )
    exits: Any = option(
        None,
        f'`{{(row, column): reward}}`: any move from there ends the episode; `"{IN_THE_MAP}"` takes the map\'s numbers',
        read_exits,
    )

    @derived
    def board(self) -> Board:
        drawn = read_map(self.layout, self.legend, has_exits=self.exits == IN_THE_MAP)
        exits, teleports = drawn.exits if self.exits == IN_THE_MAP else self.exits or {}, self.teleports or {}
        pays = bool(self.cell_rewards or exits or teleports)
        drawn = drawn.with_ends(self.start, self.goal, needs_goal=not pays, is_walked=not teleports)
        kinds = drawn.kinds
        for cell in self.cell_rewards or ():
            if kinds[inside("the cell_rewards key", cell, kinds.shape)] == WALL:
                raise drawn.refuse(cell, f"cell_rewards names {cell}, which is a wall")
        board = self.board_from(kinds, self.cell_rewards, self.cliff_ends_episode)

        def number_of(name: str, cell: Cell, *allowed: int) -> int:
            if (kind := kinds[inside(name, cell, kinds.shape)]) not in (FREE, START, *allowed):
                raise drawn.refuse(cell, f"{name} {cell} is on {NAMES[kind]}")
            return cell[0] * board.columns + cell[1]

        if both := exits.keys() & teleports.keys():
            raise ValueError(f"{both.pop()} is in both exits and teleports")
        for cell, reward in exits.items():
            source = number_of("the exit", cell)
            board.leads_to[source], board.leaving_rewards[source] = OUT, reward
        for cell, (target, reward) in teleports.items():
            source = number_of("the teleport", cell)
            board.leads_to[source] = number_of("the teleport's end", target, GOAL, HOLE)
            board.leaving_rewards[source] = reward
        if self.wind is not None:
            if len(self.wind) != board.columns:
                raise ValueError(f"wind has {len(self.wind)} numbers, but the map has {board.columns} columns")
            board.wind[:] = self.wind
        return board

    @derived
    @rule
    def rewards(self) -> Rewards:
        bump = given_or(self.wall_reward, self.move_reward)
        return paying(self.move_reward, bump, self.goal_reward, self.cliff_reward, self.hole_reward)

    @derived
    @rule
    def slip_chance(self) -> float:
        return self.slip
