"""The rat maze's options, spaces and expert."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rl_envs.authoring import (
    Cell,
    Column,
    Described,
    Model,
    Number,
    Policy,
    Rules,
    StatePolicy,
    View,
    World,
    as_given,
    derived,
    field_of,
    lookup_policy,
    observation_option,
    optimal_policy,
    option,
)
from rl_envs.worlds.maps import legend as legends
from rl_envs.worlds.maps import plan as maps
from rl_envs.worlds.maps.lettering import as_text
from rl_envs.worlds.maps.plan import CELL, Map, grid_shape, read_cell
from rl_envs.worlds.maps.reader import read_map
from rl_envs.worlds.maze import rules
from rl_envs.worlds.maze.cells import ACTIONS, CHEESE, FREE, RAT, WALL
from rl_envs.worlds.maze.expert import Navigator
from rl_envs.worlds.maze.generator import generate
from rl_envs.worlds.maze.rules import Maze, State

LECTURE_MAZE = ("1011111", "1110010", "0001110", "1111001", "1000111", "1011111", "1110111")


class RatMaze(rules.Parameters, World):
    """Find the cheese. Bumps and retraced steps cost more than new ground, and a hidden budget runs out."""

    frame_size: ClassVar[tuple[int, int]] = (480, 508)
    render_modes: ClassVar[tuple[str, ...]] = ("human", "rgb_array", "ansi")
    trail: ClassVar[tuple[str, ...]] = ("cell",)

    layout: Any = option(None, "a map, in place of the lecture's maze", as_given)
    legend: dict[str, str] | None = option(None, legends.DOC, legends.read_legend)
    size: tuple[int, int] | None = option(None, "rows and columns of a generated maze", grid_shape)
    layout_seed: int | None = option(
        None, "fixes the generated maze; if None, each episode has a new one", Number(0, 2**63, whole=True)
    )
    start: Cell | None = option(None, "(row, column), in place of the map's", CELL)
    goal: Cell | None = option(None, "(row, column) of the cheese, in place of the map's", CELL)
    observation: Any = observation_option("grid")

    def check(self) -> None:
        if self.size and self.layout is not None:
            raise ValueError("give layout= or size=, not both")
        if self.legend is not None and self.layout is None:
            raise ValueError("legend= needs a map in layout=")
        if self.layout_seed is not None and not self.size:
            raise ValueError("layout_seed= needs size=(rows, columns)")

    @derived
    def maze(self) -> Maze:
        if self.size:
            drawn = Map.of_walls(np.zeros(self.size, bool))
        else:
            drawn = read_map(LECTURE_MAZE if self.layout is None else self.layout, self.legend)
        drawn.allow_only((maps.FREE, maps.WALL, maps.START, maps.GOAL), "the rat maze")
        drawn = drawn.with_ends(self.start, self.goal)
        (rows, columns), kinds = drawn.kinds.shape, drawn.kinds.ravel()
        start, cheese = int(np.argmax(kinds == maps.START)), int(np.argmax(kinds == maps.GOAL))
        plan = np.where(kinds == maps.WALL, WALL, FREE).astype(np.uint8)
        if self.layout_seed is not None:
            generate(plan, rows, columns, self.layout_seed, start, cheese)  # type: ignore[arg-type]
        plan[kinds == maps.GOAL] = CHEESE
        joined = drawn.joined_to(divmod(start, columns)).ravel()
        return Maze(
            rows=rows,
            columns=columns,
            plan=plan[:0] if self.size and self.layout_seed is None else plan,
            start=start,
            cheese=cheese,
            starts=np.flatnonzero(joined & (plan == FREE)),
        )

    @property
    def grid_shape(self) -> tuple[int, int]:
        return self.maze.rows, self.maze.columns

    @property
    def cell_count(self) -> int:
        return self.maze.rows * self.maze.columns

    def rules(self) -> Rules:
        return Rules(State, rules.reset, rules.move, rules.observe_grid, judge=(rules.keep_score,))

    def array_sizes(self) -> Mapping[str, int]:
        return {"cells": self.cell_count}

    def named_observations(self) -> Mapping[str, Described]:
        grid = {"grid": Described(self.columns(), rules.observe_grid)}
        position = {"position": Described(spaces.Discrete(self.cell_count), rules.observe_position)}
        return position | grid if self.observation == "position" else grid | position

    def columns(self) -> Sequence[Column]:
        return [
            Column("cells, row by row", "wall 0, cheese 0.25, rat 0.5, visited 0.75, free 1", 0, 1, self.cell_count)
        ]

    def actions(self) -> tuple[str, ...]:
        return ACTIONS

    def info(self) -> tuple[str, ...]:
        return ("is_success",)

    def parse_start(self, start: Any) -> Sequence[float]:
        cell = read_cell("start", start, self.grid_shape)
        where = f"start {divmod(cell, self.maze.columns)}"
        if cell == self.maze.cheese or (len(self.maze.plan) and self.maze.plan[cell] == CHEESE):
            raise ValueError(f"{where} is on the cheese")
        if cell not in self.maze.starts:
            raise ValueError(f"{where} is {'on a wall' if self.maze.plan[cell] == WALL else 'cut off from the cheese'}")
        return [cell]

    def _why_no_model(self) -> str | None:
        if not len(self.maze.plan):
            return "each episode has a new maze; give layout_seed="
        if self.revisit_reward != self.move_reward:
            return "the reward depends on the cells visited so far; set revisit_reward equal to move_reward"
        return None

    def model(self) -> Model:
        reasons = [self._why_no_model(), "the observation is not the cell; set observation='position'"]
        if reason := ", and ".join(filter(None, reasons[: 1 + (self.observation != "position")])):
            raise AttributeError(f"this maze has no P: {reason}")
        return rules.tabulate(self, self.cell_count, len(ACTIONS), 1)

    def start_chances(self) -> NDArray[np.float64]:
        starts = self.maze.starts if self.random_start else [self.maze.start]
        return np.bincount(starts, minlength=self.cell_count) / len(starts)

    def states_by_cell(self) -> Any:
        return np.arange(self.cell_count).reshape(self.grid_shape)

    def expert(self) -> Policy | StatePolicy:
        """Optimal where there is a P. Elsewhere the shortest path, which is optimal while every move costs."""
        navigator = Navigator(self.maze)

        def from_states(cells: NDArray[Any], states: Sequence[State]) -> NDArray[Any]:
            if not np.array_equal(cells, field_of(states, "cell")):
                raise ValueError(
                    "a position does not show a generated maze, so this expert looks at the env that it was made for, "
                    "and that env's rat is elsewhere; call expert() on the env that you step"
                )
            return navigator.moves(field_of(states, "cells"))

        if not len(self.maze.plan):
            if self.observation == "position":
                return StatePolicy(from_states)
            return lambda grids: navigator.moves(grids * FREE)
        if self._why_no_model():
            from_cell = lookup_policy(navigator.routes(self.maze.plan))
        else:
            from_cell = optimal_policy(rules.tabulate(self, self.cell_count, len(ACTIONS), 1))
        if self.observation == "position":
            return from_cell
        return lambda grids: from_cell((grids == RAT / FREE).argmax(axis=1))

    def view(self, width: int, height: int) -> View:
        from rl_envs.worlds.maze.view import MazeView

        return MazeView(self, width, height)

    def text(self, s: State) -> str:
        return as_text("#G@o.", s.cells, s.cell, "@", self.maze.columns)
