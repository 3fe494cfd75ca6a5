"""Reads the `obstacles` option, and prepares URDF files for PyBullet."""

import html
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from rl_envs.authoring import POSITIVE, Check, Quaternion, Several, Vec3, from_rpy, refuse_unknown_keys, vector

KINDS = ("box", "sphere", "cylinder", "urdf")
_SIZES: dict[str, Check] = {"box": Several(3, POSITIVE), "sphere": POSITIVE, "cylinder": Several(2, POSITIVE)}
DOC = (
    'dicts such as `{"box": (x, y, z), "position": ..., "rpy": ...}`, or with `"sphere": radius`, '
    '`"cylinder": (radius, height)` or `"urdf": path`'
)

# These are patterns and not an XML parser, because PyBullet reads files that a strict parser refuses.
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_COLLISION = re.compile(r"<collision(?=[\s>])")
_FILE_NAME = re.compile(r"""\bfilename\s*=\s*(["'])(?:\w+://)?(.*?)\1""")


class Obstacle(NamedTuple):
    kind: str
    shape: Any  # A box's three side lengths, a sphere's radius, a cylinder's radius and height, or a URDF's path.
    position: Vec3
    attitude: Quaternion


def _urdf_text(path: str) -> str:
    return _COMMENT.sub("", Path(path).read_text("utf-8-sig", errors="replace"))


def _with_full_names(path: str) -> str:
    """A URDF file's text, for a copy that is kept elsewhere."""

    def in_full(match: re.Match[str]) -> str:  # These are the folders that PyBullet looks in.
        places = (folder / html.unescape(match[2]) for folder in (*Path(path).parents, Path.cwd()))
        return f'filename="{html.escape(str(next(filter(Path.is_file, places), match[2])))}"'

    return _FILE_NAME.sub(in_full, _urdf_text(path))


def with_open_holes(path: str) -> str:
    """A URDF file's text, changed so that PyBullet collides with each mesh itself and not with its convex hull."""
    text = re.sub(r"""\sconcave\s*=\s*(["']).*?\1""", "", _with_full_names(path))
    return _COLLISION.sub('<collision concave="yes"', text)


def as_it_looks(path: str) -> str:
    """A URDF file's text, in which a link that has no visual shapes shows its collision shapes, as in PyBullet."""

    def made_visible(link: re.Match[str]) -> str:
        return link[0] if "<visual" in link[0] else re.sub(r"(</?)collision(?=[\s>])", r"\1visual", link[0])

    return re.sub(r"<link\b.*?</link>", made_visible, _with_full_names(path), flags=re.DOTALL)


def _read(name: str, given: Any) -> Obstacle:
    if isinstance(given, Obstacle):
        return given
    refuse_unknown_keys(name, given, (*KINDS, "position", "rpy"))
    kinds = [kind for kind in KINDS if kind in given]
    if len(kinds) != 1 or "position" not in given:
        raise ValueError(f"{name} needs a position and exactly one of {', '.join(KINDS)}, got {given!r}")
    kind, shape = kinds[0], given[kinds[0]]
    if kind != "urdf":
        shape = _SIZES[kind](f"{name}'s {kind}", shape)
    elif isinstance(shape, str | os.PathLike) and os.path.isfile(shape):
        shape = str(Path(shape).resolve())
        if not _COLLISION.search(_urdf_text(shape)):
            raise ValueError(
                f"{name}: the URDF file {shape!r} has no <collision> shape, so the drone would fly through"
            )
    else:
        raise ValueError(f"{name}: there is no URDF file {shape!r}")
    rpy = vector(f"{name}'s rpy", given.get("rpy", (0, 0, 0)))
    return Obstacle(kind, shape, vector(f"{name}'s position", given["position"]), from_rpy(rpy))


def read_obstacles(name: str, value: Any) -> tuple[Obstacle, ...]:
    if not isinstance(value, list | tuple):
        raise ValueError(f"{name} must be a list of {DOC}; got {value!r}")
    return tuple(_read(f"{name}[{k}]", given) for k, given in enumerate(value))
