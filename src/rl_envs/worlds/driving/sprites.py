"""A car from above, with its indicators and brake lights."""

import functools

from rl_envs.drawing import palette
from rl_envs.drawing.icons import Icon, Pen

SPRITE = 6.4  # m across the square that a car is drawn in, with room for the glow of its lights.
_AMBER, _BRAKE, _GLASS = (255, 190, 0), (255, 40, 30), (38, 52, 68)


@functools.cache
def car_icon(colour: palette.Colour, is_braking: bool, indicator: int) -> Icon:
    """It faces right. `indicator` is 1 for left, −1 for right, or 0."""

    def icon(pen: Pen) -> None:
        def both_sides(paint: palette.Colour, *half: tuple[float, float]) -> None:
            """From the outline of one half, in metres."""
            outline = [*half, *((x, -y) for x, y in reversed(half))]
            pen.shape(paint, *((2 * x / SPRITE, 2 * y / SPRITE) for x, y in outline))

        def lamp(paint: palette.Colour, x: float, left: float, length: float, width: float) -> None:
            pen.oval(paint, 2 * x / SPRITE, -2 * left / SPRITE, length / SPRITE, width / SPRITE)

        both_sides(
            palette.mix(colour, palette.INK, 0.55), (-2.5, 0.7), (-2.2, 1.0), (1.9, 1.0), (2.35, 0.8), (2.5, 0.4)
        )
        both_sides(colour, (-2.4, 0.65), (-2.15, 0.9), (1.85, 0.9), (2.28, 0.72), (2.4, 0.38))
        both_sides(_GLASS, (-1.85, 0.5), (-1.6, 0.74), (0.85, 0.78), (1.25, 0.45))
        both_sides(palette.pale(colour, 0.15), (-1.3, 0.6), (0.45, 0.64), (0.55, 0.3))
        for side in (1, -1):
            lamp(palette.pale(palette.YELLOW, 0.6), 2.22, 0.58 * side, 0.3, 0.4)
            if is_braking:
                lamp(_BRAKE, -2.45, 0.58 * side, 0.85, 0.8)
            else:
                lamp(palette.mix(_BRAKE, palette.INK, 0.5), -2.35, 0.58 * side, 0.2, 0.4)
            for x in (2.1, -2.1) if side == indicator else ():
                lamp(_AMBER, x, 1.05 * side, 0.95, 0.8)

    return icon


def tree(pen: Pen) -> None:
    pen.oval((120, 160, 104), 0.12, 0.14, 0.84)
    pen.oval((70, 140, 84), -0.05, -0.05, 0.82)
    pen.oval((104, 172, 96), -0.22, -0.22, 0.48)
