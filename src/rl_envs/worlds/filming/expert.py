"""A camera operator that works from the observation."""

from rl_envs.authoring import FloatRows, Vec3, atan2, clip, compiled, row_reader, rule, shortened, sin_cos, wrap_angle
from rl_envs.worlds.drone.link import slowed
from rl_envs.worlds.filming.gimbal import WithCamera
from rl_envs.worlds.filming.parameters import Parameters
from rl_envs.worlds.filming.rules import Seen
from rl_envs.worlds.filming.staging import ZOOM_RATE

_seen_at = row_reader(Seen)


@rule
def caution(w: WithCamera) -> float:
    """The share of an error to put right in one step. With a delay, earlier corrections are still on their way."""
    return 1 / (1 + 3 * w.action_delay / w.dt)


@rule
def _turns_towards(w: WithCamera, point: Vec3, tilt: float) -> tuple[float, float]:
    """The changes of pan and tilt. Tilting past straight down serves as well as panning half a turn."""
    x, y, z = point
    backwards = x < 0 and tilt < -1.0
    pan = atan2(-y, -x) if backwards else atan2(y, x)
    # Overhead, the bearing is mostly noise and panning barely moves the picture.
    pan *= (x * x + y * y) / (x * x + y * y + (0.02 * z) ** 2 + 1e-12)
    sine, cosine = sin_cos(clip(pan, -w.dt * w.max_gimbal_rate, w.dt * w.max_gimbal_rate))
    ahead = x * cosine + y * sine
    return pan, wrap_angle(atan2(z, ahead if backwards else abs(ahead)) - tilt)


@rule
def gimbal_actions(w: WithCamera, point: Vec3, motion: Vec3, tilt: float) -> tuple[float, float]:
    """Aims at where a point will be after a step. Both it and its motion are relative to the drone."""
    pan_turn, tilt_turn = _turns_towards(w, point + w.dt * motion, tilt)
    if w.action_delay:
        pan_error, tilt_error = _turns_towards(w, point, tilt)
        pan_turn, tilt_turn = pan_turn - (1 - caution(w)) * pan_error, tilt_turn - (1 - caution(w)) * tilt_error
    return pan_turn / (w.dt * w.max_gimbal_rate), tilt_turn / (w.dt * w.max_gimbal_rate)


@compiled
def film(w: Parameters, observations: FloatRows, actions: FloatRows) -> None:
    for env in range(len(actions)):
        seen, action = _seen_at(observations[env, : observations.shape[1] - 2 * w.zoom], 0), actions[env]
        pace, velocity, gain = seen.pace, seen.velocity, slowed(w, w.velocity_gain)

        # Ask for the velocity that makes the onboard controller give the acceleration wanted.
        closing = shortened(0.55 * gain * seen.error, 4.0)
        acceleration = shortened(seen.bend, 6.0) + 1.3 * gain * (pace + closing - velocity)
        action[0], action[1], action[2] = (1 / w.max_speed) * (velocity + (1 / w.velocity_gain) * acceleration)

        action[3], action[4] = gimbal_actions(w, seen.target, seen.walk - velocity, seen.tilt)
        if w.zoom:  # The last column says how far the size is from the one that is wanted.
            action[5] = caution(w) * observations[env, -1] / (w.dt * ZOOM_RATE)
