"""Our own series against the `math` module's functions, compiled and as plain Python."""

import math

import numpy as np
import pytest

from rl_envs.authoring import FloatRows, Floats, atan2, compiled, exp, log, sin_cos


def tabulate(angles: Floats, others: Floats, positives: Floats, out: FloatRows) -> None:
    for k in range(len(angles)):
        out[0, k], out[1, k] = sin_cos(angles[k])
        out[2, k], out[3, k], out[4, k] = atan2(angles[k], others[k]), log(positives[k]), exp(30 * angles[k])


@pytest.mark.parametrize("function", [tabulate, compiled(tabulate)], ids=["plain", "compiled"])
def test_the_series_are_right_to_the_last_digits(function):
    rng, edges = np.random.default_rng(0), np.arange(-16, 17) * math.pi / 8
    angles = np.concatenate([rng.uniform(-20, 20, 5000), edges, [0.0, -0.0, 0.0, 1, -1, 1e-300]])
    others = np.concatenate([rng.uniform(-20, 20, 5000), edges[::-1], [0.0, -1, -1, 0, 0, 1e-300]])
    positives = np.concatenate([10 ** rng.uniform(-300, 300, 2000), rng.uniform(0.5, 2, len(angles) - 2001), [1]])
    function(angles, others, positives, out := np.empty((5, len(angles))))
    np.testing.assert_allclose(out[:2], [np.sin(angles), np.cos(angles)], rtol=0, atol=3e-15)
    expected = [np.arctan2(angles, others), np.log(positives), np.exp(30 * angles)]
    np.testing.assert_allclose(out[2:], expected, rtol=1e-15, atol=0)
