"""A geometric position controller that works from the observation, in every control mode."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rl_envs.engine.jit import compiled
from rl_envs.engine.layout import FloatRows
from rl_envs.engine.vectors import Axes, Vec3, shortened, to_local, vector_at
from rl_envs.worlds.drone.control import hurried, motor_command, thrust_and_rates
from rl_envs.worlds.drone.vehicle import FULL_PWM, Four

if TYPE_CHECKING:
    from rl_envs.worlds.tracker.world import Tracker

OFFSET, ROTATION, SPIN, DRIFT, LAST_ACTION = 0, 3, 12, 15, 18  # Where each starts in an observation.


class Pilot:
    """The observation does not show the PWM that slow motors have reached, so this follows it from step to step."""

    def __init__(self, w: Tracker) -> None:
        self._w = w
        self._seen: FloatRows = np.empty((0, 0))
        self._pwm: FloatRows = np.empty((0, 4))

    def __call__(self, observations: FloatRows, actions: FloatRows) -> None:
        if self._w.hurries and self._w.control == "motors":
            self._follow_motors(observations)
        _fly(self._w, observations, self._pwm, actions)

    def _follow_motors(self, observations: FloatRows) -> None:
        w, last_actions = self._w, observations[:, LAST_ACTION:]
        if self._seen.shape != observations.shape:
            self._seen, self._pwm = np.zeros_like(observations), np.full(last_actions.shape, w.hover_pwm)
        has_stepped = (observations != self._seen).any(axis=1, keepdims=True)
        self._pwm += has_stepped * -np.expm1(-w.dt / w.motor_lag) * (FULL_PWM / 2 * (last_actions + 1) - self._pwm)
        self._pwm[~last_actions.any(axis=1)] = w.hover_pwm  # No action yet: a new episode.
        self._seen = observations.copy()


@compiled
def _fly(w: Tracker, observations: FloatRows, pwm: FloatRows, actions: FloatRows) -> None:
    for lane in range(len(actions)):
        seen, action = observations[lane], actions[lane]
        x, y, z = vector_at(seen, ROTATION), vector_at(seen, ROTATION + 3), vector_at(seen, ROTATION + 6)
        axes = Axes(Vec3(x.x, y.x, z.x), Vec3(x.y, y.y, z.y), Vec3(x.z, y.z, z.z))
        offset, drift = vector_at(seen, OFFSET), vector_at(seen, DRIFT)

        if w.by_velocity:
            # The target's own velocity is not observed, so add to the last command: a PID in velocity form.
            # Short steps make the onboard loop stiff. With its gain, commands would outrun how fast the drone leans.
            gain = min(w.velocity_gain, 3.8) if w.dt < 0.05 else w.velocity_gain
            wanted = 1.1 * gain * (shortened(-0.37 * gain * offset, 3.0) - drift)
            leaning = w.gravity / max(axes.up.z, 0.5) * Vec3(axes.up.x, axes.up.y, 0.0)
            change = w.dt * wanted + 0.5 * w.dt * (Vec3(wanted.x, wanted.y, 0.0) - leaning)
            action[0], action[1], action[2] = vector_at(seen, LAST_ACTION) + (1 / w.max_speed) * change
            continue

        gain = w.attitude_gain
        acceleration = 0.77 * gain * (shortened(-0.31 * gain * offset, 5.0) - drift)
        headwind = (w.drag_coefficient / w.vehicle.mass) * w.wind
        thrust, rates = thrust_and_rates(w, axes, acceleration - headwind, 0.0)
        if w.by_rates:
            extra = 4 * w.vehicle.most_thrust - w.weight if thrust > w.weight else w.weight
            action[0] = (thrust - w.weight) / max(extra, 1e-9)
            action[1], action[2], action[3] = shortened((1 / w.max_rate) * rates, 1.0)
        else:
            command = motor_command(w, to_local(axes, vector_at(seen, SPIN)), thrust, rates)
            if w.hurries:
                command = hurried(w, Four(pwm[lane, 0], pwm[lane, 1], pwm[lane, 2], pwm[lane, 3]), command)
            for rotor in range(4):
                action[rotor] = 2 * command[rotor] / FULL_PWM - 1
