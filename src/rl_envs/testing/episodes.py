"""Checks of a single env."""

import copy
import gc
import pickle
import warnings
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import env_checker

from rl_envs.testing.tools import arrays_in, assert_same, raises, random_actions, rollout


def is_drawn(env: Any) -> bool:
    return bool(env.unwrapped.world.has_view)


def check_gymnasium_has_no_complaint(id: str, **options: Any) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # Its render check would open a window; `pictures` covers the other modes.
        env_checker.check_env(gymnasium.make(id, **options).unwrapped, skip_render_check=True)


def check_unknown_options_are_named(id: str, **options: Any) -> None:
    for make in (gymnasium.make, gymnasium.make_vec):
        with raises(TypeError, "unexpected keyword argument 'no_such_option'", "width"):
            make(id, no_such_option=1, **options)


def check_a_used_env_equals_a_fresh_one(id: str, **options: Any) -> None:
    used, fresh = gymnasium.make(id, **options), gymnasium.make(id, **options)
    actions = random_actions(used, 150)
    expected = [fresh.reset(seed=5), *rollout(fresh, actions)]
    for stop_at_an_end in (False, True):
        used.reset(seed=1)
        for action in random_actions(used, 600 if stop_at_an_end else 3, seed=2):
            if any(used.step(action)[2:4]):
                break
        assert_same([used.reset(seed=5), *rollout(used, actions)], expected, "the same seed")


def check_snapshots_and_copies_continue_exactly(id: str, **options: Any) -> None:
    env: Any = gymnasium.make(id, **options).unwrapped
    env = gymnasium.make(id, render_mode="rgb_array", width=64, **options).unwrapped if is_drawn(env) else env
    env.reset(seed=3)
    rollout(env, random_actions(env, 7))
    if env.render_mode:
        env.render()
    snapshot, actions = env.get_state(), random_actions(env, 100, seed=1)
    other: Any = gymnasium.make(id, **options).unwrapped
    other.set_state(pickle.loads(pickle.dumps(snapshot)))
    twins = {"deepcopy": copy.deepcopy(env), "pickle": pickle.loads(pickle.dumps(env)), "another env": other}
    expected = [*rollout(env, actions), env.reset()]
    env.set_state(snapshot)
    for name, twin in (twins | {"set_state": env}).items():
        assert_same([*rollout(twin, actions), twin.reset()], expected, name)


def check_stepping_needs_an_episode(id: str, **options: Any) -> None:
    env: Any = gymnasium.make(id, **options).unwrapped
    actions = random_actions(env, 2000)
    with raises(ResetNeeded):
        env.step(actions[0])
    env.reset(seed=0)
    if any(any(env.step(action)[2:4]) for action in actions):
        for ended in (env, copy.deepcopy(env)):
            with raises(ResetNeeded):
                ended.step(actions[0])


def check_actions_in_any_form(id: str, **options: Any) -> None:
    env: Any = gymnasium.make(id, **options).unwrapped
    env.reset(seed=0)
    snapshot, shape = env.get_state(), env.action_space.shape
    if shape:
        ones = np.ones(shape)
        forms = [ones, ones.tolist(), tuple(ones), 7 * ones, np.ones(2 * shape[0])[::2]]
        forms += [ones.astype(dtype) for dtype in ("f2", "f4", ">f8", "i1", "u8", bool, object)]
    else:
        last = int(env.action_space.n) - 1
        forms = [last, float(last), np.uint8(last), np.int32(last), np.array(last), np.array(last, ">i2")]
    results = []
    for action in forms:
        env.set_state(snapshot)
        results.append(env.step(action))
        assert_same(results[-1], results[0], f"the action {action!r}")


def check_bad_actions_change_nothing(id: str, **options: Any) -> None:
    env: Any = gymnasium.make(id, **options).unwrapped
    env.reset(seed=0)
    snapshot, shape = env.get_state(), env.action_space.shape
    bad: list[tuple[Any, str]] = [(np.full(shape, value), str(value)) for value in (np.nan, np.inf, -np.inf)]
    bad += [(np.zeros((2, 9)), "shape"), (None, "None"), ("up", "up"), (np.full(shape, 1j), "j")]
    if not shape:
        bad += [(value, str(value)) for value in (-1, int(env.action_space.n), 0.5, 2**63, 2**70)]
    for action, named in bad:
        with raises(ValueError, named):
            env.step(action)
        assert env.get_state() == snapshot, f"the refused action {action!r} changed the state"


def check_a_bad_reset_changes_nothing(id: str, **options: Any) -> None:
    env: Any = gymnasium.make(id, **options).unwrapped
    env.reset(seed=0)
    snapshot = env.get_state()
    for start in (
        "here",
        -(10**12),
        10**12,
        np.nan,
        (10**12, 10**12),
        [np.nan] * 4,
        {"position": (np.inf, 0, 0)},
    ):
        with raises(ValueError, "start"):
            env.reset(seed=1, options={"start": start})
        assert env.get_state() == snapshot, f"the refused start {start!r} changed the state"


def check_results_belong_to_the_caller(id: str, **options: Any) -> None:
    for make in (gymnasium.make, lambda id, **o: gymnasium.make_vec(id, 3, autoreset_mode="SameStep", **o)):
        kept, spoiled = make(id, max_episode_steps=9, **options), make(id, max_episode_steps=9, **options)
        results: list[Any] = []
        copies = []
        for step, action in enumerate(random_actions(kept, 30)):
            restart = step == 0 or (isinstance(kept, gymnasium.Env) and any(results[-1][2:4]))
            result, other = (env.reset(seed=step) if restart else env.step(action) for env in (kept, spoiled))
            assert_same(other, result, "after the caller changed earlier results")
            results.append(result)
            copies.append(copy.deepcopy(result))
            for array in arrays_in(other):
                array[...] = 1
        assert_same(results, copies, "results after later steps")


def check_envs_are_independent(id: str, **options: Any) -> None:
    env, other, alone = (gymnasium.make(id, **options) for _ in range(3))
    actions = random_actions(env, 20)
    expected = [alone.reset(seed=0), *rollout(alone, actions)]
    other.unwrapped.metadata["render_modes"].clear()
    assert env.metadata["render_modes"], "two envs share their metadata"
    results = [env.reset(seed=0), *rollout(env, actions[:10])]
    other.reset(seed=1)
    other.close()
    other.close()
    del other, alone
    gc.collect()
    env.close()  # And it can be used again.
    assert_same([*results, *rollout(env, actions[10:])], expected, "after other envs closed")


def check_the_model_is_what_step_samples(id: str, **options: Any) -> None:
    env: Any = gymnasium.make(id, **options).unwrapped
    if not hasattr(env, "P"):
        with raises(AttributeError, "has no P: "):
            _ = env.P
        return
    assert all(abs(sum(o[0] for o in outcomes) - 1) < 1e-6 for row in env.P.values() for outcomes in row.values())
    state, _ = env.reset(seed=0)
    for action in random_actions(env, 500):
        after, reward, terminated, truncated, _ = env.step(action)
        assert (after, reward, terminated) in [outcome[1:] for outcome in env.P[state][action] if outcome[0]]
        state = env.reset()[0] if terminated or truncated else after
