"""Options that take each world far from its defaults, and random valid ones."""

from hypothesis import strategies as st

from rl_envs.spec.checks import Number, OneOf, flag

ROUGH = {"wind": (2, 1, 0), "gusts": 0.7, "motor_lag": 0.03, "sensor_noise": 0.02, "randomize": True}
LATE = {"action_delay": {"uniform": (0, 0.06)}, "smoothness_weight": 0.01}
BOX = [{"box": (1, 1, 0.2), "position": (0, 0, 3.2)}, {"sphere": 0.5, "position": (5, 0, 4)}]
TABLE = [[[(0.5, 0, 1, False), (0.25, 1, 2, False), (0.25, 1, 3, True)]], [[(1.0, 0, 0, False)]]]

VARIANTS = {
    "Cliff-v0": [{"slip": 0.3, "shape": (3, 5), "cliff_ends_episode": True}],
    "RatMaze-v0": [
        {"size": (6, 9), "random_start": True},
        {"observation": "position", "revisit_reward": -0.04, "size": (5, 5), "layout_seed": 3},
        {"observation": "position", "size": (4, 4)},
    ],
    "CartPole-v0": [{"continuous": True, "pole_mass": 0.7}],
    "SonarRobot-v0": [{"layout": "office", "reward": "coverage", "sensor_noise": 0.3, "motion_noise": 0.2}],
    "Quadrotor-v0": [ROUGH | {"control": "rates", "obstacles": BOX}],
    "QuadrotorFast-v0": [ROUGH | {"control": "velocity", "path": "square", "camera": "onboard"}],
    "DroneOrbitFast-v0": [ROUGH | {"path": [(0, 0), (30, 0), (30, 30)]}],
    "DroneShotFast-v0": [
        {"shot": "random", "camera": "onboard"},
        LATE | {"shot": "any", "zoom": True, "framing": "medium"},
    ],
    "SonarGoal-v0": [{"rooms": (1, 2), "beams": 7, "sensor_noise": 0.05}],
    "Highway-v0": [{"control": "continuous", "lanes": 3, "cars": 9, "politeness": 0.5, "dt": 0.4, "substeps": 2}],
    "LaneKeep-v0": [{"track": "generated", "grip": 0.6}],
    "GridWorld-v0": [
        {"layout": "S.H\n...\nC#G", "slip": 2 / 3, "cell_rewards": {(0, 1): 4}},
        {"layout": "S . -3\n. . .\n# . 20", "exits": "map", "wind": (0, 1, 0), "teleports": {(1, 0): ((1, 2), -1)}},
    ],
    "Gambler-v0": [{"goal": 9, "heads": 0.3}],
    "FiniteMDP-v0": [{"transitions": TABLE, "initial": [0.5, 0.5]}],
}
_SMALL = {"resolution": (24, 32)}
PICTURED = {
    "Cliff-v0": [_SMALL | {"observation": "pixels", "slip": 0.3}],
    "RatMaze-v0": [_SMALL | {"observation": ["position", "pixels"]}],
    "Blackjack-v0": [{"observation": "tuple"}],
    "Merge-v0": [{"observation": ["grid", "lidar"]}],
    "LaneKeep-v0": [_SMALL | {"observation": ["segmentation", "lidar", "grid"]}],
    "Quadrotor-v0": [_SMALL | {"observation": "pixels", "obstacles": BOX}],
    "DroneOrbitFast-v0": [_SMALL | {"observation": ["pixels", "depth", "segmentation", "proprioception"]}],
}


def _values(field):
    check = field.metadata["check"]
    if check is flag:
        return st.booleans()
    if isinstance(check, OneOf):
        return st.sampled_from(check.choices)
    if isinstance(check, Number) and field.default is not None:
        usual = [field.default * factor for factor in (0.5, 2)] if field.default else [0.1, 0.5]
        return st.sampled_from(
            [round(v) if check.whole else v for v in usual if check.low <= v <= check.high] or [field.default]
        )
    return None


def options_of(name, world):
    """A variant or none, with any of the simple options changed too."""
    simple = {key: values for key, field in world.declared().items() if (values := _values(field)) is not None}
    keys = st.lists(st.sampled_from(sorted(simple)), max_size=4) if simple else st.just([])
    changes = keys.flatmap(lambda chosen: st.fixed_dictionaries({key: simple[key] for key in chosen}))
    return st.builds(dict.__or__, st.sampled_from([{}, *VARIANTS.get(name, [])]), changes)
