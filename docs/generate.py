"""Fills the docs' tables from the live envs. With --pictures [NAME...] it also draws the pictures."""

import inspect
import re
import runpy
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import gymnasium
import numpy as np

import rl_envs
from rl_envs.authoring import Episode, Options, World
from rl_envs.recording import save_gif
from rl_envs.worlds.drone.parameters import Noise
from rl_envs.worlds.drone.vehicle import Vehicle

DOCS = Path(__file__).parent
EPISODES = 100
WIDE = ("Cliff", "Highway", "Overtake", "Merge")
GIFS = {  # Seconds and frames a second.
    "Cliff": (4, 5),
    "RewardGrid": (2, 5),
    "RatMaze": (6, 5),
    "CartPole": (4, 10),
    "SonarRobot": (12, 7),
    "QuadrotorFast": (4, 10),
    "DroneOrbitFast": (7, 7),
    "DroneShotFast": (14, 1.5),
    "DroneCinemaFast": (4, 4),
    "SonarGoal": (10, 4),
    "Highway": (9, 10),
    "Overtake": (12, 8),
    "Merge": (10, 8),
    "Intersection": (20, 6),
    "LaneKeep": (12, 5),
    "Parking": (11, 5),
    "Grasp": (3, 10),
    "ThreePolicies": (2, 2),
    "GoalGrid": (1, 5),
    "GreedyTrap": (2, 5),
    "Homeostasis": (4, 5),
    "GridWorld": (4, 5),
    "FiniteMDP": (3, 2),
}


def table(headings, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (headings, ["---"] * len(headings), *rows))


def world_of(name):
    return gymnasium.make(f"rl_envs/{name}-v0").unwrapped.world


def option_table(fields, can_vary):
    def shown(value):
        if (isinstance(value, tuple) and any(not isinstance(item, int | float) for item in value)) or isinstance(
            value, Options
        ):
            return "as described on this page"
        return f"`{value:.6g}`" if isinstance(value, float) else f"`{value!r}`"

    return table(
        ("option", "default", "meaning"),
        [(f"`{name}`{' ~' * (name in can_vary)}", shown(f.default), f.metadata["doc"]) for name, f in fields.items()],
    )


def options(name, without=None):
    """`without` names a world whose options are listed already."""
    known = (world_of(without) if without else World).declared()
    world = world_of(name)
    fields = {key: field for key, field in world.declared().items() if field is not known.get(key)}
    can_vary = fields.keys() & world.record_layout().own
    note = "\n\nOptions marked ~ [can vary](../options.md) between episodes or envs."
    return option_table(fields, can_vary) + note * bool(can_vary)


def vehicle():
    return option_table(Vehicle.declared(), Vehicle.record_layout().own)


def noise():
    return option_table(Noise.declared(), Noise.record_layout().own)


def settings(name, without=None):
    """A learner's keywords. They are read from the file, since importing its package would need PyTorch."""
    classes = runpy.run_path(DOCS.parent / "src/rl_envs/deep/settings.py")
    known = classes[without].declared() if without else {}
    return option_table({k: field for k, field in classes[name].declared().items() if field is not known.get(k)}, ())


def field_table(heading, classes):
    """The fields and their comments, from the classes' source."""
    fields = re.findall(r"^    (\w+): (\w+).*?(?:  # (.*))?$", "".join(map(inspect.getsource, classes)), re.M)
    return table((heading, "type", "note"), [(f"`{field}`", kind, note) for field, kind, note in fields])


def state(name, without=None):
    known = world_of(without).rules().state.__mro__ if without else Episode.__mro__
    return field_table("state", [cls for cls in reversed(world_of(name).rules().state.__mro__) if cls not in known])


def entity(name, field):
    return field_table(f"`{field}[k]`", get_args(get_type_hints(world_of(name).rules().state)[field]))


def spaces(name):
    world = world_of(name)
    space, names = world.observation_space(), world.actions()
    if world.continuous_actions():
        actions = f"Action: {len(names)} values in [−1, 1]: {', '.join(names)}."
    elif not isinstance(names[0], str) or len(names) > 9:
        actions = f"Actions: 0 to {len(names) - 1}, for {names[0]} to {names[-1]}."
    else:
        listed = ", ".join(f"{k} {action}" for k, action in enumerate(names))
        actions = f"Actions: {listed}."
    info = f" Info: {', '.join(f'`{key}`' for key in world.info())}." if world.info() else ""
    if not space.shape:
        return f"Observation: a state from 0 to {space.n - 1}. {actions}{info}"
    ends = np.cumsum([column.size for column in world.columns()])
    rows = [
        (
            f"{end - c.size}–{end - 1}" if c.size > 1 else end - 1,
            c.name,
            c.unit,
            f"{c.low:.5g} to {c.high:.5g}",
        )
        for end, c in zip(ends, world.columns(), strict=True)
    ]
    return f"{table(('column', 'observation', 'unit', 'bounds'), rows)}\n\n{actions}{info}"


def proprioception(name):
    columns = world_of(name).named_observations()["proprioception"].form
    return f'`"proprioception"` has {sum(c.size for c in columns)} numbers: {"; ".join(c.name for c in columns)}.'


def returns(*names):
    rows = []
    for name in names:
        env = gymnasium.make_vec(f"rl_envs/{name}-v0", EPISODES)
        space, rng = env.action_space, np.random.RandomState(0)  # The legacy stream never changes.

        def at_random(_, space=space, rng=rng):
            return rng.uniform(-1, 1, space.shape) if len(space.shape) > 1 else rng.randint(space.nvec)

        result = rl_envs.evaluate(env, at_random, EPISODES)
        rows.append(
            (
                f"`rl_envs/{name}-v0`",
                env.max_episode_steps or "its own",
                f"{result.mean:z.1f}",
                f"{result.expert_mean:z.1f}",
            )
        )
    return table(("id", "step limit", "random return", "expert return"), rows)


def code(path):
    return f"```python\n{(DOCS.parent / path).read_text('utf-8')}```"


def excerpt(path, first, end):
    """From the first line that starts with one text, up to the first that starts with another. It is not run."""
    text = (DOCS.parent / path).read_text("utf-8")
    return f"```py\n{text[text.index(chr(10) + first) : text.index(chr(10) + end)].strip()}\n```"


def filled(page):
    """The page, with what follows each `<!-- function arguments -->` made anew."""
    makers = {
        maker.__name__: maker
        for maker in (options, settings, vehicle, noise, state, entity, spaces, proprioception, returns, code, excerpt)
    }
    marks = rf"(<!-- ({'|'.join(makers)})\b(.*?) -->\n).*?(<!-- end -->)"
    return re.sub(marks, lambda m: f"{m[1]}{makers[m[2]](*m[3].split())}\n{m[4]}", page.read_text("utf-8"), flags=re.S)


def draw_observations(path):
    import matplotlib.pyplot as plt

    names = ["Cliff", "RewardGrid", "RatMaze", "CartPole", "SonarRobot", "QuadrotorFast", *["DroneOrbitFast"] * 3]
    figure, panels = plt.subplots(1, len(names), figsize=(12, 1.65), layout="constrained")
    for name, kind, panel in zip(names, [*["pixels"] * 7, "depth", "segmentation"], panels, strict=True):
        picture = gymnasium.make(f"rl_envs/{name}-v0", observation=kind).reset(seed=6)[0]
        panel.imshow(np.log(picture) if kind == "depth" else picture, interpolation="nearest")
        panel.set_title(name.removesuffix("Fast") if kind == "pixels" else f"its {kind}", fontsize=10)
        panel.set(xticks=[], yticks=[])
    figure.savefig(path)


def draw_sweeps(path):
    from rl_envs.cli import choices, solve

    solve.solve(choices.find("FourByThree"), {"width": 400}, 1, path, show_q=False, sweeps=True)


def draw_pictures(names):
    import shot_diagram
    import shot_sheet
    import textbook_sheet

    for file, draw in {
        "shot_geometry.png": shot_diagram.draw,
        "shots.png": shot_sheet.draw,
        "observations.png": draw_observations,
        "textbook.png": textbook_sheet.draw,
        "sweeps.gif": draw_sweeps,
    }.items():
        if not names or file in names:
            draw(DOCS / "pictures" / file)
    for name, (seconds, rate) in GIFS.items():
        if names and name not in names:
            continue
        env = gymnasium.make(f"rl_envs/{name}-v0", render_mode="rgb_array", width=600 if name in WIDE else 400)
        save_gif(env, rl_envs.expert(env), DOCS / f"pictures/{name.removesuffix('Fast')}.gif", 3, seconds, rate)


if __name__ == "__main__":
    for page in DOCS.rglob("*.md"):
        page.write_text(filled(page), "utf-8")
    import notebook

    notebook.PATH.write_text(notebook.notebook(), "utf-8")
    if "--pictures" in sys.argv:
        draw_pictures(sys.argv[2:])
