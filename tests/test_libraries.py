"""Stable-Baselines3, TorchRL and Tianshou, with the real libraries. `make test-all` runs these."""

import re
import warnings
from pathlib import Path

import gymnasium
import imageio.v3 as imageio
import numpy as np
import pytest
from conftest import AVAILABLE, NO_DISPLAY, needs_pybullet, run

from rl_envs.testing.tools import assert_same

pytestmark = pytest.mark.libraries
every_id = pytest.mark.parametrize("id", [entry.id for entry in AVAILABLE])
EXAMPLES = Path(__file__).parent.parent / "examples"


@every_id
def test_stable_baselines_checker(id):
    from stable_baselines3.common.env_checker import check_env

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*unconventional shape")  # The roads have a row for each car.
        env = gymnasium.make(id)
        check_env(env.unwrapped if "Parking" in id else env)  # It does not look for compute_reward under wrappers.


@every_id
@pytest.mark.parametrize("mode", [None, "SameStep", "Disabled"])
def test_torchrl_checker(id, mode):
    from torchrl.envs import GymEnv, GymWrapper
    from torchrl.envs.utils import check_env_specs

    batch = mode and gymnasium.make_vec(id, 3, autoreset_mode=mode)
    env = GymWrapper(batch, categorical_action_encoding=True) if batch else GymEnv(id)
    check_env_specs(env, break_when_any_done=False)


@every_id
def test_the_adapter_equals_dummy_vec_env(id):
    from stable_baselines3.common.env_util import make_vec_env as make_dummy

    from rl_envs.sb3 import make_vec_env

    ours = make_vec_env(id, 5, seed=3, max_episode_steps=25)
    theirs = make_dummy(lambda: gymnasium.make(id, max_episode_steps=25), 5, seed=3)
    ours.action_space.seed(0)
    for step in range(120):
        if step % 70 == 0:
            assert_same(ours.reset(), theirs.reset(), "reset")
        actions = np.array([ours.action_space.sample() for _ in range(5)])
        results = ours.step(actions), theirs.step(actions)
        for info in (*results[0][3], *results[1][3]):
            info.get("episode", {}).pop("t", None)
        assert_same(*results, f"step {step}")
        assert_same(ours.reset_infos, theirs.reset_infos, "reset_infos")


@pytest.mark.parametrize(
    ("id", "observation", "policy"),
    [
        ("CartPole-v0", "pixels", "CnnPolicy"),
        ("DroneOrbitFast-v0", "pixels", "CnnPolicy"),
        ("DroneOrbitFast-v0", ["pixels", "depth", "proprioception"], "MultiInputPolicy"),
    ],
)
@pytest.mark.parametrize("count", [None, 4])
@pytest.mark.slow
def test_stable_baselines_trains_on_pictures(id, observation, policy, count):
    from stable_baselines3 import PPO
    from torch.nn import Conv2d

    from rl_envs.sb3 import make_vec_env

    options = {"observation": observation, "max_episode_steps": 10}
    env = make_vec_env(id, count, **options) if count else gymnasium.make(f"rl_envs/{id}", **options)
    model = PPO(policy, env, n_steps=32, batch_size=32, n_epochs=1, seed=0)
    first = next(layer for layer in model.policy.modules() if isinstance(layer, Conv2d))
    before = first.weight.detach().clone()
    model.learn(32)
    assert first.in_channels == 3 and first.weight.isfinite().all() and (first.weight != before).any()


def test_hindsight_replay_runs_through_the_adapter():
    from stable_baselines3 import SAC, HerReplayBuffer

    from rl_envs.sb3 import make_vec_env

    env = make_vec_env("Parking-v0", 4, seed=0, max_episode_steps=20)
    model = SAC("MultiInputPolicy", env, replay_buffer_class=HerReplayBuffer, buffer_size=1000, learning_starts=100)
    replayed = model.learn(120).replay_buffer.sample(500)
    assert replayed.rewards.max() == 1  # Only a goal put in afterwards is reached this early.


def test_each_env_takes_its_own_reset_options():
    from rl_envs.sb3 import make_vec_env

    env = make_vec_env("Cliff-v0", 3)
    env.set_options([{"start": (0, 1)}, {}, {"start": 5}])
    assert env.reset().tolist() == [1, 36, 5] and env.reset().tolist() == [36] * 3


def test_the_adapter_takes_stable_baselines_keywords(tmp_path):
    from stable_baselines3.common.monitor import load_results

    from rl_envs.sb3 import make_vec_env

    options = {"seed": 1, "env_kwargs": {"shape": (2, 3), "max_episode_steps": 2}}
    env, twin = make_vec_env("Cliff-v0", 3, monitor_dir=tmp_path / "new", **options), make_vec_env("Cliff", **options)
    assert [env.action_space.sample() for _ in range(20)] == [twin.action_space.sample() for _ in range(20)]
    assert [table[3][0] for table in env.get_attr("P")] == [[(1.0, 0, -1.0, False)]] * 3
    env.reset()
    for _ in range(4):
        env.step(np.array([0, 1, 0]))
    env.close()
    assert sorted(load_results(str(tmp_path / "new")).r) == [-200] * 2 + [-2] * 4
    with pytest.raises(TypeError, match="wrapper_class is for single envs"):
        make_vec_env("Cliff-v0", wrapper_class=gymnasium.Wrapper)


def test_the_adapter_takes_a_wrapped_batch():
    from rl_envs.sb3 import BatchVecEnv, make_vec_env

    for adapt in (BatchVecEnv, make_vec_env):
        batch = gymnasium.make_vec("rl_envs/Cliff-v0", 2, autoreset_mode="SameStep", max_episode_steps=1, width=96)
        wrappers = gymnasium.wrappers.vector
        env = adapt(wrappers.RecordEpisodeStatistics(wrappers.TransformReward(batch, lambda rewards: 10 * rewards)))
        env.reset()
        _, rewards, _, infos = env.step(np.array([0, 1]))
        assert rewards.tolist() == [info["episode"]["r"] for info in infos] == [-10, -1000]
        assert env.get_images()[1].shape[1] == 96 and len(env.get_attr("P")[0]) == 48


@pytest.mark.slow
def test_normalising_evaluating_and_recording(tmp_path):
    from stable_baselines3 import PPO
    from stable_baselines3.common.callbacks import EvalCallback
    from stable_baselines3.common.vec_env import VecNormalize, VecVideoRecorder

    from rl_envs.sb3 import make_vec_env

    filmed = make_vec_env("RatMaze-v0", 4, seed=0, size=(3, 3), width=96, height=96)
    env = VecVideoRecorder(VecNormalize(filmed), str(tmp_path), lambda step: step == 0, video_length=20)
    judge = EvalCallback(VecNormalize(make_vec_env("RatMaze-v0", 2, size=(3, 3))), eval_freq=64, log_path=str(tmp_path))
    model = PPO("MlpPolicy", env.venv, n_steps=64, seed=0).learn(3000, judge)
    assert len(model.ep_success_buffer) > 10 and np.load(tmp_path / "evaluations.npz")["successes"].size
    env.reset()
    for _ in range(22):
        env.step(np.zeros(4, int))
    env.close()
    assert next(imageio.imiter(next(tmp_path.glob("*.mp4")))).shape == (192, 192, 3)


def mean_return(printed):
    return float(re.findall(r"return (\S+) ±", printed)[-1])


@pytest.mark.slow
def test_a_recipe_learns_saves_and_replays(tmp_path, display):
    script = EXAMPLES / "train_sb3.py"
    assert mean_return(run(script, "CartPole-v0", "--steps", 40_000, env=NO_DISPLAY, cwd=tmp_path).stdout) > 400
    saved = {path.name for path in tmp_path.glob("out/*/*")}
    assert saved == {"policy.zip", "normalisation.pkl", "curve.json", "curve.png", "policy.gif"}
    assert float(run(script, "CartPole-v0", "--replay", env=display, cwd=tmp_path).stdout.split()[-1]) > 400


@pytest.mark.parametrize("words", ["RatMaze", "Cliff --algo a2c", "QuadrotorFast --algo sac", "DroneOrbitFast"])
@pytest.mark.slow
def test_other_recipes_run(words, tmp_path):
    assert (
        "the expert gets"
        in run(EXAMPLES / "train_sb3.py", *words.split(), "--steps", 6000, "--no-gif", cwd=tmp_path).stdout
    )


def figures_printed(example, folder):
    """The first number on each line, by what stands before the colon."""
    printed = run(EXAMPLES / f"{example}.py", "--small", cwd=folder).stdout
    return {name: float(number) for name, number in re.findall(r"(.+): \D*?(-?[\d.]+)", printed)}


@pytest.mark.slow
def test_cloning_fails_where_dagger_flies_and_the_dataset_makes_its_env(tmp_path, monkeypatch):
    import minari

    returns = figures_printed("imitation", tmp_path)
    assert returns["cloning"] < 800 < returns["DAgger"] and returns["DAgger, then PPO"] > 930
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "out/minari"))
    dataset = minari.load_dataset("quadrotor/expert-v0")
    env, episode = dataset.recover_environment(), dataset[3]
    env.reset(seed=3)
    assert [env.step(action)[1] for action in episode.actions] == episode.rewards.tolist()


@needs_pybullet
@pytest.mark.slow
def test_the_sim_to_real_example_flies_both_policies(tmp_path):
    survivals = figures_printed("sim_to_real", tmp_path)  # In percent.
    assert len(survivals) == 2 and min(survivals.values()) > 90
    assert imageio.imread(tmp_path / "out/sim_to_real.png").std() > 5


@pytest.mark.slow
def test_the_filming_example_reports_teacher_and_student(tmp_path):
    shares = figures_printed("learn_to_film", tmp_path)
    assert len(shares) == 2 and all(0 < share < 50 for share in shares.values())


@pytest.mark.slow
def test_a_transferred_policy_is_ahead(tmp_path):
    returns = figures_printed("transfer", tmp_path)
    # Over five seeds, the first is from 892 to 949.
    assert returns["transferred"] > 850 and returns["from scratch"] < 500


@pytest.mark.slow
def test_the_rainbow_figure_has_every_variant(tmp_path):
    assert len(figures_printed("rainbow", tmp_path)) == 8 and imageio.imread(tmp_path / "out/rainbow.png").std() > 5


@pytest.mark.slow
def test_the_recurrent_example_starts_to_learn(tmp_path):
    assert figures_printed("train_recurrent", tmp_path)["with an LSTM"] > 25


@pytest.mark.parametrize("library", ["torchrl", "tianshou", "trpo"])
@pytest.mark.slow
def test_the_other_libraries_train(library, tmp_path):
    # Random actions get about 22.
    assert mean_return(run(EXAMPLES / f"train_{library}.py", "--small", cwd=tmp_path).stdout) > 60


@needs_pybullet
@pytest.mark.slow
def test_the_grasping_example_runs_and_saves_its_policy(tmp_path):
    from rl_envs import deep

    printed = run(EXAMPLES / "learn_to_grasp.py", "--small", env=NO_DISPLAY, cwd=tmp_path).stdout
    assert printed.count("lifts an unseen shape") == 2
    assert deep.load(tmp_path / "out/grasp.npz").options == {"camera": "wrist"}
