"""Times what an instructor waits for: many runs of a learner, the book's figures, and grading a class."""

import argparse
import collections
import csv
import itertools
import random
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import report

from rl_envs.tabular import sarsa

ROOT = Path(__file__).parent.parent
RUNS, EPISODES, ALPHA, EPSILON = 500, 500, 0.5, 0.1
FIGURES = ("bandits", "car_rental", "blackjack", "random_walk", "cliff_step_sizes", "dyna_maze", "homeostasis")


def plain_sarsa(env, seed):
    """As a student would write it, but with lists, which are quicker here than NumPy."""
    chance, q, returns = random.Random(seed), [[0.0] * 4 for _ in range(48)], []

    def choose(row):
        if chance.random() < EPSILON:
            return chance.randrange(4)
        best = max(row)
        return chance.choice([action for action in range(4) if row[action] == best])

    for _ in range(EPISODES):
        state, total, over = env.reset()[0], 0, False
        action = choose(q[state])
        while not over:
            next_state, reward, over, _, _ = env.step(action)
            next_action = choose(q[next_state])
            q[state][action] += ALPHA * (reward + (0 if over else q[next_state][next_action]) - q[state][action])
            state, action, total = next_state, next_action, total + reward
        returns.append(total)
    return returns


def timed(work, *arguments, **keywords):
    began, result = time.perf_counter(), work(*arguments, **keywords)
    return time.perf_counter() - began, result


def python(folder, *arguments):
    subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def row(case, seconds, limit, note=""):
    return case, f"{seconds:.3g} s", f"{limit:.3g} s" + " **missed**" * (seconds > limit), note


def sarsa_row():
    ours, theirs = gymnasium.make("rl_envs/Cliff-v0"), gymnasium.make("CliffWalking-v1")
    sarsa(ours, 1, runs=1)  # It compiles once.
    seconds, runs = timed(sarsa, ours, EPISODES, alpha=ALPHA, gamma=1, epsilon=EPSILON, runs=RUNS, seed=0)
    plain, curves = timed(lambda: [plain_sarsa(theirs, seed) for seed in range(RUNS)])
    means = runs.returns[:, -100:].mean(), sum(sum(curve[-100:]) for curve in curves) / (100 * RUNS)
    note = f"{plain / seconds:.0f}× the plain loop's {plain:.0f} s; they end at {means[0]:.1f} and {means[1]:.1f}"
    return row(f"SARSA on the cliff, {RUNS} runs of {EPISODES} episodes", seconds, plain / 20, note)


def grading_row(folder):
    """Five of each kind that does not simply play; the rest balance the pole for all 10,000 steps."""
    kinds = runpy.run_path(ROOT / "tests/submissions.py")["SUBMISSIONS"]
    handed_in = list(itertools.islice(itertools.chain([*kinds] * 5, itertools.repeat("good")), 200))
    for number, kind in enumerate(handed_in):
        Path(folder, f"{number}.py").write_text(kinds[kind][1], "utf-8")
    seconds, _ = timed(python, folder, "-m", "rl_envs", "grade", "CartPole-v0", *(f"{k}.py" for k in range(200)))
    with open(Path(folder, "grades.csv"), encoding="utf-8-sig") as sheet:
        statuses = [line["status"] for line in csv.DictReader(sheet)]
    assert statuses == [kinds[kind][0] for kind in handed_in]
    note = ", ".join(f"{count} {status}" for status, count in collections.Counter(statuses).most_common())
    return row("`rl-envs grade CartPole-v0`, 200 files", seconds, 120, note)


def rows():
    yield sarsa_row()
    with tempfile.TemporaryDirectory() as folder:
        yield grading_row(folder)
        for name in FIGURES:
            yield row(f"`examples/{name}.py`", timed(python, folder, ROOT / f"examples/{name}.py")[0], 60)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the table in docs/benchmarks.md")
    write = parser.parse_args().write
    text = report.table(("case", "time", "limit", ""), rows())
    if write:
        report.write("benchmarks.md", "course", text)
