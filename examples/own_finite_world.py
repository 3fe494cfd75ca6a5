"""A finite world of your own: the recycling robot of Sutton and Barto's example 3.3."""

import rl_envs
from rl_envs.authoring import PROBABILITY, FiniteWorld, option


class Recycler(FiniteWorld):
    alpha: float = option(0.8, "the chance that a search leaves a high battery high", PROBABILITY)
    beta: float = option(0.4, "the chance that a low battery lasts through a search", PROBABILITY)

    def starts(self):
        return "high"

    def actions(self):
        return ["search", "wait", "recharge"]

    def outcomes(self, battery, action):
        if action == "wait":
            yield 1.0, battery, 0.5, False
        elif action == "search" and battery == "high":
            yield self.alpha, "high", 2.0, False
            yield 1 - self.alpha, "low", 2.0, False
        elif action == "search":
            yield self.beta, "low", 2.0, False
            yield 1 - self.beta, "high", -3.0, False  # It ran flat, and had to be rescued.
        elif battery == "low":  # A high battery cannot be recharged.
            yield 1.0, "high", 0.0, False


rl_envs.register("Recycler-v0", Recycler, max_episode_steps=50)
