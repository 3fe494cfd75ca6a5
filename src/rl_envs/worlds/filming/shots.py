"""The 26 camera moves.

Each gives the drone's place in the target's system: x ahead of the subject, y to its left, z up from its centre.
It takes the radius r, the altitude h and the shot's progress p, which eases from 0 to 1.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rl_envs.authoring import BOX, UPRIGHT, Vec3, rule, sin_cos
from rl_envs.worlds.drone.contact import Body
from rl_envs.worlds.filming.subject import CENTRE_HEIGHT

# A shot's system goes along with the subject, or stays on the ground where the shot began, or slides along its own x.
FOLLOWING, GROUND, RAIL = "following", "ground", "rail"
DOWN = (0.0, -math.pi / 2)


class Move(NamedTuple):
    system: str
    place: tuple[Any, Any, Any]
    angles: tuple[Any, Any] | None = None  # The camera's pan and tilt in that system. With none, it is on the subject.
    props: Sequence[Body] = ()  # Solid things that stand in that system during the shot.
    orbits: bool = False  # Whether the rules add `orbit` to its place, since that depends on each episode's start.


MOVES: dict[str, Callable[[float, float, Any], Move]] = {}


def shot(move: Callable[[float, float, Any], Move]) -> Callable[[float, float, Any], Move]:
    MOVES[move.__name__] = move
    return move


@rule
def orbit(radius: float, altitude: float, angular_speed: float, bearing: float, seconds: float) -> Vec3:
    """The lecture's X(t) = [λ cos(t ω / T + θ0), λ sin(t ω / T + θ0), h], where t / T is the time."""
    sine, cosine = sin_cos(seconds * angular_speed + bearing)
    return Vec3(radius * cosine, radius * sine, altitude)


@shot
def chase(r: float, h: float, p: Any) -> Move:
    """Follows from behind."""
    return Move(FOLLOWING, (-r, 0, h))


@shot
def lead(r: float, h: float, p: Any) -> Move:
    """Keeps ahead, and looks back."""
    return Move(FOLLOWING, (r, 0, h))


@shot
def lateral(r: float, h: float, p: Any) -> Move:
    """Keeps abreast."""
    return Move(FOLLOWING, (0, r, h))


@shot
def vertical(r: float, h: float, p: Any) -> Move:
    """Keeps overhead."""
    return Move(FOLLOWING, (0, 0, h))


@shot
def flyby(r: float, h: float, p: Any) -> Move:
    """Overtakes on the left."""
    return Move(FOLLOWING, (r * (4 * p - 2), r / 2, h))


@shot
def flyover(r: float, h: float, p: Any) -> Move:
    """Passes overhead, from front to back."""
    return Move(FOLLOWING, (r * (2 - 4 * p), 0, h))


@shot
def elevator(r: float, h: float, p: Any) -> Move:
    """Climbs on the spot, and keeps the subject in view."""
    return Move(GROUND, (r, r, h + 2 * r * p))


@shot
def establish(r: float, h: float, p: Any) -> Move:
    """Closes in from far behind and above."""
    return Move(FOLLOWING, (r * (2 * p - 3), 0, h + 1.5 * r * (1 - p)))


@shot
def static(r: float, h: float, p: Any) -> Move:
    """Hovers, and keeps the subject in view."""
    return Move(GROUND, (r, r, h))


@shot
def fixed(r: float, h: float, p: Any) -> Move:
    """Hovers, and holds the camera still."""
    return Move(GROUND, (-r, -r / 2, h), (0.2, -0.3))


@shot
def pan(r: float, h: float, p: Any) -> Move:
    """Hovers, and pans."""
    return Move(GROUND, (r, r, h), (2.1 * p - 2.4, -0.3))


@shot
def tilt(r: float, h: float, p: Any) -> Move:
    """Hovers, and tilts up."""
    return Move(GROUND, (-r / 2, 0, h), (0, -0.9 + 0.8 * p))


@shot
def moving_pan(r: float, h: float, p: Any) -> Move:
    """Flies straight, and pans."""
    return Move(GROUND, (r * (5 * p - 1), r, h), (-0.6 - 1.2 * p, -0.35))


@shot
def moving_tilt(r: float, h: float, p: Any) -> Move:
    """Flies straight, and tilts down."""
    return Move(GROUND, (r * (6 * p - 2), 0, h + r / 2), (0, -0.25 - 0.8 * p))


@shot
def pedestal(r: float, h: float, p: Any) -> Move:
    """Climbs, and holds the camera's angle."""
    return Move(GROUND, (-r, 0, h + 2 * r * p), (0, -0.4))


@shot
def bird(r: float, h: float, p: Any) -> Move:
    """Climbs, and looks straight down."""
    return Move(GROUND, (0, 0, h + 4 * r * p), DOWN)


@shot
def moving_bird(r: float, h: float, p: Any) -> Move:
    """Flies level, and looks straight down."""
    return Move(GROUND, (5 * r * p, 0, h + 2 * r), DOWN)


@shot
def survey(r: float, h: float, p: Any) -> Move:
    """Flies straight, and looks ahead and down."""
    return Move(GROUND, (r * (5 * p - 1.5), 0, h + r / 2), (0, -0.6))


@shot
def flythrough(r: float, h: float, p: Any) -> Move:
    """Flies through a gate, and looks ahead."""
    return Move(GROUND, (r * (4 * p - 2), r, h), (0, -0.15), _gate(r, h))


@shot
def pan_follow(r: float, h: float, p: Any) -> Move:
    """Flies straight beside the subject's way, and pans after it."""
    return Move(GROUND, (r * (7 * p - 1), 1.5 * r, h))


@shot
def tilt_follow(r: float, h: float, p: Any) -> Move:
    """Flies straight towards the subject, and tilts after it."""
    return Move(GROUND, (r * (7 - 2 * p), 0, h + r))


@shot
def descent_over(r: float, h: float, p: Any) -> Move:
    """Descends as it passes over the subject."""
    return Move(FOLLOWING, (r * (1.5 - 3 * p), 0, h + 2 * r * (1 - p)))


@shot
def ascent(r: float, h: float, p: Any) -> Move:
    """Backs away and climbs."""
    return Move(FOLLOWING, (r * (1 + 2 * p), 0, h + 1.5 * r * p))


@shot
def rail(r: float, h: float, p: Any) -> Move:
    """Keeps abreast, held to one line over the ground."""
    return Move(RAIL, (0, r, h))


@shot
def reveal(r: float, h: float, p: Any) -> Move:
    """Rises from behind a wall that hid the subject."""
    top = max(h, 2.0)
    wall = _block(r / 3, r, (2 * r, 0.3), -CENTRE_HEIGHT, top)
    return Move(GROUND, (0, r + 2.5, 0.5 + (1.5 * top + r / 2) * p), props=[wall])


def _block(x: float, y: float, sides: tuple[float, float], bottom: float, top: float) -> Body:
    return Body(BOX, Vec3(x, y, (bottom + top) / 2), UPRIGHT, Vec3(*sides, top - bottom) / 2)


def _gate(y: float, z: float) -> list[Body]:
    """Two posts and two bars, around an opening 3 m square."""
    posts = [_block(0, y + side, (0.3, 0.3), -CENTRE_HEIGHT, z + 1.8) for side in (-1.65, 1.65)]
    return posts + [_block(0, y, (0.3, 3.0), z + side - 0.15, z + side + 0.15) for side in (-1.65, 1.65)]


NAMES = ("orbit", *MOVES)
FIRST_TEN = NAMES[:10]
