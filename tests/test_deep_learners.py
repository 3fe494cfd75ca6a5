"""The learners reach exact values, solve other libraries' envs, and take any spaces."""

import gymnasium
import numpy as np
import pytest
import torch
from conftest import AVAILABLE
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers.vector import TransformObservation
from pytest import approx
from scipy import stats

import rl_envs
from rl_envs import deep, tabular
from rl_envs.deep import tuned
from rl_envs.deep.descent import Descent
from rl_envs.deep.experience import Experience
from rl_envs.deep.layers import Scale
from rl_envs.deep.networks import ActorCritic
from rl_envs.deep.policy_gradient import clipped_gain
from rl_envs.deep.rollouts import collect
from rl_envs.deep.settings import A2C
from rl_envs.worlds.tracker.study import fly_the_starts

pytestmark = pytest.mark.libraries
every_mode = pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
every_learner = pytest.mark.parametrize("learner", [deep.ppo, deep.a2c, deep.dqn])
FIVE_OF_RAINBOW = dict.fromkeys(["double", "dueling", "prioritised", "distributional", "noisy"], True)


def batch_of(transitions, count, mode, limit, ours=True, **options):
    mode = (
        {"autoreset_mode": mode} if ours else {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    )
    return gymnasium.make_vec(
        "rl_envs/FiniteMDP-v0", count, transitions=transitions, max_episode_steps=limit, **mode, **options
    )


@every_mode
@pytest.mark.parametrize("ours", [True, False])
@pytest.mark.parametrize(("terminates", "returns"), [(False, [1 + 0.5 * (0.5 * 20 + 0.5 * 17), 17]), (True, [6.5, 2])])
def test_a_rollouts_returns_are_those_worked_by_hand(mode, ours, terminates, returns):
    """An episode is 0 → 1 → 2, and pays 1 and 2. The critic says 10, 20 and 30, and γ and λ are both a half."""
    chain = [[[(1, 1, 1, False)]], [[(1, 2, 2, terminates)]], [[(1, 2, 99, False)]]]
    experience = Experience(batch_of(chain, 1, mode, 2, ours), seed=0)
    network = ActorCritic(experience.spaces)
    network.value = lambda inputs: 10.0 + 10 * inputs.parts[0]
    rollout = collect(experience, network, A2C(gamma=0.5, gae_lambda=0.5, rollout=6 if mode == "NextStep" else 4))
    assert rollout.seen.parts[0].tolist() == [0, 1, 0, 1] and experience.take_mean_return() == 3
    assert network.returns.undo(rollout.returns).tolist() == approx(returns * 2)


# Episodes start in 0 or 1, and last two steps at most. So every value depends on bootstrapping through a truncation,
# from where the step arrived and not from the next episode's start; and on not bootstrapping after a termination.
LOOP = [
    [[(1, 1, 0, False)], [(1, 0, -1, False)]],
    [[(1, 2, 0, False)], [(1, 2, -1, True)]],
    [[(0.8, 2, 1, False), (0.2, 1, 1, True)], [(1, 0, -1, False)]],
]


@every_mode
@pytest.mark.parametrize(
    ("learner", "settings"),
    [(deep.ppo, {}), (deep.a2c, {}), (deep.dqn, {}), (deep.dqn, FIVE_OF_RAINBOW)],
)
def test_learned_values_are_the_exact_ones(learner, settings, mode):
    exact = tabular.value_iteration(LOOP, gamma=0.8)
    batch = batch_of(LOOP, 64, mode, 2, initial={0: 0.5, 1: 0.5})
    network = learner(batch, seed=0, gamma=0.8, steps=30_000, **settings).policy.network.eval()
    inputs = network.inputs(network.spaces.read(np.arange(3)))
    values = network.q(network(inputs)).max(1).values if learner is deep.dqn else network.value(inputs)
    assert values.tolist() == approx(exact.values, abs=0.15) and network.best(inputs).tolist() == [0, 0, 0]


@every_mode
def test_n_step_values_are_the_exact_ones_where_there_is_no_choice(mode):
    """With a choice they are not, since the later rewards come from exploring."""
    chain = [actions[:1] for actions in LOOP]
    batch = batch_of(chain, 64, mode, 4, initial={0: 0.5, 1: 0.5})
    network = deep.dqn(batch, seed=0, gamma=0.8, steps=15_000, target_every=10, n_step=3).policy.network
    values = network(network.spaces.read(np.arange(3))).flatten()
    assert values.tolist() == approx(tabular.value_iteration(chain, gamma=0.8).values, abs=0.1)


def test_ppos_gain_stops_growing_beyond_the_clip_but_a_loss_does_not():
    ratios, advantages = torch.tensor([1.5, 0.5, 1.5, 0.5, 1.1]), torch.tensor([2.0, 2.0, -2.0, -2.0, 2.0])
    assert clipped_gain(ratios, advantages, 0.2).tolist() == approx([2.4, 1, -3, -1.6, 2.2])


def test_the_actors_distributions_agree_with_scipys():
    torch.manual_seed(0)
    network, means = deep.Policy.untrained(gymnasium.make("Pendulum-v1")).network, torch.full((20_000, 1), 0.3)
    network.log_sigma.data.fill_(np.log(0.5))
    with torch.no_grad():
        drawn, normal = network.sample(means), stats.norm(0.3, 0.5)
        assert stats.kstest(drawn[:, 0], normal.cdf).pvalue > 0.01 and network.entropy(means) == approx(
            normal.entropy()
        )
        assert network.log_chance(means, drawn).numpy() == approx(normal.logpdf(drawn[:, 0]), abs=1e-5)
    network, chances = deep.Policy.untrained(gymnasium.make("Acrobot-v1")).network, np.array([0.1, 0.3, 0.6])
    logits = torch.tensor(np.log(chances) + 5).expand(20_000, 3)
    drawn = network.sample(logits)
    assert stats.chisquare(np.bincount(drawn), 20_000 * chances).pvalue > 0.01
    assert network.log_chance(logits, drawn).numpy() == approx(np.log(chances)[drawn])
    assert network.entropy(logits) == approx(stats.entropy(chances))


def test_descent_is_pytorchs_adam_with_a_clipped_gradient():
    torch.manual_seed(0)
    ours, theirs, x = torch.nn.Linear(3, 2), torch.nn.Linear(3, 2), torch.randn(8, 3)
    theirs.load_state_dict(ours.state_dict())
    descent, adam = Descent(ours), torch.optim.Adam(theirs.parameters(), 0.1, (0.8, 0.98))
    for size in (10, 0.1, 1, 0.1):
        descent.step(size * ours(x).square().mean(), 0.1)
        adam.zero_grad()
        (size * theirs(x).square().mean()).backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        adam.step()
    assert torch.allclose(ours.weight, theirs.weight, atol=1e-5) and torch.allclose(ours.bias, theirs.bias, atol=1e-5)


def test_a_scale_pools_its_batches():
    scale = Scale((2,))
    for value in (1.0, 3.0, 8.0):
        scale.watch(torch.tensor([[value, 7.0]]))
    assert scale.mean.tolist() == approx([4, 7]) and scale.deviation.tolist() == approx([np.std([1, 3, 8]), 1])


@pytest.mark.parametrize(("id", "solved"), [("CartPole-v1", 475), ("Pendulum-v1", -200)])
@pytest.mark.slow
def test_ppo_solves_gymnasiums_own_envs_with_its_default_settings(id, solved):
    assert rl_envs.evaluate(gymnasium.make_vec(id, 100), deep.ppo(id, seed=0).policy).mean > solved


@pytest.mark.parametrize(
    ("name", "least"),
    [("Cliff", -13), ("RewardGrid", 1250), ("RatMaze", -1e-9), ("CartPole", 490), ("SonarRobot", 29.6)],
)
@pytest.mark.slow
def test_the_tuned_settings_reach_their_goals(name, least):
    id = f"rl_envs/{name}-v0"
    trained = getattr(deep, tuned.usual_algorithm(id))(name, seed=0)
    assert rl_envs.evaluate(gymnasium.make_vec(id, 100), trained.policy).mean >= least


def test_the_quadrotor_learns_to_fly():
    returns, survived = fly_the_starts("rl_envs/QuadrotorFast-v0", deep.ppo("Quadrotor-v0", seed=0).policy)
    assert survived.mean() > 0.99 and returns.mean() > 930


@pytest.mark.parametrize("id", [entry.id for entry in AVAILABLE])
def test_every_id_has_settings_that_run(id):
    assert tuned.settings_for(id, tuned.usual_algorithm(id))
    with gymnasium.make(id) as env:
        for algorithm in ["ppo", "a2c", "dqn"][: 3 if isinstance(env.action_space, spaces.Discrete) else 2]:
            steps = tuned.settings_for(id, algorithm).get("warm_up", 2000) + 1000 if algorithm == "dqn" else 500
            policy = getattr(deep, algorithm)(id, seed=0, steps=steps).policy
            assert env.action_space.contains(policy(env.reset(seed=0)[0]))


class Echo(gymnasium.Env):
    """It shows one of two observations, and pays for the action that goes with it."""

    def __init__(self, observation_space, shown, action_space, wanted):
        self.observation_space, self.shown, self.action_space, self.wanted = (
            observation_space,
            shown,
            action_space,
            wanted,
        )

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.which = self.np_random.integers(2)
        return self.shown[self.which], {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.shown[0], -np.abs(np.subtract(action, self.wanted[self.which], dtype=float)).sum(), True, False, {}


def echoes(*arguments):
    return SyncVectorEnv([lambda: Echo(*arguments)] * 8, copy=False, autoreset_mode="SameStep")


def with_a_dot(shape, dtype, *places):
    images = np.zeros((2, *shape), dtype)
    for image, place in zip(images, places, strict=True):
        image[place] = 200
    return spaces.Box(0, 255, shape, dtype), images


FOUR = spaces.Discrete(4, start=-2)
OBSERVED = {
    "offset": (FOUR, (-2, 1)),
    "large numbers": (spaces.Box(-np.inf, np.inf, (2, 2), float), 1e5 + 1e3 * np.arange(8).reshape(2, 2, 2)),
    "one number": (spaces.Box(0, 1, ()), (np.float32(0), np.float32(1e-3))),
    "several": (spaces.MultiDiscrete([2, 3], start=[5, -1]), np.array([[5, 1], [6, -1]])),
    "bits": (spaces.MultiBinary(3), np.eye(3, dtype=np.int8)),
    "nested": (
        spaces.Dict(b=spaces.Tuple([FOUR, FOUR]), a=FOUR),
        [{"a": 0, "b": (0, 0)}, {"a": 0, "b": (0, 1)}],
    ),
    "colour image": with_a_dot((20, 28, 3), np.uint8, (2, 3, 0), (15, 20, 2)),
    "stacked frames": with_a_dot((2, 16, 16), np.uint8, (0, 3, 3), (1, 3, 3)),
    "depth image": with_a_dot((19, 18), np.float32, (1, 1), (18, 17)),
}


@every_learner
@pytest.mark.parametrize("name", OBSERVED)
def test_any_observation_is_learned_from_and_images_by_convolution(learner, name, tmp_path):
    space, shown = OBSERVED[name]
    quick = {"warm_up": 200} if learner is deep.dqn else {"rollout": 64, "entropy_bonus": 0.1}
    learner(echoes(space, shown, FOUR, (-2, 1)), seed=0, steps=1500, threads=1, **quick).save(tmp_path / "policy")
    policy = deep.load(tmp_path / "policy").policy
    assert [policy(shown[0]), policy(shown[1])] == [-2, 1]
    assert ("Conv2d" in str(policy.network)) == ("image" in name or "frames" in name)


@pytest.mark.parametrize(
    ("space", "wanted"),
    [
        (spaces.MultiDiscrete([2, 3], start=[1, -1]), [[1, 1], [2, -1]]),
        (spaces.MultiBinary(2), [[0, 1], [1, 0]]),
        (spaces.Box(-0.1, 0.1, (1,), float), [[-0.1], [0.1]]),
        (spaces.Box(np.float32([[10, -4]]), np.float32([[12, -3]])), [[[10.5, -4]], [[12, -3.5]]]),
        (spaces.Box(np.array([0, -np.inf]), np.inf, dtype=float), [[0.0, -1], [1.5, 1]]),
    ],
)
def test_any_action_is_learned(space, wanted):
    policy = deep.ppo(echoes(FOUR, (0, 1), space, wanted), seed=0, steps=5000, rollout=128).policy
    assert policy(np.array([0, 1])) == approx(np.array(wanted), abs=0.15) and space.contains(policy(0))


def test_images_are_learned_from_where_no_episode_ends():
    space = spaces.Box(0, 255, (16, 16), np.uint8)
    batch = gymnasium.make_vec("rl_envs/RewardGrid-v0", 64, max_episode_steps=-1)
    pictures = np.random.default_rng(0).integers(256, size=(9, 16, 16), dtype=np.uint8)
    batch = TransformObservation(batch, pictures.__getitem__, batch_space(space, 64), space)
    trained = deep.ppo(batch, seed=0, steps=8000, threads=1, learning_rate=2e-3)
    assert np.isnan(trained.curve.returns).all()
    assert rl_envs.evaluate(gymnasium.make("rl_envs/RewardGrid-v0"), trained.policy(pictures), 1).mean > 1000


@every_learner
def test_a_seed_repeats_and_nothing_global_is_disturbed(learner):
    def weights(seed):
        trained = learner("CartPole", seed=seed, steps=3000)
        return torch.nn.utils.parameters_to_vector(trained.policy.network.parameters()).tolist(), trained.settings[
            "seed"
        ]

    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    first, seed = weights(None)
    with torch.no_grad():
        assert first == weights(seed)[0] != weights(seed + 1)[0]
    assert before == (torch.get_num_threads(), torch.get_rng_state().tolist())


def test_the_noise_is_kept_under_its_falling_limit():
    def sigmas(**settings):
        network = deep.a2c(
            "QuadrotorFast", seed=0, steps=10_240, learning_rate=1e-9, sigma=0.5, **settings
        ).policy.network
        return network.log_sigma.exp().tolist()

    assert sigmas(last_sigma=0.1) == approx([0.5 - 0.9 * 0.4] * 4) and sigmas(last_sigma=None) == approx([0.5] * 4)


def test_the_curve_has_the_training_episodes_returns_and_each_point_is_reported():
    heard, batch = [], batch_of([[[(1, 0, 2, False)]]], 10, "NextStep", 4)
    curve = deep.a2c(batch, steps=200, rollout=20, on_progress=lambda run: heard.append(run.curve.steps[-1])).curve
    assert heard == curve.steps.tolist() == list(range(20, 201, 20)) and (np.diff(curve.seconds) > 0).all()
    np.testing.assert_equal(curve.returns[:5], [np.nan, 8, np.nan, np.nan, 8])
    batch.step(np.zeros(10, int))  # A batch that the user made is left open.
    assert not batch.closed


@every_learner
def test_a_start_gives_its_weights_and_is_left_as_it_was(learner):
    first = learner("RewardGrid", seed=0, steps=20_000, width=32, **{"dueling": True} if learner is deep.dqn else {})
    weights = {name: value.clone() for name, value in first.policy.network.state_dict().items()}
    second = learner("RewardGrid", seed=1, steps=3000, start=first, learning_rate=1e-7)
    assert (second.policy(np.arange(9)) == first.policy(np.arange(9))).all() and second.settings["width"] == 32
    learner("RewardGrid", seed=1, steps=3000, start=first)
    assert all(value.equal(weights[name]) for name, value in first.policy.network.state_dict().items())


def cart_poles(count=4):
    return gymnasium.make_vec("rl_envs/CartPole-v0", count)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: deep.dqn("CartPole", prioritized=True), "did you mean 'prioritised'"),
        (lambda: deep.ppo("CartPole", gravity=3), r"options=\{'gravity'"),
        (lambda: deep.ppo("CartPole", gamma=2), "gamma must be a number from 0 to 1"),
        (lambda: deep.ppo("CartPole", seed=-1), "seed must be a whole number"),
        (lambda: deep.ppo("CartPole", sigma=1), "sigma is for continuous actions"),
        (lambda: deep.ppo("CartPole", options={"gravty": 3}), "did you mean 'gravity'"),
        (lambda: deep.ppo(gymnasium.make("CartPole-v1")), "an id, or a batch"),
        (lambda: deep.ppo(cart_poles(), envs=8), "made already"),
        (lambda: deep.ppo(cart_poles(), options={"gravity": 3}), "made already"),
        (lambda: deep.dqn("QuadrotorFast"), "dqn needs discrete actions"),
        (lambda: deep.dqn("Cliff", steps=100), "nothing would be learned"),
        (lambda: deep.dqn("Cliff", memory=3), "memory must hold"),
        (lambda: deep.dqn("Cliff", value_range=(0, 1)), "only for distributional"),
        (lambda: deep.dqn("Cliff", steps=10**13, memory=10**13), "GB is free"),
        (lambda: deep.ppo("Cliff", steps=10**13, rollout=10**13), "GB is free"),
        (lambda: deep.ppo("Cliff", start="policy.npz"), "as rl_envs.deep.load gives"),
        (lambda: deep.ppo("Cliff", start=deep.Policy.untrained(cart_poles())), "the env has .* among 48"),
        (lambda: deep.dqn("CartPole", start=deep.Policy.untrained(cart_poles())), "the start's network"),
        (lambda: deep.ppo(echoes(spaces.Text(3), "ab", FOUR, (0, 1))), "an observation must be"),
        (lambda: deep.ppo(echoes(FOUR, (0, 1), spaces.MultiBinary(40), ())), "at most 100,000"),
        (lambda: deep.ppo(echoes(FOUR, (0, 1), FOUR, (np.nan, 1))), "look for NaN"),
    ],
)
def test_a_mistake_is_named(call, cause):
    with pytest.raises((ValueError, TypeError, MemoryError, FloatingPointError), match=cause):
        call()
