"""Imitate the quadrotor's expert: save its episodes with Minari, clone them, mend that by DAgger, and go on by PPO.

It needs pip install ".[deep]" "minari[hdf5]". Pass --small for a quick run.
"""

import os
import sys
import warnings
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import minari
import numpy as np
import torch
from minari.data_collector import EpisodeBuffer

import rl_envs
from rl_envs import deep
from rl_envs.worlds.tracker.study import fly_the_starts

ID, DATASET = "rl_envs/QuadrotorFast-v0", "quadrotor/expert-v0"
EPISODES, ROUNDS, UPDATES = (20, 3, 800) if "--small" in sys.argv else (20, 6, 1500)
os.environ["MINARI_DATASETS_PATH"] = str(Path("out/minari").resolve())
warnings.filterwarnings("ignore", module="minari")  # It asks for an author and a link, which a shared dataset needs.
torch.manual_seed(0)
torch.set_num_threads(1)
env = gymnasium.make(ID)
expert, student = rl_envs.expert(env), deep.Policy.untrained(env)
network, results = student.network, {}


def record(policy, seed, **options):
    """One episode, in Minari's form."""
    observations, steps = [env.reset(seed=seed, **options)[0]], []
    while not (steps and (steps[-1][2] or steps[-1][3])):
        action = policy(observations[-1])
        observation, reward, terminated, truncated, _ = env.step(action)
        observations.append(observation)
        steps.append((action, reward, terminated, truncated))
    actions, rewards, terminations, truncations = map(np.array, zip(*steps, strict=True))
    return EpisodeBuffer(None, seed, None, np.array(observations), actions, rewards, terminations, truncations)


def fit(observations, actions):
    """Regression from what was seen to what the expert did there."""
    seen, wanted = network.spaces.read(observations), torch.tensor(actions, dtype=torch.float32)
    network.inputs.watch(seen)
    inputs, optimiser = network.inputs(seen), torch.optim.Adam(network.actor.parameters(), fused=True)
    for update in range(UPDATES):
        optimiser.param_groups[0]["lr"] = 5e-3 * (1 - update / UPDATES)
        rows = torch.randint(len(wanted), (256,))
        optimiser.zero_grad()
        (network.actor(inputs[rows]) - wanted[rows]).square().mean().backward()
        optimiser.step()


def report(name, policy):
    usual = rl_envs.evaluate(gymnasium.make_vec(ID, 200), policy, 200, seed=10_000)
    returns, survived = fly_the_starts(ID, policy)
    results[name] = usual.mean, returns.mean()
    print(
        f"{name}: return {usual.mean:.0f}; from the study's starts {returns.mean():.0f}, and {survived.sum()} survive"
    )


# 1. The expert's episodes become a dataset, which also remembers how to make the env.
if DATASET in minari.list_local_datasets():
    minari.delete_dataset(DATASET)
about = {"algorithm_name": "rl_envs.expert", "description": "A geometric controller tracks the target."}
minari.create_dataset_from_buffers(DATASET, [record(expert, seed) for seed in range(EPISODES)], env, **about)
episodes = list(minari.load_dataset(DATASET))

# 2. Behaviour cloning. The expert is seldom in trouble, so its episodes hardly show how to get out of it.
observations = np.concatenate([episode.observations[:-1] for episode in episodes])
actions = np.concatenate([episode.actions for episode in episodes])
fit(observations, actions)
report("cloning", student)

# 3. DAgger (Ross, Gordon and Bagnell, 2011). The student flies, and the expert says what it should have done.
for round in range(1, ROUNDS + 1):
    visited = np.concatenate([record(student, 1000 * round + k).observations[:50] for k in range(100)])
    observations, actions = np.concatenate([observations, visited]), np.concatenate([actions, expert(visited)])
    fit(observations, actions)
report("DAgger", student)

# 4. PPO goes on from there, with little noise and small steps, since its critic starts from nothing.
report("DAgger, then PPO", deep.ppo(ID, start=student, seed=0, steps=300_000, sigma=0.2, learning_rate=1.5e-3).policy)
report("expert", expert)

figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
for k, starts in enumerate(("usual starts", "the study's far starts")):
    heights = [returns[k] for returns in results.values()]
    axes.bar_label(axes.bar(np.arange(len(results)) + 0.4 * k - 0.2, heights, 0.4, label=starts), fmt="%.0f")
axes.set(xticks=range(len(results)), xticklabels=list(results), ylabel="mean return", title="Imitating the expert")
axes.spines[["top", "right"]].set_visible(False)
figure.legend(loc="outside lower center", ncols=2, frameon=False)
Path("out").mkdir(exist_ok=True)
figure.savefig("out/imitation.png", dpi=100)
