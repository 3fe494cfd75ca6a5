"""The grasping task's options, and the layout of its tray."""

from rl_envs.authoring import FloatRows, Number, OneOf, Options, Vec3, derived, option
from rl_envs.worlds.grasp.shapes import SETS, shapes_of

MIDDLE = Vec3(0.5, 0.0, 0.0)  # The middle of the tray's floor. The arm stands at the origin.
INSIDE, WALL, WALL_HEIGHT = 0.2, 0.02, 0.03  # m from the middle to each wall; the walls' thickness and height.
_OUT = INSIDE + WALL / 2
WALLS = tuple(
    (
        MIDDLE + Vec3(x * _OUT, y * _OUT, WALL_HEIGHT / 2),
        Vec3(WALL + 2 * _OUT * y * y, WALL + 2 * _OUT * x * x, WALL_HEIGHT),
    )
    for x, y in ((1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0))
)
"""Each one's centre and size."""


class Parameters(Options):
    objects: int = option(3, "loose in the tray", Number(1, 5, whole=True))
    shapes: str = option("train", "train or test: two sets that have no shape in common", OneOf(SETS))
    shape_seed: int = option(0, "generates both sets", Number(0, 2**32 - 1, whole=True))
    friction: float = option(1.0, "multiplies each object's own", Number(0, 5))
    control: str = option("continuous", "continuous or descend", OneOf(("continuous", "descend")))
    camera: str = option("shoulder", "shoulder or wrist", OneOf(("shoulder", "wrist")))

    @derived
    def shape_table(self) -> FloatRows:
        return shapes_of(self.shapes, self.shape_seed)

    @derived
    def descends(self) -> bool:
        return self.control == "descend"

    @derived
    def from_the_wrist(self) -> bool:
        return self.camera == "wrist"
