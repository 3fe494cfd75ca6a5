"""What the quadrotor's camera sees."""

from rl_envs.authoring import Camera, Ground, Look, Scene, Stage, add_ball, axes_of, rule
from rl_envs.drawing import palette
from rl_envs.worlds.drone.flight import Pursuit
from rl_envs.worlds.drone.scenery import TARGET
from rl_envs.worlds.tracker.parameters import Parameters

_BALL = Look(palette.ORANGE, TARGET)


@rule
def camera(s: Pursuit, w: Parameters) -> Camera:
    """The camera is fixed to the body, and sees 90° from top to bottom."""
    return Camera(s.position, axes_of(s.attitude), 1.0)


@rule
def things(s: Pursuit, w: Parameters, stage: Stage) -> None:
    add_ball(stage, _BALL, s.target_position, min(0.07, 0.6 * w.nominal.vehicle.arm))


SCENE = Scene(camera, things, ("target", "obstacle"), Ground(tile=2.0))
