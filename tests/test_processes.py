"""Imports, silence, memory, child processes and the compile cache."""

import gc
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from conftest import AVAILABLE, environment, on_linux, run, run_code
from variants import VARIANTS

import rl_envs

IDS = [entry.id for entry in AVAILABLE]
EXAMPLES = Path(__file__).parent.parent / "examples"


def test_importing_loads_nothing_heavy():
    loaded = run_code("import sys, rl_envs; print(*sys.modules)").stdout.split()
    assert "rl_envs.catalog" in loaded and not {"numba", "pygame", "pybullet", "scipy"} & set(loaded)


def test_nothing_is_printed_and_audio_stays_off():
    done = run_code(f"""
        import sys, gymnasium
        for id in {IDS}:
            env = gymnasium.make("rl_envs:" + id, render_mode="rgb_array", width=100)
            env.reset(); env.step(env.action_space.sample()); env.render(); env.close()
        assert not sys.modules["pygame"].mixer.get_init() and not sys.modules["pygame"].display.get_init()
    """)
    assert done.stdout == done.stderr == ""


def test_the_rules_run_as_plain_python_with_the_same_results():
    cases = [(entry.id, options) for entry in AVAILABLE for options in [{}, *VARIANTS.get(entry.name, [])]]
    code = f"""
        import gymnasium, json, numpy as np, rl_envs, warnings
        warnings.simplefilter("error", RuntimeWarning)
        results = []
        for id, options in {cases}:
            env = gymnasium.make_vec(id, 2, max_episode_steps=8, render_mode="rgb_array", width=32, **options)
            env.action_space.seed(0)
            numbers = [first := env.reset(seed=0)[0], rl_envs.expert(env)(first)]
            for _ in range(20):
                numbers += env.step(env.action_space.sample())[:4]
            env.render()
            single = gymnasium.make(id, **options)
            numbers += [single.reset(seed=1)[0], *single.step(env.action_space.sample()[0])[:4]]
            results.append(np.concatenate([np.ravel(part) for part in numbers]).tolist())
        print(json.dumps(results))
    """
    compiled, plain = (json.loads(run_code(code, env={"NUMBA_DISABLE_JIT": flag}).stdout) for flag in "01")
    for case, a, b in zip(cases, compiled, plain, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-4, err_msg=str(case))


def test_a_rule_can_be_stepped_into_without_the_compiler():
    code = """
        import sys, gymnasium
        env = gymnasium.make("rl_envs:rl_envs/CartPole-v0"); env.reset(options={"start": (1, 0, 0, 0)})
        def watch(frame, event, _):
            if event == "call" and frame.f_code.co_name == "move": print(frame.f_locals["s"].position)
        sys.setprofile(watch)
        env.step(0)
    """
    assert run_code(code, env={"NUMBA_DISABLE_JIT": 1}).stdout == "1.0\n"


@pytest.mark.parametrize("id", IDS)
def test_memory_is_flat_over_resets_and_over_make_and_close(id):
    def churn():
        for _ in range(100 if "Drone" in id or "Quad" in id else 700):
            with gymnasium.make(id) as env:
                env.reset()
        for _ in range(3000):
            env.reset()
        gc.collect()
        return psutil.Process().memory_info().rss

    before = churn()
    assert min(churn(), churn()) - before < 8e6


@on_linux
def test_children_step_after_the_parent_used_threads(tmp_path):
    (script := tmp_path / "children.py").write_text(f"""
import multiprocessing, gymnasium

def step_all():
    results = []
    for id in {IDS}:
        env = gymnasium.make_vec("rl_envs:" + id, 130, num_threads=2)
        env.reset(seed=0); env.action_space.seed(0)
        results.append(env.step(env.action_space.sample())[0].tolist())
    return results

if __name__ == "__main__":
    expected = step_all()
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.apply_async(step_all).get(200) == expected)
""")
    assert run(script).stdout.split() == ["True"] * 3


STEP_PUCK = """
import gymnasium, own_world
from rl_envs.engine import jit
env = gymnasium.make("Puck-v0"); env.reset(options={"start": 1})
print(env.step([0])[1], all(dispatcher.stats.cache_hits for dispatcher in jit._dispatchers))
"""


def test_many_processes_share_a_cold_cache_and_an_edit_is_never_served_from_it(tmp_path):
    source = (EXAMPLES / "own_world.py").read_text("utf-8").replace("-abs(s.position)", "-prices.cost(s.position)")
    (tmp_path / "own_world.py").write_text(source + "import prices\n", "utf-8")
    prices = "from rl_envs.authoring import rule\nRATE = {}\n@rule\ndef cost(x):\n    return {}\n"
    (tmp_path / "prices.py").write_text(prices.format(2, "RATE * x"))
    variables = {"NUMBA_CACHE_DIR": tmp_path / "cache", "PYTHONDONTWRITEBYTECODE": 1}
    keywords = {"env": environment(variables), "cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
    starters = [subprocess.Popen([sys.executable, "-c", STEP_PUCK], **keywords) for _ in range(3)]
    assert [starter.communicate()[0].split()[0] for starter in starters] == ["-2.0"] * 3
    assert run_code(STEP_PUCK, env=variables, cwd=tmp_path).stdout == "-2.0 True\n"
    for rate, formula, reward in ((3, "RATE * x", -3.0), (3, "RATE + x", -4.0)):
        (tmp_path / "prices.py").write_text(prices.format(rate, formula))
        assert run_code(STEP_PUCK, env=variables, cwd=tmp_path).stdout == f"{reward} False\n"


@on_linux
def test_an_install_with_nowhere_to_write_still_runs(tmp_path):
    # A file in the place of each cache folder stops even root.
    shutil.copytree(Path(rl_envs.__file__).parent, tmp_path / "rl_envs", ignore=shutil.ignore_patterns("__pycache__"))
    for folder, _, _ in list(os.walk(tmp_path)):
        Path(folder, "__pycache__").touch()
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": None}
    code = "import gymnasium, rl_envs; print(rl_envs.__file__, gymnasium.make('rl_envs/Cliff-v0').reset()[0])"
    assert run_code(code, env=nowhere, cwd=tmp_path).stdout == f"{tmp_path}/rl_envs/__init__.py 36\n"
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_world_of_ones_own_keeps_the_contract(tmp_path):
    shutil.copy(EXAMPLES / "own_world.py", tmp_path)
    assert len((EXAMPLES / "own_world.py").read_text("utf-8").splitlines()) < 60
    code = """
        import gymnasium, own_world, rl_envs.testing
        rl_envs.testing.check_world("Puck-v0", mass=2)
        env = gymnasium.make("Puck-v0")
        print(rl_envs.evaluate(env, rl_envs.expert(env)).success_rate)
    """
    assert run_code(code, cwd=tmp_path).stdout == "1.0\n"
