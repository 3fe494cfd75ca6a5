"""One world as a `gymnasium.Env`."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy import int64

from rl_envs.engine.actions import ActionReader
from rl_envs.engine.adjustable import AnyWorld, DrawnOptions, read_settings
from rl_envs.engine.outputs import InfoPlan
from rl_envs.engine.readings import EnvState, state_of
from rl_envs.engine.shell import Shell, seed_bits
from rl_envs.engine.simulation import EVERYONE, Simulation
from rl_envs.engine.snapshot import Snapshot
from rl_envs.engine.starts import DEFAULT_STARTS, read_starts
from rl_envs.spec.checks import COUNT
from rl_envs.spec.observations import Part
from rl_envs.spec.world import action_space


class _Ports:
    """The arrays that a single env's steps read and write. Memory views give Python numbers, and index far faster."""

    def __init__(self, simulation: Simulation, is_shown: bool) -> None:
        world = simulation.settings.world
        self.read_action = ActionReader(world, ())
        self.choices = 0 if self.read_action.shape else len(world.actions())
        actions = np.zeros(self.read_action.shape or 1, self.read_action.dtype)
        rewards, *parts, flags, numbers = simulation.connect(actions)
        self.action: Any = actions.data if self.choices else actions
        self.reward: Any = rewards.data
        self.flags: Any = flags[:, 0].data
        self.running, self.is_shown, self.state = False, is_shown, simulation.states[0]
        self.step = simulation.stepper()

        readers = [
            part.item if spec.is_discrete else part[0, ...].copy
            for part, spec in zip(parts, simulation.observation.parts, strict=True)
        ]
        arranged, is_whole = simulation.observation.arranged, simulation.observation.pattern == 0
        self.observation = readers[0] if is_whole else lambda: arranged([read() for read in readers])
        self.info = _info_reader(simulation.info, self.flags, numbers)


class _LookUp:
    """Indexed like a column of the report, it gives the table's entry that the number there picks."""

    def __init__(self, tables: dict[str, Any], name: str, picks: Any) -> None:
        self._tables, self._name, self._picks = tables, name, picks

    def __getitem__(self, row: int) -> Any:
        table = self._tables[self._name]
        return table.item(self._picks[row]) if table.ndim == 1 else table[self._picks[row]].copy()


def _info_reader(plan: InfoPlan, flags: Any, numbers: Any) -> Callable[[], dict[str, Any]]:
    sources: list[Any] = [(name, flags, row) for name, row in plan.flag_rows]
    for name, rows in plan.number_rows:
        sources.append((name, numbers[:, 0].data, rows) if type(rows) is int else (name, numbers[rows, 0], None))
    if plan.table_rows:
        picks = numbers[:, 0].view(int64).data
        sources += [(name, _LookUp(plan.tables, name, picks), row) for name, row in plan.table_rows]
    if not sources:
        return dict
    if len(sources) == 1 and plan.flag_rows:  # The usual case, `is_success`, is worth a short cut.
        ((name, row),) = plan.flag_rows
        return lambda: {name: flags[row]}
    return lambda: {name: source.copy() if row is None else source[row] for name, source, row in sources}


class Env(Shell, gymnasium.Env[Any, Any]):
    """What `gymnasium.make` gives for one of our ids, under its wrappers. Each option is an attribute too."""

    # `gymnasium.make` reads this before the world is known; each instance has its own.
    metadata = {"render_modes": ["human", "rgb_array", "ansi"]}  # noqa: RUF012
    _rebuilt = Shell._rebuilt | {"_ports"}

    def __init__(
        self,
        world: AnyWorld,
        render_mode: str | None = None,
        width: int | None = None,
        height: int | None = None,
        **options: Any,
    ) -> None:
        self._set_up(read_settings(world, options, 1), width, height, render_mode=render_mode)
        vars(self).update(observation_space=self._simulation.observation.space(), action_space=action_space(self.world))

    def _open(self) -> None:
        self._simulation = Simulation(self.settings, drawn=self.render_mode is not None)
        self._ports = _Ports(self._simulation, self.render_mode == "human")

    def _forget_old_options(self) -> None:
        super()._forget_old_options()
        self._ports.step = self._simulation.stepper()  # The new options may have other machine code.

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        """Begins an episode, and gives its first observation and `info`. `options` may hold a `start`."""
        turn = self._turn
        try:
            turn.acquire()  # A `with` block would cost a tenth of a step.
            simulation, ports = self._simulation, self._ports
            starts = DEFAULT_STARTS if options is None else read_starts(options, self.settings)
            if seed is not None:
                ports.state.episodes = seed_bits(seed)
                super().reset(seed=int(seed))
            elif not simulation.started:
                ports.state.episodes = self.np_random.integers(2**63)
            simulation.reset(EVERYONE, starts)
            ports.running = True
            if ports.is_shown:
                self.render()
            return ports.observation(), ports.info()
        finally:
            turn.release()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Gives the observation, the reward, terminated, truncated and `info`."""
        turn = self._turn
        try:
            turn.acquire()
            ports = self._ports
            if not ports.running:
                raise ResetNeeded("call reset() before step(): no episode is running")
            if (type(action) is int and 0 <= action < ports.choices) or (type(action) is int64 and ports.choices):
                ports.action[0] = action  # Compiled code checks the range, faster than NumPy compares two numbers.
            elif ports.choices:
                ports.action[0] = ports.read_action(action)[0]
            else:
                ports.action[:] = ports.read_action(action)
            if ports.step() >= 0:
                raise ports.read_action.refusal(action, 0)
            terminated, truncated = ports.flags[0], ports.flags[1]
            if terminated or truncated:
                ports.running = False
            if ports.is_shown:
                self.render()
            return ports.observation(), ports.reward[0], terminated, truncated, ports.info()
        finally:
            turn.release()

    def render(self) -> Any:
        """A frame or text, as the render mode says. In "human" mode it draws the window and gives None."""
        return self._picture(0)

    def render_step(self, most_frames: int) -> list[Any]:
        """Frames that glide through the last step, where the view can draw them; or else just the one of `render`."""
        if self.render_mode != "rgb_array":
            raise ValueError(f"render_step needs render_mode='rgb_array', got {self.render_mode!r}")
        return self._picture(0, COUNT("most_frames", most_frames))

    def _as_returned(self, rows: Any, part: Part) -> Any:
        return rows.item() if part.is_discrete else rows[0, ...]

    def close(self) -> None:
        """Closes its window and its physics."""
        self._release()

    def set_state(self, snapshot: Snapshot, seed: int | None = None) -> None:
        """Continues from what `get_state` gave. With a `seed`, chance takes another course from there."""
        with self._turn:
            Shell.set_state(self, snapshot, seed)
            self._ports.running = not self._ports.state.ended

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """A name that we refuse must not land on a wrapper instead, where it would do nothing."""
        return self._assign(name, value) or super().set_wrapper_attr(name, value, force=force)

    def get_keys_to_action(self) -> dict[tuple[int, ...], Any]:
        """The keys for `gymnasium.utils.play`."""
        from rl_envs.drawing.keys import key_combinations  # It imports pygame.

        return key_combinations(self.world.keys(), self.world.continuous_actions())

    @property
    def state(self) -> EnvState:
        """A copy of the state, with named fields."""
        with self._turn:
            return state_of(self._simulation.states, 0)

    @property
    def drawn_options(self) -> DrawnOptions:
        """This episode's values of the options that vary."""
        return self._in_force(lambda values: values[0].item() if values.ndim == 1 else tuple(values[0].tolist()))
