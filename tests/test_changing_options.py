"""Options that are assigned, drawn for each episode or given for each env, against fresh envs with those values."""

import copy
import functools
import pickle

import gymnasium
import numpy as np
import pytest
from conftest import AVAILABLE
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence
from scipy import stats

import rl_envs
from rl_envs.authoring import Options
from rl_envs.compiler import jit
from rl_envs.testing.tools import assert_same, numbers_in, random_actions, rollout

# For the options whose default, being 0 or None, cannot be scaled.
USUAL = {"drag": 0.2, "wind": (1, 0.5, 0.2), "gusts": 0.5, "motor_lag": 0.04, "framing_scale": 0.2, "slip": 0.3}
USUAL |= {"tree_cover": 0.8}
CHANGES_A_SPACE = {"position_limit", "angle_limit", "bound", "max_spin", "room_size"}
KNOWN_TO_THE_CONTROLLER = {"vehicle", "gravity", "motor_lag"}
# These have no option that can vary.
TABLES = {
    "ThreePolicies-v0": {"rewards": (7, 6, 5, 4, 3, 2, 1)},
    "FiniteMDP-v0": {"initial": 1},
    "Homeostasis-v0": {"portion": 20},
    "FourByThree-v0": {"move_reward": -1},
    "WindyGrid-v0": {"wind": [1] * 10},
    "RandomWalk-v0": {"left_reward": -1},
    "Gambler-v0": {"heads": 0.9},
    "CarRental-v0": {"move_cost": 1},
    **{f"{name}-v0": {} for name in ("TeleportGrid", "DynaMaze", "Blackjack")},
}
# In these two, a tenth more of the one option that can vary seldom shows.
OTHERS = TABLES | {"Parking-v0": {"occupancy": 0.1}, "Grasp-v0": {"shapes": "test", "friction": 0.5}}
every_id_that_varies = pytest.mark.parametrize(
    "entry", [entry for entry in AVAILABLE if entry.name not in TABLES], ids=lambda entry: entry.name
)


def around_the_defaults(holder, form, without=()):
    """Every option that can vary. `form` makes its value from a function that scales the usual one."""
    options = {}
    for name, field in holder.declared().items():
        if name in without or (name in ("radius", "altitude") and "shot" in holder.declared()):
            continue
        if isinstance(field.default, Options):
            options[name] = around_the_defaults(field.default, form)
        elif name in holder.record_layout().own:
            usual = np.array(USUAL.get(name, field.default or 0.05))
            options[name] = form(lambda factor, usual=usual: (factor * usual).tolist())
    return options


def options_of(entry, form, without=()):
    return around_the_defaults(gymnasium.make(entry.id).unwrapped.world, form, without)


def as_range(scaled):
    return {"uniform": np.sort([scaled(0.9), scaled(1.1)], axis=0).tolist()}


def as_list(scaled):
    return {"each": [scaled(factor) for factor in FACTORS]}


FACTORS = (0.9, 1.1, 1.03)


def assert_alike(a, b):
    """Compiled code and Python may round a derived constant differently."""
    for ours, theirs in zip(a, b, strict=True):
        for one, other in zip(ours[:-1], theirs[:-1], strict=True):
            np.testing.assert_allclose(numbers_in(one), numbers_in(other), rtol=1e-6, atol=1e-6)


def play(env, steps=60, seed=5):
    return [env.reset(seed=seed), *map(env.step, random_actions(env, steps))]


def play_alone(env, actions):
    return [env.reset(seed=5), *rollout(env, actions)]


@pytest.mark.parametrize("entry", [e for e in AVAILABLE if TABLES.get(e.name) != {}], ids=lambda entry: entry.name)
def test_assigned_options_equal_a_fresh_envs(entry):
    options = OTHERS.get(entry.name) or options_of(entry, lambda scaled: scaled(1.1), CHANGES_A_SPACE)
    fresh, batch = gymnasium.make(entry.id, **options), gymnasium.make_vec(entry.id, 3, **options)
    actions = random_actions(fresh, 1000 if entry.name == "Homeostasis-v0" else 60)  # Chance seldom finds a meal.
    expected, compiled = play_alone(fresh, actions), len(jit._dispatchers)
    assert not data_equivalence(play_alone(gymnasium.make(entry.id), actions), expected, exact=True)

    def by_attribute(env):
        for name, value in options.items():
            setattr(env.unwrapped, name, value)

    def by_wrapper(env):
        for name, value in options.items():
            env.set_wrapper_attr(name, value)

    for change in (by_attribute, by_wrapper, lambda env: env.unwrapped.set_options(**options)):
        env = gymnasium.make(entry.id)
        play_alone(env, actions[:3])
        change(env)
        assert_same(play_alone(env, actions), expected, "after the change")
        assert all(env.get_wrapper_attr(name) == fresh.get_wrapper_attr(name) for name in options)
    envs = gymnasium.make_vec(entry.id, 3)
    envs.unwrapped.set_options(**options)
    assert_same(play(envs), play(batch), "a batch after the change")
    assert len(jit._dispatchers) == compiled


@every_id_that_varies
def test_each_envs_options_equal_a_fresh_envs(entry):
    for mode in ("NextStep", "SameStep"):
        keywords = {"max_episode_steps": 20, "autoreset_mode": mode}
        ours = gymnasium.make_vec(entry.id, 3, **keywords, **options_of(entry, as_list))
        each = [options_of(entry, lambda scaled, factor=factor: scaled(factor)) for factor in FACTORS]
        makers = [functools.partial(gymnasium.make, entry.id, max_episode_steps=20, **options) for options in each]
        theirs = gymnasium.vector.SyncVectorEnv(makers, observation_mode="different", autoreset_mode=mode)
        assert_alike(play(ours), play(theirs))


@every_id_that_varies
def test_drawn_options_equal_a_fresh_envs(entry):
    is_filming = entry.name.startswith("Drone")  # Its controller knows only the middle of a range.
    ranges = options_of(entry, as_range, KNOWN_TO_THE_CONTROLLER if is_filming else ())
    env, draws = gymnasium.make(entry.id, **ranges), []
    for seed in range(3):
        ours = [env.reset(seed=seed)]
        draws.append(dict(env.unwrapped.drawn_options))
        fresh = gymnasium.make(entry.id, **draws[-1])
        theirs = [fresh.reset(seed=seed)]
        for action in random_actions(env, 40):
            ours.append(env.step(action))
            theirs.append(fresh.step(action))
            if any(ours[-1][2:4]):
                break
        assert_alike(ours, theirs)
    assert all(draws[0][name] != draws[1][name] for name in ranges)
    batches = [gymnasium.make_vec(entry.id, 3, mode, max_episode_steps=9, **ranges) for mode in (None, "sync")]
    assert_same(*map(play, batches), "a batch against single envs")


@every_id_that_varies
def test_copies_snapshots_and_specs_carry_the_options(entry):
    env = gymnasium.make_vec(entry.id, 3, max_episode_steps=8)
    env.set_options(**options_of(entry, as_range, CHANGES_A_SPACE))
    first = play(env, 5)
    restored = gymnasium.make_vec(entry.id, 3, max_episode_steps=8)
    restored.set_state(env.get_state())
    others, actions = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), restored], random_actions(env, 20)
    expected = [*map(env.step, actions)]
    for other in others:
        assert_same([*map(other.step, actions)], expected, "the rest of the run")
    assert_same(play(gymnasium.make_vec(EnvSpec.from_json(env.spec.to_json())), 5), first, "made from its spec")


@pytest.mark.libraries
@every_id_that_varies
def test_options_through_stable_baselines(entry):
    from stable_baselines3.common.vec_env import DummyVecEnv

    from rl_envs.sb3 import make_vec_env

    each = [options_of(entry, lambda scaled, f=f: scaled(f), CHANGES_A_SPACE) for f in FACTORS]
    theirs = DummyVecEnv([functools.partial(gymnasium.make, entry.id, **options) for options in each])
    made, assigned, called = (
        make_vec_env(entry.id, 3, **options) for options in (options_of(entry, as_list, CHANGES_A_SPACE), {}, {})
    )
    for env, options in enumerate(each):
        called.env_method("set_options", indices=env, **options)
        for name, value in options.items():
            assigned.set_attr(name, value, indices=env)
    actions, results = random_actions(made.batch, 40), []
    for env in (theirs, made, assigned, called):
        env.seed(3)
        results.append([(env.reset(), None), *map(env.step, actions)])
        assert_alike(results[0], results[-1])
    name = next(name for name, value in each[0].items() if isinstance(value, float))
    assert assigned.get_attr(name) == [options[name] for options in each]


def test_a_change_holds_from_the_next_step():
    env, heavy = (gymnasium.make("rl_envs/CartPole-v0", gravity=gravity).unwrapped for gravity in (9.8, 30))
    env.reset(seed=0)
    env.step(1)
    s = env.state
    heavy.reset(options={"start": (s.position, s.velocity, s.angle, s.angular_speed)})
    env.gravity = 30
    assert_same(env.step(0), heavy.step(0), "the next step")


def test_draws_are_uniform_independent_and_new_after_an_automatic_reset():
    ranges = {"gravity": {"uniform": (5, 15)}, "force": {"uniform": (8, 12)}}
    envs = gymnasium.make_vec("rl_envs/CartPole-v0", 5000, max_episode_steps=2, **ranges)
    starts, _ = envs.reset(seed=0)
    first = envs.drawn_options
    for step, actions in enumerate(random_actions(envs, 3)):
        envs.step(actions)
        assert (envs.drawn_options["gravity"] == first["gravity"]).all() == (step < 2)
    assert stats.kstest(first["gravity"], stats.uniform(5, 10).cdf).pvalue > 0.01
    others = [first["force"], envs.drawn_options["gravity"], np.roll(first["gravity"], 1), starts[:, 0]]
    assert abs(np.corrcoef([first["gravity"], *others])[0, 1:]).max() < 0.05
    assert first["pole_mass"].tolist() == [0.1] * 5000 and envs.gravity == {"uniform": (5, 15)}


def test_the_controller_knows_only_the_middle_of_a_range():
    envs = gymnasium.make_vec("rl_envs/DroneOrbitFast-v0", 8, vehicle={"mass": {"uniform": (0.3, 0.5)}})
    envs.reset(seed=0)
    envs.step(np.zeros((8, 5)))
    masses = envs.drawn_options["vehicle"]["mass"]
    np.testing.assert_allclose(envs.state.thrust, 0.4 * 9.81)
    np.testing.assert_allclose(envs.state.velocity[:, 2], 0.05 * 9.81 * (0.4 / masses - 1))


def test_the_expert_knows_each_envs_own_values():
    envs = gymnasium.make_vec("rl_envs/Cliff-v0", 2, slip={"each": [0, 0.3]})
    alone = [rl_envs.expert(gymnasium.make("rl_envs/Cliff-v0", slip=slip))(24) for slip in (0, 0.3)]
    assert rl_envs.expert(envs)(np.array([24, 24])).tolist() == alone == [1, 0]


def test_each_env_takes_its_own_start():
    envs = gymnasium.make_vec("rl_envs/Cliff-v0", 3)
    assert envs.reset(options={"start": {"each": [(0, 1), None, 5]}})[0].tolist() == [1, 36, 5]
    with pytest.raises(ValueError, match="each of the 3 envs"):
        envs.reset(options={"start": {"each": [1]}})


@pytest.mark.parametrize("mode", [None, "sync", "async"])
def test_set_attr_and_get_attr(mode):
    envs = gymnasium.make_vec("rl_envs/Cliff-v0", 2, mode)
    envs.reset(seed=0)
    envs.set_attr("move_reward", [-2, -3])
    assert envs.step(np.array([0, 0]))[1].tolist() == list(envs.get_attr("move_reward")) == [-2, -3]
    envs.close()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Cliff", {"shape": (3, 3), "slip": 0.1}, "would change a space"),
        ("CartPole", {"continuous": True}, "would change a space"),
        ("CartPole", {"angle_limit": 1}, "would change a space"),
        ("SonarRobot", {"reward": "coverage"}, "state's shape"),
        ("CartPole", {"force": 3, "gravity": -1}, "gravity"),
        ("CartPole", {"gravity": {"uniform": (-1, 5)}}, "gravity"),
        ("CartPole", {"gravity": {"uniform": (5, 1)}}, "above its high one"),
        ("CartPole", {"gravity": {"normal": (5, 1)}}, "uniform"),
        ("CartPole", {"gravity": {"each": [1, 2]}}, "each of the 3 envs"),
        ("CartPole", {"dt": {"uniform": (0.01, 0.02)}}, "can vary are: gravity"),
        ("QuadrotorFast", {"vehicle": {"mass": {"uniform": (0.4, 40)}}}, "cannot hover"),
        ("QuadrotorFast", {"randomize": True, "vehicle": {"mass": {"uniform": (0.4, 0.5)}}}, "varies already"),
        ("DroneShotFast", {"radius": {"uniform": (5, 6)}}, "radius cannot vary here"),
    ],
)
def test_a_refused_change_changes_nothing(name, options, message):
    env, untouched = (gymnasium.make_vec(f"rl_envs/{name}-v0", 3) for _ in range(2))
    with pytest.raises(ValueError, match=message):
        env.set_options(**options)
    assert_same(play(env), play(untouched), "after the refusal")
    assert env.spec == untouched.spec


def test_the_table_follows_the_options_and_is_refused_while_they_vary():
    env = gymnasium.make("rl_envs/Cliff-v0").unwrapped
    assert env.P[36][1][0][2] == -100
    env.cliff_reward = -7
    assert env.P[36][1][0][2] == -7
    env.slip = {"uniform": (0, 0.5)}
    with pytest.raises(AttributeError, match="slip varies"):
        _ = env.P


@pytest.mark.parametrize(
    ("name", "attribute", "message"),
    [
        ("CartPole", "force_mag", "called force"),
        ("CartPole", "length", "called half_length"),
        ("CartPole", "masspole", "called pole_mass"),
        ("CartPole", "gravty", "did you mean 'gravity'"),
        ("CartPole", "state", "options={'start'"),
        ("Cliff", "s", "options={'start'"),
        ("Cliff", "max_episode_steps", "TimeLimit"),
    ],
)
def test_another_name_points_to_ours(name, attribute, message):
    env = gymnasium.make(f"rl_envs/{name}-v0")
    for assign in (functools.partial(setattr, env.unwrapped), env.set_wrapper_attr):
        with pytest.raises(AttributeError, match=message):
            assign(attribute, 3)


def test_the_render_mode_and_a_batchs_step_limit_can_be_assigned():
    envs, drawn = (gymnasium.make_vec("rl_envs/Cliff-v0", 2, render_mode=mode) for mode in (None, "ansi"))
    for env in (envs, drawn):
        env.reset(seed=0)
        env.step(np.array([0, 0]))
    envs.max_episode_steps, envs.render_mode = 3, "ansi"
    assert envs.render() == drawn.render()
    assert [envs.step(np.array([0, 0]))[3].all() for _ in range(2)] == [False, True]
    with pytest.raises(ValueError, match="render_mode"):
        envs.render_mode = "pixels"


def test_a_search_from_a_snapshot_does_not_see_the_future():
    env = gymnasium.make("rl_envs/Cliff-v0", slip=0.6).unwrapped
    env.reset(seed=0, options={"start": (1, 5)})
    saved, outcomes = env.get_state(), {"plain": set(), "generator": set(), "seed": set()}
    for k in range(200):
        for way, seen in outcomes.items():
            env.set_state(saved, seed=k if way == "seed" else None)
            if way == "generator":
                env.np_random = np.random.default_rng(k)
            seen.add(env.step(0)[0])
    assert len(outcomes["plain"]) == 1 and outcomes["generator"] == outcomes["seed"] == {5, 16, 18}


@pytest.mark.parametrize(
    "options", [{"dt": 0.1, "angle_limit": 0.05}, {"dt": 0.5}, {"force": 900, "position_limit": 0.1}, {"gravity": 500}]
)
def test_cart_poles_bounds_hold_every_state(options):
    envs = gymnasium.make_vec("rl_envs/CartPole-v0", 300, **options)
    envs.reset(seed=0)
    for actions in random_actions(envs, 100):
        observations, s = envs.step(actions)[0], envs.state
        assert (np.float32([s.position, s.velocity, s.angle, s.angular_speed]) == observations.T).all()


def test_a_batchs_state_is_arrays_of_one_moment():
    envs = gymnasium.make_vec("rl_envs/QuadrotorFast-v0", 70)
    envs.reset(seed=0)
    state, positions = envs.state, envs.state.position
    envs.step(envs.action_space.sample())
    assert positions.shape == (70, 3) and (state.position == positions).all() and (state.steps == 0).all()
    assert [list(one.position) for one in state] == positions.tolist() != envs.state.position.tolist()
    envs.state.position[:] = 0
    assert envs.state.position.all() and state.crashed.dtype == bool
    with pytest.raises(AttributeError, match="did you mean 'position'"):
        _ = state.postion
