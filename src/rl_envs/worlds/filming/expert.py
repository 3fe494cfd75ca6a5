"""A camera operator that works from the observation."""

from __future__ import annotations

from rl_envs.authoring import FloatRows, atan2, compiled, row_reader, shortened, sin_cos, wrap_angle
from rl_envs.worlds.filming.parameters import Parameters
from rl_envs.worlds.filming.rules import Seen

_seen_at = row_reader(Seen)


@compiled
def film(w: Parameters, observations: FloatRows, actions: FloatRows) -> None:
    for env in range(len(actions)):
        seen, action = _seen_at(observations, env), actions[env]
        pace, velocity, gain = seen.pace, seen.velocity, w.velocity_gain

        # Ask for the velocity that makes the onboard controller give the acceleration wanted.
        closing = shortened(0.55 * gain * seen.error, 4.0)
        acceleration = shortened(seen.bend, 6.0) + 1.3 * gain * (pace + closing - velocity)
        action[0], action[1], action[2] = (1 / w.max_speed) * (velocity + (1 / gain) * acceleration)

        # Aim where the target will be. Tilting past straight down serves as well as panning half a turn.
        x, y, z = seen.target + w.dt * (seen.walk - velocity)
        backwards = x < 0 and seen.tilt < -1.0
        pan = atan2(-y, -x) if backwards else atan2(y, x)
        # Overhead, the bearing is mostly noise and panning barely moves the picture.
        pan *= (x * x + y * y) / (x * x + y * y + (0.02 * z) ** 2 + 1e-12)
        reachable = max(-w.dt * w.max_gimbal_rate, min(w.dt * w.max_gimbal_rate, pan))
        sine, cosine = sin_cos(reachable)
        ahead = x * cosine + y * sine
        tilt = atan2(z, ahead if backwards else abs(ahead))
        action[3] = pan / (w.dt * w.max_gimbal_rate)
        action[4] = wrap_angle(tilt - seen.tilt) / (w.dt * w.max_gimbal_rate)
