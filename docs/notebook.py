"""The tutorial as a notebook, so that its text and its code are written once."""

import json
import re
from pathlib import Path

DOCS = Path(__file__).parent
PATH = DOCS.parent / "examples/tutorial.ipynb"

_INSTALL_TEXT = """## Install

In Colab, first put a clone of this project in the folder `rl-envs`, with `!git clone` or through the Files panel.
Colab's Python is too old for it, so the next cell installs a newer one, and has that run all the later cells."""
_INSTALL_CODE = """import importlib.util

if not importlib.util.find_spec("rl_envs"):
    %run rl-envs/examples/colab.py"""


def _cell(kind, text):
    own = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, **own, "source": text.strip().splitlines(keepends=True)}


def notebook():
    page = re.sub(r" The same steps are .*", "", (DOCS / "tutorial.md").read_text("utf-8"))
    page = re.sub(
        r"## Install.*?(?=## )", f"{_INSTALL_TEXT}\n```python\n{_INSTALL_CODE}\n```\n", page, count=1, flags=re.S
    )
    page = re.sub(r"\]\((\w+\.md)", r"](../docs/\1", page)
    page = page.replace("from rl_envs.recording", "from IPython.display import Image\n\nfrom rl_envs.recording", 1)
    page = re.sub(r'^(save_gif\(.*(".*?")\))$', r"\1\nImage(\2)", page, flags=re.M)  # This shows each GIF in its cell.
    pieces = re.split(r"```python\n(.*?)```", page, flags=re.S)
    cells = [_cell("code" if k % 2 else "markdown", piece) for k, piece in enumerate(pieces)]
    metadata = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    whole = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(whole, indent=1, ensure_ascii=False) + "\n"
