"""Hands scenes to the compiled renderer. One piece of machine code serves every world."""

import contextlib
import functools
from collections.abc import Callable
from typing import Annotated, Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

from rl_envs.compiler.intrinsics import row_reader
from rl_envs.compiler.jit import COMPILING, compile_for
from rl_envs.compiler.layout import Array, ByteRows, FloatRows, IntRows, Ints, SingleRows, flattened, kind_of
from rl_envs.compiler.packs import WIDTH
from rl_envs.drawing.solid.outlines import Lens
from rl_envs.drawing.solid.zbuffer import SMOOTH, Workspace, draw_picture
from rl_envs.spec.scene import Ground, Scene, Takes, camera_at

_BAND = 4096  # Pixels.
# In plain Python, NumPy would warn of the infinities and NaNs of rays that miss.
_QUIETLY: Any = contextlib.nullcontext if COMPILING else functools.partial(np.errstate, all="ignore")
_ground_at = row_reader(Ground)
_Int32Rows = Annotated[NDArray[np.int32], Array("int32", 2)]


def _draw_takes(
    cameras: FloatRows,
    solids: FloatRows,
    ends: Ints,
    fixtures: FloatRows,
    grounds: FloatRows,
    near: float,
    far: float,
    height: int,
    width: int,
    band_depths: SingleRows,
    band_paints: _Int32Rows,
    outlines: IntRows,
    rows: Ints,
    pixels: ByteRows,
    depths: SingleRows,
    labels: ByteRows,
) -> None:
    work, ground = Workspace(band_depths, band_paints, outlines), _ground_at(grounds, 0)
    for k in range(len(rows)):
        things, row = solids[(ends[k - 1] if k else 0) : ends[k]], rows[k]
        outputs = pixels[row % len(pixels)], depths[row % len(depths)], labels[row % len(labels)]
        eye, axes, focal_length = camera_at(cameras, k)
        lens = Lens(eye, axes, focal_length * height / 2, near, height, width)
        draw_picture(fixtures, things, lens, ground, far, work, *outputs)


@functools.cache
def _machine_code() -> Callable[..., None]:
    *hints, _ = get_type_hints(_draw_takes, include_extras=True).values()
    return compile_for(_draw_takes, *map(kind_of, hints))


_NO_BYTES, _NO_DEPTHS = np.empty((1, 0), np.uint8), np.empty((1, 0), np.float32)


class Renderer:
    """Draws pictures of one size. It has working memory, so each thread needs its own."""

    def __init__(self, scene: Scene, fixtures: FloatRows, height: int, width: int, smooth: bool = False) -> None:
        self._constants = (
            fixtures,
            np.array([list(flattened(scene.ground, Ground))]),
            scene.near,
            scene.far,
            height,
            width,
        )
        band = SMOOTH if smooth else 1, max(_BAND // width, 4) * width + WIDTH  # A pack may overhang the last pixel.
        self._band = np.zeros(band, np.float32), np.zeros(band, np.int32)
        self._outlines = np.empty((0, 5), np.int64)

    def draw(self, takes: Takes, rows: Ints, pixels: Any = None, depth: Any = None, segmentation: Any = None) -> None:
        """Picture k goes to `rows[k]` of each output that is given. The outputs must be contiguous."""
        if len(self._outlines) < (most := 2 * (len(takes.solids) + len(self._constants[0]))):
            self._outlines = np.empty((2 * most, 5), np.int64)
        outputs = zip((pixels, depth, segmentation), (_NO_BYTES, _NO_DEPTHS, _NO_BYTES), strict=True)
        flat = [nothing if output is None else output.reshape(len(output), -1) for output, nothing in outputs]
        with _QUIETLY():
            _machine_code()(*takes, *self._constants, *self._band, self._outlines, rows, *flat)
