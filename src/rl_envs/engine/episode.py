"""What happens to one env: it begins a step, finishes it, restarts, and draws its options. A driver only loops."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rl_envs.compiler.errors import place_of_return
from rl_envs.compiler.instructions import unsigned
from rl_envs.compiler.intrinsics import result_checker
from rl_envs.compiler.jit import generated, rule, spliced
from rl_envs.compiler.layout import BLOCK, Array, Bits, Floats, Layout
from rl_envs.compiler.memory import parameters_at, state_reader
from rl_envs.engine.parameters import deriver
from rl_envs.maths.chance import advanced, fraction, scramble
from rl_envs.spec.observations import Part
from rl_envs.spec.rules import Rule
from rl_envs.spec.state import Episode, blank_of, state_layout
from rl_envs.spec.world import World


class EpisodeLogic(NamedTuple):
    """`b` is the record, and an env is at a `place` in a `block`."""

    state_at: Rule  # (b, block, place) -> s
    substeps: Rule  # (w) -> how many there are in a step
    begin_step: Rule  # (s, w, action)
    draw_again: Rule  # (b, block, place): this episode's options, after their ranges have changed.
    draw_next: Rule  # (b, block, place): the next episode's options.
    restart: Rule  # (s, w, start), once the new episode's options have been drawn.


def episode_logic(world: World) -> EpisodeLogic:
    rules, derive = world.rules(), deriver(world)
    state_at = state_reader(state_layout(rules.state))
    substeps = spliced((lambda w: w.substeps) if "substeps" in world.record_layout().kinds else lambda w: 1)
    act, reset = as_procedure(rules.act, "s, w, action"), as_procedure(rules.reset, "s, w, start")
    wipe = _wiper(rules.state)

    @spliced
    def begin_step(s: Episode, w: Any, action: Any) -> None:
        s.steps += 1
        s.reward = 0.0
        act(s, w, action)

    @rule
    def draw_options(b: Any, block: int, place: int) -> None:
        for k in range(len(b.drawn_rows)):
            lot, low, high = unsigned(b.lots[block * BLOCK + place]), b.drawn_ranges[k, 0], b.drawn_ranges[k, 1]
            b.actual[block, b.drawn_rows[k, 0], place] = drawn(lot, b.drawn_rows[k, 1], low, high)
        derive(parameters_at(b, block, place))

    @spliced
    def draw_again(b: Any, block: int, place: int) -> None:
        derive(parameters_at(b, block, place).nominal)
        if len(b.lots) and not b.lots[block * BLOCK + place]:  # A range has been set in mid-episode.
            b.lots[block * BLOCK + place] = lot_of(state_at(b, block, place).episodes)
        draw_options(b, block, place)

    @spliced
    def draw_next(b: Any, block: int, place: int) -> None:
        b.lots[block * BLOCK + place] = lot_of(next_episode(state_at(b, block, place)))
        draw_options(b, block, place)

    @spliced
    def restart(s: Episode, w: Any, start: Floats) -> None:
        wipe(s)
        s.episodes = next_episode(s)
        s.random = scramble(s.episodes)
        reset(s, w, start)

    return EpisodeLogic(state_at, substeps, begin_step, draw_again, draw_next, restart)


_drivers: dict[Any, Any] = {}


def driver_for[T](build: Callable[[World, list[Part]], T], world: World, parts: list[Part], layout: Layout) -> T:
    """What `build` makes of the world's rules. It is kept, since finding its machine code is then far quicker."""
    key = (build, type(world), world.rules(), layout, len(world.actions()) * world.continuous_actions())
    if key not in _drivers:
        _drivers[key] = build(world, parts)
    return _drivers[key]


@rule
def next_episode(s: Episode) -> Bits:
    return advanced(s.episodes, 1)


@rule
def finish_step(s: Episode, step_limit: int, same_step: bool) -> tuple[float, bool, bool, bool]:
    """The reward, terminated, truncated, and whether a new episode is due. One that had ended reports nothing."""
    live = not s.ended
    reward, terminated, truncated = s.reward, live & s.terminated, live & (s.truncated | (s.steps >= step_limit))
    s.total_reward += reward
    s.ended = terminated | truncated
    return reward if live else 0.0, terminated, truncated, (not live) | (same_step & s.ended)


@spliced
def start_of(ports: Any, env: int, takes_starts: bool) -> Floats:
    """What the user gave to `reset`. An automatic reset gets no numbers."""
    row = unsigned(min(env, len(ports.starts) - 1))
    return ports.starts[row][: ports.start_lengths[row] if takes_starts else 0]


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
