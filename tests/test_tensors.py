"""Batches of tensors, against the NumPy batch. Each test runs on the processor and, under `make test-gpu`, on a GPU."""

import copy
import math
import subprocess
import threading

import gymnasium
import numpy as np
import pytest
import torch
from conftest import needs_pybullet, run_code
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from variants import PICTURED, VARIANTS

import rl_envs
from rl_envs import CATALOG, deep
from rl_envs.authoring import Column, Episode, Floats, Rules, World, option, rule, uniform
from rl_envs.compiler.errors import RuleError
from rl_envs.engine.episode import driver_for
from rl_envs.tensors.driver import driver
from rl_envs.testing.tools import assert_same, random_actions
from rl_envs.worlds.tracker.study import fly_the_starts

MODES = ("NextStep", "SameStep", "Disabled")
COMPILED = [entry.name for entry in CATALOG if not entry.needs_pybullet]
CASES = [(name, options) for name in COMPILED for options in ({}, *VARIANTS.get(name, ()))]
CASES += [(name, PICTURED[name][0]) for name in ("Blackjack-v0", "Merge-v0")]


@pytest.fixture(params=[pytest.param("cpu", marks=pytest.mark.libraries), pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


def as_numpy(value):
    if isinstance(value, dict):
        return {key: as_numpy(item) for key, item in value.items()}
    return tuple(map(as_numpy, value)) if isinstance(value, tuple) else value.numpy(force=True)


class Pair:
    """Makes each call on both kinds of batch, and compares the results bit for bit."""

    def __init__(self, id, count, device, **options):
        self.arrays = gymnasium.make_vec(id, count, **options)
        self.tensors = gymnasium.make_vec(id, count, device=device, **options)

    def reset(self, **keywords):
        assert_same(as_numpy(self.tensors.reset(**keywords)), self.arrays.reset(**keywords), "reset")

    def step(self, actions):
        got = self.tensors.step(torch.tensor(actions, device=self.tensors.device))
        assert all(tensor.device == self.tensors.device for tensor in got[1:4])
        got, wanted = as_numpy(got), self.arrays.step(actions)
        ended = wanted[2] | wanted[3]
        if "final_obs" in got[4]:
            last = gymnasium.vector.utils.iterate(self.arrays.observation_space, got[4].pop("final_obs"))
            for own, theirs in zip(last, wanted[4].pop("final_obs", [None] * len(ended)), strict=True):
                np.testing.assert_equal(own if theirs is not None else None, theirs)
            for key in () if ended.any() else ("_final_obs", "final_info", "_final_info"):
                del got[4][key]
        assert_same(got, wanted, "step")
        if self.arrays.autoreset_mode.value == "Disabled" and ended.any():
            self.reset(options={"reset_mask": ended})
        return ended.sum()

    def play(self, steps):
        return sum(map(self.step, random_actions(self.arrays, steps)))


def assemble(batch, folder):
    """Has NVIDIA's assembler accept the PTX that a GPU would be given."""
    pathfinder = pytest.importorskip("cuda.pathfinder")
    from rl_envs.compiler.ptx import ptx_for

    simulation = batch._simulation
    for function in driver_for(driver, batch.world, simulation.observation.written, layout := simulation._layout):
        (source := folder / "kernel.ptx").write_bytes(
            ptx_for(function, layout, layout.kinds["ports"], type(batch.world))
        )
        assembler = pathfinder.find_nvidia_binary_utility("ptxas")
        subprocess.run([assembler, "-arch=sm_90", "-O0", source, "-o", folder / "kernel.cubin"], check=True)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        pytest.param(name, options, id=f"{name}-{len(options)}", marks=[pytest.mark.slow] * bool(options))
        for name, options in CASES
    ],
)
def test_tensors_equal_arrays_bit_for_bit(name, options, device, tmp_path):
    for mode in MODES:
        pair = Pair(f"rl_envs/{name}", 150, device, autoreset_mode=mode, max_episode_steps=12, **options)
        pair.reset(seed=3)
        assert pair.play(30) >= 300
        assert pair.tensors.get_state() == pair.arrays.get_state()
    assemble(pair.tensors, tmp_path)


@pytest.mark.gpu
@pytest.mark.parametrize("name", COMPILED)
def test_a_gpu_agrees_over_whole_episodes(name):
    pair = Pair(f"rl_envs/{name}", 1000, "cuda")
    pair.reset(seed=0)
    pair.play(600)


def test_seeds_starts_and_masks(device):
    pair = Pair("rl_envs/CartPole-v0", 70, device)
    pair.reset(seed=list(range(2**63, 2**63 + 70)), options={"start": (0.5, 0, 0.1, 0)})
    pair.play(30)
    some = np.arange(70) % 3 == 0
    pair.reset(options={"start": {"each": [(k / 100, 0, 0, 0) if k % 2 else None for k in range(70)]}})
    pair.reset(seed=5, options={"reset_mask": some})
    observations, _ = pair.tensors.reset(options={"reset_mask": torch.tensor(some, device=device)})
    assert_same(as_numpy(observations), pair.arrays.reset(options={"reset_mask": some})[0], "a mask of tensors")
    with pytest.raises(ValueError, match="70 booleans"):
        pair.tensors.reset(options={"reset_mask": torch.zeros(70, device=device)})


def test_options_that_vary_and_change(device):
    ranges = {"gravity": {"uniform": (8, 11)}, "gusts": {"each": np.linspace(0, 1, 130).tolist()}}
    pair = Pair("rl_envs/QuadrotorFast-v0", 130, device, max_episode_steps=7)
    pair.reset(seed=0)
    obstacle = {"obstacles": [{"sphere": 0.5, "position": (1, 0, 3)}]}  # This needs other machine code.
    for options in (ranges, {"gravity": 5.0}, ranges, obstacle, {"autoreset_mode": "SameStep"}):
        pair.play(10)
        pair.arrays.set_options(**options), pair.tensors.set_options(**options)
    pair.play(10)
    assert_same(dict(pair.tensors.drawn_options), dict(pair.arrays.drawn_options), "drawn options")
    assert_same(as_numpy(pair.tensors.observe("proprioception")), pair.arrays.observe("proprioception"), "observe")
    pair.play(2)


def test_snapshots_copies_and_the_state_pass_between_the_two_kinds(device):
    pair = Pair("rl_envs/Highway-v0", 5, device)
    pair.reset(seed=0)
    pair.play(3)
    held, saved = pair.tensors.state, pair.arrays.get_state()
    pair.play(3)
    assert pair.tensors.state.steps.tolist() == pair.arrays.state.steps.tolist() != held.steps.tolist()
    pair.arrays.set_state(saved, seed=9), pair.tensors.set_state(saved, seed=9)
    assert pair.tensors.state.steps.tolist() == held.steps.tolist()
    pair.tensors = copy.deepcopy(pair.tensors)
    assert pair.play(45) >= 5


def test_the_spec_makes_the_same_batch(device):
    spec = gymnasium.make_vec("rl_envs/Cliff-v0", 3, device=torch.device(device)).spec
    again = gymnasium.make_vec(type(spec).from_json(spec.to_json()))
    assert again.reset(seed=0)[0].device.type == device and again.num_envs == 3


def test_results_are_not_written_over(device):
    env = gymnasium.make_vec(
        "rl_envs/QuadrotorFast-v0", 9, device=device, autoreset_mode="SameStep", max_episode_steps=1
    )
    env.reset(seed=0)
    first = env.step(env.action_space.sample())
    kept = copy.deepcopy(as_numpy(first))
    env.step(env.action_space.sample())
    assert_same(as_numpy(first), kept, "an earlier step")


def test_any_tensor_of_the_right_numbers_is_an_action(device):
    env = gymnasium.make_vec("rl_envs/Cliff-v0", 4, device=device)
    moves = torch.tensor([0, 1, 2, 3], device=device)
    for actions in (
        moves,
        moves.int(),
        moves.half(),
        moves.cpu(),
        moves.repeat(2, 1).T.contiguous()[:, 0],
        [0, 1, 2, 3],
    ):
        env.reset(seed=0)
        assert env.step(actions)[0].tolist() == [24, 36, 36, 36]
    with pytest.raises(ValueError, match="shape"):
        env.step(moves[:3])


@pytest.mark.parametrize(("name", "bad"), [("Cliff", 4), ("Cliff", 0.5), ("QuadrotorFast", math.nan)])
def test_a_bad_action_is_named_and_no_env_moves(name, bad, device):
    pair = Pair(f"rl_envs/{name}-v0", 300, device)
    pair.reset(seed=0)
    good = torch.tensor(pair.arrays.action_space.sample(), device=device).to(torch.tensor(bad).dtype)
    (actions := good.clone())[290] = bad
    with pytest.raises(ValueError, match="env 290"):
        pair.tensors.step(actions), pair.tensors.step(good), pair.tensors.wait()
    assert pair.tensors.get_state() == pair.arrays.get_state()
    pair.play(3)


def test_an_env_that_has_ended_must_be_reset(device):
    env = gymnasium.make_vec("rl_envs/Cliff-v0", 2, device=device, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(ResetNeeded):
        env.step([0, 0])
    env.reset(seed=0), env.step([0, 0]), env.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ResetNeeded, match="env 1"):
        env.step([0, 0]), env.wait()
    assert env.state.steps.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "keywords", "reason"),
    [
        pytest.param("Quadrotor", {}, "physics is not compiled", marks=needs_pybullet),
        ("Cliff", {"observation": "pixels"}, "pixels is drawn by the processor"),
        ("Cliff", {"render_mode": "rgb_array"}, "takes no render_mode"),
        ("Cliff", {"num_threads": 2}, "takes no num_threads"),
        ("Cliff", {"device": "mps"}, "device must be"),
        ("Cliff", {"device": "cuda:99"}, "needs a CUDA build|needs an NVIDIA GPU"),
    ],
)
def test_what_a_device_cannot_do_is_refused_with_the_reason(name, keywords, reason, device):
    with pytest.raises(ValueError, match=reason):
        gymnasium.make_vec(f"rl_envs/{name}-v0", 2, **{"device": device} | keywords)


@pytest.mark.libraries
def test_what_is_missing_is_named():
    code = """
        import sys, gymnasium
        sys.modules["torch"] = None
        gymnasium.make_vec("rl_envs:rl_envs/Cliff-v0", 2, device="cuda")
    """
    assert 'pip install ".[cuda]"' in run_code(code, status=1).stderr
    with pytest.raises(ValueError, match="without device="):
        rl_envs.evaluate(gymnasium.make_vec("rl_envs/Cliff-v0", 2, device="cpu"), lambda seen: 0 * seen)


class Sums(Episode):
    x: float
    history: Floats


@rule
def begin(s, w, start):
    s.x = uniform(s, 0.1, 0.9)


@rule
def wander(s, w, action):
    s.history[s.steps + w.reach] = s.x = (s.x + 0.37 * (1 + action)) % 0.9 + 0.05
    s.terminated = s.steps == 3


@rule
def library_maths(s, w):
    x = s.x
    turns = math.sin(x), math.cos(x), math.tan(x), math.asin(x), math.acos(x), math.atan(x), math.atan2(x, 0.3)
    others = math.exp(x), math.log(x), math.tanh(x), math.hypot(x, 2.0), x**1.7, math.erf(x), np.log1p(x), math.sqrt(x)
    return turns, others


class Student(World):
    reach: int = option(0, "how far past its step it writes")

    def rules(self):
        return Rules(Sums, begin, wander, {"maths": library_maths, "steps": rule(lambda s, w: s.steps)})

    def actions(self):
        return "a", "b"

    def array_sizes(self):
        return {"history": 5}

    def columns(self):
        return {"maths": [Column("results", "", -10, 10, size=15)], "steps": spaces.Discrete(5)}


def test_a_students_world_runs_and_its_mistakes_are_placed(device, tmp_path):
    if "Student-v0" not in gymnasium.registry:
        rl_envs.register("Student-v0", Student)
    pair = Pair("Student-v0", 200, device)
    pair.arrays.reset(seed=0), pair.tensors.reset(seed=0)
    for actions in random_actions(pair.arrays, 9):
        got, wanted = pair.tensors.step(actions)[0], pair.arrays.step(actions)[0]
        np.testing.assert_array_max_ulp(as_numpy(got["maths"]), wanted["maths"], 1)
    assert pair.tensors.get_state() == pair.arrays.get_state()
    assemble(pair.tensors, tmp_path)
    pair.tensors.set_options(reach=9)
    with pytest.raises(IndexError, match=r"test_tensors.py.*in wander"):
        pair.tensors.step(actions), pair.tensors.wait()


@rule
def chatter(s, w, action):
    print(s.x)


@pytest.mark.libraries
def test_a_call_that_a_gpu_cannot_make_is_named(tmp_path):
    class Chatty(Student):
        def rules(self):
            return Rules(Sums, begin, chatter, super().rules().observe)

    with pytest.raises(RuleError, match="which a GPU does not have"):
        assemble(rl_envs.engine.vector.VectorEnv(Chatty, 2, device="cpu"), tmp_path)


@pytest.mark.gpu
def test_steps_do_not_wait_and_can_be_captured_in_a_graph():
    pair = Pair("rl_envs/QuadrotorFast-v0", 500, "cuda", max_episode_steps=5, autoreset_mode="SameStep")
    pair.reset(seed=0)
    actions, graph = torch.zeros(500, 4, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):  # Anything that waited for the GPU would be an error here.
        results = pair.tensors.step(actions)
    for drawn in random_actions(pair.arrays, 12):
        actions.copy_(torch.tensor(drawn))
        graph.replay()
        assert_same(as_numpy(results[:4]), pair.arrays.step(drawn)[:4], "a replayed step")
    actions[7] = math.inf
    graph.replay()
    with pytest.raises(ValueError, match="env 7"):
        pair.tensors.wait()


@pytest.mark.gpu
def test_a_new_thread_and_another_stream_can_step():
    pair, ends = Pair("rl_envs/CartPole-v0", 500, "cuda"), []
    pair.reset(seed=0)

    def play():
        with torch.cuda.stream(torch.cuda.Stream()):
            ends.append(pair.play(40))

    (thread := threading.Thread(target=play)).start()
    thread.join()
    assert ends[0] > 100


def test_ppo_learns_the_quadrotor_on_a_device(device, tmp_path):
    deep.ppo("QuadrotorFast", seed=0, device=device).save(tmp_path / "policy.npz")
    trained = deep.load(tmp_path / "policy.npz")
    returns, survived = fly_the_starts(trained.id, trained.policy)
    assert survived.all() and returns.mean() > 930 and trained.settings["device"].startswith(device)
    observations, _ = gymnasium.make_vec(trained.id, 5, device=device).reset(seed=0)
    actions = trained.policy(observations)
    assert actions.device == observations.device
    assert as_numpy(actions) == pytest.approx(trained.policy(as_numpy(observations)), abs=1e-4)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("learner", "name"), [(deep.dqn, "GoalGrid"), (deep.a2c, "GoalGrid")])
def test_learners_take_a_batch_of_tensors(learner, name, mode, device):
    batch = gymnasium.make_vec(f"rl_envs/{name}-v0", 64, device=device, autoreset_mode=mode)
    trained = learner(batch, seed=0, steps=12_000)
    result = rl_envs.evaluate(gymnasium.make(trained.id), trained.policy, 5)
    assert result.mean == result.expert_mean


def test_only_the_network_goes_to_the_device_where_the_world_cannot(device, command):
    pixels = {"observation": "pixels", "resolution": (16, 16)}
    assert deep.ppo("Cliff", options=pixels, steps=512, device=device).curve.steps[-1] >= 512
    assert "PPO took" in command("train", "Gambler", "--device", device, "--with", "steps=20000")
