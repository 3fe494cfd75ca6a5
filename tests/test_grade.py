"""`rl-envs grade` gives every submission a row, whatever it does."""

import csv
import runpy
import signal
import subprocess
import sys
import time

import gymnasium
import psutil
import pytest
from conftest import environment, on_linux
from submissions import GOOD, SUBMISSIONS

import rl_envs
from rl_envs.cli.grade import as_text


def rows_in(path):
    with open(path, newline="", encoding="utf-8-sig") as sheet:
        return list(csv.DictReader(sheet))


def hand_in(folder, **sources):
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source, "utf-8", newline="")
    return [f"{name}.py" for name in sources]


def test_every_submission_gets_a_row(command, tmp_path):
    files = hand_in(tmp_path, **{name: source for name, (_, source) in SUBMISSIONS.items()})
    limits = "--seconds", "4", "--memory", "200", "--episodes", "3", "--seed", "7", "--jobs", "3"
    assert "not a sandbox" in command("grade", "CartPole", *files, "absent.py", *limits, "--set", "force=3")
    rows = {row["file"].removesuffix(".py"): row for row in rows_in("grades.csv")}
    expected = {name: status for name, (status, _) in SUBMISSIONS.items()} | {"absent": "missing"}
    assert [(name, row["status"]) for name, row in rows.items()] == list(expected.items())
    env, policy = gymnasium.make("rl_envs/CartPole-v0", force=3), runpy.run_path("good.py")["policy"]
    result = rl_envs.evaluate(env, policy, 3, 7)
    for row in rows.values():
        assert float(row["expert_mean"]) == pytest.approx(result.expert_mean, rel=1e-5)
        assert row["mean"] == (f"{result.mean:.6g}" if row["status"] == "ok" else "")
    assert rows["crashes"]["error"].endswith("by zero (line 2)") and "no env to be found" in rows["snoops"]["error"]
    assert not (tmp_path / "__pycache__").exists()


def test_a_name_or_an_error_like_a_formula_stays_text(command, tmp_path):
    source = "raise type('=HYPERLINK(\"x\")', (Exception,), {})('one,\\r\\n=2+2 \\x1b[2J \\udc80')"
    printed = command("grade", "Cliff", "--", *hand_in(tmp_path, **{"=1+1": source, "-é": "policy = lambda _: 0"}))
    first, second = rows_in("grades.csv")
    assert (first["file"], second["file"], second["mean"]) == ("'=1+1.py", "'-é.py", "-500")
    assert first["error"] == '\'=HYPERLINK("x"): one,  =2+2  [2J   (line 1)' and "\x1b[2J" not in printed
    assert [as_text(text)[0] for text in ("+1", "@x", "\t=1", " =1", "a=1")] == ["'", "'", "'", "'", "a"]


def test_a_submission_can_keep_state_and_read_files_beside_it(command, tmp_path):
    (tmp_path / "ana").mkdir()
    (tmp_path / "ana/route.txt").write_text("0" + "1" * 11 + "2")
    source = "import itertools, helper\nroute = itertools.cycle(helper.ROUTE)\npolicy = lambda _: int(next(route))"
    hand_in(tmp_path / "ana", main=source, helper="ROUTE = open('route.txt').read()")
    for _ in range(2):
        command("grade", "Cliff", "ana/main.py")
    for sheet in ("grades.csv", "grades-2.csv"):
        assert [(row["mean"], row["success_rate"]) for row in rows_in(sheet)] == [("-13", "1")]
    assert "overwrite a submission" in command("grade", "Cliff", "--out", "ana/helper.py", "ana/main.py", status=2)
    assert "--seconds must be" in command("grade", "Cliff", "ana/main.py", "--seconds", "0", status=2)


FORKS = "import os, time\nif not os.fork():\n    os.setsid()\n    open('pid', 'w').write(str(os.getpid()))\n"


def is_running(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@on_linux
def test_a_submissions_children_count_and_are_ended(command, tmp_path):
    source = FORKS + "    kept = b'x' * 300_000_000\ntime.sleep(60)\n"
    command("grade", "CartPole", *hand_in(tmp_path, forks=source), "--memory", "250")
    time.sleep(0.3)
    assert rows_in("grades.csv")[0]["status"] == "memory" and not is_running(int((tmp_path / "pid").read_text()))


@on_linux
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_grader_keeps_its_rows_and_ends_the_submission(stop, tmp_path):
    files = hand_in(tmp_path, good=GOOD, slow="import os\nopen('pid', 'w').write(str(os.getpid()))\nwhile True: pass")
    words = [sys.executable, "-m", "rl_envs", "grade", "CartPole", *files, "--jobs", "1", "--seconds", "99"]
    with subprocess.Popen(words, cwd=tmp_path, env=environment({}), stdout=subprocess.DEVNULL) as grader:
        while not ((tmp_path / "pid").exists() and (pid := (tmp_path / "pid").read_text())):
            assert grader.poll() is None
            time.sleep(0.1)
        grader.send_signal(stop)
        assert grader.wait(20)
    assert len(rows_in(tmp_path / "grades.csv")) == 1 and not is_running(int(pid))
