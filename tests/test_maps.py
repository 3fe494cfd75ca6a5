"""The map reader: every way of writing a map, every mistake, and arbitrary text."""

import io
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rl_envs
from rl_envs.tabular import value_iteration
from rl_envs.worlds.maps.reader import read_map

ROWS = ["S..#", "##..", "#..G"]
MATRIX = np.array([[1, 1, 1, 0], [0, 0, 1, 1], [0, 1, 1, 1]])
PICTURE = "@ . . #\n# # . .\n# . . G\n"


def written(rows, between="", line="{}", end="\n"):
    return end.join(line.format(between.join(map(str, row))) for row in rows) + end


def saved(**keywords):
    np.savetxt(text := io.StringIO(), MATRIX, **keywords)
    return text.getvalue()


FORMS = [
    *(written(rows, between) for rows in (ROWS, MATRIX) for between in ("", ",", ", ", ";", "\t", " ", "   ", "\xa0")),
    *(written(ROWS, end=end) for end in ("\r\n", "\r", "\n\n", "\v")),
    *(written(ROWS, ",", line) for line in ("    {}", "\t{}", "{},,", ",,{}", "{}  ")),
    *(
        title + written(rows, between)
        for title in ("My maze\n", "Maze\n\n", "# Lab 1\n", "Exercise 2,,,\n,,,\n")
        for rows, between in ((ROWS, ""), (MATRIX, ","))
    ),
    "\ufeff" + written(ROWS),
    written(ROWS).lower(),
    written(ROWS).replace(".", "F"),
    written(ROWS).replace("..", "‥"),
    written(ROWS, '","', '"{}"'),
    written(MATRIX * 1.0, ","),
    written(MATRIX * 1.0, ";").replace(".", ","),
    written(MATRIX, " ", "{};"),
    saved(),
    saved(fmt="%.0E"),
    f"```text\n{written(ROWS)}```",
    saved(fmt="%d", delimiter=",", header="the maze"),
    str(MATRIX),
    str(MATRIX * 1.0),
    repr(MATRIX.astype("f4")),
    str(MATRIX.tolist()),
    f"maze = np.array([\n{written(MATRIX * 1.0, ', ', '    [{}],')}])",
    np.array2string(MATRIX * 1.0, max_line_width=12),
    str(ROWS),
    str([list(row) for row in ROWS]),
    "[\n" + written(ROWS, "", '"{}",') + "]",
    "1110  0011  0111",
    *(size + written(rows) for size in ("3 4\n", "4,3\n", "3x4\n", "Lab\n3 4\n") for rows in (ROWS, MATRIX)),
    "3\n4\n" + written(ROWS),
    *(
        header + written([[k + first, *row] for k, row in enumerate(rows)], ",")
        for rows in (ROWS, MATRIX)
        for header, first in ((",0,1,2,3\n", 0), ("row,0,1,2,3\n", 0), ('"","V1","V2","V3","V4"\n', 1))
    ),
    "   0  1  2  3\n" + written([[k, *row] for k, row in enumerate(MATRIX)], "  "),
    "0,1,2,3\n" + written(ROWS, ","),
    "A,B,C,D\n" + written(MATRIX, ","),
    "type octile\nheight 3\nwidth 4\nmap\n.GS@\nTO..\nW...\n",
    ROWS,
    [list(row) for row in ROWS],
    np.array(ROWS),
    np.array(ROWS, "c"),
    MATRIX,
    MATRIX.astype(bool),
    MATRIX.tolist(),
    (MATRIX * 1.0).tolist(),
    list(MATRIX),
]


def picture(layout, name="GridWorld", **options):
    env = gymnasium.make(f"rl_envs/{name}-v0", layout=layout, render_mode="ansi", **options)
    env.reset()
    return env.render()


@pytest.mark.parametrize("layout", FORMS, ids=range(len(FORMS)))
def test_every_form_gives_the_same_world(layout, tmp_path):
    assert picture(layout) == picture(layout, "RatMaze") == PICTURE
    if isinstance(layout, str):
        (path := tmp_path / "my map.csv").write_bytes(layout.encode())
        assert picture(path) == picture(str(path)) == picture(ROWS)
    robots = [gymnasium.make("rl_envs/SonarRobot-v0", layout=each) for each in (layout, ROWS)]
    assert len({tuple(env.reset(options={"start": (2.5, 1.5, 1)})[0]) for env in robots}) == 1


def test_start_and_goal_can_be_moved():
    assert (
        picture(MATRIX, start=(2, 1), goal=(0, 2))
        == picture(ROWS, start=(2, 1), goal=(0, 2))
        == ". . G #\n# # . .\n# @ . .\n"
    )


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("Title\n\nS...\n...\n...G", "line 4: this row has 3 cells, but line 3 has 4"),
        ("S..\n.X.\n..G", "line 2: unknown letter 'X'"),
        ("S..X\n....\nS..G", "line 1: unknown letter 'X'.*mistyped row"),
        ("XXXX\nS...\n...G", "line 1: unknown letter 'X'.*mistyped row"),
        ("S. .#\n....\nS..G", "line 1: unknown cell 'S.'"),
        ("011\n111", r"line 1: the start \(0, 0\) is on a wall.*legend="),
        ("1111\n1001\n1001\n1111", "line 1: .*unclear which digit is a wall.*legend="),
        (np.array([[1, 0, 1], [1, 0, 1], [1, 0, 1]]), "unclear which digit is a wall"),
        ("#####\n#S G#\n#####", "line 2: unknown cell '#S'.*legend="),
        ("S####\n# # #\n####G", "line 2: this row has 3 cells.*legend="),
        ("XXXX\nXABX\nXXXX", "line 1: unknown letter 'X'.*legend="),
        *(
            (f"{first}\n1 1 1 0\n0 1 1 1", "line 1: .*a row with a comment")
            for first in (
                "1 0 1 1  # start",
                "1011 <- start",
                "1011<-here we go",
                "top row: 1,0,1,1",
                "1 0 x 1 # first",
            )
        ),
        *((f"{first}\n1 1 1 0\n0 1 1 1", "line 1: .*mistyped row") for first in ("2 3 4 5", "0,1,2,3", "+-=+")),
        *((f"{first}\nS...\n...G", "line 1: ") for first in ("..#. (the top row)", "row one ..#.", "ABXY", "```..#.")),
        ("10\n1111\n0001", "line 2: this row has 4 cells"),
        ("type octile\nheight 3\nwidth 2\nmap\n..\n..", "the header says 3×2"),
        ("S#GG\n.#GG", "the goal .* cannot be reached"),
        ("111\n110", r"line 2: the goal \(1, 2\) is on a wall"),
        ("S#.\n#.G", r"line 2: the goal \(1, 2\) cannot be reached"),
        ("SH.\nC.G", "line 2: the goal .* cannot be reached"),
        ("S..\nS.G", "line 2: a second 'S'"),
        ("...\n..G", "lines 1 to 2: there is no start"),
        ("S..\n...", "there is no goal"),
        ("S..\n11G", "line 2: '1' mixes letters with 1 and 0"),
        ("1,1,1\n1,,1", "line 2: a cell is empty"),
        ("1,1,\n,1,1", "line 2: a cell is empty, or"),
        ("1 1\n1 0.5", "line 2: unknown cell '0.5'"),
        (np.array([[1, 1], [2, 1]]), "line 2: unknown letter '2'"),
        ([1, 0, 1], "line 1: a row must be"),
        (" \n", "the map is empty"),
        ("missing.txt", "there is no map file 'missing.txt'"),
        (np.ones((1001, 1000)), "more than 1,000,000 cells"),
        (("." * 1000 + "\n") * 1001, "more than 1,000,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 70 else "",
)
def test_each_mistake_has_its_own_message(layout, message):
    with pytest.raises(ValueError, match=message):
        picture(layout)


@pytest.mark.parametrize("side", [10, 11, 100])
def test_a_size_line_that_looks_like_a_row(side):
    letters = ["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"]
    for above in (f"{side}\n", f"{side} {side}\n", f"{side}\n{side}\n"):
        assert picture(above + written(letters)) == picture(letters)
    assert picture(f"{side}\n" + written(np.ones((side, side), int), " ")) == picture(letters)


def respelled(rows, symbols):
    return [[symbols["#.SG".index(mark)] for mark in row] for row in rows]


@pytest.mark.parametrize(
    "symbols",
    [
        "X AB",
        "%.PE",
        "* SG",
        "1023",
        ["-1", "0", "10", "255"],
        ",;()",
        "█·☺★",
        ".#GS",
        "'\"[]",
        ["WW", "__", "go", "end"],
    ],
    ids=str,
)
def test_a_legend_maps_any_symbols_to_ours(symbols):
    legend, cells = dict(zip(symbols, "#.SG", strict=True)), respelled(ROWS, symbols)
    layouts = [cells, np.array(cells), written(cells, "\t"), "My maze\n" + written(cells, "\t")]
    if isinstance(symbols, str):
        layouts += [written(cells), ["".join(row) for row in cells], "\n" + written(cells, end="\r\n") + "\n"]
    for layout in layouts:
        assert picture(layout, legend=legend) == picture(layout, "RatMaze", legend=legend) == PICTURE
        gymnasium.make("rl_envs/SonarRobot-v0", layout=layout, legend=legend).reset(options={"start": (2.5, 1.5, 0)})


def test_a_matrix_with_ones_for_walls():
    maze = np.array([[1, 1, 1, 1], [1, 2, 0, 1], [1, 1, 3, 1], [1, 1, 1, 1]])
    np.savetxt(text := io.StringIO(), maze)
    for layout in (maze, maze * 1.0, maze.tolist(), str(maze), text.getvalue()):
        assert picture(layout, legend={1: "#", 0: ".", 2: "S", 3: "G"}) == "# # # #\n# @ . #\n# # G #\n# # # #\n"
    assert picture(1 - MATRIX, legend={"1": "#", "0": "."}) == PICTURE
    assert picture("111\n101\n111", legend={"1": ".", "0": "#"}) == "@ . .\n. # .\n. . G\n"


def test_blanks_as_floor_survive_editors_and_spreadsheets():
    expected = picture(["#S..", "....", "#G##"])
    for layout in ("#S\n    \n#G##\n", "#,S,,\n,,,\n#,G,#,#\n", ["#S  ", "    ", "#G##"]):
        assert picture(layout, legend={" ": "."}) == expected


@pytest.mark.parametrize(
    ("layout", "legend", "message"),
    [
        ("S1\n0G", {"1": "#"}, "unknown letter '0'"),
        (ROWS, {"X": "wall"}, "unknown meaning for legend"),
        ("#S#\n\n#G#", {" ": "."}, "line 2: this blank line"),
        ("  #S#\n  #G#", {" ": "."}, "floor or a margin"),
        ("#S# \n#G#  ", {" ": "."}, "floor or a margin"),
        ("XAXX # top\nX..X\nXXBX", {"X": "#", "A": "S", "B": "G"}, "line 1: .*a row with a comment"),
    ],
)
def test_what_a_legend_leaves_unclear_is_refused(layout, legend, message):
    with pytest.raises(ValueError, match=message):
        picture(layout, legend=legend)


@pytest.mark.parametrize("name", ["GridWorld", "RatMaze"])
@pytest.mark.parametrize(("layout", "moves"), [(["S.GG"], 2), (["S..#", "..GG", "#.GG"], 3), (["G..S.G.G"], 2)])
def test_goals_may_stand_behind_goals(name, layout, moves):
    env = gymnasium.make(f"rl_envs/{name}-v0", layout=layout)
    result = rl_envs.evaluate(env, rl_envs.expert(env), 1)
    assert (result.success_rate, result.lengths[0]) == (1, moves)


def test_a_goal_beyond_the_step_limit_is_announced():
    far = {"layout": ["S" + "." * 600 + "G"]}
    for make in (gymnasium.make, gymnasium.make_vec):
        with pytest.warns(UserWarning, match="601 moves away, but episodes are cut after 500"):
            make("rl_envs/GridWorld-v0", **far)
        with pytest.warns(UserWarning, match="cut after 600"):
            make("rl_envs/GridWorld-v0", max_episode_steps=600, **far)
        with warnings.catch_warnings(action="error"):
            for limit in (601, -1, 20):
                make("rl_envs/GridWorld-v0", max_episode_steps=limit, **far)


def test_a_file_that_is_not_utf8_says_so(tmp_path):
    (path := tmp_path / "map.txt").write_text(written(ROWS), "utf-16")
    with pytest.raises(ValueError, match="not UTF-8"):
        picture(path)


@pytest.mark.parametrize(("name", "world"), [("RatMaze", "the rat maze"), ("SonarRobot", "the robot")])
def test_a_letter_that_a_world_cannot_use_is_refused(name, world):
    with pytest.raises(ValueError, match=f"line 2: {world} has no use for 'H'"):
        gymnasium.make(f"rl_envs/{name}-v0", layout="S..\n.HG")


PIECES = st.sampled_from([*"SG.#FCHsx01,; \t\n\n\n\r[]()'\"=…\0\ufeff", "1.0", "array(", "1,0"])


LEGENDS = st.sampled_from([None, None, {" ": "."}, {"1": "#", "0": "."}, {",": "#", "x": "G"}])


@settings(max_examples=3000)
@given(st.text(max_size=40) | st.lists(PIECES, max_size=30).map("".join), LEGENDS)
def test_any_text_gives_a_map_or_the_error(text, legend):
    try:
        kinds = read_map(text, legend).with_ends(None, None).kinds
    except ValueError as error:
        assert str(error).startswith(("map, line", "there is no map file"))
    else:
        assert kinds.ndim == 2 and kinds.max() <= 5 and (kinds == 2).sum() == 1 and (kinds == 3).any()


@pytest.mark.parametrize("size", ["4x4", "8x8"])
def test_frozen_lake_has_gymnasiums_optimal_values(size):
    theirs = gymnasium.make("FrozenLake-v1", map_name=size)
    rows = sys.modules[type(theirs.unwrapped).__module__].MAPS[size]
    ours = gymnasium.make("rl_envs/GridWorld-v0", layout=rows, slip=2 / 3, move_reward=0, goal_reward=1, hole_reward=0)
    for gamma in (0.9, 0.99, 1):
        values = value_iteration(ours, gamma).values
        np.testing.assert_allclose(values, value_iteration(theirs, gamma).values, atol=1e-9)
    assert values[0] == pytest.approx(14 / 17 if size == "4x4" else 1)


def test_each_kind_of_cell_pays_its_option():
    rewards = {"move_reward": 1, "goal_reward": 2, "cliff_reward": 3, "hole_reward": 4, "wall_reward": 5}
    table = gymnasium.make(
        "rl_envs/GridWorld-v0", layout="SH.\n..G\n#C.", cell_rewards={(0, 0): 6}, **rewards
    ).unwrapped.P
    assert [table[4][action][0][1:] for action in range(4)] == [
        (1, 4, True),
        (5, 2, True),
        (0, 3, False),
        (3, 1, False),
    ]
    assert [table[3][action][0][1:3] for action in (0, 2, 3)] == [(0, 6), (3, 5), (3, 5)]
