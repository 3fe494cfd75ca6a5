"""Any order of calls gives what a plain replay of the resets and steps gives."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from conftest import AVAILABLE
from hypothesis import assume, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from variants import options_of

from rl_envs.testing.tools import assert_same, random_actions


@pytest.mark.parametrize("entry", AVAILABLE, ids=lambda entry: entry.name)
def test_any_order_of_calls(entry):
    class Machine(RuleBasedStateMachine):
        @initialize(options=options_of(entry.name, gymnasium.make(entry.id).unwrapped.world))
        def make(self, options):
            try:
                self.env = gymnasium.make(entry.id, render_mode="rgb_array", width=48, **options).unwrapped
            except ValueError:  # Options that are valid alone but not together.
                assume(False)
            self.options, self.history, self.saved = options, [], None
            self.reset(0)

        def call(self, name, *args, **keywords):
            result = getattr(self.env, name)(*args, **keywords)
            assert result[0] in self.env.observation_space
            self.history.append((name, args, keywords, result))
            return result

        @rule(seed=st.none() | st.integers(0, 2**70))
        def reset(self, seed):
            self.call("reset", seed=seed)

        @rule(seed=st.integers(0, 99), count=st.integers(1, 40))
        def step(self, seed, count):
            for action in random_actions(self.env, count, seed):
                if self.env.state.ended:
                    with pytest.raises(gymnasium.error.ResetNeeded):
                        self.env.step(action)
                    return
                self.call("step", action)

        @rule(action=st.sampled_from([np.nan, "left", [0] * 7]))
        def bad_action(self, action):
            with pytest.raises((ValueError, gymnasium.error.ResetNeeded)):
                self.env.step(action)

        @rule()
        def save(self):
            self.saved = self.env.get_state(), list(self.history)

        @precondition(lambda self: self.saved)
        @rule()
        def restore(self):
            self.env.set_state(self.saved[0])
            self.history = list(self.saved[1])

        @rule(clone=st.sampled_from([copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]))
        def replace_by_a_copy(self, clone):
            self.env = clone(self.env)

        @rule()
        def render(self):
            assert self.env.render().shape[1] == 48

        @rule()
        def close(self):
            self.env.close()

        def teardown(self):
            if hasattr(self, "history"):
                replay = gymnasium.make(entry.id, **self.options).unwrapped
                for name, args, keywords, result in self.history:
                    assert_same(getattr(replay, name)(*args, **keywords), result, name)

    run_state_machine_as_test(Machine, settings=settings(max_examples=12, stateful_step_count=15))
