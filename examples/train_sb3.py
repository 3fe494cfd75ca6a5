"""Train a policy with Stable-Baselines3, then score it, plot its learning curve and film it.

    python examples/train_sb3.py CartPole-v0
    python examples/train_sb3.py Quadrotor-v0 --algo sac
    python examples/train_sb3.py CartPole-v0 --replay     # Watch the saved policy.

A drone trains on its Fast twin, and is scored on the id that you name.
"""

import argparse
import json
import pickle
import time
from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import torch
from rich.progress import Progress
from sb3_recipes import RECIPES, recipe_for
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize

import rl_envs
from rl_envs.catalog import full_id
from rl_envs.recording import play_episode, save_gif
from rl_envs.sb3 import make_vec_env

ALGORITHMS = {"dqn": DQN, "ppo": PPO, "a2c": A2C, "sac": SAC}
CHECKS = 20  # Points on the learning curve.


def policy_of(model, normaliser):
    def policy(observation):
        scaled = normaliser.normalize_obs(observation) if normaliser else observation
        return model.predict(scaled, deterministic=True)[0]

    return policy


class Checkpoints(BaseCallback):
    """Scores the policy on the default world from time to time, and saves the best so far."""

    def __init__(self, world, steps, folder, progress):
        super().__init__()
        self.judge = gymnasium.make_vec(world, 64)
        self.steps, self.folder, self.progress = steps, folder, progress
        self.bar = progress.add_task("training", total=steps)
        self.curve, self.began = [], time.perf_counter()

    def _on_step(self):
        self.progress.update(self.bar, completed=self.num_timesteps)
        if self.num_timesteps >= (len(self.curve) + 1) * self.steps / CHECKS:
            self.check()
        return True

    def _on_training_end(self):
        self.check()

    def check(self):
        # Other seeds than the final score's, so that picking the best does not flatter it.
        normaliser = self.model.get_vec_normalize_env()
        score = rl_envs.evaluate(self.judge, policy_of(self.model, normaliser), 64, seed=1_000_000).mean
        if all(score >= point["return"] for point in self.curve):
            self.model.save(self.folder / "policy.zip")
            (self.folder / "normalisation.pkl").write_bytes(pickle.dumps(normaliser))
        self.curve.append({"steps": self.num_timesteps, "seconds": time.perf_counter() - self.began, "return": score})
        self.progress.update(self.bar, description=f"return {score:8.2f}")


def train(recipe, algorithm, steps, seed, folder):
    env = make_vec_env(recipe.world, recipe.envs, seed=seed, **recipe.options)
    if recipe.normalise:
        is_box = isinstance(env.observation_space, gymnasium.spaces.Box)
        env = VecNormalize(env, norm_obs=is_box, gamma=recipe.settings["gamma"])
    model = ALGORITHMS[algorithm]("MlpPolicy", env, seed=seed, device="cpu", **recipe.settings)
    with Progress() as progress:
        checkpoints = Checkpoints(recipe.world, steps, folder, progress)
        model.learn(steps, checkpoints)
    return checkpoints.curve


def load(algorithm, folder):
    """Both files are pickles, so load only your own."""
    normaliser = pickle.loads((folder / "normalisation.pkl").read_bytes())
    return policy_of(ALGORITHMS[algorithm].load(folder / "policy.zip", device="cpu"), normaliser)


def plot(curve, expert, title, path):
    figure, axes = plt.subplots(layout="constrained")
    axes.plot([point["steps"] for point in curve], [point["return"] for point in curve], "o-", label="policy")
    axes.axhline(expert, color="grey", linestyle="--", label="expert")
    axes.set(xlabel="steps", ylabel="mean return", title=title)
    axes.legend()
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("id", help=", ".join(RECIPES))
    parser.add_argument("--algo", choices=ALGORITHMS, help="default: DQN on the grids, PPO elsewhere")
    parser.add_argument("--steps", type=int, help="default: the recipe's")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("out"))
    parser.add_argument("--replay", action="store_true", help="show the saved policy in a window")
    parser.add_argument("--no-gif", action="store_true")
    args = parser.parse_args()
    world = full_id(args.id)
    try:
        algorithm, recipe = recipe_for(world, args.algo)
    except ValueError as error:
        parser.error(str(error))
    folder = args.out / f"{world.partition('/')[2]}-{algorithm}-{args.seed}"
    torch.set_num_threads(1)  # These networks are too small to gain from more.

    if args.replay:
        if not (folder / "policy.zip").exists():
            parser.error(f"there is no policy in {folder}; train one first")
        with gymnasium.make(world, render_mode="human") as env:
            print(f"return {play_episode(env, load(algorithm, folder), args.seed):.2f}")
        return

    folder.mkdir(parents=True, exist_ok=True)
    curve = train(recipe, algorithm, args.steps or recipe.steps, args.seed, folder)
    policy = load(algorithm, folder)
    result = rl_envs.evaluate(gymnasium.make_vec(world, 100), policy, episodes=100)
    print(f"{curve[-1]['steps']:,} steps in {curve[-1]['seconds']:.0f} s; on {world}: {result}")
    (folder / "curve.json").write_text(json.dumps(curve))
    plot(curve, result.expert_mean, f"{algorithm.upper()} on {world}", folder / "curve.png")
    if not args.no_gif:
        save_gif(gymnasium.make(world, render_mode="rgb_array"), policy, folder / "policy.gif")
    print(f"saved in {folder}")


if __name__ == "__main__":
    main()
