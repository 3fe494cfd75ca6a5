"""What the camera sees in the forest: the subject, and the trees."""

from rl_envs.authoring import CONE, CYLINDER, Ground, Look, Scene, Stage, Vec3, distance, in_sight, rule
from rl_envs.worlds.cinema.forest import plots, tree_in
from rl_envs.worlds.cinema.parameters import CEILING, Parameters
from rl_envs.worlds.cinema.rules import State, level
from rl_envs.worlds.drone.scenery import OBSTACLE, add_upright
from rl_envs.worlds.filming import gimbal
from rl_envs.worlds.filming.subject import add_walker

_BARK, _NEEDLES = Look((150, 114, 82), OBSTACLE), Look((24, 140, 104), OBSTACLE)
_BEYOND = 18.0  # m. Trees are drawn up to this much farther from the subject than the drone should be.
_CROWN = 2.6  # m


@rule
def things(s: State, w: Parameters, stage: Stage) -> None:
    add_walker(stage, s.target_position, s.target_velocity, s.target_heading, w.dt * s.steps)
    middle, sight = level(s.target_position), w.ideal_distance + _BEYOND
    for column in plots(w, middle.x - sight, middle.x + sight):
        for row in plots(w, middle.y - sight, middle.y + sight):
            tree = tree_in(s.forest, w, column, row)
            spare = sight - distance(middle, tree)
            if spare > 0 and in_sight(stage, Vec3(tree.x, tree.y, CEILING / 2), CEILING + w.tree_radius):
                # A tree rises from the ground as it comes into sight, where it would otherwise pop up.
                foot = Vec3(tree.x, tree.y, min(0.0, spare / 3 - 1) * (CEILING + _CROWN))
                add_upright(stage, _BARK, CYLINDER, foot, w.tree_radius, 0.0, CEILING)
                add_upright(stage, _NEEDLES, CONE, foot, w.tree_radius + 0.4, CEILING, CEILING + _CROWN)


SCENE = Scene(gimbal.camera, things, ("subject", "tree"), Ground(haze=18.0))
