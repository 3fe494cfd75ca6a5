"""Measures speed and memory, ours beside each peer's in the same run. Run it with nothing else running."""

import argparse
import re

import report
from comparisons import SIZES, comparisons, ours, scalings
from workers import figures, rates

from rl_envs import CATALOG

RATIO_HEADINGS = ("per second", "ours", "against", "ratio", "target")
ROUGH = {"wind": (2, 0, 0), "gusts": 0.5, "motor_lag": 0.03, "sensor_noise": 0.02, "randomize": True}
COSTLY = {
    "Cliff": {"slip": 0.2},
    "GridWorld": {"slip": 0.2},
    "RatMaze": {"size": (15, 15), "random_start": True},
    "SonarRobot": {"layout": "office", "reward": "coverage", "sensor_noise": 0.02, "motion_noise": 0.1},
    "Quadrotor": ROUGH | {"control": "velocity", "obstacles": [{"sphere": 0.5, "position": (1, 1, 4)}]},
    "QuadrotorFast": ROUGH | {"control": "velocity"},
    "DroneOrbit": ROUGH,
    "DroneOrbitFast": ROUGH,
    "DroneShot": ROUGH | {"shot": "random"},
    "DroneShotFast": ROUGH | {"shot": "random"},
    "DroneCinemaFast": ROUGH | {"action_delay": 0.07, "tree_spacing": 2},
    "SonarGoal": {"rooms": (6, 6), "beams": 128, "sensor_noise": 0.02},
    "Highway": {"control": "continuous", "politeness": 0.3, "observation": ["grid", "lidar"]},
    "LaneKeep": {"track": "generated", "observation": "lidar"},
}


def short(rate):
    return next(
        f"{rate / unit:.3g}{suffix}"
        for unit, suffix in ((1e9, " G"), (1e6, " M"), (1e3, " k"), (1, ""))
        if rate >= 0.9995 * unit or unit == 1
    )


def ratio_rows(rows, wanted):
    for title, target, *sides in rows:
        if wanted(title):
            mine, *theirs = rates(sides)
            best, name = max(zip(theirs, (side.name for side in sides[1:]), strict=True))
            ratio = f"{mine / best:,.0f}" if mine > 100 * best else f"{mine / best:.3g}"
            yield (
                title,
                short(mine),
                f"{name}: {short(best)}",
                f"{ratio}×",
                f"{target:,}×" + (" **missed**" * (mine < target * best)),
            )


def limit_rows(wanted):
    def rows(title, limits, case, **arguments):
        if wanted(title):
            for (what, unit, limit), figure in zip(limits, figures(case, **arguments), strict=True):
                if limit:
                    yield (
                        f"{title}: {what}",
                        f"{figure:.3g} {unit}",
                        f"{limit:,} {unit}" + " **missed**" * (figure > limit),
                    )

    id = "rl_envs:rl_envs/{}-v0".format
    yield from rows(
        "CartPole, a million envs",
        [("peak memory", "MB", 300), ("", "", 0)],
        "batch_memory",
        id=id("CartPole"),
        envs=10**6,
    )
    yield from rows(
        "QuadrotorFast",
        [("", "", 0), ("memory an env", "B", 1000)],
        "batch_memory",
        id=id("QuadrotorFast"),
        envs=500_000,
    )
    outside = {"id": id("QuadrotorFast"), "envs": 65536}
    yield from rows("QuadrotorFast, 65,536 envs", [("outside the threads", "%", 3)], "share_outside_threads", **outside)
    for name in ("RatMaze", "GridWorld", "SonarRobot"):
        yield from rows(
            f"{name} from a 1,000×1,000 map",
            [("made in", "s", 2), ("peak memory", "MB", 500)],
            "large_map_cost",
            id=id(name),
        )
    for name, option, values in (
        ("Cliff", "slip", (0.1, 0.2)),
        ("CartPole", "gravity", (9, 10)),
        ("SonarRobot", "step_length", (0.1, 0.2)),
        ("QuadrotorFast", "gravity", (9, 10)),
        ("DroneOrbitFast", "radius", (5, 6)),
    ):
        change = {"id": id(name), "envs": 4096, "name": option, "values": values}
        yield from rows(f"{name}, 4,096 envs", [("`set_options`", "ms", 1)], "set_options_milliseconds", **change)
    yield from rows("GridWorld of 300×300, slippery", [("made and solved in", "s", 5)], "solve_seconds", side=300)
    for title, job in (
        ("Policy iteration, a random MDP", "random MDP"),
        ("Policy iteration, a grid", "grid"),
        ("`evaluate`, generated mazes", "mazes"),
    ):
        yield from rows(title, [("ten times the states take", "×", 20)], "tenfold_cost", job=job)


def start_rows(wanted):
    for entry in CATALOG:
        if entry.available and wanted(f"start-up of {entry.name}"):
            baseline = figures("first_step_seconds", id="CartPole-v1")[0]
            cold, warm = (
                figures("first_step_seconds", id=f"rl_envs:{entry.id}", cold=cold)[0] for cold in (True, False)
            )
            late, compiling = warm - baseline, cold - warm
            yield (
                entry.name,
                f"{late:+.2f} s" + " **missed**" * (late > 1.5),
                f"{compiling:.1f} s" + " **missed**" * (compiling > 10),
            )


def catalog_rows(wanted):
    for entry in CATALOG:
        name = entry.name.removesuffix("-v0")
        most = (
            16 if name == "Grasp" else 256 if entry.needs_pybullet or entry.world.startswith("driving") else SIZES[-1]
        )
        usual = min(most, 4096)
        for options in [{}, COSTLY[name]] if name in COSTLY else [{}]:
            title = name + ", costly" * bool(options)
            if entry.available and wanted(f"catalog: {title}"):
                cases = [
                    ("single", {"chunk": 100}),
                    *(("batch", {"envs": n}) if n <= most else None for n in SIZES),
                ]
                cases += [("batch", {"envs": usual, "autoreset_mode": mode}) for mode in ("SameStep", "Disabled")]
                cases += [
                    ("resets", {}),
                    ("snapshots", {}),
                    ("expert", {"envs": usual}),
                    ("frames", {"by_expert": True}),
                ]
                yield (
                    title,
                    *(short(rates([ours(c[0], name, **c[1], **options)], 3)[0]) if c else "" for c in cases),
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the rows' titles")
    parser.add_argument("--write", action="store_true", help="put the tables in docs/benchmarks.md")
    args = parser.parse_args()
    if args.only and args.write:
        parser.error("--write needs a whole run")
    wanted = re.compile(args.only).search
    interfaces = (
        "`make`",
        *(f"{n:,}" for n in SIZES),
        "same-step",
        "disabled",
        "reset",
        "snapshot",
        "expert",
        "frames",
    )
    sections = {
        "machine": report.machine(),
        "peers": report.table(RATIO_HEADINGS, ratio_rows(comparisons(), wanted)),
        "scaling": report.table(RATIO_HEADINGS, ratio_rows(scalings(), wanted)),
        "limits": report.table(("case", "measured", "limit"), limit_rows(wanted)),
        "start-up": report.table(("id", "first step, after Gymnasium's", "one-time compile"), start_rows(wanted)),
        "catalog": report.table(("per second", *interfaces), catalog_rows(wanted)),
    }
    for section, text in sections.items() if args.write else ():
        report.write("benchmarks.md", section, text)


if __name__ == "__main__":
    main()
