"""Grade submitted policies against the expert, on the same seeds.

    python examples/grade.py rl_envs/CartPole-v0 first.py second.py

Each file defines `policy(observation)`. It is run as code, so read it first. With no files, three samples are graded.
"""

import runpy
import sys
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
from rich.progress import track

import rl_envs

SAMPLES = {
    "always right": lambda observation: 1,
    "follow the angle": lambda observation: int(observation[2] > 0),
    "angle and spin": lambda observation: int(observation[2] + 0.3 * observation[3] > 0),
}

id, *files = [word for word in sys.argv[1:] if word != "--small"] or ["rl_envs/CartPole-v0"]
policies = {file: runpy.run_path(file)["policy"] for file in files} or SAMPLES
env = gymnasium.make(id)
results = {
    name: rl_envs.evaluate(env, policy, episodes=100, seed=0) for name, policy in track(policies.items(), "grading")
}
for name, result in results.items():
    print(f"{name}: {result}")

plt.figure(layout="constrained")
plt.barh(list(results), [r.mean for r in results.values()], xerr=[r.standard_error for r in results.values()])
plt.axvline(result.expert_mean, color="grey", linestyle="--", label="expert")
plt.xlabel("mean return")
plt.legend()
Path("out").mkdir(exist_ok=True)
plt.savefig("out/grade.png")
