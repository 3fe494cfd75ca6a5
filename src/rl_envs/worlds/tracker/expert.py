"""A geometric position controller that works from the observation, in every control mode."""

import numpy as np

from rl_envs.authoring import FloatRows, Vec3, compiled, row_reader, shortened, to_local, transposed
from rl_envs.worlds.drone.control import hurried, motor_command, thrust_and_rates
from rl_envs.worlds.drone.link import slowed
from rl_envs.worlds.drone.vehicle import FULL_PWM, Four
from rl_envs.worlds.tracker.parameters import Parameters
from rl_envs.worlds.tracker.rules import Seen

_seen_at = row_reader(Seen)


class Pilot:
    """The observation does not show the PWM that slow motors have reached, so this follows it from step to step."""

    def __init__(self, w: Parameters) -> None:
        self._w = w
        self._seen: FloatRows = np.empty((0, 0))
        self._pwm: FloatRows = np.empty((0, 4))

    def __call__(self, observations: FloatRows, actions: FloatRows) -> None:
        if self._w.hurry > 1 and self._w.control == "motors":
            self._follow_motors(observations)
        _fly(self._w, observations, self._pwm, actions)

    def _follow_motors(self, observations: FloatRows) -> None:
        w, last_actions = self._w, observations[:, -len(Four._fields) :]
        if self._seen.shape != observations.shape:
            self._seen, self._pwm = np.zeros_like(observations), np.full(last_actions.shape, w.hover_pwm)
        has_stepped = (observations != self._seen).any(axis=1, keepdims=True)
        self._pwm += has_stepped * -np.expm1(-w.dt / w.motor_lag) * (FULL_PWM / 2 * (last_actions + 1) - self._pwm)
        self._pwm[~last_actions.any(axis=1)] = w.hover_pwm  # No action yet: a new episode.
        self._seen = observations.copy()


@compiled
def _fly(w: Parameters, observations: FloatRows, pwm: FloatRows, actions: FloatRows) -> None:
    for env in range(len(actions)):
        seen, action = _seen_at(observations, env), actions[env]
        axes, offset, drift = transposed(seen.rotation), seen.offset, seen.drift

        if w.by_velocity:
            # The target's own velocity is not observed, so add to the last command: a PID in velocity form.
            # Short steps make the onboard loop stiff. With its gain, commands would outrun how fast the drone leans.
            gain = slowed(w, min(w.velocity_gain, 3.8) if w.dt < 0.05 else w.velocity_gain)
            wanted = 1.1 * gain * (shortened(-0.37 * gain * offset, 3.0) - drift)
            leaning = w.gravity / max(axes.up.z, 0.5) * Vec3(axes.up.x, axes.up.y, 0.0)
            change = w.dt * wanted + 0.5 * w.dt * (Vec3(wanted.x, wanted.y, 0.0) - leaning)
            x, y, z, _ = seen.last_action
            action[0], action[1], action[2] = Vec3(x, y, z) + (1 / w.max_speed) * change
            continue

        share = slowed(w, w.attitude_gain) / w.attitude_gain if w.by_rates else 1.0
        gain = share * w.attitude_gain
        acceleration = 0.77 * gain * (shortened(-0.31 * gain * offset, 5.0) - drift)
        headwind = (w.drag_coefficient / w.vehicle.mass) * w.wind
        thrust, rates = thrust_and_rates(w, axes, acceleration - headwind, 0.0)
        if w.by_rates:
            extra = 4 * w.vehicle.most_thrust - w.weight if thrust > w.weight else w.weight
            action[0] = (thrust - w.weight) / max(extra, 1e-9)
            action[1], action[2], action[3] = shortened((share / w.max_rate) * rates, 1.0)
        else:
            command = motor_command(w, to_local(axes, seen.spin), thrust, rates)
            if w.hurry > 1:
                command = hurried(w, Four(pwm[env, 0], pwm[env, 1], pwm[env, 2], pwm[env, 3]), command)
            for rotor in range(4):
                action[rotor] = 2 * command[rotor] / FULL_PWM - 1
