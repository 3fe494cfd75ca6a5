"""The docs' tables are current, their code runs, their links lead somewhere, and their pictures are small."""

import json
import re
import runpy
from pathlib import Path

import pytest
from conftest import NO_DISPLAY, needs_pybullet, run

from rl_envs import CATALOG

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@needs_pybullet
@every_page
@pytest.mark.slow
def test_tables_are_current(page):
    assert runpy.run_path(ROOT / "docs/generate.py")["filled"](page) == page.read_text("utf-8"), "run `make docs`"


def test_every_id_has_a_page():
    text = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/worlds/*.md"))
    assert [entry.id for entry in CATALOG if f"`{entry.id}`" not in text] == []


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/worlds/*.md")), ids=lambda page: page.stem)
def test_each_world_page_links_its_rules_and_lists_its_state(page):
    text = page.read_text("utf-8")
    assert "](../../src/rl_envs/" in text and "<!-- state " in text


def code_in(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))


# The code on each page of release 0.1.0 must keep working as it stands.
RELEASED = json.loads((ROOT / "tests/released_docs.json").read_text("utf-8"))
CODE = {page.stem: code_in(page) for page in PAGES}
CODE |= {
    f"0.1.0-{name}": code for name, lines in RELEASED.items() if (code := "\n".join([*lines, ""])) != CODE.get(name)
}


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(
            code, marks=[pytest.mark.libraries] * bool(re.search(r"stable_baselines3|torch|\bdeep\b", code)), id=name
        )
        for name, code in CODE.items()
        if code
    ],
)
@pytest.mark.slow
def test_the_code_runs_and_prints_what_its_comments_say(code, tmp_path):
    (tmp_path / "page.py").write_text(code, "utf-8")
    printed = run("page.py", env=NO_DISPLAY | {"SDL_VIDEODRIVER": "dummy"}, cwd=tmp_path).stdout
    assert [claim for claim in re.findall(r"print\(.*\)  # (.*)", code) if claim not in printed] == []


@every_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)|src=\"([^\"]+)", page.read_text("utf-8"))
    assert [target for target in map("".join, targets) if not (page.parent / target).exists()] == []


def test_the_pictures_are_under_eight_megabytes():
    assert 0 < sum(path.stat().st_size for path in ROOT.glob("docs/pictures/*")) < 8e6
