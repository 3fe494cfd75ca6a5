"""A geometric position controller that works from the observation, in every control mode."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rl_envs.engine.jit import compiled
from rl_envs.engine.layout import FloatRows
from rl_envs.engine.vectors import Axes, Vec3, shortened, to_local, vector_at
from rl_envs.worlds.drone.control import motor_command, thrust_and_rates
from rl_envs.worlds.drone.vehicle import FULL_PWM

if TYPE_CHECKING:
    from rl_envs.worlds.tracker.world import Tracker

OFFSET, ROTATION, SPIN, DRIFT, LAST_ACTION = 0, 3, 12, 15, 18  # Where each starts in an observation.


@compiled
def fly(w: Tracker, observations: FloatRows, actions: FloatRows) -> None:
    for lane in range(len(actions)):
        seen, action = observations[lane], actions[lane]
        x, y, z = vector_at(seen, ROTATION), vector_at(seen, ROTATION + 3), vector_at(seen, ROTATION + 6)
        axes = Axes(Vec3(x.x, y.x, z.x), Vec3(x.y, y.y, z.y), Vec3(x.z, y.z, z.z))
        offset, drift = vector_at(seen, OFFSET), vector_at(seen, DRIFT)

        if w.by_velocity:
            # The target's own velocity is not observed, so add to the last command: a PID in velocity form.
            gain = w.velocity_gain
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
            weight = w.vehicle.mass * w.gravity
            extra = 4 * w.vehicle.most_thrust - weight if thrust > weight else weight
            action[0] = (thrust - weight) / max(extra, 1e-9)
            action[1], action[2], action[3] = shortened((1 / w.max_rate) * rates, 1.0)
        else:
            command = motor_command(w, to_local(axes, vector_at(seen, SPIN)), thrust, rates)
            for rotor in range(4):
                action[rotor] = 2 * command[rotor] / FULL_PWM - 1
