import contextlib
import gc
import os
import shutil
import signal
import subprocess
import sys
import textwrap

import hypothesis
import pytest

from rl_envs import CATALOG
from rl_envs.cli.app import main

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")

# A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

AVAILABLE = [entry for entry in CATALOG if entry.available]
HAS_PYBULLET = len(AVAILABLE) == len(CATALOG)
needs_pybullet = pytest.mark.skipif(not HAS_PYBULLET, reason="PyBullet is not installed")
NO_DISPLAY = {"DISPLAY": None, "WAYLAND_DISPLAY": None, "SDL_VIDEODRIVER": None}
QUICK_START = {"context": "fork"} if sys.platform == "linux" else {}  # test_processes.py starts workers in every way.
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def pytest_report_header():
    return None if HAS_PYBULLET else "PyBullet is not installed, so its ids are passed over."


def pytest_ignore_collect(collection_path, config):
    """These files import PyTorch, which `make test` does without."""
    is_plain_run = config.option.markexpr.startswith("not libraries")
    return (is_plain_run and collection_path.name.startswith(("test_deep", "test_tensors"))) or None


@pytest.fixture(autouse=True)
def keep_garbage_collection_quick():
    """The compiler leaves millions of objects that live on. Scanning them again would take a second each time."""
    yield
    gc.collect()
    gc.freeze()


def twins(name):
    """Runs a test on a drone task's two ids."""
    plain = pytest.param(f"rl_envs/{name}-v0", marks=needs_pybullet)
    return pytest.mark.parametrize("id", [f"rl_envs/{name}Fast-v0", plain])


def environment(changes):
    merged = os.environ | {"MPLBACKEND": "Agg"} | (changes or {})
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(*arguments, env=None, cwd=None, status=0):
    """Runs Python with these arguments."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment(env), cwd=cwd, capture_output=True, errors="replace", timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def run_code(code, **keywords):
    return run("-c", textwrap.dedent(code), **keywords)


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `rl-envs` in this process and in an empty folder, and gives what it printed."""

    def call(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["rl-envs", *words])
        with pytest.raises(SystemExit) as exit:
            main()
        assert (exit.value.code or 0) == status
        return capsys.readouterr()[bool(status)]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "150")
    return call


@pytest.fixture
def display(request):
    """The variables that lead to a virtual screen of this test's own. A parameter holds more of Xvfb's options."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset"]
    command += getattr(request, "param", [])
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        with contextlib.closing(server.stdout):
            yield NO_DISPLAY | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()
