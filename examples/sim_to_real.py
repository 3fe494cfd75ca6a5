"""Domain randomisation: train a Crazyflie with and without ranges, and fly both at the ranges' corners on PyBullet.

It needs the extra `deep`. Pass --small for a quick run, and a number for another seed.
"""

import itertools
import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np

from rl_envs import deep

IS_SMALL = "--small" in sys.argv
SEED = next((int(word) for word in sys.argv[1:] if word.isdigit()), 0)
STEPS, EPISODES = (300_000, 1) if IS_SMALL else (5_000_000, 40)  # Of training; and of testing, at each corner.

USUAL = gymnasium.make("rl_envs/QuadrotorFast-v0", vehicle="crazyflie").unwrapped.vehicle
SPREADS = {"mass": 0.2, "inertia": 0.3, "thrust": 0.15}
ENDS = {
    name: [np.multiply(USUAL[name], 1 + sign * share).tolist() for sign in (-1, 1)] for name, share in SPREADS.items()
}
ENDS |= {"motor_lag": [0.01, 0.05], "action_delay": [0.0, 0.04]}


def crazyflie(values):
    """The options, from a value or a range for each of ENDS. The policy asks for a thrust and for body rates."""
    vehicle = {"like": "crazyflie"} | {name: values[name] for name in SPREADS}
    return dict(vehicle=vehicle, motor_lag=values["motor_lag"], action_delay=values["action_delay"], control="rates")


def train(values):
    options = crazyflie(values) | {"smoothness_weight": 0.3, "max_episode_steps": 150}
    settings = dict(steps=STEPS, envs=256, minibatch=512, gamma=0.98, learning_rate=2e-3, critic_width=64)
    return deep.ppo("QuadrotorFast-v0", seed=SEED, options=options, **settings)


def at_the_corners(policy):
    """The return and whether it survived, for each episode at each corner."""
    corners = list(itertools.product(*ENDS.values())) * EPISODES
    each = {name: {"each": list(values)} for name, values in zip(ENDS, zip(*corners, strict=True), strict=True)}
    envs = gymnasium.make_vec("rl_envs/Quadrotor-v0", len(corners), **crazyflie(each))
    observations, returns, alive = envs.reset(seed=0)[0], np.zeros(len(corners)), np.ones(len(corners), bool)
    for _ in range(envs.max_episode_steps):
        observations, rewards, terminated, _, _ = envs.step(policy(observations))
        returns += rewards * alive
        alive &= ~terminated
    return returns.reshape(EPISODES, -1), alive


recipes = {
    "with ranges": {name: {"uniform": ends} for name, ends in ENDS.items()},
    "at their middles": {name: np.mean(ends, axis=0).tolist() for name, ends in ENDS.items()},
}
for label, values in recipes.items():
    trained = train(values)
    returns, alive = at_the_corners(trained.policy)
    print(
        f"trained {label} for {trained.curve.seconds[-1]:.0f} s: survives {alive.mean():.1%} of {len(alive)} episodes, "
        f"return {returns.mean():.1f}, at the worst corner {returns.mean(axis=0).min():.1f}"
    )
    plt.plot(np.sort(returns.mean(axis=0)), "o-", label=f"trained {label}")

plt.xlabel("the 32 corners, from each policy's worst to its best")
plt.ylabel("return on PyBullet")
plt.legend()
Path("out").mkdir(exist_ok=True)
plt.savefig("out/sim_to_real.png")
