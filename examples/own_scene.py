"""Gives the puck of own_world.py a camera."""

import dataclasses

from own_world import Puck

import rl_envs
from rl_envs.authoring import Camera, Ground, Look, Scene, Vec3, add_cone, add_cylinder, gimbal_axes, rule

PUCK, POST = Look((0, 114, 178), 2), Look((230, 159, 0), 3)  # Each has a colour and a class.


@rule
def camera(s, w):
    return Camera(Vec3(-3.0, 0.0, 1.2), gimbal_axes(0.0, -0.3), 1.4)


@rule
def things(s, w, stage):
    add_cylinder(stage, PUCK, Vec3(0.0, s.position, 0.0), Vec3(0.0, s.position, 0.15), 0.25)
    add_cone(stage, POST, Vec3(0.6, 0.0, 0.0), Vec3(0.6, 0.0, 0.6), 0.15)


class SeenPuck(Puck):
    def rules(self):
        return dataclasses.replace(super().rules(), scene=Scene(camera, things, ("puck", "post"), Ground(tile=1.0)))


rl_envs.register("SeenPuck-v0", SeenPuck, max_episode_steps=200)
