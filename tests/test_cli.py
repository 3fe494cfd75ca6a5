"""The command line, and the overlays that `solve` draws."""

import subprocess
import sys
import time

import gymnasium
import imageio.v3 as imageio
import numpy as np
import psutil
import pytest
from conftest import AVAILABLE, NO_DISPLAY, on_linux, run, run_code

from rl_envs import CATALOG
from rl_envs.drawing import palette


def test_list(command):
    printed = command("list")
    assert all(entry.id in printed for entry in CATALOG)
    assert "Discrete(6)" in command("list", "cliff", "--set", "shape=2,3")


@on_linux
@pytest.mark.slow
def test_the_tour_saves_a_moving_gif_of_each_world_when_there_is_no_display(tmp_path):
    printed = run("-m", "rl_envs", "demo", "--set", "width=96", env=NO_DISPLAY, cwd=tmp_path).stdout
    assert str(tmp_path / "out") in printed and "-13.00" in printed
    for entry in AVAILABLE:
        frames = imageio.imread(tmp_path / "out" / f"{entry.name}.gif", index=None)
        assert entry.name in printed and frames.shape[2] == 96 and (frames[0] != frames[-1]).any()


@pytest.mark.slow
def test_the_tour_passes_over_pybullet_in_one_line(tmp_path):
    code = """
        import sys; sys.modules["pybullet"] = None
        sys.argv += ["demo", "--out", ".", "--set", "width=16"]
        import rl_envs.__main__
    """
    assert run_code(code, cwd=tmp_path).stdout.count("PyBullet") == 1
    assert len(list(tmp_path.glob("*.gif"))) == sum(not entry.needs_pybullet for entry in CATALOG)


def test_a_killed_tour_leaves_no_process_behind(tmp_path):
    tour = psutil.Popen([sys.executable, "-m", "rl_envs", "demo", "--out", tmp_path], stderr=subprocess.PIPE)
    while tour.poll() is None and not any(tmp_path.glob("*.gif")):
        time.sleep(0.1)
    assert tour.children()
    tour.kill()
    tour.communicate(timeout=60)  # The helpers share the pipe, so it closes only when the last of them has ended.


def test_solve_prints_values_and_saves_the_picture(command, tmp_path):
    printed = command("solve", "GoalGrid-v0", "--gamma", "0.9", "--out", "new/grid.png")
    assert " 90.00 100.00   0.00\n 81.00  90.00 100.00" in printed and "> > ." in printed
    assert imageio.imread(tmp_path / "new/grid.png").shape == (400, 600, 3)
    assert "is worth 12." in command("solve", "ThreePolicies", "--gamma", "1", "--q", "--out", "graph.png")


def test_a_map_file_and_a_fraction_can_be_set(command, tmp_path):
    (tmp_path / "my_maze.txt").write_text("SFFF\nFHFH\nFFFH\nHFFG\n")
    settings = ("layout=my_maze.txt", "slip=2/3", "move_reward=0", "goal_reward=1", "hole_reward=0")
    assert "worth 0.823529" in command("solve", "GridWorld", "--gamma", "1", *(f"--set={s}" for s in settings))


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("demo Clif-v0", "did you mean 'Cliff-v0'"),
        ("solve Cliff --set slipp=0.1", "did you mean 'slip'"),
        ("solve Cliff --set slip=2", "from 0 to 1"),
        ("solve Cliff --set slip", "name=value"),
        ("solve Cliff --gama 1", "--gamma"),
        ("solve CartPole", "has no P"),
        ("solve RewardGrid --gamma 1", "diverge"),
        ("solve GridWorld --set layout=[bold]none.txt", "no map file '[bold]none.txt'"),
        *((f"{verb} Cliff --set world=x", "no key 'world'") for verb in ("list", "demo", "solve", "play")),
        ("demo --set world=x", "no key 'world'"),
        ("demo Cliff --set render_mode=ansi", "no key 'render_mode'"),
        ("solve Cliff --set max_episode_steps=x", "max_episode_steps must be"),
        ("solve Cliff --out values.xyz", "must end in one of .png"),
        ("slove Cliff", "solve"),
        ("play", "Missing argument"),
    ],
)
def test_a_mistake_gives_one_line(command, words, hint):
    printed = command(*words.split(), status=2)
    assert hint in printed and printed.count("\n") == 1


@on_linux
@pytest.mark.parametrize("words", ["solve Cliff --out /dev/full", "demo Cliff --out /dev/full", "demo Cliff --out ."])
def test_a_full_disk_gives_one_line(words, tmp_path):
    (tmp_path / "Cliff-v0.gif").symlink_to("/dev/full")
    assert run("-m", "rl_envs", *words.split(), cwd=tmp_path, status=2).stderr.count("\n") == 1


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_an_output_that_is_not_utf8(encoding):
    printed = run("-m", "rl_envs", "list", "CartPole-v0", env={"PYTHONIOENCODING": encoding, "COLUMNS": 150}).stdout
    assert "any force in [-1, 1]" in printed


def test_solve_averages_over_the_starts_and_shows_enough_digits(command):
    table = "transitions=[[[(1, 0, 0.812, True)]], [[(1, 0, 0.00123, True)]], [[(1, 0, 10, True)]]]"
    printed = command("solve", "FiniteMDP", "--set", table, "--set", "initial={0: 0.5, 2: 0.5}")
    assert " 0.812 " in printed and " 0.00123 " in printed and "over 2 states, the start is worth 5.406." in printed
    settings = ("layout=S..G", "observation=position", "revisit_reward=-0.04", "random_start=true")
    assert "is worth 0.96." in command("solve", "RatMaze", "--gamma", "1", *(f"--set={s}" for s in settings))


def overlaid(**arrays):
    """The reward grid's middle cell, 70 pixels a side."""
    env = gymnasium.make("rl_envs/RewardGrid-v0", render_mode="rgb_array", width=210, height=210)
    env.reset()
    env.unwrapped.overlay(**arrays)
    return env.render()[70:140, 70:140].astype(int)


@pytest.mark.parametrize(("action", "side"), list(enumerate([(0, 1), (0, -1), (-1, 0), (1, 0)])))
def test_overlays_follow_the_worlds_own_action_order(action, side):
    ink = np.argwhere(np.abs(overlaid(policy=[action] * 9) - palette.INK).sum(axis=2) < 30) - 34.5
    assert np.sign(ink.mean(axis=0).round()).tolist() == list(side)  # An arrow's head is its heavy end.
    light = np.argwhere(overlaid(q=np.eye(4)[[action] * 9])[..., 0] == 255) - 34.5
    assert (light.mean(axis=0) / 23).round().tolist() == list(side)


def test_higher_values_are_lighter_and_bad_arrays_are_refused():
    shades = [overlaid(values=np.roll(np.arange(9), 4 - rank).reshape(3, 3))[8, 8].sum() for rank in range(9)]
    assert shades == sorted(shades) and len(set(shades)) == 9
    for arrays in ({"values": np.zeros(8)}, {"policy": [4] * 9}, {"q": np.full((9, 4), np.nan)}):
        with pytest.raises(ValueError, match=f"{next(iter(arrays))} must"):
            overlaid(**arrays)


def test_training_without_pytorch_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; sys.argv += ['train', 'Cliff']; import rl_envs.__main__"
    assert (
        run_code(code, status=2).stderr
        == 'rl-envs: rl_envs.deep needs PyTorch; in a clone, run pip install ".[deep]"\n'
    )


def test_a_scale_gives_a_value_the_same_colour_in_every_frame():
    def shade(middle, others):
        return overlaid(values=np.where(np.arange(9) == 4, middle, others), scale=(0, 10))[8, 8].tolist()

    assert shade(3, 0) == shade(3, 9) != shade(4, 9) and shade(10, 0) == shade(99, 0)
    with pytest.raises(ValueError, match="low below high"):
        overlaid(values=np.zeros(9), scale=(1, 1))


def test_solve_saves_the_sweeps(command, tmp_path):
    assert "#" in command("solve", "DynaMaze", "--gamma", "0.9", "--sweeps")
    frames = imageio.imread(tmp_path / "out/DynaMaze-v0-sweeps.gif", index=None).astype(int)
    # The farthest cell is 15 moves from the goal. The start's colour changes once, when the news reaches it.
    changes = np.abs(np.diff(frames[:, 190, 70], axis=0)).sum(axis=1) > 12
    assert len(frames) == 16 and np.flatnonzero(changes).tolist() == [13]
    assert ".gif" in command("solve", "DynaMaze", "--sweeps", "--out", "a.png", status=2)
