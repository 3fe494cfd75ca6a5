"""DQN on our cart-pole with Tianshou, through its own vector env. Pass --small for a quick run."""

import sys

import gymnasium
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import rl_envs

EPOCHS, STEPS = (5, 2500) if "--small" in sys.argv else (40, 2500)
torch.manual_seed(0)
torch.set_num_threads(1)


def make():
    return gymnasium.make("rl_envs/CartPole-v0")


training, testing = DummyVectorEnv([make] * 10), DummyVectorEnv([make] * 10)
training.seed(0)
testing.seed(100)
network = Net(state_shape=4, action_shape=2, hidden_sizes=[128, 128])
policy = DiscreteQLearningPolicy(model=network, action_space=make().action_space, eps_training=0.1)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    gamma=0.99,
    n_step_return_horizon=10,
    target_update_freq=50,
)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(dqn, training, VectorReplayBuffer(20_000, 10), exploration_noise=True),
        test_collector=Collector(dqn, testing),
        max_epochs=EPOCHS,
        epoch_num_steps=STEPS,
        collection_step_num_env_steps=10,
        update_step_num_gradient_steps_per_sample=0.1,
        test_step_num_episodes=10,
        batch_size=64,
        stop_fn=lambda mean_return: mean_return >= 475,
    )
)
print(rl_envs.evaluate(make(), lambda observation: int(network(observation[None])[0].argmax()), episodes=20))
