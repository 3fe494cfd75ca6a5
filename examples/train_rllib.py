"""PPO with RLlib, with our vector env on each env runner.

RLlib pins Gymnasium, so give it a virtual environment of its own: pip install . "ray[rllib]" torch
Every node of a cluster needs the same packages.
"""

import argparse

import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.connectors.env_to_module import FlattenObservations

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--id", default="rl_envs/CartPole-v0")
parser.add_argument("--address", help="of a running cluster, such as auto; without it, Ray starts here")
parser.add_argument("--runners", type=int, default=2)
parser.add_argument("--lanes", type=int, default=32, help="for each runner")
parser.add_argument("--iterations", type=int, default=20)
args = parser.parse_args()

ray.init(address=args.address, **{} if args.address else {"include_dashboard": False})
config = (
    PPOConfig()
    # The prefix makes each runner import rl_envs, which registers the ids there.
    .environment(f"rl_envs:{args.id}")
    .env_runners(
        num_env_runners=args.runners,
        num_envs_per_env_runner=args.lanes,
        gym_env_vectorize_mode="vector_entry_point",
        # RLlib has no default network for a table, such as the highway's row for each car, or for a cell's number.
        env_to_module_connector=lambda *_: FlattenObservations(),
    )
    .training(
        train_batch_size_per_learner=4096,
        minibatch_size=256,
        num_epochs=5,
        lr=1e-3,
        gamma=0.98,
        lambda_=0.9,
        vf_clip_param=1e3,
        vf_loss_coeff=0.01,
    )
    .debugging(seed=0)
)
algorithm = config.build_algo()
for iteration in range(args.iterations):
    result = algorithm.train()["env_runners"]
    print(
        f"iteration {iteration}: mean return {result.get('episode_return_mean', float('nan')):.1f}",
        flush=True,
    )


def report(runner):
    steps = sum(map(len, runner.sample(num_timesteps=1024)))
    return ray.get_runtime_context().get_node_id()[:8], type(runner.env.unwrapped).__module__, steps


for node, module, steps in algorithm.env_runner_group.foreach_env_runner(report, local_env_runner=False):
    print(f"node {node} sampled {steps} steps from {module}")
algorithm.stop()
