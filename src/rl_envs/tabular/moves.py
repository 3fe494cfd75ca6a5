"""What the learning methods are made of: stepping, choosing an action, and moving an entry toward a target."""

import math

from rl_envs.compiler.jit import rule
from rl_envs.compiler.layout import FloatRows, Floats
from rl_envs.tabular.run import Run, Step, act, begin_episode, draw, end_episode, note


@rule
def next_episode(run: Run) -> bool:
    """Begins one in `run.state`, or says that the run is over."""
    if run.episode >= 0:
        end_episode(run)
    run.episode += 1
    run.running = run.episode < run.episodes and run.steps < run.max_steps
    if run.running:
        run.state, run.length, run.total = begin_episode(run), 0, 0.0
    return run.running


@rule
def step(run: Run, action: int) -> tuple[float, int, float]:
    """The reward, the next state, and the discount on its value: 0 after termination, but not after truncation."""
    next_state, reward, terminated, truncated = act(run, action)
    gamma = 0.0 if terminated else run.gamma
    if run.ucb:
        run.tries[run.state][action] += 1
    if run.looks_back:
        run.last = Step(run.state, action, reward, next_state, gamma)
    run.state, run.steps, run.length, run.total = next_state, run.steps + 1, run.length + 1, run.total + reward
    run.running = not (terminated or truncated) and run.steps < run.max_steps
    return reward, next_state, gamma


@rule
def pick(run: Run, count: int) -> int:
    """A random whole number from 0 to `count` − 1."""
    return int(draw(run) * count)


@rule
def _list_best(run: Run, row: Floats) -> int:
    """Puts the actions that have the row's largest number in `run.ties`, and counts them."""
    best, count = max(row), 0
    for action in range(len(row)):
        if row[action] == best:
            run.ties[count] = action
            count += 1
    return count


@rule
def _any_best(run: Run, count: int) -> int:
    return run.ties[pick(run, count) if count > 1 else 0]


@rule
def greedy(run: Run, row: Floats) -> int:
    """Ties are broken at random."""
    return _any_best(run, _list_best(run, row))


@rule
def _list_preferred(run: Run, state: int) -> int:
    """The best by Q(s, a) or, with `ucb`, by Q(s, a) + c √(ln t / N(s, a)) at the t-th visit to the state."""
    if not run.ucb:
        return _list_best(run, run.q[state])
    tries = run.tries[state]
    ln_t = math.log(1 + sum(tries))
    for action in range(run.actions):
        bonus = run.ucb * math.sqrt(ln_t / tries[action]) if tries[action] else math.inf
        run.scores[action] = run.q[state][action] + bonus
    return _list_best(run, run.scores)


@rule
def explore(run: Run, state: int) -> int:
    """ε-greedy, in Q or in its upper confidence bounds."""
    if draw(run) < run.epsilon:
        return pick(run, run.actions)
    return _any_best(run, _list_preferred(run, state))


@rule
def expected_q(run: Run, state: int) -> float:
    """Σ π(a | s) Q(s, a), where π is how `explore` chooses."""
    row, expected = run.q[state], 0.0
    for action in range(run.actions):
        expected += run.epsilon / run.actions * row[action]
    count = _list_preferred(run, state)
    for k in range(count):
        expected += (1 - run.epsilon) / count * row[run.ties[k]]
    return expected


@rule
def follow(run: Run, state: int) -> int:
    """An action of the policy that is being evaluated."""
    action, number = 0, draw(run)
    while run.running_totals[state][action] <= number:
        action += 1
    return action


@rule
def column_of(run: Run, action: int) -> int:
    return 0 if run.predicts else action


@rule
def nudge(run: Run, table: FloatRows, state: int, column: int, target: float) -> None:
    """Moves an entry the fraction α of the way to `target`."""
    alpha, before = run.alpha, table[state][column]
    if run.averages:
        run.nudges[state][column] += 1
        alpha = 1 / run.nudges[state][column]
    table[state][column] = after = before + alpha * (target - before)
    if run.looks_back:
        note(run, target, before, after)


@rule
def remember(run: Run, k: int) -> None:
    """Keeps the last step in place k."""
    run.old_states[k], run.old_actions[k], run.old_rewards[k], run.old_next_states[k], run.old_gammas[k] = run.last


@rule
def recall(run: Run, k: int) -> Step:
    """The step that was kept in place k."""
    run.last = Step(
        run.old_states[k], run.old_actions[k], run.old_rewards[k], run.old_next_states[k], run.old_gammas[k]
    )
    return run.last


@rule
def back_up(run: Run, state: int, column: int, target: float) -> None:
    """Learns from the last step's `target`. With n above 1, the entry of n steps ago learns from it instead.

    That entry's target is r + γ r′ + … + γⁿ⁻¹ `target`. At the end of an episode, so do all the entries since.
    """
    if run.n == 1:
        nudge(run, run.q, state, column, target)
        return
    now, oldest = run.length - 1, run.length - run.n
    remember(run, now % run.n)
    for then in range(max(0, oldest), oldest + 1 if run.running else run.length):
        gain = target
        for t in range(now - 1, then - 1, -1):
            gain = run.old_rewards[t % run.n] + run.gamma * gain
        old_state, old_action, _, _, _ = recall(run, then % run.n)
        nudge(run, run.q, old_state, column_of(run, old_action), gain)
