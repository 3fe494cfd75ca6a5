"""Sphinx's settings for `make site`, which fails on a broken link or on a public name that has no docstring."""

import ast
import importlib
import inspect
import re

from docutils import nodes
from sphinx.addnodes import download_reference
from sphinx.pycode import ModuleAnalyzer

project = html_title = "rl-envs"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme, html_show_copyright, html_show_sphinx = "furo", False, False
html_static_path, html_css_files = ["style"], ["site.css"]
myst_heading_anchors = 4
default_role, add_module_names, autodoc_member_order = "code", False, "bysource"
toc_object_entries = autodoc_inherit_docstrings = False
root_doc, include_patterns = "README", ["*.md", "docs/*.md", "docs/worlds/*.md"]

# Each module that users import, with its public names where it has no `__all__`.
PUBLIC = {
    "rl_envs": None,
    "rl_envs.engine.env": ["Env"],
    "rl_envs.engine.vector": ["VectorEnv"],
    "rl_envs.tensors.vector": ["TensorEnv"],
    "rl_envs.tabular": None,
    "rl_envs.deep": None,
    "rl_envs.recording": ["play_episode", "save_gif"],
    "rl_envs.sb3": ["make_vec_env", "BatchVecEnv"],
    "rl_envs.authoring": None,
    "rl_envs.testing": ["check_world"],
}


def home_of(module, name):
    """The module that this one imports the name from, since a constant's docstring is found only there."""
    imports = (node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.ImportFrom))
    return next((node.module for node in imports if name in (alias.name for alias in node.names)), module.__name__)


def entry(module, name):
    value, path = getattr(module, name), f"{module.__name__}.{name}"
    if inspect.isfunction(value):
        is_explained, text = value.__doc__, f".. autofunction:: {path}"
    elif inspect.isclass(value):
        is_explained = value.__doc__ and not value.__doc__.startswith(f"{name}(")  # Python makes up that kind.
        inherited = "\n   :inherited-members:" * (name in ("Env", "VectorEnv"))
        text = f".. autoclass:: {path}\n   :members:{inherited}"
    else:
        home = home_of(module, name)
        is_explained = ("", name) in ModuleAnalyzer.for_module(home).find_attr_docs()
        text = f".. autodata:: {home}.{name}\n   :no-value:"
    if not is_explained:
        raise ValueError(f"{path} has no docstring")
    return text


def reference():
    for title, names in PUBLIC.items():
        module = importlib.import_module(title)
        entries = "\n\n".join(entry(module, name) for name in names or module.__all__)
        yield f"## `{title}`\n\n{module.__doc__}\n\n```{{eval-rst}}\n{entries}\n```\n"


def fill_in(app, name, source):
    if name == "docs/api":
        source[0] = "# API reference\n\n" + "\n".join(reference())
    elif name == root_doc:  # Its last table says which pages there are, and in which order.
        manual = "\n".join(re.findall(r"\]\(([\w/]+)\.md\)", source[0].partition("## Manual")[2]))
        for caption, pages in (("Manual", manual), ("Worlds", "docs/worlds/*")):
            source[0] += f"\n```{{toctree}}\n:hidden:\n:glob:\n:caption: {caption}\n{pages}\n```"


def drop_made_up_text(app, kind, name, value, options, lines):
    if lines and lines[0].startswith("Alias for field number"):
        lines.clear()


def skip_gymnasiums(app, kind, name, value, skip, options):
    return skip or getattr(getattr(value, "fget", value), "__module__", "").startswith("gymnasium")


def link_to_source_pages(app, tree, name):
    """Sphinx would offer a linked Python file as a download, but rules are there to be read."""
    for link in list(tree.findall(download_reference)):
        if link["reftarget"].endswith(".py"):
            link.replace_self(nodes.reference("", "", *link.children, refuri=f"{link['reftarget']}.html"))


def source_pages(app):
    for path in map(str, app.env.dlfiles):
        if path.endswith(".py"):
            code = app.builder.highlighter.highlight_block((app.srcdir / path).read_text("utf-8"), "python")
            yield path, {"title": path, "body": f"<h2 class='source'>{path}</h2>{code}"}, "page.html"


def setup(app):
    app.connect("doctree-resolved", link_to_source_pages)
    app.connect("html-collect-pages", source_pages)
    app.connect("autodoc-skip-member", skip_gymnasiums)
    app.connect("source-read", fill_in)
    app.connect("autodoc-process-docstring", drop_made_up_text)
