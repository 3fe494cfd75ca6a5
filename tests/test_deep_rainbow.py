"""Each part of Rainbow, against a small case worked by hand."""

import math

import gymnasium
import numpy as np
import pytest
import torch
from pytest import approx
from torch import tensor

from rl_envs.deep.experience import Step
from rl_envs.deep.layers import NoisyLinear
from rl_envs.deep.networks import ATOMS, QNetwork
from rl_envs.deep.q_learning import epsilon_at, losses_on, projected
from rl_envs.deep.replay import PrioritisedReplay, Replay, Transitions, joined
from rl_envs.deep.settings import DQN
from rl_envs.deep.spaces import Seen, Spaces

pytestmark = pytest.mark.libraries


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def states(*numbers):
    return Seen([tensor(numbers)])


def network_giving(outputs, **design):
    """A Q-network for cart-pole's two actions, whose last layer gives these numbers whatever it sees."""
    network = QNetwork(Spaces.of(gymnasium.make("CartPole-v1")), **design)
    network.head.weight.data.zero_()
    network.head.bias.data.copy_(torch.as_tensor(outputs).flatten())
    return network


def transition(action, reward, discount):
    return Transitions(
        Seen([torch.zeros(1, 4)]), tensor([action]), tensor([reward]), Seen([torch.ones(1, 4)]), tensor([discount])
    )


@pytest.mark.parametrize(("double", "target"), [(False, 1 + 0.5 * 10), (True, 1 + 0.5 * 4)])
def test_double_q_learning_values_the_networks_choice_by_the_target(double, target):
    network, older = network_giving([2.0, 2.5]), network_giving([10.0, 4.0])
    loss, error = losses_on(transition(0, 1.0, 0.5), network, older, DQN(double=double))
    assert (loss.item(), error.item()) == approx(((target - 2) ** 2, target - 2))
    loss.backward()
    assert network.head.bias.grad.tolist() == approx([-2 * (target - 2), 0]) and older.head.bias.grad is None


def test_dueling_adds_a_value_to_advantages_less_their_mean():
    network = network_giving([10.0, 1.0, 5.0], dueling=True)
    assert network.q(network(Seen([torch.zeros(1, 4)]))).tolist() == [[8, 12]]


def steps_of_four_envs():
    """Env 0 goes on, 1 terminates at the second step, 2 is truncated at the first, and 3 is being reset."""
    no = [False] * 4
    flags = [(no, [False, False, True, False]), ([False, True, False, False],) * 2, (no, no)]
    return [
        Step(
            states(*[10 * t] * 4),
            torch.arange(4),
            torch.full((4,), reward),
            states(*[10 * t + 10] * 4),
            tensor(terminated),
            tensor(ended),
            tensor([True, t != 2, t != 1, t != 0]),
        )
        for t, (reward, (terminated, ended)) in enumerate(zip((1.0, 2.0, 4.0), flags, strict=True))
    ]


def test_n_step_returns_stop_at_an_end_and_bootstrap_after_a_truncation():
    steps = steps_of_four_envs()
    three = joined(steps, gamma=0.5)
    assert three.actions.tolist() == [0, 1, 2] and three.seen.parts[0].tolist() == [0, 0, 0]
    assert three.rewards.tolist() == [1 + 0.5 * 2 + 0.25 * 4, 1 + 0.5 * 2, 1]
    assert three.discounts.tolist() == [0.125, 0, 0.5] and three.arrived.parts[0].tolist() == [30, 20, 10]
    assert joined(steps[:1], gamma=0.5).arrived.parts[0].tolist() == [10, 10, 10]


def filled(kind, capacity, count):
    replay, no = kind(capacity, states(0), 0.9, 1), tensor([False])
    for k in range(count):
        replay.add(Step(states(k), tensor([k]), tensor([0.0]), states(k + 1), no, no, ~no))
    return replay


@pytest.mark.parametrize("kind", [Replay, PrioritisedReplay])
def test_the_memory_keeps_the_newest_steps_and_draws_only_what_it_holds(kind):
    assert set(filled(kind, 7, 3).draw(500, 1)[0].actions.tolist()) == {0, 1, 2}
    assert set(filled(kind, 7, 10).draw(500, 1)[0].actions.tolist()) == set(range(3, 10))


def test_prioritised_replay_draws_by_the_root_of_the_error_and_weighs_against_that():
    replay = filled(PrioritisedReplay, 7, 4)
    replay.note(tensor([1.0, 4.0, 9.0, 16.0])[replay.draw(200, 1)[0].actions])
    batch, weights = replay.draw(40_000, correction=1)
    assert np.bincount(batch.actions) / 40_000 == approx([0.1, 0.2, 0.3, 0.4], abs=0.01)
    assert weights.numpy() == approx(np.array([1, 1 / 2, 1 / 3, 1 / 4])[batch.actions], rel=1e-3)
    batch, weights = replay.draw(200, correction=0.5)
    assert weights[batch.actions == 3][0].item() == approx(0.5, rel=1e-3)

    no = tensor([False])
    replay.add(Step(states(4), tensor([4]), tensor([0.0]), states(5), no, no, ~no))
    assert (replay.draw(40_000, 1)[0].actions == 4).float().mean().item() == approx(4 / 14, abs=0.01)


def test_a_distribution_is_projected_onto_the_nearest_atoms():
    atoms, chances = tensor([0.0, 1.0, 2.0]), tensor([[0.5, 0.3, 0.2]])
    # 0.25 + 0.5 z is 0.25, 0.75 and 1.25.
    assert projected(0.25 + 0.5 * atoms[None], chances, atoms)[0].tolist() == approx([0.45, 0.5, 0.05])
    assert projected(atoms[None], chances, atoms)[0].tolist() == approx([0.5, 0.3, 0.2])
    assert projected(tensor([[-5.0, 2.0, 9.0]]), chances, atoms)[0].tolist() == approx([0.5, 0, 0.5])


def test_the_distributional_loss_is_the_divergence_from_the_shifted_distribution():
    sure_of_20 = torch.zeros(2, ATOMS).index_fill(1, tensor(20), 100.0)
    sure_of_20[0] = sure_of_20[0].roll(-15)  # The other action is sure of 5.
    network, older = (network_giving(x, distributional=True) for x in (torch.zeros(2, ATOMS), sure_of_20))
    for each in (network, older):
        each.returns.copy_(torch.arange(51.0))
    assert older.q(older(Seen([torch.zeros(1, 4)])))[0].tolist() == approx([5, 20])
    # 0.5 + 0.5 × 20 is half way between the atoms 10 and 11, and the network gives each atom 1/51.
    loss, _ = losses_on(transition(1, 0.5, 0.5), network, older, DQN(distributional=True))
    assert loss.item() == approx(math.log(0.5 * 51), rel=1e-5)
    loss.backward()
    assert (network.head.bias.grad.view(2, ATOMS)[1] < 0).nonzero().flatten().tolist() == [10, 11]


def test_noisy_weights_have_the_variance_of_factorised_noise_and_none_at_rest():
    layer = NoisyLinear(2, 1)
    for weights, values in zip(layer.parameters(), ([[1, 2]], [3], [[0.5, 0.25]], [1]), strict=True):
        weights.data.copy_(tensor(values))
    outputs = layer(tensor([[2.0, 4.0]]).expand(200_000, 2))
    # Each factor's variance is E|z| = √(2/π). A weight's noise has two factors, and the bias's has one.
    factor = math.sqrt(2 / math.pi)
    assert (outputs.mean().item(), outputs.var().item()) == approx((13, 2 * factor**2 + factor), rel=0.02)
    assert layer.eval()(tensor([[2.0, 4.0]])).item() == 13


def test_epsilon_falls_over_half_of_the_run_and_noise_takes_its_place():
    assert [epsilon_at(left, DQN(epsilon=0.2)) for left in (1, 0.75, 0.5, 0.1)] == approx([1, 0.6, 0.2, 0.2])
    assert epsilon_at(1, DQN(noisy=True)) == 0 and epsilon_at(0, DQN(noisy=True, epsilon=0.1)) == 0.1
