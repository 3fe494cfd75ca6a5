"""Plays Grasp-v0 roughly, and reports how deep any two things ever overlap, by PyBullet's own measure."""

import argparse

import gymnasium
import numpy as np

import rl_envs

PAIRS = ("an object and the hand", "an object and the tray", "the hand and the tray")


def deepest_overlaps(steps, guided=True):
    """In metres, for each step and pair. If `guided`, two episodes in three are led into the objects, with noise."""
    env = gymnasium.make("rl_envs/Grasp-v0", observation="state")
    expert, random, depths, episodes = rl_envs.expert(env), np.random.default_rng(0), [], 0
    seen, _ = env.reset(seed=0)
    for _ in range(steps):
        guide = (0, expert(seen), np.array([0, 0, -0.4, 0, 0]))[episodes % 3 * guided]
        seen, _, terminated, truncated, _ = env.step(guide + random.uniform(-1, 1, 5))
        physics = env.unwrapped._simulation.physics
        pairs = ([physics.arm], physics.things), (physics.things, physics.tray), ([physics.arm], physics.tray)
        depths.append([_overlap(physics, *pair) for pair in pairs])
        if terminated or truncated:
            seen, episodes = env.reset()[0], episodes + 1
    return np.array(depths)


def _overlap(physics, some, others):
    points = (point for a in some for b in others for point in physics.client.getClosestPoints(a, b, 0))
    return max([0, *(-point[8] for point in points if point[1] != physics.arm or point[3] >= 0)])  # Not the base.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--guided", action="store_true", help="lead the hand into the objects")
    args = parser.parse_args()
    for pair, depths in zip(PAIRS, 1000 * deepest_overlaps(args.steps, args.guided).T, strict=True):
        print(f"{pair}: at most {depths.max():.1f} mm, and {np.percentile(depths, 99.9):.1f} in 99.9% of steps")
