"""What happens to one env: it begins a step, finishes it, restarts, and draws its options. A driver only loops."""

from __future__ import annotations

from typing import Any, NamedTuple

from rl_envs.compiler.errors import place_of_return
from rl_envs.compiler.intrinsics import result_checker
from rl_envs.compiler.jit import generated, rule, spliced
from rl_envs.compiler.layout import Array, Bits, Floats
from rl_envs.maths.chance import advanced, fraction, scramble
from rl_envs.spec.rules import Rule, Rules
from rl_envs.spec.state import Episode, blank_of, state_layout


class EpisodeLogic(NamedTuple):
    begin_step: Rule  # (s, w, action)
    restart: Rule  # (s, w, start), once the new episode's options have been drawn.


def episode_logic(rules: Rules) -> EpisodeLogic:
    act, reset = as_procedure(rules.act, "s, w, action"), as_procedure(rules.reset, "s, w, start")
    wipe = _wiper(rules.state)

    @spliced
    def begin_step(s: Episode, w: Any, action: Any) -> None:
        s.steps += 1
        s.reward = 0.0
        act(s, w, action)

    @spliced
    def restart(s: Episode, w: Any, start: Floats) -> None:
        wipe(s)
        s.episodes = next_episode(s)
        s.random = scramble(s.episodes)
        reset(s, w, start)

    return EpisodeLogic(begin_step, restart)


@rule
def next_episode(s: Episode) -> Bits:
    return advanced(s.episodes, 1)


@rule
def finish_step(s: Episode, step_limit: int) -> tuple[float, bool, bool]:
    """The reward, terminated and truncated. An env whose episode had already ended reports nothing."""
    live = not s.ended
    reward, terminated, truncated = s.reward, live & s.terminated, live & (s.truncated | (s.steps >= step_limit))
    s.total_reward += reward
    s.ended = terminated | truncated
    return reward if live else 0.0, terminated, truncated


@rule
def lot_of(episode: Bits) -> Bits:
    """The stream for an episode's options. It is apart from the rules' stream, so their draws stay the same."""
    return scramble(scramble(episode))


@rule
def drawn(lot: Bits, draw: int, low: float, high: float) -> float:
    return low + (high - low) * fraction(advanced(lot, draw + 1))


def as_procedure(function: Rule, arguments: str) -> Rule:
    """Refuses to compile if the rule returns something, which would be ignored."""
    check = result_checker(place_of_return(function), "nothing")
    return spliced(generated(arguments, [f"check(function({arguments}))"], check=check, function=function))


def _wiper(state: type) -> Rule:
    """A rule that gives the fields their defaults."""
    statements: list[str] = []
    defaults: list[Any] = []
    for name, value in vars(blank_of(state)).items():
        is_many = isinstance(state_layout(state).kinds[name], Array)
        statements += [f"for entity in s.{name}:"] * is_many
        for field, default in vars(value).items() if is_many else [(name, value)]:
            statements.append(f"{'    entity' if is_many else 's'}.{field} = default_{len(defaults)}")
            defaults.append(default)
    return generated("s", statements, **{f"default_{k}": default for k, default in enumerate(defaults)})
