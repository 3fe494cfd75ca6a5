"""The work that is timed. Each case returns a function, and how many steps, frames or resets one call of it does.

A case runs in a worker process, in our environment or a peer's, so it imports what it needs itself.
"""

import functools
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np


def _make(id, envs=None, **options):
    import gymnasium

    env = gymnasium.make(id, **options) if envs is None else gymnasium.make_vec(id, envs, **options)
    env.reset(seed=0)
    return env


def _drawn(space, count):
    space.seed(0)
    return [space.sample() for _ in range(count)]


def single(id, chunk=2000, **options):
    env = _make(id, **options)
    chunks = itertools.cycle(zip(*[iter(_drawn(env.action_space, 2000))] * chunk, strict=True))

    def work():
        for action in next(chunks):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return work, chunk


def batch(id, envs, **options):
    env = _make(id, envs, **options)
    actions = itertools.cycle(_drawn(env.action_space, int(np.clip(2**19 // envs, 8, 256))))

    def step_and_reset():
        _, _, terminated, truncated, _ = env.step(next(actions))
        if (ended := terminated | truncated).any():
            env.reset(options={"reset_mask": ended})

    return step_and_reset if options.get("autoreset_mode") == "Disabled" else lambda: env.step(next(actions)), envs


def tensors(id, envs, graph=False):
    """On a GPU. As the peers do, it waits for the results after every eight steps."""
    import torch

    env = _make(id, envs, device="cuda")
    drawn = [torch.tensor(actions, device="cuda") for actions in _drawn(env.action_space, 8)]

    def steps():
        for actions in drawn:
            env.step(actions)

    if graph:
        with torch.cuda.graph(recorded := torch.cuda.CUDAGraph()):
            steps()
    return lambda: (recorded.replay() if graph else steps(), env.wait()), len(drawn) * envs


def paused(id, envs, seconds, **options):
    """With a busy pause after each step, as if for a policy, in which helper threads fall asleep."""
    step, _ = batch(id, envs, **options)

    def work():
        step()
        until = time.perf_counter() + seconds
        while time.perf_counter() < until:
            pass

    return work, envs


def resets(id, envs=None, **options):
    return _make(id, envs, **options).reset, envs or 1


def snapshots(id, **options):
    env = _make(id, **options).unwrapped
    return lambda: env.set_state(env.get_state()), 1


def field_reads(id, envs, field):
    env = _make(id, envs)
    return lambda: getattr(env.state, field), envs


def expert(id, envs, **options):
    import rl_envs

    env = _make(id, envs, **options)
    policy, observations = rl_envs.expert(env), env.reset(seed=0)[0]
    return lambda: policy(observations), envs


def frames(id, by_expert=False, **options):
    """A step and a frame."""
    env = _make(id, render_mode="rgb_array", **options)
    actions, observation = itertools.cycle(_drawn(env.action_space, 500)), env.reset(seed=0)[0]
    policy = __import__("rl_envs").expert(env) if by_expert else lambda _: next(actions)

    def step():
        nonlocal observation
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        if terminated or truncated:
            observation, _ = env.reset()

    for _ in range(150):  # Into the episode, where trails are long.
        step()
    return lambda: (step(), env.render()), 1


def sb3(ours, envs):
    from stable_baselines3.common.env_util import make_vec_env as theirs

    from rl_envs.sb3 import make_vec_env

    env = make_vec_env("CartPole-v0", envs, seed=0) if ours else theirs("CartPole-v1", envs, seed=0)
    env.reset()
    actions = itertools.cycle(np.random.default_rng(0).integers(2, size=(64, envs)))
    return lambda: env.step(next(actions)), envs


def scattered_walls(side):
    """Per 36 m²: eight walls of a metre. And the outline, in pieces of 6 m."""
    rng, count = np.random.default_rng(0), 8 * (side // 6) ** 2
    starts, angles = rng.uniform(1, side - 1, (count, 2)), rng.uniform(0, 2 * np.pi, count)
    inner = np.hstack([starts, starts + np.column_stack([np.cos(angles), np.sin(angles)])])
    edges = [wall for a in range(0, side, 6) for b in (0, side) for wall in ((a, b, a + 6, b), (b, a, b, a + 6))]
    extra = rng.uniform(1, side - 1, (12 * (side // 6) ** 2 - count - len(edges), 2))
    return np.vstack([inner, edges, np.hstack([extra, extra + np.array([0.6, 0.8])])])


def robots_among(side, envs):
    return batch("rl_envs:rl_envs/SonarRobot-v0", envs, walls=scattered_walls(side), num_threads=1)


def large_map(side=1000):
    cells = np.where(np.random.default_rng(0).random((side, side)) < 0.2, "#", ".")
    cells[0], cells[:, -1] = ".", "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    return "\n".join(map("".join, cells))


def on_a_large_map(id, **options):
    return single(id, layout=large_map(), **options)


def envpool(id, envs):
    import envpool

    env = envpool.make_gymnasium(id, num_envs=envs, seed=0)
    env.reset()
    actions = itertools.cycle(np.random.default_rng(0).integers(env.action_space.n, size=(16, envs), dtype=np.int32))
    return lambda: env.step(next(actions)), envs


def gymnax(id, envs):
    import gymnax
    import jax

    env, params = gymnax.make(id)

    @jax.jit
    def step(key, state, actions):
        key, used = jax.random.split(key)
        return key, jax.vmap(env.step, (0, 0, 0, None))(jax.random.split(used, envs), state, actions, params)

    key = jax.random.key(0)
    state = jax.vmap(env.reset, (0, None))(jax.random.split(key, envs), params)[1]
    drawn = list(jax.random.randint(key, (8, envs), 0, env.action_space(params).n))

    def work():
        nonlocal key, state
        for actions in drawn:
            key, (_, state, *_) = step(key, state, actions)
        jax.block_until_ready(state)

    return work, len(drawn) * envs


def crazyflow(envs, device="cpu"):
    import jax

    env = _make("crazyflow:DroneReachPos-v0", envs, freq=50, dynamics="first_principles", device=device)
    assert env.unwrapped.n_substeps == 10
    drawn = list(map(jax.numpy.asarray, _drawn(env.action_space, 8)))
    return lambda: jax.block_until_ready([env.step(actions) for actions in drawn][-1]), len(drawn) * envs


def procgen(game, envs):
    import procgen

    env = procgen.ProcgenGym3Env(num=envs, env_name=game, num_threads=0)  # It then steps on the caller's thread.
    actions = itertools.cycle(np.random.default_rng(0).integers(15, size=(64, envs)))
    return lambda: (env.act(next(actions)), env.observe()), envs


def irsim(outlines):
    import irsim

    lidar = {"name": "lidar2d", "range_max": 5, "angle_range": 5.2, "number": 6}
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": 0.25},
        "state": [1, 2, 0],
        "sensors": [lidar],
    }
    walls = [{"shape": {"name": "linestring", "vertices": [*ring, ring[0]]}, "state": [0, 0, 0]} for ring in outlines]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "room.yaml")).write_text(
            json.dumps({"world": {"width": 8, "height": 6}, "robot": [robot], "obstacle": walls})
        )
        env = irsim.make(str(path), display=False, disable_all_plot=True, log_level="ERROR")
    moves = np.array([[1, 0], [-1, 0], [0, 1], [0, -1.0]])
    actions = itertools.cycle(moves[np.random.default_rng(0).integers(4, size=1000), :, None])

    def work():
        env.step(next(actions))
        env.get_lidar_scan()
        if env.robot.collision:
            env.reset()

    return work, 1


# Each of these gives one figure, from a process of its own.


def _peak_megabytes():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3 / 1.024)


def batch_memory(id, envs):
    """The whole process's peak in MB, and the bytes that each env added to it."""
    batch(id, 64)[0]()
    before, env = _peak_megabytes(), _make(id, envs)
    actions = np.zeros(env.action_space.shape, env.action_space.dtype)
    for _ in range(10):
        results = env.step(actions)  # noqa: F841  Held while the next is made, as in a user's loop.
    return _peak_megabytes(), (_peak_megabytes() - before) * 1e6 / envs


def large_map_cost(id, **options):
    """Seconds to make and reset, and the whole process's peak in MB."""
    _make(id, **options)
    text, began = large_map(), time.perf_counter()
    _make(id, layout=text, **options)
    return time.perf_counter() - began, _peak_megabytes()


def set_options_milliseconds(id, envs, name, values):
    env, values = _make(id, envs), itertools.cycle(values)
    return [10 * min(timeit.repeat(lambda: env.set_options(**{name: next(values)}), number=100, repeat=5))]


def share_outside_threads(id, envs):
    """The percentage of a one-thread step that is not spent in the kernel, which is all that threads share."""
    env, inside = _make(id, envs, num_threads=1), []
    kernel, actions = env._simulation.run, _drawn(env.action_space, 8)

    def timed(*arguments):
        began, result = time.perf_counter(), kernel(*arguments)
        inside.append(time.perf_counter() - began)
        return result

    env._simulation.run = timed
    began = time.perf_counter()
    for each in actions * 25:
        results = env.step(each)  # noqa: F841  Held while the next is made, as in a user's loop.
    return [100 * (1 - sum(inside) / (time.perf_counter() - began))]


def training_on_a_gpu(seeds):
    """For each seed in turn: seconds, the mean return on the study's starts, and how many of them it survives."""
    import torch

    from rl_envs import deep
    from rl_envs.worlds.tracker.study import fly_the_starts

    torch.cuda.synchronize()
    results = []
    for seed in range(seeds):
        began, trained = time.perf_counter(), deep.ppo("QuadrotorFast-v0", seed=seed, device="cuda")
        seconds = time.perf_counter() - began
        returns, survived = fly_the_starts(trained.id, trained.policy)
        results.append((seconds, returns.mean(), int(survived.sum())))
    return results


def solve_seconds(side):
    from rl_envs.tabular import value_iteration

    value_iteration(_make("rl_envs/Cliff-v0"))
    began = time.perf_counter()
    value_iteration(_make("rl_envs/GridWorld-v0", layout=large_map(side), slip=2 / 3))
    return [time.perf_counter() - began]


def random_mdp(states):
    rng = np.random.default_rng(0)

    def outcomes():
        return [(p, int(rng.integers(states)), rng.normal(), False) for p in rng.dirichlet(np.ones(3))]

    return _make("rl_envs/FiniteMDP-v0", transitions=[[outcomes() for _ in range(4)] for _ in range(states)])


def tenfold_cost(job):
    """The time that a job takes at ten times the size, over its time at the first size."""
    from rl_envs import evaluate, expert
    from rl_envs.tabular import policy_iteration

    def score(env):
        evaluate(env, expert(env), 20)

    make, work, sizes = {
        "random MDP": (random_mdp, policy_iteration, (2000, 20_000)),
        "grid": (lambda n: _make("rl_envs/GridWorld-v0", layout=large_map(n), slip=0.2), policy_iteration, (60, 190)),
        "mazes": (lambda n: _make("rl_envs/RatMaze-v0", 20, size=(n, n), observation="position"), score, (21, 67)),
    }[job]
    small, large = (min(timeit.repeat(functools.partial(work, make(size)), number=1, repeat=3)) for size in sizes)
    return [large / small]


def first_step_seconds(id, cold=False):
    """For a new process: the least of three or, with an empty compile cache, of one."""
    code = f"import gymnasium; env = gymnasium.make({id!r}); env.reset(); env.step(env.action_space.sample())"
    times = []
    with tempfile.TemporaryDirectory() as empty:
        for _ in range(1 if cold else 3):
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", code],
                check=True,
                env=os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {}),
            )
            times.append(time.perf_counter() - began)
    return [min(times)]
