"""Measures what needs more than a laptop: a GPU beside its peers, and many cores. Run it with nothing else running."""

import argparse
import os

import report
from comparisons import count, ours
from run import RATIO_HEADINGS, ratio_rows, short
from workers import Side, figures, rates

from rl_envs import CATALOG
from rl_envs.engine.threads import cores

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Or JAX would take most of the card for itself.
SIZES = (4096, 65536, 1048576)


def against_peers():
    for envs in SIZES:
        peer = Side("crazyflow", "crazyflow", {"envs": envs, "device": "gpu"}, "crazyflow-gpu")
        yield f"QuadrotorFast, {count(envs)}", 20, ours("tensors", "QuadrotorFast", envs=envs), peer
    for envs in SIZES:
        peer = Side("gymnax", "gymnax", {"id": "CartPole-v1", "envs": envs}, "gymnax-gpu")
        yield f"CartPole, {count(envs)}", 1 if envs == SIZES[-1] else 2, ours("tensors", "CartPole", envs=envs), peer


def gpu_catalog_rows():
    for name in (entry.name.removesuffix("-v0") for entry in CATALOG if not entry.needs_pybullet):
        sides = [ours("tensors", name, envs=envs, graph=graph) for envs in SIZES[:2] for graph in (False, True)]
        yield name, *(short(rates([side], 1)[0]) for side in sides)


def training_rows():
    for seed, (seconds, mean, survived) in enumerate(figures("training_on_a_gpu", seeds=5)):
        is_met = seconds <= 1 and mean >= 940 and survived == 216
        yield seed, f"{seconds:.2f} s", f"{mean:.1f}", f"{survived} of 216" + " **missed**" * (not is_met)


def against_one_thread():
    def row(name, envs, threads, target, case="batch", **more):
        sides = (ours(case, name, "one thread", envs=envs, num_threads=n, **more) for n in (threads, 1))
        pauses = ", with pauses of 2 ms" * bool(more)
        return f"{name}, {count(envs)}, {threads or 'default'} threads{pauses}", target, *sides

    yield row("QuadrotorFast", 65536, 2, 1.8)
    if cores() >= 16:
        yield row("QuadrotorFast", 65536, 16, 11)
    for name in ("QuadrotorFast", "CartPole", "Cliff", "SonarRobot"):
        for envs in (1024, 4096, 16384, 65536):
            yield row(name, envs, None, 0.91)
    for name, envs in (("QuadrotorFast", 4096), ("QuadrotorFast", 65536), ("CartPole", 65536)):
        yield row(name, envs, None, 0.91, "paused", seconds=0.002)


def gpu_tables():
    import torch

    yield f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; {report.machine()}"
    yield report.table(RATIO_HEADINGS, ratio_rows(against_peers(), bool))
    yield report.table(("seed", "time", "return", "survives"), training_rows())
    yield report.table(("per second", "4,096", "in a graph", "65,536", "in a graph"), gpu_catalog_rows())


def thread_tables():
    yield report.machine()
    yield report.table(RATIO_HEADINGS, ratio_rows(against_one_thread(), bool))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("gpu", "threads"))
    parser.add_argument("--write", action="store_true", help="put the tables in docs/hardware.md")
    args = parser.parse_args()
    text = "\n\n".join(gpu_tables() if args.what == "gpu" else thread_tables())
    if args.write:
        report.write("hardware.md", args.what, text)


if __name__ == "__main__":
    main()
