"""Imports, silence, memory, child processes and the compile cache."""

import gc
import json
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from conftest import AVAILABLE, on_linux, run, run_code
from variants import VARIANTS

IDS = [entry.id for entry in AVAILABLE]
EXAMPLES = Path(__file__).parent.parent / "examples"


def test_importing_loads_nothing_heavy():
    loaded = run_code("import sys, rl_envs; print(*sys.modules)").stdout.split()
    assert "rl_envs.catalog" in loaded and not {"numba", "pygame", "pybullet", "scipy"} & set(loaded)


@pytest.mark.slow
def test_nothing_is_printed_and_audio_stays_off():
    done = run_code(f"""
        import sys, gymnasium
        for id in {IDS}:
            env = gymnasium.make("rl_envs:" + id, render_mode="rgb_array", width=100)
            env.reset(); env.step(env.action_space.sample()); env.render(); env.close()
        assert not sys.modules["pygame"].mixer.get_init() and not sys.modules["pygame"].display.get_init()
    """)
    assert done.stdout == done.stderr == ""


@pytest.mark.slow
def test_the_rules_run_as_plain_python_with_the_same_results():
    cases = [(entry.id, options) for entry in AVAILABLE for options in [{}, *VARIANTS.get(entry.name, [])]]
    # A colour may round either way, so test_renderer.py compares pictures.
    cases = [(id, {"observation": "state"} if "Grasp" in id else options) for id, options in cases]
    code = f"""
        import gymnasium, json, numpy as np, rl_envs, warnings
        from rl_envs.testing.tools import numbers_in
        warnings.simplefilter("error", RuntimeWarning)
        results = []
        for id, options in {cases}:
            env = gymnasium.make_vec(id, 2, max_episode_steps=8, render_mode="rgb_array", width=32, **options)
            env.action_space.seed(0)
            numbers = [first := env.reset(seed=0)[0]]
            if "CarRental" not in id:  # Plain Python takes a quarter of an hour to solve it.
                numbers.append(rl_envs.expert(env)(first))
            for _ in range(20):
                numbers += env.step(env.action_space.sample())[:4]
            env.render()
            single = gymnasium.make(id, **options)
            numbers += [single.reset(seed=1)[0], *single.step(env.action_space.sample()[0])[:4]]
            results.append(numbers_in(numbers).tolist())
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
@pytest.mark.slow
def test_memory_is_flat_over_resets_and_over_make_and_close(id):
    """Python counts its own blocks exactly. What PyBullet holds shows only in the size of the process."""

    def churn():
        for _ in range(25):
            with gymnasium.make(id) as env:
                env.reset()
        for _ in range(400):
            env.reset()
        gc.collect()
        return sys.getallocatedblocks(), psutil.Process().memory_info().rss

    # Growth in the first rounds dies away. A leak would show in every round.
    blocks, size = np.diff([churn() for _ in range(9)], axis=0).min(axis=0)
    assert blocks < 100 and size < 2e6


@on_linux
@pytest.mark.slow
def test_children_step_after_the_parent_used_threads(tmp_path):
    (script := tmp_path / "children.py").write_text(f"""
import multiprocessing, gymnasium
from rl_envs.testing.tools import numbers_in

def step_all():
    results = []
    for id in {IDS}:
        env = gymnasium.make_vec("rl_envs:" + id, 130, num_threads=2)
        env.reset(seed=0); env.action_space.seed(0)
        results.append(hash(tuple(numbers_in(env.step(env.action_space.sample())[0]).tolist())))
    return results

if __name__ == "__main__":
    expected = step_all()
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.apply_async(step_all).get(200) == expected)
""")
    assert run(script).stdout.split() == ["True"] * 3


@pytest.mark.parametrize("how", ["a script", "a notebook"])
@pytest.mark.slow
def test_a_world_defined_in_main_runs_in_spawned_workers(how, tmp_path):
    source = (EXAMPLES / "own_world.py").read_text("utf-8").replace("option, rule", "derived, option, rule")
    source = source.replace("/ w.mass", "* w.lightness").replace(
        "    def rules(",
        "    @derived\n    def lightness(self) -> float:\n        return 1 / self.mass\n\n    def rules(",
    )
    source += """
if __name__ == "__main__":
    import gymnasium
    envs = [gymnasium.make_vec("Puck-v0", 2, *mode, mass=2.0) for mode in ([], ["async", {"context": "spawn"}])]
    for env in envs:
        env.reset(seed=0)
        print(env.step([[1.0], [-1.0]])[0].tolist())
    print(type(rl_envs.expert(env)).__name__)
    env.close()
"""
    (tmp_path / "puck.py").write_text(source, "utf-8")
    ours, theirs, expert = run(
        *(["puck.py"] if how == "a script" else ["-c", source]), cwd=tmp_path
    ).stdout.splitlines()
    assert ours == theirs and expert == "Expert"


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
