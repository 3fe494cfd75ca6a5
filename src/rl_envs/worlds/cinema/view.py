"""The forest from above, with both trails and the circle from which the subject has the right size."""

from rl_envs.authoring import UPRIGHT, Vec3
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.solid.extras import Line, circle
from rl_envs.drawing.view import Trail
from rl_envs.worlds.cinema.rules import State
from rl_envs.worlds.cinema.world import Cinema
from rl_envs.worlds.filming.view import CameraDroneView


class CinemaView(CameraDroneView[Cinema]):
    outside_tilt = -1.25  # From any lower, the trees would hide the drone.

    def title(self, s: State) -> str:
        return "Drone cinema"

    def span(self, s: State) -> float:
        return float(1.4 * self.parameters.ideal_distance)

    def guides(self, s: State) -> list[Line]:
        (x, y, _), radius = s.target_position, self.parameters.ideal_distance
        return [
            Line(palette.WHITE, circle(Vec3(x, y, s.position.z), radius * UPRIGHT.forward, radius * UPRIGHT.left), 2)
        ]

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        super().draw(canvas, s, trail)
        self.legend(canvas, ("flown", palette.BLUE), ("subject", palette.RED))
