"""Runs every recipe of examples/train_sb3.py at full length, and puts the table and the curves in the docs."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
import report

import rl_envs
from rl_envs.worlds.tracker.study import fly_the_starts

EXAMPLES = Path(__file__).parent.parent / "examples"
sys.path.insert(0, str(EXAMPLES))
from sb3_recipes import RECIPES  # noqa: E402
from train_sb3 import load  # noqa: E402

OUT, SEEDS = Path("out"), (0, 1, 2)
RUNS = [
    (name, algorithm, SEEDS[:1] if algorithm == "sac" else SEEDS) for name in RECIPES for algorithm in RECIPES[name]
]


def folder_of(name, algorithm, seed):
    return OUT / f"{name}-{algorithm}-{seed}"


def train(name, algorithm, seed):
    command = [
        sys.executable,
        EXAMPLES / "train_sb3.py",
        name,
        "--algo",
        algorithm,
        "--seed",
        str(seed),
        "--no-gif",
    ]
    print(
        subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()[-2],
        flush=True,
    )


def score(name, algorithm, seed):
    policy, id = load(algorithm, folder_of(name, algorithm, seed)), f"rl_envs/{name}"
    result = rl_envs.evaluate(
        gymnasium.make_vec(id, 1000 if name == "Quadrotor-v0" else 100),
        policy,
        1000 if name == "Quadrotor-v0" else 100,
    )
    note = ""
    if name == "Quadrotor-v0":
        returns, survived = fly_the_starts(id, policy)
        note = f"survives {np.mean(result.lengths == 250):.1%}; "
        note += f"the study's starts: {survived.sum()} of 216, return {returns.mean():.1f}"
    return f"{result.mean:z.2f}", f"{result.expert_mean:z.2f}", note


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time; each uses one core")
    parser.add_argument("--scores-only", action="store_true", help="use the policies already in out/")
    args = parser.parse_args()
    if not args.scores_only:
        with ThreadPoolExecutor(args.jobs) as pool:
            list(pool.map(lambda run: train(*run), [(name, a, seed) for name, a, seeds in RUNS for seed in seeds]))

    figure, panels = plt.subplots(3, 3, figsize=(11, 8), layout="constrained")
    rows = []
    for (name, algorithm, seeds), panel in zip(RUNS, panels.flat, strict=True):
        for seed in seeds:
            curve = json.loads((folder_of(name, algorithm, seed) / "curve.json").read_text())
            mean, expert, note = score(name, algorithm, seed)
            rows.append(
                (
                    name,
                    algorithm.upper(),
                    seed,
                    f"{curve[-1]['steps']:,}",
                    f"{curve[-1]['seconds']:.0f} s",
                    mean,
                    expert,
                    note,
                )
            )
            panel.plot([point["steps"] / 1000 for point in curve], [point["return"] for point in curve])
        panel.axhline(float(expert), color="grey", linestyle="--")
        panel.set(title=f"{name}, {algorithm.upper()}", xlabel="thousand steps", ylabel="return")
    figure.savefig(report.DOCS / "pictures" / "training.png", dpi=90)
    text = report.table(("world", "algorithm", "seed", "steps", "wall time", "return", "expert", ""), rows)
    report.write("libraries.md", "training", f"{report.machine()}\n\n{text}")


if __name__ == "__main__":
    main()
