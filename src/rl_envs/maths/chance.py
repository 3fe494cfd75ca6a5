"""Random numbers for rules: SplitMix64 (Steele, Lea and Flood, 2014), whose whole state is one word an env."""

import math
from typing import Protocol

from rl_envs.compiler.instructions import top_fraction, unsigned
from rl_envs.compiler.jit import rule
from rl_envs.compiler.layout import Bits
from rl_envs.maths.series import log, sin_cos


class Chancy(Protocol):
    """Every state is one."""

    random: Bits


_STEP = 0x9E3779B97F4A7C15


@rule
def scramble(bits: Bits) -> Bits:
    """Mixes 64 bits so that near inputs give unrelated outputs."""
    bits = unsigned((bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9))
    bits = unsigned((bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB))
    return unsigned(bits ^ (bits >> unsigned(31)))


@rule
def advanced(stream: Bits, draws: int) -> Bits:
    return unsigned(stream + unsigned(draws) * unsigned(_STEP))


@rule
def fraction(stream: Bits) -> float:
    """The number in [0, 1) at this point of a stream."""
    return top_fraction(scramble(stream))


@rule
def next_fraction(stream: Bits) -> tuple[Bits, float]:
    """For a stream that is kept outside the state: its next point, and the number there."""
    stream = advanced(stream, 1)
    return stream, fraction(stream)


@rule
def draw_stream(s: Chancy) -> Bits:
    """The start of a stream of its own."""
    s.random = advanced(s.random, 1)
    return scramble(s.random)


@rule
def uniform(s: Chancy, low: float, high: float) -> float:
    """A number from `low` up to `high`, drawn from the episode's stream."""
    s.random, share = next_fraction(s.random)
    return low + (high - low) * share


@rule
def choice(s: Chancy, count: int) -> int:
    """A whole number from 0 to `count` − 1."""
    return int(uniform(s, 0.0, float(count)))


@rule
def normals_at(stream: Bits) -> tuple[float, float]:
    """Two standard normal numbers (Box and Muller) from this point of a stream and the one before it."""
    radius = math.sqrt(-2.0 * log(1.0 - fraction(stream)))
    sine, cosine = sin_cos(math.tau * fraction(advanced(stream, -1)))
    return radius * sine, radius * cosine


@rule
def normals(s: Chancy) -> tuple[float, float]:
    """Two standard normal numbers."""
    s.random = advanced(s.random, 2)
    return normals_at(s.random)
