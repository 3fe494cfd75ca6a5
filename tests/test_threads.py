"""Interrupts, users' threads and memory limits. What could crash runs in a process of its own."""

import time

import gymnasium
import numpy as np
import pytest
from conftest import on_linux, run_code

from rl_envs.authoring import Column, Episode, Floats, Rules, World, derived, rule
from rl_envs.engine.threads import Shares
from rl_envs.engine.vector import VectorEnv
from rl_envs.testing.tools import assert_same, random_actions


@on_linux
def test_the_env_goes_on_after_ctrl_c():
    code = """
        import gymnasium, numpy as np, random, signal
        envs = [gymnasium.make_vec("rl_envs:rl_envs/QuadrotorFast-v0", 16384, num_threads=n) for n in (4, 1)]
        actions = np.zeros((16384, 4), np.float32)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        random.seed(0)
        for _ in range(600):
            envs[0].reset(seed=0)
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 2e-3))
                while True:
                    envs[0].step(actions)
            except KeyboardInterrupt:
                pass
        results = [[env.reset(seed=1)[0], env.step(actions)[0]] for env in envs]
        print(np.array_equal(*results))
    """
    assert run_code(code).stdout == "True\n"


@on_linux
def test_no_helper_is_still_writing_after_an_interrupted_wait():
    """The interrupt is placed where it does harm: while the first thread waits for others that draw."""
    code = """
        import signal, threading, time
        import gymnasium, numpy as np
        env = gymnasium.make_vec("rl_envs:rl_envs/QuadrotorFast-v0", 2, num_threads=2, observation="pixels")
        env.reset(seed=0)
        photographer, log = env._simulation._photographer, []
        draw = photographer._draw_scenes
        def draw_slowly(*arguments):
            if threading.current_thread() is threading.main_thread():
                time.sleep(0.05)
            elif not log:
                log.append("helper began"); time.sleep(0.2)
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                time.sleep(0.4); log.append("helper ended")
            draw(*arguments)
        photographer._draw_scenes = draw_slowly
        try: env.step(np.zeros((2, 4)))
        except KeyboardInterrupt: env.reset(); print(*log)
    """
    assert run_code(code).stdout == "helper began helper ended\n"


@pytest.mark.parametrize(
    "make", ["make_vec('rl_envs/RatMaze-v0', 2000, size=(9, 9))", "make('rl_envs/DroneOrbitFast-v0')"]
)
def test_threads_that_share_an_env_take_turns(make):
    code = f"""
        import concurrent.futures, gymnasium, numpy as np, rl_envs, sys
        sys.setswitchinterval(1e-6)
        shared, alone = (gymnasium.{make}.unwrapped for _ in range(2))
        shared.reset(seed=0); alone.reset(seed=0)
        action = 0 * alone.action_space.sample()
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            seen = list(pool.map(lambda _: shared.step(action)[0].tobytes(), range(60)))
        print(sorted(seen) == sorted(alone.step(action)[0].tobytes() for _ in range(60)))
    """
    assert run_code(code).stdout == "True\n"


def test_each_run_is_taken_once_and_a_helpers_error_is_raised():
    shares, taken = Shares(20_000, 8), []
    for _ in range(20):
        shares.share(lambda first, end: taken.append(end - first), None)
    assert sum(taken) == 20 * 20_000
    with pytest.raises(ZeroDivisionError):
        shares.share(lambda first, end: 1 / (first - 64 * 100), None)


def test_many_threads_step_each_env_once_whether_they_are_awake_or_not():
    one, many = (gymnasium.make_vec("rl_envs/CartPole-v0", 5000, num_threads=n) for n in (1, 7))
    one.reset(seed=0), many.reset(seed=0)
    for k, actions in enumerate(random_actions(one, 400)):
        time.sleep(0.01 * (k % 40 == 0))
        assert_same(many.step(actions.astype(np.int32) if k % 2 else actions), one.step(actions), f"step {k}")
    actions[[4000, 700, 4999]] = 2
    with pytest.raises(ValueError, match="env 700"):
        many.step(actions)
    assert many.get_state() == one.get_state()


@rule
def stumble(s, w, action):
    s.reward = 1 / w.table[action]


class Stumbler(World):
    @derived
    def table(self) -> Floats:
        return np.ones(1)

    def rules(self):
        return Rules(Episode, rule(lambda s, w, start: None), stumble, rule(lambda s, w: (s.reward,)))

    def actions(self):
        return "within the table", "beyond it"

    def columns(self):
        return [Column("reward", "", 0, 1)]


def test_a_rules_error_on_any_thread_is_raised():
    env = VectorEnv(Stumbler, 4096, num_threads=4)
    for culprit in range(0, 4096, 100):
        env.reset(seed=0)
        with pytest.raises(IndexError, match="in stumble"):
            env.step((np.arange(4096) == culprit).astype(int))


@pytest.mark.parametrize(
    ("membership", "folder", "names"),
    [
        ("0::/jobs/42", "jobs", ("memory.max", "memory.current", "inactive_file")),
        ("4:memory:/docker/abc", "memory", ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")),
    ],
)
def test_a_batch_too_large_for_its_container_is_refused(membership, folder, names, tmp_path, monkeypatch):
    from rl_envs.engine import memory

    (tmp_path / "self").write_text(f"1:cpu:/\n{membership}\n")
    (group := tmp_path / folder).mkdir()
    (group / names[0]).write_text("500000000\n")
    (group / names[1]).write_text("400000000\n")
    (group / "memory.stat").write_text(f"anon 1\n{names[2]} 200000000\n")
    monkeypatch.setattr(memory, "MEMBERSHIPS", tmp_path / "self")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    gymnasium.make_vec("rl_envs/CartPole-v0", 500_000)
    with pytest.raises(MemoryError, match=r"0\.3 GB is free"):
        gymnasium.make_vec("rl_envs/CartPole-v0", 5_000_000)
    (group / names[0]).write_text("max\n")
    gymnasium.make_vec("rl_envs/CartPole-v0", 5_000_000)
