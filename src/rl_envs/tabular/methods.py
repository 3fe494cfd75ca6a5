"""The learning methods, as Sutton and Barto give them. Each runs as plain Python, or compiled for many runs."""

from rl_envs.tabular.moves import (
    back_up,
    column_of,
    expected_q,
    explore,
    follow,
    greedy,
    next_episode,
    nudge,
    pick,
    recall,
    remember,
    step,
)
from rl_envs.tabular.run import Run


def td(run: Run) -> None:
    values = run.q
    while next_episode(run):
        while run.running:
            state = run.state
            reward, next_state, gamma = step(run, follow(run, state))
            back_up(run, state, 0, reward + gamma * values[next_state][0])


def q_learning(run: Run) -> None:
    q = run.q
    while next_episode(run):
        while run.running:
            state, action = run.state, explore(run, run.state)
            reward, next_state, gamma = step(run, action)
            back_up(run, state, action, reward + gamma * max(q[next_state]))


def sarsa(run: Run) -> None:
    q = run.q
    while next_episode(run):
        state, action = run.state, explore(run, run.state)
        while run.running:
            reward, next_state, gamma = step(run, action)
            next_action = explore(run, next_state)
            back_up(run, state, action, reward + gamma * q[next_state][next_action])
            state, action = next_state, next_action


def expected_sarsa(run: Run) -> None:
    while next_episode(run):
        while run.running:
            state, action = run.state, explore(run, run.state)
            reward, next_state, gamma = step(run, action)
            back_up(run, state, action, reward + gamma * expected_q(run, next_state))


def double_q_learning(run: Run) -> None:
    while next_episode(run):
        while run.running:
            state, action = run.state, explore(run, run.state)
            reward, next_state, gamma = step(run, action)
            a, b = (run.first_q, run.second_q) if pick(run, 2) else (run.second_q, run.first_q)
            nudge(run, a, state, action, reward + gamma * b[next_state][greedy(run, a[next_state])])
            run.q[state][action] = (a[state][action] + b[state][action]) / 2


def dyna_q(run: Run) -> None:
    # The model is the last step from each state and action. `places` says where that step is remembered.
    q, places, modelled = run.q, run.marks, 0
    while next_episode(run):
        while run.running:
            state, action = run.state, explore(run, run.state)
            reward, next_state, gamma = step(run, action)
            nudge(run, q, state, action, reward + gamma * max(q[next_state]))

            if places[state][action] < 0:
                places[state][action], modelled = modelled, modelled + 1
            remember(run, places[state][action])

            for _ in range(run.planning_steps):
                state, action, reward, next_state, gamma = recall(run, pick(run, modelled))
                nudge(run, q, state, action, reward + gamma * max(q[next_state]))


def monte_carlo(run: Run) -> None:
    q, first_visits = run.q, run.marks  # When each entry was first visited in its latest episode, in the run's steps.
    while next_episode(run):
        begun = run.steps
        while run.running:
            state = run.state
            if run.exploring_starts and run.length == 0:
                action = pick(run, run.actions)
            else:
                action = follow(run, state) if run.predicts else explore(run, state)
            if first_visits[state][column_of(run, action)] < begun:
                first_visits[state][column_of(run, action)] = run.steps
            step(run, action)
            remember(run, run.length - 1)

        gain = max(q[run.state])  # It counts only if the episode was cut short, as the last gamma is otherwise 0.
        for t in range(run.length - 1, -1, -1):
            state, action, reward, _, gamma = recall(run, t)
            gain = reward + gamma * gain
            if first_visits[state][column_of(run, action)] == begun + t or not run.first_visit:
                nudge(run, q, state, column_of(run, action), gain)
