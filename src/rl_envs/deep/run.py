"""What every learner does around its learning: settings, the batch, seeds, threads, the curve and the result."""

import contextlib
import copy
import dataclasses
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import gymnasium
import numpy as np
import torch
from gymnasium.vector import VectorEnv

from rl_envs.catalog import full_id, world_class
from rl_envs.deep import tuned
from rl_envs.deep.descent import Descent
from rl_envs.deep.experience import Experience
from rl_envs.deep.graphs import Replayed
from rl_envs.deep.networks import Network
from rl_envs.deep.results import Curve, Policy, Trained
from rl_envs.deep.settings import Shared
from rl_envs.spec.checks import Number, refuse_unknown
from rl_envs.spec.declarations import ENV_KEYWORDS
from rl_envs.spec.plain import as_plain_data
from rl_envs.tensors.devices import NotForADevice, read_device
from rl_envs.tensors.vector import TensorEnv

_POINTS = 100  # On a curve, at most.
_SEEDS = Number(0, 2**63 - 1, whole=True)
_FOR_MAKE_VEC = {"num_envs", "vectorization_mode", "vector_kwargs", "wrappers"}
_NOT_OPTIONS = {"world", *ENV_KEYWORDS, *_FOR_MAKE_VEC, "autoreset_mode", "num_threads", "device"}


class Run[S: Shared]:
    """`options` are the world's, `start` is a policy to go on from, and `on_progress` gets the result so far.

    The network learns on `device`. An id's envs run there too, if they can.
    """

    def __init__(
        self,
        kind: type[S],
        env: str | VectorEnv,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
        start: Trained | Policy | None = None,
        on_progress: Callable[[Trained], object] | None = None,
        device: str | torch.device | None = None,
        **given: Any,
    ) -> None:
        self._began, self._algorithm = time.perf_counter(), kind.__name__.lower()
        self._env, self.given, self._on_progress = env, given, on_progress
        self._seed = secrets.randbits(32) if seed is None else _SEEDS("seed", seed)
        self._id, self._keywords = _identify(env, options)
        self._device = _device_for(env, device)
        self._options = {k: as_plain_data(value) for k, value in self._keywords.items() if k not in _NOT_OPTIONS}
        _refuse_unknown(given, kind, self._id)
        if isinstance(env, VectorEnv) and given.setdefault("envs", env.num_envs) != env.num_envs:
            raise ValueError(f"this batch is made already, with {env.num_envs} envs; leave envs= out")
        self._start = start.policy if isinstance(start, Trained) else start
        if not isinstance(self._start, Policy | None):
            raise TypeError(f"start must be a result or its policy, as rl_envs.deep.load gives; got {start!r}")
        design = self._start.network.design if self._start else {}
        design = {name: value for name, value in design.items() if name in kind.declared()}
        self._on_a_gpu = self._device is not None and self._device.type == "cuda"
        usual = tuned.settings_for(self._id, self._algorithm, self._options, self._on_a_gpu)
        self.settings = kind(**usual | design | given)
        self._points: list[tuple[int, float, float]] = []

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            is_ours = isinstance(self._env, str)
            envs: Any = stack.enter_context(contextlib.closing(self._make_batch())) if is_ours else self._env
            stack.enter_context(torch.random.fork_rng(devices=[self._device] * self._on_a_gpu))
            if self._on_a_gpu:
                stack.enter_context(torch.cuda.device(self._device))
                stack.enter_context(torch.device("cuda", torch.cuda.current_device()))  # New tensors are made there.
                torch.cuda.manual_seed(self._seed)
            # Env i is seeded with seed + i, so near seeds would share most of their episodes with each other.
            self.experience = Experience(envs, int(np.random.default_rng(self._seed).integers(2**31)))
            stack.enter_context(torch.enable_grad())
            torch.default_generator.manual_seed(self._seed)
            stack.callback(torch.set_num_threads, usual := torch.get_num_threads())
            has_images = any(part.image_axes for part in self.experience.spaces.observed)
            torch.set_num_threads(self.settings.threads or (usual if has_images else 1))
            self._undo = stack.pop_all()
        return self

    def _make_batch(self) -> VectorEnv:
        id, options = tuned.practice_for(self._id, self._keywords)
        if self._device and _world_of(id):
            with contextlib.suppress(NotForADevice):  # Then only the network goes there.
                steady = {"autoreset_mode": "SameStep", **options}
                return gymnasium.make_vec(id, self.settings.envs, device=self._device, **steady)
        return gymnasium.make_vec(id, self.settings.envs, **options)

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def train[N: Network](self, network: N) -> N:
        """Makes this the run's network. It takes the weights of the `start`, if there is one."""
        if self._start:
            self._start.require(network.spaces)
            if (given := self._start.network).design != network.design:
                raise ValueError(
                    f"the start's network has {given.design}, and {self._algorithm} needs {network.design}"
                )
            network.load_state_dict(given.state_dict())
            network.inputs.settle()
        self._network = network.to(self._device)
        return network

    def rounds(self) -> Iterator[float]:
        """Goes on until the steps are spent, and gives the share of them that is left."""
        experience, total, reported = self.experience, self.settings.steps, 0
        while experience.steps < total:
            yield 1 - experience.steps / total
            if (point := _POINTS * min(experience.steps, total) // total) > reported:
                reported, mean = point, experience.take_mean_return()
                self._points.append((experience.steps, time.perf_counter() - self._began, mean))
                if self._on_progress:
                    with torch.device("cpu"):
                        self._on_progress(self.result())

    def repeat(self, learn: Callable[[float | torch.Tensor], None], descent: Descent) -> Trained:
        """Calls `learn` in each of the `rounds`. A wrapper's Python cannot be replayed, so it rules a graph out."""
        is_replayed = self.experience.is_steady and self.experience.envs is self.experience.envs.unwrapped
        one_round: Callable[[float], None] = Replayed(learn, self.experience) if is_replayed else learn
        for left in self.rounds():
            one_round(left)
            descent.check()
        return self.result()

    def result(self) -> Trained:
        settings = dataclasses.asdict(self.settings) | {"seed": self._seed}
        settings |= {"device": str(self._device)} if self._device else {}
        network = copy.deepcopy(self._network).cpu() if self._on_a_gpu else self._network
        curve = Curve(*map(np.array, zip(*self._points, strict=True)))
        return Trained(Policy(network), curve, self._id, self._options, self._algorithm, settings)


def _world_of(id: str | None) -> Any:
    """The name of the id's world class, or None for an env of another library."""
    return gymnasium.registry[id].kwargs.get("world") if id in gymnasium.registry else None


def _device_for(env: str | VectorEnv, given: Any) -> torch.device | None:
    device, own = None if given is None else read_device(given), None if isinstance(env, str) else env.unwrapped
    if not isinstance(own, TensorEnv):
        return device
    if device not in (None, own.device):
        raise ValueError(f"this batch is made already, on {own.device}; leave device= out")
    return own.device


def _refuse_unknown(given: Mapping[str, Any], kind: type[Shared], id: str | None) -> None:
    world = _world_of(id)
    for name in given.keys() - kind.declared().keys():
        if world and name in world_class(world).declared():
            raise TypeError(f"{name} is an option of the world; give it as options={{{name!r}: ...}}")
    refuse_unknown(given, [*kind.declared(), "seed", "options", "start", "on_progress", "device"])


def _identify(env: str | VectorEnv, options: Mapping[str, Any] | None) -> tuple[str | None, dict[str, Any]]:
    """The id of the world that the policy is for, and the keywords that make it."""
    if isinstance(env, str):
        if "device" in (options or {}):
            raise TypeError("device is not an option of the world; give it to the learner, as device=...")
        return full_id(env), dict(options or {})
    if not isinstance(env, VectorEnv):
        raise TypeError(f"a learner takes an id, or a batch from gymnasium.make_vec; got {env}")
    if options:
        raise ValueError("this batch is made already, so it takes no options; use its set_options")
    return (env.spec.id, dict(env.spec.kwargs)) if env.spec else (None, {})
