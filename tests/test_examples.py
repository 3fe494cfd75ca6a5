"""The examples run with no display and save their figures."""

import json
import re
from pathlib import Path

import imageio.v3 as imageio
import pytest
from conftest import NO_DISPLAY, run, run_code

ROOT = Path(__file__).parent.parent
SCRIPTS = [path for path in sorted(ROOT.glob("examples/*.py")) if 'savefig("out/' in path.read_text("utf-8")]
SCRIPTS = [path for path in SCRIPTS if "import deep" not in path.read_text("utf-8")]  # test_libraries.py runs those.


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_an_example_saves_its_figure(script, tmp_path):
    assert run(script, "--small", env=NO_DISPLAY, cwd=tmp_path).stdout
    assert imageio.imread(tmp_path / "out" / f"{script.stem}.png").std() > 5
    if script.stem == "film_a_shot":
        assert imageio.immeta(tmp_path / "out/film_a_shot.mp4", plugin="FFMPEG")["duration"] == 52


def test_bucketed_q_learning_balances_the_pole(tmp_path):
    printed = run(ROOT / "examples/cartpole_buckets.py", cwd=tmp_path).stdout
    assert float(re.search(r"greedy policy: return (\S+)", printed)[1]) >= 200


def test_the_notebook_shows_a_gif(tmp_path):
    cells = json.loads((ROOT / "examples/rollout.ipynb").read_text("utf-8"))["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    code = f"""
        from IPython import InteractiveShell
        shell = InteractiveShell.instance()
        for source in {sources!r}:
            (done := shell.run_cell(source)).raise_error()
        print(list(shell.display_formatter.format(done.result)[0]))
    """
    assert "image/gif" in run_code(code, env={"IPYTHONDIR": tmp_path}, cwd=tmp_path).stdout


def test_the_soak_runs_over_the_catalog():
    assert "FiniteMDP-v0 | 200,000" in run(ROOT / "benchmarks/soak.py", "--steps", 200_000).stdout
