"""Every world keeps the contract, with its default options and with others."""

import gymnasium
import numpy as np
import pytest
from conftest import AVAILABLE, QUICK_START
from variants import PICTURED, VARIANTS

import rl_envs
from rl_envs.experts import NoExpert
from rl_envs.spec.checks import Number
from rl_envs.testing import CHECKS
from rl_envs.testing.tools import assert_same, random_actions, rollout

CASES = [
    pytest.param(entry.id, options, id=f"{entry.name}-{k}")
    for entry in AVAILABLE
    for k, options in enumerate([{}, *VARIANTS.get(entry.name, []), *PICTURED.get(entry.name, [])])
]
every_case = pytest.mark.parametrize(("id", "options"), CASES)


@pytest.mark.parametrize(
    ("id", "options", "check"),
    [
        pytest.param(
            *case.values,
            check,
            id=f"{case.id}-{check.__name__}",
            # A step of grasping takes milliseconds, and the checks of a batch take thousands of steps.
            marks=[pytest.mark.slow] * ("Grasp" in case.id and check.__module__.endswith("batches")),
        )
        for case in CASES
        for check in CHECKS
    ],
)
def test_contract(id, options, check):
    check(id, **options)


@every_case
def test_the_expert_beats_chance_on_one_env_and_on_any_batch(id, options):
    single = gymnasium.make(id, max_episode_steps=60, **options)
    alone = rl_envs.evaluate(single, rl_envs.expert(single), episodes=5, seed=4)
    assert alone.mean == pytest.approx(alone.expert_mean)
    batches = [gymnasium.make_vec(id, 3, "sync", max_episode_steps=60, **options)]
    batches += [
        gymnasium.make_vec(id, 3, autoreset_mode=m, max_episode_steps=60, **options)
        for m in gymnasium.vector.AutoresetMode
    ]
    for batch in batches:
        together = rl_envs.evaluate(batch, rl_envs.expert(batch), episodes=5, seed=4)
        assert together.returns == pytest.approx(alone.returns)
        assert together.success_rate == alone.success_rate
    count = 1000 if "Gambler" in id or "Blackjack" in id else 20  # In these, luck outweighs skill in a few games.
    batch = gymnasium.make_vec(id, count, max_episode_steps=200 if "Mountain" in id else 60, **options)
    batch.action_space.seed(0)
    chance = rl_envs.evaluate(batch, lambda _: batch.action_space.sample(), episodes=count)
    assert chance.mean < chance.expert_mean or len(batch.action_names) == 1


@pytest.mark.filterwarnings("ignore:.*use of fork")  # Our own threads survive it.
@every_case
def test_options_reach_async_workers(id, options):
    ours, theirs = (gymnasium.make_vec(id, 2, *mode, **options) for mode in ([], ["async", QUICK_START]))
    actions = random_actions(ours, 5)
    assert_same(*([env.reset(seed=0), *map(env.step, actions)] for env in (ours, theirs)), "async mode")
    theirs.close()


@pytest.mark.parametrize("name", ["CartPole", "SonarRobot", "QuadrotorFast", "DroneOrbitFast"])
def test_envs_episodes_and_unseeded_envs_start_differently(name):
    env, other = (gymnasium.make_vec(f"rl_envs/{name}-v0", 50) for _ in range(2))
    starts = np.vstack(
        [other.reset()[0], env.reset()[0], env.reset(seed=0)[0], env.reset()[0], env.reset(seed=2**80)[0]]
    )
    assert len(np.unique(starts, axis=0)) == 250


def test_an_assigned_generator_seeds_the_world():
    starts = []
    for seed in (1, 1, 2):
        env = gymnasium.make("rl_envs/CartPole-v0").unwrapped
        env.np_random = np.random.default_rng(seed)
        starts.append(env.reset()[0].tolist())
    assert starts[0] == starts[1] != starts[2]


def test_a_snapshot_fits_only_its_own_world():
    ids = [entry.id for entry in AVAILABLE if "Fast" not in entry.id]
    envs = [gymnasium.make(id).unwrapped for id in ids]
    envs += [gymnasium.make("rl_envs/Cliff-v0", shape=(3, 5)).unwrapped, gymnasium.make_vec("rl_envs/Cliff-v0", 2)]
    for env in envs:
        env.reset(seed=0)
    for env in envs:
        before = env.get_state()
        for wrong in [other.get_state() for other in envs if other is not env] + [None, np.zeros(9)]:
            with pytest.raises(ValueError, match=r"another world|get_state"):
                env.set_state(wrong)
        assert env.get_state() == before


def test_the_state_has_names_and_cannot_be_bent():
    env = gymnasium.make("rl_envs/RatMaze-v0").unwrapped
    env.reset(options={"start": (2, 4)})
    env.state.cells[:] = 0
    assert (env.state.cell, env.state.cells[0]) == (18, 4)
    with pytest.raises(AttributeError, match="read-only"):
        env.state.cell = 10**9


def test_a_batch_too_large_for_memory_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"10,000,000,000,000 envs needs [\d,.]+ GB"):
        gymnasium.make_vec("rl_envs/CartPole-v0", 10**13)


@pytest.mark.parametrize("entry", AVAILABLE, ids=lambda entry: entry.name)
@pytest.mark.parametrize("value", [float("nan"), float("inf"), "nonsense?", [[1], [2, 3]], 1j, object()])
def test_every_option_refuses_nonsense_by_name(entry, value):
    for name in gymnasium.make(entry.id).unwrapped.world.declared():
        with pytest.raises(ValueError, match=f"{name}|map|P"):
            gymnasium.make(entry.id, **{name: value})


@pytest.mark.filterwarnings("ignore:the expert cannot always fly")
@pytest.mark.parametrize("entry", AVAILABLE, ids=lambda entry: entry.name)
@pytest.mark.slow
def test_an_option_at_its_limit_is_refused_or_works(entry):
    declared = gymnasium.make(entry.id).unwrapped.world.declared()
    checks = {name: field.metadata["check"] for name, field in declared.items()}
    limits = [(name, v) for name, check in checks.items() if isinstance(check, Number) for v in (check.low, check.high)]
    accepted = []
    for name, value in limits:
        try:
            env = gymnasium.make_vec(entry.id, 2, render_mode="rgb_array", width=40, **{name: value})
        except ValueError:
            continue
        accepted.append(name)
        observations, _ = env.reset(seed=0)
        try:
            expert = rl_envs.expert(env)
        except NoExpert:
            expert = None
        for step, actions in enumerate(random_actions(env, 16)):
            observations, rewards, *_, info = env.step(actions if step % 2 or not expert else expert(observations))
            assert observations in env.observation_space, (name, value)
            assert all(np.isfinite(values).all() for values in (rewards, *info.values())), (name, value)
        assert env.render()[0].shape[1] == 40
    assert len(accepted) >= len(limits) / 2 and all(accepted.count(name) == 2 for name, _ in limits if "reward" in name)


@pytest.mark.parametrize("entry", AVAILABLE, ids=lambda entry: entry.name)
def test_pixel_observations_show_the_episode(entry):
    plain = gymnasium.make(entry.id, render_mode="rgb_array", width=84, height=84)
    env = gymnasium.wrappers.AddRenderObservation(plain)
    frames = [env.reset(seed=0)[0], *(result[0] for result in rollout(env, random_actions(env, 20)))]
    assert all(frame in env.observation_space for frame in frames) and (frames[-1] == plain.render()).all()
    assert len({frame.tobytes() for frame in frames}) > 2
