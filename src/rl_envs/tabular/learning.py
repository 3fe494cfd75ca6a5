"""Temporal-difference learning. Each method takes the keywords of `Training`: alpha, gamma, epsilon, seed, ..."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np

from rl_envs.tabular.training import Learned, Training

Env = gymnasium.Env[Any, Any]


def td0(env: Env, policy: Any, episodes: int = 500, **settings: Any) -> Learned:
    """V(s) ← V(s) + α [r + γ V(s′) − V(s)], following `policy` as it is, with no exploration."""
    run = Training(env, episodes, **settings)
    values, chances = run.table(1), run.chances_of(policy)
    for state in run.starts():
        while run.running:
            reward, next_state, gamma = run.step(run.random.choices(range(run.actions), chances[state])[0])
            run.nudge(values, state, 0, reward + gamma * values[next_state][0])
            state = next_state
    return run.result(values, followed=chances)


def q_learning(env: Env, episodes: int = 500, **settings: Any) -> Learned:
    """Q(s, a) ← Q(s, a) + α [r + γ max Q(s′, ·) − Q(s, a)]"""
    run = Training(env, episodes, **settings)
    q = run.table(run.actions)
    for state in run.starts():
        while run.running:
            action = run.epsilon_greedy(q[state])
            reward, next_state, gamma = run.step(action)
            run.nudge(q, state, action, reward + gamma * max(q[next_state]))
            state = next_state
    return run.result(q)


def sarsa(env: Env, episodes: int = 500, **settings: Any) -> Learned:
    """Q(s, a) ← Q(s, a) + α [r + γ Q(s′, a′) − Q(s, a)], where a′ is the action taken next."""
    run = Training(env, episodes, **settings)
    q = run.table(run.actions)
    for state in run.starts():
        action = run.epsilon_greedy(q[state])
        while run.running:
            reward, next_state, gamma = run.step(action)
            next_action = run.epsilon_greedy(q[next_state])
            run.nudge(q, state, action, reward + gamma * q[next_state][next_action])
            state, action = next_state, next_action
    return run.result(q)


def double_q_learning(env: Env, episodes: int = 500, **settings: Any) -> Learned:
    """A(s, a) ← A(s, a) + α [r + γ B(s′, argmax A(s′, ·)) − A(s, a)], with a coin to say which table is A."""
    run = Training(env, episodes, **settings)
    a, b = run.table(run.actions), run.table(run.actions)
    for state in run.starts():
        while run.running:
            action = run.epsilon_greedy([x + y for x, y in zip(a[state], b[state], strict=True)])
            reward, next_state, gamma = run.step(action)
            if run.random.random() < 0.5:
                a, b = b, a
            run.nudge(a, state, action, reward + gamma * b[next_state][run.greedy(a[next_state])])
            state = next_state
    return run.result(np.mean([a, b], axis=0))
