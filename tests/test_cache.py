"""The compile cache never serves old code, and never stays broken."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import environment, on_linux, run_code

import rl_envs

PUCK = (Path(__file__).parent.parent / "examples/own_world.py").read_text("utf-8")
STEP_PUCK = """
import gymnasium, own_world
from rl_envs.compiler import jit
env = gymnasium.make("Puck-v0"); env.reset(options={"start": 1})
print(env.step([0])[1], all(dispatcher.stats.cache_hits for dispatcher in jit._dispatchers.values()))
"""


@pytest.fixture
def sandbox(tmp_path):
    """The keywords that run code beside `own_world.py`, with a cache of its own."""
    (tmp_path / "own_world.py").write_text(PUCK, "utf-8")
    return {"env": {"NUMBA_CACHE_DIR": tmp_path / "cache", "PYTHONDONTWRITEBYTECODE": 1}, "cwd": tmp_path}


@pytest.mark.slow
def test_many_processes_share_a_cold_cache_and_an_edit_is_never_served_from_it(tmp_path, sandbox):
    source = PUCK.replace("-abs(s.position)", "-prices.cost(s.position)")
    (tmp_path / "own_world.py").write_text(source + "import prices\n", "utf-8")
    prices = "from rl_envs.authoring import rule\nRATE = {}\n@rule\ndef cost(x):\n    return {}\n"
    (tmp_path / "prices.py").write_text(prices.format(2, "RATE * x"))
    keywords = {"env": environment(sandbox["env"]), "cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
    starters = [subprocess.Popen([sys.executable, "-c", STEP_PUCK], **keywords) for _ in range(3)]
    assert [starter.communicate()[0].split()[0] for starter in starters] == ["-2.0"] * 3
    assert run_code(STEP_PUCK, **sandbox).stdout == "-2.0 True\n"
    for rate, formula, reward in ((3, "RATE * x", -3.0), (3, "RATE + x", -4.0)):
        (tmp_path / "prices.py").write_text(prices.format(rate, formula))
        assert run_code(STEP_PUCK, **sandbox).stdout == f"{reward} False\n"


HELPERS = """
import numba, numpy as np, types
from numba.extending import overload, register_jitable
from rl_envs.compiler.jit import compile_for, rule

A = B = C = D = E = 0.0
TABLE, settings = np.zeros(1), types.ModuleType("settings")

@rule
def a(x): return A + TABLE[0] * 1e5 + settings.G * 1e6
@register_jitable
def b(x): return 10 * B
@numba.vectorize(["f8(f8)"])
def c(x): return 100 * C
@numba.njit
def d(x): return 1000 * D
def e(x): raise NotImplementedError
@overload(e)
def _(x): return lambda x: 10_000 * E

def reward(again):
    if again:
        exec("def total(x): return a(x) + b(x) + c(x) + d(x) + e(x)", globals())
    print(int(compile_for(total, float)(0.0)))
"""


def test_a_helper_always_reads_the_current_value_of_a_global(sandbox):
    def rewards(*values):
        steps = (f"A = B = C = D = E = TABLE[0] = settings.G = {v}.0; d(0.0); reward({again})\n" for v, again in values)
        return run_code(f"{HELPERS}{''.join(steps)}", **sandbox).stdout.split()

    assert rewards((1, True), (2, True), (3, False)) == ["1111111", "2222222", "3333333"]
    assert rewards((2, True), (4, False)) == ["2222222", "4444444"]  # After a restart.


def test_each_kind_of_change_is_noticed_by_itself_between_two_compilations(sandbox):
    changes = "A = 1.0", "TABLE[0] = 1", "settings.G = 1.0", "D = 1.0", "b.__code__ = (lambda x: 70.0).__code__"
    steps = "".join(f"reward(False); {change}; reward(False)\n" for change in changes)
    printed = run_code(f"{HELPERS}settings.G = 0.0; reward(True)\n{steps}", **sandbox).stdout
    assert printed.split()[2::2] == ["1", "100001", "1100001", "1101001", "1101071"]


# The same cache holds this as holds a world, and it compiles in a tenth of the time.
SMALL_FUNCTION = """
from rl_envs.compiler import jit
@jit.compiled
def negated(x: float) -> float: return -x
print(negated(1.0), all(dispatcher.stats.cache_hits for dispatcher in jit._dispatchers.values()))
"""


def test_a_damaged_cache_is_compiled_again(tmp_path, sandbox):
    assert run_code(SMALL_FUNCTION, **sandbox).stdout == "-1.0 False\n"
    damages = [
        lambda code: b"",
        lambda code: code[: len(code) // 2],
        lambda code: code[:999] + bytes(2000) + code[2999:],
    ]
    for damage in damages:
        for path in tmp_path.glob("cache/*/*"):
            path.write_bytes(damage(path.read_bytes()))
        assert run_code(SMALL_FUNCTION, **sandbox).stdout == "-1.0 False\n"
    assert run_code(SMALL_FUNCTION, **sandbox).stdout == "-1.0 True\n"


@on_linux
def test_a_cache_that_cannot_be_written_leaves_nothing_behind(tmp_path, sandbox):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    assert run_code(limit + SMALL_FUNCTION, **sandbox).stdout == "-1.0 False\n"
    assert not list(tmp_path.glob("cache/*/*"))


CLIFF = "import gymnasium, rl_envs; print(rl_envs.__file__, gymnasium.make('rl_envs/Cliff-v0').reset()[0])"


@pytest.fixture
def package(tmp_path):
    shutil.copytree(Path(rl_envs.__file__).parent, tmp_path / "rl_envs", ignore=shutil.ignore_patterns("__pycache__"))


@on_linux
def test_an_install_with_nowhere_to_write_still_runs(tmp_path, package):
    # A file in the place of each cache folder stops even root.
    for folder, _, _ in list(os.walk(tmp_path)):
        Path(folder, "__pycache__").touch()
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": None}
    assert run_code(CLIFF, env=nowhere, cwd=tmp_path).stdout == f"{tmp_path}/rl_envs/__init__.py 36\n"
    assert not list(tmp_path.rglob("*.nbc"))


def test_an_import_from_a_zip(tmp_path, package):
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "rl_envs")
    printed = run_code(CLIFF, env={"PYTHONPATH": archive, "XDG_CACHE_HOME": tmp_path}).stdout
    assert printed.startswith(archive) and printed.endswith(" 36\n")
