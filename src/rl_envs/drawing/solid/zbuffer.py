"""The renderer. Each solid tests the pixels within its outline, and a z-buffer keeps the nearest at each.

A picture is drawn in bands of rows that fit the processor's cache: first the ground and the sky, then the solids, and
then their shadows. For smooth edges, each pixel has four samples, which are averaged.
"""

from typing import Any, NamedTuple

from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.jit import rule
from rl_envs.compiler.layout import FloatRows, IntRows
from rl_envs.compiler.packs import WIDTH, Pack, anywhere, least, load, most, ramp, root, rounded, store, where
from rl_envs.drawing.solid.light import (
    AMBIENT,
    DIFFUSE,
    HORIZON,
    IN_SHADOW,
    SHADOW,
    SUN,
    ZENITH,
    clearness,
    colour_of,
    label_of,
    paint_of,
)
from rl_envs.drawing.solid.outlines import Lens, Outline, outline_of, reach
from rl_envs.maths.rotations import UPRIGHT, Axes, inverse_rows, to_local
from rl_envs.maths.vec3 import ZERO, Vec3, dot
from rl_envs.spec.rays import along, crossing
from rl_envs.spec.scene import GHOST, MARK, Ground, Solid, solid_at

SMOOTH = 4  # Samples a pixel.
_SPOTS = ((-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125))  # No two share a row or a column.
_NOTHING = 1e30  # The depth of the sky.
_FLAT = 0.02  # Shadows fall on whatever is within this share of the camera's height from the ground.
_CHEQUER = 0.035  # How much lighter and darker the tiles are.


class Rays(NamedTuple):
    """The way from the eye through a pixel is `corner + column × across + row × down`. It is 1 m deep."""

    corner: Vec3
    across: Vec3
    down: Vec3


class Band(NamedTuple):
    """Some rows of a picture. The buffers have a row for each sample, with the band's pixels end to end."""

    top: int
    bottom: int
    width: int
    depths: Any
    paints: Any


@rule
def _rays_of(lens: Lens) -> Rays:
    across, down = -lens.axes.left / lens.focal_length, -lens.axes.up / lens.focal_length
    return Rays(lens.axes.forward - (lens.width - 1) / 2 * across - (lens.height - 1) / 2 * down, across, down)


@rule
def _way(rays: Rays, columns: Pack, row: int, sample: int, band: Band) -> Vec3:
    right, down = _SPOTS[sample] if len(band.depths) == SMOOTH else (0.0, 0.0)
    return along(rays.corner + right * rays.across + (row + down) * rays.down, rays.across, columns)


@rule
def _stripes(tiles: Pack, sharpness: Pack) -> Pack:
    """1 and −1 by turns. Where a tile is smaller than a pixel it fades to 0, or the distance would shimmer."""
    zigzag = 0.5 - abs(tiles - 2 * rounded(0.5 * tiles))
    return most(least(zigzag * sharpness, 1.0), -1.0)


@rule
def _haze_distance(lens: Lens, ground: Ground) -> float:
    return ground.haze + 4 * abs(lens.eye.z)


@rule
def _draw_background(band: Band, lens: Lens, rays: Rays, ground: Ground) -> None:
    # Single precision could not tell the tiles apart far from the origin.
    x, y = lens.eye.x / ground.tile % 2, lens.eye.y / ground.tile % 2
    altitude = max(lens.eye.z, 1e-9)
    haze, tile_pixels = _haze_distance(lens, ground) / altitude, ground.tile / altitude * lens.focal_length
    for row in range(band.top, band.bottom):
        for left in range(0, band.width, WIDTH):
            at, columns = (row - band.top) * band.width + left, ramp() + left
            depth, way = columns, Vec3(columns, columns, columns)
            for sample in range(len(band.depths)):
                way = _way(rays, columns, row, sample, band)
                depth = -altitude / way.z
                depth = where((depth >= lens.near) & (depth < _NOTHING), depth, _NOTHING)
                store(band.depths[sample], at, depth)
            is_ground, dip = depth < _NOTHING, -way.z
            tiles, sharpness = depth * (1 / ground.tile), 3 * tile_pixels * dip * least(dip, 1.0)
            chequer = _stripes(x + tiles * way.x, sharpness) * _stripes(y + tiles * way.y, sharpness)
            clear = clearness(where(is_ground, least(haze * dip, 1.0), 0.0))
            blueness = clearness(least(most(2.5 * way.z, 0.0), 1.0))
            colour = along(along(HORIZON, ZENITH - HORIZON, blueness), ground.colour - HORIZON, clear)
            paint = paint_of(along(colour, ground.colour, _CHEQUER * clear * chequer), where(is_ground, 1, 0))
            for sample in range(len(band.depths)):
                store(band.paints[sample], at, paint)


@rule
def _seen_by(inward: Axes, rays: Rays) -> Rays:
    return Rays(to_local(inward, rays.corner), to_local(inward, rays.across), to_local(inward, rays.down))


@rule
def _draw_solid(band: Band, solid: Solid, outline: Outline, lens: Lens, rays: Rays, ground: Ground) -> None:
    inward = inverse_rows(solid.axes)  # From the world's axes to the shape's.
    eye, own_rays, sun = to_local(inward, lens.eye - solid.centre), _seen_by(inward, rays), to_local(inward, SUN)
    # Rays start level with the centre. From the eye, single precision would blur a thing that is small and far.
    middle = dot(solid.centre - lens.eye, lens.axes.forward)
    front = middle - 1.01 * reach(solid.shape, to_local(solid.axes, lens.axes.forward))  # The 1% is for rounding.
    a, b, c = dot(inward.forward, inward.forward), dot(inward.left, inward.left), dot(inward.up, inward.up)
    clear = clearness(min(_haze_distance(lens, ground) / max(middle, 1e-9), 1.0))
    dark, bright = (1 - clear) * HORIZON + clear * AMBIENT * solid.colour, clear * DIFFUSE * solid.colour
    if solid.style == MARK:
        dark, bright = solid.colour, ZERO
    for sample in range(len(band.depths)):
        depths, paints = band.depths[sample], band.paints[sample]
        for left in range(outline.left, outline.right, WIDTH):
            columns = ramp() + left
            for row in range(max(outline.top, band.top), min(outline.bottom, band.bottom)):
                at = (row - band.top) * band.width + left
                nearest = load(depths, at)
                if not anywhere((nearest > front) & (columns < outline.right)):  # Something hides all of it here.
                    continue
                way = _way(own_rays, columns, row, sample, band)
                hit = crossing(solid.shape, along(eye, way, middle), way)
                depth = middle + hit.enter
                shows = hit.meets & (depth >= lens.near) & (depth < nearest) & (columns < outline.right)
                if anywhere(shows):
                    x, y, z = hit.normal
                    light = dot(hit.normal, sun) / root(a * x * x + b * y * y + c * z * z)
                    store(depths, at, where(shows, depth, nearest))
                    paint = paint_of(along(dark, bright, light), int(solid.label))
                    store(paints, at, where(shows, paint, load(paints, at)))


@rule
def _draw_shadow(band: Band, solid: Solid, outline: Outline, lens: Lens, rays: Rays, ground: Ground) -> None:
    """A point is in the shadow if its ray to the sun meets the solid."""
    inward, to_the_centre = inverse_rows(solid.axes), solid.centre.z / SUN.z
    eye, own_rays = to_local(inward, lens.eye + to_the_centre * SUN - solid.centre), _seen_by(inward, rays)
    sun = along(to_local(inward, SUN), ZERO, ramp())
    middle = dot(_on_the_ground(solid.centre) - lens.eye, lens.axes.forward)
    light = 1 - (1 - SHADOW) * clearness(min(_haze_distance(lens, ground) / max(middle, 1e-9), 1.0))
    for sample in range(len(band.depths)):
        depths, paints = band.depths[sample], band.paints[sample]
        for left in range(outline.left, outline.right, WIDTH):
            columns = ramp() + left
            for row in range(max(outline.top, band.top), min(outline.bottom, band.bottom)):
                at = (row - band.top) * band.width + left
                depth, paint = load(depths, at), load(paints, at)
                altitude = lens.eye.z + depth * _way(rays, columns, row, sample, band).z
                is_lit_ground = (abs(altitude) < _FLAT * lens.eye.z) & (paint >= 0) & (columns < outline.right)
                if not anywhere(is_lit_ground):
                    continue
                hit = crossing(solid.shape, along(eye, _way(own_rays, columns, row, sample, band), depth), sun)
                falls = is_lit_ground & hit.meets & (to_the_centre + hit.enter > 0)
                if anywhere(falls):
                    darker = paint_of(along(ZERO, colour_of(paint), light), label_of(paint)) | IN_SHADOW
                    store(paints, at, where(falls, darker, paint))


@rule
def _on_the_ground(point: Vec3) -> Vec3:
    """Where its shadow falls."""
    return point - point.z * (1 / SUN.z) * SUN


@rule
def _develop(band: Band, far: float, pixels: Any, depths: Any, labels: Any) -> None:
    """Copies the band to those of the flat outputs that are not empty."""
    first, count = unsigned(band.top * band.width), (band.bottom - band.top) * band.width
    paints = band.paints[0]
    for k in range(unsigned(count if len(depths) else 0)):
        depths[first + k] = min(band.depths[0, k], far)
    for k in range(unsigned(count if len(labels) else 0)):
        labels[first + k] = label_of(paints[k])
    for at in range(0, count if len(band.paints) == SMOOTH else 0, WIDTH):
        total = along(ZERO, ZERO, ramp())
        for sample in range(SMOOTH):
            total = along(total, colour_of(load(band.paints[sample], at)), 1 / SMOOTH)
        store(paints, at, paint_of(total, 0))
    for k in range(unsigned(count if len(pixels) else 0)):
        at = unsigned(3) * (first + k)
        pixels[at], pixels[at + unsigned(1)], pixels[at + unsigned(2)] = colour_of(paints[k])


class Workspace(NamedTuple):
    depths: Any  # Float32, as in a Band.
    paints: Any  # Int32.
    outlines: IntRows  # Each solid's outline, and after those each shadow's.


@rule
def draw_picture(
    fixtures: FloatRows,
    things: FloatRows,
    lens: Lens,
    ground: Ground,
    far: float,
    work: Workspace,
    pixels: Any,
    depths: Any,
    labels: Any,
) -> None:
    count, rays = len(fixtures) + len(things), _rays_of(lens)
    jobs = 0
    for k in range(2 * count if len(pixels) else count):
        is_shadow = k >= count
        solid = _solid_number(fixtures, things, k - count * is_shadow)
        centre, axes = solid.centre, solid.axes
        if solid.style == (MARK if is_shadow else GHOST):
            continue
        if is_shadow:
            if centre.z + reach(solid.shape, to_local(axes, UPRIGHT.up)) < _FLAT * lens.eye.z:
                continue  # It lies on the ground, and would only darken itself.
            centre = _on_the_ground(centre)
            axes = Axes(_on_the_ground(axes.forward), _on_the_ground(axes.left), _on_the_ground(axes.up))
        outline = outline_of(solid.shape, centre, axes, lens)
        if outline.top < outline.bottom:
            job = work.outlines[jobs]
            job[0], job[1], job[2], job[3] = outline
            job[4], jobs = k, jobs + 1

    rows = (work.depths.shape[1] - WIDTH) // lens.width
    for top in range(0, lens.height, rows):
        band = Band(top, min(top + rows, lens.height), lens.width, work.depths, work.paints)
        _draw_background(band, lens, rays, ground)
        for j in range(jobs):
            job = work.outlines[j]
            outline, k = Outline(job[0], job[1], job[2], job[3]), job[4]
            if outline.top < band.bottom and outline.bottom > band.top:
                if k < count:
                    _draw_solid(band, _solid_number(fixtures, things, k), outline, lens, rays, ground)
                else:
                    _draw_shadow(band, _solid_number(fixtures, things, k - count), outline, lens, rays, ground)
        _develop(band, far, pixels, depths, labels)


@rule
def _solid_number(fixtures: FloatRows, things: FloatRows, k: int) -> Solid:
    return solid_at(fixtures, k) if k < len(fixtures) else solid_at(things, k - len(fixtures))
