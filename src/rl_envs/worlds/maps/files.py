"""Map files that are not plain text: arrays, pictures, and the maps that ROS saves."""

import contextlib
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_envs.authoring import PROBABILITY, Number, OneOf, Several, flag
from rl_envs.worlds.maps.plan import MOST_CELLS, Map, Placement, refuse_size

PICTURES = (".png", ".pgm", ".pbm", ".ppm", ".bmp", ".gif", ".jpg", ".jpeg", ".tif", ".tiff")
ROS = (".yaml", ".yml")
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")

_MOST_BYTES = 32_000_000  # Room for the largest map at numpy.savetxt's 25 bytes a cell.
_MOST_ROS_PIXELS = 4096 * 4096  # Mapping programs save a wide margin of unknown cells.
_MOST_ROS_BYTES = 100_000


def read_text(path: Path) -> str:
    if path.stat().st_size > _MOST_BYTES:
        refuse_size(_MOST_BYTES)
    return path.read_text("utf-8-sig", errors="replace")


def read_array(path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.open_memmap(path, mode="r")  # Nothing is loaded until its size has been checked.
    except ValueError as error:
        raise ValueError(f"the map {str(path)!r} is not an array of numbers or letters ({error})") from None


def read_picture(path: Path) -> Map:
    return Map.of_walls(_lightness(path, MOST_CELLS, see_through=1.0) < 0.5)


def _lightness(path: Path, most_pixels: int, see_through: float) -> NDArray[np.floating]:
    """From 0 for black to 1 for white. A transparent pixel has the lightness `see_through`."""
    from PIL import Image  # Slow to import, and only pictures need it.

    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(path) as image,
        ):
            if image.width * image.height <= most_pixels:
                if image.mode.startswith("I"):  # Sixteen bits of grey, which `convert` would clip.
                    return np.asarray(image, np.float32) / 65535
                red, green, blue, alpha = (np.asarray(band, np.float32) / 255 for band in image.convert("RGBA").split())
                return np.where(alpha < 0.5, np.float32(see_through), (red + green + blue) / 3)
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        pass
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(f"the map {str(path)!r} is not a picture that can be read ({error})") from None
    raise ValueError(f"the map has more than {most_pixels:,} cells, which is the limit")


def read_ros_map(path: Path, trim: bool) -> Map:
    """The format of ROS's map_server. With `trim`, the walls and unknown cells around the floor are cut off."""
    fields, where = _read_yaml(path), f"in the map {path.name!r}, "
    if missing := [key for key in ("image", "resolution") if key not in fields]:
        raise ValueError(f"{where}there is no {missing[0]}, so it is not one of ROS's")
    cell_size = Number(1e-3, 1e3)(where + "resolution", _number(fields["resolution"]))
    origin = fields.get("origin", [0, 0, 0])
    x, y, yaw = Several(3)(where + "origin", list(map(_number, origin)) if isinstance(origin, list) else str(origin))
    free, occupied = (
        PROBABILITY(where + key, _number(fields.get(key, usual)))
        for key, usual in (("free_thresh", 0.196), ("occupied_thresh", 0.65))
    )
    negate = flag(where + "negate", fields.get("negate", 0))
    mode = OneOf(("trinary", "scale", "raw"))(f"mode {where}".rstrip(), fields.get("mode", "trinary"))
    if not isinstance(fields["image"], str) or not (image := path.parent / fields["image"]).is_file():
        raise ValueError(f"{where}there is no image file {_number(fields['image'])!r}")

    lightness = _lightness(image, _MOST_ROS_PIXELS if trim else MOST_CELLS, see_through=np.nan)
    occupancy = lightness * 2.55 if mode == "raw" else lightness if negate else 1 - lightness
    floor = (occupancy < free) & (occupancy <= occupied)  # Cells between the two thresholds are unknown.
    placement = Placement(cell_size, complex(x, y), yaw)
    if trim and floor.any():
        rows, columns = (np.flatnonzero(floor.any(axis=axis)) for axis in (1, 0))
        shift = complex(columns[0], len(floor) - 1 - rows[-1]) * placement.stride
        floor = floor[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        placement = placement._replace(corner=placement.corner + shift)
    return Map.of_walls(~floor, placement)


def _read_yaml(path: Path) -> dict[str, Any]:
    import yaml

    if path.stat().st_size > _MOST_ROS_BYTES:
        raise ValueError(f"the map {str(path)!r} is too long to be one of ROS's, which are a few lines")
    try:
        fields = yaml.safe_load(read_text(path))
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"the map {str(path)!r} is not valid YAML: {' '.join(str(error).split())}") from None
    return fields if isinstance(fields, dict) else {}


def _number(value: Any) -> Any:
    """PyYAML takes 5e-2 for text. A list is cut short, because aliases can make it too large to print."""
    with contextlib.suppress(ValueError):
        return float(value) if isinstance(value, str) else "a list" if isinstance(value, list | dict) else value
    return value
