"""The quadrotor and its target from nearby, with both trails."""

from rl_envs.authoring import length
from rl_envs.drawing import palette
from rl_envs.drawing.canvas import Canvas
from rl_envs.drawing.solid.extras import Line, Shot, circle, watching
from rl_envs.drawing.view import Trail
from rl_envs.worlds.drone.view import DroneView
from rl_envs.worlds.tracker.rules import State
from rl_envs.worlds.tracker.world import Tracker

PAN, TILT = 1.1, -0.33  # rad. The camera keeps one direction, so that motion in the picture is motion in the world.


class TrackerView(DroneView[Tracker]):
    def title(self, s: State) -> str:
        return "Quadrotor"

    def shots(self, s: State, trail: Trail) -> tuple[Shot, Shot | None]:
        if self.is_film():
            return self.shot(), None
        drone, target, size = s.position, s.target_position, self.parameters.vehicle.radius
        camera = watching(0.5 * (drone + target), PAN, TILT, 11 * size + 1.3 * length(drone - target))
        _, left, up = camera.axes
        lines = [
            # A good pilot covers the target, so a ring around it shows where it is.
            Line(palette.ORANGE, circle(target, 1.3 * size * left, 1.3 * size * up), 3),
            Line(palette.PINK, circle(target, self.parameters.bound * left, self.parameters.bound * up), 2),
            # The two trails may coincide, so the drone's is thinner and in front.
            Line(palette.ORANGE, trail[::-2, 3:][:50], 8, lift=-0.5 * size),
            Line(palette.BLUE, trail[::-2, :3][:50], 3.5),
        ]
        return self.from_outside(s, camera, lines), None

    def draw(self, canvas: Canvas, s: State, trail: Trail) -> None:
        super().draw(canvas, s, trail)
        self.legend(canvas, ("target", palette.ORANGE), ("drone", palette.BLUE))
