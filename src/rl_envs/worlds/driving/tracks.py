"""Tracks to lap: built in, generated, or from a table of points and widths."""

import contextlib
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from rl_envs.worlds.driving.car import TIGHTEST_BEND, WIDTH
from rl_envs.worlds.driving.road import Lane, Road

NAMES = ("circuit", "oval", "figure8", "generated")
GENERATED = 64  # Tracks from one seed, of which each episode draws one.
MODEL_WIDTH, FULL_WIDTHS = 5.0, (10.0, 14.0, 20.0)  # m. A track narrower than the first is a model.
LONGEST = 100_000.0  # m
_SEGMENT, _FINE = 2.0, 4  # m, and the points to each at which a track is smoothed.
_ROUND = np.linspace(0, math.tau, 720, endpoint=False)


class Outline(NamedTuple):
    middle: Any  # Complex x + iy. The last leads back to the first.
    room: Any  # m to the left and to the right edge, at each.
    rows: Any  # What to call each in an error.


def _wavy(size: float, *waves: tuple[int, float, float]) -> Any:
    """A loop whose radius is a sum of waves, each with a number of crests, a height and a phase."""
    return (
        size
        * (1 + sum(height * np.cos(crests * _ROUND + phase) for crests, height, phase in waves))
        * np.exp(1j * _ROUND)
    )


def _even_lane(middle: Any, number: int = 0) -> Lane:
    return lane_of(Outline(middle, np.full((len(middle), 2), 4.0), range(len(middle))), 1.0, number)


@functools.lru_cache(16)
def named_road(name: str, seed: int) -> Road:
    if name == "generated":
        random = np.random.RandomState(seed)  # Unlike NumPy's newer generators, its numbers will never change.
        loops = (
            _wavy(
                random.uniform(55, 80),
                *((k, random.uniform(0, 0.55 / k), random.uniform(0, math.tau)) for k in (2, 3, 4, 5)),
            )
            for _ in range(GENERATED)
        )
        return Road.of([_even_lane(shape.conj() if k % 2 else shape, k) for k, shape in enumerate(loops)])
    circuit = _wavy(62, (2, 0.2, 0.3), (3, 0.2, 1.0), (5, 0.07, 2.5))
    shapes = {
        "circuit": 1.25 * circuit.real + 0.85j * circuit.imag,
        "oval": 80 * np.sin(_ROUND) - 30j * np.tanh(2.2 * np.cos(_ROUND)),
        "figure8": 90 * np.sin(_ROUND) + 35j * np.sin(2 * _ROUND),
    }
    return Road.of([_even_lane(shapes[name])])


def fitted(outline: Outline) -> tuple[Lane, float]:
    """The track at our car's size, and how many times larger that is. A model is enlarged until its bends fit too."""
    width = float(np.median(outline.room.sum(axis=1)))
    *smaller, largest = [full / width for full in FULL_WIDTHS] if width < MODEL_WIDTH else [1.0]
    for scale in smaller:
        with contextlib.suppress(ValueError):
            return lane_of(outline, scale), scale
    return lane_of(outline, largest), largest


def lane_of(outline: Outline, scale: float, number: int = 0) -> Lane:
    """Even segments along the middle, which is smoothed until the car can follow it. The edges stay where they are."""
    from scipy.ndimage import gaussian_filter1d  # Slow to import, and only tracks need it.

    points = scale * np.append(outline.middle, outline.middle[0])
    distances = np.append(0, np.abs(np.diff(points)).cumsum())
    if not 40 <= distances[-1] <= LONGEST:
        raise ValueError(f"the track is {distances[-1]:,.0f} m long at full size; it must be from 40 to {LONGEST:,.0f}")
    even = np.linspace(0, distances[-1], _FINE * round(distances[-1] / _SEGMENT), endpoint=False)
    fine = np.interp(even, distances, points)
    rooms = [scale * np.interp(even[::_FINE], distances[:-1], side, period=distances[-1]) for side in outline.room.T]
    for metres in (1.5, 2.5, 4.0, 6.0, 7.5):
        smooth = gaussian_filter1d(fine, metres * _FINE / _SEGMENT, mode="wrap")[::_FINE]
        chords = np.roll(smooth, -1) - smooth + 1e-12
        shift = ((smooth - fine[::_FINE]) * chords.conj()).imag / np.abs(chords)  # To the left.
        room = np.column_stack([rooms[0] - shift, rooms[1] + shift])
        bends = np.abs(np.angle(chords / np.roll(chords, 1))) / np.abs(chords)
        if bends.max() < 0.9 * TIGHTEST_BEND:
            break
    strain = np.maximum(bends / TIGHTEST_BEND, WIDTH / 2 / room.min(axis=1).clip(1e-9))
    if strain.max() > 1:
        row = outline.rows[int(np.abs(distances[:-1] - even[_FINE * strain.argmax()]).argmin())]
        raise ValueError(f"the track is too narrow, or bends too tightly, for the car at row {row}")
    return Lane(np.append(smooth, smooth[0]), after=[number], room=room)
