"""A world of your own: park a sliding puck at the origin."""

import rl_envs
from rl_envs.authoring import POSITIVE, Column, Episode, Number, Rules, World, option, rule, uniform


class State(Episode):
    position: float
    velocity: float
    is_success: bool


@rule
def reset(s, w, start):
    s.position = start[0] if len(start) else uniform(s, -1.0, 1.0)


@rule
def push(s, w, action):
    s.velocity += w.dt * (action[0] / w.mass - s.velocity)
    s.position += w.dt * s.velocity
    s.is_success = abs(s.position) < 0.05 and abs(s.velocity) < 0.05
    s.terminated = s.is_success or abs(s.position) > 2
    s.reward = -100.0 if abs(s.position) > 2 else -abs(s.position)


@rule
def observe(s, w):
    return s.position, s.velocity


class Puck(World):
    mass: float = option(1.0, "kg", POSITIVE)
    dt: float = option(0.1, "s a step", Number(0.001, 0.5))

    def rules(self):
        return Rules(State, reset, push, observe)

    def columns(self):
        return [Column("position", "m", -3, 3), Column("velocity", "m/s", -5, 5)]

    def actions(self):
        return ("force",)

    def continuous_actions(self):
        return True

    def info(self):
        return ("is_success",)

    def parse_start(self, start):
        return [Number(-2, 2)("start", start)]

    def expert(self):
        return lambda observations: (observations @ [[-4.0], [-3.0]]).clip(-1, 1)


rl_envs.register("Puck-v0", Puck, max_episode_steps=200)
