"""Trains with each recipe of examples/train_sb3.py and with rl_envs.deep, and puts the results in the docs."""

import argparse
import json
import os
import queue
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
import report
import timed_learning

import rl_envs
from rl_envs import deep
from rl_envs.worlds.tracker.study import fly_the_starts

EXAMPLES = Path(__file__).parent.parent / "examples"
sys.path.insert(0, str(EXAMPLES))
from sb3_recipes import RECIPES  # noqa: E402
from train_sb3 import load  # noqa: E402

OUT, SEEDS = Path("out"), (0, 1, 2)
RUNS = [
    (name, algorithm, SEEDS[:1] if algorithm == "sac" else SEEDS) for name in RECIPES for algorithm in RECIPES[name]
]
# The least return that counts, given the expert's; and how many times faster than the recipe we mean to be.
GOALS = {
    **dict.fromkeys(["Cliff-v0", "RewardGrid-v0", "RatMaze-v0"], (lambda best: best, 3)),
    "CartPole-v0": (lambda _: 490, 10),
    "SonarRobot-v0": (lambda expert: 0.8 * expert, 10),
    "Quadrotor-v0": (None, 15),  # It is judged on the study's starts.
    "DroneOrbit-v0": (lambda expert: 0.9 * expert, 10),
}


def folder_of(name, algorithm, seed):
    return OUT / f"{name}-{algorithm}-{seed}"


def is_usual(name, algorithm):
    return algorithm == next(iter(RECIPES[name]))


def train(cores, name, algorithm, seed):
    """The recipe and then our learner, each in a new process on the same core."""
    commands = [[EXAMPLES / "train_sb3.py", name, "--algo", algorithm, "--seed", seed, "--no-gif"]]
    commands += [[timed_learning.__file__, name, seed, folder_of(name, "deep", seed)]] * is_usual(name, algorithm)
    if name == "Cliff-v0" and is_usual(name, algorithm):
        commands += [[timed_learning.__file__, name, seed, folder_of(name, "pixels", seed), "pixels"]]
    core = cores.get()
    for command in commands:
        with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL) as process:
            os.sched_setaffinity(process.pid, {core})
        if process.returncode:
            sys.exit(f"{command} failed")
    cores.put(core)
    print(name, algorithm, seed, flush=True)


def score(name, policy):
    """The mean return and the expert's, whether that meets the world's goal, and a note."""
    id, episodes = f"rl_envs/{name}", 1000 if name == "Quadrotor-v0" else 100
    result = rl_envs.evaluate(gymnasium.make_vec(id, episodes), policy, episodes)
    if name != "Quadrotor-v0":
        return result.mean, result.expert_mean, result.mean >= GOALS[name][0](result.expert_mean) - 1e-9, ""
    returns, survived = fly_the_starts(id, policy)
    note = f"survives {np.mean(result.lengths == 250):.1%}; "
    note += f"the study's starts: {survived.sum()} of 216, return {returns.mean():.1f}"
    return result.mean, result.expert_mean, survived.all() and returns.mean() >= 940, note


def curve_of(name, algorithm, seed):
    return json.loads((folder_of(name, algorithm, seed) / "curve.json").read_text())


def report_recipes():
    figure, panels = plt.subplots(3, 3, figsize=(11, 8), layout="constrained")
    rows = []
    for (name, algorithm, seeds), panel in zip(RUNS, panels.flat, strict=True):
        for seed in seeds:
            curve = curve_of(name, algorithm, seed)
            mean, expert, _, note = score(name, load(algorithm, folder_of(name, algorithm, seed)))
            effort = f"{curve[-1]['steps']:,}", f"{curve[-1]['seconds']:.1f} s"
            rows.append((name, algorithm.upper(), seed, *effort, f"{mean:z.2f}", f"{expert:z.2f}", note))
            panel.plot([point["steps"] / 1000 for point in curve], [point["return"] for point in curve])
        panel.axhline(expert, color="grey", linestyle="--")
        panel.set(title=f"{name}, {algorithm.upper()}", xlabel="thousand steps", ylabel="return")
    figure.savefig(report.DOCS / "pictures" / "training.png", dpi=90)
    text = report.table(("world", "algorithm", "seed", "steps", "wall time", "return", "expert", ""), rows)
    report.write("libraries.md", "training", f"{report.machine()}\n\n{text}")


def our_rows():
    for name, algorithm, seeds in RUNS:
        for seed in seeds if is_usual(name, algorithm) else ():
            folder, wanted = folder_of(name, "deep", seed), GOALS[name][1]
            trained, times = deep.load(folder / "policy.npz"), json.loads((folder / "times.json").read_text())
            mean, _, is_met, note = score(name, trained.policy)
            note += f"; passes 886.1 at {times['passed']:.1f} s" if times["passed"] else ""
            ratio = curve_of(name, algorithm, seed)[-1]["seconds"] / times["seconds"]
            yield (
                *(name, trained.algorithm.upper(), seed, f"{times['seconds']:.2f} s"),
                *(f"{ratio:.1f}×", f"{wanted}×" + " **missed**" * (ratio < wanted)),
                *(f"{mean:z.2f}" + " **missed**" * (not is_met), note),
            )
    for seed in SEEDS:
        folder = folder_of("Cliff-v0", "pixels", seed)
        trained, seconds = deep.load(folder / "policy.npz"), json.loads((folder / "times.json").read_text())["seconds"]
        mean = rl_envs.evaluate(gymnasium.make(trained.id, **trained.options), trained.policy, 1).mean
        yield (
            "Cliff-v0, pixels",
            "DQN",
            seed,
            f"{seconds:.1f} s",
            "",
            "60 s" + " **missed**" * (seconds > 60),
            f"{mean:.2f}",
            "",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time; each uses one core")
    parser.add_argument("--scores-only", action="store_true", help="use the policies already in out/")
    args = parser.parse_args()
    if not args.scores_only:
        cores = queue.SimpleQueue()
        for core in os.sched_getaffinity(0):
            cores.put(core)
        for name in RECIPES:
            gymnasium.make(f"rl_envs/{name}").close()  # So that no run has to compile.
        with ThreadPoolExecutor(args.jobs) as pool:
            list(pool.map(lambda run: train(cores, *run), [(n, a, seed) for n, a, seeds in RUNS for seed in seeds]))
    report_recipes()
    text = report.table(("world", "learner", "seed", "time", "speed", "target", "return", ""), our_rows())
    report.write("deep.md", "training", f"{report.machine()}\n\n{text}")


if __name__ == "__main__":
    main()
