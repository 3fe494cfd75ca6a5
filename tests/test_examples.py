"""The examples run with no display and save their figures."""

import json
import re
import runpy
from pathlib import Path

import imageio.v3 as imageio
import pytest
from conftest import NO_DISPLAY, run, run_code

ROOT = Path(__file__).parent.parent
SCRIPTS = [path for path in sorted(ROOT.glob("examples/*.py")) if 'savefig("out/' in path.read_text("utf-8")]
SCRIPTS = [path for path in SCRIPTS if "import deep" not in path.read_text("utf-8")]  # test_libraries.py runs those.


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
@pytest.mark.slow
def test_an_example_saves_its_figure(script, tmp_path):
    assert run(script, "--small", env=NO_DISPLAY, cwd=tmp_path).stdout
    assert imageio.imread(tmp_path / "out" / f"{script.stem}.png").std() > 5
    if script.stem == "film_a_shot":
        assert imageio.immeta(tmp_path / "out/film_a_shot.mp4", plugin="FFMPEG")["duration"] == 52


@pytest.mark.slow
def test_bucketed_q_learning_balances_the_pole(tmp_path):
    printed = run(ROOT / "examples/cartpole_buckets.py", cwd=tmp_path).stdout
    assert float(re.search(r"greedy policy: return (\S+)", printed)[1]) >= 200


@pytest.mark.libraries
@pytest.mark.slow
def test_the_notebook_is_the_tutorial_and_shows_its_gifs(tmp_path):
    text = (ROOT / "examples/tutorial.ipynb").read_text("utf-8")
    assert text == runpy.run_path(ROOT / "docs/notebook.py")["notebook"](), "run `make docs`"
    sources = ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    code = f"""
        from IPython import InteractiveShell
        shell = InteractiveShell.instance()
        for source in {sources!r}:
            (done := shell.run_cell(source)).raise_error()
            print(list(shell.display_formatter.format(done.result)[0]))
    """
    printed = run_code(code, env=NO_DISPLAY | {"IPYTHONDIR": tmp_path}, cwd=tmp_path).stdout
    assert printed.count("image/gif") == 3


def test_a_second_kernel_runs_the_later_cells_of_a_notebook(tmp_path):
    (profile := tmp_path / "profile_default").mkdir()
    (profile / "ipython_config.py").write_text("c.IPKernelApp.kernel_class = 'google.colab._kernel.Kernel'")
    code = f"""
        import os, runpy, signal, sys, threading
        from IPython import InteractiveShell
        from IPython.utils.capture import capture_output
        shell, colab = InteractiveShell.instance(), runpy.run_path({str(ROOT / "examples/colab.py")!r})
        colab["SecondKernel"](sys.executable).take_over(shell)

        def outcome(cell):
            with capture_output() as shown:
                done = shell.run_cell(cell)
            return done.success, shown.stdout + shown.stderr, [output.data for output in shown.outputs]

        assert outcome("import os; kept = 6") == (True, "", [])
        assert int(outcome("print(os.getpid())")[1]) != os.getpid()
        assert int(outcome("import os; print(os.getpid())  # google.colab")[1]) == os.getpid()
        assert "image/gif" in outcome("from IPython.display import Image\\nImage(b'GIF89a')")[2][0]
        success, text, _ = outcome("kept / 0")
        assert not success and "ZeroDivisionError" in text and "colab.py" not in text
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        assert not outcome("while True: pass")[0]
        assert outcome("kept * 7")[2] == [{{"text/plain": "42"}}]
        assert "has died" in outcome("os._exit(1)")[1]
        print("done")
    """
    assert "done" in run_code(code, env={"IPYTHONDIR": tmp_path}, cwd=tmp_path).stdout


@pytest.mark.slow
def test_the_soak_runs_over_the_catalog():
    assert "FiniteMDP-v0 | 200,000" in run(ROOT / "benchmarks/soak.py", "--steps", 200_000).stdout
