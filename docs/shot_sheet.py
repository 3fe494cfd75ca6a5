"""The 26 shots on one sheet, each drawn from a flight of the expert."""

import textwrap

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
from shot_diagram import BLUE, GREY, ORANGE, RED

import rl_envs
from rl_envs.worlds.filming.shots import FOLLOWING, MOVES, NAMES

COLUMNS = 6
MOMENTS = (25, 130, 200, 270, 399)  # The steps at which the camera is drawn.
ON_PAPER = np.array([[1, 0], [0.45, 0.45], [0, 1.3]])  # Where a metre of x, y and z goes.
LEVEL = np.array([1, 1, 0])


def flown(shot):
    """The drone's and the subject's places and the camera's direction, by step; and the shot's Move."""
    path = "circle" if shot == "rail" else "line"  # On a straight path, a rail looks like keeping abreast.
    env = gymnasium.make("rl_envs/DroneShotFast-v0", shot=shot, path=path, start_offset=0, start_aim=0)
    if shot == "rail":
        env.unwrapped.speed = 0.8
    observation, expert, rows = env.reset(seed=2)[0], rl_envs.expert(env), []
    for _ in range(400):
        observation, _, _, _, info = env.step(expert(observation))
        rows.append([info[key] for key in ("drone_position", "target_position", "camera_direction")])
    return *np.swapaxes(rows, 0, 1), env.unwrapped.world.takes[0].move


def arrow(axes, start, way, colour, strength=1.0):
    style = {"arrowstyle": "-|>", "color": colour, "lw": 1.8, "alpha": strength, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", (start + way) @ ON_PAPER, start @ ON_PAPER, arrowprops=style | {"mutation_scale": 10})
    axes.update_datalim([(start + way) @ ON_PAPER])


def draw_shot(axes, shot):
    def line(points, **style):
        axes.plot(*(np.array(points) @ ON_PAPER).T, solid_capstyle="round", **style)

    drone, subject, ahead, move = flown(shot)
    if follows := move.system == FOLLOWING:
        drone, subject = drone - subject * LEVEL, subject - subject * LEVEL
    low, high = (end(np.vstack([drone, subject, [(-7, -3, 0), (7, 3, 0)]]), axis=0) for end in (np.min, np.max))
    ground = [
        (x, y, 0) for x, y in zip(*np.array([low - 2, high + 2])[[[0, 1, 1, 0], [0, 0, 1, 1]], [[0], [1]]], strict=True)
    ]
    axes.fill(*(np.array(ground) @ ON_PAPER).T, c="#e3eef7" if follows else "#e3f0d8", lw=0)
    for prop in move.props:
        corners = np.array([(-1, -1, -1), (1, 1, -1), (1, 1, 1), (-1, -1, 1)]) * prop.half_size
        axes.fill(*((corners + prop.centre + (0, 0, 1)) @ ON_PAPER).T, c="#CC79A7", lw=1.5)
    line(subject * LEVEL, c=RED, lw=1.2, ls=(0, (2, 2)))
    if follows:
        arrow(axes, np.zeros(3), np.array([4, 0, 0]), RED)
    line(drone[MOMENTS[0] :], c=BLUE, lw=2.2)
    for order, step in enumerate(MOMENTS):
        strength = 0.35 + 0.65 * order / (len(MOMENTS) - 1)
        line([drone[step], drone[step] * LEVEL], c=GREY, lw=0.6, alpha=0.6)
        line([subject[step] * LEVEL, subject[step] * (1, 1, 1.7)], c=RED, lw=3.5, alpha=strength)
        arrow(axes, drone[step], (3.5 if follows else 6.5) * ahead[step], ORANGE, strength)
        axes.plot(*drone[step] @ ON_PAPER, "o", c=BLUE, ms=6, mec="white", mew=0.7, zorder=5)
    axes.set_aspect("equal", "datalim")
    axes.autoscale_view()
    axes.set_title(shot, weight="bold", size=13, pad=0)
    words = textwrap.fill(MOVES[shot].__doc__ if shot in MOVES else "Circles the subject.", 34)
    axes.text(0.5, 0.0, words, ha="center", va="top", size=10, color="#444444", transform=axes.transAxes)


def draw(path):
    figure, panels = plt.subplots(-(-len(NAMES) // COLUMNS), COLUMNS, figsize=(16, 11))
    figure.subplots_adjust(0.01, 0.045, 0.99, 0.965, wspace=0.06, hspace=0.55)
    for axes in panels.flat:
        axes.set_axis_off()
    for axes, shot in zip(panels.flat, NAMES, strict=False):
        draw_shot(axes, shot)
    lines = (("the drone", BLUE), ("where its camera looks; later is darker", ORANGE), ("the subject", RED))
    grounds = (("drawn in the target's system, as it goes along", "#e3eef7"), ("drawn over the ground", "#e3f0d8"))
    key = [plt.Line2D([], [], c=colour, lw=3, label=label) for label, colour in lines]
    key += [plt.Line2D([], [], c=colour, lw=12, label=label) for label, colour in grounds]
    figure.legend(handles=key, loc="center", bbox_to_anchor=(0.67, 0.1), frameon=False, fontsize=12, ncols=2)
    figure.savefig(path, dpi=90)
