"""A camera operator that works from the observation."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from rl_envs.engine.jit import compiled
from rl_envs.engine.layout import FloatRows
from rl_envs.engine.maths import wrap_angle
from rl_envs.engine.vectors import shortened, vector_at

if TYPE_CHECKING:
    from rl_envs.worlds.filming.world import Filming

ERROR, PACE, BEND, VELOCITY, TARGET, WALK, TILT = 0, 3, 6, 9, 18, 21, 27  # Places in an observation.


@compiled
def film(w: Filming, observations: FloatRows, actions: FloatRows) -> None:
    for lane in range(len(actions)):
        seen, action = observations[lane], actions[lane]
        pace, velocity, gain = vector_at(seen, PACE), vector_at(seen, VELOCITY), w.velocity_gain

        # Ask for the velocity that makes the onboard controller give the acceleration wanted.
        closing = shortened(0.55 * gain * vector_at(seen, ERROR), 4.0)
        acceleration = shortened(vector_at(seen, BEND), 6.0) + 1.3 * gain * (pace + closing - velocity)
        action[0], action[1], action[2] = (1 / w.max_speed) * (velocity + (1 / gain) * acceleration)

        # Aim where the target will be. Tilting past straight down serves as well as panning half a turn.
        x, y, z = vector_at(seen, TARGET) + w.dt * (vector_at(seen, WALK) - velocity)
        backwards = x < 0 and seen[TILT] < -1.0
        pan = math.atan2(-y, -x) if backwards else math.atan2(y, x)
        # Overhead, the bearing is mostly noise and panning barely moves the picture.
        pan *= (x * x + y * y) / (x * x + y * y + (0.02 * z) ** 2 + 1e-12)
        reachable = max(-w.dt * w.max_gimbal_rate, min(w.dt * w.max_gimbal_rate, pan))
        ahead = x * math.cos(reachable) + y * math.sin(reachable)
        tilt = math.atan2(z, ahead if backwards else abs(ahead))
        action[3] = pan / (w.dt * w.max_gimbal_rate)
        action[4] = wrap_angle(tilt - seen[TILT]) / (w.dt * w.max_gimbal_rate)
