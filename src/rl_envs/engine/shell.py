"""What the single env and the vector env have in common: seeds, pictures, snapshots and copies."""

import functools
import hashlib
import numbers
import threading
from typing import Any

import gymnasium
import numpy as np

from rl_envs.compiler.errors import briefly
from rl_envs.engine.adjustable import Adjustable
from rl_envs.engine.pictures import turned_to
from rl_envs.engine.snapshot import Snapshot
from rl_envs.spec.checks import PIXELS
from rl_envs.spec.model import Model, Table
from rl_envs.spec.observations import Part
from rl_envs.spec.scene import BACKGROUND
from rl_envs.spec.settings import Settings
from rl_envs.spec.tables import read_table
from rl_envs.spec.world import View

_NO_TRAIL = np.empty((0, 0))


def seed_bits(seed: Any) -> int:
    if not isinstance(seed, int | numbers.Integral) or seed < 0:
        raise gymnasium.error.Error(f"a seed must be a whole number, 0 or more, got {seed!r}")
    if seed < 2**64:
        return int(seed)
    return int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:8])


class Shell(Adjustable):
    render_mode: str | None
    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    _rebuilt = frozenset({"_simulation", "_view", "_turn", "P", "model"})  # Attributes that a copy makes anew.

    @briefly
    def _set_up(self, settings: Settings, width: int | None, height: int | None, **keywords: Any) -> None:
        """`keywords` are those that are not the world's own."""
        # CPython reads attributes faster from a dict that shares no keys with other instances.
        self.__dict__ = dict(vars(self))
        world = settings.world
        self._adopt(settings, {name: self._checked(name, value, world) for name, value in keywords.items()})
        width, height = (None if n is None else PIXELS(k, n) for k, n in (("width", width), ("height", height)))
        usual_width, usual_height = world.frame_size
        scale = width / usual_width if width else height / usual_height if height else 1
        self._size = (width or round(usual_width * scale), height or round(usual_height * scale))
        self._turn = threading.RLock()  # Compiled code runs without the GIL, so users' threads must take turns.
        self._open()

    def _open(self) -> None:
        """Makes `_simulation`, and anything else that holds its addresses."""
        raise NotImplementedError

    def _reopen(self) -> None:
        saved = self.get_state() if self.started else None
        self._release()
        self._open()
        if saved:
            self.set_state(saved)

    def _forget_old_options(self) -> None:
        vars(self).pop("P", None), vars(self).pop("model", None)
        if old := vars(self).pop("_view", None):
            getattr(self._view, "take_over", lambda view: view.close())(old)

    @property
    def action_names(self) -> tuple[str, ...]:
        """What each discrete action does, or each axis of a continuous one."""
        return tuple(map(str, self.world.actions()))

    @property
    def started(self) -> bool:
        """Whether it has been reset."""
        return self._simulation.started

    @functools.cached_property
    def model(self) -> Model:
        """`P` as flat arrays, which large worlds can afford."""
        model, observation = self.world.model(), self._simulation.observation
        if observation.names != observation.usual_name:
            why = f"its table is for observation={observation.usual_name!r}"
            raise AttributeError(f"{type(self.world).__name__} has no P: {why}")
        if varying := [".".join(path) for path in self.settings.spreads]:
            raise AttributeError(f"{type(self.world).__name__} has no P: {varying[0]} varies, so no one table is true")
        return model if isinstance(model, Model) else read_table(model)

    @functools.cached_property
    def P(self) -> Table:
        """`P[s][a] = [(probability, next_state, reward, terminated), ...]`: exactly what `step` samples."""
        return self.model.table()

    @functools.cached_property
    def _view(self) -> View:
        return self.world.view(*self._size)

    @property
    def window_closed(self) -> bool:
        """Whether the user has closed the "human" window. The env goes on without it."""
        return "_view" in vars(self) and self._view.closed_by_user

    def _picture(self, env: int, count: int = 0) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() has nothing to draw: pass render_mode= to make")
            return None
        with self._turn:
            simulation = self._simulation
            simulation.require_start("render()")
            state, trail = simulation.states[env], simulation.trails.of(env) if simulation.trails else _NO_TRAIL
            if self.render_mode == "ansi":
                return self.world.text(state)
            view = turned_to(self._view, env, simulation.tables, simulation.scenes)
            if self.render_mode == "human":
                return view.show(state, trail, self.metadata["render_fps"])
            if count and hasattr(view, "frames_of_step"):
                return view.frames_of_step(state, trail, count)
            return [view.frame(state, trail)] if count else view.frame(state, trail)

    def observe(self, observation: Any = None) -> Any:
        """The observation as it is now or, given a name or a list of names, another that the world offers."""
        with self._turn:
            own = self._simulation.observation
            chosen = own if observation is None else own.choosing(observation)
            rows = self._simulation.observe(chosen)
            return chosen.arranged(list(map(self._as_returned, rows, chosen.parts, strict=True)))

    def _as_returned(self, rows: Any, part: Part) -> Any:
        return rows

    @property
    def segmentation_classes(self) -> tuple[str, ...]:
        """What each number in a segmentation stands for."""
        if not (scene := self.world.rules().scene):
            raise AttributeError(f"{type(self.world).__name__} has no segmentation, because it has no 3-D scene")
        return BACKGROUND + scene.classes

    def overlay(
        self, *, values: Any = None, policy: Any = None, q: Any = None, scale: Any = None, caption: str = ""
    ) -> None:
        """Draws these over the states from now on: values as colour, a policy as arrows, Q as triangles.

        Colours go by rank or, with `scale=(low, high)`, by value. A `caption` takes the place of the score.
        """
        if not hasattr(self._view, "overlay"):
            raise ValueError(f"{type(self.world).__name__} has no states to draw an overlay on")
        self._view.overlay(values, policy, q, scale, str(caption))

    def get_state(self) -> Snapshot:
        """All that `set_state` needs to continue from here, the options and the random stream included."""
        with self._turn:
            return self._simulation.snapshot()

    def set_state(self, snapshot: Snapshot, seed: int | None = None) -> None:
        """With a `seed`, chance takes another course from here, as a tree search needs."""
        with self._turn:
            first = None if seed is None else seed_bits(seed)
            self._simulation.restore(snapshot)
            if self._simulation.settings is not self.settings:
                self._options_have_changed()
            if first is not None:
                self._simulation.reseed((first + env) % 2**64 for env in range(self.settings.count))

    @property
    def np_random(self) -> np.random.Generator:
        """Seeded by `reset`, for wrappers. Rules draw from streams of their own, which assigning here reseeds."""
        return super().np_random  # type: ignore[misc]

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        with self._turn:
            self._simulation.reseed(generator.integers(2**63, size=self.settings.count).tolist())
        self._np_random, self._np_random_seed = generator, -1

    def _release(self) -> None:
        if "_view" in vars(self):
            vars(self).pop("_view").close()
        if "_simulation" in vars(self):
            with self._turn:
                self._simulation.close()

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in self._rebuilt}
        return kept | {"snapshot": self.get_state() if self.started else None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        snapshot = state.pop("snapshot")
        self.__dict__ = state | {"_turn": threading.RLock()}
        self._open()
        if snapshot is not None:
            self.set_state(snapshot)
