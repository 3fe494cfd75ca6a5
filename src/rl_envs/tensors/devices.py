"""Where a batch of tensors runs. The processor does all that a GPU does, but one env after another."""

import ctypes
import importlib.util
import pickle
import struct
from collections.abc import Callable
from typing import Any

import torch

from rl_envs.compiler.calls import try_kernel
from rl_envs.compiler.jit import COMPILING, address_of, compile_for
from rl_envs.compiler.layout import Array, Ints, Layout
from rl_envs.spec.rules import Rule

Launch = Callable[[int, int], None]
"""For `(job, envs)`: starts that job on the first so many envs, with the ports as they are now."""


class NotForADevice(ValueError):
    """Something besides the world's rules has to run on the processor at each step."""


def read_device(given: Any) -> torch.device:
    """It says what is missing if that device cannot be used here."""
    try:
        device = torch.device(given) if isinstance(given, str | torch.device) else None
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise ValueError(f"device must be 'cpu', 'cuda' or one such as 'cuda:1', got {given!r}")
    if device.type == "cpu":
        return torch.device("cpu")
    if torch.version.cuda is None:
        raise ValueError(f"device={given!r} needs a CUDA build of PyTorch, and {torch.__version__} is not one")
    if (device.index or 0) >= (cards := torch.cuda.device_count()):
        raise ValueError(f"device={given!r} needs an NVIDIA GPU and its driver, and PyTorch finds {cards} GPUs here")
    return torch.device("cuda", torch.cuda.current_device() if device.index is None else device.index)


def open_device(device: torch.device) -> Processor:
    if not COMPILING:
        raise ValueError("a device runs only compiled rules; leave it out while NUMBA_DISABLE_JIT is set")
    if device.type == "cpu":
        return Processor(device)
    if not all(map(importlib.util.find_spec, ("cuda", "cuda.bindings", "cuda.pathfinder"))):
        raise ModuleNotFoundError('a GPU needs NVIDIA\'s Python packages; in a clone, run pip install ".[cuda]"')
    from rl_envs.tensors.cuda import Gpu

    return Gpu(device)


def _each_env(kernel: int, record: int, ports: int, job: int, envs: int, alarm: Ints) -> None:
    for env in range(envs):
        _, error = try_kernel(kernel, record, ports, job, env)
        if error:
            alarm[0] = error


class Processor:
    def __init__(self, device: torch.device) -> None:
        self.device = device

    def shared_words(self, count: int) -> torch.Tensor:
        """Zeros that the device can write, and that Python can read without waiting for it."""
        return torch.zeros(count, dtype=torch.int64, device="cpu")

    def launcher(self, function: Rule, layout: Layout, author: type, record: int, ports: Ints, alarm: Ints) -> Launch:
        """`record` is an address. If a rule raises an error, the error's address is written to `alarm`."""
        kernel = address_of(compile_for(function, layout, layout.kinds["ports"], int, int))
        each_env, where = compile_for(_each_env, *[int] * 5, Array("int64")), ports.ctypes.data
        return lambda job, envs: each_env(kernel, record, where, job, envs, alarm)

    def wait(self) -> None:
        """Returns once all that has been launched is done."""

    def read(self, address: int, length: int) -> bytes:
        return ctypes.string_at(address, length)

    def error_at(self, address: int) -> Exception:
        """Numba describes an error by the address and the length of a pickle, which is part of the machine code."""
        kind, arguments, _ = pickle.loads(self.read(*struct.unpack("qi", self.read(address, 12))))
        return kind(*arguments)
