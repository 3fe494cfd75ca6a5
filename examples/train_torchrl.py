"""PPO on our cart-pole batch with TorchRL. Pass --small for a quick run."""

import sys

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import rl_envs

UPDATES = 24 if "--small" in sys.argv else 40
torch.manual_seed(0)
torch.set_num_threads(1)

# TorchRL needs same-step or disabled autoreset.
batch = gymnasium.make_vec("rl_envs/CartPole-v0", 64, autoreset_mode="SameStep")
env = GymWrapper(batch, categorical_action_encoding=True)
env.set_seed(0)

network = MLP(4, 2, num_cells=[64, 64], activation_class=nn.Tanh)
logits = TensorDictModule(network, ["observation"], ["logits"])
actor = ProbabilisticActor(logits, ["logits"], distribution_class=torch.distributions.Categorical, return_log_prob=True)
critic = ValueOperator(MLP(4, 1, num_cells=[64, 64], activation_class=nn.Tanh), ["observation"])
advantage = GAE(gamma=0.98, lmbda=0.9, value_network=critic, average_gae=True)
ppo = ClipPPOLoss(actor, critic, entropy_bonus=False)
optimiser = torch.optim.Adam(ppo.parameters(), 2e-3)

now = env.reset()
for update in range(UPDATES):
    with torch.no_grad():
        steps = []
        for _ in range(64):
            step, now = env.step_and_maybe_reset(actor(now))
            steps.append(step)
        rollout = advantage(torch.stack(steps, dim=1).refine_names(None, "time")).reshape(-1)
    for rows in torch.cat([torch.randperm(len(rollout)) for _ in range(4)]).split(512):
        losses = ppo(rollout[rows])
        optimiser.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"]).backward()
        optimiser.step()
    print(f"update {update}: {rollout['next', 'terminated'].sum()} falls in {len(rollout)} steps")

judge = gymnasium.make_vec("rl_envs/CartPole-v0", 50)
print(rl_envs.evaluate(judge, lambda observations: network(torch.from_numpy(observations)).argmax(-1).numpy(), 50))
