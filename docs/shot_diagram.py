"""The diagram of the filming tasks' geometry and reward."""

import matplotlib.pyplot as plt
import numpy as np

BLUE, ORANGE, RED, GREY = "#0072B2", "#E69F00", "#D55E00", "#777777"


def arrow(axes, start, end, label, colour, offset=0j):
    axes.annotate(
        "",
        (end.real, end.imag),
        (start.real, start.imag),
        arrowprops={"arrowstyle": "-|>", "color": colour, "lw": 1.6},
    )
    text(axes, end + offset, label, colour)


def text(axes, at, label, colour="black"):
    axes.text(at.real, at.imag, label, color=colour, ha="center", va="center", bbox={"color": "white", "pad": 0.5})


def line(axes, points, *style, **more):
    axes.plot(np.real(points), np.imag(points), *style, **more)


def angle(axes, centre, radius, start, end, label, colour, beyond=0.7):
    line(axes, centre + radius * np.exp(1j * np.linspace(start, end)), c=colour, lw=1.2)
    text(axes, centre + (radius + beyond) * np.exp(0.5j * (start + end)), label, colour)


def from_above(axes):
    heading, bearing, pan = 0.35, 2.25, -0.55
    ahead, wanted = np.exp(1j * heading), 6 * np.exp(1j * bearing)
    drone, forward = wanted - 1.9 - 1.1j, np.exp(1j * pan)
    line(axes, 6 * np.exp(1j * np.linspace(0, 2 * np.pi, 200)), "--", c=ORANGE)
    line(axes, [0, 4.5], ":", c=GREY)
    arrow(axes, 0j, 5 * ahead, "x, along the target's\nvelocity [21–23]", RED, 0.8 + 1.2j)
    arrow(axes, 0j, 4j * ahead, "y", RED, 0.3 + 0.4j)
    angle(axes, 0, 3.2, 0, heading, "", GREY)
    text(axes, 3.4 - 0.55j, "target_heading", GREY)
    line(axes, [0, wanted], "-o", c=ORANGE, markevery=[1])
    text(axes, wanted + 2.4 + 1.9j, "wanted point; its motion [3–8]", ORANGE)
    text(axes, 0.62 * wanted + 0.5 + 0.2j, "λ", ORANGE)
    angle(axes, 0, 1.2, heading, bearing, "", ORANGE)
    text(axes, 1.2 + 1.9j, "tω/T + θ₀", ORANGE)
    line(axes, [drone, wanted], c="black", lw=1)
    text(axes, drone - 1.4 + 1.9j, "position_error\n[0–2]")
    text(axes, drone - 2.1 - 0.3j, "its motion\n[9–17]", BLUE)
    text(axes, -1 - 1j, "target [18–20]", RED)
    arrow(axes, drone, drone + 3 * forward, "forward (pan)", BLUE, -0.9 - 0.7j)
    line(axes, [drone], "o", c=BLUE, ms=9)
    line(axes, [0], "o", c=RED, ms=9)
    axes.set(title="From above: the target's system", xlim=(-9.5, 8), ylim=(-6.8, 7.5))


def from_the_side(axes):
    drone, target, tilt = 4j, 6 + 1j, -0.17
    line(axes, [-1.2, 8], c=GREY)
    line(axes, [drone, drone + 7.5], ":", c=GREY)
    line(axes, [drone, target], "--", c=RED)
    line(axes, [6, 6 + 2j], c=RED, lw=9, alpha=0.35, solid_capstyle="butt")
    line(axes, [target - 6, target], ":", c=GREY)
    arrow(axes, drone, drone + 7 * np.exp(1j * tilt), "camera_direction", BLUE, -0.3 - 0.45j)
    angle(axes, drone, 5, tilt, 0, "tilt < 0 [27]", BLUE, 1.0)
    angle(axes, drone, 3, np.angle(target - drone), tilt, "look_at_error\n[24–26]", "black", 1.3)
    line(axes, [1j, drone], c=ORANGE)
    text(axes, -0.35 + 2.5j, "h", ORANGE)
    text(axes, 7.1 + 1j, "centre,\n1 m up", RED)
    line(axes, [drone], "o", c=BLUE, ms=9)
    line(axes, [target], "o", c=RED, ms=9)
    axes.set(title="From the side: the gimbal", ylim=(-1, 6))


def draw(path):
    figure, (above, side, reward) = plt.subplots(1, 3, figsize=(14, 4.6), width_ratios=(5, 5, 3), layout="constrained")
    for axes, paint in ((above, from_above), (side, from_the_side)):
        paint(axes)
        axes.set_aspect("equal")
        axes.axis("off")
    figure.supxlabel("In brackets: the observation's columns", fontsize=10, color=GREY)
    errors = np.linspace(0, 5, 200)
    reward.plot(errors, 1 / (1 + errors**2), c=BLUE)
    reward.set(
        title="Reward =\nposition term × framing term",
        xlabel="error, in units of 1 m or of 10°",
        ylabel="each term",
    )
    figure.savefig(path, dpi=90)
