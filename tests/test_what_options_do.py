"""Each option of each id does what its description says. The first test fails if one is not shown here."""

import math

import gymnasium
import numpy as np
import pytest
from conftest import AVAILABLE
from pytest import approx

NAMES = {entry.name.removesuffix("-v0") for entry in AVAILABLE}
TRACKERS, ORBITS, SHOTS = ([name, f"{name}Fast"] for name in ("Quadrotor", "DroneOrbit", "DroneShot"))
FILMING, CINEMAS = ORBITS + SHOTS, ["DroneCinema", "DroneCinemaFast"]
SHOWN = set()


def shows(names, options):
    """The test is given `make`, which notes the options that it passes, and must pass each of these."""
    names = [name for name in ([names] if isinstance(names, str) else names) if name in NAMES]
    SHOWN.update((name, option) for name in names for option in options.split())

    def decorate(test):
        @pytest.mark.parametrize("name", names)
        def run(name):
            used = set()

            def make(begin=None, seed=0, count=None, **keywords):
                used.update(keywords)
                id = f"rl_envs/{name}-v0"
                env = gymnasium.make_vec(id, count, **keywords) if count else gymnasium.make(id, **keywords).unwrapped
                env.first = env.reset(seed=seed, options={"start": begin})[0]
                return env

            test(make)
            assert used >= set(options.split())

        return run

    return decorate


@pytest.mark.parametrize("name", sorted(NAMES))
def test_every_option_is_shown(name):
    declared = gymnasium.make(f"rl_envs/{name}-v0").unwrapped.world.declared()
    common = {"observation", "resolution"}  # test_observations.py shows these on every id.
    assert {option for shown, option in SHOWN if shown == name} | common == set(declared)


def walk(env, *actions):
    """Each step's reward, until the episode ends."""
    rewards = []
    for action in actions:
        _, reward, terminated, truncated, _ = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            return [*rewards, "terminated" if terminated else "truncated"]
    return rewards


def move(env, names):
    return walk(env, *map(env.action_names.index, names.split()))


def share_that_slips(make, **options):
    envs = make((1, 1), count=20_000, slip=0.3, **options)
    arrivals = envs.step(np.zeros(20_000, int))[0] - envs.first
    return [np.mean(arrivals == side) for side in (-1, 1)]


@shows("Cliff", "shape move_reward cliff_reward goal_reward cliff_ends_episode slip")
def test_the_cliff(make):
    env = make(shape=(2, 3), move_reward=2, cliff_reward=3, goal_reward=5)
    assert move(env, "right up right right down") == [3, 2, 2, 2, 5, "terminated"]
    assert env.state.total_reward == 14
    assert move(make(cliff_ends_episode=True), "right") == [-100, "terminated"]
    assert share_that_slips(make) == approx([0.15, 0.15], abs=0.01)


@shows("RewardGrid", "cell_rewards move_reward edge_reward")
def test_the_reward_grid(make):
    assert move(make(cell_rewards={(0, 2): 7}, move_reward=2, edge_reward=3), "up right right") == [3, 2, 7]


@shows("GoalGrid", "goal_reward move_reward")
def test_the_goal_grid(make):
    env = make((0, 0), goal_reward=7, move_reward=2)
    assert move(env, "up right right") == [2, 2, 7, "terminated"]


@shows("GreedyTrap", "move_reward small_prize large_prize")
def test_the_greedy_trap(make):
    table = make(move_reward=-2, small_prize=30, large_prize=700).P
    outcomes = [outcome for actions in table.values() for (outcome,) in actions.values()]
    assert {reward for *_, reward, _ in outcomes} == {0, -2, 28, 698}
    usual = [outcome for actions in make().P.values() for (outcome,) in actions.values()]
    assert [(o[2] == 28, o[2] == 698) for o in outcomes] == [(o[2] == 40, o[2] == 190) for o in usual]


@shows("GridWorld", "layout legend start goal cell_rewards cliff_ends_episode slip")
def test_a_grid_from_a_map(make):
    env = make(layout="ooo\nxxo", legend={"o": ".", "x": "#"}, start=(0, 0), goal=(1, 2), cell_rewards={(0, 2): 7})
    assert move(env, "down right right down") == [-1, -1, 7, 10, "terminated"]
    assert move(make(layout="SC\n.G", cliff_ends_episode=True), "right") == [-100, "terminated"]
    assert share_that_slips(make, layout="S..\n...\n..G") == approx([0.15, 0.15], abs=0.01)


@shows("GridWorld", "move_reward goal_reward cliff_reward hole_reward wall_reward")
def test_a_grids_rewards(make):
    options = {"layout": "SC\n.G\nH#", "move_reward": 2, "goal_reward": 3, "cliff_reward": 5, "hole_reward": 7}
    assert move(make(**options), "up right down right") == [2, 5, 2, 3, "terminated"]
    assert move(make(**options, wall_reward=11), "up down down") == [11, 2, 7, "terminated"]


@shows("ThreePolicies", "rewards")
def test_three_policies(make):
    table = make(rewards=(11, 12, 13, 14, 15, 16, 17)).P
    paid = {(s, after): reward for s in range(5) for ((_, after, reward, _),) in table[s].values()}
    assert paid == {(0, 1): 11, (0, 2): 12, (1, 3): 13, (1, 4): 14, (2, 4): 15, (3, 5): 16, (4, 5): 17}


@shows("FiniteMDP", "transitions initial")
def test_a_table(make):
    env = make(transitions=[[[(1, 0, 3, True)]], [[(1, 0, 5, False)]]], initial=1)
    assert env.first == 1 and walk(env, 0, 0) == [5, 3, "terminated"]


@shows("RatMaze", "layout legend start goal cheese_reward move_reward revisit_reward wall_reward edge_reward")
def test_the_mazes_rewards(make):
    maze = {"layout": "ooo\nxxo", "legend": {"o": ".", "x": "#"}, "start": (0, 1), "goal": (1, 2)}
    env = make(**maze, cheese_reward=2, move_reward=3, revisit_reward=5, wall_reward=7, edge_reward=11)
    assert move(env, "up down left right right down") == [11, 7, 3, 5, 3, 2, "terminated"]


@shows("RatMaze", "budget_per_cell steps_per_cell")
def test_the_mazes_limits(make):
    assert move(make(layout="S.\n.G", budget_per_cell=-1), "up " * 9) == [-0.8] * 5 + ["truncated"]
    assert move(make(layout="S.\n.G", steps_per_cell=2, edge_reward=0), "up " * 9) == [0] * 8 + ["truncated"]
    # A plain sum of a million times −0.1 is off by 1e-6, which would end the episode a step late or early.
    envs = make(count=1, layout="S.\n.G", steps_per_cell=10**6, edge_reward=-0.1, budget_per_cell=-2500)
    up = np.array([1])
    assert not any(envs.step(up)[3] for _ in range(99_999)) and envs.step(up)[3]
    assert envs.state.score[0] == math.fsum([-0.1] * 100_000)


@shows("RatMaze", "size layout_seed random_start observation")
def test_generated_mazes(make):
    def different(**options):
        return len(np.unique(make(count=30, **options).first, axis=0))

    assert make(size=(7, 9)).first.shape == (63,)
    assert different(size=(9, 9)) > 20 and different(size=(9, 9), layout_seed=1) == 1
    assert (make(size=(9, 9), layout_seed=1).first != make(size=(9, 9), layout_seed=2).first).any()
    assert set(make(count=99, layout="S.#\n#.G", random_start=True, observation="position").first) == {0, 1, 4}


@shows("CartPole", "gravity cart_mass pole_mass half_length force dt")
def test_cart_poles_constants_are_gymnasiums(make):
    ours = make((0.1, 0.2, 0.1, -0.3), gravity=5, cart_mass=2, pole_mass=0.7, half_length=0.8, force=6, dt=0.03)
    theirs = gymnasium.make("CartPole-v1").unwrapped
    vars(theirs).update(gravity=5, masspole=0.7, length=0.8, force_mag=6, tau=0.03, total_mass=2.7)
    theirs.polemass_length, theirs.state = 0.7 * 0.8, np.array([0.1, 0.2, 0.1, -0.3])
    for action in (0, 1, 1):
        assert ours.step(action)[0] == approx(theirs.step(action)[0])


@shows("CartPole", "continuous position_limit angle_limit start_range upright_reward fall_reward")
def test_cart_poles_limits_and_rewards(make):
    rewards = {"upright_reward": 2, "fall_reward": 3, "continuous": True, "gravity": 0}
    assert walk(make((0.95, 1, 0, 0), position_limit=1, **rewards), *[[0]] * 9) == [2, 2, 3, "terminated"]
    assert walk(make((0, 0, 0.47, 1), angle_limit=0.5, **rewards), *[[0]] * 9) == [2, 3, "terminated"]
    assert make((0, 0, 0, 0), continuous=True).step([0.5])[0] == approx(make((0, 0, 0, 0), force=5).step(1)[0])
    assert abs(make(count=2000, start_range=0.15).first).max(axis=0) == approx([0.15] * 4, abs=0.002)


ROOM = {"walls": [((0, 0), (4, 0)), ((4, 0), (4, 4)), ((4, 4), (0, 4)), ((0, 4), (0, 0))]}
AHEAD = [{"kind": "ir", "angle": 0, "range": 5}]


@shows("SonarRobot", "walls layout legend cell_size sensors radius sensor_noise")
def test_what_the_robot_senses(make):
    assert make((1, 2, 0), **ROOM, sensors=AHEAD, radius=0.4).first == approx([2.6])
    room = {"layout": "xxxxx\nxooox\nxxxxx", "legend": {"x": "#", "o": "."}, "cell_size": 1.5}
    assert make((2, 2.25, 0), **room, sensors=AHEAD).first == approx([3.75])
    assert make((1, 2, 0), count=5000, **ROOM, sensors=AHEAD, sensor_noise=0.2).first.std() == approx(0.2, rel=0.05)


@shows("SonarRobot", "step_length turn_angle motion_noise forward_reward backward_reward turn_reward collision_reward")
def test_how_the_robot_moves(make):
    rewards = {"forward_reward": 2, "backward_reward": 3, "turn_reward": 5, "collision_reward": 7}
    env = make((2, 2, 0), **ROOM, **rewards, step_length=1, turn_angle=math.pi / 2)
    assert move(env, "backward left forward forward") == [3, 5, 2, 7, "terminated"]
    assert (env.state.x, env.state.y) == approx((1, 3))
    envs = make((2, 2, 0), count=5000, **ROOM, motion_noise=0.3)
    envs.step(np.zeros(5000, int))
    assert (envs.state.x.std(), envs.state.heading.std()) == approx((0.03, math.radians(3)), rel=0.05)


@shows("SonarRobot", "reward coverage_reward patch_size")
def test_coverage(make):
    env = make((0.5, 2.5, 0), **ROOM, step_length=0.4, reward="coverage", coverage_reward=3, patch_size=1)
    assert move(env, "forward forward forward forward backward") == [0, 3, 0, 3, 0]


def resting(env):
    """An action under which nothing turns."""
    return np.zeros(env.action_space.shape)


def level(make, **options):
    """Level and at rest, 2 m above the target, in still air unless the options say otherwise."""
    return make({"position": (0, 0, 2)}, **{"gusts": 0} | options)


drones = TRACKERS + FILMING


@shows(drones + CINEMAS, "vehicle gravity dt substeps max_spin")
def test_the_rigid_body(make):
    vehicle = {"mass": 0.6, "inertia": (0.01, 0.02, 0.025), "arm": 0.2, "thrust": (3e-4, 0.02, 0.1), "yaw_torque": 2e-3}
    env = level(make, vehicle=vehicle, gravity=7, dt=0.04, substeps=16)
    start = env.state.position.z
    env.step(resting(env) + np.eye(env.action_space.shape[0])[2] * 0.3 * (len(env.action_names) == 5))
    s = env.state
    assert s.thrust == approx(np.polyval(vehicle["thrust"], s.command).sum())
    assert s.velocity.z == approx(0.04 * (s.thrust / 0.6 - 7)) != 0
    assert s.position.z - start == approx(0.04 * s.velocity.z * 17 / 32, rel=1e-4)  # The mean of 1/16, 2/16, ... 1.

    env = make({"position": (0, 0, 2), "angular_velocity": (0, 0, 0.01)}, vehicle=vehicle, dt=0.01, gusts=0)
    env.step(resting(env) + np.array([0.02, 0.05, -0.01, 0.03, 0])[: len(env.action_names)])
    s = env.state
    forces = np.polyval(vehicle["thrust"], s.command)
    torque = [0.2 * forces @ [1, 1, -1, -1], 0.2 * forces @ [-1, 1, 1, -1], 2e-3 * np.dot(s.command, [-1, 1, -1, 1])]
    assert np.subtract(s.spin, (0, 0, 0.01)) == approx(0.01 * np.divide(torque, vehicle["inertia"]), 0.01, 1e-4)

    env = make({"position": (0, 0, 2), "angular_velocity": (0, 0, 1.99)}, max_spin=2)
    env.step(np.array([-1, 1, -1, 1, 0])[: len(env.action_names)])
    assert np.linalg.norm(env.state.spin) == approx(2)


@shows(drones + CINEMAS, "drag wind gusts gust_time motor_lag sensor_noise randomize")
def test_disturbances(make):
    env = level(make, wind=(3, 0, 0), drag=0.2)
    env.step(resting(env))
    assert env.state.velocity.x == approx(3 * (1 - (1 - 0.005 * 0.2 / 0.43) ** 10))

    envs = level(make, count=3000, gusts=2, gust_time=0.1)
    before = envs.state.gust.ravel()
    envs.step(resting(envs))
    assert envs.state.gust.std() == approx(2, rel=0.03)
    assert np.corrcoef(before, envs.state.gust.ravel())[0, 1] == approx(math.exp(-0.5), abs=0.03)

    env = level(make, motor_lag=0.08)
    before = np.array(env.state.pwm)
    env.step(resting(env) + 0.5)
    assert np.subtract(env.state.command, env.state.pwm) == approx((env.state.command - before) * math.exp(-5 / 8))

    noisy, exact = (level(make, count=3000, sensor_noise=noise).first[:, 0] for noise in (0.1, 0))
    assert (noisy - exact).std() == approx(0.1, rel=0.05)
    masses = make(count=3000, randomize=0.1).drawn_options["vehicle"]["mass"]
    assert (masses.min(), masses.max()) == approx((0.9 * 0.43, 1.1 * 0.43), rel=1e-3)


@shows(drones + CINEMAS, "action_delay smoothness_weight")
def test_the_link(make):
    def fly(actions, **options):
        env = level(make, bound=30, **options)
        rewards = [env.step(resting(env) + action)[1] for action in actions]
        return np.array(rewards), getattr(env.state, "order", np.array(env.state.command) / 50 - 1)[:4]

    actions = [0.1, -0.2, 0.3, 0.05]
    assert fly(actions, action_delay=0.1)[1] == approx([-0.2] * 4)
    assert fly(actions, action_delay=0.06)[1] == approx([0.8 * 0.3 + 0.2 * -0.2] * 4)
    changes = len(make().action_names) * np.diff(actions, prepend=actions[0]) ** 2
    assert fly(actions)[0] - fly(actions, smoothness_weight=3)[0] == approx(3 * changes)


@shows(drones, "obstacles")
def test_obstacles(make):
    env = level(make)
    obstacles = [{"sphere": 0.3, "position": np.add(env.state.position, (0.9, 0, 0))}]
    for given in (obstacles, ()):
        env = make({"position": (0, 0, 2), "velocity": (6, 0, 0)}, obstacles=given, bound=20)
        walk(env, *[resting(env)] * 4)
        assert env.state.crashed == bool(given)


@shows(drones, "path speed bound")
def test_the_target(make):
    rising = {"position": (0, 0, 3), "velocity": (0, 0, 2)}
    env = make(rising, path="line", speed=1.2)
    env.step(resting(env))
    assert env.state.target_position[:2] == approx((0.06, 0)) and env.state.target_velocity == approx((1.2, 0, 0))
    s = env.state
    distance = s.position_error if hasattr(s, "position_error") else math.dist(s.position, s.target_position)
    for margin in (-0.01, 0.01):
        env = make(rising, path="line", speed=1.2, bound=distance + margin)
        assert env.step(resting(env))[2] == (margin < 0)


@shows(drones + CINEMAS, "camera")
def test_the_camera(make):
    def picture(camera, rpy):
        start = {"position": (-2, 0, 2), "rpy": rpy} | ({"pan": rpy[2]} if len(make().action_names) == 5 else {})
        return make(start, camera=camera, render_mode="rgb_array", width=96).render()

    def share_changed(camera):
        return np.mean((picture(camera, (0, 0, 0)) != picture(camera, (0, 0, 2))).any(axis=2))

    assert share_changed("onboard") > 2 * share_changed("follow") > 0  # Only the onboard camera turns with the drone.


@shows(TRACKERS, "alive_bonus distance_weight start_spread start_sigma")
def test_tracking(make):
    env = level(make, alive_bonus=7, distance_weight=2)
    assert env.step(resting(env))[1] == approx(7 - 2 * math.dist(env.state.position, env.state.target_position))
    wide, narrow = make(count=4000, start_spread="wide").first, make(count=4000, start_sigma=(0.1, 0.05)).first
    assert (wide[:, 0].min(), wide[:, 0].max()) == approx((-1.5, 1.5), abs=0.01)
    assert (narrow[:, 0].std(), narrow[:, 4].std()) == approx((0.1, 0.05), rel=0.05)


@shows(TRACKERS, "control max_rate max_speed max_yaw_rate")
def test_control_modes(make):
    def settled(action, **options):
        env = make({"position": (0, 0, 1)}, bound=100, **options)
        walk(env, *[action] * 50)
        return env.state

    assert settled([0, 0, 0, 0.5], control="rates", max_rate=3).spin.z == approx(1.5, rel=0.02)
    assert settled([0.5, 0, 0, 0], control="velocity", max_speed=3).velocity.x == approx(1.5, rel=0.02)
    assert settled([0, 0, 0, 0.5], control="velocity", max_yaw_rate=2).spin.z == approx(1, rel=0.02)


def an_orbit(make):
    """`make`, for a world that films an orbit of a subject that stands still."""
    shot = {"shot": "orbit"} if "Shot" in make().spec.id else {}
    return lambda *start, **options: make(*start, path="still", **shot, **options)


@shows(FILMING, "radius altitude angular_speed start_offset start_aim")
def test_the_orbit(make):
    s = an_orbit(make)(radius=4, altitude=2, angular_speed=-0.3).state
    now, then = (complex(*place[:2]) for place in (s.wanted, s.wanted_next))
    assert (abs(now), s.wanted.z - s.target_position.z, np.angle(then / now)) == approx((4, 2, -0.3 * 0.05))
    s = an_orbit(make)(count=2000, start_offset=0.3, start_aim=0).state
    assert abs(s.position - s.wanted)[:, 2].max() == approx(0.3, abs=0.005) and s.look_at_error.max() < 1e-6
    s = an_orbit(make)(count=2000, start_offset=0, start_aim=0.2).state
    assert abs(s.tilt + math.atan2(3, 6)).max() == approx(0.2, abs=0.005)


@shows(FILMING, "position_scale framing_scale field_of_view aspect_ratio")
def test_the_shots_score(make):
    def info(pan=0, tilt=0, **options):
        env = an_orbit(make)({"position": (-7, 0, 0), "pan": pan, "tilt": tilt}, angular_speed=0, **options)
        return env.step(resting(env))[4]

    # The drone is 1 m beyond the wanted point and 3 m below it.
    assert info(position_scale=2)["position_term"] == approx(1 / (1 + 10 / 4), rel=1e-4)
    assert info(pan=0.3, framing_scale=0.1)["framing_term"] == approx(1 / (1 + 9), rel=1e-4)
    assert info(pan=0.3, field_of_view=1.5)["framing_term"] == approx(0.5, rel=1e-4)
    assert [info(tilt=tilt, field_of_view=0.4)["target_in_frame"] for tilt in (0.19, 0.21)] == [True, False]
    edge = math.atan(3 * math.tan(0.2))
    seen = [info(pan=edge + margin, field_of_view=0.4, aspect_ratio=3)["target_in_frame"] for margin in (-0.01, 0.01)]
    assert seen == [True, False]


@shows(FILMING + CINEMAS, "max_speed max_gimbal_rate")
def test_the_camera_drones_actions(make):
    env = make({"position": (-6, 0, 0)}, max_speed=6, max_gimbal_rate=0.8, bound=100, gusts=0)
    walk(env, *[[0, 0, 0.15, 0.25, -0.125]] * 40)
    assert (env.state.velocity.z, env.state.pan, env.state.tilt) == approx((0.9, 0.4, -0.2), rel=0.01)


@shows(FILMING, "zoom framing")
def test_the_lens(make):
    env = an_orbit(make)({"position": (-6, 0, 3)}, zoom=True, framing=0.6, angular_speed=0)
    before, info = env.state.subject_size, env.step([0, 0, 0, 0, 0, 1])[4]
    assert info["subject_size"] / before == approx(info["zoom"]) == math.exp(1.5 * 0.05)
    assert info["size_term"] == approx(1 / (1 + (math.log(0.6 / info["subject_size"]) / 0.1) ** 2))
    assert env.state.reward == approx(info["size_term"] * info["framing_term"] * info["position_term"])


@shows(SHOTS, "shot duration sequence")
def test_shots(make):
    for shot, place in (("chase", (-6, 0, 4)), ("lead", (6, 0, 4)), ([(0, (2, 3, 4))], (2, 3, 5))):
        env = make(shot=shot, path="still", duration=1)
        assert env.state.wanted == approx(place)
        assert walk(env, *[resting(env)] * 30)[20:] == ["truncated"]
    env = make(sequence=[("chase", 1), ("lateral", 3)], path="still", bound=20)
    assert walk(env, *[resting(env)] * 90)[80:] == ["truncated"] and env.state.wanted == approx((0, 6, 4))


@shows(CINEMAS, "framing framing_scale field_of_view aspect_ratio start_aim circling_speed")
def test_the_cinemas_score(make):
    def info(pan=0, **options):
        start = {"position": (-7, 0, 0), "pan": pan, "velocity": (0, -1, 0)}
        return vars(make(start, tree_cover=0, **options).state)

    assert info(circling_speed=2)["circling_term"] == approx(0.5)
    assert info(pan=0.3, framing_scale=0.1)["framing_term"] == approx(1 / (1 + 9))
    assert [info(pan=0.3, aspect_ratio=ratio)["target_in_frame"] for ratio in (0.6, 0.7)] == [False, True]
    sizes = [info(field_of_view=2 * math.atan(slope))["subject_size"] for slope in (0.25, 0.5)]
    assert (
        sizes[0] == approx(2 * sizes[1]) and info(field_of_view=2 * math.atan(0.25), framing=sizes[0])["size_term"] == 1
    )
    assert make(count=500, start_aim=0).state.look_at_error.max() < 1e-6 < make(start_aim=0.1).state.look_at_error


@shows(CINEMAS, "speed bound tree_spacing tree_radius tree_cover")
def test_the_forest(make):
    env = make({"position": (-11.9, 0, 0), "velocity": (-3, 0, 0)}, bound=12, speed=0.4, tree_cover=0)
    assert walk(env, resting(env)) == [0, "terminated"] and math.hypot(*env.state.target_velocity) == approx(0.4)
    # The smallest plots leave a tree no room to stray from their middle.
    env = make({"position": (3, 0, 1)}, tree_spacing=2, tree_radius=0.5, tree_cover=1)
    assert env.first[11 + 4] == approx(0.5) and (make(tree_cover=0).first[11:27] == 5).all()


@shows("SonarGoal", "rooms room_size door_width radius beams reach sensor_noise")
def test_the_floor_plan_and_the_lidar(make):
    env = make(rooms=(1, 1), room_size=5, beams=4, reach=9, radius=0.3)
    assert math.isclose((env.first[5] + env.first[7]) * 2, 10, rel_tol=0.42) and env.first.shape == (9,)
    assert make(count=300, rooms=(1, 1), room_size=5, radius=0.3).state.position.min() == approx(0.54, abs=0.03)
    x0, y0, _, y1, _ = make(rooms=(1, 2), door_width=1.2).state.walls.reshape(5, -1)
    assert abs(y1 - y0)[(x0 > 0) & (x0 < 6)].sum() == approx(3 - 1.2)
    exact, noisy = (make(count=500, reach=20, sensor_noise=noise).first[:, 5:] for noise in (0, 0.05))
    assert (noisy - exact).std() == approx(0.05, rel=0.05) and make(count=9, reach=1).first[:, 5:].max() == 1


@shows("SonarGoal", "max_speed dt goal_radius goal_reward collision_reward progress_reward step_reward")
def test_the_way_to_the_goal(make):
    rewards = {"goal_reward": 2, "collision_reward": 3, "progress_reward": 5, "step_reward": 7}
    envs = make(count=300, rooms=(1, 1), max_speed=0.5, dt=0.4, goal_radius=0.6, **rewards)
    before, playing, ends = envs.state, np.ones(300, bool), set()
    while playing.any():
        _, paid, ended, _, info = envs.step(np.ones((300, 2)))
        after, playing = envs.state, playing & ~before.ended
        was, now = (np.linalg.norm(s.position - s.goal, axis=1) for s in (before, after))
        assert paid[playing] == approx(
            (7 + 5 * (was - now) + 2 * (now <= 0.6) * ~after.crashed + 3 * after.crashed)[playing]
        )
        assert np.linalg.norm(after.position - before.position, axis=1)[playing & ~after.crashed] == approx(0.2)
        before, ends = after, ends | set(info["is_success"][playing & ended])
    assert ends == {False, True}


ROADS = ["Highway", "Overtake", "Merge", "Intersection"]


@shows([*ROADS, "LaneKeep", "Parking"], "control dt substeps")
def test_a_cars_controls(make):
    for substeps in (1, 4):
        env = make(control="continuous", dt=0.2, substeps=substeps)
        before = env.state.cars[0]
        env.step([0.6, 0])
        after = env.state.cars[0]
        # Each substep moves at the speed that it began with.
        travelled = 0.2 * before.speed + 0.5 * 3 * 0.2**2 * (1 - 1 / substeps)
        assert (after.speed - before.speed, math.dist(after.position, before.position)) == approx((0.6, travelled))


@shows(ROADS, "cars density idm_acceleration idm_braking idm_distance idm_headway")
def test_following(make):
    def gaps(**options):
        cars = make(count=300, cars=9, **options).state.cars
        assert cars.along.shape == (300, 10)
        return np.ptp(cars.along[:, -4:], axis=1).mean()

    assert gaps(density=0.4) > 1.4 * gaps(density=1)
    env = make(idm_acceleration=1.5, idm_braking=2, idm_distance=12, idm_headway=0.7, dt=0.01, substeps=1)
    cars = env.state.cars
    last = min((k for k in range(1, len(cars)) if cars[k].lane == 1), key=lambda k: cars[k].along)
    car = cars[last]
    leader = min((c for c in cars if c.lane == car.lane and c.along > car.along), key=lambda c: c.along)
    env.step(1)
    wanted = 12 + 0.7 * car.speed + car.speed * (car.speed - leader.speed) / (2 * math.sqrt(1.5 * 2))
    assert env.state.cars[last].acceleration == approx(-1.5 * (wanted / (leader.along - car.along)) ** 2)


@shows(["Highway", "Merge"], "politeness least_gain safe_braking")
def test_changing_lanes(make):
    def lane_after(**options):
        env = make({"lane": 1, "traffic": [(0, 500, 24), (0, 620, 23), (1, 440, 24)]}, **options)
        env.step(1)
        return env.state.cars[1].lane

    assert lane_after() == 1
    assert lane_after(politeness=1) == lane_after(least_gain=1) == lane_after(safe_braking=1) == 0


@shows("Highway", "lanes")
def test_the_highways_lanes(make):
    assert set(make(count=20, lanes=7).state.cars.lane.ravel()) == set(range(7))


@shows("Intersection", "turn")
def test_our_turn(make):
    assert [set(make(count=30, turn=turn).first[:, 4]) for turn in ("left", "random")] == [{1}, {-1, 0, 1}]


@shows("LaneKeep", "track track_seed grip")
def test_the_track(make):
    one, other = (make(count=500, track="generated", track_seed=seed) for seed in (1, 2))
    assert len(set(one.state.cars.lane[:, 0])) > 60 and not set(one.world.road.ends) & set(other.world.road.ends)
    env = make({"speed": 20}, track="oval", grip=0.5)
    env.step([0, 1])
    assert env.state.cars[0].bend == approx(-0.5 * 9.81 / 20**2)


@shows("Parking", "occupancy")
def test_the_car_park(make):
    assert make(count=2000, occupancy=0.2).state.cars.position[:, 1:].any(axis=2).mean() == approx(0.2, abs=0.01)


@shows("Grasp", "objects shapes shape_seed friction control camera")
def test_grasping(make):
    assert [len(make(objects=count).state.things) for count in (1, 5)] == [1, 5]
    tables = [make(**options).world.shape_table for options in ({}, {"shapes": "test"}, {"shape_seed": 1})]
    assert len({table[0, 1] for table in tables}) == 3

    def slide(friction):
        env = make(objects=1, friction=friction, seed=2)
        env._simulation.states[0].things[0].velocity = (0.1, 0, 0)
        env.step([0] * 5)
        return env.state.things[0].velocity.x

    assert slide(0) == approx(0.1, rel=0.02) and slide(1) < 0.08
    assert walk(make(control="descend"), *[0] * 10)[-2:] in ([0, "terminated"], [1, "terminated"])
    shoulder, wrist = (make(camera=camera, observation="segmentation") for camera in ("shoulder", "wrist"))
    moved = [np.mean(env.first != env.step([1, 1, 0, 1, -1])[0]) for env in (shoulder, wrist)]
    assert moved[1] > 2 * moved[0] > 0


@shows("GridWorld", "wind teleports exits")
def test_wind_teleports_and_exits(make):
    env = make(layout="...\nS.G", wind=(0, 1, 0), teleports={(0, 2): ((0, 0), 5)}, exits={(0, 1): 7})
    assert walk(env, 1, 1, 2, 1, 1) == [-1, -1, 5, -1, 7, "terminated"]


@shows("FiniteMDP", "shape names action_labels")
def test_a_tables_names_and_shape(make):
    env = make("b", shape=(2, 2), names=list("abcd"), action_labels=["down", "right"])
    assert (env.first, env.state_name(2), env.action_names) == (1, "c", ("down", "right"))
    assert env.world.states_by_cell().tolist() == [[0, 1], [2, 3]]


@shows("Homeostasis", "set_point portion")
def test_the_needs(make):
    env = make((1, 0, 3, 5), set_point=5, portion=3)
    assert env.step(4)[1] == approx(4 - 1) and env.state_name(env.state.node) == (1, 0, 5, 4)


@shows("Bandit", "arms mean spread noise")
def test_the_arms(make):
    envs = make(count=5000, arms=3, mean=4, spread=2, noise=0.5)
    values = np.array(envs.state.values)
    assert values.shape == (5000, 3) and (values.mean(), values.std()) == approx((4, 2), abs=0.05)
    assert (envs.step(np.ones(5000))[1] - values[:, 1]).std() == approx(0.5, abs=0.02)


@shows("FourByThree", "move_reward slip")
def test_the_four_by_three_world(make):
    assert walk(make(move_reward=-2, slip=0), 0, 0, 1, 1, 1, 1) == [-2] * 5 + [1, "terminated"]


@shows("WindyGrid", "wind diagonals")
def test_the_wind(make):
    env = make(wind=[-1] * 10, diagonals=True)
    assert env.state_name(env.step(env.action_names.index("down right"))[0]) == (5, 1)


@shows("RandomWalk", "length left_reward")
def test_the_walk(make):
    assert make(length=1, left_reward=-3).P[1][0] == [(0.5, 0, -3, True), (0.5, 2, 1, True)]


@shows("Gambler", "heads goal")
def test_the_bet(make):
    assert make(heads=0.25, goal=4).P[2][1] == [(0.25, 4, 1, True), (0.75, 0, 0, True)]


@shows("CarRental", "capacity requests returns move_cost")
def test_the_rentals(make):
    env = make((5, 2), capacity=5, requests=(100, 0), returns=(0, 100), move_cost=3)
    observation, reward, *_ = env.step(env.action_names.index("1"))
    assert (env.state_name(observation), reward) == ((0, 5), approx(4 * 10 - 3))


@shows("MountainCar", "force gravity")
def test_the_engine_and_the_hill(make):
    assert make((0, 0), force=0.01, gravity=0.003).step(2)[0] == approx([0.007, 0.007])
